//! Finds the records in a text, however they are laid out, and the sound ones beside damage.
//!
//! A record is a JSON object. Between records may lie white space, NUL padding, byte order marks
//! and the brackets and commas of an array; so JSONL, pretty-printed objects and arrays are one format.

use memchr::{memchr, memchr_iter};

use super::damage::Recovery;
use super::framing::{Framing, TextKind};
use super::{Item, MAX_RECORD_BYTES, prefix};
use crate::json::{Arena, Node, Problem, Sequence};

pub(super) const TOO_LONG: &str = "the record is over 64 MiB";
pub(super) const NOT_UTF8: &str = "the record is not UTF-8";
const TOO_MANY: &str = "the record has over 9 million keys and values";
pub(super) const CUT_SHORT: &str = "the record is cut short";
pub(super) const NOT_AN_OBJECT: &str = "the line is not a JSON object";
const MALFORMED: &str = "the record is not valid JSON";

/// ASCII's "substitute". It stands for each byte that is not UTF-8, and no JSON can hold it.
pub(super) const BAD_BYTE: u8 = 0x1a;

/// Calls `then` on `bytes` as text, after putting [`BAD_BYTE`] for those that are not UTF-8.
pub(super) fn with_text<T>(bytes: &mut [u8], then: impl FnOnce(&str) -> T) -> T {
    if let Ok(text) = simdutf8::basic::from_utf8(bytes) {
        return then(text);
    }
    let mut checked = 0;
    loop {
        match simdutf8::compat::from_utf8(&bytes[checked..]) {
            Ok(text) if checked == 0 => return then(text),
            Ok(_) => checked = 0,
            Err(error) => {
                checked += error.valid_up_to();
                bytes[checked] = BAD_BYTE;
            }
        }
    }
}

pub(super) struct JsonItems<'t> {
    text: &'t str,
    values: Sequence<'t>,
    framing: &'t Framing,
    at: usize,
    line: u64,
    /// The end of the line of the latest damage, so that a line with much damage is searched once.
    line_end: usize,
    /// Whether the last bracket between records was a closing one.
    closed: Option<bool>,
    /// Some decision so far would perhaps have gone otherwise, had the text gone on.
    met_the_end: bool,
    /// How far the search for the end of the latest damage looked.
    horizon: usize,
    purpose: Purpose,
    is_prefixed: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Read,
    /// Only to find where records end, in a text that goes on or not.
    Frame {
        goes_on: bool,
    },
}

/// The part of a text that can be read now with the same result as when more has followed.
#[derive(Default)]
pub(super) struct Settled {
    pub length: usize,
    /// Whether the last bracket between its records is a closing one.
    pub closed: Option<bool>,
}

impl<'t> JsonItems<'t> {
    pub fn new(text: &'t str, line: u64, framing: &'t Framing, arena: &'t Arena) -> Self {
        let (values, purpose) = (Sequence::new(text, arena), Purpose::Read);
        JsonItems {
            text,
            values,
            framing,
            at: 0,
            line,
            line_end: 0,
            closed: None,
            met_the_end: false,
            horizon: 0,
            is_prefixed: matches!(framing.kind, TextKind::Prefixed),
            purpose,
        }
    }

    pub fn settled(text: &str, framing: &Framing, goes_on: bool) -> Settled {
        let marks = Arena::new();
        let mut records = JsonItems { purpose: Purpose::Frame { goes_on }, ..JsonItems::new(text, 0, framing, &marks) };
        let (mut arena, mut settled) = (Arena::new(), Settled::default());
        loop {
            let start = records.at;
            records.skip_gap();
            if start == settled.length || !goes_on {
                // The indentation of a record tells how far any damage to it reaches.
                let gap = &text.as_bytes()[start..records.at];
                let line_start = start + memchr::memrchr(b'\n', gap).map_or(0, |newline| newline + 1);
                let length = line_start.max(text.floor_char_boundary(records.at.saturating_sub(1024)));
                settled = Settled { length, closed: records.closed };
            }
            arena.reset();
            match records.next(&arena) {
                Some(_) if records.met_the_end && goes_on => return settled,
                Some((_, Item::Unreadable(_)))
                    if records.horizon >= records.at || !text[..records.at].ends_with('\n') => {}
                Some(_) => settled = Settled { length: records.at, closed: records.closed },
                None => return settled,
            }
        }
    }

    /// The next record or stretch of damage, and the line on which it begins.
    #[inline(always)]
    pub fn next<'a>(&mut self, arena: &'a Arena) -> Option<(u64, Item<'a>)>
    where
        't: 'a,
    {
        match self.skip_gap()? {
            b'{' if !self.is_prefixed => Some(self.record(arena)),
            _ if self.is_prefixed => self.after_prefix(arena),
            _ => Some((self.line, self.skip_damage(None))),
        }
    }

    /// The next record on a logger's line. A line that has none comes as a record of its `message`.
    #[inline(never)]
    fn after_prefix<'a>(&mut self, arena: &'a Arena) -> Option<(u64, Item<'a>)>
    where
        't: 'a,
    {
        loop {
            self.skip_gap()?;
            let before = self.text[..self.at].trim_end_matches(|c| c != '\n' && is_gap(c));
            let starts_a_line = before.is_empty() || before.ends_with('\n');
            let rest = &self.text[self.at..self.end_of_line()];
            let open = prefix::opening(rest);
            let text = &rest[..open.unwrap_or(rest.len())];
            if prefix::is_torn(text) {
                return Some((self.line, self.skip_damage(None)));
            }
            self.at += text.len();
            let time = prefix::time(text).map(|time| ("timestamp", Node::string(time, arena)));
            return Some(match open.map(|_| self.record(arena)) {
                Some((line, Item::Record(record))) if time.is_some() => {
                    (line, Item::Record(record.extended(time, arena)))
                }
                Some(item) => item,
                None if starts_a_line => {
                    let level = prefix::level(text).map(|level| ("level", level));
                    (
                        self.line,
                        Item::Record(Node::object(
                            level.into_iter().chain([("message", text.trim_ascii_end())]),
                            arena,
                        )),
                    )
                }
                // What a logger adds after the JSON.
                None => continue,
            });
        }
    }

    fn end_of_line(&mut self) -> usize {
        if self.line_end <= self.at {
            let rest = &self.text.as_bytes()[self.at..];
            self.line_end = self.at + memchr(b'\n', rest).unwrap_or(rest.len());
        }
        self.line_end
    }

    /// The record that begins here, or the damage.
    #[inline(always)]
    fn record<'a>(&mut self, arena: &'a Arena) -> (u64, Item<'a>)
    where
        't: 'a,
    {
        let line = self.line;
        let item = match self.values.value_at(self.at, arena) {
            Ok(record)
                if record.newlines > 0
                    && let Some(tear) = tear(record.value.source()) =>
            {
                self.skip_damage(Some(self.at + tear))
            }
            Ok(record) => {
                let length = record.end - self.at;
                (self.at, self.line) = (record.end, line + record.newlines);
                if length > MAX_RECORD_BYTES { Item::Unreadable(TOO_LONG) } else { Item::Record(record.value) }
            }
            Err(fault) => {
                let damage = self.skip_damage(Some(fault.at));
                if fault.problem == Problem::TooMany { Item::Unreadable(TOO_MANY) } else { damage }
            }
        };
        (line, item)
    }

    /// Moves to the first byte of whatever comes next, and returns it.
    #[inline(always)]
    fn skip_gap(&mut self) -> Option<u8> {
        loop {
            match self.text.as_bytes()[self.at..] {
                [b'\n', b'{', ..] => {
                    (self.at, self.line) = (self.at + 1, self.line + 1);
                    return Some(b'{');
                }
                [b'\n', ..] => (self.at, self.line) = (self.at + 1, self.line + 1),
                [b' ' | b'\t' | b'\r' | 0 | b',', ..] => self.at += 1,
                [bracket @ (b'[' | b']'), ..] => (self.at, self.closed) = (self.at + 1, Some(bracket == b']')),
                [0xef, 0xbb, 0xbf, ..] => self.at += 3,
                [byte, ..] => return Some(byte),
                [] => return None,
            }
        }
    }

    /// Moves past the damage that begins here. `fault` is where it failed, if it began as a record.
    #[cold]
    fn skip_damage(&mut self, fault: Option<usize>) -> Item<'static> {
        let (bytes, start) = (self.text.as_bytes(), self.at);
        let fault_at = fault.unwrap_or(start);
        self.met_the_end |= is_near_end(fault_at, self.text);
        if self.met_the_end && self.purpose == (Purpose::Frame { goes_on: true }) {
            return Item::Unreadable(CUT_SHORT);
        }
        let line_end = self.end_of_line();
        let JsonItems { text, values, framing, .. } = *self;
        let mut damage = Recovery { text, values, framing, start, fault, horizon: start, is_doubtful: false };
        let reach = damage.reach(line_end);
        let end = damage.sound_record(reach).unwrap_or(reach);
        self.horizon = damage.horizon;
        self.met_the_end |= is_near_end(damage.horizon, text) || end == bytes.len();
        if damage.is_doubtful && self.purpose == Purpose::Read {
            framing.trouble.note(self.line, format!(
                "after the damage at line {}, there is no telling which objects are records; mend it, or copy it again",
                self.line
            ));
        }
        self.line += memchr_iter(b'\n', &bytes[start..end]).count() as u64;
        self.at = end;
        Item::Unreadable(match (fault, bytes.get(fault_at)) {
            _ if end - start > MAX_RECORD_BYTES => TOO_LONG,
            (Some(_), _) if fault_at + 1 >= end => CUT_SHORT,
            (_, Some(&BAD_BYTE)) => NOT_UTF8,
            (Some(_), Some(0 | b'\r' | b'\n')) => CUT_SHORT,
            (Some(_), _) if end < reach => CUT_SHORT,
            (Some(_), _) => MALFORMED,
            (None, _) => NOT_AN_OBJECT,
        })
    }
}

/// Where a line that was torn after a colon took the record on the next line for its value, if
/// the end of another torn line then closed it.
fn tear(record: &str) -> Option<usize> {
    let (first, rest) = record.split_once('\n')?;
    (first.trim_ascii_end().ends_with(':') && rest.trim_ascii_start().starts_with('{')).then_some(first.len())
}

/// Whether a line that begins with `byte`, unindented, begins something new.
pub(super) fn opens_a_line(byte: u8) -> bool {
    !matches!(byte, b' ' | b'\t' | b'\r' | b'\n' | b'}' | b']' | b',' | b':')
}

/// Whether a fault at `at` may only be that `text` ends there.
pub(super) fn is_near_end(at: usize, text: &str) -> bool {
    at + r"\ud83d\ude00".len() >= text.len()
}

/// Whether `character` may lie between records.
pub(super) fn is_gap(character: char) -> bool {
    matches!(character, ' ' | '\t' | '\r' | '\n' | '\0' | ',' | '[' | ']' | '\u{feff}')
}
