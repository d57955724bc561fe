//! JSON as a flat tape: one parser, strict for answers and lenient for log records.
//!
//! Knows nothing of logs, schemas or reports.

mod build;
mod fault;
mod marks;
mod parse;
mod parser;
mod repeat;
mod string;
mod tape;
#[cfg(test)]
mod tests;
mod text;
mod unchecked;
mod write;

pub use build::{Builder, Shape};
pub use fault::{Fault, Problem};
pub use marks::within_string;
pub use parse::{MAX_DEPTH, Prefix, Sequence, parse, parse_lenient, parse_prefix};
pub use tape::{Elements, Key, Members, Node, Step, Type, same_name, same_text};
pub use write::{push_string, write_compact, write_string};

/// Holds the tapes and decoded strings of one record, and is emptied between records.
pub type Arena = bumpalo::Bump;
