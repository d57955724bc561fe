//! Langfuse's observations, from a blob export or from its API.

use super::Recognizer;
use crate::json::{Arena, Node};
use crate::record::answers::Answers;
use crate::record::ending::Ending;
use crate::record::value::LoggedValue;
use crate::record::{Call, Layout, body};

pub const LAYOUT: Recognizer = Recognizer {
    layout: Some(Layout::Langfuse),
    marks: &["provided_model_name", "project_id", "traceId"],
    columns: &[
        "type",
        "provided_model_name",
        "providedModelName",
        "project_id",
        "trace_id",
        "traceId",
        "level",
        "status_message",
        "statusMessage",
        "usage_details",
        "usageDetails",
        "tool_call_names",
        "name",
        "parent_observation_id",
        "parentObservationId",
        "bookmarked",
        "data_type",
    ],
    read,
};

fn read<'a>(row: Node<'a>, arena: &'a Arena) -> Option<Call<'a>> {
    let has = |key| !row.at(key).is_null();
    let is_observation =
        has("provided_model_name") || (has("trace_id") && has("project_id")) || (has("traceId") && has("startTime"));
    match row.at("type").word() {
        "GENERATION" if is_observation => Some(generation(row, arena)),
        "SPAN" | "EVENT" | "AGENT" | "TOOL" | "CHAIN" | "RETRIEVER" | "EVALUATOR" | "EMBEDDING" | "GUARDRAIL" => {
            is_observation.then(Call::not_a_call)
        }
        // An export also has a folder of traces, which repeat the outputs, and one of scores.
        "" if has("project_id") && (has("bookmarked") || is_observation && has("data_type")) => {
            Some(Call::not_a_call())
        }
        _ => None,
    }
}

fn generation<'a>(row: Node<'a>, arena: &'a Arena) -> Call<'a> {
    let output = row.at("output");
    let mut inner = if output.is_blank() { tool_columns(row, arena) } else { body::output(output, arena) };
    if row.at("level").word() == "ERROR" {
        inner.outcome = inner.outcome.despite(&[row.either("status_message", "statusMessage")], arena);
    }
    let usage = row.either("usage_details", "usageDetails").or_else(|| row.at("usage")).decoded(arena);
    let counts = ["output", "output_reasoning_tokens"].into_iter().filter_map(|key| usage.at(key).count());
    let model = row.either("provided_model_name", "providedModelName").label(arena);
    Call {
        field: "output",
        id: row.at("id").label(arena),
        model: model.or_else(|| row.at("model").label(arena)).or(inner.model),
        time: row.either("start_time", "startTime").time(arena).or(inner.time),
        output_tokens: counts.reduce(u64::saturating_add).or(inner.output_tokens),
        ..inner
    }
}

/// These columns repeat the calls in `output`, so they are read only where an export leaves that out.
fn tool_columns<'a>(row: Node<'a>, arena: &'a Arena) -> Call<'a> {
    let (calls, names) = (row.at("tool_calls").decoded(arena), row.at("tool_call_names").decoded(arena));
    let mut answers = Answers::new(arena);
    for (call, name) in calls.elements().zip(names.elements()) {
        answers.call(name, call.decoded(arena).at("arguments"));
    }
    if answers.has_calls() { Call::of(answers.end(Ending::Unknown)) } else { Call::not_logged() }
}
