//! Counts records as they come.

use std::cell::LazyCell;

use twox_hash::XxHash3_64;

use super::failures::Rejected;
use super::{
    Amount, Counts, Example, Gap, Ledger, NoResponse, Observation, RowCounts, RowId, Share, Slot, Sum, Tally, Tracking,
    Unit, add_each, records,
};
use crate::check::{Finding, Kind, Layer, Verdict};
use crate::input::Place;
use crate::record::{Answer, Origin, Outcome};

pub struct Counter<'t> {
    pub tally: Tally,
    /// Empty unless pairs or attempts are tracked.
    pub ledger: Ledger,
    tracking: &'t Tracking,
    /// Where the record being counted belongs.
    current: Slot,
    /// Its responses so far, if it has several.
    call: Unit,
    /// The failure rows of its responses so far, if fields are summed.
    call_rows: Vec<RowId>,
    /// Whether a tracked field has yet to be met.
    awaits_fields: bool,
    /// Room for a key of [`Tally::wrapped`].
    wrappers: Vec<Kind>,
}

impl<'t> Counter<'t> {
    pub fn new(tracking: &'t Tracking) -> Self {
        let (ledger, current, call, call_rows, wrappers) = Default::default();
        Counter {
            tally: Tally::new(tracking),
            ledger,
            tracking,
            current,
            call,
            call_rows,
            awaits_fields: true,
            wrappers,
        }
    }

    /// The counts so far, which leaves this counter empty.
    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Counter::new(self.tracking))
    }

    pub fn merge(&mut self, other: Counter<'_>) -> anyhow::Result<()> {
        self.ledger.merge(other.ledger, &self.tally.merge(other.tally)?);
        Ok(())
    }

    /// Counts a damaged record.
    pub fn unreadable(&mut self, place: Place<'_>, reason: &str) {
        self.tally.records.count(Some(NoResponse::Unreadable));
        self.tally.reasons.count(NoResponse::Unreadable, reason, place);
    }

    /// Counts a record, whatever its outcome: once, before any of its responses.
    #[inline(always)]
    pub fn record(&mut self, seen: &Observation<'_>) -> anyhow::Result<()> {
        match seen.call.outcome {
            Outcome::Answered(_) => {}
            Outcome::ProviderError(error) => {
                return self.unanswered(seen, NoResponse::ProviderError, &records::provider_reason(error));
            }
            Outcome::NoOutput(reason) => return self.unanswered(seen, NoResponse::NoOutput, reason.text()),
            Outcome::Skipped(reason) => return self.unanswered(seen, NoResponse::Skipped, reason.text()),
        }
        self.tally.records.count(None);
        self.tally.layouts.add(seen.call.reading(), seen.call.field, 1);
        self.current = self.slot(seen)?;
        self.update(self.current, |counts| counts.records.count(None));
        Ok(())
    }

    #[inline(never)]
    fn unanswered(&mut self, seen: &Observation<'_>, outcome: NoResponse, reason: &str) -> anyhow::Result<()> {
        self.tally.records.count(Some(outcome));
        self.tally.reasons.count(outcome, reason, seen.place);
        let Some(gap) = Gap::of(seen.call.outcome) else { return Ok(()) };
        let slot = self.slot(seen)?;
        self.update(slot, |counts| {
            counts.records.count(Some(outcome));
            counts.breakdown.count(gap);
        });
        self.ledger.gap(seen, slot.group, gap);
        Ok(())
    }

    #[inline(always)]
    fn slot(&mut self, seen: &Observation<'_>) -> anyhow::Result<Slot> {
        if self.awaits_fields {
            self.meet_fields(seen);
        }
        let stratum = if self.tracking.stratify.is_some() { self.tally.strata.observe(&[seen.stratum])? } else { 0 };
        Ok(Slot { group: self.tally.keys.observe(seen.group)?, stratum, route: seen.route_id })
    }

    #[cold]
    fn meet_fields(&mut self, seen: &Observation<'_>) {
        let present = &mut self.tally.present;
        present.iter_mut().zip(seen.other_values()).for_each(|(present, here)| *present |= here);
        self.awaits_fields =
            self.tracking.other_fields().zip(present).any(|(field, present)| field.is_some() && !*present);
    }

    /// Changes each of the counts that a slot is part of.
    #[inline(always)]
    fn update(&mut self, slot: Slot, change: impl Fn(&mut Counts)) {
        change(self.tally.counts(slot.group));
        if let Some(route) = slot.route {
            change(self.tally.group_route(slot.group, route));
        }
        if self.tracking.stratify.is_some() {
            change(self.tally.stratum(slot));
        }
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
        let slot = if nth == 0 { self.current } else { self.slot(seen)? };
        let unchecked = seen.syntax_only && answer.origin != Origin::Text && verdict.layer.is_none();
        self.update(slot, |counts| {
            counts.responses += 1;
            counts.unchecked += u64::from(unchecked);
        });
        if let Some(time) = seen.call.time {
            self.tally.hours.count(time, verdict);
        }
        if let Some(layer) = verdict.layer {
            self.reject(seen, (slot, layer), answer, verdict, explain);
        }
        self.tally.null_or_absent += u64::from(verdict.ambiguous_null);
        if !verdict.tolerated.is_empty() {
            let one = Share::new(verdict.layer.is_some().into(), 1);
            verdict.tolerated.iter().for_each(|kind| *self.tally.tolerated.entry(kind).or_default() += one);
        }
        let has_siblings = seen.call.outcome.answers().len() > 1;
        if has_siblings || !seen.amounts.is_empty() || self.tracking.keeps_a_ledger() {
            return self.add_to_call(seen, nth, slot, verdict.layer);
        }
        Ok(())
    }

    /// Adds the response that was just counted to the figures that are about its whole call.
    #[inline(never)]
    fn add_to_call(
        &mut self,
        seen: &Observation<'_>,
        nth: usize,
        slot: Slot,
        layer: Option<Layer>,
    ) -> anyhow::Result<()> {
        let (responses, failures) = (seen.call.outcome.answers().len(), &self.tally.failures);
        let rows = || failures.last_counted().take_while(|_| layer.is_some());
        if responses > 1 {
            self.call.add(slot, layer, rows());
        }
        if !seen.amounts.is_empty() {
            self.call_rows.extend(rows());
        }
        if self.tracking.keeps_a_ledger() {
            self.ledger.response(failures.last_found().take_while(|_| layer.is_some()));
        }
        if nth + 1 < responses {
            return Ok(());
        }
        if responses > 1 {
            self.count_siblings(seen);
        }
        if !seen.amounts.is_empty() {
            self.add_amounts(seen.amounts);
        }
        if self.tracking.keeps_a_ledger() {
            self.ledger.end_call(seen, self.current, self.tracking.request_id.is_some())?;
        }
        Ok(())
    }

    /// A call counts once in each sum, however many responses it has.
    fn add_amounts(&mut self, amounts: &[Option<&str>]) {
        self.call_rows.sort_unstable();
        self.call_rows.dedup();
        let amounts = || amounts.iter().map(|text| text.and_then(Amount::parse));
        let sums = self.tally.sums.entry((self.current.group, self.current.route)).or_default();
        add_each(sums, amounts().map(|amount| Sum::of_call(amount, !self.call_rows.is_empty())));
        for row in self.call_rows.drain(..) {
            add_each(&mut self.tally.failures.row_mut(row).sums, amounts().map(Option::unwrap_or_default));
        }
    }

    fn count_siblings(&mut self, seen: &Observation<'_>) {
        let mut call = std::mem::take(&mut self.call);
        for whole in call.parts(|_| ()) {
            let siblings = whole.siblings();
            self.tally.siblings += siblings;
            if let Some(route) = whole.slot.route {
                *self.tally.route_siblings.entry(route).or_default() += siblings;
            }
            if let Some(time) = seen.call.time {
                self.tally.hours.count_siblings(time, siblings);
            }
            whole.rows().for_each(|(row, pairs)| self.tally.failures.row_mut(row).pairs += pairs);
        }
        for part in call.parts(|slot| slot.group) {
            let (Slot { group, route, .. }, siblings) = (part.slot, part.siblings());
            self.tally.counts(group).siblings += siblings;
            if let Some(route) = route {
                self.tally.group_route(group, route).siblings += siblings;
            }
            for (row, pairs) in part.rows() {
                self.tally.failures.row_mut(row).groups.add(group, RowCounts { pairs, ..RowCounts::default() });
            }
        }
        if self.tracking.stratify.is_some() {
            call.parts(|slot| slot).for_each(|part| self.tally.stratum(part.slot).siblings += part.siblings());
        }
        call.clear();
        self.call = call;
    }

    #[inline(never)]
    fn reject<'a>(
        &mut self,
        seen: &Observation<'a>,
        (slot, layer): (Slot, Layer),
        answer: &Answer<'a>,
        verdict: &Verdict<'a>,
        explain: impl FnOnce() -> Verdict<'a>,
    ) {
        let (place, group, no_text) = (seen.place, slot.group, self.tracking.no_text);
        self.update(slot, |counts| counts.failed[layer as usize] += 1);

        let text = answer.text.unwrap_or_default();
        let rank = match no_text {
            // A hash of the text could confirm a guess at it.
            true => XxHash3_64::oneshot_with_seed(text.len() as u64, seen.call.id.unwrap_or_default().as_bytes()),
            false => XxHash3_64::oneshot(text.as_bytes()),
        } as u32;
        let explained = LazyCell::new(explain);
        let rejected = Rejected {
            stage: (slot.route, layer),
            findings: &verdict.findings,
            group,
            place,
            id: seen.call.id,
            rank,
            no_text,
        };
        let example = |index: usize| {
            let finding = in_words(&verdict.findings[index], index, &explained.findings);
            Example::new(rank, place, seen.call.id, finding, answer.text.filter(|_| !no_text))
        };
        self.tally.failures.count(&rejected, example);
        if let Some((input, row)) = seen.pair.zip(self.tally.failures.last_found().next()) {
            self.ledger.examples.offer(input, group, (rank, place), || (example(0), row));
        }

        if !verdict.accepted_without.is_empty() {
            self.wrappers.clear();
            self.wrappers.extend(verdict.accepted_without.iter());
            match self.tally.wrapped.get_mut(&self.wrappers) {
                Some(responses) => *responses += 1,
                None => _ = self.tally.wrapped.insert(self.wrappers.clone(), 1),
            }
        }
    }
}

/// The worded twin of the finding at `index`.
fn in_words<'f, 'a>(counted: &'f Finding<'a>, index: usize, worded: &'f [Finding<'a>]) -> &'f Finding<'a> {
    let twin = |finding: &&Finding<'_>| finding.error == counted.error && finding.field == counted.field;
    let same_index = worded.get(index);
    same_index.filter(twin).or_else(|| worded.iter().find(twin)).or(same_index).unwrap_or(counted)
}
