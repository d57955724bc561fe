//! Finds the slices of a log in which a failure concentrates.
//!
//! The audit keeps a bounded [`CallSample`] of calls with their fields. The slices are sought in that. Where the log
//! is quick to read, a second pass then counts them exactly, and judges only the calls inside them.

mod count;
mod fields;
mod grid;
mod sample;
mod search;
#[cfg(test)]
mod tests;

pub use count::SliceCounter;
pub use sample::CallSample;

use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::analysis::{Comparison, Failure, FailureName, Report, Trend};
use crate::check::Layer;
use fields::FieldTest;

/// How many failure rows are looked into.
const MOST_ROWS: usize = 10;

/// A failure row to explain.
#[derive(Clone)]
struct Target {
    /// In a comparison, the version that got worse, and the baseline.
    versions: Option<(String, String)>,
    name: FailureName,
    /// The responses of its route and version, and those of them that have it.
    responses: u64,
    failed: u64,
}

/// Where a target concentrates.
struct Found {
    target: Target,
    conditions: Vec<FieldTest>,
    /// The log of the likelihood ratio.
    evidence: f64,
}

impl CallSample {
    /// Seeks the slices of the largest failures of `report` or, if it is a comparison, of those that grew.
    pub fn search(self, report: &Report) -> SliceCounter {
        let (calls, targets) = (self.into_calls(), targets(report));
        let grid = grid::Grid::new(&calls.all);
        let mut found: Vec<_> =
            targets.iter().flat_map(|target| search::slices(&grid, &calls, target, targets.len())).collect();
        found.sort_by(|a, b| b.evidence.total_cmp(&a.evidence));
        SliceCounter::new(found, &calls)
    }
}

fn targets(report: &Report) -> Vec<Target> {
    let target =
        |row: Failure, responses| Target { versions: None, name: row.name, responses, failed: row.counts.responses };
    if report.comparisons.is_empty() {
        let responses = |row: &Failure| report.totals.of_route(&report.routes, &row.name.route).responses;
        return report.failures.iter().take(MOST_ROWS).map(|row| target(row.clone(), responses(row))).collect();
    }
    let mut targets = Vec::new();
    for Comparison { candidate, baseline, changes, .. } in &report.comparisons {
        let grew = |row: &Failure| changes.iter().any(|it| it.trend() == Trend::Worse && it.name == row.name);
        for group in report.groups.iter().filter(|group| group.name() == *candidate) {
            for row in group.failures().filter(grew).take(MOST_ROWS) {
                let responses = group.totals.of_route(&group.routes, &row.name.route).responses;
                targets
                    .push(Target { versions: Some((candidate.clone(), baseline.clone())), ..target(row, responses) });
            }
        }
    }
    targets
}

impl Target {
    /// Whether a call of this route and version is among those that the row's rate is of.
    fn is_about(&self, route: Option<&str>, version: impl FnOnce() -> String) -> bool {
        route == self.name.route.as_deref()
            && self.versions.as_ref().is_none_or(|(candidate, _)| *candidate == version())
    }

    /// A row may stand for fields that are too many to list: `$.*`, or `$.a.b.c.d..*`.
    fn covers(&self, layer: Option<Layer>, error: &str, field: &str, anonymous_field: Option<&str>) -> bool {
        let is_beneath = |stem| anonymous_field.unwrap_or(field).starts_with(stem);
        (layer, error) == (Some(self.name.layer), &self.name.error)
            && (field == self.name.field
                || anonymous_field == Some(&self.name.field)
                || self.name.field.strip_suffix("..*").is_some_and(is_beneath))
    }
}

/// A value for each worker, so that they seldom wait for one another.
#[derive(Default)]
struct PerThread<T>([Mutex<T>; 16]);

impl<T> PerThread<T> {
    fn own(&self) -> MutexGuard<'_, T> {
        lock(&self.0[rayon::current_thread_index().unwrap_or(0) % self.0.len()])
    }

    fn into_all(self) -> impl Iterator<Item = T> {
        self.0.into_iter().map(|value| value.into_inner().unwrap_or_else(PoisonError::into_inner))
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
