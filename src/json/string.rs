//! Decodes a string's escapes, many bytes at a time.
//!
//! An answer is JSON inside a JSON string, so it has an escape every few bytes, and a branch for
//! each would be the main cost of reading a log. This is the portable code; `unchecked::vectors` takes
//! over where the processor allows.

use wide::u8x16;

use super::Arena;
#[cfg(target_arch = "x86_64")]
use super::unchecked::Vectors;

/// Decoding may write this far past the end of its output.
pub(super) const SLACK: usize = 64;

/// The value of a string that has been parsed.
pub(super) fn unescape(source: &str) -> String {
    decode(source, &mut vec![0; source.len() + SLACK]).to_owned()
}

#[inline(never)]
pub(super) fn unescape_in<'a>(source: &str, arena: &'a Arena) -> &'a str {
    decode(source, arena.alloc_slice_fill_copy(source.len() + SLACK, 0))
}

#[inline]
fn decode<'a>(source: &str, out: &'a mut [u8]) -> &'a str {
    #[cfg(target_arch = "x86_64")]
    if let Some(vectors) = Vectors::detect() {
        return vectors.decode(source, out);
    }
    decode_portable(source, out)
}

/// `out` is [`SLACK`] longer than `source`.
pub(super) fn decode_portable<'a>(source: &str, out: &'a mut [u8]) -> &'a str {
    let source = source.as_bytes();
    let (mut read, mut written) = (0, 0);
    while read < source.len() {
        let plain = if let Some(chunk) = source[read..].first_chunk::<16>() {
            copy_plain(chunk, &mut out[written..])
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
pub(super) const LETTERS: [u8; 256] = {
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

/// Decodes the `\u` escape at `read`, and goes on while the next is near. Says how far it read and wrote.
/// One that names no character is kept as it is spelt, so that a strict parse of the result sees it.
#[inline]
pub(super) fn decode_unicode_run(source: &[u8], mut read: usize, out: &mut [u8], mut written: usize) -> (usize, usize) {
    loop {
        let room: &mut [u8; 20] = out[written..].first_chunk_mut().expect("the output has slack");
        let rest = &source[read..];
        // Text mixes characters of two and of three bytes, so both are made and one is chosen with no branch.
        if let Some(window) = rest.first_chunk::<24>()
            && let Some(unit @ (0x80..0xD800 | 0xE000..)) = code_unit(window)
        {
            let two = 0x80C0 | unit >> 6 | (unit & 0x3f) << 8;
            let three = 0x80_80E0 | unit >> 12 | (unit >> 6 & 0x3f) << 8 | (unit & 0x3f) << 16;
            let (bytes, encoded) = std::hint::select_unpredictable(unit < 0x800, (two, 2), (three, 3));
            room[..4].copy_from_slice(&bytes.to_le_bytes());
            if window[6..].starts_with(b"\\u") {
                (read, written) = (read + 6, written + encoded);
                continue;
            }
            let plain = window[6..].first_chunk().map_or(0, |next| copy_plain(next, &mut room[encoded..]));
            (read, written) = (read + 6 + plain, written + encoded + plain);
            if window[6 + plain..].starts_with(b"\\u") {
                continue;
            }
            return (read, written);
        }
        let Some((character, length)) = unicode_escape(rest) else {
            room[..2].copy_from_slice(b"\\u");
            return (read + 2, written + 2);
        };
        (read, written) = (read + length, written + character.encode_utf8(room).len());
        if !source[read..].starts_with(b"\\u") {
            return (read, written);
        }
    }
}

/// Copies all of `chunk`, and says how much of it comes before any backslash.
#[inline(always)]
fn copy_plain(chunk: &[u8; 16], out: &mut [u8]) -> usize {
    out[..16].copy_from_slice(chunk);
    (u8x16::from_array(*chunk).simd_eq(u8x16::splat(b'\\')).to_bitmask() | 1 << 16).trailing_zeros() as usize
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

/// The value of each hex digit, and 0xff for any other byte.
pub(super) const HEX_DIGITS: [u8; 256] = {
    let mut table = [0xff; 256];
    let mut byte = 0;
    while byte < 256 {
        if let Some(value) = (byte as u8 as char).to_digit(16) {
            table[byte] = value as u8;
        }
        byte += 1;
    }
    table
};

/// The number in the `\uXXXX` with which `bytes` begin.
#[inline]
pub(super) fn code_unit(bytes: &[u8]) -> Option<u32> {
    let [b'\\', b'u', digits @ ..] = bytes.first_chunk::<6>()? else {
        return None;
    };
    // Any other byte makes the number negative.
    let value = |digit: u8| i32::from(HEX_DIGITS[usize::from(digit)].cast_signed());
    digits.iter().fold(0, |unit, &digit| unit << 4 | value(digit)).try_into().ok()
}
