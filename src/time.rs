//! Times, as logs and users write them.

use jiff::civil::{Date, DateTime, Time, date};
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;
use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp};

use crate::json::{Arena, Node};

/// A time as RFC 3339, with a space, as a date, or as epoch seconds to nanoseconds. No zone means UTC.
pub fn parse(text: &str) -> Option<Timestamp> {
    Timestamp::from_duration(since_epoch(text)?).ok()
}

/// [`parse`], as the time since 1970 began. Unlike a `Timestamp` this reaches 9999-12-31, the usual "never".
pub fn since_epoch(text: &str) -> Option<SignedDuration> {
    let text = text.trim_ascii();
    let epoch = || epoch(text).map(Timestamp::as_duration);
    if text.as_bytes().get(4) == Some(&b'-') { calendar(text) } else { epoch().or_else(|| calendar(text)) }
}

/// [`parse`], or `today` and `yesterday` at midnight UTC, or a duration before `now`.
pub fn parse_relative(text: &str, now: Timestamp) -> Option<Timestamp> {
    let today = Offset::UTC.to_datetime(now).date();
    let midnight = |day: Date| Offset::UTC.to_timestamp(day.into()).ok();
    match text.trim().to_lowercase().as_str() {
        "today" => midnight(today),
        "yesterday" => midnight(today.yesterday().ok()?),
        _ => parse(text).or_else(|| now.checked_sub(parse_duration(text.trim())?.abs()).ok()),
    }
}

/// Reads `1h30m`, `14d` or `PT90M`. Months and years have no fixed length, and are refused.
pub fn parse_duration(text: &str) -> Option<SignedDuration> {
    text.parse().ok().or_else(|| text.parse::<Span>().ok()?.to_duration(SpanRelativeTo::days_are_24_hours()).ok())
}

/// The time that a string or a number of a record tells.
#[inline]
pub fn of(value: Node<'_>, arena: &Arena) -> Option<Timestamp> {
    match value.as_i64() {
        Some(seconds @ 100_000_000..10_000_000_000) => Timestamp::from_second(seconds).ok(),
        _ if value.is_number() => epoch(value.source()),
        _ => {
            let text = value.str_in(arena)?;
            utc(text.as_bytes()).or_else(|| parse(text))
        }
    }
}

/// The one spelling that nearly every record has, at a fraction of the cost of [`calendar`].
#[inline]
fn utc(text: &[u8]) -> Option<Timestamp> {
    let (head, rest) = text.split_first_chunk::<19>()?;
    let [century, _, year, _, _, month, ..] = pairs(head.first_chunk()?, b"0000-00-")?;
    let middle = head[8..].first_chunk()?;
    let [day, ..] = pairs(middle, b"00T00:00").or_else(|| pairs(middle, b"00 00:00"))?;
    let [hour, _, _, minute, _, _, second, _] = pairs(head.last_chunk()?, b"00:00:00")?;
    let nanosecond = match rest.strip_suffix(b"Z").or_else(|| rest.strip_suffix(b"+00:00")).unwrap_or(rest) {
        [] => 0,
        [b'.', digits @ ..] if matches!(digits.len(), 1..=9) => {
            let add = |sum, digit: &u8| digit.is_ascii_digit().then(|| sum * 10 + i32::from(digit - b'0'));
            digits.iter().try_fold(0, add)? * 10_i32.pow(9 - digits.len() as u32)
        }
        _ => return None,
    };
    let year = 100 * i16::from(century) + i16::from(year);
    Offset::UTC.to_timestamp(DateTime::new(year, month, day, hour, minute, second, nanosecond).ok()?).ok()
}

/// The two-digit number that begins at each byte, if there is a digit for each `0` of `pattern` and the rest is equal.
#[inline(always)]
fn pairs(bytes: &[u8; 8], pattern: &[u8; 8]) -> Option<[i8; 8]> {
    let values = u64::from_le_bytes(*bytes) ^ u64::from_le_bytes(*pattern);
    // What brings a byte above 127 if it is above nine, or above zero.
    let room = u64::from_le_bytes(pattern.map(|byte| if byte == b'0' { 0x76 } else { 0x7f }));
    let fits = (values.wrapping_add(room) | values) & u64::from_le_bytes([0x80; 8]) == 0;
    fits.then(|| (10 * values + (values >> 8)).to_le_bytes().map(u8::cast_signed))
}

fn calendar(text: &str) -> Option<SignedDuration> {
    let pieces = Pieces::parse(text.strip_suffix(" UTC").unwrap_or(text)).ok()?;
    let civil = pieces.date().to_datetime(pieces.time().unwrap_or(Time::midnight()));
    let offset = pieces.to_numeric_offset().unwrap_or(Offset::UTC);
    Some(civil.duration_since(date(1970, 1, 1).into()) - offset.duration_since(Offset::UTC))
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

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(2000))]

        #[test]
        fn the_common_spelling_is_read_as_jiff_reads_it(
            text in r"[12][0-9]{3}-[01][0-9]-[0-3][0-9][T ][0-2][0-9]:[0-6][0-9]:[0-5][0-9](\.[0-9]{0,10})?(Z|\+00:00)?"
        ) {
            prop_assert_eq!(utc(text.as_bytes()).map(Timestamp::as_duration), calendar(&text));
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
            assert_eq!(parse(text).unwrap().to_string(), "2026-01-05T10:01:00.25Z", "{text}");
        }
        for date in ["2026-01-05", "20260105"] {
            assert_eq!(parse(date).unwrap().to_string(), "2026-01-05T00:00:00Z");
        }
    }

    #[test]
    fn a_bound_may_be_relative_to_now() {
        let now = parse("2026-01-05T10:01:00Z").unwrap();
        for (text, time) in [
            ("Yesterday", "2026-01-04"),
            ("today", "2026-01-05"),
            ("24h", "2026-01-04T10:01Z"),
            ("2 days ago", "2026-01-03T10:01Z"),
            ("2026-01-01", "2026-01-01"),
        ] {
            assert_eq!(parse_relative(text, now), parse(time), "{text}");
        }
        assert_eq!(parse_relative("1 month", now), None);
    }

    #[test]
    fn other_values_are_no_time() {
        for text in ["", "1.25", "2026", "-767607260", "yesterday", "2026-02-30", "1e999", "99999999999999999999"] {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
