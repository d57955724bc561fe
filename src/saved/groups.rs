//! Reads back the counts of a saved report's groups, routes and failure rows, and checks that they add up.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::{Context, ensure};
use serde::de::{self, SeqAccess};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value};

use super::format::{ReportFile, SavedFailure, SavedGroup, SavedRoute, SavedTotals};
use super::read::{LARGEST_COUNT, check_sizes};
use crate::analysis::Retries;
use crate::check::Layer;
use crate::tally::{
    Counts, Failures, Gap, GroupKey, KeyId, Records, RouteId, RowCounts, RowId, Sum, Tally, WrongValues, label,
};

/// The groups that have been read. Their failure rows are counted at once, since as text they are many times as large.
#[derive(Default)]
pub struct Groups {
    failures: Failures,
    /// Routes are numbered in the order in which they are met, and numbered again once the report's own list is read.
    route_names: Vec<String>,
    routed: Vec<(KeyId, RouteId, Counts)>,
    sums: Vec<(KeyId, Option<RouteId>, BTreeMap<String, Sum>)>,
    groups: Vec<(Map<String, Value>, Counts, Option<Retries>)>,
}

/// For `check_sizes` on the whole file. The groups were checked as they were read.
impl Serialize for Groups {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_unit()
    }
}

impl<'de> Deserialize<'de> for Groups {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Groups::default())
    }
}

impl<'de> de::Visitor<'de> for Groups {
    type Value = Groups;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of groups")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<Groups, A::Error> {
        while let Some(SavedGroup { key, totals, sums, routes, failures, retries, folds }) = list.next_element()? {
            let counts = self.add(&totals, &sums, &routes, &failures, &folds).map_err(de::Error::custom)?;
            self.groups.push((key, counts, retries));
        }
        Ok(self)
    }
}

impl Groups {
    /// Counts the rows of the next group.
    fn add(
        &mut self,
        totals: &SavedTotals,
        sums: &BTreeMap<String, Sum>,
        routes: &[SavedRoute],
        failures: &[SavedFailure],
        folds: &[SavedFailure],
    ) -> anyhow::Result<Counts> {
        let (group, counts) = (KeyId::try_from(self.groups.len()).context("the groups are too many")?, counts(totals)?);
        self.sums.extend((routes.is_empty() && counts.records.answered > 0).then(|| (group, None, sums.clone())));
        let mut in_routes = Vec::new();
        for route in routes.iter().filter(|route| route.totals.records.read > 0 || route.totals.responses > 0) {
            let (id, counts) = (self.route(&route.name), self::counts(&route.totals)?);
            in_routes.push((&route.name, counts));
            self.routed.push((group, id, counts));
            self.sums.push((group, Some(id), route.sums.clone()));
        }
        ensure!(
            routes.is_empty() || adds_up(in_routes.iter().map(|route| route.1), counts),
            "the routes do not add up"
        );
        let mut in_rows = [0; 4];
        for failure in folds.iter().chain(failures) {
            let row = row_counts(failure);
            let largest = row.occurrences.max(row.pairs.first).max(row.pairs.both);
            let route = in_routes.iter().find(|route| Some(route.0) == failure.route.as_ref()).map(|route| &route.1);
            ensure!(route.is_some() || (routes.is_empty() && failure.route.is_none()), "a row has no known route");
            let most = route.unwrap_or(&counts).failed[failure.layer as usize].min(row.occurrences);
            let in_order = [row.undecided.max(row.sole_cause), row.responses, most, largest, LARGEST_COUNT].is_sorted();
            let id = self.row(failure, folds)?;
            let groups = &mut self.failures.row_mut(id).groups;
            let is_sound = in_order && groups.get(group).is_none();
            ensure!(is_sound, "the counts of a row of `{}` do not add up", failure.error);
            groups.add(group, row);
            in_rows[failure.layer as usize] += row.responses;
        }
        ensure!(counts.failed.iter().zip(in_rows).all(|(&failed, rows)| failed <= rows), "a failure has no row");
        Ok(counts)
    }

    fn route(&mut self, name: &str) -> RouteId {
        let known = self.route_names.iter().position(|known| known == name);
        known.unwrap_or_else(|| {
            self.route_names.push(name.into());
            self.route_names.len() - 1
        }) as RouteId
    }

    fn row(&mut self, failure: &SavedFailure, folds: &[SavedFailure]) -> anyhow::Result<RowId> {
        let SavedFailure { route, layer, field, error, .. } = failure;
        let covers = |field: &str| {
            folds
                .iter()
                .any(|fold| (&fold.route, fold.layer, &*fold.field, &fold.error) == (route, *layer, field, error))
        };
        let stage = (route.as_ref().map(|name| self.route(name)), *layer);
        Ok(match &failure.folds_into {
            Some(cover) => {
                ensure!(covers(cover), "`folds` lacks the row that covers one of `{error}`");
                let cover = self.failures.covering(stage, cover, error);
                self.failures.named(cover, field).with_context(|| format!("the rows of `{error}` are too many"))?
            }
            None if covers(field) => self.failures.covering(stage, field, error),
            None => self.failures.ordinary(stage, field, error),
        })
    }

    /// Adds what only the report's own rows have.
    fn complete_rows(&mut self, file: &ReportFile<Groups>) -> anyhow::Result<()> {
        let ReportFile { failures, folds, .. } = file;
        for failure in folds.iter().chain(failures) {
            let id = self.row(failure, folds)?;
            let row = self.failures.row_mut(id);
            (row.pairs, row.first) = (failure.failed_pairs, failure.first.clone());
            let is_too_old = file.tamis.is_none() && failure.layer == Layer::Schema && !file.settings.no_text;
            row.values = match failure.many_values {
                _ if failure.values_unknown || is_too_old => WrongValues::Unknown,
                true => WrongValues::Many,
                false => failure.values.iter().cloned().collect(),
            };
            ensure!(failure.sums.keys().eq(file.sums.keys()), "a row has other `sums` than the whole");
            row.sums = failure.sums.values().copied().collect();
            row.examples.add(failure.examples.iter().cloned());
            ensure!(
                row.total() == row_counts(failure),
                "a row of `{}` differs from the sum of its groups",
                failure.error
            );
        }
        let rows = self.failures.shown().count() + self.failures.covers().count();
        ensure!(rows == failures.len() + folds.len(), "`failures` and those of the groups differ");
        Ok(())
    }
}

/// Restores the groups and the failure rows. Returns the retry figures of each group, with its name.
pub fn restore_groups(tally: &mut Tally, file: &mut ReportFile<Groups>) -> anyhow::Result<Vec<(String, Retries)>> {
    let mut groups = std::mem::take(&mut file.groups);
    if file.by.is_empty() {
        let counts = groups.add(&file.totals, &file.sums, &file.routes, &file.failures, &file.folds)?;
        groups.groups.push((Map::new(), counts, None));
    }
    groups.complete_rows(file)?;

    let position = |name: &String| (0..).zip(&file.routes).find(|(_, route)| route.name == *name).map(|(id, _)| id);
    let routes: Vec<RouteId> =
        groups.route_names.iter().map(position).collect::<Option<_>>().context("`routes` lacks one")?;
    tally.failures = groups.failures;
    tally.failures.rows_mut().for_each(|row| row.route = row.route.map(|route| routes[route as usize]));
    tally.routed =
        groups.routed.into_iter().map(|(group, route, counts)| ((group, routes[route as usize]), counts)).collect();
    for (group, route, sums) in groups.sums.into_iter().filter(|_| !file.sums.is_empty()) {
        let fits = sums.keys().eq(file.sums.keys()) && sums.values().all(|sum| sum.missing <= LARGEST_COUNT);
        ensure!(fits, "a group has other `sums` than the whole");
        tally.sums.insert((group, route.map(|route| routes[route as usize])), sums.into_values().collect());
    }
    let mut group_retries = Vec::new();
    for (index, (values, counts, retries)) in groups.groups.into_iter().enumerate() {
        let key = file.by.iter().map(|field| Option::<String>::deserialize(values.get(field)?).ok());
        let key: GroupKey = key.collect::<Option<_>>().context("the key of a group does not match `by`")?;
        let id = tally.group(&key)?;
        ensure!(usize::from(id) == index, "a group is there twice");
        *tally.counts(id) = counts;
        group_retries.extend(retries.map(|retries| (label(key.iter().map(Option::as_deref)), retries)));
    }
    let whole = counts(&file.totals)?;
    let adds_up_to_whole = adds_up(tally.groups.iter().copied(), whole) && tally.whole().breakdown == whole.breakdown;
    ensure!(adds_up_to_whole, "the groups do not add up to the whole");
    for (id, route) in (0..).zip(&file.routes) {
        let saved = counts(&route.totals)?;
        tally.route_siblings.insert(id, saved.siblings);
        ensure!(tally.route(id) == saved, "a route differs from the sum of its groups");
    }
    Ok(group_retries)
}

fn counts(totals: &SavedTotals) -> anyhow::Result<Counts> {
    check_sizes(totals)?;
    let SavedTotals { records, breakdown, responses, accepted, unchecked, siblings, .. } = *totals;
    let Records { read, answered, unreadable, provider_error, no_output, skipped } = records;
    let parts = answered + unreadable + provider_error + no_output + skipped;
    ensure!(read == parts && answered <= responses, "`records` do not add up");
    let errors = breakdown.throttling + breakdown.server + breakdown.request;
    ensure!(errors <= provider_error && breakdown.unjudged + breakdown.prose <= skipped, "`breakdown` does not add up");
    let in_order = totals.layers.is_sorted_by(|a, b| a.layer < b.layer);
    ensure!(
        in_order && totals.layers.first().is_some_and(|row| row.layer == Layer::Syntax),
        "`layers` are out of order"
    );

    let mut counts = Counts { records, breakdown, responses, unchecked, siblings, failed: [0; 4] };
    let mut left = responses;
    for row in &totals.layers {
        ensure!(
            row.checked == left && row.failed <= left,
            "the counts of the {} layer do not add up",
            row.layer.name()
        );
        counts.failed[row.layer as usize] = row.failed;
        left -= row.failed;
    }
    ensure!(left == accepted, "`accepted` is {accepted}, but {left} passed every layer");
    Ok(counts)
}

/// Whether `parts` hold all the responses of `whole`, and no more than its other records.
fn adds_up(parts: impl Iterator<Item = Counts>, whole: Counts) -> bool {
    let mut sum = Counts::default();
    parts.for_each(|part| sum += part);
    let judged = |counts: Counts| (counts.records.answered, counts.responses, counts.failed, counts.unchecked);
    judged(sum) == judged(whole) && Gap::ALL.iter().all(|&gap| sum.gap(gap) <= whole.gap(gap))
}

fn row_counts(failure: &SavedFailure) -> RowCounts {
    let SavedFailure { responses, occurrences, undecided, sole_cause, failed_pairs, .. } = *failure;
    RowCounts { responses, occurrences, undecided, sole_cause, pairs: failed_pairs }
}
