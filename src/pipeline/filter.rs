//! `--where`, `--since` and `--until`.

use jiff::Timestamp;

use crate::check::Detail;
use crate::check::rules::{Condition, Decision, Subject};
use crate::json::{Arena, Node};
use crate::record::{Call, Reason};

/// Which calls to keep.
#[derive(Default)]
pub struct Filter {
    /// With its source.
    pub condition: Option<(String, Condition)>,
    /// Included.
    pub since: Option<Timestamp>,
    /// Not included, so that consecutive periods share no record.
    pub until: Option<Timestamp>,
}

impl Filter {
    /// Why `call` is left out, if it is.
    #[inline]
    pub(super) fn excludes<'a>(&'a self, call: &Call<'a>, arena: &'a Arena) -> Option<Reason> {
        if self.since.is_some() || self.until.is_some() {
            match call.time {
                None => return Some(Reason::NoTime),
                Some(time) if self.since.is_some_and(|since| time < since) => return Some(Reason::TooEarly),
                Some(time) if self.until.is_some_and(|until| time >= until) => return Some(Reason::TooLate),
                Some(_) => {}
            }
        }
        let (_, condition) = self.condition.as_ref()?;
        match condition.decide(Subject { answer: Node::NULL, record: call.record }, Detail::Count, arena) {
            Decision::Holds => None,
            Decision::Fails(_) => Some(Reason::Unwanted),
            Decision::Undecided(_) => Some(Reason::Undecided),
        }
    }

    pub(super) fn record_paths(&self) -> impl Iterator<Item = &[String]> {
        self.condition.iter().flat_map(|(_, condition)| condition.record_paths()).map(Vec::as_slice)
    }

    /// Differs between filters that may keep different calls.
    pub(super) fn describe(&self) -> [Option<String>; 3] {
        let condition = self.condition.as_ref().map(|(source, _)| source.clone());
        [condition, self.since.map(|time| time.to_string()), self.until.map(|time| time.to_string())]
    }
}
