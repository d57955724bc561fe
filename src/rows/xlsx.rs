//! Rows as a workbook. They wait in a temporary file, so memory stays constant.

use jiff::Timestamp;
use rust_xlsxwriter::{DocProperties, ExcelDateTime, Format, IgnoreError, Workbook, Worksheet, XlsxError};

use super::Row;
use super::column::{RowColumn, RowValue, as_text};
use super::writer::Output;
use crate::text;

/// Beneath its header. Further rows go on to another sheet.
const SHEET_ROWS: u32 = 1_048_575;
/// A cell holds 32,767 UTF-16 units, and a character can take two.
pub const CELL_CHARACTERS: usize = 16_000;
/// Excel rounds a number that has more.
const DIGITS: usize = 15;

/// An empty workbook. Its title marks it as ours.
pub fn workbook(title: &str) -> Result<Workbook, XlsxError> {
    let mut workbook = Workbook::new();
    // With no date of its own, the same content gives the same bytes.
    let created = ExcelDateTime::from_ymd(2000, 1, 1)?;
    workbook.set_properties(&DocProperties::new().set_title(title).set_creation_datetime(&created));
    workbook.set_zip_compression_level(2);
    Ok(workbook)
}

/// A time as Excel counts it, in days. It has none before 1900.
pub fn serial(time: Timestamp) -> Option<f64> {
    ExcelDateTime::from_timestamp(time.as_second()).ok().map(|time| time.to_excel())
}

pub(super) enum SheetCell {
    Empty,
    /// It is only ever written as a string, so it cannot become a formula.
    Text(String),
    Number(f64),
    Time(f64),
}

impl SheetCell {
    /// Line breaks stay, and other control characters are spelt out.
    fn text(text: &str) -> SheetCell {
        let lines: Vec<_> = text.split('\n').map(text::visible).collect();
        if text.is_empty() {
            SheetCell::Empty
        } else {
            SheetCell::Text(text::head(&lines.join("\n"), CELL_CHARACTERS).into())
        }
    }

    /// An integer that Excel would round, such as a long id, stays text.
    fn number(digits: &str) -> SheetCell {
        let is_long = digits.len() > DIGITS && !digits.contains(['.', 'e', 'E']);
        let number = digits.parse().ok().filter(|number: &f64| number.is_finite() && !is_long);
        number.map_or_else(|| SheetCell::text(digits), SheetCell::Number)
    }
}

pub(super) fn push(cells: &mut Vec<SheetCell>, row: &Row<'_>, columns: &[RowColumn]) {
    for column in columns {
        let cell = match column.value(row) {
            RowValue::Text(Some(text)) => SheetCell::text(text),
            RowValue::Count(Some(count)) => SheetCell::Number(count as f64),
            RowValue::Time(Some(time)) => {
                serial(time).map_or_else(|| SheetCell::text(&time.to_string()), SheetCell::Time)
            }
            RowValue::Json(Some(value)) if value.is_number() => SheetCell::number(value.source()),
            RowValue::Json(Some(value)) => SheetCell::text(&as_text(value)),
            RowValue::Text(None) | RowValue::Count(None) | RowValue::Time(None) | RowValue::Json(None) => {
                SheetCell::Empty
            }
            RowValue::Findings => {
                cells.extend(row.flat_findings().iter().map(|text| SheetCell::text(text)));
                continue;
            }
        };
        cells.push(cell);
    }
}

/// The library's errors do not say what was being written.
pub(super) fn failed(error: XlsxError) -> anyhow::Error {
    anyhow::anyhow!("cannot write the .xlsx rows, which wait in {}: {error}", std::env::temp_dir().display())
}

pub(super) struct XlsxWriter {
    output: Output,
    workbook: Workbook,
    names: Vec<String>,
    sheet: Worksheet,
    /// In `sheet`.
    rows: u32,
}

impl XlsxWriter {
    pub fn new(output: Output, columns: &[RowColumn]) -> Result<Self, XlsxError> {
        let mut workbook = workbook("tamis rows")?;
        let names: Vec<_> =
            columns.iter().flat_map(RowColumn::flat_names).map(|name| text::visible(name).into()).collect();
        let sheet = sheet(&mut workbook, &names, 1)?;
        Ok(XlsxWriter { output, workbook, names, sheet, rows: 0 })
    }

    pub fn append(&mut self, cells: &[SheetCell]) -> Result<(), XlsxError> {
        let [text, time] = ["@", "yyyy-mm-dd hh:mm:ss"].map(|style| Format::new().set_num_format(style));
        for row in cells.chunks(self.names.len()) {
            if self.rows == SHEET_ROWS {
                let number = self.workbook.worksheets().len() + 2;
                let next = sheet(&mut self.workbook, &self.names, number)?;
                self.end_sheet(next)?;
            }
            self.rows += 1;
            for (column, cell) in (0..).zip(row) {
                match cell {
                    SheetCell::Empty => continue,
                    SheetCell::Text(words) => self.sheet.write_string_with_format(self.rows, column, words, &text),
                    SheetCell::Number(number) => self.sheet.write_number(self.rows, column, *number),
                    SheetCell::Time(days) => self.sheet.write_number_with_format(self.rows, column, *days, &time),
                }?;
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Output, XlsxError> {
        self.end_sheet(Worksheet::new())?;
        self.workbook.save_to_writer(&mut self.output)?;
        Ok(self.output)
    }

    fn end_sheet(&mut self, next: Worksheet) -> Result<(), XlsxError> {
        let (mut sheet, rows) = (std::mem::replace(&mut self.sheet, next), std::mem::take(&mut self.rows));
        let last = self.names.len() as u16 - 1;
        // Ids are text on purpose.
        sheet.autofilter(0, 0, rows, last)?.ignore_error_range(0, 0, rows, last, IgnoreError::NumberStoredAsText)?;
        self.workbook.push_worksheet(sheet);
        Ok(())
    }
}

/// A sheet with only its header.
fn sheet(workbook: &mut Workbook, names: &[String], number: usize) -> Result<Worksheet, XlsxError> {
    let mut sheet = workbook.new_worksheet_with_constant_memory()?;
    sheet.set_name(if number == 1 { "Rows".into() } else { format!("Rows {number}") })?.set_freeze_panes(1, 0)?;
    for (column, name) in (0..).zip(names) {
        let width = match name.as_str() {
            "message" | "response" => 60,
            "line" | "layer" | "finish" => 10,
            _ => 20,
        };
        sheet.set_column_width(column, width)?.write_string_with_format(0, column, name, &Format::new().set_bold())?;
    }
    Ok(sheet)
}
