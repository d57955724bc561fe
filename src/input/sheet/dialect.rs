//! The grammar of CSV.
//!
//! The `csv` crate cannot be used here: a block must be cut at the end of a row without parsing it
//! twice, and a stray quote, which it lets swallow the rows after it, must be noticed.

use bumpalo::collections::String;
use memchr::memchr2;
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
        let mut quotes = Quotes::from(text.as_bytes(), 0).step_by(2).peekable();
        if quotes.peek().is_none() {
            return text;
        }
        let (mut value, mut from) = (String::with_capacity_in(text.len(), arena), 0);
        for quote in quotes {
            value.push_str(&text[from..quote]);
            from = quote + 1;
        }
        value.push_str(&text[from..]);
        value.into_bump_str()
    }
}

pub(super) fn is_blank(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{200b}' | '\u{feff}')
}

/// The first quote from `at` that is not doubled.
#[inline]
fn closing_quote(bytes: &[u8], at: usize) -> Option<usize> {
    Quotes::from(bytes, at).step_by(2).find(|quote| bytes.get(quote + 1) != Some(&b'"'))
}

/// The positions of the quotes. JSON in a cell has one every few bytes, too many for a call to `memchr` each.
struct Quotes<'b> {
    bytes: &'b [u8],
    /// The end of the window that `mask` covers.
    end: usize,
    mask: u64,
}

impl<'b> Quotes<'b> {
    fn from(bytes: &'b [u8], at: usize) -> Self {
        Quotes { bytes, end: at, mask: 0 }
    }
}

impl Iterator for Quotes<'_> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        while self.mask == 0 {
            let rest = self.bytes.get(self.end..)?;
            let quotes = |part: &[u8; 16]| u8x16::from_array(*part).simd_eq(u8x16::splat(b'"')).to_bitmask() as u64;
            self.mask = match rest.first_chunk::<64>() {
                Some(window) => window.as_chunks().0.iter().rfold(0, |mask, part| mask << 16 | quotes(part)),
                None => rest.iter().rfold(0, |mask, &byte| mask << 1 | u64::from(byte == b'"')),
            };
            self.end += 64;
        }
        let quote = self.end - 64 + self.mask.trailing_zeros() as usize;
        self.mask &= self.mask - 1;
        Some(quote)
    }
}
