//! Where results go: stdout, report files and row files.

use std::path::PathBuf;

use crate::analysis::Report;
use crate::rows::RowWriter;

/// `-o`, `--format`, `--delimiter`, `--examples` and `--no-text`.
#[derive(clap::Args)]
pub struct ReportOptions {
    /// Keep every piece of response text out of every output
    #[arg(long)]
    pub no_text: bool,
}

/// `--verdicts`, `--rejected` and `--accepted`.
#[derive(clap::Args, Default)]
pub struct RowOptions {}

/// Destinations that have been tried. Dropping them leaves every file as it was.
pub struct Outputs {}

impl Outputs {
    /// Checks every destination before the long run. `inputs` may not be overwritten.
    pub fn prepare(
        report: &ReportOptions,
        rows: &RowOptions,
        by: &[String],
        inputs: &[PathBuf],
    ) -> anyhow::Result<Self> {
        Ok(Outputs {})
    }

    pub fn rows(&mut self) -> Option<&mut RowWriter> {
        None
    }

    /// Puts every file in place and prints the report.
    pub fn finish(self, report: &Report) -> anyhow::Result<()> {
        todo!()
    }
}
