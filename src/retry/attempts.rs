//! Which requests are still unresolved, given every attempt at them in the logs.

use anyhow::{Context, ensure};
use foldhash::HashMap;
use twox_hash::XxHash3_64;

use crate::input::Place;
use crate::json::Arena;
use crate::path::FieldPath;
use crate::record::{Attempt, Call, LoggedValue};

/// `--request-id` and `--attempt`: how an application numbers its own attempts.
pub struct Numbering {
    request: FieldPath,
    attempt: FieldPath,
}

/// One attempt at one request.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct AttemptKey {
    pub request: u64,
    pub attempt: u32,
}

/// How a call ended. An attempt with several calls has the last status in this list that any of them has.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum AttemptStatus {
    /// The provider gave an error, so the attempt before it is still the latest with an answer.
    Failed,
    /// Its answer was not logged, or a filter or a route left it out.
    Unjudged,
    Accepted,
    Rejected,
}

/// The attempts at requests that can have several.
#[derive(Default)]
pub struct AttemptLog {
    seen: Vec<(AttemptKey, AttemptStatus)>,
    /// Whether any record has had the fields of the [`Numbering`].
    found: [bool; 2],
}

/// What the logs hold of one request.
#[derive(Clone, Copy, Default)]
pub struct History {
    pub is_resolved: bool,
    /// The latest attempt that the model answered.
    pub latest: u32,
    /// How many attempts were made, whether they count from 0 or from 1.
    pub made: u32,
}

impl Numbering {
    pub fn new(request: &str, attempt: &str) -> anyhow::Result<Self> {
        Ok(Numbering {
            request: request.parse().context("--request-id")?,
            attempt: attempt.parse().context("--attempt")?,
        })
    }
}

impl AttemptLog {
    /// The attempt that `call` is. The result of a retry has the request id of the record that it retries.
    pub fn identify<'a>(
        &mut self,
        call: &Call<'a>,
        place: Place<'_>,
        numbering: Option<&Numbering>,
        arena: &'a Arena,
    ) -> anyhow::Result<AttemptKey> {
        let own = Attempt::of(call, place, arena);
        let mut key = AttemptKey { request: XxHash3_64::oneshot(own.request.as_bytes()), attempt: own.number };
        let Some(Numbering { request, attempt }) = numbering else { return Ok(key) };
        let find = |path: &FieldPath| path.find(call.record, arena).filter(|value| !value.is_blank());
        // Data frames write 2 as `2.0` once a column has a gap.
        let id = find(request).and_then(|id| id.number_text().and_then(|it| it.strip_suffix(".0")).or(id.label(arena)));
        if let Some(id) = id.or(call.id.filter(|_| request.as_str() == "id")) {
            (key.request, self.found[0]) = (XxHash3_64::oneshot(id.as_bytes()), true);
        }
        if let Some(number) = find(attempt).filter(|_| !call.is_retry()) {
            let Place { file, line } = place;
            let mend = || format!("{file}:{line}: give --attempt a field that holds 1, 2, 3 and so on");
            let number = number.count().and_then(|number| u16::try_from(number).ok()).with_context(mend)?;
            (key.attempt, self.found[1]) = (number.into(), true);
        }
        Ok(key)
    }

    pub fn add(&mut self, key: AttemptKey, status: AttemptStatus) {
        self.seen.push((key, status));
    }

    pub fn merge(&mut self, other: AttemptLog) {
        self.seen.extend(other.seen);
        self.found = [0, 1].map(|field| self.found[field] || other.found[field]);
    }

    pub fn into_histories(mut self, numbering: Option<&Numbering>) -> anyhow::Result<HashMap<u64, History>> {
        if let Some(Numbering { request, attempt }) = numbering {
            ensure!(self.found[0], "no record has the field `{request}`, which --request-id names");
            ensure!(self.found[1], "no record has the field `{attempt}`, which --attempt names");
        }
        self.seen.sort_unstable();
        let mut histories = HashMap::<u64, History>::default();
        for &(key, status) in self.seen.chunk_by(|a, b| a.0 == b.0).filter_map(<[_]>::last) {
            let history = histories.entry(key.request).or_default();
            history.is_resolved |= status == AttemptStatus::Accepted;
            history.latest = if status == AttemptStatus::Failed { history.latest } else { key.attempt };
            history.made = key.attempt.max(history.made + 1);
        }
        Ok(histories)
    }
}
