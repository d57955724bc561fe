//! How each API continues a conversation with a rejected turn and the feedback on it.

use serde_json::{Value, json};

use super::pending::Obstacle;
use super::request::{Body, to_value};
use super::turn::Turn;
use crate::json::{Arena, Node};
use crate::record::Layout;
use crate::record::Value as _;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Endpoint {
    Chat,
    Responses,
    Anthropic,
}

/// The layouts whose calls were made to one of these APIs, or may have been.
pub const LAYOUTS: [Layout; 7] = [
    Layout::OpenaiChat,
    Layout::OpenaiResponses,
    Layout::OpenaiBatch,
    Layout::AnthropicMessages,
    Layout::AnthropicBatch,
    Layout::Message,
    Layout::Flat,
];

impl Endpoint {
    /// The API that `request` was sent to. Where a log has no provider's body, only the request can tell.
    pub fn of(layout: Layout, request: &Body) -> Result<Endpoint, Obstacle> {
        if request.contains_key("contents") {
            return Err(Obstacle::Layout(Layout::Gemini));
        }
        request.get("model").ok_or(Obstacle::NoRequest)?;
        if !request.get("messages").is_some_and(Value::is_array) {
            return request.contains_key("input").then_some(Endpoint::Responses).ok_or(Obstacle::NoRequest);
        }
        let is_claude = request.get("model").and_then(Value::as_str).is_some_and(|model| model.starts_with("claude"));
        let is_anthropic = match layout {
            Layout::Flat | Layout::Message => {
                let has_system_turn = request["messages"][0]["role"] == "system";
                request.contains_key("system") || (is_claude && request.contains_key("max_tokens") && !has_system_turn)
            }
            _ => matches!(layout, Layout::AnthropicMessages | Layout::AnthropicBatch),
        };
        Ok(if is_anthropic { Endpoint::Anthropic } else { Endpoint::Chat })
    }

    pub fn url(self) -> &'static str {
        match self {
            Endpoint::Chat => "/v1/chat/completions",
            Endpoint::Responses => "/v1/responses",
            Endpoint::Anthropic => "/v1/messages/batches",
        }
    }

    pub fn append<'a>(self, request: &mut Body, turn: &Turn<'a>, arena: &'a Arena) {
        let (key, added) = match self {
            Endpoint::Chat => ("messages", chat(turn, arena)),
            Endpoint::Responses => ("input", responses(turn, arena)),
            Endpoint::Anthropic => ("messages", anthropic(turn, arena)),
        };
        let mut conversation = match request.get_mut(key).map(Value::take).unwrap_or_default() {
            Value::Array(earlier) => earlier,
            prompt => vec![said("user", prompt)],
        };
        // Applications often log their list of messages after adding the answer to it.
        if let (Some(last), Some(judged)) = (conversation.last(), turn.text())
            && last["role"] == "assistant"
            && last["content"] == judged.text()
        {
            conversation.pop();
        }
        conversation.extend(added);
        request.insert(key.into(), conversation.into());
    }

    /// Doubles the token limit. A request without one met the server's, which is what was `used`.
    /// Gives whether there was anything to double.
    pub fn lengthen(self, request: &mut Body, used: Option<u64>) -> bool {
        let keys: &[&str] = match self {
            Endpoint::Chat => &["max_completion_tokens", "max_tokens"],
            Endpoint::Responses => &["max_output_tokens"],
            Endpoint::Anthropic => &["max_tokens"],
        };
        let stated = keys.iter().find_map(|&key| Some((key, request.get(key)?.as_f64()? as u64)));
        let Some((key, limit)) = stated.or(used.map(|used| (keys[0], used))).filter(|&(_, limit)| limit > 0) else {
            return false;
        };
        request.insert(key.into(), limit.saturating_mul(2).into());
        true
    }
}

fn said(role: &str, content: impl Into<Value>) -> Value {
    json!({"role": role, "content": content.into()})
}

fn chat<'a>(turn: &Turn<'a>, arena: &'a Arena) -> Vec<Value> {
    let first = &turn.answers[0];
    if turn.text().is_some() {
        let text = first.answer.text.or_else(|| turn.message.at("refusal").str_in(arena));
        return vec![said("assistant", text.unwrap_or_default()), said("user", &*first.feedback)];
    }
    let logged: Vec<_> = turn.message.at("tool_calls").decoded(arena).elements().collect();
    if logged.is_empty() && !turn.message.at("function_call").is_blank() {
        let name = first.answer.tool;
        return vec![
            json!({"role": "assistant", "content": null, "function_call": {"name": name, "arguments": first.text()}}),
            json!({"role": "function", "name": name, "content": first.feedback}),
        ];
    }
    let (mut calls, mut results) = (Vec::new(), Vec::new());
    for (id, logged, judged) in turn.calls(logged, "id") {
        let (name, text) = (judged.answer.tool, judged.text());
        calls.push(match logged.at("type").word() {
            "custom" => json!({"id": id, "type": "custom", "custom": {"name": name, "input": text}}),
            _ => json!({"id": id, "type": "function", "function": {"name": name, "arguments": text}}),
        });
        results.push(json!({"role": "tool", "tool_call_id": id, "content": judged.feedback}));
    }
    let prose = turn.message.at("content").str_in(arena);
    [json!({"role": "assistant", "content": prose, "tool_calls": calls})].into_iter().chain(results).collect()
}

/// Items go back without their own ids, which would call for the reasoning items before them.
fn responses<'a>(turn: &Turn<'a>, arena: &'a Arena) -> Vec<Value> {
    if let Some(judged) = turn.text() {
        return vec![said("assistant", judged.text()), said("user", &*judged.feedback)];
    }
    let is_call = |item: &Node<'_>| matches!(item.at("type").word(), "function_call" | "custom_tool_call");
    let logged = turn.message.at("output").decoded(arena).elements().filter(is_call).collect();
    let (mut calls, mut results) = (Vec::new(), Vec::new());
    for (id, logged, judged) in turn.calls(logged, "call_id") {
        let (kind, key) = match logged.at("type").word() {
            "custom_tool_call" => ("custom_tool_call", "input"),
            _ => ("function_call", "arguments"),
        };
        calls.push(json!({"type": kind, "call_id": id, "name": judged.answer.tool, key: judged.text()}));
        results.push(json!({"type": format!("{kind}_output"), "call_id": id, "output": judged.feedback}));
    }
    calls.into_iter().chain(results).collect()
}

fn anthropic<'a>(turn: &Turn<'a>, arena: &'a Arena) -> Vec<Value> {
    if let Some(judged) = turn.text() {
        // The API refuses a blank turn, and joins the two user turns that are left.
        let answer = (!judged.text().trim().is_empty()).then(|| said("assistant", judged.text()));
        return answer.into_iter().chain([said("user", &*judged.feedback)]).collect();
    }
    let blocks = turn.message.at("content").decoded(arena).elements();
    let (logged, others): (Vec<_>, Vec<_>) = blocks.partition(|block| block.at("type").word() == "tool_use");
    // Thinking must come back unchanged with the calls that it led to.
    let mut content: Vec<_> = others.into_iter().filter_map(|block| returned(block, arena)).collect();
    let mut results = Vec::new();
    for (id, _, judged) in turn.calls(logged, "id") {
        let input = crate::json::parse_lenient(judged.text(), arena).ok().filter(|input| input.is_object());
        let input = input.map_or_else(|| json!({}), to_value);
        content.push(json!({"type": "tool_use", "id": id, "name": judged.answer.tool, "input": input}));
        results.push(json!({
            "type": "tool_result", "tool_use_id": id, "content": judged.feedback, "is_error": judged.error.is_some(),
        }));
    }
    vec![said("assistant", content), said("user", results)]
}

/// A block of a response as a request takes it back, without what clients add when they dump it.
fn returned<'a>(block: Node<'a>, arena: &'a Arena) -> Option<Value> {
    if block.at("type").word() == "text" {
        let text = block.at("text").str_in(arena).filter(|text| !text.trim().is_empty())?;
        return Some(json!({"type": "text", "text": text}));
    }
    Some(block.members().filter(|(_, value)| !value.is_null()).map(|(key, value)| (key, to_value(value))).collect())
}
