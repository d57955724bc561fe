//! Counts by hour, or by longer periods when the hours would be too many.

use jiff::Timestamp;

use super::{FailedPairs, Share, Siblings};
use crate::check::{Layer, Verdict};
use crate::json::same_text;

/// A hundred days of hours.
const MOST_PERIODS: usize = 2400;
/// Each step is a multiple of the last, so the step and the counts depend only on the set of times.
/// The longest covers every possible time in fewer than [`MOST_PERIODS`].
pub const STEP_HOURS: [u32; 5] = [1, 24, 24 * 7, 24 * 364, 24 * 3640];

#[derive(Clone, Debug)]
pub struct Hours {
    step: u32,
    /// By first hour since the epoch, in order.
    periods: Vec<(i64, PeriodCounts)>,
    /// The position of the period that was last counted in, which is mostly that of the next record.
    latest: usize,
}

#[derive(Clone, Debug, Default)]
pub struct PeriodCounts {
    pub share: Share,
    pub errors: Vec<(Layer, String, u64)>,
}

impl Default for Hours {
    fn default() -> Self {
        Hours { step: 1, periods: Vec::new(), latest: 0 }
    }
}

impl Hours {
    pub fn step(&self) -> u32 {
        self.step
    }

    /// Each period with its start, in order.
    pub fn into_periods(self) -> Vec<(Timestamp, PeriodCounts)> {
        let start = |hour: i64| Timestamp::from_second(hour * 3600).unwrap_or(Timestamp::MIN);
        self.periods.into_iter().map(|(hour, counts)| (start(hour), counts)).collect()
    }

    #[inline]
    pub(super) fn count(&mut self, time: Timestamp, verdict: &Verdict<'_>) {
        let period = self.period(time.as_second().div_euclid(3600));
        period.share.total += 1;
        if let Some(layer) = verdict.layer {
            period.reject(layer, verdict);
        }
        self.stay_small();
    }

    pub(super) fn count_siblings(&mut self, time: Timestamp, siblings: Siblings) {
        let share = &mut self.period(time.as_second().div_euclid(3600)).share;
        share.pairs += siblings.pairs[0];
        share.failed_pairs += siblings.failed;
    }

    /// As [`Siblings::alike`].
    pub(super) fn guess_siblings(&mut self, size: f64) {
        for (_, PeriodCounts { share, .. }) in &mut self.periods {
            share.pairs = FailedPairs::alike(share.total, size).both;
            share.failed_pairs = FailedPairs::alike(share.failed, size);
        }
    }

    /// Adds periods of `step` hours, which must be one of [`STEP_HOURS`].
    pub fn add(&mut self, step: u32, periods: impl IntoIterator<Item = (Timestamp, PeriodCounts)>) {
        if step > self.step {
            self.coarsen(step);
        }
        for (start, counts) in periods {
            self.period(start.as_second().div_euclid(3600)).add(counts);
        }
        self.stay_small();
    }

    #[inline]
    fn period(&mut self, hour: i64) -> &mut PeriodCounts {
        let first = if self.step == 1 { hour } else { hour - hour.rem_euclid(self.step.into()) };
        if self.periods.get(self.latest).is_none_or(|latest| latest.0 != first) {
            self.latest = self.position(first);
        }
        &mut self.periods[self.latest].1
    }

    #[inline(never)]
    fn position(&mut self, first: i64) -> usize {
        self.periods.binary_search_by_key(&first, |period| period.0).unwrap_or_else(|position| {
            self.periods.insert(position, (first, PeriodCounts::default()));
            position
        })
    }

    #[inline]
    fn stay_small(&mut self) {
        while self.periods.len() > MOST_PERIODS
            && let Some(&step) = STEP_HOURS.iter().find(|&&step| step > self.step)
        {
            self.coarsen(step);
        }
    }

    #[cold]
    fn coarsen(&mut self, step: u32) {
        self.step = step;
        for (hour, counts) in std::mem::take(&mut self.periods) {
            self.period(hour).add(counts);
        }
    }
}

impl PeriodCounts {
    #[inline(never)]
    fn reject(&mut self, layer: Layer, verdict: &Verdict<'_>) {
        self.share.failed += 1;
        for (index, finding) in verdict.findings.iter().enumerate() {
            // Searching backwards stops at the last finding of the same error, so this stays linear.
            if !verdict.findings[..index].iter().rev().any(|earlier| earlier.error == finding.error) {
                self.add_error(layer, finding.error.name(), 1);
            }
        }
    }

    fn add(&mut self, other: PeriodCounts) {
        self.share += other.share;
        for (layer, error, responses) in other.errors {
            self.add_error(layer, &error, responses);
        }
    }

    fn add_error(&mut self, layer: Layer, error: &str, responses: u64) {
        match self.errors.iter_mut().find(|known| known.0 == layer && same_text(&known.1, error)) {
            Some(known) => known.2 += responses,
            None => self.errors.push((layer, error.into(), responses)),
        }
    }
}
