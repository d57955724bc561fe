//! `tamis compare`.

use std::path::PathBuf;

use super::Exit;
use super::options::{self, ContractFlags, CountFlags, LogFlags};
use super::output::ReportFlags;
use crate::plan::Compare;

/// Tell whether one version is better than another, and why
#[derive(clap::Args)]
#[command(after_help = "Examples:
  tamis compare day.jsonl --by prompt_version --stratify source
  tamis compare old.jsonl new.jsonl --pair input_id --margin 1%
  tamis compare last-week.json this-week.json -o comparison.html

Exit status: 0 done, 1 the gate failed, 2 trouble, 3 the gate is inconclusive.")]
#[command(mut_arg("by", |by| by.help("The field that holds the version: a path in the record, a Hive folder, or model, file or day")))]
pub struct Args {
    /// With --by, logs or saved JSON reports that hold the versions. Without, the old one and the new one
    #[arg(required = true, value_name = "LOG")]
    logs: Vec<PathBuf>,

    #[command(flatten)]
    contract: ContractFlags,

    #[command(flatten)]
    count: CountFlags,

    /// The version to compare the others with [default: the first, v2 before v10]
    #[arg(long, value_name = "VALUE")]
    baseline: Option<String>,

    /// The versions ran on the same inputs, which this field names
    #[arg(long, value_name = "FIELD")]
    pair: Option<String>,

    /// Compare like for like within each value of this field, in case the traffic differs
    #[arg(long, value_name = "FIELD")]
    stratify: Option<String>,

    /// Find the record fields in which each failure that grew concentrates
    #[arg(long)]
    why: bool,

    /// Exit with 0 only if the failure rate has clearly risen by less than this, such as 0.01 or 1%
    #[arg(long, value_name = "RATE", value_parser = options::rate)]
    margin: Option<f64>,

    /// Exit with 1 if any one failure, or kind of failed call, has grown by more than chance
    #[arg(long)]
    no_regression: bool,

    /// Leave provider errors out of the gates, instead of counting them against passing
    #[arg(long)]
    allow_provider_errors: bool,

    #[command(flatten)]
    report: ReportFlags,

    #[command(flatten)]
    log: LogFlags,
}

pub fn run(args: Args) -> anyhow::Result<Exit> {
    let compare = Compare {
        read: args.log.resolve(),
        count: args.count.resolve(),
        baseline: args.baseline,
        pair: args.pair,
        stratify: args.stratify,
        why: args.why,
        margin: args.margin,
        no_regression: args.no_regression,
        allow_provider_errors: args.allow_provider_errors,
        output: args.report.resolve(),
        ..Compare::new(args.logs)
    };
    let contract = (args.contract.is_given() || compare.reads_a_log()).then(|| args.contract.load()).transpose()?;
    args.report.print(&compare.execute(contract.as_ref())?)
}
