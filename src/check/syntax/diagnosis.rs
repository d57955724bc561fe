//! A named cause. It is put into words only when somebody asks.

use std::ops::Range;

use super::prose::is_invisible;
use crate::check::{Detail, Kind, Layer};
use crate::json::Step;

/// The most characters of the answer that a message quotes.
const QUOTED: usize = 24;

#[derive(Clone, Debug)]
pub struct Diagnosis<'a> {
    pub kind: Kind,
    /// `Syntax`, unless an application says that it refused the answer for its schema.
    pub layer: Layer,
    /// What was expected and what was found, with no text from the answer.
    pub note: &'static str,
    pub span: Option<Range<usize>>,
    /// To the scalar or the repeated key that holds the fault; otherwise empty.
    pub path: Vec<Step<'a>>,
}

impl<'a> Diagnosis<'a> {
    pub(super) fn new(kind: Kind, note: &'static str, span: Range<usize>) -> Self {
        Diagnosis { span: Some(span), ..Diagnosis::of_whole(kind, note) }
    }

    /// A fault in the character at byte `at`.
    pub(super) fn at(kind: Kind, note: &'static str, text: &str, at: usize) -> Self {
        Diagnosis::new(kind, note, at..text.ceil_char_boundary(at + 1))
    }

    /// A fault that is in no one place.
    pub(super) fn of_whole(kind: Kind, note: &'static str) -> Self {
        Diagnosis { kind, layer: Layer::Syntax, note, span: None, path: Vec::new() }
    }

    /// For an answer against which nothing is known but the provider's word.
    pub fn malformed() -> Self {
        Diagnosis::of_whole(Kind::InvalidJson, "the provider reported the output as malformed")
    }

    pub(super) fn in_field(self, path: Vec<Step<'a>>) -> Self {
        Diagnosis { path, ..self }
    }

    pub fn message(&self, text: &str, detail: Detail) -> String {
        let Some(span) = &self.span else {
            return self.note.into();
        };
        let (line, column) = crate::text::position(text, span.start);
        let found = match text[span.clone()].chars().next() {
            _ if detail != Detail::Full => None,
            Some(first) if !first.is_ascii() && is_invisible(first) => {
                Some(format!("the invisible U+{:04X}", u32::from(first)))
            }
            _ => excerpt(text, span.clone()),
        };
        let found = found.map(|found| format!(": {found}")).unwrap_or_default();
        format!("{} (line {line}, column {column}{found})", self.note)
    }
}

/// Enough of the text to find the place by, since a model cannot count columns.
fn excerpt(text: &str, span: Range<usize>) -> Option<String> {
    let lead = if span.len() < QUOTED / 2 { QUOTED / 2 } else { 0 };
    let start = text[..span.start].char_indices().rev().take(lead).last().map_or(span.start, |(at, _)| at);
    let end = text[start..].char_indices().nth(QUOTED).map_or(text.len(), |(at, _)| start + at);
    let words: Vec<_> = text[start..end].split_ascii_whitespace().collect();
    let more = |cut: &str| if cut.trim().is_empty() { "" } else { "…" };
    let quoted = words.join(" ");
    (!quoted.is_empty())
        .then(|| format!("{}{}{}", more(&text[..start]), crate::text::visible(&quoted), more(&text[end..])))
}
