//! Rows as JSON lines.

use std::fmt::{self, Write};

use jiff::fmt::temporal::DateTimePrinter;
use serde::de::IgnoredAny;

use super::column::{FINDING, RowColumn, RowValue};
use super::{Row, RowStyle};
use crate::json::{Node, write_string};

impl Row<'_> {
    /// Appends the row as one line of JSON, with its newline, and a column for each of `by`.
    pub fn write_json(&self, out: &mut String, by: &[String]) {
        push(out, self, &RowColumn::all(&RowStyle { by: by.into(), ..RowStyle::default() }));
    }
}

pub fn push(out: &mut String, row: &Row<'_>, columns: &[RowColumn]) {
    for (index, column) in columns.iter().enumerate() {
        out.push(if index == 0 { '{' } else { ',' });
        out.push_str(&column.key);
        // Writing to memory cannot fail.
        let _ = match column.value(row) {
            RowValue::Text(Some(text)) => write_string(out, text),
            RowValue::Count(Some(count)) => out.write_str(itoa::Buffer::new().format(count)),
            RowValue::Time(Some(time)) => {
                out.push('"');
                let _ = DateTimePrinter::new().print_timestamp(&time, &mut *out);
                out.write_char('"')
            }
            RowValue::Json(Some(value)) => json(out, value),
            RowValue::Findings => findings(out, row),
            RowValue::Text(None) | RowValue::Count(None) | RowValue::Time(None) | RowValue::Json(None) => {
                out.write_str("null")
            }
        };
    }
    out.push_str("}\n");
}

/// A record may hold `NaN` or `Infinity`, which JSON cannot. Such a value becomes a string.
fn json(out: &mut String, value: Node<'_>) -> fmt::Result {
    let text = value.to_string();
    if serde_json::from_str::<IgnoredAny>(&text).is_ok() { out.write_str(&text) } else { write_string(out, &text) }
}

fn findings(out: &mut String, row: &Row<'_>) -> fmt::Result {
    out.push('[');
    for (index, parts) in row.findings().enumerate() {
        let mut before = if index == 0 { "{\"" } else { ",{\"" };
        for (name, part) in FINDING.into_iter().zip(parts) {
            out.extend([before, name, "\":"]);
            write_string(out, part)?;
            before = ",\"";
        }
        out.push('}');
    }
    out.write_char(']')
}
