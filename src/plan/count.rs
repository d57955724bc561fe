//! Counts some logs, and decides whether to follow the results of `tamis retry` in them.
//!
//! Following takes further passes, and memory for each request, so it is done only for logs that prove to need it.

use super::error::About;
use super::output::Outputs;
use super::{Error, ErrorKind};
use crate::analysis::{Counted, Report};
use crate::contract::Contract;
use crate::input::{InputOptions, Source};
use crate::json::Arena;
use crate::pipeline::{self, Scan};
use crate::rows::RowWriter;
use crate::tally::Tracking;
use crate::why::CallSample;
use crate::{record, retry};

/// What is counted apart. Each field is the command's option of that name.
#[derive(Clone, Debug, Default)]
pub struct CountOptions {
    /// The fields to group by. In a comparison, they name the version.
    pub by: Vec<String>,
    /// Numbers of the record to add up, such as a cost.
    pub sum: Vec<String>,
    /// Reads the logs as attempts at requests. The results of `tamis retry` are followed without it.
    pub attempts: Option<Attempts>,
}

/// The fields that tie the attempts at one request together.
#[derive(Clone, Debug)]
pub struct Attempts {
    /// The field that names the request.
    pub request_id: String,
    /// The field that numbers its attempts.
    pub attempt: String,
}

impl CountOptions {
    pub(super) fn tracking(&self, no_text: bool) -> Tracking {
        let (request_id, attempt) = self.attempts.clone().map(|fields| (fields.request_id, fields.attempt)).unzip();
        Tracking { request_id, attempt, sums: once_each(&self.sum), no_text, ..Tracking::by(&self.by) }
    }
}

pub(super) fn once_each(fields: &[String]) -> Vec<String> {
    Tracking::by(fields).by
}

/// Some logs, and what to count in them.
pub(super) struct Counting<'c> {
    pub scan: Scan,
    pub contract: &'c Contract,
    pub tracking: Tracking,
    /// Set if slices are to be sought.
    pub sample: Option<CallSample>,
    /// The version that these logs are, when two logs are compared.
    pub version: Option<String>,
}

impl Counting<'_> {
    pub fn count(&mut self, outputs: &mut Outputs) -> Result<Counted, Error> {
        let audit = self.passes(outputs).about(ErrorKind::Input)?;
        if audit.met_retry {
            retry::allow_lone_results(&self.scan, self.contract).about(ErrorKind::Input)?;
        }
        self.scan.reader.fruitless_paths().for_each(|sentence| self.scan.monitor.warn(&sentence));
        Ok(audit)
    }

    fn passes(&mut self, outputs: &mut Outputs) -> anyhow::Result<Counted> {
        let can_follow = !self.scan.is_shard() && self.is_rereadable();
        // Rows are costly or impossible to write twice, so with rows the head of each log is searched
        // for results first.
        if !(can_follow && outputs.rows.is_some() && self.scan.sources.iter().any(begins_with_results)) {
            let audit = self.pass(self.tracking.clone(), outputs.rows.as_mut())?;
            if !(audit.met_retry && can_follow) {
                return Ok(audit);
            }
            outputs.restart_rows()?;
        }
        self.scan.retried = retry::follow(&mut self.scan)?;
        let tracking = self.tracking.clone();
        let tracking = if tracking.request_id.is_none() { tracking.following_retries() } else { tracking };
        self.pass(tracking, outputs.rows.as_mut())
    }

    fn pass(&mut self, tracking: Tracking, rows: Option<&mut RowWriter>) -> anyhow::Result<Counted> {
        self.sample = self.sample.take().map(|_| CallSample::new(self.version.as_deref()));
        pipeline::audit(&self.scan, self.contract, tracking, rows, self.sample.as_ref().map(|sample| sample as _))
    }

    fn is_at_hand(&self) -> bool {
        self.is_rereadable() && !self.scan.sources.iter().any(Source::is_remote)
    }

    fn is_rereadable(&self) -> bool {
        self.scan.sources.iter().all(Source::is_rereadable)
    }
}

/// Adds to `report` the slices of the logs that it counts, if they were asked for.
pub(super) fn explain(report: &mut Report, mut logs: Vec<Counting<'_>>) -> Result<(), Error> {
    let Some(sample) = logs.iter_mut().filter_map(|log| log.sample.take()).reduce(CallSample::merged) else {
        return Ok(());
    };
    let mut counter = sample.search(report);
    // The second pass counts the candidate's log, since no slice is about the baseline.
    let is_baseline =
        |log: &Counting<'_>| report.comparisons.iter().any(|it| Some(&it.baseline) == log.version.as_ref());
    if let Some(log) =
        logs.iter().find(|log| !is_baseline(log)).filter(|log| counter.is_worth_a_pass() && log.is_at_hand())
    {
        counter.log = log.version.clone();
        let versions = if report.comparisons.is_empty() { &[] } else { &log.tracking.by[..] };
        pipeline::audit(&log.scan, log.contract, Tracking::by(versions), None, Some(&counter))
            .about(ErrorKind::Input)?;
    }
    report.why = Some(counter.into_slices());
    Ok(())
}

fn begins_with_results(source: &Source) -> bool {
    source.head(InputOptions::default(), &Arena::new()).into_iter().any(record::is_retry_result)
}
