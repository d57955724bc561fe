//! Finds where damage in a JSON text ends, and the next sound record begins.
//!
//! Two mistakes are possible: to lose a sound record, and to take a part of the damaged one for a
//! record. Where the text cannot tell which objects are records, the log is marked incomplete.

use std::cell::LazyCell;

use memchr::memchr;

use super::framing::Framing;
use super::records::{is_gap, opens_a_line};
use crate::json::{Arena, Sequence};

/// After so many objects that do not close, the search jumps to their fault, to stay linear.
const FALSE_STARTS: usize = 32;

/// One stretch of damage.
pub(super) struct Recovery<'t> {
    pub text: &'t str,
    pub values: Sequence<'t>,
    pub framing: &'t Framing,
    pub start: usize,
    /// Where it failed to parse, if it begins as a record.
    pub fault: Option<usize>,
    /// How far the text was looked at.
    pub horizon: usize,
    /// An object was passed over that may be a record.
    pub is_doubtful: bool,
}

impl<'t> Recovery<'t> {
    /// Where it ends at the latest: after its line, which ends at `line_end`, or after the rest of a pretty-printed record.
    pub fn reach(&self, line_end: usize) -> usize {
        let bytes = self.text.as_bytes();
        let is_pretty = self.fault.is_some() && bytes[self.start + 1..line_end].trim_ascii_start().is_empty();
        let record_indent = match (self.framing.head.style().indent, self.fault) {
            (None, _) if !is_pretty => return bytes.len().min(line_end + 1),
            (Some(usual), None) => usual,
            (usual, _) => self.indent(self.start).max(usual.unwrap_or(0)),
        };
        let mut end = line_end;
        while let Some(newline) = memchr(b'\n', &bytes[end..]) {
            end += newline + 1;
            let indent = bytes[end..].iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
            match bytes.get(end + indent) {
                Some(b'{') if indent <= record_indent => return end,
                Some(b']') if indent == 0 && self.framing.is_array() => return end,
                Some(&first) if indent == 0 && opens_a_line(first) => return end,
                _ => {}
            }
        }
        bytes.len()
    }

    /// The start of the first record that lies inside the damage's reach, such as one that was
    /// written after a torn one with no line break between.
    pub fn sound_record(&mut self, reach: usize) -> Option<usize> {
        let (text, values, start, torn) = (self.text, self.values, self.start, Arena::new());
        let torn_keys = LazyCell::new(|| values.keys_before_fault(start, &torn).collect::<Vec<_>>());
        let (mut from, mut false_starts, mut arena) = (start + 1, 0, Arena::new());
        // The end of the last object passed over, if it may be a record. The next one in its list may show that it is none.
        let mut suspect = None;
        let found = loop {
            let Some(found) = text.as_bytes().get(from..reach).and_then(|rest| memchr(b'{', rest)) else { break None };
            let open = from + found;
            from = open + 1;
            self.look_past(from);
            if !text[from..].trim_ascii_start().starts_with('"') {
                continue;
            }
            arena.reset();
            let object = match values.value_at(open, &arena) {
                Ok(object) => object,
                Err(fault) => {
                    self.horizon = self.horizon.max(fault.at);
                    false_starts += 1;
                    if false_starts % FALSE_STARTS == 0 {
                        from += last_objects(&text.as_bytes()[from..fault.at.clamp(from, reach)]);
                    }
                    continue;
                }
            };
            from = object.end;
            self.look_past(from);
            let is_like_the_torn = !torn_keys.is_empty() && torn_keys.iter().all(|key| object.value.get(key).is_some());
            let setting = self.setting(open, from);
            if self.framing.head.style().is_usual(object.value) || setting.is_record(is_like_the_torn, object.newlines)
            {
                break Some(open);
            }
            self.is_doubtful |= suspect.is_some_and(|end| text[end..open].trim_ascii() != ",");
            suspect = setting.may_be_record(self.framing.is_array()).then_some(from);
        };
        self.is_doubtful |= suspect.is_some();
        found
    }

    fn look_past(&mut self, at: usize) {
        self.horizon = self.horizon.max(self.text.len() - self.text[at..].trim_start_matches(is_gap).len());
    }

    fn setting(&self, open: usize, end: usize) -> Setting<'t> {
        let (bytes, indent) = (self.text.as_bytes(), self.indent(open));
        let starts_a_line = bytes[..open - indent].ends_with(b"\n");
        let is_before_fault = self.fault.is_some_and(|fault| open + 2 < fault);
        let key = bytes[self.start..open].trim_ascii_end().strip_suffix(b":");
        Setting {
            starts_a_line,
            is_before_fault,
            is_inside_the_torn: starts_a_line && is_before_fault && indent > self.indent(self.start),
            follows_a_key: key.is_some_and(|key| key.trim_ascii_end().ends_with(b"\"")),
            after: self.text[end..].trim_start_matches([' ', '\t', '\r', '\0']).as_bytes(),
        }
    }

    fn indent(&self, at: usize) -> usize {
        self.text.as_bytes()[..at].iter().rev().take_while(|byte| matches!(byte, b' ' | b'\t')).count()
    }
}

/// What surrounds a sound object inside damage.
struct Setting<'t> {
    starts_a_line: bool,
    is_before_fault: bool,
    /// It is indented as a part of the damaged record.
    is_inside_the_torn: bool,
    follows_a_key: bool,
    after: &'t [u8],
}

impl Setting<'_> {
    fn is_record(&self, is_like_the_torn: bool, newlines: u64) -> bool {
        let is_in_a_container = matches!(self.after.trim_ascii_start(), [b',' | b']' | b'}', ..]);
        if self.starts_a_line && !self.is_inside_the_torn && !is_in_a_container {
            return true;
        }
        match self.after {
            [b'\n', ..] if newlines > 0 || is_in_a_container => is_like_the_torn,
            [] | [b'\n' | b'{', ..] => is_like_the_torn || !self.is_before_fault && !self.follows_a_key,
            [b',', rest @ ..] => matches!(rest.trim_ascii_start(), [] | [b'{', ..]) && is_like_the_torn,
            [b']', ..] => is_like_the_torn,
            _ => false,
        }
    }

    /// Whether it may be an element of the log's own array, and not of a list in a record.
    fn may_be_record(&self, log_is_an_array: bool) -> bool {
        let fits = match self.after.trim_ascii_start() {
            [b']', rest @ ..] => !matches!(rest.trim_ascii_start(), [b',' | b']' | b'}', ..]),
            [b',', rest @ ..] => rest.trim_ascii_start().starts_with(b"{") || !self.follows_a_key,
            [b'}', ..] => false,
            _ => !self.follows_a_key,
        };
        fits && (log_is_an_array || self.starts_a_line) && !self.is_inside_the_torn
    }
}

/// Where the objects with which `bytes` end begin or, if they end with none, their last brace.
fn last_objects(bytes: &[u8]) -> usize {
    let (mut start, mut depth, mut in_string) = (None, 0, false);
    for (at, &byte) in bytes.iter().enumerate().rev() {
        match byte {
            b'}' if !in_string => depth += 1,
            _ if depth == 0 && byte.is_ascii_whitespace() => {}
            _ if depth == 0 => break,
            b'"' => in_string ^= bytes[..at].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 0,
            b'{' if !in_string => {
                depth -= 1;
                start = if depth == 0 { Some(at) } else { start };
            }
            _ => {}
        }
    }
    start.or_else(|| memchr::memrchr(b'{', bytes)).unwrap_or(bytes.len())
}
