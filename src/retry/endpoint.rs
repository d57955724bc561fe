//! The APIs that requests are written for: which one a call went to, and how its request goes on.

use serde_json::{Value, json};

use super::pending::Obstacle;
use super::reply::{anthropic, chat, responses, said};
use super::request::RequestBody;
use super::turn::JudgedTurn;
use crate::json::Arena;
use crate::record::Layout;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Endpoint {
    Chat,
    Responses,
    Anthropic,
}

/// The layouts whose calls were made to one of these APIs, or may have been.
pub const LAYOUTS: [Layout; 8] = [
    Layout::OpenaiChat,
    Layout::OpenaiResponses,
    Layout::OpenaiBatch,
    Layout::AnthropicMessages,
    Layout::AnthropicBatch,
    Layout::Message,
    Layout::Envelope,
    Layout::Flat,
];

impl Endpoint {
    /// The API that `request` was sent to. Where a log has no provider's body, only the request can tell.
    pub fn of(layout: Layout, request: &RequestBody) -> Result<Endpoint, Obstacle> {
        let text = |key| request.get(key).and_then(Value::as_str).unwrap_or_default();
        let (model, version) = (text("model"), text("anthropic_version"));
        if request.contains_key("contents") {
            return Err(Obstacle::Layout(Layout::Gemini));
        }
        let Some(Value::Array(messages)) = request.get("messages") else {
            return request.contains_key("input").then_some(Endpoint::Responses).ok_or(Obstacle::NoRequest);
        };
        // Gateways take OpenAI's form for any model.
        let is_openai_form = request.contains_key("response_format")
            || request.get("tools").is_some_and(|tools| tools[0]["function"].is_object())
            || messages.first().is_some_and(|first| first["role"] == "system")
            || messages.iter().any(|message| message["role"] == "tool");
        let is_claude = model.starts_with("claude") || model.contains("anthropic.claude");
        let is_anthropic = match layout {
            Layout::Flat | Layout::Envelope | Layout::Message => {
                ["system", "anthropic_version", "output_config"].iter().any(|&key| request.contains_key(key))
                    || is_claude && request.contains_key("max_tokens") && !is_openai_form
            }
            _ => matches!(layout, Layout::AnthropicMessages | Layout::AnthropicBatch),
        };
        let is_converse = request.contains_key("modelId") || request.contains_key("inferenceConfig");
        if is_converse || version.starts_with("bedrock") || is_anthropic && model.contains("anthropic.claude") {
            Err(Obstacle::Cloud("Bedrock"))
        } else if version.starts_with("vertex") || is_anthropic && model.contains('@') {
            Err(Obstacle::Cloud("Vertex AI"))
        } else {
            Ok(if is_anthropic { Endpoint::Anthropic } else { Endpoint::Chat })
        }
    }

    /// Puts the settings that clients and older versions spell otherwise into this API's words.
    pub fn respell(self, request: &mut RequestBody) {
        if self != Endpoint::Anthropic {
            return;
        }
        if let Some(stop) = request.shift_remove("stop") {
            request.entry("stop_sequences").or_insert(if stop.is_array() { stop } else { json!([stop]) });
        }
        if let Some(limit) = request.shift_remove("max_completion_tokens") {
            request.entry("max_tokens").or_insert(limit);
        }
        let is_effort = |value: &Value| ["low", "medium", "high", "xhigh", "max"].iter().any(|level| value == level);
        for (old, new, fits) in [
            ("reasoning_effort", "effort", is_effort as fn(&Value) -> bool),
            ("output_format", "format", Value::is_object),
        ] {
            if let Some(value) = request.get(old).filter(|value| fits(value)).cloned()
                && let Value::Object(config) = request.entry("output_config").or_insert(json!({}))
            {
                config.entry(new).or_insert(value);
                request.shift_remove(old);
            }
        }
    }

    /// Whether `request` holds messages in this API's form, and not, say, as a framework keeps them.
    pub fn has_conversation(self, request: &RequestBody) -> bool {
        match (self, request.get("messages")) {
            (Endpoint::Responses, _) => request.contains_key("input"),
            (_, Some(Value::Array(messages))) => messages.iter().all(|message| message["role"].is_string()),
            _ => false,
        }
    }

    pub fn url(self) -> &'static str {
        match self {
            Endpoint::Chat => "/v1/chat/completions",
            Endpoint::Responses => "/v1/responses",
            Endpoint::Anthropic => "/v1/messages/batches",
        }
    }

    pub fn append<'a>(self, request: &mut RequestBody, turn: &JudgedTurn<'a>, arena: &'a Arena) {
        let (key, added) = match self {
            Endpoint::Chat => ("messages", chat(turn, arena)),
            Endpoint::Responses => ("input", responses(turn, arena)),
            Endpoint::Anthropic => ("messages", anthropic(turn, arena)),
        };
        // The provider has already added the input and the answer to a conversation that it stores.
        if request.contains_key("conversation") {
            let is_reply = |item: &Value| item["role"] == "user" || item.get("output").is_some();
            request.insert(key.into(), added.into_iter().filter(is_reply).collect());
            return;
        }
        let mut conversation = match request.get_mut(key).map(Value::take).unwrap_or_default() {
            Value::Array(earlier) => earlier,
            prompt => vec![said("user", prompt)],
        };
        // Applications often log their list of messages after adding the answer to it.
        if let (Some(last), Some(judged)) = (conversation.last(), turn.text())
            && last["role"] == "assistant"
            && last["content"] == judged.text()
        {
            conversation.pop();
        }
        conversation.extend(added);
        request.insert(key.into(), conversation.into());
    }

    /// Doubles the token limit. If the request set none, the tokens that were `used` are taken for the limit.
    /// Gives whether there was anything to double.
    pub fn lengthen(self, request: &mut RequestBody, used: Option<u64>) -> bool {
        let keys: &[&str] = match self {
            Endpoint::Chat => &["max_completion_tokens", "max_tokens"],
            Endpoint::Responses => &["max_output_tokens"],
            Endpoint::Anthropic => &["max_tokens"],
        };
        let stated = keys.iter().find_map(|&key| Some((key, request.get(key)?.as_f64()? as u64)));
        let Some((key, limit)) = stated.or(used.map(|used| (keys[0], used))).filter(|&(_, limit)| limit > 0) else {
            return false;
        };
        request.insert(key.into(), limit.saturating_mul(2).into());
        true
    }
}
