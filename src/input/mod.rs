//! Finds logs, and cuts them into blocks of whole records.
//!
//! Knows nothing of layouts or contracts, and starts no threads but those that fetch from S3.

mod blob;
mod block;
mod columns;
mod container;
mod damage;
mod decoded;
mod discover;
mod document;
mod encoding;
mod framer;
mod frames;
mod framing;
mod head;
mod identity;
mod lake;
mod log;
mod nesting;
mod opening;
mod ours;
mod parquet;
mod part;
mod prefix;
mod records;
mod replay;
#[cfg(feature = "s3")]
mod s3;
mod shard;
mod sheet;
mod source;
mod table;
#[cfg(test)]
mod tests;
mod variant;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use block::{BATCH_ITEMS, Batch, Block, Buffer, Item};
pub use discover::discover;
pub use identity::{Identity, Place};
pub use log::{HEAD_RECORDS, Identify, InputOptions, Log, Needs, Opened};
pub use opening::{Opening, repeats};
pub use ours::Ours;
pub use part::Part;
pub use shard::{Shard, Shards};
pub use source::{Source, prefetch};
pub use table::read_table;

/// The longest record, in bytes. A longer one is unreadable, and is not held in memory.
pub const MAX_RECORD_BYTES: usize = 64 << 20;

type ByteStream = Box<dyn std::io::Read + Send>;

/// A panic elsewhere ends the run by itself, and need not be repeated here.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
