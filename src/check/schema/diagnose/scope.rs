//! Which subschemas bear on one value, and what they say about its members and elements.

use bumpalo::collections::Vec;

use super::outline::{Id, Outline, Shape};
use super::union::{Choice, Tag};
use crate::json::{Arena, Key, Node};

/// The subschemas that apply to one value: `$ref`s followed, and the branches that the value selects.
pub struct Scope<'o, 'a> {
    outline: &'o Outline,
    arena: &'a Arena,
    parts: Vec<'a, Id>,
    /// The tag of a union in which the value selects no branch.
    pub unmatched_tag: Option<&'o Tag>,
}

/// What a scope says about one key.
pub struct Member<'a> {
    /// The subschemas for its value.
    pub shapes: Vec<'a, Id>,
    /// Listed in `properties`.
    pub is_named: bool,
    /// Not listed, but one of the keys of an open map.
    pub is_map_key: bool,
    pub is_forbidden: bool,
}

impl<'o, 'a> Scope<'o, 'a> {
    /// With no value to select by, every branch applies.
    pub fn new(outline: &'o Outline, shapes: &[Id], node: Option<Node<'_>>, arena: &'a Arena) -> Self {
        let mut scope = Scope { outline, arena, parts: Vec::with_capacity_in(4, arena), unmatched_tag: None };
        shapes.iter().for_each(|&id| scope.enter(id, node));
        scope
    }

    fn enter(&mut self, id: Id, node: Option<Node<'_>>) {
        if self.parts.contains(&id) {
            return;
        }
        self.parts.push(id);
        let (outline, shape) = (self.outline, &self.outline[id]);
        shape.all.iter().for_each(|&part| self.enter(part, node));
        for union in &shape.unions {
            match node.map(|node| outline.choose(union, node, self.arena)) {
                None => union.branches.iter().for_each(|&branch| self.enter(branch, node)),
                Some(Choice::Branches(branches)) => branches.iter().for_each(|&branch| self.enter(branch, node)),
                Some(Choice::Unmatched(tag)) => self.unmatched_tag = Some(tag),
            }
        }
        if let Some(condition) = shape.condition {
            let holds = node.map(|node| outline[condition].accepts(node));
            for (part, when) in [(Some(condition), true), (shape.then, true), (shape.otherwise, false)] {
                part.filter(|_| holds != Some(!when)).into_iter().for_each(|part| self.enter(part, node));
            }
        }
        for (key, part) in &shape.dependent_schemas {
            if node.is_none_or(|node| node.get_key(key).is_some()) {
                self.enter(*part, node);
            }
        }
    }

    pub fn parts(&self) -> impl Iterator<Item = &'o Shape> {
        let outline = self.outline;
        self.parts.iter().map(move |&id| &outline[id])
    }

    pub fn names(&self, key: &str) -> bool {
        self.parts().any(|part| part.property(key).is_some() || part.required.iter().any(|name| name.as_str() == key))
    }

    /// The keys that `object` must have, some of them perhaps twice.
    pub fn required(&self, object: Node<'_>) -> impl Iterator<Item = &'o Key> {
        self.parts().flat_map(move |part| {
            let triggered = part.dependent_required.iter().filter(move |(key, _)| object.get_key(key).is_some());
            part.required.iter().chain(triggered.map(|(_, needed)| needed))
        })
    }

    /// The subschema for a listed key's value, in the usual case that nothing else bears on the key.
    #[inline]
    pub fn sole_property(&self, key: &str) -> Option<Id> {
        let mut about_keys = self.parts().filter(|part| part.speaks_of_keys());
        let (Some(part), None) = (about_keys.next(), about_keys.next()) else { return None };
        let is_plain = part.pattern_properties.is_empty() && part.property_names.is_none();
        part.property(key).filter(|&id| is_plain && !self.outline[id].forbids)
    }

    pub fn member(&self, key: &str) -> Member<'a> {
        let mut shapes = Vec::new_in(self.arena);
        let mut is_named = false;
        for part in self.parts() {
            let before = shapes.len();
            shapes.extend(part.property(key));
            is_named |= shapes.len() > before;
            let matches = |probe: &super::constraint::Probe| Node::with_string(key, |key| probe.accepts(key));
            shapes.extend(part.pattern_properties.iter().filter(|(probe, _)| matches(probe)).map(|&(_, id)| id));
            if shapes.len() == before {
                shapes.extend(part.additional_properties);
            }
        }
        // Without a branch, there is no telling which keys it would have evaluated.
        if shapes.is_empty() && self.unmatched_tag.is_none() {
            shapes.extend(self.parts().filter_map(|part| part.unevaluated_properties));
        }
        let is_forbidden = shapes.iter().any(|&id| self.outline[id].forbids);
        let is_map = || {
            shapes.iter().any(|&id| !self.outline[id].forbids) || self.parts().any(|part| part.property_names.is_some())
        };
        Member { is_map_key: !is_named && is_map(), is_named, is_forbidden, shapes }
    }

    /// The subschemas for the element at `index`.
    pub fn element(&self, index: usize, shapes: &mut Vec<'a, Id>) {
        shapes.clear();
        shapes.extend(self.parts().filter_map(|part| part.prefix_items.get(index).copied().or(part.items)));
        if shapes.is_empty() && self.parts().all(|part| part.contains.is_none()) {
            shapes.extend(self.parts().filter_map(|part| part.unevaluated_items));
        }
    }
}

impl Outline {
    pub(super) fn accept(&self, shapes: &[Id], node: Node<'_>) -> bool {
        shapes.iter().all(|&id| self[id].accepts(node))
    }
}
