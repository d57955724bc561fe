//! Finds the calls that the results in some logs are retries of, so that each result can take its call's fields.

use std::collections::HashSet;

use anyhow::ensure;

use crate::check::rules::Condition;
use crate::contract::Contract;
use crate::input::{Place, Source};
use crate::json::Arena;
use crate::pipeline::{Scan, Visitor};
use crate::record::{Attempt, Call, Original, Retried};

/// Reads the logs once to find the results of retries and, if there are any, again to find what they retry.
/// A pipe cannot be read twice, so nothing is found in logs that include one.
pub fn follow(scan: &mut Scan) -> anyhow::Result<Retried> {
    if !scan.sources.iter().all(Source::is_rereadable) {
        return Ok(Retried::default());
    }
    // The filter reads a result's fields from the call that it retries, so that call must be found even
    // if it is filtered out.
    let filter = std::mem::take(&mut scan.filter);
    let originals = originals(scan, filter.condition.as_ref());
    scan.filter = filter;
    originals.map(Retried::new)
}

/// To be called if the result of a retry was read without the call that it retries. That is an error if fields
/// of the record can change its verdict or leave it out, and otherwise worth a note.
pub fn allow_lone_results(scan: &Scan, contract: &Contract) -> anyhow::Result<()> {
    let any_field = &["*"];
    ensure!(
        !contract.needs(any_field) && !scan.filter.condition.as_ref().is_some_and(|filter| filter.needs(any_field)),
        "the logs hold results of `tamis retry` without the records that they retry, whose fields the contract or \
         --where reads\nname the first log beside them, with the --response, --id and --time that retry had, and use no pipe or --shard"
    );
    scan.monitor.note(
        "some results of `tamis retry` come without the record that they retry, so each starts a request of its own",
    );
    Ok(())
}

fn originals(scan: &Scan, filter: Option<&Condition>) -> anyhow::Result<Vec<Original>> {
    let stems: HashSet<String> = collect(scan, |place, call, arena, found| {
        found.extend(call.is_retry().then(|| Attempt::of(call, place, arena).stem().to_owned()));
    })?;
    if stems.is_empty() {
        return Ok(Vec::new());
    }
    collect(scan, |place, call, arena, found| {
        let whole = Attempt::of(call, place, arena);
        // A turn is named by a hash of its answers, and under a filter on `tool`, `retry` saw only some of them.
        let narrowed = filter.filter(|_| call.outcome.answers().len() > 1).map(|filter| {
            let mut call = *call;
            filter.filter(&mut call, arena);
            Attempt::of(&call, place, arena)
        });
        for attempt in narrowed.filter(|&narrowed| narrowed != whole).into_iter().chain([whole]) {
            let is_retried = !call.is_retry() && stems.contains(attempt.stem());
            found.extend(is_retried.then(|| Original::new(attempt.request, call)));
        }
    })
}

/// What `pick` takes from the calls of a scan, in no order.
fn collect<T: Send, C: FromIterator<T>>(
    scan: &Scan,
    pick: impl for<'a> Fn(Place<'a>, &Call<'a>, &'a Arena, &mut Vec<T>) + Sync,
) -> anyhow::Result<C> {
    let scanned = scan.visit(|| Collector { pick: &pick, found: Vec::new() }, None)?;
    Ok(scanned.visitors.into_iter().flat_map(|collector| collector.found).collect())
}

struct Collector<'p, F, T> {
    pick: &'p F,
    found: Vec<T>,
}

impl<T: Send, F: for<'a> Fn(Place<'a>, &Call<'a>, &'a Arena, &mut Vec<T>) + Sync> Visitor for Collector<'_, F, T> {
    type Block = ();

    fn calls<'a>(&mut self, calls: &[(Place<'a>, &'a Call<'a>)], arena: &'a Arena) -> anyhow::Result<()> {
        calls.iter().for_each(|(place, call)| (self.pick)(*place, call, arena, &mut self.found));
        Ok(())
    }

    /// The pass that judges the logs reports their damage.
    fn unreadable(&mut self, _: Place<'_>, _: &str) {}

    fn end_block(&mut self) -> anyhow::Result<()> {
        Ok(())
    }
}
