//! The result of an audit.

use std::fmt;
use std::io::Write;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::{Error, ErrorKind, Format, Gate, Layer, OutputOptions, Style, Trend};
use crate::analysis;
use crate::pipeline::Inputs;
use crate::plan::{About, Finished};

/// The main figures of an audit. [`Report::json`] has all of them, and `Display` gives the terminal report.
///
/// ```
/// let report = tamis::Contract::load("sample-data/order.toml")?.audit(["sample-data/orders.jsonl"])?;
/// for failure in &report.failures {
///     println!("{} at {}: {}", failure.error, failure.field, failure.responses);
/// }
/// assert!(report.to_string().starts_with("79 of 270 responses accepted"));
/// assert_eq!(serde_json::from_str::<serde_json::Value>(report.json())?["layers"][0]["failed"], 113);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
#[non_exhaustive]
pub struct Report {
    /// The answers that were judged.
    pub responses: u64,
    /// Those that passed every layer.
    pub accepted: u64,
    /// The 95% interval of [`Report::acceptance`].
    pub interval: (f64, f64),
    /// Damaged records, which are in no rate.
    pub unreadable: u64,
    /// Most responses first.
    pub failures: Vec<Failure>,
    /// In natural order of their keys; none unless the audit had fields to group by.
    pub groups: Vec<Group>,
    /// One for each candidate; none unless this is a comparison.
    pub comparisons: Vec<Comparison>,
    /// The outcome of the gate, if the run had one.
    pub gate: Option<Gate>,
    whole: Arc<analysis::Report>,
    json: OnceLock<String>,
}

/// One error at one field.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Failure {
    /// The layer that objected.
    pub layer: Layer,
    /// Such as `$.lines[*].quantity`.
    pub field: String,
    /// The name of an error, a rule or a fact.
    pub error: String,
    /// How many responses have it.
    pub responses: u64,
}

/// The responses whose records agree in the fields that the audit grouped by.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Group {
    /// The value of each field; `None` where the records lack it.
    pub key: Vec<Option<String>>,
    /// The answers that were judged.
    pub responses: u64,
    /// Those that passed every layer.
    pub accepted: u64,
    /// Most responses first.
    pub failures: Vec<Failure>,
}

/// A candidate against the baseline.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Comparison {
    /// The name of the version that the others are compared with.
    pub baseline: String,
    /// The name of this version.
    pub candidate: String,
    /// Whether the candidate is clearly better or worse.
    pub verdict: Trend,
    /// The change in the failure rate, so that below 0 is better.
    pub difference: f64,
    /// The interval of that change.
    pub interval: (f64, f64),
    /// The sentence to quote.
    pub summary: String,
}

impl Report {
    pub(super) fn new(finished: Finished) -> Result<Self, Error> {
        finished.incomplete().next().map_or(Ok(()), Err)?;
        let Finished { report, gate } = finished;
        let comparison = |comparison: &analysis::Comparison| {
            let analysis::Difference { difference, low, high } = comparison.deciding();
            Comparison {
                baseline: comparison.baseline.clone(),
                candidate: comparison.candidate.clone(),
                verdict: comparison.verdict,
                difference,
                interval: (low, high),
                summary: comparison.summary.clone(),
            }
        };
        let group = |group: &analysis::Group| Group {
            key: group.values().map(|value| value.map(Into::into)).collect(),
            responses: group.totals.responses,
            accepted: group.totals.accepted,
            failures: group.failures().map(|row| failure(&row)).collect(),
        };
        Ok(Report {
            responses: report.totals.responses,
            accepted: report.totals.accepted,
            interval: report.totals.acceptance.map_or((0.0, 1.0), |rate| (rate.low, rate.high)),
            unreadable: report.totals.counts.records.unreadable,
            failures: report.failures.iter().map(failure).collect(),
            groups: report.groups.iter().map(group).collect(),
            comparisons: report.comparisons.iter().map(comparison).collect(),
            gate,
            whole: Arc::new(report),
            json: OnceLock::new(),
        })
    }

    /// The share of the responses that was accepted, from 0 to 1.
    pub fn acceptance(&self) -> f64 {
        self.accepted as f64 / self.responses as f64
    }

    /// The first line of the terminal's report.
    pub fn headline(&self) -> String {
        self.whole.headline()
    }

    /// The whole report as `--format json` prints it. `tamis merge` renders that in any other format.
    pub fn json(&self) -> &str {
        self.json.get_or_init(|| self.text(Format::Json))
    }

    /// Writes the report in any format.
    pub fn write(&self, format: Format, style: Style, mut out: impl Write) -> Result<(), Error> {
        format.write(&self.whole, style, &mut out).map_err(|cause| ErrorKind::Output.error(cause))
    }

    /// Saves the report in the format that the file's name ends in, as `-o` does.
    pub fn save(&self, path: impl AsRef<Path>, style: Style) -> Result<(), Error> {
        let output = OutputOptions { files: vec![path.as_ref().into()], style, ..OutputOptions::default() };
        output.prepare(&Inputs::default())?.commit(&self.whole).about(ErrorKind::Output)
    }

    fn text(&self, format: Format) -> String {
        let mut bytes = Vec::new();
        self.write(format, Style::default(), &mut bytes).expect("text can always be written to memory");
        String::from_utf8_lossy(&bytes).into()
    }
}

fn failure(row: &analysis::Failure) -> Failure {
    let analysis::FailureName { layer, field, error, .. } = row.name.clone();
    Failure { layer, field, error, responses: row.counts.responses }
}

impl PartialEq for Report {
    fn eq(&self, other: &Self) -> bool {
        self.whole == other.whole
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&anstream::adapter::strip_str(&self.text(Format::Table)).to_string())
    }
}

impl fmt::Debug for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Report"))
            .field("responses", &self.responses)
            .field("accepted", &self.accepted)
            .field("failures", &self.failures)
            .field("groups", &self.groups)
            .finish_non_exhaustive()
    }
}
