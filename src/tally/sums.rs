//! Exact sums of a number of the record, such as a cost.

use std::fmt;
use std::ops::AddAssign;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use serde_json::value::RawValue;

use crate::check::decimal::Decimal;

/// The digits that an amount has on each side of its point.
const PLACES: u32 = 30;
const ONE: i128 = 10_i128.pow(PLACES);

/// A decimal of fixed precision, so that a sum is the same in any order. It is saved as a JSON number with all its digits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Amount {
    /// Rounded down.
    whole: i128,
    /// From 0 to just under [`ONE`].
    fraction: i128,
}

/// One field's sum over some judged calls. Part of the saved report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sum {
    pub all: Amount,
    /// Over the calls with a rejected response.
    pub rejected: Amount,
    /// The calls that have no number in the field, and so add nothing.
    pub missing: u64,
}

impl Amount {
    /// `None` unless the text is a number under 10^30. Digits past the 30th decimal place are dropped.
    pub fn parse(text: &str) -> Option<Amount> {
        let decimal = Decimal::parse(text.trim()).filter(|decimal| decimal.magnitude() <= PLACES.into())?;
        let mut amount = Amount::default();
        for (digit, place) in decimal.digits().zip((-i128::from(PLACES)..decimal.magnitude()).rev()) {
            let (part, place) =
                if place < 0 { (&mut amount.fraction, place + i128::from(PLACES)) } else { (&mut amount.whole, place) };
            *part += i128::from(digit) * 10_i128.pow(place as u32);
        }
        Some(if decimal.negative { amount.negated() } else { amount })
    }

    fn negated(self) -> Amount {
        match self.fraction {
            0 => Amount { whole: self.whole.saturating_neg(), fraction: 0 },
            fraction => Amount { whole: -1 - self.whole, fraction: ONE - fraction },
        }
    }

    /// The nearest floating-point number.
    pub fn to_f64(self) -> f64 {
        self.to_string().parse().unwrap_or_default()
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (sign, size) = if self.whole < 0 { ("-", self.negated()) } else { ("", *self) };
        let digits = format!("{sign}{}.{:0places$}", size.whole, size.fraction, places = PLACES as usize);
        f.write_str(digits.trim_end_matches('0').trim_end_matches('.'))
    }
}

impl AddAssign for Amount {
    fn add_assign(&mut self, other: Amount) {
        let carry = i128::from(self.fraction + other.fraction >= ONE);
        self.fraction += other.fraction - carry * ONE;
        self.whole = self.whole.saturating_add(other.whole).saturating_add(carry);
    }
}

impl Serialize for Amount {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        RawValue::from_string(self.to_string()).map_err(ser::Error::custom)?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Amount {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = Box::<RawValue>::deserialize(deserializer)?;
        Amount::parse(text.get()).ok_or_else(|| de::Error::custom("a sum is no number, or is too large"))
    }
}

impl Sum {
    pub(super) fn of_call(amount: Option<Amount>, is_rejected: bool) -> Sum {
        let all = amount.unwrap_or_default();
        Sum { all, rejected: if is_rejected { all } else { Amount::default() }, missing: amount.is_none().into() }
    }
}

impl AddAssign for Sum {
    fn add_assign(&mut self, other: Sum) {
        self.all += other.all;
        self.rejected += other.rejected;
        self.missing += other.missing;
    }
}

/// Adds one value for each field to `sums`, which is empty until it is first added to.
pub fn add_each<T: AddAssign + Default>(sums: &mut Vec<T>, more: impl IntoIterator<Item = T>) {
    for (field, more) in more.into_iter().enumerate() {
        sums.resize_with(sums.len().max(field + 1), T::default);
        sums[field] += more;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sum(numbers: &[&str]) -> String {
        let mut sum = Amount::default();
        numbers.iter().for_each(|number| sum += Amount::parse(number).unwrap());
        sum.to_string()
    }

    #[test]
    fn sums_are_exact() {
        assert_eq!(sum(&["0.1", "0.2"]), "0.3");
        assert_eq!(sum(&["1e20", "1.2345678901234567e-10"]), "100000000000000000000.00000000012345678901234567");
        assert_eq!(sum(&["0.25", "-1.5", " 007 ", "-6"]), "-0.25");
        assert_eq!([sum(&[]), sum(&["-0.5", "0.5"]), sum(&["-30", "1e-31", "1e-999999999999"])], ["0", "0", "-30"]);
        assert_eq!(["1e30", "NaN", "$3", "1,5", ""].map(Amount::parse), [None; 5]);
    }
}
