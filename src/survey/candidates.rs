//! The places in a log's records where a model's answer might be.

use super::fields::{children, join};
use super::looks_like_json;
use crate::json::{Arena, Node};
use crate::record::names::{self, Hint, Role};
use crate::record::{self, LoggedValue, Words};

const LEVELS: usize = 6;
/// Enough of a list's elements to get past a few that failed.
const ELEMENTS: usize = 4;
/// A record whose keys are data would otherwise give a candidate for each.
const MOST: usize = 48;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AnswerPlace {
    /// The path to a list of records, if the place is in each of those.
    pub records: Option<String>,
    /// Empty if each of `records` may be read as it is.
    pub path: String,
    pub promise: Promise,
    /// Its name says that it was made from the answer.
    pub is_derived: bool,
}

/// What speaks for a candidate, the best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Promise {
    Records,
    Body,
    /// A name such as `baseline_output`.
    Name,
    /// A string that looks like JSON, or the last turn of a conversation.
    Text,
    /// No more than that it is an object.
    Object,
}

/// The candidates in `records`, the likeliest first. Nothing that was given to the model is one.
pub fn find<'a>(records: impl IntoIterator<Item = Node<'a>>, arena: &'a Arena) -> Vec<AnswerPlace> {
    let mut search = Search { found: Vec::new(), hits: 0, arena };
    let top = AnswerPlace { records: None, path: String::new(), promise: Promise::Object, is_derived: false };
    records.into_iter().for_each(|record| search.members(&top, record, LEVELS));
    // A list comes before the lists within its records.
    search.found.sort_by_key(|it| (it.is_derived, it.promise, it.records.as_ref().map(String::len)));
    search.found
}

struct Search<'a> {
    found: Vec<AnswerPlace>,
    /// How often a string or a body has been met, new or not.
    hits: usize,
    arena: &'a Arena,
}

impl<'a> Search<'a> {
    fn add(&mut self, at: &AnswerPlace, promise: Promise) {
        self.hits += usize::from(promise != Promise::Object);
        let room = if promise == Promise::Object { MOST / 2 } else { MOST };
        match self.found.iter().position(|known| known.path == at.path && known.records == at.records) {
            Some(known) => self.found[known].promise = self.found[known].promise.min(promise),
            None if self.found.len() < room => self.found.push(AnswerPlace { promise, ..at.clone() }),
            None => {}
        }
    }

    fn members(&mut self, at: &AnswerPlace, object: Node<'a>, levels: usize) {
        // Some documents key their records by id.
        let first = object.members().next().map_or(Node::NULL, |(_, value)| value);
        let is_alike = |(_, value): (_, Node<'_>)| {
            !value.is_empty() && value.members().all(|(key, _)| first.get(key).is_some()) && value.is_object()
        };
        if object.len() > 2 && object.members().all(is_alike) {
            let pattern = if at.path.is_empty() { "*".into() } else { format!("{}.*", at.path) };
            return self.records(at, &pattern, object.members().map(|(_, value)| value), levels);
        }
        for (key, value) in children(object, self.arena) {
            if value.is_blank() || value.is_number() || !matches!(names::role(key), None | Some(Role::Response(_))) {
                continue;
            }
            let hint = names::hint(key);
            if hint != Hint::Given {
                let is_derived = at.is_derived || hint == Hint::Derived;
                self.value(&AnswerPlace { path: join(&at.path, key), is_derived, ..at.clone() }, hint, value, levels);
            }
        }
    }

    fn value(&mut self, at: &AnswerPlace, hint: Hint, value: Node<'a>, levels: usize) {
        if levels == 0 {
            return;
        } else if record::is_body(value, self.arena) {
            return self.add(at, Promise::Body);
        }
        let (inside, hits) = (value.decoded(self.arena), self.hits);
        if inside.at("messages").is_array() && inside.get("model").is_some() {
            return;
        }
        // JSON in a string is an answer, whose keys are the model's, unless it is plainly a record.
        let holds_answer = |(key, value): (&str, Node<'a>)| {
            names::hint(key) == Hint::Output
                && (value.head().or_else(|| value).str_in(self.arena).is_some_and(looks_like_json)
                    || record::is_body(value, self.arena))
        };
        if !value.is_string() || hint == Hint::Container || inside.members().any(holds_answer) {
            self.members(at, inside, levels - 1);
            self.elements(at, hint, inside, levels - 1);
        }
        match value.str_in(self.arena) {
            _ if self.hits > hits || hint == Hint::Container || value.as_bool().is_some() => {}
            _ if hint == Hint::Output => self.add(at, Promise::Name),
            Some(text) if looks_like_json(text) => self.add(at, Promise::Text),
            None if value.is_object() => self.add(at, Promise::Object),
            _ => {}
        }
    }

    fn elements(&mut self, at: &AnswerPlace, hint: Hint, list: Node<'a>, levels: usize) {
        let Some(last) = list.elements().last() else { return };
        let within = |step: &str| AnswerPlace { path: format!("{}{step}", at.path), ..at.clone() };
        // The parts of one message are not calls of their own.
        let are_parts = Words(&at.path).ends_in("part block chunk");
        let is_langchains = last.at("type").word() == "ai" && last.get("content").is_some();
        match last.either("role", "from").or_else(|| last.get("parts").map_or(Node::NULL, |_| last.at("kind"))).word() {
            "assistant" | "model" | "response" => self.add(&within("[-1]"), Promise::Text),
            "" if is_langchains => self.add(&within("[-1]"), Promise::Text),
            "gpt" => self.add(&within("[-1].value"), Promise::Text),
            "" if last.is_object() && !are_parts && last.get("key").is_none_or(|_| last.len() != 2) => {
                self.records(at, &format!("{}[*]", at.path), list.elements(), levels);
            }
            // A path into one of several samples would audit that one alone.
            "" if list.len() == 1 => self.value(&within("[0]"), hint, last, levels),
            "" if last.str_in(self.arena).is_some_and(looks_like_json) => self.add(at, Promise::Text),
            _ => {}
        }
    }

    fn records(&mut self, at: &AnswerPlace, pattern: &str, records: impl Iterator<Item = Node<'a>>, levels: usize) {
        let pattern = at.records.as_ref().map_or(pattern.into(), |outer| format!("{outer}.{pattern}"));
        let (each, hits) = (AnswerPlace { records: Some(pattern), path: String::new(), ..at.clone() }, self.hits);
        let mut is_body = false;
        for record in records.take(ELEMENTS) {
            is_body |= record::is_body(record, self.arena);
            self.members(&each, record, levels);
        }
        if is_body || self.hits > hits {
            self.add(&each, Promise::Records);
        }
    }
}
