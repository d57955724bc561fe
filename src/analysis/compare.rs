//! Compares each version with a baseline.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, bail, ensure};

use super::pairs::{self, Matched};
use super::statistics::{
    ALPHA, acceptance, benjamini_hochberg, fisher, mantel_haenszel, newcombe, quantile, ratio, sample_size,
};
use super::version::{self, Version};
use super::words::counted;
use super::{
    Adjusted, Audit, Change, Comparison, Difference, LayerChange, Paired, Report, Retries, Side, Stratum, Trend, gate,
    order, verdict,
};
use crate::tally::{KeyId, RowId, Share};

const MOST_VERSIONS: usize = 100;

/// What to ask of an audit whose groups are versions.
#[derive(Clone, Debug, Default)]
pub struct Question {
    /// The name of a group. The default is the first in natural order.
    pub baseline: Option<String>,
    pub margin: Option<f64>,
    /// Each group is a log of its own, so no request spans two.
    pub separate_logs: bool,
    /// The retry figures that saved reports hold, by the name of the group.
    pub saved_retries: BTreeMap<String, Retries>,
}

impl Report {
    pub fn comparing(mut audit: Audit, question: &Question) -> anyhow::Result<Report> {
        let (mut versions, followed) = version::gather(&mut audit, question.separate_logs);
        let Lineup { baseline, candidates, mut notes, all_answered } = line_up(&audit, &versions, question)?;
        for version in &mut versions {
            if let Some([first, finally]) = question.saved_retries.get(&version.name).map(Retries::shares) {
                (version.outcomes, version.finally) = (first, Some(finally));
            }
        }
        if !question.saved_retries.is_empty() {
            notes.push("Layers and failure rows cover all attempts, as saved reports do not keep them apart.".into());
        }
        if versions.iter().any(|version| version.finally.is_some()) {
            // A log with no retry ends as it began.
            versions.iter_mut().for_each(|version| version.finally = version.finally.or(Some(version.outcomes)));
        }
        let matched = audit.tracking.pair.is_some().then(|| {
            let ledger = &mut audit.tally.ledger;
            let entries = std::mem::take(&mut ledger.entries);
            pairs::against(baseline as KeyId, versions.len(), entries, &ledger.outcomes, &ledger.names)
        });

        // A damaged record that names no version could be any candidate's.
        let named = audit.tally.keys.all().iter().zip(&versions).filter(|(key, _)| key.iter().any(Option::is_some));
        let unplaced =
            audit.tally.records.lost() - named.map(|(_, version)| version.counts.records.lost()).sum::<u64>();
        let alpha = ALPHA / candidates.len() as f64;
        let mut comparisons = Vec::new();
        for &candidate in &candidates {
            let sides = Sides {
                audit: &audit,
                before: &versions[baseline],
                after: &versions[candidate],
                matched: matched.as_ref().map(|matched| (&matched[baseline], &matched[candidate])),
                alpha,
            };
            let mut comparison = sides.compare()?;
            comparison.notes.extend(notes.iter().cloned());
            let worst = sides.worst_high(&comparison, unplaced);
            comparisons.push((comparison, worst));
        }

        let mut report = Report::assemble(audit, followed);
        if let Some(margin) = question.margin {
            report.gate = gate::margin(margin, &mut comparisons, report.complete, all_answered);
        }
        report.comparisons = comparisons.into_iter().map(|(comparison, _)| comparison).collect();
        for group in report.groups.iter_mut().filter(|group| group.retries.is_none()) {
            group.retries = question.saved_retries.get(&group.name()).cloned();
        }
        Ok(report)
    }
}

/// Which groups are compared, and a word on those that are not.
struct Lineup {
    baseline: usize,
    candidates: Vec<usize>,
    notes: Vec<String>,
    all_answered: bool,
}

fn line_up(audit: &Audit, versions: &[Version], question: &Question) -> anyhow::Result<Lineup> {
    let (keys, by) = (audit.tally.keys.all(), audit.tracking.by.join(", "));
    let (mut named, unnamed): (Vec<usize>, _) = (0..keys.len()).partition(|&id| keys[id].iter().any(Option::is_some));
    named.sort_by(|&a, &b| order::keys(&keys[a], &keys[b]));
    ensure!(
        named.len() <= MOST_VERSIONS,
        "`{by}` has {}, and compare takes {MOST_VERSIONS} at most: choose another field, or keep some with --where",
        counted(named.len() as u64, "value")
    );
    let names = || named.iter().map(|&id| versions[id].name.as_str());
    let listed = names().collect::<Vec<_>>().join(", ");
    let (mut candidates, silent): (Vec<usize>, Vec<usize>) =
        named.iter().partition(|&&id| versions[id].outcomes.total > 0);

    let baseline = match &question.baseline {
        Some(name) => {
            named.iter().chain(&unnamed).copied().find(|&id| versions[id].name == *name).with_context(|| {
                let hint = crate::text::closest(name, names()).map(|near| format!("; did you mean `{near}`?"));
                format!("no record has `{name}` as its `{by}`. The values are: {listed}{}", hint.unwrap_or_default())
            })?
        }
        None => *named.first().with_context(|| format!("no record has `{by}`"))?,
    };
    candidates.retain(|&id| id != baseline);
    let empty = silent.iter().chain(&unnamed).find(|&&id| id == baseline && versions[id].outcomes.total == 0);
    if let Some(&id) = empty.or(silent.first().filter(|_| candidates.is_empty())) {
        bail!("`{}` has no response to compare", versions[id].name);
    }
    ensure!(
        !candidates.is_empty(),
        "`{by}` has one value only, `{listed}`: name a field that tells the versions apart, or two logs with no --by"
    );

    let without = unnamed.iter().filter(|&&id| id != baseline && versions[id].outcomes.total > 0);
    let notes = (without
        .map(|&id| format!("Left out: {} with no {by}.", counted(versions[id].outcomes.total, "response"))))
    .chain(silent.iter().map(|&id| format!("Left out: {}, which has no response to compare.", versions[id].name)));
    Ok(Lineup { baseline, candidates, notes: notes.collect(), all_answered: silent.is_empty() })
}

/// The baseline and one candidate. Each has a response.
struct Sides<'a> {
    audit: &'a Audit,
    before: &'a Version,
    after: &'a Version,
    matched: Option<(&'a Matched, &'a Matched)>,
    /// This comparison's part of the chance of a false alarm.
    alpha: f64,
}

impl Sides<'_> {
    fn compare(&self) -> anyhow::Result<Comparison> {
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
            finally: before.finally.zip(after.finally).map(|(before, after)| newcombe(before, after, z)),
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
        let ids: BTreeSet<KeyId> = self.before.strata.keys().chain(self.after.strata.keys()).copied().collect();
        let mut ids = Vec::from_iter(ids);
        ids.sort_by(|&a, &b| order::keys(&keys[usize::from(a)], &keys[usize::from(b)]));
        let share = |version: &Version, id| version.strata.get(id).copied().unwrap_or_default();
        let shares: Vec<(Share, Share)> =
            ids.iter().map(|id| (share(self.before, id), share(self.after, id))).collect();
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
            None => {
                sides.map(|side| smoothed(side.failed, side.total) * smoothed(side.passed(), side.total)).iter().sum()
            }
        };
        sample_size(variance, seen.worth_telling(), z)
    }

    /// The top of the interval if every lost record went against the candidate.
    fn worst_high(&self, comparison: &Comparison, unplaced: u64) -> f64 {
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
