//! Older drafts, OpenAPI, and the dialects of Gemini and of MCP servers, as draft 2020-12.

use jsonschema::Draft;
use serde_json::{Map, Value, json};

use super::pattern;
use super::source::{MARK, number_text};
use super::vocabulary::{COUNTS, KEYWORDS};
use crate::check::schema::walk::{ANNOTATIONS, Holder, children_mut, holder};

type Object = Map<String, Value>;

pub fn same_name(a: &str, b: &str) -> bool {
    let letters = |name| str::bytes(name).filter(|&byte| byte != b'_').map(|byte| byte.to_ascii_lowercase());
    letters(a).eq(letters(b))
}

/// Converts one schema object: everything but `nullable`, which [`apply_nullable`] applies last.
pub fn convert(schema: &mut Object, draft: Draft) {
    respell(schema);
    if matches!(draft, Draft::Draft4 | Draft::Draft6 | Draft::Draft7) && schema.contains_key("$ref") {
        schema.retain(|keyword, _| {
            matches!(keyword.as_str(), "$ref" | "nullable") || ANNOTATIONS.contains(&keyword.as_str())
        });
    }
    read_protobuf(schema);
    read_mcp(schema);
    if let Some(Value::String(text)) = schema.get_mut("pattern") {
        *text = pattern::respell(text);
    }
    if let Some(Value::Object(map)) = schema.get_mut("patternProperties") {
        *map = std::mem::take(map).into_iter().map(|(text, schema)| (pattern::respell(&text), schema)).collect();
    }
    for (flag, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
        if let Some(exclusive) = schema.get(flag).and_then(Value::as_bool) {
            schema.shift_remove(flag);
            if exclusive {
                rename(schema, bound, flag);
            }
        }
    }
    if schema.get("items").is_some_and(Value::is_array) {
        rename(schema, "items", "prefixItems");
        rename(schema, "additionalItems", "items");
    }
    if let Some(Value::Object(dependencies)) = schema.shift_remove("dependencies") {
        for (key, dependency) in dependencies.into_iter().filter(|(key, _)| key != MARK) {
            let keyword = if dependency.is_array() { "dependentRequired" } else { "dependentSchemas" };
            if let Value::Object(map) = schema.entry(keyword).or_insert_with(|| json!({})) {
                map.insert(key, dependency);
            }
        }
    }
    // Only the tag's name is kept: `mapping` points to definitions, which bundling renames.
    if let Some(tag) = schema.shift_remove("discriminator").and_then(|found| found.get("propertyName").cloned()) {
        schema.insert("discriminator".into(), json!({"propertyName": tag}));
    }
    for keyword in ["required", "type"] {
        if let Some(Value::Array(names)) = schema.get_mut(keyword) {
            let mut seen = foldhash::HashSet::default();
            names.retain(|name| seen.insert(name.clone()));
        }
    }
}

/// An SDK's dump writes `any_of` and `type_`, and null for every keyword that is not set.
fn respell(schema: &mut Object) {
    let is_dump =
        schema.iter().any(|(keyword, value)| value.is_null() && !matches!(keyword.as_str(), "const" | "default"));
    for (mut keyword, value) in std::mem::take(schema) {
        if value.is_null() && keyword != "const" && (keyword != "default" || is_dump) {
            continue;
        }
        if keyword == "ref" && value.as_str().is_some_and(|target| target.starts_with('#')) {
            keyword = "$ref".into();
        } else if let Some(known) =
            KEYWORDS.iter().chain(COUNTS).chain(ANNOTATIONS).find(|known| same_name(known, &keyword))
        {
            keyword = (*known).into();
        }
        schema.insert(keyword, value);
    }
}

/// Gemini's types are in capitals, and its counts and the values of its enums are strings.
fn read_protobuf(schema: &mut Object) {
    let unquote = |value: &mut Value| {
        if let Some(number) = value.as_str().and_then(|text| text.parse::<serde_json::Number>().ok()) {
            *value = number.into();
        }
    };
    for (_, value) in schema.iter_mut().filter(|(keyword, _)| COUNTS.contains(&keyword.as_str())) {
        unquote(value);
    }
    if schema.get("type").is_some_and(|name| name == "INTEGER" || name == "NUMBER")
        && let Some(Value::Array(values)) = schema.get_mut("enum")
    {
        values.iter_mut().for_each(unquote);
    }
    match schema.get_mut("type") {
        Some(name) if name == "TYPE_UNSPECIFIED" => drop(schema.shift_remove("type")),
        Some(Value::String(name)) => name.make_ascii_lowercase(),
        _ => {}
    }
    // A count that would overflow is lowered, which changes no verdict: no answer is that long.
    for (_, value) in schema.iter_mut().filter(|(keyword, _)| COUNTS.contains(&keyword.as_str())) {
        if number_text(value).and_then(|text| text.parse::<f64>().ok()).is_some_and(|count| count > f64::from(u32::MAX))
        {
            *value = u32::MAX.into();
        }
    }
}

/// PHP writes an empty object as `[]`, and many MCP servers put `"required": true` on the property, as draft 3 did.
fn read_mcp(schema: &mut Object) {
    let is_empty_list = |value: &Value| value.as_array().is_some_and(Vec::is_empty);
    for (keyword, value) in schema.iter_mut() {
        if is_empty_list(value) && matches!(holder(keyword), Some(Holder::One | Holder::Map)) {
            *value = json!({});
        }
    }
    if schema.get("required").is_some_and(Value::is_boolean) {
        schema.shift_remove("required");
    }
    let mut required = Vec::new();
    for (name, property) in schema.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten() {
        if is_empty_list(property) {
            *property = json!({});
        }
        required.extend((property["required"] == true).then(|| Value::from(name.as_str())));
    }
    if !required.is_empty()
        && let Value::Array(names) = schema.entry("required").or_insert_with(|| json!([]))
    {
        names.extend(required);
    }
}

fn rename(schema: &mut Object, from: &str, to: &str) {
    if let Some(value) = schema.shift_remove(from) {
        schema.insert(to.into(), value);
    }
}

/// OpenAPI's `nullable: true`, here and below: null is allowed, whatever else the schema says.
pub fn apply_nullable(schema: &mut Value) {
    let Value::Object(object) = schema else { return };
    children_mut(object).into_iter().for_each(apply_nullable);
    if object.shift_remove("nullable").is_some_and(|nullable| nullable == true) {
        let (mut annotations, assertions): (Object, Object) =
            std::mem::take(object).into_iter().partition(|(keyword, _)| ANNOTATIONS.contains(&keyword.as_str()));
        annotations.insert("anyOf".into(), json!([assertions, {"type": "null"}]));
        *object = annotations;
    }
}
