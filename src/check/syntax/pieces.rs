//! Cuts a text into JSON, markup and prose, in one pass from left to right.

use std::ops::Range;

use bumpalo::collections::Vec;

use super::candidate::{self, JsonSpan, Lead, PrefixResult, Rank};
use super::markup::{self, Markup};
use crate::json::{self, Arena, Fault, Problem};

/// Bounds the memory of a text made of brackets or markup. Past it, the rest of the text is prose.
const MOST_STEPS: usize = 2048;

/// The bytes at which something other than prose can begin.
const STOPS: [bool; 256] = {
    let mut stops = [false; 256];
    let mut byte = 0;
    while byte < stops.len() {
        stops[byte] = markup::may_begin(byte as u8) || matches!(byte as u8, b'{' | 0xef);
        byte += 1;
    }
    stops
};

pub enum Piece<'a> {
    Json(JsonSpan<'a>),
    Reasoning(Range<usize>),
    Markup(Markup, Range<usize>),
    /// Never blank, and with no white space at its ends.
    Prose(Range<usize>),
}

pub struct TextPieces<'a> {
    pub text: &'a str,
    pub list: Vec<'a, Piece<'a>>,
}

impl<'a> TextPieces<'a> {
    /// `fault` is what the strict parser said of the whole text, if it has been over it.
    pub fn cut(text: &'a str, fault: Option<Fault<'a>>, hit_limit: bool, arena: &'a Arena) -> Self {
        let list = Vec::with_capacity_in(4, arena);
        let mut cutter =
            Cutter { text, arena, list, fault, prose_start: 0, steps: 0, looked_to: 0, in_reasoning: false };
        if let Some(length) = markup::plain_reasoning(text) {
            cutter.push(Piece::Reasoning(0..length));
        }
        if let Some(reasoning) = cutter.run() {
            let kept = cutter.list.len();
            if !hit_limit && !cutter.list.iter().any(|piece| matches!(piece, Piece::Json(_))) {
                cutter.rescue_answer(reasoning.clone());
            }
            if cutter.list.len() == kept {
                cutter.list.push(Piece::Reasoning(reasoning));
            }
        }
        TextPieces { text, list: cutter.list }
    }

    /// The first of the likeliest candidates, and its position in the list.
    pub fn answer(&self) -> Option<(usize, &JsonSpan<'a>)> {
        let candidates = self.list.iter().enumerate().filter_map(|(position, piece)| Some((position, piece.json()?)));
        candidates.rev().max_by_key(|(_, candidate)| candidate.rank)
    }

    pub fn prose(&self) -> impl Iterator<Item = Range<usize>> {
        self.list.iter().filter(|piece| matches!(piece, Piece::Prose(_))).map(Piece::span)
    }
}

impl<'a> Piece<'a> {
    pub fn json(&self) -> Option<&JsonSpan<'a>> {
        if let Piece::Json(candidate) = self { Some(candidate) } else { None }
    }

    pub fn span(&self) -> Range<usize> {
        match self {
            Piece::Json(JsonSpan { span, .. })
            | Piece::Reasoning(span)
            | Piece::Markup(_, span)
            | Piece::Prose(span) => span.clone(),
        }
    }
}

struct Cutter<'a> {
    text: &'a str,
    arena: &'a Arena,
    list: Vec<'a, Piece<'a>>,
    /// Kept so that JSON at the start of the text is not parsed twice.
    fault: Option<Fault<'a>>,
    /// Where the last piece ends.
    prose_start: usize,
    steps: usize,
    /// How far brackets have been matched ahead, so that no text is gone over twice.
    looked_to: usize,
    /// Whether what is being cut is reasoning that was never closed.
    in_reasoning: bool,
}

impl<'a> Cutter<'a> {
    /// Cuts to the end of the text, or up to reasoning that is never closed, which it returns.
    fn run(&mut self) -> Option<Range<usize>> {
        let text = self.text;
        let mut at = self.prose_start;
        while self.steps < MOST_STEPS {
            let is_fresh = at == self.prose_start;
            at = if is_fresh { text.len() - text[at..].trim_ascii_start().len() } else { next_stop(text, at) };
            if at == text.len() {
                break;
            }
            at = match markup::leading(&text[at..]) {
                Some((Markup::ReasoningStart, length)) if !self.in_reasoning => {
                    match end_of_reasoning(text, at + length) {
                        Some(end) => self.push(Piece::Reasoning(at..end)),
                        None => {
                            self.end_prose(at);
                            return Some(at..text.len());
                        }
                    }
                }
                Some((markup, length)) => self.take_markup(markup, at..at + length),
                None => self.take_json(at, is_fresh),
            };
        }
        self.end_prose(text.len());
        None
    }

    /// A model may forget to close its reasoning. JSON with which it ends is then the answer; any other is a draft.
    fn rescue_answer(&mut self, reasoning: Range<usize>) {
        let kept = self.list.len();
        (self.prose_start, self.in_reasoning) = (reasoning.start, true);
        self.run();
        let last =
            self.list[kept..].iter().rposition(|piece| !matches!(piece, Piece::Markup(..))).map(|last| kept + last);
        match last.and_then(|last| Some((last, self.list[last].json()?.span.start))) {
            Some((last, start)) => drop(self.list.splice(kept..last, [Piece::Reasoning(reasoning.start..start)])),
            None => self.list.truncate(kept),
        }
    }

    fn take_markup(&mut self, markup: Markup, span: Range<usize>) -> usize {
        match (markup, self.list.last_mut()) {
            // The template opened this reasoning, so all that came before is part of it.
            (Markup::ReasoningEnd, _) if !self.text[span.end..].trim_ascii_start().is_empty() => {
                self.list.clear();
                self.prose_start = 0;
                self.push(Piece::Reasoning(0..span.end))
            }
            // Padding can go on for thousands of tokens.
            (Markup::Token, Some(Piece::Markup(Markup::Token, last)))
                if self.text[last.end..span.start].trim_ascii().is_empty() =>
            {
                (last.end, self.prose_start) = (span.end, span.end);
                span.end
            }
            _ => self.push(Piece::Markup(markup, span)),
        }
    }

    /// Returns where to read on. `is_fresh` says that no prose lies between the last piece and `at`.
    fn take_json(&mut self, at: usize, is_fresh: bool) -> usize {
        let (before, rest) = (&self.text[self.prose_start..at], &self.text[at..]);
        let next = self.text.ceil_char_boundary(at + 1);
        let is_index = rest.starts_with('[')
            && before.ends_with(|c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | ']' | ')'));
        let is_worth_parsing = if rest.starts_with(['{', '[', '｛']) {
            candidate::opens_json(rest) && (!is_index || rest[1..].trim_ascii_start().starts_with('{'))
                || self.encloses_members(at)
        } else if is_fresh
            && self.list.last().is_none_or(|last| last.json().is_none())
            && let Some(members) = JsonSpan::headless(self.text, at)
        {
            return self.push(Piece::Json(members));
        } else {
            is_fresh && super::token::begins_value(rest)
        };
        if !is_worth_parsing {
            return next;
        }
        self.steps += 1;
        let (lead, parsed) = (self.lead(at), self.parse(at));
        match JsonSpan::weigh(self.text, at, lead, parsed) {
            Ok(mut candidate) => {
                // The second value of a series is no likelier than the first.
                if let Some(Piece::Json(first)) = self.list.last().filter(|_| is_fresh)
                    && first.is_intact()
                    && first.rank == Rank::Inline
                {
                    candidate.rank = candidate.rank.min(Rank::Inline);
                }
                self.push(Piece::Json(candidate))
            }
            Err(_) if !rest.starts_with(['{', '[', '｛']) => next,
            Err(resume) => resume,
        }
    }

    /// Whether a bracket with a broken opening still holds members. It is then taken as one broken value, so that no
    /// intact value inside it is mistaken for the answer.
    fn encloses_members(&mut self, at: usize) -> bool {
        if at < self.looked_to || self.lead(at) != Lead::Break {
            return false;
        }
        let (end, closed) = candidate::extent(self.text, at, 0);
        self.looked_to = end;
        closed && candidate::ends_line(&self.text[end..]) && self.text[at..end].contains("\":")
    }

    fn parse(&mut self, at: usize) -> PrefixResult<'a> {
        match self.fault.take() {
            Some(fault)
                if fault.problem != Problem::ExpectedEnd
                    && self.text[..at].trim_start_matches([' ', '\t', '\r', '\n']).is_empty() =>
            {
                Err(Fault { at: fault.at - at, token: fault.token - at, ..fault })
            }
            _ => json::parse_prefix(&self.text[at..], self.arena),
        }
    }

    fn lead(&self, at: usize) -> Lead {
        // The backtick of inline code sets nothing apart.
        let start = match self.list.as_slice() {
            [.., Piece::Prose(prose), Piece::Markup(Markup::Tick, _)] => prose.start,
            _ => self.prose_start,
        };
        match self.text[start..at].trim_end_matches([' ', '\t', '\r', '`', '*', '\u{feff}']).chars().next_back() {
            None | Some('\n') => Lead::Break,
            Some(':' | '：' | '=') => Lead::Colon,
            Some(_) => Lead::Words,
        }
    }

    /// Adds a piece, after the prose that precedes it, and returns where it ends.
    fn push(&mut self, piece: Piece<'a>) -> usize {
        let span = piece.span();
        self.end_prose(span.start);
        self.list.push(piece);
        self.steps += 1;
        self.prose_start = span.end;
        span.end
    }

    fn end_prose(&mut self, end: usize) {
        let spaces = [' ', '\t', '\r', '\n'];
        let passage = self.text[self.prose_start..end].trim_start_matches(spaces);
        if !passage.is_empty() {
            let start = end - passage.len();
            self.list.push(Piece::Prose(start..start + passage.trim_end_matches(spaces).len()));
        }
    }
}

fn next_stop(text: &str, from: usize) -> usize {
    text.as_bytes()[from..].iter().position(|&byte| STOPS[usize::from(byte)]).map_or(text.len(), |found| from + found)
}

fn end_of_reasoning(text: &str, from: usize) -> Option<usize> {
    memchr::memchr3_iter(b'<', b'[', 0xe2, &text.as_bytes()[from..]).find_map(|found| {
        match markup::leading(&text[from + found..])? {
            (Markup::ReasoningEnd | Markup::AnswerChannel, length) => Some(from + found + length),
            _ => None,
        }
    })
}
