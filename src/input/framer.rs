//! Turns chunks cut anywhere into blocks of whole records, and numbers their lines.
//!
//! This is the one step that the chunks of a text must take in order, so it does little: in JSONL
//! it finds the last line break and counts the others.

use std::sync::Arc;

use anyhow::anyhow;
use memchr::{memchr, memrchr, memrchr_iter};

use super::MAX_RECORD_BYTES;
use super::block::{Buffer, Framed, HEADROOM};
use super::framing::{Framing, TextKind};
use super::records::{self, JsonItems, opens_a_line};

pub(super) struct Framer {
    framing: Arc<Framing>,
    /// Of an array: its closing bracket has come.
    closed: bool,
    /// What is left of earlier chunks.
    carry: Vec<u8>,
    /// The line on which `carry` begins.
    line: u64,
    mid_line: bool,
    /// A long carry is searched again only once it has doubled, which keeps the work linear.
    search_at: usize,
    /// The current line is too long, and is being dropped.
    dropping: bool,
}

impl Framer {
    pub fn new(framing: Arc<Framing>) -> Self {
        Framer { framing, closed: false, carry: Vec::new(), line: 1, mid_line: false, search_at: 0, dropping: false }
    }

    /// Takes the next chunk from `buffer`, and leaves there the text of the records that are now whole.
    pub fn frame(&mut self, buffer: &mut Buffer, last: bool) -> anyhow::Result<Framed> {
        let too_long = self.drop_long_line(buffer, last)?;
        let text = Framed { first_line: self.line, framing: Arc::clone(&self.framing), too_long };
        if self.carry.len() <= buffer.headroom {
            buffer.used.start -= self.carry.len();
            buffer.bytes[buffer.used.start..][..self.carry.len()].copy_from_slice(&self.carry);
            self.carry.clear();
        } else {
            self.carry.extend_from_slice(&buffer.bytes[buffer.used.clone()]);
            if !last && self.carry.len() < self.search_at {
                buffer.used = 0..0;
                return Ok(text);
            }
            buffer.used = 0..self.carry.len();
            buffer.bytes = std::mem::take(&mut self.carry);
        }

        let bytes = &mut buffer.bytes[buffer.used.clone()];
        let cut = if last { self.end(bytes) } else { self.cut(bytes) };
        if cut == 0 && bytes.len() > HEADROOM && buffer.used.start == 0 {
            self.carry = std::mem::take(&mut buffer.bytes);
            self.carry.truncate(buffer.used.end);
            buffer.used = 0..0;
        } else {
            self.carry.extend_from_slice(&bytes[cut..]);
            self.line += bytecount::count(&bytes[..cut], self.framing.newline()) as u64;
            self.mid_line = bytes[..cut].last().map_or(self.mid_line, |&byte| byte != b'\n');
            buffer.used.end = buffer.used.start + cut;
        }
        self.search_at = (2 * self.carry.len()).min(LONGEST_CARRY + 1);
        Ok(text)
    }

    /// The length of the whole records with which `bytes` begin.
    fn cut(&mut self, bytes: &mut [u8]) -> usize {
        let last_before = |newline: usize| bytes[..newline].trim_ascii_end().last();
        let newline = match &self.framing.kind {
            TextKind::Sheet(header) => return header.dialect.whole_rows(bytes),
            TextKind::Container(runtime) => return runtime.whole_lines(bytes),
            TextKind::Lines => return memrchr(b'\n', bytes).map_or(0, |newline| newline + 1),
            // No JSON value goes on past a line that it could end, to one that could not continue it.
            TextKind::Json | TextKind::Prefixed => memrchr_iter(b'\n', bytes).find(|&newline| {
                bytes.get(newline + 1).is_some_and(|&next| opens_a_line(next))
                    && !matches!(last_before(newline), Some(b'{' | b'[' | b',' | b':'))
            }),
            TextKind::Array => memrchr_iter(b'\n', bytes)
                .find(|&newline| bytes.get(newline + 1) == Some(&b'[') && last_before(newline) == Some(&b']')),
        };
        match newline {
            Some(newline) => newline + 1,
            // A block must begin with a whole prefix.
            None if matches!(self.framing.kind, TextKind::Prefixed) => 0,
            // An array, or records with no line break between: only parsing can tell where one ends.
            None => {
                let whole_characters = bytes.iter().rposition(u8::is_ascii).map_or(0, |last| last + 1);
                self.parse(&mut bytes[..whole_characters], true)
            }
        }
    }

    /// [`Framer::cut`] for the end of the text, all of which is read.
    fn end(&mut self, bytes: &mut [u8]) -> usize {
        if self.framing.is_array() {
            self.parse(bytes, false);
            if !self.closed {
                self.framing
                    .trouble
                    .note(u64::MAX, "its array is never closed; copy it again, or wait for its writer".into());
            }
        }
        bytes.len()
    }

    fn parse(&mut self, bytes: &mut [u8], goes_on: bool) -> usize {
        let settled = records::with_text(bytes, |text| JsonItems::settled(text, &self.framing, goes_on));
        self.closed = settled.closed.unwrap_or(self.closed);
        settled.length
    }

    /// Drops a line that has outgrown the limit, up to its end, and then returns its number.
    fn drop_long_line(&mut self, buffer: &mut Buffer, last: bool) -> anyhow::Result<Option<u64>> {
        if self.carry.len() > LONGEST_CARRY {
            if let TextKind::Sheet(_) = self.framing.kind {
                return Err(anyhow!(
                    "the row on line {} is over 64 MiB, or has a quote that is never closed",
                    self.line
                ));
            }
            if let Some(list) = self.framing.head.list().filter(|_| self.line == 1 && self.framing.head.is_large) {
                return Err(anyhow!(
                    "it is one document of over 64 MiB: say where its records are, as in --records '{list}'"
                ));
            }
            let first_line = memchr(b'\n', &self.carry).unwrap_or(self.carry.len());
            if !matches!(self.framing.kind, TextKind::Lines)
                && (self.mid_line || first_line <= MAX_RECORD_BYTES || self.carry.starts_with(b"["))
            {
                return Err(anyhow!(
                    "a record at line {} is over 64 MiB, and is not on a line of its own, so the next cannot be found; \
                     rewrite the log as JSONL",
                    self.line
                ));
            }
            if first_line < self.carry.len() {
                self.carry.drain(..=first_line);
                self.line += 1;
                return Ok(Some(self.line - 1));
            }
            (self.carry, self.dropping) = (Vec::new(), true);
        }
        if !self.dropping {
            return Ok(None);
        }
        let newline = memchr(b'\n', &buffer.bytes[buffer.used.clone()]);
        buffer.used.start = newline.map_or(buffer.used.end, |newline| buffer.used.start + newline + 1);
        self.dropping = newline.is_none() && !last;
        self.line += u64::from(!self.dropping);
        Ok((!self.dropping).then_some(self.line - 1))
    }
}

/// The longest record, with room for what lies before it on its line.
const LONGEST_CARRY: usize = MAX_RECORD_BYTES + 4096;
