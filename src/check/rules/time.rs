//! Dates and instants.

use jiff::civil::{Date, DateTime, date};
use jiff::fmt::temporal::DateTimeParser;
use jiff::{SignedDuration, Timestamp};

use super::budget::Undecidable;

const EPOCH: DateTime = date(1970, 1, 1).at(0, 0, 0, 0);

/// The time since 1970 began in UTC. Unlike `jiff::Timestamp` it reaches 9999-12-31, the usual "never".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Instant(pub SignedDuration);

impl Instant {
    pub fn midnight(date: Date) -> Self {
        Instant(date.duration_since(EPOCH.date()))
    }

    pub fn parse(text: &str) -> Option<Self> {
        crate::time::since_epoch(text).map(Instant)
    }

    /// What clocks show at this instant in `zone`, or in UTC.
    pub fn civil(self, zone: Option<&str>) -> Result<DateTime, Undecidable> {
        let Some(zone) = zone else {
            return EPOCH.checked_add(self.0).map_err(|_| Undecidable::OutOfRange);
        };
        let zone = DateTimeParser::new().parse_time_zone(zone).map_err(|_| Undecidable::NotAZone)?;
        Ok(zone.to_datetime(Timestamp::from_duration(self.0).map_err(|_| Undecidable::OutOfRange)?))
    }
}

/// The day with which `text` begins, if that is written `YYYY-MM-DD` and exists.
pub fn leading_date(text: &str) -> Option<Date> {
    text.get(..10).filter(|day| matches!(day.as_bytes(), [_, _, _, _, b'-', ..]))?.parse().ok()
}
