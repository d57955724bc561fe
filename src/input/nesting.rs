//! Finds records inside other values: at `--records`, or in the envelope of a known logger.

use std::sync::Arc;

use bumpalo::collections::Vec as ArenaVec;
use memchr::memchr_iter;

use super::InputOptions;
use super::block::{Block, Buffer, Item};
use super::container::Runtime;
use super::framing::{Framing, Trouble};
use super::head::Head;
use super::part::Part;
use super::records::{JsonItems, NOT_AN_OBJECT};
use crate::json::{Arena, Node};
use crate::path::{FieldPath, Segment};

const NOTHING_THERE: &str = "nothing is at the path of the records";

/// The keys of loguru's envelope, which is then looked for in every value.
const LOGURU: [&str; 2] = ["text", "record"];

/// Of a value around many records, a list of more tokens is left out. Copied into each, it would take quadratic time.
const LONGEST_INHERITED: usize = 512;

pub(super) struct Nesting {
    /// The way to the records, a segment at a time.
    pub steps: Vec<FieldPath>,
    /// The user's own part of it.
    path: Option<FieldPath>,
    /// Some step leads to many values.
    is_wild: bool,
    /// What is found is an answer, and not a record.
    is_answer: bool,
    inherits: fn(&str) -> bool,
    /// For the text that a logger was given.
    messages: Framing,
    trouble: Trouble,
}

/// Items, each with its line.
type Found<'a> = ArenaVec<'a, (u64, Item<'a>)>;
/// The members of the values around a record, from the outermost. Of two with one name, the later counts.
type Around<'a> = ArenaVec<'a, (&'a str, Node<'a>)>;

/// Where a logger's envelope keeps what it was given.
fn envelope(head: &Head) -> Option<&'static str> {
    let has_events = head.has_keys(&["events"])
        && ["\"ingestionTime\"", "\"searchedLogStreams\"", "\"nextForwardToken\""]
            .iter()
            .any(|key| head.text.contains(key));
    if head.has_keys(&["log", "stream"]) || Runtime::of(head).is_some() {
        Some("log")
    } else if has_events {
        Some("events[*].message")
    } else if head.has_keys(&["logEvents", "logGroup"]) {
        Some("logEvents[*].message")
    } else if head.has_keys(&["message", "timestamp", "ingestionTime"]) {
        Some("message")
    } else {
        head.has_keys(&LOGURU).then_some("$")
    }
}

impl Nesting {
    /// None if each value of the log is a record as it is. `head` is that of a text, and `columns` are those of a table.
    pub fn new(
        head: Option<&Head>,
        columns: &[String],
        options: InputOptions<'_>,
        trouble: &Trouble,
    ) -> Option<Arc<Self>> {
        // The array of a whole file is always opened.
        let is_own_array = |(segment, _): &(Segment<'_>, _)| *segment == Segment::AnyElement;
        let own: Vec<_> = options.records.iter().flat_map(|path| path.segments().skip_while(is_own_array)).collect();
        let starts_outside = |head: &&Head| matches!(own.first(), Some((Segment::Key(key), _)) if head.has_keys(&[key]) || *key == "log");
        let envelope = head.filter(|head| !starts_outside(head) && !options.is_lines()).and_then(envelope);
        let is_loguru_table =
            LOGURU.iter().all(|key| columns.iter().any(|column| column == key)) && own.is_empty() && !options.lines;
        let envelope = envelope.or(is_loguru_table.then_some("$"));
        let holds_response = |path: &&str| {
            let first = options.response.filter(|_| own.is_empty()).and_then(|response| response.names().next());
            first.is_some_and(|first| *path == first || *path == "$" && LOGURU.contains(&first))
        };
        let envelope = envelope.filter(|path| !holds_response(path)).and_then(|path| FieldPath::pattern(path).ok());
        if own.is_empty() && envelope.is_none() {
            return None;
        }
        let segments: Vec<_> =
            envelope.iter().flat_map(FieldPath::segments).chain(own).map(|(segment, _)| segment).collect();
        let step = |segment: &Segment<'_>| match *segment {
            Segment::Key(key) => Some(FieldPath::of_keys([key])),
            Segment::Index(index) => FieldPath::pattern(&format!("$[{index}]")).ok(),
            Segment::AnyElement => FieldPath::pattern("$[*]").ok(),
            Segment::AnyKey => FieldPath::pattern("$.*").ok(),
        };
        Some(Arc::new(Nesting {
            steps: segments.iter().filter_map(step).collect(),
            path: options.records.cloned(),
            is_wild: segments.iter().any(|segment| matches!(segment, Segment::AnyElement | Segment::AnyKey)),
            is_answer: options.lines,
            inherits: options.inherits,
            messages: Framing::of_messages(trouble),
            trouble: trouble.clone(),
        }))
    }

    /// `part`, with the records in place of the values that hold them.
    pub fn inside(self: &Arc<Self>, part: Arc<dyn Part>) -> Arc<dyn Part> {
        Arc::new(Nested(part, Arc::clone(self)))
    }

    /// The records of an item on `line`.
    pub fn records<'a>(&'a self, line: u64, item: Item<'a>, arena: &'a Arena) -> Found<'a> {
        let mut search =
            Search { nesting: self, arena, found: Found::new_in(arena), around: Around::new_in(arena), rest: "", line };
        match item {
            Item::Record(value) => search.value(value),
            Item::Unreadable(reason) if self.is_wild => {
                self.trouble.note(
                    line,
                    format!(
                        "at line {line} {reason}, and it may have held any number of records; mend it, or copy it again"
                    ),
                );
                search.found.push((line, item));
            }
            _ => search.found.push((line, item)),
        }
        search.found
    }
}

struct Nested(Arc<dyn Part>, Arc<Nesting>);

impl Part for Nested {
    fn blocks(&self) -> Option<u64> {
        self.0.blocks()
    }

    fn fetch(&self, number: u64, buffer: &mut Buffer) -> (Block, bool) {
        let (block, last) = self.0.fetch(number, buffer);
        (Block { nesting: Some(Arc::clone(&self.1)), ..block }, last)
    }
}

/// The search of one value.
struct Search<'a> {
    nesting: &'a Nesting,
    arena: &'a Arena,
    found: Found<'a>,
    around: Around<'a>,
    /// The source of the value from the latest record on, and the line on which that begins.
    rest: &'a str,
    line: u64,
}

impl<'a> Search<'a> {
    fn value(&mut self, value: Node<'a>) {
        self.rest = value.source();
        if self.follow(value, &self.nesting.steps) {
            return;
        }
        // Keys with dots in them, and the like, are found only by the path as a whole.
        self.surround(value, None);
        let mut is_found = false;
        if let Some(path) = &self.nesting.path {
            path.find_all(value, self.arena, &mut |leaf| is_found |= self.follow(leaf, &[]));
        }
        if !is_found && self.nesting.is_answer {
            self.found.push((self.line, Item::Unreadable(NOTHING_THERE)));
        } else if !is_found {
            // The value may still tell of a call that failed.
            self.record(Node::EMPTY_OBJECT);
        }
    }

    /// Says whether the steps lead anywhere, if only to an empty list.
    fn follow(&mut self, value: Node<'a>, steps: &[FieldPath]) -> bool {
        let Some((step, steps)) = steps.split_first() else {
            self.leaf(value);
            return !value.is_null() || self.nesting.is_answer;
        };
        let (value, outer) = (value.decoded(self.arena), self.around.len());
        self.surround(value, step.names().next().filter(|_| self.nesting.is_wild));
        let is_wild = step.names().eq(["*"]);
        let mut leads_somewhere = is_wild && (value.is_array() || value.is_object()) && value.is_empty();
        step.find_all(value, self.arena, &mut |inner| {
            self.advance_to(inner);
            if self.follow(inner, steps) {
                leads_somewhere = true;
            } else if is_wild {
                // Each element is accounted for.
                self.record(Node::EMPTY_OBJECT);
                leads_somewhere = true;
            }
        });
        self.around.truncate(outer);
        leads_somewhere
    }

    fn leaf(&mut self, value: Node<'a>) {
        let (arena, nesting) = (self.arena, self.nesting);
        match value.str_in(arena) {
            Some(text) if nesting.is_answer => self.found.push((self.line, Item::Line(text))),
            None if nesting.is_answer => self.found.push((self.line, Item::Record(value))),
            Some(text) => {
                let (mut records, before) =
                    (JsonItems::new(text, self.line, &nesting.messages, arena), self.found.len());
                while let Some((_, item)) = records.next(arena) {
                    match item {
                        Item::Record(record) => self.record(record),
                        _ => self.found.push((self.line, item)),
                    }
                }
                if self.found.len() == before {
                    self.record(Node::EMPTY_OBJECT);
                }
            }
            None if value.is_object() => self.record(value),
            None if value.is_array() && !nesting.is_wild => value.elements().for_each(|element| {
                self.advance_to(element);
                self.leaf(element);
            }),
            None if value.is_null() => {}
            None => self.found.push((self.line, Item::Unreadable(NOT_AN_OBJECT))),
        }
    }

    fn record(&mut self, record: Node<'a>) {
        let unwrapped =
            self.nesting.path.is_none().then(|| loguru(record, self.nesting.inherits, self.arena)).flatten();
        let record = unwrapped.unwrap_or(record);
        // A line of plain text is no call, whatever lies around it.
        let is_text = record.source().is_empty() && record.len() == 1 && record.get("message").is_some();
        let lacking = self.around.iter().copied().filter(|(key, _)| !is_text && record.get(key).is_none());
        self.found.push((self.line, Item::Record(record.extended(lacking, self.arena))));
    }

    /// Offers the members of `value` to the records inside it, but for the one that holds them all.
    fn surround(&mut self, value: Node<'a>, holder: Option<&str>) {
        let is_offered = |(key, _): &(&str, _)| {
            holder.is_none_or(|holder| holder != *key && holder != "*") && (self.nesting.inherits)(key)
        };
        for (key, member) in value.members().filter(is_offered) {
            let member = if self.nesting.is_wild { pruned(member, self.arena) } else { Some(member) };
            self.around.extend(member.map(|member| (key, member)));
        }
    }

    /// Moves to the line of `value`, unless it was decoded from a string.
    fn advance_to(&mut self, value: Node<'a>) {
        let offset = value.source().as_ptr().addr().wrapping_sub(self.rest.as_ptr().addr());
        if let Some((passed, rest)) =
            self.rest.split_at_checked(offset).filter(|_| self.nesting.is_wild || value.is_object())
        {
            (self.rest, self.line) = (rest, self.line + memchr_iter(b'\n', passed.as_bytes()).count() as u64);
        }
    }
}

/// `value` without its long lists and maps.
fn pruned<'a>(value: Node<'a>, arena: &'a Arena) -> Option<Node<'a>> {
    if value.extent() <= LONGEST_INHERITED {
        return Some(value);
    }
    let members = value.members().filter_map(|(key, member)| Some((key, pruned(member, arena)?)));
    (value.is_object() && value.len() <= LONGEST_INHERITED / 8).then(|| Node::EMPTY_OBJECT.extended(members, arena))
}

/// What a program gave to loguru, if `value` is what that writes with `serialize=True`: JSON as the message, or else the bound fields.
fn loguru<'a>(value: Node<'a>, inherits: fn(&str) -> bool, arena: &'a Arena) -> Option<Node<'a>> {
    let record = value.get("text").and(value.get("record"))?.decoded(arena);
    record.get("elapsed")?;
    let (extra, message) = (record.get("extra")?, record.get("message")?.decoded(arena));
    let own = if message.is_object() { message.extended(extra.members(), arena) } else { extra };
    // loguru's number for a warning.
    let is_grave = record.get("level").and_then(|level| level.get("no")?.as_i64()) >= Some(30);
    if own.is_empty() && !is_grave && record.get("exception").is_none_or(Node::is_null) {
        return Some(Node::object([("message", message.str_in(arena).unwrap_or_default())], arena));
    }
    let field = |name, key| Some((name, record.get(key)?.get(if key == "time" { name } else { "name" })?));
    let outer = value.members().chain(record.members().filter(|(key, _)| matches!(*key, "message" | "exception")));
    let around = outer.chain(field("timestamp", "time")).chain(field("level", "level"));
    Some(own.extended(around.filter(|(key, _)| inherits(key) && own.get(key).is_none()), arena))
}
