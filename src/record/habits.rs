//! What a logger does to every call, as the survey found, and how to undo it.

use super::answers::Answers;
use super::ending::Ending;
use super::flat::Flat;
use super::profile::NO_PROFILE;
use super::value::Value;
use super::{Answer, Call, Layout, Outcome, Reason};
use crate::json::{self, Arena, Node};

#[derive(Clone, Debug, Default)]
pub struct Habits {
    pub wrapper: Option<Wrapper>,
    pub otel_output: OtelOutput,
    /// The logger cuts texts to this many characters.
    pub cut_at: Option<usize>,
    /// Of those at the log's head, in characters.
    pub longest_answer: usize,
    /// An application's error with no answer is a second record of a call that is logged with it.
    pub app_errors_repeat: bool,
}

/// What an application puts around each answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Wrapper {
    /// An object, with the answer under this key.
    Key(String),
    /// A list of samples.
    List,
    /// A list of the pieces of one streamed text.
    Pieces,
}

/// Where an OpenTelemetry log keeps what the model said.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OtelOutput {
    #[default]
    Unknown,
    Spans,
    Events,
}

impl Habits {
    pub(super) const NONE: Habits = Habits {
        wrapper: None,
        otel_output: OtelOutput::Unknown,
        cut_at: None,
        longest_answer: 0,
        app_errors_repeat: false,
    };

    #[inline(always)]
    pub(super) fn unwrap<'a>(&self, call: &mut Call<'a>, arena: &'a Arena) {
        if let Some(wrapper) = &self.wrapper {
            unwrap(call, wrapper, arena);
        }
    }

    /// Sets aside a call that the logger has spoilt, or tells of in another record.
    #[inline(always)]
    pub(super) fn apply<'a>(&self, call: &mut Call<'a>, arena: &'a Arena) {
        call.outcome = match (call.outcome, call.layout, self.otel_output) {
            (_, Layout::OtelEvents, OtelOutput::Spans) => Outcome::Skipped(Reason::LogEvent),
            (outcome, Layout::OtelEvents, OtelOutput::Unknown) if outcome.text().is_none() => {
                Outcome::Skipped(Reason::LogEvent)
            }
            (Outcome::NoOutput(Reason::NotLogged), Layout::OtelGenai, OtelOutput::Events) => {
                Outcome::Skipped(Reason::Repeated)
            }
            (Outcome::Answered(answers), ..) if answers.iter().any(|it| it.is_cut_by_logger(self, arena)) => {
                Outcome::NoOutput(Reason::Redacted)
            }
            // Instructor's hook for a parse error follows the one for the response.
            (Outcome::Answered(_), Layout::Flat, _)
                if call.field == "$" && (self.app_errors_repeat || is_parse_hook(call.record)) =>
            {
                Outcome::Skipped(Reason::Repeated)
            }
            _ => return,
        };
    }
}

/// Takes an answer out of what the application put around it.
fn unwrap<'a>(call: &mut Call<'a>, wrapper: &Wrapper, arena: &'a Arena) {
    let [outer @ Answer { text: Some(text), tool: None, .. }] = *call.outcome.answers() else { return };
    let Ok(value) = json::parse_lenient(text, arena) else { return };
    let is_texts = value.head().is_string() && value.elements().all(Node::is_string);
    let outcome = match wrapper {
        Wrapper::List | Wrapper::Pieces if !is_texts => return,
        Wrapper::List => {
            let answers: Vec<_> = value.elements().map(|sample| Answer::of(sample, arena)).collect();
            Outcome::Answered(arena.alloc_slice_copy(&answers))
        }
        Wrapper::Pieces => {
            let mut answers = Answers::new(arena);
            value.elements().for_each(|piece| answers.text(piece));
            answers.end(Ending::Unknown)
        }
        Wrapper::Key(key) => {
            let mut flat = Flat::of(call.record, arena);
            flat.scan(value, &NO_PROFILE, arena);
            match value.get(key) {
                Some(inner) => {
                    call.field = bumpalo::format!(in arena, "{}.{}", call.field, key).into_bump_str();
                    flat.read_field("", inner, &NO_PROFILE, arena).outcome
                }
                None => flat.without_response(call.outcome, arena).outcome,
            }
        }
    };
    call.outcome = outcome.map(arena, |answer| Answer { finish: answer.finish.or(outer.finish), ..answer });
}

#[cold]
fn is_parse_hook(record: Node<'_>) -> bool {
    record.members().any(|(_, value)| matches!(value.word(), "parse:error" | "completion:last_attempt"))
}
