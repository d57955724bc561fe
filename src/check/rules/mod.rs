//! The rule language: CEL's syntax, compiled once, evaluated over the tape with exact decimals.

mod budget;
mod collections;
mod compile;
mod evaluate;
mod explain;
mod expr;
mod filter;
mod functions;
mod number;
mod operators;
mod sorts;
mod table;
#[cfg(test)]
mod tests;
mod time;
mod value;

use std::ops::Range;
use std::sync::Arc;

use self::evaluate::{Evaluator, Stop};
use self::explain::Explainer;
use self::expr::Expr;
pub use self::table::Table;
use super::Detail;
use crate::json::{Arena, Node};
use crate::path::FieldPath;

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
pub struct Condition {
    source: Box<str>,
    root: Expr,
    record_paths: Vec<Vec<String>>,
    /// Whether a filter reads `model`, `tool` or `finish`.
    reads_call: bool,
}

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
        compile::compile(source, Some(scope))
    }

    /// Compiles `--where` or a `when`, which see the call and its record, but not the answer.
    pub fn compile_filter(source: &str) -> Result<Self, Refusal> {
        compile::compile(source, None)
    }

    /// The paths beneath `record` that the condition reads, so that Parquet decodes no more.
    /// An empty path is the whole record.
    pub fn record_paths(&self) -> &[Vec<String>] {
        &self.record_paths
    }

    /// Whether the condition can touch the Parquet column with these names.
    pub fn needs(&self, column: &[&str]) -> bool {
        self.record_paths.iter().any(|keys| FieldPath::of_keys(keys.iter().map(String::as_str)).needs(column))
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    #[inline]
    pub fn decide<'a>(&'a self, subject: Subject<'a>, detail: Detail, arena: &'a Arena) -> Decision<'a> {
        match Evaluator::new(subject, arena).test(&self.root, None) {
            Ok(true) => Decision::Holds,
            Ok(false) => Decision::Fails(self.reason(subject, None, detail, arena)),
            Err(stop) => Decision::Undecided(self.reason(subject, Some(stop), detail, arena)),
        }
    }

    #[inline(never)]
    fn reason<'a>(&'a self, subject: Subject<'a>, stop: Option<Stop>, detail: Detail, arena: &'a Arena) -> &'a str {
        if detail == Detail::Count {
            return "";
        }
        let evaluator = &mut Evaluator::new(subject, arena);
        let mut explainer = Explainer { evaluator, source: &self.source, values: detail == Detail::Full };
        arena.alloc_str(&match stop {
            Some(stop) => explainer.trouble(&self.root, stop),
            None => explainer.failure(&self.root),
        })
    }
}
