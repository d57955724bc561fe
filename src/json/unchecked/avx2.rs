//! The string loops for processors with AVX2.
//!
//! `unsafe` is needed to call a function compiled for features that are detected at run time, and to skip
//! a second UTF-8 check. Every load and store goes through a checked slice.

use std::arch::x86_64::*;
use std::sync::LazyLock;

use crate::json::marks::{Classes, Tail, escape_openers, mark_with};
use crate::json::string::decode_unicode_run;

/// Proof that the processor has AVX2, BMI1, BMI2 and POPCNT.
#[derive(Clone, Copy)]
pub struct Avx2(());

impl Avx2 {
    /// `TAMIS_PORTABLE` turns it off, so that the portable code can be timed on any machine.
    #[inline]
    pub fn detect() -> Option<Avx2> {
        static PRESENT: LazyLock<bool> = LazyLock::new(|| {
            is_x86_feature_detected!("avx2")
                && is_x86_feature_detected!("bmi1")
                && is_x86_feature_detected!("bmi2")
                && is_x86_feature_detected!("popcnt")
                && std::env::var_os("TAMIS_PORTABLE").is_none()
        });
        PRESENT.then_some(Avx2(()))
    }

    #[inline]
    pub fn mark<const STRICT: bool>(self, bytes: &[u8], words: &mut [[u8; 8]]) {
        // SAFETY: `self` proves that the processor has the features.
        unsafe { mark::<STRICT>(bytes, words) }
    }

    #[inline]
    pub fn decode<'a>(self, source: &str, out: &'a mut [u8]) -> &'a str {
        // SAFETY: `self` proves that the processor has the features.
        let written = unsafe { decode(source.as_bytes(), out) };
        debug_assert!(str::from_utf8(&out[..written]).is_ok());
        // SAFETY: `source` is UTF-8. `decode` copies each of its bytes above 127 once and in order,
        // and otherwise only drops ASCII, turns ASCII into ASCII, or turns ASCII into whole characters.
        unsafe { str::from_utf8_unchecked(&out[..written]) }
    }
}

#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
fn mark<const STRICT: bool>(bytes: &[u8], words: &mut [[u8; 8]]) {
    // Each escapable letter sits at its low four bits; `r` and the quote share theirs with `b`.
    let letters = both_lanes(*b"\x01\0b\0tuf\0\0\0\0\0\\\0n/");
    mark_with::<STRICT>(bytes, words, |chunk| {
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

/// Decodes 64 bytes at a time, with no branch for each escape. Returns the length written.
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
fn decode(source: &[u8], out: &mut [u8]) -> usize {
    let (mut read, mut written, mut first_is_escaped) = (0, 0, 0);
    let tail = Tail::of(source);
    while read < source.len() {
        let (chunk, mut kept) = match source[read..].first_chunk() {
            Some(chunk) => (chunk, u64::MAX),
            None => (tail.last(source.len() - read), (1 << (source.len() - read)) - 1),
        };
        let (mut low, mut high) = (load(&chunk[..32]), load(&chunk[32..]));
        let openers = escape_openers(bits(equal(low, b'\\')) | bits(equal(high, b'\\')) << 32, first_is_escaped);
        let escaped = (openers << 1 | first_is_escaped) & kept;
        (kept, first_is_escaped) = (kept & !openers, openers >> 63);

        let above_a = |half| bits(_mm256_cmpgt_epi8(half, splat(b'a')));
        let (letters, mut unicode) = (escaped & (above_a(low) | above_a(high) << 32), 0);
        if letters != 0 {
            unicode = letters & (bits(equal(low, b'u')) | bits(equal(high, b'u')) << 32);
            kept &= unicode.wrapping_sub(1) & !unicode;
            (low, high) = (to_controls(low, letters as u32), to_controls(high, (letters >> 32) as u32));
        }
        let room = &mut out[written..written + 64];
        let count = pack(low, kept as u32, &mut room[..32]);
        written += count + pack(high, (kept >> 32) as u32, &mut room[count..count + 32]);
        if unicode == 0 {
            read += 64;
        } else {
            (read, written) = decode_unicode_run(source, read + unicode.trailing_zeros() as usize - 1, out, written);
            first_is_escaped = 0;
        }
    }
    written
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

/// Writes the bytes of `chunk` whose bits are `kept` to the front of 32 bytes, and counts them.
#[inline]
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
fn pack(chunk: __m256i, kept: u32, out: &mut [u8]) -> usize {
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
    kept.count_ones() as usize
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
