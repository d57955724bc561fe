//! Where each record lands, and why.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use super::Location;
use crate::input::Place;
use crate::json::same_text;
use crate::record::{Outcome, ProviderError, ProviderFault, Reason};

/// How many reasons each outcome keeps: the first in alphabetical order, whose counts are then exact.
pub const MOST_REASONS: usize = 50;
/// How many places each reason keeps.
const FIRST_PLACES: usize = 5;

/// `read` is the sum of the others. Part of the saved report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Records {
    pub read: u64,
    /// Records with one response or more.
    pub answered: u64,
    pub unreadable: u64,
    pub provider_error: u64,
    pub no_output: u64,
    pub skipped: u64,
}

/// Where a record with no response lands. Part of the saved report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NoResponse {
    Unreadable,
    ProviderError,
    NoOutput,
    Skipped,
}

impl NoResponse {
    pub const ALL: [NoResponse; 4] =
        [NoResponse::Unreadable, NoResponse::ProviderError, NoResponse::NoOutput, NoResponse::Skipped];

    pub fn name(self) -> &'static str {
        match self {
            NoResponse::Unreadable => "unreadable",
            NoResponse::ProviderError => "provider_error",
            NoResponse::NoOutput => "no_output",
            NoResponse::Skipped => "skipped",
        }
    }
}

/// Why a call that may have had an answer has no verdict. A gate must allow for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    Unreadable,
    NoOutput,
    /// No route or schema applies.
    Unjudged,
    Throttling,
    Server,
    Request,
    /// A provider error of no known kind.
    OtherError,
    Prose,
}

/// The records of each [`Gap`] that [`Records`] does not tell apart. Part of the saved report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Breakdown {
    pub throttling: u64,
    pub server: u64,
    pub request: u64,
    pub unjudged: u64,
    pub prose: u64,
}

impl Gap {
    pub const ALL: [Gap; 8] = [
        Gap::Unreadable,
        Gap::NoOutput,
        Gap::Unjudged,
        Gap::Throttling,
        Gap::Server,
        Gap::Request,
        Gap::OtherError,
        Gap::Prose,
    ];

    pub(super) fn of(outcome: Outcome<'_>) -> Option<Gap> {
        match outcome {
            Outcome::ProviderError(error) => Some(match error.kind {
                ProviderFault::Throttling => Gap::Throttling,
                ProviderFault::Server => Gap::Server,
                ProviderFault::Request => Gap::Request,
                ProviderFault::Unknown => Gap::OtherError,
            }),
            Outcome::NoOutput(_) => Some(Gap::NoOutput),
            Outcome::Skipped(reason) if reason.is_unjudged() => Some(Gap::Unjudged),
            Outcome::Skipped(Reason::Prose) => Some(Gap::Prose),
            Outcome::Skipped(_) | Outcome::Answered(_) => None,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Gap::Unreadable => "unreadable",
            Gap::NoOutput => "no_output",
            Gap::Unjudged => "unjudged",
            Gap::Throttling => "throttling",
            Gap::Server => "server_error",
            Gap::Request => "request_error",
            Gap::OtherError => "other_provider_error",
            Gap::Prose => "prose",
        }
    }

    pub fn is_provider_error(self) -> bool {
        matches!(self, Gap::Throttling | Gap::Server | Gap::Request | Gap::OtherError)
    }
}

impl Breakdown {
    pub(super) fn count(&mut self, gap: Gap) {
        *match gap {
            Gap::Throttling => &mut self.throttling,
            Gap::Server => &mut self.server,
            Gap::Request => &mut self.request,
            Gap::Unjudged => &mut self.unjudged,
            Gap::Prose => &mut self.prose,
            Gap::Unreadable | Gap::NoOutput | Gap::OtherError => return,
        } += 1;
    }
}

impl AddAssign for Breakdown {
    fn add_assign(&mut self, other: Breakdown) {
        self.throttling += other.throttling;
        self.server += other.server;
        self.request += other.request;
        self.unjudged += other.unjudged;
        self.prose += other.prose;
    }
}

/// The reason under which an error is listed. Saved reports are added up by this text, so it never changes.
pub(super) fn provider_reason(error: ProviderError) -> Cow<'static, str> {
    let kind = match error.kind {
        ProviderFault::Throttling => "throttling",
        ProviderFault::Server => "server error",
        ProviderFault::Request => "request error",
        ProviderFault::Unknown => "the provider returned an error",
    };
    error.status.map_or(kind.into(), |status| format!("HTTP {status}, {kind}").into())
}

impl Records {
    pub(super) fn count(&mut self, outcome: Option<NoResponse>) {
        self.read += 1;
        *match outcome {
            None => &mut self.answered,
            Some(NoResponse::Unreadable) => &mut self.unreadable,
            Some(NoResponse::ProviderError) => &mut self.provider_error,
            Some(NoResponse::NoOutput) => &mut self.no_output,
            Some(NoResponse::Skipped) => &mut self.skipped,
        } += 1;
    }
}

impl AddAssign for Records {
    fn add_assign(&mut self, other: Records) {
        self.read += other.read;
        self.answered += other.answered;
        self.unreadable += other.unreadable;
        self.provider_error += other.provider_error;
        self.no_output += other.no_output;
        self.skipped += other.skipped;
    }
}

/// Why records were set aside.
#[derive(Clone, Debug, Default)]
pub struct Reasons([BTreeMap<String, ReasonCount>; 4]);

#[derive(Clone, Debug, Default)]
pub struct ReasonCount {
    pub records: u64,
    pub first: Vec<Location>,
}

impl Reasons {
    pub(super) fn count(&mut self, outcome: NoResponse, reason: &str, place: Place<'_>) {
        match self.0[outcome as usize].get_mut(reason) {
            Some(known) if known.first.get(FIRST_PLACES - 1).is_some_and(|last| last.place() <= place) => {
                known.records += 1;
            }
            _ => self.add(outcome, reason.into(), ReasonCount { records: 1, first: vec![place.into()] }),
        }
    }

    pub fn add(&mut self, outcome: NoResponse, reason: String, more: ReasonCount) {
        let reasons = &mut self.0[outcome as usize];
        let known = reasons.entry(reason).or_default();
        known.records += more.records;
        known.first.extend(more.first);
        known.first.sort();
        known.first.dedup();
        known.first.truncate(FIRST_PLACES);
        if reasons.len() > MOST_REASONS {
            reasons.pop_last();
        }
    }

    /// The commonest of the reasons that make the `answered` records no fair sample, if there is one.
    pub fn biasing(&self, answered: u64) -> Option<(Reason, &ReasonCount)> {
        let rows = self.0[NoResponse::NoOutput as usize].iter();
        let rows = rows.filter_map(|(text, counted)| Some((Reason::from_text(text)?, counted)));
        let hidden: u64 = rows.clone().filter(|row| row.0.hides_answer()).map(|row| row.1.records).sum();
        let biases = |(reason, counted): &(Reason, &ReasonCount)| {
            (reason.hides_failure() && 100 * counted.records > answered) || (reason.hides_answer() && hidden > answered)
        };
        rows.filter(biases).max_by_key(|row| row.1.records)
    }

    /// The records that a time window could not place. Failed calls often have no time, so a gate allows for them.
    pub fn untimed(&self) -> u64 {
        self.0[NoResponse::Skipped as usize].get(Reason::NoTime.text()).map_or(0, |counted| counted.records)
    }

    /// Lists the records of one reason under another, which names no place.
    pub fn rename(&mut self, outcome: NoResponse, from: &str, to: &str) {
        if let Some(ReasonCount { records, .. }) = self.0[outcome as usize].remove(from) {
            self.add(outcome, to.into(), ReasonCount { records, first: Vec::new() });
        }
    }

    /// `None` if the reason has fewer records than that.
    pub fn subtract(&mut self, outcome: NoResponse, reason: &str, records: u64) -> Option<()> {
        let reasons = &mut self.0[outcome as usize];
        match reasons.get(reason).map_or(0, |known| known.records).checked_sub(records)? {
            0 => _ = reasons.remove(reason),
            left => reasons.get_mut(reason)?.records = left,
        }
        Some(())
    }

    pub fn into_rows(self) -> impl Iterator<Item = (NoResponse, String, ReasonCount)> {
        let outcomes = NoResponse::ALL.into_iter().zip(self.0);
        outcomes.flat_map(|(outcome, reasons)| reasons.into_iter().map(move |(reason, kept)| (outcome, reason, kept)))
    }
}

/// The records of each layout and field. A log has few, so a search beats a hash.
#[derive(Clone, Debug, Default)]
pub struct Layouts(Vec<(String, String, u64)>);

impl Layouts {
    #[inline(always)]
    pub fn add(&mut self, layout: &str, field: &str, records: u64) {
        for known in &mut self.0 {
            if same_text(&known.0, layout) && same_text(&known.1, field) {
                known.2 += records;
                return;
            }
        }
        self.0.push((layout.into(), field.into(), records));
    }

    pub fn into_rows(self) -> impl Iterator<Item = (String, String, u64)> {
        self.0.into_iter()
    }
}
