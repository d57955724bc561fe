//! Compiles the tables, rules and facts of a contract file.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;

use super::file::{CheckEntry, ContractFile, SpannedText};
use super::route::CompiledCheck;
use super::source::ContractText;
use crate::check::Layer;
use crate::check::rules::{CompileError, Condition, Environment, LookupTable, TableBuilder, check_field};
use crate::check::schema::{CallSchemas, Candidates, Schemas};
use crate::input;
use crate::path::{FieldPath, Segment, push_key};
use crate::text::did_you_mean;

type NamedTable = (String, Arc<LookupTable>);

/// Adds the path of each table to `files`.
pub fn tables(
    source: ContractText<'_>,
    file: &ContractFile,
    files: &mut Vec<PathBuf>,
) -> anyhow::Result<Vec<NamedTable>> {
    let mut tables = Vec::new();
    for (name, entry) in &file.table {
        if !is_free_name(name.get_ref()) {
            let hint = "use letters, digits and `_`, and neither `self` nor `record`";
            return Err(source.refuse_at(name, format!("a check could not name the table `{}`", name.get_ref()), hint));
        }
        // `book.xlsx#Prices` names a sheet.
        let path = source.folder.join(entry.path.get_ref());
        let workbook = entry.path.get_ref().rsplit_once('#').map(|(name, _)| source.folder.join(name));
        files.push(workbook.filter(|file| file.is_file()).map_or_else(|| source.existing(&entry.path), Ok)?);
        tables.push((name.get_ref().clone(), Arc::new(table(&path, entry.key.get_ref())?)));
    }
    Ok(tables)
}

fn table(path: &Path, key: &str) -> anyhow::Result<LookupTable> {
    let mut table = TableBuilder::new(key);
    let read = input::read_table(path, key, |line, row| table.push(line, row));
    read.and_then(|()| table.finish()).with_context(|| format!("cannot read the table {}", path.display()))
}

pub fn checks(
    source: ContractText<'_>,
    file: &ContractFile,
    expected: &CallSchemas,
    tables: &[NamedTable],
) -> anyhow::Result<Vec<CompiledCheck>> {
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
        let answer = candidates(source, schemas, entry.tool.as_ref())?;
        checks.push(check(source, layer, entry, &Environment { answer, tables })?);
    }
    Ok(checks)
}

fn check(
    source: ContractText<'_>,
    layer: Layer,
    entry: &CheckEntry,
    environment: &Environment<'_>,
) -> anyhow::Result<CompiledCheck> {
    let name = entry.name.get_ref();
    let refuse = |text: &SpannedText, mut error: CompileError| {
        let noun = if layer == Layer::Facts { "fact" } else { "rule" };
        error.message = format!("{noun} `{name}`: {}", error.message);
        source.refuse_within(text, error)
    };
    let condition =
        Condition::compile(entry.check.get_ref(), environment).map_err(|error| refuse(&entry.check, error))?;
    let path = match &entry.field {
        Some(text) => field(text.get_ref(), environment).map_err(|error| refuse(text, error))?,
        None => FieldPath::default(),
    };
    let keys = path.segments().map_while(|(segment, _)| if let Segment::Key(key) = segment { Some(key) } else { None });
    Ok(CompiledCheck {
        layer,
        name: name.clone(),
        condition,
        field: folded(&path),
        marked: FieldPath::of_keys(keys),
        message: entry.message.clone(),
        tool: entry.tool.as_ref().map(|tool| tool.get_ref().clone()),
    })
}

fn field(text: &str, environment: &Environment<'_>) -> Result<FieldPath, CompileError> {
    let path = FieldPath::pattern(if text.is_empty() { "$" } else { text }).map_err(|error| {
        CompileError::new(format!("`{text}` is not a field"), error.span)
            .hint("write a field like `total`, `lines[*].item` or `['unit price']`")
    })?;
    check_field(&path, environment).map(|()| path)
}

/// A path as reports write it, with `[*]` for any position.
fn folded(path: &FieldPath) -> String {
    let mut field = String::from("$");
    for (segment, _) in path.segments() {
        match segment {
            Segment::Key(key) => push_key(&mut field, key),
            Segment::AnyKey => field.push_str(".*"),
            Segment::Index(_) | Segment::AnyElement => field.push_str("[*]"),
        }
    }
    field
}

/// Whether an expression can use `name` for a table.
fn is_free_name(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && !["in", "null", "true", "false", "self", "record"].contains(&name)
}

/// The schemas of the answers that a check will meet. A schema that names no tool serves every tool.
fn candidates<'s>(
    source: ContractText<'_>,
    schemas: Option<&'s Schemas>,
    tool: Option<&SpannedText>,
) -> anyhow::Result<Candidates<'s>> {
    let all = || schemas.into_iter().flat_map(Schemas::iter);
    let tools: Vec<_> = all().filter_map(|(name, _)| name).collect();
    let Some(tool) = tool.filter(|_| !tools.is_empty()) else {
        return Ok(all().map(|(_, schema)| schema.root()).collect());
    };
    let wanted = tool.get_ref().as_str();
    match all().find(|&(name, _)| name == Some(wanted)) {
        Some((_, schema)) => Ok(schema.root()),
        None => {
            let message = format!("the schema has no tool `{wanted}`; it has {}", tools.join(", "));
            Err(source.refuse(message, tool.span(), did_you_mean(wanted, tools)))
        }
    }
}
