//! A contract file as it is written. Values keep their place in it, for messages.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::Spanned;

pub type SpannedText = Spanned<String>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ContractFile {
    pub schema: Option<SpannedText>,
    pub schema_at: Option<SpannedText>,
    pub tools: Option<SpannedText>,
    pub max_response_bytes: Option<Spanned<usize>>,
    pub tolerate: Vec<SpannedText>,
    pub log: LogEntry,
    pub table: BTreeMap<SpannedText, TableEntry>,
    pub rule: Vec<CheckEntry>,
    pub fact: Vec<CheckEntry>,
    pub route: Vec<RouteEntry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a [[route]] with a `name` and a `contract`")]
pub struct RouteEntry {
    pub name: SpannedText,
    pub when: Option<SpannedText>,
    pub contract: SpannedText,
    pub min_acceptance: Option<Spanned<f64>>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a [log] table")]
pub struct LogEntry {
    pub response: Option<SpannedText>,
    pub id: Option<SpannedText>,
    pub time: Option<SpannedText>,
    pub finish: Option<SpannedText>,
    pub error: Option<SpannedText>,
    pub records: Option<SpannedText>,
    #[serde(default)]
    pub verbatim: bool,
}

impl LogEntry {
    pub fn paths(&self) -> [Option<&SpannedText>; 6] {
        [&self.response, &self.id, &self.time, &self.finish, &self.error, &self.records].map(Option::as_ref)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a [table.NAME] with a `path` and a `key`")]
pub struct TableEntry {
    pub path: SpannedText,
    pub key: SpannedText,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a [[rule]] or [[fact]] with a `name` and a `check`")]
pub struct CheckEntry {
    pub name: SpannedText,
    pub check: SpannedText,
    pub field: Option<SpannedText>,
    pub message: Option<String>,
    pub tool: Option<SpannedText>,
}
