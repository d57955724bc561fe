//! An assistant's message. Providers and tracers share its shape, and differ only in the names of its parts.

use super::Recognizer;
use crate::json::{Arena, Node};
use crate::record::answers::Answers;
use crate::record::ending::Ending;
use crate::record::value::LoggedValue;
use crate::record::{Answer, Call, Layout};

/// A message on its own, as applications and tracers keep it.
pub const LAYOUT: Recognizer = Recognizer {
    layout: Some(Layout::Message),
    marks: &["role", "call_id", "response_metadata", "lc", "data", "parts"],
    columns: &[
        "type",
        "call_id",
        "name",
        "arguments",
        "content",
        "parts",
        "blocks",
        "function_call",
        "invalid_tool_calls",
        "additional_kwargs",
        "response_metadata",
        "usage_metadata",
        "lc",
        "kwargs",
        "meta.finish_reason",
        "data.type",
        "data.content",
        "data.tool_calls",
        "data.invalid_tool_calls",
        "data.additional_kwargs",
        "data.response_metadata",
    ],
    read: |value, arena| {
        let message = unwrapped(value);
        let mut answers = Answers::new(arena);
        if is_assistant(message) {
            read(message, &mut answers);
        } else if matches!(value.at("type").word(), "function_call" | "custom_tool_call") {
            part(value, &mut answers);
        } else {
            return None;
        }
        Some(Call {
            model: message.at("response_metadata").or_else(|| message).either("model_name", "model").label(arena),
            output_tokens: output_tokens(message.either("usage", "usage_metadata"), arena),
            ..Call::of(answers.end(ending(message)))
        })
    },
};

/// Reads a list of messages, one for each choice, or the parts or items of a single choice.
pub fn read_list<'a>(list: Node<'a>, arena: &'a Arena) -> Option<Call<'a>> {
    let mut answers = Answers::new(arena);
    if is_parts(list) {
        parts(list, &mut answers);
        answers.end_choice(Ending::Unknown);
    } else if !list.is_empty() && list.elements().all(|message| is_assistant(unwrapped(message))) {
        for message in list.elements().map(unwrapped) {
            read(message, &mut answers);
            answers.end_choice(ending(message));
        }
    } else {
        return None;
    }
    Some(Call { layout: Layout::Message, ..Call::of(answers.outcome()) })
}

/// LangChain serialises a message as a call of its constructor, or as its type and its data.
pub fn unwrapped(message: Node<'_>) -> Node<'_> {
    match message.get("data") {
        _ if !message.at("lc").is_null() => message.at("kwargs"),
        Some(data) if data.at("type").word() == "ai" => data,
        _ => message,
    }
}

pub fn is_assistant(message: Node<'_>) -> bool {
    let has_any = |keys: &[&str]| keys.iter().any(|key| !message.at(key).is_null());
    // A null `content` beside an application's own response or error is that record's business.
    // In JavaScript, LangChain gives a message no type, but only a model's has a list of invalid calls.
    (matches!(message.either("role", "type").word(), "assistant" | "model" | "ai" | "AIMessageChunk")
        || message.at("invalid_tool_calls").is_array()
        || (message.at("parts").is_array() && message.at("kind").word() == "response"))
        && (has_any(&["content", "tool_calls", "parts", "blocks", "function_call", "refusal"])
            || message.get("content").is_some() && !has_any(&["response", "output", "completion", "error"]))
}

/// The finish reason that some clients keep with the message.
pub fn ending(message: Node<'_>) -> Ending {
    let of = |holder: Node<'_>| {
        Ending::of(holder.either("finish_reason", "stop_reason").or_else(|| holder.either("stopReason", "done_reason")))
    };
    let metadata = message.either("response_metadata", "meta");
    of(message).or_else(|| of(metadata)).or_else(|| Ending::of(metadata.at("incomplete_details").at("reason")))
}

/// Adds what a message says to the open choice. Its calls may be repeated in several places, and count once.
#[inline]
pub fn read<'a>(message: Node<'a>, answers: &mut Answers<'a>) {
    let extra = message.at("additional_kwargs");
    for holder in [message, extra] {
        if !holder.is_null() && !answers.has_calls() {
            calls_and_refusal(holder, answers);
        }
    }
    if !answers.has_calls() {
        content(message, answers);
        answers.reason(extra.at("reasoning_content"));
    }
}

/// Adds a message's content, which is a text or a list of parts, and the reasoning beside it.
#[inline]
pub fn content<'a>(message: Node<'a>, answers: &mut Answers<'a>) {
    let content = message.either("content", "parts").or_else(|| message.at("blocks"));
    if content.is_array() && (content.is_empty() || content.elements().any(is_part_like)) {
        parts(content, answers);
    } else {
        answers.text(content);
    }
    answers.reason(message.either("reasoning_content", "reasoning").or_else(|| message.at("thinking")));
}

#[inline]
fn calls_and_refusal<'a>(message: Node<'a>, answers: &mut Answers<'a>) {
    if !message.at("refusal").is_blank() {
        answers.refuse();
    }
    if let Some(calls) = message.get("tool_calls") {
        tool_calls(calls, answers);
    }
    // LangChain files here the calls whose arguments did not parse.
    for call in message.at("invalid_tool_calls").elements() {
        let tool = call.at("name").label(answers.arena);
        answers.push(Answer { tool, malformed: true, ..Answer::of(call.at("args"), answers.arena) });
    }
    if let Some(call) = message.get("function_call").filter(|_| !answers.has_calls()) {
        answers.call(call.at("name"), call.at("arguments"));
    }
}

pub fn tool_calls<'a>(calls: Node<'a>, answers: &mut Answers<'a>) {
    for call in calls.decoded(answers.arena).elements() {
        let inner = if call.at("type").word() == "custom" { call.at("custom") } else { call.at("function") };
        // Inspect puts the name under `function`, and the arguments beside it.
        let (call, name) = if inner.is_object() {
            (inner, inner.at("name"))
        } else {
            (call, inner.or_else(|| call.either("name", "toolName")))
        };
        let arguments = call.either("arguments", "args").or_else(|| call.at("input"));
        if call.at("parse_error").is_blank() {
            answers.call(name, arguments);
        } else {
            answers.push(Answer { tool: name.label(answers.arena), malformed: true, ..Answer::default() });
        }
    }
}

/// Whether a value that could as well be an answer is a list of a message's parts.
pub fn is_parts(list: Node<'_>) -> bool {
    let is_known = |part: Node<'_>| match part.at("type").word() {
        "text" | "output_text" => part.at("text").is_string() && part.members().all(is_field_of_text),
        "tool_use" | "server_tool_use" | "function_call" | "custom_tool_call" => part.at("name").is_string(),
        "message" => part.at("role").word() == "assistant",
        "thinking" => part.at("signature").is_string(),
        "reasoning" => part.at("summary").is_array(),
        _ => false,
    };
    // An answer may be a list of typed blocks itself, so text counts only among other known parts.
    let is_telling = |part: Node<'_>| is_known(part) && part.at("type").word() != "text";
    list.head().at("type").is_string() && (list.elements().all(is_known) || list.elements().any(is_telling))
}

fn is_field_of_text((key, value): (&str, Node<'_>)) -> bool {
    value.is_null() || matches!(key, "type" | "text" | "citations" | "annotations" | "logprobs" | "parsed_output")
}

fn is_part_like(part: Node<'_>) -> bool {
    [
        "type",
        "block_type",
        "part_kind",
        "text",
        "toolUse",
        "functionCall",
        "function_call",
        "reasoningContent",
        "tool_call",
    ]
    .iter()
    .any(|key| !part.at(key).is_null())
}

pub fn parts<'a>(list: Node<'a>, answers: &mut Answers<'a>) {
    list.elements().for_each(|each| part(each, answers));
}

/// Reasoning, and tools that the provider ran itself, are no part of the answer.
fn part<'a>(part: Node<'a>, answers: &mut Answers<'a>) {
    match part.either("type", "block_type").or_else(|| part.at("part_kind")).word() {
        "text" | "output_text" => answers.text(part.either("text", "content")),
        "tool_use" | "custom_tool_call" => answers.call(part.at("name"), part.at("input")),
        "function_call" | "tool_call" => answers.call(
            part.either("name", "tool_name"),
            part.either("arguments", "args").or_else(|| part.either("input", "tool_kwargs")),
        ),
        "incomplete_tool_use" => answers.call(part.at("name"), part.at("partial_json")),
        "thinking" | "reasoning" => {
            answers.reason(part.either("thinking", "reasoning").or_else(|| part.either("text", "content")));
            part.at("content").elements().for_each(|piece| answers.reason(piece.at("text")));
        }
        "tool-call" if part.at("providerExecuted").as_bool() != Some(true) => {
            answers.call(part.either("toolName", "tool_name"), part.either("input", "args"))
        }
        "refusal" => answers.refuse(),
        "message" if matches!(part.at("phase").word(), "" | "final_answer") => parts(part.at("content"), answers),
        "" if part.is_string() => answers.text(part),
        "" => untyped_part(part, answers),
        _ => {}
    }
}

/// In Gemini's, Bedrock's and Haystack's parts, the key tells the kind.
fn untyped_part<'a>(part: Node<'a>, answers: &mut Answers<'a>) {
    let (function, tool) = (part.either("functionCall", "function_call"), part.at("toolUse"));
    if !function.is_blank() {
        // Protobuf leaves out arguments that are empty.
        let arguments = function.at("args").or_else(|| Node::string("{}", answers.arena));
        answers.call(function.at("name"), arguments);
    } else if let Some(call) = part.get("tool_call").filter(|call| !call.is_blank()) {
        answers.call(call.at("tool_name"), call.at("arguments"));
    } else if !tool.is_blank() {
        if tool.at("type").word() != "server_tool_use" {
            answers.call(tool.at("name"), tool.at("input"));
        }
    } else if part.at("thought").as_bool() == Some(true) {
        answers.reason(part.at("text"));
    } else {
        answers.reason(part.at("reasoningContent").at("reasoningText").at("text"));
        answers.text(part.at("text"));
        part.at("citationsContent").at("content").elements().for_each(|cited| answers.text(cited.at("text")));
    }
}

/// The output tokens of a `usage` object.
#[inline]
pub fn output_tokens<'a>(usage: Node<'a>, arena: &'a Arena) -> Option<u64> {
    let usage = usage.decoded(arena);
    usage
        .either("completion_tokens", "output_tokens")
        .or_else(|| usage.either("outputTokens", "completionTokens"))
        .count()
}
