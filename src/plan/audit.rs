//! The plan of an audit.

use super::count::{Counting, explain, once_each};
use super::error::About;
use super::{CountOptions, Error, ErrorKind, Finished, Input, OutputOptions, ReadOptions, no_text};
use crate::analysis::Report;
use crate::contract::Contract;
use crate::input::Shard;
use crate::pipeline::Inputs;
use crate::rows::{Destination, RowStyle, Selection};
use crate::tally::Tracking;
use crate::why::CallSample;

/// Judges every answer in some logs, as `tamis audit` does. Each field is the command's option of that name.
///
/// ```
/// let contract = tamis::Contract::load("sample-data/order.toml")?;
/// let mut audit = tamis::Audit::new(["sample-data/orders.jsonl"]);
/// audit.read.filter = Some("record.prompt_version == 'v3-strict-schema'".into());
/// audit.min_acceptance = Some(0.95);
///
/// let report = audit.run(&contract)?;
/// assert_eq!((report.accepted, report.responses), (48, 90));
/// assert_eq!(report.gate, Some(tamis::Gate::Failed));
/// # Ok::<(), tamis::Error>(())
/// ```
#[derive(Default)]
#[non_exhaustive]
pub struct Audit {
    /// Read in this order, those in memory after those at a path.
    pub logs: Vec<Input>,
    /// How they are read and filtered.
    pub read: ReadOptions,
    /// What is counted apart.
    pub count: CountOptions,
    /// Seeks the slices of the logs in which each large failure concentrates.
    pub why: bool,
    /// A gate: at least this share of the responses, from 0 to 1, must be accepted.
    pub min_acceptance: Option<f64>,
    /// Leaves provider errors out of the gates. Otherwise they count against passing.
    pub allow_provider_errors: bool,
    /// Audits only one part of the logs. A [`Merge`](super::Merge) adds up the reports of all parts.
    pub shard: Option<Shard>,
    /// The reports to write.
    pub output: OutputOptions,
    /// Where to send one row for each response, or for some, in input order.
    pub rows: Vec<(Selection, Destination)>,
    /// Fields of the record that the rows get a column for.
    pub keep: Vec<String>,
}

impl Audit {
    /// A plain audit of some files, folders, globs, `s3://` prefixes or other [`Input`]s.
    pub fn new(logs: impl IntoIterator<Item = impl Into<Input>>) -> Self {
        Audit { logs: logs.into_iter().map(Into::into).collect(), ..Audit::default() }
    }

    pub(crate) fn execute(self, contract: &Contract) -> Result<Finished, Error> {
        self.check().about(ErrorKind::Options)?;
        let tracking = Tracking { keep: once_each(&self.keep), ..self.count.tracking(self.output.no_text) };
        let mut scan = self.read.scan(self.logs, Some(contract))?;
        scan.no_text = tracking.no_text;
        no_text::check(&tracking, scan.locations())?;
        let inputs = Inputs { scans: vec![&scan], files: contract.files() };
        let style = RowStyle {
            by: tracking.by.clone(),
            keep: tracking.keep.clone(),
            routed: contract.is_routed(),
            delimiter: self.output.style.delimiter,
            no_text: tracking.no_text,
        };
        let mut outputs = self.output.prepare_with_rows(self.rows, style, &inputs)?;
        self.shard.map_or(Ok(()), |shard| scan.narrow(shard)).about(ErrorKind::Options)?;

        let mut logs = Counting { scan, contract, tracking, sample: self.why.then(CallSample::default), version: None };
        let mut report = Report::new(logs.count(&mut outputs)?);
        no_text::check_report(&report, &logs.tracking, logs.scan.locations().id.as_ref())?;
        explain(&mut report, vec![logs])?;
        let gate = report.apply_minimum(self.min_acceptance, self.allow_provider_errors);
        outputs.finish(report, gate)
    }

    fn check(&self) -> anyhow::Result<()> {
        check_minimum(self.min_acceptance)?;
        anyhow::ensure!(
            self.keep.is_empty() || !self.rows.is_empty(),
            "--keep adds a column to rows: ask for some with --rejected or --verdicts"
        );
        anyhow::ensure!(
            self.shard.is_none() || (self.count.attempts.is_none() && self.min_acceptance.is_none()),
            "a shard holds only part of the logs, so it takes neither --request-id nor --min-acceptance: \
             gate the merged report"
        );
        Ok(())
    }
}

pub(super) fn check_minimum(rate: Option<f64>) -> anyhow::Result<()> {
    let is_share = rate.is_none_or(|rate| (0.0..=1.0).contains(&rate));
    anyhow::ensure!(is_share, "--min-acceptance is a share from 0 to 1, such as 0.95");
    Ok(())
}
