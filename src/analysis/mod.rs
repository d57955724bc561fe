//! All the arithmetic: rates, comparisons, retries and gates, gathered in one [`Report`].

mod changes;
mod combine;
mod compare;
mod gate;
mod model;
mod order;
mod pairs;
mod retries;
mod sides;
#[cfg(test)]
mod simulations;
mod statistics;
mod summary;
mod timeline;
mod verdict;
mod version;
mod windows;
pub mod words;
mod worst_case;

pub use compare::CompareSettings;
pub use model::*;
pub use timeline::{deviance, lasting_rise};
pub use windows::{InputRecords, TimeWindow, Windows};

use std::collections::BTreeSet;

use crate::check::{Kinds, Layer};
use crate::input::{Identity, Shards};
use crate::tally::{Ledger, Tally, Tracking};

/// All that a pass over some logs counted, and under which settings. A [`Report`] is made from it.
#[derive(Default)]
pub struct Counted {
    pub tally: Tally,
    /// Empty unless pairs or attempts are tracked.
    pub ledger: Ledger,
    pub tracking: Tracking,
    /// Sorted by name.
    pub inputs: Vec<Identity>,
    /// Whether the logs hold a result of `tamis retry`.
    pub met_retry: bool,
    /// Set if it covers only some shards of the inputs.
    pub shards: Option<Shards>,
    pub layers: Vec<Layer>,
    /// In the contract's order; none if it has none.
    pub routes: Vec<RouteSettings>,
    pub checks: Vec<Check>,
    pub tolerate: Kinds,
    pub contract_fingerprint: u64,
    /// Covers the filters and the locations of fields.
    pub selection_fingerprint: u64,
    /// Set if the records were cut by time.
    pub windows: Option<Windows>,
    pub dropped: BTreeSet<Dropped>,
}

/// What a report keeps of a route of the contract.
#[derive(Clone, Debug, PartialEq)]
pub struct RouteSettings {
    pub name: String,
    pub min_acceptance: Option<f64>,
    pub layers: Vec<Layer>,
}

impl Counted {
    /// False if an input was not read to its end, or a shard is missing.
    pub fn is_complete(&self) -> bool {
        self.shards.is_none() && self.inputs.iter().all(|input| input.error.is_none())
    }
}
