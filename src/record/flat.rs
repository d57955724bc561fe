//! An application's own record: the answer in one field, and what is known of the call beside it.

use jiff::Timestamp;

use super::answers::Answers;
use super::clues::is_clients_message;
use super::ending::Ending;
use super::failure::{self, is_complaint, is_error, is_failing_status, is_pending};
use super::names::{Claim, Role};
use super::profile::{NO_PROFILE, Profile, ResponseForm};
use super::value::LoggedValue;
use super::{Answer, Call, Finish, Layout, Outcome, ProviderError, ProviderFault, Reason, Words, body, layout};
use crate::json::{Arena, Node};

/// What one pass over a record's members finds.
#[derive(Default)]
pub struct Flat<'a> {
    /// The record has no key that marks a layout, unless its log's first record has it too.
    pub is_unmarked: bool,
    /// The best claim of any field, null or not, so that a null `response` does not make `text` the answer.
    claim: Claim,
    /// A field with that claim: one that holds something, if any does.
    field: Option<(&'a str, Node<'a>)>,
    /// Another field with that claim holds something too.
    contested: bool,
    /// A field with a lesser claim may hold a body.
    has_lesser: bool,
    id: Option<(u8, &'a str)>,
    time: Option<(u8, Timestamp)>,
    model: Option<&'a str>,
    tokens: Option<u64>,
    ending: Ending,
    refused: bool,
    tool: Option<&'a str>,
    tool_calls: Option<Node<'a>>,
    reasoning: Option<Node<'a>>,
    /// Whatever tells of an error.
    pub error: &'a [Node<'a>],
    /// Something in the record says that the call went wrong, if not how.
    complains: bool,
    is_prompt: bool,
    /// The response is never taken for a provider's body.
    verbatim: bool,
}

impl<'a> Flat<'a> {
    #[inline(always)]
    pub fn new(verbatim: bool, ending: Ending) -> Self {
        Flat { verbatim, ending, ..Flat::default() }
    }

    /// Scans an object inside a record.
    pub fn of(object: Node<'a>, arena: &'a Arena) -> Self {
        let mut flat = Flat::default();
        flat.scan(object, &NO_PROFILE, arena);
        flat
    }

    /// Reads an object inside a record as a record of its own.
    pub fn read_inner(object: Node<'a>, arena: &'a Arena) -> Call<'a> {
        Flat::of(object, arena).read(object, &NO_PROFILE, arena)
    }

    /// Adds what `record` says to what is known.
    #[inline]
    pub fn scan(&mut self, record: Node<'a>, profile: &Profile, arena: &'a Arena) {
        self.is_unmarked = true;
        for (position, (key, value)) in record.members().enumerate() {
            let role = profile.usual_role(position, key).unwrap_or_else(|| {
                self.is_unmarked &= !layout::is_mark(key);
                profile.role(key)
            });
            match role {
                Some(Role::Response(claim)) => self.offer(claim, key, value.unless_nan()),
                Some(role) if !value.is_null() => self.note(role, key, value, arena),
                _ => {}
            }
        }
        if self.complains {
            self.add_notes(record, arena);
        }
    }

    /// Unless the record has an answer, adds what it says of its failure in a log line's message or the like.
    #[cold]
    fn add_notes(&mut self, record: Node<'a>, arena: &'a Arena) {
        let notes: Vec<_> = match self.field.filter(|(_, value)| !value.is_blank()) {
            None if self.error.is_empty() && is_pending(record.either("status", "state")) => {
                return self.ending = self.ending.or_else(|| Ending::Paused);
            }
            None => failure::notes(record, arena).collect(),
            Some((_, value)) if value.str_in(arena).is_some_and(is_clients_message) => vec![value],
            Some(_) => return,
        };
        let clues = [self.error, &notes].concat();
        // If the model wrote tokens or finished, a bare `failed` is the application's verdict on them.
        let is_bare = |clue: &Node<'_>| {
            ["", "failed", "false"].iter().any(|word| clue.source().eq_ignore_ascii_case(word)) && !clue.is_object()
        };
        let has_answered = self.tokens > Some(0) || matches!(self.ending, Ending::Finished(_));
        let is_verdict = self.field.is_some() && has_answered && clues.iter().all(is_bare);
        self.error = if is_verdict { &[] } else { arena.alloc_slice_copy(&clues) };
    }

    #[inline]
    fn offer(&mut self, claim: Claim, key: &'a str, value: Node<'a>) {
        match self.field {
            _ if claim == Claim::Body || claim < self.claim => self.has_lesser |= !value.is_null(),
            Some((_, held)) if claim > self.claim => {
                self.has_lesser |= !held.is_null();
                (self.claim, self.field, self.contested) = (claim, Some((key, value)), false);
            }
            Some(_) if value.is_null() => {}
            Some((name, held)) if name != key && !held.is_null() => self.contested = true,
            _ => (self.claim, self.field) = (claim, Some((key, value))),
        }
    }

    #[inline]
    fn note(&mut self, role: Role, key: &'a str, value: Node<'a>, arena: &'a Arena) {
        match role {
            Role::Id(rank) if self.id.is_none_or(|(held, _)| rank < held) => {
                self.id = value.label(arena).map(|id| (rank, id)).or(self.id);
            }
            Role::Time(rank) if self.time.is_none_or(|(held, _)| rank < held) => {
                self.time = value.time(arena).map(|time| (rank, time)).or(self.time);
            }
            Role::Model => self.model = self.model.or_else(|| value.label(arena)),
            Role::Finish => self.ending = self.ending.or_else(|| Ending::of(value)),
            Role::Tokens => self.tokens = value.count().or(self.tokens),
            Role::Usage => self.tokens = self.tokens.or_else(|| layout::output_tokens(value, arena)),
            Role::Tool => self.tool = value.label(arena),
            Role::ToolCalls if !value.is_blank() => self.tool_calls = Some(value),
            Role::Reasoning => self.reasoning = Some(value),
            Role::Refusal => self.refused |= is_error(value),
            Role::Error if is_error(value) => self.add_error(key, value, arena),
            Role::Status if is_failing_status(value) => self.add_error("", value, arena),
            Role::Status => self.complains |= is_pending(value),
            Role::Speaker => {
                self.is_prompt |= is_prompt(key, value.word());
                self.complains |= is_complaint(value);
            }
            _ => {}
        }
    }

    /// A name such as `parse_error` is a clue too.
    #[cold]
    pub fn add_error(&mut self, key: &'a str, value: Node<'a>, arena: &'a Arena) {
        let mut clues = [self.error, &[value, Node::string(key, arena)]].concat();
        // A class or a code is surer than a message, which may quote anything.
        clues.sort_by_key(|clue| clue.word().contains(' '));
        (self.error, self.complains) = (arena.alloc_slice_copy(&clues), true);
    }

    /// Whether some field may hold a response.
    pub fn has_field(&self) -> bool {
        self.field.is_some() || self.has_lesser || self.tool_calls.is_some()
    }

    /// Whether no field that may hold a response holds anything.
    pub fn is_empty(&self) -> bool {
        self.field.is_none_or(|(_, value)| value.is_null()) && self.tool_calls.is_none()
    }

    /// Reads the field that the record's names point to.
    #[inline(always)]
    pub fn read(&self, record: Node<'a>, profile: &Profile, arena: &'a Arena) -> Call<'a> {
        let held = self.field.filter(|(_, value)| !value.is_null());
        let in_doubt = self.contested || (self.has_lesser && (held.is_none() || self.claim < Claim::Sure));
        if in_doubt && let Some(call) = self.settle(record, profile, arena) {
            return self.around(call);
        }
        match self.field.or(self.tool_calls.map(|_| ("tool_calls", Node::NULL))) {
            Some(("content" | "text", _)) if self.is_prompt => self.around(Call::not_a_call()),
            // Beside a call that never got through, `text` is the input and `answer` the expected one.
            Some(_) if self.claim < Claim::Sure && self.never_got_through(arena) => {
                self.without_response(Outcome::NoOutput(Reason::NotLogged), arena)
            }
            _ if held.is_none()
                && self.tool_calls.is_none()
                && self.error.is_empty()
                && !self.was_stopped()
                && let Some(error) = failure::nested(record, arena) =>
            {
                self.around(Call::of(Outcome::failure(&[error], arena)))
            }
            Some((key, value)) if !(value.is_null() && self.is_other_line(record)) => {
                self.read_field(key, value, profile, arena)
            }
            _ => self.without_response(self.unanswered(record), arena),
        }
    }

    /// Whether a row is a logger's line about something else. A table gives every line a null response.
    #[cold]
    pub fn is_other_line(&self, row: Node<'a>) -> bool {
        let ended =
            self.ending != Ending::Unknown || self.refused || self.tokens.is_some() || self.tool_calls.is_some();
        let names_call = (self.id.is_some() || self.model.is_some()) && !self.complains;
        row.source().is_empty() && !failure::level(row).is_null() && !ended && !names_call && self.error.is_empty()
    }

    fn never_got_through(&self, arena: &'a Arena) -> bool {
        !self.error.is_empty()
            && self.ending == Ending::Unknown
            && matches!(Outcome::failure(self.error, arena), Outcome::ProviderError(error)
                if error.status.is_some_and(|status| status != 422) || matches!(error.kind, ProviderFault::Throttling | ProviderFault::Server))
    }

    /// Among several fields, a provider's body is the response, and so is a value on which they all agree.
    #[cold]
    fn settle(&self, record: Node<'a>, profile: &Profile, arena: &'a Arena) -> Option<Call<'a>> {
        let mut agreed = true;
        let held = self.field.map(|(_, value)| Answer::of(value, arena).text);
        for (key, value) in record.members().filter(|(_, value)| !value.unless_nan().is_null()) {
            let Some(Role::Response(claim)) = profile.role(key) else { continue };
            match body::or_answer(value, arena) {
                // A body that the logger spoilt is no rival to the answer beside it.
                Ok(Call { outcome: Outcome::NoOutput(_), .. }) if claim < self.claim => {}
                Ok(call) => return Some(self.read_body(key, call, arena)),
                Err(answer) => agreed &= claim != self.claim || Some(answer.text) == held,
            }
        }
        (self.contested && !agreed).then_some(Call::of(Outcome::NoOutput(Reason::Ambiguous)))
    }

    /// Reads `value` as the record's response: a provider's body, or the answer itself.
    /// A call is too large to be returned through several frames at every record.
    #[inline(always)]
    pub fn read_field(&self, field: &'a str, value: Node<'a>, profile: &Profile, arena: &'a Arena) -> Call<'a> {
        if !self.error.is_empty() && value.is_null() && self.tool_calls.is_none() && !self.was_stopped() {
            return self.without_response(Outcome::NoOutput(Reason::NotLogged), arena);
        }
        let text = value.str_in(arena);
        let body = if self.verbatim { None } else { body::find(value, text, profile.form, arena) };
        if let Some(body) = body.filter(|body| !self.is_lookalike(body, value, profile, arena)) {
            return self.around(self.read_body(field, body, arena));
        }
        if profile.form == ResponseForm::Bodies
            && let Some(failure) = self.error_body(value, arena)
        {
            return self.around(Call::of(failure));
        }
        let answer = Answer::of_decoded(value, text, arena);
        let mut outcome = self.outcome_of(answer, arena);
        if !self.error.is_empty() {
            outcome = self.refused_outright(answer, arena).unwrap_or_else(|| outcome.despite(self.error, arena));
        }
        self.around(Call { field, ..Call::of(outcome) })
    }

    fn read_body(&self, field: &'a str, mut body: Call<'a>, arena: &'a Arena) -> Call<'a> {
        if self.ending != Ending::Unknown && body.outcome.answers().iter().all(|it| it.finish.is_none()) {
            body.outcome = body.outcome.ended(self.ending, arena);
        }
        if !self.error.is_empty() {
            body.outcome = body.outcome.despite(self.error, arena);
        }
        Call { field, ..body }
    }

    /// The failure, if the text beside an error is the server's page or the client's message, and no answer.
    #[cold]
    fn refused_outright(&self, answer: Answer<'a>, arena: &'a Arena) -> Option<Outcome<'a>> {
        let text = answer.text.unwrap_or_default();
        let is_page = ["<html", "<!DOCTYPE", "<!doctype"].iter().any(|tag| text.starts_with(tag));
        let status = self.error.iter().find_map(|clue| clue.count());
        // No application answers a model's fault with such a status.
        let is_sure =
            status.is_some_and(|status| is_page || matches!(status, 401 | 403 | 404 | 408 | 429 | 503 | 504 | 529));
        if self.ending != Ending::Unknown || (!is_sure && (text.is_empty() || text.contains(['{', '[']))) {
            return None;
        }
        let failure = Outcome::failure(self.error, arena);
        let is_providers = matches!(failure, Outcome::ProviderError(ProviderError { kind, status })
            if kind != ProviderFault::Unknown && !matches!(status, Some(400 | 422 | 500 | 502)));
        (is_sure || is_providers || is_clients_message(text)).then_some(failure)
    }

    /// In a field that holds bodies, what is no body is the provider's error, in whatever shape, if one is reported.
    #[cold]
    fn error_body(&self, value: Node<'a>, arena: &'a Arena) -> Option<Outcome<'a>> {
        let inner = Flat::of(value.decoded(arena), arena);
        // A conversation ends with the user's turn if the call failed.
        if inner.is_prompt {
            return Some(self.without_response(Outcome::NoOutput(Reason::NotLogged), arena).outcome);
        }
        let failure = Outcome::failure(&[self.error, inner.error, &[value]].concat(), arena);
        // The application's error may as well be about a text that it logged in place of the body.
        let is_reported = !inner.error.is_empty() || (!self.error.is_empty() && failure.answers().is_empty());
        (is_reported && self.ending == Ending::Unknown).then_some(failure)
    }

    /// Whether the record says that the model was cut off, refused or was filtered.
    #[inline]
    fn was_stopped(&self) -> bool {
        self.refused || matches!(self.ending, Ending::Finished(Finish::Length | Finish::Refusal | Finish::Filter))
    }

    /// Whether what reads as an error body or a message is the answer of a model that finished.
    fn is_lookalike(&self, body: &Call<'a>, value: Node<'a>, profile: &Profile, arena: &'a Arena) -> bool {
        matches!(self.ending, Ending::Finished(_))
            && match body.outcome {
                Outcome::ProviderError(_) => body.layout == Layout::Flat,
                Outcome::Answered([said]) if body.layout == Layout::Message && profile.form != ResponseForm::Bodies => {
                    let message = value.decoded(arena);
                    let is_bare = message.len() == 2 && message.at("content").is_string();
                    let may_be_body =
                        profile.form == ResponseForm::Unknown && said.text.is_some_and(|text| text.contains('{'));
                    is_bare && value.is_string() && !may_be_body
                }
                _ => false,
            }
    }

    #[inline(always)]
    fn outcome_of(&self, answer: Answer<'a>, arena: &'a Arena) -> Outcome<'a> {
        let ending = if self.refused { Ending::Finished(Finish::Refusal) } else { self.ending };
        // Beside an answer, a list of calls may be no more than the steps that led to it.
        if let Some(calls) = self.tool_calls
            && (answer.text.is_none_or(str::is_empty) || ending == Ending::Finished(Finish::Tool))
        {
            let mut answers = Answers::new(arena);
            layout::tool_calls(calls, &mut answers);
            if answers.has_calls() {
                return answers.end(ending);
            }
        }
        match ending {
            Ending::Failed if self.error.is_empty() => Outcome::ProviderError(ProviderError::BROKE_OFF),
            Ending::Failed => Outcome::failure(self.error, arena),
            Ending::Paused => Outcome::Skipped(Reason::Unfinished),
            _ => Outcome::one(Answer { tool: self.tool, ..answer }.ended(ending).after(self.reasoning, arena), arena),
        }
    }

    /// What to make of a record in which nothing holds a response.
    fn unanswered(&self, record: Node<'a>) -> Outcome<'a> {
        let said = record.either("message", "msg").or_else(|| record.at("event")).word();
        let tells_of_a_call = self.complains || self.id.is_some() || self.model.is_some() || self.tokens.is_some();
        if (said.is_empty() && !record.is_empty())
            || said.contains('{')
            || tells_of_a_call
            || self.ending != Ending::Unknown
        {
            layout::unanswered(record)
        } else {
            Outcome::Skipped(Reason::NotACall)
        }
    }

    /// The outcome of a record that has nothing where the response should be, as a refusal may not.
    pub fn silence(&self, reason: Reason, arena: &'a Arena) -> Outcome<'a> {
        if self.was_stopped() || self.tool_calls.is_some() {
            self.outcome_of(Answer::default(), arena)
        } else {
            Outcome::NoOutput(reason)
        }
    }

    /// The call of a record that lacks the response field: its error, or else `otherwise`.
    pub fn without_response(&self, otherwise: Outcome<'a>, arena: &'a Arena) -> Call<'a> {
        self.around(Call::of(if self.error.is_empty() { otherwise } else { Outcome::failure(self.error, arena) }))
    }

    /// The record's own id, model, time and tokens win, so that failed calls group with the others.
    #[inline(always)]
    fn around(&self, inner: Call<'a>) -> Call<'a> {
        Call {
            id: self.id.map(|(_, id)| id).or(inner.id),
            model: self.model.or(inner.model),
            time: self.time.map(|(_, time)| time).or(inner.time),
            output_tokens: self.tokens.or(inner.output_tokens),
            ..inner
        }
    }

    /// Fills what a layout left unknown from the fields that an application added to it.
    pub fn complete(&self, call: Call<'a>) -> Call<'a> {
        Call {
            id: call.id.or(self.id.map(|(_, id)| id)),
            model: call.model.or(self.model),
            time: call.time.or(self.time.map(|(_, time)| time)),
            output_tokens: call.output_tokens.or(self.tokens),
            ..call
        }
    }
}

/// Whether a field such as `role` or `event` says that the record is what was sent to the model.
fn is_prompt(key: &str, value: &str) -> bool {
    match key {
        "role" => matches!(value, "user" | "system" | "developer" | "tool"),
        "event" => Words(value).ends_in("request prompt input"),
        _ => matches!(value, "request" | "prompt" | "input"),
    }
}
