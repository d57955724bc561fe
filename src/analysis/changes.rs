//! What moved between two versions: each layer, each failure row, and each kind of call without a verdict.

use std::collections::BTreeSet;

use super::sides::Sides;
use super::statistics::{benjamini_hochberg, fisher, ratio};
use super::version::Version;
use super::{Change, LayerChange, Unanswered};
use crate::tally::{Gap, RowId, Share};

impl Sides<'_> {
    pub fn layers(&self) -> Vec<LayerChange> {
        let change = |&layer| {
            let [before, after] = [self.before, self.after]
                .map(|side| Share::new(side.counts.failed[layer as usize], side.counts.reached(layer)));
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

    pub fn changes(&self) -> Vec<Change> {
        let ids: BTreeSet<RowId> = self.before.rows.keys().chain(self.after.rows.keys()).copied().collect();
        let mut changes = Vec::new();
        for id in ids {
            let row = self.audit.tally.failures.row(id);
            let [before, after] = [self.before, self.after].map(|Version { rows, counts, .. }| {
                let (failed, failed_pairs) = rows.get(&id).copied().unwrap_or_default();
                let pairs = counts.siblings.pairs[row.layer as usize];
                Share { failed, total: counts.reached(row.layer), pairs, failed_pairs }
            });
            let [baseline_rate, candidate_rate] = [before, after].map(|share| rate(share).unwrap_or_default());
            let change = Change {
                layer: row.layer,
                field: row.field.clone(),
                error: row.error.clone(),
                baseline_responses: before.failed,
                baseline_checked: before.total,
                baseline_rate,
                candidate_responses: after.failed,
                candidate_checked: after.total,
                candidate_rate,
                difference: candidate_rate - baseline_rate,
                p: fisher(before, after),
                significant: false,
            };
            // Measured on the smaller side, so that a rate drawn from a handful of responses does not lead the list.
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

    pub fn unanswered(&self) -> Vec<(Gap, Unanswered)> {
        let sides = Gap::ALL.into_iter().map(|gap| (gap, self.before.gaps([gap]), self.after.gaps([gap])));
        let sides: Vec<_> = sides.filter(|(_, before, after)| before.failed + after.failed > 0).collect();
        let p: Vec<_> = sides.iter().map(|&(_, before, after)| fisher(before, after)).collect();
        let row = |((gap, before, after), p): ((Gap, Share, Share), f64)| {
            let [baseline_rate, candidate_rate] = [before, after].map(|share| rate(share).unwrap_or_default());
            let row = Unanswered {
                kind: gap.name().into(),
                baseline_records: before.failed,
                baseline_rate,
                candidate_records: after.failed,
                candidate_rate,
                difference: candidate_rate - baseline_rate,
                p,
                significant: p < self.alpha,
            };
            (gap, row)
        };
        sides.into_iter().zip(benjamini_hochberg(&p)).map(row).collect()
    }
}

fn rate(share: Share) -> Option<f64> {
    ratio(share.failed, share.total)
}
