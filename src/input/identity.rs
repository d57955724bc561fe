//! How reports name an input, and a place in one.

use serde::{Deserialize, Serialize};

/// Where a record begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place<'a> {
    pub file: &'a str,
    /// From 1; the row number in Parquet.
    pub line: u64,
}

/// An input as a saved report knows it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Identity {
    pub name: String,
    pub bytes: u64,
    /// Of the first and last 64 KiB, in hexadecimal.
    pub hash: String,
    /// Why the input was not read to its end.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}
