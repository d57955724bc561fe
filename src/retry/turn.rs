//! What a model said in one turn, judged.

use serde_json::Value;

use crate::check::{self, Cause, Detail, Kind};
use crate::contract::{Contract, Judge};
use crate::json::{Arena, Node};
use crate::path::FieldPath;
use crate::record::{self, Answer, Call, Finish, LoggedValue as _, Outcome};

/// One choice of a call: a text, or some tool calls.
pub struct JudgedTurn<'a> {
    /// The message or body that holds the answers, as it was logged; null if the log has only their text.
    pub message: Node<'a>,
    pub answers: Vec<Judged<'a>>,
}

pub struct Judged<'a> {
    pub answer: Answer<'a>,
    /// The first error, if the answer is rejected.
    pub error: Option<Cause<'a>>,
    /// What the model is told of it.
    pub feedback: String,
}

/// The turns of a call that have a rejected answer.
pub fn rejected<'a>(call: &Call<'a>, contract: &'a Contract, arena: &'a Arena) -> Vec<JudgedTurn<'a>> {
    // A route leaves out the choices that are prose.
    let turn = |message, outcome| {
        let choice = Call { outcome, ..*call };
        let (choice, judge) = contract.route(&choice, arena);
        let judged =
            |judge| choice.outcome.answers().iter().map(|answer| Judged::new(answer, call, &judge, arena)).collect();
        JudgedTurn { message, answers: judge.map_or(Vec::new(), judged) }
    };
    let body = body(call, arena);
    let choices = body.at("choices").decoded(arena).or_else(|| body);
    let answers = call.outcome.answers();
    let mut turns: Vec<_> = if answers.len() > 1 && choices.len() > 1 && choices.head().at("message").is_object() {
        choices.elements().map(|choice| turn(choice.at("message"), record::read_choices([choice], arena))).collect()
    } else if answers.len() > 1 && answers.iter().all(|answer| answer.tool.is_none()) {
        answers.chunks(1).map(|text| turn(Node::NULL, Outcome::Answered(text))).collect()
    } else {
        let message = [choices.head().at("message"), body.at("message")].into_iter().find(|it| it.is_object());
        vec![turn(message.unwrap_or(body), call.outcome)]
    };
    turns.retain(|turn| turn.error().is_some());
    turns
}

fn body<'a>(call: &Call<'a>, arena: &'a Arena) -> Node<'a> {
    if call.layout == record::Layout::Flat {
        return call.own_record();
    }
    let found = call.field.parse::<FieldPath>().ok().and_then(|path| path.find(call.own_record(), arena));
    let held = found.unwrap_or(Node::NULL).decoded(arena);
    if held.at("status_code").is_null() { held } else { held.at("body").decoded(arena) }
}

impl<'a> JudgedTurn<'a> {
    pub fn error(&self) -> Option<&'a str> {
        self.answers.iter().find_map(|judged| judged.error).map(Cause::name)
    }

    /// Whether a token limit ended it, and not in a loop. Without a finish reason, text that breaks off shows so.
    pub fn needs_more_tokens(&self) -> bool {
        self.answers.iter().any(|judged| match (judged.answer.finish, judged.error) {
            (_, Some(Cause::Kind(Kind::Repetition | Kind::TooDeep | Kind::TooLarge))) => false,
            (Some(finish), _) => finish == Finish::Length,
            (None, error) => error == Some(Cause::Kind(Kind::Truncated)),
        })
    }

    /// The one answer of a turn that calls no tool.
    pub fn text(&self) -> Option<&Judged<'a>> {
        self.answers.first().filter(|judged| judged.answer.tool.is_none())
    }

    /// Each tool call with its id, and the logged value that it came from if `logged` has one for each.
    pub fn calls(&self, logged: Vec<Node<'a>>, id_key: &str) -> Vec<(Value, Node<'a>, &Judged<'a>)> {
        let logged = if logged.len() == self.answers.len() { logged } else { vec![Node::NULL; self.answers.len()] };
        let calls = logged.into_iter().zip(&self.answers).enumerate().map(|(nth, (logged, judged))| {
            let id = logged.at(id_key).as_str().filter(|id| !id.is_empty());
            // An id that the log lacks is made from the text, so that it differs from those of earlier turns.
            let made = || format!("call_{nth}_{:x}", twox_hash::XxHash3_64::oneshot(judged.text().as_bytes()));
            (id.map_or_else(|| made().into(), Value::from), logged, judged)
        });
        calls.collect()
    }
}

impl<'a> Judged<'a> {
    fn new(answer: &Answer<'a>, call: &Call<'a>, judge: &Judge<'a>, arena: &'a Arena) -> Self {
        let verdict = judge.judge(answer, call.record, Detail::Full, arena);
        let error = verdict.findings.first().map(|finding| finding.error);
        let feedback = match error {
            Some(_) => check::feedback(answer, &verdict),
            // Every call of a turn must have its result.
            None => "This call was accepted. Do not repeat it.".into(),
        };
        Judged { answer: *answer, error, feedback }
    }

    pub fn text(&self) -> &'a str {
        self.answer.text.unwrap_or_default()
    }
}
