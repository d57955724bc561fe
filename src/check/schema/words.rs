//! The pieces of a message.

use crate::check::{Detail, Kind};
use crate::json::{Arena, Node, Type};
use crate::text::head;

const MAX_LISTED: usize = 20;
const MAX_QUOTED: usize = 60;

pub fn quoted(text: &str) -> String {
    serde_json::Value::from(head(text, MAX_QUOTED)).to_string()
}

/// A finding's `value`.
pub fn value<'a>(text: &'a str, detail: Detail, arena: &'a Arena) -> Option<&'a str> {
    (detail != Detail::NoText)
        .then(|| if text.len() <= MAX_QUOTED { text } else { arena.alloc_str(&head(text, MAX_QUOTED)) })
}

/// Such as "a, b or c".
pub fn alternatives(words: impl Iterator<Item = impl AsRef<str>>) -> String {
    let mut words = words.map(|word| head(word.as_ref(), MAX_QUOTED).into_owned());
    let mut listed: Vec<String> = words.by_ref().take(MAX_LISTED).collect();
    listed.extend(Some(words.count()).filter(|&more| more > 0).map(|more| format!("{more} more")));
    match listed.pop() {
        Some(last) if listed.is_empty() => last,
        Some(last) => format!("{} or {last}", listed.join(", ")),
        None => "nothing".to_owned(),
    }
}

/// `node`, as far as it bears on a fault of this kind.
pub fn found(kind: Kind, node: Node<'_>, detail: Detail) -> String {
    let is_about_type = (Kind::DoubleEncoded..=Kind::WrongType).contains(&kind);
    let (name, value) = match (kind, node.kind()) {
        (Kind::WrongLength, Type::String) => return node.as_str().unwrap_or_default().chars().count().to_string(),
        (Kind::WrongLength, _) => return node.len().to_string(),
        (Kind::DuplicateItems, _) => return "one that is repeated".to_owned(),
        (Kind::DoubleEncoded, _) => return "its JSON inside a string".to_owned(),
        (_, Type::Null) => return "null".to_owned(),
        (_, Type::Array) => return "a list".to_owned(),
        (_, Type::Object) => return "an object".to_owned(),
        (_, Type::Boolean) => ("boolean", node.source().to_owned()),
        (_, Type::Number) => ("number", head(node.source(), MAX_QUOTED).into_owned()),
        (_, Type::String) => ("string", quoted(&node.as_str().unwrap_or_default())),
    };
    let value = match (detail == Detail::NoText, is_about_type) {
        (true, true) => format!("a {name}"),
        (true, false) => format!("another {name}"),
        (false, true) => format!("the {name} {value}"),
        (false, false) => value,
    };
    match kind {
        Kind::MissingTimezone => value + ", which has no time zone",
        Kind::EnumCase => value + ", in another letter case",
        _ => value,
    }
}
