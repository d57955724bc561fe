//! Objects that a table has spread over columns such as `response.model`, as pandas' `json_normalize` does.

use crate::json::{Arena, Builder, Node};

/// The object that the keys of `record` which begin with `name` and a dot stand for, if any holds a value.
pub fn gather<'a>(record: Node<'a>, name: &str, arena: &'a Arena) -> Option<Node<'a>> {
    let within = |(key, value): (&'a str, Node<'a>)| Some((key.strip_prefix(name)?.strip_prefix('.')?, value));
    let mut members: Vec<_> = record.members().filter_map(within).filter(|(_, value)| !value.is_null()).collect();
    if members.is_empty() {
        return None;
    }
    members.sort_by_key(|(key, _)| first(key).0);
    let mut tape = Builder::new(arena);
    let object = tape.begin();
    for group in members.chunk_by(|(a, _), (b, _)| first(a).0 == first(b).0) {
        let (key, value) = group[0];
        let (key, is_nested) = first(key);
        tape.string(key);
        // Two levels hold all that a layout reads; what lies deeper keeps its dots.
        if is_nested {
            let inner = tape.begin();
            for (dotted, value) in group {
                tape.string(dotted.split_once('.').map_or(dotted, |(_, rest)| rest));
                tape.copy(*value);
            }
            tape.end_object(inner);
        } else {
            tape.copy(value);
        }
    }
    tape.end_object(object);
    Some(tape.finish())
}

/// The first name in a dotted key, and whether more follow.
fn first(key: &str) -> (&str, bool) {
    key.split_once('.').map_or((key, false), |(first, _)| (first, true))
}
