//! A rejected turn and the feedback on it, as the messages of each API.

use serde_json::{Value, json};

use super::request::to_value;
use super::turn::JudgedTurn;
use crate::json::{Arena, Node};
use crate::record::LoggedValue as _;

pub fn said(role: &str, content: impl Into<Value>) -> Value {
    json!({"role": role, "content": content.into()})
}

/// `item`, with a member for `logged` unless that is null.
fn with(mut item: Value, key: &str, logged: Node<'_>) -> Value {
    if !logged.is_null() {
        item[key] = to_value(logged);
    }
    item
}

pub fn chat<'a>(turn: &JudgedTurn<'a>, arena: &'a Arena) -> Vec<Value> {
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

/// Items go back without their ids, since the API takes an item with an id only after its reasoning item.
pub fn responses<'a>(turn: &JudgedTurn<'a>, arena: &'a Arena) -> Vec<Value> {
    let items = || turn.message.at("output").decoded(arena).elements();
    if let Some(judged) = turn.text() {
        let phase = items().map(|item| item.at("phase")).filter(|phase| phase.is_string()).last();
        let answer = with(said("assistant", judged.text()), "phase", phase.unwrap_or(Node::NULL));
        return vec![answer, said("user", &*judged.feedback)];
    }
    let is_call = |item: &Node<'_>| matches!(item.at("type").word(), "function_call" | "custom_tool_call");
    let logged = items().filter(is_call).collect();
    let (mut calls, mut results) = (Vec::new(), Vec::new());
    for (id, logged, judged) in turn.calls(logged, "call_id") {
        let (kind, key) = match logged.at("type").word() {
            "custom_tool_call" => ("custom_tool_call", "input"),
            _ => ("function_call", "arguments"),
        };
        let call = json!({"type": kind, "call_id": id, "name": judged.answer.tool, key: judged.text()});
        calls.push(with(call, "namespace", logged.at("namespace")));
        results.push(json!({"type": format!("{kind}_output"), "call_id": id, "output": judged.feedback}));
    }
    calls.into_iter().chain(results).collect()
}

pub fn anthropic<'a>(turn: &JudgedTurn<'a>, arena: &'a Arena) -> Vec<Value> {
    if let Some(judged) = turn.text() {
        // The API refuses a blank turn, and joins the two user turns that are left.
        let answer = (!judged.text().trim().is_empty()).then(|| said("assistant", judged.text()));
        return answer.into_iter().chain([said("user", &*judged.feedback)]).collect();
    }
    let blocks = || turn.message.at("content").decoded(arena).elements();
    let is_call = |block: &Node<'_>| block.at("type").word() == "tool_use";
    let (mut calls, mut results) = (Vec::new(), Vec::new());
    for (id, logged, judged) in turn.calls(blocks().filter(is_call).collect(), "id") {
        let input = crate::json::parse_lenient(judged.text(), arena).ok().filter(|input| input.is_object());
        let input = input.map_or_else(|| json!({}), to_value);
        let call = json!({"type": "tool_use", "id": id, "name": judged.answer.tool, "input": input});
        calls.push(with(call, "toolset_name", logged.at("toolset_name")));
        results.push(json!({
            "type": "tool_result", "tool_use_id": id, "content": judged.feedback, "is_error": judged.error.is_some(),
        }));
    }
    // The API refuses thinking that was changed or moved, so each call goes back where it stood.
    let mut calls = calls.into_iter();
    let mut content: Vec<_> =
        blocks().filter_map(|block| if is_call(&block) { calls.next() } else { returned(block, arena) }).collect();
    content.extend(calls);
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
