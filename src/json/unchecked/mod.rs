//! The only `unsafe` code in tamis, behind safe functions. Property tests hold each against a safe path.

#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(target_arch = "x86_64")]
mod vectors;

use bumpalo::collections::Vec;

#[cfg(target_arch = "x86_64")]
pub use vectors::Vectors;

/// `WIDTH` bytes from the middle of a text. Their number is known to the compiler, so that reading
/// them needs no checks, and a piece between ASCII characters is known to be text.
#[derive(Clone, Copy)]
pub struct Window<'a, const WIDTH: usize>(&'a [u8; WIDTH]);

impl<'a, const WIDTH: usize> Window<'a, WIDTH> {
    #[inline(always)]
    pub fn at(text: &'a str, at: usize) -> Option<Self> {
        // No text that is parsed reaches 4 GiB, and saying so spares a check for overflow.
        let at = at as u32 as usize;
        text.as_bytes().get(at..at + WIDTH)?.first_chunk().map(Window)
    }

    #[inline(always)]
    pub fn bytes(self) -> &'a [u8; WIDTH] {
        self.0
    }

    /// The two bytes at `at`, the first lowest.
    #[inline(always)]
    pub fn pair(self, at: usize) -> Option<u16> {
        Some(u16::from_le_bytes(*self.0.get(at..)?.first_chunk()?))
    }

    /// The first `length` bytes, if they begin with an ASCII character and are followed by one.
    #[inline(always)]
    pub fn head(self, length: usize) -> Option<&'a str> {
        // SAFETY: the bytes come from a `str`, in which a character begins at each ASCII byte.
        (self.0[0] | self.0.get(length)?).is_ascii().then(|| unsafe { str::from_utf8_unchecked(&self.0[..length]) })
    }

    /// The `length` bytes after the first, if there is a quote on each side of them.
    #[inline(always)]
    pub fn quoted(self, length: usize) -> Option<&'a str> {
        match self.0.split_first()? {
            // SAFETY: the bytes come from a `str`, in which an ASCII byte is a whole character.
            (b'"', rest) if rest.get(length) == Some(&b'"') => {
                Some(unsafe { str::from_utf8_unchecked(&rest[..length]) })
            }
            _ => None,
        }
    }
}

/// The text from `open` to `close`, both included, if those are these two ASCII `brackets`.
#[inline(always)]
pub fn enclosed(text: &str, open: usize, close: usize, brackets: [u8; 2]) -> Option<&str> {
    let bytes = text.as_bytes();
    let enclosed =
        brackets.is_ascii() && bytes.get(close) == Some(&brackets[1]) && open < close && bytes[open] == brackets[0];
    // SAFETY: the range is in order and in bounds, and begins and ends with an ASCII character.
    enclosed.then(|| unsafe { text.get_unchecked(open..close + 1) })
}

/// `Vec::extend`, which the compiler does not inline for an arena's vector.
#[inline(always)]
pub fn push<T: Copy, const N: usize>(items: &mut Vec<'_, T>, more: [T; N]) {
    #[cold]
    #[inline(never)]
    fn grow<T>(items: &mut Vec<'_, T>, more: usize) {
        items.reserve(more);
    }

    let length = items.len();
    if items.capacity() - length < N {
        grow(items, N);
    }
    // SAFETY: there is room for the items, which are written before they are counted.
    unsafe {
        items.as_mut_ptr().add(length).cast::<[T; N]>().write(more);
        items.set_len(length + N);
    }
}
