//! Finds the records in a text, however they are laid out, and the sound ones beside damage.
//!
//! A record is a JSON object. Between records may lie white space, NUL padding, byte order marks
//! and the brackets and commas of an array; so JSONL, pretty-printed objects and arrays are one format.

use std::cell::LazyCell;

use memchr::{memchr, memchr_iter};

use super::{Item, MAX_RECORD_BYTES};
use crate::json::{Arena, Problem, Sequence};

pub(super) const TOO_LONG: &str = "the record is over 64 MiB";
pub(super) const NOT_UTF8: &str = "the record is not UTF-8";
const TOO_MANY: &str = "the record has over 9 million keys and values";
const CUT_SHORT: &str = "the record is cut short";
const NOT_AN_OBJECT: &str = "the line is not a JSON object";
const MALFORMED: &str = "the record is not valid JSON";

/// ASCII's "substitute". It stands for each byte that is not UTF-8, and no JSON can hold it.
pub(super) const BAD_BYTE: u8 = 0x1a;

/// A search for the next sound record gives up on a line after so many false starts, to stay linear.
const FALSE_STARTS: usize = 32;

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

pub(super) struct Records<'t> {
    text: &'t str,
    values: Sequence<'t>,
    at: usize,
    line: u64,
    /// The end of the line of the latest damage, so that a line with much damage is searched once.
    line_end: usize,
    /// Some decision so far would perhaps have gone otherwise, had the text gone on.
    met_the_end: bool,
    /// The text is known to go on, so nothing is worth deciding once its end has been met.
    goes_on: bool,
}

impl<'t> Records<'t> {
    pub fn new(text: &'t str, first_line: u64, arena: &'t Arena) -> Self {
        let values = Sequence::new(text, arena);
        Records { text, values, at: 0, line: first_line, line_end: 0, met_the_end: false, goes_on: false }
    }

    /// How much of `text`, which more will follow, can be read now with the same result as later.
    pub fn settled(text: &str) -> usize {
        let marks = Arena::new();
        let mut records = Records { goes_on: true, ..Records::new(text, 0, &marks) };
        let (mut arena, mut settled) = (Arena::new(), 0);
        loop {
            let start = records.at;
            records.skip_gap();
            if start == settled {
                // The indentation of a record tells how far any damage to it reaches.
                let gap = &text.as_bytes()[start..records.at];
                settled += memchr::memrchr(b'\n', gap).map_or(0, |newline| newline + 1);
                settled = settled.max(text.floor_char_boundary(records.at.saturating_sub(1024)));
            }
            arena.reset();
            match records.next(&arena) {
                Some(_) if records.met_the_end => return settled,
                Some((_, Item::Record(_))) => settled = records.at,
                Some(_) => {}
                None => return settled,
            }
        }
    }

    /// The next record or stretch of damage, and the line on which it begins.
    #[inline]
    pub fn next<'a>(&mut self, arena: &'a Arena) -> Option<(u64, Item<'a>)>
    where
        't: 'a,
    {
        let line = match self.skip_gap()? {
            b'{' => self.line,
            _ => return Some((self.line, self.skip_damage(None))),
        };
        let item = match self.values.value_at(self.at, arena) {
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
        Some((line, item))
    }

    /// Moves to the first byte of whatever comes next, and returns it.
    #[inline]
    fn skip_gap(&mut self) -> Option<u8> {
        loop {
            match self.text.as_bytes()[self.at..] {
                [b'\n', ..] => (self.at, self.line) = (self.at + 1, self.line + 1),
                [b' ' | b'\t' | b'\r' | 0 | b',' | b'[' | b']', ..] => self.at += 1,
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
        self.note_fault(fault_at);
        if self.goes_on && self.met_the_end {
            return Item::Unreadable(CUT_SHORT);
        }
        let reach = self.reach();
        let end = self.sound_record(fault_at, reach).unwrap_or(reach);
        self.met_the_end |= end == bytes.len();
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

    /// Where the damage here ends at the latest: after its line, and after the lines that continue
    /// it as they would a pretty-printed record.
    fn reach(&mut self) -> usize {
        let bytes = self.text.as_bytes();
        let is_indent = |byte: &&u8| matches!(byte, b' ' | b'\t');
        let own_indent = bytes[..self.at].iter().rev().take_while(is_indent).count();
        if self.line_end <= self.at {
            self.line_end = memchr(b'\n', &bytes[self.at..]).map_or(bytes.len(), |newline| self.at + newline);
        }
        let mut end = self.line_end;
        while let Some(newline) = memchr(b'\n', &bytes[end..]) {
            end += newline + 1;
            let indent = bytes[end..].iter().take_while(is_indent).count();
            match bytes.get(end + indent) {
                Some(b'{') if indent <= own_indent => return end,
                Some(&first) if indent == 0 && opens_a_line(first) => return end,
                _ => {}
            }
        }
        bytes.len()
    }

    /// The start of the first record that was written after a torn one with no line break between.
    /// An object that is only a part of the damaged record must not pass for one.
    fn sound_record(&mut self, fault_at: usize, reach: usize) -> Option<usize> {
        let (text, start) = (self.text, self.at);
        let (values, torn) = (self.values, Arena::new());
        let torn_keys = LazyCell::new(|| values.keys_before_fault(start, &torn).collect::<Vec<_>>());
        let (mut from, mut false_starts, mut arena) = (start + 1, 0, Arena::new());
        while let Some(found) = memchr(b'{', text.as_bytes().get(from..reach)?) {
            let open = from + found;
            from = open + 1;
            if !text[from..].trim_ascii_start().starts_with('"') {
                continue;
            }
            arena.reset();
            let object = match self.values.value_at(open, &arena) {
                Ok(object) => object,
                Err(_) if false_starts == FALSE_STARTS => return None,
                Err(fault) => {
                    self.note_fault(fault.at);
                    false_starts += 1;
                    continue;
                }
            };
            from = object.end;
            let after = text[from..].trim_start_matches([' ', '\t', '\r', '\0']);
            self.met_the_end |= after.trim_start_matches(|c: char| c == ',' || c.is_ascii_whitespace()).is_empty();
            let is_like_the_torn =
                || !torn_keys.is_empty() && torn_keys.iter().all(|key| object.value.get(key).is_some());
            let stands_alone = || open + 2 >= fault_at && !text[..open].trim_ascii_end().ends_with("\":");
            let is_record = match after.as_bytes() {
                [b'\n', ..] if object.newlines > 0 => is_like_the_torn(),
                [] | [b'\n' | b'{', ..] => is_like_the_torn() || stands_alone(),
                [b',', rest @ ..] => matches!(rest.trim_ascii_start(), [] | [b'{', ..]) && is_like_the_torn(),
                [b']', ..] => is_like_the_torn(),
                _ => false,
            };
            if is_record {
                return Some(open);
            }
        }
        None
    }

    fn note_fault(&mut self, at: usize) {
        self.met_the_end |= is_near_end(at, self.text);
    }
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
