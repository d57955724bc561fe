//! Tells a provider's body from a bare answer, in a field that may hold either.

use std::sync::LazyLock;

use regex::Regex;

use super::value::Value;
use super::{Answer, Call, Outcome, layout};
use crate::json::{self, Arena, Node};

/// The call that `value` tells of if it is a body, inline or as a JSON string; else the answer that it is.
#[inline(always)]
pub fn or_answer<'a>(value: Node<'a>, arena: &'a Arena) -> Result<Call<'a>, Answer<'a>> {
    let Some(text) = value.str_in(arena) else {
        return layout::read_body(value, arena).ok_or_else(|| Answer::of(value, arena));
    };
    if first_key(text.as_bytes()).is_some_and(opens_body)
        && let Some(call) = encoded(text, arena)
    {
        return Ok(call);
    }
    Err(Answer { text: Some(text), ..Answer::default() })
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
    layout::read_body(body, arena).unwrap_or(Call::of(Outcome::NoOutput(super::Reason::UnknownBody)))
}

/// Most strings are answers, and must not be parsed twice. A body not only opens with a key that some
/// provider or client writes first, but also holds one that a layout is known by.
fn encoded<'a>(text: &'a str, arena: &'a Arena) -> Option<Call<'a>> {
    static MARKS: LazyLock<Regex> = LazyLock::new(|| {
        let marks = "role|choices|candidates|promptFeedback|prompt_feedback|stop_reason|object|done|error|outputText\
                     |generations|kwargs|response_metadata|call_id|summary_text|thinking|tool_use\
                     |message_start|citations";
        Regex::new(&format!("\"(?:{marks})\"")).expect("the pattern is a list of words")
    });
    if !MARKS.is_match(text) {
        return None;
    }
    layout::read_body(json::parse_lenient(text, arena).ok()?, arena)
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
