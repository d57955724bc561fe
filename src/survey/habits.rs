//! What a logger does to every answer: wraps it, cuts it, or keeps it apart from its span.

use std::collections::BTreeSet;

use super::looks_like_json;
use crate::json::{self, Arena, Node};
use crate::record::names::{self, Role};
use crate::record::{Answer, Call, Ending, Finish, Layout, Origin, OtelOutput, ResponseForm, Value, Wrapper};

/// The text of an answer that was found by its field's name alone, with no provider's word that a model wrote it.
fn unvouched<'a>(call: &Call<'a>) -> Option<&'a str> {
    use Layout::{Envelope, Flat, Langfuse, Langsmith, Mlflow, Openinference};
    match (call.layout, call.outcome.answers()) {
        // A string with a finish reason is the model's own, even if it holds JSON twice over.
        (Flat | Envelope | Langfuse | Langsmith | Mlflow | Openinference, [it @ Answer { tool: None, .. }]) => {
            it.text.filter(|_| it.finish.is_none() || it.origin != Origin::Text)
        }
        _ => None,
    }
}

/// Whether there are only a string or two, which a model may have wrapped and encoded by itself.
fn are_too_few(calls: &[Call<'_>]) -> bool {
    let is_string = |call: &Call<'_>| {
        call.layout == Layout::Flat && call.outcome.answers().iter().all(|it| it.origin == Origin::Text)
    };
    calls.len() < 3 && calls.iter().all(is_string)
}

/// The field, if most of the answers in it tell of a call, as the result object of some library does.
pub fn envelope<'a>(calls: &[Call<'a>], arena: &'a Arena) -> Option<&'a str> {
    let answers = calls.iter().filter_map(|call| Some((call, unvouched(call)?))).filter(|_| !are_too_few(calls));
    let answers: Vec<_> = answers.take(ENVELOPES_SEARCHED).collect();
    let is_envelope = |(call, text): &&(&Call<'a>, &str)| {
        let is_inline = call.outcome.answers()[0].origin != Origin::Text;
        json::parse_lenient(text, arena).is_ok_and(|value| tells_of_call("", value, is_inline, 8))
    };
    let envelopes: Vec<_> = answers.iter().filter(is_envelope).collect();
    envelopes.first().filter(|_| 2 * envelopes.len() > answers.len()).map(|(call, _)| call.field)
}

const ENVELOPES_SEARCHED: usize = 3;

/// Whether the `value` of `key` is or holds a finish reason, a count of output tokens, or an answer in a string.
/// In a text, which a model is likelier to have written, such a string must also be named as an answer.
fn tells_of_call(key: &str, value: Node<'_>, is_inline: bool, levels: usize) -> bool {
    let mut inside = value.members().chain(value.elements().map(|element| (key, element)));
    match key {
        "finish_reason" | "finishReason" | "stop_reason" | "stopReason" => Ending::of(value) != Ending::Unknown,
        "completion_tokens" | "completionTokens" | "output_tokens" | "outputTokens" => value.is_number(),
        _ if ["{\\\"", "{\\n", "{\"", "```json"].iter().any(|start| value.word().starts_with(start)) => {
            is_inline || matches!(names::role(key), Some(Role::Response(_)))
        }
        _ => levels > 0 && inside.any(|(key, inner)| tells_of_call(key, inner, is_inline, levels - 1)),
    }
}

/// What the application puts around its answers, if most of them are JSON with the real answer in a string inside.
pub fn wrapper<'a>(calls: &[Call<'a>], arena: &'a Arena) -> Option<Wrapper> {
    let texts: Vec<_> = calls.iter().filter_map(unvouched).collect();
    if are_too_few(calls) {
        return None;
    }
    let (quoting, most) = (texts.iter().filter(|text| text.contains("\\\"")), texts.len().div_ceil(3));
    let is_answer = |value: Node<'a>| {
        value
            .str_in(arena)
            .is_some_and(|text| text.trim_ascii_start().starts_with(['{', '[', '`']) && looks_like_json(text))
    };
    let wrappers = quoting.filter_map(|text| {
        let value = json::parse_lenient(text, arena).ok()?;
        if value.elements().all(Node::is_string) && value.elements().any(is_answer) {
            let joined: String = value.elements().filter_map(|piece| piece.str_in(arena)).collect();
            let is_one = value.len() > 1 && json::parse_lenient(&joined, arena).is_ok();
            return Some(if is_one { Wrapper::Pieces } else { Wrapper::List });
        }
        let is_response = |key| matches!(names::role(key), Some(Role::Response(_)));
        let mut inner = value.members().filter(|&(key, value)| is_answer(value) && is_response(key));
        inner.next().filter(|_| inner.next().is_none()).map(|(key, _)| Wrapper::Key(key.into()))
    });
    let wrappers: Vec<_> = wrappers.collect();
    // A broken answer in pieces looks like a list of samples.
    let first = wrappers.iter().find(|wrapper| **wrapper == Wrapper::Pieces).or(wrappers.first())?;
    let fits = |text: &&&'a str| {
        json::parse_lenient(text, arena).is_ok_and(|value| match first {
            Wrapper::Key(key) => value.get(key).is_some() || value.get("error").is_some(),
            Wrapper::List | Wrapper::Pieces => value.head().is_string(),
        })
    };
    let is_usual = wrappers.iter().filter(|wrapper| *wrapper == first || **wrapper == Wrapper::List).count() >= most;
    (is_usual && 10 * texts.iter().filter(fits).count() >= 9 * texts.len()).then(|| first.clone())
}

pub fn form(calls: &[Call<'_>], arena: &Arena) -> ResponseForm {
    let mut in_fields = calls.iter().filter(|call| call.field != "$" && !call.outcome.answers().is_empty()).peekable();
    if in_fields.peek().is_none() {
        return ResponseForm::Unknown;
    } else if in_fields.clone().all(|call| call.layout == Layout::Flat) {
        return ResponseForm::Answers;
    }
    // Among bodies, an error in a shape of its own is no sign that the field holds answers too.
    let tells_of_error = |value: Node<'_>| {
        !value.at("error").is_blank() || (value.len() == 1 && !value.either("message", "detail").is_null())
    };
    let is_error = |text| json::parse_lenient(text, arena).is_ok_and(tells_of_error);
    let is_answer = |text| looks_like_json(text) && !is_error(text);
    let has_answers = in_fields.any(|call| call.layout == Layout::Flat && call.outcome.text().is_some_and(is_answer));
    if has_answers { ResponseForm::Both } else { ResponseForm::Bodies }
}

pub fn otel_output(calls: &[Call<'_>]) -> OtelOutput {
    let has_text =
        |layouts: &[Layout]| calls.iter().any(|call| layouts.contains(&call.layout) && call.outcome.text().is_some());
    if has_text(&[Layout::OtelGenai, Layout::Openinference]) {
        OtelOutput::Spans
    } else if has_text(&[Layout::OtelEvents]) {
        OtelOutput::Events
    } else {
        OtelOutput::Unknown
    }
}

pub fn longest_answer(calls: &[Call<'_>]) -> usize {
    let texts = calls.iter().flat_map(|call| call.outcome.answers()).filter_map(|answer| answer.text);
    texts.map(|text| text.chars().count()).max().unwrap_or(0)
}

/// A round length at which different answers break off, and which none exceeds. A limit on tokens gives no such length.
pub fn cut_at(calls: &[Call<'_>], longest: usize, arena: &Arena) -> Option<usize> {
    let answers = calls.iter().flat_map(|call| call.outcome.answers());
    let texts =
        answers.filter(|it| it.origin == Origin::Text && it.finish != Some(Finish::Length)).filter_map(|it| it.text);
    let open: BTreeSet<_> = texts.filter(|text| !text.ends_with('}') && looks_like_json(text)).collect();
    if open.len() < 2 {
        return None;
    }
    let cut: Vec<_> = open
        .iter()
        .filter(|text| text.chars().count() == longest && json::parse_lenient(text, arena).is_err())
        .collect();
    let kept = cut.first()?.trim_end_matches(['.', '…']).chars().count();
    let is_round = |length: usize| {
        length >= 50 && (length.is_multiple_of(10) || length.is_power_of_two() || (length + 1).is_power_of_two())
    };
    (cut.len() >= 2 && (is_round(longest) || is_round(kept))).then_some(longest)
}
