//! OTLP's JSON encoding: batches of spans, and attributes as lists of typed values.

use std::fmt::{self, Write};

use bumpalo::collections::String;

use super::value::Value;
use crate::json::{self, Arena, Node};

/// The keys that lead from a batch to its spans or events, and whether they are events.
const BATCHES: [([&str; 3], bool); 3] = [
    (["resourceSpans", "scopeSpans", "spans"], false),
    (["resource_spans", "scope_spans", "spans"], false),
    (["resourceLogs", "scopeLogs", "logRecords"], true),
];

#[inline]
pub fn is_batch(record: Node<'_>) -> bool {
    let [([spans, ..], _), ([snake_case_spans, ..], _), ([logs, ..], _)] = BATCHES;
    !(record.at(spans).is_null() && record.at(snake_case_spans).is_null() && record.at(logs).is_null())
}

pub fn is_batch_column(name: &str) -> bool {
    BATCHES.iter().any(|([resources, ..], _)| *resources == name)
}

/// The items of a batch, each with whether it is a log event rather than a span.
pub fn items<'a>(batch: Node<'a>, arena: &'a Arena) -> impl Iterator<Item = (Node<'a>, bool)> {
    BATCHES.into_iter().flat_map(move |([resources, scopes, items], is_event)| {
        let resources = batch.at(resources).decoded(arena).elements();
        let scopes = resources.flat_map(move |resource| resource.at(scopes).elements());
        scopes.flat_map(move |scope| scope.at(items).elements()).map(move |item| (item, is_event))
    })
}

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
        match wrapped.members().find(|(_, value)| !value.is_null()) {
            Some(("intValue" | "int_value", digits)) if digits.word().parse::<i64>().is_ok() => {
                Wrapped::Digits(digits.word())
            }
            Some(("arrayValue" | "array_value", list)) => Wrapped::List(list.at("values")),
            Some(("kvlistValue" | "kvlist_value", map)) => Wrapped::Map(map.at("values")),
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
                json::write_compact(out, entry.at("key"))?;
                out.push(':');
                write_plain(out, entry.at("value"))?;
            }
            out.write_char('}')
        }
    }
}
