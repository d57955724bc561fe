//! The string loops for processors with AVX2.

use std::arch::x86_64::*;

use super::vectors::{Spelt, decode_with};
use crate::json::marks::{Classes, last_chunk, mark_with};

#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
pub fn mark<const STRICT: bool>(bytes: &[u8], words: &mut [[u8; 8]]) {
    // Each escapable letter sits at its low four bits; `r` and the quote share theirs with `b`.
    let letters = both_lanes(*b"\x01\0b\0tuf\0\0\0\0\0\\\0n/");
    mark_with::<STRICT>(bytes, words, last_chunk, |chunk| {
        let halves = [load(&chunk[..32]), load(&chunk[32..])];
        let join = |[low, high]: [__m256i; 2]| bits(low) | bits(high) << 32;
        let ends = |half| {
            let flipped = _mm256_xor_si256(half, splat(0x02));
            _mm256_cmpeq_epi8(_mm256_min_epu8(flipped, splat(0x20)), flipped)
        };
        let escapable = |half| {
            let listed = _mm256_cmpeq_epi8(_mm256_shuffle_epi8(letters, half), half);
            _mm256_or_si256(listed, _mm256_or_si256(equal(half, b'r'), equal(half, b'"')))
        };
        Classes {
            ends: join([ends(halves[0]), ends(halves[1])]),
            backslashes: join([equal(halves[0], b'\\'), equal(halves[1], b'\\')]),
            escapable: join([escapable(halves[0]), escapable(halves[1])]),
        }
    });
}

#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
pub fn decode(source: &[u8], out: &mut [u8]) -> usize {
    let find = |chunk: &[u8; 64], byte| bits(equal(load(chunk), byte)) | bits(equal(load(&chunk[32..]), byte)) << 32;
    decode_with(source, out, last_chunk, find, Spelt::unchanged, |chunk, escaped, kept, room| {
        let (mut low, mut high) = (load(chunk), load(&chunk[32..]));
        let above_a = |half| bits(_mm256_cmpgt_epi8(half, splat(b'a')));
        let letters = escaped & (above_a(low) | above_a(high) << 32);
        if letters != 0 {
            (low, high) = (to_controls(low, letters as u32), to_controls(high, (letters >> 32) as u32));
        }
        let count = (kept as u32).count_ones() as usize;
        pack(low, kept as u32, &mut room[..32]);
        pack(high, (kept >> 32) as u32, &mut room[count..count + 32]);
    })
}

/// Turns b, f, n, r and t into their control characters, among the ASCII bytes whose bits are `letters`.
#[inline]
#[target_feature(enable = "avx2")]
fn to_controls(bytes: __m256i, letters: u32) -> __m256i {
    // Indexed by (letter - 0x5f) / 2.
    let changes = both_lanes([0, b'b' ^ 8, 0, b'f' ^ 12, 0, 0, 0, b'n' ^ 10, 0, b'r' ^ 13, b't' ^ 9, 0, 0, 0, 0, 0]);
    let slots = _mm256_avg_epu8(_mm256_subs_epu8(bytes, splat(0x60)), splat(0));
    _mm256_xor_si256(bytes, _mm256_and_si256(_mm256_shuffle_epi8(changes, slots), spread(letters)))
}

/// Writes the bytes of `chunk` whose bits are `kept` to the front of 32 bytes.
#[inline]
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
fn pack(chunk: __m256i, kept: u32, out: &mut [u8]) {
    /// For each set of eight bits, the positions of those that are set, a byte each.
    static POSITIONS: [i64; 256] = {
        let mut table = [0; 256];
        let mut set = 1;
        while set < 256 {
            table[set] = table[set & (set - 1)] << 8 | set.trailing_zeros() as i64;
            set += 1;
        }
        table
    };
    const UPPER: i64 = 0x0808_0808_0808_0808;
    let [a, b, c, d] = kept.to_le_bytes().map(|set| POSITIONS[usize::from(set)]);
    let order = _mm256_or_si256(_mm256_set_epi64x(d, c, b, a), _mm256_set_epi64x(UPPER, 0, UPPER, 0));
    let packed = _mm256_shuffle_epi8(chunk, order);
    let mut put = |before: u32, eight: i64| {
        let at = (kept & before).count_ones() as usize;
        out[at..at + 8].copy_from_slice(&eight.to_le_bytes());
    };
    put(0, _mm256_extract_epi64::<0>(packed));
    put(0xff, _mm256_extract_epi64::<1>(packed));
    put(0xffff, _mm256_extract_epi64::<2>(packed));
    put(0xff_ffff, _mm256_extract_epi64::<3>(packed));
}

/// The inverse of [`bits`]: a byte of ones for each bit that is set.
#[inline]
#[target_feature(enable = "avx2")]
fn spread(bits: u32) -> __m256i {
    const ONES: i64 = 0x0101_0101_0101_0101;
    let bytes =
        _mm256_shuffle_epi8(_mm256_set1_epi32(bits.cast_signed()), _mm256_set_epi64x(3 * ONES, 2 * ONES, ONES, 0));
    let own_bit = _mm256_set1_epi64x(0x8040_2010_0804_0201_u64.cast_signed());
    _mm256_cmpeq_epi8(_mm256_and_si256(bytes, own_bit), own_bit)
}

/// The top bit of each byte.
#[inline]
#[target_feature(enable = "avx2")]
fn bits(bytes: __m256i) -> u64 {
    u64::from(_mm256_movemask_epi8(bytes).cast_unsigned())
}

#[inline]
#[target_feature(enable = "avx2")]
fn equal(bytes: __m256i, byte: u8) -> __m256i {
    _mm256_cmpeq_epi8(bytes, splat(byte))
}

#[inline]
#[target_feature(enable = "avx2")]
fn splat(byte: u8) -> __m256i {
    _mm256_set1_epi8(byte.cast_signed())
}

#[inline]
#[target_feature(enable = "avx2")]
fn both_lanes(table: [u8; 16]) -> __m256i {
    load([table; 2].as_flattened())
}

#[inline]
#[target_feature(enable = "avx2")]
fn load(bytes: &[u8]) -> __m256i {
    // SAFETY: the slice is cut to the 32 bytes that are read, and the load needs no alignment.
    unsafe { _mm256_loadu_si256(bytes[..32].as_ptr().cast()) }
}
