//! One row for each response, streamed in input order. Workers encode their blocks; one writer appends them.

mod batch;
mod column;
mod csv;
pub mod dialect;
mod encoder;
mod jsonl;
mod parquet;
mod row;
mod writer;
pub mod xlsx;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::bail;
use arrow::array::RecordBatch;

pub use self::column::unused_names;
use self::dialect::Delimiter;
pub use self::encoder::{RowBlock, RowEncoder};
pub use self::row::Row;
pub use self::writer::RowWriter;

/// Which rows a destination gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Selection {
    All,
    /// Records with no response too, so that this and `Accepted` make up `All`.
    Rejected,
    Accepted,
}

impl Selection {
    fn takes(self, accepted: bool) -> bool {
        self != if accepted { Selection::Rejected } else { Selection::Accepted }
    }
}

pub enum Destination {
    /// In the format that its name asks for. It appears whole or not at all.
    File(PathBuf),
    Stream(Box<dyn Write + Send>, RowFormat),
    /// Is given the rows in batches. The first has no row, so that the columns are known in any case.
    Batches(Box<dyn FnMut(RecordBatch) + Send>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowFormat {
    Jsonl,
    Csv,
    Parquet,
    Xlsx,
}

impl RowFormat {
    fn of(path: &Path) -> anyhow::Result<Self> {
        Ok(match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("jsonl" | "ndjson") => RowFormat::Jsonl,
            Some("csv") => RowFormat::Csv,
            Some("parquet") => RowFormat::Parquet,
            Some("xlsx") => RowFormat::Xlsx,
            _ => bail!("cannot tell the format of {}; end its name in .jsonl, .csv, .xlsx or .parquet", path.display()),
        })
    }
}

/// What rows hold, in every destination.
#[derive(Clone, Debug, Default)]
pub struct RowStyle {
    /// The fields that make the groups.
    pub by: Vec<String>,
    /// Fields of the record that rows carry along.
    pub keep: Vec<String>,
    /// Whether the contract has routes, and so rows a column for them.
    pub routed: bool,
    pub delimiter: Delimiter,
    /// Keep out whatever the model wrote.
    pub no_text: bool,
}
