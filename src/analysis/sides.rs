//! The figures of one candidate against the baseline.

use std::collections::BTreeSet;

use anyhow::ensure;

use super::pairs::Matched;
use super::statistics::{ALPHA, EffectiveShare, acceptance, newcombe, quantile, sample_size, stratified};
use super::version::Version;
use super::{Adjusted, BrokenInput, Comparison, Counted, Difference, Paired, Side, Stratum, Trend, order, verdict};
use crate::tally::{Gap, KeyId};

/// The baseline and one candidate. Each has a response.
#[derive(Clone, Copy)]
pub struct Sides<'a> {
    pub audit: &'a Counted,
    pub before: &'a Version,
    pub after: &'a Version,
    pub matched: Option<(&'a Matched, &'a Matched)>,
    /// This comparison's part of the chance of a false alarm.
    pub alpha: f64,
}

impl Sides<'_> {
    pub fn compare(&self) -> anyhow::Result<Comparison> {
        let (before, after, z) = (self.before, self.after, quantile(self.alpha));
        let crude = newcombe(before.outcomes(), after.outcomes(), z);
        let paired = self.matched.map(|(before, after)| self.paired(before, after, z)).transpose()?;
        let adjusted = self.audit.tracking.stratify.as_ref().map(|field| self.adjusted(field, crude, z)).transpose()?;
        let range = self.matched.map_or(crude, |(_, after)| after.table.newcombe(z));
        let mut comparison = Comparison {
            baseline: before.name.clone(),
            candidate: after.name.clone(),
            range,
            level: 1.0 - self.alpha,
            verdict: Trend::Unclear,
            summary: String::new(),
            notes: Vec::new(),
            responses_needed: None,
            before: side(before),
            after: side(after),
            paired,
            adjusted,
            finally: self.finally(z),
            gate: None,
            layers: self.layers(),
            changes: self.changes(),
            unanswered: self.unanswered().into_iter().map(|(_, row)| row).collect(),
        };
        let deciding = comparison.deciding();
        let clear = match &comparison.paired {
            Some(paired) => paired.p < self.alpha,
            None => deciding.is_clear(),
        };
        match clear {
            true => comparison.verdict = if deciding.difference < 0.0 { Trend::Better } else { Trend::Worse },
            false => comparison.responses_needed = Some(self.responses_needed(deciding, z)),
        }
        (comparison.summary, comparison.notes) = (verdict::summary(&comparison), verdict::notes(&comparison));
        let [before, after] =
            [before, after].map(|side| side.gaps(Gap::ALL.into_iter().filter(|&gap| gap != Gap::Prose)));
        if newcombe(before, after, z).is_clear() {
            comparison.summary += &verdict::losses(&comparison, before, after);
        }
        Ok(comparison)
    }

    fn paired(&self, before: &Matched, after: &Matched, z: f64) -> anyhow::Result<Paired> {
        let field = self.audit.tracking.pair.clone().unwrap_or_default();
        let (table, pairs) = (after.table, after.pairs());
        ensure!(
            pairs > 0,
            "{} share no value of `{field}`: --pair needs a field that names the same input on both sides",
            self.names()
        );
        let failures = &self.audit.tally.failures;
        let broken = |(id, (example, row))| BrokenInput {
            id,
            name: self.audit.failure_name(failures.row(failures.standing_for(row))),
            example,
        };
        Ok(Paired {
            field,
            pairs,
            fixed: after.fixed.count,
            broken: after.broken.count,
            both_accepted: after.both_accepted,
            both_rejected: after.both_rejected,
            p: table.mcnemar(),
            range: table.newcombe(z),
            unmatched: before.inputs + after.inputs - 2 * pairs,
            only_baseline: before.inputs - pairs,
            only_candidate: after.inputs - pairs,
            without_id: before.responses_without_id + after.responses_without_id,
            repeated: after.repeated,
            fixed_ids: after.fixed.sorted(),
            broken_ids: after.broken.sorted(),
            broken_examples: after.broken_examples.iter().cloned().map(broken).collect(),
        })
    }

    /// For an error message, which under `--no-text` quotes nothing from a log.
    fn names(&self) -> String {
        match self.audit.tracking.no_text {
            true => "two of the versions".into(),
            false => format!("`{}` and `{}`", self.before.name, self.after.name),
        }
    }

    fn adjusted(&self, field: &str, crude: Difference, z: f64) -> anyhow::Result<Adjusted> {
        let mut strata = self.strata();
        strata.retain(|(_, (before, after))| before.total + after.total > 0.0);
        let Some(range) = over_shared(strata.iter().map(|stratum| stratum.1), z) else {
            let names = self.names();
            anyhow::bail!(
                "{names} share no value of `{field}`, so nothing is like for like: stratify by another field"
            );
        };

        // The mix differs if some stratum's part of the traffic does, by two points or more and not by chance.
        let mix_differs = strata.iter().any(|(_, (before, after))| {
            let part = |stratum: &EffectiveShare, side: &Version| EffectiveShare {
                failed: stratum.total,
                total: side.counts.responses as f64,
                effect: side.logged.responses_per_call(),
            };
            let gap =
                newcombe(part(before, self.before), part(after, self.after), quantile(ALPHA / strata.len() as f64));
            gap.difference.abs() >= 0.02 && gap.is_clear()
        });
        let strata = strata.iter().map(|&(id, (before, after))| Stratum {
            value: self.audit.tally.strata.all()[usize::from(id)][0].clone(),
            baseline_responses: before.total as u64,
            baseline_failed: before.failed as u64,
            candidate_responses: after.total as u64,
            candidate_failed: after.failed as u64,
            difference: (before.total > 0.0 && after.total > 0.0).then(|| after.rate() - before.rate()),
        });
        let sign_flips = range.difference * crude.difference < -1e-15;
        Ok(Adjusted { field: field.into(), range, mix_differs, sign_flips, strata: strata.collect() })
    }

    /// The strata in natural order, and both sides of each.
    pub fn strata(&self) -> Vec<(KeyId, (EffectiveShare, EffectiveShare))> {
        let (keys, before, after) = (self.audit.tally.strata.all(), self.before, self.after);
        let mut ids = Vec::from_iter(before.strata.keys().chain(after.strata.keys()).copied().collect::<BTreeSet<_>>());
        ids.sort_by(|&a, &b| order::keys(&keys[usize::from(a)], &keys[usize::from(b)]));
        let spans = [before, after].map(Version::calls_span_strata);
        ids.into_iter().map(|id| (id, (before.stratum(id, spans[0]), after.stratum(id, spans[1])))).collect()
    }

    fn finally(&self, z: f64) -> Option<Difference> {
        let (before, after) = self.before.finally.zip(self.after.finally)?;
        if self.audit.tracking.stratify.is_none() {
            return Some(newcombe(before, after, z));
        }
        // Where nothing was retried, the final outcome is that of the first attempt.
        let ending = |side: &Version, id, first| side.final_strata.get(&id).map_or(first, |&share| share.into());
        let strata = self.strata().into_iter();
        over_shared(strata.map(|(id, sides)| (ending(self.before, id, sides.0), ending(self.after, id, sides.1))), z)
    }

    fn responses_needed(&self, seen: Difference, z: f64) -> u64 {
        let sides = [self.before, self.after].map(|side| EffectiveShare::from(side.outcomes()));
        // Two more of each outcome keep a flawless side from having no variance.
        let variance = |side: EffectiveShare| {
            let rate = (side.failed / side.effect + 2.0) / (side.size() + 4.0);
            rate * (1.0 - rate) * side.effect
        };
        let variance = match self.matched {
            Some((_, after)) => after.table.variance(),
            None if self.audit.tracking.stratify.is_some() => {
                ((seen.high - seen.low) / (2.0 * z)).powi(2) * (sides[0].total + sides[1].total) / 2.0
            }
            None => variance(sides[0]) + variance(sides[1]),
        };
        sample_size(variance, seen.worth_telling(), z)
    }
}

/// The difference over the strata that have both sides; `None` if there is none.
fn over_shared(strata: impl Iterator<Item = (EffectiveShare, EffectiveShare)>, z: f64) -> Option<Difference> {
    let shared: Vec<_> = strata.filter(|(before, after)| before.total > 0.0 && after.total > 0.0).collect();
    (!shared.is_empty()).then(|| stratified(&shared, z))
}

impl Difference {
    fn is_clear(&self) -> bool {
        self.high < 0.0 || self.low > 0.0
    }

    /// The difference that more data should be able to show: the one seen, unless that is next to nothing.
    pub(super) fn worth_telling(&self) -> f64 {
        self.difference.abs().max(((self.high - self.low) / 8.0).min(0.01))
    }
}

fn side(version: &Version) -> Side {
    Side {
        responses: version.outcomes().total,
        accepted: version.outcomes().passed(),
        acceptance: acceptance(version.outcomes()).unwrap_or_default(),
        finally: version.finally.and_then(acceptance),
    }
}
