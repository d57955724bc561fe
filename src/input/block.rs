//! A piece of a log that one worker takes at a time, and the records in it.

use std::ops::Range;

use arrow::array::RecordBatch;

use super::records::{self, Records};
use super::{MAX_RECORD_BYTES, columns};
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
    /// For what the parser notes about the whole text.
    marks: Arena,
}

/// Enough for the torn end of a chunk in all but logs of very long records.
pub(super) const HEADROOM: usize = 64 << 10;

impl Buffer {
    /// Room for the next `length` bytes of a log.
    pub(super) fn chunk(&mut self, length: usize) -> &mut [u8] {
        self.used = HEADROOM..HEADROOM + length;
        if self.bytes.len() > 32 * self.used.end {
            (self.bytes, self.marks) = Default::default();
        }
        if self.bytes.len() < self.used.end {
            self.bytes.resize(self.used.end, 0);
        }
        &mut self.bytes[self.used.clone()]
    }
}

pub struct Block {
    /// How many bytes of the input it accounts for, to show progress.
    pub progress: u64,
    /// Set if the lane broke off after this block.
    pub error: Option<anyhow::Error>,
    pub(super) body: Body,
}

pub(super) enum Body {
    Empty,
    /// The text is in the worker's [`Buffer`].
    Text(Text),
    Rows {
        batch: RecordBatch,
        first_row: u64,
    },
}

pub(super) struct Text {
    pub first_line: u64,
    /// Each line stands for itself, and is not parsed as a record.
    pub lines: bool,
    /// The line, just before the text, of a record that was too long to keep.
    pub too_long: Option<u64>,
}

impl Block {
    /// Calls `each` on every item, with its line or row number. `arena` is emptied between items.
    #[inline]
    pub fn for_each(
        &self,
        buffer: &mut Buffer,
        arena: &mut Arena,
        mut each: impl for<'a> FnMut(u64, Item<'a>, &'a Arena) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        match &self.body {
            Body::Empty => {}
            Body::Text(Text { first_line, lines, too_long }) => {
                if let Some(line) = *too_long {
                    each(line, Item::Unreadable(records::TOO_LONG), arena)?;
                }
                records::with_text(&mut buffer.bytes[buffer.used.clone()], |text| {
                    if *lines {
                        return (*first_line..).zip(text.lines()).try_for_each(|(line, text)| {
                            arena.reset();
                            bare_line(text).map_or(Ok(()), |item| each(line, item, arena))
                        });
                    }
                    buffer.marks.reset();
                    let mut records = Records::new(text, *first_line, &buffer.marks);
                    loop {
                        arena.reset();
                        let Some((line, item)) = records.next(arena) else { return Ok(()) };
                        each(line, item, arena)?;
                    }
                })?;
            }
            Body::Rows { batch, first_row } => {
                let table = columns::Table::new(batch)?;
                for row in 0..batch.num_rows() {
                    arena.reset();
                    let item = table.record(row, arena).map_or_else(Item::Unreadable, Item::Record);
                    each(first_row + row as u64, item, arena)?;
                }
            }
        }
        Ok(())
    }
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
