//! Finds, on a worker, the turns that need another attempt, and makes their requests.

use std::collections::{BTreeSet, HashMap};

use serde_json::Value;

use super::endpoint::{self, Endpoint};
use super::turn::{self, Turn};
use super::{Options, Sent, Summary, parameters, request};
use crate::check::Detail;
use crate::contract::Contract;
use crate::input::Place;
use crate::json::Arena;
use crate::pipeline::Visitor;
use crate::record::{Attempt, Call, Layout, Outcome};

/// A turn that needs another attempt, unless a later one turns up in the logs.
pub struct Pending {
    pub location: Location,
    pub request: String,
    pub attempt: u32,
    pub next: Result<NextRequest, Obstacle>,
}

pub struct Location {
    pub file: String,
    pub line: u64,
    pub id: Option<String>,
    /// The first error of the first rejected answer.
    pub error: String,
}

/// All of a new request but its body.
pub struct NextRequest {
    pub custom_id: String,
    pub endpoint: Endpoint,
    pub model: String,
    /// It has a higher token limit.
    pub lengthened: bool,
    /// It repeats a retry that failed at the provider.
    pub resent: bool,
    /// The paths of what the logged request holds and this one does not.
    pub dropped: BTreeSet<String>,
}

/// Why no request can be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    GivenUp,
    NoRequest,
    Layout(Layout),
}

pub struct Finder<'f> {
    contract: &'f Contract,
    sent: Option<&'f Sent>,
    options: &'f Options,
    summary: Summary,
    /// The request and the attempt of every result of a retry.
    retries: Vec<(String, u32)>,
    /// Each with the body of its request.
    block: Vec<(Pending, String)>,
}

impl<'f> Finder<'f> {
    pub fn new(contract: &'f Contract, sent: Option<&'f Sent>, options: &'f Options) -> Self {
        Finder { contract, sent, options, summary: Summary::default(), retries: Vec::new(), block: Vec::new() }
    }

    /// The workers' counts, and the latest attempt at each request that was retried.
    pub fn merge(finders: Vec<Self>) -> (Summary, HashMap<String, u32>) {
        let (mut summary, mut retries) = (Summary::default(), Vec::new());
        for finder in finders {
            summary.responses += finder.summary.responses;
            summary.rejected += finder.summary.rejected;
            summary.unjudged += finder.summary.unjudged;
            summary.damage.add(finder.summary.damage);
            retries.extend(finder.retries);
        }
        retries.sort_unstable();
        (summary, retries.into_iter().collect())
    }

    fn visit<'a>(&mut self, place: Place<'a>, call: &Call<'a>, arena: &'a Arena) -> anyhow::Result<()>
    where
        'f: 'a,
    {
        if call.is_retry() {
            let attempt = call.attempt(place.line, arena);
            self.retries.push((attempt.request.into(), attempt.number));
        }
        let (routed, judge) = self.contract.route(call, arena);
        match (routed.outcome, judge) {
            (Outcome::Answered(answers), Some(judge)) => {
                let verdicts = answers.iter().map(|answer| judge.judge(answer, call.record, Detail::Count, arena));
                let rejected = verdicts.filter(|verdict| verdict.layer.is_some()).count() as u64;
                self.summary.responses += answers.len() as u64;
                self.summary.rejected += rejected;
                if rejected > 0 {
                    for turn in turn::rejected(call, self.contract, arena) {
                        self.add(place, call, Some(&turn), arena)?;
                    }
                }
            }
            // The answer that this retry was to correct is still wanted.
            (Outcome::ProviderError(_), _) if call.is_retry() => self.add(place, call, None, arena)?,
            (Outcome::ProviderError(_) | Outcome::NoOutput(_), _) => self.summary.unjudged += 1,
            _ => {}
        }
        Ok(())
    }

    /// Adds the attempt after `call`, which answers `turn` or, with none, repeats the request.
    fn add<'a>(
        &mut self,
        place: Place<'a>,
        call: &Call<'a>,
        turn: Option<&Turn<'a>>,
        arena: &'a Arena,
    ) -> anyhow::Result<()> {
        let attempt = call.attempt(place.line, arena);
        let original = match request::find(call, self.sent, arena)? {
            _ if !endpoint::LAYOUTS.contains(&call.layout) => Err(Obstacle::Layout(call.layout)),
            _ if attempt.number >= self.options.max_attempts => Err(Obstacle::GivenUp),
            body => body.ok_or(Obstacle::NoRequest).and_then(|body| Ok((Endpoint::of(call.layout, &body)?, body))),
        };
        let mut text = String::new();
        let next = original.map(|(endpoint, mut body)| {
            let dropped = parameters::restrict(&mut body, endpoint, &self.options.allow_parameter);
            turn.inspect(|turn| endpoint.append(&mut body, turn, arena));
            let lengthened = turn.is_some_and(Turn::is_cut_off) && endpoint.lengthen(&mut body, call.output_tokens);
            let model = body.get("model").and_then(Value::as_str).unwrap_or_default().to_owned();
            let custom_id = Attempt { number: attempt.number + 1, ..attempt }.custom_id();
            text = Value::Object(body).to_string();
            NextRequest { custom_id, endpoint, model, lengthened, resent: turn.is_none(), dropped }
        });
        let error = turn.and_then(Turn::error).unwrap_or("provider_error").into();
        let location = Location { file: place.file.into(), line: place.line, id: call.id.map(String::from), error };
        self.block.push((Pending { location, request: attempt.request.into(), attempt: attempt.number, next }, text));
        Ok(())
    }
}

impl Visitor for Finder<'_> {
    type Block = Vec<(Pending, String)>;

    fn calls<'a>(&mut self, calls: &[(Place<'a>, Call<'a>)], arena: &'a Arena) -> anyhow::Result<()> {
        calls.iter().try_for_each(|(place, call)| self.visit(*place, call, arena))
    }

    fn unreadable(&mut self, place: Place<'_>, reason: &str) {
        self.summary.damage.count(place, reason);
        self.summary.unjudged += 1;
    }

    fn end_block(&mut self) -> anyhow::Result<Self::Block> {
        Ok(std::mem::take(&mut self.block))
    }
}
