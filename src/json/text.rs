//! A text as the parser looks at it: a few bytes at a time, anywhere up to its end.

use super::Arena;
use super::marks::{self, Marks};
use super::unchecked::Window;

#[derive(Clone, Copy)]
pub(super) struct Text<'a> {
    pub source: &'a str,
    pub marks: Marks<'a>,
}

impl<'a> Text<'a> {
    #[inline]
    pub fn new<const STRICT: bool>(source: &'a str, arena: &'a Arena) -> Self {
        Text { source, marks: Marks::of::<STRICT>(source, arena) }
    }

    /// NUL past the end of the text, where it is as out of place as anywhere.
    #[inline(always)]
    pub fn byte(self, at: usize) -> u8 {
        self.source.as_bytes().get(at).copied().unwrap_or(0)
    }

    #[inline(always)]
    pub fn pair(self, at: usize) -> [u8; 2] {
        match Window::at(self.source, at) {
            Some(pair) => *pair.bytes(),
            None => {
                std::hint::cold_path();
                [self.byte(at), 0]
            }
        }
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

    /// The string at `open` if it is short and has no escape, and the two bytes after it.
    #[inline(always)]
    pub fn short_string<const WIDTH: usize>(self, open: usize) -> Option<(&'a str, [u8; 2])> {
        let window = Window::<WIDTH>::at(self.source, open)?;
        let length = (self.marks.from(open)? >> 1 | 1 << (WIDTH - 4)).trailing_zeros() as usize;
        Some((window.quoted(length)?, *window.bytes().get(length + 2..)?.first_chunk()?))
    }

    /// The text and the value of the number at `start`, where there is a digit or a minus sign, if it is
    /// a whole one of up to eight digits,
    /// and the two bytes after it. There is no branch on its length.
    #[inline(always)]
    pub fn short_integer(self, start: usize) -> Option<(&'a str, u64, [u8; 2])> {
        let window = Window::<10>::at(self.source, start)?;
        let (count, values) = leading_digits(u64::from_le_bytes(*window.bytes().first_chunk()?));
        let after: [u8; 2] = *window.bytes().get(count..)?.first_chunk()?;
        if !ends_number(after[0]) || (values as u8 == 0 && count > 1) {
            return None;
        }
        Some((window.head(count)?, digits_value(values, count), after))
    }

    /// The same for a number with a fraction and no exponent, of under thirty characters.
    #[inline(always)]
    pub fn short_decimal(self, start: usize) -> Option<(&'a str, [u8; 2])> {
        let window = Window::<32>::at(self.source, start)?;
        let bytes = window.bytes();
        let first = usize::from(bytes[0] == b'-');
        let others = (!marks::digits(bytes) >> first << first) | 3 << 29;
        let (point, end) = (others.trailing_zeros() as usize, (others & (others - 1)).trailing_zeros() as usize);
        let after: [u8; 2] = *bytes.get(end..)?.first_chunk()?;
        let is_whole_sound = point == first + 1 || (point > first && bytes[first] != b'0');
        (is_whole_sound && bytes[point] == b'.' && end > point + 1 && ends_number(after[0]))
            .then_some((window.head(end)?, after))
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

/// True of a comma, white space and a closing bracket, and of nothing that can continue a number.
#[inline(always)]
fn ends_number(byte: u8) -> bool {
    byte <= b',' || byte | 0x20 == b'}'
}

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
    let pairs = (ones.wrapping_mul(10) + (ones >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(10_000) + (fours >> 32)) & 0xffff_ffff
}
