//! The records that agree in the fields of `--by`.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Map, Value};

use super::{Failure, LayerRow, Rate, Records, Report, Retries, Route, Sum};
use crate::analysis::statistics::ratio;
use crate::tally::{ByGroup, Counts, KeyId, RowCounts};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Group {
    /// A string or `null` for each field of [`Report::by`], in that order.
    pub key: Map<String, Value>,
    /// A damaged record has no group unless the group is a whole log, nor has one that is no call or is filtered out.
    pub records: Records,
    pub responses: u64,
    pub accepted: u64,
    /// `None` when the group's records hold no response.
    pub acceptance: Option<Rate>,
    pub layers: Vec<LayerRow>,
    /// Those that took a record of the group.
    pub routes: Vec<Route>,
    pub sums: BTreeMap<String, Sum>,
    pub retries: Option<Retries>,
    pub counts: Counts,
    pub(in crate::analysis) shown: Rows,
    pub(in crate::analysis) folds: Rows,
}

/// The failure rows of one group. All groups together may have millions, so each is made when it is asked for.
#[derive(Clone, Debug, Default)]
pub(in crate::analysis) struct Rows {
    /// Every row, uncounted, with its counts in every group.
    all: Arc<[(Failure, ByGroup)]>,
    group: KeyId,
    /// The positions of the rows that this group has, most responses first.
    ranked: Vec<u32>,
}

impl Rows {
    /// Rows with as many responses keep the order of `all`.
    pub fn new(all: Arc<[(Failure, ByGroup)]>, group: KeyId) -> Rows {
        let own = (0..).zip(&*all).filter_map(|(position, row)| Some((Reverse(row.1.get(group)?.responses), position)));
        let mut ranked: Vec<_> = own.collect();
        ranked.sort_unstable();
        Rows { ranked: ranked.iter().map(|row| row.1).collect(), all, group }
    }

    fn iter(&self) -> impl ExactSizeIterator<Item = (&Failure, RowCounts)> {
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

    /// As [`Report::folds`].
    pub fn folds(&self) -> impl Iterator<Item = Failure> {
        self.rows(&self.folds)
    }

    fn rows(&self, rows: &Rows) -> impl ExactSizeIterator<Item = Failure> {
        rows.iter().map(|(row, counts)| row.clone().counted(counts, &self.counts, &self.routes))
    }
}

impl Failure {
    /// This row, with its counts `among` some responses, which took these `routes`.
    pub(in crate::analysis) fn counted(self, counts: RowCounts, among: &Counts, routes: &[Route]) -> Failure {
        let RowCounts { responses, occurrences, undecided, sole_cause, pairs } = counts;
        let route = routes.iter().find(|route| Some(&route.name) == self.route.as_ref());
        let checked = route.map_or(among, |route| &route.counts).reached(self.layer);
        let [rate, share] = [checked, among.responses].map(|total| ratio(responses, total).unwrap_or_default());
        Failure { responses, occurrences, undecided, sole_cause, failed_pairs: pairs, checked, rate, share, ..self }
    }

    fn counts(&self) -> RowCounts {
        let Failure { responses, occurrences, undecided, sole_cause, failed_pairs, .. } = *self;
        RowCounts { responses, occurrences, undecided, sole_cause, pairs: failed_pairs }
    }
}

impl Report {
    /// The groups or, when there is no `by`, the whole as one group with an empty key.
    pub fn groups_or_whole(&self) -> Cow<'_, [Group]> {
        if !self.by.is_empty() {
            return Cow::Borrowed(&self.groups);
        }
        let alone = |row: &Failure| {
            let mut groups = ByGroup::default();
            groups.add(0, row.counts());
            (row.clone(), groups)
        };
        let rows = |rows: &[Failure]| Rows::new(rows.iter().map(alone).collect(), 0);
        Cow::Owned(vec![Group {
            key: Map::new(),
            records: self.records,
            responses: self.responses,
            accepted: self.accepted,
            acceptance: self.acceptance,
            layers: self.layers.clone(),
            routes: self.routes.iter().filter(|route| route.records.read > 0).cloned().collect(),
            sums: self.sums.clone(),
            retries: self.retries.clone(),
            counts: self.counts,
            shown: rows(&self.failures),
            folds: rows(&self.folds),
        }])
    }
}
