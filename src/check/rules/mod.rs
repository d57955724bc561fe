//! The rule language: CEL's syntax, compiled once, evaluated over the tape with exact decimals.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::Detail;
use crate::json::{Arena, Node};

/// A catalogue that facts look things up in.
pub struct Table {}

impl Table {
    /// Reads a CSV or Parquet file.
    pub fn load(path: &Path, key: &str) -> anyhow::Result<Self> {
        todo!()
    }

    pub fn fingerprint(&self) -> u64 {
        todo!()
    }
}

/// The names that an expression may use.
pub struct Scope<'s> {
    /// The JSON Schemas of the answers that it will meet; none if any value may come.
    pub schemas: &'s [&'s serde_json::Value],
    pub tables: &'s [(String, Arc<Table>)],
}

/// Why an expression is refused.
#[derive(Debug)]
pub struct Refusal {
    pub message: String,
    /// The bytes of the expression to put a caret under.
    pub span: Range<usize>,
    /// What to write beside the caret, such as "did you mean `total`?".
    pub hint: Option<String>,
}

/// A compiled condition.
pub struct Condition {}

/// What an expression is evaluated on. Hive folder values are already members of `record`.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub answer: Node<'a>,
    pub record: Node<'a>,
}

/// The strings are reasons, such as `701 != 700`; empty under [`Detail::Count`].
#[derive(Debug, PartialEq, Eq)]
pub enum Decision<'a> {
    Holds,
    Fails(&'a str),
    Undecided(&'a str),
}

impl Condition {
    /// Compiles a rule or a fact.
    pub fn compile(source: &str, scope: &Scope<'_>) -> Result<Self, Refusal> {
        todo!()
    }

    /// Compiles a `--where` expression, which sees `record` alone.
    pub fn compile_filter(source: &str) -> Result<Self, Refusal> {
        todo!()
    }

    /// The paths beneath `record` that the condition reads, so that Parquet decodes no more.
    /// An empty path is the whole record.
    pub fn record_paths(&self) -> &[Vec<String>] {
        todo!()
    }

    pub fn decide<'a>(&'a self, subject: Subject<'a>, detail: Detail, arena: &'a Arena) -> Decision<'a> {
        todo!()
    }
}
