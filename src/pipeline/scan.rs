//! Shows every call in some logs to one of the workers.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::num::NonZero;
use std::sync::{Arc, OnceLock};

use anyhow::Context;
use serde_json::json;

use super::schedule::{InOrder, Schedule};
use super::{Cancelled, Filter, Monitor};
use crate::input::{
    BATCH_ITEMS, Batch, Buffer, HEAD_RECORDS, Identity, InputOptions, Item, Log, Needs, Place, Shard, Shards, Source,
};
use crate::json::{Arena, Node};
use crate::path::FieldPath;
use crate::record::names::{self, Hint};
use crate::record::{Call, Locations, Outcome, Profile, Reader, Reason, Retried};
use crate::survey::{self, Survey};

/// What one worker does with the records that come its way.
pub trait Visitor: Send {
    /// What a block leaves to be taken up in input order.
    type Block: Send;

    /// How many records to show at a time.
    fn batch_size(&self) -> usize {
        BATCH_ITEMS
    }

    /// Takes a few consecutive calls.
    fn calls<'a>(&mut self, calls: &[(Place<'a>, &'a Call<'a>)], arena: &'a Arena) -> anyhow::Result<()>;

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
    /// The names of the files in which Bedrock keeps large bodies, which are read as logs of their own.
    side_files: HashSet<String>,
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
        let names = sources.iter().filter_map(|source| source.name.rsplit('/').next());
        Scan {
            side_files: names.filter(|name| name.contains("_output.json")).map(Into::into).collect(),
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
        twox_hash::XxHash3_64::oneshot(json!(parts).to_string().as_bytes())
    }

    /// Shows every record to one visitor. Parquet files are decoded whole, prompts included.
    pub fn visit<V: Visitor>(
        &self,
        visitor: impl Fn() -> V + Sync,
        in_order: Option<InOrder<'_, V::Block>>,
    ) -> anyhow::Result<Scanned<V>> {
        let needs = |column: &[&str], all: &[Vec<&str>]| self.needs(column, all);
        self.visit_columns(InputOptions { other_columns: &|_| true, ..self.reading(&needs) }, visitor, in_order)
    }

    /// Whether finding and filtering the calls can touch a Parquet column.
    pub(super) fn needs(&self, column: &[&str], all: &[Vec<&str>]) -> bool {
        self.reader.needs(column, all) || self.filter.needs(column)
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
        let profiles: Vec<_> = self.sources.iter().map(|_| OnceLock::new()).collect();
        let survey = |source: usize, log: &Log<'_>| {
            // Parsing the head twice would be a tenth of the work for a small log, so that waits for its block.
            if !(self.sources[source].is_rereadable() && !self.sources[source].is_remote() && log.is_small(options)) {
                let arena = Arena::new();
                let mut profile = self.profile(&self.sources[source], None, &|| log, &arena)?;
                if let Some(columns) = log.columns(options) {
                    profile.expect(columns.iter().map(String::as_str));
                }
                profiles[source].get_or_init(|| profile);
            }
            Ok(())
        };
        let schedule = Schedule::new(&self.sources, options, threads, in_order).on_open(&survey);
        self.monitor.begin(self.sources.iter().map(|source| source.size).sum());
        let visitors = pool.broadcast(|_| {
            let mut visitor = visitor();
            schedule.run(|| self.work(&schedule, &profiles, &mut visitor));
            visitor
        });
        self.monitor.end();
        let inputs = schedule.into_inputs(|source| profiles[source].get().map(|it| it.first_calls.clone()))?;
        survey::check_overlap(&inputs)?;
        Ok(Scanned { visitors, inputs })
    }

    pub(super) fn reading<'a>(&'a self, needs: Needs<'a>) -> InputOptions<'a> {
        InputOptions { block_bytes: self.block_bytes, ..reading(&self.reader, needs) }
    }

    fn work<V: Visitor>(
        &self,
        schedule: &Schedule<'_, '_, V::Block>,
        profiles: &[OnceLock<Profile>],
        visitor: &mut V,
    ) -> anyhow::Result<()> {
        let (mut buffer, mut arena, size) = (Buffer::default(), Arena::new(), visitor.batch_size());
        while let Some((ticket, block)) = schedule.next(&mut buffer) {
            let source = &self.sources[ticket.source()];
            let (profile, mut is_refused) = (&profiles[ticket.source()], false);
            let size = if profile.get().is_some() { size } else { size.max(HEAD_RECORDS) };
            block.batches(size, &mut buffer, &mut arena, &mut |batch, arena| {
                if profile.get().is_none() && !is_refused {
                    let surveyed =
                        self.profile_at_first(batch, source, arena).map(|found| profile.get_or_init(|| found));
                    is_refused = surveyed.map_err(|error| schedule.refuse(ticket.source(), error)).is_err();
                }
                profile.get().map_or(Ok(()), |profile| self.show(source, profile, batch, arena, visitor))
            })?;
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
        profile: &Profile,
        batch: Batch<'_, 'a>,
        arena: &'a Arena,
        visitor: &mut impl Visitor,
    ) -> anyhow::Result<()> {
        let mut calls = bumpalo::collections::Vec::with_capacity_in(batch.len(), arena);
        for &(line, item) in batch {
            let place = Place { file: &source.name, line };
            let mut add = |call: &'a mut Call<'a>| {
                self.refine(call, source, arena);
                calls.push((place, &*call));
            };
            match item {
                Item::Record(record) => self.reader.read(record, profile, arena, &mut add),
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
    #[inline(always)]
    fn refine<'a>(&'a self, call: &mut Call<'a>, source: &'a Source, arena: &'a Arena) {
        if !source.partition.is_empty() {
            call.record = with_partition(call.record, source, arena);
        }
        if !self.side_files.is_empty() && call.side_file(arena).is_some_and(|name| self.side_files.contains(name)) {
            call.outcome = Outcome::Skipped(Reason::Repeated);
        }
        self.retried.adopt(call, arena);
        self.filter.apply(call, arena);
    }

    /// Surveys a small log by its first batch, which is its head unless there is damage.
    fn profile_at_first<'a>(
        &'a self,
        batch: Batch<'_, 'a>,
        source: &'a Source,
        arena: &'a Arena,
    ) -> anyhow::Result<Profile> {
        let record = |&(_, item): &(u64, Item<'a>)| if let Item::Record(record) = item { Some(record) } else { None };
        let log = LazyCell::new(|| source.open());
        self.profile(source, batch.iter().take(HEAD_RECORDS).map(record).collect(), &|| &log, arena)
    }

    /// `records` are those of the log's head, if they are at hand.
    fn profile<'a, 'l>(
        &'a self,
        source: &'a Source,
        records: Option<Vec<Node<'a>>>,
        log: &dyn Fn() -> &'l Log<'l>,
        arena: &'a Arena,
    ) -> anyhow::Result<Profile> {
        if self.reader.lines_are_answers() {
            return Ok(Profile::default());
        }
        let needs = |column: &[&str], all: &[Vec<&str>]| self.needs(column, all);
        let first = |head_records| log().head(InputOptions { head_records, ..self.reading(&needs) }, arena);
        // Prompts are most of a log, and never hold the answer.
        let may_answer = |column: &[&str]| column.iter().all(|name| names::hint(name) != Hint::Given);
        let wants = |call: &Call<'_>| {
            let with_folders = || Call { record: with_partition(call.record, source, arena), ..*call };
            self.filter.condition.is_none() || self.filter.wants(&with_folders(), arena)
        };
        let survey = |records: &[Node<'a>], head_records| {
            let head = |reader: &Reader| head(log(), reader, head_records, &may_answer, arena);
            Survey { reader: &self.reader, head: &head, wants: &wants, no_text: self.no_text, arena }
                .profile(&source.name, records)
        };
        let records = records.unwrap_or_else(|| first(HEAD_RECORDS));
        let profile = survey(&records, HEAD_RECORDS)?;
        let must_look_further = profile.saw_few_answers && records.len() == HEAD_RECORDS;
        if must_look_further { survey(&first(LONG_HEAD), LONG_HEAD) } else { Ok(profile) }
    }
}

/// The most records that are searched for answers, in a log that begins with hardly any.
pub(super) const LONG_HEAD: usize = 512;

fn reading<'a>(reader: &'a Reader, needs: Needs<'a>) -> InputOptions<'a> {
    let (lines, records) = (reader.lines_are_answers(), reader.locations.records.as_ref());
    InputOptions {
        lines,
        needs,
        records,
        response: reader.locations.response.as_ref(),
        inherits: reader.inherits(),
        ..InputOptions::default()
    }
}

/// The first records of a log as they are for `reader`, with some columns that it does not need.
pub(super) fn head<'a>(
    log: &Log<'_>,
    reader: &Reader,
    head_records: usize,
    other_columns: &(dyn Fn(&[&str]) -> bool + Sync),
    arena: &'a Arena,
) -> Vec<Node<'a>> {
    let needs = |column: &[&str], all: &[Vec<&str>]| reader.needs(column, all);
    log.head(InputOptions { head_records, other_columns, ..reading(reader, &needs) }, arena)
}

/// `record`, with a member for each Hive folder of its source that it has no field for.
fn with_partition<'a>(record: Node<'a>, source: &'a Source, arena: &'a Arena) -> Node<'a> {
    let value = |value: &'a Option<String>| value.as_ref().map_or(Node::NULL, |value| Node::string(value, arena));
    record.extended(source.partition.iter().map(|(key, held)| (key.as_str(), value(held))), arena)
}
