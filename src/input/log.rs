//! A source that has been opened: what it is, its first records, and its parts.

use std::io::{self, BufReader, Cursor, Read};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use bytes::Bytes;

use super::blob::{Blob, BlobReader};
use super::block::{Buffer, Item};
use super::format::{self, Format};
use super::framer::Framer;
use super::frames::Frames;
use super::framing::{Framing, Trouble};
use super::head::Head;
use super::identity::{EDGE_BYTES, Edges};
use super::part::{Part, Ranges, Stream};
use super::records::is_gap;
use super::replay::{Replay, Watched};
use super::shard::Portion;
use super::source::Stored;
use super::{Identity, Opening, Ours, Source, lock, parquet, workbook};
use crate::json::{Arena, Node};
use crate::path::FieldPath;

/// How logs are to be read.
#[derive(Clone, Copy)]
pub struct InputOptions<'a> {
    /// About how much text a block holds.
    pub block_bytes: usize,
    /// Each line or row is an answer, and is not taken for a record.
    pub lines: bool,
    pub needs: Needs<'a>,
    /// Decode the other columns too, but for raw bytes such as images, which no record can hold.
    pub other_columns: bool,
    /// Where the records are in each JSON value.
    pub records: Option<&'a FieldPath>,
    /// Whether a record that lacks a field of this name takes it from the value around it.
    pub inherits: &'a (dyn Fn(&str) -> bool + Sync),
}

/// Whether to decode a leaf column, given the names that lead to it and to every leaf.
pub type Needs<'a> = &'a (dyn Fn(&[&str], &[Vec<&str>]) -> bool + Sync);

impl Default for InputOptions<'_> {
    fn default() -> Self {
        InputOptions {
            // Small enough that a block is still in the core's own cache when it is parsed.
            block_bytes: 256 << 10,
            lines: false,
            needs: &|_, _| true,
            other_columns: false,
            records: None,
            inherits: &|_| true,
        }
    }
}

/// The most that [`Log::head`] gives, and the most blocks that it searches.
const HEAD_RECORDS: usize = 64;
const HEAD_BYTES: usize = 256 << 10;
const HEAD_BLOCK_BYTES: usize = 32 << 10;
const HEAD_BLOCKS: u64 = (super::MAX_RECORD_BYTES / HEAD_BLOCK_BYTES) as u64;

/// Looking at it uses up nothing, not even of a pipe.
pub struct Log<'s> {
    source: &'s Source,
    /// Those of a pipe grow as it is read.
    edges: Arc<Mutex<Edges>>,
    content: anyhow::Result<Content>,
}

enum Content {
    Text(Text),
    Parquet(parquet::File),
    Workbook(Bytes),
    Frames(Frames),
}

struct Text {
    /// As UTF-8, whatever it is stored as.
    stream: Replay,
    head: Arc<Head>,
    /// Set if the text is stored as it is, so that workers can read it side by side.
    plain: Option<Arc<dyn Blob>>,
    is_packed: bool,
    /// How many stored bytes have been read, and not yet shown as progress.
    progress: Arc<AtomicU64>,
}

/// A log, ready to be read.
pub struct Opened {
    pub parts: Vec<Arc<dyn Part>>,
    pub identity: Identify,
}

/// Gives a log's identity once its parts have been read.
pub type Identify = Box<dyn FnOnce() -> Identity + Send>;

impl Source {
    /// A log that cannot be opened has no records, and says why in its identity.
    pub fn open(&self) -> Log<'_> {
        let edges = Arc::default();
        Log { source: self, content: self.content(&edges), edges }
    }

    fn content(&self, edges: &Arc<Mutex<Edges>>) -> anyhow::Result<Content> {
        let (rest, blob): (Box<dyn Read + Send>, _) = match self.stored()? {
            Stored::Frames(frames) => return Ok(Content::Frames(frames)),
            Stored::Blob(blob) => {
                *lock(edges) = Edges::of(&*blob)?;
                (Box::new(BlobReader { blob: Arc::clone(&blob), offset: EDGE_BYTES as u64 }), Some(blob))
            }
            Stored::Pipe(pipe) => {
                let (mut head, mut rest, seen) = (Vec::new(), pipe.reader(), Arc::clone(edges));
                rest.by_ref().take(EDGE_BYTES as u64).read_to_end(&mut head)?;
                *lock(edges) = Edges::begin(head);
                (Box::new(Watched(rest, move |bytes: &[u8]| lock(&seen).extend(bytes))), None)
            }
        };
        let head = lock(edges).head.clone();
        let format = Format::of(&head)?;
        let rest = match (format, &blob) {
            (Format::Parquet, Some(blob)) => return parquet::File::open(Arc::clone(blob)).map(Content::Parquet),
            (Format::Gzip | Format::Zstd | Format::Utf16, Some(blob)) if self.portion.has_middle_of(0..blob.size()) => {
                Box::new(BlobReader { blob: Arc::clone(blob).stretch(0..u64::MAX), offset: EDGE_BYTES as u64 })
            }
            _ => rest,
        };
        let mut bytes = Cursor::new(head).chain(rest);
        if format == Format::Workbook {
            let mut whole = Vec::new();
            bytes.read_to_end(&mut whole)?;
            return Ok(Content::Workbook(whole.into()));
        }
        let progress = Arc::new(AtomicU64::new(0));
        let count = Arc::clone(&progress);
        let bytes = Watched(bytes, move |bytes: &[u8]| _ = count.fetch_add(bytes.len() as u64, Ordering::Relaxed));
        let stream = Replay::new(format::text(format, Box::new(bytes))?);
        let plain = blob.filter(|_| format == Format::Utf8);
        Ok(Content::Text(Text {
            head: Head::of(&stream).into(),
            stream,
            plain,
            is_packed: format != Format::Utf8,
            progress,
        }))
    }

    /// [`Log::head`], for a source that is not open yet.
    pub fn head<'a>(&self, options: InputOptions<'_>, arena: &'a Arena) -> Vec<Node<'a>> {
        self.open().head(options, arena)
    }

    /// Whether two logs that begin alike can be seen to differ before the shorter ends.
    pub fn differs_from(&self, other: &Source) -> bool {
        let text = |source: &Source| source.is_rereadable().then(|| source.open().bare_text()).flatten();
        text(self).zip(text(other)).is_some_and(|(a, b)| a.zip(b).any(|(a, b)| a != b))
    }

    /// [`Log::is_passed_over`], for a source that is not open yet.
    pub fn is_passed_over(&self) -> bool {
        !self.named && self.open().is_passed_over()
    }
}

impl Log<'_> {
    /// What it is, if tamis wrote it.
    pub fn ours(&self) -> Option<Ours> {
        match self.content.as_ref().ok()? {
            Content::Text(text) => Ours::of_text(&text.head),
            Content::Parquet(file) => file.has_metadata(super::ours::PARQUET_KEY).then_some(Ours::Rows),
            Content::Workbook(bytes) => Ours::of_workbook(&workbook::title(bytes)?),
            Content::Frames(_) => None,
        }
    }

    /// Whether this is no log after all, but a report or rows that tamis wrote among the logs.
    /// Requests are read, since a second round of retries needs them.
    pub fn is_passed_over(&self) -> bool {
        !self.source.named && self.ours().is_some_and(|ours| ours != Ours::Requests)
    }

    /// The first sound records, as the workers will see them. They are the same in every shard and
    /// at any block size. A log that cannot be read gives fewer.
    pub fn head<'a>(&self, options: InputOptions<'_>, arena: &'a Arena) -> Vec<Node<'a>> {
        let options = InputOptions { block_bytes: HEAD_BLOCK_BYTES, lines: false, ..options };
        let (mut records, mut bytes, mut blocks) = (Vec::new(), 0, 0..HEAD_BLOCKS);
        let (mut buffer, mut scratch) = (Buffer::default(), Arena::new());
        for part in self.parts(options, Purpose::Look, &Trouble::default()).unwrap_or_default() {
            for (number, _) in (0..).zip(&mut blocks) {
                let (block, last) = part.fetch(number, &mut buffer);
                let read = block.for_each(&mut buffer, &mut scratch, |_, item, _| {
                    if let Item::Record(record) = item {
                        records.push(record.copied(arena));
                        bytes += record.text_bytes();
                    }
                    // An error is the way out of a block.
                    if records.len() < HEAD_RECORDS && bytes < HEAD_BYTES { Ok(()) } else { Err(Enough.into()) }
                });
                if read.is_err() || block.error.is_some() {
                    return records;
                } else if last {
                    break;
                }
            }
        }
        records
    }

    /// This run's portion of the log.
    pub fn into_parts(self, options: InputOptions<'_>) -> Opened {
        let trouble = Trouble::default();
        let parts = self.parts(options, Purpose::Read, &trouble).unwrap_or_else(|error| {
            trouble.note(format!("{error:#}"));
            Vec::new()
        });
        self.source.release();
        let mut identity = lock(&self.edges).identity(&self.source.name);
        identity.opening = match &self.content {
            Ok(Content::Text(text)) => Opening::of_text(&text.head, 0, text.is_packed),
            Ok(Content::Parquet(file)) => file.is_distinctive().then(|| Opening::of_bytes(&identity)),
            Ok(Content::Workbook(_)) => Some(Opening::of_bytes(&identity)),
            Ok(Content::Frames(_)) | Err(_) => None,
        };
        let growing = Some(self.edges).filter(|_| !self.source.is_rereadable());
        let identify = move || {
            let edges = growing.map_or_else(|| identity.clone(), |edges| lock(&edges).identity(&identity.name));
            Identity { error: trouble.take(), opening: identity.opening, ..edges }
        };
        Opened { parts, identity: Box::new(identify) }
    }

    /// The text without what lies between records, as far as it is worth comparing.
    fn bare_text(self) -> Option<impl Iterator<Item = u8> + use<>> {
        let Ok(Content::Text(Text { stream, .. })) = self.content else { return None };
        let reader = BufReader::with_capacity(1 << 20, stream.reader().take(64 << 20));
        stream.release();
        Some(reader.bytes().map_while(Result::ok).filter(|&byte| !is_gap(byte.into())))
    }

    fn parts(
        &self,
        options: InputOptions<'_>,
        purpose: Purpose,
        trouble: &Trouble,
    ) -> anyhow::Result<Vec<Arc<dyn Part>>> {
        let portion = if purpose == Purpose::Read { &self.source.portion } else { &Portion::WHOLE };
        let is_own = portion.has_middle_of(0..lock(&self.edges).bytes);
        let framer = |head| Framer::new(Framing::new(head, options, trouble));
        Ok(match self.content.as_ref().map_err(|error| io::Error::other(format!("{error:#}")))? {
            Content::Parquet(file) if purpose == Purpose::Look => file.first_row_groups(options, HEAD_RECORDS as u64),
            Content::Parquet(file) => file.row_groups(options, portion),
            Content::Frames(frames) => vec![frames.part(options, purpose == Purpose::Look)],
            Content::Workbook(_) => anyhow::bail!("it is a workbook or a zip archive, not a log; export it as JSONL"),
            Content::Text(_) if format::is_table(&self.source.name) => {
                anyhow::bail!("it is CSV, which tamis does not read as a log; export it as JSONL")
            }
            Content::Text(Text { plain: Some(blob), head, .. }) if purpose == Purpose::Read => {
                Ranges::part(Arc::clone(blob), framer(head), options.block_bytes, portion).into_iter().collect()
            }
            Content::Text(_) if !is_own => Vec::new(),
            Content::Text(Text { stream, progress, head, .. }) => {
                let reader = Box::new(stream.reader());
                let progress = if purpose == Purpose::Read { Arc::clone(progress) } else { Arc::default() };
                if purpose == Purpose::Read {
                    stream.release();
                }
                vec![Arc::new(Stream::new(reader, progress, framer(head), options.block_bytes))]
            }
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    /// At the first records, which are to be read again.
    Look,
    Read,
}

#[derive(Debug, thiserror::Error)]
#[error("the head is complete")]
struct Enough;
