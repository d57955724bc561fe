//! What a JSON Schema says of a value's type and fields.
//!
//! Errs towards allowing: a rule is refused only if it cannot suit any answer that the schema accepts.

use foldhash::HashSet;
use serde_json::Value as Json;

use crate::check::rules::functions::pattern;
use crate::check::rules::sorts::Sorts;
use crate::check::schema::resolve;

/// A schema, and the document that its references point into.
#[derive(Clone, Copy)]
pub struct Place<'s> {
    pub root: &'s Json,
    pub schema: &'s Json,
}

/// Schemas, any of which a value may have to meet.
#[derive(Clone, Default)]
pub struct Places<'s>(pub Vec<Place<'s>>);

impl<'s> Place<'s> {
    fn get(self, keyword: &str) -> Option<Self> {
        self.schema.get(keyword).map(|schema| Place { schema, ..self })
    }

    /// The schemas under `keyword`, in a list or by name.
    fn each(self, keyword: &str) -> impl Iterator<Item = Self> + use<'s> {
        let group = &self.schema[keyword];
        let named = group.as_object().into_iter().flat_map(|schemas| schemas.values());
        group.as_array().into_iter().flatten().chain(named).map(move |schema| Place { schema, ..self })
    }

    fn referred(self) -> Option<Self> {
        resolve(self.root, self.schema["$ref"].as_str()?).map(|schema| Place { schema, ..self })
    }

    /// `fuel` ends cycles of references, and `depth` bounds the stack.
    fn sorts(self, depth: usize, fuel: &mut usize) -> Sorts {
        if *self.schema == false {
            return Sorts::NONE;
        }
        *fuel = fuel.saturating_sub(1);
        if *fuel == 0 || depth > 32 {
            return Sorts::JSON;
        }
        let mut sorts = match &self.schema["type"] {
            Json::Null => Sorts::JSON,
            Json::Array(names) => names.iter().map(named).collect(),
            name => named(name),
        };
        if let Some(values) = self.schema["enum"].as_array() {
            sorts = sorts & values.iter().map(sort_of).collect();
        }
        if let Some(value) = self.schema.get("const") {
            sorts = sorts & sort_of(value);
        }
        for part in self.referred().into_iter().chain(self.each("allOf")) {
            sorts = sorts & part.sorts(depth + 1, fuel);
        }
        for union in ["anyOf", "oneOf"].into_iter().filter(|&union| self.get(union).is_some()) {
            sorts = sorts & self.each(union).map(|branch| branch.sorts(depth + 1, fuel)).collect();
        }
        sorts
    }
}

impl<'s> Places<'s> {
    pub fn sorts(&self) -> Sorts {
        let sorts: Sorts = self.0.iter().map(|place| place.sorts(0, &mut 10_000)).collect();
        if sorts == Sorts::NONE {
            Sorts::JSON
        } else if sorts.meets(Sorts::TEXT) && self.has_format("date-time") {
            sorts.without(Sorts::TEXT) | Sorts::DATE_TIME
        } else {
            sorts
        }
    }

    pub fn has_format(&self, format: &str) -> bool {
        self.parts().any(|part| part.schema["format"] == format)
    }

    /// The names that an object's schema lists; `None` if it lists no properties, or may hide some.
    pub fn names(&self) -> Option<Vec<&'s str>> {
        let mut names = Vec::new();
        for part in self.parts() {
            if part.get("$dynamicRef").is_some() || part.get("$ref").is_some() && part.referred().is_none() {
                return None;
            }
            names.extend(part.schema["properties"].as_object().into_iter().flatten().map(|(name, _)| name.as_str()));
        }
        if names.is_empty() {
            return None;
        }
        let required = self.parts().flat_map(|part| part.each("required")).filter_map(|name| name.schema.as_str());
        let mut seen = HashSet::default();
        Some(names.into_iter().chain(required).filter(|&name| seen.insert(name)).collect())
    }

    /// The schemas that are given for `name` itself or for a pattern that it matches.
    pub fn property(&self, name: &str) -> Self {
        let of = |part: Place<'s>| {
            let patterns = part.schema["patternProperties"].as_object().into_iter().flatten();
            let matched = patterns.filter(|(source, _)| pattern(source).map_or(true, |regex| regex.is_match(name)));
            let matched = matched.map(move |(_, schema)| Place { schema, ..part });
            part.get("properties").and_then(|properties| properties.get(name)).into_iter().chain(matched)
        };
        Places(self.parts().flat_map(of).collect())
    }

    /// The schemas that are given for the keys that are not listed.
    pub fn additional(&self) -> Self {
        let given = self.parts().filter_map(|part| part.get("additionalProperties"));
        Places(given.filter(|place| *place.schema != false).collect())
    }

    /// The schemas of whatever a list or an object holds.
    pub fn contents(&self) -> Self {
        let of = |part: Place<'s>| {
            let groups = ["prefixItems", "properties", "patternProperties"].into_iter().flat_map(move |k| part.each(k));
            let tuple = part.schema["items"].is_array().then(|| part.each("items")).into_iter().flatten();
            let single =
                ["items", "additionalItems", "additionalProperties"].into_iter().filter_map(move |k| part.get(k));
            groups.chain(tuple).chain(single.filter(|place| !place.schema.is_array()))
        };
        Places(self.parts().flat_map(of).collect())
    }

    /// Every schema that may apply to the value itself, each once.
    fn parts(&self) -> impl Iterator<Item = Place<'s>> + use<'s> {
        let (mut pending, mut seen) = (self.0.clone(), HashSet::default());
        std::iter::from_fn(move || {
            let part =
                std::iter::from_fn(|| pending.pop()).find(|part| seen.insert(std::ptr::from_ref(part.schema)))?;
            pending.extend(part.referred());
            pending.extend(["then", "else"].into_iter().filter_map(|keyword| part.get(keyword)));
            pending.extend(["allOf", "anyOf", "oneOf", "dependentSchemas"].into_iter().flat_map(|k| part.each(k)));
            Some(part)
        })
    }
}

fn named(name: &Json) -> Sorts {
    match name.as_str() {
        Some("null") => Sorts::NULL,
        Some("boolean") => Sorts::BOOL,
        Some("integer" | "number") => Sorts::NUMBER,
        Some("string") => Sorts::TEXT,
        Some("array") => Sorts::LIST,
        Some("object") => Sorts::MAP,
        _ => Sorts::JSON,
    }
}

fn sort_of(value: &Json) -> Sorts {
    match value {
        Json::Null => Sorts::NULL,
        Json::Bool(_) => Sorts::BOOL,
        Json::Number(_) => Sorts::NUMBER,
        Json::String(_) => Sorts::TEXT,
        Json::Array(_) => Sorts::LIST,
        Json::Object(_) => Sorts::MAP,
    }
}
