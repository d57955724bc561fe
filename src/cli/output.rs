//! Where results go: stdout, report files and row files.

use std::io::Write;
use std::path::PathBuf;
use std::thread;

use super::inputs::Inputs;
use super::quoting;
use crate::analysis::Report;
use crate::report::{Format, Style};
use crate::rows::dialect::{BOM, Delimiter};
use crate::rows::{RowFiles, RowWriter};
use crate::staged::{self, Staged};
use crate::tally::Aside;

#[derive(clap::Args)]
#[command(next_help_heading = "Reports")]
pub struct ReportOptions {
    /// Write a report: .html, .xlsx, .csv, .json, .md or .xml (JUnit). Repeatable
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,

    /// What goes to stdout
    #[arg(long, value_enum, default_value = "table")]
    format: Printed,

    /// What separates CSV cells: ',', ';', '|' or 'tab'. With ';' numbers get decimal commas
    #[arg(long, value_name = "CHAR", default_value = ",", hide_default_value = true)]
    delimiter: Delimiter,

    /// Show examples of each failure in the table and in Markdown
    #[arg(long)]
    examples: bool,

    /// Keep every piece of response text out of every output
    #[arg(long)]
    pub no_text: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Printed {
    Table,
    Json,
    Csv,
    #[value(alias = "md")]
    Markdown,
}

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Rows (.jsonl, .csv or .parquet, in input order)")]
pub struct RowOptions {
    /// Write a row for every response
    #[arg(long, value_name = "FILE")]
    verdicts: Option<PathBuf>,

    /// Write the rows that were not accepted
    #[arg(long, value_name = "FILE")]
    rejected: Option<PathBuf>,

    /// Write the rows that were accepted
    #[arg(long, value_name = "FILE")]
    accepted: Option<PathBuf>,
}

/// Destinations that have been tried. Dropping them leaves every file as it was.
pub struct Outputs {
    printed: Format,
    style: Style,
    reports: Vec<(Format, Staged)>,
    rows: Option<RowWriter>,
    /// Under `--no-text`, the fields whose values are shown.
    guarded: Option<Vec<String>>,
}

impl Outputs {
    /// Checks every destination before the long run. `shown` are the fields whose values the
    /// outputs hold; rows get a column for each.
    pub fn prepare(
        report: &ReportOptions,
        rows: &RowOptions,
        shown: Vec<String>,
        inputs: &Inputs<'_>,
    ) -> anyhow::Result<Self> {
        if report.no_text {
            quoting::refuse(&shown, &[])?;
        }
        let files = RowFiles {
            verdicts: rows.verdicts.clone(),
            rejected: rows.rejected.clone(),
            accepted: rows.accepted.clone(),
        };
        inputs.protect(&report.output.iter().map(PathBuf::as_path).chain(files.paths()).collect::<Vec<_>>())?;
        let reports = report.output.iter().map(|path| Ok((Format::of(path)?, Staged::create(path)?)));
        Ok(Outputs {
            printed: match report.format {
                Printed::Table => Format::Table,
                Printed::Json => Format::Json,
                Printed::Csv => Format::Csv,
                Printed::Markdown => Format::Markdown,
            },
            style: Style { delimiter: report.delimiter, examples: report.examples },
            reports: reports.collect::<anyhow::Result<_>>()?,
            rows: (files.paths().next())
                .map(|_| RowWriter::create(&files, &shown, report.delimiter, report.no_text))
                .transpose()?,
            guarded: report.no_text.then_some(shown),
        })
    }

    pub fn rows(&mut self) -> Option<&mut RowWriter> {
        self.rows.as_mut()
    }

    /// Puts every file in place and prints the report.
    pub fn finish(self, report: &Report) -> anyhow::Result<()> {
        if let Some(shown) = &self.guarded {
            quoting::refuse(shown.iter().chain(&report.by), &report.layouts)?;
        }
        let mut files = self.rows.map(RowWriter::finish).transpose()?.unwrap_or_default();
        let style = self.style;
        // With thousands of groups, JSON, CSV and XLSX each take long enough to be worth a thread.
        let printed = thread::scope(|scope| {
            let writers =
                self.reports.into_iter().map(|(format, file)| scope.spawn(move || write(report, format, style, file)));
            let writers: Vec<_> = writers.collect();
            let printed = self.printed.render(report, style);
            for writer in writers {
                files.push(writer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
            }
            printed
        })?;
        staged::commit(files)?;
        match self.printed {
            Format::Table => super::print_styled(&printed),
            Format::Markdown => super::print(&printed),
            // What a program reads, its user does not.
            _ => {
                report.set_aside_sentence(Aside::Unreadable).into_iter().for_each(super::warn);
                super::print(&printed)
            }
        }
    }
}

fn write(report: &Report, format: Format, style: Style, mut file: Staged) -> anyhow::Result<Staged> {
    if format == Format::Csv {
        file.write_all(BOM.as_bytes())?;
    }
    file.write_all(&format.render(report, style)?)?;
    Ok(file)
}
