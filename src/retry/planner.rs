//! Decides, on a worker, what is to be done about each call.

use std::collections::BTreeSet;

use serde_json::Value;

use super::api::{self, Api};
use super::turn::{self, Turn};
use super::{Counts, Obstacle, Requests, Source, parameters, request};
use crate::check::Detail;
use crate::contract::Contract;
use crate::input::Place;
use crate::json::Arena;
use crate::pipeline::{Damage, Visitor};
use crate::record::{Attempt, Call, Outcome};

pub struct Planner<'p> {
    contract: &'p Contract,
    requests: &'p Requests,
    max_attempts: u32,
    allowed: &'p [String],
    pub counts: Counts,
    pub damage: Damage,
    /// The request and the attempt of every result of a retry.
    pub retries: Vec<(String, u32)>,
    block: Vec<(Planned, String)>,
}

/// A turn that needs another attempt. It stands unless a later attempt turns up in the logs.
pub struct Planned {
    pub source: Source,
    pub request: String,
    pub attempt: u32,
    pub fate: Fate,
}

pub enum Fate {
    Asked(Asked),
    Unasked(Obstacle),
}

pub struct Asked {
    pub custom_id: String,
    pub api: Api,
    pub model: String,
    pub lengthened: bool,
    pub resent: bool,
    pub dropped: BTreeSet<String>,
}

impl<'p> Planner<'p> {
    pub fn new(contract: &'p Contract, requests: &'p Requests, max_attempts: u32, allowed: &'p [String]) -> Self {
        Planner {
            contract,
            requests,
            max_attempts,
            allowed,
            counts: Counts::default(),
            damage: Damage::default(),
            retries: Vec::new(),
            block: Vec::new(),
        }
    }

    /// Plans the attempt after `call`, which answers `turn` or, with none, repeats the request.
    fn plan<'a>(
        &mut self,
        place: Place<'a>,
        call: &Call<'a>,
        turn: Option<&Turn<'a>>,
        arena: &'a Arena,
    ) -> anyhow::Result<()> {
        let attempt = call.attempt(place.line, arena);
        let (fate, body) = match self.original(call, attempt.number, arena)? {
            Err(obstacle) => (Fate::Unasked(obstacle), String::new()),
            Ok((api, mut body)) => {
                let dropped = parameters::restrict(&mut body, api, self.allowed);
                turn.inspect(|turn| api.append(&mut body, turn, arena));
                let lengthened = turn.is_some_and(Turn::is_cut_off) && api.lengthen(&mut body, call.output_tokens);
                let model = body.get("model").and_then(Value::as_str).unwrap_or_default().to_owned();
                let asked = Asked {
                    custom_id: Attempt { number: attempt.number + 1, ..attempt }.custom_id(),
                    api,
                    model,
                    lengthened,
                    resent: turn.is_none(),
                    dropped,
                };
                (Fate::Asked(asked), Value::Object(body).to_string())
            }
        };
        let error = turn.and_then(Turn::error).unwrap_or("provider_error").into();
        let source = Source { file: place.file.into(), line: place.line, id: call.id.map(String::from), error };
        self.block.push((Planned { source, request: attempt.request.into(), attempt: attempt.number, fate }, body));
        Ok(())
    }

    fn original<'a>(
        &self,
        call: &Call<'a>,
        attempt: u32,
        arena: &'a Arena,
    ) -> anyhow::Result<Result<(Api, request::Body), Obstacle>> {
        if !api::LAYOUTS.contains(&call.layout) {
            return Ok(Err(Obstacle::Layout(call.layout)));
        }
        if attempt >= self.max_attempts {
            return Ok(Err(Obstacle::GivenUp));
        }
        let body = request::find(call, self.requests, arena)?;
        Ok(match body {
            Some(body) if body.contains_key("contents") => Err(Obstacle::Layout(crate::record::Layout::Gemini)),
            Some(body) if body.contains_key("model") => {
                Api::of(call.layout, &body).map(|api| (api, body)).ok_or(Obstacle::NoRequest)
            }
            _ => Err(Obstacle::NoRequest),
        })
    }
}

impl Visitor for Planner<'_> {
    type Block = Vec<(Planned, String)>;

    fn call<'a>(&mut self, place: Place<'a>, call: &Call<'a>, arena: &'a Arena) -> anyhow::Result<()> {
        if call.is_retry() {
            let attempt = call.attempt(place.line, arena);
            self.retries.push((attempt.request.into(), attempt.number));
        }
        match call.outcome {
            Outcome::Answered(answers) => {
                let contract = self.contract;
                let verdicts = answers.iter().map(|answer| contract.judge(answer, call.record, Detail::Count, arena));
                let rejected = verdicts.filter(|verdict| verdict.layer.is_some()).count() as u64;
                self.counts.responses += answers.len() as u64;
                self.counts.rejected += rejected;
                if rejected > 0 {
                    for turn in turn::rejected(call, contract, arena) {
                        self.plan(place, call, Some(&turn), arena)?;
                    }
                }
            }
            // The answer that this retry was to correct is still wanted.
            Outcome::ProviderError(_) if call.is_retry() => self.plan(place, call, None, arena)?,
            Outcome::ProviderError(_) | Outcome::NoOutput(_) => self.counts.unjudged += 1,
            Outcome::Skipped(_) => {}
        }
        Ok(())
    }

    fn unreadable(&mut self, place: Place<'_>, reason: &str) {
        self.damage.count(place, reason);
        self.counts.unjudged += 1;
    }

    fn end_block(&mut self) -> anyhow::Result<Self::Block> {
        Ok(std::mem::take(&mut self.block))
    }
}
