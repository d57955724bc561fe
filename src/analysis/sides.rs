//! The figures of one candidate against the baseline.

use std::collections::BTreeSet;

use anyhow::{Context, ensure};
use foldhash::HashMap;

use super::pairs::Matched;
use super::statistics::{
    ALPHA, acceptance, benjamini_hochberg, fisher, mantel_haenszel, newcombe, quantile, ratio, sample_size,
};
use super::version::Version;
use super::{
    Adjusted, Audit, Change, Comparison, Difference, LayerChange, Paired, Side, Stratum, Trend, order, verdict,
};
use crate::tally::{KeyId, RowId, Share};

/// The baseline and one candidate. Each has a response.
pub struct Sides<'a> {
    pub audit: &'a Audit,
    pub before: &'a Version,
    pub after: &'a Version,
    pub matched: Option<(&'a Matched, &'a Matched)>,
    /// This comparison's part of the chance of a false alarm.
    pub alpha: f64,
}

impl Sides<'_> {
    pub fn compare(&self) -> anyhow::Result<Comparison> {
        let (before, after, z) = (self.before, self.after, quantile(self.alpha));
        let crude = newcombe(before.outcomes, after.outcomes, z);
        let paired = self.matched.map(|(before, after)| self.paired(before, after, z)).transpose()?;
        let adjusted = self.audit.tracking.stratify.as_ref().map(|field| self.adjusted(field, crude, z)).transpose()?;
        let Difference { difference, low, high } = self.matched.map_or(crude, |(_, after)| after.table.newcombe(z));
        let mut comparison = Comparison {
            baseline: before.name.clone(),
            candidate: after.name.clone(),
            difference,
            low,
            high,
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
        };
        let deciding = comparison.deciding();
        let clear = match &comparison.paired {
            Some(paired) => paired.p < self.alpha,
            None => deciding.high < 0.0 || deciding.low > 0.0,
        };
        match clear {
            true => comparison.verdict = if deciding.difference < 0.0 { Trend::Better } else { Trend::Worse },
            false => comparison.responses_needed = Some(self.responses_needed(deciding, z)),
        }
        (comparison.summary, comparison.notes) = (verdict::summary(&comparison), verdict::notes(&comparison));
        Ok(comparison)
    }

    fn paired(&self, before: &Matched, after: &Matched, z: f64) -> anyhow::Result<Paired> {
        let field = self.audit.tracking.pair.clone().unwrap_or_default();
        let (table, pairs) = (after.table, after.table.pairs());
        ensure!(
            pairs > 0,
            "`{}` and `{}` share no value of `{field}`: --pair needs a field that names the same input on both sides",
            self.before.name,
            self.after.name
        );
        let Difference { difference, low, high } = table.newcombe(z);
        Ok(Paired {
            field,
            pairs,
            fixed: table.fixed,
            broken: table.broken,
            both_accepted: table.both_accepted,
            both_rejected: table.both_rejected,
            p: table.mcnemar(),
            difference,
            low,
            high,
            unmatched: before.inputs + after.inputs - 2 * pairs,
            only_baseline: before.inputs - pairs,
            only_candidate: after.inputs - pairs,
            without_id: before.without_id + after.without_id,
            repeated: after.repeated,
            fixed_ids: after.fixed.sorted(),
            broken_ids: after.broken.sorted(),
        })
    }

    fn adjusted(&self, field: &str, crude: Difference, z: f64) -> anyhow::Result<Adjusted> {
        let keys = self.audit.tally.strata.all();
        let (ids, shares) = self.by_stratum(|version| &version.strata);
        let Difference { difference, low, high } = mantel_haenszel(&shares, z).with_context(|| {
            let (before, after) = (&self.before.name, &self.after.name);
            format!("`{before}` and `{after}` share no value of `{field}`, so nothing is like for like: stratify by another field")
        })?;

        // A stratum's part of the traffic differs by two points or more, and not by chance.
        let mix_differs = shares.iter().any(|(before, after)| {
            let part = |stratum: &Share, side: &Version| Share { failed: stratum.total, total: side.counts.responses };
            let gap =
                newcombe(part(before, self.before), part(after, self.after), quantile(ALPHA / shares.len() as f64));
            gap.difference.abs() >= 0.02 && (gap.low > 0.0 || gap.high < 0.0)
        });
        let strata = ids.iter().zip(&shares).map(|(&id, &(before, after))| Stratum {
            value: keys[usize::from(id)][0].clone(),
            baseline_responses: before.total,
            baseline_failed: before.failed,
            candidate_responses: after.total,
            candidate_failed: after.failed,
            difference: rate(after).zip(rate(before)).map(|(after, before)| after - before),
        });
        let sign_flips = difference * crude.difference < -1e-15;
        Ok(Adjusted { field: field.into(), difference, low, high, mix_differs, sign_flips, strata: strata.collect() })
    }

    /// The strata in natural order, and both sides of each.
    fn by_stratum(&self, of: impl Fn(&Version) -> &HashMap<KeyId, Share>) -> (Vec<KeyId>, Vec<(Share, Share)>) {
        let (keys, before, after) = (self.audit.tally.strata.all(), of(self.before), of(self.after));
        let mut ids = Vec::from_iter(before.keys().chain(after.keys()).copied().collect::<BTreeSet<_>>());
        ids.sort_by(|&a, &b| order::keys(&keys[usize::from(a)], &keys[usize::from(b)]));
        let share = |side: &HashMap<KeyId, Share>, id| side.get(id).copied().unwrap_or_default();
        let shares = ids.iter().map(|id| (share(before, id), share(after, id))).collect();
        (ids, shares)
    }

    fn finally(&self, z: f64) -> Option<Difference> {
        let (before, after) = self.before.finally.zip(self.after.finally)?;
        if self.audit.tracking.stratify.is_none() {
            return Some(newcombe(before, after, z));
        }
        // A log with no retry ends as it began.
        let (_, strata) =
            self.by_stratum(|side| if side.final_strata.is_empty() { &side.strata } else { &side.final_strata });
        mantel_haenszel(&strata, z)
    }

    fn layers(&self) -> Vec<LayerChange> {
        let change = |&layer| {
            let (before, after) = (self.before.counts.at(layer), self.after.counts.at(layer));
            LayerChange {
                layer,
                baseline_checked: before.total,
                baseline_failed: before.failed,
                baseline_rate: rate(before),
                candidate_checked: after.total,
                candidate_failed: after.failed,
                candidate_rate: rate(after),
                difference: rate(after).zip(rate(before)).map(|(after, before)| after - before),
            }
        };
        self.audit.layers.iter().map(change).collect()
    }

    fn changes(&self) -> Vec<Change> {
        let ids: BTreeSet<RowId> = self.before.rows.keys().chain(self.after.rows.keys()).copied().collect();
        let mut changes = Vec::new();
        for id in ids {
            let row = self.audit.tally.failures.row(id);
            let [before, after] = [self.before, self.after].map(|version| Share {
                failed: version.rows.get(&id).copied().unwrap_or_default(),
                total: version.counts.at(row.layer).total,
            });
            let [baseline_rate, candidate_rate] = [before, after].map(|share| rate(share).unwrap_or_default());
            let change = Change {
                layer: row.layer,
                field: row.field.clone(),
                error: row.error.clone(),
                baseline_responses: before.failed,
                baseline_rate,
                candidate_responses: after.failed,
                candidate_rate,
                difference: candidate_rate - baseline_rate,
                p: fisher(before, after),
                significant: false,
            };
            // On the smaller side, so that a rate drawn from a handful of responses does not lead the list.
            let affected = match before.total.min(after.total) {
                0 => (before.failed + after.failed) as f64,
                smaller => change.difference.abs() * smaller as f64,
            };
            changes.push((affected, change));
        }
        changes.sort_by(|(a_affected, a), (b_affected, b)| {
            let by_name = (a.layer, &a.field, &a.error).cmp(&(b.layer, &b.field, &b.error));
            b_affected.total_cmp(a_affected).then(by_name).then(a.p.total_cmp(&b.p))
        });
        let adjusted = benjamini_hochberg(&changes.iter().map(|(_, change)| change.p).collect::<Vec<_>>());
        let with_p = |((_, change), p)| Change { p, significant: p < self.alpha, ..change };
        changes.into_iter().zip(adjusted).map(with_p).collect()
    }

    fn responses_needed(&self, seen: Difference, z: f64) -> u64 {
        // Two more of each outcome keep a flawless side from having no variance.
        let smoothed = |count: u64, total: u64| (count + 2) as f64 / (total + 4) as f64;
        let sides = [self.before.outcomes, self.after.outcomes];
        let variance = match self.matched {
            Some((_, after)) => smoothed(after.table.fixed + after.table.broken, after.table.pairs()),
            None if self.audit.tracking.stratify.is_some() => {
                ((seen.high - seen.low) / (2.0 * z)).powi(2) * (sides[0].total + sides[1].total) as f64 / 2.0
            }
            None => {
                sides.map(|side| smoothed(side.failed, side.total) * smoothed(side.passed(), side.total)).iter().sum()
            }
        };
        sample_size(variance, seen.worth_telling(), z)
    }

    /// The top of the interval if every lost record went against the candidate.
    pub fn worst_high(&self, comparison: &Comparison, unplaced: u64) -> f64 {
        let (before, after, z) = (self.before.outcomes, self.after.outcomes, quantile(self.alpha));
        let (passed, failed) = (self.before.counts.records.lost(), self.after.counts.records.lost() + unplaced);
        if let Some((_, matched)) = self.matched {
            let mut table = matched.table;
            table.broken += passed + failed;
            return table.newcombe(z).high;
        }
        let worst_before = Share { failed: before.failed, total: before.total + passed };
        let worst_after = Share { failed: after.failed + failed, total: after.total + failed };
        comparison.deciding().high + (newcombe(worst_before, worst_after, z).high - newcombe(before, after, z).high)
    }
}

impl Difference {
    /// The difference that more data should be able to show: the one seen, unless that is next to nothing.
    pub(super) fn worth_telling(&self) -> f64 {
        self.difference.abs().max(((self.high - self.low) / 8.0).min(0.01))
    }
}

fn rate(share: Share) -> Option<f64> {
    ratio(share.failed, share.total)
}

fn side(version: &Version) -> Side {
    Side {
        responses: version.outcomes.total,
        accepted: version.outcomes.passed(),
        acceptance: acceptance(version.outcomes).unwrap_or_default(),
        finally: version.finally.and_then(acceptance),
    }
}
