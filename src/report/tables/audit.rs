//! The tables of an audit. Each is `None` when it would have no row.

use super::Medium::{Comment, Page, Sheet, Terminal};
use super::insight::{problems, slices, values};
use super::{ACCEPTANCE, Cell, FIELD, LAYER, ROUTE, Room, Table, Tabulator, Topic};
use crate::analysis::{Failure, Group, LayerRow, Period, Report, RouteRow, Totals, words};

/// Tables that multiply groups or failures by something could run to millions of rows.
pub(super) const MULTIPLIED: usize = 2_000;

/// Those that suit the medium, in the order of reading. A sheet has the examples in any case.
pub fn of_audit(report: &Report, room: Room, with_examples: bool) -> Vec<Table<'_>> {
    type Make = for<'a> fn(&'a Report, Room) -> Option<Table<'a>>;
    let medium = room.medium;
    // Figures over all versions would only confuse a short comparison.
    let whole = report.comparisons.is_empty() || medium >= Page;
    let all: [(bool, Make); 15] = [
        (medium == Page && report.comparisons.is_empty(), problems),
        (whole && medium != Page, layers),
        (whole, routes),
        (whole, failures),
        (medium >= Page, slices),
        (medium == Sheet, values),
        (whole || medium > Terminal || !report.totals.sums.is_empty(), groups),
        (medium >= Comment && !report.comparisons.is_empty() || medium == Sheet, group_routes),
        (medium == Sheet, group_failures),
        (whole && report.by != ["day"], days),
        (medium == Sheet, time),
        (medium >= Page, attempts),
        (whole || medium > Terminal, cures),
        (medium == Sheet || medium == Comment && with_examples, examples),
        (medium == Sheet, left_out),
    ];
    all.into_iter().filter_map(|(is_shown, make)| is_shown.then(|| make(report, room))?).collect()
}

fn layers(report: &Report, room: Room) -> Option<Table<'_>> {
    Tabulator::first("Layers", &report.totals.layers, Room { rows: usize::MAX, ..room })
        .column("Layer", |row| Cell::Layer(row.layer))
        .extra("Asks", |row| Cell::text(words::question(row.layer)))
        .column("Checked", |row| row.checked)
        .column("Failed", |row| row.failed)
        .column("Passed", |row| row.pass_rate.map(Cell::Bar))
        .explain("Checked", "Checked: a response stops at the first layer that it fails.")
        .finish()
}

fn routes(report: &Report, room: Room) -> Option<Table<'_>> {
    let top = |route: &RouteRow| report.failures.iter().find(|row| row.name.route.as_ref() == Some(&route.name));
    route_columns(Tabulator::first("Routes", &report.routes, room), report, |route| route)
        .extra("Top error", |route| top(route).map(|top| Cell::name(&top.name.error)))
        .about(if report.comparisons.is_empty() { "open a row for its failures" } else { "of all versions together" })
        .topic(|route| Some(Topic::Route(route)))
        .finish()
}

fn group_routes(report: &Report, room: Room) -> Option<Table<'_>> {
    let all =
        report.groups_beside_routes().iter().flat_map(|group| group.routes.iter().map(move |route| (group, route)));
    let rows =
        key_columns(Tabulator::first("Routes by group", all, room.at_most(MULTIPLIED)), report, |(group, _)| group);
    route_columns(rows, report, |(_, route)| route).finish()
}

fn route_columns<'a, T>(
    rows: Tabulator<'a, T>,
    report: &'a Report,
    of: impl Fn(&T) -> &'a RouteRow,
) -> Tabulator<'a, T> {
    let totals = |row: &T| &of(row).totals;
    let rows = rows.column("Route", |row| Cell::name(&of(row).name)).explain("Route", ROUTE);
    let rows = layer_columns(acceptance_columns(rows, totals), report, totals);
    if rows.medium == Terminal { rows } else { sum_columns(rows, report, totals) }
}

fn acceptance_columns<'a, T>(rows: Tabulator<'a, T>, of: impl Fn(&T) -> &'a Totals) -> Tabulator<'a, T> {
    rows.column("Responses", |row| of(row).responses)
        .detail("Accepted", |row| of(row).accepted)
        .column("Acceptance", |row| of(row).acceptance.map(Cell::Rate))
        .explain("Acceptance", ACCEPTANCE)
}

fn sum_columns<'a, T>(
    mut rows: Tabulator<'a, T>,
    report: &'a Report,
    of: impl Fn(&T) -> &'a Totals,
) -> Tabulator<'a, T> {
    for field in report.totals.sums.keys() {
        rows = rows.column(field, |row| of(row).sums.get(field).map(|sum| sum.all));
        rows = rows.column(format!("{field} rejected"), |row| of(row).sums.get(field).map(|sum| sum.rejected));
    }
    let first = report.totals.sums.keys().next().map_or("", String::as_str);
    rows.explain(
        first,
        "A column named after a field of the log gives its total: over all calls, or those with a rejected response.",
    )
}

/// The responses that failed at each layer.
fn layer_columns<'a, T>(
    mut rows: Tabulator<'a, T>,
    report: &Report,
    of: impl Fn(&T) -> &'a Totals,
) -> Tabulator<'a, T> {
    for (index, &LayerRow { layer, .. }) in report.totals.layers.iter().enumerate() {
        let failed = if index == 0 || rows.medium > Terminal { "Failed " } else { "" };
        let name = format!("{failed}{}", layer.name());
        rows = rows.column(name, |row| of(row).layer(layer).map(|row| row.failed));
    }
    rows
}

fn failures(report: &Report, room: Room) -> Option<Table<'_>> {
    let about = match report.comparisons[..] {
        [] => "open a row for its cure and examples",
        _ => "of all versions together; open a row for its cure and examples",
    };
    let mut rows = failure_columns(Tabulator::first("Failures", &report.failures, room), |row| row);
    for field in report.totals.sums.keys() {
        rows = rows.column(field, |row| row.details.sums.get(field).copied());
    }
    rows.about(about)
        .column_if(room.medium != Page, "Wrong values", |row| Cell::text(row.details.wrong_values(5)))
        .detail("Occurrences", |row| row.counts.occurrences)
        .detail("Could not be checked", |row| row.counts.undecided)
        .detail("Checked", |row| row.checked)
        .detail("Share of checked", |row| Cell::Percent(row.rate))
        .column_if(matches!(room.medium, Terminal | Sheet), "First at", |row| {
            row.details.first.as_ref().map(Cell::Place)
        })
        .detail("Meaning", |row| Cell::text(&row.details.meaning))
        .detail("Usual cure", |row| Cell::text(&row.details.cure))
        .topic(|row| Some(Topic::Failure(row)))
        .finish()
}

fn failure_columns<'a, T>(rows: Tabulator<'a, T>, of: impl Fn(&T) -> &Failure) -> Tabulator<'a, T> {
    rows.failure_name(|row| &of(row).name)
        .column("Layer", |row| Cell::Layer(of(row).name.layer))
        .column("Responses", |row| of(row).counts.responses)
        .column("Share", |row| Cell::Bar(of(row).share))
        .extra("Sole cause", |row| of(row).counts.sole_cause)
        .explain("Field", FIELD)
        .explain("Layer", LAYER)
        .explain("Share", "Share: of all responses, or in a group of its own. One response can be in several rows.")
        .explain("Sole cause", "Sole cause: responses that have no other failure in that layer.")
}

fn groups(report: &Report, room: Room) -> Option<Table<'_>> {
    // By the top of the interval, so that one bad response does not make the worst group.
    let at_best = |group: &&Group| group.totals.acceptance.map_or(f64::INFINITY, |rate| rate.high);
    let rows = Tabulator::top("Groups", report.groups_beside_routes(), ("worst", at_best), room);
    let rows = acceptance_columns(key_columns(rows, report, |group| group), |group| &group.totals)
        .extra("After retries", |group| group.retries.as_ref().map(|retries| Cell::Percent(retries.finally.rate)));
    let rows = if room.medium == Terminal { rows } else { layer_columns(rows, report, |group| &group.totals) };
    sum_columns(rows, report, |group| &group.totals)
        .column("Top error", |group| group.failures().next().map(|top| Cell::name(top.name.error)))
        .about("open a row for its failures")
        .topic(|group| Some(Topic::Group(group)))
        .finish()
}

fn group_failures(report: &Report, room: Room) -> Option<Table<'_>> {
    let all = report.groups.iter().flat_map(|group| group.failures().map(move |failure| (group, failure)));
    let largest = ("largest", |(_, failure): &(_, Failure)| -(failure.counts.responses as f64));
    let rows = Tabulator::top("Failures by group", all, largest, room.at_most(MULTIPLIED));
    failure_columns(key_columns(rows, report, |(group, _)| group), |(_, failure)| failure).finish()
}

fn key_columns<'a, T>(
    mut rows: Tabulator<'a, T>,
    report: &'a Report,
    of: impl Fn(&T) -> &'a Group,
) -> Tabulator<'a, T> {
    for (index, field) in report.by.iter().enumerate() {
        rows = rows.column(field, |row| Cell::value(of(row).values().nth(index).flatten()));
    }
    rows
}

fn days(report: &Report, room: Room) -> Option<Table<'_>> {
    let latest = ("latest", |day: &&Period| -(day.start.as_second() as f64));
    let rows = Tabulator::top("Days", &report.time.as_ref()?.days, latest, room);
    period_columns(rows.column("Day (UTC)", |day| Cell::Day(day.start)))
}

fn time(report: &Report, room: Room) -> Option<Table<'_>> {
    let rows = Tabulator::first("Time", &report.time.as_ref()?.periods, room);
    period_columns(rows.column("From (UTC)", |period| Cell::Time(period.start)))
}

fn period_columns<'a>(rows: Tabulator<'a, &'a Period>) -> Option<Table<'a>> {
    rows.column("Responses", |period| period.responses)
        .detail("Accepted", |period| period.accepted)
        .column("Acceptance", |period| Cell::Rate(period.acceptance))
        .column("Top error", |period| period.errors.first().map(|top| Cell::name(&top.error)))
        .finish()
}

fn examples(report: &Report, room: Room) -> Option<Table<'_>> {
    let all = report.failures.iter().flat_map(|row| row.details.examples.iter().map(|example| (&row.name, example)));
    Tabulator::first("Examples", all, room.at_most(MULTIPLIED))
        .detail("Layer", |(failure, _)| Cell::Layer(failure.layer))
        .column("Error", |(failure, _)| Cell::name(&failure.error))
        .column("Route", |(failure, _)| failure.route.as_ref().map(Cell::name))
        .detail("Path", |(_, example)| Cell::name(&example.path))
        .column("At", |(_, example)| Cell::Place(&example.at))
        .detail("Id", |(_, example)| example.id.as_ref().map(Cell::name))
        .column("Message", |(_, example)| Cell::Message(&example.message))
        .column("Excerpt", |(_, example)| example.excerpt.as_ref().map(Cell::Excerpt))
        .finish()
}

fn attempts(report: &Report, room: Room) -> Option<Table<'_>> {
    Tabulator::first("Attempts", &report.retries.as_ref()?.by_attempt, room)
        .column("Attempt", |row| row.attempt)
        .column("Made", |row| row.attempts)
        .column("Accepted", |row| row.accepted)
        .finish()
}

fn cures(report: &Report, room: Room) -> Option<Table<'_>> {
    Tabulator::first("What a retry cures", &report.retries.as_ref()?.errors, room)
        .failure_name(|row| &row.name)
        .extra("Layer", |row| Cell::Layer(row.name.layer))
        .column("Retried", |row| row.retried)
        .column("Cured", |row| row.cured)
        .column("Repeated", |row| row.repeated)
        .extra("Failed otherwise", |row| row.changed)
        .finish()
}

pub fn left_out(report: &Report, room: Room) -> Option<Table<'_>> {
    Tabulator::first("Left out", &report.set_aside, room)
        .about("records that hold no response to check, and are in no rate")
        .column("Outcome", |row| Cell::text(row.outcome.name().replace('_', " ")))
        .column("Reason", |row| Cell::text(&row.reason))
        .column("Records", |row| row.records)
        .column("First at", |row| row.first.first().map(Cell::Place))
        .finish()
}
