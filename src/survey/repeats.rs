//! Logs in which one call takes several records: the fragments of a stream, two tracers' spans, an error after its answer.

use std::collections::{BTreeMap, BTreeSet};

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::is_same;
use crate::input::Identity;
use crate::json::{self, Arena};
use crate::record::{self, Answer, AppError, Call, Finish, Layout, Outcome, Reason, Value};

/// So many texts in a row are not the beginning of one JSON value by chance.
const SURE_RUN: usize = 16;

/// Whether the calls are the pieces of streams, of which some would be judged as whole answers.
pub fn are_fragments(calls: &[Call<'_>], arena: &Arena) -> bool {
    let ollama = calls.iter().filter(|call| call.layout == Layout::Ollama);
    let is_piece = |call: &&Call<'_>| matches!(call.outcome, Outcome::Skipped(Reason::Fragment));
    let goes_on = |pair: &[Call<'_>]| {
        let is_open = matches!(
            pair[0].outcome.answers(),
            [Answer { finish: None | Some(Finish::Tool), malformed: false, .. }, ..]
        );
        pair[0].layout == Layout::Gemini
            && is_open
            && pair[0].id.is_some()
            && pair[0].id == pair[1].id
            && pair[0].outcome.text() != pair[1].outcome.text()
    };
    2 * ollama.clone().filter(is_piece).count() > ollama.count()
        || calls.windows(2).any(goes_on)
        || (0..calls.len()).any(|start| begins_stream(&calls[start..], arena))
}

/// Whether the first call's text breaks off, and those after it go on with it.
fn begins_stream(calls: &[Call<'_>], arena: &Arena) -> bool {
    let [first, rest @ ..] = calls else { return false };
    let [Answer { text: Some(text), finish: None | Some(Finish::Stop), .. }] = first.outcome.answers() else {
        return false;
    };
    let Some(start) = text.find('{').filter(|_| !text.ends_with('}')) else { return false };
    // Streams may be interleaved, but an id may also be the line's own.
    let shares_id = rest.iter().any(|call| call.id == first.id);
    let pieces = rest.iter().filter(|call| !shares_id || call.id == first.id).filter_map(|call| call.outcome.text());
    let mut joined = text[start..].to_owned();
    for (nth, piece) in std::iter::once("").chain(pieces.filter(|piece| !piece.is_empty())).enumerate() {
        joined.push_str(piece);
        match json::parse_prefix(&joined, arena) {
            Ok(_) => return nth > 0,
            Err(fault) if fault.at < joined.len() => return false,
            Err(_) if nth == SURE_RUN => return true,
            Err(_) => {}
        }
    }
    false
}

/// The names of the steps that trace the same calls.
pub struct Twins {
    pub inner: BTreeSet<String>,
    pub outer: BTreeSet<String>,
}

/// Finds calls that two tracers both logged: a step within another that says the same, or two that share a response's id.
pub fn twins<'a>(calls: &[Call<'a>], arena: &'a Arena) -> Option<Twins> {
    use Layout::{Langfuse, Langsmith, Mlflow, Openinference, OtelGenai};
    let is_traced = |call: &&Call<'a>| {
        matches!(call.layout, Langfuse | Langsmith | Mlflow | Openinference | OtelGenai)
            && call.outcome.text().is_some()
    };
    let name = |call: &Call<'a>| call.record.at("name").str_in(arena).unwrap_or_default();
    let traced = calls.iter().filter(is_traced);
    let by_step: BTreeMap<_, _> =
        traced.clone().filter_map(|call| Some((record::own_id(call.record, arena)?, call))).collect();
    let (mut by_id, mut twins) = (BTreeMap::new(), Twins { inner: BTreeSet::new(), outer: BTreeSet::new() });
    for call in traced {
        let parent = record::parent_id(call.record, arena).and_then(|id| by_step.get(id));
        let namesake = call.id.map(|id| *by_id.entry(id).or_insert(call)).filter(|earlier| name(earlier) != name(call));
        let (inner, outer) = match (parent, namesake) {
            (Some(parent), _) => (call, *parent),
            (None, Some(earlier))
                if record::parent_id(earlier.record, arena).is_none_or(|id| !by_step.contains_key(id)) =>
            {
                (earlier, call)
            }
            _ => continue,
        };
        if inner.outcome.text().zip(outer.outcome.text()).is_some_and(|(a, b)| is_same(a, b, arena)) {
            twins.inner.insert(name(inner).into());
            twins.outer.insert(name(outer).into());
        }
    }
    (!twins.inner.is_empty()).then_some(twins)
}

/// Whether each error that the application raised on an answer comes just after the record of that answer.
pub fn app_errors_repeat(calls: &[Call<'_>], arena: &Arena) -> bool {
    let is_logged = |call: &Call<'_>| call.layout != Layout::Flat || call.field != "$";
    let errors = calls.iter().enumerate().filter(|(_, call)| !is_logged(call) && !call.outcome.answers().is_empty());
    let mut verdicts = errors.filter_map(|(at, error)| {
        let earlier = || calls[..at].iter().rev().filter(|call| is_logged(call) && !call.outcome.answers().is_empty());
        if error.id.is_some() {
            return Some(earlier().any(|call| call.id == error.id));
        }
        // Without ids, only an answer that does not parse can be matched with its error.
        let is_broken = |call: &Call<'_>| call.outcome.text().is_none_or(|text| json::parse(text, arena).is_err());
        let is_validation = error.outcome.answers()[0].app_error == Some(AppError::Validation);
        (!is_validation).then(|| at > 0 && is_logged(&calls[at - 1]) && earlier().next().is_some_and(is_broken))
    });
    // One error may follow another call's broken answer by chance.
    verdicts.next() == Some(true) && verdicts.next() == Some(true) && verdicts.all(|repeats| repeats)
}

const FIRST_CALLS: usize = 4;
const HASH_DIGITS: usize = 12;

/// Hashes, end to end, of the first calls whose ids no other call can have.
pub fn first_calls(calls: &[Call<'_>]) -> String {
    let hash = |call: &Call<'_>| {
        let id = call.id.filter(|id| id.len() >= 16 && !id.contains("0000"))?;
        // Any other id may be that of an input, which several runs share.
        let is_providers = ["chatcmpl-", "cmpl-", "msg_", "resp_", "gen-"].iter().any(|start| id.starts_with(start));
        let time = if is_providers { 0 } else { call.time?.as_millisecond().cast_unsigned() };
        let hash = xxh3_64_with_seed(call.outcome.text()?.as_bytes(), xxh3_64(id.as_bytes()) ^ time);
        Some(format!("{:0HASH_DIGITS$x}", hash >> (64 - 4 * HASH_DIGITS)))
    };
    calls.iter().take(4 * FIRST_CALLS).filter_map(hash).take(FIRST_CALLS).collect()
}

/// Fails if two logs begin with some of the same calls. A cache may give one response again, so one is not enough.
pub fn check_overlap(inputs: &[Identity]) -> anyhow::Result<()> {
    let mut holders = foldhash::HashMap::default();
    for input in inputs {
        let hashes: BTreeSet<_> = input.first_calls.as_bytes().chunks(HASH_DIGITS).collect();
        let mut earlier: Vec<&str> =
            hashes.into_iter().map(|hash| *holders.entry(hash).or_insert(&*input.name)).collect();
        earlier.sort_unstable();
        if let Some(pair) = earlier.windows(2).find(|pair| pair[0] == pair[1] && pair[0] != input.name) {
            anyhow::bail!(
                "{} and {} hold the same calls, which would be counted twice: leave out one",
                pair[0],
                input.name
            );
        }
    }
    Ok(())
}
