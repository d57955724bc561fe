//! Which subschemas bear on one value, and what they say about its members and elements.

use bumpalo::collections::Vec;

use super::union::{Discriminator, Selected};
use super::{Graph, Id, Subschema};
use crate::json::{Arena, Key, Node};

/// The subschemas that apply to one value: `$ref`s followed, and the branches that the value selects.
pub struct Applied<'g> {
    graph: &'g Graph,
    arena: &'g Arena,
    parts: Vec<'g, Id>,
    /// The tag of a union in which the value selects no branch.
    pub unmatched_tag: Option<&'g Discriminator>,
}

/// What the subschemas of an object say about one key.
pub struct Member<'g> {
    /// The subschemas for its value.
    pub ids: Vec<'g, Id>,
    /// Listed in `properties`.
    pub is_named: bool,
    /// Not listed, but one of the keys of an open map.
    pub is_map_key: bool,
    pub is_forbidden: bool,
}

impl<'g> Applied<'g> {
    /// With no value to select by, every branch applies.
    pub fn new(graph: &'g Graph, ids: &[Id], node: Option<Node<'_>>, arena: &'g Arena) -> Self {
        let mut applied = Applied { graph, arena, parts: Vec::with_capacity_in(4, arena), unmatched_tag: None };
        ids.iter().for_each(|&id| applied.enter(id, node));
        applied
    }

    fn enter(&mut self, id: Id, node: Option<Node<'_>>) {
        if self.parts.contains(&id) {
            return;
        }
        self.parts.push(id);
        let (graph, subschema) = (self.graph, &self.graph[id]);
        subschema.all.iter().for_each(|&part| self.enter(part, node));
        for union in &subschema.unions {
            match node.map(|node| graph.choose(union, node, self.arena)) {
                None => union.branches.iter().for_each(|&branch| self.enter(branch, node)),
                Some(Selected::Branches(branches)) => branches.iter().for_each(|&branch| self.enter(branch, node)),
                Some(Selected::Unmatched(tag)) => self.unmatched_tag = Some(tag),
            }
        }
        if let Some(condition) = subschema.condition {
            let holds = node.map(|node| graph[condition].accepts(node));
            for (part, when) in [(Some(condition), true), (subschema.then, true), (subschema.otherwise, false)] {
                part.filter(|_| holds != Some(!when)).into_iter().for_each(|part| self.enter(part, node));
            }
        }
        for (key, part) in &subschema.dependent_schemas {
            if node.is_none_or(|node| node.get_key(key).is_some()) {
                self.enter(*part, node);
            }
        }
    }

    pub fn ids(&self) -> &[Id] {
        &self.parts
    }

    pub fn parts(&self) -> impl Iterator<Item = &'g Subschema> {
        let graph = self.graph;
        self.parts.iter().map(move |&id| &graph[id])
    }

    pub fn names(&self, key: &str) -> bool {
        self.parts().any(|part| part.property(key).is_some() || part.required.iter().any(|name| name.as_str() == key))
    }

    /// The keys that `object` must have, some of them perhaps twice.
    pub fn required(&self, object: Node<'_>) -> impl Iterator<Item = &'g Key> {
        self.parts().flat_map(move |part| {
            let triggered = part.dependent_required.iter().filter(move |(key, _)| object.get_key(key).is_some());
            part.required.iter().chain(triggered.map(|(_, needed)| needed))
        })
    }

    /// The one subschema that speaks of keys, in the usual case that nothing else bears on those that it lists.
    pub fn sole_list(&self) -> Option<&'g Subschema> {
        let mut about_keys = self.parts().filter(|part| part.speaks_of_keys());
        let (Some(part), None) = (about_keys.next(), about_keys.next()) else { return None };
        (part.pattern_properties.is_empty() && part.property_names.is_none()).then_some(part)
    }

    pub fn member(&self, key: &str) -> Member<'g> {
        let mut ids = Vec::new_in(self.arena);
        let mut is_named = false;
        for part in self.parts() {
            let before = ids.len();
            ids.extend(part.property(key));
            is_named |= ids.len() > before;
            let matches = |probe: &super::constraint::Probe| Node::with_string(key, |key| probe.accepts(key));
            ids.extend(part.pattern_properties.iter().filter(|(probe, _)| matches(probe)).map(|&(_, id)| id));
            if ids.len() == before {
                ids.extend(part.additional_properties);
            }
        }
        // Without a branch, there is no telling which keys it would have evaluated.
        if ids.is_empty() && self.unmatched_tag.is_none() {
            ids.extend(self.parts().filter_map(|part| part.unevaluated_properties));
        }
        let is_forbidden = ids.iter().any(|&id| self.graph[id].forbids);
        let is_map =
            || ids.iter().any(|&id| !self.graph[id].forbids) || self.parts().any(|part| part.property_names.is_some());
        Member { is_map_key: !is_named && is_map(), is_named, is_forbidden, ids }
    }

    /// The subschemas for the element at `index`.
    pub fn element(&self, index: usize, ids: &mut Vec<'g, Id>) {
        ids.clear();
        ids.extend(self.parts().filter_map(|part| part.prefix_items.get(index).copied().or(part.items)));
        if ids.is_empty() && self.parts().all(|part| part.contains.is_none()) {
            ids.extend(self.parts().filter_map(|part| part.unevaluated_items));
        }
    }
}

impl Graph {
    /// Shows each object at or beneath `node`, with the subschemas that apply to it.
    pub fn each_object<'g, 'a>(
        &'g self,
        ids: &[Id],
        node: Node<'a>,
        arena: &'g Arena,
        visit: &mut impl FnMut(&Applied<'g>, Node<'a>),
    ) {
        let is_container = |node: Node<'_>| node.is_object() || node.is_array();
        if ids.is_empty() || !is_container(node) {
            return;
        }
        let applied = Applied::new(self, ids, Some(node), arena);
        if node.is_object() {
            visit(&applied, node);
        }
        for (key, value) in node.members().filter(|&(_, value)| is_container(value)) {
            self.each_object(&applied.member(key).ids, value, arena, visit);
        }
        let mut inner = Vec::new_in(arena);
        for (index, element) in node.elements().enumerate().filter(|&(_, element)| is_container(element)) {
            applied.element(index, &mut inner);
            self.each_object(&inner, element, arena, visit);
        }
    }
}
