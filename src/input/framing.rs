//! How the records of one text are laid out, as its head shows.

use std::sync::{Arc, Mutex};

use super::content::Text;
use super::head::Head;
use super::sheet::Header;
use super::{InputOptions, lock};

/// Shared by the framer and the workers of one text.
pub(super) struct Framing {
    pub syntax: Syntax,
    pub head: Arc<Head>,
    pub trouble: Trouble,
}

pub(super) enum Syntax {
    /// Each line stands for itself.
    Lines,
    /// Objects, one after another.
    Json,
    /// Objects in an array, which must close.
    Array,
    /// Rows of cells.
    Sheet(Arc<Header>),
}

impl Framing {
    pub fn new(
        Text { head, header, .. }: &Text,
        options: InputOptions<'_>,
        trouble: &Trouble,
    ) -> anyhow::Result<Arc<Self>> {
        let syntax = match header {
            Some(Ok(header)) => Syntax::Sheet(Arc::clone(header)),
            Some(Err(error)) => anyhow::bail!("{error:#}"),
            None if options.lines => Syntax::Lines,
            None if head.keys.is_empty()
                && let Some(header) = Header::guess(&head.text) =>
            {
                Syntax::Sheet(header.into())
            }
            None if opens_an_array(&head.text) => Syntax::Array,
            None => Syntax::Json,
        };
        Ok(Arc::new(Framing { syntax, head: Arc::clone(head), trouble: trouble.clone() }))
    }

    pub fn is_array(&self) -> bool {
        matches!(self.syntax, Syntax::Array)
    }

    /// The byte by which lines are counted.
    pub fn newline(&self) -> u8 {
        if let Syntax::Sheet(header) = &self.syntax { header.dialect.newline } else { b'\n' }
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
pub(super) struct Trouble(Arc<Mutex<Option<(u64, String)>>>);

impl Trouble {
    /// That of the first line is kept, in whatever order the workers meet them.
    pub fn note(&self, line: u64, trouble: String) {
        let mut kept = lock(&self.0);
        *kept = kept.take().into_iter().chain([(line, trouble)]).min();
    }

    pub fn take(&self) -> Option<String> {
        lock(&self.0).take().map(|(_, trouble)| trouble)
    }
}
