//! The JSON of a report, and writing it.
//!
//! A saved report must open in every later release. So a field is never renamed, removed or given another meaning,
//! and a new one has a default. That holds too for the plain figures that are saved as they are, such as
//! [`Comparison`]. Reports that each format wrote are kept in `tests/data`, and a test opens them.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Value};

use crate::analysis::{
    Comparison, Dropped, Failure, GateResult, Group, LayerRow, LayoutUse, LeftOut, Rate, Report, Retries, RouteRow,
    Settings, Slice, Timeline, Tolerated, Totals, Windows, WrapperRow, is_zero,
};
use crate::check::Layer;
use crate::input::{Identity, Shards};
use crate::tally::{Amount, Breakdown, Counts, Example, FailedPairs, Location, Records, Siblings, Sum, WrongValue};

/// The newest format. It is written only where a release that reads format 1 would go wrong: it knows nothing of
/// routes, nor of the skipped records that a gate must allow for.
pub const FORMAT: u64 = 2;

/// `Groups` can be most of a large file, so they are written and read one at a time.
#[derive(Serialize, Deserialize)]
pub struct ReportFile<Groups> {
    #[serde(deserialize_with = "super::read::known_format")]
    pub format: u64,
    pub complete: bool,
    /// The release that wrote it.
    pub tamis: Option<String>,
    pub facts_checked: bool,
    #[serde(flatten)]
    pub totals: SavedTotals,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub sums: BTreeMap<String, Sum>,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub null_or_absent: u64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub routes: Vec<SavedRoute>,
    pub failures: Vec<SavedFailure>,
    pub accepted_if_unwrapped: u64,
    pub wrappers: Vec<WrapperRow>,
    pub tolerated: Vec<Tolerated>,
    pub by: Vec<String>,
    pub groups: Groups,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retries: Option<Retries>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub comparisons: Vec<Comparison>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gate: Option<GateResult>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gates: Vec<GateResult>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why: Option<Vec<Slice>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<Timeline>,
    pub set_aside: Vec<LeftOut>,
    pub layouts: Vec<LayoutUse>,
    pub inputs: Vec<Identity>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shards: Option<Shards>,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub dropped: BTreeSet<Dropped>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub windows: Option<Windows>,
    pub settings: Settings,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub folds: Vec<SavedFailure>,
}

/// The counts of the whole, a group or a route. `sums` is not among them, as its exact numbers cannot
/// be read through `flatten`.
#[derive(Serialize, Deserialize)]
pub struct SavedTotals {
    pub records: Records,
    pub responses: u64,
    pub accepted: u64,
    pub acceptance: Option<Rate>,
    pub layers: Vec<LayerRow>,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub breakdown: Breakdown,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub unchecked: u64,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub siblings: Siblings,
}

#[derive(Serialize, Deserialize)]
pub struct SavedGroup {
    pub key: Map<String, Value>,
    #[serde(flatten)]
    pub totals: SavedTotals,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub sums: BTreeMap<String, Sum>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub routes: Vec<SavedRoute>,
    pub failures: Vec<SavedFailure>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retries: Option<Retries>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub folds: Vec<SavedFailure>,
}

#[derive(Serialize, Deserialize)]
pub struct SavedRoute {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_acceptance: Option<f64>,
    #[serde(flatten)]
    pub totals: SavedTotals,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub sums: BTreeMap<String, Sum>,
}

#[derive(Serialize, Deserialize)]
pub struct SavedFailure {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub route: Option<String>,
    pub layer: Layer,
    pub field: String,
    pub error: String,
    pub responses: u64,
    pub occurrences: u64,
    pub undecided: u64,
    pub sole_cause: u64,
    pub checked: u64,
    pub rate: f64,
    pub share: f64,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub failed_pairs: FailedPairs,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folds_into: Option<String>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub meaning: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub cure: String,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub values: Vec<WrongValue>,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub many_values: bool,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub values_unknown: bool,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub sums: BTreeMap<String, Amount>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first: Option<Location>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub examples: Vec<Example>,
}

impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Breakdown { unjudged, prose, .. } = self.totals.counts.breakdown;
        let file = ReportFile {
            format: if self.routes.is_empty() && unjudged + prose == 0 { 1 } else { FORMAT },
            complete: self.complete,
            tamis: Some(env!("CARGO_PKG_VERSION").into()),
            facts_checked: self.totals.layer(Layer::Facts).is_some(),
            totals: SavedTotals::from(&self.totals),
            null_or_absent: self.null_or_absent,
            sums: self.totals.sums.clone(),
            routes: self.routes.iter().map(SavedRoute::from).collect(),
            failures: self.failures.iter().cloned().map(SavedFailure::from).collect(),
            accepted_if_unwrapped: self.accepted_if_unwrapped(),
            wrappers: self.wrappers.clone(),
            tolerated: self.tolerated.clone(),
            by: self.by.clone(),
            groups: &self.groups,
            retries: self.retries.clone(),
            comparisons: self.comparisons.clone(),
            gate: self.gate().cloned(),
            gates: self.gates.clone(),
            why: self.why.clone(),
            time: self.time.clone(),
            set_aside: self.set_aside.clone(),
            layouts: self.layouts.clone(),
            inputs: self.inputs.clone(),
            shards: self.shards.clone(),
            dropped: self.dropped.clone(),
            windows: self.windows.clone(),
            settings: self.settings.clone(),
            folds: self.folds.iter().cloned().map(SavedFailure::from).collect(),
        };
        file.serialize(serializer)
    }
}

impl Serialize for Group {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let group = SavedGroup {
            key: self.key.clone(),
            totals: SavedTotals::from(&self.totals),
            sums: self.totals.sums.clone(),
            routes: self.routes.iter().map(SavedRoute::from).collect(),
            failures: self.failures().map(SavedFailure::from).collect(),
            retries: self.retries.clone(),
            folds: self.folds().map(SavedFailure::from).collect(),
        };
        group.serialize(serializer)
    }
}

impl From<&Totals> for SavedTotals {
    fn from(&Totals { responses, accepted, acceptance, ref layers, counts, .. }: &Totals) -> Self {
        let Counts { records, breakdown, unchecked, siblings, .. } = counts;
        SavedTotals { records, responses, accepted, acceptance, layers: layers.clone(), breakdown, unchecked, siblings }
    }
}

impl From<&RouteRow> for SavedRoute {
    fn from(route: &RouteRow) -> Self {
        let totals = SavedTotals::from(&route.totals);
        SavedRoute {
            name: route.name.clone(),
            min_acceptance: route.min_acceptance,
            totals,
            sums: route.totals.sums.clone(),
        }
    }
}

impl From<Failure> for SavedFailure {
    fn from(Failure { name, folds_into, counts, checked, rate, share, details }: Failure) -> Self {
        SavedFailure {
            route: name.route,
            layer: name.layer,
            field: name.field,
            error: name.error,
            responses: counts.responses,
            occurrences: counts.occurrences,
            undecided: counts.undecided,
            sole_cause: counts.sole_cause,
            checked,
            rate,
            share,
            failed_pairs: counts.pairs,
            folds_into,
            meaning: details.meaning,
            cure: details.cure,
            values: details.values,
            many_values: details.many_values,
            values_unknown: details.values_unknown,
            sums: details.sums,
            first: details.first,
            examples: details.examples,
        }
    }
}
