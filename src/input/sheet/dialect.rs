//! The grammar of CSV.
//!
//! The `csv` crate cannot be used here: a block must be cut at the end of a row without parsing it
//! twice, and a stray quote, which it lets swallow the rows after it, must be noticed.

use memchr::{memchr, memchr2};
use wide::u8x16;

use crate::json::Arena;

#[derive(Clone, Copy, Debug)]
pub(in crate::input) struct Dialect {
    /// In a sheet of one column, the same as `newline`.
    pub delimiter: u8,
    pub newline: u8,
}

/// A cell as it is written, without the quotes around it.
#[derive(Clone, Copy)]
pub(super) struct CellSpan {
    start: usize,
    end: usize,
    is_quoted: bool,
}

/// How a row ends.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum RowEnd {
    Newline,
    EndOfText,
    /// The text ends inside quotes.
    InQuotes,
}

pub(super) struct RowSpan {
    /// Where the next row begins.
    pub end: usize,
    pub ending: RowEnd,
    /// Some cell goes on after its closing quote.
    pub has_stray_quote: bool,
}

impl Dialect {
    /// Shows `each` the cells of the row that begins at `at`.
    #[inline]
    pub(super) fn row(self, bytes: &[u8], mut at: usize, mut each: impl FnMut(CellSpan)) -> RowSpan {
        let after = |at: usize, blanks: &[u8]| at + bytes[at..].iter().take_while(|byte| blanks.contains(byte)).count();
        let end_of_cell = |at| memchr2(self.delimiter, self.newline, &bytes[at..]).map_or(bytes.len(), |end| at + end);
        let mut has_stray_quote = false;
        at += if bytes[at..].starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
        loop {
            let open = after(at, b" ");
            let end = if bytes.get(open) == Some(&b'"') {
                let Some(close) = closing_quote(bytes, open + 1) else {
                    return RowSpan { end: bytes.len(), ending: RowEnd::InQuotes, has_stray_quote };
                };
                let is_last = bytes.get(close + 1).is_none_or(|&next| next == self.delimiter || next == self.newline);
                let end = if is_last { close + 1 } else { end_of_cell(close) };
                if bytes[close + 1..end].trim_ascii().is_empty() {
                    each(CellSpan { start: open + 1, end: close, is_quoted: true });
                } else {
                    // Many writers of TSV quote nothing, and then a cell may well begin with a quote.
                    has_stray_quote |= self.delimiter != b'\t' || bytes[open..close].contains(&self.newline);
                    each(CellSpan { start: at, end, is_quoted: false });
                }
                end
            } else {
                let end = end_of_cell(at);
                each(CellSpan { start: at, end, is_quoted: false });
                end
            };
            match bytes.get(end) {
                Some(&byte) if byte == self.newline => {
                    return RowSpan { end: end + 1, ending: RowEnd::Newline, has_stray_quote };
                }
                Some(_) => at = end + 1,
                None => return RowSpan { end, ending: RowEnd::EndOfText, has_stray_quote },
            }
        }
    }

    /// The length of the whole rows with which `bytes` begin.
    pub fn whole_rows(self, bytes: &[u8]) -> usize {
        let mut at = 0;
        while let RowSpan { end, ending: RowEnd::Newline, .. } = self.row(bytes, at, |_| {}) {
            at = end;
        }
        at
    }
}

impl CellSpan {
    /// Its value, in the `text` that it was found in. Blanks around a cell with no quotes are no part of it.
    #[inline]
    pub fn value<'a>(self, text: &'a str, arena: &'a Arena) -> &'a str {
        let text = &text[self.start..self.end];
        if !self.is_quoted {
            return text.trim_matches(is_blank);
        }
        if memchr(b'"', text.as_bytes()).is_none() { text } else { undoubled(text.as_bytes(), arena) }
    }
}

/// The text between a cell's own quotes, with each pair of quotes as one.
fn undoubled<'a>(bytes: &[u8], arena: &'a Arena) -> &'a str {
    let (out, mut written, mut from) = (arena.alloc_slice_fill_copy(bytes.len() + 32, 0), 0, 0);
    let mut copy = |start: usize, end: usize| {
        // Most pieces are short, and a copy of fixed size needs no call.
        match bytes[start..].first_chunk::<32>().filter(|_| end - start <= 32) {
            Some(piece) => out[written..written + 32].copy_from_slice(piece),
            None => out[written..written + end - start].copy_from_slice(&bytes[start..end]),
        }
        written += end - start;
    };
    for (start, quotes, is_odd) in windows(bytes, 0) {
        let mut firsts = quotes & is_odd;
        while firsts != 0 {
            let quote = start + firsts.trailing_zeros() as usize;
            copy(from, quote);
            (from, firsts) = (quote + 1, firsts & (firsts - 1));
        }
    }
    copy(from, bytes.len());
    simdutf8::basic::from_utf8(&out[..written]).expect("only quotes were taken out of a text")
}

pub(super) fn is_blank(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{200b}' | '\u{feff}')
}

/// The first quote from `at` that is not doubled.
#[inline]
fn closing_quote(bytes: &[u8], at: usize) -> Option<usize> {
    let mut ends = windows(bytes, at).map(|(start, quotes, is_odd)| (start, is_odd & !quotes));
    ends.find(|&(_, ends)| ends != 0).map(|(start, ends)| start + ends.trailing_zeros() as usize - 1)
}

/// For each 64 bytes from `at`, to beyond the end: where they start, a bit for each quote, and a bit for each byte
/// up to which the quotes are odd in number. JSON in a cell has a quote every few bytes, too many to seek one by one.
#[inline(always)]
fn windows(bytes: &[u8], at: usize) -> impl Iterator<Item = (usize, u64, u64)> {
    let mut carry = 0;
    (at..bytes.len() + 1).step_by(64).map(move |start| {
        let in_part = |part: &[u8; 16]| u8x16::from_array(*part).simd_eq(u8x16::splat(b'"')).to_bitmask() as u64;
        let (parts, rest) = bytes[start..bytes.len().min(start + 64)].as_chunks();
        let quotes = rest.iter().rfold(0, |mask, &byte| mask << 1 | u64::from(byte == b'"'));
        let quotes = parts.iter().rfold(quotes, |mask, part| mask << 16 | in_part(part));
        let is_odd = [1, 2, 4, 8, 16, 32].iter().fold(quotes, |odd, shift| odd ^ odd << shift) ^ carry;
        carry = (is_odd >> 63).wrapping_neg();
        (start, quotes, is_odd)
    })
}
