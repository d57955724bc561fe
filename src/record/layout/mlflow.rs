//! MLflow's traces, each of which holds its spans: from `Trace.to_dict`, or a row of `search_traces`.

use super::span;
use crate::json::{Arena, Node};
use crate::record::value::LoggedValue;
use crate::record::{Call, Outcome};

/// The keys under which a trace keeps its spans.
pub const MARKS: [&str; 2] = ["spans", "data"];

/// The model calls of a trace; `None` if `record` is no trace.
pub fn read<'a>(record: Node<'a>, arena: &'a Arena) -> Option<Vec<Call<'a>>> {
    let data = || record.get("info").map_or(Node::NULL, |_| record.at("data").decoded(arena));
    let spans = record.at("spans").decoded(arena).or_else(|| data().at("spans"));
    let attributes = spans.head().at("attributes");
    attributes.get("mlflow.traceRequestId").or_else(|| attributes.get("mlflow.spanType"))?;
    let read = |span| span::read(span, arena).map(|call| Call { record: span, ..call });
    let calls: Vec<_> =
        spans.elements().filter_map(read).filter(|it| !matches!(it.outcome, Outcome::Skipped(_))).collect();
    // A framework's span and that of the client within it tell of one call.
    let parents: std::collections::HashSet<_> =
        calls.iter().filter_map(|it| span::parent_id(it.record, arena)).collect();
    let is_outer = |call: &Call<'a>| span::own_id(call.record, arena).is_some_and(|id| parents.contains(id));
    Some(calls.iter().filter(|call| !is_outer(call)).copied().collect())
}
