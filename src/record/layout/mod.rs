//! The layouts of providers and tracers. To add one, write its [`Recognizer`] and list it below.

mod agents;
mod anthropic;
mod bedrock;
mod envelope;
mod gemini;
mod http;
mod langchain;
mod langfuse;
mod litellm;
mod message;
mod mlflow;
mod name;
mod ollama;
mod openai;
mod span;
mod stream;

pub use message::{output_tokens, tool_calls};
pub use mlflow::read as read_trace;
pub use name::Layout;
pub use openai::read_choices;
pub use span::{own_id, parent_id, read as read_span};
pub use stream::read_text as read_stream_text;

use super::value::LoggedValue;
use super::{Call, Outcome, Reason, otlp};
use crate::json::{Arena, Node, same_text};

pub struct Recognizer {
    /// `None` if `read` names the layout itself, as one of several.
    pub layout: Option<Layout>,
    /// Keys of which a record in this layout has at least one that is not null.
    pub marks: &'static [&'static str],
    /// The dotted paths that `read` looks at, beyond those of a flat record.
    pub columns: &'static [&'static str],
    /// Gives `None` if the marked value turns out not to have the layout's shape.
    pub read: for<'a> fn(Node<'a>, &'a Arena) -> Option<Call<'a>>,
}

/// Parts of a body that its layout does not read.
pub struct Bulk {
    /// A path that only this provider's bodies have.
    pub beside: &'static str,
    pub unread: &'static [&'static str],
}

pub const BULK: [Bulk; 4] = [openai::CHAT_BULK, openai::RESPONSES_BULK, anthropic::BULK, gemini::BULK];

/// What batch jobs and tracers write around a body, in the order tried. Only a whole record can be one.
const WRAPPERS: &[Recognizer] = &[
    bedrock::INVOCATION_LOG,
    bedrock::BATCH,
    litellm::LAYOUT,
    langchain::LANGSMITH,
    langfuse::LAYOUT,
    span::LAYOUT,
    agents::LAYOUT,
    gemini::VERTEX_BATCH,
    anthropic::BATCH,
    openai::BATCH,
    gemini::BATCH,
    stream::EVENT,
];

/// What a provider or its client returns: a whole record, or the value of a field.
const BODIES: &[Recognizer] = &[
    openai::CHAT,
    openai::RESPONSES,
    anthropic::MESSAGES,
    gemini::LAYOUT,
    gemini::INTERACTION,
    bedrock::CONVERSE,
    bedrock::NATIVE,
    ollama::LAYOUT,
    langchain::RESULT,
    message::LAYOUT,
];

#[inline]
const fn nth(position: usize) -> &'static Recognizer {
    if position < WRAPPERS.len() { &WRAPPERS[position] } else { &BODIES[position - WRAPPERS.len()] }
}

/// Each mark at its [`slot`], with one bit for each layout that has it. One pass over a record's keys
/// then rules out nearly every layout, however many there are.
static MARKED: [(&str, u32); SLOTS] = {
    let (mut marked, mut layout) = ([("", 0); SLOTS], 0);
    while layout < WRAPPERS.len() + BODIES.len() {
        let mut marks = nth(layout).marks;
        while let [mark, rest @ ..] = marks {
            let (name, layouts) = marked[slot(mark)];
            assert!(name.is_empty() || name.eq_ignore_ascii_case(mark), "two marks share a slot: change its factors");
            marked[slot(mark)] = (mark, layouts | 1 << layout);
            marks = rest;
        }
        layout += 1;
    }
    marked
};

const SLOTS: usize = 256;

#[inline(always)]
const fn slot(key: &str) -> usize {
    match key.as_bytes() {
        [first, .., last] => (key.len() * 5 + *first as usize * 11 + *last as usize) % SLOTS,
        _ => 0,
    }
}

/// Reads `value` in the first layout, from `first` on, whose mark and shape it has.
#[inline(always)]
fn read_from<'a>(first: usize, value: Node<'a>, arena: &'a Arena) -> Option<Call<'a>> {
    let mut candidates = 0;
    for (key, member) in value.members() {
        let (mark, layouts) = &MARKED[slot(key)];
        if *layouts != 0 && same_text(key, mark) && !member.is_null() {
            candidates |= layouts >> first << first;
        }
    }
    while candidates != 0 {
        let layout = nth(candidates.trailing_zeros() as usize);
        let mut read = (layout.read)(value, arena);
        if let Some(call) = &mut read {
            call.layout = layout.layout.unwrap_or(call.layout);
            return read;
        }
        candidates &= candidates - 1;
    }
    None
}

/// Whether a record with this key may be in some layout, or hold several calls.
pub fn is_mark(key: &str) -> bool {
    MARKED[slot(key)].0 == key || otlp::is_batch_column(key) || mlflow::MARKS.contains(&key)
}

pub fn wrappers() -> impl Iterator<Item = &'static Recognizer> {
    WRAPPERS.iter()
}

pub fn all() -> impl Iterator<Item = &'static Recognizer> {
    WRAPPERS.iter().chain(BODIES)
}

/// Reads a record that is in a known layout.
#[inline]
pub fn read_record<'a>(record: Node<'a>, arena: &'a Arena) -> Option<Call<'a>> {
    read_from(0, record, arena)
}

#[inline]
fn read_object<'a>(body: Node<'a>, arena: &'a Arena) -> Option<Call<'a>> {
    read_from(WRAPPERS.len(), body, arena)
}

/// Reads the value of a field, if it is a provider's body and not a bare answer.
#[inline]
pub fn read_body<'a>(value: Node<'a>, arena: &'a Arena) -> Option<Call<'a>> {
    if value.is_array() {
        return stream::read(value, arena)
            .or_else(|| message::read_list(value, arena))
            .or_else(|| envelope::read_list(value, arena));
    }
    read_object(value, arena).or_else(|| http::read(value, arena)).or_else(|| envelope::read(value, arena))
}

/// The columns that are read whatever marks a log has: for [`unanswered`], and for MLflow's traces.
pub const OTHER_COLUMNS: &[&str] =
    &["params.model", "spanId", "context.span_id", "spans", "data.spans", "info.trace_id"];

/// What to make of a record in which nothing holds a response.
pub fn unanswered(record: Node<'_>) -> Outcome<'static> {
    let has = |key| !record.at(key).is_null();
    if (has("custom_id") && (has("body") || has("params"))) || (has("key") && has("request")) || has("modelInput") {
        Outcome::Skipped(Reason::BatchRequest)
    } else if span::is_span(record) || bedrock::is_manifest(record) || openai::is_embedding(record) {
        Outcome::Skipped(Reason::NotACall)
    } else {
        Outcome::NoOutput(Reason::NoField)
    }
}
