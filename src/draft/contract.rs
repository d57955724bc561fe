//! The text of a drafted contract.

use serde_json::Value;

use super::{Draft, TaskDraft};
use crate::check::Kinds;
use crate::check::schema::{Schemas, is_required, target};
use crate::record::Locations;

const HEADING: &str = "# A draft. Read it and the files that it names, and correct what is not as you intend.";

impl Draft {
    /// The name and text of the contract, and then of each file that it names.
    pub fn files(&self, stem: &str, log_table: &str) -> Vec<(String, String)> {
        let (mut lines, mut files) = (vec![HEADING.to_owned()], Vec::new());
        for (key, drafted) in [("schema", &self.schema), ("tools", &self.tools)] {
            let Some(drafted) = drafted else { continue };
            let name = format!("{stem}.{key}.json");
            lines.push(format!("{key} = {}", quoted(&name)));
            files.push((name, format!("{:#}\n", drafted.value)));
        }
        if !self.wrappers.is_empty() {
            lines.push("\n# Some answers have their JSON inside a wrapper. If your application removes it:".into());
            lines.push(format!("# tolerate = [{}]", names(self.wrappers)));
        }
        lines.push(format!(
            "{log_table}\n# A rule checks what a schema cannot, such as one field against another. For example:"
        ));
        lines.push("# [[rule]]".into());
        lines.extend(self.example_rule.iter().map(|(key, value)| format!("# {key} = {}", quoted(value))));
        files.insert(0, (format!("{stem}.toml"), lines.join("\n") + "\n"));
        files
    }
}

/// [`Draft::files`] for a contract of routes, each with a contract of its own.
pub fn routed_files(stem: &str, routes: &[TaskDraft], log_table: &str) -> Vec<(String, String)> {
    let (mut text, mut files) = (format!("{HEADING}\n{log_table}"), Vec::new());
    for TaskDraft { name, when, draft } in routes {
        let own = draft.files(&format!("{stem}.{name}"), "");
        let when = when.as_ref().map(|when| format!("when = {}\n", quoted(when))).unwrap_or_default();
        text += &format!("\n[[route]]\nname = {}\n{when}contract = {}\n", quoted(name), quoted(&own[0].0));
        files.extend(own);
    }
    files.insert(0, (format!("{stem}.toml"), text));
    files
}

/// The `[log]` table after a blank line, or nothing.
pub fn log_table(locations: &Locations) -> String {
    let Locations { response, id, time, finish, error, records, verbatim } = locations;
    let paths = [
        ("response", response),
        ("id", id),
        ("time", time),
        ("finish", finish),
        ("error", error),
        ("records", records),
    ];
    let lines = paths.iter().filter_map(|(key, path)| Some(format!("{key} = {}\n", quoted(path.as_ref()?.as_str()))));
    let lines: String = lines.chain(verbatim.then(|| "verbatim = true\n".into())).collect();
    if lines.is_empty() { lines } else { format!("\n[log]\n{lines}") }
}

/// The condition that `field` has one of these literals. There is none if some of the task's records lack the field:
/// that task comes last, and takes every record that is left.
pub fn when(field: &str, values: &[Option<&str>]) -> Option<String> {
    Some(match values.iter().copied().collect::<Option<Vec<_>>>()?[..] {
        [value] => format!("{field} == {value}"),
        ref values => format!("{field} in [{}]", values.join(", ")),
    })
}

/// A name that can be part of a file's, on any system.
pub fn route_name(value: Option<&str>, is_taken: impl Fn(&str) -> bool) -> String {
    let words =
        value.unwrap_or_default().split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    let name = Some(words.take(4).collect::<Vec<_>>().join("-").to_lowercase()).filter(|name| !name.is_empty());
    let name = name.unwrap_or_else(|| "other".into());
    let numbered = (2..).map(|number| format!("{name}-{number}"));
    [name.clone()].into_iter().chain(numbered).find(|name| !is_taken(name)).unwrap_or_default()
}

/// Whether `name` can stand bare in an expression.
pub fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && !RESERVED.contains(&name)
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
    let root = target(&schema.document, &schema.document).unwrap_or(&schema.document);
    let fields = |keyword: &str, wanted: &[&str]| -> Vec<&str> {
        let properties = root["properties"].as_object().into_iter().flatten();
        let fitting = properties.filter(|(name, schema)| {
            is_identifier(name) && is_required(root, name) && wanted.iter().any(|value| schema[keyword] == *value)
        });
        fitting.map(|(name, _)| name.as_str()).collect()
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

#[rustfmt::skip]
const RESERVED: &[&str] = &[
    "self", "record", "true", "false", "null", "in", "as", "break", "const", "continue", "else", "for", "function", "if",
    "import", "let", "loop", "package", "namespace", "return", "var", "void", "while",
];
