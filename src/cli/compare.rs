//! `tamis compare`.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{bail, ensure};

use super::options::{self, ContractOptions, LogOptions, TrackingOptions};
use super::output::{Outputs, ReportOptions, RowOptions};
use super::{Exit, merge};
use crate::analysis::{Audit, Gate, Question, Report, Saved};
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
    contract: Option<ContractOptions>,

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
    log: Option<LogOptions>,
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
        reads_a_log || args.log.is_none(),
        "options for reading, such as --where and --since, cannot apply to saved reports: give the logs instead"
    );

    let log = or_default(args.log)?;
    let contract = if reads_a_log { Some(or_default(args.contract)?) } else { args.contract };
    let contract = contract.map(|options| options.load()).transpose()?;
    let mut inputs = args.logs.clone();
    let mut scans = Vec::new();
    for (paths, saved) in parts.iter().zip(saved) {
        let scan = (!saved).then(|| log.resolve(paths, contract.as_ref())).transpose()?;
        inputs.extend(scan.iter().flat_map(|scan| scan.files()));
        scans.push(scan);
    }
    inputs.extend(contract.iter().flat_map(|contract| contract.files()).cloned());
    let outputs = Outputs::prepare(&args.report, &RowOptions::default(), &tracking.by, &inputs)?;

    let mut question = Question { baseline: args.baseline, margin: args.margin, separate_logs, ..Question::default() };
    let mut audits = Vec::new();
    for ((paths, scan), name) in parts.into_iter().zip(scans).zip(names(&args.logs)) {
        let audit = match scan.as_ref().zip(contract.as_ref()) {
            Some((scan, contract)) => options::audit(scan, contract, tracking.clone(), None)?,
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

/// The options as they are when none of them is given.
fn or_default<T: clap::Args>(given: Option<T>) -> Result<T, clap::Error> {
    given.map_or_else(|| T::from_arg_matches(&T::augment_args(clap::Command::new("")).try_get_matches_from([""])?), Ok)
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

/// A rate from 0 to 1, or a percentage with its sign.
pub fn rate(text: &str) -> Result<f64, String> {
    // An exponent shifts the point exactly, where a division would round.
    let number =
        text.trim().strip_suffix('%').map_or_else(|| text.trim().into(), |number| format!("{}e-2", number.trim()));
    let rate = number.parse().ok().filter(|rate| (0.0..=1.0).contains(rate));
    rate.ok_or_else(|| "write a share from 0 to 1, such as 0.95, or a percentage, such as 95%".into())
}

/// A margin of 1 would pass anything, and is far more likely to mean one point.
fn margin(text: &str) -> Result<f64, String> {
    rate(text)
        .ok()
        .filter(|&margin| margin < 1.0)
        .ok_or_else(|| "write a share under 1: one point is 0.01, or 1%".into())
}

impl Exit {
    /// An incomplete report is trouble, whatever its gate says.
    pub(super) fn after(report: &Report, gate: Option<Gate>) -> Exit {
        // Lacking some shards is no trouble: it is how shards are audited, and merged as a tree.
        let all_read = report.inputs.iter().all(|input| input.error.is_none());
        if all_read { gate.map_or(Exit::Done, Exit::from) } else { Exit::Trouble }
    }
}

impl From<Gate> for Exit {
    fn from(gate: Gate) -> Exit {
        match gate {
            Gate::Passed => Exit::Done,
            Gate::Failed => Exit::Failed,
            Gate::Inconclusive => Exit::Inconclusive,
        }
    }
}
