//! The report: everything that any format shows. Rates are proportions, from 0 to 1.
//!
//! The plain figures here that derive `Serialize` are saved as they are: add to them, and change nothing.

mod comparison;
mod group;
mod retries;
mod slice;
mod time;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

pub use comparison::{
    Adjusted, BrokenInput, Change, Comparison, Difference, LayerChange, Paired, Side, Stratum, Trend, Unanswered,
};
pub use group::Group;
pub(super) use group::Rows;
pub use retries::{AttemptRow, Cure, Retries};
pub use slice::Slice;
pub use time::{Period, PeriodError, Shift, Timeline};

use super::Windows;
use crate::check::Layer;
use crate::input::{Identity, Shards};
pub use crate::tally::{Amount, MOST_VALUES, Records, Sum, WrongValue};
use crate::tally::{Counts, Example, FailedPairs, Location, NoResponse};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    /// The release that made the report.
    pub tamis: &'static str,
    /// False if an input was not read to its end, or a shard is missing.
    pub complete: bool,
    pub facts_checked: bool,
    pub records: Records,
    pub responses: u64,
    pub accepted: u64,
    /// `None` when there is no response.
    pub acceptance: Option<Rate>,
    /// Accepted responses that no check could have failed: inline values, with no schema or rule.
    pub unchecked: u64,
    /// Responses whose verdict rests on a Parquet null, which cannot be told from an absent key.
    pub null_or_absent: u64,
    /// The layers that ran, in order.
    pub layers: Vec<LayerRow>,
    /// By the name of the field.
    pub sums: BTreeMap<String, Sum>,
    /// Every route, in the contract's order; none if it has none.
    pub routes: Vec<Route>,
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
    pub retries: Option<Retries>,
    pub comparisons: Vec<Comparison>,
    /// The worst of `gates`.
    pub gate: Option<GateResult>,
    pub gates: Vec<GateResult>,
    /// `None` when no response has a time.
    pub time: Option<Timeline>,
    /// Strongest first; `None` unless they were sought.
    pub why: Option<Vec<Slice>>,
    /// Why records gave no response.
    pub set_aside: Vec<SetAside>,
    /// Of the answered records, most first.
    pub layouts: Vec<LayoutUse>,
    /// Sorted by name.
    pub inputs: Vec<Identity>,
    /// Set until every shard of an audit is added.
    pub shards: Option<Shards>,
    /// Figures of its parts that a sum of reports could not keep.
    pub dropped: BTreeSet<Dropped>,
    /// Set if the records were cut by time.
    pub windows: Option<Windows>,
    pub settings: Settings,
    /// Records that were skipped because they have no time to hold against a window.
    pub untimed: u64,
    /// What the figures above are made from.
    pub counts: Counts,
    /// The rows that others name in `folds_into`. Only merging needs them.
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
}

/// The records that one route of the contract took.
#[derive(Clone, Debug, PartialEq)]
pub struct Route {
    pub name: String,
    pub min_acceptance: Option<f64>,
    pub records: Records,
    pub responses: u64,
    pub accepted: u64,
    pub acceptance: Option<Rate>,
    /// The layers that this route has.
    pub layers: Vec<LayerRow>,
    pub sums: BTreeMap<String, Sum>,
    pub counts: Counts,
}

/// One error at one field. Only the report's own rows, not those of its groups, have the fields from `meaning` on.
#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub route: Option<String>,
    pub layer: Layer,
    pub field: String,
    pub error: String,
    pub responses: u64,
    pub occurrences: u64,
    pub undecided: u64,
    /// Responses that have no other row.
    pub sole_cause: u64,
    /// The responses of its route that reached the layer.
    pub checked: u64,
    /// `responses` over `checked`.
    pub rate: f64,
    /// `responses` over all responses.
    pub share: f64,
    pub failed_pairs: FailedPairs,
    /// The field of the row that takes this one's place if its like grow too many.
    pub folds_into: Option<String>,
    /// For a rule or a fact, its `message` if it has one.
    pub meaning: String,
    pub cure: String,
    /// For an error about a value, those that the model wrote, most responses first.
    pub values: Vec<WrongValue>,
    /// `values` is empty because there are more than [`MOST_VALUES`].
    pub many_values: bool,
    /// It is empty because a report that was added in had none.
    pub values_unknown: bool,
    /// Over the calls that have this row, by the name of the field.
    pub sums: BTreeMap<String, Amount>,
    pub first: Option<Location>,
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Dropped {
    Retries,
    Why,
    Sums,
}

impl Dropped {
    /// What was dropped, and why.
    pub fn describe(self) -> (&'static str, &'static str) {
        match self {
            Dropped::Retries => {
                ("the figures on retries", "a request may span them, so every attempt counts as a response")
            }
            Dropped::Sums => ("the totals of --sum", "not all of them added up the same fields"),
            Dropped::Why => ("who is hit", "that is found only in one run over all the logs"),
        }
    }
}

/// Records that stay out of the rate for one reason.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SetAside {
    pub outcome: NoResponse,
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
    /// Results of `tamis retry` were taken as further attempts at the calls that they retry.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub follows_retries: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Check {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub route: Option<String>,
    pub layer: Layer,
    pub name: String,
    pub message: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GateResult {
    /// Set if the gate is on one route alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub route: Option<String>,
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
        self.counts.nothing_checked()
    }
}
