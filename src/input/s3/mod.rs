//! Logs in S3, or in a store that speaks its protocol, read in ranges ahead of the workers.

mod errors;
mod list;
mod object;
mod settings;
mod task;

use std::path::Path;

pub(super) use list::list;
pub(super) use object::{PIECE_BYTES, Remote};

/// What follows the scheme, if `log` is an S3 location. `s3a` is Hadoop's and Spark's name for it.
pub(super) fn location(log: &Path) -> Option<&str> {
    let (scheme, rest) = log.to_str()?.split_once("://")?;
    matches!(scheme, "s3" | "s3a").then_some(rest)
}
