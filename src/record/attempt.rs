//! Ties a retry to its first attempt, through a `custom_id` such as `ticket-7-3f09a1c25be4-try2`.
//!
//! The hash tells apart calls whose ids are equal, or become so when cut to what providers allow:
//! 64 letters, digits, `-` and `_`.

use std::fmt::Write;
use std::hash::Hasher;

use bumpalo::collections::String;
use xxhash_rust::xxh3::Xxh3;

use super::Call;
use super::value::Value;
use crate::json::{Arena, Node};

/// Room for a UUID.
const ID_CHARS: usize = 36;
const HASH_DIGITS: usize = 12;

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

impl<'a> Attempt<'a> {
    /// The `custom_id` of the attempt after this one. Should two be equal, either may have `-N` added.
    pub fn next_id(self) -> std::string::String {
        format!("{}-try{}", self.request, self.number + 1)
    }

    fn parse(custom_id: &'a str) -> Option<Self> {
        let (request, rest) = custom_id.rsplit_once("-try")?;
        let (_, hash) = request.rsplit_once('-')?;
        let number: u16 = rest.split('-').next()?.parse().ok()?;
        let is_hash = hash.len() == HASH_DIGITS && hash.bytes().all(|digit| digit.is_ascii_hexdigit());
        is_hash.then_some(Attempt { request, number: number.into() })
    }
}

/// Whether `record` is the result of a request that `tamis retry` wrote.
#[inline]
pub(super) fn is_result(record: Node<'_>) -> bool {
    record.get("custom_id").is_some_and(|id| Attempt::parse(id.word()).is_some())
}

impl<'a> Call<'a> {
    /// Whether this is the result of a request that `tamis retry` wrote.
    #[inline]
    pub fn is_retry(&self) -> bool {
        is_result(self.record)
    }

    /// Any call that is no retry is a first attempt. Only one that has no id is known by its `line`.
    pub fn attempt(&self, line: u64, arena: &'a Arena) -> Attempt<'a> {
        Attempt::parse(self.record.at("custom_id").word())
            .unwrap_or_else(|| Attempt { request: self.request_name(line, arena), number: 1 })
    }

    fn request_name(&self, line: u64, arena: &'a Arena) -> &'a str {
        let mut hasher = Xxh3::new();
        let texts = self.outcome.answers().iter().map(|answer| answer.text);
        for text in [self.id, self.model].into_iter().chain(texts) {
            hasher.update(text.unwrap_or_default().as_bytes());
            hasher.update(&[0xff]);
        }
        hasher.update(&self.time.map_or(0, |time| time.as_second()).to_le_bytes());

        let mut name = String::with_capacity_in(64, arena);
        // Writing to memory cannot fail.
        let _ = match self.id {
            Some(id) => {
                let allowed = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
                id.chars().take(ID_CHARS).try_for_each(|c| name.write_char(allowed(c)))
            }
            None => write!(name, "line{line}"),
        };
        let _ = write!(name, "-{:0HASH_DIGITS$x}", hasher.finish() >> (64 - 4 * HASH_DIGITS));
        name.into_bump_str()
    }
}
