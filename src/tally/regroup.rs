//! Counts under other keys than they were made with, and what to assume of siblings that were not counted together.

use super::{Counts, FailedPairs, GroupKey, Renumbering, Siblings, Tally, Tracking};

impl Tally {
    /// The same counts under other keys: each group joins the one that `regroup` names.
    pub fn regrouped(
        self,
        tracking: &Tracking,
        regroup: impl Fn(&GroupKey) -> GroupKey,
    ) -> anyhow::Result<(Tally, Renumbering)> {
        let (mut tally, groups) = (Tally::new(tracking), self.groups.len());
        let numbers = tally.merge_as(self, regroup)?;
        let within_groups: u64 = tally.groups.iter().map(|group| group.siblings.pairs[0]).sum();
        if let [only] = &mut tally.groups[..] {
            only.siblings = tally.siblings;
            for ((_, route), counts) in &mut tally.routed {
                counts.siblings = tally.route_siblings.get(route).copied().unwrap_or_default();
            }
            for row in tally.failures.rows_mut() {
                row.groups.set_pairs(|_, _| row.pairs);
            }
        } else if tally.groups.len() < groups && within_groups < tally.siblings.pairs[0] {
            // Siblings that were apart may now be together, and which were is not known.
            tally.guess_group_siblings(tracking);
        }
        Ok((tally, numbers))
    }

    /// For counts that were saved without their siblings: takes the responses of each call to fare alike.
    pub fn guess_siblings(&mut self, tracking: &Tracking) {
        let whole = self.whole();
        let size = whole.responses_per_call();
        self.siblings = Siblings::alike(&whole, size);
        self.hours.guess_siblings(size);
        self.failures.rows_mut().for_each(|row| row.pairs = FailedPairs::alike(row.total().responses, size));
        self.guess_group_siblings(tracking);
    }

    fn guess_group_siblings(&mut self, tracking: &Tracking) {
        // A record stays with its first response, so a group of later ones cannot tell how many calls it has.
        let splits_calls = tracking.by.iter().any(|field| ["tool", "finish"].contains(&field.as_str()));
        let most = if splits_calls { self.whole().responses_per_call() } else { f64::MAX };
        let size = |counts: &Counts| counts.responses_per_call().min(most);
        for counts in self.groups.iter_mut().chain(self.routed.values_mut()) {
            counts.siblings = Siblings::alike(counts, size(counts));
        }
        for row in self.failures.rows_mut() {
            row.groups.set_pairs(|group, responses| {
                let among = row.route.and_then(|route| self.routed.get(&(group, route)));
                FailedPairs::alike(responses, size(among.unwrap_or(&self.groups[usize::from(group)])))
            });
        }
    }

    /// Takes the strata from the `by` field at this position, as a saved report has no others.
    pub fn stratify_by(&mut self, field: usize) -> anyhow::Result<()> {
        for ((group, key), counts) in (0..).zip(self.keys.all()).zip(&self.groups) {
            self.stratified.insert((group, self.strata.id(&key[field..=field])?), *counts);
        }
        Ok(())
    }
}
