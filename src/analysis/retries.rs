//! Joins attempts into requests, whatever the order of their records.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::statistics::{acceptance, ratio};
use super::{AttemptRow, Counted, Cure, Retries};
use crate::tally::{Buckets, Entry, Outcomes, RowId, Share};

const ATTEMPT_ROWS: usize = 10;

/// The retry figures of an audit; none if it does not track requests.
#[derive(Default)]
pub struct Followed {
    pub whole: Option<Retries>,
    /// By the number of the group.
    pub groups: Vec<Option<Retries>>,
}

/// Follows the `entries` of an audit's ledger, and shows `each` request: the calls of its first attempt, and whether
/// any attempt was accepted.
///
/// A request belongs to the group of its first attempt, even if a later one went to another model. But an id
/// that has the same attempt in several groups is a request in each, and so is any id if groups are `apart`.
pub fn follow(
    audit: &Counted,
    entries: Buckets<Entry>,
    outcomes: &Outcomes,
    apart: bool,
    mut each: impl FnMut(&[Entry], bool),
) -> Followed {
    if audit.tracking.request_id.is_none() {
        return Followed::default();
    }
    let mut follower = Follower {
        outcomes,
        whole: Retries::default(),
        groups: vec![Retries::default(); audit.tally.groups.len()],
        sequels: HashMap::default(),
    };
    for mut bucket in entries.into_buckets() {
        bucket.sort_unstable_by_key(|entry| entry.request);
        for calls in bucket.chunk_by_mut(|a, b| a.request == b.request) {
            calls.sort_unstable_by_key(|entry| (entry.attempt, entry.group));
            let clash = |pair: &[Entry]| pair[0].attempt == pair[1].attempt && pair[0].group != pair[1].group;
            let apart = apart || calls.windows(2).any(clash);
            if apart {
                calls.sort_unstable_by_key(|entry| (entry.group, entry.attempt));
            }
            for request in calls.chunk_by(|a, b| !apart || a.group == b.group) {
                let first = request.partition_point(|entry| entry.attempt == request[0].attempt);
                each(&request[..first], follower.request(request));
            }
        }
    }
    follower.whole.errors = follower.cures(audit);
    Followed { whole: with_rates(follower.whole), groups: follower.groups.into_iter().map(with_rates).collect() }
}

struct Follower<'a> {
    outcomes: &'a Outcomes,
    whole: Retries,
    groups: Vec<Retries>,
    /// How often the outcomes of a rejected attempt's calls were followed by those of the next.
    sequels: HashMap<(Vec<u32>, Vec<u32>), u64>,
}

impl Follower<'_> {
    /// `calls` are in order of attempt. Returns whether any attempt was accepted.
    fn request(&mut self, calls: &[Entry]) -> bool {
        let group = &mut self.groups[usize::from(calls[0].group)];
        let mut rejected: Option<&[Entry]> = None;
        let mut succeeded = false;
        for (index, attempt) in calls.chunk_by(|a, b| a.attempt == b.attempt).enumerate() {
            let accepted = attempt.iter().all(|call| self.outcomes.is_accepted(call.outcome));
            let tokens: u64 = attempt.iter().map(|call| u64::from(call.output_tokens)).sum();
            for retries in [&mut self.whole, &mut *group] {
                retries.requests += u64::from(index == 0);
                retries.accepted_first += u64::from(accepted && index == 0);
                retries.accepted_finally += u64::from(accepted && !succeeded);
                retries.attempts += 1;
                retries.output_tokens += tokens;
                retries.rejected_output_tokens += if accepted { 0 } else { tokens };
                let row = index.min(ATTEMPT_ROWS - 1);
                if row == retries.by_attempt.len() {
                    retries.by_attempt.push(AttemptRow { attempt: row as u64 + 1, ..AttemptRow::default() });
                }
                retries.by_attempt[row].attempts += 1;
                retries.by_attempt[row].accepted += u64::from(accepted);
            }
            if let Some(rejected) = rejected {
                let outcomes = |calls: &[Entry]| calls.iter().map(|call| call.outcome).collect();
                *self.sequels.entry((outcomes(rejected), outcomes(attempt))).or_default() += 1;
            }
            rejected = (!accepted).then_some(attempt);
            succeeded |= accepted;
        }
        succeeded
    }

    fn cures(&self, audit: &Counted) -> Vec<Cure> {
        let failures = &audit.tally.failures;
        let rows = |outcomes: &[u32]| {
            failures.as_shown(outcomes.iter().flat_map(|&outcome| self.outcomes.responses(outcome)).flatten())
        };
        let mut cures: HashMap<RowId, Cure> = HashMap::default();
        for ((rejected, next), &times) in &self.sequels {
            let next = rows(next);
            for id in rows(rejected) {
                let cure = cures.entry(id).or_insert_with(|| Cure {
                    name: audit.failure_name(failures.row(id)),
                    retried: 0,
                    cured: 0,
                    repeated: 0,
                    changed: 0,
                });
                cure.retried += times;
                *match next.binary_search(&id) {
                    _ if next.is_empty() => &mut cure.cured,
                    Ok(_) => &mut cure.repeated,
                    Err(_) => &mut cure.changed,
                } += times;
            }
        }
        let mut cures: Vec<_> = cures.into_values().collect();
        cures.sort_by_cached_key(|cure| (Reverse(cure.retried), cure.name.order()));
        cures
    }
}

impl Retries {
    /// The requests that were rejected at the first try, and those that never were accepted.
    pub(super) fn shares(&self) -> [Share; 2] {
        let total = self.requests;
        [self.accepted_first, self.accepted_finally].map(|accepted| Share::new(total - accepted, total))
    }
}

fn with_rates(retries: Retries) -> Option<Retries> {
    let [first, finally] = retries.shares().map(acceptance);
    let attempts_per_success = ratio(retries.attempts, retries.accepted_finally);
    Some(Retries { first: first?, finally: finally?, attempts_per_success, ..retries })
}
