//! The `field` at which a rule or a fact is reported.

use std::fmt::Write;

use crate::check::rules::{Condition, Refusal, Scope};
use crate::json::Node;
use crate::path::push_key;

/// Words that cannot follow a dot in an expression.
const KEYWORDS: [&str; 4] = ["in", "null", "true", "false"];

pub struct Field {
    /// As reports write it, such as `$.lines[*].item`.
    name: String,
    parts: Vec<Part>,
}

enum Part {
    Key(String),
    AnyKey,
    AnyElement,
}

impl Field {
    pub fn root() -> Self {
        Field { name: "$".into(), parts: Vec::new() }
    }

    /// Reads a field, with or without its `$.`, and checks that the schemas of `scope` have it.
    pub fn compile(text: &str, scope: &Scope<'_>) -> Result<Self, Refusal> {
        let mut field = Field::root();
        // The rule compiler knows what a schema allows, so it is asked about an expression that reads the field.
        let mut reading = Some(String::from("self"));
        let mut rest =
            text.strip_prefix('$').filter(|rest| rest.is_empty() || rest.starts_with(['.', '['])).unwrap_or(text);
        while !rest.is_empty() {
            let start = text.len() - rest.strip_prefix('.').unwrap_or(rest).len();
            let Some((part, after)) = split_part(rest) else {
                let hint = Some("write a field like `total`, `lines[*].item` or `['unit price']`".into());
                return Err(Refusal { message: format!("`{text}` is not a field"), span: start..text.len(), hint });
            };
            rest = after;
            reading = reading.and_then(|parent| part.read_from(parent));
            if let Some(value) = &reading
                && let Err(refusal) = Condition::compile(&format!("{value} == {value}"), scope)
            {
                let hint = match refusal.hint {
                    Some(hint) if hint.contains(".map(") => Some("the items of a list are written `[*]`".into()),
                    hint => hint,
                };
                let span = start..text.len() - rest.len();
                return Err(Refusal { message: format!("the schema has no field `{text}`"), span, hint });
            }
            field.push(part);
        }
        Ok(field)
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The value that the field names; for a field with a `*`, the container in which it ranges.
    pub fn find<'a>(&self, root: Node<'a>) -> Option<Node<'a>> {
        let mut keys = self.parts.iter().map_while(|part| if let Part::Key(key) = part { Some(key) } else { None });
        keys.try_fold(root, |node, key| node.get(key))
    }

    fn push(&mut self, part: Part) {
        match &part {
            Part::Key(key) => push_key(&mut self.name, key),
            Part::AnyKey => self.name.push_str(".*"),
            Part::AnyElement => self.name.push_str("[*]"),
        }
        self.parts.push(part);
    }
}

impl Part {
    /// The expression for this part of `parent`, if there is one.
    fn read_from(&self, mut parent: String) -> Option<String> {
        match self {
            Part::Key(key) if is_identifier(key) => write!(parent, ".{key}"),
            Part::Key(key) => write!(parent, "[{}]", serde_json::Value::from(key.as_str())),
            Part::AnyElement => write!(parent, "[0]"),
            Part::AnyKey => return None,
        }
        .ok()?;
        Some(parent)
    }
}

/// Whether an expression can use `name` as it is.
pub fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && !KEYWORDS.contains(&name)
}

/// The first part of `text`, and what follows it.
fn split_part(text: &str) -> Option<(Part, &str)> {
    let Some(inside) = text.strip_prefix('[') else {
        let text = text.strip_prefix('.').unwrap_or(text);
        let (key, rest) = text.split_at(text.find(['.', '[']).unwrap_or(text.len()));
        return match key {
            "" => None,
            "*" => Some((Part::AnyKey, rest)),
            _ => Some((Part::Key(key.into()), rest)),
        };
    };
    let mut characters = inside.chars();
    let Some(quote @ ('\'' | '"')) = characters.next() else {
        let (position, rest) = inside.split_once(']')?;
        return (position == "*" || position.bytes().all(|byte| byte.is_ascii_digit()))
            .then_some((Part::AnyElement, rest));
    };
    let mut key = String::new();
    loop {
        match characters.next()? {
            '\\' => key.push(characters.next()?),
            character if character == quote => return Some((Part::Key(key), characters.as_str().strip_prefix(']')?)),
            character => key.push(character),
        }
    }
}
