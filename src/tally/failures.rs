//! Failure rows: one for each route, layer, field and error, with its counts in each group.
//!
//! Some fields have no end: keys that a model invents, and paths that a recursive schema makes long.
//! Such a field is counted twice: under its own name, and in a row that covers its like, such as
//! `$.*` or `$.a.b.c.d..*`. The names are dropped once a covering row has too many. Whether that
//! happens depends only on the set of names, and the covering row is exact either way.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::example::Examples;
use super::keys::{KeyId, shorten};
use super::sums::add_each;
use super::{Amount, ByGroup, Example, FailedPairs, Location, RouteId, RowCounts, WrongValues};
use crate::check::{Finding, Layer};
use crate::input::Place;
use crate::path::FieldPath;

/// How many named rows one row may cover.
const MOST_NAMES: usize = 50;
/// Fields with more steps than this share a covering row.
const COVER_DEPTH: usize = 4;
const LONGEST_FIELD: usize = 300;

/// The position of a row in its [`Failures`].
pub type RowId = u32;

/// A layer of a route.
pub type Stage = (Option<RouteId>, Layer);

#[derive(Clone, Debug, Default)]
pub struct Failures {
    rows: Vec<FailureRow>,
    index: HashTable<RowId>,
    hasher: RandomState,
    /// For each finding of the response being counted, its covering row and its finest row.
    found: Vec<(RowId, RowId)>,
    /// The rows that counted that response.
    counted: Vec<RowId>,
    /// Numbers the responses, so that a row can tell one that it has counted.
    serial: u64,
}

#[derive(Clone, Debug)]
pub struct FailureRow {
    pub route: Option<RouteId>,
    pub layer: Layer,
    pub field: String,
    pub error: String,
    pub groups: ByGroup,
    /// Of whole calls, whatever their groups.
    pub pairs: FailedPairs,
    pub values: WrongValues,
    /// For each field that is summed, over the calls that have this row.
    pub sums: Vec<Amount>,
    pub first: Option<Location>,
    pub examples: Examples,
    /// The row that covers this one.
    pub cover: Option<RowId>,
    /// The rows that this one covers; `None` once it stands for them, and in any row that covers none.
    names: Option<Vec<RowId>>,
    last_counted: u64,
}

/// A rejected response, as its rows need it.
pub(super) struct Rejected<'a> {
    pub stage: Stage,
    pub findings: &'a [Finding<'a>],
    pub group: KeyId,
    pub place: Place<'a>,
    pub id: Option<&'a str>,
    pub rank: u32,
    pub no_text: bool,
}

impl Failures {
    pub fn row(&self, id: RowId) -> &FailureRow {
        &self.rows[id as usize]
    }

    pub fn row_mut(&mut self, id: RowId) -> &mut FailureRow {
        &mut self.rows[id as usize]
    }

    pub fn rows_mut(&mut self) -> impl Iterator<Item = &mut FailureRow> {
        self.rows.iter_mut()
    }

    /// How many counts there are, one for each row in each group.
    pub fn cells(&self) -> usize {
        self.rows.iter().map(|row| row.groups.iter().len()).sum()
    }

    /// The rows that a report shows.
    pub fn shown(&self) -> impl Iterator<Item = (RowId, &FailureRow)> {
        (0..).zip(&self.rows).filter(|&(id, row)| row.names.is_none() && self.standing_for(id) == id)
    }

    /// The rows that are not shown, since those that they cover are.
    pub fn covers(&self) -> impl Iterator<Item = (RowId, &FailureRow)> {
        (0..).zip(&self.rows).filter(|(_, row)| row.names.is_some())
    }

    /// The shown rows that stand for these, each once, in order.
    pub fn as_shown<'a>(&self, ids: impl IntoIterator<Item = &'a RowId>) -> Vec<RowId> {
        let mut shown: Vec<_> = ids.into_iter().map(|&id| self.standing_for(id)).collect();
        shown.sort_unstable();
        shown.dedup();
        shown
    }

    /// The row itself or, if its name was dropped, the one that covers it.
    pub fn standing_for(&self, id: RowId) -> RowId {
        self.row(id).cover.filter(|&cover| self.row(cover).names.is_none()).unwrap_or(id)
    }

    /// Counts a response. `example` words the finding at an index, for the rare row that wants it.
    pub(super) fn count(&mut self, response: &Rejected<'_>, mut example: impl FnMut(usize) -> Example) {
        let mut found = std::mem::take(&mut self.found);
        found.clear();
        found.extend(response.findings.iter().map(|finding| self.rows_of(response, finding)));
        let one_cover = found.iter().all(|rows| rows.0 == found[0].0);
        let one_name = found.iter().all(|rows| rows.1 == found[0].1);

        self.counted.clear();
        self.serial += 1;
        let serial = self.serial;
        for (index, (finding, &(cover, finest))) in response.findings.iter().zip(&found).enumerate() {
            let named = (self.standing_for(finest) != cover).then_some((finest, one_name));
            for (id, sole) in [(cover, one_cover)].into_iter().chain(named) {
                let row = &mut self.rows[id as usize];
                if let Some(value) = finding.value.filter(|_| !response.no_text) {
                    row.values.count(value, serial);
                }
                let occurrence = RowCounts { occurrences: 1, ..RowCounts::default() };
                if std::mem::replace(&mut row.last_counted, serial) == serial {
                    row.groups.add(response.group, occurrence);
                    continue;
                }
                let (undecided, sole_cause) = (finding.undecided.into(), sole.into());
                row.groups.add(response.group, RowCounts { responses: 1, undecided, sole_cause, ..occurrence });
                self.counted.push(id);
                row.seen_at(response.place);
                if row.examples.wants(response.rank, response.place, response.id) {
                    row.examples.add([example(index)]);
                }
            }
        }
        self.found = found;
    }

    /// The finest row of each finding of the response that was counted last.
    pub(super) fn last_found(&self) -> impl Iterator<Item = RowId> {
        self.found.iter().map(|rows| rows.1)
    }

    /// Each row that counted the last response.
    pub(super) fn last_counted(&self) -> impl Iterator<Item = RowId> {
        self.counted.iter().copied()
    }

    fn rows_of(&mut self, response: &Rejected<'_>, finding: &Finding<'_>) -> (RowId, RowId) {
        let anonymous = finding.anonymous_field.unwrap_or(finding.field);
        let field = if response.no_text { anonymous } else { finding.field };
        let cover = match shallow_part(anonymous) {
            Some(part) => self.covering(response.stage, &format!("{part}..*"), finding.error.name()),
            None if field == anonymous => {
                let id = self.ordinary(response.stage, field, finding.error.name());
                return (id, id);
            }
            None => self.covering(response.stage, anonymous, finding.error.name()),
        };
        (cover, self.named(cover, field).unwrap_or(cover))
    }

    /// A row that is shown under its own field.
    pub fn ordinary(&mut self, stage: Stage, field: &str, error: &str) -> RowId {
        let id = self.covering(stage, field, error);
        self.drop_names(id);
        id
    }

    /// A row that covers others, and is shown only if they grow too many.
    pub fn covering(&mut self, stage: Stage, field: &str, error: &str) -> RowId {
        let Failures { rows, index, hasher, .. } = self;
        let hash = hasher.hash_one((field, error));
        let same = |row: &FailureRow| row.stage() == stage && row.field == field && row.error == error;
        if let Some(&id) = index.find(hash, |&id| same(&rows[id as usize])) {
            return id;
        }
        let id = rows.len() as RowId;
        rows.push(FailureRow { names: Some(Vec::new()), ..FailureRow::new(stage, field, error) });
        index.insert_unique(hash, id, |&id| {
            let row = &rows[id as usize];
            hasher.hash_one((row.field.as_str(), row.error.as_str()))
        });
        id
    }

    /// The row of `field` under `cover`, unless that has too many.
    pub fn named(&mut self, cover: RowId, field: &str) -> Option<RowId> {
        let covering = self.row(cover);
        let names = covering.names.as_ref()?;
        let field = shorten(field, LONGEST_FIELD);
        if let Some(&id) = names.iter().find(|&&id| self.row(id).field == field) {
            return Some(id);
        }
        if names.len() == MOST_NAMES {
            self.drop_names(cover);
            return None;
        }
        let row = FailureRow { cover: Some(cover), ..FailureRow::new(covering.stage(), &field, &covering.error) };
        let id = self.rows.len() as RowId;
        self.rows.push(row);
        self.row_mut(cover).names.as_mut()?.push(id);
        Some(id)
    }

    /// A dropped row keeps its place, since ids refer to it.
    #[inline]
    fn drop_names(&mut self, cover: RowId) {
        for id in self.row_mut(cover).names.take().into_iter().flatten() {
            let row = self.row_mut(id);
            (row.groups, row.examples, row.values) = Default::default();
        }
    }

    /// Adds `other`, whose group `n` is `groups[n]` here. Returns the same kind of map for its rows.
    pub(super) fn merge(&mut self, other: Failures, groups: &[KeyId]) -> Vec<RowId> {
        let mut ids: Vec<RowId> = Vec::with_capacity(other.rows.len());
        for row in other.rows {
            // A covering row comes before those that it covers.
            let cover = row.cover.map(|cover| ids[cover as usize]);
            let id = match (cover, &row.names) {
                (Some(cover), _) => self.named(cover, &row.field),
                (None, Some(_)) => Some(self.covering(row.stage(), &row.field, &row.error)),
                (None, None) => Some(self.ordinary(row.stage(), &row.field, &row.error)),
            };
            ids.extend(id.or(cover));
            let Some(id) = id else { continue };
            let ours = self.row_mut(id);
            row.groups.iter().for_each(|(group, counts)| ours.groups.add(groups[usize::from(group)], counts));
            ours.pairs += row.pairs;
            ours.values.merge(row.values);
            add_each(&mut ours.sums, row.sums);
            ours.first = ours.first.take().into_iter().chain(row.first).min();
            ours.examples.add(row.examples.into_vec());
        }
        ids
    }

    pub(super) fn forget_text(&mut self) {
        for id in 0..self.rows.len() as RowId {
            self.drop_names(id);
            let row = self.row_mut(id);
            row.values = WrongValues::default();
            row.examples.forget_text(&row.field);
        }
    }
}

impl FailureRow {
    fn new((route, layer): Stage, field: &str, error: &str) -> Self {
        FailureRow {
            route,
            layer,
            field: field.into(),
            error: error.into(),
            groups: ByGroup::default(),
            pairs: FailedPairs::default(),
            values: WrongValues::default(),
            sums: Vec::new(),
            first: None,
            examples: Examples::default(),
            cover: None,
            names: None,
            last_counted: 0,
        }
    }

    fn stage(&self) -> Stage {
        (self.route, self.layer)
    }

    /// Over all groups.
    pub fn total(&self) -> RowCounts {
        let mut total = RowCounts::default();
        self.groups.iter().for_each(|(_, counts)| total += counts);
        RowCounts { pairs: self.pairs, ..total }
    }

    fn seen_at(&mut self, place: Place<'_>) {
        if self.first.as_ref().is_none_or(|first| place < first.place()) {
            self.first = Some(place.into());
        }
    }
}

/// The first [`COVER_DEPTH`] steps of a field that has more.
fn shallow_part(field: &str) -> Option<&str> {
    // Most fields are plainly too short, and parsing costs more than all the rest of counting a finding.
    field.bytes().filter(|byte| b".[".contains(byte)).nth(COVER_DEPTH)?;
    let (_, next) = FieldPath::pattern(field).ok()?.segments().nth(COVER_DEPTH)?;
    Some(field[..next.start].trim_end_matches(['.', '[']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_are_counted_outside_quotes() {
        assert_eq!(shallow_part("$.a[*].b.c"), None);
        assert_eq!(shallow_part("$.a[*].b.c[*].d"), Some("$.a[*].b.c"));
        assert_eq!(shallow_part("$.*.é['a b'].c['d e']"), Some("$.*.é['a b'].c"));
        assert_eq!(shallow_part("$.a.b.c.d[*]"), Some("$.a.b.c.d"));
        assert_eq!(shallow_part(r"$['a.b.\'.c.d.e'].f"), None);
    }
}
