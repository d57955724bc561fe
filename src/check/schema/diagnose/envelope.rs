//! Faults of the whole answer. When it has one, the faults of its fields only follow from that, and are not reported.

use crate::check::schema::graph::{Applied, Graph, ROOT, unquote};
use crate::json::{Arena, Node};

impl Graph {
    /// Whether the model gave the schema back, or wrote schemas where the values should be.
    pub(super) fn is_echo(&self, applied: &Applied<'_>, root: Node<'_>) -> bool {
        let (mut refused, mut schemas) = (0, 0);
        for (key, value) in root.members() {
            let member = applied.member(key);
            if member.is_named && !self.accepts(&member.ids, value) {
                refused += 1;
                schemas += usize::from(is_schema(value));
            }
        }
        let named = root.members().filter(|(key, _)| applied.names(key)).count();
        if schemas > 0 && schemas == refused && schemas * 2 >= named {
            return true;
        }
        let lacks_values = refused > 0 || named == 0 || applied.required(root).any(|key| root.get_key(key).is_none());
        let undeclared = |key| root.get(key).filter(|_| !applied.names(key));
        let frames_values = undeclared("properties").is_some_and(Node::is_object)
            && (undeclared("$schema").is_some()
                || undeclared("type").is_some_and(|name| name.plain_str() == Some("object")));
        let lists_schemas =
            ["properties", "$defs", "definitions"].into_iter().filter_map(undeclared).any(holds_schemas);
        let is_of_no_object = named == 0
            && is_schema(root)
            && ["items", "anyOf", "oneOf", "enum"].into_iter().any(|key| root.get(key).is_some());
        let wraps_schema = || {
            root.members().any(|(key, value)| {
                is_schema(value) && value.get("properties").is_some_and(holds_schemas) && !applied.names(key)
            })
        };
        lacks_values && (frames_values || lists_schemas || is_of_no_object || wraps_schema())
    }

    /// The key under which the answer sits, if it is one level down.
    pub(super) fn wrapper_key<'a>(&self, applied: &Applied<'_>, root: Node<'a>, arena: &'a Arena) -> Option<&'a str> {
        let named =
            |applied: &Applied<'_>, object: Node<'_>| object.members().filter(|(key, _)| applied.names(key)).count();
        let outside = named(applied, root);
        let is_whole_outside = applied.required(root).all(|key| root.get_key(key).is_some());
        let alone = root.len() == 1;
        let wraps = |key, value: Node<'a>| {
            let member = applied.member(key);
            // A declared key wraps only when it is doubled, as in `{"items": {"items": []}}`.
            if member.is_named && (!alone || self.accepts(&member.ids, value)) {
                return false;
            }
            let inner = unquote(value, arena).filter(|inner| inner.is_object()).unwrap_or(value);
            if !inner.is_object() {
                let types = self[ROOT].types;
                let is_the_list = inner.is_array() && types.admits(inner.kind());
                let signs = [alone, is_the_list, !inner.is_null() && self[ROOT].accepts(inner)];
                return !types.admits(root.kind()) && signs.into_iter().filter(|&sign| sign).count() >= 2;
            }
            let inside_applied = Applied::new(self, &[ROOT], Some(inner), arena);
            let inside = named(&inside_applied, inner);
            if member.is_named || inside == 0 {
                return alone && !inner.is_empty() && self[ROOT].accepts(inner) && (inside > 0 || !member.is_named);
            }
            let is_complete = inside_applied.required(inner).all(|key| inner.get_key(key).is_some());
            (is_complete && inside >= outside && (inside > outside || !is_whole_outside))
                || (outside == 0 && inside * 2 > inner.len())
        };
        root.members().find(|&(key, value)| wraps(key, value)).map(|(key, _)| key)
    }
}

fn is_schema(node: Node<'_>) -> bool {
    let is_type = |name: Node<'_>| name.plain_str().is_some_and(crate::check::schema::load::is_type_name);
    node.get("type").is_some_and(|name| is_type(name) || name.elements().any(is_type))
        || node.get("$ref").is_some_and(Node::is_string)
        || ["anyOf", "oneOf", "allOf", "enum"].into_iter().any(|keyword| node.get(keyword).is_some_and(Node::is_array))
}

fn holds_schemas(node: Node<'_>) -> bool {
    node.members().filter(|&(_, value)| is_schema(value)).count() * 2 >= node.len().max(1)
}
