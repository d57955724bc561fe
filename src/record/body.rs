//! Tells a provider's body from a bare answer, in a field that may hold either.

use std::sync::LazyLock;

use regex::Regex;

use super::clues::is_clients_message;
use super::profile::ResponseForm;
use super::value::LoggedValue;
use super::{Answer, Call, Outcome, ProviderFault, Reason, layout};
use crate::json::{self, Arena, Node};

/// The call that `value` tells of if it is a body, inline or in a string. `text` is that string.
/// It takes no [`Answer`], since making one of a Parquet struct writes the whole struct out.
#[inline(always)]
pub fn find<'a>(value: Node<'a>, text: Option<&'a str>, form: ResponseForm, arena: &'a Arena) -> Option<Call<'a>> {
    let Some(text) = text else { return if value.is_null() { None } else { layout::read_body(value, arena) } };
    // Most strings are answers, and must not be parsed twice, nor even searched.
    match first_key(text.as_bytes()) {
        Some(key) if form == ResponseForm::Answers && !opens_body(key) => None,
        Some(_) => encoded(text, arena),
        None => printed(text, arena),
    }
}

/// The call that `value` tells of if it is a body; else the answer that it is.
pub fn or_answer<'a>(value: Node<'a>, arena: &'a Arena) -> Result<Call<'a>, Answer<'a>> {
    let text = value.str_in(arena);
    find(value, text, ResponseForm::Unknown, arena).ok_or_else(|| Answer::of_decoded(value, text, arena))
}

pub fn is_body<'a>(value: Node<'a>, arena: &'a Arena) -> bool {
    or_answer(value, arena).is_ok_and(|call| !matches!(call.outcome, Outcome::ProviderError(_)))
}

/// The first answer in `value`, which is a body or that answer itself.
pub fn text_of<'a>(value: Node<'a>, arena: &'a Arena) -> Option<&'a str> {
    or_answer(value, arena).map_or_else(|answer| answer.text, |call| call.outcome.text())
}

/// Reads a tracer's output field, which is blank when nothing was captured.
pub fn output<'a>(value: Node<'a>, arena: &'a Arena) -> Call<'a> {
    if value.is_blank() {
        return Call::not_logged();
    }
    or_answer(value, arena).unwrap_or_else(|answer| Call::of(Outcome::one(answer, arena)))
}

/// Reads a field that only ever holds a provider's body.
pub fn read<'a>(value: Node<'a>, arena: &'a Arena) -> Call<'a> {
    let body = value.decoded(arena);
    if body.is_blank() {
        return Call::not_logged();
    }
    or_answer(body, arena).unwrap_or(Call::of(Outcome::NoOutput(Reason::UnknownBody)))
}

fn pattern(pattern: &str) -> Regex {
    Regex::new(&format!("(?-u){pattern}")).expect("the pattern is a constant")
}

/// Reads JSON in a string. A model could have written a list of text parts or a tool call, so there must also be a
/// key that only a provider or its client writes.
fn encoded<'a>(text: &'a str, arena: &'a Arena) -> Option<Call<'a>> {
    static MARKS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            "\"(?:role|choices|candidates|promptFeedback|prompt_feedback|stop_reason|object|done|error|outputText\
             |generations|kwargs|response_metadata|call_id|summary_text|thinking|tool_use|message_start|citations\
             |finish_reason|finishReason|stopReason|usage|tokenUsage|model_output|sequence_number)\"",
        )
    });
    static SURE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"^\{\s*"id": ?"(?:chatcmpl-|msg_|resp_)|"object": ?"(?:chat\.completion|response)"|"choices": ?\[\s*\{\s*"(?:finish_reason|index)"|"candidates": ?\[\s*\{\s*"content": ?\{|^\{"role": ?"assistant", ?"content": ?"(?:\{\\|```)"#,
        )
    });
    let call = match json::parse_lenient(text, arena) {
        Ok(value) => layout::read_body(value, arena),
        // No server sends a body that does not parse, so the logger has cut it.
        Err(_) => layout::read_stream_text(text, arena).or_else(|| {
            let may_be_body = ["\"id\"", "\"choices\"", "\"candidates\"", "\"role\"", "\"object\""]
                .iter()
                .any(|key| text.contains(key));
            (may_be_body && SURE.is_match(text)).then_some(Call::of(Outcome::NoOutput(Reason::Redacted)))
        }),
    };
    call.filter(|_| MARKS.is_match(text))
}

/// Reads a string that is no JSON object, but may be a stream's text, a client's object as Python prints it, or its error.
#[cold]
fn printed<'a>(text: &'a str, arena: &'a Arena) -> Option<Call<'a>> {
    static REPR: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"(?sx)
            ^\[?(?:\w+\()?\w+=(?u:.)*?\b(?:choices=\[|(?:finish|stop|done)_reason=|candidates=\[|role='assistant'|additional_kwargs=|object='response'|type='text'|usage=\w+\()
            |^\[?\{'(?u:.)*?(?:'finish_?[rR]eason':|'stop_?[rR]eason':|role':\ 'assistant'|'object':\ 'response')
            |^b'(?:\{|```)|^Prediction\(\n
            |^<[\w.]+(?:\ object\ at\ 0x|\ \[\d{3})|^<OpenAIObject|^\[object\ Object\]$"#,
        )
    });
    if ["data:", "event:", ": "].iter().any(|start| text.trim_ascii_start().starts_with(start)) {
        layout::read_stream_text(text, arena)
    } else if text.trim_start_matches('[').starts_with("ERROR")
        || (["Error", "Exception"].iter().any(|start| text.starts_with(start)) && is_clients_message(text))
    {
        // A script may write its exception where the answer would have been.
        let failure = Outcome::failure(&[Node::string(text, arena)], arena);
        matches!(failure, Outcome::ProviderError(error) if error.kind != ProviderFault::Unknown || text == "ERROR")
            .then_some(Call::of(failure))
    } else if text.starts_with("\"{") {
        encoded(json::parse_lenient(text, arena).ok()?.str_in(arena)?, arena)
    } else {
        // Compiling the pattern takes longer than auditing a small log.
        let may_be_repr = text.starts_with(['<', '['])
            || text.starts_with("{'")
            || text.starts_with("b'")
            || text.bytes().take(48).any(|b| b == b'=');
        (may_be_repr && REPR.is_match(text)).then_some(Call::of(Outcome::NoOutput(Reason::Printed)))
    }
}

#[inline]
fn first_key(text: &[u8]) -> Option<&[u8]> {
    let key = match text.strip_prefix(b"{\"") {
        Some(key) => key,
        None => {
            let text = text.trim_ascii_start();
            let object = text.strip_prefix(b"[").unwrap_or(text).trim_ascii_start();
            object.strip_prefix(b"{")?.trim_ascii_start().strip_prefix(b"\"")?
        }
    };
    Some(&key[..memchr::memchr(b'"', key)?])
}

/// The first keys of bodies as servers send them, as clients dump them, and with their keys sorted.
#[inline]
#[rustfmt::skip]
fn opens_body(key: &[u8]) -> bool {
    matches!(
        key,
        b"id" | b"object" | b"model" | b"created" | b"created_at" | b"choices" | b"usage" | b"system_fingerprint"
            | b"service_tier" | b"prompt_filter_results" | b"provider" | b"request_id" | b"_request_id" | b"background"
            | b"status" | b"output" | b"error" | b"status_code" | b"body" | b"headers" | b"metadata"
            | b"type" | b"role" | b"content" | b"container" | b"stop_reason" | b"citations" | b"signature"
            | b"annotations" | b"audio" | b"refusal" | b"tool_calls" | b"function_call" | b"arguments" | b"parts"
            | b"candidates" | b"promptFeedback" | b"prompt_feedback" | b"usageMetadata" | b"usage_metadata"
            | b"modelVersion" | b"model_version" | b"responseId" | b"createTime" | b"create_time"
            | b"sdk_http_response" | b"sdkHttpResponse" | b"automatic_function_calling_history"
            | b"ResponseMetadata" | b"$metadata" | b"metrics" | b"stopReason" | b"inputTextTokenCount" | b"results"
            | b"outputs" | b"amazon-bedrock-guardrailAction" | b"message" | b"response" | b"context" | b"done"
            | b"generations" | b"llm_output" | b"lc" | b"additional_kwargs" | b"finish_reason"
    )
}
