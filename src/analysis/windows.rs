//! Audits cut by time. Two that read the same log add up if their windows do not overlap: each judged other
//! records, and what both read is then counted once.

use std::collections::BTreeMap;

use anyhow::Context;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use super::Counted;
use crate::input::Identity;
use crate::record::Reason;
use crate::tally::{MOST_REASONS, NoResponse};

/// Why the records are skipped that lie in none of a sum's windows. Saved reports are matched by this text, so keep it.
const OUTSIDE: &str = "records outside the time windows";

/// Part of the saved report, as are the types below.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Windows {
    /// In order, with a gap between each and the next.
    pub spans: Vec<TimeWindow>,
    /// The fingerprint of the selection, but for the times.
    pub selection: String,
    /// Sorted.
    pub inputs: Vec<InputRecords>,
}

/// `since` is included, and `until` is not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TimeWindow {
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
}

/// The records of one input, and those of them that have no time, and so are counted in any window.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct InputRecords {
    pub name: String,
    pub hash: String,
    pub records: u64,
    pub untimed: u64,
    pub unreadable: u64,
    /// Of the unreadable ones.
    pub reasons: BTreeMap<String, u64>,
}

impl InputRecords {
    pub fn count_unreadable(&mut self, reason: &str) {
        self.records += 1;
        self.unreadable += 1;
        self.add_reason(reason.into(), 1);
    }

    /// Adds another part of the same input.
    pub fn add(&mut self, other: InputRecords) {
        self.records += other.records;
        self.untimed += other.untimed;
        self.unreadable += other.unreadable;
        other.reasons.into_iter().for_each(|(reason, records)| self.add_reason(reason, records));
    }

    fn add_reason(&mut self, reason: String, records: u64) {
        *self.reasons.entry(reason).or_default() += records;
        if self.reasons.len() > MOST_REASONS {
            self.reasons.pop_last();
        }
    }
}

impl TimeWindow {
    fn start(self) -> Timestamp {
        self.since.unwrap_or(Timestamp::MIN)
    }

    fn end(self) -> Timestamp {
        self.until.unwrap_or(Timestamp::MAX)
    }

    pub fn overlaps(self, other: TimeWindow) -> bool {
        self.start().max(other.start()) < self.end().min(other.end())
    }
}

impl Windows {
    /// Lists once each input that was read by several shards.
    pub fn join_inputs(&mut self) {
        self.inputs.sort();
        self.inputs.dedup_by(|next, kept| {
            let is_same = (&next.name, &next.hash) == (&kept.name, &kept.hash);
            is_same.then(|| kept.add(std::mem::take(next))).is_some()
        });
    }

    fn position(&self, input: &Identity) -> Option<usize> {
        self.inputs.binary_search_by_key(&(&input.name, &input.hash), |counted| (&counted.name, &counted.hash)).ok()
    }
}

impl Counted {
    /// Takes in the windows of an audit whose counts have just been added to this one's.
    pub(super) fn add_windows(&mut self, other: Option<Windows>, selection_fingerprint: u64) {
        let Some((mut windows, other)) = self.windows.take().zip(other) else { return };
        windows.inputs.extend(other.inputs);
        windows.inputs.sort();
        windows.spans.extend(other.spans);
        windows.spans.sort_by_key(|span| span.start());
        windows.spans.dedup_by(|next, kept| {
            let touches = next.start() <= kept.end();
            if touches && next.end() > kept.end() {
                kept.until = next.until;
            }
            touches
        });
        if self.selection_fingerprint != selection_fingerprint {
            self.selection_fingerprint =
                XxHash3_64::oneshot(serde_json::json!([windows.selection, windows.spans]).to_string().as_bytes());
            // A record that is too early for one part may be too late for another, so the two reasons become one.
            for reason in [Reason::TooEarly, Reason::TooLate] {
                self.tally.reasons.rename(NoResponse::Skipped, reason.text(), OUTSIDE);
            }
        }
        self.windows = Some(windows);
    }

    /// How many records an input had, if that was counted.
    pub fn records_of(&self, input: &Identity) -> Option<u64> {
        let windows = self.windows.as_ref()?;
        windows.position(input).map(|position| windows.inputs[position].records)
    }

    /// Subtracts one of two readings of the same records, which reports on different windows each counted as read.
    pub fn uncount(&mut self, input: &Identity) -> anyhow::Result<()> {
        let mut uncount = || {
            let windows = self.windows.as_mut()?;
            let counted = windows.inputs.remove(windows.position(input)?);
            // One that was not read to its end stays, as it makes the sum incomplete.
            if input.error.is_none() {
                self.inputs.remove(self.inputs.iter().position(|listed| listed == input)?);
            }
            let (records, reasons) = (&mut self.tally.records, &mut self.tally.reasons);
            let skipped = counted.records.checked_sub(counted.unreadable)?;
            records.read = records.read.checked_sub(counted.records)?;
            records.skipped = records.skipped.checked_sub(skipped)?;
            records.unreadable = records.unreadable.checked_sub(counted.unreadable)?;
            reasons.subtract(NoResponse::Skipped, Reason::NoTime.text(), counted.untimed)?;
            reasons.subtract(NoResponse::Skipped, OUTSIDE, skipped.checked_sub(counted.untimed)?)?;
            // A reason may be missing from the few that are listed.
            counted
                .reasons
                .iter()
                .for_each(|(reason, &times)| _ = reasons.subtract(NoResponse::Unreadable, reason, times));
            Some(())
        };
        uncount().with_context(|| format!("the reports disagree on the records of {}: audit it again", input.name))
    }
}
