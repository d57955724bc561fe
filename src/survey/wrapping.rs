//! What a logger has put around its answers: a wrapper that can be taken off, or one that cannot.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::looks_like_json;
use crate::json::{self, Arena, Node};
use crate::record::names::{self, Hint, Role};
use crate::record::{self, Answer, Call, Encoding, Ending, Layout, LoggedValue, Origin, Wrapper};

/// The text of an answer that was found by its field's name alone, with no provider's word that a model wrote it.
pub fn unvouched<'a>(call: &Call<'a>) -> Option<&'a str> {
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
    const SEARCHED: usize = 3;
    let answers = calls.iter().filter_map(|call| Some((call, unvouched(call)?))).take(SEARCHED);
    let is_envelope = |(call, text): &(&Call<'a>, &str)| {
        let is_inline = call.outcome.answers()[0].origin != Origin::Text;
        json::parse_lenient(text, arena).is_ok_and(|value| {
            (is_inline && is_result(value)) || is_unknown_body(value) || tells_of_call("", value, is_inline, 8)
        })
    };
    let envelopes: Vec<_> = answers.clone().filter(is_envelope).collect();
    let (first, _) = envelopes.first()?;
    (2 * envelopes.len() > answers.count() && !are_too_few(calls)).then_some(first.field)
}

fn is_unknown_body(object: Node<'_>) -> bool {
    object.either("choices", "candidates").is_array() && object.get("model").and(object.get("usage")).is_some()
}

/// Whether an object holds a value beside word of how the call that made it went.
fn is_result(object: Node<'_>) -> bool {
    let has_any = |keys: &[&str]| keys.iter().any(|key| object.get(key).is_some());
    let is_about_call = |(key, value): (&str, Node<'_>)| match key {
        "ok" | "success" => {
            value.as_bool().is_some() && has_any(&["data", "value", "parsed", "result", "output", "error"])
        }
        _ => {
            value.is_number()
                && ["latency", "elapsed", "tokens_used", "total_tokens"].iter().any(|start| key.starts_with(start))
        }
    };
    object.members().any(|(key, value)| value.is_object() || key == "error") && object.members().any(is_about_call)
}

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

/// The strings of a flat log with their calls, if none opens as a JSON object does.
fn never_json<'c, 'a>(calls: &'c [Call<'a>]) -> Option<Vec<(&'c Call<'a>, &'a str)>> {
    let opens = |text: &str| {
        text.trim_ascii_start().strip_prefix('{').is_some_and(|rest| rest.trim_ascii_start().starts_with(['"', '}']))
    };
    let texts = calls.iter().filter(|call| call.field != "$").filter_map(|call| Some((call, call.outcome.text()?)));
    let texts = texts.filter(|(_, text)| !text.is_empty());
    texts.map(|(call, text)| (call.layout == Layout::Flat && !opens(text)).then_some((call, text))).collect()
}

/// The encoding that the logger gave to every answer.
fn encoding<'a>(calls: &[Call<'a>], arena: &'a Arena) -> Option<Encoding> {
    /// No model encodes so many different answers twice over, without once failing to.
    const MANY: usize = 8;
    let texts = never_json(calls)?;
    let decoded = |decode: &dyn Fn(&'a str) -> Option<String>| {
        let all: BTreeSet<_> = texts.iter().map(|(_, text)| decode(text)).collect::<Option<_>>()?;
        all.iter().any(|text| looks_like_json(text)).then_some(all)
    };
    if decoded(&record::from_base64).is_some() {
        return Some(Encoding::Base64);
    }
    let inner = decoded(&|text| Some(json::parse(text, arena).ok()?.str_in(arena)?.into()))?;
    // Only a logger closes the quotes around an answer that is broken.
    let is_loggers = texts.len() >= MANY || inner.iter().any(|text| json::parse(text, arena).is_err());
    (is_loggers && texts.len() > 2 && inner.len() > 1).then_some(Encoding::Quotes)
}

/// The field, if its answers are never JSON because the logger has escaped, printed, prefixed or hidden them.
pub fn garbled<'a>(calls: &[Call<'a>], arena: &'a Arena) -> Option<&'a str> {
    static GARBLED: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"(?x-u)^(?: \{\\["n] | %7B | \{\s*&(?:quot|\#34); | (?:\\x|0x)?7[bB]22 | [\w+/-]{32,}=*$
            | ['"][{`] | \[?\{' | (?:\w+\()?\w+=['"\d\[] | assistant:\x20 | \w+://[!-~]+$ | [\[<]?(?i:redacted|masked|hidden)[\]>]?$ | \*+$ )"#;
        Regex::new(pattern).expect("the pattern is a constant")
    });
    let texts = never_json(calls).filter(|texts| texts.len() > 2)?;
    let is_garbled = |(call, text): &&(&Call<'a>, &'a str)| {
        let is_echoed = |(key, value): (&str, Node<'a>)| {
            let prompt = value.str_in(arena).unwrap_or_default();
            (9..text.len()).contains(&prompt.len()) && text.starts_with(prompt) && names::hint(key) == Hint::Given
        };
        // A log line's message has words of its own.
        let is_line = matches!(call.field, "message" | "msg") && !record::level(call.record).is_null();
        unvouched(call).is_some() && (is_line || GARBLED.is_match(text) || call.record.members().any(is_echoed))
    };
    (2 * texts.iter().filter(is_garbled).count() > texts.len()).then_some(texts[0].0.field)
}

/// What the application puts around its answers: an encoding, or JSON with the real answer in a string inside.
pub fn wrapper<'a>(calls: &[Call<'a>], arena: &'a Arena) -> Option<Wrapper> {
    encoding(calls, arena).map(Wrapper::Encoded).or_else(|| container(calls, arena))
}

fn container<'a>(calls: &[Call<'a>], arena: &'a Arena) -> Option<Wrapper> {
    const LIST: Wrapper = Wrapper::Encoded(Encoding::List);
    const PIECES: Wrapper = Wrapper::Encoded(Encoding::Pieces);
    let texts = || calls.iter().filter_map(unvouched);
    let is_answer = |value: Node<'a>| {
        let text = value.str_in(arena).unwrap_or_default();
        text.trim_ascii_start().starts_with(['{', '[', '`']) && looks_like_json(text)
    };
    let wrappers = texts().filter(|text| text.contains("\\\"")).filter_map(|text| {
        let value = json::parse_lenient(text, arena).ok()?;
        if value.elements().all(Node::is_string) && value.elements().any(is_answer) {
            let joined: String = value.elements().filter_map(|piece| piece.str_in(arena)).collect();
            return Some(if value.len() > 1 && json::parse_lenient(&joined, arena).is_ok() { PIECES } else { LIST });
        }
        let is_response = |key| matches!(names::role(key), Some(Role::Response(_)));
        let mut inner = value.members().filter(|&(key, value)| is_answer(value) && is_response(key));
        inner.next().filter(|_| inner.next().is_none()).map(|(key, _)| Wrapper::Key(key.into()))
    });
    let wrappers: Vec<_> = wrappers.collect();
    // A broken answer in pieces looks like a list of samples.
    let first = if wrappers.contains(&PIECES) { &PIECES } else { wrappers.first()? };
    let fits = |text: &&'a str| {
        json::parse_lenient(text, arena).is_ok_and(|value| match first {
            Wrapper::Key(key) => value.get(key).is_some() || value.get("error").is_some(),
            Wrapper::Encoded(_) => value.head().is_string(),
        })
    };
    let (wrapped, all) = (wrappers.iter().filter(|it| *it == first || **it == LIST).count(), texts().count());
    (3 * wrapped >= all && 10 * texts().filter(fits).count() >= 9 * all && !are_too_few(calls)).then(|| first.clone())
}
