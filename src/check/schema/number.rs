//! The exact value of a number of any size, read from its text.

use std::borrow::Cow;
use std::cmp::Ordering;

/// The most significant digits that a divisor may have, so that remainders fit in 128 bits.
pub const MAX_DIVISOR_DIGITS: usize = 37;

/// `0.digits × 10^point`.
#[derive(Clone, Debug)]
pub struct Exact<'a> {
    negative: bool,
    /// From the first to the last digit that is not zero, with the decimal point if it lies between.
    digits: Cow<'a, str>,
    point: i128,
}

impl<'a> Exact<'a> {
    /// `text` is a number in JSON's spelling.
    pub fn new(text: &'a str) -> Self {
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        let (mantissa, exponent) = match unsigned.bytes().position(|byte| byte | 0x20 == b'e') {
            Some(at) => (&unsigned[..at], exponent(&unsigned[at + 1..])),
            None => (unsigned, 0),
        };
        let significant = |byte: u8| byte != b'0' && byte != b'.';
        let (Some(first), Some(last)) =
            (mantissa.bytes().position(significant), mantissa.bytes().rposition(significant))
        else {
            return Exact { negative: false, digits: Cow::Borrowed(""), point: 0 };
        };
        let dot = mantissa.bytes().position(|byte| byte == b'.').unwrap_or(mantissa.len());
        let point = dot as i128 - first as i128 + i128::from(first > dot) + exponent;
        Exact { negative: unsigned.len() < text.len(), digits: Cow::Borrowed(&mantissa[first..=last]), point }
    }

    pub fn into_owned(self) -> Exact<'static> {
        Exact { digits: Cow::Owned(self.digits.into_owned()), ..self }
    }

    /// -1, 0 or 1.
    pub fn sign(&self) -> i8 {
        if self.negative { -1 } else { i8::from(!self.digits.is_empty()) }
    }

    pub fn digits(&self) -> impl Iterator<Item = u8> {
        self.digits.bytes().filter(|&byte| byte != b'.').map(|byte| byte.wrapping_sub(b'0'))
    }

    /// The power of ten of the last significant digit.
    pub fn scale(&self) -> i128 {
        self.point - self.digits().count() as i128
    }

    pub fn is_whole(&self) -> bool {
        self.scale() >= 0
    }

    /// The significant digits as one integer, unless they are too many.
    pub fn significand(&self) -> Option<u128> {
        let fits = self.digits().nth(MAX_DIVISOR_DIGITS).is_none();
        fits.then(|| self.digits().fold(0, |sum, digit| sum * 10 + u128::from(digit)))
    }

    /// Whether this is a multiple of `significand × 10^scale`, where `significand` is not zero.
    pub fn is_multiple_of(&self, significand: u128, scale: i128) -> bool {
        // Further zeros only bring more factors of 2 and 5 than 128 bits can hold.
        let Ok(zeros) = usize::try_from((self.scale() - scale).min(128)) else {
            return self.sign() == 0;
        };
        let digits = self.digits().chain(std::iter::repeat_n(0, zeros));
        significand == 1 || digits.fold(0, |rest, digit| (rest * 10 + u128::from(digit)) % significand) == 0
    }

    pub fn compare(&self, other: &Exact<'_>) -> Ordering {
        self.sign().cmp(&other.sign()).then_with(|| {
            let magnitude = self.point.cmp(&other.point).then_with(|| self.digits().cmp(other.digits()));
            if self.negative { magnitude.reverse() } else { magnitude }
        })
    }
}

/// Saturates far beyond the length of any text, so that adding a digit's position cannot overflow.
fn exponent(text: &str) -> i128 {
    const LIMIT: i128 = i128::MAX / 4;
    text.parse().unwrap_or(if text.starts_with('-') { -LIMIT } else { LIMIT }).clamp(-LIMIT, LIMIT)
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
                assert_eq!(Exact::new(text).compare(&Exact::new(other)), rank.cmp(&other_rank), "{text} and {other}");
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
            let by = Exact::new(divisor);
            assert_eq!(Exact::new(value).is_multiple_of(by.significand().unwrap(), by.scale()), expected, "{value}");
        }
    }
}
