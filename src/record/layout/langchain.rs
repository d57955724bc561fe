//! LangChain's results, and the runs that LangSmith exports.

use super::{Recognizer, message, openai};
use crate::json::{Arena, Node};
use crate::record::answers::Answers;
use crate::record::ending::Ending;
use crate::record::failure::is_error;
use crate::record::value::LoggedValue;
use crate::record::{Call, Layout, Outcome, body};

pub const RESULT: Recognizer = Recognizer {
    layout: Some(Layout::Langchain),
    marks: &["generations"],
    columns: &["generations", "llm_output"],
    read: result,
};

pub const LANGSMITH: Recognizer = Recognizer {
    layout: Some(Layout::Langsmith),
    marks: &["run_type"],
    columns: &["run_type", "dotted_order", "outputs", "extra", "name", "parent_run_id"],
    read: run,
};

/// `generations` holds a list for each prompt, and in it one generation for each choice.
fn result<'a>(result: Node<'a>, arena: &'a Arena) -> Option<Call<'a>> {
    let prompts = result.at("generations").decoded(arena);
    let first = prompts.head().head().or_else(|| prompts.head());
    let is_generation = ["message", "generation_info", "finish_reason"].iter().any(|key| first.get(key).is_some());
    let is_empty = prompts.is_array() && first.is_blank() && result.get("llm_output").is_some();
    if !(is_empty || is_generation && first.at("text").is_string() || first.at("message").is_object()) {
        return None;
    }
    let mut answers = Answers::new(arena);
    // Cohere's own body is the same but for the inner lists.
    for generation in
        prompts.elements().flat_map(|prompt| prompt.elements().chain(prompt.is_object().then_some(prompt)))
    {
        let message = message::unwrapped(generation.at("message"));
        message::read(message, &mut answers);
        if !answers.has_begun() && !message.at("content").is_array() {
            answers.text(generation.at("text"));
        }
        let ending = message::ending(generation.at("generation_info")).or_else(|| message::ending(message));
        answers.end_choice(ending.or_else(|| Ending::of(generation.at("finish_reason"))));
    }
    let details = result.at("llm_output");
    Some(Call {
        model: details.at("model_name").label(arena),
        output_tokens: message::output_tokens(details.at("token_usage"), arena),
        ..Call::of(answers.outcome())
    })
}

/// The shapes that LangSmith documents for a model traced by hand, which elsewhere could be an answer.
fn documented<'a>(outputs: Node<'a>, arena: &'a Arena) -> Option<Outcome<'a>> {
    let choices = outputs.at("choices");
    if choices.head().at("text").is_string() {
        return Some(openai::read_choices(choices.elements(), arena));
    }
    let mut answers = Answers::new(arena);
    if outputs.len() == 2 && outputs.head().word() == "assistant" {
        answers.text(outputs.elements().last()?);
        return Some(answers.end(Ending::Unknown));
    }
    let last =
        outputs.at("messages").elements().map(message::unwrapped).last().filter(|it| message::is_assistant(*it))?;
    message::read(last, &mut answers);
    Some(answers.end(message::ending(last)))
}

fn run<'a>(run: Node<'a>, arena: &'a Arena) -> Option<Call<'a>> {
    if run.at("dotted_order").is_null() && run.get("outputs").is_none() && run.at("extra").is_null() {
        return None;
    }
    match run.at("run_type").word() {
        "llm" => {}
        "chain" | "tool" | "retriever" | "embedding" | "prompt" | "parser" => return Some(Call::not_a_call()),
        _ => return None,
    }
    let outputs = run.at("outputs").decoded(arena);
    // A traced function's result is put under one key, unless it is a dictionary already.
    let is_alone = outputs.members().filter(|(_, value)| !value.is_null()).count() <= 1;
    let result = outputs.get("output").or_else(|| outputs.get("outputs"));
    let result = result.filter(|it| is_alone && (!it.is_null() || outputs.len() == 1)).unwrap_or(outputs);
    let mut inner = documented(result, arena).map_or_else(|| body::output(result, arena), Call::of);
    if run.at("status").word() == "error" || is_error(run.at("error")) {
        inner.outcome = inner.outcome.despite(&[run.at("error")], arena);
    }
    let metadata = run.at("extra").decoded(arena).at("metadata");
    Some(Call {
        field: "outputs",
        id: run.at("id").label(arena),
        model: metadata.at("ls_model_name").label(arena).or(inner.model),
        time: run.at("start_time").time(arena).or(inner.time),
        output_tokens: run.at("completion_tokens").count().or(inner.output_tokens),
        ..inner
    })
}
