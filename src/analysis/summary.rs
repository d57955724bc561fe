//! From the counts of an audit to its report.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::retries::{self, Followed};
use super::statistics::{acceptance, ratio};
use super::{
    Audit, Failure, Group, LayerRow, LayoutUse, Report, Route, Rows, SetAside, Settings, Timeline, Tolerated, Wrapped,
    order,
};
use crate::check::{Kind, Layer};
use crate::tally::{ByGroup, Counts, FailedPairs, FailureRow, KeyId, RowId, WrongValues};

impl Report {
    pub fn new(mut audit: Audit) -> Report {
        let ledger = std::mem::take(&mut audit.ledger);
        let followed = retries::follow(&audit, ledger.entries, &ledger.outcomes, false, |_, _| {});
        Report::assemble(audit, followed)
    }

    pub(super) fn assemble(mut audit: Audit, followed: Followed) -> Report {
        let (whole, complete) = (audit.tally.whole(), audit.is_complete());
        let (routes, sums) = (audit.whole_routes(), audit.whole_sums());
        let failures = ranked(audit.tally.failures.shown().map(|(_, row)| explained(&audit, row, &whole, &routes)));
        let folds = ranked(audit.tally.failures.covers().map(|(_, row)| explained(&audit, row, &whole, &routes)));
        let groups = groups(&mut audit, &followed);
        let Audit { tally, tracking, inputs, shards, layers, checks, tolerate, .. } = audit;

        let names = |kinds: &[Kind]| kinds.iter().map(|kind| kind.name().into()).collect();
        let wrappers = tally.wrapped.iter().map(|(kinds, &responses)| Wrapped { tolerate: names(kinds), responses });
        let tolerated = tolerate.iter().map(|kind| {
            let share = tally.tolerated.get(&kind).copied().unwrap_or_default();
            Tolerated { error: kind.name().into(), responses: share.total, accepted: share.passed() }
        });
        let untimed = tally.reasons.untimed();
        let set_aside = tally.reasons.into_rows().map(|(outcome, reason, counts)| SetAside {
            outcome,
            reason,
            records: counts.records,
            first: counts.first,
        });
        let layouts = tally.layouts.into_rows().map(|(layout, field, records)| LayoutUse { layout, field, records });

        let mut report = Report {
            tamis: env!("CARGO_PKG_VERSION"),
            complete,
            facts_checked: layers.contains(&Layer::Facts),
            records: tally.records,
            responses: whole.responses,
            accepted: whole.share().passed(),
            acceptance: acceptance(whole.share()),
            unchecked: whole.unchecked,
            null_or_absent: tally.null_or_absent,
            layers: funnel(&layers, &whole),
            sums,
            routes,
            failures,
            accepted_if_unwrapped: tally.wrapped.values().sum(),
            wrappers: wrappers.collect(),
            tolerated: tolerated.collect(),
            by: tracking.by,
            groups,
            retries: followed.whole,
            comparisons: Vec::new(),
            gate: None,
            gates: Vec::new(),
            time: Timeline::new(tally.hours, whole.responses),
            set_aside: set_aside.collect(),
            layouts: layouts.collect(),
            inputs,
            shards,
            why: None,
            dropped: audit.dropped,
            windows: audit.windows,
            untimed,
            counts: whole,
            settings: Settings {
                contract: format!("{:016x}", audit.contract_fingerprint),
                selection: format!("{:016x}", audit.selection_fingerprint),
                checks,
                no_text: tracking.no_text,
                follows_retries: tracking.follows_retries,
            },
            folds,
        };
        report.inputs.sort();
        report.wrappers.sort_by_key(|wrapped| Reverse(wrapped.responses));
        report.set_aside.sort_by_key(|row| (row.outcome, Reverse(row.records)));
        report.layouts.sort_by_key(|used| (Reverse(used.records), used.layout.clone(), used.field.clone()));
        report
    }
}

/// Takes the counts of each group out of the failure rows.
fn groups(audit: &mut Audit, followed: &Followed) -> Vec<Group> {
    if audit.tracking.by.is_empty() {
        return Vec::new();
    }
    let shown = take_rows(audit.tally.failures.shown().map(|(id, _)| id).collect(), audit);
    let folds = take_rows(audit.tally.failures.covers().map(|(id, _)| id).collect(), audit);
    let Audit { tally, tracking, layers, .. } = &*audit;
    let keys = tally.keys.all();
    let mut ids: Vec<usize> = (0..keys.len()).collect();
    ids.sort_by(|&a, &b| order::keys(&keys[a], &keys[b]));
    let group = |id: usize| {
        let counts = &tally.groups[id];
        Group {
            key: tracking.by.iter().cloned().zip(keys[id].iter().map(|value| value.clone().into())).collect(),
            records: counts.records,
            responses: counts.responses,
            accepted: counts.share().passed(),
            acceptance: acceptance(counts.share()),
            layers: funnel(layers, counts),
            routes: audit.routes_of(id as KeyId),
            sums: audit.sums_of(id as KeyId),
            retries: followed.groups.get(id).cloned().flatten(),
            counts: *counts,
            shown: Rows::new(shown.clone(), id as KeyId),
            folds: Rows::new(folds.clone(), id as KeyId),
        }
    };
    ids.into_iter().map(group).collect()
}

fn take_rows(ids: Vec<RowId>, audit: &mut Audit) -> Arc<[(Failure, ByGroup)]> {
    let take = |id| {
        (uncounted(audit, audit.tally.failures.row(id)), std::mem::take(&mut audit.tally.failures.row_mut(id).groups))
    };
    let mut rows: Vec<_> = ids.into_iter().map(take).collect();
    rows.sort_by_cached_key(|row| name(&row.0));
    rows.into()
}

pub(super) fn funnel(layers: &[Layer], counts: &Counts) -> Vec<LayerRow> {
    let row = |&layer: &Layer| {
        let (checked, failed) = (counts.reached(layer), counts.failed[layer as usize]);
        LayerRow { layer, checked, failed, pass_rate: ratio(checked - failed, checked) }
    };
    layers.iter().map(row).collect()
}

fn uncounted(audit: &Audit, row: &FailureRow) -> Failure {
    Failure {
        route: audit.route_name(row.route),
        layer: row.layer,
        field: row.field.clone(),
        error: row.error.clone(),
        folds_into: row.cover.map(|cover| audit.tally.failures.row(cover).field.clone()),
        responses: 0,
        occurrences: 0,
        undecided: 0,
        sole_cause: 0,
        checked: 0,
        rate: 0.0,
        share: 0.0,
        failed_pairs: FailedPairs::default(),
        meaning: String::new(),
        cure: String::new(),
        values: Vec::new(),
        many_values: false,
        values_unknown: false,
        sums: BTreeMap::new(),
        first: None,
        examples: Vec::new(),
    }
}

/// A row over all groups, with its words and its examples.
fn explained(audit: &Audit, row: &FailureRow, whole: &Counts, routes: &[Route]) -> Failure {
    let route = audit.route_name(row.route);
    let check =
        audit.checks.iter().find(|check| (&check.route, check.layer, &check.name) == (&route, row.layer, &row.error));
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
    Failure {
        meaning: meaning.into(),
        cure: cure.into(),
        values: row.values.ranked(),
        many_values: matches!(row.values, WrongValues::Many),
        values_unknown: matches!(row.values, WrongValues::Unknown),
        sums: audit.tracking.sums.iter().cloned().zip(row.sums.iter().copied()).collect(),
        first: row.first.clone(),
        examples: row.examples.clone().into_vec(),
        ..uncounted(audit, row).counted(row.total(), whole, routes)
    }
}

/// The order of rows that have as many responses.
fn name(row: &Failure) -> impl Ord + use<> {
    (row.layer, row.field.clone(), row.error.clone(), row.route.clone(), row.folds_into.clone())
}

fn ranked(failures: impl Iterator<Item = Failure>) -> Vec<Failure> {
    let mut failures: Vec<_> = failures.collect();
    failures.sort_by_cached_key(|row| (Reverse(row.responses), name(row)));
    failures
}
