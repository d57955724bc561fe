//! One file for each format, each a plain rendering of one `Report`.

mod csv;
mod html;
mod junit;
mod markdown;
mod scale;
mod tables;
mod terminal;
mod xlsx;

use std::io::{self, Write};
use std::path::Path;

use anyhow::bail;

use crate::analysis::Report;
use crate::rows::dialect::Delimiter;
use crate::tally::NoResponse;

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
    /// The rows of each table on a terminal or in Markdown, if not the usual number.
    pub top: Option<usize>,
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

    /// The notes that this format has no place for, so that they go to standard error.
    pub fn warnings(self, report: &Report) -> Vec<String> {
        let notes: Vec<_> = match self {
            Format::Csv => report.sum_sentences(|sum| sum.missing > 0).chain(report.qualifications()).collect(),
            Format::Json => report.left_out_sentence(&[NoResponse::Unreadable]).into_iter().collect(),
            _ => return Vec::new(),
        };
        report.misreading_question().into_iter().chain(notes).collect()
    }

    /// The formats that have no cap, JSON and CSV, are written as they are made, so `out` should be buffered.
    pub fn write(self, report: &Report, style: Style, out: &mut dyn Write) -> io::Result<()> {
        match self {
            Format::Table => out.write_all(terminal::render(report, style).as_bytes()),
            Format::Json => {
                serde_json::to_writer_pretty(&mut *out, report)?;
                out.write_all(b"\n")
            }
            Format::Csv => csv::write(report, style, out),
            Format::Markdown => out.write_all(markdown::render(report, style).as_bytes()),
            Format::Html => out.write_all(html::render(report).as_bytes()),
            Format::Xlsx => out.write_all(&xlsx::render(report).map_err(io::Error::other)?),
            Format::Junit => out.write_all(junit::render(report).as_bytes()),
        }
    }
}

/// What "accepted" leaves open, as a sentence.
fn caveat(report: &Report) -> String {
    format!("Accepted does not mean true: {}.", report.caveat())
}

/// Renders with up to `rows` rows a table, and with fewer until the result is under `bytes`.
fn fitted(rows: usize, bytes: usize, render: impl Fn(usize) -> String) -> String {
    // More rows than this never fit, and each try takes time.
    let mut rows = rows.min(2_000);
    loop {
        let text = render(rows);
        if text.len() < bytes || rows <= 1 {
            return text;
        }
        rows = rows.div_ceil(3);
    }
}
