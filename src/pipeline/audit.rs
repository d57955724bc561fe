//! Judges and counts every answer of a scan.

use std::sync::{Mutex, PoisonError};

use anyhow::bail;
use bumpalo::collections::Vec as ArenaVec;
use foldhash::fast::RandomState;
use hashbrown::HashMap;

use super::field::{Fields, Routed};
use super::{InOrder, JudgedCall, Scan, Scanned, Visitor, Watcher, advice};
use crate::analysis::{Check, Counted, InputRecords, RouteSettings, TimeWindow, Windows};
use crate::check::{Detail, Verdict};
use crate::contract::{Contract, Judge, Route};
use crate::input::{BATCH_ITEMS, Identity, InputOptions, Place};
use crate::json::Arena;
use crate::record::Call;
use crate::rows::{RowBlock, RowEncoder, RowWriter};
use crate::tally::{Counter, Tally, Tracking};

/// A worker hands over its counts at this many, or each would come to hold every row of every group.
const MOST_CELLS: usize = 50_000;

/// It is an error if the logs hold no response, or if no record has one of the tracked fields, unless they are a shard.
pub fn audit(
    scan: &Scan,
    contract: &Contract,
    mut tracking: Tracking,
    rows: Option<&mut RowWriter>,
    watcher: Option<&dyn Watcher>,
) -> anyhow::Result<Counted> {
    tracking.sums.sort();
    tracking.sums.dedup();
    let fields = Fields::new(&tracking, contract)?;
    let needs =
        |column: &[&str], all: &[Vec<&str>]| scan.needs(column, all) || fields.needs(column) || contract.needs(column);
    let other_columns = |column: &[&str]| watcher.is_some_and(|watcher| watcher.needs(column));
    let encoder = rows.as_ref().map(|rows| rows.encoder());
    let span = TimeWindow { since: scan.filter.since, until: scan.filter.until };
    let is_cut = span.since.or(span.until).is_some();
    let total = Mutex::new(Counter::new(&tracking));
    let auditor = || Auditor {
        contract,
        fields: &fields,
        watcher,
        wording: if tracking.no_text { Detail::NoText } else { Detail::Full },
        counter: Counter::new(&tracking),
        total: &total,
        rows: encoder.clone(),
        met_retry: false,
        inputs: is_cut.then(HashMap::default),
    };
    let mut append = rows.map(|rows| |block: Option<RowBlock>| block.map_or(Ok(()), |block| rows.append(block)));
    let in_order = append.as_mut().map(|append| append as InOrder<'_, _>);
    let Scanned { visitors, inputs } =
        scan.visit_columns(InputOptions { other_columns: &other_columns, ..scan.reading(&needs) }, auditor, in_order)?;

    let met_retry = visitors.iter().any(|auditor| auditor.met_retry);
    let windows = is_cut.then(|| windows(scan, span, &inputs, &visitors));
    visitors.into_iter().try_for_each(|mut auditor| auditor.hand_over())?;
    let Counter { tally, ledger, .. } = total.into_inner().unwrap_or_else(PoisonError::into_inner);
    let tally = if scan.is_shard() { tally } else { usable(tally, scan, &tracking, &inputs)? };
    Ok(Counted {
        tally,
        ledger,
        tracking,
        inputs,
        met_retry,
        shards: scan.shards.clone(),
        layers: contract.layers().to_vec(),
        routes: contract.routes().iter().filter_map(settings).collect(),
        checks: contract.routes().iter().flat_map(checks).collect(),
        tolerate: contract.tolerated(),
        contract_fingerprint: contract.fingerprint(),
        selection_fingerprint: scan.fingerprint(),
        windows,
        ..Counted::default()
    })
}

/// Refuses counts that say nothing, or would mislead. A shard cannot know that.
fn usable(tally: Tally, scan: &Scan, tracking: &Tracking, inputs: &[Identity]) -> anyhow::Result<Tally> {
    if tally.responses() == 0 {
        bail!(advice::no_response(scan, tally, inputs));
    }
    if let Some(why) = advice::unfair_sample(&tally) {
        bail!(why);
    }
    if let Some(name) = tally.absent_field(tracking) {
        bail!(advice::absent_field(scan, name));
    }
    if let Some(name) = tally.numberless_field(tracking) {
        bail!("no judged call has a number in `{name}`: give --sum a field of plain numbers, such as 0.25");
    }
    Ok(tally)
}

fn windows(scan: &Scan, span: TimeWindow, inputs: &[Identity], auditors: &[Auditor<'_, '_>]) -> Windows {
    let counted = |input: &Identity| {
        let mut counted =
            InputRecords { name: input.name.clone(), hash: input.hash.clone(), ..InputRecords::default() };
        let parts = auditors.iter().filter_map(|auditor| auditor.inputs.as_ref()?.get(&input.name));
        parts.for_each(|part| counted.add(part.clone()));
        counted
    };
    let selection = format!("{:016x}", scan.fingerprint_without_times());
    Windows { spans: vec![span], selection, inputs: inputs.iter().map(counted).collect() }
}

fn settings(route: &Route) -> Option<RouteSettings> {
    Some(RouteSettings { name: route.name()?.into(), min_acceptance: route.min_acceptance(), layers: route.layers() })
}

fn checks(route: &Route) -> impl Iterator<Item = Check> {
    route.checks().map(|(layer, name, message)| Check {
        route: route.name().map(Into::into),
        layer,
        name: name.into(),
        message: message.map(Into::into),
    })
}

/// One worker's share of an audit.
struct Auditor<'c, 't> {
    contract: &'c Contract,
    fields: &'c Fields,
    watcher: Option<&'c dyn Watcher>,
    /// The detail of findings that someone will read.
    wording: Detail,
    counter: Counter<'t>,
    /// What all workers have handed over.
    total: &'c Mutex<Counter<'t>>,
    rows: Option<RowEncoder>,
    met_retry: bool,
    /// If the records are cut by time, those of each input.
    inputs: Option<HashMap<String, InputRecords, RandomState>>,
}

impl Auditor<'_, '_> {
    fn hand_over(&mut self) -> anyhow::Result<()> {
        self.total.lock().unwrap_or_else(PoisonError::into_inner).merge(self.counter.take())
    }

    /// There is a verdict for each answer of the call, and a judge if there is an answer.
    #[inline(always)]
    fn count<'a>(
        &mut self,
        routed: &Routed<'a>,
        judge: Option<&Judge<'a>>,
        verdicts: &[Verdict<'a>],
        arena: &'a Arena,
    ) -> anyhow::Result<()> {
        let Routed { place, call, .. } = *routed;
        self.met_retry |= call.retry.is_none() && call.is_retry();
        if let Some(inputs) = &mut self.inputs {
            let input = inputs.entry_ref(place.file).or_default();
            input.records += 1;
            input.untimed += u64::from(call.time.is_none());
        }
        if self.wording == Detail::NoText {
            self.fields.check_unquoted(call, arena)?;
        }
        let answers = call.outcome.answers();
        let mut seen = self.fields.begin(routed);
        self.fields.observe(&mut seen, routed, answers.first(), arena);
        self.counter.record(&seen)?;
        let Some(judge) = judge.filter(|_| !answers.is_empty()) else {
            self.rows.iter_mut().for_each(|rows| rows.unanswered(&seen));
            return Ok(());
        };
        if let Some(watcher) = self.watcher {
            watcher.watch(&JudgedCall { place, call, group: seen.group, route: seen.route, verdicts }, arena);
        }
        for (nth, (answer, verdict)) in answers.iter().zip(verdicts).enumerate() {
            if nth > 0 && self.fields.vary_by_answer() {
                self.fields.observe(&mut seen, routed, Some(answer), arena);
            }
            let explain = || judge.judge(answer, call.record, self.wording, arena);
            self.counter.response(&seen, nth, answer, verdict, explain)?;
            if let Some(rows) = &mut self.rows {
                rows.response(&seen, answer, verdict);
            }
        }
        Ok(())
    }
}

impl Visitor for Auditor<'_, '_> {
    type Block = Option<RowBlock>;

    fn batch_size(&self) -> usize {
        // A validator's lock is taken once a batch, and handing Python's to another thread costs as much as ten answers.
        if self.contract.has_validator() { 512 } else { BATCH_ITEMS }
    }

    /// Takes all the answers through one stage before the next, which keeps each stage's code in cache.
    fn calls<'a>(&mut self, calls: &[(Place<'a>, &'a Call<'a>)], arena: &'a Arena) -> anyhow::Result<()> {
        let detail =
            if self.rows.as_ref().is_some_and(RowEncoder::wants_findings) { self.wording } else { Detail::Count };
        let mut wanted = ArenaVec::with_capacity_in(calls.len(), arena);
        for &(place, logged) in calls {
            if self.watcher.is_none_or(|watcher| watcher.wants(logged, arena)) {
                let (call, judge) = self.contract.route(logged, arena);
                wanted.push((Routed { place, logged, call, route: judge.as_ref().map(Judge::route) }, judge));
            }
        }

        let mut readings = ArenaVec::with_capacity_in(calls.len(), arena);
        for (Routed { call, .. }, judge) in &wanted {
            let Some(judge) = judge else { continue };
            for answer in call.outcome.answers() {
                readings.push((judge, answer, call, judge.read(answer, arena)));
            }
        }

        let mut verdicts = ArenaVec::from_iter_in(readings.iter().map(|_| Verdict::default()), arena);
        self.contract.batch(|| {
            for ((judge, answer, call, reading), verdict) in readings.iter().zip(&mut verdicts) {
                judge.judge_read(answer, reading, call.record, detail, arena, verdict);
            }
        });

        let mut rest = &verdicts[..];
        for (routed, judge) in &wanted {
            let own;
            (own, rest) = rest.split_at(routed.call.outcome.answers().len());
            self.count(routed, judge.as_ref(), own, arena)?;
        }
        Ok(())
    }

    fn unreadable(&mut self, place: Place<'_>, reason: &str) {
        self.counter.unreadable(place, reason);
        if let Some(inputs) = &mut self.inputs {
            inputs.entry_ref(place.file).or_default().count_unreadable(reason);
        }
        if let Some(rows) = &mut self.rows {
            rows.unreadable(place, reason);
        }
    }

    fn end_block(&mut self) -> anyhow::Result<Self::Block> {
        if self.counter.tally.failures.cells() > MOST_CELLS {
            self.hand_over()?;
        }
        self.rows.as_mut().map(RowEncoder::end_block).transpose()
    }
}
