//! The options for reports and rows, and what goes to stdout.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::ensure;

use super::Exit;
use super::console::Pipe;
use crate::analysis::Gate;
use crate::plan::{Finished, OutputOptions};
use crate::report::{Format, Style};
use crate::rows::dialect::Delimiter;
use crate::rows::{Destination, RowFormat, Selection};

#[derive(clap::Args)]
#[command(next_help_heading = "Reports")]
pub struct ReportFlags {
    /// Write a report: .html, .xlsx, .csv, .json, .md or .xml (JUnit). Repeatable
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,

    /// What goes to stdout
    #[arg(long, value_enum, default_value = "table")]
    format: Printed,

    /// What separates CSV cells: ',', ';', '|' or 'tab'. With ';' numbers get decimal commas
    #[arg(long, value_name = "CHAR", default_value = ",", hide_default_value = true)]
    delimiter: Delimiter,

    /// How many rows each table shows, on the terminal and in Markdown; or `all`
    #[arg(long, value_name = "N", value_parser = super::options::top)]
    top: Option<usize>,

    /// Show examples of each failure in the table and in Markdown
    #[arg(long)]
    examples: bool,

    /// Keep every piece of response text out of every output
    #[arg(long)]
    no_text: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Printed {
    Table,
    Json,
    Csv,
    #[value(alias = "md")]
    Markdown,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Rows (.jsonl, .csv, .xlsx, .parquet, or - for JSONL on stdout)")]
pub struct RowFlags {
    /// Write a row for every response
    #[arg(long, value_name = "FILE")]
    verdicts: Option<PathBuf>,

    /// Write the rows that were not accepted
    #[arg(long, value_name = "FILE")]
    rejected: Option<PathBuf>,

    /// Write the rows that were accepted
    #[arg(long, value_name = "FILE")]
    accepted: Option<PathBuf>,

    /// Give the rows a column for this field of the record. Repeatable
    #[arg(long, value_name = "FIELD")]
    pub keep: Vec<String>,
}

impl ReportFlags {
    pub fn resolve(&self) -> OutputOptions {
        OutputOptions { files: self.output.clone(), style: self.style(), no_text: self.no_text }
    }

    fn style(&self) -> Style {
        Style { delimiter: self.delimiter, examples: self.examples, top: self.top }
    }

    pub fn print(&self, finished: &Finished) -> anyhow::Result<Exit> {
        self.print_to(finished, anstream::stdout())
    }

    /// Prints the report, a table to `screen`. An input that was not read to its end is trouble, whatever the gate says.
    pub fn print_to(&self, finished: &Finished, screen: impl Write) -> anyhow::Result<Exit> {
        let is_incomplete = finished.incomplete().map(super::error).count() > 0;
        let (format, out): (_, Box<dyn Write>) = match self.format {
            Printed::Table => (Format::Table, Box::new(screen)),
            Printed::Json => (Format::Json, Box::new(io::stdout())),
            Printed::Csv => (Format::Csv, Box::new(io::stdout())),
            Printed::Markdown => (Format::Markdown, Box::new(io::stdout())),
        };
        format.warnings(&finished.report).into_iter().for_each(super::warn);
        let mut out = BufWriter::with_capacity(64 << 10, Pipe(out));
        format.write(&finished.report, self.style(), &mut out)?;
        out.flush()?;
        Ok(match finished.gate {
            _ if is_incomplete => Exit::Trouble,
            None | Some(Gate::Passed) => Exit::Done,
            Some(Gate::Failed) => Exit::Failed,
            Some(Gate::Inconclusive) => Exit::Inconclusive,
        })
    }
}

impl RowFlags {
    pub fn resolve(&self, report: &ReportFlags) -> anyhow::Result<Vec<(Selection, Destination)>> {
        let named = [
            (Selection::All, &self.verdicts),
            (Selection::Rejected, &self.rejected),
            (Selection::Accepted, &self.accepted),
        ];
        let mut stdout_is_free = report.format == Printed::Table;
        let destination = |(selection, path): (Selection, PathBuf)| {
            if path != Path::new("-") {
                return Ok((selection, Destination::File(path)));
            }
            ensure!(std::mem::take(&mut stdout_is_free), "two outputs would go to stdout: send one of them to a file");
            Ok((selection, Destination::Stream(Box::new(Pipe(io::stdout())), RowFormat::Jsonl)))
        };
        named.into_iter().filter_map(|(selection, path)| Some((selection, path.clone()?))).map(destination).collect()
    }
}
