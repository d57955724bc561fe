//! The tables of a report. Each is `None` when it would have no row.

use super::table::{Cell, Room, Rows, Table};
use crate::analysis::{Change, Comparison, Failure, Group, Report};

pub fn layers(report: &Report, room: Room) -> Option<Table<'_>> {
    Rows::first("Layers", &report.layers, Room { rows: usize::MAX, ..room })
        .column("Layer", |row| Cell::Layer(row.layer))
        .column("Checked", |row| row.checked)
        .column("Failed", |row| row.failed)
        .column("Pass rate", |row| row.pass_rate.map(Cell::Bar))
        .finish()
}

pub fn failures(report: &Report, room: Room) -> Option<Table<'_>> {
    failure_columns(Rows::first("Failures", &report.failures, room), |row| row)
        .detail("Occurrences", |row| row.occurrences)
        .detail("Undecided", |row| row.undecided)
        .detail("Checked", |row| row.checked)
        .detail("Share of checked", |row| Cell::Percent(row.rate))
        .detail("First at", |row| row.first.as_ref().map(|first| Cell::name(first.to_string())))
        .detail("Meaning", |row| Cell::text(&row.meaning))
        .detail("Usual cure", |row| Cell::text(&row.cure))
        .finish()
}

fn failure_columns<'a, T: Copy>(rows: Rows<'a, T>, of: impl Fn(T) -> &'a Failure) -> Rows<'a, T> {
    rows.column("Layer", |row| Cell::Layer(of(row).layer))
        .column("Error", |row| Cell::name(&of(row).error))
        .column("Field", |row| Cell::name(&of(row).field))
        .column("Responses", |row| of(row).responses)
        .column("Share", |row| Cell::Bar(of(row).share))
        .column("Sole cause", |row| of(row).sole_cause)
}

pub fn groups(report: &Report, room: Room) -> Option<Table<'_>> {
    let rows = Rows::largest("Groups", report.groups.iter().collect(), |group| group.responses, room);
    let mut rows = key_columns(rows, report, |group| group)
        .column("Acceptance", |group| group.acceptance.map(Cell::Rate))
        .detail("Accepted", |group| group.accepted)
        .column("Responses", |group| group.responses)
        .column("In the end", |group| group.retries.as_ref().map(|retries| Cell::Percent(retries.finally.rate)));
    for (index, row) in report.layers.iter().enumerate() {
        rows =
            rows.column(format!("Failed {}", row.layer.name()), |group| group.layers.get(index).map(|row| row.failed));
    }
    rows.column("Top error", |group| group.failures.first().map(|top| Cell::name(&top.error))).finish()
}

pub fn group_failures(report: &Report, room: Room) -> Option<Table<'_>> {
    let all = report.groups.iter().flat_map(|group| group.failures.iter().map(move |failure| (group, failure)));
    let rows = Rows::largest("Failures by group", all.collect(), |(_, failure)| failure.responses, room);
    failure_columns(key_columns(rows, report, |(group, _)| group), |(_, failure)| failure).finish()
}

fn key_columns<'a, T: Copy>(mut rows: Rows<'a, T>, report: &'a Report, of: impl Fn(T) -> &'a Group) -> Rows<'a, T> {
    for (index, field) in report.by.iter().enumerate() {
        rows = rows.column(field, |row| value(of(row).values().nth(index).flatten()));
    }
    rows
}

fn value(value: Option<&str>) -> Cell<'_> {
    match value {
        None => Cell::text("(none)"),
        Some("") => Cell::text("(empty)"),
        Some(value) => Cell::name(value),
    }
}

pub fn time(report: &Report, room: Room) -> Option<Table<'_>> {
    Rows::first("Time", &report.time.as_ref()?.periods, room)
        .column("From (UTC)", |period| Cell::Time(period.start))
        .column("Responses", |period| period.responses)
        .column("Accepted", |period| period.accepted)
        .column("Acceptance", |period| Cell::Rate(period.acceptance))
        .column("Top error", |period| period.errors.first().map(|top| Cell::name(&top.error)))
        .finish()
}

pub fn examples(report: &Report, room: Room) -> Option<Table<'_>> {
    let all = report.failures.iter().flat_map(|failure| failure.examples.iter().map(move |example| (failure, example)));
    Rows::first("Examples", all, room)
        .detail("Layer", |(failure, _)| Cell::Layer(failure.layer))
        .column("Error", |(failure, _)| Cell::name(&failure.error))
        .detail("Path", |(_, example)| Cell::name(&example.path))
        .column("At", |(_, example)| Cell::name(example.at.to_string()))
        .detail("Id", |(_, example)| example.id.as_ref().map(Cell::name))
        .column("Message", |(_, example)| Cell::text(&example.message))
        .column("Excerpt", |(_, example)| example.excerpt.as_ref().map(Cell::Excerpt))
        .finish()
}

pub fn attempts(report: &Report, room: Room) -> Option<Table<'_>> {
    Rows::first("Attempts", &report.retries.as_ref()?.by_attempt, room)
        .column("Attempt", |row| row.attempt)
        .column("Made", |row| row.attempts)
        .column("Accepted", |row| row.accepted)
        .finish()
}

pub fn cures(report: &Report, room: Room) -> Option<Table<'_>> {
    Rows::first("What a retry cures", &report.retries.as_ref()?.errors, room)
        .column("Layer", |row| Cell::Layer(row.layer))
        .column("Error", |row| Cell::name(&row.error))
        .column("Field", |row| Cell::name(&row.field))
        .column("Retried", |row| row.retried)
        .column("Cured", |row| row.cured)
        .column("Repeated", |row| row.repeated)
        .column("Failed otherwise", |row| row.changed)
        .finish()
}

pub fn set_aside(report: &Report, room: Room) -> Option<Table<'_>> {
    Rows::first("Not in the rate", &report.set_aside, room)
        .column("Outcome", |row| Cell::name(row.outcome.name()))
        .column("Reason", |row| Cell::text(&row.reason))
        .column("Records", |row| row.records)
        .column("First at", |row| row.first.first().map(|first| Cell::name(first.to_string())))
        .finish()
}

pub fn comparisons(all: &[Comparison], room: Room) -> Option<Table<'_>> {
    Rows::first("Comparison", all, room)
        .column("Candidate", |row| Cell::name(&row.candidate))
        .column("Baseline", |row| Cell::name(&row.baseline))
        .column("Verdict", |row| Cell::text(row.verdict.name()))
        .column("Failure change (points)", |row| Cell::Difference(row.deciding()))
        .detail("Interval level", |row| Cell::Percent(row.level))
        .detail("Before adjustment", |row| row.adjusted.as_ref().map(|_| Cell::Points(row.difference)))
        .column("Gate", |row| row.gate.map(|gate| Cell::text(gate.name())))
        .detail("Baseline responses", |row| row.before.responses)
        .detail("Baseline acceptance", |row| Cell::Percent(row.before.acceptance.rate))
        .detail("Candidate responses", |row| row.after.responses)
        .detail("Candidate acceptance", |row| Cell::Percent(row.after.acceptance.rate))
        .detail("Change in the end", |row| row.finally.map(Cell::Difference))
        .detail("Pairs", |row| row.paired.as_ref().map(|paired| paired.pairs))
        .detail("Fixed", |row| row.paired.as_ref().map(|paired| paired.fixed))
        .detail("Broken", |row| row.paired.as_ref().map(|paired| paired.broken))
        .detail("Unmatched", |row| row.paired.as_ref().map(|paired| paired.unmatched))
        .detail("McNemar p", |row| row.paired.as_ref().map(|paired| Cell::Probability(paired.p)))
        .detail("Responses needed", |row| row.responses_needed)
        .finish()
}

/// The rows that `of` finds in each comparison. A wide table says whose they are.
fn within<'a, T: Copy, I: IntoIterator<Item = T>>(
    title: &'static str,
    all: &'a [Comparison],
    room: Room,
    of: impl Fn(&'a Comparison) -> I,
) -> Rows<'a, (&'a Comparison, T)> {
    let rows = all.iter().flat_map(|comparison| of(comparison).into_iter().map(move |row| (comparison, row)));
    Rows::first(title, rows, room).detail("Candidate", |(comparison, _)| Cell::name(&comparison.candidate))
}

pub fn layer_changes(all: &[Comparison], room: Room) -> Option<Table<'_>> {
    within("Layers compared", all, room, |comparison| &comparison.layers)
        .column("Layer", |(_, row)| Cell::Layer(row.layer))
        .column("Checked before", |(_, row)| row.baseline_checked)
        .detail("Failed before", |(_, row)| row.baseline_failed)
        .column("Failing before", |(_, row)| row.baseline_rate.map(Cell::Percent))
        .column("Checked after", |(_, row)| row.candidate_checked)
        .detail("Failed after", |(_, row)| row.candidate_failed)
        .column("Failing after", |(_, row)| row.candidate_rate.map(Cell::Percent))
        .column("Change (points)", |(_, row)| row.difference.map(Cell::Points))
        .finish()
}

pub fn changes(all: &[Comparison], room: Room) -> Option<Table<'_>> {
    let movement = |row: &Change| match row.movement() {
        movement if row.significant || movement == "same" => Cell::text(movement),
        movement => Cell::text(format!("{movement}, may be chance")),
    };
    // A side that never reached the layer has no rate to move from, or to.
    let unreached = |comparison: &Comparison, row: &Change| {
        let layer = comparison.layers.iter().find(|layer| layer.layer == row.layer)?;
        match (layer.baseline_checked, layer.candidate_checked) {
            (0, _) => Some("not reached before"),
            (_, 0) => Some("no longer reached"),
            _ => None,
        }
    };
    within("What moved", all, room, |comparison| &comparison.changes)
        .column("Layer", |(_, row)| Cell::Layer(row.layer))
        .column("Error", |(_, row)| Cell::name(&row.error))
        .column("Field", |(_, row)| Cell::name(&row.field))
        .column("Before", |(_, row)| row.baseline_responses)
        .column("After", |(_, row)| row.candidate_responses)
        .detail("Rate before", |(_, row)| Cell::Percent(row.baseline_rate))
        .detail("Rate after", |(_, row)| Cell::Percent(row.candidate_rate))
        .column("Change (points)", |(of, row)| unreached(of, row).is_none().then_some(Cell::Points(row.difference)))
        .detail("Corrected p", |(_, row)| Cell::Probability(row.p))
        .column("Movement", |(of, row)| unreached(of, row).map_or_else(|| movement(row), Cell::text))
        .finish()
}

pub fn strata(all: &[Comparison], room: Room) -> Option<Table<'_>> {
    within("Like for like", all, room, |comparison| comparison.adjusted.iter().flat_map(|adjusted| &adjusted.strata))
        .column(&all.first()?.adjusted.as_ref()?.field, |(_, row)| value(row.value.as_deref()))
        .column("Responses before", |(_, row)| row.baseline_responses)
        .column("Failed before", |(_, row)| row.baseline_failed)
        .column("Responses after", |(_, row)| row.candidate_responses)
        .column("Failed after", |(_, row)| row.candidate_failed)
        .column("Change (points)", |(_, row)| row.difference.map(Cell::Points))
        .finish()
}

/// The inputs that changed sides, the broken first.
pub fn pairs(all: &[Comparison], room: Room) -> Option<Table<'_>> {
    let rows = within("Broken and fixed", all, room, |comparison| {
        comparison.paired.iter().flat_map(|paired| {
            let broken = paired.broken_ids.iter().map(|id| ("broken", id));
            broken.chain(paired.fixed_ids.iter().map(|id| ("fixed", id)))
        })
    });
    rows.column(&all.first()?.paired.as_ref()?.field, |(_, (_, id))| Cell::name(id))
        .column("Outcome", |(_, (outcome, _))| Cell::text(outcome))
        .finish()
}
