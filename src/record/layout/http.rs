//! What comes with a body over HTTP: a status beside it, or an error in its place.

use super::read_object;
use crate::json::{Arena, Node};
use crate::record::clues::is_clients_message;
use crate::record::failure::is_error;
use crate::record::value::LoggedValue;
use crate::record::{Call, Outcome};

/// Reads a provider's error body, or a body beside its status. A model may well answer with an
/// `error` or a `status_code` of its own, so the shapes are held tightly.
pub fn read<'a>(value: Node<'a>, arena: &'a Arena) -> Option<Call<'a>> {
    let body = match value.at("status_code").count() {
        Some(100..600) => value.at("body").decoded(arena),
        // Vercel's AI SDK keeps the body beside its headers, with no status.
        None if value.at("body").is_object() => return read_object(value.at("body"), arena),
        _ => value,
    };
    if is_error_body(body) {
        return Some(Call::of(Outcome::failure(&[value.at("status_code"), body], arena)));
    }
    if body.address() == value.address() { None } else { read_object(body, arena) }
}

fn is_error_body(body: Node<'_>) -> bool {
    // vLLM's, in its earlier versions.
    if body.at("object").word() == "error" {
        return body.at("message").is_string() && body.at("code").is_number();
    }
    let error = body.at("error");
    if error.is_string() {
        return body.len() == 1 && is_clients_message(error.word());
    }
    let holds_nothing_else = || {
        body.members().all(|(key, value)| value.is_null() || matches!(key, "error" | "type" | "request_id" | "user_id"))
    };
    // OpenAI and Anthropic give a type; Google, OpenRouter and Azure give the HTTP status, or Azure a name, as a code.
    let is_classified = || {
        error.at("type").is_string()
            || matches!(error.at("code").count(), Some(400..600))
            || matches!(
                error.at("code").word(),
                "content_filter" | "DeploymentNotFound" | "RateLimitReached" | "InternalServerError"
            )
    };
    is_error(error) && error.at("message").is_string() && is_classified() && holds_nothing_else()
}
