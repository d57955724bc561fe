//! Amazon Bedrock: Converse, the bodies of the models that it hosts, invocation logs and batch results.

use super::{Recognizer, message, read_body};
use crate::json::{Arena, Node};
use crate::record::answers::Answers;
use crate::record::ending::Ending;
use crate::record::failure::is_error;
use crate::record::flat::Flat;
use crate::record::value::LoggedValue;
use crate::record::{Call, Finish, Layout, Outcome, Reason};

pub const CONVERSE: Recognizer =
    Recognizer { layout: Some(Layout::BedrockConverse), marks: &["stopReason"], columns: &[GUARDRAIL], read: converse };

pub const NATIVE: Recognizer = Recognizer {
    layout: Some(Layout::BedrockNative),
    marks: &["results", "outputs"],
    columns: &["results", "outputs", GUARDRAIL],
    read: native,
};

pub const INVOCATION_LOG: Recognizer = Recognizer {
    layout: Some(Layout::BedrockInvocationLog),
    marks: &["schemaType"],
    columns: &["schemaType", "errorCode"],
    read: invocation,
};

pub const BATCH: Recognizer = Recognizer {
    layout: Some(Layout::BedrockBatch),
    marks: &["modelOutput", "recordId"],
    columns: &["modelOutput", "recordId"],
    read: batch,
};

pub const GUARDRAIL: &str = "amazon-bedrock-guardrailAction";

/// On `InvokeModel` a guardrail replaces the text and leaves the stop reason as it was.
pub fn guardrail(body: Node<'_>) -> Ending {
    if body.at(GUARDRAIL).word() == "INTERVENED" { Ending::Finished(Finish::Filter) } else { Ending::Unknown }
}

fn converse<'a>(body: Node<'a>, arena: &'a Arena) -> Option<Call<'a>> {
    let content = body.at("output").decoded(arena).at("message").at("content");
    if !content.is_array() {
        return None;
    }
    let mut answers = Answers::new(arena);
    message::parts(content, &mut answers);
    let outcome = answers.end(guardrail(body).or_else(|| Ending::of(body.at("stopReason"))));
    Some(Call { output_tokens: message::output_tokens(body.at("usage"), arena), ..Call::of(outcome) })
}

/// Titan's and Mistral's own bodies.
fn native<'a>(body: Node<'a>, arena: &'a Arena) -> Option<Call<'a>> {
    let results = body.either("results", "outputs");
    let first = results.head();
    if !(first.at("outputText").is_string() || first.at("text").is_string() && first.at("stop_reason").is_string()) {
        return None;
    }
    let mut answers = Answers::new(arena);
    for result in results.elements() {
        answers.text(result.either("outputText", "text"));
        answers.end_choice(guardrail(body).or_else(|| Ending::of(result.either("completionReason", "stop_reason"))));
    }
    let output_tokens = results.elements().filter_map(|it| it.at("tokenCount").count()).reduce(u64::saturating_add);
    Some(Call { output_tokens, ..Call::of(answers.outcome()) })
}

/// The body of any hosted model. Llama's, Cohere's and early Claude's are shaped like flat records.
fn hosted<'a>(body: Node<'a>, arena: &'a Arena) -> Call<'a> {
    let body = body.decoded(arena);
    if body.is_blank() {
        return Call::not_logged();
    }
    if !body.either("embedding", "embeddings").or_else(|| body.either("images", "embeddingsByType")).is_null() {
        return Call::not_a_call();
    }
    read_body(body, arena).unwrap_or_else(|| match Flat::read_inner(body, arena) {
        Call { outcome: Outcome::NoOutput(_), .. } => Call::of(Outcome::NoOutput(Reason::UnknownBody)),
        call => Call { outcome: call.outcome.ended(guardrail(body), arena), ..call },
    })
}

fn invocation<'a>(entry: Node<'a>, arena: &'a Arena) -> Option<Call<'a>> {
    if entry.at("schemaType").word() != "ModelInvocationLog" {
        return None;
    }
    let (output, model) = (entry.at("output").decoded(arena), entry.at("modelId").label(arena));
    let mut inner = hosted(output.at("outputBodyJson"), arena);
    if model.is_some_and(|model| model.contains("embed")) {
        inner = Call::not_a_call();
    } else if is_error(entry.at("errorCode")) {
        inner.outcome = Outcome::failure(&[entry.at("errorCode")], arena);
    } else if inner.outcome.answers().is_empty() && !output.at("outputBodyS3Path").is_blank() {
        inner.outcome = Outcome::NoOutput(Reason::Offloaded);
    }
    Some(Call {
        field: "output.outputBodyJson",
        id: entry.at("requestId").label(arena).or(inner.id),
        model: model.or(inner.model),
        time: entry.at("timestamp").time(arena),
        output_tokens: output.at("outputTokenCount").count().or(inner.output_tokens),
        ..inner
    })
}

fn batch<'a>(line: Node<'a>, arena: &'a Arena) -> Option<Call<'a>> {
    let output = line.at("modelOutput").decoded(arena);
    let inner = if line.at("error").decoded(arena).at("errorMessage").is_string() && output.is_blank() {
        Call::of(Outcome::failure(&[line.at("error")], arena))
    } else if output.is_object() && !line.either("recordId", "modelInput").is_null() {
        hosted(output, arena)
    } else {
        read_body(output, arena)?
    };
    Some(Call { field: "modelOutput", id: line.at("recordId").label(arena).or(inner.id), ..inner })
}

/// The summary that a batch job writes beside its results.
pub fn is_manifest(record: Node<'_>) -> bool {
    record.at("totalRecordCount").is_number()
}

impl<'a> Call<'a> {
    /// The name of the file that holds this call's body, if the body was too large for the invocation log.
    #[inline]
    pub fn side_file(&self, arena: &'a Arena) -> Option<&'a str> {
        let path = || self.record.at("output").decoded(arena).at("outputBodyS3Path").str_in(arena);
        self.outcome.lacks(Reason::Offloaded).then(path)??.rsplit('/').next()
    }
}
