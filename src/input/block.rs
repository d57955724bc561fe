//! A piece of a log that one worker takes at a time, and the records in it.

use std::iter::Zip;
use std::ops::{Range, RangeFrom};
use std::str::Lines;
use std::sync::Arc;

use arrow::array::RecordBatch;
use bumpalo::collections::Vec as ArenaVec;

use super::MAX_RECORD_BYTES;
use super::columns::Columns;
use super::container::{ContainerItems, PieceSource, Runtime};
use super::framing::{Framing, TextKind};
use super::nesting::Nesting;
use super::records::{self, JsonItems};
use super::sheet::SheetItems;
use crate::json::{Arena, Node};

/// What a block holds.
#[derive(Clone, Copy, Debug)]
pub enum Item<'a> {
    Record(Node<'a>),
    /// A line that is not blank, when lines are not read as records.
    Line(&'a str),
    /// Damage, and its reason, from a fixed list.
    Unreadable(&'static str),
}

/// A worker's room for text, used again for each block.
#[derive(Default)]
pub struct Buffer {
    pub(super) bytes: Vec<u8>,
    /// The part of `bytes` in use. What lies before it is room for the end of the previous chunk.
    pub(super) used: Range<usize>,
    /// How much of that room may be used. It depends on the chunk's length alone, so that every shard cuts a text alike.
    pub(super) headroom: usize,
    /// For what the parser notes about the whole text.
    marks: Arena,
}

/// Enough for the torn end of a chunk in all but logs of very long records.
pub(super) const HEADROOM: usize = 64 << 10;

const CACHE_LINE: usize = 64;

impl Buffer {
    /// Room for the next `length` bytes of a log.
    pub(super) fn chunk(&mut self, length: usize) -> &mut [u8] {
        self.headroom = HEADROOM.min(length.next_multiple_of(CACHE_LINE));
        let needed = self.headroom + CACHE_LINE + length;
        if self.bytes.len() > 32 * needed.max(HEADROOM) {
            (self.bytes, self.marks) = Default::default();
        }
        if self.bytes.len() < needed {
            self.bytes.resize(needed, 0);
        }
        // On some processors the kernel copies four times as fast to an aligned address.
        let start = self.headroom + self.bytes.as_ptr().addr().wrapping_neg() % CACHE_LINE;
        self.used = start..start + length;
        &mut self.bytes[self.used.clone()]
    }
}

pub struct Block {
    /// How many bytes of the input it accounts for, to show progress.
    pub progress: u64,
    /// Set if the part broke off after this block.
    pub error: Option<anyhow::Error>,
    pub(super) body: Payload,
    /// Set if the records lie inside the values of the body.
    pub(super) nesting: Option<Arc<Nesting>>,
}

pub(super) enum Payload {
    Empty,
    /// The text is in the worker's [`Buffer`].
    Text(Framed),
    /// The text is all in its head.
    Head(Arc<Framing>),
    Rows {
        batch: RecordBatch,
        first_row: u64,
    },
}

pub(super) struct Framed {
    pub first_line: u64,
    pub framing: Arc<Framing>,
    /// The line, just before the text, of a record that was too long to keep.
    pub too_long: Option<u64>,
}

/// Items go on in batches. The code of all the stages together is more than a core's instruction
/// cache holds, whereas that of each one fits, and so does the data of a batch.
pub const BATCH_ITEMS: usize = 16;
/// A batch of items that are larger than this holds fewer of them.
const ITEM_BYTES: usize = 2 << 10;

/// Some items, each with its line or row number.
pub type Batch<'b, 'a> = &'b [(u64, Item<'a>)];

type Each<'e, E> = dyn for<'a> FnMut(Batch<'_, 'a>, &'a Arena) -> Result<(), E> + 'e;

impl Block {
    pub(super) fn new(body: Payload, progress: u64, error: Option<anyhow::Error>) -> Self {
        Block { progress, error, body, nesting: None }
    }

    /// Calls `each` on every item, `size` at a time or fewer. `arena` is emptied between batches.
    pub fn batches<E: From<anyhow::Error>>(
        &self,
        size: usize,
        buffer: &mut Buffer,
        arena: &mut Arena,
        each: &mut Each<'_, E>,
    ) -> Result<(), E> {
        let nesting = self.nesting.as_deref();
        match &self.body {
            Payload::Empty => Ok(()),
            Payload::Text(Framed { first_line, framing, too_long }) => {
                if let Some(line) = *too_long {
                    let item = Item::Unreadable(records::TOO_LONG);
                    each(
                        nesting.map(|nesting| nesting.records(line, item, arena)).as_deref().unwrap_or(&[(line, item)]),
                        arena,
                    )?;
                }
                buffer.marks.reset();
                records::with_text(&mut buffer.bytes[buffer.used.clone()], |text| {
                    Items::of(text, *first_line, framing, &buffer.marks).batches(size, nesting, arena, each)
                })
            }
            Payload::Head(framing) => {
                buffer.marks.reset();
                Items::of(&framing.head.text, 1, framing, &buffer.marks).batches(size, nesting, arena, each)
            }
            Payload::Rows { batch, first_row } => {
                Items::Columns(&Columns::new(batch)?, (*first_row..).zip(0..batch.num_rows()))
                    .batches(size, nesting, arena, each)
            }
        }
    }
}

pub(super) type NumberedLines<'t> = Zip<RangeFrom<u64>, Lines<'t>>;

/// What is left of a block.
enum Items<'t, 'b> {
    JsonItems(JsonItems<'t>),
    Sheet(SheetItems<'t>),
    Lines(NumberedLines<'t>),
    Container(ContainerItems<'t>),
    Columns(&'t Columns<'b>, Zip<RangeFrom<u64>, Range<usize>>),
}

impl<'t> Items<'t, '_> {
    fn of(text: &'t str, first_line: u64, framing: &'t Framing, marks: &'t Arena) -> Self {
        let records = || JsonItems::new(text, first_line, framing, marks);
        let lines = || (first_line..).zip(text.lines());
        match &framing.kind {
            TextKind::Json | TextKind::Array | TextKind::Prefixed => Items::JsonItems(records()),
            TextKind::Lines => Items::Lines(lines()),
            TextKind::Container(Runtime::Docker) => {
                Items::Container(ContainerItems::new(PieceSource::Docker(records())))
            }
            TextKind::Container(Runtime::Cri) => Items::Container(ContainerItems::new(PieceSource::Cri(lines()))),
            TextKind::Sheet(header) => Items::Sheet(SheetItems::new(text, first_line, header, &framing.trouble)),
        }
    }

    fn batches<E>(
        mut self,
        size: usize,
        nesting: Option<&Nesting>,
        arena: &mut Arena,
        each: &mut Each<'_, E>,
    ) -> Result<(), E> {
        loop {
            arena.reset();
            let batch = self.next_batch(size, arena);
            if batch.is_empty() {
                return Ok(());
            }
            let Some(nesting) = nesting else {
                each(batch, arena)?;
                continue;
            };
            let mut records = ArenaVec::with_capacity_in(batch.len(), arena);
            batch.iter().for_each(|&(line, item)| records.extend(nesting.records(line, item, arena)));
            records.chunks(size).try_for_each(|batch| each(batch, arena))?;
        }
    }

    fn next_batch<'a>(&mut self, size: usize, arena: &'a Arena) -> Batch<'a, 'a>
    where
        't: 'a,
    {
        match self {
            Items::JsonItems(records) => gather(size, arena, || records.next(arena)),
            Items::Sheet(rows) => gather(size, arena, || rows.next(arena)),
            Items::Container(lines) => gather(size, arena, || lines.next(arena)),
            Items::Lines(lines) => {
                gather(size, arena, || lines.find_map(|(number, line)| Some((number, bare_line(line)?))))
            }
            Items::Columns(columns, rows) => gather(size, arena, || {
                let (number, row) = rows.next()?;
                Some((number, columns.record(row, arena).map_or_else(Item::Unreadable, Item::Record)))
            }),
        }
    }
}

/// Up to `size` items; fewer if they are large.
#[inline(always)]
fn gather<'a>(size: usize, arena: &'a Arena, mut next: impl FnMut() -> Option<(u64, Item<'a>)>) -> Batch<'a, 'a> {
    let (mut batch, mut bytes) = (ArenaVec::with_capacity_in(size, arena), 0);
    while batch.len() < size
        && bytes < size * ITEM_BYTES
        && let Some((line, item)) = next()
    {
        bytes += match item {
            // Built again, since a copy of what was just written in pieces stalls the processor.
            Item::Record(record) => {
                batch.push((line, Item::Record(record)));
                bytes += record.source().len();
                continue;
            }
            Item::Line(line) => line.len(),
            // How much it took is not known.
            Item::Unreadable(_) => size * ITEM_BYTES,
        };
        batch.push((line, item));
    }
    batch.into_bump_slice()
}

fn bare_line(line: &str) -> Option<Item<'_>> {
    let text = line.trim_start_matches(['\u{feff}', '\0']);
    if text.trim_ascii().is_empty() {
        None
    } else if line.len() > MAX_RECORD_BYTES {
        Some(Item::Unreadable(records::TOO_LONG))
    } else if memchr::memchr(records::BAD_BYTE, text.as_bytes()).is_some() {
        Some(Item::Unreadable(records::NOT_UTF8))
    } else {
        Some(Item::Line(text))
    }
}
