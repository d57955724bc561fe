//! Counts the responses inside each slice that was found.

use jiff::Timestamp;

use super::sample::Calls;
use super::{Found, PerThread};
use crate::analysis::{Slice, lasting_rise};
use crate::check::Verdict;
use crate::json::Arena;
use crate::pipeline::{JudgedCall, Watcher};
use crate::record::Call;
use crate::tally::{Hours, PeriodCounts, Share, label};

pub struct SliceCounter {
    found: Vec<Found>,
    /// The positions in `found` of those with the same conditions, which are tested once.
    alike: Vec<Vec<usize>>,
    /// From the sample, until a pass over the logs replaces them. `None` if they are exact already.
    estimates: Option<Vec<Inside>>,
    is_quick: bool,
    counts: PerThread<Vec<Inside>>,
    /// When two logs are compared, the name of the one being read.
    pub log: Option<String>,
}

#[derive(Clone, Default)]
struct Inside {
    responses: f64,
    failed: f64,
    hours: Hours,
}

impl Inside {
    fn add(&mut self, time: Option<Timestamp>, responses: usize, failed: u64, weight: f64) {
        self.responses += responses as f64 * weight;
        self.failed += failed as f64 * weight;
        let counts = PeriodCounts { share: Share::new(failed, responses as u64), errors: Vec::new() };
        self.hours.add(1, time.map(|time| (time, counts)));
    }
}

impl SliceCounter {
    pub(super) fn new(found: Vec<Found>, calls: &Calls) -> Self {
        let in_sample = |found: &Found| {
            let mut counts = Inside::default();
            for call in
                calls.all.iter().filter(|call| found.target.is_about(call.route.as_deref(), || call.version.clone()))
            {
                let labels = |path| call.fields().filter(move |field| &**field.0 == path).map(|field| field.1);
                if found.conditions.iter().all(|condition| condition.test.passes(labels(condition.path.as_str()))) {
                    counts.add(call.time, call.answers.len(), call.failed(&found.target), calls.weight(call));
                }
            }
            counts
        };
        let sampled: Vec<_> = found.iter().map(in_sample).collect();
        let mut alike = Vec::<Vec<usize>>::new();
        for (position, one) in found.iter().enumerate() {
            match alike.iter_mut().find(|alike| found[alike[0]].conditions == one.conditions) {
                Some(alike) => alike.push(position),
                None => alike.push(vec![position]),
            }
        }
        let mut counter = SliceCounter {
            found,
            alike,
            estimates: None,
            is_quick: calls.are_quick_to_read(),
            counts: PerThread::default(),
            log: None,
        };
        if calls.is_whole() {
            *counter.counts.own() = sampled;
        } else if !sampled.is_empty() {
            counter.estimates = Some(sampled);
        }
        counter
    }

    /// Whether the counts are estimates, which a quick pass over the logs would make exact.
    pub fn is_worth_a_pass(&self) -> bool {
        self.estimates.is_some() && self.is_quick
    }

    /// The slices, strongest first.
    pub fn into_slices(self) -> Vec<Slice> {
        let mut exact = self.counts.into_all().filter(|counts| !counts.is_empty()).reduce(|mut sum, counts| {
            for (sum, counts) in sum.iter_mut().zip(counts) {
                (sum.responses, sum.failed) = (sum.responses + counts.responses, sum.failed + counts.failed);
                sum.hours.add(counts.hours.step(), counts.hours.into_periods());
            }
            sum
        });
        let estimated = exact.is_none();
        let counts = exact.take().or(self.estimates).unwrap_or_default();
        let slice = |(Found { target, conditions, .. }, counts): (Found, Inside)| {
            let failed = (counts.failed.round() as u64).min(target.failed);
            let responses = (counts.responses.round() as u64).clamp(failed, target.responses);
            let rate = |failed: u64, responses: u64| (failed as f64 / responses.max(1) as f64).min(1.0);
            Slice {
                r#where: conditions.iter().map(|one| (one.path.to_string(), one.test.to_json())).collect(),
                responses,
                failed,
                rate: rate(failed, responses),
                rate_elsewhere: rate(target.failed - failed, target.responses - responses),
                since: lasting_rise(counts.hours),
                estimated,
                candidate: target.versions.map(|(candidate, _)| candidate),
                name: target.name,
            }
        };
        self.found.into_iter().zip(counts).map(slice).collect()
    }
}

impl Watcher for SliceCounter {
    fn needs(&self, column: &[&str]) -> bool {
        self.found.iter().flat_map(|found| &found.conditions).any(|condition| condition.path.needs(column))
    }

    fn wants<'a>(&self, call: &Call<'a>, arena: &'a Arena) -> bool {
        self.alike.iter().any(|alike| self.found[alike[0]].holds(call, arena))
    }

    fn watch<'a>(&self, judged: &JudgedCall<'_, 'a>, arena: &'a Arena) {
        let mut counts = self.counts.own();
        counts.resize_with(self.found.len(), Inside::default);
        let version = || self.log.clone().unwrap_or_else(|| label(judged.group.iter().copied()));
        for &position in self.alike.iter().filter(|alike| self.found[alike[0]].holds(judged.call, arena)).flatten() {
            let (found, counts) = (&self.found[position], &mut counts[position]);
            if found.target.is_about(judged.route, version) {
                let has = |verdict: &&Verdict<'_>| {
                    (verdict.findings.iter())
                        .any(|it| found.target.covers(verdict.layer, it.error.name(), it.field, it.anonymous_field))
                };
                let failed = judged.verdicts.iter().filter(has).count() as u64;
                counts.add(judged.call.time, judged.verdicts.len(), failed, 1.0);
            }
        }
    }
}

impl Found {
    fn holds<'a>(&self, call: &Call<'a>, arena: &'a Arena) -> bool {
        self.conditions.iter().all(|condition| condition.holds(call, arena))
    }
}
