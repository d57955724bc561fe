//! What a tally is told.

use super::RouteId;
use crate::input::Place;
use crate::json::Node;
use crate::record::Call;

/// What to keep apart while counting. Fields are named as the user typed them.
#[derive(Clone, Debug, Default)]
pub struct Tracking {
    pub by: Vec<String>,
    pub pair: Option<String>,
    pub stratify: Option<String>,
    pub request_id: Option<String>,
    pub attempt: Option<String>,
    /// Numbers to add up.
    pub sums: Vec<String>,
    /// Fields to carry into rows.
    pub keep: Vec<String>,
    /// Request and attempt come from the ids that `tamis retry` writes.
    pub follows_retries: bool,
    /// Keep every piece of response text out.
    pub no_text: bool,
}

impl Tracking {
    /// Groups by these fields, each once however often it is named.
    pub fn by(fields: &[impl AsRef<str>]) -> Self {
        let mut by = Vec::<String>::new();
        for field in fields.iter().map(AsRef::as_ref) {
            if by.iter().all(|earlier| earlier != field) {
                by.push(field.into());
            }
        }
        Tracking { by, ..Tracking::default() }
    }

    /// Whether records are to be joined, as attempts at a request or as runs on an input.
    pub(super) fn keeps_a_ledger(&self) -> bool {
        self.request_id.is_some() || self.pair.is_some()
    }

    /// The fields that make no group or stratum, in the order of [`Observation::other_values`].
    pub(super) fn other_fields(&self) -> impl Iterator<Item = Option<&String>> {
        let joins = [&self.pair, &self.request_id, &self.attempt].map(Option::as_ref);
        joins.into_iter().chain(self.sums.iter().chain(&self.keep).map(Some))
    }

    /// The same, with each result of `tamis retry` taken as a further attempt at the call that it retries.
    pub fn following_retries(self) -> Self {
        let field = || Some("custom_id".to_owned());
        Tracking { request_id: field(), attempt: field(), follows_retries: true, ..self }
    }
}

/// A call, with its values for the fields of a [`Tracking`]. Numbers and booleans come as their text.
#[derive(Clone, Copy, Debug)]
pub struct Observation<'a> {
    pub place: Place<'a>,
    pub call: &'a Call<'a>,
    /// `None` if the contract has no routes, or none takes the call.
    pub route: Option<&'a str>,
    pub route_id: Option<RouteId>,
    /// One value for each `by` field.
    pub group: &'a [Option<&'a str>],
    pub pair: Option<&'a str>,
    pub stratum: Option<&'a str>,
    pub request: Option<&'a str>,
    pub attempt: Option<&'a str>,
    pub amounts: &'a [Option<&'a str>],
    pub kept: &'a [Option<Node<'a>>],
    /// The contract has no schema and no rule for this call.
    pub syntax_only: bool,
}

impl Observation<'_> {
    /// Whether it has each of [`Tracking::other_fields`].
    pub(super) fn other_values(&self) -> impl Iterator<Item = bool> {
        let texts = [self.pair, self.request, self.attempt].into_iter().chain(self.amounts.iter().copied());
        texts.map(|value| value.is_some()).chain(self.kept.iter().map(Option::is_some))
    }
}
