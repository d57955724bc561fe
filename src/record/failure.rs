//! Errors in a log, some of which are the model's doing.

use super::clues::Clues;
use super::value::Value;
use super::{Answer, ErrorKind, Finish, Outcome, ProviderError};
use crate::json::{self, Arena, Node};

/// Whether a field named like `error` reports one.
pub fn is_error(value: Node<'_>) -> bool {
    !value.is_blank() && value.as_bool() != Some(false) && value.as_i64() != Some(0) && value.word() != "null"
}

impl<'a> Outcome<'a> {
    /// The outcome of a call that has `error` logged beside it. What the model said wins, since
    /// applications log their own validation error beside the answer that failed it.
    pub(super) fn despite(self, error: &[Node<'a>], arena: &'a Arena) -> Self {
        let spoke = |answer: &Answer<'_>| {
            answer.text.is_some_and(|text| !text.is_empty() || error.iter().any(|error| is_about_parsing(*error)))
                || answer.finish.is_some()
                || answer.malformed
        };
        if self.answers().iter().any(spoke) { self } else { Outcome::failure(error, arena) }
    }

    /// A provider error, unless it tells of an answer that the provider or its client threw away.
    /// `error` is whatever the log keeps of it: statuses, classes, messages and bodies.
    #[cold]
    pub(super) fn failure(error: &[Node<'a>], arena: &'a Arena) -> Self {
        if let Some(answer) = error.iter().find_map(|error| discarded(*error, arena)) {
            return Outcome::one(answer, arena);
        }
        let Clues { status, kind } = Clues::of(error, arena);
        let unnumbered = ProviderError { kind: kind.unwrap_or(ErrorKind::Unknown), status: None };
        Outcome::ProviderError(status.map_or(unnumbered, ProviderError::with_status))
    }
}

/// Beside an error, an empty string is a logger's zero value, unless the error came of trying to parse it.
fn is_about_parsing(error: Node<'_>) -> bool {
    let signs = ["JSONDecodeError", "Expecting value", "ValidationError", "validation error", "end of JSON input"];
    signs.iter().any(|sign| error.source().contains(sign))
}

fn discarded<'a>(error: Node<'a>, arena: &'a Arena) -> Option<Answer<'a>> {
    let malformed = |text| Answer { malformed: true, ..Answer::of(text, arena) };
    let Some(message) = error.str_in(arena) else {
        return failed_generation(error).map(malformed);
    };
    if message.contains("failed_generation") {
        // Clients quote the body in their message, as JSON or as Python prints it.
        let quoted =
            message.find('{').and_then(|start| json::Sequence::new(message, arena).value_at(start, arena).ok());
        return Some(malformed(quoted.and_then(|body| failed_generation(body.value)).unwrap_or(Node::NULL)));
    }
    // The `parse` helper of OpenAI's client raises these in place of a cut or filtered answer.
    let (_, cause) = message.split_once("Could not parse response content as the ")?;
    let finish = if cause.starts_with("length limit") { Finish::Length } else { Finish::Filter };
    Some(Answer { finish: Some(finish), ..Answer::default() })
}

/// Groq turns an answer that breaks its schema into an HTTP 400, and keeps the text here.
fn failed_generation(error: Node<'_>) -> Option<Node<'_>> {
    let text = error.at("failed_generation").or_else(|| error.at("error").at("failed_generation"));
    (!text.is_null()).then_some(text)
}
