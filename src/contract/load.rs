//! From a contract file to a [`Contract`]. Whatever can be refused is refused here, before any log is read.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::bail;
use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

use super::field::{Field, is_identifier};
use super::file::{CheckEntry, ContractFile, LogEntry, Text};
use super::source::{Source, did_you_mean};
use super::{Check, Contract};
use crate::check::rules::{Condition, Refusal, Scope, Table};
use crate::check::schema::Schemas;
use crate::check::{Kind, Kinds, Layer};
use crate::path::FieldPath;
use crate::record::Locations;
use crate::text;

const DEFAULT_MAX_RESPONSE_BYTES: usize = 16 << 20;

type Tables = [(String, Arc<Table>)];

impl Contract {
    /// Reads a TOML contract or a bare schema file. `tolerate` adds to what the file tolerates.
    pub fn load(path: &Path, tolerate: &[Kind]) -> anyhow::Result<Self> {
        let text = text::read_file(path)?;
        // A failed export leaves one, and it would let any JSON through a gate.
        anyhow::ensure!(!text.trim().is_empty(), "{} is empty: it should hold a contract or a schema", path.display());
        let (name, folder) = (path.display().to_string(), path.parent().unwrap_or(Path::new("")));
        let mut contract = if is_toml(path, &text) {
            Contract::from_toml(&text, &name, folder, tolerate)?
        } else {
            Contract::from_schema(&text, &name, folder, tolerate)?
        };
        contract.files.push(path.into());
        Ok(contract)
    }

    pub fn syntax_only(tolerate: &[Kind]) -> anyhow::Result<Self> {
        Ok(Contract::new(tolerable(tolerate)?).seal(&[]))
    }

    /// A contract that is one JSON Schema. `name` is for messages, and files are sought in `folder`.
    pub fn from_schema(text: &str, name: &str, folder: &Path, tolerate: &[Kind]) -> anyhow::Result<Self> {
        let mut contract = Contract::new(tolerable(tolerate)?);
        contract.schemas = Some(Schemas::parse(text, name, folder, contract.tolerated)?);
        Ok(contract.seal(&[]))
    }

    /// A contract from the text of its file. `name` is for messages, and files are sought in `folder`.
    pub fn from_toml(text: &str, name: &str, folder: &Path, tolerate: &[Kind]) -> anyhow::Result<Self> {
        let source = Source { name, text };
        let file = source.parse()?;
        let mut contract = Contract::new(tolerable(tolerate)?);
        for name in &file.tolerate {
            contract.tolerated.insert(tolerable_kind(source, name)?);
        }
        if let Some(limit) = &file.max_response_bytes {
            if *limit.get_ref() == 0 {
                let hint = Some("leave it out for the default, 16 MiB".into());
                return Err(source.refuse("a limit of 0 bytes would reject every answer", limit.span(), hint));
            }
            contract.max_response_bytes = *limit.get_ref();
        }
        contract.locations = locations(source, &file.log)?;
        if let Some(path) = &file.schema {
            contract.schemas = Some(Schemas::load(&existing(source, folder, path)?, contract.tolerated)?);
        }
        let mut tables = Vec::new();
        for (name, entry) in &file.table {
            if !is_identifier(name.get_ref()) || ["self", "record"].contains(&name.get_ref().as_str()) {
                let hint = Some("use letters, digits and `_`, and neither `self` nor `record`".into());
                return Err(source.refuse(
                    format!("a check could not name the table `{}`", name.get_ref()),
                    name.span(),
                    hint,
                ));
            }
            let path = existing(source, folder, &entry.path)?;
            let table = Table::load(&path, entry.key.get_ref())?;
            contract.files.push(path);
            tables.push((name.get_ref().clone(), Arc::new(table)));
        }
        contract.checks = checks(source, &file, contract.schemas(), &tables)?;
        Ok(contract.seal(&tables))
    }

    fn new(tolerated: Kinds) -> Self {
        Contract {
            layers: vec![Layer::Syntax],
            max_response_bytes: DEFAULT_MAX_RESPONSE_BYTES,
            tolerated,
            schemas: None,
            wants_object: false,
            checks: Vec::new(),
            locations: Locations::default(),
            files: Vec::new(),
            fingerprint: 0,
        }
    }

    /// Works out what follows from the parts. Where the files are, and how they are worded, is not in the fingerprint.
    fn seal(mut self, tables: &Tables) -> Self {
        self.layers.extend(self.schemas.is_some().then_some(Layer::Schema));
        self.layers.extend(self.checks.iter().map(|check| check.layer));
        self.layers.dedup();
        self.wants_object = self
            .schemas()
            .is_some_and(|schemas| schemas.iter().all(|(_, schema)| schema.document()["type"] == "object"));
        self.files.extend(self.schemas.iter().flat_map(Schemas::files).cloned());

        let mut checks: Vec<_> = (self.checks.iter())
            .map(|check| {
                (
                    check.layer,
                    &check.name,
                    check.expression.trim().replace("\r\n", "\n"),
                    check.field.name(),
                    &check.tool,
                )
            })
            .collect();
        checks.sort();
        let tables: Vec<_> = tables.iter().map(|(name, table)| (name, table.fingerprint())).collect();
        let tolerated: Vec<_> = self.tolerated.iter().map(Kind::name).collect();
        let parts =
            json!([self.max_response_bytes, tolerated, self.schemas().map(Schemas::fingerprint), checks, tables]);
        self.fingerprint = xxh3_64(parts.to_string().as_bytes());
        self
    }
}

/// The name decides. Without a telling one, as with a pipe, a schema is what opens like JSON.
fn is_toml(path: &Path, text: &str) -> bool {
    match path.extension().map(|extension| extension.to_string_lossy().to_lowercase()).as_deref() {
        Some("toml") => true,
        Some("json" | "yaml" | "yml") => false,
        _ => !text.trim_start().trim_start_matches('[').trim_start().starts_with('{'),
    }
}

/// The path of a file that the contract names.
fn existing(source: Source<'_>, folder: &Path, name: &Text) -> anyhow::Result<PathBuf> {
    let path = folder.join(name.get_ref());
    match path.metadata() {
        Ok(_) => Ok(path),
        Err(error) => {
            let hint = Some("a path is relative to the contract file".into());
            Err(source.refuse(format!("cannot read {}: {error}", path.display()), name.span(), hint))
        }
    }
}

fn tolerable(kinds: &[Kind]) -> anyhow::Result<Kinds> {
    match kinds.iter().find(|&&kind| !Kinds::TOLERABLE.contains(kind)) {
        Some(kind) => bail!("`{}` cannot be tolerated; these can: {}", kind.name(), Kinds::TOLERABLE),
        None => Ok(kinds.iter().copied().collect()),
    }
}

fn tolerable_kind(source: Source<'_>, name: &Text) -> anyhow::Result<Kind> {
    let text = name.get_ref();
    Kind::from_name(text).filter(|&kind| Kinds::TOLERABLE.contains(kind)).ok_or_else(|| {
        let message = format!("`{text}` cannot be tolerated; these can: {}", Kinds::TOLERABLE);
        source.refuse(message, name.span(), did_you_mean(text, Kinds::TOLERABLE.iter().map(Kind::name)))
    })
}

fn locations(source: Source<'_>, log: &LogEntry) -> anyhow::Result<Locations> {
    let path = |text: &Option<Text>| {
        let parse = |text: &Text| text.get_ref().parse().map_err(|error| source.refuse(error, text.span(), None));
        text.as_ref().map(parse).transpose()
    };
    Ok(Locations {
        response: path(&log.response)?,
        id: path(&log.id)?,
        time: path(&log.time)?,
        finish: path(&log.finish)?,
        error: path(&log.error)?,
        records: (log.records.as_ref())
            .map(|text| FieldPath::pattern(text.get_ref()).map_err(|error| source.refuse(error, text.span(), None)))
            .transpose()?,
        verbatim: log.verbatim,
    })
}

fn checks(
    source: Source<'_>,
    file: &ContractFile,
    schemas: Option<&Schemas>,
    tables: &Tables,
) -> anyhow::Result<Vec<Check>> {
    let rules = file.rule.iter().map(|entry| (Layer::Rules, entry));
    let facts = file.fact.iter().map(|entry| (Layer::Facts, entry));
    let mut names = HashSet::new();
    let mut checks = Vec::new();
    for (layer, entry) in rules.chain(facts) {
        let name = entry.name.get_ref();
        let hint = || Some("reports count each check under its own name".into());
        if name.trim().is_empty() {
            return Err(source.refuse("a check needs a name", entry.name.span(), hint()));
        }
        if !names.insert(name) {
            return Err(source.refuse(format!("two checks are named `{name}`"), entry.name.span(), hint()));
        }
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
        expression: entry.check.get_ref().clone(),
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
