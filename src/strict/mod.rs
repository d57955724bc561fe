//! A schema in the form that a provider's strict mode takes, and what is lost on the way.

mod adapt;
mod limits;
mod merge;
mod provider;

use anyhow::{Context, ensure};
use serde_json::Value;

pub use self::provider::Provider;
use self::provider::Tool;
use crate::check::schema::Schema;
use crate::contract::Route;

/// The fields to add to a request, and how they differ from the contract.
pub struct Conversion {
    pub fields: Value,
    pub warnings: Vec<String>,
    pub notes: Vec<String>,
}

/// One way in which the provider's schema differs from the contract's.
#[derive(PartialEq, Eq)]
struct Deviation {
    effect: Effect,
    /// Such as `$.lines[*].quantity`, after its tool's name if there are several.
    field: String,
    what: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Effect {
    /// The schema is past a limit of the provider's.
    Refused,
    /// The provider now allows or demands something that the contract rejects.
    Breaks,
    /// The model can no longer say something that the contract allows.
    Narrows,
    Unenforced,
}

/// A response format, or tools if `tool` names one, the contract lists them, or the provider has nothing else.
pub fn convert(route: &Route, provider: Provider, tool: Option<&str>) -> anyhow::Result<Conversion> {
    let schemas = route.schemas().context("the contract has no schema to convert")?;
    let chosen: Vec<&Schema> = schemas
        .iter()
        .filter(|(name, _)| name.is_none() || tool.is_none() || *name == tool)
        .map(|(_, schema)| schema)
        .collect();
    let listed = || schemas.iter().filter_map(|(name, _)| name).collect::<Vec<_>>().join(", ");
    let first = chosen
        .first()
        .with_context(|| format!("the contract has no tool `{}`: it has {}", tool.unwrap_or_default(), listed()))?;
    let default_name = safe_name(first.name.as_deref().or(first.document["title"].as_str()).unwrap_or("answer"));
    let as_tools = tool.is_some() || schemas.is_tool_list || provider == Provider::DeepSeek;

    let (mut tools, mut deviations) = (Vec::new(), Vec::new());
    for schema in &chosen {
        let name = tool.or(schema.name.as_deref().filter(|_| schemas.is_tool_list)).unwrap_or(&default_name);
        ensure!(
            name == safe_name(name) || provider == Provider::Gemini,
            "`{name}` cannot name a tool: use up to 64 letters, digits, `_` and `-`, as in `{}`",
            safe_name(name)
        );
        let root = if chosen.len() > 1 { format!("{name}: $") } else { "$".to_owned() };
        let needs_object = as_tools || provider == Provider::OpenAi;
        let adapted = adapt::adapt(&schema.document, provider, needs_object, &root, &mut deviations)?;
        let description = schema.description.as_deref().or(schema.document["description"].as_str());
        tools.push(Tool { name, description, schema: adapted });
    }
    let adapted: Vec<_> = tools.iter().map(|tool| &tool.schema).collect();
    for what in limits::exceeded(provider, &adapted) {
        deviations.push(Deviation { effect: Effect::Refused, field: "$".into(), what });
    }
    if as_tools && !provider.can_force_a_call() {
        let what = "that a tool is called, since recent models refuse a forced call: ask for it in the prompt".into();
        deviations.push(Deviation { effect: Effect::Unenforced, field: "$".into(), what });
    }
    let fields = match tools.pop_if(|_| !as_tools) {
        Some(only) => provider.response_format(only.name, only.schema),
        None => provider.tools(tools),
    };
    Ok(describe(fields, &deviations, route, provider))
}

fn describe(fields: Value, deviations: &[Deviation], route: &Route, provider: Provider) -> Conversion {
    let name = provider.name();
    let lines = |effect| {
        let chosen = deviations.iter().filter(|deviation| deviation.effect == effect);
        chosen.map(|Deviation { field, what, .. }| format!("\n  {field}  {what}")).collect::<String>()
    };
    let warnings = [
        (format!("{name} is likely to refuse this schema:"), lines(Effect::Refused)),
        ("answers that follow this schema can fail the contract:".into(), lines(Effect::Breaks)),
        ("this schema allows less than the contract does:".into(), lines(Effect::Narrows)),
    ];
    let warnings = warnings.into_iter().filter(|(_, lines)| !lines.is_empty()).map(|(heading, lines)| heading + &lines);
    let mut notes = Vec::new();
    if provider == Provider::DeepSeek {
        notes.push(
            "DeepSeek's strict mode covers tools only, and needs the base URL https://api.deepseek.com/beta".into(),
        );
    }
    let checks: String = route.checks().map(|(layer, name, _)| format!("\n  {}  {name}", layer.name())).collect();
    notes.push(format!(
        "{name} will not enforce these, so keep checking its answers:{}{checks}\n  \
         that an answer is complete, and is not a refusal",
        lines(Effect::Unenforced)
    ));
    Conversion { fields, warnings: warnings.collect(), notes }
}

fn safe_name(name: &str) -> String {
    let safe = name.chars().map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' });
    Some(safe.take(64).collect::<String>()).filter(|name| !name.is_empty()).unwrap_or_else(|| "answer".into())
}
