//! Judges and counts every answer of a scan.

use std::slice::Iter;

use anyhow::bail;
use bumpalo::collections::Vec as ArenaVec;

use super::field::Field;
use super::{InOrder, Scan, Scanned, Visitor, advice};
use crate::analysis::{Audit, Check};
use crate::check::syntax::Reading;
use crate::check::{Detail, Layer, Verdict};
use crate::contract::Contract;
use crate::input::{Identity, Place};
use crate::json::Arena;
use crate::record::{Answer, Call};
use crate::rows::{RowBlock, RowEncoder, RowWriter};
use crate::tally::{Counter, Observation, Tracking};

/// It is an error if the logs hold no response, or if no record has one of the tracked fields.
/// A shard cannot know either.
pub fn audit(
    scan: &Scan,
    contract: &Contract,
    tracking: Tracking,
    rows: Option<&mut RowWriter>,
) -> anyhow::Result<Audit> {
    let Count { counter: Counter { tally, ledger, .. }, inputs, met_a_retry } =
        count_all(scan, contract, &tracking, Fields::new(&tracking, contract)?, rows)?;
    let is_whole = !scan.is_shard();
    if is_whole && tally.responses() == 0 {
        bail!(advice::no_response(scan, tally, &inputs));
    }
    if let Some(name) = tally.absent_field(&tracking).filter(|_| is_whole) {
        bail!(advice::absent_field(scan, name));
    }
    Ok(Audit {
        tally,
        ledger,
        tracking,
        inputs,
        met_retry: met_a_retry,
        shards: scan.shards.clone(),
        layers: contract.layers().to_vec(),
        checks: contract
            .checks()
            .map(|(layer, name, message)| Check { layer, name: name.into(), message: message.map(Into::into) })
            .collect(),
        tolerate: contract.tolerated(),
        contract_fingerprint: contract.fingerprint(),
        selection_fingerprint: scan.fingerprint(),
        ..Audit::default()
    })
}

struct Count<'t> {
    counter: Counter<'t>,
    inputs: Vec<Identity>,
    met_a_retry: bool,
}

fn count_all<'t>(
    scan: &Scan,
    contract: &Contract,
    tracking: &'t Tracking,
    fields: Fields,
    rows: Option<&mut RowWriter>,
) -> anyhow::Result<Count<'t>> {
    let needs = |column: &[&str], all: &[Vec<&str>]| {
        scan.needs(column, all) || fields.iter().any(|field| field.path.needs(column)) || contract.needs(column)
    };
    let encoder = rows.as_ref().map(|rows| rows.encoder());
    let auditor = || Auditor {
        contract,
        fields: &fields,
        wording: if tracking.no_text { Detail::NoText } else { Detail::Full },
        counter: Counter::new(tracking),
        rows: encoder.clone(),
        met_a_retry: false,
    };
    let mut append = rows.map(|rows| |block: Option<RowBlock>| block.map_or(Ok(()), |block| rows.append(block)));
    let in_order = append.as_mut().map(|append| append as InOrder<'_, _>);
    let Scanned { visitors, inputs } = scan.visit_columns(scan.reading(&needs), auditor, in_order)?;

    let met_a_retry = visitors.iter().any(|auditor| auditor.met_a_retry);
    let mut counter = Counter::new(tracking);
    visitors.into_iter().try_for_each(|auditor| counter.merge(auditor.counter))?;
    Ok(Count { counter, inputs, met_a_retry })
}

/// The fields of a [`Tracking`], ready to be looked up.
struct Fields {
    by: Vec<Field>,
    pair: Option<Field>,
    stratum: Option<Field>,
    request: Option<Field>,
    attempt: Option<Field>,
    /// Request and attempt come from the ids that `tamis retry` writes.
    follows_retries: bool,
    syntax_only: bool,
}

impl Fields {
    fn new(tracking: &Tracking, contract: &Contract) -> anyhow::Result<Self> {
        let field = |name: &Option<String>| name.as_deref().map(Field::new).transpose();
        Ok(Fields {
            by: tracking.by.iter().map(|name| Field::new(name)).collect::<anyhow::Result<_>>()?,
            pair: field(&tracking.pair)?,
            stratum: field(&tracking.stratify)?,
            request: field(&tracking.request_id)?,
            attempt: field(&tracking.attempt)?,
            follows_retries: tracking.follows_retries,
            syntax_only: contract.layers() == [Layer::Syntax],
        })
    }

    fn iter(&self) -> impl Iterator<Item = &Field> {
        self.by.iter().chain([&self.pair, &self.stratum, &self.request, &self.attempt].into_iter().flatten())
    }

    #[inline(always)]
    fn observe<'a>(
        &self,
        place: Place<'a>,
        call: &'a Call<'a>,
        answer: Option<&Answer<'a>>,
        arena: &'a Arena,
    ) -> Observation<'a> {
        let value = |field: &Field| field.value(place, call, answer, arena);
        let (request, attempt) = if self.follows_retries {
            let attempt = call.attempt(place.line, arena);
            (Some(attempt.request), Some(&*arena.alloc_str(itoa::Buffer::new().format(attempt.number))))
        } else {
            (self.request.as_ref().and_then(value), self.attempt.as_ref().and_then(value))
        };
        Observation {
            place,
            call,
            group: arena.alloc_slice_fill_iter(self.by.iter().map(value)),
            pair: self.pair.as_ref().and_then(value),
            stratum: self.stratum.as_ref().and_then(value),
            request,
            attempt,
            syntax_only: self.syntax_only,
        }
    }
}

/// One worker's share of an audit.
struct Auditor<'c> {
    contract: &'c Contract,
    fields: &'c Fields,
    /// The detail of findings that someone will read.
    wording: Detail,
    counter: Counter<'c>,
    rows: Option<RowEncoder>,
    met_a_retry: bool,
}

impl<'c> Auditor<'c> {
    /// Takes from `verdicts` one for each answer of `call`.
    #[inline(never)]
    fn count<'a>(
        &mut self,
        place: Place<'a>,
        call: &'a Call<'a>,
        verdicts: &mut Iter<'_, Verdict<'a>>,
        arena: &'a Arena,
    ) -> anyhow::Result<()>
    where
        'c: 'a,
    {
        self.met_a_retry |= call.retry.is_none() && call.is_retry();
        let answers = call.outcome.answers();
        let mut seen = self.fields.observe(place, call, answers.first(), arena);
        self.counter.record(&seen)?;
        if let (Some(rows), []) = (&mut self.rows, answers) {
            rows.unanswered(&seen);
        }
        for (nth, (answer, verdict)) in answers.iter().zip(verdicts).enumerate() {
            if nth > 0 && self.fields.iter().any(Field::varies_by_answer) {
                seen = self.fields.observe(place, call, Some(answer), arena);
            }
            let explain = || self.contract.judge(answer, call.record, self.wording, arena);
            self.counter.response(&seen, nth, answer, verdict, explain)?;
            if let Some(rows) = &mut self.rows {
                rows.response(&seen, answer, verdict);
            }
        }
        Ok(())
    }
}

impl Visitor for Auditor<'_> {
    type Block = Option<RowBlock>;

    /// Takes all the answers through one stage before the next, which keeps each stage's code in cache.
    fn calls<'a>(&mut self, calls: &[(Place<'a>, Call<'a>)], arena: &'a Arena) -> anyhow::Result<()> {
        let contract = self.contract;
        let detail =
            if self.rows.as_ref().is_some_and(RowEncoder::wants_findings) { self.wording } else { Detail::Count };
        let answers =
            || calls.iter().flat_map(|(_, call)| call.outcome.answers().iter().map(|answer| (answer, call.record)));
        let mut readings = ArenaVec::with_capacity_in(calls.len(), arena);
        answers().for_each(|(answer, _)| {
            // A diagnosis is large, and most answers have none.
            readings.push(match contract.read(answer, arena) {
                Reading::Sound(root) => Ok(root),
                other => Err(Box::new(other)),
            });
        });
        let mut verdicts = ArenaVec::with_capacity_in(readings.len(), arena);
        for ((answer, record), reading) in answers().zip(&readings) {
            let reading = match reading {
                Ok(root) => &Reading::Sound(*root),
                Err(other) => other,
            };
            verdicts.push(contract.judge_read(answer, reading, record, detail, arena));
        }
        let mut verdicts = verdicts.iter();
        calls.iter().try_for_each(|(place, call)| self.count(*place, call, &mut verdicts, arena))
    }

    fn unreadable(&mut self, place: Place<'_>, reason: &str) {
        self.counter.unreadable(place, reason);
        if let Some(rows) = &mut self.rows {
            rows.unreadable(place, reason);
        }
    }

    fn end_block(&mut self) -> anyhow::Result<Self::Block> {
        self.rows.as_mut().map(RowEncoder::end_block).transpose()
    }
}
