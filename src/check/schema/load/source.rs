//! Schema files as values that remember where they were written, and every digit of their numbers.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::anyhow;
use serde_json::{Map, Value, json};

use crate::check::decimal::Decimal;
use crate::check::span_in;
use crate::json::{self, Arena, Node, Problem, Type};
use crate::text::{position, visible};

/// The key under which every object holds its [`Mark`], until the document is bundled.
pub const MARK: &str = "\0mark";

/// The only key of an object that stands for a number which `serde_json` cannot hold.
const LONG_NUMBER: &str = "\0number";

/// Where an object begins.
#[derive(Clone, Copy, Default)]
pub struct Mark {
    file: usize,
    offset: usize,
}

impl Mark {
    pub fn of(object: &Value) -> Option<Mark> {
        let (file, offset) = serde_json::from_value(object.get(MARK)?.clone()).ok()?;
        Some(Mark { file, offset })
    }
}

struct File {
    name: String,
    path: Option<PathBuf>,
    text: String,
}

/// The files read so far. Shared, because the crate's resolver asks for more of them.
#[derive(Clone, Default)]
pub struct Sources(Arc<Mutex<Vec<File>>>);

impl Sources {
    pub fn read(&self, path: &Path) -> anyhow::Result<Value> {
        let shown = std::env::current_dir().ok().and_then(|here| path.strip_prefix(here).ok()).unwrap_or(path);
        self.add(&shown.display().to_string(), Some(path), crate::text::read_file(shown)?)
    }

    pub fn add(&self, name: &str, path: Option<&Path>, text: String) -> anyhow::Result<Value> {
        let mut files = self.files();
        let file = File { name: name.to_owned(), path: path.map(Path::to_owned), text };
        let arena = Arena::new();
        let root = json::parse_lenient(&file.text, &arena)
            .map_err(|fault| file.error(fault.at, not_json(fault.problem, &file.text, fault.at)))?;
        let value = file.to_value(root, files.len())?;
        files.push(file);
        Ok(value)
    }

    pub fn paths(&self) -> Vec<PathBuf> {
        self.files().iter().filter_map(|file| file.path.clone()).collect()
    }

    /// An error at `keyword` of the marked object, or at the object if it has no such key.
    pub fn error(&self, mark: Mark, keyword: Option<&str>, problem: &str) -> anyhow::Error {
        let (files, arena) = (self.files(), Arena::new());
        let file = &files[mark.file];
        let object = json::Sequence::new(&file.text, &arena).value_at(mark.offset, &arena).ok();
        let value = object.and_then(|object| object.value.get(keyword?));
        file.error(value.map_or(mark.offset, |value| file.offset(value)), problem)
    }

    fn files(&self) -> MutexGuard<'_, Vec<File>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl File {
    fn offset(&self, node: Node<'_>) -> usize {
        span_in(&self.text, node.source(), node.is_string()).map_or(0, |span| span.start)
    }

    fn error(&self, offset: usize, problem: &str) -> anyhow::Error {
        let (line, column) = position(&self.text, offset);
        anyhow!("{}:{line}:{column}: {}", self.name, visible(problem))
    }

    fn to_value(&self, node: Node<'_>, file: usize) -> anyhow::Result<Value> {
        Ok(match node.kind() {
            Type::Null | Type::Boolean => node.as_bool().into(),
            Type::Number => number(node.source()),
            Type::String => node.as_str().into(),
            Type::Array => node.elements().map(|element| self.to_value(element, file)).collect::<Result<_, _>>()?,
            Type::Object => {
                let mut object = Map::new();
                for (key, value) in node.members() {
                    if object.insert(key.to_owned(), self.to_value(value, file)?).is_some() {
                        return Err(self.error(self.offset(value), &format!("the key `{key}` is repeated: keep one")));
                    }
                }
                object.insert(MARK.to_owned(), json!([file, self.offset(node)]));
                object.into()
            }
        })
    }
}

fn not_json(problem: Problem, text: &str, at: usize) -> &'static str {
    let rest = text.get(at..).unwrap_or_default();
    match problem {
        _ if text.trim().is_empty() => "the schema file is empty: export the schema again",
        _ if rest.is_empty() => "the JSON ends too soon: close its brackets, or export the schema again",
        _ if rest.starts_with('`') => "JSON has no code fences: remove the lines with backticks",
        _ if rest.starts_with(['/', '#']) => "JSON has no comments: remove this one",
        _ if rest.starts_with(['\'', 'T', 'F', 'N']) => {
            "this is Python's notation, not JSON: write the schema with json.dumps rather than print"
        }
        _ if rest.starts_with(['}', ']']) && text[..at].trim_end().ends_with(',') => {
            "JSON allows no comma before a closing bracket: remove it"
        }
        _ if text[..text.len() - rest.len()].trim().is_empty() => {
            "this is not JSON: save the schema as JSON (YAML and source code are not read)"
        }
        Problem::ExpectedEnd => "more follows the first JSON value: a schema file holds one, so is this a log?",
        Problem::ExpectedKey => "expected a key in straight double quotes",
        Problem::ExpectedColon => "expected a colon after the key",
        Problem::ExpectedCommaOrBrace | Problem::ExpectedCommaOrBracket => "expected a comma or a closing bracket",
        Problem::BadEscape => "JSON has no such escape: write a backslash twice, as in \"\\\\d\"",
        Problem::TooDeep => "the schema is nested too deeply: move its inner parts to `$defs`",
        _ => "expected a JSON value: check the quotes and brackets here",
    }
}

/// Python writes `Infinity` for a bound that is none, and null is read the same way.
fn number(text: &str) -> Value {
    match text.parse::<serde_json::Number>() {
        Ok(number) if Decimal::of(&number.to_string()).compare(&Decimal::of(text)).is_eq() => number.into(),
        _ if text.ends_with(|c: char| c.is_ascii_digit()) => json!({LONG_NUMBER: text}),
        _ => Value::Null,
    }
}

/// A number's text, if `value` is or stands for one.
pub fn number_text(value: &Value) -> Option<String> {
    value.as_number().map(ToString::to_string).or_else(|| value.get(LONG_NUMBER)?.as_str().map(str::to_owned))
}

/// Makes plain data of `value`, with no marks and its numbers rounded, and gives its exact text.
pub fn settle(value: &mut Value) -> String {
    if let Some(text) = number_text(value) {
        if !value.is_number() {
            *value = text.parse::<f64>().unwrap_or_default().clamp(f64::MIN, f64::MAX).into();
        }
        return text;
    }
    match value {
        Value::Array(list) => format!("[{}]", list.iter_mut().map(settle).collect::<Vec<_>>().join(",")),
        Value::Object(object) => {
            object.shift_remove(MARK);
            let member = |(key, value): (&String, &mut Value)| format!("{}:{}", json!(key), settle(value));
            format!("{{{}}}", object.iter_mut().map(member).collect::<Vec<_>>().join(","))
        }
        _ => value.to_string(),
    }
}
