//! What moved between two versions: each layer, each failure row, and each kind of call without a verdict.

use std::collections::{BTreeMap, BTreeSet};

use super::sides::Sides;
use super::statistics::{benjamini_hochberg, fisher, ratio};
use super::version::Version;
use super::{Change, FailureName, LayerChange, Unanswered};
use crate::tally::{Counts, FailedPairs, Gap, RouteId, Share};

/// A failure row on one side.
#[derive(Default)]
struct RowSide {
    responses: u64,
    pairs: FailedPairs,
    routes: BTreeSet<RouteId>,
}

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
        let sides = [self.before, self.after];
        let mut rows = BTreeMap::<_, [RowSide; 2]>::new();
        for (side, version) in sides.into_iter().enumerate() {
            for (&id, &(responses, pairs)) in &version.rows {
                let row = self.audit.tally.failures.row(id);
                let shared_route = row.route.filter(|&route| self.both_have(route));
                let key = (row.layer, &row.field, &row.error, shared_route, row.cover.is_some());
                let own = &mut rows.entry(key).or_default()[side];
                own.responses += responses;
                own.pairs += pairs;
                own.routes.extend(row.route);
            }
        }
        let unshared = self.unshared_routes();
        let mut changes = Vec::new();
        for ((layer, field, error, route, _), row) in rows {
            let [before, after] = [0, 1].map(|side| {
                let counts = route.map_or(&unshared[side], |route| &sides[side].routes[&route]);
                let (pairs, failed_pairs) = (counts.siblings.pairs[layer as usize], row[side].pairs);
                Share { failed: row[side].responses, total: counts.reached(layer), pairs, failed_pairs }
            });
            let routes = if row[1].routes.is_empty() { &row[0].routes } else { &row[1].routes };
            let [baseline_rate, candidate_rate] = [before, after].map(|share| rate(share).unwrap_or_default());
            let route = self.audit.route_name(routes.first().copied().filter(|_| routes.len() == 1));
            let change = Change {
                name: FailureName { route, layer, field: field.clone(), error: error.clone() },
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
        changes.sort_by(|a, b| b.0.total_cmp(&a.0));
        let adjusted = benjamini_hochberg(&changes.iter().map(|(_, change)| change.p).collect::<Vec<_>>());
        let with_p = |((_, change), p)| Change { p, significant: p < self.alpha, ..change };
        changes.into_iter().zip(adjusted).map(with_p).collect()
    }

    /// Whether both sides have responses in a route.
    fn both_have(&self, route: RouteId) -> bool {
        [self.before, self.after].iter().all(|side| side.routes.get(&route).is_some_and(|counts| counts.responses > 0))
    }

    /// The responses against which a row outside the shared routes is measured. If each side has routes of its own, as
    /// when a version changes its schema, it is the responses of those. Otherwise it is all of a side's responses.
    fn unshared_routes(&self) -> [Counts; 2] {
        let own = |side: &Version| {
            let mut sum = Counts::default();
            side.routes.iter().filter(|&(&route, _)| !self.both_have(route)).for_each(|(_, &counts)| sum += counts);
            (sum.responses > 0).then_some(sum)
        };
        own(self.before).zip(own(self.after)).map_or([self.before.counts, self.after.counts], Into::into)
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
