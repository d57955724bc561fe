//! Opens a source as lanes: runs of blocks that workers can take side by side.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use super::blob::{Blob, BlobReader};
use super::block::{Block, Body, Buffer};
use super::format::{self, Format};
use super::framer::Framer;
use super::identity::Edges;
use super::shard::Portion;
use super::source::Content;
use super::{Identity, Source, parquet};

/// How logs are to be read.
#[derive(Clone, Copy)]
pub struct Reading<'a> {
    /// About how much text a block holds.
    pub block_bytes: usize,
    /// Each line of a text stands for itself, and is not parsed as a record.
    pub lines: bool,
    pub needs: Needs<'a>,
    /// Decode the other columns too, but for raw bytes such as images, which no record can hold.
    pub other_columns: bool,
    /// Whether a text that begins so was written by tamis, and is no log unless it is named outright.
    pub is_our_output: fn(&[u8]) -> bool,
}

/// A run of blocks, numbered from 0: a whole text, or a Parquet row group.
pub trait Lane: Send + Sync {
    /// How many blocks there are, if that is known and several can be fetched at once.
    /// Otherwise they must be fetched one at a time, until one is the last.
    fn blocks(&self) -> Option<u64> {
        None
    }

    /// Fetches a block, and says if it is the last. Every block before it must be fetched too.
    fn fetch(&self, number: u64, buffer: &mut Buffer) -> (Block, bool);
}

/// A source, ready to be read.
pub struct Opened {
    pub lanes: Vec<Arc<dyn Lane>>,
    pub identity: Identify,
}

/// Gives a source's identity once its lanes are done; none for a file that is no input after all.
pub type Identify = Box<dyn FnOnce() -> Option<Identity> + Send>;

/// Whether to decode a Parquet leaf column, given the names that lead to it and to every leaf.
pub type Needs<'a> = &'a (dyn Fn(&[&str], &[Vec<&str>]) -> bool + Sync);

impl Source {
    /// A source that cannot be opened has no lanes, and says why in its identity.
    pub fn lanes(&self, reading: Reading<'_>) -> Opened {
        let mut known = Edges::default().identity(&self.name);
        self.try_lanes(reading, &mut known).unwrap_or_else(|error| {
            known.error = Some(format!("{error:#}"));
            Opened { lanes: Vec::new(), identity: Box::new(|| Some(known)) }
        })
    }

    fn try_lanes(&self, reading: Reading<'_>, known: &mut Identity) -> anyhow::Result<Opened> {
        let content = self.open()?;
        let edges = content.edges()?;
        *known = edges.identity(&self.name);
        let no_input = Opened { lanes: Vec::new(), identity: Box::new(|| None) };
        if !self.named && (reading.is_our_output)(&edges.head[..edges.head.len().min(4096)]) {
            return Ok(no_input);
        }
        let format = Format::of(&edges.head, &self.name)?;
        let lanes: Vec<Arc<dyn Lane>> = match (content, format) {
            (Content::Random(blob), Format::Parquet) => {
                let file = parquet::File::open(blob)?;
                if !self.named && file.is_our_output() {
                    return Ok(no_input);
                }
                file.row_groups(reading, &self.portion)
            }
            (Content::Random(blob), Format::Utf8) => Ranges::lane(blob, reading, &self.portion).into_iter().collect(),
            (Content::Random(blob), _) if !self.portion.has_middle_of(0..blob.size()) => Vec::new(),
            (Content::Random(blob), _) => {
                let bytes = Box::new(BlobReader { blob: blob.stretch(0..u64::MAX), offset: 0 });
                vec![Arc::new(Stream::new(format, bytes, &self.name, reading)?)]
            }
            (Content::Serial { head, rest }, _) => {
                let (edges, name) = (Arc::new(Mutex::new(edges)), self.name.clone());
                let seen = Arc::clone(&edges);
                let rest = Watched(rest, move |bytes: &[u8]| lock(&seen).extend(bytes));
                let stream = Stream::new(format, Box::new(io::Cursor::new(head).chain(rest)), &name, reading)?;
                return Ok(Opened {
                    lanes: vec![Arc::new(stream)],
                    identity: Box::new(move || Some(lock(&edges).identity(&name))),
                });
            }
        };
        let identity = known.clone();
        Ok(Opened { lanes, identity: Box::new(|| Some(identity)) })
    }
}

/// A plain text file. Each worker reads its own range, then takes its turn at the framer.
///
/// The blocks before a shard's own are framed too, but not parsed: nothing else can tell on which
/// line, and in which record, its first one begins.
struct Ranges {
    blob: Arc<dyn Blob>,
    size: u64,
    own_blocks: Range<u64>,
    block_bytes: u64,
    turn: Mutex<Turn>,
    turn_taken: Condvar,
}

struct Turn {
    next: u64,
    /// None once the text has broken off.
    framer: Option<Framer>,
}

impl Ranges {
    fn lane(blob: Arc<dyn Blob>, reading: Reading<'_>, portion: &Portion) -> Option<Arc<dyn Lane>> {
        let (size, block_bytes) = (blob.size(), reading.block_bytes as u64);
        let own_blocks = Some(portion.blocks(size, block_bytes)).filter(|blocks| !blocks.is_empty())?;
        let blob = blob.stretch(0..own_blocks.end * block_bytes);
        let turn = Mutex::new(Turn { next: 0, framer: Some(Framer::new(reading.lines)) });
        Some(Arc::new(Ranges { blob, size, own_blocks, block_bytes, turn, turn_taken: Condvar::new() }))
    }
}

impl Lane for Ranges {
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
            Some(Ok(text)) if is_own => (Body::Text(text), None),
            Some(Err(error)) => {
                turn.framer = None;
                (Body::Empty, Some(error))
            }
            Some(Ok(_)) | None => (Body::Empty, None),
        };
        (Block { progress: if is_own { progress } else { 0 }, error, body }, number + 1 == self.own_blocks.end)
    }
}

/// Text that can only be read in order: compressed, UTF-16 or piped.
struct Stream {
    block_bytes: usize,
    state: Mutex<(Box<dyn Read + Send>, Framer)>,
    /// The bytes of input read since the last block.
    unreported: Arc<Mutex<u64>>,
}

impl Stream {
    fn new(format: Format, bytes: Box<dyn Read + Send>, name: &str, reading: Reading<'_>) -> anyhow::Result<Self> {
        let unreported = Arc::new(Mutex::new(0));
        let count = Arc::clone(&unreported);
        let bytes = Box::new(Watched(bytes, move |bytes: &[u8]| *lock(&count) += bytes.len() as u64));
        let state = Mutex::new((format::text(format, bytes, name)?, Framer::new(reading.lines)));
        Ok(Stream { block_bytes: reading.block_bytes, state, unreported })
    }
}

impl Lane for Stream {
    fn fetch(&self, _: u64, buffer: &mut Buffer) -> (Block, bool) {
        let (text, framer) = &mut *lock(&self.state);
        let chunk = buffer.chunk(self.block_bytes);
        let (mut filled, mut error) = (0, None);
        while filled < chunk.len() && error.is_none() {
            match text.read(&mut chunk[filled..]) {
                Ok(0) => break,
                Ok(count) => filled += count,
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                Err(cause) => error = Some(format::explain(cause)),
            }
        }
        let last = filled < chunk.len();
        buffer.used.end = buffer.used.start + filled;
        let progress = std::mem::take(&mut *lock(&self.unreported));
        match framer.frame(buffer, last) {
            Ok(text) => (Block { progress, error, body: Body::Text(text) }, last),
            Err(error) => (Block { progress, error: Some(error), body: Body::Empty }, true),
        }
    }
}

/// A reader that shows what passes through it to a function.
struct Watched<R, F>(R, F);

impl<R: Read, F: FnMut(&[u8])> Read for Watched<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        self.1(&buffer[..count]);
        Ok(count)
    }
}

/// A panic elsewhere ends the run by itself, and need not be repeated here.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
