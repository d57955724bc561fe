//! The string loops for processors with AVX-512 VBMI2 (Ice Lake, Zen 4 and later), where a chunk is one register.

use std::arch::x86_64::*;

use super::vectors::{Spelt, decode_with};
use crate::json::marks::{Classes, mark_with};
use crate::json::string::{HEX_DIGITS, LETTERS};
use crate::json::write::ESCAPES;

/// Each letter that may follow a backslash is at its own position, and no other byte is.
const ESCAPABLE: [u8; 128] = {
    let (mut table, mut letters) = ([0x80; 128], b"\"\\/bfnrtu".as_slice());
    while let [letter, rest @ ..] = letters {
        table[*letter as usize] = *letter;
        letters = rest;
    }
    table[0] = 1;
    table
};

#[target_feature(enable = "avx512bw,avx512vbmi,avx512vbmi2,bmi1,bmi2,popcnt")]
pub fn mark<const STRICT: bool>(bytes: &[u8], words: &mut [[u8; 8]]) {
    mark_with::<STRICT>(
        bytes,
        words,
        |text, start| last_chunk(text, start),
        |chunk| {
            let bytes = load(chunk);
            Classes {
                ends: _mm512_cmple_epu8_mask(_mm512_xor_si512(bytes, splat(0x02)), splat(0x20)),
                backslashes: _mm512_cmpeq_epi8_mask(bytes, splat(b'\\')),
                escapable: _mm512_cmpeq_epi8_mask(look_up(&ESCAPABLE, bytes), bytes),
            }
        },
    );
}

#[target_feature(enable = "avx512bw,avx512vbmi,avx512vbmi2,bmi1,bmi2,popcnt")]
pub fn decode(source: &[u8], out: &mut [u8]) -> usize {
    let find = |chunk: &[u8; 64], byte| _mm512_cmpeq_epi8_mask(load(chunk), splat(byte));
    decode_with(
        source,
        out,
        |text, start| last_chunk(text, start),
        find,
        |chunk, letters| spell(chunk, letters),
        |chunk, escaped, kept, room| {
            let bytes = load(chunk);
            let letters = escaped & !_mm512_movepi8_mask(bytes);
            let packed =
                _mm512_maskz_compress_epi8(kept, _mm512_mask_blend_epi8(letters, bytes, look_up(&LETTERS, bytes)));
            // SAFETY: `room` is the 64 bytes that are written, and the store needs no alignment.
            unsafe { _mm512_storeu_si512(room.as_mut_ptr().cast(), packed) }
        },
    )
}

/// Decodes each `\u` escape whose `u` is among `letters`, if the chunk holds all of its character.
#[inline]
#[target_feature(enable = "avx512bw,avx512vbmi,avx512vbmi2,bmi1,bmi2,popcnt")]
fn spell(chunk: &[u8; 64], letters: u64) -> Spelt {
    let lanes = |value: u32| _mm512_set1_epi32(value.cast_signed());
    let bytes = load(chunk);
    let values = look_up(&HEX_DIGITS, bytes);
    let hex = !_mm512_movepi8_mask(_mm512_or_si512(values, bytes));
    let whole = letters & hex >> 1 & hex >> 2 & hex >> 3 & hex >> 4;
    let digits = whole * 0b11110;

    // Each escape gets a lane of four bytes, in which its digits are summed, two by two.
    let pairs = _mm512_maddubs_epi16(_mm512_maskz_compress_epi8(digits, values), _mm512_set1_epi16(0x0110));
    let units = _mm512_madd_epi16(pairs, lanes(0x0001_0100));

    let surrogates = |first| _mm512_cmpeq_epi32_mask(_mm512_and_si512(units, lanes(0xFC00)), lanes(first));
    let (highs, lows) = (surrogates(0xD800), surrogates(0xDC00));
    let seconds = lows & highs << 1 & _pext_u64(whole << 6, whole) as u16;
    let lone = (highs | lows) & !(seconds | seconds >> 1);
    let joined = _mm512_add_epi32(_mm512_slli_epi32::<10>(units), _mm512_alignr_epi32::<1>(units, units));
    let characters = _mm512_mask_sub_epi32(units, highs, joined, lanes((0xD800 << 10) + 0xDC00 - 0x1_0000));

    let spelt = _mm512_mask_expand_epi8(bytes, digits, _mm512_mask_mov_epi32(to_utf8(characters), lows, splat(0xff)));
    Spelt {
        // SAFETY: any 64 bytes are an array.
        chunk: unsafe { std::mem::transmute::<__m512i, [u8; 64]>(spelt) },
        spare: whole | _mm512_cmpeq_epi8_mask(spelt, splat(0xff)),
        left: letters & !whole | _pdep_u64(lone.into(), whole),
    }
}

/// The UTF-8 of the character in each lane, padded in front with 0xff, which no text holds.
#[inline]
#[target_feature(enable = "avx512bw,avx512vbmi")]
fn to_utf8(characters: __m512i) -> __m512i {
    let lanes = |bytes| _mm512_set1_epi32(i32::from_le_bytes(bytes));
    let shifts = _mm512_set1_epi64(i64::from_le_bytes([18, 12, 6, 0, 50, 44, 38, 32]));
    let sixes = _mm512_and_si512(_mm512_multishift_epi64_epi8(shifts, characters), splat(0x3f));
    let ascii = _mm512_or_si512(_mm512_slli_epi32::<24>(characters), lanes([0xff, 0xff, 0xff, 0]));
    let longer =
        [(0x80, [0xff, 0xff, 0xc0, 0x80]), (0x800, [0xff, 0xe0, 0x80, 0x80]), (0x1_0000, [0xf0, 0x80, 0x80, 0x80])];
    longer.into_iter().fold(ascii, |utf8, (first, prefixes)| {
        _mm512_mask_or_epi32(
            utf8,
            _mm512_cmpge_epu32_mask(characters, _mm512_set1_epi32(first)),
            sixes,
            lanes(prefixes),
        )
    })
}

/// Escapes 32 bytes at a time, up to any that needs `\u`, and says how many it read and wrote.
#[target_feature(enable = "avx512bw,avx512vbmi,avx512vbmi2,bmi1,bmi2,popcnt")]
pub fn escape(text: &[u8], out: &mut [u8]) -> (usize, usize) {
    const SECOND_OF_PAIR: u64 = 0xAAAA_AAAA_AAAA_AAAA;
    let (mut read, mut written) = (0, 0);
    for chunk in text.as_chunks::<32>().0 {
        // SAFETY: `chunk` is the 32 bytes that are read, and the load needs no alignment.
        let bytes = _mm512_slli_epi16::<8>(_mm512_cvtepu8_epi16(unsafe { _mm256_loadu_si256(chunk.as_ptr().cast()) }));
        let letters = _mm512_maskz_mov_epi8(SECOND_OF_PAIR & !_mm512_movepi8_mask(bytes), look_up(&ESCAPES, bytes));
        if _mm512_cmpeq_epi8_mask(letters, splat(b'u')) != 0 {
            break;
        }
        // Each byte gets a backslash before it, which is kept only if it is needed.
        let escaped = _mm512_test_epi8_mask(letters, letters);
        let pairs = _mm512_mask_blend_epi8(escaped, _mm512_or_si512(bytes, _mm512_set1_epi16(b'\\'.into())), letters);
        let packed = _mm512_maskz_compress_epi8(SECOND_OF_PAIR | escaped >> 1, pairs);
        // SAFETY: the slice is cut to the 64 bytes that are written, and the store needs no alignment.
        unsafe { _mm512_storeu_si512(out[written..written + 64].as_mut_ptr().cast(), packed) }
        (read, written) = (read + 32, written + 32 + escaped.count_ones() as usize);
    }
    (read, written)
}

/// [`crate::json::marks::last_chunk`] as one load.
#[inline]
#[target_feature(enable = "avx512bw,bmi2")]
fn last_chunk(text: &[u8], start: usize) -> [u8; 64] {
    let rest = &text[start..];
    // SAFETY: the mask lets only the bytes of `rest` be read, and any 64 bytes are an array.
    unsafe {
        std::mem::transmute(_mm512_maskz_loadu_epi8(
            _bzhi_u64(u64::MAX, rest.len().min(64) as u32),
            rest.as_ptr().cast(),
        ))
    }
}

/// The entry of `table` at the low seven bits of each byte.
#[inline]
#[target_feature(enable = "avx512bw,avx512vbmi")]
fn look_up(table: &[u8], bytes: __m512i) -> __m512i {
    _mm512_permutex2var_epi8(load(table), bytes, load(&table[64..]))
}

#[inline]
#[target_feature(enable = "avx512bw")]
fn splat(byte: u8) -> __m512i {
    _mm512_set1_epi8(byte.cast_signed())
}

#[inline]
#[target_feature(enable = "avx512bw")]
fn load(bytes: &[u8]) -> __m512i {
    // SAFETY: the slice is cut to the 64 bytes that are read, and the load needs no alignment.
    unsafe { _mm512_loadu_si512(bytes[..64].as_ptr().cast()) }
}
