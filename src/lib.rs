//! Audits logs of language-model answers that are meant to be JSON.
//!
//! Start with [`Contract`]: load one, then judge a single answer or audit whole logs with it.

#![deny(unsafe_code)]
#![cfg_attr(not(feature = "cli"), allow(dead_code, reason = "`retry` and `schema` are offered only by the command"))]

mod analysis;
mod api;
mod check;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod contract;
mod draft;
mod input;
#[doc(hidden)]
pub mod json;
mod path;
mod pipeline;
mod plan;
mod record;
mod report;
mod retry;
mod rows;
mod saved;
mod staged;
mod strict;
mod survey;
mod tally;
#[cfg(test)]
mod testing;
mod text;
mod time;
mod why;

pub use api::*;
