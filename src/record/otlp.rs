//! OTLP's JSON encoding: batches of spans and of log events.

use super::value::LoggedValue;
use crate::json::{Arena, Node};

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
