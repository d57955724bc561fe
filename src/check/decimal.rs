//! The one reader of decimal numbers. It is exact at any length and with any exponent.

use std::cmp::Ordering;
use std::fmt;

/// The most digits of a [`Decimal::significand`], so that ten times one fits in 128 bits.
pub const MAX_SIGNIFICAND_DIGITS: usize = 37;

/// The digits of `whole` and `fraction` together, times ten to the `exponent`.
/// They have no zero at either end, so zero, which is the default, has no digits.
#[derive(Clone, Copy, Debug, Default)]
pub struct Decimal<'a> {
    pub negative: bool,
    whole: &'a [u8],
    fraction: &'a [u8],
    pub exponent: i128,
}

impl<'a> Decimal<'a> {
    /// Reads digits with an optional sign, point and exponent.
    #[inline]
    pub fn parse(text: &'a str) -> Option<Self> {
        let (negative, rest) = split_sign(text.as_bytes());
        let (mut whole, rest) = split_digits(rest);
        let (mut fraction, rest) = rest.strip_prefix(b".").map_or((&[][..], rest), split_digits);
        let mut exponent = match rest {
            _ if whole.is_empty() && fraction.is_empty() => return None,
            [] => 0,
            [b'e' | b'E', rest @ ..] => parse_exponent(rest)?,
            _ => return None,
        };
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
        let is_zero = whole.is_empty() && fraction.is_empty();
        Some(if is_zero { Decimal::default() } else { Decimal { negative, whole, fraction, exponent } })
    }

    /// [`Decimal::parse`] for a text that is known to be a number.
    #[inline]
    pub fn of(number: &'a str) -> Self {
        Decimal::parse(number).unwrap_or_default()
    }

    /// The value of each significant digit.
    pub fn digits(&self) -> impl Iterator<Item = u8> {
        self.whole.iter().chain(self.fraction).map(|digit| digit - b'0')
    }

    fn len(&self) -> usize {
        self.whole.len() + self.fraction.len()
    }

    /// How many digits lie before the point; negative if zeros follow it.
    pub fn magnitude(&self) -> i128 {
        self.len() as i128 + self.exponent
    }

    /// The significant digits as one integer, unless they are too many.
    #[inline]
    pub fn significand(&self) -> Option<u128> {
        match self.len() {
            0..20 => Some(self.digits().fold(0, |sum, digit| sum * 10 + u64::from(digit)).into()),
            20..=MAX_SIGNIFICAND_DIGITS => Some(self.digits().fold(0, |sum, digit| sum * 10 + u128::from(digit))),
            _ => None,
        }
    }

    /// -1, 0 or 1.
    pub fn sign(&self) -> i8 {
        if self.negative { -1 } else { i8::from(self.len() > 0) }
    }

    pub fn is_whole(&self) -> bool {
        self.exponent >= 0
    }

    /// Whether this is a multiple of `significand × 10^exponent`, where `significand` is not zero.
    pub fn is_multiple_of(&self, significand: u128, exponent: i128) -> bool {
        // Further zeros only bring more factors of 2 and 5 than 128 bits can hold.
        let Ok(zeros) = usize::try_from((self.exponent - exponent).min(128)) else {
            return self.sign() == 0;
        };
        let digits = self.digits().chain(std::iter::repeat_n(0, zeros));
        significand == 1 || digits.fold(0, |rest, digit| (rest * 10 + u128::from(digit)) % significand) == 0
    }

    pub fn compare(&self, other: &Decimal<'_>) -> Ordering {
        self.sign().cmp(&other.sign()).then_with(|| {
            let by_size = self.magnitude().cmp(&other.magnitude()).then_with(|| self.digits().cmp(other.digits()));
            if self.negative { by_size.reverse() } else { by_size }
        })
    }
}

/// A spelling that equal numbers, and only they, share.
impl fmt::Display for Decimal<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lead = ["-", "0", ""][(self.sign() + 1) as usize];
        write!(f, "{lead}{}{}e{}", self.whole.escape_ascii(), self.fraction.escape_ascii(), self.exponent)
    }
}

/// Saturates far beyond the length of any text, so that adding a digit's position cannot overflow.
fn parse_exponent(text: &[u8]) -> Option<i128> {
    let (negative, rest) = split_sign(text);
    let (digits @ [_, ..], []) = split_digits(rest) else { return None };
    let size = digits.iter().fold(0, |sum, digit| (sum * 10 + i128::from(digit - b'0')).min(i128::MAX / 16));
    Some(if negative { -size } else { size })
}

#[inline]
fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] | rest => (false, rest),
    }
}

#[inline]
fn split_digits(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().position(|byte| !byte.is_ascii_digit()).unwrap_or(text.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn orders_numbers_by_value_whatever_their_spelling() {
        let ascending: &[&[&str]] = &[
            &["-1e400"],
            &["-10.5", "-1.05E1"],
            &["-1e-400"],
            &["0", "-0", "0.000", "0e999"],
            &["0.05", "5e-2", "0.0500"],
            &["0.99999999999999999999999"],
            &["1", "1.0", "0.1e+1", "100e-2"],
            &["18446744073709551616"],
            &["18446744073709551617"],
            &["1e400", "10e399"],
            &["1e999999999999999999999999999999999999999999"],
        ];
        let ranked = || ascending.iter().enumerate().flat_map(|(rank, same)| same.iter().map(move |text| (rank, text)));
        for (rank, text) in ranked() {
            for (other_rank, other) in ranked() {
                assert_eq!(Decimal::of(text).compare(&Decimal::of(other)), rank.cmp(&other_rank), "{text} and {other}");
            }
        }
    }

    #[test]
    fn divides_exactly() {
        for (value, divisor, expected) in [
            ("8.03", "0.01", true),
            ("7.125", "0.01", false),
            ("0", "1000", true),
            ("1e400", "0.0625", true),
            ("1e400", "3", false),
            ("123456789012345678901234567890123456789012345", "15", true),
            ("-4.5", "1.5", true),
            ("50", "100", false),
        ] {
            let by = Decimal::of(divisor);
            assert_eq!(Decimal::of(value).is_multiple_of(by.significand().unwrap(), by.exponent), expected, "{value}");
        }
    }
}
