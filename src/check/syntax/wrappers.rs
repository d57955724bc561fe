//! What lies around intact JSON.

use std::ops::Range;

use super::Diagnosis;
use super::candidate::Rank;
use super::markup::Markup;
use super::pieces::{Piece, TextPieces};
use super::prose;
use super::token;
use crate::check::{Kind, Kinds};

/// In order of precedence.
const WRAPPERS: [(Kind, &str); 5] = [
    (Kind::MultipleValues, "expected one JSON value, found another"),
    (Kind::ReasoningLeak, "expected only JSON, found reasoning"),
    (Kind::SpecialToken, "expected only JSON, found a special token"),
    (Kind::CodeFence, "expected bare JSON, found a code fence"),
    (Kind::SurroundingText, "expected only JSON, found other text"),
];

#[derive(Debug, Default)]
pub struct Wrappers {
    /// Where each of [`WRAPPERS`] first occurs.
    spans: [Option<Range<usize>>; WRAPPERS.len()],
    /// The JSON is a list that the prose mentions in passing.
    pub(super) in_passing: bool,
}

impl Wrappers {
    pub fn kinds(&self) -> Kinds {
        WRAPPERS.iter().zip(&self.spans).filter(|(_, span)| span.is_some()).map(|((kind, _), _)| *kind).collect()
    }

    /// The first wrapper that is not tolerated.
    pub fn diagnosis(&self, tolerated: Kinds) -> Option<Diagnosis<'static>> {
        let mut refused = WRAPPERS.iter().zip(&self.spans).filter(|((kind, _), _)| !tolerated.contains(*kind));
        refused.find_map(|(&(kind, note), span)| Some(Diagnosis::new(kind, note, span.clone()?)))
    }

    fn note(&mut self, kind: Kind, span: Range<usize>) {
        if let Some(position) = WRAPPERS.iter().position(|&(known, _)| known == kind) {
            self.spans[position].get_or_insert(span);
        }
    }
}

/// The wrappers of the intact JSON at `position`, unless what is beside it shows that it is not the whole of the JSON.
pub(super) fn around(pieces: &TextPieces<'_>, position: usize) -> Result<Wrappers, Diagnosis<'static>> {
    if let Some(diagnosis) = leftover(pieces, position) {
        return Err(diagnosis);
    }
    let fences = own_fences(&pieces.list, position);
    let is_announced = match &pieces.list[..] {
        [Piece::Prose(words), Piece::Json(_)] => {
            pieces.text[words.clone()].split_once([':', '\n']).is_some_and(|(_, after)| after.is_empty())
        }
        _ => false,
    };
    let is_mention = pieces.list[position].json().is_some_and(|candidate| candidate.rank == Rank::Mention);
    let mut wrappers = Wrappers { in_passing: is_mention && !is_announced, ..Wrappers::default() };
    for (index, piece) in pieces.list.iter().enumerate().filter(|&(index, _)| index != position) {
        let kind = match piece {
            _ if fences.contains(&Some(index)) => Kind::CodeFence,
            Piece::Reasoning(_) | Piece::Markup(Markup::ReasoningStart | Markup::ReasoningEnd, _) => {
                Kind::ReasoningLeak
            }
            Piece::Markup(Markup::Token | Markup::AnswerChannel, _) => Kind::SpecialToken,
            Piece::Json(other) if other.rank == Rank::Apart || other.rank == Rank::Inline && other.is_intact() => {
                Kind::MultipleValues
            }
            Piece::Json(other) if is_in_series(pieces, position, index) && (other.is_intact() || index > position) => {
                Kind::MultipleValues
            }
            Piece::Json(_) | Piece::Markup(..) | Piece::Prose(_) => Kind::SurroundingText,
        };
        wrappers.note(kind, piece.span());
    }
    Ok(wrappers)
}

/// Whether at most a comma lies between two pieces.
fn is_in_series(pieces: &TextPieces<'_>, a: usize, b: usize) -> bool {
    match &pieces.list[a.min(b) + 1..a.max(b)] {
        [] => true,
        [Piece::Prose(between)] => &pieces.text[between.clone()] == ",",
        _ => false,
    }
}

/// The positions of the fences that open and close the block that holds the piece at `position`.
fn own_fences(list: &[Piece<'_>], position: usize) -> [Option<usize>; 2] {
    let fence = |index: &usize| matches!(list[*index], Piece::Markup(Markup::Fence { .. }, _));
    let opening = (0..position).filter(fence).fold(None, |open, index| match list[index] {
        Piece::Markup(Markup::Fence { names_language: false }, _) if open.is_some() => None,
        _ => Some(index),
    });
    let (before, after) = (position.checked_sub(1), position + 1);
    match (opening, before.map(|index| &list[index]), list.get(after)) {
        (Some(_), ..) => [opening, (after..list.len()).find(fence)],
        (None, Some(Piece::Markup(Markup::Tick, _)), Some(Piece::Markup(Markup::Tick, _))) => [before, Some(after)],
        // The opening fence was prefilled.
        (None, _, Some(Piece::Markup(Markup::Fence { names_language: false }, _)))
            if (after..list.len()).filter(fence).count() % 2 == 1 =>
        {
            [None, Some(after)]
        }
        _ => [None, None],
    }
}

/// Punctuation beside the JSON that belongs to it: a stray bracket, members after its end, a last comma.
fn leftover(pieces: &TextPieces<'_>, position: usize) -> Option<Diagnosis<'static>> {
    let (text, list) = (pieces.text, &pieces.list);
    let passage = |piece: &Piece<'_>| matches!(piece, Piece::Prose(_)).then(|| &text[piece.span()]);
    let stray = |at| Diagnosis::at(Kind::UnbalancedBrackets, "found a closing bracket that closes nothing", text, at);
    if let Some(before) = position.checked_sub(1).map(|index| &list[index])
        && passage(before).is_some_and(|passage| passage.bytes().all(|byte| matches!(byte, b'}' | b']')))
    {
        return Some(stray(before.span().start));
    }
    // In a series of values, the leftover comes after the last.
    let mut last = position;
    while let Some(next) = (last + 1..list.len().min(last + 3))
        .find(|&next| list[next].json().is_some() && is_in_series(pieces, last, next))
    {
        last = next;
    }
    let end = list[last].span().end;
    let rest = text[end..].trim_ascii_start();
    let at = text.len() - rest.len();
    if rest.starts_with(['}', ']']) {
        let brackets = list[..position].iter().filter_map(passage).flat_map(str::bytes);
        let opened = brackets.fold(0_usize, |open, byte| match byte {
            b'{' | b'[' => open + 1,
            b'}' | b']' => open.saturating_sub(1),
            _ => open,
        });
        return (opened == 0).then(|| stray(at));
    }
    let member = rest.strip_prefix(',').unwrap_or(rest).trim_ascii_start();
    // Without a comma or a last brace, a quoted key after the JSON is more likely a remark on it.
    let goes_on = rest.starts_with(',') || !text[end..at].contains('\n') || rest.trim_ascii_end().ends_with('}');
    if goes_on
        && member.starts_with('"')
        && token::after_key(member).is_some_and(token::begins_value)
        && text[..end].ends_with(['}', ']'])
    {
        let note = "expected more members, found a bracket that closes the JSON before them";
        return Some(Diagnosis::at(Kind::UnbalancedBrackets, note, text, end - 1));
    }
    let is_last_comma = rest.starts_with(',')
        && (prose::is_blank(member) || rest[1..].starts_with(['\r', '\n']) || super::candidate::interrupts(member));
    match member.bytes().next() {
        Some(b'}' | b']') => Some(stray(text.len() - member.len())),
        _ if is_last_comma && last == position => {
            Some(Diagnosis::at(Kind::TrailingComma, "found a comma after the JSON", text, at))
        }
        _ => None,
    }
}
