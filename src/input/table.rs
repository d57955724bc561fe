//! Reads a whole small table, such as a catalogue that facts look things up in.

use std::path::Path;

use anyhow::bail;

use super::block::{Buffer, Item};
use super::{InputOptions, Opened, Source};
use crate::json::{Arena, Node};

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
    let (mut buffer, mut arena, mut damage) = (Buffer::default(), Arena::new(), None);
    for part in parts {
        for number in 0.. {
            let (mut block, last) = part.fetch(number, &mut buffer);
            block.error.take().map_or(Ok(()), Err)?;
            block.for_each(&mut buffer, &mut arena, |line, item, _| match item {
                _ if damage.is_some() => Ok(()),
                Item::Record(row) => each(line, row),
                Item::Line(reason) | Item::Unreadable(reason) => {
                    damage = Some(format!("row {line}: {reason}"));
                    Ok(())
                }
            })?;
            if last {
                break;
            }
        }
    }
    // The reader's own account says how to mend it.
    match identity().error.or(damage) {
        Some(error) => bail!(error),
        None => Ok(()),
    }
}
