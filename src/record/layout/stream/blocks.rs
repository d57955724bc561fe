//! Streams of numbered blocks of content: Claude's, Cohere's, and those of the models on Bedrock.

use bumpalo::collections::{String, Vec};

use super::broken_off;
use crate::json::{Arena, Node};
use crate::record::answers::Answers;
use crate::record::ending::Ending;
use crate::record::layout::bedrock;
use crate::record::value::LoggedValue;
use crate::record::{Call, Finish};

/// A block of content that is being joined.
struct Block<'a> {
    index: u64,
    /// The tool that it calls, or null.
    tool: Node<'a>,
    text: String<'a>,
}

/// Joins the events of Claude, of Converse and Nova, or of a model that streams plain text on Bedrock.
pub fn read<'a>(events: Node<'a>, arena: &'a Arena) -> Option<Call<'a>> {
    let first = events.head();
    let start = if first.at("type").word() == "message_start" { first.at("message") } else { first.at("messageStart") };
    let start = if first.at("type").word() == "message-start" { first } else { start };
    let is_plain = first.get("generation_token_count").or_else(|| first.get("totalOutputTextTokenCount")).is_some();
    if !start.is_object() && !is_plain {
        return None;
    }
    let (mut blocks, mut ending, mut output_tokens) = (Vec::new_in(arena), None, None);
    for event in events.elements() {
        let event = event.either("contentBlockStart", "contentBlockDelta").or_else(|| event);
        add(event, &mut blocks, arena);
        let reason = event.either("delta", "messageStop").or_else(|| event);
        let reason = reason
            .either("stop_reason", "stopReason")
            .or_else(|| reason.at("finish_reason"))
            .or_else(|| event.at("completionReason"));
        match bedrock::guardrail(event) {
            Ending::Unknown => ending = ending.or((!reason.is_blank()).then(|| Ending::of(reason))),
            filtered => ending = Some(filtered),
        }
        output_tokens = event.at("usage").at("output_tokens").count().or(output_tokens);
    }
    let mut answers = Answers::new(arena);
    for Block { tool, text, .. } in blocks {
        let text = text.into_bump_str();
        if tool.is_null() {
            answers.text(Node::string(text, arena));
        } else {
            // A call without arguments streams none.
            let is_whole = matches!(ending, Some(Ending::Finished(Finish::Tool)));
            answers.call(tool, Node::string(if text.is_empty() && is_whole { "{}" } else { text }, arena));
        }
    }
    Some(Call {
        id: start.at("id").label(arena),
        model: start.at("model").label(arena),
        output_tokens,
        ..Call::of(ending.map_or(broken_off(), |ending| answers.end(ending)))
    })
}

/// Blocks are streamed one after another, so an event belongs to the last one or begins the next.
fn add<'a>(event: Node<'a>, blocks: &mut Vec<'a, Block<'a>>, arena: &'a Arena) {
    let index = event.either("index", "contentBlockIndex").count().unwrap_or(0);
    // The client's own helper repeats a block, whole, in the event that ends it.
    let opened = if event.at("type").word() == "content_block_start" { event.at("content_block") } else { Node::NULL };
    let delta = event.at("delta");
    // Cohere's deltas are parts of a message, and it numbers its calls apart from its texts.
    let (content, function) = (delta.at("message").at("content"), delta.at("message").at("tool_calls").at("function"));
    let index = if function.is_null() { index } else { !index };
    let delta = content.or_else(|| delta);
    let tool = if opened.at("type").word() == "tool_use" { opened } else { event.at("start").at("toolUse") }.at("name");
    let tool = tool.or_else(|| function.at("name"));
    let text = delta.at("text").or_else(|| opened.at("text")).or_else(|| event.either("generation", "outputText"));
    let is_open = blocks.last().is_some_and(|block| block.index == index);
    if !tool.is_null() || (text.is_string() && !is_open) {
        blocks.push(Block { index, tool, text: String::new_in(arena) });
    }
    let piece = text
        .or_else(|| delta.at("partial_json"))
        .or_else(|| delta.at("toolUse").at("input"))
        .or_else(|| function.at("arguments"));
    if let Some(block) = blocks.last_mut().filter(|block| block.index == index) {
        block.text.push_str(piece.str_in(arena).unwrap_or_default());
    }
}
