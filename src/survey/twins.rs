//! Calls that are logged twice, in one log or in two.

use std::collections::{BTreeMap, BTreeSet};

use twox_hash::XxHash3_64;

use super::habits::is_parsed;
use super::{Doubt, Survey, is_same, kinds};
use crate::input::Identity;
use crate::json::{Arena, Node};
use crate::record::names::{self, Role};
use crate::record::{self, Call, Layout, LoggedValue, Profile};

/// Two records of one call: the nearer to what the client saw, and the other.
pub type Pair<'c, 'a> = [&'c Call<'a>; 2];

impl<'a> Survey<'_, 'a> {
    pub(super) fn check_twins(self, calls: &[Call<'a>], profile: &Profile) -> Result<(), Doubt> {
        if twins(calls, self.arena).is_empty() {
            return Ok(());
        }
        let calls = self.in_full(calls, profile);
        let pairs = twins(&calls, self.arena);
        let kinds = kinds::of_twins(&pairs, &calls, self.arena);
        // Neighbours in different forms may say the same by chance, unless they are also of different kinds.
        let is_tied = |[inner, outer]: &Pair<'_, 'a>| {
            is_traced(inner) || (inner.id.is_some() && inner.id == outer.id) || form(inner) == form(outer)
        };
        if kinds.is_some() || pairs.iter().any(is_tied) { Err(Doubt::Twice(kinds)) } else { Ok(()) }
    }
}

fn twins<'c, 'a>(calls: &'c [Call<'a>], arena: &'a Arena) -> Vec<Pair<'c, 'a>> {
    let answered = calls.iter().filter(|call| call.logs_answer());
    let mut logged = Vec::with_capacity(calls.len());
    logged.extend(answered.clone().filter(|call| !is_traced(call)));
    let traced: Vec<_> = answered.filter(|call| is_traced(call)).collect();
    [traced_twice(&traced, arena), logged_twice(logged, arena)].concat()
}

fn is_traced(call: &Call<'_>) -> bool {
    use Layout::{Langfuse, Langsmith, Mlflow, Openinference, OtelGenai};
    matches!(call.layout, Langfuse | Langsmith | Mlflow | Openinference | OtelGenai)
}

fn say_the_same([a, b]: &Pair<'_, '_>, arena: &Arena) -> bool {
    a.outcome.text().zip(b.outcome.text()).is_some_and(|(a, b)| is_same(a, b, arena))
}

/// A step within another that says the same, or two of different names that share a response's id.
fn traced_twice<'c, 'a>(calls: &[&'c Call<'a>], arena: &'a Arena) -> Vec<Pair<'c, 'a>> {
    let name = |call: &Call<'a>| call.record.at("name").word();
    let by_step: BTreeMap<_, _> =
        calls.iter().filter_map(|&call| Some((record::own_id(call.record, arena)?, call))).collect();
    let parent = |call: &Call<'a>| by_step.get(record::parent_id(call.record, arena)?).copied();
    let mut by_id = BTreeMap::new();
    let pairs = calls.iter().filter_map(|&call| {
        let earlier = call.id.map(|id| *by_id.entry(id).or_insert(call));
        let namesake = earlier.filter(|earlier| name(earlier) != name(call) && parent(earlier).is_none());
        parent(call).map(|parent| [call, parent]).or(namesake.map(|earlier| [earlier, call]))
    });
    pairs.filter(|pair| say_the_same(pair, arena)).collect()
}

/// How a call is logged. A body comes before a text, and that before a parsed value.
fn form<'a>(call: &Call<'a>) -> (bool, bool, &'a str) {
    (is_parsed(call), call.layout == Layout::Flat, call.field)
}

/// Records with one id, or neighbours, that have the same answer in two forms or are copies of each other.
fn logged_twice<'c, 'a>(mut calls: Vec<&'c Call<'a>>, arena: &'a Arena) -> Vec<Pair<'c, 'a>> {
    let neighbours = calls.windows(2).map(|two| [two[0], two[1]]).filter(|[a, b]| match (a.id, b.id) {
        (None, None) if a.time == b.time && a.time.is_some_and(|time| time.subsec_nanosecond() != 0) => true,
        (one, other) => form(a) != form(b) && (one.is_none() || one != other),
    });
    let mut pairs: Vec<_> = neighbours.collect();
    calls.sort_by_key(|call| call.id);
    let ids = || calls.chunk_by(|a, b| a.id == b.id).filter(|shared| shared[0].id.is_some());
    // Retries and samples share an id too, but then some come in threes or differ.
    let mut are_samples = false;
    for shared in ids().filter(|shared| shared.len() > 1) {
        let pair = [shared[0], shared[1]];
        are_samples |= shared.len() > 2 || (form(pair[0]) == form(pair[1]) && !say_the_same(&pair, arena));
        pairs.push(pair);
    }
    if pairs.len() < 2 {
        return Vec::new();
    }
    pairs.retain(|pair @ [a, b]| {
        let is_one_model = a.model.is_none() || b.model.is_none() || a.model == b.model;
        // Ids may start again with each run or day.
        let is_one_time = a.time.zip(b.time).is_none_or(|(a, b)| a.duration_since(b).as_secs().abs() < 60);
        let is_alike = || form(a) != form(b) || (!are_samples && is_copy(a.record, b.record));
        is_one_model && is_one_time && is_alike() && say_the_same(pair, arena)
    });
    pairs.iter_mut().for_each(|pair| pair.sort_by_key(|call| form(call)));
    let (mut copies, mut reworked): (Vec<_>, Vec<_>) = pairs.into_iter().partition(|[a, b]| form(a) == form(b));
    // A retry may get the same answer, and so may two calls in one millisecond, but few do.
    let with_ids = copies.iter().filter(|[a, _]| a.id.is_some()).count();
    let are_many = with_ids > 1 || are_most(2 * copies.len(), calls.len());
    if !(are_most(with_ids, ids().count()) || are_many && are_at_once(&copies)) {
        copies.clear();
    }
    let are_like = |second| calls.iter().filter(|call| form(call) == form(second)).count();
    if !reworked.first().is_some_and(|[_, second]| are_most(reworked.len(), are_like(second))) {
        reworked.clear();
    }
    [copies, reworked].concat()
}

/// Whether some pairs each have a time of their own, as no retry has, nor the calls of a batch that was given one time.
fn are_at_once(pairs: &[Pair<'_, '_>]) -> bool {
    let at_once = pairs.iter().filter(|[a, b]| a.time.is_some() && a.time == b.time);
    let stamps: Vec<_> = at_once.map(|[a, _]| (a.id, a.time)).collect();
    stamps.len() > 1 && stamps.windows(2).all(|two| two[0] != two[1])
}

fn are_most(some: usize, all: usize) -> bool {
    some > 1 && 3 * some > 2 * all
}

/// Whether two records differ in no more than when, and by what, they were logged.
fn is_copy(a: Node<'_>, b: Node<'_>) -> bool {
    let differs = |(key, value): &(&str, Node<'_>)| value.to_string() != b.at(key).to_string();
    let may_differ = |(key, _): (&str, Node<'_>)| {
        matches!(key, "logger" | "name" | "level" | "levelname" | "msg" | "message" | "event")
            || matches!(names::role(key), Some(Role::Time(_)))
    };
    a.len() == b.len() && a.members().filter(differs).all(may_differ)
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
        let hash =
            XxHash3_64::oneshot_with_seed(XxHash3_64::oneshot(id.as_bytes()) ^ time, call.outcome.text()?.as_bytes());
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
            let (one, other) = (pair[0], &input.name);
            anyhow::bail!("{one} and {other} hold the same calls, which would be counted twice: leave out one");
        }
    }
    Ok(())
}
