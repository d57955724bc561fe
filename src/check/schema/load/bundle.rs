//! Gathers a schema and all that it refers to into one document, whose every `$ref` is `#` or `#/$defs/Name`.

use std::collections::BTreeMap;
use std::path::Path;

use foldhash::HashMap;
use jsonschema::{Draft, ReferencingError, Registry};
use serde_json::{Map, Value, json};

use super::files::Files;
use super::source::{MARK, Mark, Sources, settle};
use super::{dialect, vocabulary};
use crate::check::schema::walk::{self, EXACT, Holder};

/// How many `$ref`s and combinations may follow each other on one value.
const MAX_CHAIN: usize = 64;

pub struct Bundle {
    pub document: Value,
    /// Where the schema begins.
    pub mark: Mark,
    pub patterns: Vec<(String, Mark)>,
}

pub fn bundle(mut root: Value, start: Mark, path: Option<&Path>, sources: &Sources) -> anyhow::Result<Bundle> {
    let draft = super::files::settle_draft(&mut root);
    let files = Files::new(path, root["$id"].as_str(), sources)?;
    let refused = |mark, error: ReferencingError| sources.error(mark, Some("$ref"), &files.explain(&error));
    let registry = Registry::new()
        .add(files.base(), draft.create_resource_ref(&root))
        .and_then(|registry| registry.retriever(files.clone()).draft(draft).prepare())
        .map_err(|error| refused(start, error))?;
    let base = jsonschema::uri::from_str(files.base())?;
    let (contents, resolver, _) =
        registry.resolver(base).lookup("#").map_err(|error| refused(start, error))?.into_inner();

    // The first definition is the root. A target gets one for each way in which `$dynamicRef`s can be bound.
    let mut definitions = Map::from_iter([(String::new(), contents.clone())]);
    let mut names = HashMap::from_iter([((std::ptr::from_ref(contents), BTreeMap::new()), String::new())]);
    let mut marks = HashMap::from_iter([(String::new(), start)]);
    let mut patterns = Vec::new();
    let mut pending = vec![(String::new(), String::new(), resolver, draft)];
    while let Some((name, pointer, mut resolver, mut draft)) = pending.pop() {
        let Some(schema) = definitions[&name].pointer_mut(&pointer) else { continue };
        let mark = Mark::of(schema).unwrap_or(start);
        if !pointer.is_empty() {
            draft = draft.detect(schema);
            resolver =
                resolver.descend_into(draft.create_resource_ref(schema)).map_err(|error| refused(mark, error))?;
        }
        let Value::Object(object) = schema else { continue };
        let references =
            clean(object, draft).map_err(|(keyword, problem)| sources.error(mark, Some(&keyword), &problem))?;
        patterns.extend(patterns_of(object).map(|pattern| (pattern.to_owned(), mark)));
        for (keyword, child, _) in walk::children(schema) {
            pending.push((name.clone(), walk::join(&pointer, keyword, child.as_deref()), resolver.clone(), draft));
        }
        for (keyword, reference) in references {
            let found = match keyword {
                "$dynamicRef" => resolver.lookup_dynamic_ref(&reference),
                "$recursiveRef" => resolver.lookup_recursive_ref(),
                _ => resolver.lookup(&reference),
            };
            let (target, inner, inner_draft) = found.map_err(|error| refused(mark, error))?.into_inner();
            if let Some(problem) = files.problem_with(target, &reference) {
                return Err(sources.error(mark, Some(keyword), &problem));
            }
            let mut bindings = BTreeMap::new();
            for scope in inner.dynamic_scope().iter() {
                inner.for_each_dynamic_anchor(scope, |anchor| drop(bindings.insert(anchor, scope.to_string())));
            }
            let target_name = names.entry((std::ptr::from_ref(target), bindings)).or_insert_with(|| {
                let fresh = fresh_name(&reference, &definitions);
                definitions.insert(fresh.clone(), target.clone());
                marks.insert(fresh.clone(), Mark::of(target).unwrap_or(mark));
                pending.push((fresh.clone(), String::new(), inner, inner_draft));
                fresh
            });
            if let Some(Value::Object(object)) = definitions[&name].pointer_mut(&pointer) {
                add_reference(object, target_name);
            }
        }
    }

    let mut document = definitions.shift_remove("").unwrap_or_default();
    dialect::apply_nullable(&mut document);
    definitions.values_mut().for_each(dialect::apply_nullable);
    if !definitions.is_empty() {
        document["$defs"] = definitions.into();
    }
    let mut known = HashMap::default();
    let defined = document["$defs"].as_object().into_iter().flatten().map(|(name, schema)| (name.as_str(), schema));
    for (name, schema) in defined.chain([("", &document)]) {
        if walk::reach(schema, &document, MAX_CHAIN, &mut known).is_none() {
            let problem = format!(
                "`$ref` leads in a circle, or through more than {MAX_CHAIN} steps, without reaching a value: \
                 a schema can refer to itself only from inside `properties` or `items`"
            );
            return Err(sources.error(marks[name], Some("$ref"), &problem));
        }
    }
    Ok(Bundle { document, mark: start, patterns })
}

type Reference = (&'static str, String);

/// Leaves in one schema object only checked keywords of draft 2020-12, and takes out its references.
/// An error is the keyword at fault and its problem.
fn clean(schema: &mut Map<String, Value>, draft: Draft) -> Result<Vec<Reference>, (String, String)> {
    dialect::convert(schema, draft);
    for (keyword, value) in schema.iter() {
        vocabulary::check_keyword(keyword, value, schema).map_err(|problem| (keyword.clone(), problem))?;
    }
    let references = ["$ref", "$dynamicRef", "$recursiveRef"]
        .into_iter()
        .filter_map(|keyword| Some((keyword, schema.shift_remove(keyword)?.as_str()?.to_owned())))
        .collect();
    schema.retain(|keyword, _| vocabulary::is_known(keyword));
    let mut exact = Map::new();
    for (keyword, value) in schema.iter_mut() {
        match (walk::holder(keyword), value) {
            (Some(Holder::Map), Value::Object(map)) => drop(map.shift_remove(MARK)),
            (Some(_), _) => {}
            (None, value) => {
                let (text, rounded) = (settle(value), value.to_string());
                if text != rounded && !walk::ANNOTATIONS.contains(&keyword.as_str()) {
                    exact.insert(keyword.clone(), text.into());
                }
            }
        }
    }
    if !exact.is_empty() {
        schema.insert(EXACT.into(), exact.into());
    }
    Ok(references)
}

fn patterns_of(schema: &Map<String, Value>) -> impl Iterator<Item = &str> {
    let of_keys = schema.get("patternProperties").and_then(Value::as_object).into_iter().flat_map(Map::keys);
    of_keys.map(String::as_str).chain(schema.get("pattern").and_then(Value::as_str))
}

fn add_reference(schema: &mut Map<String, Value>, name: &str) {
    let reference = if name.is_empty() { "#".to_owned() } else { format!("#/$defs/{name}") };
    if let Some(earlier) = schema.insert("$ref".into(), reference.into())
        && let Value::Array(all) = schema.entry("allOf").or_insert_with(|| json!([]))
    {
        all.push(json!({"$ref": earlier}));
    }
}

/// The last word of a reference, made safe for a pointer and distinct from the names `taken`.
fn fresh_name(reference: &str, taken: &Map<String, Value>) -> String {
    let last = reference.rsplit(['/', '#']).find(|word| !word.is_empty()).unwrap_or("root");
    let word = last.split(".json").next().filter(|word| !word.is_empty()).unwrap_or("root");
    let word = word.replace(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '-' | '.'), "_");
    let numbered = (taken.len()..).map(|number| format!("{word}_{number}"));
    std::iter::once(word.clone()).chain(numbered).find(|name| !taken.contains_key(name)).unwrap_or_default()
}
