//! A schema in the form that a provider's strict mode takes, and what is lost on the way.

mod adapt;
mod limits;
mod merge;
mod provider;

use anyhow::{Context, ensure};
use serde_json::Value;

pub use self::provider::Provider;
use self::provider::Tool;
use crate::check::schema::{Schema, Schemas};

/// The fields to add to a request, and how they differ from the contract.
pub struct Request {
    pub fields: Value,
    pub differences: Vec<Difference>,
}

#[derive(PartialEq, Eq)]
pub struct Difference {
    pub effect: Effect,
    /// Such as `$.lines[*].quantity`, after its tool's name if there are several.
    pub field: String,
    pub what: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// The schema is past a limit of the provider's.
    Refused,
    /// The provider now allows or demands something that the contract rejects.
    Breaks,
    /// The model can no longer say something that the contract allows.
    Narrows,
    Unenforced,
}

/// A response format, or tools if `tool` names one, the contract lists them, or the provider has nothing else.
pub fn request(schemas: &Schemas, provider: Provider, tool: Option<&str>) -> anyhow::Result<Request> {
    let chosen: Vec<&Schema> = schemas
        .iter()
        .filter(|(name, _)| name.is_none() || tool.is_none() || *name == tool)
        .map(|(_, schema)| schema)
        .collect();
    let listed = || schemas.iter().filter_map(|(name, _)| name).collect::<Vec<_>>().join(", ");
    let first = chosen
        .first()
        .with_context(|| format!("the contract has no tool `{}`: it has {}", tool.unwrap_or_default(), listed()))?;
    let default_name = safe_name(first.name().or(first.document()["title"].as_str()).unwrap_or("answer"));
    let as_tools = tool.is_some() || schemas.is_tool_list() || provider == Provider::DeepSeek;

    let (mut tools, mut differences) = (Vec::new(), Vec::new());
    for schema in &chosen {
        let name = tool.or(schema.name().filter(|_| schemas.is_tool_list())).unwrap_or(&default_name);
        ensure!(
            name == safe_name(name) || provider == Provider::Gemini,
            "`{name}` cannot name a tool: use up to 64 letters, digits, `_` and `-`, as in `{}`",
            safe_name(name)
        );
        let root = if chosen.len() > 1 { format!("{name}: $") } else { "$".to_owned() };
        let needs_object = as_tools || provider == Provider::OpenAi;
        let adapted = adapt::adapt(schema.document(), provider, needs_object, &root, &mut differences)?;
        let description = schema.description().or(schema.document()["description"].as_str());
        tools.push(Tool { name, description, schema: adapted });
    }
    let adapted: Vec<_> = tools.iter().map(|tool| &tool.schema).collect();
    let exceeded = limits::exceeded(provider, &adapted);
    differences.extend(exceeded.into_iter().map(|what| Difference {
        effect: Effect::Refused,
        field: "$".into(),
        what,
    }));
    let fields = match tools.pop_if(|_| !as_tools) {
        Some(only) => provider.response_format(only.name, only.schema),
        None => provider.tools(tools),
    };
    Ok(Request { fields, differences })
}

fn safe_name(name: &str) -> String {
    let safe = name.chars().map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' });
    Some(safe.take(64).collect::<String>()).filter(|name| !name.is_empty()).unwrap_or_else(|| "answer".into())
}
