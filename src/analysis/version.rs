//! What a comparison needs to know of each group: all of its responses or, with retries, its first attempts.

use foldhash::HashMap;

use super::Audit;
use super::retries::{self, Followed};
use crate::tally::{Buckets, GroupCounts, KeyId, RowId, Share, Tally, label};

#[derive(Clone, Default)]
pub struct Version {
    pub name: String,
    /// What the verdict rests on.
    pub outcomes: Share,
    /// With retries, the requests that never were accepted.
    pub finally: Option<Share>,
    pub counts: GroupCounts,
    /// The responses of each shown row.
    pub rows: HashMap<RowId, u64>,
    pub strata: HashMap<KeyId, Share>,
    /// With retries, the first calls of each stratum and those whose request never was accepted.
    pub final_strata: HashMap<KeyId, Share>,
}

/// One version for each group, and the retry figures. The ledger is left with the calls to pair, spread by input.
pub fn gather(audit: &mut Audit, apart: bool) -> (Vec<Version>, Followed) {
    let paired = audit.tracking.pair.is_some();
    let mut first_calls = Buckets::default();
    let mut first_outcomes: HashMap<(KeyId, KeyId, u32), u64> = HashMap::default();
    let mut endings: HashMap<(KeyId, KeyId), Share> = HashMap::default();
    let followed = retries::follow(audit, apart, |first, succeeded| {
        for call in first {
            *endings.entry((call.group, call.stratum)).or_default() += Share { failed: (!succeeded).into(), total: 1 };
            *first_outcomes.entry((call.group, call.stratum, call.outcome)).or_default() += 1;
            if paired {
                first_calls.room(call.input, 1).push(*call);
            }
        }
    });

    let tally = &mut audit.tally;
    if followed.whole.is_some() {
        tally.ledger.entries = first_calls;
    }
    let mut versions = every_response(tally);
    for (version, retries) in versions.iter_mut().zip(&followed.groups) {
        // Of two logs, one may hold no retry: all its responses are first attempts.
        if retries.is_some() || !apart {
            let counts = GroupCounts { records: version.counts.records, ..GroupCounts::default() };
            let name = std::mem::take(&mut version.name);
            let finally = retries.as_ref().map(|retries| retries.shares()[1]);
            *version = Version { name, counts, finally, ..Version::default() };
        }
    }
    for ((group, stratum, outcome), times) in first_outcomes {
        let version = &mut versions[usize::from(group)];
        for rows in tally.ledger.outcomes.responses(outcome) {
            let share = Share { failed: if rows.is_empty() { 0 } else { times }, total: times };
            version.outcomes += share;
            version.counts.responses += times;
            *version.strata.entry(stratum).or_default() += share;
            if let Some(&row) = rows.first() {
                version.counts.failed[tally.failures.row(row).layer as usize] += times;
            }
            for row in tally.failures.as_shown(rows) {
                *version.rows.entry(row).or_default() += times;
            }
        }
    }
    for ((group, stratum), share) in endings {
        versions[usize::from(group)].final_strata.insert(stratum, share);
    }
    (versions, followed)
}

fn every_response(tally: &Tally) -> Vec<Version> {
    let mut versions: Vec<_> = (tally.keys.all().iter().zip(&tally.groups))
        .map(|(key, &counts)| {
            let name = label(key.iter().map(Option::as_deref));
            Version { name, outcomes: counts.share(), counts, ..Version::default() }
        })
        .collect();
    for (id, row) in tally.failures.shown() {
        for (&group, counts) in &row.groups {
            versions[usize::from(group)].rows.insert(id, counts.responses);
        }
    }
    for (&(group, stratum), &share) in &tally.stratified {
        versions[usize::from(group)].strata.insert(stratum, share);
    }
    versions
}
