//! What a comparison needs to know of each group: all of its responses or, with retries, its first attempts.

use foldhash::HashMap;

use super::Counted;
use super::retries::{self, Followed};
use super::statistics::EffectiveShare;
use crate::tally::{
    Buckets, Counts, Entry, FailedPairs, Failures, Gap, KeyId, Ledger, Outcomes, RouteId, RowId, Share, Siblings, Slot,
    Tally, Unit, label,
};

#[derive(Clone, Default)]
pub struct Version {
    pub name: String,
    pub counts: Counts,
    /// Of all its records, later attempts included.
    pub logged: Counts,
    /// From a saved report with retries, whose `counts` cover all attempts: the first attempts.
    pub saved_first: Option<Share>,
    /// With retries, the requests that never were accepted.
    pub finally: Option<Share>,
    /// The responses of each shown row, and its pairs.
    pub rows: HashMap<RowId, (u64, FailedPairs)>,
    pub routes: HashMap<RouteId, Counts>,
    pub strata: HashMap<KeyId, Counts>,
    /// With retries, the first calls of each stratum and those whose request never was accepted.
    pub final_strata: HashMap<KeyId, Share>,
}

/// One version for each group, the retry figures, and the ledger of the calls to pair, spread by input.
pub fn gather(audit: &Counted, mut ledger: Ledger, apart: bool) -> (Vec<Version>, Followed, Ledger) {
    let tally = &audit.tally;
    let mut versions = every_response(tally);
    if audit.tracking.request_id.is_none() {
        return (versions, Followed::default(), ledger);
    }
    let paired = audit.tracking.pair.is_some();
    let mut first_calls = Buckets::default();
    let mut first_outcomes: HashMap<(KeyId, KeyId, u32), (Entry, u64)> = HashMap::default();
    let mut endings: HashMap<(KeyId, KeyId), Share> = HashMap::default();
    let followed = retries::follow(audit, ledger.entries, &ledger.outcomes, apart, |first, succeeded| {
        for call in first {
            *endings.entry((call.group, call.stratum)).or_default() += Share::new((!succeeded).into(), 1);
            first_outcomes.entry((call.group, call.stratum, call.outcome)).or_insert((*call, 0)).1 += 1;
            if paired {
                first_calls.room(call.input, 1).push(*call);
            }
        }
    });

    ledger.entries = first_calls;
    for (version, retries) in versions.iter_mut().zip(&followed.groups) {
        // Of two logs, one may hold no retry: all its responses are first attempts.
        if retries.is_some() || !apart {
            version.forget_responses();
            version.finally = retries.as_ref().map(|retries| retries.shares()[1]);
        }
    }
    for (call, times) in first_outcomes.into_values() {
        versions[usize::from(call.group)].add_calls(call, times, &ledger.outcomes, &tally.failures);
    }
    for ((group, stratum), share) in endings {
        versions[usize::from(group)].final_strata.insert(stratum, share);
    }
    (versions, followed, ledger)
}

fn every_response(tally: &Tally) -> Vec<Version> {
    let mut versions: Vec<_> = (tally.keys.all().iter().zip(&tally.groups))
        .map(|(key, &counts)| Version {
            name: label(key.iter().map(Option::as_deref)),
            counts,
            logged: counts,
            ..Version::default()
        })
        .collect();
    for (id, row) in tally.failures.shown() {
        for (group, counts) in row.groups.iter() {
            versions[usize::from(group)].rows.insert(id, (counts.responses, counts.pairs));
        }
    }
    for (&(group, route), &counts) in &tally.routed {
        versions[usize::from(group)].routes.insert(route, counts);
    }
    for (&(group, stratum), &counts) in &tally.stratified {
        versions[usize::from(group)].strata.insert(stratum, counts);
    }
    versions
}

impl Version {
    /// The responses that the verdict compares.
    pub fn outcomes(&self) -> Share {
        self.saved_first.unwrap_or_else(|| self.counts.share())
    }

    /// The responses of a stratum.
    pub fn stratum(&self, id: KeyId, calls_span_strata: bool) -> EffectiveShare {
        let sample = EffectiveShare::from(self.strata.get(&id).map(Counts::share).unwrap_or_default());
        // Strata that share calls are not independent of each other.
        let least = if calls_span_strata { EffectiveShare::from(self.counts.share()).effect } else { 1.0 };
        EffectiveShare { effect: sample.effect.max(least.min(sample.total)), ..sample }
    }

    /// Whether the responses of one call may fall in several strata, as when they are stratified by tool.
    pub fn calls_span_strata(&self) -> bool {
        self.strata.values().map(|stratum| stratum.siblings.pairs[0]).sum::<u64>() < self.counts.siblings.pairs[0]
    }

    /// The calls that have one of these gaps, among all its calls.
    pub fn gaps(&self, gaps: impl IntoIterator<Item = Gap>) -> Share {
        let sum = |gaps: &mut dyn Iterator<Item = Gap>| gaps.map(|gap| self.logged.gap(gap)).sum::<u64>();
        // Under `--by tool`, a record counts in one group only, so another may have responses and no record.
        let answered = self.logged.records.answered.max(1);
        Share::new(sum(&mut gaps.into_iter()), answered + sum(&mut Gap::ALL.into_iter()))
    }

    fn forget_responses(&mut self) {
        self.rows.clear();
        for counts in self.strata.values_mut().chain(self.routes.values_mut()).chain([&mut self.counts]) {
            (counts.responses, counts.failed, counts.siblings) = Default::default();
        }
    }

    /// Adds `times` calls that ended as `call` did.
    fn add_calls(&mut self, call: Entry, times: u64, outcomes: &Outcomes, failures: &Failures) {
        for rows in outcomes.responses(call.outcome) {
            let route = outcomes.route(call.outcome).map(|route| self.routes.entry(route).or_default());
            for counts in [&mut self.counts, self.strata.entry(call.stratum).or_default()].into_iter().chain(route) {
                counts.responses += times;
                rows.iter().take(1).for_each(|&row| counts.failed[failures.row(row).layer as usize] += times);
            }
            failures.as_shown(rows).into_iter().for_each(|row| self.rows.entry(row).or_default().0 += times);
        }
        (0..times).for_each(|_| self.add_siblings(&[call], outcomes, failures));
    }

    /// Forgets which responses share a call. Under `--pair`, those that share an input are counted instead.
    pub fn forget_siblings(&mut self) {
        self.routes.values_mut().chain([&mut self.counts]).for_each(|counts| counts.siblings = Siblings::default());
        self.rows.values_mut().for_each(|row| row.1 = FailedPairs::default());
    }

    /// Takes note that the responses of `calls`, which are counted already, make one unit.
    pub fn add_siblings(&mut self, calls: &[Entry], outcomes: &Outcomes, failures: &Failures) {
        let responses = || {
            calls
                .iter()
                .flat_map(|call| outcomes.responses(call.outcome).map(|rows| (outcomes.route(call.outcome), rows)))
        };
        if responses().nth(1).is_none() {
            return;
        }
        let mut unit = Unit::default();
        for (route, rows) in responses() {
            unit.add(
                Slot { route, ..Slot::default() },
                rows.first().map(|&row| failures.row(row).layer),
                failures.as_shown(rows),
            );
        }
        for whole in unit.parts(|_| ()) {
            self.counts.siblings += whole.siblings();
            self.strata.entry(calls[0].stratum).or_default().siblings += whole.siblings();
        }
        for part in unit.parts(|slot| slot.route) {
            if let Some(route) = part.slot.route {
                self.routes.entry(route).or_default().siblings += part.siblings();
            }
            part.rows().for_each(|(row, pairs)| self.rows.entry(row).or_default().1 += pairs);
        }
    }

    /// This version as it would be if the rejected responses and the unanswered calls of `other` were its own.
    pub fn blamed_for(&self, other: &Version) -> Version {
        let mut blamed = self.clone();
        let rejected =
            |counts: &Counts| Counts { responses: counts.share().failed, failed: counts.failed, ..Counts::default() };
        blamed.counts += rejected(&other.counts);
        other.routes.iter().for_each(|(&route, counts)| *blamed.routes.entry(route).or_default() += rejected(counts));
        blamed.logged += other.logged;
        blamed.logged.records.answered = self.logged.records.answered;
        other.rows.iter().for_each(|(&row, counts)| blamed.rows.entry(row).or_default().0 += counts.0);
        blamed
    }
}
