//! The request that a record keeps beside its response.

use super::value::Value;
use crate::json::{Arena, Node};

/// Where applications, batch files and tracers put a request's body.
const FIELDS: [&str; 10] =
    ["request", "request_body", "raw_request", "req", "body", "params", "payload", "kwargs", "inputs", "input"];

/// The body of the logged request: an object that holds a conversation.
pub fn logged_request<'a>(record: Node<'a>, arena: &'a Arena) -> Option<Node<'a>> {
    FIELDS.into_iter().find_map(|field| {
        let held = record.at(field).decoded(arena);
        let body = held.either("body", "json").decoded(arena).or_else(|| held);
        let has_input = !body.at("input").is_null() && !body.at("model").is_null();
        (body.either("messages", "contents").is_array() || has_input).then_some(body)
    })
}
