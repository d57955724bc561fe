//! What a logger does to every answer: wraps it, cuts it, or keeps it apart from its span.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::looks_like_json;
use crate::json::{self, Arena, Node};
use crate::record::names::{self, Hint, Role};
use crate::record::{
    self, Answer, Call, Ending, Finish, Layout, Origin, OtelOutput, Outcome, ProviderFault, ResponseForm, Value,
    Wrapper,
};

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
        json::parse_lenient(text, arena).is_ok_and(|value| {
            (is_inline && is_result(value)) || is_unknown_body(value) || tells_of_call("", value, is_inline, 8)
        })
    };
    let envelopes: Vec<_> = answers.iter().filter(is_envelope).collect();
    envelopes.first().filter(|_| 2 * envelopes.len() > answers.len()).map(|(call, _)| call.field)
}

const ENVELOPES_SEARCHED: usize = 3;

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

/// The strings of a flat log with their calls, if there are a few and none opens as a JSON object does.
fn never_json<'c, 'a>(calls: &'c [Call<'a>]) -> Option<Vec<(&'c Call<'a>, &'a str)>> {
    let opens = |text: &str| {
        text.trim_ascii_start().strip_prefix('{').is_some_and(|rest| rest.trim_ascii_start().starts_with(['"', '}']))
    };
    let texts = calls.iter().filter(|call| call.field != "$").filter_map(|call| Some((call, call.outcome.text()?)));
    let texts = texts.filter(|(_, text)| !text.is_empty());
    let texts: Vec<_> = texts
        .map(|(call, text)| (call.layout == Layout::Flat && !opens(text)).then_some((call, text)))
        .collect::<Option<_>>()?;
    (texts.len() > 2).then_some(texts)
}

/// The encoding that the logger gave to every answer.
fn encoding<'a>(calls: &[Call<'a>], arena: &'a Arena) -> Option<Wrapper> {
    /// No model encodes so many different answers twice over, without once failing to.
    const MANY: usize = 8;
    let texts = never_json(calls)?;
    let decoded = |decode: &dyn Fn(&'a str) -> Option<String>| {
        let all: BTreeSet<_> = texts.iter().map(|(_, text)| decode(text)).collect::<Option<_>>()?;
        all.iter().any(|text| looks_like_json(text)).then_some(all)
    };
    if decoded(&record::from_base64).is_some() {
        return Some(Wrapper::Base64);
    }
    let inner = decoded(&|text| Some(json::parse(text, arena).ok()?.str_in(arena)?.into()))?;
    // Only a logger closes the quotes around an answer that is broken.
    let is_loggers = texts.len() >= MANY || inner.iter().any(|text| json::parse(text, arena).is_err());
    (is_loggers && inner.len() > 1).then_some(Wrapper::Quotes)
}

/// The field, if its answers are never JSON because the logger has escaped, printed, prefixed or hidden them.
pub fn garbled<'a>(calls: &[Call<'a>], arena: &'a Arena) -> Option<&'a str> {
    static GARBLED: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"(?x-u)^(?: \{\\["n] | %7B | \{\s*&(?:quot|\#34); | (?:\\x|0x)?7[bB]22 | [\w+/-]{32,}=*$
            | ['"][{`] | \[?\{' | (?:\w+\()?\w+=['"\d\[] | assistant:\x20 | \w+://[!-~]+$ | [\[<]?(?i:redacted|masked|hidden)[\]>]?$ | \*+$ )"#;
        Regex::new(pattern).expect("the pattern is a constant")
    });
    let texts = never_json(calls)?;
    let is_garbled = |(call, text): &&(&Call<'a>, &'a str)| {
        let is_echoed = |(key, value): (&str, Node<'a>)| {
            value
                .str_in(arena)
                .is_some_and(|prompt| prompt.len() > 8 && text.len() > prompt.len() && text.starts_with(prompt))
                && names::hint(key) == Hint::Given
        };
        // A log line's message has words of its own.
        let is_line = matches!(call.field, "message" | "msg") && !record::level(call.record).is_null();
        unvouched(call).is_some() && (is_line || GARBLED.is_match(text) || call.record.members().any(is_echoed))
    };
    (2 * texts.iter().filter(is_garbled).count() > texts.len()).then_some(texts[0].0.field)
}

/// Whether the log keeps only answers that the application could parse: as values, or, to judge by how many calls
/// fail for no known cause while no answer is broken, as texts.
pub fn keeps_parsed(calls: &[Call<'_>], arena: &Arena) -> bool {
    let is_logged =
        |call: &&Call<'_>| call.outcome.text().is_some() && (call.layout, call.field) != (Layout::Flat, "$");
    let is_sound = |call: &Call<'_>| {
        call.layout == Layout::Flat && unvouched(call).is_some_and(|text| json::parse(text, arena).is_ok())
    };
    let is_unknown =
        |call: &&Call<'_>| matches!(call.outcome, Outcome::ProviderError(it) if it.kind == ProviderFault::Unknown);
    let mut logged = calls.iter().filter(is_logged);
    logged.clone().next().is_some()
        && (logged.clone().all(is_parsed)
            || (calls.iter().filter(is_unknown).count() > 2.max(calls.len() / 8) && logged.all(is_sound)))
}

pub fn is_parsed(call: &Call<'_>) -> bool {
    call.layout == Layout::Flat && call.outcome.answers().iter().all(|it| it.origin != Origin::Text)
}

/// What the application puts around its answers: an encoding, or JSON with the real answer in a string inside.
pub fn wrapper<'a>(calls: &[Call<'a>], arena: &'a Arena) -> Option<Wrapper> {
    encoding(calls, arena).or_else(|| container(calls, arena))
}

fn container<'a>(calls: &[Call<'a>], arena: &'a Arena) -> Option<Wrapper> {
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
            _ => value.head().is_string(),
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
    // Among bodies, an error in a shape of its own or an unanswered prompt is no sign that the field holds answers too.
    let tells_of_error = |value: Node<'_>| {
        !value.at("error").is_blank()
            || value.at("role").word() == "user"
            || (value.len() == 1 && !value.either("message", "detail").is_null())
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

/// Whether the model itself stops in mid-value, so that it will in time do so at a round length.
pub fn model_breaks_off(calls: &[Call<'_>], arena: &Arena) -> bool {
    calls
        .iter()
        .flat_map(|call| call.outcome.answers())
        .any(|answer| answer.breaks_off(arena) && !answer.has_round_length())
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
    (cut.len() >= 2
        && (is_round(longest) || is_round(kept) || (kept < longest && cut.iter().all(|text| text.ends_with("...")))))
    .then_some(longest)
}
