//! A number as it is written, which can be compared at any length and with any exponent.

use std::cmp::Ordering;
use std::fmt;

use super::{Fraction, Number, POWERS_OF_TEN};

/// The digits of `whole` and `fraction` together, times ten to the `exponent`.
/// They have no zero at either end, so zero has no digits.
#[derive(Clone, Copy)]
pub struct Digits<'a> {
    pub negative: bool,
    whole: &'a [u8],
    fraction: &'a [u8],
    pub exponent: i128,
}

impl<'a> Digits<'a> {
    #[inline]
    pub fn parse(text: &'a str) -> Option<Self> {
        let (negative, rest) = match text.as_bytes() {
            [b'-', rest @ ..] => (true, rest),
            [b'+', rest @ ..] | rest => (false, rest),
        };
        let (mut whole, rest) = split_digits(rest);
        let (mut fraction, rest) = rest.strip_prefix(b".").map_or((&[][..], rest), split_digits);
        if whole.is_empty() && fraction.is_empty() {
            return None;
        }
        let mut exponent = match rest {
            [] => 0,
            [b'e' | b'E', rest @ ..] => str::from_utf8(rest).ok()?.parse::<i128>().ok()?,
            _ => return None,
        };
        // Leaves room to add lengths to it.
        exponent.checked_mul(2)?;
        while let [rest @ .., b'0'] = fraction {
            fraction = rest;
        }
        exponent -= fraction.len() as i128;
        while let ([rest @ .., b'0'], []) = (whole, fraction) {
            whole = rest;
            exponent += 1;
        }
        while let [b'0', rest @ ..] = whole {
            whole = rest;
        }
        while let ([], [b'0', rest @ ..]) = (whole, fraction) {
            fraction = rest;
        }
        Some(Digits { negative, whole, fraction, exponent })
    }

    pub fn len(&self) -> usize {
        self.whole.len() + self.fraction.len()
    }

    /// The value of each digit.
    pub fn iter(&self) -> impl Iterator<Item = u8> {
        self.whole.iter().chain(self.fraction).map(|digit| digit - b'0')
    }

    /// How many digits lie before the point; negative if zeros follow it.
    pub fn magnitude(&self) -> i128 {
        self.len() as i128 + self.exponent
    }

    /// The number in one of the quick forms, if it fits.
    #[inline]
    pub fn short(&self) -> Option<Number<'static>> {
        let digits = match self.len() {
            0 => return Some(Number::ZERO),
            1..20 => self.iter().fold(0, |value, digit| value * 10 + u64::from(digit)).into(),
            20..38 => self.iter().fold(0, |value, digit| value * 10 + i128::from(digit)),
            _ => return None,
        };
        let digits: i128 = if self.negative { -digits } else { digits };
        let power = *POWERS_OF_TEN.get(usize::try_from(self.exponent.unsigned_abs()).ok()?)?;
        if self.exponent < 0 {
            return Fraction::new(digits, power).map(Number::Fraction);
        }
        let whole = digits.checked_mul(power)?;
        i64::try_from(whole).map(Number::Integer).ok().or_else(|| Fraction::new(whole, 1).map(Number::Fraction))
    }

    pub fn compare(&self, other: &Self) -> Ordering {
        let sign = |digits: &Self| i8::from(digits.len() > 0) * if digits.negative { -1 } else { 1 };
        let by_size = || self.magnitude().cmp(&other.magnitude()).then_with(|| self.iter().cmp(other.iter()));
        match (sign(self), sign(other)) {
            (1, 1) => by_size(),
            (-1, -1) => by_size().reverse(),
            (mine, theirs) => mine.cmp(&theirs),
        }
    }
}

impl fmt::Display for Digits<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.negative { "-" } else { "" };
        write!(f, "{sign}{}{}e{}", self.whole.escape_ascii(), self.fraction.escape_ascii(), self.exponent)
    }
}

#[inline]
fn split_digits(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().position(|byte| !byte.is_ascii_digit()).unwrap_or(text.len()))
}
