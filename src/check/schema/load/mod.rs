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
struct SchemaFile {
    name: String,
    root: Value,
    sources: Sources,
    /// The path that `$ref`s to other files are relative to. With none, they are refused.
    path: Option<PathBuf>,
}

impl Schemas {
    /// Reads a schema file, in any wrapper or dialect, and the local files that it refers to.
    pub fn load(path: &Path, tolerate: Kinds) -> anyhow::Result<Self> {
        SchemaFile::read(path)?.schemas(tolerate)
    }

    /// [`Schemas::load`] from text; `name` is for messages, and `$ref` files are sought in `folder`.
    pub fn parse(text: &str, name: &str, folder: &Path, tolerate: Kinds) -> anyhow::Result<Self> {
        SchemaFile::parse(text, name, Some(folder))?.schemas(tolerate)
    }

    /// The tools in a file, even if it is a request that also has a response format. `None` if it names none.
    pub fn load_tools(path: &Path, tolerate: Kinds) -> anyhow::Result<Option<Self>> {
        let file = SchemaFile::read(path)?;
        let mut declared = wrapper::tools(&file.root);
        if declared.is_empty() {
            declared.extend(wrapper::tool(&file.root));
        }
        let tools = (!declared.is_empty()).then(|| file.compile(&declared, true, tolerate)).transpose()?;
        Ok(tools.map(|tools| Schemas { built_in: wrapper::built_in_tools(&file.root), ..tools }))
    }

    fn new(schemas: Vec<Arc<Schema>>, is_tool_list: bool) -> Self {
        let wants_object = schemas.iter().all(|schema| schema.document["type"] == "object");
        Schemas { schemas, is_tool_list, built_in: Vec::new(), wants_object, files: Vec::new() }
    }
}

impl SchemaFile {
    fn read(path: &Path) -> anyhow::Result<Self> {
        let (name, sources) = (path.display().to_string(), Sources::default());
        let root = sources.add(&name, Some(path), crate::text::read_file(path)?)?;
        Ok(SchemaFile { name, root, sources, path: Some(path.into()) })
    }

    fn parse(text: &str, name: &str, folder: Option<&Path>) -> anyhow::Result<Self> {
        let sources = Sources::default();
        let root = sources.add(name, None, text.into())?;
        Ok(SchemaFile { name: name.into(), root, sources, path: folder.map(|folder| folder.join("-")) })
    }

    /// The file's one schema, or else its tools.
    fn schemas(&self, tolerate: Kinds) -> anyhow::Result<Schemas> {
        let bare = || (vec![Declaration::bare(&self.root)], false);
        let (declared, is_tool_list) = declarations(&self.root).unwrap_or_else(bare);
        self.compile(&declared, is_tool_list, tolerate)
    }

    fn compile(&self, declared: &[Declaration<'_>], is_tool_list: bool, tolerate: Kinds) -> anyhow::Result<Schemas> {
        let mut schemas: Vec<Arc<Schema>> = Vec::new();
        for declaration in declared {
            let bundle = self.bundle(declaration)?;
            if let Some(tool) = declaration.name
                && schemas.iter().any(|other| other.name.as_deref() == Some(tool))
            {
                let problem = format!("two tools are named `{tool}`: rename or remove one");
                return Err(self.sources.error(bundle.mark, None, &problem));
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
        let strict =
            validate::compile(&completed, Leniency::STRICT).map_err(|error| explain(&error, &bundle, &self.sources))?;
        Ok(Schema {
            name: declaration.name.map(str::to_owned),
            description: declaration.description.map(str::to_owned),
            document: bundle.document,
            copies: (!bundle.patterns.is_empty()).then(Box::default),
            completed,
            tolerated,
            validators: [strict.into(), OnceLock::new(), OnceLock::new(), OnceLock::new()],
            graphs: Default::default(),
        })
    }
}

/// The keywords were checked as they were read, so what the crate still refuses is usually a pattern.
fn explain(error: &jsonschema::ValidationError<'_>, bundle: &Bundle, sources: &Sources) -> anyhow::Error {
    let is_broken =
        |pattern: &str| validate::compile(&serde_json::json!({"pattern": pattern}), Leniency::STRICT).is_err();
    match bundle.patterns.iter().find(|(pattern, _)| is_broken(pattern)) {
        Some((pattern, mark)) => {
            let problem = format!(
                "`{pattern}` is not a regular expression as JavaScript writes them: close its brackets, and escape \
                 any special character that is meant literally"
            );
            sources.error(*mark, Some("pattern"), &problem)
        }
        None => {
            sources.error(bundle.mark, None, &format!("the schema is not valid at {}: {error}", error.instance_path()))
        }
    }
}
