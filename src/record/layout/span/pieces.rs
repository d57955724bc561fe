//! Puts together the messages that OpenInference, and OpenTelemetry's early conventions, spread over attributes.

use bumpalo::collections::Vec;

use crate::json::{Arena, Node};
use crate::record::Outcome;
use crate::record::answers::Answers;
use crate::record::ending::Ending;
use crate::record::value::LoggedValue;

/// One attribute, placed by the positions in its key.
#[derive(Clone, Copy)]
struct Piece<'a> {
    message: u32,
    /// Which of the message's lists it is in, and where.
    item: (List, u32),
    /// The last name of its key.
    name: &'a str,
    value: Node<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum List {
    None,
    Contents,
    ToolCalls,
}

impl<'a> Piece<'a> {
    /// `key` is like `.0.message.tool_calls.1.tool_call.function.name`.
    fn new(key: &'a str, value: Node<'a>) -> Option<Self> {
        let (message, rest) = position(key.strip_prefix('.')?)?;
        let rest = rest.strip_prefix("message.").unwrap_or(rest);
        let (list, (index, rest)) = match (rest.strip_prefix("contents."), rest.strip_prefix("tool_calls.")) {
            (Some(rest), _) => (List::Contents, position(rest)?),
            (_, Some(rest)) => (List::ToolCalls, position(rest)?),
            _ => (List::None, (0, rest)),
        };
        let name = &rest[rest.bytes().rposition(|byte| byte == b'.').map_or(0, |dot| dot + 1)..];
        Some(Piece { message, item: (list, index), name, value })
    }
}

fn position(key: &str) -> Option<(u32, &str)> {
    let (digits, rest) = key.split_at(key.bytes().position(|byte| byte == b'.')?);
    Some((digits.parse().ok()?, &rest[1..]))
}

/// The answers in `pieces`, and how many messages they make. `ending` gives the ending of each message.
pub fn read<'a>(
    pieces: &[(&'a str, Node<'a>)],
    ending: impl Fn(usize) -> Ending,
    arena: &'a Arena,
) -> (Outcome<'a>, usize) {
    let mut pieces = Vec::from_iter_in(pieces.iter().filter_map(|&(key, value)| Piece::new(key, value)), arena);
    pieces.sort_unstable_by_key(|piece| (piece.message, piece.item));
    let mut answers = Answers::new(arena);
    let mut messages = 0;
    for message in pieces.chunk_by(|a, b| a.message == b.message) {
        let mut own_ending = Ending::Unknown;
        for item in message.chunk_by(|a, b| a.item == b.item) {
            let value = |name| item.iter().find(|piece| piece.name == name).map_or(Node::NULL, |piece| piece.value);
            match item[0].item.0 {
                List::None => {
                    // Where a message has both, `content` repeats its `contents`.
                    if !message.iter().any(|piece| piece.item.0 == List::Contents && piece.name == "text") {
                        answers.text(value("content"));
                    }
                    answers.call(value("function_call_name"), value("function_call_arguments_json"));
                    own_ending = Ending::of(value("finish_reason"));
                }
                List::Contents if matches!(value("type").word(), "text" | "") => answers.text(value("text")),
                List::Contents => {}
                // Claude's own tools, such as its web search.
                List::ToolCalls if value("id").word().starts_with("srvtoolu_") => {}
                List::ToolCalls => answers.call(value("name"), value("arguments")),
            }
        }
        // Reasoning can be a message of its own, before the one that answers.
        if answers.has_begun() || pieces.last().is_some_and(|last| last.message == message[0].message) {
            answers.end_choice(own_ending.or_else(|| ending(messages)));
        }
        messages += 1;
    }
    (answers.outcome(), messages)
}
