//! Matches the inputs that two versions both ran on.
//!
//! An input is one unit, which passes on a side when all of its calls there do. If one side has more calls
//! for it, it would have more chances to fail; so only as many as the other has are drawn, by the input's hash.

use std::cell::LazyCell;

use super::order;
use super::statistics::PairTable;
use crate::tally::{Buckets, Entry, KeyId, Names, Outcomes, Share};

const LISTED_IDS: usize = 10_000;

/// One group against the baseline.
#[derive(Clone, Default)]
pub struct Matched {
    pub table: PairTable,
    /// This group's inputs, matched or not.
    pub inputs: u64,
    pub without_id: u64,
    pub repeated: u64,
    pub fixed: FirstIds,
    pub broken: FirstIds,
}

/// Returns one for each group. `entries` are spread by input.
pub fn against(
    baseline: KeyId,
    groups: usize,
    entries: Buckets<Entry>,
    outcomes: &Outcomes,
    names: &Names,
) -> Vec<Matched> {
    let mut matched = vec![Matched::default(); groups];
    let share = |calls: &[Entry]| Share {
        failed: calls.iter().filter(|call| !outcomes.is_accepted(call.outcome)).count() as u64,
        total: calls.len() as u64,
    };
    for mut bucket in entries.into_buckets() {
        bucket.sort_unstable_by_key(|entry| (entry.input, entry.group));
        let (unnamed, named) = bucket.split_at(bucket.partition_point(|entry| entry.input == 0));
        for call in unnamed {
            matched[usize::from(call.group)].without_id += outcomes.responses(call.outcome).count() as u64;
        }
        let ids = LazyCell::new(|| names.beside(named[0].input));
        for calls in named.chunk_by(|a, b| a.input == b.input) {
            let input = calls[0].input;
            let sides = || calls.chunk_by(|a, b| a.group == b.group).map(|side| (side[0].group, share(side)));
            let before = sides().find(|&(group, _)| group == baseline);
            for (group, after) in sides() {
                let matched = &mut matched[usize::from(group)];
                matched.inputs += 1;
                let Some((_, before)) = before.filter(|_| group != baseline) else { continue };
                matched.repeated += u64::from(before.total + after.total > 2);
                let draws = before.total.min(after.total);
                match (passes(before, draws, input), passes(after, draws, input)) {
                    (true, true) => matched.table.both_accepted += 1,
                    (false, false) => matched.table.both_rejected += 1,
                    (false, true) => {
                        matched.table.fixed += 1;
                        matched.fixed.offer(ids.get(&input).copied());
                    }
                    (true, false) => {
                        matched.table.broken += 1;
                        matched.broken.offer(ids.get(&input).copied());
                    }
                }
            }
        }
    }
    matched
}

/// Whether `draws` of the calls, taken by the hash `input`, are all accepted.
fn passes(calls: Share, draws: u64, input: u64) -> bool {
    let accepted_next = |drawn: u64| calls.passed().saturating_sub(drawn) as f64 / (calls.total - drawn) as f64;
    let luck = (input >> 11) as f64 / (1_u64 << 53) as f64;
    luck < (0..draws).map(accepted_next).product()
}

/// The first [`LISTED_IDS`] in natural order.
#[derive(Clone, Default)]
pub struct FirstIds {
    ids: Vec<String>,
    /// No id after this one can be among them.
    last: Option<String>,
}

impl FirstIds {
    fn offer(&mut self, id: Option<&[u8]>) {
        let id = String::from_utf8_lossy(id.unwrap_or_default());
        if self.last.as_ref().is_none_or(|last| order::natural(&id, last).is_lt()) {
            self.ids.push(id.into());
        }
        if self.ids.len() == 2 * LISTED_IDS {
            self.ids.select_nth_unstable_by(LISTED_IDS - 1, |a, b| order::natural(a, b));
            self.ids.truncate(LISTED_IDS);
            self.last = self.ids.last().cloned();
        }
    }

    pub fn sorted(&self) -> Vec<String> {
        let mut ids = self.ids.clone();
        ids.sort_by(|a, b| order::natural(a, b));
        ids.truncate(LISTED_IDS);
        ids
    }
}
