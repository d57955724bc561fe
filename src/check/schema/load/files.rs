//! Fetches what a `$ref` names, from local files alone.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, bail};
use jsonschema::{Draft, ReferencingError, Retrieve, Uri};
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::{Value, json};

use super::source::Sources;

/// The only key of the document that stands for one that could not be read.
const UNREAD: &str = "\0unread";

#[derive(Clone)]
pub struct Files {
    base: String,
    /// `None` if no file may be read.
    folder: Option<PathBuf>,
    /// The address that the root's `$id` gives to `folder`.
    published_at: Option<String>,
    sources: Sources,
    first_failure: Arc<OnceLock<String>>,
}

impl Files {
    pub fn new(path: Option<&Path>, id: Option<&str>, sources: &Sources) -> anyhow::Result<Self> {
        let (may_read, path) = (path.is_some(), path.unwrap_or(Path::new("/-")));
        let path = std::path::absolute(path).with_context(|| format!("cannot locate {}", path.display()))?;
        let segments: Vec<_> = (path.to_string_lossy().split(std::path::is_separator))
            .map(|segment| utf8_percent_encode(segment, NON_ALPHANUMERIC).to_string())
            .collect();
        Ok(Files {
            base: format!("file:///{}", segments.join("/").trim_start_matches('/')),
            folder: may_read.then(|| path.parent().unwrap_or(&path).to_owned()),
            published_at: id.and_then(|id| id.rfind('/').map(|slash| id[..=slash].to_owned())),
            sources: sources.clone(),
            first_failure: Arc::default(),
        })
    }

    /// The address of the root schema.
    pub fn base(&self) -> &str {
        &self.base
    }

    pub fn explain(&self, error: &ReferencingError) -> String {
        match (self.first_failure.get(), error) {
            (Some(failure), _) => failure.clone(),
            (_, ReferencingError::PointerToNowhere { pointer }) => {
                format!("`$ref` points to `#{pointer}`, where there is nothing: correct it, or add the definition")
            }
            _ => format!("a `$ref` cannot be followed ({error}): write it as \"#/$defs/Name\" or \"other.json\""),
        }
    }

    /// Why what a reference led to is no schema.
    pub fn problem_with(&self, target: &Value, reference: &str) -> Option<String> {
        match target {
            Value::Bool(_) | Value::Object(_) => target[UNREAD].as_str().map(str::to_owned),
            _ => Some(format!("`{reference}` is not a schema: point `$ref` to the object that holds the keywords")),
        }
    }

    fn read(&self, uri: &str) -> anyhow::Result<Value> {
        let folder = self.folder.as_ref().context("a `$ref` cannot lead out of a schema that is logged")?;
        let decoded = |text| PathBuf::from(percent_decode_str(text).decode_utf8_lossy().as_ref());
        let beside = self.published_at.as_ref().and_then(|folder| uri.strip_prefix(folder));
        let path = match (uri.strip_prefix(if cfg!(windows) { "file:///" } else { "file://" }), beside) {
            (Some(path), _) if !path.starts_with("//") && decoded(path).is_absolute() => decoded(path),
            (_, Some(relative)) => folder.join(decoded(relative)),
            _ => bail!("tamis does not fetch {uri}: save it beside the schema, and give its file name in `$ref`"),
        };
        let mut document =
            self.sources.read(&path).context("a `$ref` needs a file, sought from the schema's folder")?;
        settle_draft(&mut document);
        Ok(document)
    }
}

impl Retrieve for Files {
    /// Never fails: a failure is better reported when its `$ref` is met, whose line is then known.
    fn retrieve(&self, uri: &Uri<String>) -> Result<Value, Box<dyn std::error::Error + Send + Sync>> {
        Ok(self.read(uri.as_str()).unwrap_or_else(|error| {
            let failure = format!("{error:#}");
            self.first_failure.get_or_init(|| failure.clone());
            json!({UNREAD: failure})
        }))
    }
}

/// The draft of a document. A `$schema` that names none is dropped, so that nothing tries to fetch it.
pub fn settle_draft(document: &mut Value) -> Draft {
    match (Draft::Draft202012.detect(document), document) {
        (Draft::Unknown, Value::Object(object)) => {
            object.shift_remove("$schema");
            Draft::Draft202012
        }
        (draft, _) => draft,
    }
}
