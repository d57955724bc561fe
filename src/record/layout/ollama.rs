//! Ollama's own chat and generate endpoints.

use super::{Recognizer, message};
use crate::json::{Arena, Node};
use crate::record::answers::Answers;
use crate::record::ending::Ending;
use crate::record::value::LoggedValue;
use crate::record::{Call, Layout, Outcome, Reason};

pub const LAYOUT: Recognizer = Recognizer {
    layout: Some(Layout::Ollama),
    marks: &["done"],
    columns: &["done", "message", "eval_count", "thinking"],
    read,
};

fn read<'a>(body: Node<'a>, arena: &'a Arena) -> Option<Call<'a>> {
    let (done, chat, generated) = (body.at("done").as_bool()?, body.at("message").decoded(arena), body.at("response"));
    let is_chat = chat.at("role").is_string();
    if body.at("model").is_null() || !(is_chat || generated.is_string() && !body.at("created_at").is_null()) {
        return None;
    }
    let (done_reason, output_tokens) = (body.at("done_reason"), body.at("eval_count").count());
    let shown = [generated, body.at("thinking"), chat.at("content"), chat.at("thinking"), chat.at("tool_calls")];
    let outcome = if !done {
        Outcome::Skipped(Reason::Fragment)
    } else if matches!(done_reason.word(), "load" | "unload") {
        Outcome::Skipped(Reason::NotACall)
    } else if output_tokens > Some(1) && shown.into_iter().all(LoggedValue::is_blank) {
        // The last line of a stream counts the tokens that went out in the lines before it.
        Outcome::NoOutput(Reason::Fragment)
    } else {
        let mut answers = Answers::new(arena);
        if is_chat {
            message::read(chat, &mut answers);
        } else {
            answers.text(generated);
            answers.reason(body.at("thinking"));
        }
        answers.end(Ending::of(done_reason))
    };
    Some(Call {
        model: body.at("model").label(arena),
        time: body.at("created_at").time(arena),
        output_tokens,
        ..Call::of(outcome)
    })
}
