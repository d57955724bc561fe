//! The few responses that stand for a failure row, and places in a log that outlive their record.
//!
//! These types are part of the saved report: add to them, and change nothing.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Where a record begins.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Location {
    pub file: String,
    /// From 1; the row number in Parquet.
    pub line: u64,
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
