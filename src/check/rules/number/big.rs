//! Arithmetic and comparison for the rare numbers that outgrow 128 bits.

use std::cmp::Ordering;
use std::fmt;

use num_bigint::{BigInt, Sign};
use num_integer::Integer;

use super::{Arithmetic, Budget, Fraction, LIMIT, Number, Undecidable};
use crate::check::decimal::Decimal;

/// The most places that an operand may be written with, and the most bits in a result's denominator.
/// Being the same, they ensure that a result that ends at all ends within this many places.
const PRECISION: u32 = 2048;

/// The steps that the allocations of one operation are worth.
const OVERHEAD: usize = 200;

/// A fraction with a positive denominator.
pub struct Big {
    numerator: BigInt,
    denominator: BigInt,
}

#[cold]
pub fn apply<'a>(
    a: Number<'a>,
    operation: Arithmetic,
    b: Number<'a>,
    budget: &mut Budget<'a>,
) -> Result<Number<'a>, Undecidable> {
    let (a, b) = (Big::operand(a, budget)?, Big::operand(b, budget)?);
    let (left, right) = (&a.numerator * &b.denominator, &b.numerator * &a.denominator);
    let common = a.denominator * b.denominator;
    let (numerator, denominator) = match operation {
        Arithmetic::Add => (left + right, common),
        Arithmetic::Subtract => (left - right, common),
        Arithmetic::Multiply => (a.numerator * b.numerator, common),
        Arithmetic::Divide if right.sign() == Sign::Minus => (-left, -right),
        Arithmetic::Divide => (left, right),
        Arithmetic::Remainder => (left % right, common),
    };
    let result = Big { numerator, denominator }.within_limit()?.reduced(budget)?;
    if result.denominator.bits() > PRECISION.into() {
        return Err(Undecidable::TooPrecise);
    }
    let short = i128::try_from(&result.numerator).ok().zip(i128::try_from(&result.denominator).ok());
    match short.and_then(|(numerator, denominator)| Fraction::new(numerator, denominator)) {
        Some(fraction) => Ok(Number::Fraction(fraction)),
        None => budget.keep(&result.to_string()).map(Number::Long),
    }
}

#[cold]
pub fn compare(a: Number<'_>, b: Number<'_>, budget: &mut Budget<'_>) -> Result<Ordering, Undecidable> {
    if a.sign() != b.sign() {
        return Ok(a.sign().cmp(&b.sign()));
    }
    budget.spend(cost(a) + cost(b))?;
    match (written(a), written(b)) {
        (Some(a), Some(b)) => Ok(a.compare(&b)),
        (Some(a), None) => compare_written(&a, &Big::new(b).ok_or(Undecidable::TooPrecise)?, budget),
        (None, Some(_)) => compare(b, a, budget).map(Ordering::reverse),
        (None, None) => Big::new(a).zip(Big::new(b)).map(|(a, b)| a.compare(&b)).ok_or(Undecidable::TooPrecise),
    }
}

fn compare_written(digits: &Decimal<'_>, fraction: &Big, budget: &mut Budget<'_>) -> Result<Ordering, Undecidable> {
    if let Some(big) = Big::from_digits(digits) {
        return Ok(big.compare(fraction));
    }
    // Too long to expand: compare it with the decimals on either side of the fraction instead.
    budget.spend(OVERHEAD * 100)?;
    let scaled = &fraction.numerator * power_of_ten(PRECISION);
    let [below, above] = [scaled.div_floor(&fraction.denominator), scaled.div_ceil(&fraction.denominator)]
        .map(|bound| Decimal::parse(&format!("{bound}e-{PRECISION}")).map(|bound| digits.compare(&bound)));
    below.filter(|_| below == above).ok_or(Undecidable::TooPrecise)
}

fn written(number: Number<'_>) -> Option<Decimal<'_>> {
    if let Number::Long(text) = number { Decimal::parse(text) } else { None }
}

fn cost(number: Number<'_>) -> usize {
    let Number::Long(text) = number else { return OVERHEAD };
    let places = written(number).map_or(text.len() as u128, |digits| digits.exponent.unsigned_abs());
    OVERHEAD + text.len() / 4 + places.min(PRECISION.into()) as usize * 4
}

fn power_of_ten(exponent: u32) -> BigInt {
    BigInt::from(10).pow(exponent)
}

impl Big {
    /// `None` for a number that is written beyond [`PRECISION`].
    pub fn new(number: Number<'_>) -> Option<Self> {
        let Number::Long(text) = number else {
            let Fraction { numerator, denominator } = number.fraction()?;
            return Some(Big { numerator: numerator.into(), denominator: denominator.into() });
        };
        match text.split_once('/') {
            Some((over, under)) => Some(Big { numerator: over.parse().ok()?, denominator: under.parse().ok()? }),
            None => Big::from_digits(&Decimal::parse(text)?),
        }
    }

    fn from_digits(digits: &Decimal<'_>) -> Option<Self> {
        if digits.magnitude().max(-digits.exponent) > PRECISION.into() {
            return None;
        }
        let sign = if digits.negative { Sign::Minus } else { Sign::Plus };
        let numerator = BigInt::from_radix_be(sign, &digits.digits().collect::<Vec<_>>(), 10)?;
        let power = power_of_ten(u32::try_from(digits.exponent.unsigned_abs()).ok()?);
        Some(if digits.exponent < 0 {
            Big { numerator, denominator: power }
        } else {
            Big { numerator: numerator * power, denominator: 1.into() }
        })
    }

    fn operand(number: Number<'_>, budget: &mut Budget<'_>) -> Result<Self, Undecidable> {
        budget.spend(cost(number))?;
        match Big::new(number) {
            Some(big) => big.within_limit(),
            None if written(number).is_some_and(|digits| digits.magnitude() > 28) => Err(Undecidable::TooLarge),
            None => Err(Undecidable::TooPrecise),
        }
    }

    fn within_limit(self) -> Result<Self, Undecidable> {
        let within = *self.numerator.magnitude() < self.denominator.magnitude() * LIMIT;
        if within { Ok(self) } else { Err(Undecidable::TooLarge) }
    }

    pub fn reduced(self, budget: &mut Budget<'_>) -> Result<Self, Undecidable> {
        budget.spend((self.numerator.bits() + self.denominator.bits()) as usize * 4)?;
        let common = self.numerator.gcd(&self.denominator);
        Ok(Big { numerator: self.numerator / &common, denominator: self.denominator / common })
    }

    fn compare(&self, other: &Big) -> Ordering {
        (&self.numerator * &other.denominator).cmp(&(&other.numerator * &self.denominator))
    }

    pub fn to_decimal(&self) -> String {
        // A decimal that ends does so within as many places as its denominator has bits.
        let places = (self.denominator.bits() as usize).max(28);
        let (scaled, rest) = (&self.numerator * power_of_ten(places as u32)).div_rem(&self.denominator);
        let digits = format!("{:0>width$}", scaled.magnitude(), width = places + 1);
        let (whole, fraction) = digits.split_at(digits.len() - places);
        let sign = if self.numerator.sign() == Sign::Minus { "-" } else { "" };
        match (rest.sign(), fraction.trim_end_matches('0')) {
            (Sign::NoSign, "") => format!("{sign}{whole}"),
            (Sign::NoSign, fraction) => format!("{sign}{whole}.{fraction}"),
            _ => format!("{sign}{whole}.{}…", &fraction[..28]),
        }
    }
}

impl fmt::Display for Big {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.numerator.fmt(f)?;
        if self.denominator.bits() > 1 { write!(f, "/{}", self.denominator) } else { Ok(()) }
    }
}
