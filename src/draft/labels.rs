//! The fields of a record that could name its task, as a route's `when` would spell them.

use std::fmt::Write;

use super::contract::is_identifier;
use crate::json::{Arena, Node};
use crate::path;
use crate::record::{Call, Words, is_credential};

const LONGEST_VALUE: usize = 64;
/// As far as `request.response_format.json_schema.schema.title`.
const MOST_DEPTH: usize = 5;
const MOST_BYTES: usize = 2048;

/// Fields that result from the answer. A route on one of them would give failures a schema of their own.
const RESULTS: &str = "answer completion content error exception finish out outcome output parse parsed prediction \
    response result status stop success token usage valid validation";
/// A name that ends in one of these is a setting of the call, even with a word of [`RESULTS`] in it: `response_format`.
const SETTINGS: &str = "config format model schema";

/// A line for each label: its field, a tab, and its value as a literal.
pub fn labels<'a>(call: &Call<'a>, arena: &'a Arena) -> String {
    let mut lines = String::new();
    for (key, value) in call.record.members().filter(|&(key, _)| key != call.field) {
        add("record", key, value, 1, &mut lines, arena);
    }
    lines
}

fn add<'a>(parent: &str, key: &str, value: Node<'a>, depth: usize, lines: &mut String, arena: &'a Arena) {
    let is_result = Words(key).any_of(RESULTS) && !Words(key).ends_in(SETTINGS);
    let is_in_schema = depth > 2 && ["properties", "$defs", "description"].contains(&key);
    if is_result || is_in_schema || lines.len() > MOST_BYTES || key.contains(char::is_control) {
        return;
    }
    let field = if is_identifier(key) { format!("{parent}.{key}") } else { format!("{parent}[{}]", literal(key)) };
    let text = value.str_in(arena).filter(|text| text.len() <= LONGEST_VALUE && !text.starts_with(['{', '[']));
    let label = match (text, value.as_i64()) {
        _ if is_credential(key, text.unwrap_or_default()) => return,
        (Some(text), _) if !text.contains(char::is_control) => literal(text),
        (_, Some(number)) => number.to_string(),
        // A requested schema with no title can be told only by its required keys.
        _ if key == "required" && value.is_array() => {
            let names = value.elements().filter_map(Node::plain_str).map(literal);
            format!("[{}]", names.collect::<Vec<_>>().join(", "))
        }
        _ if depth < MOST_DEPTH => {
            let inner = value.decoded(arena);
            let attributes = path::attributes(inner).map(|(key, value)| (key, path::plain(value, arena)));
            return inner
                .members()
                .chain(attributes)
                .for_each(|(key, it)| add(&field, key, it, depth + 1, lines, arena));
        }
        _ => return,
    };
    // Writing to memory cannot fail.
    let _ = writeln!(lines, "{field}\t{label}");
}

fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\\', "\\\\").replace('\'', "\\'"))
}
