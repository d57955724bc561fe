//! Turns rejected answers into a batch of new requests. Calls no model.

mod api;
mod batch;
mod follow;
mod parameters;
mod planner;
mod request;
mod requests;
mod spool;
mod turn;

pub use batch::Batch;
pub use follow::{allow_lone_results, follow};
pub use requests::Requests;

use std::collections::{BTreeSet, HashMap};
use std::io::Write;

use anyhow::Context;

use crate::contract::Contract;
use crate::input::Identity;
use crate::pipeline::{Damage, Scan};
use planner::{Fate, Planned, Planner};
use spool::{Spool, Stored};

/// What there is to ask again, and what became of everything else.
pub struct Plan {
    pub counts: Counts,
    pub damage: Damage,
    /// The requests, parted as their providers take them.
    pub batches: Vec<Batch>,
    /// In input order.
    pub unasked: Vec<Unasked>,
    /// The paths of what the logged requests hold and the new ones do not.
    pub dropped: BTreeSet<String>,
    /// Every request, in input order.
    lines: Vec<Line>,
    spool: Spool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    pub responses: u64,
    pub rejected: u64,
    /// Records that are unreadable or lack their output, and first attempts that failed at the provider.
    pub unjudged: u64,
    /// Requests not written because the logs already hold a later attempt.
    pub superseded: u64,
    /// Requests written with a higher token limit.
    pub lengthened: u64,
    /// Retries written again as they were, because they failed at the provider.
    pub resent: u64,
}

/// A rejected answer for which no request is written.
pub struct Unasked {
    pub obstacle: Obstacle,
    pub source: Source,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    GivenUp,
    NoRequest,
    /// Holds the name of the layout.
    Layout(crate::record::Layout),
}

/// The record that a request is made for.
pub struct Source {
    pub file: String,
    pub line: u64,
    pub id: Option<String>,
    /// The first error of the first rejected answer.
    pub error: String,
}

struct Line {
    batch: usize,
    custom_id: String,
    body: Stored,
}

/// Judges every answer in the logs, and plans a new request for each rejected one.
pub fn plan(
    scan: &Scan,
    contract: &Contract,
    requests: &Requests,
    max_attempts: u32,
    allowed: &[String],
) -> anyhow::Result<Plan> {
    let (mut spool, mut planned) = (Spool::new()?, Vec::new());
    let mut keep = |block: Vec<(Planned, String)>| {
        for (entry, body) in block {
            planned.push((entry, spool.push(&body)?));
        }
        Ok(())
    };
    let scanned = scan.visit(|| Planner::new(contract, requests, max_attempts, allowed), Some(&mut keep))?;
    ensure_whole(&scanned.inputs)?;

    let mut plan = Plan {
        counts: Counts::default(),
        damage: Damage::default(),
        batches: Vec::new(),
        unasked: Vec::new(),
        dropped: BTreeSet::new(),
        lines: Vec::new(),
        spool,
    };
    let mut latest = HashMap::<String, u32>::new();
    for planner in scanned.visitors {
        plan.counts.responses += planner.counts.responses;
        plan.counts.rejected += planner.counts.rejected;
        plan.counts.unjudged += planner.counts.unjudged;
        plan.damage.add(planner.damage);
        for (request, number) in planner.retries {
            latest.entry(request).and_modify(|held| *held = number.max(*held)).or_insert(number);
        }
    }
    let mut uses = HashMap::new();
    for (entry, body) in planned {
        if latest.get(&entry.request).is_some_and(|&number| number > entry.attempt) {
            plan.counts.superseded += 1;
        } else {
            plan.add(entry, body, &mut uses);
        }
    }
    Ok(plan)
}

/// Half a plan would be sent, and paid for, as if it were the whole.
fn ensure_whole(inputs: &[Identity]) -> anyhow::Result<()> {
    inputs.iter().try_for_each(Identity::ensure_whole).context("no request was written")
}

impl Plan {
    /// `uses` counts each `custom_id`, since a provider refuses a batch that repeats one.
    fn add(&mut self, entry: Planned, body: Stored, uses: &mut HashMap<String, u32>) {
        let asked = match entry.fate {
            Fate::Asked(asked) => asked,
            Fate::Unasked(obstacle) => return self.unasked.push(Unasked { obstacle, source: entry.source }),
        };
        self.counts.lengthened += u64::from(asked.lengthened);
        self.counts.resent += u64::from(asked.resent);
        self.dropped.extend(asked.dropped);
        let custom_id = match *uses.entry(asked.custom_id.clone()).and_modify(|uses| *uses += 1).or_insert(1) {
            1 => asked.custom_id,
            nth => format!("{}-{nth}", asked.custom_id),
        };
        let batch = batch::place(&mut self.batches, asked.api, asked.model, body.len());
        self.lines.push(Line { batch, custom_id, body });
    }

    pub fn requests(&self) -> u64 {
        self.lines.len() as u64
    }

    /// Writes the requests of one batch, or else all of them, as JSONL.
    pub fn write(&self, batch: Option<usize>, out: &mut impl Write) -> anyhow::Result<()> {
        for line in self.lines.iter().filter(|line| batch.is_none_or(|batch| batch == line.batch)) {
            self.batches[line.batch].write_line(&line.custom_id, &self.spool.get(line.body)?, out)?;
        }
        Ok(())
    }
}
