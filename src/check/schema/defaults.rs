//! The `default`s that an application fills in for absent keys.

use foldhash::HashMap;

use super::graph::{Applied, Graph, Id, ROOT};
use crate::json::{self, Arena, Builder, Node};

/// For objects of one answer, by address, an object of the defaults that apply to each.
#[derive(Clone, Copy, Default)]
pub struct Defaults<'a>(&'a [(usize, Node<'a>)]);

impl<'a> Defaults<'a> {
    pub(super) fn find(graph: &Graph, root: Node<'a>, arena: &'a Arena) -> Self {
        let mut found = bumpalo::collections::Vec::new_in(arena);
        // Objects under the same subschemas share their defaults, which also ends a recursive schema.
        let mut known: HashMap<Vec<Id>, Node<'a>> = HashMap::default();
        let mut pending = vec![(vec![ROOT], root)];
        while let Some((ids, value)) = pending.pop() {
            graph.each_object(&ids, value, arena, &mut |applied, object| {
                let defaults = known.get(applied.ids()).copied().unwrap_or_else(|| {
                    let defaults = gather(graph, applied, arena);
                    // A default may itself lack keys that have one.
                    let nested = defaults.members().filter(|(_, value)| value.is_object() || !value.is_empty());
                    pending.extend(nested.map(|(key, value)| (applied.member(key).ids.to_vec(), value)));
                    known.insert(applied.ids().to_vec(), defaults);
                    defaults
                });
                found.push((object.address(), defaults));
            });
        }
        found.sort_unstable_by_key(|&(address, _)| address);
        Defaults(found.into_bump_slice())
    }

    #[cold]
    pub fn get(self, object: Node<'a>, key: &str) -> Option<Node<'a>> {
        self.0[self.0.binary_search_by_key(&object.address(), |&(address, _)| address).ok()?].1.get(key)
    }
}

/// Where several subschemas give a key a default, the first counts.
fn gather<'a>(graph: &Graph, applied: &Applied<'_>, arena: &'a Arena) -> Node<'a> {
    let (mut builder, mut keys) = (Builder::new(arena), Vec::new());
    let object = builder.begin();
    for (key, id) in applied.parts().flat_map(|part| &part.properties) {
        if let Some(text) = graph.default(*id).filter(|_| !keys.contains(&key))
            && let Ok(value) = json::parse_lenient(arena.alloc_str(text), arena)
        {
            keys.push(key);
            builder.string(arena.alloc_str(key));
            builder.copy(value);
        }
    }
    builder.end_object(object);
    builder.finish()
}
