//! Names what is wrong with an answer that the crate refused: one finding for each faulty field.
//!
//! It descends only where the crate refuses a value, so it can neither fault a sound one nor pass
//! a faulty one. The crate's own errors are not used: each costs several allocations, and names a
//! keyword where we name a cause.

mod envelope;
mod meant;
mod place;
mod rename;

use bumpalo::collections::Vec as ArenaVec;

use self::meant::{Edit, Edits};
use self::place::PlaceStep;
pub use self::place::locate;
use self::rename::Absent;
use super::graph::{Applied, Graph, Id, JsonTypes, Literal, ROOT};
use super::words::{self, alternatives, quoted};
use crate::check::{Detail, Finding, Kind, Kinds, span_in};
use crate::json::{Arena, Node};

/// An answer with more faulty fields than this is reported by the first of them, so that its memory is bounded.
const MOST_FINDINGS: usize = 200_000;

/// The faults of a value for which it helps to count what the model wrote instead.
const ABOUT_A_VALUE: [Kind; 6] =
    [Kind::WrongType, Kind::EnumCase, Kind::NotInEnum, Kind::OutOfRange, Kind::BadFormat, Kind::PatternMismatch];

impl Graph {
    /// The findings for `root`, which the schema refuses, and the edits that undo those that are `tolerated`.
    /// Spans are relative to `text`.
    pub fn diagnose<'a>(
        &self,
        root: Node<'a>,
        tolerated: Kinds,
        text: &'a str,
        detail: Detail,
        arena: &'a Arena,
    ) -> (Vec<Finding<'a>>, Edits<'a>) {
        let (path, findings, edits) = (ArenaVec::with_capacity_in(8, arena), Vec::new(), Edits::default());
        let mut diagnoser = Diagnoser { graph: self, tolerated, text, detail, arena, path, findings, edits };
        diagnoser.explain(&[ROOT], root);
        (diagnoser.findings, diagnoser.edits)
    }
}

struct Diagnoser<'g, 'a> {
    graph: &'g Graph,
    tolerated: Kinds,
    text: &'a str,
    detail: Detail,
    arena: &'a Arena,
    path: ArenaVec<'g, PlaceStep<'g>>,
    findings: Vec<Finding<'a>>,
    edits: Edits<'a>,
}

impl<'g, 'a: 'g> Diagnoser<'g, 'a> {
    fn visit(&mut self, segment: PlaceStep<'g>, ids: &[Id], node: Node<'a>) {
        if self.findings.len() < MOST_FINDINGS && !self.graph.accepts(ids, node) {
            self.path.push(segment);
            self.explain(ids, node);
            self.path.pop();
        }
    }

    /// Adds at least one finding or edit at or beneath `node`, which the subschemas `ids` refuse.
    fn explain(&mut self, ids: &[Id], node: Node<'a>) {
        let (before, detail) = (self.findings.len(), self.detail);
        let applied = Applied::new(self.graph, ids, Some(node), self.arena);
        if self.path.is_empty() && node.is_object() && self.explain_envelope(&applied, node) {
            return;
        }
        if let Some(mut fault) = self.graph.fault(ids, &applied, node, self.arena) {
            if node.is_string() && !self.tolerated.is_empty() {
                let types =
                    ids.iter().map(|&id| self.graph[id].possible_types()).fold(JsonTypes::default(), JsonTypes::and);
                let listed = applied.parts().filter_map(|part| part.literals.as_deref()).min_by_key(|list| list.len());
                if self.excuse(fault.kind, node, types, listed.unwrap_or_default()) {
                    return;
                }
                if fault.kind == Kind::QuotedScalar && self.tolerated.contains(fault.kind) {
                    fault.kind = Kind::WrongType;
                }
            }
            let words = || (fault.expected.describe(), words::found(fault.kind, node, detail));
            self.report(fault.kind, None, node, words);
            if ABOUT_A_VALUE.contains(&fault.kind) {
                self.blame_value(node);
            }
            if fault.hides_content() {
                return;
            }
        }
        let edits = self.edits.len();
        if node.is_object() {
            self.explain_members(&applied, node);
        } else if node.is_array() {
            self.explain_elements(&applied, node);
        }
        self.edits.enclose(node, edits);
        if self.findings.len() == before && self.edits.len() == edits {
            let expected = if applied.parts().any(|part| !part.unions.is_empty()) {
                "a value that fits exactly one of the schema's alternatives"
            } else {
                "a value that the schema allows"
            };
            let words = || (expected.to_owned(), words::found(Kind::OtherConstraint, node, detail));
            self.report(Kind::OtherConstraint, None, node, words);
        }
    }

    /// Adds the edit that gives what a faulty string was meant to be, if its fault is tolerated.
    fn excuse(&mut self, fault: Kind, node: Node<'a>, types: JsonTypes, listed: &[Literal]) -> bool {
        let (kind, meant) = match fault {
            Kind::EnumCase => (fault, meant::recased(node, listed, self.arena)),
            Kind::QuotedScalar | Kind::WrongType => (Kind::QuotedScalar, meant::unquoted(node, types, self.arena)),
            // Such as a `Decimal`, whose pattern is narrower than what is read as one.
            Kind::PatternMismatch if types != JsonTypes::default() => {
                (Kind::QuotedScalar, meant::unquoted(node, types, self.arena))
            }
            _ => return false,
        };
        meant
            .filter(|_| self.tolerated.contains(kind))
            .map(|meant| self.edits.add(kind, node, Edit::Replace(meant)))
            .is_some()
    }

    fn explain_envelope(&mut self, applied: &Applied<'g>, root: Node<'a>) -> bool {
        // Most faulty answers have just the keys that were asked for, and no object where none belongs.
        let list = applied.sole_list();
        let is_asked =
            |position, key| list.and_then(|list| list.property_at(position, key)).is_some() || applied.names(key);
        if !root.is_empty()
            && root.members().enumerate().all(|(position, (key, value))| !value.is_object() && is_asked(position, key))
        {
            return false;
        }
        if self.graph.is_echo(applied, root) {
            self.report(Kind::SchemaEcho, None, root, || {
                ("the values that the schema describes".into(), "the schema's own keywords".into())
            });
        } else if let Some(key) = self.graph.wrapper_key(applied, root, self.arena) {
            let key_words = self.key_words(key, "another key");
            self.report(Kind::WrapperKey, None, root, || {
                ("the answer at the top level".into(), format!("it under {}", key_words()))
            });
            self.blame(key);
        } else {
            return false;
        }
        true
    }

    fn explain_members(&mut self, applied: &Applied<'g>, object: Node<'a>) {
        let (graph, detail) = (self.graph, self.detail);
        // With its tag put right, the object is looked at again as one of that branch.
        if let Some(tag) = applied.unmatched_tag.filter(|_| !self.tolerated.is_empty())
            && let Some(value) = object.get_key(&tag.key)
        {
            let types = JsonTypes::of_literals(&tag.values);
            if [Kind::EnumCase, Kind::QuotedScalar].into_iter().any(|kind| self.excuse(kind, value, types, &tag.values))
            {
                return;
            }
        }
        let tag = applied.unmatched_tag.map(|tag| {
            let value = object.get_key(&tag.key);
            let words = || {
                let found = value.map(|value| words::found(Kind::UnknownVariant, value, detail));
                (alternatives(tag.values.iter().map(|literal| &literal.text)), found.unwrap_or("no such key".into()))
            };
            self.report(Kind::UnknownVariant, Some(PlaceStep::Named(tag.key.as_str())), value.unwrap_or(object), words);
            value.inspect(|&value| self.blame_value(value));
            tag.key.as_str()
        });

        let mut undeclared = ArenaVec::new_in(self.arena);
        let list = applied.sole_list();
        for (position, (key, value)) in object.members().enumerate().filter(|&(_, (key, _))| Some(key) != tag) {
            if let Some(subschema) =
                list.and_then(|list| list.property_at(position, key)).filter(|&id| !graph[id].forbids)
            {
                self.visit(PlaceStep::Named(key), &[subschema], value);
                continue;
            }
            let mut member = applied.member(key);
            let mut names = applied.parts().filter_map(|part| part.property_names);
            member.is_forbidden |= names.any(|names| !Node::with_string(key, |key| graph[names].accepts(key)));
            if !member.is_named && !applied.names(key) {
                undeclared.push((key, value, member));
            } else if member.is_forbidden {
                self.report_extra(PlaceStep::Named(key), key, value, applied);
            } else {
                self.visit(PlaceStep::Named(key), &member.ids, value);
            }
        }

        let mut absent = ArenaVec::new_in(self.arena);
        let lacking = applied.required(object).filter(|key| object.get_key(key).is_none());
        let required = lacking.map(|key| (key.as_str(), true));
        // Where undeclared keys are allowed, a misspelt optional key is no fault.
        let closed =
            !self.tolerated.contains(Kind::ExtraField) && undeclared.iter().any(|(.., member)| member.is_forbidden);
        let optional =
            applied.parts().filter(|_| closed).flat_map(|part| &part.properties).map(|(key, _)| (key.as_str(), false));
        for (key, is_required) in required.chain(optional) {
            if object.get(key).is_none() && Some(key) != tag && absent.iter().all(|other: &Absent<'_>| other.key != key)
            {
                absent.push(Absent { key, is_required, renamed_to: None });
            }
        }
        if !absent.is_empty() && !undeclared.is_empty() {
            rename::pair(&mut absent, undeclared.iter().map(|&(key, ..)| key), self.arena);
        }
        for lacking in &absent {
            let (at, expected) = (Some(PlaceStep::Named(lacking.key)), || format!("the key {}", quoted(lacking.key)));
            if let Some((key, value, member)) = lacking.renamed_to.map(|position| &mut undeclared[position]) {
                let key_words = self.key_words(key, "a similar key");
                self.report_key(Kind::RenamedField, at, key, *value, || (expected(), key_words()));
                self.blame(key);
                member.is_forbidden = false;
                member.ids.clear();
            } else if lacking.is_required {
                self.report(Kind::MissingField, at, object, || (expected(), "an object without it".into()));
            }
        }
        for (key, value, member) in &undeclared {
            if member.is_forbidden {
                self.report_extra(member.segment(key), key, *value, applied);
            } else {
                self.visit(member.segment(key), &member.ids, *value);
            }
        }
    }

    fn explain_elements(&mut self, applied: &Applied<'g>, list: Node<'a>) {
        let mut ids = ArenaVec::new_in(self.arena);
        for (index, element) in list.elements().enumerate() {
            applied.element(index, &mut ids);
            // An element too many is a fault of the list.
            if !ids.iter().any(|&id| self.graph[id].forbids) {
                self.visit(PlaceStep::Index(index), &ids, element);
            }
        }
    }

    fn report_extra(&mut self, segment: PlaceStep<'g>, key: &'a str, value: Node<'a>, applied: &Applied<'g>) {
        if self.tolerated.contains(Kind::ExtraField) {
            return self.edits.add(Kind::ExtraField, value, Edit::Remove);
        }
        let (graph, key_words) = (self.graph, self.key_words(key, "another key"));
        self.report_key(Kind::ExtraField, Some(segment), key, value, || {
            let listed = applied.parts().find_map(|part| graph[part.property_names?].literals.as_ref());
            let expected = listed.map_or("only the keys that the schema allows".into(), |keys| {
                format!("the key {}", alternatives(keys.iter().map(|literal| &literal.text)))
            });
            (expected, key_words())
        });
    }

    fn blame_value(&mut self, node: Node<'a>) {
        if !node.is_object() && !node.is_array() {
            self.blame(node.str_in(self.arena).unwrap_or(node.source()));
        }
    }

    /// Sets the `value` of the last finding.
    fn blame(&mut self, text: &'a str) {
        if self.findings.len() < MOST_FINDINGS
            && let Some(finding) = self.findings.last_mut()
        {
            finding.value = words::value(text, self.detail, self.arena);
        }
    }

    /// How a message calls a key that the model chose.
    fn key_words(&self, key: &'a str, without_text: &'static str) -> impl Fn() -> String + use<'a> {
        let detail = self.detail;
        move || if detail == Detail::NoText { without_text.to_owned() } else { quoted(key) }
    }

    /// [`Self::report`], marking the key if it stands in the text as it is, and else its value.
    fn report_key(
        &mut self,
        kind: Kind,
        at: Option<PlaceStep<'g>>,
        key: &str,
        value: Node<'a>,
        words: impl FnOnce() -> (String, String),
    ) {
        self.report(kind, at, value, words);
        if let (Some(span), Some(finding)) = (span_in(self.text, key, true), self.findings.last_mut()) {
            finding.span = Some(span);
        }
    }

    /// Adds a finding at the current path, or `at` one step beneath. `words` gives what was expected and found.
    fn report(
        &mut self,
        kind: Kind,
        at: Option<PlaceStep<'g>>,
        marked: Node<'a>,
        words: impl FnOnce() -> (String, String),
    ) {
        if self.findings.len() == MOST_FINDINGS {
            return;
        }
        let depth = self.path.len();
        self.path.extend(at);
        let mut finding =
            Finding { error: crate::check::Cause::Kind(kind), ..place::place(&self.path, self.detail, self.arena) };
        self.path.truncate(depth);
        if self.detail != Detail::Count {
            let (expected, found) = words();
            finding.message = bumpalo::format!(in self.arena, "expected {}, found {}", expected, found).into_bump_str();
            finding.span = span_in(self.text, marked.source(), marked.is_string());
        }
        self.findings.push(finding);
    }
}
