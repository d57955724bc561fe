//! Divides the logs among runs that know nothing of each other.
//!
//! The logs are laid end to end, and each shard is dealt an equal range of those bytes. A block of
//! text belongs to the shard that has its first byte; a row group or a compressed file, to the one
//! that has its middle.

use std::collections::BTreeSet;
use std::hash::Hasher;
use std::ops::Range;
use std::str::FromStr;

use anyhow::bail;
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use super::Source;

const MOST_SHARDS: u32 = 1_000_000;

/// So many blocks to a shard at least, so that shards of a small log are balanced too.
const BLOCKS_PER_SHARD: u64 = 64;

/// Part `number` of `of`, counted from 1.
#[derive(Clone, Copy, Debug)]
pub struct Shard {
    pub number: u32,
    pub of: u32,
}

/// The shards that a report holds, while it lacks others.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shards {
    pub held: BTreeSet<u32>,
    pub of: u32,
    /// A hash of the names and sizes of the logs and of how they were cut. Only shards that share it fit together.
    pub division: String,
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.split_once('/').map(|(number, of)| (number.trim().parse(), of.trim().parse())) {
            Some((Ok(_), Ok(of))) if of > MOST_SHARDS => Err(format!("there can be at most {MOST_SHARDS} shards")),
            Some((Ok(number), Ok(of))) if (1..=of).contains(&number) => Ok(Shard { number, of }),
            _ => Err("write it as I/N, where I goes from 1 to N, such as 3/8".into()),
        }
    }
}

impl Shard {
    /// Keeps this shard's portion of `sources`, and lowers `block_bytes` for small ones. `None` for the only shard.
    pub fn select(self, sources: &mut Vec<Source>, block_bytes: &mut usize) -> anyhow::Result<Option<Shards>> {
        if self.of == 1 {
            return Ok(None);
        }
        // Whatever order they were named in.
        sources.sort_by(|a, b| a.name.cmp(&b.name));
        let mut division = XxHash3_64::new();
        let mut lengths = Vec::with_capacity(sources.len());
        for source in sources.iter() {
            let Some(size) = source.size else {
                bail!("{} is a pipe, which --shard cannot divide: name files, or s3://bucket/prefix", source.name);
            };
            division.write(format!("{size} {}\0", source.name).as_bytes());
            // An empty file is an input too, so some shard must have it.
            lengths.push(size.max(1));
        }
        let total: u64 = lengths.iter().sum();
        *block_bytes = (total / u64::from(self.of) / BLOCKS_PER_SHARD).max(1024).min(*block_bytes as u64) as usize;
        division.write(format!("{} {block_bytes} {}", self.of, env!("CARGO_PKG_VERSION")).as_bytes());

        let boundary = |number: u32| (u128::from(total) * u128::from(number) / u128::from(self.of)) as u64;
        let (ours, mut next, mut lengths) = (boundary(self.number - 1)..boundary(self.number), 0, lengths.into_iter());
        sources.retain_mut(|source| {
            let (start, length) = (next, lengths.next().unwrap_or_default());
            next += length;
            let within = |position: u64| position.saturating_sub(start).min(length);
            let (from, to) = (within(ours.start), within(ours.end));
            source.size = source.size.min(Some(to - from));
            source.portion = Portion(from..if to == length { u64::MAX } else { to });
            from < to
        });
        Ok(Some(Shards { held: [self.number].into(), of: self.of, division: format!("{:016x}", division.finish()) }))
    }
}

impl Shards {
    pub fn missing(&self) -> impl Iterator<Item = u32> {
        (1..=self.of).filter(|number| !self.held.contains(number))
    }
}

/// The bytes of one log that fall to this run. The last portion has no end, in case the log has grown.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Portion(Range<u64>);

impl Portion {
    pub const WHOLE: Portion = Portion(0..u64::MAX);

    pub fn has_middle_of(&self, bytes: Range<u64>) -> bool {
        self.0.contains(&bytes.start.midpoint(bytes.end))
    }

    /// The numbers of the blocks that begin in it, in a text of `size` bytes.
    pub fn blocks(&self, size: u64, block_bytes: u64) -> Range<u64> {
        self.0.start.div_ceil(block_bytes)..self.0.end.min(size.max(1)).div_ceil(block_bytes)
    }
}
