//! Acceptance over time, and whether it clearly changed.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use jiff::Timestamp;

use super::statistics::{EffectiveShare, acceptance, ratio};
use super::{Period, PeriodError, Rate, Shift, Timeline};
use crate::tally::{Hours, Share};

/// At most about this share of steady logs is said to have a shift.
const FALSE_SHIFTS: f64 = 0.001;

impl Timeline {
    pub(super) fn new(hours: Hours, responses: u64) -> Option<Timeline> {
        let step_hours = hours.step();
        let mut days = hours.clone();
        days.add(24, []);
        let days = Some(periods(days)).filter(|days| days.len() > 1 && step_hours <= 24).unwrap_or_default();
        let periods = periods(hours);
        let untimed = responses - periods.iter().map(|period| period.responses).sum::<u64>();
        (!periods.is_empty()).then(|| Timeline { step_hours, untimed, shift: shift(&periods), periods, days })
    }

    /// The span as at most `most` equal steps, for a chart. A step with no response is `None`.
    ///
    /// A few responses far from the rest, such as those dated 1970, are left out, or they would squash it.
    pub fn condensed(&self, most: usize) -> Vec<(Timestamp, Option<Rate>)> {
        let step = i64::from(self.step_hours) * 3600;
        let periods = self.without_strays(step);
        let (Some(first), Some(last)) = (periods.first(), periods.last()) else { return Vec::new() };
        let since_first = |period: &Period| period.start.as_second() - first.start.as_second();
        let width = step * (since_first(last) / step / most.max(1) as i64 + 1);
        let mut shares = vec![Share::default(); (since_first(last) / width) as usize + 1];
        for period in periods {
            shares[(since_first(period) / width) as usize] += period.share();
        }
        let start = |index: i64| Timestamp::from_second(first.start.as_second() + index * width).unwrap_or(last.start);
        (0..).zip(shares).map(|(index, share)| (start(index), acceptance(share))).collect()
    }

    fn without_strays(&self, step: i64) -> &[Period] {
        let strays = self.periods.iter().map(|period| period.responses).sum::<u64>() / 50;
        let edge = |periods: &mut dyn Iterator<Item = &Period>| {
            let mut passed = 0;
            let mut inner = periods.skip_while(|period| {
                passed += period.responses;
                passed <= strays
            });
            inner.next().map_or(0, |period| period.start.as_second())
        };
        let (from, to) = (edge(&mut self.periods.iter()), edge(&mut self.periods.iter().rev()));
        let reach = 10 * (to - from + step);
        let before = |limit: i64| self.periods.partition_point(|period| period.start.as_second() < limit);
        &self.periods[before(from - reach)..before(to + reach)]
    }
}

impl Period {
    pub fn share(&self) -> Share {
        let Period { responses, accepted, sibling_pairs, failed_pairs, .. } = *self;
        Share { failed: responses - accepted, total: responses, pairs: sibling_pairs, failed_pairs }
    }
}

fn periods(hours: Hours) -> Vec<Period> {
    (hours.into_periods().into_iter())
        .filter_map(|(start, mut counts)| {
            let share = counts.share;
            counts.errors.sort_by_key(|(layer, error, responses)| (Reverse(*responses), *layer, error.clone()));
            let errors = counts.errors.into_iter();
            Some(Period {
                start,
                responses: share.total,
                accepted: share.passed(),
                acceptance: acceptance(share)?,
                sibling_pairs: share.pairs,
                failed_pairs: share.failed_pairs,
                errors: errors.map(|(layer, error, responses)| PeriodError { layer, error, responses }).collect(),
            })
        })
        .collect()
}

/// When a clear rise in rejections began, if it lasts to the end.
pub fn lasting_rise(hours: Hours) -> Option<Timestamp> {
    let periods = periods(hours);
    let (run, inside, outside) = unusual_run(&periods)?;
    (run.end == periods.len() && inside.failed * outside.total > outside.failed * inside.total)
        .then(|| periods[run.start].start)
}

/// Finds the run of periods that differs most from the rest, and keeps it only if chance, the size of the
/// search and the usual wobble from one period to the next cannot explain it. With the counts in it and outside.
fn unusual_run(periods: &[Period]) -> Option<(Range<usize>, Share, Share)> {
    let end = periods.len();
    let mut sums = vec![Share::default(); end + 1];
    for (index, period) in periods.iter().enumerate() {
        sums[index + 1] = sums[index];
        sums[index + 1] += period.share();
    }
    let less = |a: Share, b: Share| Share::new(a.failed - b.failed, a.total - b.total);
    let split = |run: &Range<usize>| {
        let inside = less(sums[run.end], sums[run.start]);
        (inside, less(sums[end], inside))
    };
    let evidence = |run: &Range<usize>| {
        let (inside, outside) = split(run);
        deviance(inside, outside)
    };
    let best = |runs: &mut dyn Iterator<Item = Range<usize>>| runs.max_by(|a, b| evidence(a).total_cmp(&evidence(b)));

    let lasting = best(&mut (1..end).map(|start| start..end))?;
    let mut passing = best(&mut (1..end).map(|start| start..start + 1))?;
    for _ in 0..3 {
        passing = best(&mut (passing.start + 1..=end).map(|stop| passing.start..stop))?;
        passing = best(&mut (1..passing.end).map(|start| start..passing.end))?;
    }
    let runs = (end * (end - 1) / 2) as f64;
    let needed = 2.0 * (runs / FALSE_SHIFTS).ln() * wobble(periods).max(EffectiveShare::from(sums[end]).effect);
    let run = if evidence(&passing) > evidence(&lasting) + needed / 2.0 { passing } else { lasting };

    let (inside, outside) = split(&run);
    let (now, usual) = (ratio(inside.failed, inside.total)?, ratio(outside.failed, outside.total)?);
    let matters = (now - usual).abs() >= 0.01 || now.max(usual) >= 1.5 * now.min(usual);
    (evidence(&run) >= needed && matters).then_some((run, inside, outside))
}

fn shift(periods: &[Period]) -> Option<Shift> {
    let (run, inside, outside) = unusual_run(periods)?;
    let (now, usual) = (ratio(inside.failed, inside.total)?, ratio(outside.failed, outside.total)?);
    let mut moved = BTreeMap::new();
    for (index, period) in periods.iter().enumerate() {
        let weight = if run.contains(&index) { 1.0 / inside.total as f64 } else { -1.0 / outside.total as f64 };
        for error in &period.errors {
            *moved.entry((error.layer, &error.error)).or_insert(0.0) += (now - usual) * weight * error.responses as f64;
        }
    }
    let ((layer, error), _) = moved.into_iter().max_by(|a, b| f64::total_cmp(&a.1, &b.1))?;
    Some(Shift {
        at: periods[run.start].start,
        until: periods.get(run.end).map(|period| period.start),
        before: ratio(outside.passed(), outside.total)?,
        after: ratio(inside.passed(), inside.total)?,
        layer,
        error: error.clone(),
    })
}

/// Twice the log of how much better two rates fit than one: chi-squared, with one degree of freedom, if they are equal.
pub fn deviance(a: Share, b: Share) -> f64 {
    let fit = |share: Share| {
        let term = |count: u64| if count == 0 { 0.0 } else { count as f64 * (count as f64 / share.total as f64).ln() };
        term(share.failed) + term(share.passed())
    };
    let mut both = a;
    both += b;
    2.0 * (fit(a) + fit(b) - fit(both))
}

/// How much more neighbours differ than chance would have it.
/// It takes the median, so that a real shift does not raise it.
fn wobble(periods: &[Period]) -> f64 {
    const MEDIAN_BY_CHANCE: f64 = 0.455;
    let mut steps: Vec<f64> = periods.windows(2).map(|pair| deviance(pair[0].share(), pair[1].share())).collect();
    steps.sort_by(f64::total_cmp);
    if steps.len() < 5 { 1.0 } else { (steps[(steps.len() - 1) / 2] / MEDIAN_BY_CHANCE).max(1.0) }
}
