//! A log read as attempts at requests. An attempt is accepted when all of its responses are.

use serde::{Deserialize, Serialize};

use super::{FailureName, Rate};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Retries {
    pub requests: u64,
    pub accepted_first: u64,
    /// Requests with an accepted attempt.
    pub accepted_finally: u64,
    pub first: Rate,
    pub finally: Rate,
    pub attempts: u64,
    /// All attempts over `accepted_finally`; `None` when nothing was accepted.
    pub attempts_per_success: Option<f64>,
    /// Both are 0 when the log has no token counts.
    pub output_tokens: u64,
    pub rejected_output_tokens: u64,
    /// First tries, second tries, and so on. The tenth row holds all later ones too.
    pub by_attempt: Vec<AttemptRow>,
    /// Most retried first. Empty in a group.
    pub errors: Vec<Cure>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct AttemptRow {
    /// From 1.
    pub attempt: u64,
    pub attempts: u64,
    pub accepted: u64,
}

/// What the next attempt made of an error. `retried` is the sum of the three after it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cure {
    #[serde(flatten)]
    pub name: FailureName,
    pub retried: u64,
    /// It was accepted.
    pub cured: u64,
    /// It had the same error at the same field.
    pub repeated: u64,
    /// It failed in another way.
    pub changed: u64,
}
