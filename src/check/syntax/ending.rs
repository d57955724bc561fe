//! Why JSON never comes to its end: a limit, a loop, a fresh start, or a fault that swallowed the last bracket.

use std::ops::Range;

use super::candidate::interrupts;
use super::cause::{ESCAPED_QUOTE, MISSING_QUOTE};
use super::trail::Trail;
use super::{Diagnosis, prose, token};
use crate::check::Kind;
use crate::json::{self, Arena, Fault, Problem, Step};

/// How often a piece must come in a row, and over how many bytes, to be a loop. Indentation and the zeros of a
/// number make short runs, and a few equal items can be data.
const LOOPS: [(usize, usize); 4] = [(6, 60), (4, 160), (3, 240), (2, 600)];
/// Bounds the search for the length of the repeated piece.
const MOST_PERIODS: usize = 256;
/// A key nested in itself so many times is a loop, whatever the values beside it.
const MOST_NESTINGS: usize = 12;

/// For a text that stops before any value is complete. `path` leads to where it stops.
pub fn unfinished(text: &str, path: &[Step<'_>], hit_limit: bool) -> Diagnosis<'static> {
    looping(text, path).unwrap_or_else(|| truncated(text, hit_limit))
}

pub fn truncated(text: &str, hit_limit: bool) -> Diagnosis<'static> {
    let note = match (hit_limit, prose::is_blank(text)) {
        (true, true) => return Diagnosis::of_whole(Kind::Truncated, "the token limit was reached before any output"),
        (true, false) => "the token limit was reached before the JSON was complete",
        (false, _) => "the answer stops before the JSON is complete",
    };
    Diagnosis::at(Kind::Truncated, note, text, last_character(text))
}

/// For JSON that is sound as far as it goes, when no limit stopped it: the model took it for complete.
pub fn unclosed<'a>(text: &'a str, json: Range<usize>, fault: &Fault<'a>) -> Diagnosis<'a> {
    let at_end = |kind, note| Diagnosis::at(kind, note, text, last_character(&text[..json.end]));
    if !matches!(fault.problem, Problem::UnclosedString | Problem::ControlCharacter) {
        return at_end(Kind::UnbalancedBrackets, "expected another closing bracket");
    }
    let string = &text[fault.token..json.end.max(fault.token)];
    let ends_value = |&(at, _): &(usize, _)| string[at + 2..].trim_ascii_start().starts_with([',', ':', '}', ']']);
    let diagnosis = match string.match_indices("\\\"").find(ends_value) {
        Some((at, _)) => Diagnosis::at(Kind::InvalidEscape, ESCAPED_QUOTE, text, fault.token + at),
        None => at_end(Kind::MissingDelimiter, MISSING_QUOTE),
    };
    let is_key = Trail::retrace(text, json.start..fault.token).at_key();
    if is_key { diagnosis } else { diagnosis.in_field(fault.path.clone()) }
}

/// Whether the broken JSON at `json` is given up for a second attempt, with which the answer then ends.
pub fn restart<'a>(text: &'a str, json: Range<usize>, fault: &Fault<'a>, arena: &'a Arena) -> Option<Diagnosis<'a>> {
    let is_whole = |start: usize| match json::parse_prefix(&text[start..], arena) {
        Ok((_, length)) => {
            let (after, rest) = (&text[start + length..], text[start + length..].trim_ascii_start());
            rest.is_empty() || interrupts(rest) || after.starts_with('\n') && token::word(rest).len() > 1
        }
        Err(_) => false,
    };
    // Inside a string, the parser takes the second attempt's first quote for the closing one.
    let in_string = || {
        let before = text[..fault.at].strip_suffix('"')?.trim_ascii_end().strip_suffix('{')?;
        Some(before.len()).filter(|&start| start > json.start && is_whole(start))
    };
    let same_opening = || {
        let first_key = text[json.start..].trim_start_matches(|c: char| "{[".contains(c) || c.is_ascii_whitespace());
        let opening = text[json.start..text.len() - token::after_key(first_key)?.len()].trim_ascii_end();
        let from = if fault.at == text.len() { 0 } else { fault.at.saturating_sub(opening.len()) }.max(json.start + 1);
        let window = text.as_bytes().get(from..text.len().min(json.end + opening.len()))?;
        let starts = memchr::memchr_iter(opening.as_bytes()[0], window).map(|at| from + at);
        starts.filter(|&start| text[start..].starts_with(opening)).take(4).find(|&start| {
            let (first, second) = (text[json.start..start].trim_ascii_end(), &text[start..]);
            // Where it could also be a nested value or the next object, it is a restart only if it
            // repeats the first attempt.
            let is_restart = match fault.problem {
                _ if fault.at == text.len() => first.contains(',') && second.starts_with(first),
                Problem::ExpectedCommaOrBrace if fault.at == start => second.starts_with(first),
                _ => true,
            };
            let is_cut = || json::parse(second, arena).is_err_and(|again| again.at == second.len());
            is_restart && (is_whole(start) || start < fault.at && fault.at < text.len() && is_cut())
        })
    };
    let note = "expected the JSON to go on, found that it begins again";
    Some(Diagnosis::at(Kind::Restarted, note, text, same_opening().or_else(in_string)?))
}

pub fn looping(text: &str, path: &[Step<'_>]) -> Option<Diagnosis<'static>> {
    let trimmed = text.trim_ascii_end();
    let run = |text: &str| Some(text.ceil_char_boundary(text.len() - final_run(text.as_bytes())?)..text.len());
    // Indentation grows with the depth, so that no two repeats are the same.
    let deepening = || {
        let is_nested =
            |key| matches!(key, &Step::Key(_)) && path.iter().filter(|&it| it == key).count() >= MOST_NESTINGS;
        let squeezed = || text.bytes().filter(|byte| !byte.is_ascii_whitespace()).collect::<Vec<_>>();
        let loops = path.len() >= 5 && (path.iter().rev().take(4).any(is_nested) || final_run(&squeezed()).is_some());
        loops.then(|| last_character(text)..trimmed.len())
    };
    let span = run(text).or_else(|| (trimmed.len() < text.len()).then(|| run(trimmed))?).or_else(deepening)?;
    Some(Diagnosis::new(Kind::Repetition, "expected the JSON to end, found one piece repeated over and over", span))
}

/// The length of the loop in which `bytes` ends.
fn final_run(bytes: &[u8]) -> Option<usize> {
    let ending = bytes.last_chunk::<8>().filter(|_| bytes.len() >= LOOPS[0].1)?;
    let rare = ending.iter().rposition(|byte| !b" \"\n".contains(byte)).unwrap_or(ending.len() - 1);
    let anchor = bytes.len() - ending.len() + rare;
    let periods = memchr::memrchr_iter(ending[rare], &bytes[bytes.len() / 2 - ending.len()..anchor])
        .map(|at| anchor - (bytes.len() / 2 - ending.len() + at))
        .filter(|period| bytes[..bytes.len() - period].last_chunk() == Some(ending));
    periods.take(MOST_PERIODS).find_map(|period| {
        let earlier = bytes[..bytes.len() - period].iter().rev();
        let run = period + earlier.zip(bytes.iter().rev()).take_while(|(a, b)| a == b).count();
        LOOPS.iter().any(|&(times, length)| run >= length.max(period * times)).then_some(run)
    })
}

fn last_character(text: &str) -> usize {
    text.floor_char_boundary(text.trim_end().len().saturating_sub(1))
}
