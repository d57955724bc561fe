//! Finds the schemas in a provider's response format, tool, list of tools or whole request.

use serde_json::Value;

use super::dialect::same_name;

/// A schema and what its wrapper says about it.
#[derive(Clone, Copy)]
pub struct Declaration<'a> {
    pub name: Option<&'a str>,
    pub description: Option<&'a str>,
    /// `None` for a tool without parameters. Bedrock gives the schema as a string of JSON.
    pub schema: Option<&'a Value>,
}

impl<'a> Declaration<'a> {
    pub(super) fn bare(schema: &'a Value) -> Self {
        Declaration { name: None, description: None, schema: Some(schema) }
    }
}

/// Keys that hold the schema itself, in order of preference.
const SCHEMA_KEYS: &[&str] = &[
    "schema",
    "parametersJsonSchema",
    "parameters",
    "inputSchema",
    "responseJsonSchema",
    "responseSchema",
    "jsonSchema",
    "guidedJson",
    "structuredOutputs",
    "format",
];

/// Keys that lead to a further wrapper.
const WRAPPER_KEYS: &[&str] = &[
    "function",
    "toolSpec",
    "responseFormat",
    "jsonSchema",
    "text",
    "format",
    "outputConfig",
    "outputFormat",
    "textFormat",
    "structure",
    "generationConfig",
    "extraBody",
    "config",
];

const TOOL_LIST_KEYS: &[&str] = &["tools", "functions", "functionDeclarations", "toolConfig", "config", "result"];

/// Where a request says whether a tool must be called.
const TOOL_CHOICE_KEYS: &[&str] = &["toolChoice", "functionCall"];

/// Whether a member of a request with this key can hold schemas, or say how they apply.
pub fn is_wrapper_key(key: &str) -> bool {
    [SCHEMA_KEYS, WRAPPER_KEYS, TOOL_LIST_KEYS, TOOL_CHOICE_KEYS]
        .into_iter()
        .flatten()
        .any(|known| same_name(known, key))
}

/// Whether a request leaves the model no choice but to call a tool.
pub fn forces_call(request: &Value) -> bool {
    let forces = |word: &Value| {
        word.as_str().is_some_and(|word| ["required", "any"].iter().any(|it| it.eq_ignore_ascii_case(word)))
    };
    let choice = TOOL_CHOICE_KEYS.iter().chain(&["functionCallingConfig"]).find_map(|key| get(request, key));
    match choice {
        // It names the tool, or a mode, or is Bedrock's `{"any": {}}`.
        Some(choice) => {
            ["name", "function", "tool", "any"].iter().any(|key| get(choice, key).is_some())
                || [choice, &choice["type"], &choice["mode"], &choice["allowed_tools"]["mode"]].into_iter().any(forces)
        }
        None => ["config", "toolConfig"].iter().filter_map(|key| get(request, key)).any(forces_call),
    }
}

/// What a wrapper declares, and whether it is a list of tools. `None` if `value` is no wrapper.
///
/// In a request that has both, the response format is what the final answer must follow.
pub fn declarations(value: &Value) -> Option<(Vec<Declaration<'_>>, bool)> {
    if !value.is_array()
        && let Some(one) = single(value)
    {
        return Some((vec![one], false));
    }
    let tools = tools(value);
    (!tools.is_empty()).then_some((tools, true))
}

pub fn single(value: &Value) -> Option<Declaration<'_>> {
    if let Value::Array(formats) = value {
        return formats.iter().find_map(single);
    }
    if is_schema(value) {
        return None;
    }
    let nested = WRAPPER_KEYS.iter().find_map(|key| single(get(value, key)?));
    nested.or_else(|| {
        let schema = SCHEMA_KEYS.iter().find_map(|&key| {
            let held = get(value, key)?;
            // Ollama's `format` is a schema, whereas others' is a wrapper or a word.
            let fits = if key == "format" { is_schema(held) } else { held.is_object() || held.is_string() };
            fits.then(|| held.get("json").unwrap_or(held))
        })?;
        Some(named(value, Some(schema)))
    })
}

pub fn tools(value: &Value) -> Vec<Declaration<'_>> {
    match value {
        Value::Array(list) => {
            list.iter().flat_map(|entry| tool(entry).map_or_else(|| tools(entry), |one| vec![one])).collect()
        }
        _ if is_schema(value) => Vec::new(),
        _ => TOOL_LIST_KEYS.iter().filter_map(|key| get(value, key)).flat_map(tools).collect(),
    }
}

/// The names of tools that a provider defines, such as Anthropic's `bash`, whose calls look like any other.
pub fn built_in_tools(value: &Value) -> Vec<String> {
    let list = value.as_array().or_else(|| value["tools"].as_array()).into_iter().flatten();
    let built_in = list.filter(|entry| entry["type"].is_string() && tool(entry).is_none());
    built_in.filter_map(|entry| entry["name"].as_str()).map(Into::into).collect()
}

/// A tool that the caller defines. One that is built into a provider has no schema and another `type`.
pub fn tool(entry: &Value) -> Option<Declaration<'_>> {
    let without_parameters = || {
        let tool = get(entry, "function").unwrap_or(entry);
        let known = |key: &String| {
            ["name", "title", "description", "type", "strict", "annotations", super::source::MARK]
                .contains(&key.as_str())
        };
        let is_function = entry.get("type").is_none_or(|kind| kind == "function");
        let is_blank = |value: &Value| value.is_null() || value.as_array().is_some_and(Vec::is_empty);
        let plain = tool.as_object()?.iter().all(|(key, value)| known(key) || is_blank(value));
        (is_function && plain).then(|| named(tool, None))
    };
    single(entry).or_else(without_parameters).filter(|tool| tool.name.is_some())
}

fn named<'a>(wrapper: &'a Value, schema: Option<&'a Value>) -> Declaration<'a> {
    Declaration { name: wrapper["name"].as_str(), description: wrapper["description"].as_str(), schema }
}

/// Whether `value` has a keyword that no wrapper has.
pub fn is_schema(value: &Value) -> bool {
    value["type"].as_str().is_some_and(super::is_type_name)
        || value["type"].is_array()
        || ["$schema", "$ref", "properties", "anyOf", "oneOf", "allOf"].iter().any(|key| get(value, key).is_some())
}

/// The member named `key`, in camel or snake case, unless it is null.
fn get<'a>(object: &'a Value, key: &str) -> Option<&'a Value> {
    let mut members = object.as_object()?.iter();
    members.find(|(name, value)| !value.is_null() && same_name(name, key)).map(|(_, value)| value)
}
