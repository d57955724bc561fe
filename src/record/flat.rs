//! An application's own record: the answer in one field, and what is known of the call beside it.

use jiff::Timestamp;

use super::answers::Answers;
use super::ending::Ending;
use super::failure::is_error;
use super::value::Value;
use super::{Answer, Call, Finish, Outcome, ProviderError, Reason, body, layout};
use crate::json::{Arena, Node};

/// What the name of a field says that it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Response(Claim),
    /// Of several ids or times, the lowest rank wins.
    Id(u8),
    Time(u8),
    Model,
    Finish,
    Tokens,
    Usage,
    Tool,
    ToolCalls,
    Refusal,
    Error,
    Status,
    Speaker,
}

/// How sure a name is to mean the model's output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Claim {
    /// Only if it holds a provider's body: `message` is also a line of any application's log.
    #[default]
    Body,
    /// Unless a surer field is beside it: `text` is as often the input, and `answer` the expected one.
    Likely,
    Sure,
}

#[inline(always)]
pub fn role(key: &str) -> Option<Role> {
    Some(match key {
        "response" | "output" | "completion" | "generation" | "raw_response" | "raw_output" | "llm_response"
        | "llm_output" | "model_response" | "model_output" | "response_text" | "output_text" | "completion_text"
        | "generated_text" | "response_body" | "response_json" | "responseText" | "outputText" | "rawResponse"
        | "Response" | "Output" | "Completion" | "RESPONSE" | "OUTPUT" | "COMPLETION" => Role::Response(Claim::Sure),
        "content" | "text" | "result" | "answer" | "reply" | "prediction" => Role::Response(Claim::Likely),
        "message" | "body" | "raw" | "resp" | "outputs" => Role::Response(Claim::Body),
        "id" | "ID" => Role::Id(0),
        "request_id" | "requestId" => Role::Id(1),
        "custom_id" => Role::Id(2),
        "timestamp" | "@timestamp" | "Timestamp" | "TIMESTAMP" => Role::Time(0),
        "time" | "ts" | "datetime" => Role::Time(1),
        "created_at" | "createdAt" | "created" | "start_time" | "startTime" => Role::Time(2),
        "model" | "model_name" | "model_id" | "modelId" | "Model" | "MODEL" => Role::Model,
        "finish_reason" | "stop_reason" | "finishReason" | "stopReason" | "done_reason" | "finish"
        | "FINISH_REASON" => Role::Finish,
        "output_tokens" | "completion_tokens" | "generation_token_count" => Role::Tokens,
        "usage" => Role::Usage,
        "tool" | "tool_name" => Role::Tool,
        "tool_calls" => Role::ToolCalls,
        "refusal" => Role::Refusal,
        "error" | "err" | "error_message" | "error_type" | "exception" => Role::Error,
        "status" | "status_code" | "statusCode" | "http_status" | "error_code" => Role::Status,
        "role" => Role::Speaker,
        _ => return None,
    })
}

/// What one pass over a record's members finds.
#[derive(Default)]
pub struct Flat<'a> {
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
    /// The record, if it reports an error.
    failed: Option<Node<'a>>,
    is_prompt: bool,
}

impl<'a> Flat<'a> {
    #[inline]
    pub fn scan(record: Node<'a>, arena: &'a Arena) -> Self {
        let mut flat = Flat::default();
        for (key, value) in record.members() {
            match role(key) {
                Some(Role::Response(claim)) => flat.offer(claim, key, value),
                Some(role @ (Role::Error | Role::Status)) if reports_error(role, value) => flat.failed = Some(record),
                Some(role) if !value.is_null() => flat.note(role, value, arena),
                _ => {}
            }
        }
        flat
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
    fn note(&mut self, role: Role, value: Node<'a>, arena: &'a Arena) {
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
            Role::Refusal => self.refused = is_error(value),
            Role::Speaker => self.is_prompt = matches!(value.word(), "user" | "system" | "developer" | "tool"),
            _ => {}
        }
    }

    /// Reads the field that the record's names point to.
    #[inline(always)]
    pub fn read(&self, record: Node<'a>, arena: &'a Arena) -> Call<'a> {
        let held = self.field.filter(|(_, value)| !value.is_null());
        let in_doubt = self.contested || (self.has_lesser && (held.is_none() || self.claim < Claim::Sure));
        if in_doubt && let Some(call) = self.settle(record, arena) {
            return self.around(call);
        }
        match self.field.or(self.tool_calls.map(|_| ("tool_calls", Node::NULL))) {
            Some(("content", _)) if self.is_prompt => self.around(Call::not_a_call()),
            Some((key, value)) => self.read_field(key, value, arena),
            None => self.without_response(layout::unanswered(record), arena),
        }
    }

    /// Among several fields, a provider's body is the response, and so is a value on which they all agree.
    #[cold]
    fn settle(&self, record: Node<'a>, arena: &'a Arena) -> Option<Call<'a>> {
        let mut agreed = true;
        let held = self.field.map(|(_, value)| Answer::of(value, arena).text);
        for (key, value) in record.members().filter(|(_, value)| !value.is_null()) {
            let Some(Role::Response(claim)) = role(key) else { continue };
            match body::or_answer(value, arena) {
                Ok(call) => return Some(Call { field: key, ..call }),
                Err(answer) => agreed &= claim != self.claim || Some(answer.text) == held,
            }
        }
        (self.contested && !agreed).then_some(Call::of(Outcome::NoOutput(Reason::Ambiguous)))
    }

    /// Reads `value` as the record's response: a provider's body, or the answer itself.
    /// A call is too large to be returned through several frames at every record.
    #[inline(always)]
    pub fn read_field(&self, field: &'a str, value: Node<'a>, arena: &'a Arena) -> Call<'a> {
        if self.failed.is_some() && value.is_null() && self.tool_calls.is_none() {
            return self.without_response(Outcome::NoOutput(Reason::NotLogged), arena);
        }
        let mut call = match body::or_answer(value, arena) {
            Ok(mut call) => {
                if self.ending != Ending::Unknown && call.outcome.answers().iter().all(|it| it.finish.is_none()) {
                    call.outcome = call.outcome.ended(self.ending, arena);
                }
                call
            }
            Err(answer) => Call::of(self.outcome_of(answer, arena)),
        };
        if let Some(record) = self.failed {
            call.outcome = call.outcome.despite(&errors(record), arena);
        }
        self.around(Call { field, ..call })
    }

    #[inline]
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
        if ending == Ending::Failed {
            return Outcome::ProviderError(ProviderError::BROKE_OFF);
        }
        Outcome::one(Answer { tool: self.tool, ..answer }.ended(ending), arena)
    }

    /// The call of a record that lacks the response field: its error, or else `otherwise`.
    pub fn without_response(&self, otherwise: Outcome<'a>, arena: &'a Arena) -> Call<'a> {
        self.around(Call::of(self.failed.map_or(otherwise, |record| Outcome::failure(&errors(record), arena))))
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

#[inline]
fn reports_error(role: Role, value: Node<'_>) -> bool {
    match role {
        Role::Error => is_error(value),
        Role::Status => matches!(value.count(), Some(400..600)) || matches!(value.word(), "error" | "timeout"),
        _ => false,
    }
}

/// The fields of a record that tell of its error.
#[cold]
fn errors(record: Node<'_>) -> Vec<Node<'_>> {
    let reports = |&(key, value): &(&str, Node<'_>)| role(key).is_some_and(|role| reports_error(role, value));
    record.members().filter(reports).map(|(_, value)| value).collect()
}
