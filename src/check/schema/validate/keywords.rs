//! Two keywords that stand in for all those that depend on a number's value, which the crate
//! would round to 64 bits.

use std::ops::Range;

use jsonschema::{Keyword, ValidationError};
use serde_json::{Map, Value};

use super::{Leniency, Tape, digest};
use crate::check::decimal::Decimal;
use crate::check::schema::pydantic::{BOUNDS, IN_STRING, MAX_DIGITS, MAX_PLACES, MAX_WHOLE_DIGITS};
use crate::check::schema::walk::exact_text;
use crate::json::{self, Arena, Node};

pub const NUMBER: &str = "x-number";
pub const AMONG: &str = "x-among";

/// Moves what `schema` says about numbers into our keywords.
pub fn take_numbers(schema: &mut Map<String, Value>, leniency: Leniency) {
    let mut number = Map::new();
    for keyword in BOUNDS.into_iter().chain([MAX_DIGITS, MAX_WHOLE_DIGITS, MAX_PLACES]) {
        if let Some(text) = exact_text(schema, keyword) {
            number.insert(keyword.into(), text.into());
            schema.shift_remove(keyword);
        }
    }
    number.extend(schema.shift_remove_entry(IN_STRING).filter(|(_, applies)| applies == true));
    if let Some(types) = schema.get_mut("type") {
        if leniency.includes(Leniency::FLOATS) && widen_integer(types) {
            number.insert("whole".into(), true.into());
        }
        // One call then checks both the type and the range.
        if !number.is_empty() && matches!(types.as_str(), Some("integer" | "number")) {
            number.extend(schema.shift_remove_entry("type"));
        }
    }
    if !number.is_empty() {
        schema.insert(NUMBER.into(), number.into());
    }

    let mut lists = Vec::new();
    for keyword in ["const", "enum"] {
        if schema.get(keyword).is_some_and(holds_number) {
            lists.extend(
                exact_text(schema, keyword).map(|text| if keyword == "const" { format!("[{text}]") } else { text }),
            );
            schema.shift_remove(keyword);
        }
    }
    if !lists.is_empty() {
        schema.insert(AMONG.into(), lists.into());
    }
}

/// Turns `integer` into `number`, unless that is allowed already.
fn widen_integer(types: &mut Value) -> bool {
    let types = match types {
        Value::Array(list) => list.as_mut_slice(),
        one => std::slice::from_mut(one),
    };
    !types.iter().any(|name| name == "number")
        && types.iter_mut().find(|name| *name == "integer").map(|name| *name = "number".into()).is_some()
}

fn holds_number(value: &Value) -> bool {
    match value {
        Value::Array(list) => list.iter().any(holds_number),
        Value::Object(map) => map.values().any(holds_number),
        _ => value.is_number(),
    }
}

/// A number's type, range and divisor.
pub struct NumberKeyword {
    /// Integers that pass, so that most numbers need no closer look.
    sure: Range<i64>,
    lower: Vec<Bound>,
    upper: Vec<Bound>,
    /// A significand and its power of ten.
    divisor: Option<(u128, i128)>,
    /// The most digits in all, before the point and after it.
    most_digits: [Option<i128>; 3],
    only_numbers: bool,
    in_string: bool,
    written_as_integer: bool,
    whole: bool,
}

struct Bound {
    limit: String,
    inclusive: bool,
}

impl NumberKeyword {
    pub fn new(settings: &Value) -> Self {
        let exact = |keyword: &str| settings[keyword].as_str();
        let bounds = |inclusive, exclusive| -> Vec<Bound> {
            let bound = |(keyword, inclusive)| Some(Bound { limit: exact(keyword)?.into(), inclusive });
            [(inclusive, true), (exclusive, false)].into_iter().filter_map(bound).collect()
        };
        let mut number = NumberKeyword {
            sure: 0..0,
            lower: bounds("minimum", "exclusiveMinimum"),
            upper: bounds("maximum", "exclusiveMaximum"),
            divisor: exact("multipleOf")
                .map(Decimal::of)
                .and_then(|divisor| Some((divisor.significand()?, divisor.exponent))),
            most_digits: [MAX_DIGITS, MAX_WHOLE_DIGITS, MAX_PLACES].map(|keyword| exact(keyword)?.parse().ok()),
            in_string: settings[IN_STRING] == true,
            only_numbers: !settings["type"].is_null(),
            written_as_integer: settings["type"] == "integer",
            whole: settings["whole"] == true,
        };
        if ["multipleOf", MAX_DIGITS, MAX_WHOLE_DIGITS, MAX_PLACES].map(exact) == [None; 4] {
            number.sure = first_integer(|value| number.is_high_enough(value))..first_integer(|value| {
                !number.is_low_enough(value)
            });
        }
        number
    }

    fn is_high_enough(&self, value: &Decimal<'_>) -> bool {
        self.lower.iter().all(|bound| value.compare(&Decimal::of(&bound.limit)) as i8 + i8::from(bound.inclusive) > 0)
    }

    fn is_low_enough(&self, value: &Decimal<'_>) -> bool {
        self.upper.iter().all(|bound| Decimal::of(&bound.limit).compare(value) as i8 + i8::from(bound.inclusive) > 0)
    }

    #[inline(never)]
    fn accepts_text(&self, node: Node<'_>) -> bool {
        let Some(text) = node.number_text() else {
            let spelt = node.as_str().filter(|_| self.in_string);
            return spelt.as_deref().and_then(Decimal::parse).map_or(!self.only_numbers, |value| self.accepts(&value));
        };
        // A number between two integers that pass needs no closer look.
        if let Some(below) = integer_below(text).filter(|_| !self.written_as_integer && !self.whole)
            && self.sure.contains(&below)
            && self.sure.contains(&(below + 1))
        {
            return true;
        }
        (!self.written_as_integer || node.is_written_as_integer()) && self.accepts(&Decimal::of(text))
    }

    fn accepts(&self, value: &Decimal<'_>) -> bool {
        let (whole, places) = (value.magnitude().max(0), (-value.exponent).max(0));
        let mut digits = self.most_digits.iter().zip([whole + places, whole, places]);
        (!self.whole || value.is_whole())
            && self.is_high_enough(value)
            && self.is_low_enough(value)
            && digits.all(|(most, count)| most.is_none_or(|most| count <= most))
            && self.divisor.is_none_or(|(significand, scale)| value.is_multiple_of(significand, scale))
    }
}

/// An `n` such that the number lies from `n` to `n + 1`, if it has a short whole part and no exponent.
fn integer_below(number: &str) -> Option<i64> {
    let digits = number.strip_prefix('-').unwrap_or(number).as_bytes();
    let (whole, fraction) = digits.split_at(digits.iter().take(18).position(|&byte| byte == b'.')?);
    let magnitude = whole.iter().fold(0, |sum, &digit| sum * 10 + i64::from(digit & 0xf));
    let has_exponent = memchr::memchr2(b'e', b'E', fraction).is_some();
    (!has_exponent).then_some(if digits.len() < number.len() { -magnitude - 1 } else { magnitude })
}

/// The least `i64` from which on `holds` is true, or else the greatest.
fn first_integer(holds: impl Fn(&Decimal<'_>) -> bool) -> i64 {
    let (mut low, mut high) = (i64::MIN, i64::MAX);
    while low < high {
        let middle = low.saturating_add_unsigned(low.abs_diff(high) / 2);
        if holds(&Decimal::of(itoa::Buffer::new().format(middle))) { high = middle } else { low = middle + 1 }
    }
    low
}

impl<'i> Keyword<'i, Tape> for NumberKeyword {
    #[inline]
    fn is_valid(&self, node: Node<'i>) -> bool {
        node.small_integer().is_some_and(|value| self.sure.contains(&value)) || self.accepts_text(node)
    }

    fn validate(&self, node: Node<'i>) -> Result<(), ValidationError<'i>> {
        self.is_valid(node).then_some(()).ok_or_else(|| ValidationError::custom("not an allowed number"))
    }
}

/// `const` and `enum` whose values hold numbers: the sorted digests of each.
pub struct Among(Vec<Vec<u128>>);

impl Among {
    pub fn new(lists: &Value) -> Self {
        let arena = Arena::new();
        let texts = lists.as_array().into_iter().flatten().filter_map(Value::as_str);
        let sorted = |text| {
            let mut digests: Vec<_> =
                json::parse_lenient(text, &arena).unwrap_or(Node::NULL).elements().map(digest).collect();
            digests.sort_unstable();
            digests
        };
        Among(texts.map(sorted).collect())
    }
}

impl<'i> Keyword<'i, Tape> for Among {
    fn is_valid(&self, node: Node<'i>) -> bool {
        let digest = digest(node);
        self.0.iter().all(|list| list.binary_search(&digest).is_ok())
    }

    fn validate(&self, node: Node<'i>) -> Result<(), ValidationError<'i>> {
        self.is_valid(node).then_some(()).ok_or_else(|| ValidationError::custom("not an allowed value"))
    }
}
