//! Adds the checks that a Pydantic model makes and its exported schema only implies.
//!
//! A `Decimal` is a number or a string. Only the number has the bounds, and only the string's pattern has `max_digits`
//! and `decimal_places`, where a missing anchor lets any text through. A discriminator with a default is not
//! `required`, although the union cannot be read without it.

use serde_json::{Map, Value};

use super::walk::{EXACT, children_mut, is_required, target};

/// On a string's subschema: the keywords for numbers apply to the number that it spells.
pub const IN_STRING: &str = "x-in-string";
/// Like the next two, a count that leaves out leading and trailing zeros.
pub const MAX_DIGITS: &str = "x-max-digits";
pub const MAX_WHOLE_DIGITS: &str = "x-max-whole-digits";
pub const MAX_PLACES: &str = "x-max-places";

pub const BOUNDS: [&str; 5] = ["minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "multipleOf"];

const PATTERN_START: &str = "^(?!^[-+.]*$)[+-]?0*";

pub fn is_decimal(schema: &Value) -> bool {
    schema["pattern"].as_str().is_some_and(|pattern| pattern.starts_with(PATTERN_START))
}

/// Adds what is implied to `schema`, which is a copy of `document` or of a part of it.
pub fn complete(schema: &mut Value, document: &Value) {
    complete_decimal(schema);
    let tag = schema["discriminator"]["propertyName"].as_str().filter(|tag| !requires(schema, tag, document));
    let tag = tag.map(Value::from);
    let Value::Object(object) = schema else { return };
    if let Some(tag) = tag
        && let Value::Array(names) = object.entry("required").or_insert(Value::Array(Vec::new()))
    {
        names.push(tag);
    }
    children_mut(object).into_iter().for_each(|child| complete(child, document));
}

/// Whether a union or each branch of its `oneOf` requires `key`. A branch with a discriminator of its own passes,
/// since it will be completed too.
fn requires(union: &Value, key: &str, document: &Value) -> bool {
    let covers = |branch: &Value| is_required(branch, key) || branch.get("discriminator").is_some();
    let mut branches = union["oneOf"].as_array().into_iter().flatten();
    is_required(union, key) || branches.all(|branch| covers(branch) || target(branch, document).is_some_and(covers))
}

/// Has every limit of a `Decimal` apply to both of its spellings.
fn complete_decimal(schema: &mut Value) {
    if let Some(Value::Array(branches)) = schema.get_mut("anyOf") {
        for at in 1..branches.len() {
            if is_decimal(&branches[at])
                && branches[at - 1]["type"] == "number"
                && let [Value::Object(number), Value::Object(string)] = &mut branches[at - 1..=at]
            {
                let bounds =
                    number.iter().filter(|(keyword, _)| BOUNDS.contains(&keyword.as_str()) || *keyword == EXACT);
                string.extend(bounds.map(|(keyword, value)| (keyword.clone(), value.clone())));
                number.extend(digit_limits(string));
            }
        }
    }
    if is_decimal(schema)
        && let Value::Object(object) = schema
    {
        let limits = digit_limits(object);
        if !limits.is_empty() || BOUNDS.iter().any(|&bound| object.contains_key(bound)) {
            object.extend(limits);
            object.insert("pattern".into(), format!(r"{PATTERN_START}\d*\.?\d*$").into());
            object.insert(IN_STRING.into(), true.into());
        }
    }
}

/// The limits that a `Decimal`'s pattern stands for.
fn digit_limits(string: &Map<String, Value>) -> Vec<(String, Value)> {
    let pattern = string["pattern"].as_str().unwrap_or_default();
    let count = |before: &str| pattern.split_once(before)?.1.split_once('}')?.0.parse::<u32>().ok();
    let places = count(r"\.\d{0,").or_else(|| count(r"\.?\d{0,"));
    let first = count(r"(?:\d{0,");
    let limits = [(if places.is_some() { MAX_WHOLE_DIGITS } else { MAX_DIGITS }, first), (MAX_PLACES, places)];
    limits.into_iter().filter_map(|(keyword, limit)| Some((keyword.into(), limit?.into()))).collect()
}
