//! The columns of a row, which every format shares.

use std::borrow::Cow;

use jiff::Timestamp;

use super::jsonl::JsonKey;
use super::{Row, RowStyle};
use crate::check::Layer;
use crate::json::Node;

/// The parts of a finding.
pub const FINDING: [&str; 4] = ["field", "path", "error", "message"];

const LEADING: [(&str, Attribute); 3] = [("file", Attribute::File), ("line", Attribute::Line), ("id", Attribute::Id)];
const TRAILING: [(&str, Attribute); 10] = [
    ("outcome", Attribute::Outcome),
    ("layer", Attribute::Layer),
    ("findings", Attribute::Findings),
    ("reason", Attribute::Reason),
    ("model", Attribute::Model),
    ("tool", Attribute::Tool),
    ("finish", Attribute::Finish),
    ("time", Attribute::Time),
    ("output_tokens", Attribute::OutputTokens),
    ("response", Attribute::Response),
];

pub struct RowColumn {
    pub name: String,
    pub key: JsonKey,
    attribute: Attribute,
}

#[derive(Clone, Copy)]
enum Attribute {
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
pub enum RowValue<'a> {
    Text(Option<&'a str>),
    Count(Option<u64>),
    Time(Option<Timestamp>),
    /// Any value of the record but null.
    Json(Option<Node<'a>>),
    /// Stands for [`Row::findings`].
    Findings,
}

impl RowColumn {
    pub fn all(style: &RowStyle) -> Vec<RowColumn> {
        let RowStyle { by, keep, .. } = style;
        let route = style.routed.then_some(("route", Attribute::Route));
        let fixed = || LEADING.into_iter().chain(route).chain(TRAILING).map(|(name, _)| name).chain(FINDING);
        let group_names = unused_names(by, "by_", fixed());
        let kept_names = unused_names(keep, "record_", fixed().chain(group_names.iter().map(String::as_str)));

        let is_fixed =
            |field: &str| matches!(field, "file" | "model" | "tool" | "finish") || style.routed && field == "route";
        let groups = (0..by.len()).filter(|&index| !is_fixed(&by[index]));
        let groups = groups.map(|index| (&*group_names[index], Attribute::Group(index)));
        let kept = (0..keep.len()).filter(|&index| !by.contains(&keep[index]) && !keep[..index].contains(&keep[index]));
        let kept = kept.map(|index| (&*kept_names[index], Attribute::Kept(index)));
        let column = |(name, attribute): (&str, _)| RowColumn { name: name.into(), key: JsonKey::new(name), attribute };
        LEADING.into_iter().chain(route).chain(groups).chain(TRAILING).chain(kept).map(column).collect()
    }

    #[inline(always)]
    pub fn value<'a>(&self, row: &'a Row<'_>) -> RowValue<'a> {
        RowValue::Text(match self.attribute {
            Attribute::Line => return RowValue::Count(Some(row.line)),
            Attribute::OutputTokens => return RowValue::Count(row.output_tokens),
            Attribute::Time => return RowValue::Time(row.time),
            Attribute::Findings => return RowValue::Findings,
            Attribute::Kept(index) => {
                return RowValue::Json(row.kept.get(index).copied().flatten().filter(|it| !it.is_null()));
            }
            Attribute::File => Some(row.file),
            Attribute::Id => row.id,
            Attribute::Route => row.route,
            Attribute::Group(index) => row.group.get(index).copied().flatten(),
            Attribute::Outcome => Some(row.outcome),
            Attribute::Layer => row.layer.map(Layer::name),
            Attribute::Reason => row.reason,
            Attribute::Model => row.model,
            Attribute::Tool => row.tool,
            Attribute::Finish => row.finish,
            Attribute::Response => row.response.as_deref(),
        })
    }

    /// Its names in a spreadsheet, where each part of the findings has a column.
    pub fn flat_names(&self) -> Vec<&str> {
        if matches!(self.attribute, Attribute::Findings) { FINDING.into() } else { vec![&self.name] }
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
