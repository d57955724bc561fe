//! A catalogue in memory: the text of every cell end to end, and an index of the keys.

mod csv;
mod notation;
mod parquet;
mod survey;

use std::borrow::Cow;
use std::fs::File;
use std::hash::BuildHasher;
use std::io::Read;
use std::path::Path;
use std::sync::OnceLock;

use anyhow::{Context, bail, ensure};
use bumpalo::collections::String as ArenaString;
use foldhash::HashMap;
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use unicode_normalization::{UnicodeNormalization, is_nfc};
use xxhash_rust::xxh3::Xxh3;

pub use self::notation::Notation;
use super::budget::{Budget, Problem};
use super::number::Number;
use super::types::Types;
use crate::json::Arena;
use crate::text::{closest, visible};

/// A catalogue that facts look things up in.
pub struct Table {
    columns: Vec<Column>,
    key: usize,
    cells: Cells,
    rows_by_key: HashTable<u32>,
    hasher: RandomState,
    /// The rows whose key is a number that is not spelt canonically, such as `007` or `7.0`.
    /// `None` where several such keys are the same number.
    rows_by_number: OnceLock<HashMap<Box<str>, Option<usize>>>,
}

pub struct Column {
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
    /// A string after an opening quote, with no escapes; or any other value as JSON.
    Typed,
}

/// Row after row.
#[derive(Default)]
struct Cells {
    text: String,
    ends: Vec<u32>,
}

/// What a reader makes of a file.
struct Sheet {
    columns: Vec<Column>,
    key: usize,
    cells: Cells,
    /// The line on which each row begins; empty where a file has only rows.
    lines: Vec<u32>,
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

impl Table {
    /// Reads a CSV or Parquet file.
    pub fn load(path: &Path, key: &str) -> anyhow::Result<Self> {
        let read = || {
            let mut magic = Vec::new();
            File::open(path)?.take(4).read_to_end(&mut magic)?;
            Table::index(match &magic[..] {
                b"PAR1" => parquet::read(path, key)?,
                b"PK\x03\x04" | b"\xd0\xcf\x11\xe0" => bail!("it is a workbook: save the sheet as \"CSV UTF-8\""),
                _ => csv::read(crate::text::read(File::open(path)?).context("save it as \"CSV UTF-8\"")?, key)?,
            })
        };
        read().with_context(|| format!("cannot read the table {}", path.display()))
    }

    fn index(Sheet { columns, key, mut cells, lines }: Sheet) -> anyhow::Result<Self> {
        let rows = u32::try_from(cells.ends.len() / columns.len().max(1))?;
        ensure!(rows > 0, "it has no rows");
        cells.text.shrink_to_fit();
        cells.ends.shrink_to_fit();
        let (hasher, mut rows_by_key) = (RandomState::default(), HashTable::with_capacity(rows as usize));
        let key_of = |row: u32| cells.get(row as usize * columns.len() + key);
        let place =
            |row: u32| lines.get(row as usize).map_or(format!("row {}", row + 1), |line| format!("line {line}"));
        for row in 0..rows {
            let text = key_of(row);
            ensure!(!text.is_empty(), "{} has no `{}`: fill it in or remove the row", place(row), columns[key].name);
            match rows_by_key.entry(
                hasher.hash_one(text),
                |&other| key_of(other) == text,
                |&row| hasher.hash_one(key_of(row)),
            ) {
                Entry::Vacant(slot) => drop(slot.insert(row)),
                Entry::Occupied(first) => {
                    bail!(
                        "the key `{}` is on {} and again on {}: keep one",
                        visible(text),
                        place(*first.get()),
                        place(row)
                    )
                }
            }
        }
        Ok(Table { columns, key, cells, rows_by_key, hasher, rows_by_number: OnceLock::new() })
    }

    /// Covers the content, and not how the file was saved.
    pub fn fingerprint(&self) -> u64 {
        let mut hash = Xxh3::new();
        hash.update(&(self.key as u64).to_le_bytes());
        for column in &self.columns {
            let storage = match column.storage {
                Storage::Cell(notation) => notation as u8,
                Storage::Text => b't',
                Storage::Typed => b'j',
            };
            hash.update(column.name.as_bytes());
            hash.update(&[0xff, storage]);
        }
        hash.update(self.cells.text.as_bytes());
        for ends in self.cells.ends.chunks(4096) {
            hash.update(&ends.iter().flat_map(|end| end.to_le_bytes()).collect::<Vec<_>>());
        }
        hash.digest()
    }

    pub(super) fn rows(&self) -> usize {
        self.rows_by_key.len()
    }

    pub(super) fn columns(&self) -> &[Column] {
        &self.columns
    }

    pub(super) fn column(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column.name == name)
    }

    pub(super) fn key_column(&self) -> &Column {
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
    pub(super) fn find_number(&self, number: Number<'_>, budget: &mut Budget<'_>) -> Result<Option<usize>, Problem> {
        let mut text = ArenaString::new_in(budget.arena);
        number.write_canonical(&mut text, budget)?;
        if let Some(row) = self.find_text(&text).filter(|_| !text.contains('/')) {
            return Ok(Some(row));
        }
        let found = self.rows_by_number.get_or_init(|| self.respelt_keys()).get(text.as_str());
        found.map(|row| row.ok_or(Problem::AmbiguousNumber)).transpose()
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

fn no_key_column(key: &str, names: &[&str]) -> anyhow::Error {
    let mend = match closest(key, names.iter().copied()) {
        Some(name) => format!("did you mean `{name}`?"),
        None if names.is_empty() => "it is empty".into(),
        None => format!("it begins with {}", names[..names.len().min(12)].join(", ")),
    };
    anyhow::anyhow!("it has no column `{key}` to use as the key: {}", visible(&mend))
}
