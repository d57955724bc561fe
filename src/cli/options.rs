//! Options that several commands share, and the ready objects that they resolve to.

use std::num::NonZero;
use std::path::{Path, PathBuf};

use anyhow::{anyhow, ensure};
use jiff::Timestamp;
use unicode_width::UnicodeWidthStr;

use super::progress::Bar;
use crate::check::Kind;
use crate::check::rules::{Condition, Refusal};
use crate::contract::Contract;
use crate::path::FieldPath;
use crate::pipeline::{Filter, Scan};
use crate::record::Locations;
use crate::tally::Tracking;
use crate::{input, text};

/// `-c` and `--tolerate`.
#[derive(clap::Args)]
pub struct ContractOptions {
    /// A TOML contract or a bare schema file [default: ./tamis.toml, else syntax alone]
    #[arg(short, long, value_name = "FILE")]
    contract: Option<PathBuf>,

    /// Accept answers in spite of an error that your application copes with, such as code_fence
    #[arg(long, value_name = "ERROR", value_delimiter = ',', value_parser = kind)]
    tolerate: Vec<Kind>,
}

impl ContractOptions {
    /// The named contract, else ./tamis.toml, else syntax alone.
    pub fn load(&self) -> anyhow::Result<Contract> {
        match contract_path(self.contract.as_deref()) {
            Some(path) => Contract::load(path, &self.tolerate),
            None => Contract::syntax_only(&self.tolerate),
        }
    }

    pub fn is_given(&self) -> bool {
        self.contract.is_some() || !self.tolerate.is_empty()
    }
}

/// The named contract, else ./tamis.toml if there is one.
pub fn contract_path(named: Option<&Path>) -> Option<&Path> {
    named.or_else(|| Some(Path::new("tamis.toml")).filter(|default| default.exists()))
}

fn kind(name: &str) -> Result<Kind, String> {
    Kind::from_name(name).ok_or_else(|| match text::closest(name, Kind::ALL.iter().map(|kind| kind.name())) {
        Some(closest) => format!("did you mean `{closest}`?"),
        None => "no error has that name; `tamis explain` lists them".into(),
    })
}

/// `--response`, `--id`, `--time`, `--finish`, `--where`, `--since`, `--until` and `-j`.
#[derive(clap::Args)]
#[command(next_help_heading = "Reading")]
pub struct LogOptions {
    /// Where the answer is, if the layout is not recognised; '$' if each line or row is the answer
    #[arg(long, value_name = "PATH")]
    response: Option<FieldPath>,

    /// Where a record's id is
    #[arg(long, value_name = "PATH")]
    id: Option<FieldPath>,

    /// Where a record's time is
    #[arg(long, value_name = "PATH")]
    time: Option<FieldPath>,

    /// Where a record's finish reason is
    #[arg(long, value_name = "PATH")]
    finish: Option<FieldPath>,

    /// Where a call's error is
    #[arg(long, value_name = "PATH")]
    error: Option<FieldPath>,

    /// Where the records are in each JSON value, such as `log` or 'samples[*]'
    #[arg(long, value_name = "PATH", value_parser = FieldPath::pattern)]
    records: Option<FieldPath>,

    /// The value at --response is the answer, even if it looks like a provider's body
    #[arg(long)]
    verbatim: bool,

    /// Keep only the records for which this holds, such as "record.env == 'prod'"
    #[arg(long = "where", value_name = "EXPR")]
    condition: Option<String>,

    /// Keep only the records at or after this time (UTC unless it has an offset)
    #[arg(long, value_name = "TIME", value_parser = time)]
    since: Option<Timestamp>,

    /// Keep only the records before this time
    #[arg(long, value_name = "TIME", value_parser = time)]
    until: Option<Timestamp>,

    /// Threads; no output depends on it [default: one for each core]
    #[arg(short = 'j', long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

impl LogOptions {
    /// Finds the logs. Options win over the contract's `[log]` table. The scan shows its own progress bar.
    pub fn resolve(&self, logs: &[PathBuf], contract: Option<&Contract>) -> anyhow::Result<Scan> {
        let filter = self.filter()?;
        let table = contract.map(Contract::locations).cloned().unwrap_or_default();
        let locations = Locations {
            response: self.response.clone().or(table.response),
            id: self.id.clone().or(table.id),
            time: self.time.clone().or(table.time),
            finish: self.finish.clone().or(table.finish),
            error: self.error.clone().or(table.error),
            records: self.records.clone().or(table.records),
            verbatim: self.verbatim || table.verbatim,
        };
        let found = input::discover(logs, contract.map_or(&[], Contract::files))?;
        match found.passed_over.as_slice() {
            [] => {}
            [only] => super::note(format_args!("{} is not a log, and was left out", only.display())),
            [first, rest @ ..] => {
                super::note(format_args!(
                    "{} and {} more are not logs, and were left out",
                    first.display(),
                    rest.len()
                ));
            }
        }
        let mut scan = Scan::new(found.sources, locations);
        scan.filter = filter;
        scan.threads = self.threads.and_then(|threads| NonZero::new(threads.into())).unwrap_or(scan.threads);
        scan.progress = Bar::on_terminal();
        Ok(scan)
    }

    /// Whether any option is given that changes what is counted, as `-j` does not.
    pub fn is_given(&self) -> bool {
        [&self.response, &self.id, &self.time, &self.finish, &self.error, &self.records]
            .iter()
            .any(|path| path.is_some())
            || self.verbatim
            || self.condition.is_some()
            || self.since.or(self.until).is_some()
    }

    fn filter(&self) -> anyhow::Result<Filter> {
        if let (Some(since), Some(until)) = (self.since, self.until) {
            ensure!(since < until, "--since {since} is not before --until {until}, so no record can be kept");
        }
        let compile = |source: &String| match Condition::compile_filter(source) {
            Ok(condition) => Ok((source.clone(), condition)),
            Err(Refusal { message, span, hint }) => {
                let (before, marked) = (source[..span.start].width(), source[span].width().max(1));
                let caret = format!("{:before$}{:^<marked$} {}", "", "", hint.unwrap_or_default());
                Err(anyhow!("--where: {message}\n  {source}\n  {}", caret.trim_end()))
            }
        };
        Ok(Filter {
            condition: self.condition.as_ref().map(compile).transpose()?,
            since: self.since,
            until: self.until,
        })
    }
}

fn time(text: &str) -> Result<Timestamp, &'static str> {
    crate::time::parse_relative(text, Timestamp::now())
        .ok_or("write a time such as 2026-10-21, 2026-10-21T09:00:00Z, epoch seconds, yesterday or 24h")
}

/// `--by`, `--request-id` and `--attempt`.
#[derive(clap::Args)]
pub struct TrackingOptions {
    /// Group by a path in the record, a Hive folder, or model, tool, finish, file, hour or day
    #[arg(long, value_name = "FIELD")]
    by: Vec<String>,

    /// Read the log as attempts at requests: the field that names the request
    #[arg(long, value_name = "FIELD", requires = "attempt")]
    request_id: Option<String>,

    /// The field that numbers a request's attempts
    #[arg(long, value_name = "FIELD", requires = "request_id")]
    attempt: Option<String>,
}

impl TrackingOptions {
    pub fn resolve(&self, no_text: bool) -> Tracking {
        Tracking {
            request_id: self.request_id.clone(),
            attempt: self.attempt.clone(),
            no_text,
            ..Tracking::by(&self.by)
        }
    }
}

/// A rate from 0 to 1, or a percentage with its sign.
pub fn rate(text: &str) -> Result<f64, String> {
    // An exponent shifts the point exactly, where a division would round.
    let number =
        text.trim().strip_suffix('%').map_or_else(|| text.trim().into(), |number| format!("{}e-2", number.trim()));
    let rate = number.parse().ok().filter(|rate| (0.0..=1.0).contains(rate));
    rate.ok_or_else(|| "write a share from 0 to 1, such as 0.95, or a percentage, such as 95%".into())
}
