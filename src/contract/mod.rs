//! A contract file, compiled: the layers that it asks for, and their verdict on one answer.

use std::path::{Path, PathBuf};

use crate::check::schema::Schemas;
use crate::check::{Detail, Kind, Layer, Verdict};
use crate::json::{Arena, Node};
use crate::record::{Answer, Locations};

pub struct Contract {}

impl Contract {
    /// Reads a TOML contract or a bare schema file. `tolerate` adds to what the file tolerates.
    pub fn load(path: &Path, tolerate: &[Kind]) -> anyhow::Result<Self> {
        todo!()
    }

    pub fn syntax_only(tolerate: &[Kind]) -> anyhow::Result<Self> {
        todo!()
    }

    /// The layers that run, in order.
    pub fn layers(&self) -> &[Layer] {
        todo!()
    }

    /// What is tolerated.
    pub fn tolerated(&self) -> crate::check::Kinds {
        todo!()
    }

    /// The `[log]` table.
    pub fn locations(&self) -> &Locations {
        todo!()
    }

    pub fn schemas(&self) -> Option<&Schemas> {
        todo!()
    }

    /// The layer, name and `message` of every rule and fact.
    pub fn checks(&self) -> impl Iterator<Item = (Layer, &str, Option<&str>)> {
        std::iter::empty()
    }

    /// The paths beneath `record` that rules and facts read. An empty path is the whole record.
    pub fn record_paths(&self) -> impl Iterator<Item = &[String]> {
        std::iter::empty()
    }

    /// The files that the contract was read from, which no output may overwrite.
    pub fn files(&self) -> &[PathBuf] {
        todo!()
    }

    /// Covers whatever can change a verdict.
    pub fn fingerprint(&self) -> u64 {
        todo!()
    }

    pub fn judge<'a>(&'a self, answer: &Answer<'a>, record: Node<'a>, detail: Detail, arena: &'a Arena) -> Verdict<'a> {
        todo!()
    }
}
