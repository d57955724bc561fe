//! From the counts of an audit to its report.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use super::retries::{self, Followed};
use super::statistics::{acceptance, ratio};
use super::{
    Counted, Failure, FailureDetails, FailureName, Group, LayerRow, LayoutUse, LeftOut, Report, RouteRow,
    RouteSettings, Rows, Settings, SharedRow, Timeline, Tolerated, Totals, WrapperRow, order,
};
use crate::check::{Kind, Layer};
use crate::tally::{Counts, FailureRow, KeyId, RouteId, RowId, Sum, WrongValues, add_each};

impl Report {
    pub fn new(mut audit: Counted) -> Report {
        let ledger = std::mem::take(&mut audit.ledger);
        let followed = retries::follow(&audit, ledger.entries, &ledger.outcomes, false, |_, _| {});
        Report::assemble(audit, followed)
    }

    pub(super) fn assemble(mut audit: Counted, followed: Followed) -> Report {
        let complete = audit.is_complete();
        let totals = audit.totals(audit.tally.whole(), &audit.layers, audit.tally.sums.keys().copied());
        let routes = audit.route_rows(|route| Some(audit.tally.route(route)), 0..audit.tally.groups.len());
        let explain = |(_, row)| explained(&audit, row, &totals, &routes);
        let failures = ranked(audit.tally.failures.shown().map(explain));
        let folds = ranked(audit.tally.failures.covers().map(explain));
        let groups = groups(&mut audit, &followed);
        let Counted { tally, tracking, inputs, shards, checks, tolerate, .. } = audit;

        let names = |kinds: &[Kind]| kinds.iter().map(|kind| kind.name().into()).collect();
        let wrappers = tally.wrapped.iter().map(|(kinds, &responses)| WrapperRow { tolerate: names(kinds), responses });
        let tolerated = tolerate.iter().map(|kind| {
            let share = tally.tolerated.get(&kind).copied().unwrap_or_default();
            Tolerated { error: kind.name().into(), responses: share.total, accepted: share.passed() }
        });
        let untimed = tally.reasons.untimed();
        let set_aside = tally.reasons.into_rows().map(|(outcome, reason, counts)| LeftOut {
            outcome,
            reason,
            records: counts.records,
            first: counts.first,
        });
        let layouts = tally.layouts.into_rows().map(|(layout, field, records)| LayoutUse { layout, field, records });

        let mut report = Report {
            complete,
            null_or_absent: tally.null_or_absent,
            routes,
            failures,
            wrappers: wrappers.collect(),
            tolerated: tolerated.collect(),
            by: tracking.by,
            groups,
            retries: followed.whole,
            time: Timeline::new(tally.hours, totals.responses),
            totals,
            set_aside: set_aside.collect(),
            layouts: layouts.collect(),
            inputs,
            shards,
            dropped: audit.dropped,
            windows: audit.windows,
            untimed,
            settings: Settings {
                contract: format!("{:016x}", audit.contract_fingerprint),
                selection: format!("{:016x}", audit.selection_fingerprint),
                checks,
                no_text: tracking.no_text,
                follows_retries: tracking.follows_retries,
            },
            folds,
            ..Report::default()
        };
        report.inputs.sort();
        report.wrappers.sort_by_key(|wrapped| Reverse(wrapped.responses));
        report.set_aside.sort_by_key(|row| (row.outcome, Reverse(row.records)));
        report.layouts.sort_by_key(|used| (Reverse(used.records), used.layout.clone(), used.field.clone()));
        report
    }
}

impl Counted {
    pub(super) fn failure_name(&self, row: &FailureRow) -> FailureName {
        let route = self.route_name(row.route);
        FailureName { route, layer: row.layer, field: row.field.clone(), error: row.error.clone() }
    }

    pub(super) fn route_name(&self, id: Option<RouteId>) -> Option<String> {
        Some(self.routes[id? as usize].name.clone())
    }

    fn folds_into(&self, row: &FailureRow) -> Option<String> {
        row.cover.map(|cover| self.tally.failures.row(cover).field.clone())
    }

    /// A row for each route that has `counts`, with its sums over some groups.
    fn route_rows(&self, counts: impl Fn(RouteId) -> Option<Counts>, groups: Range<usize>) -> Vec<RouteRow> {
        let row = |(id, route): (RouteId, &RouteSettings)| {
            let totals =
                self.totals(counts(id)?, &route.layers, groups.clone().map(|group| (group as KeyId, Some(id))));
            Some(RouteRow { name: route.name.clone(), min_acceptance: route.min_acceptance, totals })
        };
        (0..).zip(&self.routes).filter_map(row).collect()
    }

    /// Sums are kept by group and route, and `parts` says which of them belong to `counts`.
    fn totals(
        &self,
        counts: Counts,
        layers: &[Layer],
        parts: impl Iterator<Item = (KeyId, Option<RouteId>)>,
    ) -> Totals {
        let mut sums = vec![Sum::default(); self.tracking.sums.len()];
        for part in parts.filter_map(|part| self.tally.sums.get(&part)) {
            add_each(&mut sums, part.iter().copied());
        }
        let row = |&layer: &Layer| {
            let (checked, failed) = (counts.reached(layer), counts.failed[layer as usize]);
            LayerRow { layer, checked, failed, pass_rate: ratio(checked - failed, checked) }
        };
        Totals {
            responses: counts.responses,
            accepted: counts.share().passed(),
            acceptance: acceptance(counts.share()),
            layers: layers.iter().map(row).collect(),
            sums: self.tracking.sums.iter().cloned().zip(sums).collect(),
            counts,
        }
    }
}

/// Takes the counts of each group out of the failure rows.
fn groups(audit: &mut Counted, followed: &Followed) -> Vec<Group> {
    if audit.tracking.by.is_empty() {
        return Vec::new();
    }
    let shown = take_rows(audit.tally.failures.shown().map(|(id, _)| id).collect(), audit);
    let folds = take_rows(audit.tally.failures.covers().map(|(id, _)| id).collect(), audit);
    let Counted { tally, tracking, layers, .. } = &*audit;
    let keys = tally.keys.all();
    let mut ids: Vec<usize> = (0..keys.len()).collect();
    ids.sort_by(|&a, &b| order::keys(&keys[a], &keys[b]));
    let group = |id: usize| {
        let group = id as KeyId;
        let routes = (0..).take(audit.routes.len()).map(Some).chain([None]);
        Group {
            key: tracking.by.iter().cloned().zip(keys[id].iter().map(|value| value.clone().into())).collect(),
            totals: audit.totals(tally.groups[id], layers, routes.map(|route| (group, route))),
            routes: audit.route_rows(|route| tally.routed.get(&(group, route)).copied(), id..id + 1),
            retries: followed.groups.get(id).cloned().flatten(),
            shown: Rows::new(shown.clone(), group),
            folds: Rows::new(folds.clone(), group),
        }
    };
    ids.into_iter().map(group).collect()
}

fn take_rows(ids: Vec<RowId>, audit: &mut Counted) -> Arc<[SharedRow]> {
    let take = |id| {
        let row = audit.tally.failures.row(id);
        ((audit.failure_name(row), audit.folds_into(row)), std::mem::take(&mut audit.tally.failures.row_mut(id).groups))
    };
    let mut rows: Vec<_> = ids.into_iter().map(take).collect();
    rows.sort_by_cached_key(|((name, folds_into), _)| (name.order(), folds_into.clone()));
    rows.into()
}

/// A row over all groups, with its words and its examples.
fn explained(audit: &Counted, row: &FailureRow, whole: &Totals, routes: &[RouteRow]) -> Failure {
    let name = audit.failure_name(row);
    let check = audit
        .checks
        .iter()
        .find(|check| (&check.route, check.layer, &check.name) == (&name.route, row.layer, &row.error));
    let message = check.and_then(|check| check.message.as_deref());
    let (meaning, cure) = match row.layer {
        Layer::Syntax | Layer::Schema => {
            Kind::from_name(&row.error).map_or(("", ""), |kind| (kind.meaning(), kind.cure()))
        }
        Layer::Rules => (
            message.unwrap_or("The response breaks this rule of the contract."),
            "State the rule in the prompt, or have your code work out the value instead of the model.",
        ),
        Layer::Facts => (
            message.unwrap_or("The response disagrees with a table or with its own input."),
            "Give the model the values that it may use, and a way to say that none fits.",
        ),
    };
    let details = FailureDetails {
        meaning: meaning.into(),
        cure: cure.into(),
        values: row.values.ranked(),
        many_values: matches!(row.values, WrongValues::Many),
        values_unknown: matches!(row.values, WrongValues::Unknown),
        sums: audit.tracking.sums.iter().cloned().zip(row.sums.iter().copied()).collect(),
        first: row.first.clone(),
        examples: row.examples.clone().into_vec(),
    };
    let route = whole.of_route(routes, &name.route);
    Failure { details, ..Failure::new(name, audit.folds_into(row), row.total(), whole, route) }
}

fn ranked(failures: impl Iterator<Item = Failure>) -> Vec<Failure> {
    let mut failures: Vec<_> = failures.collect();
    failures.sort_by_cached_key(|row| (Reverse(row.counts.responses), row.name.order(), row.folds_into.clone()));
    failures
}
