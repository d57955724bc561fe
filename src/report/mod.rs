//! One file for each format, each a plain rendering of one `Report`.

use std::path::Path;

use anyhow::bail;

use crate::analysis::Report;
use crate::rows::{self, dialect::Delimiter};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Table,
    Json,
    Csv,
    Markdown,
    Html,
    Xlsx,
    Junit,
}

/// Choices that change how a report looks, never what it says.
#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    pub delimiter: Delimiter,
    /// Show examples even in the formats that are meant to be short.
    pub examples: bool,
}

impl Format {
    /// The format that a file's name asks for.
    pub fn of(path: &Path) -> anyhow::Result<Format> {
        let name = path.display();
        Ok(match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("json") => Format::Json,
            Some("csv") => Format::Csv,
            Some("md" | "markdown") => Format::Markdown,
            Some("html" | "htm") => Format::Html,
            Some("xlsx") => Format::Xlsx,
            Some("xml") => Format::Junit,
            Some("jsonl" | "parquet") => {
                bail!("{name} is no format for a report; for one row per response use `tamis audit --verdicts {name}`")
            }
            _ if path == Path::new("-") => bail!("-o names a file; choose what goes to stdout with --format"),
            _ => bail!("cannot tell the format of {name}; end its name in .json, .csv, .xlsx, .html, .md or .xml"),
        })
    }

    pub fn render(self, report: &Report, style: Style) -> anyhow::Result<Vec<u8>> {
        let mut out = Vec::new();
        match self {
            // Format::Table => out = terminal::render(report, style.examples).into(),
            // Format::Json => json::render(report, &mut out)?,
            _ => todo!(),
        }
        Ok(out)
    }
}

/// Whether a file that begins with `head`, its first 4 KiB, is a report or rows that tamis wrote.
/// An empty file may be: it is what `--rejected` leaves when all is well.
pub fn is_our_output(head: &[u8]) -> bool {
    let head = String::from_utf8_lossy(head);
    let squeezed: String = head.chars().filter(|c| !c.is_whitespace()).take(64).collect();
    let is_json = squeezed.starts_with("{\"format\":") && squeezed.contains(",\"complete\":");
    head.is_empty() || is_json || rows::recognises(&head)
}
