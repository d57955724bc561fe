//! All the arithmetic: rates, comparisons, retries and gates, gathered in one [`Report`].

use crate::check::{Kinds, Layer};
use crate::input::Identity;
use crate::tally::{Tally, Tracking};

/// A finished pass over some logs.
pub struct Audit {
    pub tally: Tally,
    pub tracking: Tracking,
    /// Sorted by name.
    pub inputs: Vec<Identity>,
    pub layers: Vec<Layer>,
    /// The layer, name and `message` of every rule and fact.
    pub checks: Vec<(Layer, String, Option<String>)>,
    pub tolerate: Kinds,
    pub contract_fingerprint: u64,
    /// Covers the filters and the locations of fields.
    pub selection_fingerprint: u64,
}

/// Everything that any format shows, and the saved form that `merge` and `compare` read.
pub struct Report {}
