//! Saved reports: their format, reading them back, and adding them up.

mod format;
mod groups;
mod read;
mod shards;
mod sum;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use crate::analysis::{Comparison, Counted, GateResult, Report, Retries, Slice};

/// A saved report: the counts, which can be added, and the figures that cannot.
pub struct Saved {
    pub audit: Counted,
    pub retries: Option<Retries>,
    /// With the name of each group.
    pub group_retries: Vec<(String, Retries)>,
    comparisons: Vec<Comparison>,
    gates: Vec<GateResult>,
    why: Option<Vec<Slice>>,
}

impl Saved {
    /// Drops whatever came from the text of a response, as `--no-text` would have.
    pub fn forget_text(&mut self) {
        if !self.audit.tracking.no_text {
            let named = self.audit.tally.failures.shown().filter(|(_, row)| row.cover.is_some());
            let quoted: BTreeSet<_> = named.map(|(_, row)| &row.field).collect();
            self.retries.iter_mut().for_each(|retries| retries.errors.retain(|row| !quoted.contains(&row.name.field)));
            for comparison in &mut self.comparisons {
                comparison.changes.retain(|row| !quoted.contains(&row.name.field));
                comparison.paired.iter_mut().for_each(|paired| paired.broken_examples.clear());
            }
            self.why.iter_mut().for_each(|slices| slices.retain(|slice| !quoted.contains(&slice.name.field)));
        }
        self.audit.forget_text();
    }

    /// The report as it was saved.
    pub fn into_report(self) -> Report {
        let Saved { audit, retries, group_retries, comparisons, gates, why } = self;
        let mut report = Report { retries, comparisons, gates, why, ..Report::new(audit) };
        let mut group_retries: foldhash::HashMap<_, _> = group_retries.into_iter().collect();
        report.groups.iter_mut().for_each(|group| group.retries = group_retries.remove(&group.name()));
        report
    }
}
