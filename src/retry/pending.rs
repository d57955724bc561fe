//! Finds, on a worker, the turns that need another attempt, and makes their requests.

use std::collections::BTreeSet;

use serde_json::Value;

use super::attempts::{AttemptKey, AttemptLog, AttemptStatus, Numbering};
use super::endpoint::{self, Endpoint};
use super::turn::{self, JudgedTurn};
use super::{Sent, Summary, parameters, request};
use crate::check::Detail;
use crate::contract::Contract;
use crate::input::Place;
use crate::json::Arena;
use crate::pipeline::Visitor;
use crate::record::{Attempt, Call, Layout, Outcome};
use crate::tally::Location;

/// A turn that needs another attempt, unless a later one turns up in the logs.
pub struct Pending {
    pub rejected: RejectedAnswer,
    pub key: AttemptKey,
    pub is_retry: bool,
    pub next: Result<NextRequest, Obstacle>,
}

/// How the summary names a rejected answer.
pub struct RejectedAnswer {
    pub at: Location,
    pub id: Option<String>,
    /// The first error of the first rejected answer.
    pub error: String,
}

/// All of a new request but its body.
pub struct NextRequest {
    /// Its `custom_id`, less the attempt.
    pub name: String,
    pub endpoint: Endpoint,
    pub model: String,
    /// It has a higher token limit.
    pub lengthened: bool,
    /// It repeats a retry that failed at the provider.
    pub resent: bool,
    /// It adds to a conversation that the provider stores.
    pub continues: bool,
    /// The paths of what the logged request holds and this one does not.
    pub dropped: BTreeSet<String>,
}

/// Why no request can be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    GivenUp,
    NoRequest,
    Layout(Layout),
    /// The call went to a cloud that has a batch format of its own.
    Cloud(&'static str),
}

/// What every worker needs.
#[derive(Clone, Copy)]
pub struct Context<'c> {
    pub contract: &'c Contract,
    pub sent: Option<&'c Sent>,
    pub numbering: Option<&'c Numbering>,
    pub allowed: &'c [String],
}

pub struct Finder<'c> {
    context: Context<'c>,
    pub summary: Summary,
    pub attempts: AttemptLog,
    /// Whether the result of a retry came without the record that it retries.
    pub met_lone_result: bool,
    /// Each with the body of its request.
    block: Vec<(Pending, String)>,
}

impl<'c> Finder<'c> {
    pub fn new(context: Context<'c>) -> Self {
        let (summary, attempts, block) = Default::default();
        Finder { context, summary, attempts, met_lone_result: false, block }
    }

    pub fn merge(mut self, other: Self) -> Self {
        self.summary.responses += other.summary.responses;
        self.summary.rejected += other.summary.rejected;
        self.summary.unjudged += other.summary.unjudged;
        self.summary.damage.add(other.summary.damage);
        self.attempts.merge(other.attempts);
        self.met_lone_result |= other.met_lone_result;
        self
    }

    fn visit<'a>(&mut self, place: Place<'a>, call: &Call<'a>, arena: &'a Arena) -> anyhow::Result<()>
    where
        'c: 'a,
    {
        let Context { contract, numbering, .. } = self.context;
        let is_retry = call.is_retry();
        self.met_lone_result |= is_retry && call.retry.is_none();
        let (routed, judge) = contract.route(call, arena);
        let (status, turns) = match (routed.outcome, judge) {
            (Outcome::Answered(answers), Some(judge)) => {
                let verdicts = answers.iter().map(|answer| judge.judge(answer, call.record, Detail::Count, arena));
                let rejected = verdicts.filter(|verdict| verdict.layer.is_some()).count() as u64;
                self.summary.responses += answers.len() as u64;
                self.summary.rejected += rejected;
                match rejected {
                    0 => (AttemptStatus::Accepted, Vec::new()),
                    _ => {
                        (AttemptStatus::Rejected, turn::rejected(call, contract, arena).into_iter().map(Some).collect())
                    }
                }
            }
            // The answer that this retry was to correct is still wanted.
            (Outcome::ProviderError(_), _) if is_retry => (AttemptStatus::Rejected, vec![None]),
            (Outcome::Skipped(reason), _) => {
                self.summary.unjudged += u64::from(reason.is_unjudged());
                (AttemptStatus::Unjudged, Vec::new())
            }
            (outcome, _) => {
                self.summary.unjudged += 1;
                let has_failed = matches!(outcome, Outcome::ProviderError(_));
                (if has_failed { AttemptStatus::Failed } else { AttemptStatus::Unjudged }, Vec::new())
            }
        };
        // Most calls are first attempts that were accepted, and nothing need be kept of those.
        if is_retry || numbering.is_some() || !turns.is_empty() {
            let key = self.attempts.identify(call, place, numbering, arena)?;
            self.attempts.add(key, status);
            for turn in turns {
                let (next, body) = match self.next_request(place, call, turn.as_ref(), arena)? {
                    Ok((request, body)) => (Ok(request), body),
                    Err(obstacle) => (Err(obstacle), String::new()),
                };
                let error = turn.as_ref().and_then(JudgedTurn::error).unwrap_or("provider_error").into();
                let rejected = RejectedAnswer { at: place.into(), id: call.id.map(Into::into), error };
                self.block.push((Pending { rejected, key, is_retry, next }, body));
            }
        }
        Ok(())
    }

    /// The request after `call`, and its body. It answers `turn` or, with none, repeats what was asked.
    fn next_request<'a>(
        &self,
        place: Place<'a>,
        call: &Call<'a>,
        turn: Option<&JudgedTurn<'a>>,
        arena: &'a Arena,
    ) -> anyhow::Result<Result<(NextRequest, String), Obstacle>> {
        if !endpoint::LAYOUTS.contains(&call.layout) {
            return Ok(Err(Obstacle::Layout(call.layout)));
        }
        Ok(request::find(call, self.context.sent, arena)?.ok_or(Obstacle::NoRequest).and_then(|mut body| {
            let endpoint = Endpoint::of(call.layout, &body)?;
            endpoint.respell(&mut body);
            let dropped = parameters::restrict(&mut body, endpoint, self.context.allowed);
            endpoint.has_conversation(&body).then_some(()).ok_or(Obstacle::NoRequest)?;
            turn.inspect(|turn| endpoint.append(&mut body, turn, arena));
            let request = NextRequest {
                name: Attempt::of(call, place, arena).request.into(),
                endpoint,
                model: body.get("model").and_then(Value::as_str).ok_or(Obstacle::NoRequest)?.into(),
                lengthened: turn.is_some_and(JudgedTurn::needs_more_tokens)
                    && endpoint.lengthen(&mut body, call.output_tokens),
                resent: turn.is_none(),
                continues: body.contains_key("conversation"),
                dropped,
            };
            Ok((request, Value::Object(body).to_string()))
        }))
    }
}

impl Visitor for Finder<'_> {
    type Block = Vec<(Pending, String)>;

    fn calls<'a>(&mut self, calls: &[(Place<'a>, &'a Call<'a>)], arena: &'a Arena) -> anyhow::Result<()> {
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
