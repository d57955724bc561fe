//! Finds the branch of `anyOf` or `oneOf` that an answer was aiming at.

use foldhash::HashMap;

use super::applied::Applied;
use super::fault::unquote;
use super::{Graph, Id, Literal};
use crate::check::Kind;
use crate::check::schema::validate::digest;
use crate::json::{Arena, Key, Node, Type};

pub struct Union {
    pub branches: Vec<Id>,
    pub tag: Option<Discriminator>,
}

/// A key whose value tells the object branches of a union apart.
pub struct Discriminator {
    pub key: Key,
    pub values: Vec<Literal>,
    branches: HashMap<u128, Vec<Id>>,
}

pub enum Selected<'g> {
    /// Those that accept the value, or else the closest; none if its type fits none.
    Branches(bumpalo::collections::Vec<'g, Id>),
    Unmatched(&'g Discriminator),
}

impl Union {
    pub fn new(first: Id) -> Self {
        Union { branches: vec![first], tag: None }
    }
}

impl Graph {
    pub(super) fn choose<'g>(&'g self, union: &'g Union, node: Node<'_>, arena: &'g Arena) -> Selected<'g> {
        let mut candidates = bumpalo::collections::Vec::new_in(arena);
        let tag = union.tag.as_ref().filter(|_| node.is_object());
        let tagged = tag.and_then(|tag| tag.branches.get(&digest(node.get_key(&tag.key)?)));
        candidates.extend(tagged.unwrap_or(&union.branches).iter().filter(|&&branch| self.admits(branch, node.kind())));
        if let (Some(tag), None) = (tag, tagged) {
            // A tag with a default may be left out, as long as that leaves no doubt.
            candidates.retain(|&branch| self[branch].accepts(node));
            return if candidates.len() == 1 { Selected::Branches(candidates) } else { Selected::Unmatched(tag) };
        }
        if candidates.len() > 1 {
            if candidates.iter().any(|&branch| self[branch].accepts(node)) {
                candidates.retain(|&branch| self[branch].accepts(node));
            } else {
                let closest =
                    candidates.iter().copied().rev().max_by_key(|&branch| self.closeness(branch, node, arena));
                candidates.retain(|&branch| Some(branch) == closest);
            }
        }
        Selected::Branches(candidates)
    }

    fn admits(&self, id: Id, kind: Type) -> bool {
        self[id].possible_types().admits(kind)
    }

    /// Looks one level down only: trying each branch in depth takes exponential time on a recursive union.
    fn closeness(&self, branch: Id, node: Node<'_>, arena: &Arena) -> isize {
        let applied = Applied::new(self, &[branch], Some(node), arena);
        let fit = |ids: &[Id], value: Node<'_>| {
            // A quoted `"2"` is closer to an integer than to a boolean.
            let meant = unquote(value, arena).unwrap_or(value);
            let has_type = ids.iter().all(|&id| self.admits(id, value.kind()) || self.admits(id, meant.kind()));
            let parts = ids.iter().flat_map(|id| self[*id].all.iter().chain([id]));
            let has_keys =
                !value.is_object() || parts.flat_map(|&id| &self[id].required).all(|key| value.get_key(key).is_some());
            isize::from(has_type && has_keys) + isize::from(self.accepts(ids, value))
        };
        match node.kind() {
            Type::Object => {
                let present = node.members().map(|(key, value)| match applied.member(key) {
                    member if member.is_forbidden => -1,
                    member => {
                        3 * isize::from(member.is_named) + isize::from(!member.ids.is_empty()) * fit(&member.ids, value)
                    }
                });
                let absent = applied.required(node).filter(|key| node.get_key(key).is_none()).count();
                present.sum::<isize>() - absent.cast_signed()
            }
            Type::Array => {
                let mut ids = bumpalo::collections::Vec::new_in(arena);
                let fits = node.elements().enumerate().map(|(index, element)| {
                    applied.element(index, &mut ids);
                    fit(&ids, element)
                });
                fits.sum()
            }
            _ => match self.fault(&[branch], &applied, node, arena).map(|fault| fault.kind) {
                Some(Kind::EnumCase | Kind::MissingTimezone | Kind::FloatForInteger) => 3,
                Some(Kind::WrongType) => 0,
                Some(Kind::NotInEnum) => 1,
                _ => 2,
            },
        }
    }

    /// The key, if any, that every object branch limits to values of its own.
    pub(super) fn find_tag(&self, union: &Union, declared: Option<&str>) -> Option<Discriminator> {
        let arena = Arena::new();
        let objects: Vec<Id> =
            union.branches.iter().copied().filter(|&branch| self.admits(branch, Type::Object)).collect();
        let applied: Vec<_> = objects.iter().map(|&branch| Applied::new(self, &[branch], None, &arena)).collect();
        let keys = applied.first()?.parts().flat_map(|part| &part.properties).map(|(key, _)| key.as_str());
        let tag = |key: &str| {
            let mut tag = Discriminator { key: Key::new(key), values: Vec::new(), branches: HashMap::default() };
            for (&branch, applied) in objects.iter().zip(&applied) {
                let limits = applied.parts().filter_map(|part| self[part.property(key)?].literals.as_ref());
                // A branch's own constant is narrower than the list of all tags that it may inherit.
                let nested = applied.parts().any(|part| !part.unions.is_empty());
                let values: Vec<_> = if nested {
                    limits.flatten().collect()
                } else {
                    limits.min_by_key(|list| list.len())?.iter().collect()
                };
                values.first()?;
                for value in values {
                    let branches = tag.branches.entry(value.digest).or_default();
                    if branches.is_empty() {
                        tag.values.push(value.clone());
                    }
                    if !branches.contains(&branch) {
                        branches.push(branch);
                    }
                }
            }
            let tells_apart = tag.branches.values().all(|branches| branches.len() < objects.len());
            (tells_apart || declared == Some(key)).then_some(tag)
        };
        let ambiguity = |tag: &Discriminator| tag.branches.values().map(Vec::len).max();
        declared.and_then(tag).or_else(|| keys.filter_map(tag).min_by_key(ambiguity))
    }
}
