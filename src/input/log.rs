//! A source that has been opened: what it is, its first records, and its parts.

use std::io::{BufReader, Read};
use std::sync::{Arc, Mutex};

use anyhow::anyhow;

use super::blob::{Blob, BlobReader};
use super::block::Item;
use super::decoded::{Decoded, DecodedText};
use super::document::{self, Document, ListPath};
use super::framer::Framer;
use super::framing::{Framing, TextKind, Trouble};
use super::identity::Edges;
use super::nesting::Nesting;
use super::part::{Part, Ranges, Small, Stream, read_in_order};
use super::records::is_gap;
use super::replay::counted;
use super::shard::Portion;
use super::{ByteStream, Identity, MAX_RECORD_BYTES, Opening, Ours, Source, lock};
use crate::json::{Arena, Node};
use crate::path::FieldPath;

/// How logs are to be read.
#[derive(Clone, Copy)]
pub struct InputOptions<'a> {
    /// About how much text a block holds.
    pub block_bytes: usize,
    /// The most records in [`Log::head`].
    pub head_records: usize,
    /// Each line or row is an answer, and is not taken for a record.
    pub lines: bool,
    pub needs: Needs<'a>,
    /// Which other columns to decode too, unless they are raw bytes such as images, which no record can hold.
    pub other_columns: &'a (dyn Fn(&[&str]) -> bool + Sync),
    /// Where the records are in each JSON value.
    pub records: Option<&'a FieldPath>,
    /// Where the user says that the answer is. If that is in a logger's envelope, the envelope is the record.
    pub response: Option<&'a FieldPath>,
    /// Whether a record that lacks a field of this name takes it from the value around it.
    pub inherits: fn(&str) -> bool,
}

/// Whether to decode a leaf column, given the names that lead to it and to every leaf.
pub type Needs<'a> = &'a (dyn Fn(&[&str], &[Vec<&str>]) -> bool + Sync);

impl Default for InputOptions<'_> {
    fn default() -> Self {
        InputOptions {
            // Small enough that a block is still in the core's own cache when it is parsed.
            block_bytes: 256 << 10,
            head_records: HEAD_RECORDS,
            lines: false,
            needs: &|_, _| true,
            other_columns: &|_| false,
            records: None,
            response: None,
            inherits: |_| true,
        }
    }
}

impl InputOptions<'_> {
    /// Whether a text is read as lines, and not as JSON.
    pub(super) fn is_lines(self) -> bool {
        self.lines && self.records.is_none()
    }
}

/// The records in a head, unless more are asked for.
pub const HEAD_RECORDS: usize = 32;
/// The most text that [`Log::head`] gives, and the size of the blocks in which it reads.
const HEAD_BYTES: usize = 256 << 10;
const HEAD_BLOCK_BYTES: usize = 12 << 10;

/// Looking at it uses up nothing, not even of a pipe.
pub struct Log<'s> {
    source: &'s Source,
    /// Those of a pipe grow as it is read.
    edges: Arc<Mutex<Edges>>,
    content: anyhow::Result<Decoded>,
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
        Log { source: self, content: Decoded::of(self, &edges), edges }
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
            Decoded::Text(text) => Ours::of_text(&text.head),
            Decoded::Parquet(file) => file.has_metadata(super::ours::PARQUET_KEY).then_some(Ours::Rows),
            Decoded::Ours(ours) => Some(*ours),
            Decoded::Frames(_) => None,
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
        let parts = self.parts(options, Purpose::Look, &Trouble::default()).unwrap_or_default();
        let (mut records, mut bytes) = (Vec::new(), 0);
        let _stopped = read_in_order(&parts, MAX_RECORD_BYTES / HEAD_BLOCK_BYTES, |_, item| {
            if let Item::Record(record) = item {
                records.push(record.copied(arena));
                bytes += record.text_bytes();
            }
            if records.len() < options.head_records && bytes < HEAD_BYTES { Ok(()) } else { Err(Enough) }
        });
        records
    }

    /// Whether it is read as one block of plain JSON records, which can be looked at there as well as in [`Log::head`].
    pub fn is_small(&self, options: InputOptions<'_>) -> bool {
        self.small(options, &Trouble::default()).is_some()
    }

    fn small(&self, options: InputOptions<'_>, trouble: &Trouble) -> Option<Arc<Framing>> {
        let Ok(Decoded::Text(text @ DecodedText { head, .. })) = &self.content else { return None };
        let fits = head.is_whole && head.text.len() <= options.block_bytes && self.source.portion == Portion::WHOLE;
        (fits && Nesting::new(Some(head), &[], options, trouble).is_none()).then_some(())?;
        Framing::new(text, options, trouble).ok().filter(|framing| matches!(framing.kind, TextKind::Json))
    }

    /// The keys of every record, in order, if the log is in columns and these options choose among them.
    pub fn columns(&self, options: InputOptions<'_>) -> Option<Vec<String>> {
        let schema = self.content.as_ref().ok().filter(|_| options.records.is_none())?.schema()?;
        let columns = super::columns::outermost(schema.fields(), options);
        Some(columns.into_iter().map(|column| schema.field(column).name().clone()).collect())
    }

    /// This run's portion of the log.
    pub fn into_parts(self, options: InputOptions<'_>) -> Opened {
        let trouble = Trouble::default();
        let parts = self.parts(options, Purpose::Read, &trouble).unwrap_or_else(|error| {
            trouble.note(0, format!("{error:#}"));
            Vec::new()
        });
        self.source.release();
        let mut identity = lock(&self.edges).identity(&self.source.name);
        identity.opening = match &self.content {
            Ok(Decoded::Text(text)) => Opening::of_text(text),
            Ok(Decoded::Parquet(file)) => file.is_distinctive().then(|| Opening::of_bytes(&identity)),
            Ok(Decoded::Frames(_) | Decoded::Ours(_)) | Err(_) => None,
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
        let Ok(Decoded::Text(DecodedText { stream, .. })) = self.content else { return None };
        let reader = BufReader::with_capacity(1 << 20, stream.last_reader().take(64 << 20));
        Some(reader.bytes().map_while(Result::ok).filter(|&byte| !is_gap(byte.into())))
    }

    fn parts(
        &self,
        options: InputOptions<'_>,
        purpose: Purpose,
        trouble: &Trouble,
    ) -> anyhow::Result<Vec<Arc<dyn Part>>> {
        let portion = if purpose == Purpose::Read { &self.source.portion } else { &Portion::WHOLE };
        if purpose == Purpose::Read
            && let Some(framing) = self.small(options, trouble)
        {
            return Ok(vec![Arc::new(Small { framing, stored_bytes: lock(&self.edges).bytes })]);
        }
        let content = self.content.as_ref().map_err(|error| anyhow!("{error:#}"))?;
        let head = if let Decoded::Text(text) = content { Some(&*text.head) } else { None };
        let nesting = Nesting::new(head, &content.column_names(), options, trouble);
        // What is needed is said of the records, and not of the columns around them.
        let options = if nesting.is_some() { InputOptions { other_columns: &|_| true, ..options } } else { options };
        let parts = match content {
            Decoded::Parquet(file) if purpose == Purpose::Look => {
                file.first_row_groups(options, options.head_records as u64)
            }
            Decoded::Parquet(file) => file.row_groups(options, portion),
            Decoded::Frames(frames) => vec![frames.part(options, purpose == Purpose::Look)],
            Decoded::Ours(_) => Vec::new(),
            Decoded::Text(text) => {
                let framing = Framing::new(text, options, trouble)?;
                let is_document = text.head.is_large && matches!(framing.kind, TextKind::Json | TextKind::Array);
                let path = nesting.as_ref().filter(|_| is_document).and_then(|nesting| ListPath::of(&nesting.steps));
                self.text_part(text, framing, path, options.block_bytes, purpose)?.into_iter().collect()
            }
        };
        Ok(parts.into_iter().map(|part| nesting.iter().fold(part, |part, nesting| nesting.inside(part))).collect())
    }

    /// None if the text falls to other shards. With a `path` it is a document, to be read along that.
    fn text_part(
        &self,
        text: &DecodedText,
        framing: Arc<Framing>,
        path: Option<ListPath>,
        block_bytes: usize,
        purpose: Purpose,
    ) -> anyhow::Result<Option<Arc<dyn Part>>> {
        let portion = &self.source.portion;
        let (reader, scout, progress): (ByteStream, _, _) = match (purpose, &text.plain) {
            (Purpose::Look, _) => (Box::new(text.stream.reader()), None, Arc::default()),
            (Purpose::Read, Some(blob)) if path.is_none() => {
                return Ok(Ranges::part(Arc::clone(blob), Framer::new(framing), block_bytes, portion));
            }
            _ if !portion.has_middle_of(0..lock(&self.edges).bytes) => return Ok(None),
            (Purpose::Read, Some(blob)) => {
                let whole = || BlobReader { blob: Blob::stretch(Arc::clone(blob), 0..u64::MAX), offset: 0 };
                let (reader, progress) = counted(whole());
                (reader, Some(Box::new(whole()) as ByteStream), progress)
            }
            (Purpose::Read, None) => {
                let (reader, progress) = (text.stream.last_reader(), Arc::clone(&text.progress));
                if path.is_none() {
                    (reader, None, progress)
                } else if self.source.is_rereadable()
                    && let Ok(Decoded::Text(again)) = self.source.open().content
                {
                    (reader, Some(again.stream.last_reader()), progress)
                } else {
                    let (reader, scout) = document::spool(reader)?;
                    (reader, Some(scout), progress)
                }
            }
        };
        Ok(Some(match path {
            Some(path) => Arc::new(Document::new(reader, scout, path, framing, block_bytes, progress)),
            None => Arc::new(Stream::new(reader, progress, Framer::new(framing), block_bytes)),
        }))
    }
}

/// The head is complete, or the log breaks off within it. Whoever reads the log will say why.
struct Enough;

impl From<anyhow::Error> for Enough {
    fn from(_: anyhow::Error) -> Self {
        Enough
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    /// At the first records, which are to be read again.
    Look,
    Read,
}
