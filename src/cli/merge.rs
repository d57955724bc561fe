//! `tamis merge`.

use std::path::PathBuf;

use super::Exit;
use super::options::MinimumFlags;
use super::output::ReportFlags;
use crate::plan::Merge;

/// Add up saved JSON reports, or render one again in another format
#[derive(clap::Args)]
#[command(after_help = "Examples:
  tamis merge monday.json tuesday.json -o week.json -o week.html
  tamis merge week.json -o week.xlsx

The reports must share their contract, --by and filters, and no record may count in two of them.")]
pub struct Args {
    /// A report saved with `tamis audit -o REPORT.json`, or - for standard input
    #[arg(required = true, value_name = "REPORT")]
    reports: Vec<PathBuf>,

    #[command(flatten)]
    gate: MinimumFlags,

    #[command(flatten)]
    report: ReportFlags,
}

pub fn run(args: Args) -> anyhow::Result<Exit> {
    let merge = Merge {
        min_acceptance: args.gate.min_acceptance,
        allow_provider_errors: args.gate.allow_provider_errors,
        output: args.report.resolve(),
        ..Merge::new(args.reports)
    };
    let finished = merge.execute()?;
    let exit = args.report.print(&finished)?;
    finished.report.shards_sentence().into_iter().for_each(super::note);
    Ok(exit)
}
