//! Where subschemas sit in a document of draft 2020-12.

use serde_json::{Map, Value};

/// Keywords that describe a value and assert nothing.
pub const ANNOTATIONS: &[&str] =
    &["title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly", "propertyOrdering"];

/// Nesting, by keyword, the JSON text of values whose numbers `serde_json` can only approximate.
pub const EXACT: &str = "x-exact";

/// How a keyword holds its subschemas.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Nesting {
    One,
    List,
    Map,
}

pub fn holds(keyword: &str) -> Option<Nesting> {
    match keyword {
        "additionalProperties"
        | "unevaluatedProperties"
        | "propertyNames"
        | "items"
        | "unevaluatedItems"
        | "contains"
        | "not"
        | "if"
        | "then"
        | "else" => Some(Nesting::One),
        "allOf" | "anyOf" | "oneOf" | "prefixItems" => Some(Nesting::List),
        "properties" | "patternProperties" | "dependentSchemas" | "$defs" => Some(Nesting::Map),
        _ => None,
    }
}

/// The direct subschemas of `schema`, each with its keyword and its name or position under that.
pub fn children(schema: &Value) -> Vec<(&str, Option<String>, &Value)> {
    let mut found = Vec::new();
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        let mut add = |name, child| found.push((keyword.as_str(), name, child));
        match (holds(keyword), value) {
            (Some(Nesting::One), _) => add(None, value),
            (Some(Nesting::List), Value::Array(list)) => {
                list.iter().enumerate().for_each(|(index, child)| add(Some(index.to_string()), child));
            }
            (Some(Nesting::Map), Value::Object(map)) => {
                map.iter().for_each(|(name, child)| add(Some(name.clone()), child))
            }
            _ => {}
        }
    }
    found
}

/// The subschemas that apply to the same value as `schema`, its `$ref`'s target among them.
pub fn in_place<'a>(schema: &'a Value, document: &'a Value) -> impl Iterator<Item = &'a Value> {
    const KEYWORDS: [&str; 8] = ["allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas"];
    let nested = children(schema).into_iter().filter(|child| KEYWORDS.contains(&child.0)).map(|child| child.2);
    nested.chain(schema["$ref"].as_str().and_then(|reference| resolve(document, reference)))
}

pub fn children_mut(schema: &mut Map<String, Value>) -> Vec<&mut Value> {
    let mut found = Vec::new();
    for (keyword, value) in schema {
        match (holds(keyword), value) {
            (Some(Nesting::One), value) => found.push(value),
            (Some(Nesting::List), Value::Array(list)) => found.extend(list),
            (Some(Nesting::Map), Value::Object(map)) => found.extend(map.values_mut()),
            _ => {}
        }
    }
    found
}

/// The JSON pointer to a child of the subschema at `pointer`.
pub fn join(pointer: &str, keyword: &str, name: Option<&str>) -> String {
    match name {
        Some(name) => format!("{pointer}/{keyword}/{}", name.replace('~', "~0").replace('/', "~1")),
        None => format!("{pointer}/{keyword}"),
    }
}

/// What a `$ref` of `document` points to.
pub fn resolve<'a>(document: &'a Value, reference: &str) -> Option<&'a Value> {
    document.pointer(reference.strip_prefix('#')?)
}

/// The value of a keyword as JSON text, with every digit that its author wrote.
pub fn exact_text(schema: &Map<String, Value>, keyword: &str) -> Option<String> {
    let exact = schema.get(EXACT).and_then(|exact| exact[keyword].as_str());
    schema.get(keyword).map(|value| exact.map_or_else(|| value.to_string(), str::to_owned))
}
