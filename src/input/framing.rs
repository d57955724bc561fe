//! How the records of one text are laid out, as its head shows.

use std::sync::{Arc, Mutex};

use anyhow::bail;

use super::container::Runtime;
use super::decoded::DecodedText;
use super::head::Head;
use super::sheet::Header;
use super::{InputOptions, lock, prefix};
use crate::json::{Arena, Node};

/// Shared by the framer and the workers of one text.
pub(super) struct Framing {
    pub kind: TextKind,
    pub head: Arc<Head>,
    pub trouble: Trouble,
}

pub(super) enum TextKind {
    /// Each line stands for itself.
    Lines,
    /// Objects, one after another.
    Json,
    /// Objects in an array, which must close.
    Array,
    /// Objects that follow a logger's prefix, among lines of plain text.
    Prefixed,
    Container(Runtime),
    /// Rows of cells.
    Sheet(Arc<Header>),
}

impl Framing {
    pub fn new(
        DecodedText { head, header, .. }: &DecodedText,
        options: InputOptions<'_>,
        trouble: &Trouble,
    ) -> anyhow::Result<Arc<Self>> {
        let is_json = !head.keys.is_empty();
        let kind = match header {
            Some(Ok(header)) => TextKind::Sheet(Arc::clone(header)),
            Some(Err(error)) => bail!("{error:#}"),
            None if options.is_lines() => TextKind::Lines,
            None if let Some(runtime) = Runtime::of(head) => TextKind::Container(runtime),
            None if !is_json && let Some(header) = Header::guess(&head.text) => TextKind::Sheet(header.into()),
            None if !is_json && prefix::is_usual(&head.text) => TextKind::Prefixed,
            None if opens_an_array(&head.text) => TextKind::Array,
            None if options.records.is_none() && is_by_column(head) => bail!(
                "it is one table that is not saved as records; in pandas, use `to_json(path, orient=\"records\", lines=True)`"
            ),
            None => TextKind::Json,
        };
        Ok(Arc::new(Framing { kind, head: Arc::clone(head), trouble: trouble.clone() }))
    }

    /// For the text that a logger's envelope holds.
    pub fn of_messages(trouble: &Trouble) -> Self {
        Framing { kind: TextKind::Prefixed, head: Arc::default(), trouble: trouble.clone() }
    }

    pub fn is_array(&self) -> bool {
        matches!(self.kind, TextKind::Array)
    }

    /// The byte by which lines are counted.
    pub fn newline(&self) -> u8 {
        if let TextKind::Sheet(header) = &self.kind { header.dialect.newline } else { b'\n' }
    }
}

/// Whether the first object follows a bracket that begins a line. There may be a banner above it.
fn opens_an_array(text: &str) -> bool {
    let before = text[..text.find('{').unwrap_or(text.len())].trim_ascii_end();
    before.strip_suffix('[').is_some_and(|above| {
        above.trim_end_matches([' ', '\t', '\0', '\u{feff}']).chars().next_back().is_none_or(|last| last == '\n')
    })
}

/// Whether the text is a data frame saved by column or by index, in which a whole column would pass for one answer.
fn is_by_column(head: &Head) -> bool {
    let is_number = |key: &str| !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_digit());
    if head.is_large {
        let mut strings = head.text.splitn(5, '"').skip(1);
        let (column, between, row) = (strings.next(), strings.next().unwrap_or_default(), strings.next());
        return column.is_some_and(is_number)
            || between.contains('{') && !between.contains('[') && row.is_some_and(is_number);
    }
    let arena = Arena::new();
    let Some(table) = head.only_value(&arena) else { return false };
    let Some((_, first)) = table.members().next() else { return false };
    fn keys(column: Node<'_>) -> impl Iterator<Item = &str> {
        column.members().map(|(key, _)| key)
    }
    let is_alike = |(_, column): (_, Node<'_>)| column.len() == first.len() && keys(column).eq(keys(first));
    let is_indexed = first.is_object() && (keys(first).all(is_number) || keys(table).all(is_number));
    head.has_keys(&["columns", "data"])
        || !first.is_empty() && table.members().all(is_alike) && (is_indexed || table.len() > 1 && first.len() > 1)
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
