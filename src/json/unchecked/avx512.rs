//! The string loops for processors with AVX-512 VBMI2 (Ice Lake, Zen 4 and later), where a chunk is one register.

use std::arch::x86_64::*;

use super::vectors::decode_with;
use crate::json::marks::{Classes, mark_with};
use crate::json::string::LETTERS;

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
    mark_with::<STRICT>(bytes, words, |chunk| {
        let bytes = load(chunk);
        Classes {
            ends: _mm512_cmple_epu8_mask(_mm512_xor_si512(bytes, splat(0x02)), splat(0x20)),
            backslashes: _mm512_cmpeq_epi8_mask(bytes, splat(b'\\')),
            escapable: _mm512_cmpeq_epi8_mask(look_up(&ESCAPABLE, bytes), bytes),
        }
    });
}

#[target_feature(enable = "avx512bw,avx512vbmi,avx512vbmi2,bmi1,bmi2,popcnt")]
pub fn decode(source: &[u8], out: &mut [u8]) -> usize {
    let find = |chunk: &[u8; 64], byte| _mm512_cmpeq_epi8_mask(load(chunk), splat(byte));
    decode_with(source, out, find, |chunk, escaped, kept, room| {
        let bytes = load(chunk);
        let letters = escaped & !_mm512_movepi8_mask(bytes);
        let packed = _mm512_maskz_compress_epi8(kept, _mm512_mask_blend_epi8(letters, bytes, look_up(&LETTERS, bytes)));
        // SAFETY: `room` is the 64 bytes that are written, and the store needs no alignment.
        unsafe { _mm512_storeu_si512(room.as_mut_ptr().cast(), packed) }
    })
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
