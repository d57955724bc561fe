//! The string loops for processors with AVX-512 VBMI2 (Ice Lake, Zen 4 and later), where a chunk is one register.

use std::arch::x86_64::*;

use super::vectors::decode_with;
use crate::json::marks::{Classes, mark_with};
use crate::json::string::LETTERS;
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
