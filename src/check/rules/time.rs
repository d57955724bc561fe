//! Dates, instants and durations.

use jiff::civil::{Date, DateTime, Time, date};
use jiff::fmt::temporal::DateTimeParser;
use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp};

use super::budget::Problem;

const EPOCH: DateTime = date(1970, 1, 1).at(0, 0, 0, 0);

/// The time since 1970 began in UTC. Unlike `jiff::Timestamp` it reaches 9999-12-31, the usual "never".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Instant(pub SignedDuration);

impl Instant {
    pub fn midnight(date: Date) -> Self {
        Instant(date.duration_since(EPOCH.date()))
    }

    /// Reads RFC 3339. A missing offset is UTC, and a missing time is midnight.
    pub fn parse(text: &str) -> Option<Self> {
        let (day, rest) = text.split_at_checked(10)?;
        let midnight = Instant::midnight(parse_date(day)?);
        let (time, rest) = match rest.as_bytes() {
            [] => return Some(midnight),
            [b'T' | b't' | b' ', rest @ ..] => split_time(rest)?,
            _ => return None,
        };
        let offset = match *rest {
            [] | [b'Z' | b'z'] => 0,
            [sign @ (b'+' | b'-'), a, b, b':', c, d] | [sign @ (b'+' | b'-'), a, b, c, d] => {
                let offset = seconds(Time::new(pair(a, b)?, pair(c, d)?, 0, 0).ok()?);
                if sign == b'-' { -offset } else { offset }
            }
            _ => return None,
        };
        Some(Instant(midnight.0 + SignedDuration::new(seconds(time) - offset, time.subsec_nanosecond())))
    }

    /// What clocks show at this instant in `zone`, or in UTC.
    pub fn civil(self, zone: Option<&str>) -> Result<DateTime, Problem> {
        let Some(zone) = zone else {
            return EPOCH.checked_add(self.0).map_err(|_| Problem::OutOfRange);
        };
        let zone = DateTimeParser::new().parse_time_zone(zone).map_err(|_| Problem::NotAZone)?;
        Ok(zone.to_datetime(Timestamp::from_duration(self.0).map_err(|_| Problem::OutOfRange)?))
    }
}

/// Reads exactly `YYYY-MM-DD`, of a day that exists.
pub fn parse_date(text: &str) -> Option<Date> {
    let [a, b, c, d, b'-', e, f, b'-', g, h] = *text.as_bytes() else { return None };
    Date::new(i16::from(pair(a, b)?) * 100 + i16::from(pair(c, d)?), pair(e, f)?, pair(g, h)?).ok()
}

/// Reads `1h30m`, `14d` or `PT90M`. Months and years have no fixed length, and are refused.
pub fn parse_duration(text: &str) -> Option<SignedDuration> {
    text.parse().ok().or_else(|| text.parse::<Span>().ok()?.to_duration(SpanRelativeTo::days_are_24_hours()).ok())
}

fn split_time(text: &[u8]) -> Option<(Time, &[u8])> {
    let [a, b, b':', c, d, ref rest @ ..] = *text else { return None };
    let (second, mut rest) = match *rest {
        [b':', b'6', b'0', ref rest @ ..] => (59, rest),
        [b':', e, f, ref rest @ ..] => (pair(e, f)?, rest),
        _ => (0, rest),
    };
    let mut nanoseconds = 0;
    if let [b'.', b'0'..=b'9', ..] = rest {
        rest = &rest[1..];
        let mut unit = 1_000_000_000;
        while let [digit @ b'0'..=b'9', after @ ..] = rest {
            unit /= 10;
            // Dropping a digit could make two instants equal.
            if unit == 0 && *digit != b'0' {
                return None;
            }
            nanoseconds += unit * i32::from(digit - b'0');
            rest = after;
        }
    }
    Some((Time::new(pair(a, b)?, pair(c, d)?, second, nanoseconds).ok()?, rest))
}

fn seconds(time: Time) -> i64 {
    i64::from(time.hour()) * 3600 + i64::from(time.minute()) * 60 + i64::from(time.second())
}

fn pair(tens: u8, units: u8) -> Option<i8> {
    (tens.is_ascii_digit() && units.is_ascii_digit()).then(|| ((tens - b'0') * 10 + (units - b'0')).cast_signed())
}
