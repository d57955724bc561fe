//! The one language of paths: into a record, for options and expressions, and into an answer, for reports.

mod attributes;
mod parse;

use std::fmt::{self, Write};
use std::ops::Range;

pub use attributes::{attributes, plain};

use crate::json::{Arena, Key, Node};

/// A path such as `metadata.prompt`, `$.choices[0].text` or `tags['team name']`.
///
/// It sees through JSON held in a string, keys with dots in them, and OTLP attribute lists.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FieldPath {
    typed: String,
    /// The steps joined by dots, so that any run of them can be tried as one key.
    dotted: String,
    steps: Vec<Step>,
    /// The one key that most paths are.
    sole: Option<Key>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Segment<'p> {
    Key(&'p str),
    /// From the end, if it is negative.
    Index(isize),
    /// `.*`
    AnyKey,
    /// `[*]`
    AnyElement,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Step {
    kind: StepKind,
    /// Its bytes in `dotted`.
    key: Range<usize>,
    /// Its bytes in `typed`.
    span: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum StepKind {
    Key,
    Index(isize),
    AnyKey,
    AnyElement,
}

impl Step {
    fn is_wild(&self) -> bool {
        matches!(self.kind, StepKind::AnyKey | StepKind::AnyElement)
    }
}

/// Appends `.key` to a path, or `['unusual key']`.
pub fn push_key(path: &mut impl Write, key: &str) {
    let plain = !key.is_empty()
        && !key.starts_with(|c: char| c.is_ascii_digit())
        && key.chars().all(|c| c.is_alphanumeric() || c == '_');
    // Paths are only ever written to memory.
    let _ = if plain {
        path.write_char('.').and_then(|()| path.write_str(key))
    } else {
        write!(path, "['{}']", key.replace('\\', "\\\\").replace('\'', "\\'"))
    };
}

impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.typed)
    }
}

impl FieldPath {
    pub fn of_keys<'k>(keys: impl IntoIterator<Item = &'k str>) -> Self {
        let mut path = FieldPath { typed: "$".into(), ..FieldPath::default() };
        for key in keys {
            let start = path.typed.len();
            push_key(&mut path.typed, key);
            path.push(StepKind::Key, key, start..path.typed.len());
        }
        path
    }

    fn push(&mut self, kind: StepKind, key: &str, span: Range<usize>) {
        if !self.steps.is_empty() {
            self.dotted.push('.');
        }
        self.steps.push(Step { kind, key: self.dotted.len()..self.dotted.len() + key.len(), span });
        self.dotted.push_str(key);
        self.sole = (self.steps.len() == 1).then(|| Key::new(key));
    }

    /// The path as it was typed.
    pub fn as_str(&self) -> &str {
        &self.typed
    }

    /// Whether this is `$`, the value itself.
    pub fn is_root(&self) -> bool {
        self.steps.is_empty()
    }

    /// Each segment, with its bytes in the path as it was typed.
    pub fn segments(&self) -> impl Iterator<Item = (Segment<'_>, Range<usize>)> {
        self.steps.iter().map(|step| {
            let segment = match step.kind {
                StepKind::Key => Segment::Key(&self.dotted[step.key.clone()]),
                StepKind::Index(index) => Segment::Index(index),
                StepKind::AnyKey => Segment::AnyKey,
                StepKind::AnyElement => Segment::AnyElement,
            };
            (segment, step.span.clone())
        })
    }

    /// The names on the way, however they were spelt: `a['b.c']` gives `a`, `b` and `c`.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.dotted.split('.').filter(|name| !name.is_empty())
    }

    /// The value at this path, which may be null. A span's attributes are found without `attributes.` too.
    #[inline]
    pub fn find<'a>(&self, record: Node<'a>, arena: &'a Arena) -> Option<Node<'a>> {
        match &self.sole {
            Some(key) if let Some(value) = record.get_key(key) => Some(value),
            _ => self.search(record, arena),
        }
    }

    /// Shows each value that a path with wildcards leads to, in order.
    pub fn find_all<'a>(&self, record: Node<'a>, arena: &'a Arena, each: &mut dyn FnMut(Node<'a>)) {
        self.follow_all(record, &self.steps, arena, each);
    }

    fn follow_all<'a>(&self, node: Node<'a>, steps: &[Step], arena: &'a Arena, each: &mut dyn FnMut(Node<'a>)) {
        let Some(wild) = steps.iter().position(Step::is_wild) else {
            return self.follow(node, steps, arena).into_iter().for_each(each);
        };
        let Some(holder) = self.follow(node, &steps[..wild], arena).map(|holder| holder.decoded(arena)) else { return };
        let mut descend = |value| self.follow_all(value, &steps[wild + 1..], arena, each);
        match steps[wild].kind {
            StepKind::AnyKey => holder.members().for_each(|(_, value)| descend(value)),
            _ => holder.elements().for_each(descend),
        }
    }

    #[inline(never)]
    fn search<'a>(&self, record: Node<'a>, arena: &'a Arena) -> Option<Node<'a>> {
        self.follow(record, &self.steps, arena).or_else(|| self.follow(record.get("attributes")?, &self.steps, arena))
    }

    fn follow<'a>(&self, node: Node<'a>, steps: &[Step], arena: &'a Arena) -> Option<Node<'a>> {
        let Some(first) = steps.first() else {
            return Some(node);
        };
        let node = node.decoded(arena);
        let mut found = None;
        for (taken, last) in steps.iter().enumerate() {
            let child = child(node, &self.dotted[first.key.start..last.key.end], arena);
            match child.and_then(|child| self.follow(child, &steps[taken + 1..], arena)) {
                Some(value) if !value.is_null() => return Some(value),
                null => found = found.or(null),
            }
        }
        found
    }

    /// Whether following this path can touch the Parquet column with these names.
    pub fn needs(&self, column: &[&str]) -> bool {
        // Lists add no name to a column, but a key of digits does, so digits are left out on both sides.
        let names = |dotted: &str| -> Vec<String> {
            dotted.split('.').filter(|&name| name != "*" && name.parse::<isize>().is_err()).map(String::from).collect()
        };
        let (path, column) = (names(&self.dotted), names(&column.join(".")));
        let touches = |column: &[String]| {
            let shared = path.iter().zip(column).take_while(|(step, name)| step == name).count();
            shared == path.len() || column.get(shared).is_none_or(|name| name == "key" || name == "value")
        };
        self.is_root()
            || touches(&column)
            || (column.first().is_some_and(|name| name == "attributes") && touches(&column[1..]))
    }
}

fn child<'a>(node: Node<'a>, step: &str, arena: &'a Arena) -> Option<Node<'a>> {
    if !node.is_array() {
        return node.get(step);
    }
    match step.parse::<isize>() {
        Ok(index @ 0..) => node.elements().nth(index.unsigned_abs()),
        Ok(from_end) => node.elements().nth(node.len().checked_add_signed(from_end)?),
        Err(_) => attributes(node).find(|&(key, _)| key == step).map(|(_, value)| plain(value, arena)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json;

    fn find(path: &str, record: &str) -> Option<String> {
        let arena = Arena::new();
        let record = json::parse_lenient(record, &arena).unwrap();
        path.parse::<FieldPath>().unwrap().find(record, &arena).map(|value| value.to_string())
    }

    #[test]
    fn paths_see_through_every_way_of_nesting() {
        for (path, record) in [
            ("a.b.c", r#"{"a": {"b": {"c": 1}}}"#),
            ("$.a.b.c", r#"{"a.b": {"c": 1}}"#),
            ("a.b.c", r#"{"a": {"b": null}, "a.b.c": 1}"#),
            ("a.b.c", r#"{"a": "{\"b.c\": 1}"}"#),
            ("a[1].c", r#"{"a": [0, {"c": 1}]}"#),
            ("a.1.c", r#"{"a": [0, {"c": 1}]}"#),
            ("a[-1]", r#"{"a": [0, 1]}"#),
            ("a[0].c", r#"{"a.0.c": 1}"#),
            (r#"$['unit price']."it's""#, r#"{"unit price": {"it's": 1}}"#),
            ("$ref", r#"{"$ref": 1}"#),
            ("attributes.a.b", r#"{"attributes": [{"key": "a.b", "value": {"intValue": "1"}}]}"#),
            ("a.b", r#"{"attributes": {"a.b": 1}}"#),
        ] {
            assert_eq!(find(path, record).as_deref(), Some("1"), "{path} in {record}");
        }
        assert_eq!(find("a.b", r#"{"a": {"b": null}}"#).as_deref(), Some("null"));
        assert_eq!(find("a[-3]", r#"{"a": [0, 1]}"#), None);
    }

    #[test]
    fn a_wildcard_finds_every_value() {
        let arena = Arena::new();
        let record = r#"{"a.b": [{"c": 1}, {}, "{\"c\": 2}"], "d": {"x": [3], "y": [4, 5]}}"#;
        let record = json::parse_lenient(record, &arena).unwrap();
        for (path, expected) in [("a.b[*].c", "12"), ("$.d.*[*]", "345"), ("d.x[0]", "3"), ("d[*]", "")] {
            let mut found = String::new();
            FieldPath::pattern(path).unwrap().find_all(record, &arena, &mut |value| found += value.source());
            assert_eq!(found, expected, "{path}");
        }
    }

    #[test]
    fn written_keys_are_read_back() {
        let keys = ["a", "unit price", "it's \\", "7", "*", ""];
        let path = FieldPath::pattern(FieldPath::of_keys(keys).as_str()).unwrap();
        assert_eq!(path.segments().map(|(segment, _)| segment).collect::<Vec<_>>(), keys.map(Segment::Key));
    }

    #[test]
    fn a_malformed_path_is_refused() {
        for path in ["", "a.", "a..b", "a[", "a[*]", "a['b", "a['b'"] {
            assert!(path.parse::<FieldPath>().is_err(), "{path}");
        }
    }

    #[test]
    fn a_path_needs_the_columns_on_its_way_and_beneath_it() {
        let path: FieldPath = "a[0].b".parse().unwrap();
        for column in [&["a"][..], &["a", "b", "c"], &["a.0.b"], &["attributes", "key"], &["attributes", "a.b"]] {
            assert!(path.needs(column), "{column:?}");
        }
        assert!("$".parse::<FieldPath>().unwrap().needs(&["a"]));
        for column in [&["ab"][..], &["a", "c"], &["attributes", "c"]] {
            assert!(!path.needs(column), "{column:?}");
        }
    }
}
