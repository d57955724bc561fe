//! A catalogue in memory: the text of every cell end to end, and an index of the keys.

mod build;
mod notation;
mod survey;

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::hash::Hasher;
use std::sync::OnceLock;

use anyhow::Context;
use bumpalo::collections::String as ArenaString;
use foldhash::HashMap;
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use twox_hash::XxHash3_64;
use unicode_normalization::{UnicodeNormalization, is_nfc};

pub use self::build::TableBuilder;
pub use self::notation::Notation;
use super::budget::{Budget, Undecidable};
use super::number::Number;
use super::types::Types;
use crate::json::{Arena, same_name};

/// A catalogue that facts look things up in.
pub struct LookupTable {
    columns: Vec<LookupColumn>,
    key: usize,
    cells: Cells,
    rows_by_key: HashTable<u32>,
    hasher: RandomState,
    /// The rows whose key is a number that is not spelt canonically, such as `007` or `7.0`.
    /// `None` where several such keys are the same number.
    rows_by_number: OnceLock<HashMap<Box<str>, Option<usize>>>,
}

pub struct LookupColumn {
    pub name: String,
    pub types: Types,
    pub doubts: Doubts,
    pub storage: Storage,
}

/// Why a column cannot be read as numbers, or as dates, without guessing.
#[derive(Default)]
pub struct Doubts {
    pub number: Option<String>,
    pub date: Option<String>,
}

#[derive(Clone, Copy, Debug)]
pub enum Storage {
    Cell(Notation),
    /// A key that is a string.
    Text,
    /// A string after an opening quote, with no escapes; or any other value as JSON, or nothing for null.
    Typed,
}

/// Row after row.
#[derive(Default)]
struct Cells {
    text: String,
    ends: Vec<u32>,
}

impl Cells {
    /// Ends the cell whose text has been appended.
    fn close(&mut self) -> anyhow::Result<()> {
        self.ends.push(u32::try_from(self.text.len()).ok().context("it holds more than 4 GiB of text")?);
        Ok(())
    }

    fn get(&self, at: usize) -> &str {
        let start = at.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.text[start as usize..self.ends[at] as usize]
    }
}

impl LookupTable {
    /// A table whose rows are yet to be indexed.
    fn new(columns: Vec<LookupColumn>, key: usize, cells: Cells) -> Self {
        let rows_by_key = HashTable::with_capacity(cells.ends.len() / columns.len());
        LookupTable {
            columns,
            key,
            cells,
            rows_by_key,
            hasher: RandomState::default(),
            rows_by_number: OnceLock::new(),
        }
    }

    /// Makes `row` found by its key, or gives the earlier row that has the same.
    fn index(&mut self, row: usize) -> Option<usize> {
        let earlier = self.find_text(self.cell(row, self.key));
        let hash = |&row: &u32| self.hasher.hash_one(self.cells.get(row as usize * self.columns.len() + self.key));
        self.rows_by_key.insert_unique(hash(&(row as u32)), row as u32, hash);
        earlier
    }

    /// Covers the content, and not how the file was saved.
    pub fn fingerprint(&self) -> u64 {
        let mut hash = XxHash3_64::new();
        hash.write(&(self.key as u64).to_le_bytes());
        for column in &self.columns {
            let storage = match column.storage {
                Storage::Cell(notation) => notation as u8,
                Storage::Text => b't',
                Storage::Typed => b'j',
            };
            hash.write(column.name.as_bytes());
            hash.write(&[0xff, storage]);
        }
        hash.write(self.cells.text.as_bytes());
        for ends in self.cells.ends.chunks(4096) {
            hash.write(&ends.iter().flat_map(|end| end.to_le_bytes()).collect::<Vec<_>>());
        }
        hash.finish()
    }

    pub(super) fn rows(&self) -> usize {
        self.rows_by_key.len()
    }

    pub(super) fn columns(&self) -> &[LookupColumn] {
        &self.columns
    }

    pub(super) fn column(&self, name: &str) -> Option<usize> {
        position(&self.columns, name)
    }

    pub(super) fn key_column(&self) -> &LookupColumn {
        &self.columns[self.key]
    }

    pub(super) fn key(&self) -> usize {
        self.key
    }

    /// The row whose key is this text.
    pub(super) fn find(&self, key: &str) -> Option<usize> {
        let is_tidied = matches!(self.key_column().storage, Storage::Cell(_));
        self.find_text(key).or_else(|| is_tidied.then(|| self.find_text(&tidy(key)))?)
    }

    /// The row whose key is this number, however it is spelt.
    pub(super) fn find_number(
        &self,
        number: Number<'_>,
        budget: &mut Budget<'_>,
    ) -> Result<Option<usize>, Undecidable> {
        let mut text = ArenaString::new_in(budget.arena);
        number.write_canonical(&mut text, budget)?;
        if let Some(row) = self.find_text(&text).filter(|_| !text.contains('/')) {
            return Ok(Some(row));
        }
        let found = self.rows_by_number.get_or_init(|| self.respelt_keys()).get(text.as_str());
        found.map(|row| row.ok_or(Undecidable::AmbiguousNumber)).transpose()
    }

    fn find_text(&self, key: &str) -> Option<usize> {
        let found = self.rows_by_key.find(self.hasher.hash_one(key), |&row| self.cell(row as usize, self.key) == key);
        found.map(|&row| row as usize)
    }

    fn respelt_keys(&self) -> HashMap<Box<str>, Option<usize>> {
        let (mut rows, mut arena, mut canonical) = (HashMap::default(), Arena::new(), String::new());
        for row in 0..self.rows() {
            arena.reset();
            canonical.clear();
            let budget = &mut Budget::new(&arena);
            let key = self.cell(row, self.key);
            let number = match self.key_column().storage {
                Storage::Cell(notation) => notation.read(key, budget).ok(),
                Storage::Typed => Number::parse(key),
                Storage::Text => None,
            };
            if number.is_some_and(|number| number.write_canonical(&mut canonical, budget).is_ok()) && canonical != key {
                rows.entry(canonical.as_str().into()).and_modify(|found| *found = None).or_insert(Some(row));
            }
        }
        rows
    }

    pub(super) fn cell(&self, row: usize, column: usize) -> &str {
        self.cells.get(row * self.columns.len() + column)
    }
}

/// `text` without the differences that a spreadsheet does not show: accents as characters of their
/// own, as macOS may write them, and no-break spaces. Cells are kept so.
pub(super) fn tidy(text: &str) -> Cow<'_, str> {
    const NO_BREAK: [char; 2] = ['\u{a0}', '\u{202f}'];
    if text.is_ascii() || is_nfc(text) && !text.contains(NO_BREAK) {
        return Cow::Borrowed(text);
    }
    text.nfc().map(|c| if NO_BREAK.contains(&c) { ' ' } else { c }).collect()
}

/// The column of this name, or else of the same name in another letter case.
fn position(columns: &[LookupColumn], name: &str) -> Option<usize> {
    let exact = columns.iter().position(|column| column.name == name);
    exact.or_else(|| columns.iter().position(|column| same_name(&column.name, name)))
}
