//! Rows as CSV.

use super::Row;
use super::column::{RowColumn, RowValue, as_text};
use super::dialect::Csv;

pub fn header(csv: &mut Csv, columns: &[RowColumn]) {
    columns.iter().flat_map(RowColumn::flat_names).for_each(|name| csv.text(name));
    csv.end_line();
}

pub fn push(csv: &mut Csv, row: &Row<'_>, columns: &[RowColumn]) {
    for column in columns {
        match column.value(row) {
            RowValue::Text(text) => csv.text(text.unwrap_or_default()),
            RowValue::Count(count) => csv.count(count),
            RowValue::Time(time) => csv.text(&time.map(|time| time.to_string()).unwrap_or_default()),
            RowValue::Json(Some(value)) if value.is_number() => csv.number(value.source()),
            RowValue::Json(value) => csv.text(&value.map(as_text).unwrap_or_default()),
            RowValue::Findings => row.flat_findings().iter().for_each(|cell| csv.text(cell)),
        }
    }
    csv.end_line();
}
