//! Ties a retry to the call that it retries, through a `custom_id` such as `ticket-7-3f09a1c25be400c7e-try2`.
//!
//! The name before `-try` has the call's id, a hash of the call, and a few digits for its line and file. The hash
//! finds the call again wherever its log has moved. The other digits only tell apart calls that are otherwise equal,
//! such as one input that got the same answer under two prompts. Providers allow 64 letters, digits, `-` and `_`.

use std::fmt::Write;
use std::hash::Hasher;

use jiff::Timestamp;
use twox_hash::XxHash3_64;

use super::Call;
use super::value::LoggedValue;
use crate::input::Place;
use crate::json::{self, Arena, Node};

/// Room for a UUID.
const ID_CHARS: usize = 36;
const HASH_DIGITS: usize = 12;
const LINE_DIGITS: usize = 3;
const FILE_DIGITS: usize = 2;

/// A call's place among the attempts at one request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Attempt<'a> {
    pub request: &'a str,
    /// From 1.
    pub number: u32,
}

/// What the result of a retry keeps of its own once it has taken the fields of the record that it retries.
#[derive(Clone, Copy, Debug)]
pub struct Retry<'a> {
    /// The result as the provider wrote it.
    pub record: Node<'a>,
    pub attempt: Attempt<'a>,
}

/// The calls whose retries have results in the logs, sorted by name.
#[derive(Debug, Default)]
pub struct Retried(Vec<Original>);

/// A call that was retried.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Original {
    name: String,
    record: String,
    model: Option<String>,
    time: Option<Timestamp>,
}

impl<'a> Attempt<'a> {
    /// Any call that is no retry is a first attempt.
    pub fn of(call: &Call<'a>, place: Place<'_>, arena: &'a Arena) -> Self {
        let retry = call.retry.map(|retry| retry.attempt).or_else(|| Attempt::of_result(call.record));
        retry.unwrap_or_else(|| Attempt { request: name(call, place, arena), number: 1 })
    }

    #[inline]
    fn of_result(record: Node<'a>) -> Option<Self> {
        Attempt::of_custom_id(record.get("custom_id")?.word())
    }

    fn of_custom_id(custom_id: &'a str) -> Option<Self> {
        let (request, rest) = custom_id.rsplit_once("-try")?;
        let (_, digits) = request.rsplit_once('-')?;
        let number: u16 = rest.split('-').next()?.parse().ok()?;
        let is_hash = [HASH_DIGITS, HASH_DIGITS + LINE_DIGITS + FILE_DIGITS].contains(&digits.len())
            && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
        is_hash.then_some(Attempt { request, number: number.into() })
    }

    /// The part of the request's name that does not depend on where its log is.
    pub fn stem(self) -> &'a str {
        &self.request[..self.request.rfind('-').map_or(0, |dash| dash + 1 + HASH_DIGITS)]
    }

    /// Should two be equal, either may have `-N` added.
    pub fn custom_id(self) -> String {
        format!("{}-try{}", self.request, self.number)
    }
}

/// Whether `record` is the result of a request that `tamis retry` wrote.
#[inline]
pub fn is_result(record: Node<'_>) -> bool {
    Attempt::of_result(record).is_some()
}

impl<'a> Call<'a> {
    /// Whether this is the result of a request that `tamis retry` wrote.
    #[inline]
    pub fn is_retry(&self) -> bool {
        self.retry.is_some() || is_result(self.record)
    }

    /// The record that holds this call's response and usage. For a retry's result, that may not be `record`.
    #[inline]
    pub fn own_record(&self) -> Node<'a> {
        self.retry.map_or(self.record, |retry| retry.record)
    }
}

fn name<'a>(call: &Call<'_>, place: Place<'_>, arena: &'a Arena) -> &'a str {
    let mut hasher = XxHash3_64::new();
    for text in [call.id, call.model].into_iter().chain(call.outcome.answers().iter().map(|answer| answer.text)) {
        hasher.write(text.unwrap_or_default().as_bytes());
        hasher.write(&[0xff]);
    }
    hasher.write(&call.time.map_or(0, |time| time.as_second()).to_le_bytes());
    let hash = hasher.finish() >> (64 - 4 * HASH_DIGITS);
    let line = place.line % (1 << (4 * LINE_DIGITS));
    let file = XxHash3_64::oneshot(place.file.as_bytes()) % (1 << (4 * FILE_DIGITS));

    let mut name = bumpalo::collections::String::with_capacity_in(64, arena);
    let allowed = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
    // Writing to memory cannot fail.
    let _ = match call.id {
        Some(id) => id.chars().take(ID_CHARS).try_for_each(|c| name.write_char(allowed(c))),
        None => write!(name, "line{}", place.line),
    };
    let _ = write!(name, "-{hash:0HASH_DIGITS$x}{line:0LINE_DIGITS$x}{file:0FILE_DIGITS$x}");
    name.into_bump_str()
}

impl Original {
    pub fn new(name: &str, call: &Call<'_>) -> Self {
        Original {
            name: name.into(),
            record: call.record.to_string(),
            model: call.model.map(Into::into),
            time: call.time,
        }
    }
}

impl Retried {
    pub fn new(mut originals: Vec<Original>) -> Self {
        originals.sort_unstable();
        Retried(originals)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// If `call` is the result of a retry, gives it the record, model and time of the call that it retries.
    #[inline]
    pub fn adopt<'a>(&'a self, call: &mut Call<'a>, arena: &'a Arena) {
        if !self.is_empty()
            && let Some(attempt) = Attempt::of_result(call.record)
            && let Some(original) = self.find(attempt)
            && let Ok(record) = json::parse_lenient(&original.record, arena)
        {
            let attempt = Attempt { request: &original.name, ..attempt };
            call.retry = Some(arena.alloc(Retry { record: call.record, attempt }));
            (call.record, call.model, call.time) = (record, original.model.as_deref().or(call.model), original.time);
        }
    }

    /// The call at the same line of the same file, or else at that line of any file, or else anywhere.
    fn find(&self, attempt: Attempt<'_>) -> Option<&Original> {
        let stem = attempt.stem().len();
        [attempt.request.len(), stem + LINE_DIGITS, stem].into_iter().find_map(|length| {
            let start = attempt.request.get(..length)?;
            let first = self.0.get(self.0.partition_point(|original| *original.name < *start))?;
            first.name.starts_with(start).then_some(first)
        })
    }
}
