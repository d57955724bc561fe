//! Keeps of a logged request only what its API defines. Logs also hold clients' credentials and settings.
//!
//! `parameters.json`, which `parameters.py` writes, gives each API's shape. A shape is the name of a
//! type; an object of shapes, where `[]` stands for a list's items and `*` for any key; or a list of alternatives.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use serde_json::Value;

use super::endpoint::Endpoint;
use super::request::RequestBody;
use crate::path::push_key;
use crate::record::is_credential;

static SHAPES: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_str(include_str!("parameters.json")).expect("the file is JSON"));

/// Removes from `body` whatever `endpoint` does not define, except the `allowed` parameters. Gives the paths removed.
pub fn restrict(body: &mut RequestBody, endpoint: Endpoint, allowed: &[String]) -> BTreeSet<String> {
    let shape = &SHAPES[match endpoint {
        Endpoint::Chat => "chat",
        Endpoint::Responses => "responses",
        Endpoint::Anthropic => "anthropic",
    }];
    let mut dropped = BTreeSet::new();
    body.retain(|key, value| allowed.contains(key) || fit_member("", key, value, shape, &mut dropped));
    dropped
}

fn fit_member(parent: &str, key: &str, value: &mut Value, object: &Value, dropped: &mut BTreeSet<String>) -> bool {
    let shape = object.get(key).or_else(|| object.get("*")).unwrap_or(&Value::Null);
    if shape == "any" {
        return true;
    }
    let mut path = parent.to_owned();
    push_key(&mut path, key);
    let is_secret = shape == "no_secret" && is_credential(key, value.as_str().unwrap_or_default());
    let fits = !is_secret && fit(&path, value, shape, dropped);
    if !fits && !value.is_null() && value.as_array().is_none_or(|items| !items.is_empty()) {
        dropped.insert(path.trim_start_matches('.').to_owned());
    }
    fits
}

/// Whether `value` has the shape, once the members that it should not have are removed.
fn fit(path: &str, value: &mut Value, shape: &Value, dropped: &mut BTreeSet<String>) -> bool {
    let forms = shape.as_array().map_or(std::slice::from_ref(shape), Vec::as_slice);
    let takes = |name: &str| forms.iter().any(|form| form == name);
    let container = forms.iter().find(|form| form.is_object());
    match value {
        _ if takes("any") => true,
        Value::Null => false,
        Value::Bool(_) => takes("boolean"),
        Value::Number(number) if takes("number") || !number.is_f64() => takes("number") || takes("integer"),
        // Data frames turn a column of integers with a gap in it into floats.
        Value::Number(number) => match number.as_f64().filter(|number| number.fract() == 0.0) {
            Some(whole) => fit(path, replaced(value, (whole as i64).into()), shape, dropped),
            None => false,
        },
        Value::String(_) if takes("string") || takes("no_secret") => true,
        // Tables and tracers store every value as text.
        Value::String(text) => match serde_json::from_str(text) {
            Ok(decoded) => fit(path, replaced(value, decoded), shape, dropped),
            Err(_) => false,
        },
        Value::Array(items) => container.and_then(|list| list.get("[]")).is_some_and(|item_shape| {
            let path = format!("{path}[*]");
            items.iter_mut().all(|item| fit(&path, item, item_shape, dropped))
        }),
        Value::Object(members) => {
            let is_object = |form: &&Value| form.as_object().is_some_and(|keys| keys.keys().any(|key| key != "[]"));
            container.filter(is_object).is_some_and(|object| {
                members.retain(|key, value| fit_member(path, key, value, object, dropped));
                true
            })
        }
    }
}

fn replaced(value: &mut Value, with: Value) -> &mut Value {
    *value = with;
    value
}
