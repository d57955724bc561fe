//! The plan of a merge.

use std::path::{Path, PathBuf};

use anyhow::Context;

use super::error::About;
use super::{Error, ErrorKind, Finished, Input, OutputOptions, audit, no_text};
use crate::pipeline::Inputs;
use crate::saved::Saved;
use crate::tally::Tracking;
use crate::text;

/// Adds up saved JSON reports, or renders one again, as `tamis merge` does.
#[derive(Default)]
#[non_exhaustive]
pub struct Merge {
    /// They must share their contract, groups and filters.
    pub reports: Vec<Input>,
    /// A gate: at least this share of all their responses, from 0 to 1, must be accepted.
    pub min_acceptance: Option<f64>,
    /// Leaves provider errors out of the gates. Otherwise they count against passing.
    pub allow_provider_errors: bool,
    /// The reports to write.
    pub output: OutputOptions,
}

impl Merge {
    /// A merge of some saved reports.
    pub fn new(reports: impl IntoIterator<Item = impl Into<Input>>) -> Self {
        Merge { reports: reports.into_iter().map(Into::into).collect(), ..Merge::default() }
    }

    pub(crate) fn execute(self) -> Result<Finished, Error> {
        audit::check_minimum(self.min_acceptance).about(ErrorKind::Options)?;
        let inputs = Inputs { scans: Vec::new(), files: &files(&self.reports) };
        let outputs = self.output.prepare(&inputs)?;
        let mut report = sum(self.reports, self.output.no_text)?.into_report();
        no_text::check_report(&report, &Tracking { no_text: self.output.no_text, ..Tracking::default() }, None)?;
        let gate = report.apply_minimum(self.min_acceptance, self.allow_provider_errors);
        outputs.finish(report, gate)
    }
}

pub(super) fn files(reports: &[Input]) -> Vec<PathBuf> {
    reports.iter().filter_map(Input::path).map(Path::to_owned).collect()
}

/// Reads the reports one at a time, and adds them up.
pub(super) fn sum(reports: Vec<Input>, no_text: bool) -> Result<Saved, Error> {
    let load = |report: Input| {
        let name = report.name();
        let json = report.open_report().with_context(|| format!("cannot read {name}"))?;
        let saved = Saved::read(text::decoded(json)).with_context(|| format!("cannot use {name}"))?;
        Ok((name, saved))
    };
    let mut sum = Saved::sum(reports.into_iter().map(load)).about(ErrorKind::Input)?;
    if no_text {
        sum.forget_text();
    }
    Ok(sum)
}
