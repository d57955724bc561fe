//! The text of a drafted contract.

use serde_json::Value;

use super::Draft;
use crate::check::Kinds;
use crate::check::schema::{Schemas, resolve};
use crate::record::Locations;

impl Draft {
    /// `schema_file` is where the schema goes, relative to the contract.
    pub fn contract(&self, schema_file: &str, locations: &Locations) -> String {
        let mut lines = vec![
            "# A draft. Read it and the schema, and correct what is not as you intend.".to_owned(),
            format!("schema = {}", quoted(schema_file)),
        ];
        if !self.wrappers.is_empty() {
            lines.push("\n# Some answers have their JSON inside a wrapper. If your application removes it:".into());
            lines.push(format!("# tolerate = [{}]", names(self.wrappers)));
        }
        let Locations { response, id, time, finish, error, records, verbatim } = locations;
        let located = [
            ("response", response),
            ("id", id),
            ("time", time),
            ("finish", finish),
            ("error", error),
            ("records", records),
        ];
        let table: Vec<_> = located
            .iter()
            .filter_map(|(key, path)| Some(format!("{key} = {}", quoted(path.as_ref()?.as_str()))))
            .chain(verbatim.then(|| "verbatim = true".into()))
            .collect();
        if !table.is_empty() {
            lines.push("\n[log]".into());
            lines.extend(table);
        }
        lines.push("\n# A rule checks what a schema cannot, such as one field against another. For example:".into());
        lines.push("# [[rule]]".into());
        lines.extend(self.example_rule.iter().map(|(key, value)| format!("# {key} = {}", quoted(value))));
        lines.join("\n") + "\n"
    }
}

fn names(kinds: Kinds) -> String {
    kinds.iter().map(|kind| quoted(kind.name())).collect::<Vec<_>>().join(", ")
}

/// On one line, so that it can stand in a comment. JSON's escapes are all TOML's too.
fn quoted(text: &str) -> String {
    Value::from(text).to_string().replace('\u{7f}', "\\u007f")
}

/// The keys and values of a rule that compiles against the first of `schemas`.
pub fn example_rule(schemas: &Schemas) -> Vec<(&'static str, String)> {
    let Some((tool, schema)) = schemas.iter().next() else { return Vec::new() };
    let document = schema.document();

    let root = document["$ref"].as_str().and_then(|reference| resolve(document, reference)).unwrap_or(document);
    let is_plain = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_lowercase())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    let is_required =
        |name: &str| root["required"].as_array().is_some_and(|names| names.iter().any(|other| other == name));
    let fields = |keyword: &str, wanted: &[&str]| -> Vec<&str> {
        let properties = root["properties"].as_object().into_iter().flatten();
        let fitting = properties.filter(|(name, schema)| {
            is_plain(name) && is_required(name) && wanted.iter().any(|value| schema[keyword] == *value)
        });
        fitting.map(|(name, _)| name.as_str()).filter(|name| !RESERVED.contains(name)).collect()
    };
    let (dates, numbers, sized) =
        (fields("format", &["date"]), fields("type", &["integer", "number"]), fields("type", &["string", "array"]));
    let (field, ending, check) = match (dates.as_slice(), numbers.first(), sized.first()) {
        ([first, second, ..], ..) => (Some(*second), "in_order", format!("{second} >= {first}")),
        (_, Some(&number), _) => (Some(number), "not_negative", format!("{number} >= 0")),
        (.., Some(&sized)) => (Some(sized), "not_empty", format!("size({sized}) > 0")),
        _ => (None, "not_empty", "size(self) > 0".to_owned()),
    };
    let mut rule = vec![("name", format!("{}_{ending}", field.unwrap_or("answer"))), ("check", check)];
    rule.extend(field.map(|field| ("field", field.to_owned())));
    rule.extend(tool.map(|tool| ("tool", tool.to_owned())));
    rule
}

/// Names that cannot stand bare in an expression.
#[rustfmt::skip]
const RESERVED: &[&str] = &[
    "self", "record", "true", "false", "null", "in", "as", "break", "const", "continue", "else", "for", "function", "if",
    "import", "let", "loop", "package", "namespace", "return", "var", "void", "while",
];
