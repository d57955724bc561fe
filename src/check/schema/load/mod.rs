//! From the files that users keep to plain documents of draft 2020-12, or to an error that says what to mend.

mod bundle;
mod cache;
mod cost;
mod dialect;
mod files;
mod logged;
mod pattern;
mod source;
mod vocabulary;
mod wrapper;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use serde_json::Value;

use self::bundle::Bundle;
pub use self::logged::LoggedSchemas;
use self::source::{Mark, Sources};
pub use self::vocabulary::is_type_name;
pub use self::wrapper::{Declaration, declarations, forces_call, is_schema};
use super::validate::{self, Leniency};
use super::{Schema, Schemas, pydantic};
use crate::check::Kinds;

/// A schema file, parsed.
pub struct SchemaFile {
    name: String,
    root: Value,
    sources: Sources,
    /// Where the file is taken to be, for the sake of its `$ref`s. With none, they cannot leave it.
    path: Option<PathBuf>,
}

impl SchemaFile {
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let (name, sources) = (path.display().to_string(), Sources::default());
        let root = sources.add(&name, Some(path), crate::text::read_file(path)?)?;
        Ok(SchemaFile { name, root, sources, path: Some(path.into()) })
    }

    pub fn parse(text: &str, name: &str, folder: Option<&Path>) -> anyhow::Result<Self> {
        let sources = Sources::default();
        let root = sources.add(name, None, text.into())?;
        Ok(SchemaFile { name: name.into(), root, sources, path: folder.map(|folder| folder.join("-")) })
    }

    /// The file's one schema, or else its tools.
    pub fn schemas(&self, tolerate: Kinds) -> anyhow::Result<Schemas> {
        let bare = || (vec![Declaration::bare(&self.root)], false);
        let (declared, is_tool_list) = declarations(&self.root).unwrap_or_else(bare);
        self.compile(&declared, is_tool_list, tolerate)
    }

    pub fn tools(&self, tolerate: Kinds) -> anyhow::Result<Option<Schemas>> {
        let mut declared = wrapper::tools(&self.root);
        if declared.is_empty() {
            declared.extend(wrapper::tool(&self.root));
        }
        let tools = (!declared.is_empty()).then(|| self.compile(&declared, true, tolerate)).transpose()?;
        Ok(tools.map(|tools| Schemas { built_in: wrapper::built_in_tools(&self.root), ..tools }))
    }

    fn compile(&self, declared: &[Declaration<'_>], is_tool_list: bool, tolerate: Kinds) -> anyhow::Result<Schemas> {
        let mut schemas: Vec<Arc<Schema>> = Vec::new();
        for declaration in declared {
            let bundle = self.bundle(declaration)?;
            if let Some(tool) = declaration.name.filter(|&tool| schemas.iter().any(|other| other.name() == Some(tool)))
            {
                return Err(self.sources.error(
                    bundle.mark,
                    None,
                    &format!("two tools are named `{tool}`: rename or remove one"),
                ));
            }
            schemas.push(Arc::new(self.schema(declaration, bundle, tolerate)?));
        }
        Ok(Schemas { files: self.sources.paths(), ..Schemas::new(schemas, is_tool_list) })
    }

    fn bundle(&self, declaration: &Declaration<'_>) -> anyhow::Result<Bundle> {
        let SchemaFile { name, root, sources, path } = self;
        let schema = match declaration.schema {
            Some(Value::String(text)) if text.trim_start().starts_with('{') => {
                sources.add(&format!("{name} (in the schema's string)"), None, text.clone())?
            }
            Some(schema) => schema.clone(),
            None => serde_json::json!({"type": "object"}),
        };
        let mark = Mark::of(&schema).or(Mark::of(root)).unwrap_or_default();
        vocabulary::check_is_schema(&schema).map_err(|problem| sources.error(mark, None, &problem))?;
        bundle::bundle(schema, mark, path.as_deref(), sources)
    }

    fn schema(&self, declaration: &Declaration<'_>, bundle: Bundle, tolerated: Kinds) -> anyhow::Result<Schema> {
        let mut completed = bundle.document.clone();
        pydantic::complete(&mut completed, &bundle.document);
        let strict = validate::compile(&completed, Leniency::STRICT)
            .map_err(|error| explain(&error, &bundle.patterns, bundle.mark, &self.sources))?;
        Ok(Schema {
            name: declaration.name.map(str::to_owned),
            description: declaration.description.map(str::to_owned),
            document: bundle.document,
            completed,
            tolerated,
            validators: [strict.into(), OnceLock::new(), OnceLock::new(), OnceLock::new()],
            graphs: Default::default(),
        })
    }
}

impl Schemas {
    fn new(schemas: Vec<Arc<Schema>>, is_tool_list: bool) -> Self {
        let wants_object = schemas.iter().all(|schema| schema.document["type"] == "object");
        Schemas { schemas, is_tool_list, built_in: Vec::new(), wants_object, files: Vec::new() }
    }
}

/// The keywords were checked as they were read, so what the crate still refuses is usually a pattern.
fn explain(
    error: &jsonschema::ValidationError<'_>,
    patterns: &[(String, Mark)],
    root: Mark,
    sources: &Sources,
) -> anyhow::Error {
    let is_broken =
        |pattern: &str| validate::compile(&serde_json::json!({"pattern": pattern}), Leniency::STRICT).is_err();
    match patterns.iter().find(|(pattern, _)| is_broken(pattern)) {
        Some((pattern, mark)) => {
            let problem = format!(
                "`{pattern}` is not a regular expression as JavaScript writes them: close its brackets, and escape \
                 any special character that is meant literally"
            );
            sources.error(*mark, Some("pattern"), &problem)
        }
        None => sources.error(root, None, &format!("the schema is not valid at {}: {error}", error.instance_path())),
    }
}
