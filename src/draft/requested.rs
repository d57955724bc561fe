//! The schema that the logged requests asked for.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use twox_hash::XxHash3_64;

use super::schemas::{Basis, Drafted};
use crate::check::schema::{Declaration, declarations, is_schema};
use crate::json::{Arena, Node};
use crate::record::{LoggedValue as _, logged_request};

/// The members of a record's request that declare its tools, or else its response format, as JSON.
pub fn schema_fields<'a>(record: Node<'a>, as_tools: bool, arena: &'a Arena) -> Option<String> {
    let words: &[&str] = if as_tools { &["tool", "function", "config"] } else { &["format", "text", "config"] };
    let is_relevant = |key: &str| {
        let key = key.to_ascii_lowercase();
        words.iter().any(|word| key.contains(word)) && (as_tools || !key.contains("tool"))
    };
    // LiteLLM and LangSmith keep the options apart from the messages, and a Responses body repeats them.
    let apart =
        [record.at("model_parameters"), record.at("extra").at("invocation_params"), record.at("response"), record];
    logged_request(record, arena).into_iter().chain(apart).find_map(|request| {
        let members: Vec<_> = (request.members())
            .filter(|&(key, value)| (value.is_object() || value.is_array() || key == "tool_choice") && is_relevant(key))
            .map(|(key, value)| format!("{}:{value}", json!(key)))
            .collect();
        (!members.is_empty()).then(|| format!("{{{}}}", members.join(",")))
    })
}

/// Equal for requests with the same response format or, if they have none, tools of the same names.
pub fn hash(format: Option<&str>, tools: Option<&str>) -> Option<u64> {
    let format = requested(format.into_iter(), false).map(|format| format.value);
    let names = || {
        let tools = requested(tools.into_iter(), true)?.value;
        Some(tools.as_array()?.iter().map(|tool| tool["name"].clone()).collect())
    };
    Some(XxHash3_64::oneshot(format.or_else(names)?.to_string().as_bytes()))
}

/// The most frequent response format, or each tool in its most frequent form, among some [`schema_fields`].
pub fn requested<'r>(fields: impl Iterator<Item = &'r str>, as_tools: bool) -> Option<Drafted> {
    let mut requests = BTreeMap::<&str, usize>::new();
    fields.for_each(|request| *requests.entry(request).or_default() += 1);
    let (mut answers, mut forms) = (0, BTreeMap::<String, BTreeMap<String, (usize, Value)>>::new());
    for (request, count) in requests {
        let request = serde_json::from_str(request).unwrap_or_default();
        let Some((declared, _)) = declarations(&request).filter(|&(_, is_list)| is_list == as_tools) else { continue };
        // Only real schemas are kept: a client's settings, credentials included, can sit under the same keys.
        let is_usable = |value: Value| is_schema(&value) || value == json!({}) || value["enum"].is_array();
        let declared: Vec<_> = declared.into_iter().filter(|&declaration| is_usable(schema(declaration))).collect();
        answers += if declared.is_empty() { 0 } else { count };
        for declaration in declared {
            let name = declaration.name.filter(|_| as_tools).unwrap_or_default();
            let form =
                if as_tools { tool(name, declaration.description, schema(declaration)) } else { schema(declaration) };
            forms.entry(name.to_owned()).or_default().entry(form.to_string()).or_insert((0, form)).0 += count;
        }
    }
    let others = forms.values().map(|forms| forms.len() - 1).sum();
    let mut chosen: Vec<_> =
        forms.into_values().filter_map(|forms| Some(forms.into_values().max_by_key(|form| form.0)?.1)).collect();
    let value = if as_tools && !chosen.is_empty() { chosen.into() } else { chosen.pop()? };
    Some(Drafted { value, basis: Basis::Requests { answers, others } })
}

pub fn tool(name: &str, description: Option<&str>, parameters: Value) -> Value {
    let mut tool = json!({"name": name});
    if let Some(description) = description {
        tool["description"] = description.into();
    }
    tool["parameters"] = parameters;
    tool
}

fn schema(declaration: Declaration<'_>) -> Value {
    match declaration.schema {
        Some(Value::String(text)) => serde_json::from_str(text).unwrap_or_default(),
        Some(schema) => schema.clone(),
        None => json!({"type": "object"}),
    }
}
