//! The schemas that records bring with them. A log is data: nothing in it can read a file or stall the run.

use std::sync::Arc;

use bumpalo::collections::String as ArenaString;

use super::cache::Cache;
use super::dialect::same_name;
use super::wrapper::{self, Declaration};
use super::{SchemaFile, cost, source, vocabulary};
use crate::check::Kinds;
use crate::check::schema::{CallSchemas, Schema, Schemas};
use crate::json::{self, Arena, Node};
use crate::path::FieldPath;
use crate::record::Reason;

/// Of all the schemas of one record.
const MAX_BYTES: usize = 1 << 20;

pub struct LoggedSchemas {
    path: FieldPath,
    tolerated: Kinds,
    requests: Cache<Result<Arc<CallSchemas>, Reason>>,
    /// Requests that offer different lists of tools still share most of the tools.
    schemas: Cache<Result<Arc<Schema>, Reason>>,
}

impl LoggedSchemas {
    pub fn new(path: FieldPath, tolerated: Kinds) -> Self {
        LoggedSchemas { path, tolerated, requests: Cache::new(), schemas: Cache::new() }
    }

    pub fn path(&self) -> &FieldPath {
        &self.path
    }

    /// Whether they can be in the Parquet column with these names.
    pub fn needs(&self, column: &[&str]) -> bool {
        let is_prompt = matches!(column.get(self.path.names().count()), Some(&("messages" | "contents")));
        self.path.needs(column) && !is_prompt
    }

    pub fn of<'a>(&self, record: Node<'a>, arena: &'a Arena) -> Result<Arc<CallSchemas>, Reason> {
        let value = self.path.find(record, arena).ok_or(Reason::NoSchema)?.decoded(arena);
        let (mut text, is_bare) = (ArenaString::with_capacity_in(1024, arena), is_schema(value));
        write(&mut text, value, !is_bare && value.is_object());
        if text.len() > MAX_BYTES {
            return Err(Reason::LargeSchema);
        }
        self.requests.get(&text, || self.compile_all(&text, is_bare).map(Arc::new))
    }

    fn compile_all(&self, text: &str, is_bare: bool) -> Result<CallSchemas, Reason> {
        let file = SchemaFile::parse(text, "the record", None).map_err(|_| Reason::UnusableSchema)?;
        let format = match &file.root {
            root if is_bare => Some(Declaration::bare(root)),
            root if root.is_array() => None,
            root => wrapper::single(root),
        };
        let schema = format.map(|format| self.compile(&file, &format)).transpose()?;
        let (declared, mut tools, mut unusable) = (wrapper::tools(&file.root), Vec::new(), Vec::new());
        for tool in &declared {
            match self.compile(&file, tool) {
                Ok(schema) => tools.push(schema),
                Err(reason) => unusable.push((tool.name.unwrap_or_default().to_owned(), reason)),
            }
        }
        let tools = (!declared.is_empty())
            .then(|| Schemas { built_in: wrapper::built_in_tools(&file.root), ..Schemas::new(tools, true) });
        match (schema.map(|schema| Schemas::new(vec![schema], false)), tools) {
            (None, None) => Err(Reason::NoSchema),
            (_, schema @ Some(_)) if wrapper::forces_call(&file.root) => {
                Ok(CallSchemas { schema, tools: None, unusable })
            }
            (schema, tools) => Ok(CallSchemas { schema, tools, unusable }),
        }
    }

    fn compile(&self, file: &SchemaFile, declaration: &Declaration<'_>) -> Result<Arc<Schema>, Reason> {
        let text = declaration.schema.map(|schema| source::settle(&mut schema.clone())).unwrap_or_default();
        self.schemas.get(&format!("{:?}{text}", declaration.name), || {
            let bundle = file.bundle(declaration).map_err(|_| Reason::UnusableSchema)?;
            if !cost::is_affordable(&bundle) {
                return Err(Reason::LargeSchema);
            }
            file.schema(declaration, bundle, self.tolerated).map(Arc::new).map_err(|_| Reason::UnusableSchema)
        })
    }
}

/// Whether `value` is a schema itself, rather than a request or another wrapper.
fn is_schema(value: Node<'_>) -> bool {
    let has = |key| value.get(key).is_some_and(|value| !value.is_null());
    value.get("type").and_then(Node::plain_str).is_some_and(vocabulary::is_type_name)
        || ["$schema", "$ref", "properties", "anyOf", "oneOf", "allOf"].into_iter().any(has)
        || ["required", "items", "enum"].into_iter().any(has)
            && value.members().all(|(key, _)| vocabulary::is_known(key))
}

/// Writes `value` as JSON. Of a request it leaves out all but the schemas, so that many requests share one cache entry.
fn write(text: &mut ArenaString<'_>, value: Node<'_>, is_request: bool) {
    let is_container = |value: Node<'_>| value.is_object() || value.is_array();
    if !is_container(value) {
        // Writing to memory cannot fail.
        let _ = json::write_compact(text, value);
    } else if !is_request && !value.source().is_empty() {
        text.push_str(value.source());
    } else if value.is_array() {
        text.push('[');
        for (position, element) in value.elements().enumerate() {
            text.push_str(if position == 0 { "" } else { "," });
            write(text, element, false);
        }
        text.push(']');
    } else {
        // A Parquet struct has a null for every key that only other rows have.
        let kept = value.members().filter(|&(key, value)| {
            !value.is_null() && (!is_request || !matches!(key, "model" | "messages") && wrapper::is_wrapper_key(key))
        });
        text.push('{');
        for (position, (key, value)) in kept.enumerate() {
            text.push_str(if position == 0 { "" } else { "," });
            let _ = json::write_string(text, key);
            text.push(':');
            write(
                text,
                value,
                is_request && ["config", "generationConfig", "extraBody"].iter().any(|known| same_name(key, known)),
            );
        }
        text.push('}');
    }
}
