//! Rewrites that keep a schema's meaning and let the crate pick its fastest validators.

use serde_json::{Map, Value, json};

use super::is_inert;
use crate::check::schema::walk::{children, children_mut, resolve};

/// A `$ref` is replaced by its target if that has at most this many subschemas, its own targets included.
const MAX_INLINED: usize = 48;

pub fn streamline(document: &Value) -> Value {
    let mut streamlined = document.clone();
    rewrite(&mut streamlined, document);
    streamlined
}

fn rewrite(schema: &mut Value, document: &Value) {
    let Value::Object(object) = schema else { return };
    object.retain(|keyword, _| !is_inert(keyword));
    if let Some(target) = sole(object, "$ref").and_then(|reference| resolve(document, reference.as_str()?))
        && fits(target, document, &mut { MAX_INLINED })
    {
        *schema = target.clone();
        return rewrite(schema, document);
    }
    for child in children_mut(object) {
        rewrite(child, document);
    }
    drop_implied_type(object);
    if let Some(merged) = sole(object, "anyOf").and_then(merge_optional) {
        *schema = merged;
    }
}

fn sole<'a>(object: &'a Map<String, Value>, keyword: &str) -> Option<&'a Value> {
    object.get(keyword).filter(|_| object.len() == 1)
}

/// A recursive schema never fits.
fn fits(schema: &Value, document: &Value, room: &mut usize) -> bool {
    let Some(left) = room.checked_sub(1) else { return false };
    *room = left;
    let target = schema["$ref"].as_str().and_then(|reference| resolve(document, reference));
    target
        .into_iter()
        .chain(children(schema).into_iter().map(|(.., child)| child))
        .all(|next| fits(next, document, room))
}

/// `{"type": "string", "const": "EUR"}` needs no `type`.
fn drop_implied_type(object: &mut Map<String, Value>) {
    let only_strings = object.get("const").is_some_and(Value::is_string)
        || object.get("enum").and_then(Value::as_array).is_some_and(|values| values.iter().all(Value::is_string));
    if only_strings && object.get("type").is_some_and(|name| name == "string") {
        object.shift_remove("type");
    }
}

/// "This or null" as one schema, where nothing but `type` or `enum` would object to null.
fn merge_optional(branches: &Value) -> Option<Value> {
    const ANY_TYPE: &[&str] = &["$ref", "allOf", "anyOf", "oneOf", "not", "if", "const"];
    let null = json!({"type": "null"});
    let mut merged = match branches.as_array()?.as_slice() {
        [other, second] if *second == null => other.as_object()?.clone(),
        [first, other] if *first == null => other.as_object()?.clone(),
        _ => return None,
    };
    if merged.keys().any(|keyword| ANY_TYPE.contains(&keyword.as_str()) || keyword == super::walk::EXACT) {
        return None;
    }
    if let Some(name) = merged.get_mut("type") {
        *name = json!([name.as_str().filter(|&name| name != "null")?, "null"]);
    }
    if let Some(Value::Array(values)) = merged.get_mut("enum") {
        values.push(Value::Null);
    }
    Some(merged.into())
}
