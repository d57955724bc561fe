//! What each provider's strict mode takes, and the request fields that carry it.

use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provider {
    OpenAi,
    DeepSeek,
    Anthropic,
    Gemini,
}

/// A tool whose schema has been adapted.
pub struct Tool<'a> {
    pub name: &'a str,
    pub description: Option<&'a str>,
    pub schema: Value,
}

impl Provider {
    pub fn name(self) -> &'static str {
        match self {
            Provider::OpenAi => "OpenAI",
            Provider::DeepSeek => "DeepSeek",
            Provider::Anthropic => "Anthropic",
            Provider::Gemini => "Gemini",
        }
    }

    pub fn requires_every_key(self) -> bool {
        matches!(self, Provider::OpenAi | Provider::DeepSeek)
    }

    pub fn closes_objects(self) -> bool {
        self != Provider::Gemini
    }

    pub fn definitions_key(self) -> &'static str {
        if self == Provider::DeepSeek { "$def" } else { "$defs" }
    }

    /// Whether the provider's documentation says that it enforces this keyword with this value.
    pub fn enforces(self, keyword: &str, value: &Value) -> bool {
        use Provider::{Anthropic, DeepSeek, Gemini, OpenAi};
        let text = value.as_str().unwrap_or_default();
        let each = |test: fn(&Value) -> bool| value.as_array().is_some_and(|values| values.iter().all(test));
        match (keyword, self) {
            ("type" | "properties" | "required" | "additionalProperties" | "items" | "anyOf" | "$ref", _) => true,
            ("enum", Anthropic) => each(|value| !value.is_array() && !value.is_object()),
            ("enum", Gemini) => each(|value| value.is_string() || value.is_number()),
            ("enum", _) => true,
            ("minimum" | "maximum", _) => self != Anthropic,
            ("exclusiveMinimum" | "exclusiveMaximum" | "multipleOf" | "pattern", OpenAi | DeepSeek) => true,
            ("pattern", Anthropic) => is_plain_pattern(text),
            ("minItems" | "maxItems", OpenAi | Gemini) | ("prefixItems", Gemini) => true,
            ("minItems", Anthropic) => value.as_u64().is_some_and(|count| count <= 1),
            ("format", _) => match text {
                "email" | "hostname" | "ipv4" | "ipv6" | "uuid" => self != Gemini,
                "date-time" | "time" | "date" => self != DeepSeek,
                "duration" => matches!(self, OpenAi | Anthropic),
                "uri" => self == Anthropic,
                _ => false,
            },
            _ => false,
        }
    }

    /// The request fields that ask for an answer in text.
    pub fn response_format(self, name: &str, schema: Value) -> Value {
        match self {
            Provider::OpenAi | Provider::DeepSeek => json!({
                "response_format": {"type": "json_schema", "json_schema": {"name": name, "strict": true, "schema": schema}}
            }),
            Provider::Anthropic => json!({"output_config": {"format": {"type": "json_schema", "schema": schema}}}),
            Provider::Gemini => {
                json!({"generationConfig": {"responseMimeType": "application/json", "responseJsonSchema": schema}})
            }
        }
    }

    /// Claude's recent models refuse a forced call, and so do DeepSeek's when they think, as they do by default.
    pub fn can_force_a_call(self) -> bool {
        matches!(self, Provider::OpenAi | Provider::Gemini)
    }

    /// The request fields that offer `tools` and, if the model `must_call` one and can be made to, force it.
    pub fn tools(self, tools: Vec<Tool<'_>>, must_call: bool) -> Value {
        let names: Vec<_> = tools.iter().map(|tool| tool.name).collect();
        let declared = tools.into_iter().map(|tool| self.declare(tool));
        match self {
            Provider::OpenAi | Provider::DeepSeek => json!({
                "tools": declared.map(|function| json!({"type": "function", "function": function})).collect::<Value>(),
                "tool_choice": match names[..] {
                    _ if !(must_call && self.can_force_a_call()) => json!("auto"),
                    [name] => json!({"type": "function", "function": {"name": name}}),
                    _ => json!("required"),
                },
            }),
            Provider::Anthropic => json!({"tools": declared.collect::<Value>(), "tool_choice": {"type": "auto"}}),
            // `VALIDATED` leaves the choice to the model, and unlike `AUTO` holds a call to its schema.
            Provider::Gemini => json!({
                "tools": [{"functionDeclarations": declared.collect::<Value>()}],
                "toolConfig": {
                    "functionCallingConfig": {"mode": if must_call { "ANY" } else { "VALIDATED" }, "allowedFunctionNames": names},
                },
            }),
        }
    }

    fn declare(self, tool: Tool<'_>) -> Value {
        let mut declaration = json!({"name": tool.name});
        if let Some(description) = tool.description {
            declaration["description"] = description.into();
        }
        if self != Provider::Gemini {
            declaration["strict"] = true.into();
        }
        let key = match self {
            Provider::OpenAi | Provider::DeepSeek => "parameters",
            Provider::Anthropic => "input_schema",
            Provider::Gemini => "parametersJsonSchema",
        };
        declaration[key] = tool.schema;
        declaration
    }
}

/// Whether a pattern has no lookaround, backreference or word boundary.
fn is_plain_pattern(pattern: &str) -> bool {
    let unescaped = pattern.replace(r"\\", "").replace(r"\(", "");
    let mut escapes = unescaped.split('\\').skip(1);
    !["(?=", "(?!", "(?<=", "(?<!"].iter().any(|opening| unescaped.contains(opening))
        && !escapes.any(|escape| escape.starts_with(|c| matches!(c, 'b' | 'B' | 'k' | '1'..='9')))
}
