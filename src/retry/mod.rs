//! Turns rejected answers into a batch of new requests. Calls no model.

mod batch;
mod endpoint;
mod follow;
mod parameters;
mod pending;
mod request;
mod sent;
mod spool;
mod summary;
mod turn;

pub use follow::{allow_lone_results, follow};
pub use summary::Summary;

use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};

use crate::contract::Contract;
use crate::input::{self, Identity};
use crate::pipeline::{Inputs, Scan};
use crate::record::Locations;
use crate::staged::{self, Staged};
use batch::Batches;
use pending::{Finder, Obstacle};
use sent::Sent;
use spool::Spool;

/// Each field is the option of `tamis retry` of that name.
pub struct Options {
    pub output: PathBuf,
    pub requests: Vec<PathBuf>,
    pub max_attempts: u32,
    pub allow_parameter: Vec<String>,
    pub split: bool,
}

/// Judges every answer in the logs, and writes a new request for each rejected one.
pub fn run(scan: Scan, contract: &Contract, options: &Options) -> anyhow::Result<Summary> {
    let sent = (!options.requests.is_empty()).then(|| input::discover(&options.requests, &[])).transpose()?;
    let sent = sent.map(|found| Scan::new(found.sources, Locations::default()));
    let inputs = Inputs { scans: [&scan].into_iter().chain(&sent).collect(), files: contract.files() };
    inputs.protect(&[&options.output])?;
    let mut whole = Staged::create(&options.output)?;

    let (batches, mut summary) = gather(&scan, contract, sent.as_ref().map(Sent::load).transpose()?.as_ref(), options)?;
    if batches.list.is_empty() {
        ensure_retriable(&summary)?;
    }
    if options.split {
        summary.written = write_parts(&batches, &options.output, &inputs)?;
    } else {
        ensure!(
            batches.list.iter().all(|batch| batch.provider() == batches.list[0].provider()),
            "the logs hold calls to both OpenAI and Anthropic; add --split to write a file for each"
        );
        batches.write(None, &mut whole)?;
        staged::commit([whole])?;
        summary.written = vec![(options.output.clone(), batches.list)];
    }
    summary.warnings().for_each(|warning| scan.monitor.warn(&warning));
    Ok(summary)
}

fn gather(
    scan: &Scan,
    contract: &Contract,
    sent: Option<&Sent>,
    options: &Options,
) -> anyhow::Result<(Batches, Summary)> {
    let (mut spool, mut pending) = (Spool::new()?, Vec::new());
    let mut keep = |block: Vec<(_, String)>| {
        for (turn, body) in block {
            pending.push((turn, spool.push(&body)?));
        }
        Ok(())
    };
    let scanned = scan.visit(|| Finder::new(contract, sent, options), Some(&mut keep))?;
    ensure_whole(&scanned.inputs)?;

    let (mut summary, latest) = Finder::merge(scanned.visitors);
    let mut batches = Batches::new(spool);
    for (turn, body) in pending {
        match turn.next {
            _ if latest.get(&turn.request).is_some_and(|&number| number > turn.attempt) => summary.superseded += 1,
            Err(obstacle) => summary.unasked.push((obstacle, turn.location)),
            Ok(request) => {
                batches.add(&request, body);
                summary.count(request);
            }
        }
    }
    summary.max_attempts = options.max_attempts;
    Ok((batches, summary))
}

/// Part of a batch would be sent, and paid for, as if it were the whole.
fn ensure_whole(inputs: &[Identity]) -> anyhow::Result<()> {
    inputs.iter().try_for_each(Identity::ensure_whole).context("no request was written")
}

/// An empty file must mean that there is nothing to ask again, not that the logs are of the wrong kind.
fn ensure_retriable(summary: &Summary) -> anyhow::Result<()> {
    ensure!(
        summary.responses > 0 || !summary.unasked.is_empty(),
        "no response found in the logs; `tamis audit` on them says why"
    );
    for (obstacle, location) in &summary.unasked {
        if let Obstacle::Layout(layout) = obstacle {
            bail!(
                "{}:{} is in the {layout} layout, and retry writes requests only for OpenAI's and Anthropic's\n\
                 `tamis audit --rejected FILE` lists the answers to ask for again, and `tamis check --feedback` words \
                 what to say",
                location.file,
                location.line
            );
        }
    }
    Ok(())
}

fn write_parts(batches: &Batches, output: &Path, inputs: &Inputs<'_>) -> anyhow::Result<Vec<summary::Written>> {
    let paths: Vec<_> = (1..=batches.list.len()).map(|part| output.with_extension(format!("{part}.jsonl"))).collect();
    inputs.protect(&paths.iter().map(PathBuf::as_path).collect::<Vec<_>>())?;
    let mut files = Vec::new();
    for (batch, path) in paths.iter().enumerate() {
        let mut file = Staged::create(path)?;
        batches.write(Some(batch), &mut file)?;
        files.push(file);
    }
    staged::commit(files)?;
    Ok(paths.into_iter().zip(batches.list.iter().map(|batch| vec![batch.clone()])).collect())
}
