//! Rows as CSV.

use super::Row;
use super::column::{Column, Value, as_text};
use super::dialect::Csv;

pub fn header(csv: &mut Csv, columns: &[Column]) {
    columns.iter().flat_map(Column::flat_names).for_each(|name| csv.text(name));
    csv.end_line();
}

pub fn push(csv: &mut Csv, row: &Row<'_>, columns: &[Column]) {
    for column in columns {
        match column.value(row) {
            Value::Text(text) => csv.text(text.unwrap_or_default()),
            Value::Count(count) => csv.count(count),
            Value::Time(time) => csv.text(&time.map(|time| time.to_string()).unwrap_or_default()),
            Value::Json(Some(value)) if value.is_number() => csv.number(value.source()),
            Value::Json(value) => csv.text(&value.map(as_text).unwrap_or_default()),
            Value::Findings => row.flat_findings().iter().for_each(|cell| csv.text(cell)),
        }
    }
    csv.end_line();
}
