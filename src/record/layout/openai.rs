//! OpenAI's Chat Completions, Responses and Batch, and the servers that copy them.

use super::{Bulk, Recognizer, message};
use crate::json::{Arena, Node};
use crate::record::answers::Answers;
use crate::record::ending::Ending;
use crate::record::failure::is_error;
use crate::record::value::LoggedValue;
use crate::record::{Call, Finish, Layout, Outcome, Reason, body};

pub const CHAT: Recognizer =
    Recognizer { layout: Some(Layout::OpenaiChat), marks: &["choices"], columns: &["choices", "object"], read: chat };

pub const CHAT_BULK: Bulk = Bulk {
    beside: "choices.finish_reason",
    unread: &[
        "choices.index",
        "choices.logprobs",
        "choices.content_filter_results",
        "choices.token_ids",
        "choices.message.reasoning_details",
        "choices.message.annotations",
        "choices.message.audio",
        "choices.message.parsed",
        "usage.prompt_tokens",
        "usage.total_tokens",
        "usage.prompt_tokens_details",
        "usage.completion_tokens_details",
        "system_fingerprint",
        "service_tier",
        "prompt_logprobs",
        "prompt_token_ids",
        "prompt_filter_results",
        "timings",
    ],
};

pub const RESPONSES: Recognizer = Recognizer {
    layout: Some(Layout::OpenaiResponses),
    marks: &["object"],
    columns: &["object", "incomplete_details"],
    read: responses,
};

pub const RESPONSES_BULK: Bulk = Bulk {
    beside: "parallel_tool_calls",
    unread: &["instructions", "tools", "text.format", "output.encrypted_content", "output.content.logprobs"],
};

pub const BATCH: Recognizer =
    Recognizer { layout: Some(Layout::OpenaiBatch), marks: &["custom_id"], columns: &[], read: batch };

fn chat<'a>(body: Node<'a>, arena: &'a Arena) -> Option<Call<'a>> {
    let choices = body.at("choices").decoded(arena);
    let first = choices.head();
    let outcome = if first.at("message").is_object() {
        read_choices(choices.elements(), arena)
    } else {
        match body.at("object").word() {
            "chat.completion.chunk" => Outcome::Skipped(Reason::Fragment),
            _ if first.at("delta").is_object() => Outcome::Skipped(Reason::Fragment),
            "chat.completion" if is_error(body.at("error")) => Outcome::failure(&[body.at("error")], arena),
            "chat.completion" | "text_completion" => read_choices(choices.elements(), arena),
            _ if first.at("text").is_string() && first.at("finish_reason").is_string() => {
                read_choices(choices.elements(), arena)
            }
            // Inspect's output of a call that failed.
            _ if choices.is_array()
                && choices.is_empty()
                && body.at("model").is_string()
                && body.get("completion").is_some() =>
            {
                Outcome::NoOutput(Reason::NotLogged)
            }
            _ => return None,
        }
    };
    Some(described(outcome, body, body.at("created"), arena))
}

/// The answers in some choices of a Chat Completions body.
#[inline]
pub fn read_choices<'a>(choices: impl IntoIterator<Item = Node<'a>>, arena: &'a Arena) -> Outcome<'a> {
    let mut answers = Answers::new(arena);
    for choice in choices {
        match choice.at("message") {
            message if message.is_null() => answers.text(choice.at("text")),
            message => message::read(message, &mut answers),
        }
        answers.end_choice(ending(choice));
    }
    answers.outcome()
}

/// Proxies put the provider's reason into OpenAI's words, with loss, and keep the original beside it.
#[inline]
fn ending(choice: Node<'_>) -> Ending {
    let ending = Ending::of(choice.either("finish_reason", "stop_reason"));
    let litellm = choice.at("provider_specific_fields").at("native_finish_reason");
    match Ending::of(litellm) {
        _ if Ending::of(choice.at("native_finish_reason")) == Ending::Malformed => Ending::Malformed,
        Ending::Unknown if litellm.is_blank() || ending != Ending::Finished(Finish::Stop) => ending,
        native => native,
    }
}

fn responses<'a>(body: Node<'a>, arena: &'a Arena) -> Option<Call<'a>> {
    if body.at("object").word() != "response" {
        return None;
    }
    let (output, status) = (body.at("output").decoded(arena), body.at("status").word());
    let outcome = match status {
        "failed" | "cancelled" => Outcome::failure(&[body.at("error")], arena),
        "queued" | "in_progress" => Outcome::Skipped(Reason::Unfinished),
        _ if output.is_array() => {
            let mut answers = Answers::new(arena);
            message::parts(output, &mut answers);
            let cut_short = Ending::of(body.at("incomplete_details").decoded(arena).at("reason"));
            let is_built_in = |item: Node<'_>| !matches!(item.at("type").word(), "reasoning" | "message");
            match body.at("incomplete_details").at("reason").word() {
                "steered" | "max_messages" | "reasoning_deadline_exceeded" => Outcome::Skipped(Reason::Unfinished),
                "" if !answers.has_begun() && output.elements().any(is_built_in) => {
                    Outcome::Skipped(Reason::BuiltInTool)
                }
                _ => answers.end(cut_short.or_else(|| Ending::of_word(status))),
            }
        }
        _ if output.is_null() && !status.is_empty() => Outcome::NoOutput(Reason::NotLogged),
        _ => return None,
    };
    Some(described(outcome, body, body.at("created_at"), arena))
}

#[inline(always)]
fn described<'a>(outcome: Outcome<'a>, body: Node<'a>, time: Node<'a>, arena: &'a Arena) -> Call<'a> {
    Call {
        id: body.at("id").label(arena),
        model: body.at("model").label(arena),
        time: time.time(arena),
        output_tokens: message::output_tokens(body.either("usage", "usage_metadata"), arena),
        ..Call::of(outcome)
    }
}

fn batch<'a>(line: Node<'a>, arena: &'a Arena) -> Option<Call<'a>> {
    let response = line.at("response");
    // A flat record may have a `custom_id` too, and its answer is not worth parsing to learn so.
    let response = if response.word().contains("status_code") { response.decoded(arena) } else { response };
    let (status, inner, error) = (response.at("status_code").count(), response.at("body"), line.at("error"));
    let call = match status {
        None if response.is_null() && error.decoded(arena).at("code").is_string() => {
            Call::of(Outcome::failure(&[error], arena))
        }
        None if inner.at("choices").is_array() => body::read(inner, arena),
        None => return None,
        Some(_) if inner.is_null() && response.get("request_id").is_none() => return None,
        Some(200..300) if is_embedding(inner) => Call::not_a_call(),
        Some(200..300) => body::read(inner, arena),
        Some(_) => Call::of(Outcome::failure(&[response.at("status_code"), inner.decoded(arena)], arena)),
    };
    Some(Call { field: "response.body", id: line.at("custom_id").label(arena), ..call })
}

pub fn is_embedding(body: Node<'_>) -> bool {
    body.at("object").word() == "list" && body.at("data").head().at("object").word() == "embedding"
}
