//! In a Parquet struct column an absent key is a null. Reads each null in the way that suits the schema.

use super::graph::{Applied, Graph, Id, ROOT};
use crate::json::{Arena, Builder, Node, Type};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Keep {
    Nullable,
    RequiredNullable,
    None,
}

impl Graph {
    /// `root` without the null members that the schema has no place for, and whether any of those would be a
    /// fault if the model did write it.
    pub fn without_absent_keys<'a>(&self, root: Node<'a>, arena: &'a Arena) -> (Node<'a>, bool) {
        let copy = |bare, keep| {
            let mut copier = Copier { graph: self, keep, arena, builder: Builder::new(arena), dropped_fault: false };
            copier.copy(root, bare, &[ROOT]);
            (copier.builder.finish(), copier.dropped_fault)
        };
        let (bare, _) = copy(root, Keep::None);
        // Nulls that the schema allows are kept, so that rules can read them. If that fails, only the required are.
        let most = copy(bare, Keep::Nullable);
        if self[ROOT].accepts(most.0) { most } else { copy(bare, Keep::RequiredNullable) }
    }

    /// Whether a required key holds null, which would be a fault if the model left the key out.
    pub fn has_required_null(&self, root: Node<'_>, arena: &Arena) -> bool {
        let mut found = false;
        self.each_object(&[ROOT], root, arena, &mut |applied, object| {
            found |= applied.required(object).any(|key| object.get_key(key).is_some_and(Node::is_null));
        });
        found
    }
}

struct Copier<'g, 'a> {
    graph: &'g Graph,
    keep: Keep,
    arena: &'a Arena,
    builder: Builder<'a>,
    dropped_fault: bool,
}

impl<'a> Copier<'_, 'a> {
    /// `bare` is `node` with no null member at any depth, and is what selects the branches of unions.
    fn copy(&mut self, node: Node<'a>, bare: Node<'a>, ids: &[Id]) {
        let ids = if self.keep == Keep::None { &[] } else { ids };
        match node.kind() {
            Type::Null | Type::Boolean | Type::Number | Type::String => self.builder.copy(node),
            Type::Array => {
                let applied = Applied::new(self.graph, ids, Some(bare), self.arena);
                let mut inner = bumpalo::collections::Vec::new_in(self.arena);
                let open = self.builder.begin();
                for (index, (element, bare)) in node.elements().zip(bare.elements()).enumerate() {
                    applied.element(index, &mut inner);
                    self.copy(element, bare, &inner);
                }
                self.builder.end_array(open, node.len());
            }
            Type::Object => self.copy_object(node, bare, ids),
        }
    }

    fn copy_object(&mut self, node: Node<'a>, bare: Node<'a>, ids: &[Id]) {
        let applied = Applied::new(self.graph, ids, Some(bare), self.arena);
        let mut bare_values = bare.members().map(|(_, value)| value).filter(|value| !value.is_null());
        let open = self.builder.begin();
        for (key, value) in node.members() {
            let member = applied.member(key);
            if value.is_null() {
                let is_wanted = (self.keep == Keep::Nullable && member.is_named)
                    || applied.required(bare).any(|required| required.as_str() == key);
                let is_allowed = self.graph.accepts(&member.ids, value);
                // A forbidden key is a column only because other rows have it, so its null here hides no fault.
                self.dropped_fault |= !is_allowed && !member.is_forbidden;
                if !is_wanted || !is_allowed {
                    continue;
                }
            }
            self.builder.string(key);
            let bare = if value.is_null() { value } else { bare_values.next().unwrap_or(value) };
            self.copy(value, bare, &member.ids);
        }
        self.builder.end_object(open);
    }
}
