//! A table as a worksheet. Text is only ever written as a string, so none can become a formula.

use rust_xlsxwriter::{
    ConditionalFormatDataBar, ConditionalFormatType, Format, FormatAlign, FormatUnderline, IgnoreError, Note,
    Worksheet, XlsxError,
};
use unicode_width::UnicodeWidthStr;

use super::{BAD, INK};
use crate::analysis::words;
use crate::report::tables::{Cell, Column, Table, shown};
use crate::rows::xlsx::{CELL_CHARACTERS, serial};
use crate::tally::Excerpt;

pub const COUNT: &str = "#,##0";
pub const TIME: &str = "yyyy-mm-dd hh:mm";

const MAX_WIDTH: usize = 70;

/// A format under which none of `rates` reads as none or as all unless it is.
pub fn percent(rates: impl IntoIterator<Item = f64>) -> &'static str {
    match rates.into_iter().map(|rate| rate.min(1.0 - rate)).filter(|&gap| gap > 1e-12).fold(1.0, f64::min) {
        0.0005.. => "0.0%",
        0.00005.. => "0.00%",
        _ => "0.0000%",
    }
}

/// A sentence with quotation marks in place of its backticks.
pub fn with_quotation_marks(sentence: &str) -> String {
    words::parts(sentence).map(|(part, is_quoted)| if is_quoted { format!("“{part}”") } else { part.into() }).collect()
}

pub fn of(table: &Table<'_>) -> Result<Worksheet, XlsxError> {
    let mut sheet = Worksheet::new();
    sheet.set_name(table.title)?.set_landscape().set_print_fit_to_pages(1, 0).set_repeat_rows(0, 0)?;
    let mut next = 0;
    for column in &table.columns {
        write_column(&mut sheet, next, column)?;
        next += 1;
        for end in notes(column) {
            write_column(&mut sheet, next, &end)?;
            next += 1;
        }
    }
    // LibreOffice does not fit rows to wrapped text when it opens a file.
    for row in 0..table.rows {
        let texts = table.columns.iter().filter(|column| !column.is_numeric()).map(|column| column.cells[row].words());
        if let lines @ 2.. = texts.map(|text| shown(&text, 1000).width().div_ceil(MAX_WIDTH - 8)).max().unwrap_or(1) {
            sheet.set_row_height(row as u32 + 1, lines as u32 * 14 + 4)?;
        }
    }
    sheet.set_row_height(0, 22)?.set_freeze_panes(1, 0)?.autofilter(0, 0, table.rows as u32, next - 1)?;
    // Ids are text on purpose.
    sheet.ignore_error_range(1, 0, table.rows as u32, next - 1, IgnoreError::NumberStoredAsText)?;
    if let Some(cap) = &table.cap {
        // In the frozen row, where it is in view wherever the reader is.
        let format = Format::new().set_bold().set_font_color(BAD).set_align(FormatAlign::VerticalCenter);
        sheet.write_string_with_format(0, next + 1, cap, &format)?.set_column_width(next, 2)?;
    }
    Ok(sheet)
}

/// The intervals or the counts that go with a column's figures, as columns of their own.
fn notes(column: &Column<'_>) -> Vec<Column<'static>> {
    let parts = |cell: &Cell<'_>| match *cell {
        Cell::Rate(rate) => Some((["Low", "High"], [rate.low, rate.high].map(Cell::Percent))),
        Cell::Difference(range) => Some((["Low", "High"], [range.low, range.high].map(Cell::Points))),
        Cell::Fraction(_, counts) => Some((["Failed", "Of"], counts.map(Cell::Count))),
        _ => None,
    };
    let cells =
        |nth: usize| column.cells.iter().map(|cell| parts(cell).map(|parts| parts.1[nth].clone()).into()).collect();
    let meaning = |name| {
        matches!(name, "Low" | "High").then_some("Low and high: the ends of the interval, which allows for chance.")
    };
    let names = parts(column.sample()).into_iter().flat_map(|parts| parts.0);
    names
        .enumerate()
        .map(|(nth, name)| Column { name: name.into(), cells: cells(nth), meaning: meaning(name) })
        .collect()
}

fn write_column(sheet: &mut Worksheet, at: u16, column: &Column<'_>) -> Result<(), XlsxError> {
    // The indent on the right keeps the name clear of the filter's button.
    let (side, indent) = if column.is_numeric() { (FormatAlign::Right, 2) } else { (FormatAlign::Left, 1) };
    let format = Format::new().set_align(FormatAlign::VerticalCenter).set_align(side).set_indent(indent);
    let header = format.clone().set_bold().set_font_color(0xffffff).set_background_color(INK);
    let name = shown(&column.name, 200);
    sheet.write_string_with_format(0, at, &name, &header)?;
    if let Some(meaning) = column.meaning {
        let note = Note::new(with_quotation_marks(meaning)).set_author("tamis").add_author_prefix(false);
        sheet.insert_note(0, at, &note.set_width(320).set_height(110))?;
    }

    let sample = column.sample();
    let drawn = matches!(sample, Cell::Bar(_) | Cell::Rate(_));
    let widest = column.cells.iter().take(500).map(|cell| shown(&cell.words(), MAX_WIDTH).width()).max().unwrap_or(0);
    let weekday = if matches!(sample, Cell::Day(_)) { 5 } else { 0 };
    let width = (widest + weekday + 4).max(name.width() + 5).clamp(if drawn { 22 } else { 10 }, MAX_WIDTH);
    sheet.set_column_width(at, width as f64)?;

    let percent = percent(column.cells.iter().filter_map(Cell::number).map(f64::abs));
    let format = match sample {
        Cell::Count(_) => format.set_num_format(COUNT),
        Cell::Probability(_) => format.set_num_format("[<0.001]0.0E+00;0.000"),
        Cell::Percent(_) | Cell::Bar(_) | Cell::Fraction(..) | Cell::Rate(_) => format.set_num_format(percent),
        Cell::Points(_) | Cell::Difference(_) => format.set_num_format(format!("+{percent};-{percent};{percent}")),
        Cell::Day(_) => format.set_num_format("ddd yyyy-mm-dd"),
        Cell::Amount(_) => {
            let decimals = column.cells.iter().filter_map(Cell::number).map(words::amount_decimals).max().unwrap_or(0);
            format.set_num_format(format!("{COUNT}.{}", "0".repeat(decimals.min(8))).trim_end_matches('.'))
        }
        Cell::Time(_) => format.set_num_format(TIME),
        // With this format a cell stays text even when someone edits it.
        _ if width == MAX_WIDTH => format.set_num_format("@").set_text_wrap(),
        _ => format.set_num_format("@"),
    };
    for (row, cell) in (1..).zip(&column.cells) {
        write_cell(sheet, row, at, cell, &format)?;
    }
    if drawn {
        let bar = ConditionalFormatDataBar::new().set_solid_fill(true).set_border_off(true).set_fill_color(0xa9d3e8);
        let bar = bar.set_minimum(ConditionalFormatType::Number, 0);
        let bar = if column.name == "Share" { bar } else { bar.set_maximum(ConditionalFormatType::Number, 1) };
        sheet.add_conditional_format(1, at, column.cells.len() as u32, at, &bar)?;
    }
    Ok(())
}

pub fn write_cell(sheet: &mut Worksheet, row: u32, at: u16, cell: &Cell<'_>, format: &Format) -> Result<(), XlsxError> {
    let date = if let Cell::Time(time) | Cell::Day(time) = cell { serial(*time) } else { None };
    match (cell, cell.number(), date) {
        (Cell::Empty, ..) => return Ok(()),
        (Cell::Excerpt(excerpt), ..) if !excerpt.marked.is_empty() => {
            return write_marked(sheet, row, at, excerpt, format);
        }
        (_, Some(number), _) | (_, _, Some(number)) => sheet.write_number_with_format(row, at, number, format),
        (Cell::Text(text), ..) => {
            sheet.write_string_with_format(row, at, with_quotation_marks(&shown(text, CELL_CHARACTERS)), format)
        }
        _ => sheet.write_string_with_format(row, at, shown(&cell.words(), CELL_CHARACTERS), format),
    }
    .map(drop)
}

fn write_marked(sheet: &mut Worksheet, row: u32, at: u16, excerpt: &Excerpt, format: &Format) -> Result<(), XlsxError> {
    let (plain, mark) =
        (Format::new(), Format::new().set_bold().set_font_color(BAD).set_underline(FormatUnderline::Single));
    let parts = [(&plain, &excerpt.before), (&mark, &excerpt.marked), (&plain, &excerpt.after)];
    let parts = parts.map(|(font, text)| (font, shown(text, CELL_CHARACTERS / 3)));
    let parts: Vec<_> =
        parts.iter().filter(|(_, text)| !text.is_empty()).map(|(font, text)| (*font, &**text)).collect();
    sheet.write_rich_string_with_format(row, at, &parts, format).map(drop)
}
