//! Shows every call in some logs to one of the workers.

use std::num::NonZero;
use std::sync::Arc;

use anyhow::Context;
use serde_json::json;

use super::schedule::{InOrder, Schedule};
use super::{Cancelled, Filter, Monitor};
use crate::input::{Batch, Buffer, Identity, InputOptions, Item, Needs, Place, Shard, Shards, Source};
use crate::json::{Arena, Builder, Node};
use crate::path::FieldPath;
use crate::record::{Call, Locations, Reader, Retried};

/// What one worker does with the records that come its way.
pub trait Visitor: Send {
    /// What a block leaves to be taken up in input order.
    type Block: Send;

    fn call<'a>(&mut self, place: Place<'a>, call: &Call<'a>, arena: &'a Arena) -> anyhow::Result<()> {
        self.calls(&[(place, *call)], arena)
    }

    /// Takes a few consecutive calls.
    fn calls<'a>(&mut self, calls: &[(Place<'a>, Call<'a>)], arena: &'a Arena) -> anyhow::Result<()> {
        calls.iter().try_for_each(|(place, call)| self.call(*place, call, arena))
    }

    fn unreadable(&mut self, place: Place<'_>, reason: &str);

    fn end_block(&mut self) -> anyhow::Result<Self::Block>;
}

/// The logs to read, and how to find and filter the calls in them.
pub struct Scan {
    pub sources: Vec<Source>,
    pub filter: Filter,
    pub threads: NonZero<usize>,
    pub block_bytes: usize,
    pub monitor: Arc<dyn Monitor>,
    /// No message may quote what a model wrote, not even a key.
    pub no_text: bool,
    /// Set if the sources are one shard's portion of the logs.
    pub(super) shards: Option<Shards>,
    pub reader: Reader,
    /// The calls that the results of retries take their fields from.
    pub retried: Retried,
}

/// A finished scan.
pub struct Scanned<V> {
    /// One for each worker.
    pub visitors: Vec<V>,
    /// Sorted by name.
    pub inputs: Vec<Identity>,
}

impl Scan {
    /// A scan of every call, on every core.
    pub fn new(sources: Vec<Source>, locations: Locations) -> Self {
        Scan {
            sources,
            filter: Filter::default(),
            threads: std::thread::available_parallelism().unwrap_or(NonZero::<usize>::MIN),
            block_bytes: InputOptions::default().block_bytes,
            monitor: Arc::new(()),
            no_text: false,
            shards: None,
            reader: Reader::new(locations),
            retried: Retried::default(),
        }
    }

    pub fn locations(&self) -> &Locations {
        &self.reader.locations
    }

    pub fn is_shard(&self) -> bool {
        self.shards.is_some()
    }

    /// Leaves only one shard of the logs to be read.
    pub fn narrow(&mut self, shard: Shard) -> anyhow::Result<()> {
        self.shards = shard.select(&mut self.sources, &mut self.block_bytes)?;
        Ok(())
    }

    /// Covers whatever in the scan can change a count.
    pub(super) fn fingerprint(&self) -> u64 {
        self.fingerprint_with(self.filter.describe())
    }

    /// The same for scans that differ only in `--since` and `--until`.
    pub(super) fn fingerprint_without_times(&self) -> u64 {
        let [condition, ..] = self.filter.describe();
        self.fingerprint_with([condition, None, None])
    }

    fn fingerprint_with(&self, filter: [Option<String>; 3]) -> u64 {
        let Locations { response, id, time, finish, error, records, verbatim } = self.locations();
        let typed = |path: &Option<FieldPath>| path.as_ref().map(ToString::to_string);
        let mut parts = vec![json!([response, id, time, finish].map(typed)), json!(filter)];
        // Left out unless they are used, so that reports saved before they existed still merge.
        if error.is_some() || records.is_some() || *verbatim {
            parts.push(json!([typed(error), typed(records), verbatim]));
        }
        xxhash_rust::xxh3::xxh3_64(json!(parts).to_string().as_bytes())
    }

    /// Shows every record to one visitor. Parquet files are decoded whole, prompts included.
    pub fn visit<V: Visitor>(
        &self,
        visitor: impl Fn() -> V + Sync,
        in_order: Option<InOrder<'_, V::Block>>,
    ) -> anyhow::Result<Scanned<V>> {
        self.with_whole_records(|options| self.visit_columns(options, visitor, in_order))
    }

    /// Whether finding and filtering the calls can touch a Parquet column.
    pub(super) fn needs(&self, column: &[&str], all: &[Vec<&str>]) -> bool {
        self.reader.needs(column, all) || self.filter.needs(column)
    }

    fn with_whole_records<T>(&self, then: impl FnOnce(InputOptions<'_>) -> T) -> T {
        then(InputOptions { other_columns: &|_| true, ..self.reading(&|column, all| self.needs(column, all)) })
    }

    pub(super) fn visit_columns<V: Visitor>(
        &self,
        options: InputOptions<'_>,
        visitor: impl Fn() -> V + Sync,
        in_order: Option<InOrder<'_, V::Block>>,
    ) -> anyhow::Result<Scanned<V>> {
        let threads = self.threads.get();
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(8 << 20).build();
        let pool = pool.with_context(|| format!("cannot start {threads} threads; ask for fewer with -j"))?;
        let schedule = Schedule::new(&self.sources, options, threads, in_order);
        self.monitor.begin(self.sources.iter().map(|source| source.size).sum());
        let visitors = pool.broadcast(|_| {
            let mut visitor = visitor();
            schedule.run(|| self.work(&schedule, &mut visitor));
            visitor
        });
        self.monitor.end();
        Ok(Scanned { visitors, inputs: schedule.into_inputs()? })
    }

    pub(super) fn reading<'a>(&'a self, needs: Needs<'a>) -> InputOptions<'a> {
        let (lines, records) = (self.reader.lines_are_answers(), self.locations().records.as_ref());
        InputOptions { block_bytes: self.block_bytes, lines, needs, records, ..InputOptions::default() }
    }

    fn work<V: Visitor>(&self, schedule: &Schedule<'_, '_, V::Block>, visitor: &mut V) -> anyhow::Result<()> {
        let (mut buffer, mut arena) = (Buffer::default(), Arena::new());
        while let Some((ticket, block)) = schedule.next(&mut buffer) {
            let source = &self.sources[ticket.source()];
            block.batches(&mut buffer, &mut arena, |batch, arena| self.show(source, batch, arena, visitor))?;
            schedule.finish(ticket, visitor.end_block()?);
            self.monitor.advance(block.progress);
            anyhow::ensure!(!self.monitor.is_cancelled(), Cancelled);
            // One huge record should not cost its memory for the rest of the run.
            if arena.allocated_bytes() > 8 << 20 {
                arena = Arena::new();
            }
        }
        Ok(())
    }

    fn show<'a>(
        &'a self,
        source: &'a Source,
        batch: Batch<'_, 'a>,
        arena: &'a Arena,
        visitor: &mut impl Visitor,
    ) -> anyhow::Result<()> {
        let mut calls = bumpalo::collections::Vec::with_capacity_in(batch.len(), arena);
        for &(line, item) in batch {
            let place = Place { file: &source.name, line };
            let mut add = |call: &Call<'a>| {
                calls.push((place, *call));
                if let Some((_, call)) = calls.last_mut() {
                    self.refine(call, source, arena);
                }
            };
            match item {
                Item::Record(record) => self.reader.read(record, arena, &mut add),
                Item::Line(line) => self.reader.read_line(line, arena, &mut add),
                Item::Unreadable(reason) => {
                    visitor.calls(&calls, arena)?;
                    calls.clear();
                    visitor.unreadable(place, reason);
                }
            }
        }
        visitor.calls(&calls, arena)
    }

    /// Adds the Hive folders and the fields of a retried call, and applies the filter.
    #[inline]
    fn refine<'a>(&'a self, call: &mut Call<'a>, source: &'a Source, arena: &'a Arena) {
        if !source.partition.is_empty() {
            call.record = with_partition(call.record, source, arena);
        }
        self.retried.adopt(call, arena);
        self.filter.apply(call, arena);
    }

    /// The records at the head of the first logs, for a message about what they hold.
    pub(super) fn samples<'a>(&'a self, arena: &'a Arena) -> Vec<Node<'a>> {
        let head = |source| {
            let records = self.with_whole_records(|options| Source::head(source, options, arena));
            records.into_iter().map(move |record| with_partition(record, source, arena))
        };
        self.sources.iter().filter(|source| !source.is_passed_over()).take(8).flat_map(head).collect()
    }
}

/// `record`, with a member for each Hive folder of its source that it has no field for.
fn with_partition<'a>(record: Node<'a>, source: &'a Source, arena: &'a Arena) -> Node<'a> {
    let mut tape = Builder::new(arena);
    let object = tape.begin();
    for (key, value) in record.members() {
        tape.string(key);
        tape.copy(value);
    }
    for (key, value) in source.partition.iter().filter(|(key, _)| record.get(key).is_none_or(Node::is_null)) {
        tape.string(key);
        match value {
            Some(value) => tape.string(value),
            None => tape.null(),
        }
    }
    tape.end_object(object);
    tape.finish()
}
