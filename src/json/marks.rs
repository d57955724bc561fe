//! One bit for each byte of a text, set wherever a string may end or need a closer look.
//!
//! They are found 64 bytes at a time, before parsing, so that the parser crosses a string, however
//! long and however full of escapes, by counting zeros. This is the portable code (SSE2 or NEON,
//! through `wide`); `unchecked::vectors` classifies the bytes where the processor allows.

use wide::u8x16;

use super::Arena;
#[cfg(target_arch = "x86_64")]
use super::unchecked::Vectors;

/// Set for each quote that is not escaped, each control character, the first backslash after
/// either, the letter of each unknown escape, and the end of the text. Under `STRICT`, also for the
/// `u` of each escape that may lack its four digits or be half of a surrogate pair.
#[derive(Clone, Copy)]
pub(super) struct Marks<'a>(&'a [u8]);

/// One bit for each of 64 bytes.
pub(super) struct Classes {
    /// Quotes and control characters.
    pub ends: u64,
    pub backslashes: u64,
    /// The characters that may follow a backslash.
    pub escapable: u64,
}

impl<'a> Marks<'a> {
    #[inline]
    pub fn of<const STRICT: bool>(text: &str, arena: &'a Arena) -> Self {
        // A word for each chunk, one for the rest, and one so that eight bytes can be read anywhere.
        let words = arena.alloc_slice_fill_copy(text.len() / 64 + 2, [0xff; 8]);
        #[cfg(target_arch = "x86_64")]
        if let Some(vectors) = Vectors::detect() {
            vectors.mark::<STRICT>(text.as_bytes(), words);
            return Marks(words.as_flattened());
        }
        mark_portable::<STRICT>(text.as_bytes(), words);
        Marks(words.as_flattened())
    }

    /// The marks of at least 57 bytes from `at`, the first lowest.
    #[inline(always)]
    pub fn from(self, at: usize) -> Option<u64> {
        Some(u64::from_le_bytes(*self.0.get(at / 8..at / 8 + 8)?.first_chunk()?) >> (at % 8))
    }

    /// The first mark from `at`, which is at most the length of the text.
    #[inline(always)]
    pub fn next(self, at: usize) -> usize {
        let (words, _) = self.0.as_chunks::<8>();
        let (mut index, mut wanted) = (at / 64, u64::MAX << (at % 64));
        while let Some(&word) = words.get(index) {
            let marks = u64::from_le_bytes(word) & wanted;
            if marks != 0 {
                return 64 * index + marks.trailing_zeros() as usize;
            }
            (index, wanted) = (index + 1, u64::MAX);
        }
        at
    }
}

#[inline(never)]
pub(super) fn mark_portable<const STRICT: bool>(bytes: &[u8], words: &mut [[u8; 8]]) {
    mark_with::<STRICT>(bytes, words, last_chunk, |chunk| {
        let backslashes = mask(chunk, |part| equal(part, b'\\'));
        let escapable = |part| b"\"\\/bfnrtu".iter().fold(u8x16::splat(0), |any, &letter| any | equal(part, letter));
        // With no backslash here, only the first byte can be escaped.
        let escapable =
            if backslashes == 0 { u64::from(b"\"/bfnrtu".contains(&chunk[0])) } else { mask(chunk, escapable) };
        Classes { ends: mask(chunk, ends), backslashes, escapable }
    });
}

#[inline(always)]
pub(super) fn mark_with<const STRICT: bool>(
    bytes: &[u8],
    words: &mut [[u8; 8]],
    last_chunk: impl Fn(&[u8], usize) -> [u8; 64],
    classify: impl Fn(&[u8; 64]) -> Classes,
) {
    let (chunks, _) = bytes.as_chunks();
    // NUL is a control character, so the end of the text is marked.
    let last = last_chunk(bytes, 64 * chunks.len());
    let mut carry = Carry::default();
    for (word, chunk) in words.iter_mut().zip(chunks) {
        *word = carry.mark::<STRICT>(chunk, &classify).to_le_bytes();
    }
    words[chunks.len()] = carry.mark::<STRICT>(&last, &classify).to_le_bytes();
}

/// The bytes of `text` from `start`, of which there are under 64, and then NULs.
#[inline(always)]
pub(super) fn last_chunk(text: &[u8], start: usize) -> [u8; 64] {
    let mut tail = [0; 128];
    match text.last_chunk::<64>() {
        Some(last) => tail[..64].copy_from_slice(last),
        None => tail[64 - text.len()..64].copy_from_slice(text),
    }
    *tail[64 - (text.len() - start) % 64..].first_chunk().expect("64 NULs follow")
}

/// What one chunk tells the next.
#[derive(Default)]
struct Carry {
    first_is_escaped: u64,
    /// There has been a backslash since the last end.
    has_escapes: bool,
}

impl Carry {
    #[inline(always)]
    fn mark<const STRICT: bool>(&mut self, chunk: &[u8; 64], classify: &impl Fn(&[u8; 64]) -> Classes) -> u64 {
        let classes = classify(chunk);
        // Answers seldom have escapes, whereas records have too many for this test to be predicted.
        if STRICT && classes.backslashes | self.first_is_escaped == 0 {
            self.has_escapes &= classes.ends == 0;
            return classes.ends;
        }
        let openers = escape_openers(classes.backslashes, self.first_is_escaped);
        let escaped = openers << 1 | self.first_is_escaped;
        self.first_is_escaped = openers >> 63;

        let ends = classes.ends & !escaped;
        // Added to a run of ones, the first backslash clears its own bit, and carries on to the next end.
        let carried;
        (carried, self.has_escapes) = (!ends).carrying_add(openers, self.has_escapes);
        let marks = ends | (openers & !carried) | (escaped & !classes.escapable);
        if STRICT && escaped & !(classes.ends | classes.backslashes) != 0 {
            return marks | doubtful_unicode(chunk, escaped);
        }
        marks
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

/// How far a string surely goes on, when `bytes` begin inside it: to its closing quote, or to within 64 bytes of their end.
/// It is never in the middle of an escape.
#[inline]
pub fn within_string(bytes: &[u8]) -> usize {
    let (chunks, mut first_is_escaped) = (bytes.as_chunks::<64>().0, 0);
    for (index, chunk) in chunks.iter().enumerate() {
        let openers = escape_openers(mask(chunk, |part| equal(part, b'\\')), first_is_escaped);
        let quotes = mask(chunk, |part| equal(part, b'"')) & !(openers << 1 | first_is_escaped);
        if quotes != 0 {
            return 64 * index + quotes.trailing_zeros() as usize;
        }
        first_is_escaped = openers >> 63;
    }
    64 * chunks.len() - first_is_escaped as usize
}

/// Each escaped `u` but those that the chunk shows to have four hex digits, of which the first is not `d`.
#[inline(always)]
fn doubtful_unicode(chunk: &[u8; 64], escaped: u64) -> u64 {
    let letters = escaped & mask(chunk, |part| equal(part, b'u'));
    if letters == 0 {
        return 0;
    }
    let lower = |part| part | u8x16::splat(0x20);
    let hex = mask(chunk, |part| is_digit(part) | at_most(lower(part) - u8x16::splat(b'a'), 5));
    let first = hex & !mask(chunk, |part| equal(lower(part), b'd'));
    letters & !(first >> 1 & hex >> 2 & hex >> 3 & hex >> 4)
}

/// One bit for each digit.
#[inline(always)]
pub(super) fn digits(bytes: &[u8; 32]) -> u32 {
    mask(bytes, is_digit) as u32
}

#[inline(always)]
fn is_digit(part: u8x16) -> u8x16 {
    at_most(part - u8x16::splat(b'0'), 9)
}

#[inline(always)]
fn mask<const WIDTH: usize>(chunk: &[u8; WIDTH], test: impl Fn(u8x16) -> u8x16) -> u64 {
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
