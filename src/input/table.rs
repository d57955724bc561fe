//! Reads a whole small table, such as a catalogue that facts look things up in.

use std::path::Path;

use anyhow::bail;

use super::part::read_in_order;
use super::{InputOptions, Item, Opened, Source};
use crate::json::Node;

/// Shows `each` every row of a CSV, TSV, XLSX, Parquet or JSON file, with its line or row number.
/// A sheet's header is the row that names the `key`. Any damage is an error.
pub fn read_table(
    path: &Path,
    key: &str,
    mut each: impl FnMut(u64, Node<'_>) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let mut source = Source::named(path)?;
    source.key = Some(key.into());
    let Opened { parts, identity } = source.open().into_parts(InputOptions::default());
    let mut damage = None;
    read_in_order::<anyhow::Error>(&parts, usize::MAX, |line, item| match item {
        _ if damage.is_some() => Ok(()),
        Item::Record(row) => each(line, row),
        Item::Line(reason) | Item::Unreadable(reason) => {
            damage = Some(format!("row {line}: {reason}"));
            Ok(())
        }
    })?;
    // The reader's own account says how to mend it.
    match identity().error.or(damage) {
        Some(error) => bail!(error),
        None => Ok(()),
    }
}
