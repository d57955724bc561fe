//! Where subschemas sit in a document of draft 2020-12.

use foldhash::HashMap;
use serde_json::{Map, Value};

/// Keywords that describe a value and assert nothing.
pub const ANNOTATIONS: &[&str] =
    &["title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly", "propertyOrdering"];

/// Our own keyword. It maps other keywords to the JSON text of their values, where `serde_json` would round a number.
pub const EXACT: &str = "x-exact";

/// How a keyword holds its subschemas.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Holder {
    One,
    List,
    Map,
}

pub fn holder(keyword: &str) -> Option<Holder> {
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
        | "else" => Some(Holder::One),
        "allOf" | "anyOf" | "oneOf" | "prefixItems" => Some(Holder::List),
        "properties" | "patternProperties" | "dependentSchemas" | "$defs" => Some(Holder::Map),
        _ => None,
    }
}

/// The direct subschemas of `schema`, each with its keyword and its name or position under that.
pub fn children(schema: &Value) -> Vec<(&str, Option<String>, &Value)> {
    let mut found = Vec::new();
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        let mut add = |name, child| found.push((keyword.as_str(), name, child));
        match (holder(keyword), value) {
            (Some(Holder::One), _) => add(None, value),
            (Some(Holder::List), Value::Array(list)) => {
                list.iter().enumerate().for_each(|(index, child)| add(Some(index.to_string()), child));
            }
            (Some(Holder::Map), Value::Object(map)) => {
                map.iter().for_each(|(name, child)| add(Some(name.clone()), child))
            }
            _ => {}
        }
    }
    found
}

/// The subschemas that apply to one value: those that `$ref`, `allOf` and their like lead to from a schema.
#[derive(Clone, Copy)]
pub struct Reach {
    /// The steps to the furthest.
    pub steps: usize,
    /// How many they are, the schema included, and a `$ref`'s target counted at each use.
    pub count: u64,
}

/// `None` if it takes more than `room` steps, as a circle does. `known` remembers the schemas that were measured.
pub fn reach(schema: &Value, document: &Value, room: usize, known: &mut HashMap<*const Value, Reach>) -> Option<Reach> {
    const KEYWORDS: [&str; 8] = ["allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas"];
    if let Some(&found) = known.get(&std::ptr::from_ref(schema)) {
        return (found.steps <= room).then_some(found);
    }
    let mut all = Reach { steps: 0, count: 1 };
    let nested = children(schema).into_iter().filter(|child| KEYWORDS.contains(&child.0)).map(|child| child.2);
    for next in nested.chain(target(schema, document)) {
        let next = reach(next, document, room.checked_sub(1)?, known)?;
        all = Reach { steps: all.steps.max(next.steps + 1), count: all.count.saturating_add(next.count) };
    }
    known.insert(schema, all);
    Some(all)
}

pub fn children_mut(schema: &mut Map<String, Value>) -> Vec<&mut Value> {
    let mut found = Vec::new();
    for (keyword, value) in schema {
        match (holder(keyword), value) {
            (Some(Holder::One), value) => found.push(value),
            (Some(Holder::List), Value::Array(list)) => found.extend(list),
            (Some(Holder::Map), Value::Object(map)) => found.extend(map.values_mut()),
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

/// What the `$ref` of `schema` points to, if it has one.
pub fn target<'a>(schema: &Value, document: &'a Value) -> Option<&'a Value> {
    resolve(document, schema["$ref"].as_str()?)
}

/// Whether the `required` of `schema` lists `key`.
pub fn is_required(schema: &Value, key: &str) -> bool {
    schema["required"].as_array().is_some_and(|names| names.iter().any(|name| name == key))
}

/// The value of a keyword as JSON text, with every digit that its author wrote.
pub fn exact_text(schema: &Map<String, Value>, keyword: &str) -> Option<String> {
    let exact = schema.get(EXACT).and_then(|exact| exact[keyword].as_str());
    schema.get(keyword).map(|value| exact.map_or_else(|| value.to_string(), str::to_owned))
}
