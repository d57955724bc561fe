//! `tamis retry`.

use std::path::PathBuf;

use super::Exit;
use super::options::{ContractFlags, LogFlags};
use crate::retry::{self, Options};

/// Write batch requests that ask again for the rejected responses
///
/// Each is the original request, then the rejected answer, then what is wrong with it. They are
/// written for OpenAI's Batch API or Anthropic's Message Batches; tamis itself calls no model.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  tamis retry day.jsonl -c order.toml -o retry-1.jsonl
  tamis retry day.jsonl results-1.jsonl --requests retry-1.jsonl -c order.toml -o retry-2.jsonl
  tamis audit day.jsonl results-1.jsonl results-2.jsonl -c order.toml")]
pub struct Args {
    /// JSONL, Parquet, CSV or XLSX: a file, a folder, a glob, s3://bucket/prefix, or - for standard input
    #[arg(required = true, value_name = "LOG")]
    logs: Vec<PathBuf>,

    #[command(flatten)]
    contract: ContractFlags,

    /// The JSONL file of requests to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,

    /// The batch input file that the logs are the results of, joined by custom_id; repeatable
    #[arg(long, value_name = "FILE")]
    requests: Vec<PathBuf>,

    /// The field that names a request, if your application retries too; only unresolved ones are asked again
    #[arg(long, value_name = "FIELD", requires = "attempt")]
    request_id: Option<String>,

    /// The field that numbers a request's attempts
    #[arg(long, value_name = "FIELD", requires = "request_id")]
    attempt: Option<String>,

    /// Give up on a request after this many attempts, the first included
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..=99))]
    max_attempts: u32,

    /// Also copy this parameter, which OpenAI's or Anthropic's API lacks and your server takes; repeatable
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    allow_parameter: Vec<String>,

    /// Write one file for each batch that the provider takes: FILE.1.jsonl, FILE.2.jsonl and so on
    #[arg(long)]
    split: bool,

    #[command(flatten)]
    reading: LogFlags,
}

pub fn run(args: Args) -> anyhow::Result<Exit> {
    let Args { logs, contract, output, requests, request_id, attempt, max_attempts, allow_parameter, split, reading } =
        args;
    let contract = contract.load()?;
    let options =
        Options { output, requests, numbering: request_id.zip(attempt), max_attempts, allow_parameter, split };
    let summary = retry::run(reading.resolve().scan(&logs, Some(&contract))?, &contract, &options)?;
    super::print(summary.to_string().as_bytes())?;
    Ok(Exit::Done)
}
