//! The columns of a row, which every format shares.

use std::borrow::Cow;

use jiff::Timestamp;

use super::{Row, RowStyle};
use crate::check::Layer;
use crate::json::Node;

/// The parts of a finding.
pub const FINDING: [&str; 4] = ["field", "path", "error", "message"];

const LEADING: [(&str, Source); 3] = [("file", Source::File), ("line", Source::Line), ("id", Source::Id)];
const TRAILING: [(&str, Source); 10] = [
    ("outcome", Source::Outcome),
    ("layer", Source::Layer),
    ("findings", Source::Findings),
    ("reason", Source::Reason),
    ("model", Source::Model),
    ("tool", Source::Tool),
    ("finish", Source::Finish),
    ("time", Source::Time),
    ("output_tokens", Source::OutputTokens),
    ("response", Source::Response),
];

pub struct Column {
    pub name: String,
    /// The name as a key of JSON, with its colon.
    pub key: String,
    source: Source,
}

#[derive(Clone, Copy)]
enum Source {
    File,
    Line,
    Id,
    Route,
    /// By its place among the `by` fields.
    Group(usize),
    Outcome,
    Layer,
    Findings,
    Reason,
    Model,
    Tool,
    Finish,
    Time,
    OutputTokens,
    Response,
    /// By its place among the `keep` fields.
    Kept(usize),
}

/// A column gives the same variant for every row.
pub enum Value<'a> {
    Text(Option<&'a str>),
    Count(Option<u64>),
    Time(Option<Timestamp>),
    /// Any value of the record but null.
    Json(Option<Node<'a>>),
    /// Stands for [`Row::findings`].
    Findings,
}

impl Column {
    pub fn all(style: &RowStyle) -> Vec<Column> {
        let RowStyle { by, keep, .. } = style;
        let route = style.routed.then_some(("route", Source::Route));
        let fixed = || LEADING.into_iter().chain(route).chain(TRAILING).map(|(name, _)| name).chain(FINDING);
        let group_names = unused_names(by, "by_", fixed());
        let kept_names = unused_names(keep, "record_", fixed().chain(group_names.iter().map(String::as_str)));

        let is_fixed =
            |field: &str| matches!(field, "file" | "model" | "tool" | "finish") || style.routed && field == "route";
        let groups = (0..by.len()).filter(|&index| !is_fixed(&by[index]));
        let groups = groups.map(|index| (&*group_names[index], Source::Group(index)));
        let kept = (0..keep.len()).filter(|&index| !by.contains(&keep[index]) && !keep[..index].contains(&keep[index]));
        let kept = kept.map(|index| (&*kept_names[index], Source::Kept(index)));
        let column = |(name, source): (&str, _)| Column {
            name: name.into(),
            key: format!("{}:", serde_json::Value::from(name)),
            source,
        };
        LEADING.into_iter().chain(route).chain(groups).chain(TRAILING).chain(kept).map(column).collect()
    }

    #[inline]
    pub fn value<'a>(&self, row: &'a Row<'_>) -> Value<'a> {
        Value::Text(match self.source {
            Source::Line => return Value::Count(Some(row.line)),
            Source::OutputTokens => return Value::Count(row.output_tokens),
            Source::Time => return Value::Time(row.time),
            Source::Findings => return Value::Findings,
            Source::Kept(index) => {
                return Value::Json(row.kept.get(index).copied().flatten().filter(|it| !it.is_null()));
            }
            Source::File => Some(row.file),
            Source::Id => row.id,
            Source::Route => row.route,
            Source::Group(index) => row.group.get(index).copied().flatten(),
            Source::Outcome => Some(row.outcome),
            Source::Layer => row.layer.map(Layer::name),
            Source::Reason => row.reason,
            Source::Model => row.model,
            Source::Tool => row.tool,
            Source::Finish => row.finish,
            Source::Response => row.response.as_deref(),
        })
    }

    /// Its names in a spreadsheet, where each part of the findings has a column.
    pub fn flat_names(&self) -> Vec<&str> {
        if matches!(self.source, Source::Findings) { FINDING.into() } else { vec![&self.name] }
    }
}

/// A value of the record where a column holds only text: a string as it is, and anything else as JSON.
pub fn as_text(value: Node<'_>) -> Cow<'_, str> {
    value.as_str().unwrap_or_else(|| value.to_string().into())
}

/// A column name for each of `fields`. One that is taken, in any letter case, gets `prefix` before it.
pub fn unused_names<'a>(fields: &[String], prefix: &str, taken: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let mut names: Vec<String> = taken.into_iter().map(Into::into).collect();
    for field in fields {
        let mut name = field.clone();
        while names.iter().any(|taken| taken.eq_ignore_ascii_case(&name)) {
            name.insert_str(0, prefix);
        }
        names.push(name);
    }
    names.split_off(names.len() - fields.len())
}
