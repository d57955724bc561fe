//! What a logger does to every call, as the survey found, and how to undo it.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use super::answers::Answers;
use super::ending::Ending;
use super::failure::is_complaint;
use super::flat::Flat;
use super::names::{self, Hint};
use super::profile::NO_PROFILE;
use super::value::LoggedValue;
use super::{Answer, Call, Layout, Outcome, ProviderError, ProviderFault, Reason};
use crate::json::{self, Arena, Node};

pub use super::failure::{is_failing_word, level};

#[derive(Clone, Debug, Default)]
pub struct Habits {
    pub wrapper: Option<Wrapper>,
    pub otel_output: OtelOutput,
    /// The logger cuts texts to this many characters.
    pub cut_at: Option<usize>,
    /// If it cuts them, it is to no fewer characters than this.
    pub least_cut: usize,
    pub app_errors: AppErrors,
    /// The log holds values that the application parsed, so an answer that it refused is only an error there.
    pub keeps_parsed: bool,
}

/// What an application's error stands for, in a record that has no answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum AppErrors {
    /// An answer that is not logged.
    #[default]
    Answers,
    /// A second record of a call that is logged with its answer.
    Repeats,
    /// On a logger's line, either.
    Unknown,
}

/// What an application puts around each answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Wrapper {
    /// An object, with the answer under this key.
    Key(String),
    Encoded(Encoding),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// A list of samples.
    List,
    /// A list of the pieces of one streamed text.
    Pieces,
    /// A second encoding as a JSON string.
    Quotes,
    Base64,
}

impl Encoding {
    pub fn name(self) -> &'static str {
        ["list", "pieces", "quoted", "base64"][self as usize]
    }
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
    #[inline(always)]
    pub(super) fn unwrap<'a>(&self, call: &mut Call<'a>, arena: &'a Arena) {
        if let Some(wrapper) = &self.wrapper {
            unwrap(call, wrapper, arena);
        }
    }

    /// Sets aside a call that the logger has spoilt, or tells of in another record.
    #[inline(always)]
    pub(super) fn apply<'a>(&self, call: &mut Call<'a>, arena: &'a Arena) {
        match call.outcome {
            Outcome::Answered(answers) if answers.iter().any(|it| it.is_cut_by_logger(self, arena)) => {
                call.outcome = Outcome::NoOutput(Reason::Redacted);
            }
            _ if call.logs_answer() && call.layout != Layout::OtelEvents => {}
            _ => call.outcome = self.outcome_of(call, arena),
        }
    }

    #[inline(never)]
    fn outcome_of<'a>(&self, call: &Call<'a>, arena: &'a Arena) -> Outcome<'a> {
        const UNEXPLAINED: Outcome<'_> = Outcome::NoOutput(Reason::Unexplained);
        match (call.outcome, call.layout, self.otel_output) {
            (_, Layout::OtelEvents, OtelOutput::Spans) => Outcome::Skipped(Reason::LogEvent),
            (outcome, Layout::OtelEvents, OtelOutput::Unknown) if outcome.text().is_none() => {
                Outcome::Skipped(Reason::LogEvent)
            }
            (Outcome::NoOutput(Reason::NotLogged), Layout::OtelGenai, OtelOutput::Events) => {
                Outcome::Skipped(Reason::Repeated)
            }
            _ if call.is_app_error() => match self.app_errors {
                AppErrors::Repeats => Outcome::Skipped(Reason::Repeated),
                _ if is_parse_hook(call.record) => Outcome::Skipped(Reason::Repeated),
                AppErrors::Unknown if is_complaint(level(call.record)) => UNEXPLAINED,
                _ => call.outcome,
            },
            (Outcome::ProviderError(ProviderError { kind: ProviderFault::Unknown, .. }), Layout::Flat, _)
                if self.keeps_parsed =>
            {
                UNEXPLAINED
            }
            (Outcome::NoOutput(Reason::NoField | Reason::NotAtPath), ..)
                if self.keeps_parsed && may_be_failure(call.record, arena) =>
            {
                UNEXPLAINED
            }
            _ => call.outcome,
        }
    }
}

/// Whether a record with no response is a logger's error line, or keeps a text that may be the answer that failed.
fn may_be_failure<'a>(record: Node<'a>, arena: &'a Arena) -> bool {
    let is_json = |value: Node<'a>| value.str_in(arena).is_some_and(|text| text.contains("{\""));
    let level = level(record);
    (is_complaint(level) && !level.word().to_ascii_lowercase().starts_with("warn") && level.count() != Some(40))
        || record
            .members()
            .any(|(key, value)| is_json(value) && !matches!(names::hint(key), Hint::Given | Hint::Container))
}

/// The text that `text` is the Base64 of, in either alphabet, and broken into lines or not.
pub fn from_base64(text: &str) -> Option<String> {
    let digits = text.trim_end_matches(['=', '\r', '\n']).replace(['\r', '\n'], "").replace('-', "+").replace('_', "/");
    String::from_utf8(STANDARD_NO_PAD.decode(digits).ok()?).ok()
}

/// Takes an answer out of what the application put around it.
fn unwrap<'a>(call: &mut Call<'a>, wrapper: &Wrapper, arena: &'a Arena) {
    use Encoding::{Base64, List, Pieces, Quotes};
    let [outer @ Answer { text: Some(text), tool: None, .. }] = *call.outcome.answers() else { return };
    let value = match wrapper {
        Wrapper::Encoded(Base64) => from_base64(text).map(|text| Node::string(arena.alloc_str(&text), arena)),
        _ => json::parse_lenient(text, arena).ok(),
    };
    let Some(value) = value else { return };
    let is_texts = value.head().is_string() && value.elements().all(Node::is_string);
    let outcome = match wrapper {
        Wrapper::Encoded(List) if is_texts => {
            let answers: Vec<_> = value.elements().map(|sample| Answer::of(sample, arena)).collect();
            Outcome::Answered(arena.alloc_slice_copy(&answers))
        }
        Wrapper::Encoded(Pieces) if is_texts => {
            let mut answers = Answers::new(arena);
            value.elements().for_each(|piece| answers.text(piece));
            answers.end(Ending::Unknown)
        }
        Wrapper::Encoded(Quotes | Base64) if value.is_string() => {
            let inner = Flat::of(call.record, arena).read_field("", value, &NO_PROFILE, arena);
            (call.model, call.output_tokens) = (call.model.or(inner.model), call.output_tokens.or(inner.output_tokens));
            inner.outcome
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
        _ => return,
    };
    call.encoding = if let Wrapper::Encoded(encoding) = wrapper { Some(*encoding) } else { None };
    call.outcome = outcome.map(arena, |answer| Answer { finish: answer.finish.or(outer.finish), ..answer });
}

/// Instructor's hook for a parse error follows the one for the response.
fn is_parse_hook(record: Node<'_>) -> bool {
    record.members().any(|(_, value)| matches!(value.word(), "parse:error" | "completion:last_attempt"))
}
