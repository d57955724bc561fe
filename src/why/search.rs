//! Seeks the slices of one failure row in the sample.
//!
//! Calls with the failure and calls without are sampled at different rates, as in a case-control study. That leaves a
//! likelihood-ratio test valid. A slice must beat a bound that allows for every slice tried in the whole run.

use super::fields::FieldTest;
use super::grid::{Cut, Grid};
use super::sample::Calls;
use super::{Found, Target};
use crate::analysis::deviance;
use crate::path::FieldPath;
use crate::tally::Share;

/// At most this share of logs with evenly spread failures gets a slice.
const FALSE_SLICES: f64 = 0.01;
/// A slice fails at least this many times as often as the rest, and holds at least this share of the failures.
const LEAST_RATIO: f64 = 1.5;
const LEAST_SHARE: f64 = 0.1;
const MOST_SLICES: usize = 3;
/// How many of the best fields are tried with a second.
const FIRST_FIELDS: usize = 3;

/// A sampled call, and whether it has the failure.
type Case = (usize, bool);

struct Search<'s> {
    grid: &'s Grid<'s>,
    /// The evidence that the best of all cuts must have.
    needed: f64,
    /// How many calls without the failure each sampled one stands for, for each one with it.
    weight: f64,
}

#[derive(Clone)]
struct Contender {
    /// With the position of each one's column.
    cuts: Vec<(usize, Cut)>,
    inside: Share,
    evidence: f64,
}

/// The slices of `target`, which is one of `targets` that are looked into. Each is sought outside those before it.
pub fn slices(grid: &Grid<'_>, calls: &Calls, target: &Target, targets: usize) -> Vec<Found> {
    let versions = target.versions.as_ref();
    let ceiling = calls.control_ceiling(target);
    let mut cases = calls.cases(target, versions.map(|(candidate, _)| candidate), ceiling);
    let baseline = versions.map(|(_, baseline)| calls.cases(target, Some(baseline), ceiling));
    let cuts: usize = grid.columns.iter().map(|column| column.cuts().count()).sum();
    let search =
        Search { grid, needed: ((cuts * targets) as f64 / FALSE_SLICES).ln(), weight: calls.control_weight(ceiling) };

    let least_failed = share(&cases).failed as f64 * LEAST_SHARE;
    let mut found = Vec::new();
    for _ in 0..MOST_SLICES {
        let Some(best) = search.best(&cases, least_failed) else { break };
        // A slice that was as bad in the baseline does not explain what got worse.
        let grew = |baseline: &Vec<Case>| {
            let before = share(&search.within(baseline, &best));
            before.total == 0 || evidence(best.inside, before) >= (1.0 / FALSE_SLICES).ln()
        };
        if baseline.as_ref().is_none_or(grew) {
            let condition = |(column, cut): &(usize, Cut)| {
                let column = &grid.columns[*column];
                Some(FieldTest { path: FieldPath::pattern(column.path).ok()?, test: column.test(cut) })
            };
            let conditions = best.cuts.iter().map(condition).collect::<Option<_>>();
            found.extend(conditions.map(|conditions| Found {
                target: target.clone(),
                conditions,
                evidence: best.evidence,
            }));
        }
        cases.retain(|&case| !search.holds(case, &best));
    }
    found
}

impl Search<'_> {
    /// The slice, by one field or two, that stands out most, if any stands out enough.
    fn best(&self, cases: &[Case], least_failed: f64) -> Option<Contender> {
        let all = share(cases);
        let mut singles = self.best_of_each_column(cases, least_failed);
        singles.truncate(FIRST_FIELDS);
        let pairs = singles.iter().filter_map(|first| {
            let seconds = self.best_of_each_column(&self.within(cases, first), least_failed);
            // The second field must clearly split the slice of the first.
            let second = seconds
                .into_iter()
                .find(|second| second.cuts[0].0 != first.cuts[0].0 && second.evidence >= self.needed)?;
            let evidence = evidence(second.inside, without(all, second.inside));
            let pair = Contender { cuts: [&first.cuts[..], &second.cuts].concat(), inside: second.inside, evidence };
            (evidence >= singles[0].evidence + self.needed / 2.0).then_some(pair)
        });
        let candidates = singles.first().cloned().into_iter().chain(pairs);
        let clear = candidates.filter(|one| one.evidence >= self.needed && self.ratio(one.inside, all) >= LEAST_RATIO);
        clear.reduce(|best, next| if next.evidence > best.evidence { next } else { best })
    }

    /// Strongest first, and of equals the shorter path.
    fn best_of_each_column(&self, cases: &[Case], least_failed: f64) -> Vec<Contender> {
        // Each entry is the sum over the cells before it, so that any run of cells is a difference.
        // Its upper half counts the failures, and its lower half the calls.
        let mut sums = vec![0_u64; self.grid.cells + 1];
        for &(row, failed) in cases {
            self.grid.rows[row].iter().for_each(|&cell| sums[cell as usize + 1] += u64::from(failed) << 32 | 1);
        }
        (1..sums.len()).for_each(|cell| sums[cell] += sums[cell - 1]);
        let all = share(cases);
        let best = self.grid.columns.iter().enumerate().filter_map(|(position, column)| {
            let candidates = column.cuts().filter_map(|cut| {
                let sum = sums[cut.cells.end as usize] - sums[cut.cells.start as usize];
                let having = Share::new(sum >> 32, sum & u64::from(u32::MAX));
                let inside = if cut.is_inverted { without(all, having) } else { having };
                let evidence =
                    (inside.failed as f64 >= least_failed).then(|| evidence(inside, without(all, inside)))?;
                (evidence > 0.0).then_some((evidence, cut, inside))
            });
            let (evidence, cut, inside) = candidates.reduce(|best, next| if next.0 > best.0 { next } else { best })?;
            Some(Contender { cuts: vec![(position, cut)], inside, evidence })
        });
        let mut best: Vec<_> = best.collect();
        best.sort_by(|a, b| b.evidence.total_cmp(&a.evidence));
        best
    }

    fn holds(&self, (row, _): Case, slice: &Contender) -> bool {
        slice.cuts.iter().all(|(_, cut)| cut.holds(&self.grid.rows[row]))
    }

    fn within(&self, cases: &[Case], slice: &Contender) -> Vec<Case> {
        cases.iter().copied().filter(|&case| self.holds(case, slice)).collect()
    }

    /// How many times as often the log's calls fail inside as outside.
    fn ratio(&self, inside: Share, all: Share) -> f64 {
        let rate = |share: Share| share.failed as f64 / (share.failed as f64 + share.passed() as f64 * self.weight);
        rate(inside) / rate(without(all, inside))
    }
}

/// The log of the likelihood ratio if `inside` fails more often, and else 0. Chance reaches `x` at most once in `e^x`.
fn evidence(inside: Share, outside: Share) -> f64 {
    if inside.failed * outside.total > outside.failed * inside.total { deviance(inside, outside) / 2.0 } else { 0.0 }
}

fn share(cases: &[Case]) -> Share {
    Share::new(cases.iter().filter(|(_, failed)| *failed).count() as u64, cases.len() as u64)
}

fn without(all: Share, part: Share) -> Share {
    Share::new(all.failed - part.failed, all.total - part.total)
}
