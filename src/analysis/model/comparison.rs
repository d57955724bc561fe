//! One version against another. Differences are in failure rate, candidate minus baseline: below 0 is better.

use serde::{Deserialize, Serialize};

use super::{FailureName, Gate, Rate};
use crate::check::Layer;
use crate::tally::Example;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    pub baseline: String,
    pub candidate: String,
    /// With Newcombe's interval: the paired one under `--pair`. See [`Comparison::deciding`].
    #[serde(flatten)]
    pub range: Difference,
    /// The level of the intervals of differences: 0.95, or more with several candidates.
    pub level: f64,
    pub verdict: Trend,
    /// The sentence to quote, and a second if one side lost clearly more calls.
    pub summary: String,
    /// Further sentences: how much data would tell, the traffic mix, unmatched inputs, final outcomes.
    pub notes: Vec<String>,
    /// When the verdict is unclear, about how many responses a side (or pairs) would show the difference seen.
    pub responses_needed: Option<u64>,
    /// The baseline and the candidate. With retries, their first attempts.
    pub before: Side,
    pub after: Side,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub paired: Option<Paired>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub adjusted: Option<Adjusted>,
    /// With retries, the difference in requests that were never accepted; adjusted under `--stratify`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub finally: Option<Difference>,
    /// The worst outcome of this candidate's gates.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gate: Option<Gate>,
    pub layers: Vec<LayerChange>,
    /// Every failure row of either side, most responses affected first.
    pub changes: Vec<Change>,
    /// Each kind of call without a verdict that either side has.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unanswered: Vec<Unanswered>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Trend {
    Better,
    Worse,
    Unclear,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    pub difference: f64,
    pub low: f64,
    pub high: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Side {
    pub responses: u64,
    pub accepted: u64,
    pub acceptance: Rate,
    /// With retries, the share of requests that were accepted in the end.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub finally: Option<Rate>,
}

/// Counts of inputs, however often each occurs. One is fixed or broken if its share of failures fell or rose.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Paired {
    pub field: String,
    pub pairs: u64,
    pub fixed: u64,
    pub broken: u64,
    pub both_accepted: u64,
    pub both_rejected: u64,
    /// Exact McNemar, on the effective number of pairs.
    pub p: f64,
    #[serde(flatten)]
    pub range: Difference,
    /// Inputs that one side alone has: the sum of the next two.
    pub unmatched: u64,
    pub only_baseline: u64,
    pub only_candidate: u64,
    /// Responses without the field.
    pub without_id: u64,
    /// Pairs whose input occurs more than once on a side.
    pub repeated: u64,
    /// In natural order; the first 10,000 of each.
    pub fixed_ids: Vec<String>,
    pub broken_ids: Vec<String>,
    /// How the candidate failed on some of those: at most 100, in the same order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub broken_examples: Vec<BrokenInput>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BrokenInput {
    pub id: String,
    #[serde(flatten)]
    pub name: FailureName,
    pub example: Example,
}

/// The Mantel-Haenszel difference, with Miettinen and Nurminen's interval.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Adjusted {
    pub field: String,
    #[serde(flatten)]
    pub range: Difference,
    pub mix_differs: bool,
    /// The crude difference points the other way.
    pub sign_flips: bool,
    /// In natural order. Those that lack a side play no part in the difference.
    pub strata: Vec<Stratum>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stratum {
    pub value: Option<String>,
    pub baseline_responses: u64,
    pub baseline_failed: u64,
    pub candidate_responses: u64,
    pub candidate_failed: u64,
    pub difference: Option<f64>,
}

/// A layer on both sides. Rates are of failure, over the responses that reached the layer.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LayerChange {
    pub layer: Layer,
    pub baseline_checked: u64,
    pub baseline_failed: u64,
    pub baseline_rate: Option<f64>,
    pub candidate_checked: u64,
    pub candidate_failed: u64,
    pub candidate_rate: Option<f64>,
    pub difference: Option<f64>,
}

/// A failure row on both sides. Rates are over the responses that reached its layer, and 0 if none did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    /// Routes that only one side has are compared as one. A row that several of them share has no route.
    #[serde(flatten)]
    pub name: FailureName,
    pub baseline_responses: u64,
    #[serde(default)]
    pub baseline_checked: u64,
    pub baseline_rate: f64,
    pub candidate_responses: u64,
    #[serde(default)]
    pub candidate_checked: u64,
    pub candidate_rate: f64,
    pub difference: f64,
    /// Fisher's test, after Benjamini-Hochberg across the rows.
    pub p: f64,
    pub significant: bool,
}

/// Calls that have no verdict for one reason, on both sides. Rates are over all of a side's calls.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unanswered {
    /// Such as `throttling` or `no_output`.
    pub kind: String,
    pub baseline_records: u64,
    pub baseline_rate: f64,
    pub candidate_records: u64,
    pub candidate_rate: f64,
    pub difference: f64,
    /// Fisher's test, after Benjamini-Hochberg across these rows.
    pub p: f64,
    pub significant: bool,
}

impl Trend {
    pub fn name(self) -> &'static str {
        match self {
            Trend::Better => "better",
            Trend::Worse => "worse",
            Trend::Unclear => "unclear",
        }
    }
}

impl Comparison {
    /// The difference that the summary quotes and the gate tests: the adjusted one, if there is one.
    pub fn deciding(&self) -> Difference {
        self.adjusted.as_ref().map_or(self.range, |adjusted| adjusted.range)
    }
}
