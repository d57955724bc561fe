//! How the records of one text are laid out, as its head shows.

use std::sync::{Arc, Mutex};

use super::head::Head;
use super::{InputOptions, lock};

/// Shared by the framer and the workers of one text.
pub(super) struct Framing {
    pub syntax: Syntax,
    pub head: Arc<Head>,
    pub trouble: Trouble,
}

#[derive(PartialEq)]
pub(super) enum Syntax {
    /// Each line stands for itself.
    Lines,
    /// Objects, one after another.
    Json,
    /// Objects in an array, which must close.
    Array,
}

impl Framing {
    pub fn new(head: &Arc<Head>, options: InputOptions<'_>, trouble: &Trouble) -> Arc<Self> {
        let syntax = match options.lines {
            true => Syntax::Lines,
            false if opens_an_array(&head.text) => Syntax::Array,
            false => Syntax::Json,
        };
        Arc::new(Framing { syntax, head: Arc::clone(head), trouble: trouble.clone() })
    }
}

/// Whether the first object follows a bracket that begins a line. There may be a banner above it.
fn opens_an_array(text: &str) -> bool {
    let before = text[..text.find('{').unwrap_or(text.len())].trim_ascii_end();
    before.strip_suffix('[').is_some_and(|above| {
        above.trim_end_matches([' ', '\t', '\0', '\u{feff}']).chars().next_back().is_none_or(|last| last == '\n')
    })
}

/// Why a log that was read to its last byte may still have lost records.
#[derive(Clone, Default)]
pub(super) struct Trouble(Arc<Mutex<Option<String>>>);

impl Trouble {
    /// Of several the greatest is kept, so that the order in which workers and shards meet them does not matter.
    pub fn note(&self, trouble: String) {
        let mut kept = lock(&self.0);
        *kept = kept.take().max(Some(trouble));
    }

    pub fn take(&self) -> Option<String> {
        lock(&self.0).take()
    }
}
