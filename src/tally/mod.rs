//! Counts and examples. Threads, files and saved reports all combine through [`Tally::merge`], so
//! nothing here may depend on the order in which records arrive.

mod buckets;
mod counter;
mod counts;
mod example;
mod failures;
mod hours;
mod keys;
mod ledger;
mod observation;
mod records;
mod regroup;
mod row_counts;
mod sums;
mod unit;
mod values;

use std::collections::BTreeMap;

use foldhash::HashMap;

pub use buckets::Buckets;
pub use counter::Counter;
pub use counts::{Counts, Share};
pub use example::{Example, Excerpt, Location};
pub use failures::{FailureRow, Failures, RowId};
pub use hours::{Hours, PeriodCounts, STEP_HOURS};
pub use keys::{GroupKey, KeyId, Keys, label};
pub use ledger::{Entry, GapEntry, Ledger, Outcomes};
pub use observation::{Observation, Tracking};
pub use records::{Breakdown, Gap, Layouts, MOST_REASONS, NoResponse, ReasonCount, Reasons, Records};
pub use row_counts::{ByGroup, RowCounts};
pub use sums::{Amount, Sum, add_each};
pub use unit::{FailedPairs, Siblings, Slot, Unit};
pub use values::{MOST_VALUES, WrongValue, WrongValues};

use crate::check::Kind;

/// The position of a route in its contract.
pub type RouteId = u32;

#[derive(Clone, Debug, Default)]
pub struct Tally {
    pub records: Records,
    pub reasons: Reasons,
    pub layouts: Layouts,
    /// Without `by` fields there is one group, whose key is empty.
    pub keys: Keys,
    /// In the order of `keys`.
    pub groups: Vec<Counts>,
    /// Of whole calls, which is more than the groups have if the responses of a call fall in several.
    pub siblings: Siblings,
    /// By group and route.
    pub routed: HashMap<(KeyId, RouteId), Counts>,
    /// As `siblings`, for each route.
    pub route_siblings: BTreeMap<RouteId, Siblings>,
    pub failures: Failures,
    /// By group and route, a sum for each of [`Tracking::sums`].
    pub sums: HashMap<(KeyId, Option<RouteId>), Vec<Sum>>,
    pub hours: Hours,
    /// The responses that each set of tolerated wrappers would rescue.
    pub wrapped: BTreeMap<Vec<Kind>, u64>,
    pub tolerated: BTreeMap<Kind, Share>,
    /// Responses whose verdict rests on a Parquet null, which cannot be told from an absent key.
    pub null_or_absent: u64,
    pub strata: Keys,
    /// By group and stratum.
    pub stratified: HashMap<(KeyId, KeyId), Counts>,
    /// For each of [`Tracking::other_fields`], whether any record had it.
    present: Vec<bool>,
}

/// After a merge, the new number of each row, group and stratum of the tally that was added.
pub struct Renumbering {
    rows: Vec<RowId>,
    groups: Vec<KeyId>,
    strata: Vec<KeyId>,
}

impl Renumbering {
    /// This merge, and then another.
    pub fn then(mut self, next: &Renumbering) -> Renumbering {
        self.rows.iter_mut().for_each(|row| *row = next.rows[*row as usize]);
        self.groups.iter_mut().for_each(|group| *group = next.groups[usize::from(*group)]);
        self.strata.iter_mut().for_each(|stratum| *stratum = next.strata[usize::from(*stratum)]);
        self
    }
}

impl Tally {
    pub fn new(tracking: &Tracking) -> Self {
        Tally {
            keys: Keys::new("--by", &tracking.by),
            strata: Keys::new("--stratify", tracking.stratify.as_slice()),
            present: vec![false; tracking.other_fields().count()],
            ..Tally::default()
        }
    }

    pub fn merge(&mut self, other: Tally) -> anyhow::Result<Renumbering> {
        self.merge_as(other, GroupKey::clone)
    }

    fn merge_as(&mut self, other: Tally, regroup: impl Fn(&GroupKey) -> GroupKey) -> anyhow::Result<Renumbering> {
        let groups = other.keys.all().iter().map(|key| self.group(&regroup(key))).collect::<Result<Vec<_>, _>>()?;
        let strata = other.strata.all().iter().map(|key| self.strata.id(key)).collect::<Result<Vec<_>, _>>()?;
        for (&group, counts) in groups.iter().zip(other.groups) {
            *self.counts(group) += counts;
        }
        for ((group, stratum), counts) in other.stratified {
            *self.stratified.entry((groups[usize::from(group)], strata[usize::from(stratum)])).or_default() += counts;
        }
        for ((group, route), counts) in other.routed {
            *self.routed.entry((groups[usize::from(group)], route)).or_default() += counts;
        }
        for (route, siblings) in other.route_siblings {
            *self.route_siblings.entry(route).or_default() += siblings;
        }
        for ((group, route), sums) in other.sums {
            add_each(self.sums.entry((groups[usize::from(group)], route)).or_default(), sums);
        }
        let rows = self.failures.merge(other.failures, &groups);

        self.records += other.records;
        self.siblings += other.siblings;
        self.null_or_absent += other.null_or_absent;
        other.reasons.into_rows().for_each(|(outcome, reason, more)| self.reasons.add(outcome, reason, more));
        other.layouts.into_rows().for_each(|(layout, field, records)| self.layouts.add(&layout, &field, records));
        self.hours.add(other.hours.step(), other.hours.into_periods());
        other.wrapped.into_iter().for_each(|(kinds, responses)| *self.wrapped.entry(kinds).or_default() += responses);
        other.tolerated.into_iter().for_each(|(kind, share)| *self.tolerated.entry(kind).or_default() += share);
        self.present.iter_mut().zip(other.present).for_each(|(ours, theirs)| *ours |= theirs);
        Ok(Renumbering { rows, groups, strata })
    }

    /// The number of the group with this key, which is added if it is new.
    pub fn group(&mut self, key: &GroupKey) -> anyhow::Result<KeyId> {
        let id = self.keys.id(key)?;
        self.counts(id);
        Ok(id)
    }

    #[inline]
    pub fn counts(&mut self, group: KeyId) -> &mut Counts {
        let group = usize::from(group);
        if group == self.groups.len() {
            self.groups.push(Counts::default());
        }
        &mut self.groups[group]
    }

    #[inline(never)]
    fn stratum(&mut self, slot: Slot) -> &mut Counts {
        self.stratified.entry((slot.group, slot.stratum)).or_default()
    }

    #[inline(never)]
    fn group_route(&mut self, group: KeyId, route: RouteId) -> &mut Counts {
        self.routed.entry((group, route)).or_default()
    }

    /// Drops whatever came from the text of a response.
    pub fn forget_text(&mut self) {
        self.failures.forget_text();
    }

    pub fn forget_sums(&mut self) {
        self.sums.clear();
        self.failures.rows_mut().for_each(|row| row.sums.clear());
    }

    /// The counts of all the records.
    pub fn whole(&self) -> Counts {
        let mut whole = Counts::default();
        self.groups.iter().for_each(|&group| whole += group);
        Counts { records: self.records, siblings: self.siblings, ..whole }
    }

    /// The counts of a route, over all groups.
    pub fn route(&self, route: RouteId) -> Counts {
        let mut sum = Counts::default();
        let groups = (0..).take(self.groups.len());
        groups.filter_map(|group| self.routed.get(&(group, route))).for_each(|&counts| sum += counts);
        Counts { siblings: self.route_siblings.get(&route).copied().unwrap_or_default(), ..sum }
    }

    pub fn responses(&self) -> u64 {
        self.groups.iter().map(|group| group.responses).sum()
    }

    /// A summed field in which no judged call had a number.
    pub fn numberless_field<'a>(&self, tracking: &'a Tracking) -> Option<&'a str> {
        let missing = |field: usize| self.sums.values().map(|sums| sums[field].missing).sum::<u64>();
        (0..).zip(&tracking.sums).find(|&(field, _)| missing(field) == self.records.answered).map(|(_, name)| &**name)
    }

    /// A tracked field that no record had.
    pub fn absent_field<'a>(&self, tracking: &'a Tracking) -> Option<&'a str> {
        let has = |keys: &Keys, field: usize| keys.all().iter().any(|key| key[field].is_some());
        let by = tracking.by.iter().enumerate().map(|(index, field)| (Some(field), has(&self.keys, index)));
        by.chain([(tracking.stratify.as_ref(), has(&self.strata, 0))])
            .chain(tracking.other_fields().zip(self.present.iter().copied()))
            .find_map(|(field, present)| field.filter(|_| !present))
            .map(String::as_str)
    }
}
