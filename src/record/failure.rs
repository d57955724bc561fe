//! Errors in a log, some of which are the model's doing.

use super::clues::{Clues, Sign, is_clients_message};
use super::ending::Ending;
use super::names::{self, Hint};
use super::value::LoggedValue;
use super::{Answer, AppError, Origin, Outcome, ProviderError, ProviderFault};
use crate::json::{self, Arena, Node};

/// Whether a field named like `error` reports one. A table writes its gaps as words.
pub fn is_error(value: Node<'_>) -> bool {
    !value.is_blank()
        && !matches!(
            value.source(),
            "false" | "False" | "FALSE" | "0" | "null" | "NULL" | "None" | "NaN" | "nan" | "[]" | "{}"
        )
}

/// Whether a field such as `status` or `success` reports a failure.
#[inline]
pub fn is_failing_status(status: Node<'_>) -> bool {
    matches!(status.count(), Some(400..600))
        || matches!(status.source(), "false" | "False" | "FALSE")
        || is_failing_word(status.word())
}

/// Whether a status says that the call has not been made, or not yet.
#[inline]
pub fn is_pending(status: Node<'_>) -> bool {
    let words = ["pending", "queued", "running", "started", "in_progress", "skipped", "cancelled", "canceled"];
    words.iter().any(|word| status.word().eq_ignore_ascii_case(word))
}

/// An error that a record keeps under `metadata` or the like.
#[cold]
pub fn nested<'a>(record: Node<'a>, arena: &'a Arena) -> Option<Node<'a>> {
    let objects = record.members().filter(|(_, value)| value.is_object() || value.word().starts_with('{'));
    let holders = objects.filter(|(key, _)| *key != "attributes" && names::hint(key) == Hint::Container);
    holders.map(|(_, holder)| holder.decoded(arena).either("error", "exception")).find(|error| is_error(*error))
}

/// Whether a status, a level or an event's name tells of a failure, as `FAILED` and `parse_error` do.
#[inline]
pub fn is_failing_word(word: &str) -> bool {
    let ends_in = |end: &str| {
        word.len().checked_sub(end.len()).is_some_and(|at| word.as_bytes()[at..].eq_ignore_ascii_case(end.as_bytes()))
    };
    word.len() > 3
        && (["error", "failed", "failure", "exception", "timeout", "rate_limit", "rate_limited", "throttled"]
            .into_iter()
            .any(ends_in)
            || word.starts_with("invalid_"))
}

/// Whether a log line's level or event says that something went wrong. Pino and Bunyan number their levels.
#[inline]
pub fn is_complaint(kind: Node<'_>) -> bool {
    let is_level = |level: &str| kind.word().eq_ignore_ascii_case(level);
    matches!(kind.number_text().unwrap_or(kind.word()), "40" | "50" | "60")
        || ["warn", "warning", "critical", "fatal"].into_iter().any(is_level)
        || is_failing_word(kind.word())
}

/// The level of a logger's line; null for any other record.
pub fn level(record: Node<'_>) -> Node<'_> {
    record.either("level", "levelname").or_else(|| record.at("severity"))
}

/// Where a logger's line has its message. In any other record these may be the user's words.
pub const MESSAGES: [&str; 3] = ["message", "msg", "event"];
pub const CAUSES: [&str; 4] = ["stack", "reason", "detail", "details"];

/// The causes that a record of a failure gives outside any error field. They may be about anything, so only those
/// count that tell of an answer or of a call to a provider.
#[cold]
pub fn notes<'a>(record: Node<'a>, arena: &'a Arena) -> impl Iterator<Item = Node<'a>> {
    let messages = MESSAGES.iter().filter(move |_| !level(record).is_null());
    messages.chain(&CAUSES).filter_map(move |key| record.get(key)).filter(move |note| {
        note.str_in(arena).is_some_and(is_clients_message)
            || matches!(Clues::of(&[*note], arena).first, Some(Sign::App(_) | Sign::Ended(_)))
    })
}

impl<'a> Outcome<'a> {
    /// The outcome of a call that has `error` logged beside it. What the model said wins, since
    /// applications log their own validation error beside the answer that failed it.
    #[cold]
    pub(super) fn despite(self, error: &[Node<'a>], arena: &'a Arena) -> Self {
        let spoke =
            |it: &Answer<'_>| it.text.is_some_and(|text| !text.is_empty()) || it.finish.is_some() || it.malformed;
        if self.answers().iter().any(spoke) {
            // No value can have been parsed from a text that did not parse: it is the application's default.
            let is_value =
                matches!(self.answers(), [Answer { origin, tool: None, finish: None, .. }] if *origin != Origin::Text);
            if !is_value || Clues::of(error, arena).first != Some(Sign::App(AppError::Parsing)) {
                return self;
            }
            return Outcome::failure(error, arena);
        }
        // Beside an error, an empty string is a logger's zero value, unless the error came of trying to parse it.
        match (self.answers(), Outcome::failure(error, arena)) {
            ([Answer { text: Some(_), .. }, ..], Outcome::Answered([Answer { app_error: Some(_), .. }])) => self,
            (_, failure) => failure,
        }
    }

    /// A provider error, unless it tells of an answer that the provider, its client or the application threw away.
    /// `error` is whatever the log keeps of it: statuses, classes, messages and bodies.
    #[cold]
    pub(super) fn failure(error: &[Node<'a>], arena: &'a Arena) -> Self {
        if let Some(answer) = error.iter().find_map(|error| refused_generation(*error, arena)) {
            return Outcome::one(answer, arena);
        }
        let clues = Clues::of(error, arena);
        // An application that fails on an answer reports a status of its own.
        let is_own = matches!(clues.status, None | Some(422 | 500 | 502));
        let answer = match clues.first {
            Some(Sign::Ended(finish)) => Answer { finish: Some(finish), ..Answer::default() },
            Some(Sign::App(first)) if is_own => match error.iter().find_map(|error| quoted_answer(*error, arena)) {
                Some(answer) => answer,
                None => {
                    let app_error = Some(if clues.tells_of_syntax { AppError::Parsing } else { first });
                    Answer { app_error, ..Answer::default() }
                }
            },
            _ => {
                let unnumbered = ProviderError { kind: clues.kind.unwrap_or(ProviderFault::Unknown), status: None };
                return Outcome::ProviderError(clues.status.map_or(unnumbered, ProviderError::with_status));
            }
        };
        Outcome::one(answer, arena)
    }
}

/// Groq turns an answer that breaks its schema into an HTTP 400, and keeps the text in `failed_generation`.
fn refused_generation<'a>(error: Node<'a>, arena: &'a Arena) -> Option<Answer<'a>> {
    let kept = |error: Node<'a>| error.at("failed_generation").or_else(|| error.at("error").at("failed_generation"));
    let text = match error.str_in(arena) {
        None => Some(kept(error)).filter(|text| !text.is_null())?,
        // Clients quote the body in their message, as JSON or as Python prints it.
        Some(message) if message.contains("failed_generation") => {
            let body = message.find('{').and_then(|at| json::Sequence::new(message, arena).value_at(at, arena).ok());
            body.map_or(Node::NULL, |body| kept(body.value))
        }
        Some(_) => return None,
    };
    Some(Answer { malformed: true, ..Answer::of(text, arena) })
}

/// The whole answer, where a library's error is known to hold it as it was written.
fn quoted_answer<'a>(error: Node<'a>, arena: &'a Arena) -> Option<Answer<'a>> {
    // The AI SDK's error keeps the text, and why it ended.
    if error.at("text").is_string() {
        return Some(Answer::of(error.at("text"), arena).ended(Ending::of(error.at("finishReason"))));
    }
    let message = error.or_message().str_in(arena)?;
    let between = |start: &str, end: &str| Some(message.split_once(start)?.1.rsplit_once(end)?.0);
    // An exception's `repr` has escaped the message once more.
    if message.split(' ').next().is_some_and(|class| class.contains("('") || class.contains("(\"")) {
        return None;
    }
    let pydantic = || {
        let quoted = between("[type=json_invalid, input_value=", ", input_type=str]")?;
        let is_whole =
            message.contains("1 validation error for") && !quoted.contains("...") && !quoted.contains(['\\', '\n']);
        quoted.get(1..quoted.len().checked_sub(1)?).filter(|_| is_whole)
    };
    between("returned an invalid response=", ", for schema=")
        .or_else(|| between("Invalid json output: ", "\nFor troubleshooting"))
        .or_else(pydantic)
        .map(|text| Answer { text: Some(text), ..Answer::default() })
}
