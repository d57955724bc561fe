//! Counts and examples. Threads, files and saved reports all combine through [`Tally::merge`], so
//! nothing here may depend on the order in which records arrive.

mod example;
mod observation;

pub use example::{Example, Excerpt, Location};
pub use observation::{Observation, Tracking};

use crate::check::Verdict;
use crate::input::Place;
use crate::record::Answer;

pub struct Tally {}

impl Tally {
    pub fn new(tracking: &Tracking) -> Self {
        Tally {}
    }

    /// Counts a damaged record.
    pub fn unreadable(&mut self, place: Place<'_>, reason: &str) {}

    /// Counts a record, whatever its outcome: once, before any of its responses.
    pub fn record(&mut self, seen: &Observation<'_>) -> anyhow::Result<()> {
        Ok(())
    }

    /// Counts the response numbered `nth`, from 0, of a record. `verdict` may lack wording;
    /// `explain` judges again with it, for the few responses that become examples.
    pub fn response<'a>(
        &mut self,
        seen: &Observation<'a>,
        nth: usize,
        answer: &Answer<'a>,
        verdict: &Verdict<'a>,
        explain: impl FnOnce() -> Verdict<'a>,
    ) -> anyhow::Result<()> {
        Ok(())
    }

    pub fn merge(&mut self, other: Tally) -> anyhow::Result<()> {
        Ok(())
    }
}

/// Where a record with no response lands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Aside {
    Unreadable,
    ProviderError,
    NoOutput,
    Skipped,
}

impl Aside {
    pub fn name(self) -> &'static str {
        match self {
            Aside::Unreadable => "unreadable",
            Aside::ProviderError => "provider_error",
            Aside::NoOutput => "no_output",
            Aside::Skipped => "skipped",
        }
    }
}

/// The values of a group as one label, such as `v2, (none)`.
pub fn label<'a>(values: impl Iterator<Item = Option<&'a str>>) -> String {
    values.map(|value| value.unwrap_or("(none)")).collect::<Vec<_>>().join(", ")
}
