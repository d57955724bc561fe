//! Matches the inputs that two versions both ran on.
//!
//! An input is one unit, however many runs and responses it has. What is compared is the share of them that failed.

use std::cell::LazyCell;

use foldhash::HashMap;

use super::order;
use super::statistics::PairTable;
use super::worst_case::Blame;
use crate::tally::{Entry, Example, Gap, GapEntry, KeyId, Ledger, Outcomes, RowId, Share};

const LISTED_IDS: usize = 10_000;
const SHOWN_BROKEN: usize = 100;

/// One group against the baseline.
#[derive(Clone, Default)]
pub struct Matched {
    pub table: PairTable,
    /// The same table, with every call and input that it leaves out counted as a failure of this group.
    pub worst: PairTable,
    /// This group's answered inputs, matched or not.
    pub inputs: u64,
    pub both_accepted: u64,
    pub both_rejected: u64,
    pub fixed: FirstIds,
    pub broken: FirstIds,
    /// The first broken inputs that have an example, each with its failure row.
    pub broken_examples: Vec<(String, (Example, RowId))>,
    /// Pairs with more than one response on a side.
    pub repeated: u64,
    /// The baseline's inputs of which this group has no record.
    pub never_answered: u64,
    /// Its rejected responses on inputs that the baseline did not answer.
    pub rejected_alone: u64,
    /// Its responses, and its answered calls, that name no input.
    pub responses_without_id: u64,
    pub calls_without_id: Share,
    /// By [`Gap`], its calls with no verdict that name an input.
    pub gaps: [u64; Gap::ALL.len()],
    /// The failed calls that `worst` counts for those gaps, which leaves out inputs that neither side answered.
    pub blamed: f64,
}

/// What one group did with one input.
#[derive(Clone, Copy, Default)]
struct Runs {
    calls: u64,
    responses: Share,
    gaps: [u64; Gap::ALL.len()],
}

/// Matches each group with the baseline, and shows `each` unit: the calls of one group on one input, or a call
/// that names no input. The ledger's entries are spread by input, and `blame` has an item for each group.
pub fn against(
    baseline: KeyId,
    blame: &[Blame],
    ledger: Ledger,
    mut each: impl FnMut(&[Entry], &Outcomes),
) -> Vec<Matched> {
    let Ledger { entries, gaps, outcomes, names, examples, .. } = ledger;
    let mut matched = vec![Matched::default(); blame.len()];
    let mut runs = vec![Runs::default(); blame.len()];
    for (mut bucket, mut gaps) in entries.into_buckets().zip(gaps.into_buckets()) {
        bucket.sort_unstable_by_key(|entry| (entry.input, entry.group));
        gaps.sort_unstable_by_key(|entry| entry.input);
        gaps.iter().for_each(|entry| matched[usize::from(entry.group)].gaps[entry.gap as usize] += 1);
        let (unnamed, named) = bucket.split_at(bucket.partition_point(|entry| entry.input == 0));
        for call in unnamed {
            let (matched, responses) = (&mut matched[usize::from(call.group)], outcomes.share(call.outcome));
            matched.responses_without_id += responses.total;
            matched.calls_without_id += Share::new((responses.failed > 0).into(), 1);
            each(std::slice::from_ref(call), &outcomes);
        }
        let ids: LazyCell<HashMap<u64, &[u8]>, _> = LazyCell::new(|| names.beside(named[0].input));
        for calls in named.chunk_by(|a, b| a.input == b.input) {
            let input = calls[0].input;
            runs.fill(Runs::default());
            for call in calls {
                let runs = &mut runs[usize::from(call.group)];
                runs.calls += 1;
                runs.responses += outcomes.share(call.outcome);
            }
            let later: &[GapEntry] = &gaps[gaps.partition_point(|entry| entry.input < input)..];
            for entry in later.iter().take_while(|entry| entry.input == input) {
                runs[usize::from(entry.group)].gaps[entry.gap as usize] += 1;
            }
            calls.chunk_by(|a, b| a.group == b.group).for_each(|unit| each(unit, &outcomes));
            for (group, (matched, blame)) in matched.iter_mut().zip(blame).enumerate() {
                let (before, after) = (&runs[usize::from(baseline)], &runs[group]);
                matched.inputs += u64::from(after.calls > 0);
                if group != usize::from(baseline) {
                    matched.add(before.responses, after.responses, || ids.get(&input).copied());
                    matched.add_worst(before, after, blame);
                }
            }
        }
    }
    for (group, matched) in (0..).zip(&mut matched) {
        let shown =
            matched.broken.sorted().into_iter().filter_map(|id| Some((id.clone(), examples.get(&id, group)?.clone())));
        matched.broken_examples = shown.take(SHOWN_BROKEN).collect();
    }
    matched
}

impl Matched {
    pub fn pairs(&self) -> u64 {
        self.both_accepted + self.both_rejected + self.fixed.count + self.broken.count
    }

    fn add<'a>(&mut self, before: Share, after: Share, id: impl FnOnce() -> Option<&'a [u8]>) {
        if before.total == 0 || after.total == 0 {
            return;
        }
        self.repeated += u64::from(before.total + after.total > 2);
        let [was, is] = [before, after].map(|side| side.failed as f64 / side.total as f64);
        self.table.add(1.0, (was, is), before.total.min(after.total));
        match is.total_cmp(&was) {
            std::cmp::Ordering::Less => self.fixed.offer(id()),
            std::cmp::Ordering::Greater => self.broken.offer(id()),
            _ if is == 0.0 => self.both_accepted += 1,
            _ => self.both_rejected += 1,
        }
    }

    fn add_worst(&mut self, before: &Runs, after: &Runs, blame: &Blame) {
        let was = before.worst_rate(Blame::LOST.weigh(|gap| before.gaps[gap as usize]), false);
        let (blamed, unanswered) = (blame.weigh(|gap| after.gaps[gap as usize]), after.gaps.iter().sum::<u64>());
        let is = after.worst_rate(blamed, true);
        self.blamed += if was.or(is).is_some() { blamed } else { 0.0 };
        match (was, is) {
            (Some(was), Some(is)) => self.worst.add(1.0, (was, is), before.responses.total.min(after.responses.total)),
            (Some(was), None) if unanswered > 0 => self.worst.add(blamed / unanswered as f64, (was, 1.0), 1),
            (Some(was), None) => {
                self.never_answered += 1;
                self.worst.add(1.0, (was, 1.0), 1);
            }
            (None, Some(is)) if is > 0.0 => {
                self.rejected_alone += after.responses.failed;
                self.worst.add(1.0, (0.0, is), 1);
            }
            (None, _) => {}
        }
    }
}

impl Runs {
    /// The share of failures if some more calls had all failed, or all passed. `None` if no call was answered.
    fn worst_rate(&self, calls: f64, failing: bool) -> Option<f64> {
        let Share { failed, total, .. } = self.responses;
        let more = calls * total as f64 / self.calls as f64;
        (total > 0).then(|| (failed as f64 + if failing { more } else { 0.0 }) / (total as f64 + more))
    }
}

/// Some inputs, and the ids of the first [`LISTED_IDS`] in natural order.
#[derive(Clone, Default)]
pub struct FirstIds {
    pub count: u64,
    ids: Vec<String>,
    /// No id after this one can be among them.
    last: Option<String>,
}

impl FirstIds {
    fn offer(&mut self, id: Option<&[u8]>) {
        self.count += 1;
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
