//! One tidy table, ready for a pivot.

use std::collections::HashMap;
use std::io::{self, Write};

use super::Style;
use crate::analysis::{Change, Comparison, Failure, FailureName, Report, RouteRow, Totals, Trend};
use crate::rows::dialect::Csv;
use crate::tally::Amount;
use crate::{rows, text};

const COLUMNS: [&str; 7] = ["layer", "field", "error", "responses", "occurrences", "checked", "rate"];
/// What a comparison adds, in the rows of its candidates.
const COMPARED: [&str; 5] = ["baseline", "failure_difference", "low", "high", "verdict"];
/// Of each failure's wrong values.
const VALUES: usize = 20;

pub fn write(report: &Report, style: Style, out: &mut dyn Write) -> io::Result<()> {
    let has_route = !report.routes.is_empty() && !report.by.iter().any(|field| field == "route");
    let is_compared = !report.comparisons.is_empty();
    let texts = text_columns(report, style);
    let mut columns = Vec::from_iter(has_route.then_some("route"));
    columns.extend(COLUMNS);
    columns.extend(COMPARED.iter().filter(|_| is_compared));
    let sums: Vec<_> =
        report.totals.sums.keys().flat_map(|field| [format!("sum_{field}"), format!("sum_{field}_rejected")]).collect();
    columns.extend(sums.iter().chain(texts.iter().map(|(name, _)| name)).map(String::as_str));
    let mut csv = Csv::new(style.delimiter);
    rows::unused_names(&report.by, "by_", columns.iter().copied()).iter().for_each(|name| csv.text(name));
    columns.iter().for_each(|name| csv.text(name));
    csv.end_line();

    let mut write_lines = |key: &[Option<&str>], lines: Vec<Line<'_>>, comparison: Option<&Comparison>| {
        for line in lines {
            let key = key.iter().copied().chain(has_route.then_some(line.route)).map(Option::unwrap_or_default);
            key.chain(line.names).for_each(|value| csv.text(&text::visible(value)));
            line.counts.into_iter().for_each(|count| csv.count(count));
            csv.decimal(line.rate);
            if is_compared {
                csv.text(&text::visible(comparison.map_or("", |comparison| &comparison.baseline)));
                line.difference.into_iter().for_each(|number| csv.decimal(number));
                csv.text(line.verdict.map_or("", Trend::name));
            }
            for nth in 0..sums.len() {
                csv.number(&line.sums.get(nth).copied().flatten().map(|sum| sum.to_string()).unwrap_or_default());
            }
            for (_, cells) in &texts {
                csv.text(cells.get(&(line.route, line.names)).map_or("", String::as_str));
            }
            csv.end_line();
        }
        out.write_all(&csv.take())
    };
    if report.by.is_empty() {
        let routes: Vec<_> =
            report.routes.iter().filter(|route| route.totals.counts.records.read > 0).cloned().collect();
        return write_lines(&[], lines(&report.totals, &routes, &report.failures, None), None);
    }
    // The header, which a report with no group has too.
    write_lines(&[], Vec::new(), None)?;
    for group in &report.groups {
        let (name, failures) = (group.name(), Vec::from_iter(group.failures()));
        let comparison = report.comparisons.iter().find(|comparison| comparison.candidate == name);
        let lines = lines(&group.totals, &group.routes, &failures, comparison);
        write_lines(&Vec::from_iter(group.values()), lines, comparison)?;
    }
    Ok(())
}

/// A failure's route, and its layer, field and error.
type NameCells<'a> = (Option<&'a str>, [&'a str; 3]);

fn name_of(row: &FailureName) -> NameCells<'_> {
    (row.route.as_deref(), [row.layer.name(), &row.field, &row.error])
}

/// The wrong values and the slices of each failure.
/// They cover all groups, so with `--by` their names begin with `overall_`.
///
/// The header depends on the options alone and never on the log, and a plain audit's holds only the figures.
fn text_columns(report: &Report, style: Style) -> Vec<(String, HashMap<NameCells<'_>, String>)> {
    let column = |name: &str, words: &dyn Fn(&Failure) -> String| {
        let cells = report.failures.iter().map(|row| (name_of(&row.name), text::visible(&words(row)).into()));
        (format!("{}{name}", if report.by.is_empty() { "" } else { "overall_" }), cells.collect())
    };
    let is_plain = !style.examples && report.routes.is_empty() && report.totals.sums.is_empty() && report.why.is_none();
    let values = (!is_plain).then(|| column("values", &|row| row.details.wrong_values(VALUES)));
    let why = report.why.is_some().then(|| column("why", &|row| report.who_is_hit(row)));
    values.into_iter().chain(why).collect()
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
    /// Two for each field: in all, and over the calls with a rejected response.
    sums: Vec<Option<Amount>>,
}

/// A group's acceptance, its failures, and then the baseline's failures that it is free of.
fn lines<'a>(
    totals: &Totals,
    routes: &'a [RouteRow],
    failures: &'a [Failure],
    comparison: Option<&'a Comparison>,
) -> Vec<Line<'a>> {
    let mut lines = Vec::new();
    // The routes' lines add up to the whole, so a line for the whole would be counted twice in a pivot. A comparison
    // needs one for its verdict, and calls it `overall`.
    if routes.is_empty() || comparison.is_some() {
        let range = comparison.map(Comparison::deciding);
        lines.push(Line {
            names: [if routes.is_empty() { "accepted" } else { "overall" }, "", ""],
            difference: range.map(|range| [range.difference, range.low, range.high].map(Some)).unwrap_or_default(),
            verdict: comparison.map(|comparison| comparison.verdict),
            ..accepted(totals)
        });
    }
    lines.extend(routes.iter().map(|route| Line { route: Some(&route.name), ..accepted(&route.totals) }));

    let changes = comparison.map_or(&[][..], |comparison| &comparison.changes);
    lines.extend(failures.iter().map(|row| Line {
        route: row.name.route.as_deref(),
        names: name_of(&row.name).1,
        counts: [row.counts.responses, row.counts.occurrences, row.checked].map(Some),
        rate: Some(row.rate),
        sums: row.details.sums.values().flat_map(|&sum| [Some(sum), None]).collect(),
        ..changes.iter().find(|change| change.is_of(row)).map(moved).unwrap_or_default()
    }));
    lines.extend(changes.iter().filter(|change| change.candidate_responses == 0).map(|change| Line {
        route: change.name.route.as_deref(),
        names: name_of(&change.name).1,
        counts: [0, 0, change.candidate_checked].map(Some),
        rate: Some(0.0),
        ..moved(change)
    }));
    lines
}

fn accepted<'a>(Totals { accepted, responses, acceptance, sums, .. }: &Totals) -> Line<'a> {
    Line {
        names: ["accepted", "", ""],
        counts: [Some(*accepted), None, Some(*responses)],
        rate: acceptance.map(|acceptance| acceptance.rate),
        sums: sums.values().flat_map(|sum| [Some(sum.all), Some(sum.rejected)]).collect(),
        ..Line::default()
    }
}

fn moved(change: &Change) -> Line<'_> {
    Line { difference: [Some(change.difference), None, None], verdict: Some(change.trend()), ..Line::default() }
}
