//! JSON as a flat tape: one parser, strict for answers and lenient for log records.
//!
//! Knows nothing of logs, schemas or reports.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod build;
mod fault;
mod parse;
mod string;
mod tape;
#[cfg(test)]
mod tests;
mod write;

pub use build::Builder;
pub use fault::{Fault, Problem};
pub use parse::{MAX_DEPTH, Prefix, keys_before_fault, parse, parse_lenient, parse_lenient_prefix, parse_prefix};
pub use tape::{Elements, Key, Members, Node, Step, Type};
pub use write::{write_compact, write_string};

/// Holds the tapes and decoded strings of one record, and is emptied between records.
pub type Arena = bumpalo::Bump;
