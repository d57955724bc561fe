//! What a logger does to every call: keeps a body or a parsed value, cuts it, or keeps it apart from its span.

use std::collections::BTreeSet;

use super::wrapping::unvouched;
use super::{looks_like_json, repeats};
use crate::json::{self, Arena, Node};
use crate::record::{
    AppErrors, Call, Finish, Habits, Layout, LoggedValue, Origin, OtelOutput, Outcome, ProviderFault, ResponseForm,
};

/// The logger's habits, but for its wrapper. Without `doubts_errors`, every error is taken at its word.
pub fn of(calls: &[Call<'_>], doubts_errors: bool, arena: &Arena) -> Habits {
    let answers = || calls.iter().flat_map(|call| call.outcome.answers());
    let longer = |longest, text: &str| if text.len() > longest { text.chars().count().max(longest) } else { longest };
    let longest = answers().filter_map(|answer| answer.text).fold(0, longer);
    // A model that itself stops in mid-value will in time do so at a round length.
    let model_breaks_off = answers().any(|answer| answer.breaks_off(arena) && !answer.has_round_length());
    let keeps_parsed = keeps_parsed(calls, arena);
    Habits {
        wrapper: None,
        otel_output: otel_output(calls),
        cut_at: cut_at(calls, longest, arena),
        least_cut: if model_breaks_off { usize::MAX } else { longest },
        app_errors: match repeats::app_errors(calls, arena) {
            AppErrors::Unknown if keeps_parsed || !doubts_errors => AppErrors::Answers,
            found => found,
        },
        keeps_parsed: keeps_parsed && doubts_errors,
    }
}

/// Whether the log keeps only answers that the application could parse: as values, or, to judge by how many calls
/// fail for no known cause while no answer is broken, as texts.
fn keeps_parsed(calls: &[Call<'_>], arena: &Arena) -> bool {
    let is_sound = |call: &Call<'_>| {
        call.layout == Layout::Flat && unvouched(call).is_some_and(|text| json::parse(text, arena).is_ok())
    };
    let is_unknown =
        |call: &&Call<'_>| matches!(call.outcome, Outcome::ProviderError(it) if it.kind == ProviderFault::Unknown);
    let mut logged = calls.iter().filter(|call| call.logs_answer());
    logged.clone().next().is_some()
        && (logged.clone().all(is_parsed)
            || (calls.iter().filter(is_unknown).count() > 2.max(calls.len() / 8) && logged.all(is_sound)))
}

pub fn is_parsed(call: &Call<'_>) -> bool {
    call.layout == Layout::Flat && call.outcome.answers().iter().all(|it| it.origin != Origin::Text)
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

fn otel_output(calls: &[Call<'_>]) -> OtelOutput {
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

/// A round length at which different answers break off, and which none exceeds. A limit on tokens gives no such length.
fn cut_at(calls: &[Call<'_>], longest: usize, arena: &Arena) -> Option<usize> {
    let answers = calls.iter().flat_map(|call| call.outcome.answers());
    let texts =
        answers.filter(|it| it.origin == Origin::Text && it.finish != Some(Finish::Length)).filter_map(|it| it.text);
    let open: BTreeSet<_> = texts.filter(|text| !text.ends_with('}') && looks_like_json(text)).collect();
    if open.len() < 2 {
        return None;
    }
    let is_cut = |text: &&str| text.chars().count() == longest && json::parse_lenient(text, arena).is_err();
    let cut: Vec<_> = open.into_iter().filter(is_cut).collect();
    let kept = cut.first()?.trim_end_matches(['.', '…']).chars().count();
    let is_round = |length: usize| {
        length >= 50 && (length.is_multiple_of(10) || length.is_power_of_two() || (length + 1).is_power_of_two())
    };
    let are_marked = kept < longest && cut.iter().all(|text| text.ends_with("..."));
    (cut.len() >= 2 && (is_round(longest) || is_round(kept) || are_marked)).then_some(longest)
}
