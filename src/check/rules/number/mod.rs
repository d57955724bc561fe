//! The one number type. Every operation is exact or fails; none rounds.
//!
//! A quotient is kept as a fraction, so `a / 3 * 3 == a`. The three forms differ only in speed.

mod big;

use std::cmp::Ordering;
use std::fmt::{self, Write};

use num_integer::Integer;

use self::big::Big;
use super::budget::{Budget, Undecidable};
use crate::check::decimal::Decimal;

/// Arithmetic takes and gives numbers below this.
const LIMIT: u128 = 10_u128.pow(28);

const POWERS_OF_TEN: [i128; 38] = {
    let mut powers = [1; 38];
    let mut at = 1;
    while at < powers.len() {
        powers[at] = powers[at - 1] * 10;
        at += 1;
    }
    powers
};

#[derive(Clone, Copy, Debug)]
pub enum Number<'a> {
    Integer(i64),
    Fraction(Fraction),
    /// Whatever is too long for the others: a decimal as it was written, or `numerator/denominator`.
    Long(&'a str),
}

/// Below [`LIMIT`], with a positive denominator, and not necessarily in lowest terms.
#[derive(Clone, Copy, Debug)]
#[repr(Rust, packed(8))]
pub struct Fraction {
    numerator: i128,
    denominator: i128,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// Has the sign of the dividend.
    Remainder,
}

#[derive(Clone, Copy)]
pub enum Rounding {
    HalfAwayFromZero,
    TowardsZero,
    Down,
    Up,
}

impl Arithmetic {
    /// The result, if it is an integer that is quick to find.
    #[inline(always)]
    pub fn on_integers(self, a: i64, b: i64) -> Option<i64> {
        match self {
            Arithmetic::Add => a.checked_add(b),
            Arithmetic::Subtract => a.checked_sub(b),
            Arithmetic::Multiply => a.checked_mul(b),
            Arithmetic::Divide => None,
            Arithmetic::Remainder => a.checked_rem(b),
        }
    }
}

impl<'a> Number<'a> {
    pub const ZERO: Number<'static> = Number::Integer(0);

    /// Reads a decimal with an optional sign, fraction and exponent.
    pub fn parse(text: &'a str) -> Option<Self> {
        Some(Number::short(&Decimal::parse(text)?).unwrap_or(Number::Long(text)))
    }

    /// The number in one of the quick forms, if it fits.
    #[inline]
    fn short(decimal: &Decimal<'_>) -> Option<Self> {
        let digits = decimal.significand()?.cast_signed() * i128::from(decimal.sign());
        let power = *POWERS_OF_TEN.get(usize::try_from(decimal.exponent.unsigned_abs()).ok()?)?;
        if decimal.exponent < 0 {
            return Fraction::new(digits, power).map(Number::Fraction);
        }
        let whole = digits.checked_mul(power)?;
        i64::try_from(whole).map(Number::Integer).ok().or_else(|| Fraction::new(whole, 1).map(Number::Fraction))
    }

    pub fn apply(self, operation: Arithmetic, other: Self, budget: &mut Budget<'a>) -> Result<Self, Undecidable> {
        if let (Number::Integer(a), Number::Integer(b)) = (self, other)
            && let Some(result) = operation.on_integers(a, b)
        {
            return Ok(Number::Integer(result));
        }
        if matches!(operation, Arithmetic::Divide | Arithmetic::Remainder) && other.sign().is_eq() {
            return Err(Undecidable::DivisionByZero);
        }
        match self.fraction().zip(other.fraction()).and_then(|(a, b)| a.apply(operation, b)) {
            Some(result) => Ok(Number::Fraction(result)),
            None => big::apply(self, operation, other, budget),
        }
    }

    /// Works at any size.
    pub fn compare(self, other: Self, budget: &mut Budget<'a>) -> Result<Ordering, Undecidable> {
        match self.fraction().zip(other.fraction()).and_then(|(a, b)| a.over_one_denominator(b)) {
            Some((a, b, _)) => Ok(a.cmp(&b)),
            None => big::compare(self, other, budget),
        }
    }

    /// How the number compares with zero.
    pub fn sign(self) -> Ordering {
        match self {
            Number::Integer(value) => value.cmp(&0),
            Number::Fraction(Fraction { numerator, .. }) => numerator.cmp(&0),
            // Zero is never long.
            Number::Long(text) if text.starts_with('-') => Ordering::Less,
            Number::Long(_) => Ordering::Greater,
        }
    }

    pub fn negate(self, budget: &mut Budget<'a>) -> Result<Self, Undecidable> {
        match self {
            Number::Long(text) => Ok(Number::Long(match text.strip_prefix('-') {
                Some(magnitude) => magnitude,
                None => budget.keep(&format!("-{}", text.trim_start_matches('+')))?,
            })),
            _ => Number::ZERO.apply(Arithmetic::Subtract, self, budget),
        }
    }

    pub fn abs(self, budget: &mut Budget<'a>) -> Result<Self, Undecidable> {
        if self.sign().is_lt() { self.negate(budget) } else { Ok(self) }
    }

    /// Keeps `places` digits after the point; a negative count rounds to tens, hundreds and so on.
    pub fn round(self, places: i64, rounding: Rounding, budget: &mut Budget<'a>) -> Result<Self, Undecidable> {
        let power = *POWERS_OF_TEN.get(places.unsigned_abs() as usize).ok_or(Undecidable::OutOfRange)?;
        let unit = if places < 0 { Fraction::new(power, 1) } else { Fraction::new(1, power) };
        let unit = Number::Fraction(unit.ok_or(Undecidable::TooLarge)?);
        let excess = self.apply(Arithmetic::Remainder, unit, budget)?;
        let towards_zero = self.apply(Arithmetic::Subtract, excess, budget)?;
        let away = match rounding {
            Rounding::HalfAwayFromZero => {
                excess.apply(Arithmetic::Add, excess, budget)?.abs(budget)?.compare(unit, budget)?.is_ge()
            }
            Rounding::TowardsZero => false,
            Rounding::Down => excess.sign().is_lt(),
            Rounding::Up => excess.sign().is_gt(),
        };
        if !away {
            return Ok(towards_zero);
        }
        towards_zero.apply(if excess.sign().is_lt() { Arithmetic::Subtract } else { Arithmetic::Add }, unit, budget)
    }

    /// The value of a whole number that fits, however it was written.
    pub fn as_i64(self) -> Option<i64> {
        if let Number::Integer(value) = self {
            return Some(value);
        }
        let Fraction { numerator, denominator } = self.fraction()?;
        i64::try_from(numerator / denominator).ok().filter(|_| numerator % denominator == 0)
    }

    /// Writes a text that equal numbers, and only they, share. A whole number's is its digits.
    pub fn write_canonical(self, out: &mut impl Write, budget: &mut Budget<'_>) -> Result<(), Undecidable> {
        let written = match self {
            Number::Integer(value) => out.write_str(itoa::Buffer::new().format(value)),
            Number::Fraction(Fraction { numerator, denominator }) => match numerator.gcd(&denominator) {
                common if common == denominator => write!(out, "{}", numerator / common),
                common => write!(out, "{}/{}", numerator / common, denominator / common),
            },
            Number::Long(text) => match Big::new(self) {
                Some(big) => write!(out, "{}", big.reduced(budget)?),
                None => write!(out, "{}", Decimal::parse(text).ok_or(Undecidable::NotANumber)?),
            },
        };
        written.map_err(|_| Undecidable::TooCostly)
    }

    #[inline]
    fn fraction(self) -> Option<Fraction> {
        match self {
            Number::Integer(value) => Some(Fraction { numerator: value.into(), denominator: 1 }),
            Number::Fraction(fraction) => Some(fraction),
            Number::Long(_) => None,
        }
    }
}

/// In decimal; one that never ends is cut after 28 places and marked with an ellipsis.
impl fmt::Display for Number<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Number::Integer(value) => value.fmt(f),
            Number::Long(text) if !text.contains('/') => f.write_str(text),
            _ => f.write_str(&Big::new(*self).ok_or(fmt::Error)?.to_decimal()),
        }
    }
}

impl Fraction {
    fn new(numerator: i128, denominator: i128) -> Option<Self> {
        let magnitude = numerator.unsigned_abs();
        let within = magnitude < LIMIT || (numerator != i128::MIN && magnitude / denominator.unsigned_abs() < LIMIT);
        within.then_some(Fraction { numerator, denominator })
    }

    /// `None` on overflow. A divisor is not zero.
    fn apply(self, operation: Arithmetic, other: Self) -> Option<Self> {
        if operation == Arithmetic::Multiply {
            return Fraction::new(
                product(self.numerator, other.numerator)?,
                product(self.denominator, other.denominator)?,
            );
        }
        let (a, b, denominator) = self.over_one_denominator(other)?;
        match operation {
            Arithmetic::Add => Fraction::new(a.checked_add(b)?, denominator),
            Arithmetic::Subtract => Fraction::new(a.checked_sub(b)?, denominator),
            Arithmetic::Remainder => Fraction::new(a.checked_rem(b)?, denominator),
            _ => Fraction::new(a.checked_mul(b.signum())?, b.checked_abs()?),
        }
    }

    /// Both numerators, and the denominator that they then share.
    #[inline]
    fn over_one_denominator(self, other: Self) -> Option<(i128, i128, i128)> {
        let (mine, theirs) = (self.denominator, other.denominator);
        if mine == theirs {
            return Some((self.numerator, other.numerator, mine));
        }
        // Of two decimals, one denominator divides the other, which keeps a long sum from growing.
        let (small, large) = (mine.min(theirs), mine.max(theirs));
        let ratio = if small == 1 { large } else { large / small };
        let (up_small, up_large) = if ratio * small == large { (ratio, 1) } else { (large, small) };
        let (up_mine, up_theirs) = if mine < theirs { (up_small, up_large) } else { (up_large, up_small) };
        Some((product(self.numerator, up_mine)?, product(other.numerator, up_theirs)?, product(mine, up_mine)?))
    }
}

/// `checked_mul`, in one instruction when both factors are short.
#[inline]
fn product(a: i128, b: i128) -> Option<i128> {
    match (i64::try_from(a), i64::try_from(b)) {
        (Ok(a), Ok(b)) => Some(i128::from(a) * i128::from(b)),
        _ => a.checked_mul(b),
    }
}
