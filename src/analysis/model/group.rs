//! The records that agree in the fields of `--by`.

use std::cmp::Reverse;
use std::sync::Arc;

use serde_json::{Map, Value};

use super::{Failure, FailureName, Retries, RouteRow, Totals};
use crate::tally::{ByGroup, KeyId, RowCounts};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Group {
    /// A string or `null` for each field of `by`, in that order.
    pub key: Map<String, Value>,
    /// Records that are damaged, are no call or are filtered out are in no group, unless the group is a whole log.
    pub totals: Totals,
    /// Those that took a record of the group.
    pub routes: Vec<RouteRow>,
    pub retries: Option<Retries>,
    pub(in crate::analysis) shown: Rows,
    pub(in crate::analysis) folds: Rows,
}

/// A failure row's name, its `folds_into`, and its counts in every group.
pub(in crate::analysis) type SharedRow = ((FailureName, Option<String>), ByGroup);

/// The failure rows of one group. All groups together may have millions, so each is made when it is asked for.
#[derive(Clone, Debug, Default)]
pub(in crate::analysis) struct Rows {
    all: Arc<[SharedRow]>,
    group: KeyId,
    /// The positions of the rows that this group has, most responses first.
    ranked: Vec<u32>,
}

impl Rows {
    /// Rows with as many responses keep the order of `all`.
    pub fn new(all: Arc<[SharedRow]>, group: KeyId) -> Rows {
        let own = (0..).zip(&*all).filter_map(|(position, row)| Some((Reverse(row.1.get(group)?.responses), position)));
        let mut ranked: Vec<_> = own.collect();
        ranked.sort_unstable();
        Rows { ranked: ranked.iter().map(|row| row.1).collect(), all, group }
    }

    fn iter(&self) -> impl ExactSizeIterator<Item = (&(FailureName, Option<String>), RowCounts)> {
        let rows = self.ranked.iter().map(|&position| &self.all[position as usize]);
        rows.map(|(row, groups)| (row, groups.get(self.group).unwrap_or_default()))
    }
}

/// A group's number depends on the order of the records, and plays no part.
impl PartialEq for Rows {
    fn eq(&self, other: &Rows) -> bool {
        self.iter().eq(other.iter())
    }
}

impl Group {
    /// The value of each `by` field.
    pub fn values(&self) -> impl Iterator<Item = Option<&str>> {
        self.key.values().map(Value::as_str)
    }

    /// The values as one label, such as `v2, (none)`.
    pub fn name(&self) -> String {
        crate::tally::label(self.values())
    }

    /// Most responses first.
    pub fn failures(&self) -> impl ExactSizeIterator<Item = Failure> {
        self.rows(&self.shown)
    }

    /// As [`Report::folds`](super::Report::folds).
    pub fn folds(&self) -> impl Iterator<Item = Failure> {
        self.rows(&self.folds)
    }

    fn rows(&self, rows: &Rows) -> impl ExactSizeIterator<Item = Failure> {
        rows.iter().map(|((name, folds_into), counts)| {
            let route = self.totals.of_route(&self.routes, &name.route);
            Failure::new(name.clone(), folds_into.clone(), counts, &self.totals, route)
        })
    }
}
