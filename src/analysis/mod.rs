//! All the arithmetic: rates, comparisons, retries and gates, gathered in one [`Report`].

mod changes;
mod combine;
mod compare;
mod gate;
mod model;
mod order;
mod pairs;
mod retries;
mod saved;
mod shards;
mod sides;
#[cfg(test)]
mod simulations;
mod statistics;
mod summary;
#[cfg(test)]
mod tests;
mod timeline;
mod verdict;
mod version;
pub mod words;
mod worst_case;

pub use compare::Question;
pub use gate::Minimum;
pub use model::*;
pub use saved::Saved;

use crate::check::{Kinds, Layer};
use crate::input::{Identity, Shards};
use crate::tally::{Tally, Tracking};

/// A finished pass over some logs.
pub struct Audit {
    pub tally: Tally,
    pub tracking: Tracking,
    /// Sorted by name.
    pub inputs: Vec<Identity>,
    /// Whether the logs hold a result of `tamis retry`.
    pub met_retry: bool,
    /// Set if it covers only some shards of the inputs.
    pub shards: Option<Shards>,
    pub layers: Vec<Layer>,
    /// The layer, name and `message` of every rule and fact.
    pub checks: Vec<(Layer, String, Option<String>)>,
    pub tolerate: Kinds,
    pub contract_fingerprint: u64,
    /// Covers the filters and the locations of fields.
    pub selection_fingerprint: u64,
}

impl Audit {
    /// False if an input was not read to its end, or a shard is missing.
    fn is_complete(&self) -> bool {
        self.shards.is_none() && self.inputs.iter().all(|input| input.error.is_none())
    }
}
