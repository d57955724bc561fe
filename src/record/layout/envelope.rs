//! What a library returns in place of a provider's body: the answer, with a little that is known of the call.

use super::{message, read_body};
use crate::json::{Arena, Node};
use crate::record::answers::Answers;
use crate::record::ending::Ending;
use crate::record::flat::Flat;
use crate::record::value::LoggedValue;
use crate::record::{Call, Layout, Outcome};

/// Reads one tool call, choice or candidate, or a flat record inside a field. An answer may well have a
/// `text` or a `message` of its own, so there must also be something that only a call has.
#[inline]
pub fn read<'a>(value: Node<'a>, arena: &'a Arena) -> Option<Call<'a>> {
    if value.at("function").at("arguments").is_string() && value.at("id").is_string() {
        let mut answers = Answers::new(arena);
        answers.call(value.at("function").at("name"), value.at("function").at("arguments"));
        return Some(Call { layout: Layout::Message, ..Call::of(answers.end(Ending::Unknown)) });
    }
    let reason = value.either("finish_reason", "finishReason").or_else(|| value.either("stop_reason", "stopReason"));
    let usage = value.either("usage", "tokenUsage").or_else(|| value.either("usage_metadata", "token_usage"));
    let message = [value.at("message"), value.at("content"), value.at("raw")].into_iter().find(|it| it.is_object());
    if reason.is_null() && usage.is_null() && message.is_none() && value.get("cached").is_none() {
        return None;
    }
    let ending = Ending::of(reason);
    // Gemini may leave out the role.
    let is_said = |message: &Node<'_>| {
        message::is_assistant(*message) || (ending != Ending::Unknown && message.at("parts").is_array())
    };
    if let Some(message) = message.map(message::unwrapped).filter(is_said) {
        let mut answers = Answers::new(arena);
        message::read(message, &mut answers);
        let call = Call::of(answers.end(ending.or_else(|| message::ending(message))));
        return Some(Flat::of(value, arena).complete(Call { layout: Layout::Message, ..call }));
    }
    let counts_tokens = usage.members().any(|(key, _)| key.contains("oken") || key == "completion");
    if ending == Ending::Unknown && !counts_tokens && value.at("cached").as_bool().is_none() {
        return None;
    }
    let flat = Flat::of(value, arena);
    (flat.has_field() || !flat.error.is_empty()).then(|| {
        let call = Flat::read_inner(value, arena);
        Call { layout: if call.layout == Layout::Flat { Layout::Envelope } else { call.layout }, ..call }
    })
}

/// Reads a list of choices, of candidates or of whole bodies as the choices of one call.
pub fn read_list<'a>(list: Node<'a>, arena: &'a Arena) -> Option<Call<'a>> {
    let read = |element: Node<'a>| read_body(Some(element).filter(|it| it.is_object())?, arena);
    let first = read(list.head()).filter(|first| !first.outcome.answers().is_empty())?;
    let mut answers = first.outcome.answers().to_vec();
    for element in list.elements().skip(1) {
        answers.extend(read(element)?.outcome.answers());
    }
    Some(Call { outcome: Outcome::Answered(arena.alloc_slice_copy(&answers)), ..first })
}
