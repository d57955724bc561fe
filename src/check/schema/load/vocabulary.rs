//! The keywords, and what each must hold.

use serde_json::{Map, Value};

use super::source::{MARK, number_text};
use crate::check::decimal::{Decimal, MAX_SIGNIFICAND_DIGITS};
use crate::check::schema::walk::{ANNOTATIONS, Holder, holder};

const TYPES: &[&str] = &["object", "array", "string", "integer", "number", "boolean", "null"];

/// The keywords that hold a count.
pub const COUNTS: &[&str] =
    &["minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties", "minContains", "maxContains"];

/// The other keywords that bear on a verdict.
#[rustfmt::skip]
pub const KEYWORDS: &[&str] = &[
    "$ref", "type", "const", "enum", "nullable", "discriminator",
    "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "pattern", "format",
    "items", "prefixItems", "unevaluatedItems", "contains", "uniqueItems",
    "properties", "required", "additionalProperties", "patternProperties", "unevaluatedProperties", "propertyNames",
    "dependentRequired", "dependentSchemas",
    "allOf", "anyOf", "oneOf", "not", "if", "then", "else",
];

pub fn is_type_name(name: &str) -> bool {
    TYPES.iter().any(|known| known.eq_ignore_ascii_case(name))
}

pub fn is_known(keyword: &str) -> bool {
    [KEYWORDS, COUNTS, ANNOTATIONS].iter().any(|list| list.contains(&keyword))
}

/// Any object is formally a schema, which would accept every answer. Refuses one that was never meant as such.
pub fn check_is_schema(root: &Value) -> Result<(), String> {
    const MEND: &str = "export a JSON Schema, or draft one from a log with `tamis init`";
    let object = match root {
        Value::Bool(_) => return Ok(()),
        Value::Object(object) => object,
        _ => return Err(format!("this is neither a JSON Schema nor a list of named tools: {MEND}")),
    };
    if root["type"] == "json_object" || root["format"] == "json" {
        return Err(format!("this asks for JSON but holds no schema: {MEND}"));
    }
    let mut converted = object.clone();
    super::dialect::convert(&mut converted, jsonschema::Draft::Draft202012);
    let has = |keyword: &str| converted.contains_key(keyword);
    let is_own = |key: &str| {
        is_known(key) || key == MARK || key == "definitions" || key.starts_with("x-") || key.starts_with('$')
    };
    let is_sure = ["$schema", "$ref", "properties", "anyOf", "oneOf", "allOf"].into_iter().any(has)
        || converted.get("type").is_some_and(is_types);
    match converted.keys().find(|key| !is_own(key)) {
        Some(key) if !is_sure => Err(format!(
            "this is not a JSON Schema: it has no `type` or `properties`, and `{key}` is no keyword; {MEND}"
        )),
        _ if (has("$defs") || has("definitions")) && !KEYWORDS.iter().chain(COUNTS).any(|keyword| has(keyword)) => {
            Err("this holds only definitions: add a `$ref` to the one that answers must follow".into())
        }
        _ => Ok(()),
    }
}

/// What is wrong with a keyword of `schema`, and the mend.
pub fn check_keyword(keyword: &str, value: &Value, schema: &Map<String, Value>) -> Result<(), String> {
    let text = number_text(value);
    let number = text.as_deref().map(Decimal::of);
    let is_schema = |value: &Value| value.is_boolean() || (value.is_object() && number_text(value).is_none());
    let is_names = |value: &Value| value.as_array().is_some_and(|names| names.iter().all(Value::is_string));
    let each = |test: &dyn Fn(&Value) -> bool| {
        value.as_object().is_some_and(|map| map.iter().all(|(name, value)| name == MARK || test(value)))
    };
    let (fits, wanted) = match (keyword, holder(keyword)) {
        ("$defs", _) => return Ok(()),
        (_, Some(Holder::One)) => (is_schema(value), "a schema, such as {\"type\": \"string\"}"),
        (_, Some(Holder::Map)) => {
            (each(&is_schema), "an object of schemas, such as {\"name\": {\"type\": \"string\"}}")
        }
        (_, Some(Holder::List)) => (
            value.as_array().is_some_and(|list| !list.is_empty() && list.iter().all(is_schema)),
            "a list of one or more schemas",
        ),
        ("type", _) if !is_types(value) => return Err(unknown_type(value)),
        ("required", _) => (is_names(value), "a list of key names, beside `properties`: \"required\": [\"name\"]"),
        ("dependentRequired", _) => (each(&is_names), "an object of lists of key names"),
        ("enum", _) => (value.is_array(), "a list of values"),
        ("$ref" | "pattern" | "format", _) => (value.is_string(), "a string"),
        ("uniqueItems" | "nullable", _) => (value.is_boolean(), "true or false, without quotes"),
        ("minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum", _) => {
            (number.is_some(), "a number, without quotes")
        }
        ("multipleOf", _)
            if !number.as_ref().is_some_and(|divisor| divisor.sign() > 0 && divisor.significand().is_some()) =>
        {
            return Err(format!(
                "`multipleOf` must be a number above 0 with at most {MAX_SIGNIFICAND_DIGITS} significant digits"
            ));
        }
        _ if COUNTS.contains(&keyword) => {
            (number.is_some_and(|count| count.sign() >= 0 && count.is_whole()), "a whole number, 0 or more")
        }
        _ => return check_unknown(keyword, value, schema),
    };
    if fits { Ok(()) } else { Err(format!("`{keyword}` must be {wanted}")) }
}

fn is_types(value: &Value) -> bool {
    let is_type = |name: &Value| name.as_str().is_some_and(|name| TYPES.contains(&name));
    value.as_array().map_or_else(|| is_type(value), |names| !names.is_empty() && names.iter().all(is_type))
}

fn unknown_type(value: &Value) -> String {
    let meant = match value.as_str().unwrap_or_default() {
        "str" | "text" | "date" | "datetime" => Some("string"),
        "int" | "long" => Some("integer"),
        "float" | "double" | "decimal" => Some("number"),
        "bool" => Some("boolean"),
        "list" => Some("array"),
        "dict" | "map" => Some("object"),
        other => crate::text::closest(other, TYPES.iter().copied()),
    };
    match meant {
        Some(meant) => format!("{value} is not a type of JSON Schema: did you mean \"{meant}\"?"),
        None => format!("`type` must be one of {}, or a list of them", TYPES.join(", ")),
    }
}

/// Unknown keywords are ignored, so a slip in a known one, or a field outside `properties`, would let
/// faulty answers through in silence.
fn check_unknown(keyword: &str, value: &Value, schema: &Map<String, Value>) -> Result<(), String> {
    if is_known(keyword) || keyword.starts_with(['$', '@']) {
        return Ok(());
    }
    let lists_no_field = schema.get("type").is_some_and(|name| name == "object")
        && !["properties", "$ref", "allOf", "anyOf", "oneOf"].iter().any(|known| schema.contains_key(*known));
    if lists_no_field && is_types(&value["type"]) && !keyword.starts_with("x-") && keyword != "example" {
        return Err(format!("`{keyword}` is no keyword and would check nothing: put it inside `properties`"));
    }
    let is_slip = |known: &&&str| {
        known.len() >= 7 && !keyword.starts_with(**known) && strsim::damerau_levenshtein(keyword, known) == 1
    };
    match KEYWORDS.iter().chain(COUNTS).filter(|known| !schema.contains_key(**known)).find(is_slip) {
        Some(known) => Err(format!("`{keyword}` is no keyword and would check nothing: did you mean `{known}`?")),
        None => Ok(()),
    }
}
