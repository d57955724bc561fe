//! The report: everything that any format shows. Rates are proportions, from 0 to 1.
//!
//! The plain figures here that derive `Serialize` are saved as they are: add to them, and change nothing.

mod comparison;
mod failure;
mod group;
mod retries;
mod slice;
mod time;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

pub use comparison::{
    Adjusted, BrokenInput, Change, Comparison, Difference, LayerChange, Paired, Side, Stratum, Trend, Unanswered,
};
pub use failure::{Failure, FailureDetails, FailureName};
pub use group::Group;
pub(super) use group::{Rows, SharedRow};
pub use retries::{AttemptRow, Cure, Retries};
pub use slice::Slice;
pub use time::{Period, PeriodError, Shift, Timeline};

use super::Windows;
use crate::check::Layer;
use crate::input::{Identity, Shards};
use crate::tally::{Counts, Location, NoResponse, Sum};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    /// False if an input was not read to its end, or a shard is missing.
    pub complete: bool,
    pub totals: Totals,
    /// Responses whose verdict rests on a Parquet null, which cannot be told from an absent key.
    pub null_or_absent: u64,
    /// Every route, in the contract's order; none if it has none.
    pub routes: Vec<RouteRow>,
    /// Most responses first.
    pub failures: Vec<Failure>,
    /// Most responses first.
    pub wrappers: Vec<WrapperRow>,
    /// One row for each error that the contract tolerates.
    pub tolerated: Vec<Tolerated>,
    /// The fields that make the groups.
    pub by: Vec<String>,
    /// In natural order of their keys; none without `by`.
    pub groups: Vec<Group>,
    pub retries: Option<Retries>,
    pub comparisons: Vec<Comparison>,
    pub gates: Vec<GateResult>,
    /// `None` when no response has a time.
    pub time: Option<Timeline>,
    /// Strongest first; `None` unless they were sought.
    pub why: Option<Vec<Slice>>,
    /// Why records gave no response.
    pub set_aside: Vec<LeftOut>,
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
    /// The rows such as `$.*` that other rows name in `folds_into`. No format shows them, but merging needs them.
    pub folds: Vec<Failure>,
}

/// The figures of the whole, a group or a route.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Totals {
    pub responses: u64,
    pub accepted: u64,
    /// `None` when there is no response.
    pub acceptance: Option<Rate>,
    /// The layers that ran, in order.
    pub layers: Vec<LayerRow>,
    /// By the name of the field.
    pub sums: BTreeMap<String, Sum>,
    /// What the figures above are made from.
    pub counts: Counts,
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
pub struct RouteRow {
    pub name: String,
    pub min_acceptance: Option<f64>,
    pub totals: Totals,
}

/// Rejected responses that would be accepted if just these wrappers were tolerated.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WrapperRow {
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
pub struct LeftOut {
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

pub fn is_zero<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Report {
    /// The worst of the gates, and of several as bad, the first.
    pub fn gate(&self) -> Option<&GateResult> {
        self.gates.iter().rev().max_by_key(|gate| gate.outcome)
    }

    /// The rejected responses that would be accepted if their wrappers were tolerated.
    pub fn accepted_if_unwrapped(&self) -> u64 {
        self.wrappers.iter().map(|wrapped| wrapped.responses).sum()
    }
}

impl Totals {
    pub fn rejected(&self) -> u64 {
        self.responses - self.accepted
    }

    pub fn layer(&self, layer: Layer) -> Option<&LayerRow> {
        self.layers.iter().find(|row| row.layer == layer)
    }

    /// Those of the route with this name among `routes`, or else these.
    pub fn of_route<'a>(&'a self, routes: &'a [RouteRow], name: &Option<String>) -> &'a Totals {
        routes.iter().find(|route| Some(&route.name) == name.as_ref()).map_or(self, |route| &route.totals)
    }
}
