//! A text as the parser looks at it: a few bytes at a time, anywhere up to its end.

use super::Arena;
use super::marks::{self, Marks};
use super::tape::{Tag, Token};
use super::unchecked::Window;

#[derive(Clone, Copy)]
pub(super) struct MarkedText<'a> {
    pub source: &'a str,
    pub marks: Marks<'a>,
}

/// A position, and the two bytes there, the first lowest.
#[derive(Clone, Copy)]
pub(super) struct Cursor {
    pub at: usize,
    pub ahead: u16,
}

impl<'a> MarkedText<'a> {
    #[inline]
    pub fn new<const STRICT: bool>(source: &'a str, arena: &'a Arena) -> Self {
        MarkedText { source, marks: Marks::of::<STRICT>(source, arena) }
    }

    /// NUL past the end of the text, where it is as out of place as anywhere.
    #[inline(always)]
    pub fn byte(self, at: usize) -> u8 {
        self.source.as_bytes().get(at).copied().unwrap_or(0)
    }

    /// A cursor at `at`.
    #[inline(always)]
    pub fn cursor(self, at: usize) -> Cursor {
        let ahead = Window::<2>::at(self.source, at).and_then(|window| window.pair(0));
        Cursor { at, ahead: ahead.unwrap_or_else(|| self.byte(at).into()) }
    }

    /// The eight [`Self::byte`]s from `at`, the first lowest.
    #[inline(always)]
    pub fn eight(self, at: usize) -> u64 {
        if let Some(eight) = Window::at(self.source, at) {
            return u64::from_le_bytes(*eight.bytes());
        }
        std::hint::cold_path();
        self.source.as_bytes()[at..].iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
    }

    /// The key at `open`, if it is short and has no escape.
    #[inline(always)]
    pub fn short_key(self, open: usize) -> Option<(&'a str, Cursor)> {
        match Window::<60>::at(self.source, open) {
            Some(window) => self.short_string(window, open),
            None => self.short_string(Window::<20>::at(self.source, open)?, open),
        }
    }

    /// The value at `at`, if it is one of the commonest: a short string with no escape, or a short
    /// number with no exponent. There is no branch on its length.
    #[inline(always)]
    pub fn short_value(self, at: usize) -> Option<(Token<'a>, Cursor)> {
        let window = Window::<40>::at(self.source, at)?;
        let first = window.bytes()[0];
        if first == b'"' {
            let (string, after) = self.short_string(window, at)?;
            return Some((Token::scalar(Tag::Plain, string), after));
        }
        let (token, ahead) = match first {
            b'0'..=b'9' => short_integer(window).or_else(|| short_decimal(window))?,
            b'-' => short_decimal(window)?,
            b'n' if window.bytes().starts_with(b"null") => (Token::scalar(Tag::Null, window.head(4)?), window.pair(4)?),
            _ => return None,
        };
        Some((token, Cursor { at: at + token.text.len(), ahead }))
    }

    /// A short whole number at `at`, where there is a digit, too near the end for [`MarkedText::short_value`].
    #[inline(always)]
    pub fn last_integer(self, at: usize) -> Option<Token<'a>> {
        short_integer(Window::<10>::at(self.source, at)?).map(|(token, _)| token)
    }

    #[inline(always)]
    fn short_string<const WIDTH: usize>(self, window: Window<'a, WIDTH>, open: usize) -> Option<(&'a str, Cursor)> {
        let length = (self.marks.from(open)? >> 1 | 1 << (WIDTH - 4)).trailing_zeros() as usize;
        Some((window.quoted(length)?, Cursor { at: open + length + 2, ahead: window.pair(length + 2)? }))
    }

    /// The first position from `at` that holds no digit.
    #[inline(always)]
    pub fn after_digits(self, mut at: usize) -> usize {
        loop {
            let (count, _) = leading_digits(self.eight(at));
            at += count;
            if count < 8 {
                return at;
            }
        }
    }
}

/// A whole number of up to eight digits, and the two bytes after it.
#[inline(always)]
fn short_integer<const WIDTH: usize>(window: Window<'_, WIDTH>) -> Option<(Token<'_>, u16)> {
    let (count, values) = leading_digits(u64::from_le_bytes(*window.bytes().first_chunk()?));
    let ahead = window.pair(count)?;
    if !ENDS_NUMBER[usize::from(ahead as u8)] {
        return None;
    }
    if values as u8 == 0 {
        std::hint::cold_path();
        (count == 1).then_some(())?;
    }
    Some((
        Token { payload: digits_value(values, count), ..Token::scalar(Tag::SmallInteger, window.head(count)?) },
        ahead,
    ))
}

/// A number with a fraction, of up to thirty characters, and the two bytes after it.
#[inline(always)]
fn short_decimal(window: Window<'_, 40>) -> Option<(Token<'_>, u16)> {
    let bytes = window.bytes();
    let first = usize::from(bytes[0] == b'-');
    let others = (!marks::digits(bytes.first_chunk()?) >> first << first) | 3 << 29;
    let (point, end) = (others.trailing_zeros() as usize, (others & (others - 1)).trailing_zeros() as usize);
    let ahead = window.pair(end)?;
    let is_whole_sound = point == first + 1 || (point > first && bytes[first] != b'0');
    let is_sound = is_whole_sound && bytes[point] == b'.' && end > point + 1 && ENDS_NUMBER[usize::from(ahead as u8)];
    is_sound.then_some((Token::scalar(Tag::Decimal, window.head(end)?), ahead))
}

/// What may follow a number.
static ENDS_NUMBER: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0);
    while byte < 256 {
        table[byte] = matches!(byte as u8, b',' | b']' | b'}' | b' ' | b'\t' | b'\r' | b'\n');
        byte += 1;
    }
    table
};

/// How many of eight bytes are digits before the first that is not, and their values, a byte each.
#[inline(always)]
fn leading_digits(eight: u64) -> (usize, u64) {
    let values = eight ^ u64::from_le_bytes([b'0'; 8]);
    let above_nine = (values.wrapping_add(u64::from_le_bytes([0x76; 8])) | values) & u64::from_le_bytes([0x80; 8]);
    (above_nine.trailing_zeros() as usize / 8, values)
}

/// The number that the first `count` (1 to 8) of [`leading_digits`] spell: pairs, then fours, then all.
#[inline(always)]
fn digits_value(values: u64, count: usize) -> u64 {
    let ones = values << (64 - 8 * count);
    let pairs = (ones.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    fours.wrapping_mul(10_000 << 32 | 1) >> 32
}
