//! From a contract file to a [`Contract`]. Whatever can be refused is refused here, before any log is read.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{bail, ensure};

use super::file::{ContractFile, LogEntry, RouteEntry, SpannedText};
use super::route::one_spelling;
use super::source::ContractText;
use super::{Contract, Route, checks};
use crate::check::rules::Condition;
use crate::check::schema::{LoggedSchemas, Schemas};
use crate::check::validator::Validator;
use crate::check::{Kind, Kinds};
use crate::path::FieldPath;
use crate::record::Locations;
use crate::text::{self, did_you_mean};

impl Contract {
    /// Reads a TOML contract or a bare schema file. `tolerate` adds to what the file tolerates.
    pub fn load(path: &Path, tolerate: Kinds) -> anyhow::Result<Self> {
        let mut contract = read(path, |source| Contract::compile(source, tolerate))?;
        contract.files.push(path.into());
        Ok(contract)
    }

    pub fn syntax_only(tolerate: Kinds) -> Self {
        Contract { routes: vec![Route::new(tolerate)], locations: Locations::default(), files: Vec::new() }
    }

    /// [`Contract::load`] from text.
    pub fn compile(source: ContractText<'_>, tolerate: Kinds) -> anyhow::Result<Self> {
        let (file, mut route, mut files) = (source.parse()?, Route::new(tolerate), Vec::new());
        let routes = if file.route.is_empty() {
            route.set_all(source, &file, &mut files)?;
            vec![route]
        } else {
            route.set_limits(source, &file)?;
            routes(source, &file, &route, &mut files)?
        };
        Ok(Contract { routes, locations: locations(source, &file.log)?, files })
    }

    /// Has each record bring its own schema, in place of any that the contract names.
    pub fn with_schema_at(mut self, path: &FieldPath) -> Self {
        for route in &mut self.routes {
            route.logged = Some(LoggedSchemas::new(path.clone(), route.tolerated));
        }
        self
    }

    /// Gives `validator` the last word on every answer whose syntax is sound. Its `name` goes into the fingerprint.
    pub fn with_validator(mut self, name: &str, validator: Arc<dyn Validator>) -> Self {
        for route in &mut self.routes {
            route.validator = Some((name.into(), validator.clone()));
        }
        self
    }
}

impl Route {
    /// Adds the files that it reads to `files`.
    fn set_all(
        &mut self,
        source: ContractText<'_>,
        file: &ContractFile,
        files: &mut Vec<PathBuf>,
    ) -> anyhow::Result<()> {
        self.set_limits(source, file)?;
        if let Some(text) = &file.schema_at {
            if file.schema.is_some() || file.tools.is_some() {
                let hint = "keep one, or give each a [[route]]";
                return Err(source.refuse_at(text, "`schema_at` takes the place of `schema` and `tools`", hint));
            }
            let path = text.get_ref().parse().map_err(|error| source.refuse(error, text.span(), None))?;
            self.logged = Some(LoggedSchemas::new(path, self.tolerated));
        }
        if !source.is_toml {
            self.expected.schema = Some(Schemas::parse(source.text, source.name, source.folder, self.tolerated)?);
        }
        if let Some(path) = &file.schema {
            let schemas = Schemas::load(&source.existing(path)?, self.tolerated)?;
            if schemas.is_tool_list && file.tools.is_some() {
                let hint = "beside `tools`, `schema` is for the turns in text";
                return Err(source.refuse_at(path, "`schema` and `tools` both name a list of tools", hint));
            }
            self.expected.schema = Some(schemas);
        }
        if let Some(path) = &file.tools {
            let Some(tools) = Schemas::load_tools(&source.existing(path)?, self.tolerated)? else {
                let message = format!("{} holds no named tool", path.get_ref());
                return Err(source.refuse_at(path, message, "for a plain schema, write `schema =`"));
            };
            self.expected.tools = Some(tools);
        }
        files.extend(self.expected.schema.iter().chain(&self.expected.tools).flat_map(|it| it.files.clone()));
        let tables = checks::tables(source, file, files)?;
        self.checks = checks::checks(source, file, &self.expected, &tables)?;
        self.tables = tables.into_iter().map(|(name, table)| (name, table.fingerprint())).collect();
        Ok(())
    }

    /// The keys that a file of routes may set for all of them.
    fn set_limits(&mut self, source: ContractText<'_>, file: &ContractFile) -> anyhow::Result<()> {
        for name in &file.tolerate {
            self.tolerated.insert(tolerable_kind(source, name)?);
        }
        if let Some(limit) = &file.max_response_bytes {
            if *limit.get_ref() == 0 {
                let hint = "leave it out for the default, 16 MiB";
                return Err(source.refuse_at(limit, "a limit of 0 bytes would reject every answer", hint));
            }
            self.max_response_bytes = *limit.get_ref();
        }
        Ok(())
    }
}

/// The `[[route]]`s of `file`, each of which starts from the limits of `common`.
fn routes(
    source: ContractText<'_>,
    file: &ContractFile,
    common: &Route,
    files: &mut Vec<PathBuf>,
) -> anyhow::Result<Vec<Route>> {
    let checks = file.rule.iter().chain(&file.fact).map(|check| &check.name);
    if let Some(stray) =
        [&file.schema, &file.schema_at, &file.tools].into_iter().flatten().chain(file.table.keys()).chain(checks).next()
    {
        let hint = "move it to the file that a route names as its `contract`";
        return Err(source.refuse_at(stray, "beside routes, this would apply to no record", hint));
    }
    let mut routes: Vec<Route> = Vec::new();
    for (index, entry) in file.route.iter().enumerate() {
        let name = entry.name.get_ref();
        let refuse = |message: &str, hint| Err(source.refuse_at(&entry.name, message, hint));
        if name.trim().is_empty() {
            return refuse("a route needs a name", "reports count each route under its own name");
        }
        if routes.iter().any(|route| route.name() == Some(name)) {
            return refuse(&format!("two routes are named `{name}`"), "join their `when`s with `||`, or rename one");
        }
        if entry.when.is_none() && index + 1 < file.route.len() {
            return refuse(&format!("route `{name}` takes every record"), "give it a `when`, or make it the last");
        }
        let mut route = Route {
            index,
            name: Some(name.clone()),
            when: when(source, entry, &routes)?,
            min_acceptance: min_acceptance(source, entry)?,
            max_response_bytes: common.max_response_bytes,
            ..Route::new(common.tolerated)
        };
        let path = source.existing(&entry.contract)?;
        read(&path, |inner| {
            let own = inner.parse()?;
            if !own.route.is_empty() {
                let message = "a route's contract cannot have routes of its own";
                return Err(source.refuse_at(&entry.contract, message, "list all routes in one file"));
            }
            let mut paths = own.log.paths().into_iter().zip(file.log.paths());
            if let Some(path) = paths.find_map(|(own, common)| own.filter(|_| own != common)) {
                let hint = format!("a log is read before its records are routed: put this in {}", source.name);
                return Err(inner.refuse_at(path, "a route cannot have a [log] of its own", &hint));
            }
            route.set_all(inner, &own, files)
        })?;
        files.push(path);
        routes.push(route);
    }
    Ok(routes)
}

fn when(source: ContractText<'_>, entry: &RouteEntry, earlier: &[Route]) -> anyhow::Result<Option<Condition>> {
    let (name, Some(text)) = (entry.name.get_ref(), &entry.when) else { return Ok(None) };
    let when = Condition::compile_filter(text.get_ref()).map_err(|mut error| {
        error.message = format!("route `{name}`: {}", error.message);
        source.refuse_within(text, error)
    })?;
    match earlier.iter().find(|route| route.when.as_ref().map(one_spelling) == Some(one_spelling(&when))) {
        Some(Route { name: Some(first), .. }) => {
            let hint = format!("route `{first}` has the same `when`, and comes first");
            Err(source.refuse_at(text, format!("route `{name}` would get no record"), &hint))
        }
        _ => Ok(Some(when)),
    }
}

fn min_acceptance(source: ContractText<'_>, entry: &RouteEntry) -> anyhow::Result<Option<f64>> {
    match &entry.min_acceptance {
        Some(share) if !(0.0..=1.0).contains(share.get_ref()) => {
            Err(source.refuse_at(share, "`min_acceptance` is a share from 0 to 1", "write 0.95 for 95%"))
        }
        share => Ok(share.as_ref().map(|share| *share.get_ref())),
    }
}

/// Calls `with` on the file at `path`.
fn read<T>(path: &Path, with: impl FnOnce(ContractText<'_>) -> anyhow::Result<T>) -> anyhow::Result<T> {
    let (text, name) = (text::read_file(path)?, path.display().to_string());
    // A failed export leaves an empty file, which would let any JSON through a gate.
    ensure!(!text.trim().is_empty(), "{name} is empty: it should hold a contract or a schema");
    let is_toml = match path.extension().map(|extension| extension.to_string_lossy().to_lowercase()).as_deref() {
        Some("toml") => true,
        Some("py" | "ts" | "js") => bail!("{name} is source code, which is not read: export its JSON Schema"),
        Some("json" | "yaml" | "yml") => false,
        // A pipe's name has no extension, so its text decides.
        _ => !text.trim_start().trim_start_matches('[').trim_start().starts_with('{'),
    };
    with(ContractText { name: &name, text: &text, folder: path.parent().unwrap_or(Path::new("")), is_toml })
}

fn tolerable_kind(source: ContractText<'_>, name: &SpannedText) -> anyhow::Result<Kind> {
    let text = name.get_ref();
    Kind::from_name(text).filter(|&kind| Kinds::TOLERABLE.contains(kind)).ok_or_else(|| {
        let message = format!("`{text}` cannot be tolerated; these can: {}", Kinds::TOLERABLE);
        source.refuse(message, name.span(), did_you_mean(text, Kinds::TOLERABLE.iter().map(Kind::name)))
    })
}

fn locations(source: ContractText<'_>, log: &LogEntry) -> anyhow::Result<Locations> {
    let read = |text: &Option<SpannedText>, parse: fn(&str) -> Result<FieldPath, _>| {
        let parse = |text: &SpannedText| parse(text.get_ref()).map_err(|error| source.refuse(error, text.span(), None));
        text.as_ref().map(parse).transpose()
    };
    Ok(Locations {
        response: read(&log.response, str::parse)?,
        id: read(&log.id, str::parse)?,
        time: read(&log.time, str::parse)?,
        finish: read(&log.finish, str::parse)?,
        error: read(&log.error, str::parse)?,
        records: read(&log.records, FieldPath::pattern)?,
        verbatim: log.verbatim,
    })
}
