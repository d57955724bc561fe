//! A contract file, compiled: the layers that it asks for, and their verdict on one answer.

mod field;
mod file;
mod judge;
mod load;
mod source;

use std::path::PathBuf;

use crate::check::rules::Condition;
use crate::check::schema::Schemas;
use crate::check::{Kinds, Layer};
use crate::record::Locations;

use field::Field;

pub struct Contract {
    layers: Vec<Layer>,
    max_response_bytes: usize,
    tolerated: Kinds,
    schemas: Option<Schemas>,
    /// Whether every schema says that the answer is an object.
    wants_object: bool,
    /// The rules, then the facts.
    checks: Vec<Check>,
    locations: Locations,
    files: Vec<PathBuf>,
    fingerprint: u64,
}

/// A rule or a fact.
struct Check {
    layer: Layer,
    name: String,
    expression: String,
    condition: Condition,
    field: Field,
    message: Option<String>,
    /// The only tool whose calls it applies to.
    tool: Option<String>,
}

impl Contract {
    /// The layers that run, in order.
    pub fn layers(&self) -> &[Layer] {
        &self.layers
    }

    /// What is tolerated.
    pub fn tolerated(&self) -> Kinds {
        self.tolerated
    }

    /// A longer answer is `too_large`.
    pub fn max_response_bytes(&self) -> usize {
        self.max_response_bytes
    }

    /// The `[log]` table.
    pub fn locations(&self) -> &Locations {
        &self.locations
    }

    pub fn schemas(&self) -> Option<&Schemas> {
        self.schemas.as_ref()
    }

    /// The layer, name and `message` of every rule and fact.
    pub fn checks(&self) -> impl Iterator<Item = (Layer, &str, Option<&str>)> {
        self.checks.iter().map(|check| (check.layer, check.name.as_str(), check.message.as_deref()))
    }

    /// The paths beneath `record` that rules and facts read. An empty path is the whole record.
    pub fn record_paths(&self) -> impl Iterator<Item = &[String]> {
        self.checks.iter().flat_map(|check| check.condition.record_paths()).map(Vec::as_slice)
    }

    /// The files that the contract was read from, which no output may overwrite.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// Covers whatever can change a verdict.
    pub fn fingerprint(&self) -> u64 {
        self.fingerprint
    }
}
