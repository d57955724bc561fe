//! Tables in Parquet, whose values keep their types.

use std::path::Path;

use anyhow::{anyhow, bail};

use super::{Cells, Column, Doubts, Sheet, Storage, no_key_column};
use crate::check::rules::types::{Type, Types};
use crate::input::{Buffer, Item, Reading, discover};
use crate::json::{Arena, Node, write_compact};

pub fn read(path: &Path, key: &str) -> anyhow::Result<Sheet> {
    let reading = Reading {
        block_bytes: 1 << 20,
        lines: false,
        needs: &|_, _| true,
        other_columns: false,
        is_our_output: |_| false,
    };
    let mut sheet = Sheet { columns: Vec::new(), key: 0, cells: Cells::default(), lines: Vec::new() };
    let (mut buffer, mut arena) = (Buffer::default(), Arena::new());
    for source in discover(&[path.to_owned()], &[])?.sources {
        let opened = source.lanes(reading);
        for lane in &opened.lanes {
            for number in 0.. {
                let (mut block, last) = lane.fetch(number, &mut buffer);
                block.error.take().map_or(Ok(()), Err)?;
                block.for_each(&mut buffer, &mut arena, |row, item, _| match item {
                    Item::Record(record) => push(&mut sheet, record, key),
                    Item::Line(reason) | Item::Unreadable(reason) => Err(anyhow!("row {row}: {reason}")),
                })?;
                if last {
                    break;
                }
            }
        }
        if let Some(error) = (opened.identity)().and_then(|identity| identity.error) {
            bail!(error);
        }
    }
    Ok(sheet)
}

fn push(sheet: &mut Sheet, record: Node<'_>, key: &str) -> anyhow::Result<()> {
    if sheet.columns.is_empty() {
        let names: Vec<&str> = record.members().map(|(name, _)| name).collect();
        sheet.key = names.iter().position(|&name| name == key).ok_or_else(|| no_key_column(key, &names))?;
        let column = |(name, value): (&str, Node<'_>)| {
            let storage = if name == key && value.is_string() { Storage::Text } else { Storage::Typed };
            Column { name: name.into(), types: Types::NULL, doubts: Doubts::default(), storage }
        };
        sheet.columns = record.members().map(column).collect();
    }
    for (column, (name, value)) in sheet.columns.iter_mut().zip(record.members()) {
        let text = &mut sheet.cells.text;
        match (value.as_str(), column.storage) {
            (Some(string), Storage::Text) => text.push_str(&string),
            (Some(string), _) => text.extend(["\"", &string]),
            (None, _) if value.is_null() && name == key => {}
            (None, _) => write_compact(text, value)?,
        }
        sheet.cells.close()?;
        column.types = column.types | Type::from(value.kind()).into();
    }
    Ok(())
}
