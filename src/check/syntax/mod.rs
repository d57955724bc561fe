//! The syntax layer: the root cause of an answer that is not strict JSON.
//!
//! Nothing here runs until the strict parser has failed. `pieces` then cuts the text into JSON,
//! markup and prose, `wrappers` says what is around the JSON, `cause` what is wrong inside it, and
//! `ending` why it never ends.

mod calls;
mod candidate;
mod cause;
mod diagnosis;
mod ending;
mod markup;
mod pieces;
mod prose;
#[cfg(test)]
mod tests;
mod token;
mod trail;
mod wrappers;

pub use calls::leaked_call;
pub use diagnosis::Diagnosis;
pub use wrappers::Wrappers;

use std::ops::Range;

use super::{Kind, Layer};
use crate::json::{self, Arena, Fault, Node, Problem};
use crate::record::{Answer, AppError, Finish, Origin};

use candidate::{JsonSpan, JsonState, Rank};
use ending::unfinished;
use pieces::{Piece, TextPieces};

/// What the syntax layer makes of an answer.
pub enum Parsed<'a> {
    Sound(Node<'a>),
    /// Intact JSON with something around it.
    Wrapped(Node<'a>, Wrappers),
    Broken(Diagnosis<'a>),
}

impl Parsed<'_> {
    /// For an answer that has to be an object: `in the range [1, 5]` is only prose.
    #[inline]
    pub fn for_object(self, answer: &Answer<'_>) -> Self {
        match self {
            Parsed::Wrapped(_, wrappers) if wrappers.in_passing => Parsed::Broken(match answer.finish {
                Some(Finish::Length) => unfinished(answer.text.unwrap_or_default(), &[], true),
                _ => Diagnosis::of_whole(Kind::NoJson, "expected a JSON object, found text with none in it"),
            }),
            parsed => parsed,
        }
    }
}

#[inline(always)]
pub fn read<'a>(answer: &Answer<'a>, max_bytes: usize, arena: &'a Arena) -> Parsed<'a> {
    let text = answer.text.unwrap_or_default();
    if text.len() > max_bytes {
        return Parsed::Broken(Diagnosis::of_whole(Kind::TooLarge, "the answer is longer than the contract allows"));
    }
    match json::parse(text, arena) {
        Ok(_) if answer.finish == Some(Finish::Length) && answer.tool.is_some() && answer.origin != Origin::Text => {
            let note = "the token limit cut the arguments off, and the provider closed them";
            Parsed::Broken(Diagnosis::of_whole(Kind::Truncated, note))
        }
        Ok(root) => Parsed::Sound(root),
        Err(fault) => diagnose(answer, text, fault, arena),
    }
}

/// Applies the precedence of the causes.
#[inline(never)]
fn diagnose<'a>(answer: &Answer<'a>, text: &'a str, fault: Fault<'a>, arena: &'a Arena) -> Parsed<'a> {
    let hit_limit = answer.finish == Some(Finish::Length);
    if !hit_limit
        && prose::is_blank(text)
        && let Some(diagnosis) = elsewhere(answer, arena)
    {
        return Parsed::Broken(diagnosis);
    }
    let pieces = TextPieces::cut(text, Some(fault), hit_limit, arena);
    // A list in the middle of an apology is no attempt at an answer.
    let meant = pieces.answer().filter(|(_, candidate)| candidate.rank > Rank::Mention || !refuses(answer, &pieces));
    if let Some(diagnosis) = calls::in_markup(&pieces, meant.map(|(_, candidate)| candidate)).filter(|_| !hit_limit) {
        return Parsed::Broken(diagnosis);
    }
    let Some((position, JsonSpan { content, span, rank })) = meant else {
        return Parsed::Broken(if hit_limit {
            unfinished(text, &[], true)
        } else {
            without_json(answer, &pieces, arena)
        });
    };
    Parsed::Broken(match content {
        JsonState::Intact(root) => match wrappers::around(&pieces, position) {
            Ok(wrappers) => {
                let may_loop = hit_limit && wrappers.kinds().contains(Kind::MultipleValues);
                match may_loop.then(|| ending::looping(text, &[])).flatten() {
                    Some(diagnosis) => diagnosis,
                    None => return Parsed::Wrapped(*root, wrappers),
                }
            }
            Err(diagnosis) => diagnosis,
        },
        JsonState::Faulty { fault, .. } if fault.problem == Problem::TooDeep => {
            cause::name(text, span.start, fault, false, arena)
        }
        JsonState::Faulty { closed: false, .. } if hit_limit && *rank == Rank::Mention => unfinished(text, &[], true),
        JsonState::Faulty { fault, closed } => faulty(answer, span.clone(), fault, *closed, arena),
        JsonState::Headless { closed: false } if hit_limit => unfinished(text, &[], true),
        JsonState::Headless { .. } => {
            Diagnosis::at(Kind::UnbalancedBrackets, "expected `{` before the first key", text, span.start)
        }
    })
}

/// For a blank answer, what the log holds in its place.
fn elsewhere<'a>(answer: &Answer<'a>, arena: &'a Arena) -> Option<Diagnosis<'static>> {
    if let Some(error) = answer.app_error {
        let (layer, note) = match error {
            AppError::Parsing => (Layer::Syntax, "the application could not parse the answer, and did not log it"),
            AppError::Validation => (Layer::Schema, "the application found the answer invalid, and did not log it"),
        };
        return Some(Diagnosis { layer, ..Diagnosis::of_whole(Kind::RejectedByApp, note) });
    }
    let reasoning = answer.reasoning.filter(|_| !matches!(answer.finish, Some(Finish::Refusal | Finish::Filter)))?;
    // JSON is the answer only if it ends the reasoning. Any earlier JSON is a draft.
    let pieces = TextPieces::cut(reasoning, None, false, arena);
    let last = pieces.list.iter().rfind(|piece| !matches!(piece, Piece::Markup(..)))?.json()?;
    let note = "expected JSON in the answer, found it in the reasoning";
    (last.is_intact() && last.rank >= Rank::Inline).then(|| Diagnosis::of_whole(Kind::AnswerInReasoning, note))
}

/// For the JSON at `span`, which has a `fault`. `closed` says whether its brackets come to an end.
fn faulty<'a>(
    answer: &Answer<'a>,
    span: Range<usize>,
    fault: &Fault<'a>,
    closed: bool,
    arena: &'a Arena,
) -> Diagnosis<'a> {
    let (text, hit_limit) = (answer.text.unwrap_or_default(), answer.finish == Some(Finish::Length));
    let only_stops = !closed && cause::is_only_unfinished(text, fault);
    let end = if only_stops && fault.problem == Problem::ControlCharacter { fault.at } else { span.end };
    let is_followed = !hit_limit && !prose::is_blank(&text[end..]);
    let written = if is_followed { &text[..end] } else { text };
    let looping = (only_stops || hit_limit && !closed).then(|| ending::looping(written, &fault.path)).flatten();
    let restart = || (!only_stops || !hit_limit).then(|| ending::restart(text, span.clone(), fault, arena))?;
    if let Some(diagnosis) = looping.or_else(restart) {
        return diagnosis;
    }
    if !only_stops {
        return cause::name(text, span.start, fault, closed, arena);
    }
    // A last bracket at a normal stop, or a fence or a token after the JSON, shows that the model had finished.
    let stopped = matches!(answer.finish, Some(Finish::Stop | Finish::Tool));
    if is_followed || stopped && written.trim_ascii_end().ends_with(['}', ']']) {
        return ending::unclosed(text, span.start..end, fault);
    }
    ending::truncated(written, hit_limit)
}

fn refuses(answer: &Answer<'_>, pieces: &TextPieces<'_>) -> bool {
    matches!(answer.finish, Some(Finish::Refusal | Finish::Filter))
        || pieces.prose().next().is_some_and(|span| prose::is_apology(&pieces.text[span]))
}

/// For a text with no intact value, and no object or list.
fn without_json<'a>(answer: &Answer<'a>, pieces: &TextPieces<'a>, arena: &'a Arena) -> Diagnosis<'a> {
    let text = pieces.text;
    let mut passages = pieces.prose();
    let first = passages.next();
    let whole = |kind, note| Diagnosis { span: first.clone(), ..Diagnosis::of_whole(kind, note) };
    if refuses(answer, pieces) {
        return whole(Kind::Refusal, "expected JSON, found a refusal");
    }
    if prose::is_blank(text) {
        return if answer.malformed {
            Diagnosis::malformed()
        } else {
            whole(Kind::Empty, "expected JSON, found nothing")
        };
    }
    let Some(span) = first.clone() else {
        return whole(Kind::NoJson, "expected JSON, found only reasoning or markup");
    };
    if passages.next().is_none()
        && candidate::is_attempt_at_value(&text[span.clone()])
        && let Err(fault) = json::parse(&text[span.clone()], arena)
    {
        let (text, fault) = (&text[..span.end], candidate::shifted(fault, span.start));
        return if cause::is_only_unfinished(text, &fault) {
            unfinished(text, &[], false)
        } else {
            cause::name(text, span.start, &fault, true, arena)
        };
    }
    whole(Kind::NoJson, "expected JSON, found text with none in it")
}
