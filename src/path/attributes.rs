//! OTLP's attributes: a list of keys and typed values that stands for an object.

use std::fmt::{self, Write};

use bumpalo::collections::String;

use crate::json::{self, Arena, Node};

/// The keys of a list of `{key, value}`, with their values still wrapped.
pub fn attributes(list: Node<'_>) -> impl Iterator<Item = (&str, Node<'_>)> {
    list.elements().filter_map(|attribute| Some((attribute.get("key")?.plain_str()?, attribute.get("value")?)))
}

/// The plain JSON value that a wrapped one stands for. Any other value is left as it is.
pub fn plain<'a>(wrapped: Node<'a>, arena: &'a Arena) -> Node<'a> {
    match Wrapped::of(wrapped) {
        Wrapped::Plain(value) => value,
        _ => {
            let mut text = String::new_in(arena);
            let written = write_plain(&mut text, wrapped);
            written.ok().and_then(|()| json::parse_lenient(text.into_bump_str(), arena).ok()).unwrap_or(Node::NULL)
        }
    }
}

enum Wrapped<'a> {
    Plain(Node<'a>),
    /// An integer, which protobuf writes as a string.
    Digits(&'a str),
    List(Node<'a>),
    Map(Node<'a>),
}

impl<'a> Wrapped<'a> {
    fn of(wrapped: Node<'a>) -> Self {
        let values = |holder: Node<'a>| holder.get("values").unwrap_or(Node::NULL);
        match wrapped.members().find(|(_, value)| !value.is_null()) {
            Some(("intValue" | "int_value", digits)) if digits.source().parse::<i64>().is_ok() => {
                Wrapped::Digits(digits.source())
            }
            Some(("arrayValue" | "array_value", list)) => Wrapped::List(values(list)),
            Some(("kvlistValue" | "kvlist_value", map)) => Wrapped::Map(values(map)),
            Some((kind, value)) if kind.ends_with("Value") || kind.ends_with("_value") => Wrapped::Plain(value),
            None if wrapped.is_object() => Wrapped::Plain(Node::NULL),
            _ => Wrapped::Plain(wrapped),
        }
    }
}

fn write_plain(out: &mut String<'_>, wrapped: Node<'_>) -> fmt::Result {
    match Wrapped::of(wrapped) {
        Wrapped::Plain(value) => json::write_compact(out, value),
        Wrapped::Digits(digits) => out.write_str(digits),
        Wrapped::List(values) => {
            out.push('[');
            for (index, value) in values.elements().enumerate() {
                out.push_str(if index == 0 { "" } else { "," });
                write_plain(out, value)?;
            }
            out.write_char(']')
        }
        Wrapped::Map(entries) => {
            out.push('{');
            for (index, entry) in entries.elements().enumerate() {
                out.push_str(if index == 0 { "" } else { "," });
                json::write_compact(out, entry.get("key").unwrap_or(Node::NULL))?;
                out.push(':');
                write_plain(out, entry.get("value").unwrap_or(Node::NULL))?;
            }
            out.write_char('}')
        }
    }
}
