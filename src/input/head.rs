//! The beginning of a text, from which everything about it is decided.

use std::io::Read;
use std::sync::OnceLock;

use twox_hash::XxHash3_64;

use super::identity::EDGE_BYTES;
use super::records;
use super::replay::Replay;
use crate::json::{Arena, Node, Sequence, Step};

/// A first value that is longer is a document, and is not held whole.
const LONGEST_HEAD: usize = 1 << 20;

#[derive(Default)]
pub(super) struct Head {
    /// 64 KiB, or more if the first value needs it.
    pub text: String,
    /// The text has no more.
    pub is_whole: bool,
    /// Of the object with which the text begins, as far as they can be read.
    pub keys: Vec<String>,
    /// That object goes on past the head.
    pub is_large: bool,
    /// Where that object begins and ends, if it is sound.
    first: Option<(usize, usize)>,
    style: OnceLock<RecordStyle>,
}

/// What the first records show of the others. Only damage needs it.
pub(super) struct RecordStyle {
    /// Of a record's opening brace, if records are pretty-printed.
    pub indent: Option<usize>,
    /// The sets of keys that they have, hashed.
    shapes: Vec<u64>,
}

impl RecordStyle {
    fn of(text: &str) -> Self {
        let arena = Arena::new();
        let (values, mut style) = (Sequence::new(text, &arena), RecordStyle { indent: None, shapes: Vec::new() });
        let (mut at, mut indent, mut pretty) = (0, None, 0);
        while at < text.len() {
            let start = text.len() - text[at..].trim_start_matches(records::is_gap).len();
            let own_indent = start - text[..start].trim_end_matches([' ', '\t']).len();
            let is_object = text[start..].starts_with('{');
            // What is deeper than the first object is a part of a damaged record.
            let is_outermost = is_object && own_indent <= *indent.get_or_insert(own_indent) + 1;
            match is_outermost.then(|| values.value_at(start, &arena)) {
                Some(Ok(record)) => {
                    style.shapes.push(shape(record.value));
                    (at, pretty) = (record.end, pretty + usize::from(record.newlines > 0));
                }
                _ => at = text[start..].find('\n').map_or(text.len(), |newline| start + newline + 1),
            }
        }
        style.indent = indent.filter(|_| 2 * pretty > style.shapes.len());
        style.shapes.sort_unstable();
        style
    }

    /// Whether `object` has the very keys of one of the first records.
    pub fn is_usual(&self, object: Node<'_>) -> bool {
        self.shapes.binary_search(&shape(object)).is_ok()
    }
}

fn shape(object: Node<'_>) -> u64 {
    object.members().fold(0, |sum, (key, _)| sum.wrapping_add(XxHash3_64::oneshot(key.as_bytes())))
}

impl Head {
    /// `first` are the first 64 KiB of `text`, if they are at hand.
    pub fn of(text: &Replay, first: Option<&[u8]>) -> Self {
        let read = |length: usize| {
            let mut bytes = Vec::with_capacity(length);
            // Whoever reads the text meets the error again, and reports it.
            let is_whole = text.reader().take(length as u64).read_to_end(&mut bytes).is_ok_and(|count| count < length);
            Head::new(&bytes, is_whole)
        };
        let head = match first {
            Some(bytes) => Head::new(bytes, bytes.len() < EDGE_BYTES),
            None => read(EDGE_BYTES),
        };
        if head.is_large { read(LONGEST_HEAD) } else { head }
    }

    fn new(bytes: &[u8], is_whole: bool) -> Self {
        let mended = |_| records::with_text(&mut bytes.to_vec(), str::to_owned);
        let text = simdutf8::basic::from_utf8(bytes).map_or_else(mended, str::to_owned);
        let start = text.len() - text.trim_start_matches(records::is_gap).len();
        let arena = Arena::new();
        // The first line is mostly enough, and a folder may have many thousands of heads.
        let line = &text[..text[start..].find('\n').map_or(text.len(), |newline| start + newline)];
        let first = Sequence::new(line, &arena).value_at(start, &arena);
        let (keys, first, is_large) = match first.or_else(|_| Sequence::new(&text, &arena).value_at(start, &arena)) {
            Ok(first) => (first.value.members().map(|(key, _)| key.into()).collect(), Some((start, first.end)), false),
            Err(fault) => {
                let keys = Sequence::new(&text, &arena).keys_before_fault(start, &arena).map(String::from).collect();
                (keys, None, !is_whole && records::is_near_end(fault.at, &text))
            }
        };
        Head { text, is_whole, keys, is_large, first, style: OnceLock::new() }
    }

    pub fn style(&self) -> &RecordStyle {
        self.style.get_or_init(|| RecordStyle::of(&self.text))
    }

    pub fn has_keys(&self, keys: &[&str]) -> bool {
        keys.iter().all(|key| self.keys.iter().any(|own| own == key))
    }

    /// The first value, if the text has no other.
    pub fn only_value<'a>(&'a self, arena: &'a Arena) -> Option<Node<'a>> {
        let is_alone = self.first.is_some_and(|(_, end)| self.text[end..].chars().all(records::is_gap));
        (self.is_whole && is_alone).then(|| self.first_value(arena))?
    }

    /// The path to the list in which the head of a large document ends.
    pub fn list(&self) -> Option<String> {
        let arena = Arena::new();
        let fault = crate::json::parse_lenient(self.text.trim_start_matches(records::is_gap), &arena).err()?;
        let mut path = String::new();
        for step in fault.path {
            let Step::Key(key) = step else { return Some(format!("{}[*]", path.trim_start_matches('.'))) };
            crate::path::push_key(&mut path, key);
        }
        None
    }

    pub fn first_value<'a>(&'a self, arena: &'a Arena) -> Option<Node<'a>> {
        crate::json::parse_lenient(self.first.map(|(start, end)| &self.text[start..end])?, arena).ok()
    }
}
