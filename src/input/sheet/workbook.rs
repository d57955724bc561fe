//! Turns one sheet of an XLSX workbook into text that reads as CSV does, with one line for each row.

use std::fmt::Write;
use std::io::Cursor;

use anyhow::{Context, anyhow, bail};
use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};

use super::Header;
use super::dialect::Dialect;
use crate::text::visible;

/// ASCII's own separators of units and of records, so that a line break in a cell is not counted as a row.
pub(in crate::input) const DIALECT: Dialect = Dialect { delimiter: 0x1f, newline: 0x1e };

pub(in crate::input) struct Workbook<'b>(Xlsx<Cursor<&'b [u8]>>);

impl<'b> Workbook<'b> {
    pub fn open(bytes: &'b [u8]) -> anyhow::Result<Self> {
        let refusal =
            |_| anyhow!("it is a zip archive, or a workbook that is damaged or no XLSX; unpack it, or save it as XLSX");
        Xlsx::new(Cursor::new(bytes)).map(Workbook).map_err(refusal)
    }

    pub fn title(&mut self) -> Option<String> {
        self.0.workbook_properties().ok()?.title
    }

    /// The sheet of this name or, with none, the only one that has the expected header. In a table that names the `key`.
    pub fn sheet(&mut self, name: Option<&str>, key: Option<&str>) -> anyhow::Result<(String, Header)> {
        let all: Vec<_> =
            self.0.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet).cloned().collect();
        let list = |names: Vec<&str>| visible(&names.join("`, `")).into_owned();
        let mut sheets = Vec::new();
        for sheet in &all {
            if name
                .map_or(sheet.visible == SheetVisible::Visible, |name| name.to_lowercase() == sheet.name.to_lowercase())
            {
                let text = self
                    .text(&sheet.name)
                    .with_context(|| format!("its sheet `{}` is damaged", visible(&sheet.name)))?;
                sheets.extend(Header::best(&text, DIALECT, key).map(|header| (&*sheet.name, text, header)));
            }
        }
        if sheets.iter().any(|(.., header)| header.is_expected) {
            sheets.retain(|(.., header)| header.is_expected);
        }
        if sheets.len() > 1 {
            let names = list(sheets.iter().map(|(name, ..)| *name).collect());
            bail!("it has the sheets `{names}`: choose one by adding `#{}` to the file's name", visible(sheets[0].0));
        }
        match (sheets.pop(), name) {
            (Some((_, text, header)), _) => Ok((text, header.checked()?)),
            (None, Some(name)) => {
                let names = list(all.iter().map(|sheet| &*sheet.name).collect());
                bail!("it has no rows in a sheet `{}`; its sheets are `{names}`", visible(name))
            }
            (None, None) => bail!("it has no sheet with a header: name the columns in the first row"),
        }
    }

    fn text(&mut self, sheet: &str) -> anyhow::Result<String> {
        let (mut text, mut cells) = (String::new(), self.0.worksheet_cells_reader(sheet)?);
        let (mut row, mut column) = (0, 0);
        while let Some(cell) = cells.next_cell()? {
            let (own_row, own_column) = cell.get_position();
            if *cell.get_value() == DataRef::Empty {
                continue;
            }
            anyhow::ensure!(text.is_empty() || (own_row, own_column) > (row, column), "its cells are out of order");
            anyhow::ensure!(own_row < 1 << 20 && own_column < 1 << 14, "a cell lies outside it");
            for _ in row..own_row {
                text.push(DIALECT.newline.into());
                column = 0;
            }
            text.extend((column..own_column).map(|_| char::from(DIALECT.delimiter)));
            (row, column) = (own_row, own_column);
            write_cell(&mut text, cell.get_value())?;
        }
        Ok(text)
    }
}

fn write_cell(text: &mut String, value: &DataRef<'_>) -> std::fmt::Result {
    let mut quoted = |value: &str| write!(text, "\"{}\"", value.replace('"', "\"\""));
    match value {
        DataRef::Empty => Ok(()),
        DataRef::SharedString(value) => quoted(value),
        DataRef::String(value) | DataRef::DateTimeIso(value) | DataRef::DurationIso(value) => quoted(value),
        DataRef::Bool(value) => write!(text, "{value}"),
        DataRef::Int(value) => write!(text, "{value}"),
        // A spreadsheet shows 15 digits, and so 0.3 for the sum of 0.1 and 0.2.
        DataRef::Float(value) if value.fract() != 0.0 => {
            write!(text, "{}", format!("{value:.14e}").parse().unwrap_or(*value))
        }
        DataRef::Float(value) => write!(text, "{value}"),
        DataRef::DateTime(value) if value.is_duration() => write!(text, "{}", value.as_f64()),
        DataRef::DateTime(value) => match value.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, 0) => write!(text, "{year:04}-{month:02}-{day:02}"),
            (year, month, day, hour, minute, second, milli) => {
                write!(text, "{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}")?;
                if milli > 0 { write!(text, ".{milli:03}Z") } else { text.write_char('Z') }
            }
        },
        DataRef::Error(error) => write!(text, "{error}"),
    }
}
