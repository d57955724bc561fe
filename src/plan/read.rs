//! How logs are read, and which of their records are kept.

use std::num::NonZero;
use std::sync::Arc;

use anyhow::{Context, anyhow, ensure};
use jiff::Timestamp;
use unicode_width::UnicodeWidthStr;

use super::error::About;
use super::input::InputKind;
use super::{Error, ErrorKind, Input};
use crate::check::rules::{CompileError, Condition};
use crate::contract::Contract;
use crate::path::FieldPath;
use crate::pipeline::{Filter, Monitor, Scan};
use crate::record::Locations;
use crate::{input, time};

/// How logs are read. Each field is the command's option of that name, and wins over the contract's `[log]` table.
#[derive(Clone, Default)]
pub struct ReadOptions {
    /// The path of the answer, if the layout is not recognised; `$` if each line or row is the answer.
    pub response: Option<String>,
    /// The path of a record's id.
    pub id: Option<String>,
    /// The path of a record's time.
    pub time: Option<String>,
    /// The path of a record's finish reason.
    pub finish: Option<String>,
    /// The path of a call's error.
    pub error: Option<String>,
    /// The path of the records in each JSON value, such as `samples[*]`.
    pub records: Option<String>,
    /// The value at `response` is the answer, even if it looks like a provider's body.
    pub verbatim: bool,
    /// `--where`: keeps the records for which this expression holds.
    pub filter: Option<String>,
    /// Keeps the records at or after this time: a date, an instant, `yesterday`, `today` or a span such as `24h`.
    pub since: Option<String>,
    /// Keeps the records before this time.
    pub until: Option<String>,
    /// One for each core, by default. No result depends on it.
    pub threads: Option<NonZero<usize>>,
    /// Hears of progress and warnings, and may cancel the run.
    pub monitor: Option<Arc<dyn Monitor>>,
}

impl ReadOptions {
    /// Finds the logs, and reads none of them yet.
    pub(crate) fn scan(
        &self,
        logs: impl IntoIterator<Item = impl Into<Input>>,
        contract: Option<&Contract>,
    ) -> Result<Scan, Error> {
        self.scan_at(logs.into_iter().map(Into::into).collect(), contract, Timestamp::now())
    }

    /// [`ReadOptions::scan`], with the time from which `yesterday` and its like are reckoned.
    pub(super) fn scan_at(&self, logs: Vec<Input>, contract: Option<&Contract>, now: Timestamp) -> Result<Scan, Error> {
        let filter = self.compile_filter(now).about(ErrorKind::Options)?;
        let locations = self.locations(contract).about(ErrorKind::Options)?;
        let (mut paths, mut in_memory) = (Vec::new(), Vec::new());
        for Input(kind) in logs {
            match kind {
                InputKind::Path(path) => paths.push(path),
                InputKind::Log(source) => in_memory.push(source),
                InputKind::Report { name, .. } => {
                    return Err(ErrorKind::Input.error(anyhow!("{name} is a report, not a log")));
                }
            }
        }
        let found = input::discover(&paths, contract.map_or(&[], Contract::files)).about(ErrorKind::Input)?;
        let mut scan = Scan::new(found.sources.into_iter().chain(in_memory).collect(), locations);
        scan.filter = filter;
        scan.threads = self.threads.unwrap_or(scan.threads);
        scan.monitor = self.monitor.clone().unwrap_or(scan.monitor);
        if let Some(first) = found.passed_over.first().map(|path| path.display()) {
            scan.monitor.note(&match found.passed_over.len() - 1 {
                0 => format!("{first} is not a log, and was left out"),
                more => format!("{first} and {more} more are not logs, and were left out"),
            });
        }
        Ok(scan)
    }

    /// Whether any option is set that changes what is counted.
    pub(super) fn selects(&self) -> bool {
        let paths = [&self.response, &self.id, &self.time, &self.finish, &self.error, &self.records];
        self.verbatim || paths.into_iter().chain([&self.filter, &self.since, &self.until]).any(Option::is_some)
    }

    fn locations(&self, contract: Option<&Contract>) -> anyhow::Result<Locations> {
        let table = contract.map(Contract::locations).cloned().unwrap_or_default();
        let path = |option, typed: &Option<String>| typed.as_deref().map(str::parse).transpose().context(option);
        let records = self.records.as_deref().map(FieldPath::pattern).transpose().context("--records")?;
        Ok(Locations {
            response: path("--response", &self.response)?.or(table.response),
            id: path("--id", &self.id)?.or(table.id),
            time: path("--time", &self.time)?.or(table.time),
            finish: path("--finish", &self.finish)?.or(table.finish),
            error: path("--error", &self.error)?.or(table.error),
            records: records.or(table.records),
            verbatim: self.verbatim || table.verbatim,
        })
    }

    fn compile_filter(&self, now: Timestamp) -> anyhow::Result<Filter> {
        let bound = |option: &str, typed: &Option<String>| {
            let parse = |typed: &String| {
                time::parse_relative(typed, now).with_context(|| {
                    format!("{option} {typed}: write a time such as 2026-10-21, 2026-10-21T09:00:00Z, yesterday or 24h")
                })
            };
            typed.as_ref().map(parse).transpose()
        };
        let (since, until) = (bound("--since", &self.since)?, bound("--until", &self.until)?);
        if let (Some(since), Some(until)) = (since, until) {
            ensure!(since < until, "--since {since} is not before --until {until}, so no record can be kept");
        }
        let compile = |source: &String| match Condition::compile_filter(source) {
            Ok(condition) => Ok(condition),
            Err(CompileError { message, span, hint }) => {
                let (before, marked) = (source[..span.start].width(), source[span].width().max(1));
                let caret = format!("{:before$}{:^<marked$} {}", "", "", hint.unwrap_or_default());
                Err(anyhow!("--where: {message}\n  {source}\n  {}", caret.trim_end()))
            }
        };
        Ok(Filter { condition: self.filter.as_ref().map(compile).transpose()?, since, until })
    }
}
