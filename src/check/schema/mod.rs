//! The schema layer: the `jsonschema` crate over the tape, and the causes behind its refusals.
//!
//! `load` turns the files that users keep into one plain document, `validate` hands that to the
//! crate, which alone decides, and `diagnose` names what is wrong with an answer that it refused.
//! Whatever must know which subschema applies where asks the `graph`.

mod defaults;
mod diagnose;
mod graph;
mod load;
mod nulls;
mod pydantic;
#[cfg(test)]
mod tests;
mod validate;
mod walk;
mod words;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use serde_json::Value;

pub use self::defaults::Defaults;
pub use self::diagnose::locate;
use self::graph::Graph;
pub use self::graph::{Candidates, JsonTypes};
pub use self::load::{Declaration, LoggedSchemas, declarations, forces_call, is_schema};
use self::validate::{Leniency, SchemaValidator};
pub use self::walk::{ANNOTATIONS, EXACT, children, is_required, resolve, target};
use super::own_copy::OwnCopy;
use super::{Detail, Finding, Kind, Kinds};
use crate::json::{self, Arena, Node};
use crate::record::{Answer, Origin, Reason};

/// The most rounds of undoing tolerated faults. Correcting a union's tag selects a branch, which may
/// show further faults.
const MAX_ROUNDS: usize = json::MAX_DEPTH;

/// What a schema file holds: one schema, or a list of tools with one each.
pub struct Schemas {
    schemas: Vec<Arc<Schema>>,
    pub is_tool_list: bool,
    /// Tools that may be called, and whose schemas only their provider knows.
    built_in: Vec<String>,
    wants_object: bool,
    /// Every file that was read.
    pub files: Vec<PathBuf>,
}

/// The schemas that the answers of a call must follow.
#[derive(Default)]
pub struct CallSchemas {
    /// For every answer that `tools` does not take. A list of tools here demands a call.
    pub schema: Option<Schemas>,
    /// For tool calls.
    pub tools: Option<Schemas>,
    /// The tools of a logged request whose schemas cannot be used, and why.
    pub unusable: Vec<(String, Reason)>,
}

impl CallSchemas {
    /// The schemas among which `answer` has its own.
    #[inline]
    pub fn of(&self, answer: &Answer<'_>) -> Option<&Schemas> {
        match (&self.schema, &self.tools) {
            (Some(schema), Some(_)) if answer.tool.is_none() && !answer.malformed => Some(schema),
            (schema, tools) => tools.as_ref().or(schema.as_ref()),
        }
    }
}

/// One compiled schema.
pub struct Schema {
    /// The name and the description that its wrapper gives it.
    pub name: Option<String>,
    pub description: Option<String>,
    /// Plain JSON Schema of draft 2020-12: out of its wrapper, dialect converted, and with every `$ref` either `#` or
    /// `#/$defs/Name`.
    pub document: Value,
    /// The document as answers are held to it: see [`pydantic`].
    completed: Value,
    tolerated: Kinds,
    /// One for each [`Leniency`]. All but the strict one are built when an answer first needs them.
    validators: [OnceLock<SchemaValidator>; 4],
    /// If it has a pattern, a busy thread has validators of its own.
    copies: Option<Box<[OwnCopy<SchemaValidator>; 4]>>,
    graphs: [OnceLock<Graph>; 4],
}

impl Schemas {
    /// Whether every schema says that the answer is an object.
    #[inline]
    pub fn wants_object(&self) -> bool {
        self.wants_object
    }

    /// Covers everything in the files that can change a verdict, and not their layout or wording.
    pub fn fingerprint(&self) -> u64 {
        let assertions = |schema: &Schema| validate::lower(schema.completed.clone(), Leniency::STRICT);
        let mut all: Value = self.iter().map(|(tool, schema)| (tool.unwrap_or_default(), assertions(schema))).collect();
        all.sort_all_objects();
        let takes_empty_arguments = self.is_tool_list && self.schemas.iter().any(|tool| tool.is_for_no_arguments());
        let text = format!("{all}{}{}", if takes_empty_arguments { "+" } else { "" }, self.built_in.join(" "));
        twox_hash::XxHash3_64::oneshot(text.as_bytes())
    }

    /// Every schema, with its tool's name if the file is a list of tools.
    pub fn iter(&self) -> impl Iterator<Item = (Option<&str>, &Schema)> {
        self.schemas.iter().map(|schema| (schema.name.as_deref().filter(|_| self.is_tool_list), &**schema))
    }

    /// The schema for an answer, if it has one, or a `no_tool_call` or `unknown_tool` finding.
    #[inline]
    pub fn select<'a>(
        &self,
        answer: &Answer<'a>,
        detail: Detail,
        arena: &'a Arena,
    ) -> Result<Option<&Schema>, Box<Finding<'a>>> {
        let found = self.schemas.iter().find(|schema| !self.is_tool_list || schema.name.as_deref() == answer.tool);
        if found.is_none() && !self.built_in.iter().any(|tool| Some(tool.as_str()) == answer.tool) {
            return Err(Box::new(self.wrong_tool(answer.tool, detail, arena)));
        }
        Ok(found.map(Arc::as_ref))
    }

    fn wrong_tool<'a>(&self, called: Option<&'a str>, detail: Detail, arena: &'a Arena) -> Finding<'a> {
        let kind = if called.is_some() { Kind::UnknownTool } else { Kind::NoToolCall };
        let mut finding = Finding { error: super::Cause::Kind(kind), field: "$", path: "$", ..Finding::default() };
        finding.value = called.and_then(|tool| words::value(tool, detail, arena));
        if detail != Detail::Count {
            let tools = words::alternatives(self.schemas.iter().filter_map(|schema| schema.name.as_deref()));
            let found = match called {
                None => "no tool call".to_owned(),
                Some(_) if detail == Detail::NoText => "a call of another tool".to_owned(),
                Some(tool) => format!("a call of {}", words::quoted(tool)),
            };
            finding.message = arena.alloc_str(&format!("expected a call of {tools}, found {found}"));
        }
        finding
    }
}

/// What a schema makes of an answer's JSON. Spans are relative to `answer.text`, of which the JSON may be only a part.
pub struct Checked<'a> {
    /// What the rules should read: the value with tolerated faults undone, less the nulls that stand for absent
    /// keys in Parquet.
    pub root: Node<'a>,
    pub findings: Vec<Finding<'a>>,
    pub tolerated: Kinds,
    /// See [`super::Verdict::ambiguous_null`].
    pub ambiguous_null: bool,
}

impl<'a> Checked<'a> {
    #[inline]
    fn passed(root: Node<'a>) -> Self {
        Checked { root, findings: Vec::new(), tolerated: Kinds::default(), ambiguous_null: false }
    }
}

impl Schema {
    /// What it says of the answer as a whole, from which any place in one can be reached.
    pub fn root(&self) -> Candidates<'_> {
        Candidates::root(self.graph(Leniency::STRICT))
    }

    #[inline(always)]
    pub fn check<'a>(&self, root: Node<'a>, answer: &Answer<'a>, detail: Detail, arena: &'a Arena) -> Checked<'a> {
        match answer.origin {
            Origin::Text if self.validator(Leniency::STRICT).is_valid(root) => Checked::passed(root),
            Origin::Text => self.diagnose(root, Leniency::STRICT, answer.text.unwrap_or_default(), detail, arena),
            _ => self.check_stored(root, answer, detail, arena),
        }
    }

    /// For an answer that the log holds as a value. The logger chose between `2` and `2.0`, so the model is not
    /// blamed for it.
    #[inline(never)]
    fn check_stored<'a>(&self, root: Node<'a>, answer: &Answer<'a>, detail: Detail, arena: &'a Arena) -> Checked<'a> {
        let (text, is_valid) =
            (answer.text.unwrap_or_default(), |root| self.validator(Leniency::FLOATS).is_valid(root));
        let graph = (answer.origin == Origin::Columns && text.contains("null"))
            .then(|| self.graph(self.widest(Leniency::FLOATS)));
        let (root, dropped_fault, is_valid) = match (is_valid(root), graph) {
            (false, Some(graph)) => {
                let (root, dropped_fault) = graph.without_absent_keys(root, arena);
                (root, dropped_fault, is_valid(root))
            }
            (is_valid, _) => (root, false, is_valid),
        };
        let mut checked =
            if is_valid { Checked::passed(root) } else { self.diagnose(root, Leniency::FLOATS, text, detail, arena) };
        checked.ambiguous_null = checked.findings.is_empty()
            && (dropped_fault || graph.is_some_and(|graph| graph.has_required_null(root, arena)));
        checked
    }

    /// For a value that `base` refuses.
    #[inline(never)]
    fn diagnose<'a>(
        &self,
        mut root: Node<'a>,
        base: Leniency,
        text: &'a str,
        detail: Detail,
        arena: &'a Arena,
    ) -> Checked<'a> {
        let (widest, mut tolerated) = (self.widest(base), Kinds::default());
        let mut round = 0;
        let findings = loop {
            let mut allowed = Leniency::ALL.into_iter().filter(|&it| it.includes(base) && widest.includes(it));
            if let Some(leniency) = allowed.find(|&it| (round > 0 || it != base) && self.validator(it).is_valid(root)) {
                return Checked { tolerated: tolerated.union(leniency.beyond(base)), ..Checked::passed(root) };
            }
            let excused = if round < MAX_ROUNDS { self.tolerated } else { Kinds::default() };
            let (findings, edits) = self.graph(widest).diagnose(root, excused, text, detail, arena);
            if edits.kinds.is_empty() {
                break findings;
            }
            (root, tolerated, round) = (edits.apply(root, arena), tolerated.union(edits.kinds), round + 1);
        };
        if widest != base {
            let (all, _) = self.graph(base).diagnose(root, Kinds::default(), "", Detail::Count, arena);
            let found = |kind: &Kind| all.iter().any(|finding| finding.error == *kind);
            widest.beyond(base).iter().filter(found).for_each(|kind| tolerated.insert(kind));
        }
        Checked { findings, tolerated, ..Checked::passed(root) }
    }

    /// The defaults for the keys that `root`, which has passed, may lack.
    pub fn defaults<'a>(&self, root: Node<'a>, arena: &'a Arena) -> Defaults<'a> {
        Defaults::find(self.graph(self.widest(Leniency::FLOATS)), root, arena)
    }

    /// Whether it is that of a tool with no parameters.
    pub fn is_for_no_arguments(&self) -> bool {
        let Some(keywords) = self.document.as_object() else { return false };
        keywords.iter().all(|(keyword, value)| match keyword.as_str() {
            "type" => value == "object",
            "properties" => value.as_object().is_some_and(|properties| properties.is_empty()),
            "required" => value.as_array().is_some_and(Vec::is_empty),
            "additionalProperties" => value.is_boolean(),
            _ => ANNOTATIONS.contains(&keyword.as_str()),
        })
    }

    fn widest(&self, base: Leniency) -> Leniency {
        base.with(Leniency::tolerating(self.tolerated))
    }

    #[inline]
    fn validator(&self, leniency: Leniency) -> &SchemaValidator {
        let compile = || validate::compile(&self.completed, leniency).expect("the schema compiled when it was loaded");
        let own = self.copies.as_ref().and_then(|copies| copies[leniency.index()].get(compile));
        own.unwrap_or_else(|| self.validators[leniency.index()].get_or_init(compile))
    }

    fn graph(&self, leniency: Leniency) -> &Graph {
        self.graphs[leniency.index()].get_or_init(|| Graph::new(&self.completed, leniency))
    }
}
