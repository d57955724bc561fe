//! The options for reports and rows, and what goes to stdout.

use std::path::PathBuf;

use super::Exit;
use crate::analysis::Gate;
use crate::plan::{Finished, OutputOptions};
use crate::report::{Format, Style};
use crate::rows::RowFiles;
use crate::rows::dialect::Delimiter;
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
    no_text: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Printed {
    Table,
    Json,
    Csv,
    #[value(alias = "md")]
    Markdown,
}

#[derive(clap::Args)]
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

impl ReportOptions {
    pub fn resolve(&self) -> OutputOptions {
        OutputOptions { files: self.output.clone(), style: self.style(), no_text: self.no_text }
    }

    fn style(&self) -> Style {
        Style { delimiter: self.delimiter, examples: self.examples }
    }

    /// Prints the report. An input that was not read to its end is trouble, whatever the gate says.
    pub fn print(&self, finished: &Finished) -> anyhow::Result<Exit> {
        let is_incomplete = finished.incomplete().map(super::error).count() > 0;
        let render = |format: Format| format.render(&finished.report, self.style());
        // Nobody may ever look inside a report that goes to another program.
        if matches!(self.format, Printed::Json | Printed::Csv) {
            finished.report.set_aside_sentence(Aside::Unreadable).into_iter().for_each(super::warn);
        }
        match self.format {
            Printed::Table => super::print_styled(&render(Format::Table)?),
            Printed::Json => super::print(&render(Format::Json)?),
            Printed::Csv => super::print(&render(Format::Csv)?),
            Printed::Markdown => super::print(&render(Format::Markdown)?),
        }?;
        Ok(match finished.gate {
            _ if is_incomplete => Exit::Trouble,
            None | Some(Gate::Passed) => Exit::Done,
            Some(Gate::Failed) => Exit::Failed,
            Some(Gate::Inconclusive) => Exit::Inconclusive,
        })
    }
}

impl RowOptions {
    pub fn resolve(self) -> RowFiles {
        RowFiles { verdicts: self.verdicts, rejected: self.rejected, accepted: self.accepted }
    }
}
