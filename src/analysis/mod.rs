//! All the arithmetic: rates, comparisons, retries and gates, gathered in one [`Report`].

mod model;
pub mod words;

pub use model::*;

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

impl Report {
    pub fn new(audit: Audit) -> anyhow::Result<Report> {
        todo!()
    }

    /// Applies `--min-acceptance`, and keeps the result in the report.
    pub fn gate_acceptance(&mut self, rate: f64) -> Gate {
        todo!()
    }
}

impl Timeline {
    /// The whole span as at most `most` equal steps, for a chart. A step with no response is `None`.
    pub fn condensed(&self, most: usize) -> Vec<(jiff::Timestamp, Option<Rate>)> {
        todo!()
    }
}
