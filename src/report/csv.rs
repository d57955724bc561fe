//! One tidy table, ready for a pivot.

use std::collections::HashMap;
use std::io::{self, Write};

use crate::analysis::{Change, Comparison, Failure, Group, Report, Trend};
use crate::check::Layer;
use crate::rows::dialect::{Csv, Delimiter};
use crate::{rows, text};

const COLUMNS: [&str; 7] = ["layer", "field", "error", "responses", "occurrences", "checked", "rate"];
/// What a comparison adds, in the rows of its candidates.
const COMPARED: [&str; 5] = ["baseline", "failure_difference", "low", "high", "verdict"];

pub fn write(report: &Report, delimiter: Delimiter, out: &mut dyn Write) -> io::Result<()> {
    let compared = !report.comparisons.is_empty();
    let columns = if compared { [&COLUMNS[..], &COMPARED].concat() } else { COLUMNS.to_vec() };
    let mut csv = Csv::new(delimiter);
    rows::unused_names(&report.by, "by_", columns.iter().copied()).iter().for_each(|name| csv.text(name));
    columns.iter().for_each(|name| csv.text(name));
    csv.end_line();

    let comparisons: HashMap<_, _> = report.comparisons.iter().map(|each| (&each.candidate, each)).collect();
    for group in report.groups_or_whole().iter() {
        let comparison = comparisons.get(&group.name()).copied();
        let failures: Vec<_> = group.failures().collect();
        for line in lines(group, &failures, comparison) {
            for value in group.values().map(Option::unwrap_or_default).chain(line.names) {
                csv.text(&text::visible(value));
            }
            line.counts.into_iter().for_each(|count| csv.count(count));
            csv.decimal(line.rate);
            if compared {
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
    names: [&'a str; 3],
    counts: [Option<u64>; 3],
    rate: Option<f64>,
    difference: [Option<f64>; 3],
    verdict: Option<Trend>,
}

/// A group's acceptance, its failures, and then the baseline's failures that it is free of.
fn lines<'a>(group: &Group, failures: &'a [Failure], comparison: Option<&'a Comparison>) -> Vec<Line<'a>> {
    let deciding = comparison.map(Comparison::deciding);
    let mut lines = vec![Line {
        names: ["accepted", "", ""],
        counts: [Some(group.accepted), None, Some(group.responses)],
        rate: group.acceptance.map(|acceptance| acceptance.rate),
        difference: deciding.map(|range| [range.difference, range.low, range.high].map(Some)).unwrap_or_default(),
        verdict: comparison.map(|comparison| comparison.verdict),
    }];

    let changes = comparison.map_or(&[][..], |comparison| &comparison.changes);
    let names = |change: &'a Change| [change.layer.name(), &change.field, &change.error];
    let mut unseen: HashMap<_, _> = changes.iter().map(|change| (names(change), change)).collect();
    for failure in failures {
        let names = [failure.layer.name(), &failure.field, &failure.error];
        let counts = [failure.responses, failure.occurrences, failure.checked].map(Some);
        let change = unseen.remove(&names).map(moved).unwrap_or_default();
        lines.push(Line { names, counts, rate: Some(failure.rate), ..change });
    }
    let checked = |layer: Layer| group.layers.iter().find(|row| row.layer == layer).map(|row| row.checked);
    lines.extend(changes.iter().filter(|change| unseen.contains_key(&names(change))).map(|change| Line {
        names: names(change),
        counts: [Some(0), Some(0), checked(change.layer)],
        rate: Some(0.0),
        ..moved(change)
    }));
    lines
}

fn moved(change: &Change) -> Line<'_> {
    Line { difference: [Some(change.difference), None, None], verdict: Some(change.trend()), ..Line::default() }
}
