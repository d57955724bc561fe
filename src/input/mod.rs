//! Finds logs, and cuts them into blocks of whole records.
//!
//! Knows nothing of layouts or contracts, and starts no threads but those that fetch from S3.

mod blob;
mod block;
mod columns;
mod discover;
mod format;
mod framer;
mod identity;
mod lane;
mod parquet;
mod records;
mod s3;
mod shard;
mod source;

pub use block::{Batch, Block, Buffer, Item};
pub use discover::discover;
pub use identity::{Identity, Place};
pub use lane::{Identify, Lane, Needs, Opened, Reading};
pub use shard::{Shard, Shards};
pub use source::{Source, prefetch};

/// The longest record, in bytes. A longer one is unreadable, and is not held in memory.
pub const MAX_RECORD_BYTES: usize = 64 << 20;
