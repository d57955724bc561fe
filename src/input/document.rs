//! Reads a JSON document that is too large to hold, a few of its records at a time.
//!
//! Each block is the document in small: what lies before the list of records, some of them, and what
//! lies after. A scout goes ahead through a second reader to fetch that last part.

use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use anyhow::{anyhow, bail, ensure};

use super::block::{Block, Buffer, Framed, Payload};
use super::framing::Framing;
use super::part::Part;
use super::{ByteStream, MAX_RECORD_BYTES, encoding, lock};
use crate::json;
use crate::path::{FieldPath, Segment};

/// A member beside the records that is longer is left out of what they inherit.
const LONGEST_LIST_BESIDE: usize = 64 << 10;
const LONGEST_BESIDE: usize = 1 << 20;

/// The keys that lead to the list of records.
#[derive(Clone)]
pub(super) struct ListPath {
    keys: Vec<String>,
    /// The records are the values of an object.
    in_object: bool,
}

impl ListPath {
    /// None unless `steps` are keys up to a wildcard, or to their end.
    pub fn of(steps: &[FieldPath]) -> Option<Self> {
        let mut keys = Vec::new();
        for (segment, _) in steps.iter().flat_map(FieldPath::segments) {
            match segment {
                Segment::Key(key) => keys.push(key.into()),
                Segment::Index(_) => return None,
                wild => return Some(ListPath { keys, in_object: wild == Segment::AnyKey }),
            }
        }
        Some(ListPath { keys, in_object: false })
    }
}

pub(super) struct Document {
    framing: Arc<Framing>,
    block_bytes: usize,
    progress: Arc<AtomicU64>,
    state: Mutex<State>,
}

struct State {
    walker: Walker,
    scout: Option<Walker>,
    /// What lies before and after the list that is being read.
    around: Option<(Vec<u8>, Vec<u8>)>,
}

impl Document {
    /// With no `scout`, records inherit only what lies before them.
    pub fn new(
        text: ByteStream,
        scout: Option<ByteStream>,
        path: ListPath,
        framing: Arc<Framing>,
        block_bytes: usize,
        progress: Arc<AtomicU64>,
    ) -> Self {
        let scout = scout.map(|scout| Walker::new(scout, path.clone()));
        Document {
            framing,
            block_bytes,
            progress,
            state: Mutex::new(State { walker: Walker::new(text, path), scout, around: None }),
        }
    }

    /// Leaves the next small document in `out`, and gives the line of its first record. None at the end.
    fn next(&self, out: &mut Vec<u8>) -> anyhow::Result<Option<u64>> {
        let State { walker, scout, around } = &mut *lock(&self.state);
        let (before, after) = match around {
            Some(around) => around,
            None => {
                let Some((line, before)) = walker.enter()? else { return Ok(None) };
                let ahead = scout.as_mut().and_then(|scout| scout.rest_of_next().ok());
                if !walker.is_in_list {
                    out.extend(before.into_iter().chain(walker.leave()?));
                    return Ok(Some(line));
                }
                // Whatever stopped the scout, the walker will meet in its turn.
                around.insert((before, ahead.unwrap_or_else(|| b"}".repeat(walker.depth))))
            }
        };
        out.extend_from_slice(before);
        let line = walker.elements(out, before.len() + self.block_bytes.max(before.len() + after.len()))?;
        out.extend_from_slice(after);
        if !walker.is_in_list {
            walker.leave()?;
            *around = None;
        }
        Ok(Some(line))
    }
}

impl Part for Document {
    fn fetch(&self, _: u64, buffer: &mut Buffer) -> (Block, bool) {
        buffer.bytes.clear();
        let line = self.next(&mut buffer.bytes);
        buffer.used = 0..buffer.bytes.len();
        let progress = self.progress.swap(0, Ordering::Relaxed);
        match line {
            Ok(Some(first_line)) => {
                let text = Framed { first_line, framing: Arc::clone(&self.framing), too_long: None };
                (Block::new(Payload::Text(text), progress, None), false)
            }
            end => (Block::new(Payload::Empty, progress, end.err()), true),
        }
    }
}

/// Two readers of a stream that can be read only once, by way of a temporary file.
pub(super) fn spool(stream: ByteStream) -> io::Result<(ByteStream, ByteStream)> {
    let spool = Arc::new(Mutex::new((stream, tempfile::tempfile()?)));
    Ok((Box::new(Spooled(Arc::clone(&spool), 0)), Box::new(Spooled(spool, 0))))
}

/// The stream, what has been read of it, and this reader's position.
struct Spooled(Arc<Mutex<(ByteStream, std::fs::File)>>, u64);

impl Read for Spooled {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (stream, file) = &mut *lock(&self.0);
        file.seek(io::SeekFrom::Start(self.1))?;
        let mut count = file.read(buffer)?;
        if count == 0 {
            count = stream.read(buffer)?;
            file.write_all(&buffer[..count])?;
        }
        self.1 += count as u64;
        Ok(count)
    }
}

/// Matches brackets and quotes, and leaves all other checks to the parser.
struct Walker {
    reader: BufReader<ByteStream>,
    path: ListPath,
    line: u64,
    /// How many objects are open around the list.
    depth: usize,
    is_in_list: bool,
}

impl Walker {
    fn new(reader: ByteStream, path: ListPath) -> Self {
        Walker { reader: BufReader::with_capacity(128 << 10, reader), path, line: 1, depth: 0, is_in_list: false }
    }

    /// Goes into the next document as far as its list. Gives its line, and what lies before the list, on one line.
    fn enter(&mut self) -> anyhow::Result<Option<(u64, Vec<u8>)>> {
        if self.peek(b",[]\0\xef\xbb\xbf")?.is_none() {
            return Ok(None);
        }
        let (line, mut out) = (self.line, Vec::new());
        while self.depth < self.path.keys.len() && self.expect(b"")? == b'{' {
            self.reader.consume(1);
            out.push(b'{');
            if !self.members(&mut out, true)? {
                return Ok(Some((line, out)));
            }
            self.depth += 1;
        }
        let opener = if self.path.in_object { b'{' } else { b'[' };
        self.is_in_list = self.depth == self.path.keys.len() && self.expect(b"")? == opener;
        if self.is_in_list {
            self.reader.consume(1);
            out.push(opener);
        } else {
            self.record(&mut out)?;
        }
        Ok(Some((line, out)))
    }

    /// Copies elements, each on its own line, until `out` is this long, and closes the list there. Gives the line of the first.
    fn elements(&mut self, out: &mut Vec<u8>, length: usize) -> anyhow::Result<u64> {
        let closer = if self.path.in_object { b'}' } else { b']' };
        self.expect(b",")?;
        let (first_line, start) = (self.line, out.len());
        while self.is_in_list {
            let line = self.line;
            if self.expect(b",")? == closer {
                self.reader.consume(1);
                self.is_in_list = false;
            } else if out.len() >= length {
                break;
            } else {
                out.extend((out.len() > start).then_some(b','));
                if self.path.in_object {
                    self.key(out)?;
                    self.expect(b"")?;
                }
                out.extend((line..self.line).map(|_| b'\n'));
                self.record(out)?;
            }
        }
        out.push(closer);
        Ok(first_line)
    }

    /// The rest of the document, after its list.
    fn leave(&mut self) -> anyhow::Result<Vec<u8>> {
        let mut out = Vec::new();
        for _ in 0..std::mem::take(&mut self.depth) {
            self.members(&mut out, false)?;
        }
        Ok(out)
    }

    /// Passes over the next document, and gives what lies after its list.
    fn rest_of_next(&mut self) -> anyhow::Result<Vec<u8>> {
        let mut skipped = self.enter()?.unwrap_or_default().1;
        while self.is_in_list {
            skipped.clear();
            self.elements(&mut skipped, 1)?;
        }
        self.leave()
    }

    /// Copies the short members of an object, to its end or, if it `seeks`, to the path's next key. Says whether it found that.
    fn members(&mut self, out: &mut Vec<u8>, seeks: bool) -> anyhow::Result<bool> {
        while self.expect(b",")? != b'}' {
            let start = out.len();
            out.extend((out.last() != Some(&b'{')).then_some(b','));
            let key = self.key(out)?;
            if seeks && serde_json::from_slice::<String>(&out[key]).is_ok_and(|key| key == self.path.keys[self.depth]) {
                return Ok(true);
            }
            let longest = if self.expect(b"")? == b'[' { LONGEST_LIST_BESIDE } else { LONGEST_BESIDE };
            if !self.value(out, longest)? || out.len() > 4 * LONGEST_BESIDE {
                out.truncate(start);
            }
            out[start..].iter_mut().filter(|byte| **byte == b'\n').for_each(|byte| *byte = b' ');
        }
        self.reader.consume(1);
        out.push(b'}');
        Ok(false)
    }

    /// Copies a key and its colon, and says where in `out` the key is.
    fn key(&mut self, out: &mut Vec<u8>) -> anyhow::Result<std::ops::Range<usize>> {
        let start = out.len();
        if self.expect(b"")? != b'"' || !self.value(out, LONGEST_BESIDE)? || self.expect(b"")? != b':' {
            return Err(self.damaged());
        }
        self.reader.consume(1);
        out.push(b':');
        Ok(start..out.len() - 1)
    }

    fn record(&mut self, out: &mut Vec<u8>) -> anyhow::Result<()> {
        let line = self.line;
        ensure!(self.value(out, MAX_RECORD_BYTES - 16 * LONGEST_BESIDE)?, "the record at line {line} is over 48 MiB");
        Ok(())
    }

    /// Passes over a value, and copies it unless it is over `longest`. Says whether it did.
    fn value(&mut self, out: &mut Vec<u8>, longest: usize) -> anyhow::Result<bool> {
        let (mut length, mut depth, mut in_string, mut is_escaped) = (0, 0_usize, false, false);
        loop {
            let bytes = self.reader.fill_buf().map_err(encoding::explain)?;
            // An escape may have ended the last buffer.
            let mut at = usize::from(is_escaped);
            let end = loop {
                if in_string {
                    at += json::within_string(bytes.get(at..).unwrap_or_default());
                }
                while in_string
                    && let Some(&byte) = bytes.get(at)
                    && byte != b'"'
                {
                    at += if byte == b'\\' { 2 } else { 1 };
                }
                let Some(&byte) = bytes.get(at) else { break None };
                match byte {
                    b'"' if in_string && depth == 0 => break Some(at + 1),
                    b'"' => in_string = !in_string,
                    b'[' | b'{' => depth += 1,
                    b']' | b'}' | b',' | ..=b' ' if depth == 0 => break Some(at),
                    b']' | b'}' if depth == 1 => break Some(at + 1),
                    b']' | b'}' => depth -= 1,
                    _ => {}
                }
                at += 1;
            };
            is_escaped = at > bytes.len();
            let taken = &bytes[..end.unwrap_or(bytes.len())];
            length += taken.len();
            out.extend_from_slice(if length <= longest { taken } else { &[] });
            self.line += bytecount::count(taken, b'\n') as u64;
            let (count, is_over) = (taken.len(), bytes.is_empty());
            self.reader.consume(count);
            match end {
                Some(_) if length == 0 => return Err(self.damaged()),
                Some(_) => return Ok(length <= longest),
                None if is_over => bail!(CUT_SHORT),
                None => {}
            }
        }
    }

    /// The next byte that is neither white space nor one of `skipped`, which is left to be read.
    fn peek(&mut self, skipped: &[u8]) -> anyhow::Result<Option<u8>> {
        while let Some(&byte) = self.reader.fill_buf().map_err(encoding::explain)?.first() {
            if !byte.is_ascii_whitespace() && !skipped.contains(&byte) {
                return Ok(Some(byte));
            }
            self.line += u64::from(byte == b'\n');
            self.reader.consume(1);
        }
        Ok(None)
    }

    fn expect(&mut self, skipped: &[u8]) -> anyhow::Result<u8> {
        self.peek(skipped)?.ok_or_else(|| anyhow!(CUT_SHORT))
    }

    fn damaged(&self) -> anyhow::Error {
        anyhow!("its JSON is damaged at or before line {}; mend it, or copy it again", self.line)
    }
}

const CUT_SHORT: &str = "its JSON is cut short or damaged; copy it again, or wait for its writer";
