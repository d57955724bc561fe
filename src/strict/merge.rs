//! Says in one schema object what several say together, since no strict mode takes `allOf` in full.

use serde_json::{Map, Value, json};

use crate::check::schema::{ANNOTATIONS, resolve};

pub type Object = Map<String, Value>;

/// Adds what `other` says to `schema`. Gives back the keywords for which there was no room.
pub fn merge(schema: &mut Object, other: Object) -> Vec<(String, Value)> {
    let mut lost = Vec::new();
    for (keyword, value) in other {
        let Some(held) = schema.get_mut(&keyword) else {
            schema.insert(keyword, value);
            continue;
        };
        match (keyword.as_str(), held, value) {
            (_, held, value) if *held == value || ANNOTATIONS.contains(&keyword.as_str()) => {}
            ("properties", Value::Object(held), Value::Object(properties)) => {
                for (name, property) in properties {
                    both(held.entry(name).or_insert(Value::Bool(true)), property);
                }
            }
            ("items" | "additionalProperties", held, value) => both(held, value),
            ("required" | "allOf", Value::Array(held), Value::Array(more)) => {
                let new: Vec<_> = more.into_iter().filter(|value| !held.contains(value)).collect();
                held.extend(new);
            }
            ("enum", Value::Array(held), Value::Array(allowed)) => held.retain(|value| allowed.contains(value)),
            ("type", held, value) if *held == "number" && value == "integer" => *held = value,
            ("type", held, value) if held.as_array().is_some_and(|names| names.contains(&value)) => *held = value,
            ("minimum" | "exclusiveMinimum" | "minLength" | "minItems", held, value) => {
                if value.as_f64() > held.as_f64() {
                    *held = value;
                }
            }
            ("maximum" | "exclusiveMaximum" | "maxLength" | "maxItems", held, value) => {
                if value.as_f64() < held.as_f64() {
                    *held = value;
                }
            }
            (_, _, value) => lost.push((keyword, value)),
        }
    }
    lost
}

fn both(held: &mut Value, other: Value) {
    if *held == true || other == false {
        *held = other;
    } else if *held != false && other != true {
        *held = json!({"allOf": [held.take(), other]});
    }
}

/// Whether null passes `schema`, leaving `not` and `if` aside.
pub fn accepts_null(schema: &Value, document: &Value) -> bool {
    let accepts = |part: &Value| accepts_null(part, document);
    let Value::Object(object) = schema else { return schema == true };
    object.iter().all(|(keyword, value)| match (keyword.as_str(), value) {
        ("type", Value::Array(names)) => names.iter().any(|name| name == "null"),
        ("type", name) => name == "null",
        ("const", value) => value.is_null(),
        ("enum", Value::Array(values)) => values.contains(&Value::Null),
        ("anyOf" | "oneOf", Value::Array(branches)) => branches.iter().any(accepts),
        ("allOf", Value::Array(parts)) => parts.iter().all(accepts),
        ("$ref", Value::String(reference)) => resolve(document, reference).is_some_and(accepts),
        _ => true,
    })
}
