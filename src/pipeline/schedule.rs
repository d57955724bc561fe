//! Hands out the blocks of many logs to the workers, and takes their results back in input order.
//!
//! Workers stay on the earliest lane that is free, and open another only when none is. So one plain
//! file, a folder of gzip files and the row groups of a Parquet file all use every core, while few
//! lanes are open at once.

use std::collections::{BTreeMap, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use crate::input::{self, Block, Buffer, Identify, Identity, Lane, Opened, Reading, Source};

/// Takes what each block leaves, in input order.
pub type InOrder<'a, B> = &'a mut (dyn FnMut(B) -> anyhow::Result<()> + Send);

pub(super) struct Schedule<'s, 'o, B> {
    sources: &'s [Source],
    reading: Reading<'s>,
    state: Mutex<State<B>>,
    changed: Condvar,
    in_order: Option<Mutex<InOrder<'o, B>>>,
    /// How many blocks may be under way or waiting for their turn, which bounds memory.
    window: usize,
}

/// A source, and a lane of it.
type LaneId = (usize, usize);

/// A block in a worker's hands.
pub(super) struct Ticket {
    lane: LaneId,
    number: u64,
}

impl Ticket {
    pub fn source(&self) -> usize {
        self.lane.0
    }
}

struct State<B> {
    next_source: usize,
    lanes: BTreeMap<LaneId, Slot<B>>,
    /// Blocks handed out and not yet passed on.
    outstanding: usize,
    identities: Vec<(usize, Identify)>,
    read_errors: BTreeMap<LaneId, String>,
    /// Set when the run is given up.
    failure: Option<anyhow::Error>,
}

struct Slot<B> {
    /// None once its last block is handed out, and while its source is being opened.
    lane: Option<Arc<dyn Lane>>,
    /// A worker is opening or reading it, and no other can.
    busy: bool,
    issued: u64,
    /// One place for each of the latest blocks issued, filled when its worker is done.
    results: VecDeque<Option<B>>,
}

impl<B> Slot<B> {
    fn new(lane: Option<Arc<dyn Lane>>) -> Self {
        Slot { busy: lane.is_none(), lane, issued: 0, results: VecDeque::new() }
    }

    fn is_drained(&self) -> bool {
        self.lane.is_none() && !self.busy
    }
}

impl<'s, 'o, B> Schedule<'s, 'o, B> {
    pub fn new(sources: &'s [Source], reading: Reading<'s>, threads: usize, in_order: Option<InOrder<'o, B>>) -> Self {
        let state = State {
            next_source: 0,
            lanes: BTreeMap::new(),
            outstanding: 0,
            identities: Vec::new(),
            read_errors: BTreeMap::new(),
            failure: None,
        };
        let window = if in_order.is_some() { 4 * threads } else { usize::MAX };
        Schedule {
            sources,
            reading,
            state: Mutex::new(state),
            changed: Condvar::new(),
            in_order: in_order.map(Mutex::new),
            window,
        }
    }

    /// The next block, whose text is left in `buffer`; none when there is no more work.
    pub fn next(&self, buffer: &mut Buffer) -> Option<(Ticket, Block)> {
        let (ticket, lane) = self.claim()?;
        let (mut block, last) = lane.fetch(ticket.number, buffer);
        if lane.blocks().is_none() || block.error.is_some() {
            let mut state = self.lock();
            if let Some(error) = block.error.take() {
                state.read_errors.entry(ticket.lane).or_insert(format!("{error:#}"));
            }
            if let Some(slot) = state.lanes.get_mut(&ticket.lane).filter(|slot| slot.busy) {
                slot.busy = false;
                slot.lane.take_if(|_| last);
            }
            self.changed.notify_all();
        }
        Some((ticket, block))
    }

    fn claim(&self) -> Option<(Ticket, Arc<dyn Lane>)> {
        let mut state = self.lock();
        loop {
            if state.failure.is_some() {
                return None;
            }
            let has_room = state.outstanding < self.window;
            // The first lane may always go on, or the blocks that wait behind it would wait for ever.
            let mut slots = state.lanes.iter_mut().take(if has_room { usize::MAX } else { 1 });
            let free = slots.find(|(_, slot)| slot.lane.is_some() && !slot.busy && slot.results.len() < self.window);
            if let Some((&id, slot)) = free {
                let lane = slot.lane.clone()?;
                let ticket = Ticket { lane: id, number: slot.issued };
                slot.issued += 1;
                slot.busy = lane.blocks().is_none();
                slot.lane.take_if(|lane| lane.blocks() == Some(slot.issued));
                if self.in_order.is_some() {
                    slot.results.push_back(None);
                }
                state.outstanding += 1;
                return Some((ticket, lane));
            }
            if has_room && state.next_source < self.sources.len() {
                state = self.open_next(state);
            } else if state.next_source == self.sources.len() && state.lanes.values().all(Slot::is_drained) {
                return None;
            } else {
                state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
            }
        }
    }

    fn open_next<'g>(&'g self, mut state: MutexGuard<'g, State<B>>) -> MutexGuard<'g, State<B>> {
        let source = state.next_source;
        state.next_source += 1;
        state.lanes.insert((source, 0), Slot::new(None));
        drop(state);
        input::prefetch(&self.sources[source..]);
        let Opened { lanes, identity } = self.sources[source].lanes(self.reading);
        let mut state = self.lock();
        state.lanes.remove(&(source, 0));
        state.identities.push((source, identity));
        let was_empty = lanes.is_empty();
        state.lanes.extend(lanes.into_iter().enumerate().map(|(index, lane)| ((source, index), Slot::new(Some(lane)))));
        self.changed.notify_all();
        if was_empty {
            drop(state);
            self.pass_on();
            return self.lock();
        }
        state
    }

    /// Takes back a ticket, with what its block left.
    pub fn finish(&self, ticket: Ticket, result: B) {
        let mut state = self.lock();
        if self.in_order.is_none() {
            state.outstanding -= 1;
            if state.lanes.get(&ticket.lane).is_some_and(Slot::is_drained) {
                state.lanes.remove(&ticket.lane);
            }
        } else if let Some(slot) = state.lanes.get_mut(&ticket.lane) {
            let place = slot.results.len() - (slot.issued - ticket.number) as usize;
            slot.results[place] = Some(result);
            drop(state);
            self.pass_on();
        }
    }

    /// Passes on the results whose turn has come, unless another worker is already doing so.
    fn pass_on(&self) {
        let Some(in_order) = &self.in_order else { return };
        let mut state = self.lock();
        // Taken and released under the state's lock, so that no result can slip in unseen.
        let Ok(mut in_order) = in_order.try_lock() else { return };
        while let Some(mut first) = state.lanes.first_entry() {
            let slot = first.get_mut();
            if let Some(result) = slot.results.pop_front_if(|result| result.is_some()).flatten() {
                drop(state);
                let passed = in_order(result);
                state = self.lock();
                state.outstanding -= 1;
                state.failure = state.failure.take().or(passed.err());
            } else if slot.is_drained() && slot.results.is_empty() {
                first.remove();
            } else {
                break;
            }
            self.changed.notify_all();
        }
        drop(in_order);
    }

    /// Runs a worker. If it fails or panics the others stop too, rather than wait for its blocks.
    pub fn employ(&self, work: impl FnOnce() -> anyhow::Result<()>) {
        let fail = |error| {
            self.lock().failure.get_or_insert(error);
            self.changed.notify_all();
        };
        match catch_unwind(AssertUnwindSafe(work)) {
            Ok(result) => result.unwrap_or_else(fail),
            Err(panic) => {
                fail(anyhow::anyhow!("a worker panicked"));
                resume_unwind(panic);
            }
        }
    }

    /// The inputs, sorted by name.
    pub fn into_inputs(self) -> anyhow::Result<Vec<Identity>> {
        let state = self.state.into_inner().unwrap_or_else(PoisonError::into_inner);
        if let Some(error) = state.failure {
            return Err(error);
        }
        let identify = |(source, identity): (usize, Identify)| {
            let identity = identity()?;
            let first_error = state.read_errors.range((source, 0)..(source + 1, 0)).next();
            Some(Identity { error: identity.error.or(first_error.map(|(_, error)| error.clone())), ..identity })
        };
        let mut inputs: Vec<_> = state.identities.into_iter().filter_map(identify).collect();
        inputs.sort();
        Ok(inputs)
    }

    fn lock(&self) -> MutexGuard<'_, State<B>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
