//! LiteLLM's `StandardLoggingPayload`.

use super::Recognizer;
use crate::json::{Arena, Node};
use crate::record::value::LoggedValue;
use crate::record::{Answer, Call, Layout, Outcome, Reason, body};

pub const LAYOUT: Recognizer = Recognizer {
    layout: Some(Layout::Litellm),
    marks: &["call_type"],
    columns: &["call_type", "error_str", "error_information.error_code", "error_information.error_class"],
    read,
};

/// Words of the call types in which no model writes text.
const OTHER_CALLS: [&str; 16] = [
    "embedding",
    "image",
    "speech",
    "transcription",
    "moderation",
    "rerank",
    "search",
    "ocr",
    "file",
    "batch",
    "mcp",
    "video",
    // These fetch or drop a response that an earlier call made.
    "get_responses",
    "delete_responses",
    "cancel_responses",
    "input_items",
];

fn read<'a>(payload: Node<'a>, arena: &'a Arena) -> Option<Call<'a>> {
    let time = payload.at("startTime").time(arena)?;
    let (call_type, response) = (payload.at("call_type").word(), payload.at("response"));
    let mut inner = if !call_type.ends_with("completion") && OTHER_CALLS.iter().any(|word| call_type.contains(word)) {
        Call::not_a_call()
    } else if is_withheld(response) {
        Call::of(Outcome::NoOutput(Reason::Redacted))
    } else if response.is_string() && response.word() != "{}" {
        body::output(response, arena)
    } else {
        body::read(response, arena)
    };
    let is_cut = |answer: &Answer<'_>| answer.text.is_some_and(|text| text.contains("litellm_truncated"));
    if inner.outcome.answers().iter().any(is_cut) {
        inner.outcome = Outcome::NoOutput(Reason::Redacted);
    }
    let failed = payload.at("status").word() == "failure" && !matches!(inner.outcome, Outcome::Skipped(_));
    let error = [payload.at("error_information"), payload.at("error_str")];
    Some(Call {
        outcome: if failed { inner.outcome.despite(&error, arena) } else { inner.outcome },
        field: "response",
        id: payload.at("id").label(arena).or(inner.id),
        model: payload.at("model").label(arena).or(inner.model),
        time: Some(time),
        output_tokens: payload.at("completion_tokens").count().or(inner.output_tokens),
        ..inner
    })
}

fn is_withheld(response: Node<'_>) -> bool {
    response.word().contains("truncated by litellm") || response.at("text").word() == "redacted-by-litellm"
}
