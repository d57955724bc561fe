//! The paths of a record's fields, as users would type them.

use crate::json::{Arena, Node};
use crate::path;
use crate::record::LoggedValue;
use crate::record::names::{self, Hint};

/// In place of a list of fields.
pub const WITHHELD: &str = "not shown under --no-text, since a model may have written them";

const LEVELS: usize = 4;

/// The paths of a record's leaves, a few levels deep, for messages that list the fields seen.
pub fn field_names<'a>(record: Node<'a>, arena: &'a Arena) -> Vec<String> {
    let mut names = Vec::new();
    descend("", record, LEVELS, arena, &mut names);
    names
}

fn descend<'a>(parent: &str, node: Node<'a>, levels: usize, arena: &'a Arena, names: &mut Vec<String>) {
    let before = names.len();
    if levels > 0 {
        for (key, value) in children(node, arena) {
            // JSON in other strings may be an answer.
            let inside = if names::hint(key) == Hint::Container { value.decoded(arena) } else { value };
            descend(&join(parent, key), inside, levels - 1, arena, names);
        }
        // The answer in a conversation is its last turn.
        if let Some(last) = node.elements().last().filter(|_| names.len() == before && node.head().is_object()) {
            descend(&format!("{parent}[{}]", if node.len() == 1 { 0 } else { -1 }), last, levels - 1, arena, names);
        }
    }
    if names.len() == before && !parent.is_empty() {
        names.push(parent.into());
    }
}

/// The members of an object, or the attributes in a list of OTLP's.
pub fn children<'a>(node: Node<'a>, arena: &'a Arena) -> impl Iterator<Item = (&'a str, Node<'a>)> {
    node.members().chain(path::attributes(node).map(move |(key, value)| (key, path::plain(value, arena))))
}

/// The path of `key` under `parent`. Dots within a key need no quotes, since a path sees through them.
pub fn join(parent: &str, key: &str) -> String {
    let is_plain = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_-@".contains(c));
    let mut path = parent.to_owned();
    if key.split('.').all(is_plain) {
        path.extend([if parent.is_empty() { "" } else { "." }, key]);
    } else {
        path::push_key(&mut path, key);
    }
    path
}
