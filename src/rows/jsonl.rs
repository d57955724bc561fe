//! Rows as JSON lines.

use jiff::fmt::temporal::DateTimePrinter;
use serde::de::IgnoredAny;

use super::column::{FINDING, RowColumn, RowValue};
use super::{Row, RowStyle};
use crate::json::{Node, push_string};

impl Row<'_> {
    /// Appends the row as one line of JSON, with its newline, and a column for each of `by`.
    pub fn write_json(&self, out: &mut String, by: &[String]) {
        let mut line = Vec::new();
        push(&mut line, self, &RowColumn::all(&RowStyle { by: by.into(), ..RowStyle::default() }));
        out.push_str(&String::from_utf8_lossy(&line));
    }
}

pub fn push(out: &mut Vec<u8>, row: &Row<'_>, columns: &[RowColumn]) {
    let start = out.len();
    for column in columns {
        column.key.push_to(out);
        match column.value(row) {
            RowValue::Text(Some(text)) => push_string(out, text),
            RowValue::Count(Some(count)) => out.extend_from_slice(itoa::Buffer::new().format(count).as_bytes()),
            RowValue::Time(Some(time)) => {
                out.push(b'"');
                // Writing to memory cannot fail.
                let _ = DateTimePrinter::new().print_timestamp(&time, &mut *out);
                out.push(b'"');
            }
            RowValue::Json(Some(value)) => json(out, value),
            RowValue::Findings => findings(out, row),
            RowValue::Text(None) | RowValue::Count(None) | RowValue::Time(None) | RowValue::Json(None) => {
                out.extend_from_slice(b"null");
            }
        }
    }
    out[start] = b'{';
    out.extend_from_slice(b"}\n");
}

/// A column's name as JSON, between a comma and a colon.
pub struct JsonKey {
    /// Padded, so that a short one is copied with no call.
    bytes: Vec<u8>,
    length: usize,
}

impl JsonKey {
    const SHORT: usize = 32;

    pub fn new(name: &str) -> Self {
        let mut bytes = format!(",{}:", serde_json::Value::from(name)).into_bytes();
        let length = bytes.len();
        bytes.resize(length.max(Self::SHORT), 0);
        JsonKey { bytes, length }
    }

    #[inline(always)]
    fn push_to(&self, out: &mut Vec<u8>) {
        let end = out.len() + self.length;
        match <&[u8; Self::SHORT]>::try_from(&self.bytes[..]) {
            Ok(short) => out.extend_from_slice(short),
            Err(_) => out.extend_from_slice(&self.bytes),
        }
        out.truncate(end);
    }
}

/// A record may hold `NaN` or `Infinity`, which JSON cannot. Such a value becomes a string.
fn json(out: &mut Vec<u8>, value: Node<'_>) {
    let text = value.to_string();
    match serde_json::from_str::<IgnoredAny>(&text) {
        Ok(_) => out.extend_from_slice(text.as_bytes()),
        Err(_) => push_string(out, &text),
    }
}

fn findings(out: &mut Vec<u8>, row: &Row<'_>) {
    out.push(b'[');
    for (index, parts) in row.findings().enumerate() {
        let mut before = if index == 0 { "{\"" } else { ",{\"" };
        for (name, part) in FINDING.into_iter().zip(parts) {
            [before, name, "\":"].into_iter().for_each(|piece| out.extend_from_slice(piece.as_bytes()));
            push_string(out, part);
            before = ",\"";
        }
        out.push(b'}');
    }
    out.push(b']');
}
