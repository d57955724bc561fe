//! How reports name an input, and a place in one.

use std::io;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use super::Opening;
use super::blob::Blob;

/// Where a record begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place<'a> {
    pub file: &'a str,
    /// From 1; the row number in Parquet.
    pub line: u64,
}

/// An input as a saved report knows it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Identity {
    pub name: String,
    pub bytes: u64,
    /// Of the first and last 64 KiB, in hexadecimal.
    pub hash: String,
    /// Why the input was not read to its end.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// What the input keeps when it is renamed or compressed, or grows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub opening: Option<Opening>,
    /// Hashes of its first calls, which another log of those calls shares whatever its layout.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub first_calls: String,
}

impl Identity {
    /// Fails if the input was not read to its end.
    pub fn ensure_whole(&self) -> anyhow::Result<()> {
        match &self.error {
            Some(error) => anyhow::bail!("{} was not read to its end: {error}", self.name),
            None => Ok(()),
        }
    }
}

pub(super) const EDGE_BYTES: usize = 64 << 10;

/// The size and the two ends of an input.
#[derive(Default)]
pub(super) struct Edges {
    pub head: Bytes,
    /// Ends with the last bytes after `head`.
    tail: Vec<u8>,
    pub bytes: u64,
}

impl Edges {
    pub fn of(blob: &dyn Blob) -> io::Result<Self> {
        let bytes = blob.size();
        let mut head = vec![0; bytes.min(EDGE_BYTES as u64) as usize];
        let mut tail = vec![0; (bytes - head.len() as u64).min(EDGE_BYTES as u64) as usize];
        let tail_offset = bytes - tail.len() as u64;
        blob.read_at(&mut head, 0)?;
        blob.read_at(&mut tail, tail_offset)?;
        Ok(Edges { head: head.into(), tail, bytes })
    }

    /// The edges of a stream, which [`Edges::extend`] keeps up to date.
    pub fn begin(head: Vec<u8>) -> Self {
        Edges { bytes: head.len() as u64, head: head.into(), tail: Vec::new() }
    }

    pub fn extend(&mut self, bytes: &[u8]) {
        self.bytes += bytes.len() as u64;
        if self.tail.len() > 4 * EDGE_BYTES {
            self.tail.drain(..self.tail.len() - EDGE_BYTES);
        }
        self.tail.extend_from_slice(&bytes[bytes.len().saturating_sub(EDGE_BYTES)..]);
    }

    pub fn identity(&self, name: &str) -> Identity {
        let tail = &self.tail[self.tail.len().saturating_sub(EDGE_BYTES)..];
        let hash = format!("{:016x}", XxHash3_64::oneshot_with_seed(XxHash3_64::oneshot(&self.head), tail));
        Identity {
            name: name.to_owned(),
            bytes: self.bytes,
            hash,
            error: None,
            opening: None,
            first_calls: String::new(),
        }
    }
}
