//! Rows as JSON lines.

use std::fmt::{self, Write};

use jiff::fmt::temporal::DateTimePrinter;

use super::row::{FINDING, GroupColumn, Row};
use crate::check::Layer;
use crate::json::write_string;

impl Row<'_> {
    /// Appends the row as one line of JSON, with its newline.
    pub fn write_json(&self, out: &mut String, by: &[GroupColumn]) {
        // Writing to memory cannot fail.
        let _ = self.members(out, by);
    }

    fn members(&self, out: &mut String, by: &[GroupColumn]) -> fmt::Result {
        text(out, "{\"file\":", Some(self.file))?;
        number(out, ",\"line\":", Some(self.line));
        text(out, ",\"id\":", self.id)?;
        for column in by {
            text(out, ",", Some(&column.name))?;
            text(out, ":", self.value(column))?;
        }
        word(out, ",\"outcome\":", Some(self.outcome));
        word(out, ",\"layer\":", self.layer.map(Layer::name));
        out.push_str(",\"findings\":[");
        for (index, finding) in self.findings.iter().enumerate() {
            let mut before = if index == 0 { "{" } else { ",{" };
            for (name, value) in FINDING.into_iter().zip(self.finding(finding)) {
                word(out, before, Some(name));
                text(out, ":", Some(value))?;
                before = ",";
            }
            out.push('}');
        }
        text(out, "],\"reason\":", self.reason)?;
        text(out, ",\"model\":", self.model)?;
        text(out, ",\"tool\":", self.tool)?;
        word(out, ",\"finish\":", self.finish);
        match &self.time {
            Some(time) => {
                out.push_str(",\"time\":\"");
                DateTimePrinter::new().print_timestamp(time, &mut *out).map_err(|_| fmt::Error)?;
                out.push('"');
            }
            None => out.push_str(",\"time\":null"),
        }
        number(out, ",\"output_tokens\":", self.output_tokens);
        text(out, ",\"response\":", self.response.as_deref())?;
        out.write_str("}\n")
    }
}

#[inline]
fn text(out: &mut String, before: &str, value: Option<&str>) -> fmt::Result {
    out.push_str(before);
    match value {
        Some(value) => write_string(out, value),
        None => out.write_str("null"),
    }
}

/// One of our own names, which needs no escape.
#[inline]
fn word(out: &mut String, before: &str, value: Option<&'static str>) {
    out.push_str(before);
    match value {
        Some(value) => out.extend(["\"", value, "\""]),
        None => out.push_str("null"),
    }
}

#[inline]
fn number(out: &mut String, before: &str, value: Option<u64>) {
    out.push_str(before);
    match value {
        Some(value) => out.push_str(itoa::Buffer::new().format(value)),
        None => out.push_str("null"),
    }
}

/// Whether a file that begins with `head` holds such lines.
pub fn recognises(head: &str) -> bool {
    // Inside a string a quote has a backslash before it, so these can only be keys.
    let first = head.lines().next().unwrap_or_default();
    first.starts_with("{\"file\":\"")
        && ["\",\"line\":", ",\"outcome\":\"", "\",\"layer\":", ",\"findings\":["].iter().all(|key| first.contains(key))
}
