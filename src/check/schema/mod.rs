//! The schema layer: the `jsonschema` crate over the tape, and the causes behind its errors.

use std::path::Path;

use super::{Detail, Finding, Kinds};
use crate::json::{Arena, Node, Step};
use crate::record::Answer;

/// What a schema file holds: one schema, or a list of tools with one each.
pub struct Schemas {}

/// One compiled schema.
pub struct Schema {}

impl Schemas {
    /// Reads a schema file, in any wrapper or dialect, and the local files that it refers to.
    pub fn load(path: &Path, tolerate: Kinds) -> anyhow::Result<Self> {
        todo!()
    }

    /// The same from text; `name` is for messages, and `$ref` files are sought in `folder`.
    pub fn parse(text: &str, name: &str, folder: &Path, tolerate: Kinds) -> anyhow::Result<Self> {
        todo!()
    }

    /// Covers everything in the files that can change a verdict.
    pub fn fingerprint(&self) -> u64 {
        todo!()
    }

    /// Every schema, with its tool's name if the file is a list of tools.
    pub fn iter(&self) -> impl Iterator<Item = (Option<&str>, &Schema)> {
        std::iter::empty()
    }

    /// The schema for an answer, or a `no_tool_call` or `unknown_tool` finding.
    pub fn select<'a>(
        &'a self,
        answer: &Answer<'a>,
        detail: Detail,
        arena: &'a Arena,
    ) -> Result<&'a Schema, Finding<'a>> {
        todo!()
    }
}

/// An answer's parsed JSON. Spans are relative to `answer.text`, of which the JSON may be only a part.
pub struct Checked<'a> {
    /// What the rules should read: the value itself, less the nulls that stand for absent keys in Parquet.
    pub root: Node<'a>,
    pub findings: Vec<Finding<'a>>,
    pub tolerated: Kinds,
}

impl Schema {
    /// The schema as plain JSON Schema: out of its wrapper, dialect converted, and with every `$ref`
    /// a `#/...` pointer into this same document wherever that can be done.
    pub fn document(&self) -> &serde_json::Value {
        todo!()
    }

    pub fn check<'a>(&'a self, root: Node<'a>, answer: &Answer<'a>, detail: Detail, arena: &'a Arena) -> Checked<'a> {
        todo!()
    }
}

/// A finding whose `field`, `anonymous_field` and `path` name `steps`, folded by `schema` if there is one.
pub fn locate<'a>(schema: Option<&Schema>, steps: &[Step<'_>], detail: Detail, arena: &'a Arena) -> Finding<'a> {
    todo!()
}
