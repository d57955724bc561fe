//! Streamed responses. All the events of one, held together, are joined; one event alone is only a fragment.

mod blocks;
mod chunks;

use super::{Recognizer, read_body};
use crate::json::{self, Arena, Builder, Node};
use crate::record::value::LoggedValue;
use crate::record::{Call, Layout, Outcome, Reason};

/// One event of Anthropic's or of the Responses API. The last of the latter holds the whole body.
pub const EVENT: Recognizer = Recognizer {
    layout: Some(Layout::Stream),
    marks: &["type"],
    columns: &["type", "sequence_number"],
    read: |event, _| {
        let is_fragment = match event.at("type").word() {
            "message_start"
            | "message_delta"
            | "message_stop"
            | "content_block_start"
            | "content_block_delta"
            | "content_block_stop" => true,
            kind if ends_response(kind) => false,
            kind => kind.starts_with("response.") && event.at("sequence_number").count().is_some(),
        };
        is_fragment.then_some(Call::of(Outcome::Skipped(Reason::Fragment)))
    },
};

fn ends_response(kind: &str) -> bool {
    matches!(kind, "response.completed" | "response.incomplete" | "response.failed")
}

/// Joins a list of events, if it is one.
pub fn read<'a>(events: Node<'a>, arena: &'a Arena) -> Option<Call<'a>> {
    if ["data:", "event:", "{"].iter().any(|start| events.head().word().starts_with(start)) {
        return read_text(
            &*arena.alloc_str(&events.elements().filter_map(|line| line.str_in(arena)).collect::<Vec<_>>().join("\n")),
            arena,
        );
    }
    // Mistral's client puts each chunk under `data`.
    if events.head().at("data").at("choices").is_array() {
        return read(list(events.elements().map(|event| event.at("data")), arena), arena);
    }
    let call =
        responses(events, arena).or_else(|| blocks::read(events, arena)).or_else(|| chunks::read(events, arena))?;
    let is_error = |event: &Node<'a>| event.at("type").word() == "error" || !event.at("error").is_blank();
    let outcome = events.elements().find(is_error).map_or(call.outcome, |event| Outcome::failure(&[event], arena));
    Some(Call { layout: Layout::Stream, outcome, ..call })
}

/// Joins the text of a stream as it was sent: server-sent events, or a line of JSON for each chunk.
pub fn read_text<'a>(text: &'a str, arena: &'a Arena) -> Option<Call<'a>> {
    let lines = text.lines().map(|line| line.strip_prefix("data:").unwrap_or(line).trim_ascii());
    // An event that does not parse was cut by the logger, and the stream then lacks its end.
    let events = lines.filter(|line| line.starts_with('{')).map_while(|line| json::parse_lenient(line, arena).ok());
    read(list(events, arena), arena)
}

fn list<'a>(events: impl Iterator<Item = Node<'a>>, arena: &'a Arena) -> Node<'a> {
    let mut tape = Builder::new(arena);
    let list = tape.begin();
    let length = events.map(|event| tape.copy(event)).count();
    tape.end_array(list, length);
    tape.finish()
}

fn responses<'a>(events: Node<'a>, arena: &'a Arena) -> Option<Call<'a>> {
    events.head().at("type").word().strip_prefix("response.")?;
    let last = events.elements().filter(|event| ends_response(event.at("type").word())).last();
    last.map_or(Some(Call::of(broken_off())), |event| read_body(event.at("response"), arena))
}

/// A stream that stops before its finish reason was broken off, and not by the model.
fn broken_off() -> Outcome<'static> {
    Outcome::NoOutput(Reason::Unfinished)
}
