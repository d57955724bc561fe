//! The report: everything that any format shows, and the saved form that `merge` and `compare` read.
//!
//! A report of format 1 must open in every later release. So a field is never renamed, removed or
//! given another meaning, and a new one has `#[serde(default)]`. Rates are proportions, from 0 to 1.

mod comparison;
mod retries;
mod time;

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

pub use comparison::{Adjusted, Change, Comparison, Difference, LayerChange, Paired, Side, Stratum, Trend, Unanswered};
pub use retries::{AttemptRow, Cure, Retries};
pub use time::{Period, PeriodError, Shift, Timeline};

use crate::check::Layer;
use crate::input::{Identity, Shards};
pub use crate::tally::Records;
use crate::tally::{Aside, Breakdown, Counts, Example, FailedPairs, Location, Siblings};

/// The format that this release writes.
pub const FORMAT: u64 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub format: u64,
    /// False if an input was not read to its end, or a shard is missing.
    pub complete: bool,
    pub facts_checked: bool,
    pub records: Records,
    pub responses: u64,
    pub accepted: u64,
    /// `None` when there is no response.
    pub acceptance: Option<Rate>,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub breakdown: Breakdown,
    /// Accepted responses that no check could have failed: inline values, with no schema or rule.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub unchecked: u64,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub failed_pairs: FailedPairs,
    /// Responses whose verdict rests on a Parquet null, which cannot be told from an absent key.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub null_or_absent: u64,
    /// The layers that ran, in order.
    pub layers: Vec<LayerRow>,
    /// Most responses first.
    pub failures: Vec<Failure>,
    pub accepted_if_unwrapped: u64,
    /// How `accepted_if_unwrapped` divides, most responses first.
    pub wrappers: Vec<Wrapped>,
    /// One row for each error that the contract tolerates.
    pub tolerated: Vec<Tolerated>,
    /// The fields that make the groups.
    pub by: Vec<String>,
    /// In natural order of their keys; none without `by`.
    pub groups: Vec<Group>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retries: Option<Retries>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub comparisons: Vec<Comparison>,
    /// The worst of `gates`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gate: Option<GateResult>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gates: Vec<GateResult>,
    /// `None` when no response has a time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time: Option<Timeline>,
    /// Why records gave no response.
    pub set_aside: Vec<SetAside>,
    /// Of the answered records, most first.
    pub layouts: Vec<LayoutUse>,
    /// Sorted by name.
    pub inputs: Vec<Identity>,
    /// Set until every shard of an audit is added.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shards: Option<Shards>,
    pub settings: Settings,
    /// The rows that others name in `folds_into`. Only merging needs them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub folds: Vec<Failure>,
}

/// A proportion with its Wilson interval, at 95%.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rate {
    pub rate: f64,
    pub low: f64,
    pub high: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LayerRow {
    pub layer: Layer,
    /// The responses that passed every earlier layer.
    pub checked: u64,
    pub failed: u64,
    /// The share of `checked` that passed; `None` when nothing got this far.
    pub pass_rate: Option<f64>,
    /// Ordered pairs of the `checked` responses that share a call.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub sibling_pairs: u64,
}

/// One error at one field. Only the report's own rows, not those of its groups, have the fields from `meaning` on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub layer: Layer,
    pub field: String,
    pub error: String,
    pub responses: u64,
    pub occurrences: u64,
    pub undecided: u64,
    /// Responses that have no other row.
    pub sole_cause: u64,
    /// The responses that reached the layer.
    pub checked: u64,
    /// `responses` over `checked`.
    pub rate: f64,
    /// `responses` over all responses.
    pub share: f64,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub failed_pairs: FailedPairs,
    /// The field of the row that takes this one's place if its like grow too many.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub folds_into: Option<String>,
    /// For a rule or a fact, its `message` if it has one.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub meaning: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub cure: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first: Option<Location>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub examples: Vec<Example>,
}

/// Rejected responses that would be accepted if just these wrappers were tolerated.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wrapped {
    pub tolerate: Vec<String>,
    pub responses: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tolerated {
    pub error: String,
    /// The responses that have the error.
    pub responses: u64,
    /// Those of them that were accepted.
    pub accepted: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Group {
    /// A string or `null` for each field of [`Report::by`], in that order.
    pub key: serde_json::Map<String, serde_json::Value>,
    /// A damaged record has no group unless the group is a whole log, nor has one that is no call or is filtered out.
    pub records: Records,
    pub responses: u64,
    pub accepted: u64,
    /// `None` when the group's records hold no response.
    pub acceptance: Option<Rate>,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub breakdown: Breakdown,
    /// Accepted responses that no check could have failed: inline values, with no schema or rule.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub unchecked: u64,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub failed_pairs: FailedPairs,
    pub layers: Vec<LayerRow>,
    pub failures: Vec<Failure>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retries: Option<Retries>,
    /// As [`Report::folds`].
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub folds: Vec<Failure>,
}

/// Records that stay out of the rate for one reason.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SetAside {
    pub outcome: Aside,
    pub reason: String,
    pub records: u64,
    /// The first few.
    pub first: Vec<Location>,
}

/// A layout that was recognised, and the field of the record in which it was found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LayoutUse {
    pub layout: String,
    pub field: String,
    pub records: u64,
}

/// What the figures were made under.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Settings {
    /// A fingerprint of whatever changes a verdict, in hexadecimal.
    pub contract: String,
    /// A fingerprint of the filters and the locations of fields, in hexadecimal.
    pub selection: String,
    /// Every rule and fact, failed or not.
    pub checks: Vec<Check>,
    pub no_text: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Check {
    pub layer: Layer,
    pub name: String,
    pub message: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GateResult {
    /// `min-acceptance`, `margin` or `no-regression`.
    pub option: String,
    pub threshold: f64,
    pub outcome: Gate,
    /// A sentence that says why.
    pub reason: String,
}

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Gate {
    Passed,
    Inconclusive,
    Failed,
}

impl Gate {
    pub fn name(self) -> &'static str {
        match self {
            Gate::Passed => "passed",
            Gate::Inconclusive => "inconclusive",
            Gate::Failed => "failed",
        }
    }
}

fn is_zero<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Report {
    /// Whether no check could have failed, as the answers are inline values and there is no schema or rule.
    pub fn nothing_checked(&self) -> bool {
        self.counts().nothing_checked()
    }

    pub(super) fn counts(&self) -> Counts {
        let Report { records, breakdown, responses, unchecked, .. } = *self;
        let siblings = Siblings { failed: self.failed_pairs, ..Siblings::default() };
        let mut counts = Counts { records, breakdown, responses, unchecked, siblings, failed: [0; 4] };
        self.layers.iter().for_each(|row| counts.failed[row.layer as usize] = row.failed);
        counts
    }

    /// The groups or, when there is no `by`, the whole as one group with an empty key.
    pub fn groups_or_whole(&self) -> Cow<'_, [Group]> {
        if !self.by.is_empty() {
            return Cow::Borrowed(&self.groups);
        }
        Cow::Owned(vec![Group {
            key: serde_json::Map::new(),
            records: self.records,
            responses: self.responses,
            accepted: self.accepted,
            acceptance: self.acceptance,
            breakdown: self.breakdown,
            unchecked: self.unchecked,
            failed_pairs: self.failed_pairs,
            layers: self.layers.clone(),
            failures: self.failures.clone(),
            retries: self.retries.clone(),
            folds: self.folds.clone(),
        }])
    }
}

impl Group {
    /// The value of each `by` field.
    pub fn values(&self) -> impl Iterator<Item = Option<&str>> {
        self.key.values().map(serde_json::Value::as_str)
    }

    /// The values as one label, such as `v2, (none)`.
    pub fn name(&self) -> String {
        crate::tally::label(self.values())
    }
}
