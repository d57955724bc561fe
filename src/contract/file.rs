//! A contract file as it is written. Values keep their place in it, for messages.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::Spanned;

pub type Text = Spanned<String>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ContractFile {
    pub schema: Option<Text>,
    pub schema_at: Option<Text>,
    pub tools: Option<Text>,
    pub max_response_bytes: Option<Spanned<usize>>,
    pub tolerate: Vec<Text>,
    pub log: LogEntry,
    pub table: BTreeMap<Text, TableEntry>,
    pub rule: Vec<CheckEntry>,
    pub fact: Vec<CheckEntry>,
    pub route: Vec<RouteEntry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a [[route]] with a `name` and a `contract`")]
pub struct RouteEntry {
    pub name: Text,
    pub when: Option<Text>,
    pub contract: Text,
    pub min_acceptance: Option<Spanned<f64>>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a [log] table")]
pub struct LogEntry {
    pub response: Option<Text>,
    pub id: Option<Text>,
    pub time: Option<Text>,
    pub finish: Option<Text>,
    pub error: Option<Text>,
    pub records: Option<Text>,
    #[serde(default)]
    pub verbatim: bool,
}

impl LogEntry {
    pub fn paths(&self) -> [Option<&Text>; 6] {
        [&self.response, &self.id, &self.time, &self.finish, &self.error, &self.records].map(Option::as_ref)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a [table.NAME] with a `path` and a `key`")]
pub struct TableEntry {
    pub path: Text,
    pub key: Text,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a [[rule]] or [[fact]] with a `name` and a `check`")]
pub struct CheckEntry {
    pub name: Text,
    pub check: Text,
    pub field: Option<Text>,
    pub message: Option<String>,
    pub tool: Option<Text>,
}
