//! Paths into a record, as users type them.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use anyhow::{Context, bail};

use super::otlp;
use super::value::Value;
use crate::json::{Arena, Node};

/// A path into a record, such as `metadata.prompt`, `$.choices[0].text` or `tags['team name']`.
///
/// It sees through JSON held in a string, keys with dots in them, and OTLP attribute lists.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldPath {
    typed: String,
    /// The steps joined by dots, so that any run of them can be tried as one key.
    dotted: String,
    steps: Vec<Range<usize>>,
}

impl FromStr for FieldPath {
    type Err = anyhow::Error;

    fn from_str(typed: &str) -> anyhow::Result<Self> {
        let mut path = FieldPath { typed: typed.into(), dotted: String::new(), steps: Vec::new() };
        let mut rest = match typed.strip_prefix('$') {
            Some("") => return Ok(path),
            Some(rest) if rest.starts_with(['.', '[']) => rest,
            _ => typed,
        };
        loop {
            let (step, after) = split_step(rest).with_context(|| {
                format!("`{typed}` is not a path like `metadata.prompt`, `choices[0].text` or `tags['a b']`")
            })?;
            if !path.steps.is_empty() {
                path.dotted.push('.');
            }
            path.steps.push(path.dotted.len()..path.dotted.len() + step.len());
            path.dotted.push_str(&step);
            if after.is_empty() {
                return Ok(path);
            }
            rest = after;
        }
    }
}

/// The first key or index of a path, and what follows it.
fn split_step(path: &str) -> anyhow::Result<(String, &str)> {
    let path = path.strip_prefix('.').unwrap_or(path);
    if let Some(inside) = path.strip_prefix('[') {
        if let Some((key, rest)) = split_quoted(inside)? {
            return Ok((key, rest.strip_prefix(']').context("a `]` is missing")?));
        }
        let (index, rest) = inside.split_once(']').context("a `]` is missing")?;
        index.parse::<isize>().ok().context("brackets hold one position or a quoted key")?;
        return Ok((index.into(), rest));
    }
    if let Some(quoted) = split_quoted(path)? {
        return Ok(quoted);
    }
    match path.split_at(path.find(['.', '[']).unwrap_or(path.len())) {
        ("", _) => bail!("a name is missing"),
        (key, rest) => Ok((key.into(), rest)),
    }
}

fn split_quoted(text: &str) -> anyhow::Result<Option<(String, &str)>> {
    let mut chars = text.chars();
    let Some(quote @ ('\'' | '"')) = chars.next() else {
        return Ok(None);
    };
    let mut key = String::new();
    loop {
        match chars.next().context("a closing quote is missing")? {
            '\\' => key.extend(chars.next()),
            c if c == quote => return Ok(Some((key, chars.as_str()))),
            c => key.push(c),
        }
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.typed)
    }
}

impl FieldPath {
    /// The path as it was typed.
    pub fn as_str(&self) -> &str {
        &self.typed
    }

    /// Whether this is `$`, the record itself.
    pub fn is_root(&self) -> bool {
        self.steps.is_empty()
    }

    /// The value at this path, which may be null. A span's attributes are found without `attributes.` too.
    #[inline]
    pub fn find<'a>(&self, record: Node<'a>, arena: &'a Arena) -> Option<Node<'a>> {
        match record.get(&self.dotted) {
            Some(value) if self.steps.len() == 1 => Some(value),
            _ => self.follow(record, &self.steps, arena).or_else(|| self.find_attribute(record, arena)),
        }
    }

    fn find_attribute<'a>(&self, record: Node<'a>, arena: &'a Arena) -> Option<Node<'a>> {
        self.follow(record.get("attributes")?, &self.steps, arena)
    }

    fn follow<'a>(&self, node: Node<'a>, steps: &[Range<usize>], arena: &'a Arena) -> Option<Node<'a>> {
        let Some(first) = steps.first() else {
            return Some(node);
        };
        let node = node.decoded(arena);
        let mut found = None;
        for (taken, last) in steps.iter().enumerate() {
            let child = child(node, &self.dotted[first.start..last.end], arena);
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
            dotted.split('.').filter(|name| name.parse::<isize>().is_err()).map(String::from).collect()
        };
        let (path, column) = (names(&self.dotted), names(&column.join(".")));
        let touches = |column: &[String]| {
            let shared = path.iter().zip(column).take_while(|(step, name)| step == name).count();
            shared == path.len() || column.get(shared).is_none_or(|name| name == "key" || name == "value")
        };
        touches(&column) || (column.first().is_some_and(|name| name == "attributes") && touches(&column[1..]))
    }
}

fn child<'a>(node: Node<'a>, step: &str, arena: &'a Arena) -> Option<Node<'a>> {
    if !node.is_array() {
        return node.get(step);
    }
    match step.parse::<isize>() {
        Ok(index @ 0..) => node.elements().nth(index.unsigned_abs()),
        Ok(from_end) => node.elements().nth(node.len().checked_add_signed(from_end)?),
        Err(_) => otlp::attributes(node).find(|&(key, _)| key == step).map(|(_, value)| otlp::plain(value, arena)),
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
        for column in [&["ab"][..], &["a", "c"], &["attributes", "c"]] {
            assert!(!path.needs(column), "{column:?}");
        }
    }
}
