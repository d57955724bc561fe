//! Rewrites a schema for one provider, noting each place where its meaning changes.

use anyhow::{bail, ensure};
use serde_json::{Value, json};

use super::merge::{Object, accepts_null, merge};
use super::{Deviation, Effect, Provider};
use crate::check::schema::{ANNOTATIONS, EXACT, resolve};
use crate::path::push_key;

/// The key under which an answer goes when the provider wants an object and the contract does not.
const WRAPPER: &str = "value";

/// No provider takes a schema of anything like this size, and unfolding `allOf` can be exponential.
const MAX_SUBSCHEMAS: usize = 100_000;
const MAX_DEPTH: usize = 128;

pub(super) fn adapt(
    document: &Value,
    provider: Provider,
    needs_object: bool,
    root: &str,
    deviations: &mut Vec<Deviation>,
) -> anyhow::Result<Value> {
    let mut adapter = Adapter {
        document,
        provider,
        deviations,
        definitions: Object::new(),
        open: Vec::new(),
        depth: 0,
        made: 0,
        optional: 0,
    };
    let mut schema = adapter.flatten(json!({"allOf": [document]}), root);
    if needs_object && schema.contains_key("properties") {
        // A union beside `properties` only adds conditions, and losing those is better than wrapping the answer.
        for keyword in ["anyOf", "oneOf"] {
            adapter.lose(schema.shift_remove_entry(keyword), root);
        }
    }
    let mut adapted = adapter.subschema(schema.into(), root)?;
    if needs_object && adapted["type"] != "object" {
        let what = format!("must be an object, so every answer will sit under the key `{WRAPPER}`");
        adapter.note(Effect::Breaks, root, what);
        adapted = json!({"type": "object", "properties": {WRAPPER: adapted}, "required": [WRAPPER], "additionalProperties": false});
    }
    if !adapter.definitions.is_empty() {
        adapted[provider.definitions_key()] = adapter.definitions.into();
    }
    Ok(adapted)
}

struct Adapter<'a> {
    document: &'a Value,
    provider: Provider,
    deviations: &'a mut Vec<Deviation>,
    definitions: Object,
    /// The references being unfolded, each with the value of `optional` when it was met.
    open: Vec<(String, usize)>,
    /// How many optional keys lead to the subschema in hand.
    optional: usize,
    depth: usize,
    made: usize,
}

impl Adapter<'_> {
    fn subschema(&mut self, schema: Value, field: &str) -> anyhow::Result<Value> {
        (self.made, self.depth) = (self.made + 1, self.depth + 1);
        ensure!(
            self.made <= MAX_SUBSCHEMAS && self.depth <= MAX_DEPTH,
            "the schema is far too large or deep for a strict mode: split it"
        );
        let open = self.open.len();
        let mut schema = self.flatten(schema, field);
        if let Some(Value::String(reference)) = schema.shift_remove("$ref") {
            schema.retain(|keyword, _| !ANNOTATIONS.contains(&keyword.as_str()));
            self.lose(std::mem::take(&mut schema), field);
            schema.insert("$ref".into(), self.reference(&reference, field)?.into());
        } else {
            self.respell(&mut schema, field);
            if schema.contains_key("anyOf") {
                self.union(&mut schema, field)?;
            } else {
                self.strip(&mut schema, field);
                self.typed(&mut schema, field)?;
            }
        }
        self.open.truncate(open);
        self.depth -= 1;
        Ok(schema.into())
    }

    /// Takes in the parts of `allOf`, and the target of a `$ref` that does not stand alone.
    fn flatten(&mut self, schema: Value, field: &str) -> Object {
        let (mut flat, mut parts) = (Object::new(), vec![schema]);
        let (mut is_first, unfolded_before) = (true, self.open.len());
        while let Some(part) = parts.pop() {
            let Value::Object(mut part) = part else { continue };
            part.shift_remove("$defs");
            let is_bare = std::mem::take(&mut is_first) && part.len() == 1;
            if let Some(Value::Array(all)) = part.shift_remove("allOf") {
                parts.extend(all.into_iter().rev());
            }
            if let Some(reference) = part.get("$ref").and_then(Value::as_str).filter(|_| !is_bare) {
                match self.open.iter().position(|(open, _)| open == reference) {
                    Some(position) if position < unfolded_before => {}
                    Some(_) => drop(part.shift_remove("$ref")),
                    None => {
                        self.open.push((reference.to_owned(), self.optional));
                        parts.extend(resolve(self.document, reference).cloned());
                        part.shift_remove("$ref");
                    }
                }
            }
            let lost = merge(&mut flat, part);
            self.lose(lost, field);
        }
        flat
    }

    fn reference(&mut self, reference: &str, field: &str) -> anyhow::Result<String> {
        if let Some(&(_, optional)) = self.open.iter().find(|(open, _)| open == reference) {
            match self.provider {
                Provider::Anthropic => {
                    bail!(
                        "{field} is recursive, which Anthropic's strict mode does not take: write out a few levels instead"
                    )
                }
                Provider::Gemini if optional == self.optional => {
                    let what = "is recursive with no optional key on the way: make one optional";
                    self.note(Effect::Refused, field, what);
                }
                _ => {}
            }
        }
        let name = reference.strip_prefix("#/$defs/").unwrap_or("_root");
        if !self.definitions.contains_key(name) {
            self.definitions.insert(name.into(), Value::Null);
            self.open.push((reference.to_owned(), self.optional));
            let target = resolve(self.document, reference).cloned().unwrap_or_default();
            self.definitions[name] = self.subschema(target, field)?;
            self.open.pop();
        }
        Ok(format!("#/{}/{name}", self.provider.definitions_key()))
    }

    /// Says the same, or nearly, in keywords that more providers know.
    fn respell(&mut self, schema: &mut Object, field: &str) {
        for keyword in schema.shift_remove(EXACT).iter().filter_map(Value::as_object).flat_map(Object::keys) {
            self.note(Effect::Unenforced, field, format!("the last digits of {keyword}, which is rounded"));
        }
        if let Some(value) = schema.shift_remove("const") {
            schema.insert("enum".into(), json!([value]));
        }
        if self.provider == Provider::Anthropic {
            self.split_enum(schema, field);
        }
        let is_tagged = schema.shift_remove("discriminator").is_some();
        if !schema.contains_key("anyOf")
            && let Some(branches) = schema.shift_remove("oneOf")
        {
            schema.insert("anyOf".into(), branches);
            if !is_tagged {
                self.note(Effect::Unenforced, field, "that only one branch of oneOf fits");
            }
        }
        for (unevaluated, keyword) in [("unevaluatedProperties", "additionalProperties"), ("unevaluatedItems", "items")]
        {
            if let Some(rest) = schema.shift_remove(unevaluated) {
                schema.entry(keyword).or_insert(rest);
            }
        }
        if schema.get("items").is_some_and(|rest| rest == false) {
            schema.shift_remove("items");
            let length = schema.get("prefixItems").and_then(Value::as_array).map_or(0, Vec::len);
            merge(schema, Object::from_iter([("maxItems".into(), length.into())]));
        }
        let is_integer = schema.get("type").is_some_and(|name| name == "integer");
        for (exclusive, inclusive, step) in [("exclusiveMinimum", "minimum", 1), ("exclusiveMaximum", "maximum", -1)] {
            if let Some(bound) = schema.get(exclusive).filter(|_| self.provider == Provider::Gemini).cloned() {
                let next = bound.as_i64().filter(|_| is_integer).and_then(|bound| bound.checked_add(step));
                if next.is_some() {
                    schema.shift_remove(exclusive);
                }
                merge(schema, Object::from_iter([(inclusive.into(), next.map_or(bound, Value::from))]));
            }
        }
    }

    /// Anthropic refuses an `enum` beside a list of types, so each type gets a branch with its own values.
    fn split_enum(&mut self, schema: &mut Object, field: &str) {
        let Some(Value::Array(values)) = schema.get("enum").cloned() else { return };
        if values.iter().filter_map(Value::as_str).any(|text| text.to_lowercase() != text.to_uppercase()) {
            self.note(Effect::Unenforced, field, "the letter case of the enum's values");
        }
        let Some(Value::Array(types)) = schema.get("type").cloned().or_else(|| implied_types(schema)) else { return };
        let branch = |name: &Value| {
            let fits = |value: &&Value| name == type_of(value) || name == "number" && value.is_number();
            let own: Vec<_> = values.iter().filter(fits).collect();
            (!own.is_empty())
                .then(|| if name == "null" { json!({"type": name}) } else { json!({"type": name, "enum": own}) })
        };
        if !schema.contains_key("anyOf") {
            schema.retain(|keyword, _| keyword != "type" && keyword != "enum");
            schema.insert("anyOf".into(), types.iter().filter_map(branch).collect());
        }
    }

    /// Moves whatever stands beside `anyOf` into each of its branches.
    fn union(&mut self, schema: &mut Object, field: &str) -> anyhow::Result<()> {
        let Some(Value::Array(branches)) = schema.shift_remove("anyOf") else { return Ok(()) };
        let (labels, mut common): (Object, Object) =
            std::mem::take(schema).into_iter().partition(|(keyword, _)| is_label(keyword));
        common.retain(|keyword, _| !ANNOTATIONS.contains(&keyword.as_str()));
        let branches = branches.into_iter().filter(|branch| branch != false).map(|branch| {
            self.subschema(if common.is_empty() { branch } else { json!({"allOf": [common, branch]}) }, field)
        });
        let branches = branches.collect::<anyhow::Result<_>>()?;
        *schema = labels;
        schema.insert("anyOf".into(), branches);
        Ok(())
    }

    /// Removes what the provider would refuse or ignore, and tells the model of it in the description.
    fn strip(&mut self, schema: &mut Object, field: &str) {
        if !schema.contains_key("type")
            && let Some(types) = implied_types(schema)
        {
            schema.shift_insert(0, "type".into(), types);
        }
        let (kept, mut lost): (Object, Object) = std::mem::take(schema)
            .into_iter()
            .partition(|(keyword, value)| is_label(keyword) || self.provider.enforces(keyword, value));
        *schema = kept;
        lost.retain(|keyword, value| {
            !(ANNOTATIONS.contains(&keyword.as_str()) || (keyword == "uniqueItems" && value == false))
        });
        let is_versioned_uuid =
            lost.get("format").and_then(Value::as_str).is_some_and(|format| format.starts_with("uuid"));
        if is_versioned_uuid && self.provider.enforces("format", &"uuid".into()) {
            schema.insert("format".into(), "uuid".into());
        }
        if lost.contains_key("minItems") && self.provider == Provider::Anthropic {
            schema.insert("minItems".into(), 1.into());
        }
        if let Some(Value::Array(positions)) = lost.get("prefixItems") {
            let any: Vec<_> = positions.iter().cloned().chain(schema.shift_remove("items")).collect();
            schema.insert("items".into(), json!({"anyOf": any}));
        }
        let hints: Vec<_> = lost.iter().filter_map(|(keyword, value)| hint(keyword, value)).collect();
        if !hints.is_empty() {
            let description = schema.get("description").and_then(Value::as_str).unwrap_or_default();
            schema.insert("description".into(), format!("{description} ({})", hints.join(", ")).trim_start().into());
        }
        self.lose(lost, field);
    }

    fn typed(&mut self, schema: &mut Object, field: &str) -> anyhow::Result<()> {
        let Some(types) = schema.get("type").cloned() else {
            if self.provider.closes_objects() {
                let what = "has no type, so it can only be a string, a number, a boolean or null";
                self.note(Effect::Narrows, field, what);
                schema.insert(
                    "anyOf".into(),
                    ["string", "number", "boolean", "null"].map(|name| json!({"type": name})).into(),
                );
            }
            return Ok(());
        };
        let has = |name: &str| types == name || types.as_array().is_some_and(|names| names.contains(&name.into()));
        for (name, keywords) in
            [("array", &["items", "prefixItems"][..]), ("object", &["properties", "required", "additionalProperties"])]
        {
            schema.retain(|keyword, _| has(name) || !keywords.contains(&keyword.as_str()));
        }
        if has("array") {
            if self.provider.closes_objects() {
                schema.entry("items").or_insert(Value::Bool(true));
            }
            for (keyword, value) in schema.iter_mut() {
                let inner = match (keyword.as_str(), value) {
                    ("prefixItems", Value::Array(positions)) => positions.as_mut_slice(),
                    ("items", items) => std::slice::from_mut(items),
                    _ => continue,
                };
                for item in inner {
                    *item = self.subschema(item.take(), &format!("{field}[*]"))?;
                }
            }
        }
        if has("object") { self.object(schema, field) } else { Ok(()) }
    }

    fn object(&mut self, schema: &mut Object, field: &str) -> anyhow::Result<()> {
        let rest = schema.shift_remove("additionalProperties");
        let mut required: Vec<String> =
            schema.shift_remove("required").map(serde_json::from_value).transpose()?.unwrap_or_default();
        let mut properties: Object =
            schema.shift_remove("properties").map(serde_json::from_value).transpose()?.unwrap_or_default();
        for name in &required {
            properties.entry(name).or_insert_with(|| rest.clone().unwrap_or(Value::Bool(true)));
        }
        properties.retain(|_, property| property != false);
        for (name, property) in &mut properties {
            let mut field = field.to_owned();
            push_key(&mut field, name);
            let is_optional = !required.contains(name);
            let needs_null =
                is_optional && self.provider.requires_every_key() && !accepts_null(property, self.document);
            self.optional += usize::from(is_optional);
            *property = self.subschema(property.take(), &field)?;
            self.optional -= usize::from(is_optional);
            if needs_null {
                *property = json!({"anyOf": [property.take(), {"type": "null"}]});
                let what = "is optional, so it will be null when absent: allow null in the contract, or require it";
                self.note(Effect::Breaks, &field, what);
            }
        }
        if self.provider.requires_every_key() {
            required = properties.keys().cloned().collect();
        }
        let rest = if self.provider.closes_objects() {
            if rest.as_ref().is_some_and(Value::is_object) || (properties.is_empty() && rest != Some(false.into())) {
                let what = "can hold no key that the schema does not list: use a list of key and value pairs";
                self.note(Effect::Narrows, field, what);
            }
            Some(false.into())
        } else {
            rest.map(|rest| if rest.is_object() { self.subschema(rest, &format!("{field}.*")) } else { Ok(rest) })
                .transpose()?
        };
        schema.extend([("properties".into(), properties.into()), ("required".into(), required.into())]);
        schema.extend(rest.map(|rest| ("additionalProperties".into(), rest)));
        Ok(())
    }

    fn lose(&mut self, keywords: impl IntoIterator<Item = (String, Value)>, field: &str) {
        for (keyword, value) in keywords {
            let what = hint(&keyword, &value).unwrap_or(keyword);
            self.note(Effect::Unenforced, field, what);
        }
    }

    fn note(&mut self, effect: Effect, field: &str, what: impl Into<String>) {
        let deviation = Deviation { effect, field: field.to_owned(), what: what.into() };
        if !self.deviations.contains(&deviation) {
            self.deviations.push(deviation);
        }
    }
}

fn is_label(keyword: &str) -> bool {
    matches!(keyword, "title" | "description")
}

/// A keyword and its value, if that is short and holds no schema.
fn hint(keyword: &str, value: &Value) -> Option<String> {
    let is_data = keyword == "enum" || !(value.is_object() || value.is_array());
    Some(format!("{keyword}: {value}")).filter(|hint| is_data && hint.len() <= 80)
}

fn implied_types(schema: &Object) -> Option<Value> {
    let mut names = Vec::new();
    for value in schema.get("enum").and_then(Value::as_array).into_iter().flatten() {
        names.extend(Some(type_of(value)).filter(|name| !names.contains(name)));
    }
    let signs = [
        ("properties", "object"),
        ("required", "object"),
        ("additionalProperties", "object"),
        ("items", "array"),
        ("prefixItems", "array"),
    ];
    match names.as_slice() {
        [] => signs.into_iter().find(|(keyword, _)| schema.contains_key(*keyword)).map(|(_, name)| name.into()),
        [name] => Some((*name).into()),
        _ => Some(names.into()),
    }
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}
