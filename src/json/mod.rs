//! JSON as a flat tape: one parser, strict for answers and lenient for log records.
//!
//! Knows nothing of logs, schemas or reports.

mod build;
mod kernel;
mod parse;
mod tape;
mod write;

pub use build::Builder;
pub use parse::{Fault, MAX_DEPTH, Problem, parse, parse_lenient, parse_lenient_prefix, parse_prefix};
pub use tape::{Elements, Key, Members, Node, Step, Type};
pub use write::{write_compact, write_string};

/// Holds the tapes and decoded strings of one record, and is emptied between records.
pub type Arena = bumpalo::Bump;
