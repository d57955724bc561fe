//! The result of an audit.

use std::fmt;

use super::Layer;
use crate::analysis;
use crate::report::{Format, Style};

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
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// The answers that were judged.
    pub responses: u64,
    /// Those that passed every layer.
    pub accepted: u64,
    /// The 95% Wilson interval of [`Report::acceptance`].
    pub interval: (f64, f64),
    /// Damaged records, which are in no rate.
    pub unreadable: u64,
    /// Most responses first.
    pub failures: Vec<Failure>,
    /// In natural order of their keys; none unless the audit had fields to group by.
    pub groups: Vec<Group>,
    table: String,
    json: String,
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

impl Report {
    pub(super) fn new(report: &analysis::Report) -> anyhow::Result<Self> {
        let render = |format: Format| anyhow::Ok(String::from_utf8(format.render(report, Style::default())?)?);
        let group = |group: &analysis::Group| Group {
            key: group.values().map(|value| value.map(Into::into)).collect(),
            responses: group.responses,
            accepted: group.accepted,
            failures: failures(&group.failures),
        };
        Ok(Report {
            responses: report.responses,
            accepted: report.accepted,
            interval: report.acceptance.map_or((0.0, 1.0), |rate| (rate.low, rate.high)),
            unreadable: report.records.unreadable,
            failures: failures(&report.failures),
            groups: report.groups.iter().map(group).collect(),
            table: anstream::adapter::strip_str(&render(Format::Table)?).to_string(),
            json: render(Format::Json)?,
        })
    }

    /// The share of the responses that was accepted, from 0 to 1.
    pub fn acceptance(&self) -> f64 {
        self.accepted as f64 / self.responses as f64
    }

    /// The whole report as `--format json` prints it. `tamis merge` renders that in any other format.
    pub fn json(&self) -> &str {
        &self.json
    }
}

fn failures(rows: &[analysis::Failure]) -> Vec<Failure> {
    let failure = |row: &analysis::Failure| Failure {
        layer: row.layer,
        field: row.field.clone(),
        error: row.error.clone(),
        responses: row.responses,
    };
    rows.iter().map(failure).collect()
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.table)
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
