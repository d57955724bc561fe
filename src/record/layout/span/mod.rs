//! Spans in OpenTelemetry's GenAI conventions or in OpenInference's, and Phoenix's dataframes of the latter.

mod attributes;
mod pieces;

use super::{Recognizer, message, openai};
use crate::json::{Arena, Node};
use crate::path;
use crate::record::answers::Answers;
use crate::record::ending::Ending;
use crate::record::value::LoggedValue;
use crate::record::{Answer, Call, Layout, Outcome, Reason, body};
use attributes::Attributes;

pub const LAYOUT: Recognizer = Recognizer {
    layout: None,
    marks: &["attributes", "span_kind", "attributes.openinference.span.kind", "attributes.gen_ai.operation.name"],
    columns: &[
        "span_kind",
        "status_message",
        "events",
        "name",
        "body",
        "parent_id",
        "parentSpanId",
        "parent_span_id",
        "attributes.event",
        "attributes.langfuse.observation.type",
        "attributes.langfuse.observation.output",
        "attributes.langfuse.observation.model.name",
        "attributes.langfuse.observation.status_message",
        "attributes.mlflow.spanType",
        "attributes.mlflow.spanOutputs",
        "attributes.mlflow.llm.model",
        "context.span_id",
        "span_id",
        "spanId",
        "startTimeUnixNano",
        "start_time_unix_nano",
        "event_name",
        "attributes.key",
        "attributes.value",
        "attributes.openinference",
        "attributes.error",
        "attributes.output.value",
        "attributes.llm.output_messages",
        "attributes.llm.model_name",
        "attributes.llm.finish_reason",
        "attributes.llm.token_count.completion",
        "attributes.llm.request.type",
        "attributes.gen_ai.operation",
        "attributes.gen_ai.request.model",
        "attributes.gen_ai.response",
        "attributes.gen_ai.usage",
        "attributes.gen_ai.output",
        "attributes.gen_ai.completion",
    ],
    read: |record, arena| {
        // An application's own record may carry a few such attributes beside its response.
        let call = read(record, arena)?;
        let is_own = call.outcome.answers().is_empty() && !record.either("response", "output").is_null();
        (!is_own).then_some(call)
    },
};

pub fn is_span(record: Node<'_>) -> bool {
    !span_id(record).is_null()
}

fn span_id(span: Node<'_>) -> Node<'_> {
    span.either("spanId", "context.span_id").or_else(|| span.at("context").at("span_id"))
}

/// The id of a span, run or observation.
pub fn own_id<'a>(step: Node<'a>, arena: &'a Arena) -> Option<&'a str> {
    span_id(step).or_else(|| step.either("span_id", "id")).label(arena)
}

/// The id of the step within which this one ran.
pub fn parent_id<'a>(step: Node<'a>, arena: &'a Arena) -> Option<&'a str> {
    let keys = [
        "parentSpanId",
        "parent_span_id",
        "parent_id",
        "parent_run_id",
        "parent_observation_id",
        "parentObservationId",
    ];
    keys.iter().find_map(|key| step.at(key).label(arena))
}

/// Reads a span or a log event, unless it follows no convention for model calls.
pub fn read<'a>(span: Node<'a>, arena: &'a Arena) -> Option<Call<'a>> {
    let attributes = Attributes::of(span, arena);
    let kind = attributes.span_kind.or_else(|| span.at("span_kind")).word();
    let event = span.either("eventName", "event_name").or_else(|| attributes.event).word();
    if event == "gen_ai.choice" {
        return Some(choice(span, arena));
    } else if !attributes.are_known && kind != "LLM" {
        return None;
    }
    let is_inference = !attributes.span_kind.is_null() || kind == "LLM";
    let is_call = match attributes.operation.word() {
        _ if is_inference => kind == "LLM",
        "" => !attributes.pieces.is_empty() || !attributes.messages.is_null() || !attributes.tokens.is_null(),
        operation => matches!(operation, "chat" | "generate_content" | "text_completion" | "completion"),
    };
    let mut inner = if is_call { output(&attributes, arena) } else { Call::not_a_call() };
    if event == "gen_ai.client.inference.operation.details" {
        inner.outcome = Outcome::Skipped(Reason::LogEvent);
    } else if is_call && let Some(error) = error(span, &attributes, arena) {
        inner.outcome = inner.outcome.despite(&error, arena);
    }
    let time =
        span.either("start_time", "startTimeUnixNano").or_else(|| span.either("start_time_unix_nano", "timeUnixNano"));
    Some(Call {
        layout: if is_inference { Layout::Openinference } else { attributes.tracer.unwrap_or(Layout::OtelGenai) },
        id: attributes.id.or_else(|| span_id(span)).or_else(|| span.at("span_id")).label(arena).or(inner.id),
        model: attributes.model.label(arena).or_else(|| attributes.requested_model.label(arena)).or(inner.model),
        time: time.time(arena).or(inner.time),
        output_tokens: attributes.tokens.count().or(inner.output_tokens),
        ..inner
    })
}

/// The event in which OpenTelemetry's first conventions keep one choice, apart from its span.
fn choice<'a>(event: Node<'a>, arena: &'a Arena) -> Call<'a> {
    let body = path::plain(event.at("body"), arena).decoded(arena);
    let time = event.either("timeUnixNano", "timestamp").time(arena);
    Call {
        layout: Layout::OtelEvents,
        field: "body",
        id: span_id(event).or_else(|| event.at("span_id")).label(arena),
        time: time.or_else(|| event.either("observedTimeUnixNano", "observed_timestamp").time(arena)),
        ..Call::of(openai::read_choices([body], arena))
    }
}

/// What a span that failed says of its error: the class, the message, and the exception that it recorded.
fn error<'a>(span: Node<'a>, attributes: &Attributes<'a>, arena: &'a Arena) -> Option<[Node<'a>; 4]> {
    let status = span.at("status").decoded(arena);
    let code = status.either("code", "status_code").or_else(|| span.at("status_code"));
    let failed = code.as_i64() == Some(2) || code.word().ends_with("ERROR") || !attributes.error.is_blank();
    failed.then(|| {
        let message = status.either("message", "description").or_else(|| span.at("status_message"));
        let events = span.at("events").decoded(arena).elements();
        let event = events.filter(|event| event.at("name").word() == "exception").last().unwrap_or(Node::NULL);
        let exception = Attributes::of(event, arena);
        [attributes.error, exception.error, message, exception.error_message.or_else(|| attributes.error_message)]
    })
}

fn output<'a>(attributes: &Attributes<'a>, arena: &'a Arena) -> Call<'a> {
    let reasons = attributes.finish.decoded(arena);
    let reasons: &[Ending] = arena.alloc_slice_fill_with(reasons.len().max(1), {
        let mut listed = reasons.elements();
        move |_| Ending::of(listed.next().unwrap_or(reasons))
    });
    let ending = |choice: usize| reasons.get(choice).copied().unwrap_or_default();
    if !attributes.messages.is_blank() {
        let outcome = messages(attributes.messages.decoded(arena), ending, arena);
        return Call { field: "gen_ai.output.messages", ..Call::of(outcome) };
    }
    let (outcome, messages) = pieces::read(&attributes.pieces, ending, arena);
    let (field, raw) = attributes.raw_output;
    // One limit cuts every attribute, and the body is longer than any answer in it.
    let is_cut =
        |text: &str| raw.str_in(arena).is_some_and(|raw| raw != text && raw.chars().count() == text.chars().count());
    if !raw.source().ends_with('}') && outcome.answers().iter().filter_map(|answer| answer.text).any(is_cut) {
        return Call::of(Outcome::NoOutput(Reason::Redacted));
    }
    if let ([Answer { text: Some(_), tool: None, .. }], 1, Ending::Finished(_)) =
        (outcome.answers(), messages, ending(0))
    {
        return Call { field: "llm.output_messages", ..Call::of(outcome) };
    }
    // Only the provider's body tells of a refusal, of each choice's ending, of which messages are choices, and of
    // which tool calls are the provider's own.
    match body::or_answer(raw, arena) {
        Ok(body) if messages == 0 || !matches!(body.outcome, Outcome::NoOutput(_)) => Call { field, ..body },
        Err(answer) if messages == 0 && answer.text.is_some_and(|text| !text.is_empty()) => {
            Call { field, ..Call::of(Outcome::one(answer, arena).ended(ending(0), arena)) }
        }
        _ => Call { field: "llm.output_messages", ..Call::of(outcome) },
    }
}

fn messages<'a>(list: Node<'a>, ending: impl Fn(usize) -> Ending, arena: &'a Arena) -> Outcome<'a> {
    // A string that does not parse was cut by the limit on an attribute's length.
    if list.is_string() {
        return Outcome::NoOutput(Reason::Redacted);
    }
    let mut answers = Answers::new(arena);
    for (choice, message) in list.elements().enumerate() {
        message::read(message, &mut answers);
        answers.end_choice(ending(choice).or_else(|| message::ending(message)));
    }
    answers.outcome()
}
