//! Counts some logs, and decides whether to follow the results of `tamis retry` in them.
//!
//! Following takes further passes, and memory for each request, so it is done only for logs that prove to need it.

use super::error::About;
use super::{Error, ErrorKind, no_text};
use crate::analysis::Audit;
use crate::contract::Contract;
use crate::input::{InputOptions, Source};
use crate::json::Arena;
use crate::pipeline::{self, Scan};
use crate::rows::RowWriter;
use crate::tally::Tracking;
use crate::{record, retry};

/// Judges and counts the logs of `scan`.
pub(super) fn count(
    scan: &mut Scan,
    contract: &Contract,
    tracking: Tracking,
    rows: Option<&mut RowWriter>,
) -> Result<Audit, Error> {
    let audit = passes(scan, contract, tracking, rows).about(ErrorKind::Input)?;
    no_text::check_counted(&audit).about(ErrorKind::Options)?;
    scan.reader.fruitless_paths().for_each(|sentence| scan.monitor.warn(&sentence));
    Ok(audit)
}

fn passes(
    scan: &mut Scan,
    contract: &Contract,
    tracking: Tracking,
    mut rows: Option<&mut RowWriter>,
) -> anyhow::Result<Audit> {
    let can_follow = !scan.is_shard() && scan.sources.iter().all(Source::is_rereadable);
    // Rows are written once, so with rows it is worth a look ahead.
    if !(can_follow && rows.is_some() && scan.sources.iter().any(begins_with_results)) {
        let wrote_rows = rows.is_some();
        let audit = pipeline::audit(scan, contract, tracking.clone(), rows.take())?;
        if audit.met_retry && (wrote_rows || !can_follow) {
            retry::allow_lone_results(scan, contract)?;
        }
        if !(audit.met_retry && can_follow) {
            return Ok(audit);
        }
    }
    scan.retried = retry::follow(scan)?;
    let tracking = if tracking.request_id.is_none() { tracking.following_retries() } else { tracking };
    let audit = pipeline::audit(scan, contract, tracking, rows)?;
    if audit.met_retry {
        retry::allow_lone_results(scan, contract)?;
    }
    Ok(audit)
}

fn begins_with_results(source: &Source) -> bool {
    source.head(InputOptions::default(), &Arena::new()).into_iter().any(record::is_retry_result)
}
