//! Streams whose chunks have the shape of the whole body: Chat Completions, Gemini, Ollama and LangChain.

use std::collections::BTreeMap;

use super::broken_off;
use crate::json::{Arena, Node};
use crate::record::Call;
use crate::record::answers::Answers;
use crate::record::ending::Ending;
use crate::record::layout::{gemini, message};
use crate::record::value::LoggedValue;

/// One choice, as it is being joined.
struct Choice<'a> {
    answers: Answers<'a>,
    /// The name and the arguments so far of each tool call, by its index.
    calls: BTreeMap<u64, (Node<'a>, String)>,
    ending: Option<Ending>,
}

pub fn read<'a>(chunks: Node<'a>, arena: &'a Arena) -> Option<Call<'a>> {
    // Azure's first chunk has no choice.
    if !chunks.elements().take(2).any(is_chunk) {
        return None;
    }
    let (mut choices, mut call) = (BTreeMap::new(), Call::of(broken_off()));
    for chunk in chunks.elements().map(message::unwrapped) {
        let listed = chunk.either("choices", "candidates");
        for piece in listed.elements().chain(listed.is_null().then_some(chunk)) {
            let new = || Choice { answers: Answers::new(arena), calls: BTreeMap::new(), ending: None };
            choices.entry(piece.at("index").count().unwrap_or(0)).or_insert_with(new).add(piece, arena);
        }
        let tokens = message::output_tokens(chunk.at("usage"), arena).or_else(|| chunk.at("eval_count").count());
        call.output_tokens = tokens.or_else(|| gemini::output_tokens(chunk, arena)).or(call.output_tokens);
        call.id = call.id.or_else(|| chunk.either("responseId", "response_id").or_else(|| chunk.at("id")).label(arena));
        let model = chunk.either("modelVersion", "model_version").or_else(|| chunk.at("model"));
        call.model = call.model.or_else(|| model.label(arena));
        call.time = call.time.or_else(|| chunk.either("created", "created_at").time(arena));
    }
    let mut answers = Vec::new();
    for choice in choices.into_values() {
        let Choice { answers: mut said, calls, ending: Some(ending) } = choice else { return Some(call) };
        for (name, arguments) in calls.into_values() {
            said.call(name, Node::string(arena.alloc_str(&arguments), arena));
        }
        call.outcome = said.end(ending);
        answers.extend(call.outcome.answers());
    }
    if !answers.is_empty() {
        call.outcome = crate::record::Outcome::Answered(arena.alloc_slice_copy(&answers));
    }
    Some(call)
}

fn is_chunk(chunk: Node<'_>) -> bool {
    chunk.at("choices").head().at("delta").is_object()
        || chunk.at("object").word() == "text_completion"
        || chunk.at("candidates").head().at("content").get("parts").is_some()
        || (chunk.at("done").as_bool().is_some() && chunk.at("model").is_string() && chunk.get("created_at").is_some())
        || message::unwrapped(chunk).get("tool_call_chunks").is_some()
        || message::unwrapped(chunk).at("type").word() == "AIMessageChunk"
}

impl<'a> Choice<'a> {
    fn add(&mut self, piece: Node<'a>, arena: &'a Arena) {
        let (delta, content) = (piece.at("delta"), piece.at("content"));
        if delta.is_object() {
            self.add_delta(delta, delta.at("tool_calls"), arena);
        } else if content.is_object() || piece.at("message").is_object() {
            // Gemini and Ollama send each tool call whole.
            let whole = if content.is_object() { content } else { piece.at("message") };
            message::tool_calls(whole.at("tool_calls"), &mut self.answers);
            message::content(whole, &mut self.answers);
        } else if content.is_null() {
            self.answers.text(piece.either("text", "response"));
        } else {
            self.add_delta(piece, piece.at("tool_call_chunks"), arena);
        }
        let (reason, metadata) = (piece.either("finish_reason", "finishReason"), piece.at("response_metadata"));
        let has_ended = !reason.is_blank()
            || piece.at("done").as_bool() == Some(true)
            || piece.at("chunk_position").word() == "last"
            || !metadata.either("finish_reason", "stop_reason").is_blank();
        if has_ended {
            let ending = gemini::ending(reason).or_else(|| message::ending(piece));
            self.ending = Some(ending.or_else(|| self.ending.unwrap_or_default()));
        }
    }

    fn add_delta(&mut self, delta: Node<'a>, calls: Node<'a>, arena: &'a Arena) {
        if !delta.at("refusal").or_else(|| delta.at("additional_kwargs").at("refusal")).is_blank() {
            self.answers.refuse();
        }
        self.answers.reason(delta.either("reasoning_content", "reasoning"));
        match delta.at("content") {
            parts if parts.is_array() => {
                let texts = parts.elements().filter(|part| part.at("type").word() == "text");
                texts.for_each(|part| self.answers.text(part.at("text")));
            }
            text => self.answers.text(text),
        }
        for call in calls.elements().chain(delta.get("function_call").filter(|call| call.is_object())) {
            let function = call.at("function").or_else(|| call);
            // Some servers give no index, and name each call as it begins.
            let unnumbered = (self.calls.len() as u64).saturating_sub(function.at("name").is_blank().into());
            let (name, arguments) =
                self.calls.entry(call.at("index").count().unwrap_or(unnumbered)).or_insert((Node::NULL, String::new()));
            if name.is_blank() {
                *name = function.at("name");
            }
            arguments.push_str(function.either("arguments", "args").str_in(arena).unwrap_or_default());
        }
    }
}
