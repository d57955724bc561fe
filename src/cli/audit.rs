//! `tamis audit`.

use std::path::PathBuf;

use super::Exit;
use super::options::{ContractFlags, CountFlags, LogFlags, MinimumFlags};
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
    /// JSONL, Parquet, CSV or XLSX: a file, a folder, a glob, s3://bucket/prefix, or - for standard input
    #[arg(required = true, value_name = "LOG")]
    logs: Vec<PathBuf>,

    #[command(flatten)]
    contract: ContractFlags,

    #[command(flatten)]
    count: CountFlags,

    /// Find the record fields in which each large failure concentrates: who is hit, and since when
    #[arg(long)]
    why: bool,

    #[command(flatten)]
    gate: MinimumFlags,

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
        count: args.count.resolve(),
        min_acceptance: args.gate.min_acceptance,
        allow_provider_errors: args.gate.allow_provider_errors,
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
