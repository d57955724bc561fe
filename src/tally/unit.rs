//! Responses that are not independent: the choices and tool calls of one call, or the runs of one input.
//!
//! Such a set is a unit, and its responses are siblings. Counting ordered pairs of siblings gives the sums of
//! squares that an interval needs, in a form that adds up, and that is zero where each unit has one response.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use super::{Counts, KeyId, RouteId, RowId};
use crate::check::Layer;

/// Part of the saved report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Siblings {
    /// By layer: the ordered pairs of siblings that both reached it.
    pub pairs: [u64; 4],
    pub failed: FailedPairs,
}

/// Of some ordered pairs of siblings, those whose first failed, and those that both failed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FailedPairs {
    pub first: u64,
    pub both: u64,
}

/// Where a response is counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot {
    pub group: KeyId,
    pub stratum: KeyId,
    pub route: Option<RouteId>,
}

/// The responses of one unit: for each, a mark of its own and one for each of its failure rows.
#[derive(Clone, Debug, Default)]
pub struct Unit(Vec<Mark>);

#[derive(Clone, Copy, Debug)]
struct Mark {
    slot: Slot,
    layer: Option<Layer>,
    row: Option<RowId>,
}

/// Some or all of the responses of a unit.
pub struct UnitPart<'a> {
    pub slot: Slot,
    counts: Counts,
    rows: &'a [Mark],
}

impl Unit {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Adds a response that failed at `layer`, with each of its rows once.
    pub fn add(&mut self, slot: Slot, layer: Option<Layer>, rows: impl IntoIterator<Item = RowId>) {
        let rows = std::iter::once(None).chain(rows.into_iter().map(Some));
        self.0.extend(rows.map(|row| Mark { slot, layer, row }));
    }

    /// The responses, divided by the `key` of their slots.
    pub fn parts<K: Ord>(&mut self, key: impl Fn(Slot) -> K) -> impl Iterator<Item = UnitPart<'_>> {
        self.0.sort_unstable_by_key(|mark| (key(mark.slot), mark.row));
        self.0.chunk_by(move |a, b| key(a.slot) == key(b.slot)).map(|marks| {
            let (responses, rows) = marks.split_at(marks.partition_point(|mark| mark.row.is_none()));
            let mut counts = Counts { responses: responses.len() as u64, ..Counts::default() };
            responses.iter().filter_map(|mark| mark.layer).for_each(|layer| counts.failed[layer as usize] += 1);
            UnitPart { slot: marks[0].slot, counts, rows }
        })
    }
}

impl UnitPart<'_> {
    pub fn siblings(&self) -> Siblings {
        let reached = LAYERS.map(|layer| self.counts.reached(layer));
        Siblings {
            pairs: reached.map(|responses| responses * responses.saturating_sub(1)),
            failed: FailedPairs::among(self.counts.share().failed, self.counts.responses),
        }
    }

    /// Each failure row, with its pairs among the siblings that reached its layer.
    pub fn rows(&self) -> impl Iterator<Item = (RowId, FailedPairs)> {
        self.rows.chunk_by(|a, b| a.row == b.row).filter_map(|marks| {
            Some((marks[0].row?, FailedPairs::among(marks.len() as u64, self.counts.reached(marks[0].layer?))))
        })
    }
}

const LAYERS: [Layer; 4] = [Layer::Syntax, Layer::Schema, Layer::Rules, Layer::Facts];

impl Siblings {
    /// The cautious guess, where they were not counted: calls of `size` responses that all fare alike.
    pub(super) fn alike(counts: &Counts, size: f64) -> Self {
        Siblings {
            pairs: LAYERS.map(|layer| FailedPairs::alike(counts.reached(layer), size).both),
            failed: FailedPairs::alike(counts.share().failed, size),
        }
    }
}

impl FailedPairs {
    fn among(failed: u64, responses: u64) -> Self {
        FailedPairs { first: failed * (responses - 1), both: failed * failed.saturating_sub(1) }
    }

    pub(super) fn alike(failed: u64, size: f64) -> Self {
        let pairs = (failed as f64 * (size - 1.0)).round() as u64;
        FailedPairs { first: pairs, both: pairs }
    }
}

impl AddAssign for Siblings {
    fn add_assign(&mut self, other: Siblings) {
        self.pairs = std::array::from_fn(|layer| self.pairs[layer] + other.pairs[layer]);
        self.failed += other.failed;
    }
}

impl AddAssign for FailedPairs {
    fn add_assign(&mut self, other: FailedPairs) {
        self.first += other.first;
        self.both += other.both;
    }
}
