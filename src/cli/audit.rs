//! `tamis audit`.

use std::path::PathBuf;

use super::Exit;
use super::options::{self, ContractFlags, LogFlags, TrackingFlags};
use super::output::{ReportFlags, RowFlags};
use crate::input::Shard;
use crate::plan::Audit;
use crate::rows::Destination;

/// Judge every answer in some logs, and report what failed and where
#[derive(clap::Args)]
#[command(after_help = "Examples:
  tamis audit day.jsonl -c order.toml
  tamis audit logs/ --by model --by hour -o report.xlsx --rejected rejected.jsonl
  tamis audit 'logs/*.parquet' --since 2026-10-21 --min-acceptance 0.95

Exit status: 0 done, 1 the gate failed, 2 trouble, 3 the gate is inconclusive.")]
pub struct Args {
    /// JSONL or Parquet: a file, a folder, a glob, s3://bucket/prefix, or - for standard input
    #[arg(required = true, value_name = "LOG")]
    logs: Vec<PathBuf>,

    #[command(flatten)]
    contract: ContractFlags,

    #[command(flatten)]
    tracking: TrackingFlags,

    /// Find the record fields in which each large failure concentrates: who is hit, and since when
    #[arg(long)]
    why: bool,

    /// Exit with 1 unless at least this share of the responses is accepted, such as 0.95 or 95%
    #[arg(long, value_name = "RATE", value_parser = options::rate)]
    min_acceptance: Option<f64>,

    /// Leave provider errors out of the gates, instead of counting them against passing
    #[arg(long)]
    allow_provider_errors: bool,

    /// Audit only part I of N equal parts of the logs, from 1/N to N/N; `tamis merge` adds their reports up
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,

    #[command(flatten)]
    report: ReportFlags,

    #[command(flatten)]
    rows: RowFlags,

    #[command(flatten)]
    log: LogFlags,
}

pub fn run(args: Args) -> anyhow::Result<Exit> {
    let audit = Audit {
        read: args.log.resolve(),
        attempts: args.tracking.attempts(),
        by: args.tracking.by,
        sum: args.tracking.sum,
        min_acceptance: args.min_acceptance,
        allow_provider_errors: args.allow_provider_errors,
        why: args.why,
        shard: args.shard,
        output: args.report.resolve(),
        rows: args.rows.resolve(&args.report)?,
        keep: args.rows.keep,
        ..Audit::new(args.logs)
    };
    let rows_take_stdout = audit.rows.iter().any(|(_, to)| matches!(to, Destination::Stream(..)));
    let finished = audit.execute(&args.contract.load()?)?;
    if rows_take_stdout { args.report.print_to(&finished, anstream::stderr()) } else { args.report.print(&finished) }
}
