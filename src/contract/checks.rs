//! Compiles the tables, rules and facts of a contract file.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::Value;

use super::field::{Field, is_identifier};
use super::file::{CheckEntry, ContractFile, Text};
use super::route::{Check, Expected};
use super::source::{Source, did_you_mean};
use crate::check::Layer;
use crate::check::rules::{Condition, Refusal, Scope, Table};
use crate::check::schema::Schemas;

type NamedTable = (String, Arc<Table>);

/// Adds the path of each table to `files`.
pub fn tables(source: Source<'_>, file: &ContractFile, files: &mut Vec<PathBuf>) -> anyhow::Result<Vec<NamedTable>> {
    let mut tables = Vec::new();
    for (name, entry) in &file.table {
        if !is_identifier(name.get_ref()) || ["self", "record"].contains(&name.get_ref().as_str()) {
            let message = format!("a check could not name the table `{}`", name.get_ref());
            return Err(source.refuse_at(
                name,
                message,
                "use letters, digits and `_`, and neither `self` nor `record`",
            ));
        }
        let path = source.existing(&entry.path)?;
        tables.push((name.get_ref().clone(), Arc::new(Table::load(&path, entry.key.get_ref())?)));
        files.push(path);
    }
    Ok(tables)
}

pub fn checks(
    source: Source<'_>,
    file: &ContractFile,
    expected: &Expected,
    tables: &[NamedTable],
) -> anyhow::Result<Vec<Check>> {
    const HINT: &str = "reports count each check under its own name";
    let rules = file.rule.iter().map(|entry| (Layer::Rules, entry));
    let facts = file.fact.iter().map(|entry| (Layer::Facts, entry));
    let mut names = HashSet::new();
    let mut checks = Vec::new();
    for (layer, entry) in rules.chain(facts) {
        let name = entry.name.get_ref();
        if name.trim().is_empty() {
            return Err(source.refuse_at(&entry.name, "a check needs a name", HINT));
        }
        if !names.insert(name) {
            return Err(source.refuse_at(&entry.name, format!("two checks are named `{name}`"), HINT));
        }
        let schemas = match entry.tool {
            Some(_) => expected.tools.as_ref().or(expected.schema.as_ref()),
            None => expected.schema.as_ref().or(expected.tools.as_ref()),
        };
        let documents = documents(source, schemas, entry.tool.as_ref())?;
        checks.push(check(source, layer, entry, &Scope { schemas: &documents, tables })?);
    }
    Ok(checks)
}

fn check(source: Source<'_>, layer: Layer, entry: &CheckEntry, scope: &Scope<'_>) -> anyhow::Result<Check> {
    let name = entry.name.get_ref();
    let refuse = |text: &Text, mut refusal: Refusal| {
        let noun = if layer == Layer::Facts { "fact" } else { "rule" };
        refusal.message = format!("{noun} `{name}`: {}", refusal.message);
        source.refuse_within(text, refusal)
    };
    Ok(Check {
        layer,
        name: name.clone(),
        condition: Condition::compile(entry.check.get_ref(), scope).map_err(|refusal| refuse(&entry.check, refusal))?,
        field: match &entry.field {
            Some(text) => Field::compile(text.get_ref(), scope).map_err(|refusal| refuse(text, refusal))?,
            None => Field::root(),
        },
        message: entry.message.clone(),
        tool: entry.tool.as_ref().map(|tool| tool.get_ref().clone()),
    })
}

/// The schemas of the answers that a check will meet. A schema that names no tool serves every tool.
fn documents<'s>(
    source: Source<'_>,
    schemas: Option<&'s Schemas>,
    tool: Option<&Text>,
) -> anyhow::Result<Vec<&'s Value>> {
    let all = || schemas.into_iter().flat_map(Schemas::iter);
    let tools: Vec<_> = all().filter_map(|(name, _)| name).collect();
    let Some(tool) = tool.filter(|_| !tools.is_empty()) else {
        return Ok(all().map(|(_, schema)| schema.document()).collect());
    };
    let wanted = tool.get_ref().as_str();
    match all().find(|&(name, _)| name == Some(wanted)) {
        Some((_, schema)) => Ok(vec![schema.document()]),
        None => {
            let message = format!("the schema has no tool `{wanted}`; it has {}", tools.join(", "));
            Err(source.refuse(message, tool.span(), did_you_mean(wanted, tools)))
        }
    }
}
