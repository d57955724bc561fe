//! Runs of blocks that workers can take side by side, and the ways to read a text as one.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use super::blob::Blob;
use super::block::{Block, Buffer, Item, Payload};
use super::framer::Framer;
use super::framing::Framing;
use super::shard::Portion;
use super::{ByteStream, encoding, lock};
use crate::json::Arena;

/// A run of blocks, numbered from 0: a whole text, or a Parquet row group.
pub trait Part: Send + Sync {
    /// How many blocks there are, if that is known and several can be fetched at once.
    /// Otherwise they must be fetched one at a time, until one is the last.
    fn blocks(&self) -> Option<u64> {
        None
    }

    /// Fetches a block, and says if it is the last. Every block before it must be fetched too.
    fn fetch(&self, number: u64, buffer: &mut Buffer) -> (Block, bool);
}

/// Shows `each` the items of `parts` in order, on this thread, from at most so many `blocks`.
pub(super) fn read_in_order<E: From<anyhow::Error>>(
    parts: &[Arc<dyn Part>],
    blocks: usize,
    mut each: impl FnMut(u64, Item<'_>) -> Result<(), E>,
) -> Result<(), E> {
    let (mut buffer, mut arena, mut blocks) = (Buffer::default(), Arena::new(), 0..blocks);
    for part in parts {
        for (number, _) in (0..).zip(&mut blocks) {
            let (block, last) = part.fetch(number, &mut buffer);
            block.batches(super::BATCH_ITEMS, &mut buffer, &mut arena, &mut |batch, _| {
                batch.iter().try_for_each(|&(line, item)| each(line, item))
            })?;
            block.error.map_or(Ok(()), Err)?;
            if last {
                break;
            }
        }
    }
    Ok(())
}

/// A text that is all in its head, and so needs no reading and no framer. A folder may have many thousands.
pub(super) struct Small {
    pub framing: Arc<Framing>,
    pub stored_bytes: u64,
}

impl Part for Small {
    fn blocks(&self) -> Option<u64> {
        Some(1)
    }

    fn fetch(&self, _: u64, _: &mut Buffer) -> (Block, bool) {
        (Block::new(Payload::Head(Arc::clone(&self.framing)), self.stored_bytes, None), true)
    }
}

/// A plain text file. Each worker reads its own range, then takes its turn at the framer.
///
/// The blocks before a shard's own are framed too, but not parsed: nothing else can tell on which
/// line, and in which record, its first one begins.
pub(super) struct Ranges {
    blob: Arc<dyn Blob>,
    size: u64,
    own_blocks: Range<u64>,
    block_bytes: u64,
    turn: Mutex<FramerTurn>,
    turn_taken: Condvar,
}

struct FramerTurn {
    next: u64,
    /// None once the text has broken off.
    framer: Option<Framer>,
}

impl Ranges {
    pub fn part(blob: Arc<dyn Blob>, framer: Framer, block_bytes: usize, portion: &Portion) -> Option<Arc<dyn Part>> {
        let (size, block_bytes) = (blob.size(), block_bytes as u64);
        let own_blocks = Some(portion.blocks(size, block_bytes)).filter(|blocks| !blocks.is_empty())?;
        let blob = blob.stretch(0..own_blocks.end * block_bytes);
        let turn = Mutex::new(FramerTurn { next: 0, framer: Some(framer) });
        Some(Arc::new(Ranges { blob, size, own_blocks, block_bytes, turn, turn_taken: Condvar::new() }))
    }
}

impl Part for Ranges {
    fn blocks(&self) -> Option<u64> {
        Some(self.own_blocks.end)
    }

    fn fetch(&self, number: u64, buffer: &mut Buffer) -> (Block, bool) {
        let (start, size) = (number * self.block_bytes, self.size);
        let progress = self.block_bytes.min(size - start);
        let last = start + progress == size;
        let read = self.blob.read_at(buffer.chunk(progress as usize), start);

        let waited = self.turn_taken.wait_while(lock(&self.turn), |turn| turn.next != number);
        let mut turn = waited.unwrap_or_else(PoisonError::into_inner);
        turn.next += 1;
        self.turn_taken.notify_all();
        let framed =
            turn.framer.as_mut().map(|framer| read.map_err(Into::into).and_then(|()| framer.frame(buffer, last)));
        let is_own = self.own_blocks.contains(&number);
        let (body, error) = match framed {
            Some(Ok(text)) if is_own => (Payload::Text(text), None),
            Some(Err(error)) => {
                turn.framer = None;
                (Payload::Empty, Some(error))
            }
            Some(Ok(_)) | None => (Payload::Empty, None),
        };
        (Block::new(body, if is_own { progress } else { 0 }, error), number + 1 == self.own_blocks.end)
    }
}

/// Text that can only be read in order: compressed, UTF-16 or piped.
pub(super) struct Stream {
    block_bytes: usize,
    state: Mutex<(ByteStream, Framer)>,
    /// The stored bytes that were read since the last block.
    progress: Arc<AtomicU64>,
}

impl Stream {
    pub fn new(text: ByteStream, progress: Arc<AtomicU64>, framer: Framer, block_bytes: usize) -> Self {
        Stream { block_bytes, state: Mutex::new((text, framer)), progress }
    }
}

impl Part for Stream {
    fn fetch(&self, _: u64, buffer: &mut Buffer) -> (Block, bool) {
        let (text, framer) = &mut *lock(&self.state);
        let chunk = buffer.chunk(self.block_bytes);
        let (mut filled, mut error) = (0, None);
        while filled < chunk.len() && error.is_none() {
            match text.read(&mut chunk[filled..]) {
                Ok(0) => break,
                Ok(count) => filled += count,
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                Err(cause) => error = Some(encoding::explain(cause)),
            }
        }
        let last = filled < chunk.len();
        buffer.used.end = buffer.used.start + filled;
        let progress = self.progress.swap(0, Ordering::Relaxed);
        match framer.frame(buffer, last) {
            Ok(text) => (Block::new(Payload::Text(text), progress, error), last),
            Err(error) => (Block::new(Payload::Empty, progress, Some(error)), true),
        }
    }
}
