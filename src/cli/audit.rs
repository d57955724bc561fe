//! `tamis audit`.

use std::path::PathBuf;

use super::Exit;
use super::inputs::Inputs;
use super::options::{self, ContractOptions, LogOptions, TrackingOptions};
use super::output::{Outputs, ReportOptions, RowOptions};
use crate::analysis::{Audit, Report};
use crate::contract::Contract;
use crate::input::Shard;
use crate::pipeline::{self, Scan};
use crate::rows::RowWriter;
use crate::tally::Tracking;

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
    contract: ContractOptions,

    #[command(flatten)]
    tracking: TrackingOptions,

    /// Exit with 1 unless at least this share of the responses is accepted, such as 0.95 or 95%
    #[arg(long, value_name = "RATE", value_parser = options::rate)]
    min_acceptance: Option<f64>,

    /// Audit only part I of N equal parts of the logs, from 1/N to N/N; `tamis merge` adds their reports up
    #[arg(long, value_name = "I/N", conflicts_with_all = ["request_id", "min_acceptance"])]
    shard: Option<Shard>,

    #[command(flatten)]
    report: ReportOptions,

    #[command(flatten)]
    rows: RowOptions,

    #[command(flatten)]
    log: LogOptions,
}

pub fn run(args: Args) -> anyhow::Result<Exit> {
    let contract = args.contract.load()?;
    let mut scan = args.log.resolve(&args.logs, Some(&contract))?;
    let tracking = args.tracking.resolve(args.report.no_text);
    let inputs = Inputs { scans: vec![&scan], files: contract.files() };
    let mut outputs = Outputs::prepare(&args.report, &args.rows, tracking.by.clone(), &inputs)?;
    args.shard.map_or(Ok(()), |shard| scan.narrow(shard))?;

    let mut report = Report::new(logs(&scan, &contract, tracking, outputs.rows())?)?;
    let gate = args.min_acceptance.map(|rate| report.gate_acceptance(rate));
    outputs.finish(&report)?;
    Ok(Exit::after(&report, gate))
}

/// Audits the logs of `scan`, and tells stderr of each that was not read to its end.
pub fn logs(
    scan: &Scan,
    contract: &Contract,
    tracking: Tracking,
    rows: Option<&mut RowWriter>,
) -> anyhow::Result<Audit> {
    let audit = pipeline::audit(scan, contract, tracking, rows)?;
    audit.inputs.iter().filter_map(|input| input.ensure_whole().err()).for_each(super::error);
    scan.reader.fruitless_paths().for_each(super::warn);
    Ok(audit)
}
