//! A schema in the form that a provider's strict mode takes, and what is lost on the way.

mod adapt;
mod limits;
mod merge;
mod provider;

use anyhow::ensure;
use serde_json::Value;

pub use self::provider::Provider;
use self::provider::Tool;
use crate::check::schema::{CallSchemas, Schema, Schemas};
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
/// An agent's contract gets its tools, beside a response format if it has a schema for its turns in text.
pub fn convert(route: &Route, provider: Provider, tool: Option<&str>) -> anyhow::Result<Conversion> {
    let CallSchemas { schema, tools: agent_tools, .. } = &route.expected;
    let is_format = |schemas: &&Schemas| tool.is_none() && !schemas.is_tool_list && provider != Provider::DeepSeek;
    let format = schema.as_ref().filter(is_format);
    let offered = agent_tools.as_ref().or(schema.as_ref().filter(|_| format.is_none()));
    let must_call = agent_tools.is_none() || tool.is_some();

    let mut chosen = Vec::new();
    for (schemas, is_tool) in [(format, false), (offered, true)] {
        let named = schemas.map(|schemas| named(schemas, tool)).transpose()?;
        chosen.extend(named.into_iter().flatten().map(|(name, schema)| (name, schema, is_tool)));
    }
    ensure!(!chosen.is_empty(), "the contract has no schema to convert");

    let (mut adapted, mut deviations) = (Vec::new(), Vec::new());
    for (name, schema, is_tool) in &chosen {
        ensure!(
            *name == safe_name(name) || provider == Provider::Gemini,
            "`{name}` cannot name a tool: use up to 64 letters, digits, `_` and `-`, as in `{}`",
            safe_name(name)
        );
        let root = if chosen.len() > 1 { format!("{name}: $") } else { "$".to_owned() };
        let needs_object = *is_tool || provider == Provider::OpenAi;
        let description = schema.description.as_deref().or(schema.document["description"].as_str());
        let schema = adapt::adapt(&schema.document, provider, needs_object, &root, &mut deviations)?;
        adapted.push(Tool { name, description, schema });
    }
    let mut note = |effect, what: &str| deviations.push(Deviation { effect, field: "$".into(), what: what.into() });
    for what in limits::exceeded(provider, &Vec::from_iter(adapted.iter().map(|tool| &tool.schema))) {
        note(Effect::Refused, &what);
    }
    if offered.is_some() && must_call && !provider.can_force_a_call() {
        let what = "that a tool is called, since recent models refuse a forced call: ask for it in the prompt";
        note(Effect::Unenforced, what);
    }
    if !must_call && schema.is_some() && format.is_none() {
        note(Effect::Unenforced, "the schema of the turns in text");
    }
    let format = format.map(|_| adapted.remove(0)).map(|format| provider.response_format(format.name, format.schema));
    let parts = format.into_iter().chain(offered.map(|_| provider.tools(adapted, must_call)));
    let fields = parts.filter_map(|part| part.as_object().cloned()).flatten().collect();
    Ok(describe(fields, &deviations, route, provider))
}

/// The schemas to write, which is only `tool` if that is one of a list, each with the name that it gets.
fn named<'s>(schemas: &'s Schemas, tool: Option<&str>) -> anyhow::Result<Vec<(String, &'s Schema)>> {
    let own_name =
        |schema: &Schema| safe_name(schema.name.as_deref().or(schema.document["title"].as_str()).unwrap_or("answer"));
    let wanted = schemas.iter().filter(|(listed, _)| listed.is_none() || tool.is_none() || *listed == tool);
    let named = wanted.map(|(listed, schema)| (tool.or(listed).map_or_else(|| own_name(schema), Into::into), schema));
    let (named, listed): (Vec<_>, Vec<_>) = (named.collect(), schemas.iter().filter_map(|(name, _)| name).collect());
    ensure!(!named.is_empty(), "the contract has no tool `{}`: it has {}", tool.unwrap_or_default(), listed.join(", "));
    Ok(named)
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
