//! Finds the end of a string and decodes it, many bytes at a time.
//!
//! An answer is JSON inside a JSON string, so it has an escape every few bytes, and a branch for
//! each would be the main cost of reading a log. This is the portable code (SSE2 or NEON, through
//! `wide`); `avx2` takes over its two long loops where the processor allows.

use wide::u8x16;

use super::Arena;
#[cfg(target_arch = "x86_64")]
use super::avx2::Avx2;

/// Decoding may write this far past the end of its output.
pub(super) const SLACK: usize = 32;

/// Where a scan stopped, and what it passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Stop {
    /// The closing quote, a control character, the letter of an unknown escape, or the end of the text.
    pub at: usize,
    pub escapes: bool,
    /// Under `STRICT`: some `\u` may lack its four digits, or be half of a surrogate pair.
    pub doubtful: bool,
}

/// One bit for each of 64 bytes.
pub(super) struct Classes {
    /// Quotes and control characters.
    pub ends: u64,
    pub backslashes: u64,
    /// The characters that may follow a backslash.
    pub escapable: u64,
}

/// Where the plain start of a string ends: at a quote, a backslash or a control character, or
/// after the `WIDTH` (16 or 32) bytes that are looked at. Most strings need nothing more.
#[inline(always)]
pub(super) fn plain_prefix<const WIDTH: usize>(bytes: &[u8], at: usize) -> usize {
    let stops = |chunk: &[u8; 16]| {
        let chunk = u8x16::from_array(*chunk);
        (ends(chunk) | equal(chunk, b'\\')).to_bitmask() as u64
    };
    let found = if let Some(window) = bytes.get(at..at + WIDTH) {
        let halves = window.as_chunks().0.iter().enumerate();
        halves.fold(1 << WIDTH, |found, (index, half)| found | stops(half) << (16 * index))
    } else if let Some(chunk) = bytes.get(at..).and_then(<[u8]>::first_chunk) {
        stops(chunk) | 1 << 16
    } else if let Some(last) = bytes.last_chunk() {
        (stops(last) | 1 << 16) >> (at + 16 - bytes.len())
    } else {
        1
    };
    at + found.trailing_zeros() as usize
}

/// Scans a string from `at`, which must not be the second byte of an escape.
#[inline]
pub(super) fn scan<const STRICT: bool>(bytes: &[u8], at: usize) -> Stop {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = Avx2::detect() {
        return avx2.scan::<STRICT>(bytes, at);
    }
    scan_portable::<STRICT>(bytes, at)
}

#[inline(never)]
pub(super) fn scan_portable<const STRICT: bool>(bytes: &[u8], at: usize) -> Stop {
    scan_with::<STRICT>(bytes, at, |chunk| {
        let backslashes = mask(chunk, |part| equal(part, b'\\'));
        let escapable = |part| b"\"\\/bfnrtu".iter().fold(u8x16::splat(0), |any, &letter| any | equal(part, letter));
        // The first byte may be escaped by the chunk before.
        let escapable =
            if backslashes == 0 { u64::from(b"\"/bfnrtu".contains(&chunk[0])) } else { mask(chunk, escapable) };
        Classes { ends: mask(chunk, ends), backslashes, escapable }
    })
}

#[inline(always)]
pub(super) fn scan_with<const STRICT: bool>(
    bytes: &[u8],
    mut at: usize,
    classify: impl Fn(&[u8; 64]) -> Classes,
) -> Stop {
    let (mut first_is_escaped, mut seen) = (0, 0);
    let (mut digits_due, mut doubts) = (0, 0);
    let mut padded;
    loop {
        let rest = &bytes[at..];
        let chunk = match rest.first_chunk() {
            Some(chunk) => chunk,
            None => {
                // NUL is a control character, so the scan stops at the end of the text.
                padded = [0; 64];
                padded[..rest.len()].copy_from_slice(rest);
                &padded
            }
        };
        let classes = classify(chunk);
        let openers = escape_openers(classes.backslashes, first_is_escaped);
        let escaped = openers << 1 | first_is_escaped;
        first_is_escaped = openers >> 63;
        let stops = (classes.ends & !escaped) | (escaped & !classes.escapable);
        let inside = stops ^ stops.wrapping_sub(1);
        seen |= openers & inside;
        if STRICT && escaped | digits_due != 0 {
            let letters = u128::from(escaped & inside & mask(chunk, |part| equal(part, b'u')));
            let due = letters << 1 | letters << 2 | letters << 3 | letters << 4 | u128::from(digits_due);
            if due != 0 {
                doubts |= due as u64 & !mask(chunk, hex_digits);
                doubts |= (letters << 1) as u64 & mask(chunk, |part| equal(part | u8x16::splat(0x20), b'd'));
                // The first digit of an escape whose letter ends this chunk is not looked at.
                doubts |= (letters >> 63) as u64;
            }
            digits_due = (due >> 64) as u64;
        }
        if stops != 0 {
            return Stop { at: at + stops.trailing_zeros() as usize, escapes: seen != 0, doubtful: doubts != 0 };
        }
        at += 64;
    }
}

/// The backslashes that open an escape: the first, third, fifth... of each run.
#[inline(always)]
pub(super) fn escape_openers(backslashes: u64, first_is_escaped: u64) -> u64 {
    const ODD: u64 = 0xAAAA_AAAA_AAAA_AAAA;
    let runs = backslashes & !first_is_escaped;
    // The borrow of the subtraction travels along a run that starts on an even bit, and flips its parity.
    (((runs << 1) | ODD).wrapping_sub(runs) ^ ODD) & runs
}

/// The value of a string that has passed [`scan`].
pub(super) fn unescape(source: &str) -> String {
    decode(source, &mut vec![0; source.len() + SLACK]).to_owned()
}

#[inline]
pub(super) fn unescape_in<'a>(source: &str, arena: &'a Arena) -> &'a str {
    decode(source, arena.alloc_slice_fill_copy(source.len() + SLACK, 0))
}

#[inline]
fn decode<'a>(source: &str, out: &'a mut [u8]) -> &'a str {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = Avx2::detect() {
        return avx2.decode(source, out);
    }
    decode_portable(source, out)
}

/// `out` is [`SLACK`] longer than `source`.
pub(super) fn decode_portable<'a>(source: &str, out: &'a mut [u8]) -> &'a str {
    let source = source.as_bytes();
    let (mut read, mut written) = (0, 0);
    while read < source.len() {
        let plain = if let Some(chunk) = source[read..].first_chunk::<16>() {
            out[written..written + 16].copy_from_slice(chunk);
            (equal(u8x16::from_array(*chunk), b'\\').to_bitmask() as u32 | 1 << 16).trailing_zeros() as usize
        } else {
            out[written] = source[read];
            usize::from(source[read] != b'\\')
        };
        (read, written) = (read + plain, written + plain);
        if let Some(&[b'\\', letter]) = source[read..].first_chunk() {
            if letter == b'u' {
                (read, written) = decode_unicode_run(source, read, out, written);
            } else {
                out[written] = LETTERS[usize::from(letter)];
                (read, written) = (read + 2, written + 1);
            }
        } else if source[read..] == *b"\\" {
            break;
        }
    }
    simdutf8::basic::from_utf8(&out[..written]).expect("escapes are ASCII and decode to whole characters")
}

/// What each letter stands for after a backslash.
const LETTERS: [u8; 256] = {
    let mut table = [0; 256];
    let mut letter = 0;
    while letter < 256 {
        table[letter] = match letter as u8 {
            b'b' => 8,
            b'f' => 12,
            b'n' => b'\n',
            b'r' => b'\r',
            b't' => b'\t',
            itself => itself,
        };
        letter += 1;
    }
    table
};

/// Decodes the `\u` escapes that follow one another from `read`, and says how far it read and wrote.
/// One that names no character is kept as it is spelt, so that a strict parse of the result sees it.
#[inline]
pub(super) fn decode_unicode_run(source: &[u8], mut read: usize, out: &mut [u8], mut written: usize) -> (usize, usize) {
    while source[read..].starts_with(b"\\u") {
        let Some((character, length)) = unicode_escape(&source[read..]) else {
            out[written..written + 2].copy_from_slice(b"\\u");
            return (read + 2, written + 2);
        };
        written += character.encode_utf8(&mut out[written..written + 4]).len();
        read += length;
    }
    (read, written)
}

/// The character, and the length, of the `\u` escape or surrogate pair with which `bytes` begin.
#[inline]
pub(super) fn unicode_escape(bytes: &[u8]) -> Option<(char, usize)> {
    match code_unit(bytes)? {
        high @ 0xD800..0xDC00 => {
            let low = code_unit(&bytes[6..]).filter(|low| (0xDC00..0xE000).contains(low))?;
            Some((char::from_u32(0x1_0000 + ((high - 0xD800) << 10) + (low - 0xDC00))?, 12))
        }
        unit => Some((char::from_u32(unit)?, 6)),
    }
}

/// The number in the `\uXXXX` with which `bytes` begin.
#[inline]
pub(super) fn code_unit(bytes: &[u8]) -> Option<u32> {
    /// -1 for anything but a hex digit.
    const VALUES: [i8; 256] = {
        let mut table = [-1; 256];
        let mut byte = 0;
        while byte < 256 {
            if let Some(value) = (byte as u8 as char).to_digit(16) {
                table[byte] = value as i8;
            }
            byte += 1;
        }
        table
    };
    let [b'\\', b'u', digits @ ..] = bytes.first_chunk::<6>()? else {
        return None;
    };
    digits.iter().fold(0, |unit, &digit| unit << 4 | i32::from(VALUES[usize::from(digit)])).try_into().ok()
}

#[inline(always)]
fn mask(chunk: &[u8; 64], test: impl Fn(u8x16) -> u8x16) -> u64 {
    let parts = chunk.as_chunks().0.iter().enumerate();
    parts.fold(0, |mask, (index, part)| mask | (test(u8x16::from_array(*part)).to_bitmask() as u64) << (16 * index))
}

#[inline(always)]
fn equal(part: u8x16, byte: u8) -> u8x16 {
    part.simd_eq(u8x16::splat(byte))
}

#[inline(always)]
fn at_most(part: u8x16, byte: u8) -> u8x16 {
    part.min(u8x16::splat(byte)).simd_eq(part)
}

/// Quotes and control characters. Flipping one bit puts the quote just above the control characters.
#[inline(always)]
fn ends(part: u8x16) -> u8x16 {
    at_most(part ^ u8x16::splat(0x02), 0x20)
}

#[inline(always)]
fn hex_digits(part: u8x16) -> u8x16 {
    at_most(part - u8x16::splat(b'0'), 9) | at_most((part | u8x16::splat(0x20)) - u8x16::splat(b'a'), 5)
}
