//! One tidy table, ready for a pivot.

use std::collections::HashMap;
use std::io::{self, Write};

use crate::analysis::{Change, Comparison, Failure, Group, Rate, Report, Trend};
use crate::rows::dialect::{Csv, Delimiter};
use crate::{rows, text};

const COLUMNS: [&str; 7] = ["layer", "field", "error", "responses", "occurrences", "checked", "rate"];
/// What a comparison adds, in the rows of its candidates.
const COMPARED: [&str; 5] = ["baseline", "failure_difference", "low", "high", "verdict"];

pub fn write(report: &Report, delimiter: Delimiter, out: &mut dyn Write) -> io::Result<()> {
    let has_route = !report.routes.is_empty() && !report.by.iter().any(|field| field == "route");
    let is_compared = !report.comparisons.is_empty();
    let mut columns = Vec::from_iter(has_route.then_some("route"));
    columns.extend(COLUMNS);
    columns.extend(COMPARED.iter().filter(|_| is_compared));
    let mut csv = Csv::new(delimiter);
    rows::unused_names(&report.by, "by_", columns.iter().copied()).iter().for_each(|name| csv.text(name));
    columns.iter().for_each(|name| csv.text(name));
    csv.end_line();

    let comparisons: HashMap<_, _> = report.comparisons.iter().map(|each| (&each.candidate, each)).collect();
    for group in report.groups_or_whole().iter() {
        let comparison = comparisons.get(&group.name()).copied();
        let failures: Vec<_> = group.failures().collect();
        for line in lines(group, &failures, comparison) {
            let key = group.values().chain(has_route.then_some(line.route)).map(Option::unwrap_or_default);
            key.chain(line.names).for_each(|value| csv.text(&text::visible(value)));
            line.counts.into_iter().for_each(|count| csv.count(count));
            csv.decimal(line.rate);
            if is_compared {
                csv.text(&text::visible(comparison.map_or("", |comparison| &comparison.baseline)));
                line.difference.into_iter().for_each(|number| csv.decimal(number));
                csv.text(line.verdict.map_or("", Trend::name));
            }
            csv.end_line();
        }
        out.write_all(&csv.take())?;
    }
    out.write_all(&csv.take())
}

/// The cells that follow a group's key.
#[derive(Default)]
struct Line<'a> {
    route: Option<&'a str>,
    names: [&'a str; 3],
    counts: [Option<u64>; 3],
    rate: Option<f64>,
    difference: [Option<f64>; 3],
    verdict: Option<Trend>,
}

/// A group's acceptance, its failures, and then the baseline's failures that it is free of.
fn lines<'a>(group: &'a Group, failures: &'a [Failure], comparison: Option<&'a Comparison>) -> Vec<Line<'a>> {
    let mut lines = Vec::new();
    // The routes' own rows add up to the whole, so beside them it is there only for its verdict, under another name.
    if group.routes.is_empty() || comparison.is_some() {
        let range = comparison.map(Comparison::deciding);
        lines.push(Line {
            names: [if group.routes.is_empty() { "accepted" } else { "overall" }, "", ""],
            difference: range.map(|range| [range.difference, range.low, range.high].map(Some)).unwrap_or_default(),
            verdict: comparison.map(|comparison| comparison.verdict),
            ..accepted(group.accepted, group.responses, group.acceptance)
        });
    }
    lines.extend(
        group.routes.iter().map(|route| Line {
            route: Some(&route.name),
            ..accepted(route.accepted, route.responses, route.acceptance)
        }),
    );

    let changes = comparison.map_or(&[][..], |comparison| &comparison.changes);
    lines.extend(failures.iter().map(|row| Line {
        route: row.route.as_deref(),
        names: [row.layer.name(), &row.field, &row.error],
        counts: [row.responses, row.occurrences, row.checked].map(Some),
        rate: Some(row.rate),
        ..changes.iter().find(|change| change.is_of(row)).map(moved).unwrap_or_default()
    }));
    lines.extend(changes.iter().filter(|change| change.candidate_responses == 0).map(|change| Line {
        route: change.route.as_deref(),
        names: [change.layer.name(), &change.field, &change.error],
        counts: [0, 0, change.candidate_checked].map(Some),
        rate: Some(0.0),
        ..moved(change)
    }));
    lines
}

fn accepted<'a>(accepted: u64, responses: u64, acceptance: Option<Rate>) -> Line<'a> {
    Line {
        names: ["accepted", "", ""],
        counts: [Some(accepted), None, Some(responses)],
        rate: acceptance.map(|acceptance| acceptance.rate),
        ..Line::default()
    }
}

fn moved(change: &Change) -> Line<'_> {
    Line { difference: [Some(change.difference), None, None], verdict: Some(change.trend()), ..Line::default() }
}
