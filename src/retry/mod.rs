//! Turns rejected answers into a batch of new requests. Calls no model.

mod attempts;
mod batch;
mod endpoint;
mod follow;
mod parameters;
mod pending;
mod reply;
mod request;
mod sent;
mod spool;
mod summary;
mod turn;

pub use follow::{allow_lone_results, follow};
pub use summary::Summary;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, bail, ensure};

use crate::contract::Contract;
use crate::input::{self, Identity};
use crate::pipeline::{Inputs, Scan};
use crate::record::Locations;
use crate::staged::{self, Staged};
use attempts::Numbering;
use batch::BatchFiles;
use pending::{Context, Finder, Obstacle, Pending};
use sent::Sent;
use spool::Spool;

/// Each field is the option of `tamis retry` of that name.
pub struct Options {
    pub output: PathBuf,
    pub requests: Vec<PathBuf>,
    /// `--request-id` and `--attempt`.
    pub numbering: Option<(String, String)>,
    pub max_attempts: u32,
    pub allow_parameter: Vec<String>,
    pub split: bool,
}

/// Judges every answer in the logs, and writes a new request for each request that is still unresolved.
pub fn run(mut scan: Scan, contract: &Contract, options: &Options) -> anyhow::Result<Summary> {
    let numbering =
        options.numbering.as_ref().map(|(request, attempt)| Numbering::new(request, attempt)).transpose()?;
    let sent_files = (!options.requests.is_empty()).then(|| input::discover(&options.requests, &[])).transpose()?;
    let sent_files = sent_files.map(|found| Scan::new(found.sources, Locations::default()));
    let protect = |scan: &Scan, outputs: &[&Path]| {
        Inputs { scans: [scan].into_iter().chain(&sent_files).collect(), files: contract.files() }.protect(outputs)
    };
    protect(&scan, &[&options.output])?;
    let whole = Staged::create(&options.output)?;

    let sent = sent_files.as_ref().map(Sent::load).transpose()?;
    scan.retried = follow(&mut scan)?;
    let context =
        Context { contract, sent: sent.as_ref(), numbering: numbering.as_ref(), allowed: &options.allow_parameter };
    let (batches, mut summary) = gather(&scan, context, options.max_attempts)?;
    if batches.list.is_empty() {
        ensure_retriable(&summary)?;
    }
    if options.split {
        let part = |number: usize| options.output.with_extension(format!("{number}.jsonl"));
        let paths: Vec<_> = (1..=batches.list.len()).map(part).collect();
        protect(&scan, &paths.iter().map(PathBuf::as_path).collect::<Vec<_>>())?;
        let files = paths.iter().enumerate().map(|(batch, path)| batches.write(Some(batch), Staged::create(path)?));
        staged::commit(files.collect::<anyhow::Result<Vec<_>>>()?)?;
        summary.stale = Some(part(paths.len() + 1)).filter(|path| path.exists());
        summary.written = paths.into_iter().zip(batches.list.into_iter().map(|batch| vec![batch])).collect();
    } else {
        ensure!(
            batches.list.iter().all(|batch| batch.provider() == batches.list[0].provider()),
            "the logs hold calls to both OpenAI and Anthropic; add --split to write a file for each"
        );
        staged::commit([batches.write(None, whole)?])?;
        summary.written = vec![(options.output.clone(), batches.list)];
    }
    summary.warnings().for_each(|warning| scan.monitor.warn(&warning));
    Ok(summary)
}

fn gather(scan: &Scan, context: Context<'_>, max_attempts: u32) -> anyhow::Result<(BatchFiles, Summary)> {
    let (mut spool, mut pending) = (Spool::new()?, Vec::new());
    let mut keep = |block: Vec<(_, String)>| {
        for (turn, body) in block {
            pending.push((turn, spool.push(&body)?));
        }
        Ok(())
    };
    let scanned = scan.visit(|| Finder::new(context), Some(&mut keep))?;
    ensure_whole(&scanned.inputs)?;

    let Finder { mut summary, attempts, met_lone_result, .. } =
        scanned.visitors.into_iter().fold(Finder::new(context), Finder::merge);
    if met_lone_result {
        allow_lone_results(scan, context.contract)?;
    }
    let histories = attempts.into_histories(context.numbering)?;
    let (mut batches, mut first_records) = (BatchFiles::new(spool), HashMap::new());
    for (Pending { rejected, key, is_retry, next }, body) in pending {
        let history = histories[&key.request];
        // An application may log one attempt twice. The results of a retry are no copies: each answers one choice.
        let is_copy = context.numbering.is_some()
            && !is_retry
            && *first_records.entry((key.request, key.attempt)).or_insert_with(|| rejected.at.clone()) != rejected.at;
        match next {
            _ if history.is_resolved || history.latest > key.attempt || is_copy => summary.superseded += 1,
            Err(obstacle @ (Obstacle::Layout(_) | Obstacle::Cloud(_))) => summary.unasked.push((obstacle, rejected)),
            _ if history.made >= max_attempts => summary.unasked.push((Obstacle::GivenUp, rejected)),
            Err(obstacle) => summary.unasked.push((obstacle, rejected)),
            Ok(request) => {
                batches.add(&request, history.made + 1, body);
                summary.count(request);
            }
        }
    }
    summary.max_attempts = max_attempts;
    Ok((batches, summary))
}

/// Otherwise part of a batch would be sent, and paid for, as if it were the whole.
fn ensure_whole(inputs: &[Identity]) -> anyhow::Result<()> {
    inputs.iter().try_for_each(Identity::ensure_whole).context("no request was written")
}

/// An empty file must mean that there is nothing to ask again, not that the logs are of the wrong kind.
fn ensure_retriable(summary: &Summary) -> anyhow::Result<()> {
    ensure!(
        summary.responses > 0 || !summary.unasked.is_empty(),
        "no response found in the logs; `tamis audit` on them says why"
    );
    if summary.superseded > 0 || summary.unasked.iter().any(|(obstacle, _)| *obstacle == Obstacle::GivenUp) {
        return Ok(());
    }
    for (obstacle, rejected) in &summary.unasked {
        let what = match obstacle {
            Obstacle::Layout(layout) => format!("is in the {layout} layout"),
            Obstacle::Cloud(cloud) => format!("is a call to {cloud}"),
            Obstacle::GivenUp | Obstacle::NoRequest => continue,
        };
        bail!(
            "{} {what}, and retry writes requests only for OpenAI's and Anthropic's own APIs\n\
             `tamis audit --rejected FILE` lists the answers to ask for again, and `tamis check --feedback` words \
             what to say",
            rejected.at
        );
    }
    Ok(())
}
