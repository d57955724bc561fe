//! The rule language: CEL's syntax, compiled once, evaluated over the tape with exact decimals.
//!
//! Each module imports only those before it: `types`, `budget`, `number`, `time`, `table`, `value`, `collections`,
//! `operators`, `search`, `functions`, `expr`, `evaluate`, `explain`, `compile`.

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
mod search;
mod table;
#[cfg(test)]
mod tests;
mod time;
mod types;
mod value;

use self::compile::Program;
pub use self::compile::{CompileError, Environment, Revisions, check_field};
pub use self::evaluate::Bindings;
use self::evaluate::{EvalError, Evaluator};
use self::explain::Explainer;
pub use self::table::{LookupTable, TableBuilder};
use super::Detail;
use crate::json::Arena;
use crate::path::FieldPath;

/// A compiled condition.
pub struct Condition {
    source: Box<str>,
    program: Program,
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
    pub fn compile(source: &str, environment: &Environment<'_>) -> Result<Self, CompileError> {
        Ok(Condition { source: source.into(), program: compile::compile(source, Some(environment))? })
    }

    /// Compiles `--where` or a `when`, which see the call and its record, but not the answer.
    pub fn compile_filter(source: &str) -> Result<Self, CompileError> {
        Ok(Condition { source: source.into(), program: compile::compile(source, None)? })
    }

    pub fn reads_record(&self) -> bool {
        !self.program.reads.record_paths.is_empty()
    }

    /// Whether the condition can touch the Parquet column with these names.
    pub fn needs(&self, column: &[&str]) -> bool {
        let mut paths = self.program.reads.record_paths.iter();
        paths.any(|keys| keys.is_empty() || FieldPath::of_keys(keys.iter().map(String::as_str)).needs(column))
    }

    /// What its verdicts depend on beside its source, the schema's assertions and the tables.
    pub fn revisions(&self) -> &Revisions {
        &self.program.reads.revisions
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    #[inline]
    pub fn decide<'a>(&'a self, bindings: &Bindings<'a>, detail: Detail, arena: &'a Arena) -> Decision<'a> {
        match Evaluator::new(bindings, arena).test(&self.program.root, None) {
            Ok(true) => Decision::Holds,
            Ok(false) => Decision::Fails(self.reason(bindings, None, detail, arena)),
            Err(error) => Decision::Undecided(self.reason(bindings, Some(error), detail, arena)),
        }
    }

    #[inline(never)]
    fn reason<'a>(
        &'a self,
        bindings: &Bindings<'a>,
        error: Option<EvalError>,
        detail: Detail,
        arena: &'a Arena,
    ) -> &'a str {
        if detail == Detail::Count {
            return "";
        }
        let evaluator = &mut Evaluator::new(bindings, arena);
        let mut explainer = Explainer { evaluator, source: &self.source, values: detail == Detail::Full };
        arena.alloc_str(&match error {
            Some(error) => explainer.undecided(&self.program.root, error),
            None => explainer.failure(&self.program.root),
        })
    }
}
