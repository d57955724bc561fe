//! Counts and examples. Threads, files and saved reports all combine through [`Tally::merge`], so
//! nothing here may depend on the order in which records arrive.

mod buckets;
mod example;
mod failures;
mod hours;
mod keys;
mod ledger;
mod observation;
mod records;

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::ops::AddAssign;

use foldhash::HashMap;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

pub use buckets::Buckets;
pub use example::{Example, Excerpt, Location};
pub use failures::{Failures, Row, RowCounts, RowId};
pub use hours::{Hours, PeriodCounts, STEP_HOURS};
pub use keys::{Key, KeyId, Keys, label};
pub use ledger::{Entry, Ledger, Names, Outcomes};
pub use observation::{Observation, Tracking};
pub use records::{Aside, Layouts, Reason, Reasons, Records};

use crate::check::{Finding, Kind, Layer, Verdict};
use crate::input::Place;
use crate::record::{Answer, Outcome};
use failures::Rejected;

#[derive(Clone, Debug, Default)]
pub struct Tally {
    pub records: Records,
    pub reasons: Reasons,
    pub layouts: Layouts,
    /// Without `by` fields there is one group, whose key is empty.
    pub keys: Keys,
    /// In the order of `keys`.
    pub groups: Vec<GroupCounts>,
    pub failures: Failures,
    pub hours: Hours,
    /// The responses that each set of tolerated wrappers would rescue.
    pub wrapped: BTreeMap<Vec<Kind>, u64>,
    pub tolerated: BTreeMap<Kind, Share>,
    pub strata: Keys,
    /// By group and stratum.
    pub stratified: HashMap<(KeyId, KeyId), Share>,
    /// Empty unless pairs or attempts are tracked.
    pub ledger: Ledger,
    tracking: Tracking,
    /// Whether any record had a pair, a request and an attempt.
    present: [bool; 3],
    /// The group and the stratum of the record being counted.
    current: (KeyId, KeyId),
    /// Room for a key of `wrapped`.
    wrappers: Vec<Kind>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct GroupCounts {
    pub records: Records,
    pub responses: u64,
    /// By layer.
    pub failed: [u64; 4],
}

/// How many of some responses, or inputs, failed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Share {
    pub failed: u64,
    pub total: u64,
}

impl Tally {
    pub fn new(tracking: &Tracking) -> Self {
        Tally {
            keys: Keys::new("--by", &tracking.by),
            strata: Keys::new("--stratify", tracking.stratify.as_slice()),
            tracking: tracking.clone(),
            ..Tally::default()
        }
    }

    /// Counts a damaged record.
    pub fn unreadable(&mut self, place: Place<'_>, reason: &str) {
        self.records.count(Some(Aside::Unreadable));
        self.reasons.count(Aside::Unreadable, reason, place);
    }

    /// Counts a record, whatever its outcome: once, before any of its responses.
    #[inline]
    pub fn record(&mut self, seen: &Observation<'_>) -> anyhow::Result<()> {
        let (aside, reason) = match seen.call.outcome {
            Outcome::Answered(_) => (None, ""),
            Outcome::ProviderError(_) => (Some(Aside::ProviderError), "the provider returned an error"),
            Outcome::NoOutput(reason) => (Some(Aside::NoOutput), reason.text()),
            Outcome::Skipped(reason) => (Some(Aside::Skipped), reason.text()),
        };
        self.records.count(aside);
        if let Some(aside) = aside {
            self.reasons.count(aside, reason, seen.place);
            if aside == Aside::Skipped {
                return Ok(());
            }
        } else {
            self.layouts.add(seen.call.layout.name(), seen.call.field, 1);
        }
        self.current = self.keys_of(seen)?;
        self.counts(self.current.0).records.count(aside);
        for (present, value) in self.present.iter_mut().zip([seen.pair, seen.request, seen.attempt]) {
            *present |= value.is_some();
        }
        Ok(())
    }

    /// The group and the stratum.
    #[inline]
    fn keys_of(&mut self, seen: &Observation<'_>) -> anyhow::Result<(KeyId, KeyId)> {
        let stratum = if self.tracking.stratify.is_some() { self.strata.observe(&[seen.stratum])? } else { 0 };
        Ok((self.keys.observe(seen.group)?, stratum))
    }

    /// Counts the response numbered `nth`, from 0, of a record. `verdict` may lack wording;
    /// `explain` judges again with it, for the few responses that become examples.
    #[inline]
    pub fn response<'a>(
        &mut self,
        seen: &Observation<'a>,
        nth: usize,
        answer: &Answer<'a>,
        verdict: &Verdict<'a>,
        explain: impl FnOnce() -> Verdict<'a>,
    ) -> anyhow::Result<()> {
        let one = Share { failed: verdict.layer.is_some().into(), total: 1 };
        // The responses of one record may call different tools. The record stays with the first.
        let (group, stratum) = if nth == 0 { self.current } else { self.keys_of(seen)? };
        self.counts(group).responses += 1;
        if let Some(time) = seen.call.time {
            self.hours.count(time, verdict);
        }
        if let Some(layer) = verdict.layer {
            self.reject(seen, (group, layer), answer, verdict, explain);
        }
        if !verdict.tolerated.is_empty() {
            verdict.tolerated.iter().for_each(|kind| *self.tolerated.entry(kind).or_default() += one);
        }
        if self.tracking.stratify.is_some() {
            *self.stratified.entry((group, stratum)).or_default() += one;
        }
        let attempts = self.tracking.request_id.is_some();
        if attempts || self.tracking.pair.is_some() {
            self.ledger.response(self.failures.last_found().take_while(|_| verdict.layer.is_some()));
            if !matches!(seen.call.outcome, Outcome::Answered(answers) if nth + 1 < answers.len()) {
                self.ledger.end_call(seen, self.current, attempts)?;
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn reject<'a>(
        &mut self,
        seen: &Observation<'a>,
        (group, layer): (KeyId, Layer),
        answer: &Answer<'a>,
        verdict: &Verdict<'a>,
        explain: impl FnOnce() -> Verdict<'a>,
    ) {
        let (place, no_text) = (seen.place, self.tracking.no_text);
        self.counts(group).failed[layer as usize] += 1;

        let text = answer.text.unwrap_or_default();
        let rank = match no_text {
            // A hash of the text could confirm a guess at it.
            true => xxh3_64_with_seed(seen.call.id.unwrap_or_default().as_bytes(), text.len() as u64),
            false => xxh3_64(text.as_bytes()),
        } as u32;
        let explained = LazyCell::new(explain);
        let rejected = Rejected { layer, findings: &verdict.findings, group, place, id: seen.call.id, rank, no_text };
        self.failures.count(&rejected, |index| {
            let finding = in_words(&verdict.findings[index], index, &explained.findings);
            Example::new(rank, place, seen.call.id, finding, answer.text.filter(|_| !no_text))
        });

        if !verdict.accepted_without.is_empty() {
            self.wrappers.clear();
            self.wrappers.extend(verdict.accepted_without.iter());
            match self.wrapped.get_mut(&self.wrappers) {
                Some(responses) => *responses += 1,
                None => _ = self.wrapped.insert(self.wrappers.clone(), 1),
            }
        }
    }

    pub fn merge(&mut self, other: Tally) -> anyhow::Result<()> {
        self.merge_as(other, Key::clone)
    }

    /// Adds `other`, each of whose groups joins the one that `regroup` names.
    pub fn merge_as(&mut self, other: Tally, regroup: impl Fn(&Key) -> Key) -> anyhow::Result<()> {
        let groups = other.keys.all().iter().map(|key| self.group(&regroup(key))).collect::<Result<Vec<_>, _>>()?;
        let strata = other.strata.all().iter().map(|key| self.strata.id(key)).collect::<Result<Vec<_>, _>>()?;
        for (&group, counts) in groups.iter().zip(other.groups) {
            *self.counts(group) += counts;
        }
        for ((group, stratum), share) in other.stratified {
            *self.stratified.entry((groups[usize::from(group)], strata[usize::from(stratum)])).or_default() += share;
        }
        let rows = self.failures.merge(other.failures, &groups);
        self.ledger.merge(other.ledger, &rows, &groups, &strata);

        self.records += other.records;
        other.reasons.into_rows().for_each(|(outcome, reason, more)| self.reasons.add(outcome, reason, more));
        other.layouts.into_rows().for_each(|(layout, field, records)| self.layouts.add(&layout, &field, records));
        self.hours.add(other.hours.step(), other.hours.into_periods());
        other.wrapped.into_iter().for_each(|(kinds, responses)| *self.wrapped.entry(kinds).or_default() += responses);
        other.tolerated.into_iter().for_each(|(kind, share)| *self.tolerated.entry(kind).or_default() += share);
        self.present = std::array::from_fn(|index| self.present[index] | other.present[index]);
        Ok(())
    }

    /// The number of the group with this key, which is added if it is new.
    pub fn group(&mut self, key: &Key) -> anyhow::Result<KeyId> {
        let id = self.keys.id(key)?;
        self.counts(id);
        Ok(id)
    }

    #[inline]
    pub fn counts(&mut self, group: KeyId) -> &mut GroupCounts {
        let group = usize::from(group);
        if group == self.groups.len() {
            self.groups.push(GroupCounts::default());
        }
        &mut self.groups[group]
    }

    /// Takes the strata from the `by` field at this position, as a saved report has no others.
    pub fn stratify_by(&mut self, field: usize) -> anyhow::Result<()> {
        for ((group, key), counts) in (0..).zip(self.keys.all()).zip(&self.groups) {
            self.stratified.insert((group, self.strata.id(&key[field..=field])?), counts.share());
        }
        Ok(())
    }

    /// Drops whatever came from the text of a response.
    pub fn forget_text(&mut self) {
        self.failures.forget_text();
    }

    pub fn responses(&self) -> u64 {
        self.groups.iter().map(|group| group.responses).sum()
    }

    /// A tracked field that no record had.
    pub fn absent_field<'a>(&self, tracking: &'a Tracking) -> Option<&'a str> {
        let has = |keys: &Keys, field: usize| keys.all().iter().any(|key| key[field].is_some());
        let by = tracking.by.iter().enumerate().map(|(index, field)| (Some(field), has(&self.keys, index)));
        let joins = [&tracking.pair, &tracking.request_id, &tracking.attempt].map(Option::as_ref);
        by.chain([(tracking.stratify.as_ref(), has(&self.strata, 0))])
            .chain(joins.into_iter().zip(self.present))
            .find_map(|(field, present)| field.filter(|_| !present))
            .map(String::as_str)
    }
}

/// The worded twin of the finding at `index`.
fn in_words<'f, 'a>(counted: &'f Finding<'a>, index: usize, worded: &'f [Finding<'a>]) -> &'f Finding<'a> {
    let twin = |finding: &&Finding<'_>| finding.error == counted.error && finding.field == counted.field;
    let same_index = worded.get(index);
    same_index.filter(twin).or_else(|| worded.iter().find(twin)).or(same_index).unwrap_or(counted)
}

impl GroupCounts {
    pub fn share(&self) -> Share {
        Share { failed: self.failed.iter().sum(), total: self.responses }
    }

    /// The responses that reached a layer, and those that failed there.
    pub fn at(&self, layer: Layer) -> Share {
        let stopped: u64 = self.failed[..layer as usize].iter().sum();
        Share { failed: self.failed[layer as usize], total: self.responses - stopped }
    }
}

impl AddAssign for GroupCounts {
    fn add_assign(&mut self, other: GroupCounts) {
        self.records += other.records;
        self.responses += other.responses;
        self.failed = std::array::from_fn(|layer| self.failed[layer] + other.failed[layer]);
    }
}

impl Share {
    pub fn passed(self) -> u64 {
        self.total - self.failed
    }
}

impl AddAssign for Share {
    fn add_assign(&mut self, other: Share) {
        self.failed += other.failed;
        self.total += other.total;
    }
}
