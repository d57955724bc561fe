//! `tamis compare`.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{bail, ensure};

use super::inputs::Inputs;
use super::options::{self, ContractOptions, LogOptions, TrackingOptions};
use super::output::{Outputs, ReportOptions, RowOptions};
use super::{Exit, audit, merge};
use crate::analysis::{Audit, Question, Report, Saved};
use crate::tally::Tracking;

/// Tell whether one version is better than another, and why
#[derive(clap::Args)]
#[command(after_help = "Examples:
  tamis compare day.jsonl --by prompt_version --stratify source
  tamis compare old.jsonl new.jsonl --pair input_id --margin 1%
  tamis compare last-week.json this-week.json -o comparison.html

Exit status: 0 done, 1 the gate failed, 2 trouble, 3 the gate is inconclusive.")]
pub struct Args {
    /// With --by, logs or saved JSON reports that hold the versions. Without, the old one and the new one
    #[arg(required = true, value_name = "LOG")]
    logs: Vec<PathBuf>,

    #[command(flatten)]
    contract: ContractOptions,

    #[command(flatten)]
    tracking: TrackingOptions,

    /// The version to compare the others with [default: the first, v2 before v10]
    #[arg(long, value_name = "VALUE")]
    baseline: Option<String>,

    /// The versions ran on the same inputs, which this field names
    #[arg(long, value_name = "FIELD", conflicts_with = "stratify")]
    pair: Option<String>,

    /// Compare like for like within each value of this field, in case the traffic differs
    #[arg(long, value_name = "FIELD")]
    stratify: Option<String>,

    /// Exit with 0 only if the failure rate has clearly risen by less than this, such as 0.01 or 1%
    #[arg(long, value_name = "RATE", value_parser = margin)]
    margin: Option<f64>,

    #[command(flatten)]
    report: ReportOptions,

    #[command(flatten)]
    log: LogOptions,
}

pub fn run(args: Args) -> anyhow::Result<Exit> {
    let tracking = Tracking {
        pair: args.pair.clone(),
        stratify: args.stratify.clone(),
        ..args.tracking.resolve(args.report.no_text)
    };
    let separate_logs = tracking.by.is_empty();
    ensure!(
        !separate_logs || args.logs.len() == 2,
        "give two logs or reports, the old and the new, or name the field that holds the version with --by"
    );
    let parts: Vec<&[PathBuf]> = if separate_logs { args.logs.chunks(1).collect() } else { vec![&args.logs] };
    let saved = parts.iter().map(|paths| are_saved(paths)).collect::<anyhow::Result<Vec<_>>>()?;
    if saved.contains(&true) {
        ensure!(
            tracking.pair.is_none() && tracking.request_id.is_none(),
            "a saved report holds no single records, which --pair and --request-id need: give the logs instead"
        );
    }
    let reads_a_log = saved.contains(&false);
    ensure!(
        reads_a_log || !args.log.is_given(),
        "options for reading, such as --where and --since, cannot apply to saved reports: give the logs instead"
    );

    let contract = (reads_a_log || args.contract.is_given()).then(|| args.contract.load()).transpose()?;
    let mut files = contract.as_ref().map(|contract| contract.files().to_vec()).unwrap_or_default();
    let mut scans = Vec::new();
    for (paths, saved) in parts.iter().zip(saved) {
        scans.push((!saved).then(|| args.log.resolve(paths, contract.as_ref())).transpose()?);
        files.extend(paths.iter().filter(|_| saved).cloned());
    }
    let inputs = Inputs { scans: scans.iter().flatten().collect(), files: &files };
    let shown = tracking.by.iter().chain(&tracking.pair).chain(&tracking.stratify);
    let outputs = Outputs::prepare(&args.report, &RowOptions::default(), shown.cloned().collect(), &inputs)?;

    let mut question = Question { baseline: args.baseline, margin: args.margin, separate_logs, ..Question::default() };
    let mut audits = Vec::new();
    for ((paths, scan), name) in parts.into_iter().zip(scans).zip(names(&args.logs)) {
        let audit = match scan.as_ref().zip(contract.as_ref()) {
            Some((scan, contract)) => audit::logs(scan, contract, tracking.clone(), None)?,
            None => regrouped(merge::sum(paths, tracking.no_text)?, &name, &tracking, &mut question)?,
        };
        ensure!(
            contract.as_ref().is_none_or(|contract| contract.fingerprint() == audit.contract_fingerprint),
            "{name} was made under another contract or --tolerate than this run has: use the same, or give the logs instead"
        );
        audits.push((name, audit));
    }
    let mut audits = audits.into_iter();
    let audit = match (audits.next(), audits.next()) {
        (Some(old), Some(new)) => {
            question.baseline.get_or_insert_with(|| old.0.clone());
            Audit::side_by_side(old, new)?
        }
        (only, _) => only.map(|(_, audit)| audit).ok_or_else(|| anyhow::anyhow!("no log was given"))?,
    };

    let report = Report::comparing(audit, &question)?;
    outputs.finish(&report)?;
    Ok(Exit::after(&report, report.gate.as_ref().map(|gate| gate.outcome)))
}

/// The audit of a saved report, grouped as `tracking` asks. Its retry figures go to `question`.
fn regrouped(saved: Saved, name: &str, tracking: &Tracking, question: &mut Question) -> anyhow::Result<Audit> {
    let Saved { mut audit, retries, group_retries, .. } = saved;
    if let Some(retries) = retries {
        ensure!(
            tracking.stratify.is_none() && (tracking.by.is_empty() || tracking.by == audit.tracking.by),
            "{name} holds retries, which cannot be grouped anew: give the logs instead"
        );
        question.saved_retries.extend(if tracking.by.is_empty() {
            vec![(name.into(), retries)]
        } else {
            group_retries
        });
    }
    audit
        .regroup(&tracking.by, tracking.stratify.as_deref())
        .map_err(|error| error.context(format!("cannot use {name}")))?;
    Ok(audit)
}

/// What to call the old and the new.
fn names(paths: &[PathBuf]) -> Vec<String> {
    match paths {
        [old, new] if old == new => vec![format!("{} (old)", old.display()), format!("{} (new)", new.display())],
        _ => paths.iter().map(|path| path.display().to_string()).collect(),
    }
}

/// Whether the paths name saved reports, and not logs.
fn are_saved(paths: &[PathBuf]) -> anyhow::Result<bool> {
    match (paths.iter().find(|path| is_saved(path)), paths.iter().find(|path| !is_saved(path))) {
        (Some(report), Some(log)) if log.exists() => {
            bail!("{} is a report and {} is a log: with --by, give one kind only", report.display(), log.display())
        }
        (report, _) => Ok(report.is_some()),
    }
}

/// Only a plain file is looked into, as a pipe would lose what is read.
fn is_saved(path: &Path) -> bool {
    let mut head = Vec::new();
    let read = |file| {
        encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(file).take(256).read_to_end(&mut head)
    };
    path.is_file() && File::open(path).and_then(read).is_ok() && Saved::begins(&head)
}

/// A margin of 1 would pass anything, and is far more likely to mean one point.
fn margin(text: &str) -> Result<f64, String> {
    options::rate(text)
        .ok()
        .filter(|&margin| margin < 1.0)
        .ok_or_else(|| "write a share under 1: one point is 0.01, or 1%".into())
}
