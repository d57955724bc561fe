//! Reads a path as it is typed.

use std::ops::Range;
use std::str::FromStr;

use super::{FieldPath, StepKind};

#[derive(Debug, thiserror::Error)]
#[error("`{typed}` is not a path like `metadata.prompt`, `choices[0].text` or `tags['a b']`: {problem}")]
pub struct PathError {
    typed: String,
    problem: &'static str,
    /// The bytes of the path from the fault on.
    pub span: Range<usize>,
}

/// A path to one value.
impl FromStr for FieldPath {
    type Err = PathError;

    fn from_str(typed: &str) -> Result<Self, PathError> {
        let path = FieldPath::pattern(typed)?;
        match path.steps.iter().find(|step| step.is_wild()) {
            Some(step) => {
                let problem = "it must lead to one value, so `*` cannot be used";
                Err(PathError { typed: typed.into(), problem, span: step.span.clone() })
            }
            None => Ok(path),
        }
    }
}

impl FieldPath {
    /// A path in which `[*]` stands for every element, and `.*` for every member.
    pub fn pattern(typed: &str) -> Result<Self, PathError> {
        let mut path = FieldPath { typed: typed.into(), ..FieldPath::default() };
        let mut rest = match typed.strip_prefix('$') {
            Some("") => return Ok(path),
            Some(rest) if rest.starts_with(['.', '[']) => rest,
            _ => typed,
        };
        loop {
            let step = rest.strip_prefix('.').unwrap_or(rest);
            let start = typed.len() - step.len();
            let refused = |problem| PathError { typed: typed.into(), problem, span: start..typed.len() };
            let (kind, key, after) = split_step(step).map_err(refused)?;
            path.push(kind, &key, start..typed.len() - after.len());
            if after.is_empty() {
                return Ok(path);
            }
            rest = after;
        }
    }
}

/// The first step of a path, its key, and what follows it.
fn split_step(path: &str) -> Result<(StepKind, String, &str), &'static str> {
    const UNCLOSED: &str = "a `]` is missing";
    if let Some(inside) = path.strip_prefix('[') {
        if let Some((key, rest)) = split_quoted(inside)? {
            return Ok((StepKind::Key, key, rest.strip_prefix(']').ok_or(UNCLOSED)?));
        }
        let (index, rest) = inside.split_once(']').ok_or(UNCLOSED)?;
        let kind = match index {
            "*" => StepKind::AnyElement,
            _ => StepKind::Index(index.parse().map_err(|_| "brackets hold one position or a quoted key")?),
        };
        return Ok((kind, index.into(), rest));
    }
    if let Some((key, rest)) = split_quoted(path)? {
        return Ok((StepKind::Key, key, rest));
    }
    match path.split_at(path.find(['.', '[']).unwrap_or(path.len())) {
        ("", _) => Err("a name is missing"),
        (key @ "*", rest) => Ok((StepKind::AnyKey, key.into(), rest)),
        (key, rest) => Ok((StepKind::Key, key.into(), rest)),
    }
}

fn split_quoted(text: &str) -> Result<Option<(String, &str)>, &'static str> {
    let mut chars = text.chars();
    let Some(quote @ ('\'' | '"')) = chars.next() else {
        return Ok(None);
    };
    let mut key = String::new();
    loop {
        match chars.next().ok_or("a closing quote is missing")? {
            '\\' => key.extend(chars.next()),
            c if c == quote => return Ok(Some((key, chars.as_str()))),
            c => key.push(c),
        }
    }
}
