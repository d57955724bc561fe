//! Times, as logs and users write them.

use jiff::Timestamp;
use jiff::civil::{DateTime, Time};
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;

use crate::json::{Arena, Node};

/// A time as RFC 3339, with a space, as a date, or as epoch seconds to nanoseconds. No zone means UTC.
pub fn parse_time(text: &str) -> Option<Timestamp> {
    let text = text.trim_ascii();
    if text.as_bytes().get(4) == Some(&b'-') { calendar(text) } else { epoch(text).or_else(|| calendar(text)) }
}

#[inline]
pub(super) fn time_of(value: Node<'_>, arena: &Arena) -> Option<Timestamp> {
    match value.as_i64() {
        Some(seconds @ 100_000_000..10_000_000_000) => Timestamp::from_second(seconds).ok(),
        _ if value.is_number() => epoch(value.source()),
        _ => {
            let text = value.str_in(arena)?;
            utc(text.as_bytes()).or_else(|| parse_time(text))
        }
    }
}

/// The one spelling that nearly every record has, at a fraction of the cost of [`calendar`].
#[inline]
fn utc(text: &[u8]) -> Option<Timestamp> {
    let (head, rest) = text.split_first_chunk::<19>()?;
    let [_, _, _, _, b'-', _, _, b'-', _, _, b'T' | b' ', _, _, b':', _, _, b':', _, _] = head else {
        return None;
    };
    let number = |digits: &[u8]| {
        digits.iter().try_fold(0, |sum, digit| digit.is_ascii_digit().then(|| sum * 10 + i32::from(digit - b'0')))
    };
    let nanosecond = match rest.strip_suffix(b"Z").or_else(|| rest.strip_suffix(b"+00:00")).unwrap_or(rest) {
        [] => 0,
        [b'.', digits @ ..] if matches!(digits.len(), 1..=9) => number(digits)? * 10_i32.pow(9 - digits.len() as u32),
        _ => return None,
    };
    let pair = |at: usize| Some(number(&head[at..at + 2])? as i8);
    let civil =
        DateTime::new(number(&head[..4])? as i16, pair(5)?, pair(8)?, pair(11)?, pair(14)?, pair(17)?, nanosecond);
    Offset::UTC.to_timestamp(civil.ok()?).ok()
}

fn calendar(text: &str) -> Option<Timestamp> {
    let pieces = Pieces::parse(text.strip_suffix(" UTC").unwrap_or(text)).ok()?;
    let civil = pieces.date().to_datetime(pieces.time().unwrap_or(Time::midnight()));
    pieces.to_numeric_offset().unwrap_or(Offset::UTC).to_timestamp(civil).ok()
}

/// The size of the number tells its unit. One that fits no unit between 1973 and 2286, such as a
/// latency in a field named `time`, is no time.
fn epoch(text: &str) -> Option<Timestamp> {
    if text.contains(['e', 'E']) {
        return epoch(&text.parse::<f64>().ok()?.to_string());
    }
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let finer_digits = match whole.len() {
        9 | 10 => 9,
        12 | 13 => 6,
        15 | 16 => 3,
        18 | 19 => 0,
        _ => return None,
    };
    let mut digits = whole.bytes().chain(fraction.bytes().chain(std::iter::repeat(b'0')).take(finer_digits));
    let nanoseconds =
        digits.try_fold(0, |sum: u64, digit| Some(sum * 10 + u64::from(char::from(digit).to_digit(10)?)))?;
    Timestamp::new((nanoseconds / 1_000_000_000).cast_signed(), (nanoseconds % 1_000_000_000) as i32).ok()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::{calendar, parse_time, utc};

    proptest! {
        #![proptest_config(crate::testing::seeded(2000))]

        #[test]
        fn the_common_spelling_is_read_as_jiff_reads_it(
            text in r"[12][0-9]{3}-[01][0-9]-[0-3][0-9][T ][0-2][0-9]:[0-6][0-9]:[0-5][0-9](\.[0-9]{0,10})?(Z|\+00:00)?"
        ) {
            prop_assert_eq!(utc(text.as_bytes()), calendar(&text));
        }
    }

    #[test]
    fn every_spelling_gives_the_same_instant() {
        for text in [
            "2026-01-05T10:01:00.25Z",
            "2026-01-05 10:01:00.250000",
            "2026-01-05 10:01:00,250",
            "2026-01-05 10:01:00.25 UTC",
            "2026-01-05T12:01:00.250000000+02:00",
            "2026-01-05 05:01:00.25-0500",
            "1767607260.25",
            "1.76760726025e9",
            "1767607260250",
            "1767607260250.0",
            "1767607260250000",
            "1767607260250000000",
        ] {
            assert_eq!(parse_time(text).unwrap().to_string(), "2026-01-05T10:01:00.25Z", "{text}");
        }
        for date in ["2026-01-05", "20260105"] {
            assert_eq!(parse_time(date).unwrap().to_string(), "2026-01-05T00:00:00Z");
        }
    }

    #[test]
    fn other_values_are_no_time() {
        for text in ["", "1.25", "2026", "-767607260", "yesterday", "2026-02-30", "1e999", "99999999999999999999"] {
            assert_eq!(parse_time(text), None, "{text}");
        }
    }
}
