//! The plan of a comparison.

use anyhow::{Context, anyhow, bail, ensure};
use jiff::Timestamp;

use super::count::{Counting, explain};
use super::error::About;
use super::{CountOptions, Error, ErrorKind, Finished, Input, OutputOptions, ReadOptions, merge, no_text};
use crate::analysis::{CompareSettings, Counted, Report};
use crate::check::Kinds;
use crate::contract::Contract;
use crate::pipeline::{Inputs, Scan};
use crate::saved::Saved;
use crate::tally::Tracking;
use crate::why::CallSample;

/// Tells whether one version is better than another, as `tamis compare` does. Each field is the command's option
/// of that name.
///
/// ```
/// let contract = tamis::Contract::load("sample-data/order.toml")?;
/// let mut compare = tamis::Compare::new(["sample-data/orders.jsonl"]);
/// compare.count.by = vec!["prompt_version".into()];
/// compare.baseline = Some("v2-example".into());
/// compare.pair = Some("input_id".into());
///
/// let report = compare.run(&contract)?;
/// assert_eq!(report.comparisons[1].candidate, "v3-strict-schema");
/// assert_eq!(report.comparisons[1].verdict, tamis::Trend::Better);
/// # Ok::<(), tamis::Error>(())
/// ```
#[derive(Default)]
#[non_exhaustive]
pub struct Compare {
    /// With `count.by`, logs or saved reports that hold the versions. Without, the old one and the new one.
    pub logs: Vec<Input>,
    /// How logs are read and filtered.
    pub read: ReadOptions,
    /// What is counted apart.
    pub count: CountOptions,
    /// The version to compare the others with. By default it is the first, v2 before v10.
    pub baseline: Option<String>,
    /// The versions ran on the same inputs, which this field names.
    pub pair: Option<String>,
    /// Compares like for like within each value of this field.
    pub stratify: Option<String>,
    /// Seeks the slices of the logs in which each failure that grew concentrates.
    pub why: bool,
    /// A gate: the failure rate must clearly have risen by less than this, such as 0.01.
    pub margin: Option<f64>,
    /// A gate: no failure may have grown by more than chance.
    pub no_regression: bool,
    /// Leaves provider errors out of the gates. Otherwise they count against passing.
    pub allow_provider_errors: bool,
    /// The reports to write.
    pub output: OutputOptions,
}

/// Where the old version, the new one, or all versions together come from.
enum VersionSource {
    Logs(Box<Scan>),
    Reports(Vec<Input>),
}

impl Compare {
    /// A comparison of two logs or saved reports, or of the versions in some once `count.by` is set.
    pub fn new(logs: impl IntoIterator<Item = impl Into<Input>>) -> Self {
        Compare { logs: logs.into_iter().map(Into::into).collect(), ..Compare::default() }
    }

    /// Whether it needs a contract, as saved reports do not.
    pub(crate) fn reads_a_log(&self) -> bool {
        !self.logs.iter().all(Input::is_saved_report)
    }

    /// Without a contract, logs are checked for syntax alone, and saved reports may have been made under any.
    pub(crate) fn execute(mut self, contract: Option<&Contract>) -> Result<Finished, Error> {
        self.check().about(ErrorKind::Options)?;
        let syntax_only = Contract::syntax_only(Kinds::default());
        let contract = contract.or(self.reads_a_log().then_some(&syntax_only));
        let (names, mut files) = (names(&self.logs), merge::files(&self.logs));
        let sides = self.sides(contract)?;
        let tracking =
            Tracking { pair: self.pair, stratify: self.stratify, ..self.count.tracking(self.output.no_text) };

        files.extend_from_slice(contract.map_or(&[], Contract::files));
        let scans =
            sides.iter().filter_map(|side| if let VersionSource::Logs(scan) = side { Some(&**scan) } else { None });
        let inputs = Inputs { scans: scans.collect(), files: &files };
        inputs.scans.iter().try_for_each(|scan| no_text::check(&tracking, scan.locations()))?;
        let mut outputs = self.output.prepare(&inputs)?;

        let separate_logs = tracking.by.is_empty();
        let mut settings = CompareSettings {
            baseline: self.baseline,
            margin: self.margin,
            no_regression: self.no_regression,
            allow_provider_errors: self.allow_provider_errors,
            separate_logs,
            ..CompareSettings::default()
        };
        let (mut audits, mut logs) = (Vec::new(), Vec::new());
        for (side, name) in sides.into_iter().zip(names) {
            let audit = match side {
                VersionSource::Logs(scan) => {
                    let counting = logs.push_mut(Counting {
                        scan: *scan,
                        contract: contract.unwrap_or(&syntax_only),
                        tracking: tracking.clone(),
                        sample: self.why.then(CallSample::default),
                        version: separate_logs.then(|| name.clone()),
                    });
                    counting.count(&mut outputs)?
                }
                VersionSource::Reports(reports) => {
                    let saved = merge::sum(reports, tracking.no_text)?;
                    regrouped(saved, &name, contract, &tracking, &mut settings).about(ErrorKind::Input)?
                }
            };
            audits.push((name, audit));
        }
        let mut report = compared(audits, settings).about(ErrorKind::Input)?;
        no_text::check_report(&report, &tracking, logs.first().and_then(|log| log.scan.locations().id.as_ref()))?;
        explain(&mut report, logs)?;
        let gate = report.gate().map(|gate| gate.outcome);
        outputs.finish(report, gate)
    }

    fn check(&self) -> anyhow::Result<()> {
        ensure!(
            !self.count.by.is_empty() || self.logs.len() == 2,
            "give two logs or reports, the old and the new, or name the field that holds the version with --by"
        );
        ensure!(self.pair.is_none() || self.stratify.is_none(), "pairs are like for like already: drop --stratify");
        // A margin of 1 would pass anything, and is far more likely to mean one point.
        ensure!(
            self.margin.is_none_or(|margin| (0.0..1.0).contains(&margin)),
            "--margin: write a share under 1: one point is 0.01, or 1%"
        );
        let (reports, logs): (Vec<_>, Vec<_>) = self.logs.iter().partition(|input| input.is_saved_report());
        let Some(report) = reports.first() else { return Ok(()) };
        if let Some(log) =
            logs.iter().find(|log| !self.count.by.is_empty() && log.path().is_none_or(|path| path.exists()))
        {
            bail!("{} is a report and {} is a log: with --by, give one kind only", report.name(), log.name());
        }
        ensure!(
            self.pair.is_none() && self.count.attempts.is_none() && !self.why,
            "a saved report holds no single records, which --pair, --request-id and --why need: give the logs instead"
        );
        ensure!(
            !logs.is_empty() || !self.read.selects(),
            "options for reading, such as --where and --since, cannot apply to saved reports: give the logs instead"
        );
        Ok(())
    }

    fn sides(&mut self, contract: Option<&Contract>) -> Result<Vec<VersionSource>, Error> {
        let (logs, now) = (std::mem::take(&mut self.logs), Timestamp::now());
        let sides = if self.count.by.is_empty() { logs.into_iter().map(|log| vec![log]).collect() } else { vec![logs] };
        let side = |inputs: Vec<Input>| {
            if inputs.iter().any(Input::is_saved_report) {
                return Ok(VersionSource::Reports(inputs));
            }
            let mut scan = self.read.scan_at(inputs, contract, now)?;
            scan.no_text = self.output.no_text;
            Ok(VersionSource::Logs(scan.into()))
        };
        sides.into_iter().map(side).collect()
    }
}

fn compared(audits: Vec<(String, Counted)>, mut settings: CompareSettings) -> anyhow::Result<Report> {
    let mut audits = audits.into_iter();
    let audit = match (audits.next(), audits.next()) {
        (Some(old), Some(new)) => {
            settings.baseline.get_or_insert_with(|| old.0.clone());
            Counted::side_by_side(old, new)?
        }
        (only, _) => only.ok_or_else(|| anyhow!("no log was given"))?.1,
    };
    Report::comparing(audit, &settings)
}

/// The audit of a saved report, grouped as `tracking` asks. Its retry figures go to `settings`.
fn regrouped(
    saved: Saved,
    name: &str,
    contract: Option<&Contract>,
    tracking: &Tracking,
    settings: &mut CompareSettings,
) -> anyhow::Result<Counted> {
    let Saved { mut audit, retries, group_retries, .. } = saved;
    ensure!(
        contract.is_none_or(|contract| contract.fingerprint() == audit.contract_fingerprint),
        "{name} was made under another contract or --tolerate than this run has: use the same, or give the logs instead"
    );
    if let Some(retries) = retries {
        ensure!(
            tracking.stratify.is_none() && (tracking.by.is_empty() || tracking.by == audit.tracking.by),
            "{name} holds retries, which cannot be grouped anew: give the logs instead"
        );
        settings.saved_retries.extend(if tracking.by.is_empty() {
            vec![(name.into(), retries)]
        } else {
            group_retries
        });
    }
    audit.regroup(&tracking.by, tracking.stratify.as_deref()).with_context(|| format!("cannot use {name}"))?;
    Ok(audit)
}

/// What to call the old and the new.
fn names(inputs: &[Input]) -> Vec<String> {
    match Vec::from_iter(inputs.iter().map(Input::name)).as_slice() {
        [old, new] if old == new => vec![format!("{old} (old)"), format!("{new} (new)")],
        names => names.to_vec(),
    }
}
