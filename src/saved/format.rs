//! The JSON of a report, and writing it.
//!
//! A saved report must open in every later release. So a field is never renamed, removed or given another meaning,
//! and a new one has a default. That holds too for the plain figures that are saved as they are, such as
//! [`Comparison`]. Reports that each format wrote are kept in `tests/data`, and a test opens them.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Value};

use crate::analysis::{
    self, Amount, Comparison, Dropped, GateResult, LayerRow, LayoutUse, Rate, Report, Retries, SetAside, Settings,
    Slice, Sum, Timeline, Tolerated, Windows, Wrapped, WrongValue,
};
use crate::check::Layer;
use crate::input::{Identity, Shards};
use crate::tally::{Breakdown, Counts, Example, FailedPairs, Location, Records, Siblings};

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
    pub totals: Totals,
    #[serde(default, skip_serializing_if = "is_default")]
    pub sums: BTreeMap<String, Sum>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub null_or_absent: u64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub routes: Vec<Route>,
    pub failures: Vec<Failure>,
    pub accepted_if_unwrapped: u64,
    pub wrappers: Vec<Wrapped>,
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
    pub set_aside: Vec<SetAside>,
    pub layouts: Vec<LayoutUse>,
    pub inputs: Vec<Identity>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shards: Option<Shards>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub dropped: BTreeSet<Dropped>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub windows: Option<Windows>,
    pub settings: Settings,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub folds: Vec<Failure>,
}

/// The counts of the whole, a group or a route.
#[derive(Serialize, Deserialize)]
pub struct Totals {
    pub records: Records,
    pub responses: u64,
    pub accepted: u64,
    pub acceptance: Option<Rate>,
    pub layers: Vec<LayerRow>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub breakdown: Breakdown,
    #[serde(default, skip_serializing_if = "is_default")]
    pub unchecked: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub siblings: Siblings,
}

#[derive(Serialize, Deserialize)]
pub struct Group {
    pub key: Map<String, Value>,
    #[serde(flatten)]
    pub totals: Totals,
    #[serde(default, skip_serializing_if = "is_default")]
    pub sums: BTreeMap<String, Sum>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub routes: Vec<Route>,
    pub failures: Vec<Failure>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retries: Option<Retries>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub folds: Vec<Failure>,
}

#[derive(Serialize, Deserialize)]
pub struct Route {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_acceptance: Option<f64>,
    #[serde(flatten)]
    pub totals: Totals,
    #[serde(default, skip_serializing_if = "is_default")]
    pub sums: BTreeMap<String, Sum>,
}

#[derive(Serialize, Deserialize)]
pub struct Failure {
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
    #[serde(default, skip_serializing_if = "is_default")]
    pub failed_pairs: FailedPairs,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folds_into: Option<String>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub meaning: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub cure: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub values: Vec<WrongValue>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub many_values: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub values_unknown: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub sums: BTreeMap<String, Amount>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first: Option<Location>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub examples: Vec<Example>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Breakdown { unjudged, prose, .. } = self.counts.breakdown;
        let file = ReportFile {
            format: if self.routes.is_empty() && unjudged + prose == 0 { 1 } else { FORMAT },
            complete: self.complete,
            tamis: Some(self.tamis.into()),
            facts_checked: self.facts_checked,
            totals: Totals::new(&self.counts, self.acceptance, &self.layers),
            null_or_absent: self.null_or_absent,
            sums: self.sums.clone(),
            routes: self.routes.iter().map(Route::from).collect(),
            failures: self.failures.iter().cloned().map(Failure::from).collect(),
            accepted_if_unwrapped: self.accepted_if_unwrapped,
            wrappers: self.wrappers.clone(),
            tolerated: self.tolerated.clone(),
            by: self.by.clone(),
            groups: &self.groups,
            retries: self.retries.clone(),
            comparisons: self.comparisons.clone(),
            gate: self.gate.clone(),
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
            folds: self.folds.iter().cloned().map(Failure::from).collect(),
        };
        file.serialize(serializer)
    }
}

impl Serialize for analysis::Group {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let group = Group {
            key: self.key.clone(),
            totals: Totals::new(&self.counts, self.acceptance, &self.layers),
            sums: self.sums.clone(),
            routes: self.routes.iter().map(Route::from).collect(),
            failures: self.failures().map(Failure::from).collect(),
            retries: self.retries.clone(),
            folds: self.folds().map(Failure::from).collect(),
        };
        group.serialize(serializer)
    }
}

impl Totals {
    fn new(counts: &Counts, acceptance: Option<Rate>, layers: &[LayerRow]) -> Self {
        let Counts { records, responses, breakdown, unchecked, siblings, .. } = *counts;
        let accepted = counts.share().passed();
        Totals { records, responses, accepted, acceptance, layers: layers.to_vec(), breakdown, unchecked, siblings }
    }
}

impl From<&analysis::Route> for Route {
    fn from(route: &analysis::Route) -> Self {
        let totals = Totals::new(&route.counts, route.acceptance, &route.layers);
        Route { name: route.name.clone(), min_acceptance: route.min_acceptance, totals, sums: route.sums.clone() }
    }
}

impl From<analysis::Failure> for Failure {
    fn from(row: analysis::Failure) -> Self {
        Failure {
            route: row.route,
            layer: row.layer,
            field: row.field,
            error: row.error,
            responses: row.responses,
            occurrences: row.occurrences,
            undecided: row.undecided,
            sole_cause: row.sole_cause,
            checked: row.checked,
            rate: row.rate,
            share: row.share,
            failed_pairs: row.failed_pairs,
            folds_into: row.folds_into,
            meaning: row.meaning,
            cure: row.cure,
            values: row.values,
            many_values: row.many_values,
            values_unknown: row.values_unknown,
            sums: row.sums,
            first: row.first,
            examples: row.examples,
        }
    }
}
