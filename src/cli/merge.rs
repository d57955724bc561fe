//! `tamis merge`.

use std::path::PathBuf;

use super::output::ReportFlags;
use super::{Exit, options};
use crate::plan::Merge;

/// Add up saved JSON reports, or render one again in another format
#[derive(clap::Args)]
#[command(after_help = "Examples:
  tamis merge monday.json tuesday.json -o week.json -o week.html
  tamis merge week.json -o week.xlsx

The reports must share their contract, --by and filters, and no log may be in two of them.")]
pub struct Args {
    /// A report saved with `tamis audit -o REPORT.json`, or - for standard input
    #[arg(required = true, value_name = "REPORT")]
    reports: Vec<PathBuf>,

    /// Exit with 1 unless at least this share of the responses is accepted, such as 0.95 or 95%
    #[arg(long, value_name = "RATE", value_parser = options::rate)]
    min_acceptance: Option<f64>,

    /// Leave provider errors out of the gates, instead of counting them against passing
    #[arg(long)]
    allow_provider_errors: bool,

    #[command(flatten)]
    report: ReportFlags,
}

pub fn run(args: Args) -> anyhow::Result<Exit> {
    let merge = Merge {
        min_acceptance: args.min_acceptance,
        allow_provider_errors: args.allow_provider_errors,
        output: args.report.resolve(),
        ..Merge::new(args.reports)
    };
    let finished = merge.execute()?;
    let exit = args.report.print(&finished)?;
    finished.report.shards_sentence().into_iter().for_each(super::note);
    Ok(exit)
}
