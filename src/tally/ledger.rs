//! One small entry for each answered call, for the figures that join records: retries and pairs.
//!
//! Entries are only appended, to buckets chosen by hash, so that joining them is many small sorts.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::Context;
use foldhash::HashMap;
use twox_hash::XxHash3_64;

use super::buckets::Buckets;
use super::failures::RowId;
use super::keys::{KeyId, shorten};
use super::{Example, Gap, Observation, Renumbering, RouteId, Share, Slot};
use crate::input::Place;

const LONGEST_NAME: usize = 100;
/// Which inputs are broken is known only at the end, so this many rejected ones keep an example.
const MOST_EXAMPLES: usize = 20_000;
/// Ends each response in an outcome.
const END: RowId = RowId::MAX;
/// The outcome of a call with no route and one response, which is accepted.
const ACCEPTED: u32 = 0;

/// Ids are held as 64-bit hashes: among 10 million, two collide in one run of 370,000.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub request: u64,
    /// The input under `--pair`; 0 if the record names none.
    pub input: u64,
    pub attempt: u32,
    pub output_tokens: u32,
    /// See [`Outcomes::responses`].
    pub outcome: u32,
    pub group: KeyId,
    pub stratum: KeyId,
}

/// A call on an input that gave no verdict.
#[derive(Clone, Copy, Debug)]
pub struct GapEntry {
    pub input: u64,
    pub group: KeyId,
    pub gap: Gap,
}

#[derive(Clone, Debug, Default)]
pub struct Ledger {
    /// By request if there are attempts, else by input.
    pub entries: Buckets<Entry>,
    /// By input.
    pub gaps: Buckets<GapEntry>,
    pub outcomes: Outcomes,
    pub names: Names,
    pub examples: InputExamples,
    /// The outcome of the call being counted.
    pending: Vec<RowId>,
    /// Numbers for the requests of records that name none.
    unnamed: std::ops::Range<u64>,
}

/// The distinct ways in which calls ended.
#[derive(Clone, Debug)]
pub struct Outcomes {
    all: Vec<(Option<RouteId>, Box<[RowId]>)>,
    ids: HashMap<Option<RouteId>, HashMap<Box<[RowId]>, u32>>,
}

/// The ids of the inputs with a rejected response, as only those can be fixed or broken. Each
/// is a byte of length, then the text.
#[derive(Clone, Debug, Default)]
pub struct Names(Buckets<u8>);

/// A rejected response, with its first failure row, for each input and group. Those of lowest hash are kept.
#[derive(Clone, Debug, Default)]
pub struct InputExamples(BTreeMap<(u64, KeyId), (Example, RowId)>);

impl Ledger {
    /// Adds one response, with the rows of its findings, to the call being counted.
    pub(super) fn response(&mut self, rows: impl Iterator<Item = RowId>) {
        let start = self.pending.len();
        self.pending.extend(rows);
        if self.pending.len() > start + 1 {
            self.pending[start..].sort_unstable();
            self.pending.dedup_by(|next, kept| next == kept && *kept != END);
        }
        self.pending.push(END);
    }

    pub(super) fn end_call(
        &mut self,
        seen: &Observation<'_>,
        Slot { group, stratum, route }: Slot,
        attempts: bool,
    ) -> anyhow::Result<()> {
        let outcome = self.outcomes.id(route, &self.pending);
        self.pending.clear();
        let name = seen.pair.map(|name| shorten(name, LONGEST_NAME));
        let input = name.as_ref().map_or(0, |name| hash(name.as_bytes()));
        if let Some(name) = &name
            && !self.outcomes.is_accepted(outcome)
        {
            self.names.push(input, name);
        }
        let request = match seen.request {
            Some(request) if attempts => hash(request.as_bytes()),
            _ if attempts || input == 0 => self.request_of_its_own(),
            _ => input,
        };
        let attempt = seen.attempt.map_or(Ok(0), |attempt| {
            let (file, line) = (seen.place.file, seen.place.line);
            // The value is left out, as the wrong field may hold what the model wrote.
            whole_number(attempt).with_context(|| {
                format!(
                    "{file}:{line}: the attempt is no whole number: give --attempt a field that holds 1, 2, 3 and so on"
                )
            })
        })?;
        let output_tokens = seen.call.output_tokens.map_or(0, |tokens| tokens.try_into().unwrap_or(u32::MAX));
        self.entries.room(request, 1).push(Entry { request, input, attempt, output_tokens, outcome, group, stratum });
        Ok(())
    }

    pub(super) fn gap(&mut self, seen: &Observation<'_>, group: KeyId, gap: Gap) {
        if let Some(name) = seen.pair {
            let input = input_hash(name);
            self.gaps.room(input, 1).push(GapEntry { input, group, gap });
        }
    }

    /// No figure depends on the number, so long as no other request has it.
    fn request_of_its_own(&mut self) -> u64 {
        const BATCH: u64 = 1 << 20;
        static NEXT: AtomicU64 = AtomicU64::new(0);
        self.unnamed.next().unwrap_or_else(|| {
            let first = NEXT.fetch_add(BATCH, Ordering::Relaxed);
            self.unnamed = first + 1..first + BATCH;
            first
        })
    }

    /// Adds `other`, whose tally has just been added to this ledger's.
    pub fn merge(&mut self, other: Ledger, Renumbering { rows, groups, strata }: &Renumbering) {
        let renumber = |&row: &RowId| if row == END { END } else { rows[row as usize] };
        let outcomes =
            other.outcomes.all.iter().map(|(route, rows)| (*route, Vec::from_iter(rows.iter().map(renumber))));
        let outcomes: Vec<u32> = outcomes.map(|(route, rows)| self.outcomes.id(route, &rows)).collect();
        let mut entries = other.entries;
        for entry in entries.items_mut() {
            entry.outcome = outcomes[entry.outcome as usize];
            entry.group = groups[usize::from(entry.group)];
            entry.stratum = strata.get(usize::from(entry.stratum)).copied().unwrap_or_default();
        }
        self.entries.merge(entries);
        let mut gaps = other.gaps;
        gaps.items_mut().for_each(|entry| entry.group = groups[usize::from(entry.group)]);
        self.gaps.merge(gaps);
        self.names.0.merge(other.names.0);
        for ((input, group), (example, row)) in other.examples.0 {
            self.examples.add((input, groups[usize::from(group)]), (example, rows[row as usize]));
        }
    }
}

fn input_hash(name: &str) -> u64 {
    hash(shorten(name, LONGEST_NAME).as_bytes())
}

fn hash(id: &[u8]) -> u64 {
    XxHash3_64::oneshot(id).max(1)
}

/// Dataframes write 2 as `2.0` once a column has a gap.
fn whole_number(text: &str) -> Option<u32> {
    text.trim().strip_suffix(".0").unwrap_or(text.trim()).parse().ok()
}

impl Default for Outcomes {
    fn default() -> Self {
        Outcomes { all: vec![(None, Box::new([END]))], ids: HashMap::default() }
    }
}

impl Outcomes {
    /// For each response of a call, the rows of its findings: none if it is accepted.
    pub fn responses(&self, outcome: u32) -> impl Iterator<Item = &[RowId]> {
        self.all[outcome as usize].1.split_inclusive(|&row| row == END).map(|rows| &rows[..rows.len() - 1])
    }

    pub fn share(&self, outcome: u32) -> Share {
        let mut share = Share::default();
        self.responses(outcome).for_each(|rows| share += Share::new((!rows.is_empty()).into(), 1));
        share
    }

    #[inline]
    pub fn is_accepted(&self, outcome: u32) -> bool {
        outcome == ACCEPTED || self.all[outcome as usize].1.iter().all(|&row| row == END)
    }

    pub fn route(&self, outcome: u32) -> Option<RouteId> {
        self.all[outcome as usize].0
    }

    fn id(&mut self, route: Option<RouteId>, rows: &[RowId]) -> u32 {
        if route.is_none() && rows == [END] {
            return ACCEPTED;
        }
        let ids = self.ids.entry(route).or_default();
        ids.get(rows).copied().unwrap_or_else(|| {
            let id = self.all.len() as u32;
            self.all.push((route, rows.into()));
            ids.insert(rows.into(), id);
            id
        })
    }
}

impl Names {
    fn push(&mut self, input: u64, name: &str) {
        let chunk = self.0.room(input, 1 + name.len());
        chunk.push(name.len() as u8);
        chunk.extend(name.as_bytes());
    }

    /// The ids of the inputs that share a bucket with `input`, by their hash.
    pub fn beside(&self, input: u64) -> HashMap<u64, &[u8]> {
        let mut names = HashMap::default();
        for mut rest in self.0.beside(input).iter().map(Vec::as_slice) {
            while let [length, text @ ..] = rest {
                let name;
                (name, rest) = text.split_at((*length).into());
                names.insert(hash(name), name);
            }
        }
        names
    }
}

impl InputExamples {
    pub fn get(&self, input: &str, group: KeyId) -> Option<&(Example, RowId)> {
        self.0.get(&(input_hash(input), group))
    }

    /// Of an input's responses, the one of lowest rank and place stands for it.
    pub(super) fn offer(
        &mut self,
        input: &str,
        group: KeyId,
        order: (u32, Place<'_>),
        example: impl FnOnce() -> (Example, RowId),
    ) {
        let key = (input_hash(input), group);
        let has_room = self.0.len() < MOST_EXAMPLES || self.0.last_key_value().is_some_and(|(last, _)| key.0 <= last.0);
        if has_room && self.0.get(&key).is_none_or(|(kept, _)| order <= (kept.rank, kept.at.place())) {
            self.add(key, example());
        }
    }

    fn add(&mut self, key: (u64, KeyId), example: (Example, RowId)) {
        if self.0.get(&key).is_none_or(|(kept, _)| example.0 < *kept) {
            self.0.insert(key, example);
        }
        // An input goes only with all its groups, since their numbers depend on the order of the records.
        while let Some((&(last, _), _)) = self.0.last_key_value()
            && self.0.len() >= MOST_EXAMPLES + self.0.range((last, 0)..).count()
        {
            self.0.split_off(&(last, 0));
        }
    }
}
