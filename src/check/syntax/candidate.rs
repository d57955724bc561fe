//! A stretch of text that may be the answer's JSON: whether it is, how far it goes, and how surely it is the answer.

use std::ops::Range;

use super::markup::{self, Markup};
use super::token::{self, is_typographic};
use crate::json::{Fault, Node, Problem};

/// How far into nested lists an object is looked for.
const OPENING: usize = 256;

pub struct JsonSpan<'a> {
    pub span: Range<usize>,
    pub rank: Rank,
    pub content: JsonState<'a>,
}

/// `closed` says whether every bracket that it opens is closed.
pub enum JsonState<'a> {
    Intact(Node<'a>),
    Faulty {
        fault: Fault<'a>,
        closed: bool,
    },
    /// Members with no `{` before them, as when a prefilled brace is not logged.
    Headless {
        closed: bool,
    },
}

/// How surely a candidate is meant as the answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    /// A list within a sentence.
    Mention,
    /// A string, number or literal on a line of its own.
    Scalar,
    /// An object within a sentence.
    Inline,
    /// An object or a list that is set apart from the prose.
    Apart,
}

/// What comes before a candidate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lead {
    /// The start of the text or of a line, markup, or another value.
    Break,
    Colon,
    Words,
}

/// The outcome of `json::parse_prefix`.
pub type PrefixResult<'a> = Result<(Node<'a>, usize), Fault<'a>>;

impl<'a> JsonSpan<'a> {
    /// Weighs what was parsed at `start`. If it is only prose, the error is where to read on.
    pub fn weigh(text: &str, start: usize, lead: Lead, parsed: PrefixResult<'a>) -> Result<Self, usize> {
        let inside = text[start..text.floor_char_boundary(start + OPENING)]
            .trim_start_matches(|c: char| c == '[' || c.is_ascii_whitespace());
        let has_object = inside.strip_prefix(['{', '｛']).is_some_and(|rest| !rest.trim_ascii_start().starts_with('}'));
        let is_container = text[start..].starts_with(['{', '[', '｛']);
        let (content, end) = match parsed {
            Ok((root, length)) => (JsonState::Intact(root), start + length),
            // An interval such as `[0, 5)` would swallow whatever follows it.
            Err(fault) if !is_container || !has_object && lead == Lead::Words => {
                return Err(text.ceil_char_boundary(start + fault.at.max(1)));
            }
            Err(fault) => {
                let fault = shifted(fault, start);
                let (end, closed) = extent_after(text, start, &fault);
                (JsonState::Faulty { fault, closed }, end)
            }
        };
        let (source, is_intact) = (&text[start..end], matches!(content, JsonState::Intact(_)));
        let stands_alone = || lead == Lead::Break && ends_line(&text[end..]);
        let rank = match () {
            () if has_object && (lead == Lead::Break || source.contains('\n')) => Rank::Apart,
            () if has_object => Rank::Inline,
            () if !is_container && stands_alone() => Rank::Scalar,
            () if !is_container => return Err(start + 1),
            () if stands_alone() && (is_intact || source.contains([',', '"', '\''])) => Rank::Apart,
            // A list of one bare item, such as `[1]`, is a citation unless it stands alone or follows a colon.
            () if stands_alone() || is_intact && lead == Lead::Colon || source.contains([',', '"']) => Rank::Mention,
            () => return Err(end),
        };
        Ok(JsonSpan { span: start..end, rank, content })
    }

    /// The members that begin at `start`, if they do.
    pub fn headless(text: &str, start: usize) -> Option<Self> {
        let value = token::after_key(&text[start..])?;
        token::begins_value(value).then(|| {
            let (end, closed) = extent(text, text.len() - value.len(), 1);
            JsonSpan { span: start..end, rank: Rank::Apart, content: JsonState::Headless { closed } }
        })
    }

    pub fn is_intact(&self) -> bool {
        matches!(self.content, JsonState::Intact(_))
    }
}

/// Whether the bracket with which `text` begins opens JSON, rather than a `{placeholder}` or a `[link]`.
pub fn opens_json(text: &str) -> bool {
    let mut characters = text.chars();
    let (bracket, inside) = (characters.next(), characters.as_str().trim_start_matches(super::prose::is_invisible));
    let is_quoted = |text: &str| text.starts_with(|c| c == '"' || c == '\'' || is_typographic(c));
    if inside.is_empty() || is_quoted(inside) || token::begins_comment(inside) {
        return true;
    }
    if inside.starts_with("\\\"") || inside.starts_with("\\n") {
        return true;
    }
    match bracket {
        Some('[') => inside.starts_with(']') || token::begins_value(inside) || token::begins_foreign_literal(inside),
        _ => match inside.strip_prefix(['{', '[']) {
            Some(deeper) => is_quoted(deeper.trim_ascii_start()) || deeper.trim_ascii_start().starts_with('{'),
            None => {
                inside.starts_with('}')
                    || inside.starts_with("u'")
                    || inside.starts_with("b'")
                    || token::bare_key(inside).is_some()
            }
        },
    }
}

/// Whether a whole passage, in which no JSON was found, is nonetheless one botched value.
pub fn is_attempt_at_value(passage: &str) -> bool {
    let is_word = !passage.contains(char::is_whitespace);
    match (passage.chars().next(), passage.chars().next_back()) {
        (Some('{'), Some('}')) | (Some('"'), Some('"')) | (Some('\''), Some('\'')) | (Some('“'), Some('”')) => true,
        (Some('[' | '［'), Some(']' | '］')) => passage.contains([',', '，']) && passage.matches('[').count() <= 1,
        // What is left of a list whose `[` was prefilled.
        (Some('"' | '0'..='9'), Some(']')) => passage.contains(',') && !passage.contains('['),
        (Some('"'), _) => !passage[1..].contains('"'),
        _ => {
            is_word
                && (token::begins_number(passage)
                    || token::begins_foreign_literal(passage) && passage.ends_with(char::is_alphabetic))
        }
    }
}

/// A fault of the text that begins at `start`, as one of the whole text.
pub fn shifted(fault: Fault<'_>, start: usize) -> Fault<'_> {
    Fault { at: fault.at + start, token: fault.token + start, ..fault }
}

pub fn ends_line(rest: &str) -> bool {
    let rest = rest.trim_start_matches([' ', '\t', '\r']);
    rest.is_empty()
        || rest.starts_with('\n')
        || rest.starts_with('[') && rest.trim_ascii_end().ends_with(']')
        || markup::leading(rest).is_some()
}

/// [`extent`] for a value at `start`. If the fault tells the depth, it starts there instead of reading the value again.
fn extent_after(text: &str, start: usize, fault: &Fault<'_>) -> (usize, bool) {
    match fault.problem {
        _ if fault.at == text.len() => (text.len(), false),
        Problem::DuplicateKey => extent(text, fault.token, fault.path.len()),
        Problem::ExpectedKey => extent(text, fault.at, fault.path.len() + 1),
        _ => extent(text, start, 0),
    }
}

/// Where broken JSON ends, read from `at` inside `depth` brackets, and whether that is at its last bracket.
pub fn extent(text: &str, mut at: usize, mut depth: usize) -> (usize, bool) {
    let bytes = text.as_bytes();
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth <= 1 => return (at + 1, true),
            b'}' | b']' => depth -= 1,
            b'`' | b'~' | b'<' | b'\'' if interrupts(&text[at..]) => return (at, false),
            b'"' | b'\'' if matches!(bytes[..at].trim_ascii_end().last(), Some(b'{' | b'[' | b',' | b':')) => {
                at = closing_quote(bytes, at);
            }
            0xef if text[at..].starts_with('｛') => depth += 1,
            0xef if text[at..].starts_with('｝') && depth <= 1 => return (at + '｝'.len_utf8(), true),
            0xef if text[at..].starts_with('｝') => depth -= 1,
            _ => {}
        }
        at += 1;
    }
    (text.len(), false)
}

/// Whether `text` begins with markup that ends the JSON, finished or not.
pub fn interrupts(text: &str) -> bool {
    match markup::leading(text) {
        None | Some((Markup::Tick, _)) => false,
        Some((Markup::Fence { .. }, length)) => {
            text[length..].trim_start_matches([' ', '\r']).chars().next().is_none_or(|c| c == '\n')
        }
        Some((_, length)) => !text[length..].trim_ascii_start().starts_with([',', '}', ']', '"']),
    }
}

/// Only a quote before a delimiter closes a string, so that one stray quote does not swap strings and
/// structure in the rest.
fn closing_quote(bytes: &[u8], opening: usize) -> usize {
    let mut at = opening + 1;
    while let Some(found) = bytes.get(at..).and_then(|rest| memchr::memchr2(bytes[opening], b'\\', rest)) {
        at += found + 1;
        if bytes[at - 1] == b'\\' {
            at += 1;
        } else if let None | Some(b',' | b':' | b'}' | b']' | b'/' | b'#' | 0xef) =
            bytes[at..].trim_ascii_start().first()
        {
            return at - 1;
        }
    }
    bytes.len()
}
