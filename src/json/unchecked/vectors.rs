//! Chooses the string loops for the processor, at run time.
//!
//! `unsafe` is needed to call a function compiled for features that were detected, and to skip a second UTF-8
//! check. Every load and store stays within a checked slice.

use std::sync::LazyLock;

use super::{avx2, avx512};
use crate::json::marks::escape_openers;
use crate::json::string::decode_unicode_run;

/// Proof that the processor has AVX2, BMI1, BMI2 and POPCNT, and perhaps AVX-512 BW, VBMI and VBMI2.
#[derive(Clone, Copy, Debug)]
pub struct Vectors {
    has_avx512: bool,
}

impl Vectors {
    /// The widest that the processor has. `TAMIS_PORTABLE` turns them off, so that the portable code can be timed.
    #[inline]
    pub fn detect() -> Option<Vectors> {
        static WIDEST: LazyLock<Option<Vectors>> =
            LazyLock::new(|| Vectors::all().last().filter(|_| std::env::var_os("TAMIS_PORTABLE").is_none()));
        *WIDEST
    }

    pub fn all() -> impl Iterator<Item = Vectors> {
        let avx2 = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("popcnt");
        let avx512 = is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512vbmi")
            && is_x86_feature_detected!("avx512vbmi2");
        let present = [avx2.then_some(false), (avx2 && avx512).then_some(true)];
        present.into_iter().flatten().map(|has_avx512| Vectors { has_avx512 })
    }

    #[inline]
    pub fn mark<const STRICT: bool>(self, bytes: &[u8], words: &mut [[u8; 8]]) {
        // SAFETY: `self` proves that the processor has the features.
        unsafe {
            if self.has_avx512 { avx512::mark::<STRICT>(bytes, words) } else { avx2::mark::<STRICT>(bytes, words) }
        }
    }

    /// Escapes as much of `text` as it can do quickly, into twice the room. Says how much it read and wrote.
    #[inline]
    pub fn escape(self, text: &[u8], out: &mut [u8]) -> (usize, usize) {
        // SAFETY: `self` proves that the processor has the features.
        if self.has_avx512 { unsafe { avx512::escape(text, out) } } else { (0, 0) }
    }

    #[inline]
    pub fn decode<'a>(self, source: &str, out: &'a mut [u8]) -> &'a str {
        let source = source.as_bytes();
        // SAFETY: `self` proves that the processor has the features.
        let written = unsafe { if self.has_avx512 { avx512::decode(source, out) } else { avx2::decode(source, out) } };
        debug_assert!(str::from_utf8(&out[..written]).is_ok());
        // SAFETY: `source` is UTF-8. `decode` copies each of its bytes above 127 once and in order,
        // and otherwise only drops ASCII, turns ASCII into ASCII, or turns ASCII into whole characters.
        unsafe { str::from_utf8_unchecked(&out[..written]) }
    }
}

/// A chunk in which the digits of `\u` escapes have been replaced by the UTF-8 of their characters.
pub struct Spelt {
    pub chunk: [u8; 64],
    /// One bit for each `u` and each digit that has become needless.
    pub spare: u64,
    /// One bit for the `u` of each escape that is still to be decoded.
    pub left: u64,
}

impl Spelt {
    pub fn unchanged(chunk: &[u8; 64], letters: u64) -> Spelt {
        Spelt { chunk: *chunk, spare: 0, left: letters }
    }
}

/// Decodes 64 bytes at a time, with no branch for each escape. Returns the length written.
///
/// `find` gives one bit for each byte of a chunk that equals another. `spell` is given the bit of each escaped `u`.
/// `pack` is given the bits of the escaped bytes and of those to keep, and writes the latter with each escaped letter
/// turned into what it stands for.
#[inline(always)]
pub fn decode_with(
    source: &[u8],
    out: &mut [u8],
    last_chunk: impl Fn(&[u8], usize) -> [u8; 64],
    find: impl Fn(&[u8; 64], u8) -> u64,
    spell: impl Fn(&[u8; 64], u64) -> Spelt,
    pack: impl Fn(&[u8; 64], u64, u64, &mut [u8; 64]),
) -> usize {
    /// The `u` of a surrogate pair that the chunk holds whole is no further in than this.
    const LAST_WHOLE: usize = 64 - r"ud83d\ude42".len();
    let (mut read, mut written, mut first_is_escaped) = (0, 0, 0);
    while read < source.len() {
        let (chunk, within) = &match source[read..].first_chunk() {
            Some(&chunk) => (chunk, u64::MAX),
            None => (last_chunk(source, read), (1 << (source.len() - read)) - 1),
        };
        let openers = escape_openers(find(chunk, b'\\'), first_is_escaped);
        let escaped = (openers << 1 | first_is_escaped) & within;
        let unicode = escaped & find(chunk, b'u');
        let Spelt { chunk, spare, left } =
            if unicode == 0 { Spelt::unchanged(chunk, 0) } else { spell(chunk, unicode) };
        let kept = within & !openers & !spare & left.wrapping_sub(1) & !left;
        pack(&chunk, escaped, kept, out[written..].first_chunk_mut().expect("the output has slack"));
        written += kept.count_ones() as usize;
        if left == 0 {
            (read, first_is_escaped) = (read + 64, openers >> 63);
            continue;
        }
        let letter = left.trailing_zeros() as usize;
        (read, first_is_escaped) = (read + letter - 1, 0);
        if letter <= LAST_WHOLE {
            (read, written) = decode_unicode_run(source, read, out, written);
        }
    }
    written
}
