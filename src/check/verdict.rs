//! What the layers say about an answer. Strings live in the contract or in the record's arena.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Kind, Kinds};

/// The checks, in the order in which an answer meets them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Layer {
    Syntax,
    Schema,
    Rules,
    Facts,
}

impl Layer {
    pub fn name(self) -> &'static str {
        match self {
            Layer::Syntax => "syntax",
            Layer::Schema => "schema",
            Layer::Rules => "rules",
            Layer::Facts => "facts",
        }
    }
}

/// How much a finding says. Wording costs more than counting, and most findings are only counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// `path`, `message` and `span` may be left empty.
    Count,
    Full,
    /// Full, but `path` and `message` hold no text from the answer: no value, and no key that the schema lacks.
    NoText,
}

#[derive(Clone, Debug, Default)]
pub struct Verdict<'a> {
    /// The first layer that objected; `None` if the answer is accepted.
    pub layer: Option<Layer>,
    /// All of that layer's findings.
    pub findings: Vec<Finding<'a>>,
    /// The errors that the answer has and the contract tolerates.
    pub tolerated: Kinds,
    /// If the answer is rejected for wrappers alone, those that would have to be tolerated to accept it.
    pub accepted_without: Kinds,
    /// The answer is a Parquet struct, where a null may be an absent key. It passed the schema, but would not have
    /// if one of its nulls were read the other way.
    pub ambiguous_null: bool,
}

/// What a finding is counted as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cause<'a> {
    Kind(Kind),
    /// The name of a rule or a fact.
    Check(&'a str),
}

impl<'a> Cause<'a> {
    pub fn name(self) -> &'a str {
        match self {
            Cause::Kind(kind) => kind.name(),
            Cause::Check(name) => name,
        }
    }
}

impl Default for Cause<'_> {
    fn default() -> Self {
        Cause::Kind(Kind::InvalidJson)
    }
}

impl PartialEq<Kind> for Cause<'_> {
    fn eq(&self, kind: &Kind) -> bool {
        *self == Cause::Kind(*kind)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Finding<'a> {
    pub error: Cause<'a>,
    /// The folded field, such as `$.lines[*].quantity`.
    pub field: &'a str,
    /// Set when `field` holds keys that the model chose and the schema does not name: the same
    /// field with those keys as `.*`. There is no end to such fields, so a tally needs this bounded one.
    pub anonymous_field: Option<&'a str>,
    /// The exact place, such as `$.lines[2].quantity`.
    pub path: &'a str,
    /// What was expected and what was found.
    pub message: &'a str,
    /// The bytes of the answer's text to mark.
    pub span: Option<Range<usize>>,
    /// For an error about a value, such as `not_in_enum`, the beginning of what the model wrote, without quotes.
    /// Never set under [`Detail::NoText`].
    pub value: Option<&'a str>,
    /// A rule or fact could not be evaluated.
    pub undecided: bool,
}

/// Where `piece` lies in `text`, with the quotes around it if it `is_quoted`. `None` if it is not a part of it.
pub fn span_in(text: &str, piece: &str, is_quoted: bool) -> Option<Range<usize>> {
    let start = piece.as_ptr().addr().checked_sub(text.as_ptr().addr() + usize::from(is_quoted))?;
    let span = start..start + piece.len() + 2 * usize::from(is_quoted);
    text.get(span.clone()).map(|_| span)
}
