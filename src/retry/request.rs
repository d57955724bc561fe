//! The original request, as it was logged.

use serde_json::{Map, Value};

use super::Sent;
use crate::json::{Arena, Node, Type};
use crate::record::{self, Call, LoggedValue as _};

pub type RequestBody = Map<String, Value>;

/// The parameters that a flat record may keep beside its `messages`. Others, such as `metadata`, `user` and
/// `prediction`, are as likely to be the log's own fields.
#[rustfmt::skip]
const BESIDE_MESSAGES: &[&str] = &[
    "model", "messages", "system", "anthropic_version", "extra_body",
    "tools", "tool_choice", "parallel_tool_calls", "functions", "response_format", "output_config", "output_format",
    "thinking", "reasoning_effort", "verbosity", "max_tokens", "max_completion_tokens", "stop", "stop_sequences",
    "temperature", "top_p", "top_k", "seed", "frequency_penalty", "presence_penalty", "logit_bias",
];

/// The request of a call, from the batch input files or from its record. For the result of a retry whose own
/// request is not at hand, it is that of the first attempt.
pub fn find<'a>(call: &Call<'a>, sent: Option<&Sent>, arena: &'a Arena) -> anyhow::Result<Option<RequestBody>> {
    let mut ids = [call.own_record(), call.record].into_iter().filter_map(|record| record.at("custom_id").label(arena));
    let sent = sent.and_then(|sent| ids.find_map(|id| sent.get(id).transpose())).transpose()?;
    let found = match (sent, record::logged_request(call.record, arena)) {
        (Some(sent), _) => serde_json::from_str(&sent)?,
        (None, Some(logged)) => to_value(logged),
        (None, None) => spread_over(call.record, arena),
    };
    let Value::Object(mut body) = found else {
        return Ok(None);
    };
    if let Some(Value::Object(extra)) = body.shift_remove("extra_body") {
        body.extend(extra);
    }
    body.retain(|_, value| !value.is_null());
    if let Some(model) = call.model {
        body.entry("model").or_insert(model.into());
    }
    Ok(Some(body))
}

fn spread_over<'a>(record: Node<'a>, arena: &'a Arena) -> Value {
    if !record.at("messages").decoded(arena).head().at("role").is_string() {
        return Value::Null;
    }
    let parameter = |key| match key {
        "system" | "stop" => record.at(key),
        _ => record.at(key).decoded(arena),
    };
    BESIDE_MESSAGES.iter().map(|&key| (key, to_value(parameter(key)))).collect()
}

/// A null in a Parquet struct is left out, since most stand for a key that only other rows have.
pub fn to_value(node: Node<'_>) -> Value {
    match node.kind() {
        Type::String => node.as_str().into(),
        Type::Array => node.elements().map(to_value).collect(),
        Type::Object => {
            let is_struct = node.source().is_empty();
            let members = node.members().filter(|(_, value)| !(is_struct && value.is_null()));
            members.map(|(key, value)| (key, to_value(value))).collect()
        }
        // NaN cannot be sent, and becomes null.
        Type::Null | Type::Boolean | Type::Number => serde_json::from_str(node.source()).unwrap_or_default(),
    }
}
