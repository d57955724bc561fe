//! The request that a record keeps beside its response.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::value::LoggedValue;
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

/// Whether a field is named like a credential, or holds text that looks like one.
pub fn is_credential(name: &str, value: &str) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        let words = "key|token|secret|pass(word|wd|phrase)?|pwd|auth(orization)?|bearer|cookie|credentials?|signature";
        Regex::new(&format!(r"(?i-u)({words})([^a-z]|$)|secret|api_?key")).expect("the pattern is valid")
    });
    // Keys and JSON web tokens by their prefixes, a header's value, and an address with a password or a key in it.
    static VALUE: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?x-u) \b(sk-|sk_|gsk_|hf_|ghp_|xai-|AIza|AKIA|ASIA|eyJ)[\w-]{12} | ^(?i:bearer|basic)\x20\S{8}
            | ://[\w.%-]*:?[\w.%+=-]*@ | [?&][\w-]*(?i:key|token|secret|sig)[\w-]*= | PRIVATE\x20KEY";
        Regex::new(pattern).expect("the pattern is valid")
    });
    NAME.is_match(name.as_bytes()) || VALUE.is_match(value.as_bytes())
}
