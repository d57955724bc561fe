//! The sizes beyond which a provider refuses a schema.

use foldhash::HashMap;
use serde_json::Value;

use super::Provider;
use crate::check::schema::{children, is_required, resolve};

#[derive(Default)]
struct Size {
    properties: usize,
    optional: usize,
    unions: usize,
    enum_values: usize,
    /// The characters of the longest enum that has more than 250 values.
    long_enum: usize,
    characters: usize,
}

/// Each limit that the schemas of one request exceed, in words.
pub fn exceeded(provider: Provider, schemas: &[&Value]) -> Vec<String> {
    let mut limits = Vec::new();
    match provider {
        Provider::OpenAi => {
            for schema in schemas {
                let size = Size::of(&[schema]);
                limits.extend([
                    (size.properties, 5_000, "properties"),
                    (depth(schema, schema, &mut HashMap::default()), 10, "levels of nested objects"),
                    (size.enum_values, 1_000, "enum values"),
                    (size.long_enum, 15_000, "characters in an enum of more than 250 values"),
                    (size.characters, 120_000, "characters of names and values"),
                ]);
            }
        }
        Provider::Anthropic => {
            let size = Size::of(schemas);
            limits.extend([
                (schemas.len(), 20, "strict tools"),
                (size.optional, 24, "optional keys"),
                (size.unions, 16, "keys with a union"),
            ]);
        }
        Provider::DeepSeek | Provider::Gemini => {}
    }
    limits.retain(|(count, limit, _)| count > limit);
    limits.into_iter().map(|(count, limit, what)| format!("{count} {what}, where the limit is {limit}")).collect()
}

impl Size {
    fn of(schemas: &[&Value]) -> Size {
        let (mut size, mut pending) = (Size::default(), schemas.to_vec());
        while let Some(schema) = pending.pop() {
            let values = schema["enum"].as_array().map_or(&[][..], Vec::as_slice);
            let characters = values.iter().filter_map(Value::as_str).map(|text| text.chars().count()).sum();
            size.enum_values += values.len();
            size.characters += characters;
            if values.len() > 250 {
                size.long_enum = size.long_enum.max(characters);
            }
            for (keyword, name, child) in children(schema) {
                let name = name.filter(|_| matches!(keyword, "properties" | "$defs")).unwrap_or_default();
                size.characters += name.chars().count();
                if keyword == "properties" {
                    size.properties += 1;
                    size.optional += usize::from(!is_required(schema, &name));
                    size.unions += usize::from(child["anyOf"].is_array() || child["type"].is_array());
                }
                pending.push(child);
            }
        }
        size
    }
}

/// A recursive definition counts once.
fn depth<'a>(schema: &'a Value, document: &'a Value, known: &mut HashMap<&'a str, usize>) -> usize {
    if let Some(reference) = schema["$ref"].as_str() {
        if !known.contains_key(reference) && reference != "#" {
            known.insert(reference, 0);
            let levels = resolve(document, reference).map_or(0, |target| depth(target, document, known));
            known.insert(reference, levels);
        }
        return known.get(reference).copied().unwrap_or(0);
    }
    let inner =
        children(schema).into_iter().filter(|child| child.0 != "$defs").map(|child| depth(child.2, document, known));
    inner.max().unwrap_or(0) + usize::from(schema["properties"].is_object())
}
