//! From the counts of an audit to its report.

use std::cmp::Reverse;

use super::retries::{self, Followed};
use super::statistics::{acceptance, ratio};
use super::{
    Audit, Check, FORMAT, Failure, Group, LayerRow, LayoutUse, Report, SetAside, Settings, Timeline, Tolerated,
    Wrapped, order,
};
use crate::check::{Kind, Layer};
use crate::tally::{Counts, Row, RowCounts};

impl Report {
    pub fn new(mut audit: Audit) -> anyhow::Result<Report> {
        let followed = retries::follow(&mut audit, false, |_, _| {});
        Ok(Report::assemble(audit, followed))
    }

    pub(super) fn assemble(audit: Audit, followed: Followed) -> Report {
        let (whole, complete) = (audit.tally.whole(), audit.is_complete());
        let failures = ranked(audit.tally.failures.shown().map(|(_, row)| explained(&audit, row, &whole)));
        let folds = ranked(audit.tally.failures.covers().map(|row| explained(&audit, row, &whole)));
        let groups = groups(&audit, &followed);
        let Audit { tally, tracking, inputs, shards, layers, checks, tolerate, .. } = audit;

        let names = |kinds: &[Kind]| kinds.iter().map(|kind| kind.name().into()).collect();
        let wrappers = tally.wrapped.iter().map(|(kinds, &responses)| Wrapped { tolerate: names(kinds), responses });
        let tolerated = tolerate.iter().map(|kind| {
            let share = tally.tolerated.get(&kind).copied().unwrap_or_default();
            Tolerated { error: kind.name().into(), responses: share.total, accepted: share.passed() }
        });
        let set_aside = tally.reasons.into_rows().map(|(outcome, reason, counts)| SetAside {
            outcome,
            reason,
            records: counts.records,
            first: counts.first,
        });
        let layouts = tally.layouts.into_rows().map(|(layout, field, records)| LayoutUse { layout, field, records });

        let mut report = Report {
            format: FORMAT,
            complete,
            facts_checked: layers.contains(&Layer::Facts),
            records: tally.records,
            responses: whole.responses,
            accepted: whole.share().passed(),
            acceptance: acceptance(whole.share()),
            breakdown: whole.breakdown,
            unchecked: whole.unchecked,
            failed_pairs: whole.siblings.failed,
            null_or_absent: tally.null_or_absent,
            layers: funnel(&layers, &whole),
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
            settings: Settings {
                contract: format!("{:016x}", audit.contract_fingerprint),
                selection: format!("{:016x}", audit.selection_fingerprint),
                checks: checks.into_iter().map(|(layer, name, message)| Check { layer, name, message }).collect(),
                no_text: tracking.no_text,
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

fn groups(audit: &Audit, followed: &Followed) -> Vec<Group> {
    let Audit { tally, tracking, layers, .. } = audit;
    if tracking.by.is_empty() {
        return Vec::new();
    }
    let by_group = |rows: &mut dyn Iterator<Item = &Row>| {
        let mut failures = vec![Vec::new(); tally.groups.len()];
        for row in rows {
            for (&group, &counts) in &row.groups {
                let group = usize::from(group);
                failures[group].push(failure(audit, row, counts, &tally.groups[group]));
            }
        }
        failures
    };
    let mut failures = by_group(&mut tally.failures.shown().map(|(_, row)| row));
    let mut folds = by_group(&mut tally.failures.covers());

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
            breakdown: counts.breakdown,
            unchecked: counts.unchecked,
            failed_pairs: counts.siblings.failed,
            layers: funnel(layers, counts),
            failures: ranked(failures[id].drain(..)),
            retries: followed.groups.get(id).cloned().flatten(),
            folds: ranked(folds[id].drain(..)),
        }
    };
    ids.into_iter().map(group).collect()
}

fn funnel(layers: &[Layer], counts: &Counts) -> Vec<LayerRow> {
    let row = |&layer: &Layer| {
        let (checked, failed) = (counts.reached(layer), counts.failed[layer as usize]);
        let sibling_pairs = counts.siblings.pairs[layer as usize];
        LayerRow { layer, checked, failed, pass_rate: ratio(checked - failed, checked), sibling_pairs }
    };
    layers.iter().map(row).collect()
}

fn failure(audit: &Audit, row: &Row, counts: RowCounts, among: &Counts) -> Failure {
    let checked = among.reached(row.layer);
    Failure {
        layer: row.layer,
        field: row.field.clone(),
        error: row.error.clone(),
        responses: counts.responses,
        occurrences: counts.occurrences,
        undecided: counts.undecided,
        sole_cause: counts.sole_cause,
        checked,
        rate: ratio(counts.responses, checked).unwrap_or_default(),
        share: ratio(counts.responses, among.responses).unwrap_or_default(),
        failed_pairs: counts.pairs,
        folds_into: row.cover.map(|cover| audit.tally.failures.row(cover).field.clone()),
        meaning: String::new(),
        cure: String::new(),
        first: None,
        examples: Vec::new(),
    }
}

/// A row over all groups, with its words and its examples.
fn explained(audit: &Audit, row: &Row, whole: &Counts) -> Failure {
    let check = audit.checks.iter().find(|(layer, name, _)| *layer == row.layer && *name == row.error);
    let message = check.and_then(|check| check.2.as_deref());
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
        first: row.first.clone(),
        examples: row.examples.clone().into_vec(),
        ..failure(audit, row, row.total(), whole)
    }
}

fn ranked(failures: impl Iterator<Item = Failure>) -> Vec<Failure> {
    fn key(row: &Failure) -> impl Ord + '_ {
        (Reverse(row.responses), row.layer, &row.field, &row.error, &row.folds_into)
    }
    let mut failures: Vec<_> = failures.collect();
    failures.sort_by(|a, b| key(a).cmp(&key(b)));
    failures
}
