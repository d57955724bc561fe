//! `tamis init`.

use std::path::PathBuf;

use super::options::LogFlags;
use super::{Exit, print};
use crate::draft;

/// Draft a contract and a schema from a log
///
/// The schema is the one in the logged requests, if they have one. Otherwise it is inferred from what
/// the large majority of the answers do. A log of several tasks gets a route for each. No file is ever overwritten.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  tamis init day.jsonl\n  tamis audit day.jsonl")]
pub struct Args {
    /// JSONL, Parquet, CSV or XLSX: a file, a folder, a glob, s3://bucket/prefix, or - for standard input
    #[arg(required = true, value_name = "LOG")]
    logs: Vec<PathBuf>,

    /// Where to write the contract; the schemas go beside it
    #[arg(short, long, value_name = "FILE", default_value = "tamis.toml")]
    output: PathBuf,

    #[command(flatten)]
    log: LogFlags,
}

pub fn run(args: Args) -> anyhow::Result<Exit> {
    print(draft::run(&args.log.resolve().scan(&args.logs, None)?, &args.output)?.as_bytes())?;
    Ok(Exit::Done)
}
