//! The layers that judge one answer.
//!
//! Knows nothing of logs or report formats. Schemas and tables are read once, when they are loaded;
//! judging does no I/O, and a bad answer is a value, never an `Err`.

pub mod decimal;
mod feedback;
mod kind;
mod own_copy;
pub mod rules;
pub mod schema;
pub mod syntax;
pub mod validator;
mod verdict;

pub use feedback::feedback;
pub use kind::{Kind, Kinds};
pub use verdict::{Cause, Detail, Finding, Layer, Verdict, span_in};
