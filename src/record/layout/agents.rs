//! The traces of OpenAI's Agents SDK, as a tracing processor gets them from `export()`.

use super::{Recognizer, message};
use crate::json::{Arena, Node};
use crate::record::value::LoggedValue;
use crate::record::{Call, Layout, body};

pub const LAYOUT: Recognizer = Recognizer {
    layout: Some(Layout::OpenaiAgents),
    marks: &["span_data", "workflow_name"],
    columns: &["object", "started_at", "span_data.type", "span_data.output", "span_data.model", "span_data.usage"],
    read,
};

fn read<'a>(span: Node<'a>, arena: &'a Arena) -> Option<Call<'a>> {
    if !matches!(span.at("object").word(), "trace" | "trace.span") {
        return None;
    }
    let (data, error) = (span.at("span_data").decoded(arena), span.at("error").decoded(arena));
    // A `response` span keeps only the id of its response.
    if !matches!(data.at("type").word(), "generation" | "response") {
        return Some(Call::not_a_call());
    }
    let mut inner = body::read(data.at("output"), arena);
    if !error.is_blank() {
        inner.outcome = inner.outcome.despite(&[error.at("data"), error], arena);
    }
    Some(Call {
        field: "span_data.output",
        id: span.at("id").label(arena),
        model: data.at("model").label(arena).or(inner.model),
        time: span.at("started_at").time(arena),
        output_tokens: message::output_tokens(data.at("usage"), arena),
        ..inner
    })
}
