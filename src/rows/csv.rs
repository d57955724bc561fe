//! Rows as CSV. A row's findings share its line: one finding to a line of each of their four cells.

use super::dialect::{self, Csv};
use super::row::{FINDING, GroupColumn, LEADING, Row, TRAILING};
use crate::check::Layer;

fn trailing() -> impl Iterator<Item = &'static str> {
    TRAILING
        .iter()
        .flat_map(|name| if *name == "findings" { &FINDING[..] } else { std::slice::from_ref(name) })
        .copied()
}

pub fn header(csv: &mut Csv, by: &[GroupColumn]) {
    LEADING.into_iter().for_each(|name| csv.text(name));
    by.iter().for_each(|column| csv.text(&column.name));
    trailing().for_each(|name| csv.text(name));
    csv.end_line();
}

pub fn row(csv: &mut Csv, row: &Row<'_>, by: &[GroupColumn]) {
    csv.text(row.file);
    csv.count(Some(row.line));
    csv.text(row.id.unwrap_or_default());
    for column in by {
        csv.text(row.value(column).unwrap_or_default());
    }
    csv.text(row.outcome);
    csv.text(row.layer.map(Layer::name).unwrap_or_default());
    for part in 0..FINDING.len() {
        csv.text(&row.findings.iter().map(|finding| row.finding(finding)[part]).collect::<Vec<_>>().join("\n"));
    }
    for text in [row.reason, row.model, row.tool, row.finish] {
        csv.text(text.unwrap_or_default());
    }
    csv.text(&row.time.map(|time| time.to_string()).unwrap_or_default());
    csv.count(row.output_tokens);
    csv.text(row.response.as_deref().unwrap_or_default());
    csv.end_line();
}

/// Whether a file that begins with `head` holds such rows.
pub fn recognises(head: &str) -> bool {
    let header = dialect::header(head);
    header.starts_with(&LEADING.join(",")) && header.ends_with(&trailing().collect::<Vec<_>>().join(","))
}
