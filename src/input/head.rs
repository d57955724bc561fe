//! The beginning of a text, from which everything about it is decided.

use std::io::Read;

use super::identity::EDGE_BYTES;
use super::records;
use super::replay::Replay;
use crate::json::{Arena, Node, Sequence};

/// A first value that is longer is a document, and is not held whole.
const LONGEST_HEAD: usize = 1 << 20;

pub(super) struct Head {
    /// 64 KiB, or more if the first value needs it.
    pub text: String,
    /// The text has no more.
    pub is_whole: bool,
    /// Of the object with which the text begins, as far as they can be read.
    pub keys: Vec<String>,
    /// Where that object begins and ends, if it is sound.
    first: Option<(usize, usize)>,
}

impl Head {
    pub fn of(text: &Replay) -> Self {
        let (head, is_unfinished) = Head::read(text, EDGE_BYTES);
        if is_unfinished { Head::read(text, LONGEST_HEAD).0 } else { head }
    }

    /// Also says whether the first value goes on past `length`.
    fn read(text: &Replay, length: usize) -> (Self, bool) {
        let mut bytes = Vec::with_capacity(length);
        // Whoever reads the text meets the error again, and reports it.
        let is_whole = text.reader().take(length as u64).read_to_end(&mut bytes).is_ok_and(|count| count < length);
        let text = records::with_text(&mut bytes, str::to_owned);
        let start = text.len() - text.trim_start_matches(records::is_gap).len();

        let arena = Arena::new();
        let values = Sequence::new(&text, &arena);
        let (keys, first, is_unfinished) = match values.value_at(start, &arena) {
            Ok(first) => (first.value.members().map(|(key, _)| key.into()).collect(), Some((start, first.end)), false),
            Err(fault) => {
                let keys = values.keys_before_fault(start, &arena).map(String::from).collect();
                (keys, None, !is_whole && records::is_near_end(fault.at, &text))
            }
        };
        (Head { text, is_whole, keys, first }, is_unfinished)
    }

    pub fn has_keys(&self, keys: &[&str]) -> bool {
        keys.iter().all(|key| self.keys.iter().any(|own| own == key))
    }

    pub fn first_value<'a>(&'a self, arena: &'a Arena) -> Option<Node<'a>> {
        crate::json::parse_lenient(self.first.map(|(start, end)| &self.text[start..end])?, arena).ok()
    }
}
