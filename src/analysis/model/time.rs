//! Acceptance over time.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Rate, is_zero};
use crate::check::Layer;
use crate::tally::FailedPairs;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Timeline {
    /// The length of a period: 1, or 24 and more when the hours would be too many.
    pub step_hours: u32,
    /// Responses with no time.
    pub untimed: u64,
    pub shift: Option<Shift>,
    /// In order, at most 2,400. A period with no response is left out.
    pub periods: Vec<Period>,
    /// The same by day in UTC, if the responses fall on several and the periods are no longer.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub days: Vec<Period>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Period {
    pub start: Timestamp,
    pub responses: u64,
    pub accepted: u64,
    pub acceptance: Rate,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub sibling_pairs: u64,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub failed_pairs: FailedPairs,
    /// Most responses first.
    pub errors: Vec<PeriodError>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PeriodError {
    pub layer: Layer,
    pub error: String,
    pub responses: u64,
}

/// A clear change in acceptance.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shift {
    /// The first period at the new rate.
    pub at: Timestamp,
    /// The first period back at the old rate, if the change did not last.
    pub until: Option<Timestamp>,
    /// The acceptance outside the change, and within it.
    pub before: f64,
    pub after: f64,
    /// The error that moved most.
    pub layer: Layer,
    pub error: String,
}
