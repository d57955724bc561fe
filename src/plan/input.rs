//! Where a log or a saved report comes from.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

use anyhow::bail;
use arrow::array::{RecordBatch, RecordBatchReader};
use arrow::datatypes::SchemaRef;

use crate::input::{Ours, Source};

/// A log or a saved report. Anything that names a path converts into one.
///
/// ```
/// let contract = tamis::Contract::from_schema(r#"{"type": "integer"}"#)?;
/// let log = tamis::Input::bytes("today", "{\"response\": \"1\"}\n{\"response\": \"one\"}\n");
/// assert_eq!(tamis::Audit::new([log]).run(&contract)?.accepted, 1);
/// # Ok::<(), tamis::Error>(())
/// ```
pub struct Input(pub(super) InputKind);

pub(super) enum InputKind {
    Path(PathBuf),
    Log(Source),
    Report { name: String, json: String },
}

/// A file, a folder, a glob, `s3://bucket/prefix`, or `-` for standard input.
impl<P: AsRef<Path>> From<P> for Input {
    fn from(path: P) -> Self {
        Input(InputKind::Path(path.as_ref().to_owned()))
    }
}

impl Input {
    /// A log in memory, in any format that a file may have. Reports call it `name`.
    pub fn bytes(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Input(InputKind::Log(Source::memory(name, bytes.into())))
    }

    /// A log that is read once, as a pipe is.
    pub fn reader(name: impl Into<String>, reader: impl Read + Send + 'static) -> Self {
        Input(InputKind::Log(Source::reader(name, reader)))
    }

    /// Arrow batches, each row of which is a record. They are read once, and their text is not copied.
    pub fn batches(name: impl Into<String>, batches: impl RecordBatchReader + Send + 'static) -> Self {
        Input(InputKind::Log(Source::batches(name, batches)))
    }

    /// Arrow batches in memory. Unlike a stream they can be read twice, which retries and exact slices need.
    pub fn table(name: impl Into<String>, schema: SchemaRef, batches: Vec<RecordBatch>) -> Self {
        Input(InputKind::Log(Source::table(name, schema, batches)))
    }

    /// A saved report, such as [`Report::json`](crate::Report::json) gives.
    pub fn report(name: impl Into<String>, json: impl Into<String>) -> Self {
        Input(InputKind::Report { name: name.into(), json: json.into() })
    }

    pub(super) fn name(&self) -> String {
        match &self.0 {
            InputKind::Path(path) => path.display().to_string(),
            InputKind::Log(Source { name, .. }) | InputKind::Report { name, .. } => name.clone(),
        }
    }

    pub(super) fn path(&self) -> Option<&Path> {
        if let InputKind::Path(path) = &self.0 { Some(path) } else { None }
    }

    pub(super) fn is_saved_report(&self) -> bool {
        matches!(self.0, InputKind::Report { .. }) || self.path().and_then(Ours::of) == Some(Ours::SavedReport)
    }

    pub(super) fn open_report(self) -> anyhow::Result<Box<dyn Read>> {
        Ok(match self.0 {
            InputKind::Path(path) if path == Path::new("-") => Box::new(io::stdin()),
            InputKind::Path(path) if path.is_dir() => {
                bail!("it is a folder: name the reports in it, as in {}", path.join("*.json").display())
            }
            InputKind::Path(path) if !path.exists() && path.to_string_lossy().contains('*') => {
                bail!("a pattern is not expanded for reports: leave out the quotes, so that the shell expands it")
            }
            InputKind::Path(path) => Box::new(File::open(path)?),
            InputKind::Report { json, .. } => Box::new(Cursor::new(json)),
            InputKind::Log(_) => bail!("it is a log: audit it first"),
        })
    }
}
