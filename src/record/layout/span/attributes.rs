//! A span's attributes, whether their keys are dotted, nested, listed as in OTLP, or columns of a dataframe.

use bumpalo::collections::{String, Vec};

use crate::json::{self, Arena, Node};
use crate::path;
use crate::record::Layout;
use crate::record::value::LoggedValue;

/// The attributes that say something about a call. Those that a span lacks are null.
pub struct Attributes<'a> {
    /// Some attribute is in the namespace of a convention for model calls.
    pub are_known: bool,
    pub span_kind: Node<'a>,
    pub operation: Node<'a>,
    pub id: Node<'a>,
    pub model: Node<'a>,
    pub requested_model: Node<'a>,
    pub tokens: Node<'a>,
    pub finish: Node<'a>,
    pub error: Node<'a>,
    pub error_message: Node<'a>,
    pub messages: Node<'a>,
    /// The provider's body or the answer, and the attribute that holds it.
    pub raw_output: (&'a str, Node<'a>),
    pub event: Node<'a>,
    /// Set for a tracer that has attributes of its own.
    pub tracer: Option<Layout>,
    /// The leaves of messages that are spread over many attributes, by what follows the list's name in their keys.
    pub pieces: Vec<'a, (&'a str, Node<'a>)>,
    arena: &'a Arena,
}

/// The names of which the attributes above may be members, where a span nests its keys.
const PARENTS: [&str; 13] = [
    "openinference",
    "openinference.span",
    "llm",
    "llm.token_count",
    "llm.request",
    "output",
    "error",
    "gen_ai",
    "gen_ai.operation",
    "gen_ai.request",
    "gen_ai.response",
    "gen_ai.usage",
    "gen_ai.output",
];

impl<'a> Attributes<'a> {
    pub fn of(span: Node<'a>, arena: &'a Arena) -> Self {
        let null = Node::NULL;
        let mut all = Attributes {
            are_known: false,
            span_kind: null,
            operation: null,
            id: null,
            model: null,
            requested_model: null,
            tokens: null,
            finish: null,
            error: null,
            error_message: null,
            messages: null,
            raw_output: ("output.value", null),
            event: null,
            tracer: None,
            pieces: Vec::new_in(arena),
            arena,
        };
        let held = span.at("attributes").decoded(arena);
        path::attributes(held).for_each(|(key, wrapped)| all.add(key, || path::plain(wrapped, arena)));
        let columns = span.members().filter_map(|(key, value)| Some((key.strip_prefix("attributes.")?, value)));
        for (key, value) in held.members().chain(columns).filter(|(_, value)| !value.is_null()) {
            all.add(key, || value);
        }
        all
    }

    /// `value` is only unwrapped if it is wanted: the prompt is an attribute too.
    fn add(&mut self, key: &'a str, value: impl FnOnce() -> Node<'a>) {
        self.are_known |= key.starts_with("gen_ai.") || key.starts_with("llm.") || key.starts_with("openinference.");
        let slot = match key {
            "openinference.span.kind" => &mut self.span_kind,
            "gen_ai.operation.name" | "llm.request.type" => &mut self.operation,
            "gen_ai.response.id" => &mut self.id,
            "gen_ai.response.model" | "llm.model_name" => &mut self.model,
            "gen_ai.request.model" => &mut self.requested_model,
            "gen_ai.usage.output_tokens" | "gen_ai.usage.completion_tokens" | "llm.token_count.completion" => {
                &mut self.tokens
            }
            "gen_ai.response.finish_reasons" | "llm.finish_reason" => &mut self.finish,
            "error.type" | "exception.type" => &mut self.error,
            "exception.message" => &mut self.error_message,
            "gen_ai.output.messages" => &mut self.messages,
            "output.value" => &mut self.raw_output.1,
            "event.name" => &mut self.event,
            "langfuse.observation.type" => return self.add_kind(Layout::Langfuse, value().word() == "generation"),
            "langfuse.observation.output" => return self.raw_output = (key, value()),
            "langfuse.observation.model.name" => &mut self.requested_model,
            "langfuse.observation.status_message" => &mut self.error_message,
            "mlflow.spanType" => {
                let is_call = matches!(unquoted(value(), self.arena).word(), "LLM" | "CHAT_MODEL");
                return self.add_kind(Layout::Mlflow, is_call);
            }
            "mlflow.spanOutputs" => return self.raw_output = (key, unquoted(value(), self.arena)),
            "mlflow.llm.model" => return self.requested_model = unquoted(value(), self.arena),
            "llm.output_messages" | "gen_ai.completion" => return self.spread("", value().decoded(self.arena)),
            _ => {
                match key.strip_prefix("llm.output_messages").or_else(|| key.strip_prefix("gen_ai.completion")) {
                    Some(rest) => self.spread(rest, value()),
                    None if PARENTS.contains(&key) => self.add_members(key, value()),
                    None => {}
                }
                return;
            }
        };
        *slot = value();
    }

    fn add_kind(&mut self, tracer: Layout, is_call: bool) {
        (self.are_known, self.tracer) = (true, Some(tracer));
        self.operation = self.operation.or_else(|| Node::string(if is_call { "chat" } else { "step" }, self.arena));
    }

    fn add_members(&mut self, parent: &str, object: Node<'a>) {
        for (key, value) in object.decoded(self.arena).members().filter(|(_, value)| !value.is_null()) {
            self.add(self.join(parent, key), || value);
        }
    }

    /// Flattens a list of messages into the keys that it would have had as attributes.
    fn spread(&mut self, key: &'a str, value: Node<'a>) {
        if value.is_string() || key.ends_with("arguments") {
            self.pieces.extend(Some((key, value)).filter(|_| !value.is_null()));
            return;
        }
        for (index, element) in value.elements().enumerate() {
            self.spread(self.join(key, itoa::Buffer::new().format(index)), element);
        }
        for (name, member) in value.members() {
            self.spread(self.join(key, name), member);
        }
    }

    fn join(&self, parent: &str, key: &str) -> &'a str {
        let mut joined = String::with_capacity_in(parent.len() + 1 + key.len(), self.arena);
        joined.extend([parent, ".", key]);
        joined.into_bump_str()
    }
}

/// MLflow writes every attribute as JSON, strings too.
fn unquoted<'a>(value: Node<'a>, arena: &'a Arena) -> Node<'a> {
    let quoted = value.str_in(arena).filter(|text| text.starts_with('"') || *text == "null");
    quoted.and_then(|text| json::parse_lenient(text, arena).ok()).unwrap_or(value)
}
