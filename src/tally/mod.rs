//! Counts and examples. Threads, files and saved reports all combine through [`Tally::merge`], so
//! nothing here may depend on the order in which records arrive.

mod buckets;
mod counts;
mod example;
mod failures;
mod hours;
mod keys;
mod ledger;
mod observation;
mod records;
mod unit;

use std::cell::LazyCell;
use std::collections::BTreeMap;

use foldhash::HashMap;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

pub use buckets::Buckets;
pub use counts::{Counts, Share};
pub use example::{Example, Excerpt, Location};
pub use failures::{Failures, Row, RowCounts, RowId};
pub use hours::{Hours, PeriodCounts, STEP_HOURS};
pub use keys::{Key, KeyId, Keys, label};
pub use ledger::{Entry, GapEntry, Ledger, Outcomes};
pub use observation::{Observation, Tracking};
pub use records::{Aside, Breakdown, Gap, Layouts, Reason, Reasons, Records};
pub use unit::{Cell, FailedPairs, Siblings, Unit};

use crate::check::{Finding, Kind, Layer, Verdict};
use crate::input::Place;
use crate::record::{Answer, Origin, Outcome};
use failures::Rejected;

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
    pub failures: Failures,
    pub hours: Hours,
    /// The responses that each set of tolerated wrappers would rescue.
    pub wrapped: BTreeMap<Vec<Kind>, u64>,
    pub tolerated: BTreeMap<Kind, Share>,
    /// Responses whose verdict rests on a Parquet null, which cannot be told from an absent key.
    pub null_or_absent: u64,
    pub strata: Keys,
    /// By group and stratum.
    pub stratified: HashMap<(KeyId, KeyId), Counts>,
    /// Empty unless pairs or attempts are tracked.
    pub ledger: Ledger,
    tracking: Tracking,
    /// Whether any record had a pair, a request and an attempt.
    present: [bool; 3],
    /// Where the record being counted belongs.
    current: Cell,
    /// Its responses so far, if it has several.
    call: Unit,
    /// Room for a key of `wrapped`.
    wrappers: Vec<Kind>,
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
        let aside = match seen.call.outcome {
            Outcome::Answered(_) => None,
            Outcome::ProviderError(error) => Some((Aside::ProviderError, records::provider_reason(error))),
            Outcome::NoOutput(reason) => Some((Aside::NoOutput, reason.text().into())),
            Outcome::Skipped(reason) => Some((Aside::Skipped, reason.text().into())),
        };
        if let Some((aside, reason)) = aside {
            return self.unanswered(seen, aside, &reason);
        }
        self.records.count(None);
        self.layouts.add(seen.call.layout.name(), seen.call.field, 1);
        self.current = self.cell(seen)?;
        self.update(self.current, |counts| counts.records.count(None));
        Ok(())
    }

    #[inline(never)]
    fn unanswered(&mut self, seen: &Observation<'_>, aside: Aside, reason: &str) -> anyhow::Result<()> {
        self.records.count(Some(aside));
        self.reasons.count(aside, reason, seen.place);
        let Some(gap) = Gap::of(seen.call.outcome) else { return Ok(()) };
        let cell = self.cell(seen)?;
        self.update(cell, |counts| {
            counts.records.count(Some(aside));
            counts.breakdown.count(gap);
        });
        self.ledger.gap(seen, cell.group, gap);
        Ok(())
    }

    #[inline]
    fn cell(&mut self, seen: &Observation<'_>) -> anyhow::Result<Cell> {
        for (present, value) in self.present.iter_mut().zip([seen.pair, seen.request, seen.attempt]) {
            *present |= value.is_some();
        }
        let stratum = if self.tracking.stratify.is_some() { self.strata.observe(&[seen.stratum])? } else { 0 };
        Ok(Cell { group: self.keys.observe(seen.group)?, stratum })
    }

    /// Changes each of the counts that a cell is part of.
    #[inline(always)]
    fn update(&mut self, cell: Cell, change: impl Fn(&mut Counts)) {
        change(self.counts(cell.group));
        if self.tracking.stratify.is_some() {
            change(self.stratum(cell));
        }
    }

    #[inline(never)]
    fn stratum(&mut self, cell: Cell) -> &mut Counts {
        self.stratified.entry((cell.group, cell.stratum)).or_default()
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
        // The responses of one record may call different tools. The record stays with the first.
        let cell = if nth == 0 { self.current } else { self.cell(seen)? };
        let unchecked = seen.syntax_only && answer.origin != Origin::Text && verdict.layer.is_none();
        self.update(cell, |counts| {
            counts.responses += 1;
            counts.unchecked += u64::from(unchecked);
        });
        if let Some(time) = seen.call.time {
            self.hours.count(time, verdict);
        }
        if let Some(layer) = verdict.layer {
            self.reject(seen, (cell, layer), answer, verdict, explain);
        }
        self.null_or_absent += u64::from(verdict.ambiguous_null);
        if !verdict.tolerated.is_empty() {
            let one = Share::new(verdict.layer.is_some().into(), 1);
            verdict.tolerated.iter().for_each(|kind| *self.tolerated.entry(kind).or_default() += one);
        }
        let responses = seen.call.outcome.answers().len();
        if responses > 1 {
            self.call.add(cell, verdict.layer, self.failures.last_counted().take_while(|_| verdict.layer.is_some()));
            if nth + 1 == responses {
                self.count_siblings(seen);
            }
        }
        let attempts = self.tracking.request_id.is_some();
        if attempts || self.tracking.pair.is_some() {
            self.ledger.response(self.failures.last_found().take_while(|_| verdict.layer.is_some()));
            if nth + 1 == responses {
                self.ledger.end_call(seen, self.current, attempts)?;
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn count_siblings(&mut self, seen: &Observation<'_>) {
        let mut call = std::mem::take(&mut self.call);
        for whole in call.parts(|_| ()) {
            let siblings = whole.siblings();
            self.siblings += siblings;
            seen.call.time.into_iter().for_each(|time| self.hours.count_siblings(time, siblings));
            whole.rows().for_each(|(row, pairs)| self.failures.row_mut(row).pairs += pairs);
        }
        for part in call.parts(|cell| cell.group) {
            self.counts(part.cell.group).siblings += part.siblings();
            for (row, pairs) in part.rows() {
                if let Some(counts) = self.failures.row_mut(row).groups.get_mut(&part.cell.group) {
                    counts.pairs += pairs;
                }
            }
        }
        if self.tracking.stratify.is_some() {
            call.parts(|cell| cell).for_each(|part| self.stratum(part.cell).siblings += part.siblings());
        }
        call.clear();
        self.call = call;
    }

    #[inline(never)]
    fn reject<'a>(
        &mut self,
        seen: &Observation<'a>,
        (cell, layer): (Cell, Layer),
        answer: &Answer<'a>,
        verdict: &Verdict<'a>,
        explain: impl FnOnce() -> Verdict<'a>,
    ) {
        let (place, group, no_text) = (seen.place, cell.group, self.tracking.no_text);
        self.update(cell, |counts| counts.failed[layer as usize] += 1);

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

    /// The same counts under other keys: each group joins the one that `regroup` names.
    pub fn regrouped(self, tracking: &Tracking, regroup: impl Fn(&Key) -> Key) -> anyhow::Result<Tally> {
        let (mut tally, groups) = (Tally::new(tracking), self.groups.len());
        tally.merge_as(self, regroup)?;
        let within_groups: u64 = tally.groups.iter().map(|group| group.siblings.pairs[0]).sum();
        if let [only] = &mut tally.groups[..] {
            only.siblings = tally.siblings;
            for row in tally.failures.rows_mut() {
                row.groups.values_mut().for_each(|counts| counts.pairs = row.pairs);
            }
        } else if tally.groups.len() < groups && within_groups < tally.siblings.pairs[0] {
            // Siblings that were apart may now be together, and which were is not known.
            tally.guess_group_siblings();
        }
        Ok(tally)
    }

    /// For counts that were saved without their siblings: takes the responses of each call to fare alike.
    pub fn guess_siblings(&mut self) {
        let whole = self.whole();
        let size = whole.responses_per_call();
        self.siblings = Siblings::alike(&whole, size);
        self.hours.guess_siblings(size);
        self.failures.rows_mut().for_each(|row| row.pairs = FailedPairs::alike(row.total().responses, size));
        self.guess_group_siblings();
    }

    fn guess_group_siblings(&mut self) {
        for group in &mut self.groups {
            group.siblings = Siblings::alike(group, group.responses_per_call());
        }
        for (&group, counts) in self.failures.rows_mut().flat_map(|row| &mut row.groups) {
            counts.pairs = FailedPairs::alike(counts.responses, self.groups[usize::from(group)].responses_per_call());
        }
    }

    fn merge_as(&mut self, other: Tally, regroup: impl Fn(&Key) -> Key) -> anyhow::Result<()> {
        let groups = other.keys.all().iter().map(|key| self.group(&regroup(key))).collect::<Result<Vec<_>, _>>()?;
        let strata = other.strata.all().iter().map(|key| self.strata.id(key)).collect::<Result<Vec<_>, _>>()?;
        for (&group, counts) in groups.iter().zip(other.groups) {
            *self.counts(group) += counts;
        }
        for ((group, stratum), counts) in other.stratified {
            *self.stratum(Cell { group: groups[usize::from(group)], stratum: strata[usize::from(stratum)] }) += counts;
        }
        let rows = self.failures.merge(other.failures, &groups);
        self.ledger.merge(other.ledger, &rows, &groups, &strata);

        self.records += other.records;
        self.siblings += other.siblings;
        self.null_or_absent += other.null_or_absent;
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
    pub fn counts(&mut self, group: KeyId) -> &mut Counts {
        let group = usize::from(group);
        if group == self.groups.len() {
            self.groups.push(Counts::default());
        }
        &mut self.groups[group]
    }

    /// Takes the strata from the `by` field at this position, as a saved report has no others.
    pub fn stratify_by(&mut self, field: usize) -> anyhow::Result<()> {
        for ((group, key), counts) in (0..).zip(self.keys.all()).zip(&self.groups) {
            self.stratified.insert((group, self.strata.id(&key[field..=field])?), *counts);
        }
        Ok(())
    }

    /// Drops whatever came from the text of a response.
    pub fn forget_text(&mut self) {
        self.failures.forget_text();
    }

    /// The counts of all the records.
    pub fn whole(&self) -> Counts {
        let mut whole = Counts::default();
        self.groups.iter().for_each(|&group| whole += group);
        Counts { records: self.records, siblings: self.siblings, ..whole }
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
