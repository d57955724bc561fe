//! The layouts of providers and tracers. To add one, write its [`Layout`] and list it below.

mod anthropic;
mod bedrock;
mod gemini;
mod http;
mod langchain;
mod langfuse;
mod litellm;
mod message;
mod ollama;
mod openai;
mod span;
mod stream;

pub use message::{output_tokens, tool_calls};
pub use openai::read_choices;
pub use span::read as read_span;

use super::value::Value;
use super::{Call, Outcome, reason};
use crate::json::{Arena, Node};

pub struct Layout {
    pub name: &'static str,
    /// Keys of which a record in this layout has at least one that is not null.
    pub marks: &'static [&'static str],
    /// The dotted paths that `read` looks at, beyond those of a flat record.
    pub columns: &'static [&'static str],
    /// Gives `None` if the marked value turns out not to have the layout's shape.
    pub read: for<'a> fn(Node<'a>, &'a Arena) -> Option<Call<'a>>,
}

impl Layout {
    /// A layout without a name has several, and says itself which one a record is in.
    #[inline(always)]
    fn named<'a>(&self, call: Call<'a>) -> Call<'a> {
        if self.name.is_empty() { call } else { Call { layout: self.name, ..call } }
    }
}

/// Parts of a body that its layout does not read.
pub struct Bulk {
    /// A path that only this provider's bodies have.
    pub beside: &'static str,
    pub unread: &'static [&'static str],
}

pub const BULK: [Bulk; 4] = [openai::CHAT_BULK, openai::RESPONSES_BULK, anthropic::BULK, gemini::BULK];

/// Defines a list of layouts, and a function that tries them in order. It is unrolled so that each
/// mark is a literal key, which a record rules out with one bit test.
macro_rules! layouts {
    ($(#[$doc:meta])* $list:ident, $read:ident: $($layout:path),+) => {
        $(#[$doc])*
        const $list: &[Layout] = &[$($layout),+];

        #[inline]
        fn $read<'a>(value: Node<'a>, arena: &'a Arena) -> Option<Call<'a>> {
            $(if is_marked(value, $layout.marks) && let Some(call) = ($layout.read)(value, arena) {
                return Some($layout.named(call));
            })+
            None
        }
    };
}

layouts! {
    /// What batch jobs and tracers write around a body. Only a whole record can be one.
    WRAPPERS, read_wrapper:
    bedrock::INVOCATION_LOG, bedrock::BATCH, litellm::LAYOUT, langchain::LANGSMITH, langfuse::LAYOUT,
    span::LAYOUT,
    gemini::VERTEX_BATCH, anthropic::BATCH, openai::BATCH, gemini::BATCH, stream::EVENT
}

layouts! {
    /// What a provider or its client returns: a whole record, or the value of a field.
    BODIES, read_object:
    openai::CHAT, openai::RESPONSES, anthropic::MESSAGES, gemini::LAYOUT, bedrock::CONVERSE, bedrock::NATIVE,
    ollama::LAYOUT, langchain::RESULT, message::LAYOUT
}

#[inline(always)]
fn is_marked(value: Node<'_>, marks: &[&str]) -> bool {
    for mark in marks {
        if !value.at(mark).is_null() {
            return true;
        }
    }
    false
}

pub fn all() -> impl Iterator<Item = &'static Layout> {
    WRAPPERS.iter().chain(BODIES)
}

/// Reads a record that is in a known layout.
#[inline]
pub fn read_record<'a>(record: Node<'a>, arena: &'a Arena) -> Option<Call<'a>> {
    read_wrapper(record, arena).or_else(|| read_object(record, arena))
}

/// Reads the value of a field, if it is a provider's body and not a bare answer.
#[inline]
pub fn read_body<'a>(value: Node<'a>, arena: &'a Arena) -> Option<Call<'a>> {
    if value.is_array() {
        return stream::read(value, arena).or_else(|| message::read_list(value, arena));
    }
    read_object(value, arena).or_else(|| http::read(value, arena))
}

/// The columns by which [`unanswered`] knows a batch request or a span.
pub const UNANSWERED_COLUMNS: &[&str] = &["params.model", "spanId", "context.span_id"];

/// What to make of a record in which nothing holds a response.
pub fn unanswered(record: Node<'_>) -> Outcome<'static> {
    let has = |key| !record.at(key).is_null();
    if (has("custom_id") && (has("body") || has("params"))) || (has("key") && has("request")) || has("modelInput") {
        Outcome::Skipped(reason::BATCH_REQUEST)
    } else if span::is_span(record) || bedrock::is_manifest(record) || openai::is_embedding(record) {
        Outcome::Skipped(reason::NOT_A_CALL)
    } else {
        Outcome::NoOutput(reason::NO_FIELD)
    }
}
