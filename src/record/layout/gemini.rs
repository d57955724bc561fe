//! Gemini's responses, as REST sends them and as the Python clients dump them, and its two batch services.

use super::{Bulk, Recognizer, message};
use crate::json::{Arena, Node};
use crate::record::answers::Answers;
use crate::record::ending::Ending;
use crate::record::value::LoggedValue;
use crate::record::{Call, Finish, Layout, Outcome, ProviderError, ProviderFault, body};

pub const LAYOUT: Recognizer = Recognizer {
    layout: Some(Layout::Gemini),
    marks: &["candidates", "promptFeedback", "prompt_feedback"],
    columns: &[
        "candidates",
        "promptFeedback",
        "prompt_feedback",
        "responseId",
        "response_id",
        "modelVersion",
        "model_version",
        "createTime",
        "create_time",
        "usageMetadata",
        "usage_metadata",
    ],
    read: response,
};

/// The Interactions API.
pub const INTERACTION: Recognizer =
    Recognizer { layout: Some(Layout::Gemini), marks: &["steps"], columns: &["steps"], read: interaction };

pub const BULK: Bulk = Bulk {
    beside: "candidates.content.parts",
    unread: &[
        "automatic_function_calling_history",
        "sdk_http_response",
        "candidates.logprobsResult",
        "candidates.logprobs_result",
        "candidates.groundingMetadata",
        "candidates.grounding_metadata",
        "candidates.content.parts.thoughtSignature",
        "candidates.content.parts.thought_signature",
        "candidates.content.parts.inlineData",
        "candidates.content.parts.inline_data",
    ],
};

pub const BATCH: Recognizer =
    Recognizer { layout: Some(Layout::GeminiBatch), marks: &["key"], columns: &["key"], read: batch };

pub const VERTEX_BATCH: Recognizer = Recognizer {
    layout: Some(Layout::VertexBatch),
    marks: &["processed_time"],
    columns: &["processed_time", "key"],
    read: vertex_batch,
};

/// The finish reasons by their numbers, which the protobuf client writes.
const REASONS: [&str; 11] = [
    "",
    "STOP",
    "MAX_TOKENS",
    "SAFETY",
    "RECITATION",
    "OTHER",
    "LANGUAGE",
    "BLOCKLIST",
    "PROHIBITED_CONTENT",
    "SPII",
    "MALFORMED_FUNCTION_CALL",
];

fn response<'a>(body: Node<'a>, arena: &'a Arena) -> Option<Call<'a>> {
    let candidates = body.at("candidates").decoded(arena);
    let usage = body.either("usageMetadata", "usage_metadata").decoded(arena);
    let first = candidates.head();
    let mut answers = Answers::new(arena);
    if first.at("content").at("parts").is_array() || !first.either("finishReason", "finish_reason").is_null() {
        for candidate in candidates.elements() {
            message::parts(candidate.at("content").at("parts"), &mut answers);
            answers.end_choice(ending(candidate.either("finishReason", "finish_reason")));
        }
    } else if is_blocked(body.either("promptFeedback", "prompt_feedback").decoded(arena)) {
        answers.end_choice(Ending::Finished(Finish::Filter));
    } else if usage.is_null() {
        return None;
    } else if first.is_object() {
        answers.end_choice(Ending::Unknown);
    }
    Some(Call {
        id: body.either("responseId", "response_id").label(arena),
        model: body.either("modelVersion", "model_version").label(arena),
        time: body.either("createTime", "create_time").time(arena),
        output_tokens: output_tokens(body, arena),
        ..Call::of(answers.outcome())
    })
}

pub fn output_tokens<'a>(body: Node<'a>, arena: &'a Arena) -> Option<u64> {
    let usage = body.either("usageMetadata", "usage_metadata").decoded(arena);
    let said = usage.either("candidatesTokenCount", "candidates_token_count").count();
    let thought = usage.either("thoughtsTokenCount", "thoughts_token_count").count();
    said.into_iter().chain(thought).reduce(u64::saturating_add)
}

fn interaction<'a>(body: Node<'a>, arena: &'a Arena) -> Option<Call<'a>> {
    let (steps, status) = (body.at("steps").elements().collect::<Vec<_>>(), body.at("status").word());
    let is = |step: &Node<'_>, kinds: &[&str]| kinds.contains(&step.at("type").word());
    if status.is_empty()
        || body.at("model").is_null()
        || !steps.iter().any(|step| is(step, &["model_output", "function_call"]))
    {
        return None;
    }
    let mut answers = Answers::new(arena);
    // The steps may begin with the earlier turns of the conversation.
    for step in steps.rsplit(|step| is(step, &["user_input", "function_result"])).next()? {
        match step.at("type").word() {
            "model_output" => message::parts(step.at("content"), &mut answers),
            "function_call" => answers.call(step.at("name"), step.at("arguments")),
            _ => {}
        }
    }
    let ending = match status {
        "incomplete" => Ending::Finished(Finish::Length),
        "in_progress" => Ending::Paused,
        "failed" | "cancelled" => Ending::Failed,
        _ => Ending::of_word(status),
    };
    Some(Call {
        id: body.at("id").label(arena),
        model: body.at("model").label(arena),
        time: body.at("created").time(arena),
        output_tokens: body.at("usage").at("total_output_tokens").count(),
        ..Call::of(answers.end(ending))
    })
}

pub fn ending(reason: Node<'_>) -> Ending {
    match reason.count() {
        Some(number) => REASONS.get(number as usize).map_or(Ending::Unknown, |word| Ending::of_word(word)),
        None => Ending::of(reason),
    }
}

fn is_blocked(feedback: Node<'_>) -> bool {
    let reason = feedback.either("blockReason", "block_reason");
    !reason.is_blank() && reason.as_i64() != Some(0)
}

fn batch<'a>(line: Node<'a>, arena: &'a Arena) -> Option<Call<'a>> {
    let (body, error) = (line.at("response"), line.at("error"));
    let call = if body.is_null() && error.at("code").is_number() {
        Call::of(batch_failure(error, arena))
    } else {
        response(if body.word().contains("andidates") { body.decoded(arena) } else { body }, arena)?
    };
    Some(Call { field: "response", id: line.at("key").label(arena), ..call })
}

/// A batch gives gRPC's codes, where the API itself gives HTTP's.
fn batch_failure<'a>(error: Node<'a>, arena: &'a Arena) -> Outcome<'a> {
    let kind = match error.at("code").as_i64() {
        Some(8) => ProviderFault::Throttling,
        Some(3 | 5 | 7 | 9 | 11 | 16) => ProviderFault::Request,
        Some(4 | 10 | 13 | 14 | 15) => ProviderFault::Server,
        _ => return Outcome::failure(&[error], arena),
    };
    Outcome::ProviderError(ProviderError { kind, status: None })
}

fn vertex_batch<'a>(line: Node<'a>, arena: &'a Arena) -> Option<Call<'a>> {
    let (status, response) = (line.get("status")?, line.at("response"));
    let inner = match body::or_answer(response, arena) {
        Ok(call) => call,
        Err(_) if !response.decoded(arena).is_blank() => return None,
        Err(_) if status.is_blank() => Call::not_logged(),
        Err(_) => Call::of(Outcome::failure(&[status], arena)),
    };
    Some(Call {
        field: "response",
        id: line.either("custom_id", "key").or_else(|| line.at("id")).label(arena).or(inner.id),
        time: line.at("processed_time").time(arena).or(inner.time),
        ..inner
    })
}
