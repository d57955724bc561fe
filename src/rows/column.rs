//! The columns of a row, which every format shares.

use jiff::Timestamp;

use super::Row;
use crate::check::Layer;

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
}

/// A column gives the same variant for every row.
pub enum Value<'a> {
    Text(Option<&'a str>),
    Count(Option<u64>),
    Time(Option<Timestamp>),
    /// Stands for [`Row::findings`].
    Findings,
}

impl Column {
    pub fn all(by: &[String]) -> Vec<Column> {
        let fixed = || LEADING.iter().chain(&TRAILING).map(|(name, _)| *name).chain(FINDING);
        let names = unused_names(by, "by_", fixed());
        // Every row has these anyway.
        let groups = (0..by.len()).filter(|&index| !matches!(&*by[index], "file" | "model" | "tool" | "finish"));
        let groups = groups.map(|index| (&*names[index], Source::Group(index)));
        let column = |(name, source): (&str, _)| Column {
            name: name.into(),
            key: format!("{}:", serde_json::Value::from(name)),
            source,
        };
        LEADING.into_iter().chain(groups).chain(TRAILING).map(column).collect()
    }

    #[inline]
    pub fn value<'a>(&self, row: &'a Row<'_>) -> Value<'a> {
        Value::Text(match self.source {
            Source::Line => return Value::Count(Some(row.line)),
            Source::OutputTokens => return Value::Count(row.output_tokens),
            Source::Time => return Value::Time(row.time),
            Source::Findings => return Value::Findings,
            Source::File => Some(row.file),
            Source::Id => row.id,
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
