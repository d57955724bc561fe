//! A comparison as it would be if all that its rates leave out had gone against the candidate.

use super::sides::Sides;
use super::statistics::{EffectiveShare, newcombe, quantile, stratified, stratum_weight};
use super::version::Version;
use crate::tally::{Counts, Gap};

/// By [`Gap`], how much of a failed call each such call counts as: from 0 to 1.
#[derive(Clone, Copy)]
pub struct Blame([f64; Gap::ALL.len()]);

impl Blame {
    /// Counts only the records that may hide a response: the unreadable, the unjudged and those with no output.
    pub const LOST: Blame = Blame([1.0, 1.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0]);

    /// Provider errors of a known kind count only beyond the baseline's rate of that kind.
    pub fn new(before: &Counts, after: &Counts, allow_provider_errors: bool) -> Blame {
        let size = after.records.answered as f64 / before.records.answered.max(1) as f64;
        Blame(Gap::ALL.map(|gap| match gap {
            _ if allow_provider_errors || !gap.is_provider_error() => Blame::LOST.0[gap as usize],
            Gap::OtherError => 1.0,
            _ => (1.0 - size * before.gap(gap) as f64 / after.gap(gap).max(1) as f64).max(0.0),
        }))
    }

    /// The failed calls that some gaps count as.
    pub fn weigh(&self, calls: impl Fn(Gap) -> u64) -> f64 {
        Gap::ALL.into_iter().zip(self.0).map(|(gap, weight)| weight * calls(gap) as f64).sum()
    }
}

pub struct WorstCase {
    /// The top of the interval.
    pub high: f64,
    /// What was counted against the candidate.
    pub provider_errors: u64,
    pub lost: u64,
    /// The inputs, or the responses in strata, that only the baseline has.
    pub never_answered: u64,
    /// The rejected responses that may be the candidate's, and that belong to no pair or shared stratum.
    pub rejected_alone: u64,
}

/// What counts against the candidate and belongs to no pair or stratum.
#[derive(Default)]
struct Unplaced {
    /// The candidate's calls that count as failed, and the baseline's that count as accepted.
    failed_calls: f64,
    accepted_calls: f64,
    /// The candidate's responses that count as failed.
    failed_responses: f64,
}

impl Sides<'_> {
    /// `unnamed` holds the records that have no version, any of which may be the candidate's.
    pub fn worst_case(&self, blame: &Blame, unnamed: &Version, allow_provider_errors: bool) -> WorstCase {
        let (before, after, z) = (&self.before.logged, &self.after.logged, quantile(self.alpha));
        let unnamed_calls =
            Blame::new(&Counts::default(), &unnamed.logged, allow_provider_errors).weigh(|gap| unnamed.logged.gap(gap));
        let failed_calls = blame.weigh(|gap| after.gap(gap)) + unnamed_calls;
        let rejected = unnamed.counts.share().failed;
        let mut case = WorstCase {
            high: 1.0,
            provider_errors: (failed_calls - (after.lost() + unnamed.logged.lost()) as f64 - 1e-6).ceil() as u64,
            lost: before.lost() + after.lost() + unnamed.logged.lost(),
            never_answered: 0,
            rejected_alone: rejected,
        };
        let unplaced =
            Unplaced { failed_calls, accepted_calls: before.lost() as f64, failed_responses: rejected as f64 };
        case.high = if self.matched.is_some() {
            self.worst_paired(blame, unplaced, &mut case, z)
        } else if self.audit.tracking.stratify.is_some() {
            self.worst_stratified(blame, unplaced, &mut case, z)
        } else {
            let (before, after) = self.worsen((self.before.outcomes().into(), self.after.outcomes().into()), &unplaced);
            newcombe(before, after, z).high
        };
        case
    }

    fn worsen(
        &self,
        (before, after): (EffectiveShare, EffectiveShare),
        by: &Unplaced,
    ) -> (EffectiveShare, EffectiveShare) {
        let accepted = by.accepted_calls * self.before.logged.responses_per_call();
        let failed = by.failed_calls * self.after.logged.responses_per_call() + by.failed_responses;
        (
            EffectiveShare { total: before.total + accepted, ..before },
            EffectiveShare { failed: after.failed + failed, total: after.total + failed, ..after },
        )
    }

    /// Each call that names no input counts as an input of its own, which the candidate broke.
    fn worst_paired(&self, blame: &Blame, unplaced: Unplaced, case: &mut WorstCase, z: f64) -> f64 {
        let Some((before, after)) = self.matched else { return 1.0 };
        let baseline_alone = before.calls_without_id.passed().saturating_sub(after.calls_without_id.total);
        case.never_answered = after.never_answered + baseline_alone;
        case.rejected_alone += after.rejected_alone + after.calls_without_id.failed;
        let with_id = blame.weigh(|gap| after.gaps[gap as usize]);
        // A lost call with no id may be one of the inputs that seem never answered, so it is not counted twice.
        let lost = (unplaced.failed_calls - with_id - after.never_answered as f64).max(0.0) + (with_id - after.blamed);
        let broken = lost + unplaced.failed_responses + (baseline_alone + after.calls_without_id.failed) as f64;
        let mut table = after.worst;
        table.add(broken, (0.0, 1.0), 1);
        table.newcombe(z).high
    }

    /// What belongs to no shared stratum is spread over them all, by their weights.
    fn worst_stratified(&self, blame: &Blame, mut unplaced: Unplaced, case: &mut WorstCase, z: f64) -> f64 {
        let strata = self.strata();
        let counts = |side: &Version, id| side.strata.get(&id).copied().unwrap_or_default();
        let shared = || strata.iter().filter(|(_, (before, after))| before.total > 0.0 && after.total > 0.0);
        let size = shared().map(|(_, sides)| sides.1.total).sum::<f64>()
            / shared().map(|(_, sides)| sides.0.total).sum::<f64>();
        let mut worst = Vec::new();
        for &(id, (before, after)) in &strata {
            let (baseline, candidate) = (counts(self.before, id), counts(self.after, id));
            if before.total == 0.0 {
                case.rejected_alone += after.failed as u64;
                unplaced.failed_responses += after.failed;
            } else if after.total == 0.0 {
                let tried = candidate.records.read as f64 * self.after.logged.responses_per_call();
                let missing = (before.total * size - tried).max(0.0);
                case.never_answered += (missing / size).round() as u64;
                unplaced.failed_responses += missing;
            } else {
                let failed_calls = blame.weigh(|gap| candidate.gap(gap));
                let own = Unplaced { failed_calls, accepted_calls: baseline.lost() as f64, failed_responses: 0.0 };
                unplaced.failed_calls -= own.failed_calls;
                unplaced.accepted_calls -= own.accepted_calls;
                worst.push(self.worsen((before, after), &own));
            }
        }
        let weights: f64 = worst.iter().copied().map(stratum_weight).sum();
        for sides in &mut worst {
            let part = |all: f64| all.max(0.0) * stratum_weight(*sides) / weights;
            let share = Unplaced {
                failed_calls: part(unplaced.failed_calls),
                accepted_calls: part(unplaced.accepted_calls),
                failed_responses: part(unplaced.failed_responses),
            };
            *sides = self.worsen(*sides, &share);
        }
        stratified(&worst, z).high
    }
}
