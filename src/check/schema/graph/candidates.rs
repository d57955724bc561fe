//! What a schema says of a place in an answer, before there is any answer.
//!
//! Every branch is taken to be possible, so nothing is ruled out that some accepted answer could have.

use foldhash::HashSet;

use super::{Applied, Graph, Id, JsonTypes, ROOT, Subschema};
use crate::json::{Arena, Node, Type};

/// Subschemas, of one schema or several, any of which the value at some place may have to meet.
#[derive(Clone, Default)]
pub struct Candidates<'g>(Vec<(&'g Graph, Id)>);

impl<'g> FromIterator<Candidates<'g>> for Candidates<'g> {
    fn from_iter<I: IntoIterator<Item = Self>>(sets: I) -> Self {
        Candidates(sets.into_iter().flat_map(|set| set.0).collect())
    }
}

impl<'g> Candidates<'g> {
    pub fn root(graph: &'g Graph) -> Self {
        Candidates(vec![(graph, ROOT)])
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Every type, if there is no subschema to go by.
    pub fn types(&self) -> JsonTypes {
        let types = self.0.iter().map(|&(graph, id)| graph[id].possible_types()).fold(JsonTypes::NONE, JsonTypes::or);
        if types == JsonTypes::NONE { JsonTypes::default() } else { types }
    }

    pub fn has_format(&self, format: &str) -> bool {
        self.parts().any(|(_, part)| part.format.as_deref() == Some(format))
    }

    /// Whether the value may be a number or a string of one, as Pydantic's `Decimal` is exported.
    pub fn is_decimal(&self) -> bool {
        let allows_both =
            |types: JsonTypes| types.admits(Type::Number) && types.admits(Type::String) && !types.admits(Type::Object);
        self.0.iter().any(|&(graph, id)| graph[id].literals.is_none() && allows_both(graph[id].types))
            || self.parts().any(|(_, part)| part.has_decimal_pattern)
    }

    /// Whether the value may be this string.
    pub fn accepts_text(&self, text: &str) -> bool {
        self.is_empty() || Node::with_string(text, |text| self.0.iter().any(|&(graph, id)| graph[id].accepts(text)))
    }

    /// The values that `const` and `enum` list, as JSON.
    pub fn listed(&self) -> impl Iterator<Item = &'g str> {
        self.parts().flat_map(|(_, part)| part.literals.iter().flatten()).map(|literal| literal.text.as_str())
    }

    /// The keys that an object's schema names; `None` if it lists no properties.
    pub fn names(&self) -> Option<Vec<&'g str>> {
        let mut names: Vec<_> = self.parts().flat_map(|(_, part)| &part.properties).map(|(name, _)| &**name).collect();
        names.first()?;
        names.extend(self.parts().flat_map(|(_, part)| &part.required).map(|key| key.as_str()));
        let mut seen = HashSet::default();
        names.retain(|&name| seen.insert(name));
        Some(names)
    }

    /// The subschemas for the key `name`, or for a pattern that it matches.
    pub fn property(&self, name: &str) -> Self {
        self.children(|part| {
            let matched =
                part.pattern_properties.iter().filter(|(probe, _)| Node::with_string(name, |name| probe.accepts(name)));
            part.property(name).into_iter().chain(matched.map(|&(_, id)| id)).collect()
        })
    }

    /// The defaults, as JSON, that stand in for the key `name` where it may be absent.
    pub fn defaults(&self, name: &str) -> impl Iterator<Item = &'g str> {
        let optional = self.parts().filter(move |(_, part)| part.required.iter().all(|key| key.as_str() != name));
        optional.filter_map(move |(graph, part)| graph.default(part.property(name)?))
    }

    /// The subschemas for the keys that are not listed.
    pub fn additional(&self) -> Self {
        let mut given = self.children(|part| part.additional_properties.into_iter().collect());
        given.0.retain(|&(graph, id)| !graph[id].forbids);
        given
    }

    /// The subschemas for a list's element at `index`.
    pub fn element(&self, index: usize) -> Self {
        self.children(|part| part.prefix_items.get(index).copied().or(part.items).into_iter().collect())
    }

    /// The subschemas for whatever a list or an object holds.
    pub fn contents(&self) -> Self {
        self.children(|part| {
            let members =
                part.properties.iter().map(|&(_, id)| id).chain(part.pattern_properties.iter().map(|&(_, id)| id));
            members
                .chain(part.additional_properties)
                .chain(part.prefix_items.iter().copied())
                .chain(part.items)
                .collect()
        })
    }

    fn children(&self, pick: impl Fn(&Subschema) -> Vec<Id>) -> Self {
        Candidates(self.parts().flat_map(|(graph, part)| pick(part).into_iter().map(move |id| (graph, id))).collect())
    }

    /// Every subschema that may apply to the value itself, each once.
    fn parts(&self) -> impl Iterator<Item = (&'g Graph, &'g Subschema)> + use<'g> {
        let (mut parts, mut seen, arena) = (Vec::new(), HashSet::default(), Arena::new());
        for &(graph, id) in &self.0 {
            parts.extend(Applied::new(graph, &[id], None, &arena).ids().iter().map(|&id| (graph, &graph[id])));
        }
        parts.into_iter().filter(move |&(_, part)| seen.insert(std::ptr::from_ref(part)))
    }
}
