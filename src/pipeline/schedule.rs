//! Hands out the blocks of many logs to the workers, and takes their results back in input order.
//!
//! Workers stay on the earliest part that is free, and open another only when none is. So one plain
//! file, a folder of gzip files and the row groups of a Parquet file all use every core, while few
//! parts are open at once.

use std::collections::{BTreeMap, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use crate::input::{self, Block, Buffer, Identify, Identity, InputOptions, Log, Opened, Part, Source};

/// Takes what each block leaves, in input order.
pub type InOrder<'a, B> = &'a mut (dyn FnMut(B) -> anyhow::Result<()> + Send);

/// Sees each log, with the position of its source, before any of its blocks is handed out.
type OnOpen<'a> = &'a (dyn Fn(usize, &Log<'_>) -> anyhow::Result<()> + Sync);

pub(super) struct Schedule<'s, 'o, B> {
    sources: &'s [Source],
    options: InputOptions<'s>,
    on_open: OnOpen<'s>,
    state: Mutex<State<B>>,
    changed: Condvar,
    in_order: Option<Mutex<InOrder<'o, B>>>,
    /// How many blocks may be under way or waiting for their turn, which bounds memory.
    window: usize,
}

/// A source, and a part of it.
type PartId = (usize, usize);

/// A block in a worker's hands.
pub(super) struct Ticket {
    part: PartId,
    number: u64,
}

impl Ticket {
    pub fn source(&self) -> usize {
        self.part.0
    }
}

struct State<B> {
    next_source: usize,
    parts: BTreeMap<PartId, Slot<B>>,
    /// Blocks handed out and not yet passed on.
    outstanding: usize,
    identities: Vec<(usize, Identify)>,
    read_errors: BTreeMap<PartId, String>,
    /// What [`OnOpen`] said of the sources that it refused.
    refusals: BTreeMap<usize, anyhow::Error>,
    /// Set when the run is given up.
    failure: Option<anyhow::Error>,
}

struct Slot<B> {
    /// None once its last block is handed out, and while its source is being opened.
    part: Option<Arc<dyn Part>>,
    /// A worker is opening or reading it, and no other can.
    busy: bool,
    issued: u64,
    /// One place for each of the latest blocks issued, filled when its worker is done.
    results: VecDeque<Option<B>>,
}

impl<B> Slot<B> {
    fn new(part: Option<Arc<dyn Part>>) -> Self {
        Slot { busy: part.is_none(), part, issued: 0, results: VecDeque::new() }
    }

    fn is_drained(&self) -> bool {
        self.part.is_none() && !self.busy
    }
}

impl<'s, 'o, B> Schedule<'s, 'o, B> {
    pub fn new(
        sources: &'s [Source],
        options: InputOptions<'s>,
        threads: usize,
        in_order: Option<InOrder<'o, B>>,
    ) -> Self {
        let state = State {
            next_source: 0,
            parts: BTreeMap::new(),
            outstanding: 0,
            identities: Vec::new(),
            read_errors: BTreeMap::new(),
            refusals: BTreeMap::new(),
            failure: None,
        };
        let window = if in_order.is_some() { 4 * threads } else { usize::MAX };
        Schedule {
            sources,
            options,
            on_open: &|_, _| Ok(()),
            state: Mutex::new(state),
            changed: Condvar::new(),
            in_order: in_order.map(Mutex::new),
            window,
        }
    }

    /// An error from `on_open` ends the run.
    pub fn on_open(self, on_open: OnOpen<'s>) -> Self {
        Schedule { on_open, ..self }
    }

    /// The next block, whose text is left in `buffer`; none when there is no more work.
    pub fn next(&self, buffer: &mut Buffer) -> Option<(Ticket, Block)> {
        let (ticket, part) = self.claim()?;
        let (mut block, last) = part.fetch(ticket.number, buffer);
        if part.blocks().is_none() || block.error.is_some() {
            let mut state = self.lock();
            if let Some(error) = block.error.take() {
                state.read_errors.entry(ticket.part).or_insert(format!("{error:#}"));
            }
            if let Some(slot) = state.parts.get_mut(&ticket.part).filter(|slot| slot.busy) {
                slot.busy = false;
                slot.part.take_if(|_| last);
            }
            self.changed.notify_all();
        }
        Some((ticket, block))
    }

    fn claim(&self) -> Option<(Ticket, Arc<dyn Part>)> {
        let mut state = self.lock();
        loop {
            if state.failure.is_some() {
                return None;
            }
            // A log of one block may yet be refused, and must be if it comes before one that has been.
            let is_over = !state.refusals.is_empty();
            let is_wanted = |part: &Arc<dyn Part>| !is_over || part.blocks() == Some(1);
            let has_room = is_over || state.outstanding < self.window;
            // The first part may always go on, or the blocks that wait behind it would wait for ever.
            let mut slots = state.parts.iter_mut().take(if has_room { usize::MAX } else { 1 });
            let free = slots.find(|(_, slot)| {
                slot.part.as_ref().is_some_and(is_wanted) && !slot.busy && slot.results.len() < self.window
            });
            if let Some((&id, slot)) = free {
                let part = slot.part.clone()?;
                let ticket = Ticket { part: id, number: slot.issued };
                slot.issued += 1;
                slot.busy = part.blocks().is_none();
                slot.part.take_if(|part| part.blocks() == Some(slot.issued));
                if self.in_order.is_some() {
                    slot.results.push_back(None);
                }
                state.outstanding += 1;
                return Some((ticket, part));
            }
            if is_over {
                return None;
            } else if has_room && state.next_source < self.sources.len() {
                state = self.open_next(state);
            } else if state.next_source == self.sources.len() && state.parts.values().all(Slot::is_drained) {
                return None;
            } else {
                state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
            }
        }
    }

    fn open_next<'g>(&'g self, mut state: MutexGuard<'g, State<B>>) -> MutexGuard<'g, State<B>> {
        let source = state.next_source;
        state.next_source += 1;
        state.parts.insert((source, 0), Slot::new(None));
        drop(state);
        input::prefetch(&self.sources[source..]);
        let log = self.sources[source].open();
        let opened = match log.is_passed_over() {
            true => Ok(None),
            false => (self.on_open)(source, &log).map(|()| Some(log.into_parts(self.options))),
        };
        let mut state = self.lock();
        state.parts.remove(&(source, 0));
        let mut parts = Vec::new();
        match opened {
            Ok(None) => {}
            Ok(Some(Opened { parts: opened, identity })) => {
                state.identities.push((source, identity));
                parts = opened;
            }
            Err(error) => drop(state.refusals.insert(source, error)),
        }
        let was_empty = parts.is_empty();
        state.parts.extend(parts.into_iter().enumerate().map(|(index, part)| ((source, index), Slot::new(Some(part)))));
        self.changed.notify_all();
        if was_empty {
            drop(state);
            self.pass_on();
            return self.lock();
        }
        state
    }

    /// Ends the run, as an error from [`Schedule::on_open`] would have.
    pub fn refuse(&self, source: usize, error: anyhow::Error) {
        self.lock().refusals.insert(source, error);
        self.changed.notify_all();
    }

    /// Takes back a ticket, with what its block left.
    pub fn finish(&self, ticket: Ticket, result: B) {
        let mut state = self.lock();
        if self.in_order.is_none() {
            state.outstanding -= 1;
            if state.parts.get(&ticket.part).is_some_and(Slot::is_drained) {
                state.parts.remove(&ticket.part);
            }
        } else if let Some(slot) = state.parts.get_mut(&ticket.part) {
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
        while let Some(mut first) = state.parts.first_entry() {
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
    pub fn run(&self, work: impl FnOnce() -> anyhow::Result<()>) {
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

    /// The inputs, sorted by name. It is an error if two hold the same records.
    pub fn into_inputs(self, first_calls: impl Fn(usize) -> Option<String>) -> anyhow::Result<Vec<Identity>> {
        let state = self.state.into_inner().unwrap_or_else(PoisonError::into_inner);
        // Sources are opened in order, so the first refusal is the same on any number of threads.
        if let Some(error) = state.refusals.into_values().next().or(state.failure) {
            return Err(error);
        }
        let identify = |(source, identity): (usize, Identify)| {
            let identity = Identity { first_calls: first_calls(source).unwrap_or_default(), ..identity() };
            let first_error = state.read_errors.range((source, 0)..(source + 1, 0)).next();
            (Identity { error: first_error.map(|(_, error)| error.clone()).or(identity.error), ..identity }, source)
        };
        let mut inputs: Vec<_> = state.identities.into_iter().map(identify).collect();
        inputs.sort();
        let (inputs, sources): (Vec<_>, Vec<_>) = inputs.into_iter().unzip();
        let source = |input: usize| &self.sources[sources[input]];
        if let Some((a, b)) = input::repeats(&inputs).into_iter().find(|&(a, b)| !source(a).differs_from(source(b))) {
            anyhow::bail!(
                "{} and {} hold the same records, which would be counted twice: leave out the copy, or the shorter one",
                inputs[a].name,
                inputs[b].name
            );
        }
        Ok(inputs)
    }

    fn lock(&self) -> MutexGuard<'_, State<B>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
