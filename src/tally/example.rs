//! The few responses that stand for a failure row, and places in a log that outlive their record.
//!
//! These types are part of the saved report: add to them, and change nothing.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::keys::shorten;
use crate::check::Finding;
use crate::input::Place;
use crate::text::{head, tail};

/// How many examples a row keeps.
const KEPT: usize = 3;
/// The bytes that an id, a path or a message may take.
const LONGEST: usize = 400;

/// Where a record begins.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Location {
    pub file: String,
    /// From 1; the row number in Parquet.
    pub line: u64,
}

impl Location {
    pub(super) fn place(&self) -> Place<'_> {
        Place { file: &self.file, line: self.line }
    }
}

impl From<Place<'_>> for Location {
    fn from(place: Place<'_>) -> Self {
        Location { file: place.file.into(), line: place.line }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Example {
    /// A hash of the response. The lowest are kept, so any split of a log keeps the same.
    pub rank: u32,
    pub at: Location,
    pub id: Option<String>,
    /// The exact place of the fault, such as `$.lines[2].quantity`.
    pub path: String,
    pub message: String,
    /// `None` under `--no-text`, and for a response with no text.
    pub excerpt: Option<Excerpt>,
}

/// A short piece of a response, in three parts. `…` stands where text was left out.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Excerpt {
    pub before: String,
    /// The fault. Empty when it has no width, or no one place.
    pub marked: String,
    pub after: String,
}

impl Example {
    pub(super) fn new(
        rank: u32,
        place: Place<'_>,
        id: Option<&str>,
        finding: &Finding<'_>,
        text: Option<&str>,
    ) -> Self {
        Example {
            rank,
            at: place.into(),
            id: id.map(|id| shorten(id, LONGEST).into()),
            path: shorten(finding.path, LONGEST).into(),
            message: match finding.message.floor_char_boundary(LONGEST) {
                end if end < finding.message.len() => format!("{}…", &finding.message[..end]),
                _ => finding.message.into(),
            },
            excerpt: text.filter(|text| !text.is_empty()).map(|text| Excerpt::new(text, finding.span.clone())),
        }
    }
}

impl Excerpt {
    fn new(text: &str, span: Option<Range<usize>>) -> Self {
        const CONTEXT: usize = 60;
        let after = if span.is_some() { CONTEXT } else { 3 * CONTEXT };
        let span = span.unwrap_or_default();
        let start = text.floor_char_boundary(span.start);
        let end = text.ceil_char_boundary(span.end).max(start);
        let marked = &text[start..end];
        Excerpt {
            before: tail(&text[..start], CONTEXT).into(),
            marked: match marked.chars().nth(2 * CONTEXT) {
                Some(_) => head(marked, CONTEXT).into_owned() + tail(marked, CONTEXT).trim_start_matches('…'),
                None => marked.into(),
            },
            after: head(&text[end..], after).into(),
        }
    }
}

/// The examples of lowest rank, in that order. Of responses that are alike, the first in the log stands for all.
#[derive(Clone, Debug, Default)]
pub struct Examples(Vec<Example>);

impl Examples {
    pub(super) fn wants(&self, rank: u32, place: Place<'_>, id: Option<&str>) -> bool {
        match self.0.binary_search_by_key(&rank, |kept| kept.rank).map(|alike| &self.0[alike]) {
            // A line may hold several records. If their ids tie too, `add` decides by the rest of the example.
            Ok(alike) if place == alike.at.place() => {
                id.map(|id| shorten(id, LONGEST)).as_deref() <= alike.id.as_deref()
            }
            Ok(alike) => place < alike.at.place(),
            Err(position) => position < KEPT,
        }
    }

    pub fn add(&mut self, examples: impl IntoIterator<Item = Example>) {
        self.0.extend(examples);
        self.0.sort();
        self.0.dedup_by_key(|example| example.rank);
        self.0.truncate(KEPT);
    }

    pub fn into_vec(self) -> Vec<Example> {
        self.0
    }

    /// Leaves only where each example is. Even a rank could confirm a guess at a short response.
    pub(super) fn forget_text(&mut self, field: &str) {
        for (rank, example) in (0..).zip(&mut self.0) {
            (example.rank, example.path, example.message, example.excerpt) = (rank, field.into(), String::new(), None);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_excerpt_is_short_and_marks_the_fault() {
        let text = format!("{}FAULT{}", "é".repeat(500), "語".repeat(500));
        let excerpt = Excerpt::new(&text, Some(1000..1005));
        assert_eq!(excerpt.before, format!("…{}", "é".repeat(60)));
        assert_eq!(excerpt.marked, "FAULT");
        assert_eq!(excerpt.after, format!("{}…", "語".repeat(60)));
        assert_eq!(Excerpt::new(&text, Some(0..text.len())).marked, format!("{}…{}", "é".repeat(60), "語".repeat(60)));
    }

    #[test]
    fn a_span_widens_to_whole_characters_within_the_text() {
        assert_eq!(Excerpt::new("aéb", Some(2..2)).marked, "é");
        assert_eq!(Excerpt::new("ab", Some(7..9)).before, "ab");
    }
}
