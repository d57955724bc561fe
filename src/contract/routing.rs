//! Finds the route of a call, and leaves out the answers that the route does not judge, such as an agent's prose.

use anyhow::{anyhow, ensure};

use super::{Contract, Judge, Route};
use crate::json::{Arena, Node};
use crate::record::{Answer, Call, Outcome, Reason};
use crate::text::did_you_mean;

impl Contract {
    /// The call as it is to be counted, and the judge of its answers.
    ///
    /// A call that cannot be judged comes back as skipped, with the reason. There is a judge whenever there
    /// is a route, and so for any call that comes back with answers.
    #[inline]
    pub fn route<'c, 'a: 'c>(&'a self, call: &'c Call<'a>, arena: &'a Arena) -> (&'c Call<'a>, Option<Judge<'a>>) {
        match &self.routes[..] {
            [only] if only.takes_everything() => (call, Some(Judge::new(only))),
            _ => self.route_slowly(call, arena),
        }
    }

    fn route_slowly<'c, 'a: 'c>(&'a self, call: &'c Call<'a>, arena: &'a Arena) -> (&'c Call<'a>, Option<Judge<'a>>) {
        let with = |outcome| &*arena.alloc(Call { outcome, ..*call });
        if matches!(call.outcome, Outcome::Skipped(_)) {
            return (call, None);
        }
        let answers = call.outcome.answers();
        let Some(route) = self.first_route(call.record, call.model, answers, arena) else {
            return (with(Outcome::Skipped(Reason::NoRoute)), None);
        };
        let judge = match route.judge_of(call.record, answers, arena) {
            Ok(judge) => judge,
            Err(reason) => return (with(Outcome::Skipped(reason)), Some(Judge::new(route))),
        };
        let is_judged = |answer: &&Answer<'a>| !judge.is_prose(answer, arena);
        let call = match answers.iter().filter(is_judged).count() {
            judged if judged == answers.len() => call,
            0 => with(Outcome::Skipped(Reason::Prose)),
            _ => {
                let judged = bumpalo::collections::Vec::from_iter_in(answers.iter().filter(is_judged).copied(), arena);
                with(Outcome::Answered(judged.into_bump_slice()))
            }
        };
        (call, Some(judge))
    }

    /// [`Contract::route`] for an answer outside a log. With no `route`, the `when`s choose one.
    pub fn route_answer<'a>(
        &'a self,
        route: Option<&'a Route>,
        answer: &Answer<'a>,
        record: Node<'a>,
        arena: &'a Arena,
    ) -> Result<Judge<'a>, Reason> {
        let route = route.or_else(|| self.first_route(record, None, std::slice::from_ref(answer), arena));
        let judge = route.ok_or(Reason::NoRoute)?.judge_of(record, std::slice::from_ref(answer), arena)?;
        if judge.is_prose(answer, arena) { Err(Reason::Prose) } else { Ok(judge) }
    }

    /// The route that `--route` names. A contract with only one needs no name.
    pub fn named_route(&self, name: Option<&str>) -> anyhow::Result<&Route> {
        let names: Vec<_> = self.routes.iter().filter_map(Route::name).collect();
        let Some(name) = name else {
            ensure!(self.routes.len() == 1, "the contract has several routes; name one: {}", names.join(", "));
            return Ok(&self.routes[0]);
        };
        ensure!(self.is_routed(), "the contract has no routes, so none is named `{name}`");
        self.routes.iter().find(|route| route.name() == Some(name)).ok_or_else(|| {
            let hint = did_you_mean(name, names.iter().copied());
            anyhow!("the contract has no route `{name}`: {}", hint.unwrap_or(format!("it has {}", names.join(", "))))
        })
    }

    fn first_route<'a>(
        &'a self,
        record: Node<'a>,
        model: Option<&'a str>,
        answers: &[Answer<'a>],
        arena: &'a Arena,
    ) -> Option<&'a Route> {
        self.routes
            .iter()
            .find(|route| route.when.as_ref().is_none_or(|when| when.holds_for(record, model, answers, arena)))
    }
}

impl Route {
    #[inline]
    fn takes_everything(&self) -> bool {
        self.name.is_none() && self.expected.tools.is_none() && self.logged.is_none()
    }

    #[inline]
    fn judge_of<'a>(&'a self, record: Node<'a>, answers: &[Answer<'a>], arena: &'a Arena) -> Result<Judge<'a>, Reason> {
        let Some(logged) = self.logged.as_ref().filter(|_| !answers.is_empty()) else { return Ok(Judge::new(self)) };
        let schemas = logged.of(record, arena)?;
        match schemas.unusable.iter().find(|(tool, _)| answers.iter().any(|answer| answer.tool == Some(tool))) {
            Some(&(_, reason)) => Err(reason),
            None => Ok(Judge { route: self, logged: Some(schemas) }),
        }
    }
}
