//! `tamis merge`.

use std::path::{Path, PathBuf};

use anyhow::Context;

use super::Exit;
use super::inputs::Inputs;
use super::options;
use super::output::{Outputs, ReportOptions, RowOptions};
use crate::analysis::Saved;
use crate::text;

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

    #[command(flatten)]
    report: ReportOptions,
}

pub fn run(args: Args) -> anyhow::Result<Exit> {
    let inputs = Inputs { scans: Vec::new(), files: &args.reports };
    let outputs = Outputs::prepare(&args.report, &RowOptions::default(), Vec::new(), &inputs)?;
    let mut report = sum(&args.reports, args.report.no_text)?.into_report()?;
    if let Some(rate) = args.min_acceptance {
        report.gate_acceptance(rate);
    }
    let gate = args.min_acceptance.and(report.gate.as_ref());
    outputs.finish(&report)?;
    report.shards_sentence().into_iter().for_each(super::note);
    Ok(Exit::after(&report, gate.map(|gate| gate.outcome)))
}

/// Reads the reports one at a time, and adds them up.
pub fn sum(paths: &[PathBuf], no_text: bool) -> anyhow::Result<Saved> {
    let mut sum = Saved::sum(paths.iter().map(|path| Ok((path.display().to_string(), load(path)?))))?;
    if no_text {
        sum.forget_text();
    }
    Ok(sum)
}

fn load(path: &Path) -> anyhow::Result<Saved> {
    let text = if path == Path::new("-") { text::read(std::io::stdin())? } else { text::read_file(path)? };
    Saved::parse(&text).with_context(|| format!("cannot use {}", path.display()))
}
