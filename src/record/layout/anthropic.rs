//! Anthropic's Messages and Message Batches.

use super::{Bulk, Recognizer, bedrock, message};
use crate::json::{Arena, Node};
use crate::record::answers::Answers;
use crate::record::ending::Ending;
use crate::record::value::LoggedValue;
use crate::record::{Call, Layout, Outcome, body};

pub const MESSAGES: Recognizer = Recognizer {
    layout: Some(Layout::AnthropicMessages),
    marks: &["stop_reason", "type"],
    columns: &["type", "content", "incomplete_content", "usage_metadata", bedrock::GUARDRAIL],
    read: messages,
};

pub const BULK: Bulk = Bulk { beside: "stop_sequence", unread: &["content.data", "content.signature"] };

pub const BATCH: Recognizer =
    Recognizer { layout: Some(Layout::AnthropicBatch), marks: &["custom_id"], columns: &["result"], read: batch };

fn messages<'a>(body: Node<'a>, arena: &'a Arena) -> Option<Call<'a>> {
    let (stop_reason, usage) = (body.at("stop_reason"), body.either("usage", "usage_metadata"));
    let is_message = body.at("type").word() == "message";
    if stop_reason.is_null() && (!is_message || usage.is_null()) {
        return None;
    }
    // Where the API's own `type` is there, `content` is a list, even if a column stores it as a string.
    let content = if is_message { body.at("content").decoded(arena) } else { body.at("content") };
    let is_blocks = |list: Node<'_>| list.head().at("type").word() == "text" && list.head().at("text").is_string();
    let mut answers = Answers::new(arena);
    if content.is_array() && (is_blocks(content) || message::is_parts(content) || (is_message && content.is_empty())) {
        message::parts(content, &mut answers);
    } else if message::is_assistant(body) {
        message::read(body, &mut answers);
    } else {
        return None;
    }
    message::parts(body.at("incomplete_content").decoded(arena), &mut answers);
    Some(Call {
        id: body.at("id").label(arena),
        model: body.at("model").label(arena),
        output_tokens: message::output_tokens(usage, arena),
        ..Call::of(answers.end(bedrock::guardrail(body).or_else(|| Ending::of(stop_reason))))
    })
}

fn batch<'a>(line: Node<'a>, arena: &'a Arena) -> Option<Call<'a>> {
    let result = line.at("result").decoded(arena);
    let call = match result.at("type").word() {
        "succeeded" => body::read(result.get("message")?, arena),
        "errored" | "canceled" | "expired" => Call::of(Outcome::failure(&[result], arena)),
        _ => return None,
    };
    Some(Call { field: "result.message", id: line.at("custom_id").label(arena), ..call })
}
