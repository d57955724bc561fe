//! Options that several commands share.

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::monitor::Terminal;
use crate::contract::Contract;
use crate::plan::{Attempts, ContractOptions, CountOptions, ReadOptions};

/// The contract, and what is added to it.
#[derive(clap::Args)]
pub struct ContractFlags {
    /// A TOML contract or a bare schema file [default: ./tamis.toml, else syntax alone]
    #[arg(short, long, value_name = "FILE")]
    contract: Option<PathBuf>,

    /// Accept answers in spite of an error that your application copes with, such as code_fence
    #[arg(long, value_name = "ERROR", value_delimiter = ',')]
    tolerate: Vec<String>,

    /// Judge each answer by the schema or tools that its own record holds here, such as `request`
    #[arg(long, value_name = "PATH")]
    schema_at: Option<String>,
}

impl ContractFlags {
    /// The named contract, else ./tamis.toml, else syntax alone.
    pub fn load(&self) -> anyhow::Result<Contract> {
        let options = ContractOptions { tolerate: self.tolerate.clone(), schema_at: self.schema_at.clone() };
        Ok(options.apply(|tolerate| match contract_path(self.contract.as_deref()) {
            Some(path) => Contract::load(path, tolerate),
            None => Ok(Contract::syntax_only(tolerate)),
        })?)
    }

    pub fn is_given(&self) -> bool {
        self.contract.is_some() || self.schema_at.is_some() || !self.tolerate.is_empty()
    }
}

/// The named contract, else ./tamis.toml if there is one.
pub fn contract_path(named: Option<&Path>) -> Option<&Path> {
    named.or_else(|| Some(Path::new("tamis.toml")).filter(|default| default.exists()))
}

/// How logs are read and filtered.
#[derive(clap::Args)]
#[command(next_help_heading = "Reading")]
pub struct LogFlags {
    /// Where the answer is, if the layout is not recognised; '$' if each line or row is the answer
    #[arg(long, value_name = "PATH")]
    response: Option<String>,

    /// Where a record's id is
    #[arg(long, value_name = "PATH")]
    id: Option<String>,

    /// Where a record's time is
    #[arg(long, value_name = "PATH")]
    time: Option<String>,

    /// Where a record's finish reason is
    #[arg(long, value_name = "PATH")]
    finish: Option<String>,

    /// Where a call's error is
    #[arg(long, value_name = "PATH")]
    error: Option<String>,

    /// Where the records are in each JSON value, such as jsonPayload or 'samples[*]'
    #[arg(long, value_name = "PATH")]
    records: Option<String>,

    /// The value at --response is the answer, even if it looks like a provider's body
    #[arg(long)]
    verbatim: bool,

    /// Keep only the records for which this holds, such as "record.env == 'prod'"
    #[arg(long = "where", value_name = "EXPR")]
    condition: Option<String>,

    /// Keep only the records at or after this time (UTC unless it has an offset), such as 2026-10-21, yesterday or 24h
    #[arg(long, value_name = "TIME")]
    since: Option<String>,

    /// Keep only the records before this time
    #[arg(long, value_name = "TIME")]
    until: Option<String>,

    /// Threads; no output depends on it [default: one for each core]
    #[arg(short = 'j', long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

impl LogFlags {
    pub fn resolve(self) -> ReadOptions {
        ReadOptions {
            response: self.response,
            id: self.id,
            time: self.time,
            finish: self.finish,
            error: self.error,
            records: self.records,
            verbatim: self.verbatim,
            filter: self.condition,
            since: self.since,
            until: self.until,
            threads: self.threads.and_then(|threads| NonZero::new(threads.into())),
            monitor: Some(Arc::new(Terminal::new())),
        }
    }
}

/// What is counted apart.
#[derive(clap::Args)]
pub struct CountFlags {
    /// Group by a path in the record, a Hive folder, or route, model, tool, finish, file, hour or day
    #[arg(long, value_name = "FIELD")]
    by: Vec<String>,

    /// Add up a number of the record, such as a cost: in all, and where an answer was rejected. Repeatable
    #[arg(long, value_name = "FIELD")]
    sum: Vec<String>,

    /// Read the log as attempts at requests: the field that names the request
    #[arg(long, value_name = "FIELD", requires = "attempt")]
    request_id: Option<String>,

    /// The field that numbers a request's attempts
    #[arg(long, value_name = "FIELD", requires = "request_id")]
    attempt: Option<String>,
}

impl CountFlags {
    pub fn resolve(self) -> CountOptions {
        let attempts = self.request_id.zip(self.attempt).map(|(request_id, attempt)| Attempts { request_id, attempt });
        CountOptions { by: self.by, sum: self.sum, attempts }
    }
}

/// The gate of an audit or a merge.
#[derive(clap::Args)]
pub struct MinimumFlags {
    /// Exit with 1 unless at least this share of the responses is accepted, such as 0.95 or 95%
    #[arg(long, value_name = "RATE", value_parser = rate)]
    pub min_acceptance: Option<f64>,

    /// Leave provider errors out of the gates, instead of counting them against passing
    #[arg(long)]
    pub allow_provider_errors: bool,
}

/// A rate from 0 to 1, or a percentage with its sign.
pub fn rate(text: &str) -> Result<f64, String> {
    // An exponent shifts the point exactly, where a division would round.
    let number =
        text.trim().strip_suffix('%').map_or_else(|| text.trim().into(), |number| format!("{}e-2", number.trim()));
    let rate = number.parse().ok().filter(|rate| (0.0..=1.0).contains(rate));
    rate.ok_or_else(|| "write a share from 0 to 1, such as 0.95, or a percentage, such as 95%".into())
}

/// A number of rows, or `all`.
pub fn top(text: &str) -> Result<usize, String> {
    let rows = if text.eq_ignore_ascii_case("all") { Some(usize::MAX) } else { text.parse().ok() };
    rows.filter(|&rows| rows > 0).ok_or_else(|| "write a number of rows, or `all`".into())
}
