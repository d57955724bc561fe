//! Logs in S3, or in a store that speaks its protocol, read in ranges ahead of the workers.

mod errors;
mod list;
mod object;
mod settings;
mod task;

pub(super) use list::list;
pub(super) use object::{Remote, prefetch};
