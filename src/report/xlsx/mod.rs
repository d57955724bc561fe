//! A workbook: a summary with charts, then a sheet for each table.

mod charts;
mod sheet;

use rust_xlsxwriter::{DocProperties, ExcelDateTime, Format, FormatAlign, Workbook, Worksheet, XlsxError};

use super::tables::{self, Medium, Room, shown};
use crate::analysis::Report;

const INK: u32 = 0x1c2430;
const MUTED: u32 = 0x5d6878;
const GOOD: u32 = 0x14907a;
const BAD: u32 = 0xc5304f;

/// Enough for every group and period.
const ROOM: Room = Room { medium: Medium::Sheet, rows: 10_000 };

pub fn render(report: &Report) -> Result<Vec<u8>, XlsxError> {
    let mut tables = Vec::from_iter(tables::candidates(&report.comparisons, ROOM));
    tables.extend(tables::of_comparisons(report, &report.comparisons, ROOM));
    tables.extend(tables::of_audit(report, ROOM, true));
    let (charts, chart_data) = charts::draw(report)?;

    let mut workbook = Workbook::new();
    // With no date of its own, the same report gives the same bytes.
    let created = ExcelDateTime::from_ymd(2000, 1, 1)?;
    workbook.set_properties(&DocProperties::new().set_title("tamis report").set_creation_datetime(&created));
    workbook.set_zip_compression_level(2);
    let (mut summary, rows) = summary(report)?;
    for (index, chart) in (0..).zip(&charts) {
        let (x, y) = (index % 2 * (charts::WIDTH + 12), index / 2 * (charts::HEIGHT + 12));
        summary.insert_chart_with_offset(rows + 1, 1, chart, x, y)?;
    }
    workbook.push_worksheet(summary);
    for table in tables {
        workbook.push_worksheet(sheet::of(&table)?);
    }
    workbook.push_worksheet(chart_data);
    workbook.save_to_buffer()
}

/// The first sheet, and the rows that it takes.
fn summary(report: &Report) -> Result<(Worksheet, u32), XlsxError> {
    const COLUMNS: u16 = 8;
    const COMPARISONS: usize = 10;
    let mut sheet = Worksheet::new();
    sheet.set_name("Summary")?.set_screen_gridlines(false).set_landscape().set_print_fit_to_pages(1, 1);
    sheet.set_column_width_pixels(0, 16)?;
    sheet.set_column_range_width_pixels(1, COLUMNS, (charts::WIDTH * 2 + 12).div_ceil(COLUMNS.into()))?;

    let compared = &report.comparisons[..report.comparisons.len().min(COMPARISONS)];
    let mut lines: Vec<_> = compared.iter().map(|comparison| (comparison.summary.clone(), 14, INK)).collect();
    lines.extend(ROOM.cap("first", compared.len(), report.comparisons.len()).map(|cap| (cap, 11, MUTED)));
    lines.push(if compared.is_empty() { (report.headline(), 18, INK) } else { (report.headline(), 11, INK) });
    lines.push((super::caveat(report), 11, MUTED));
    lines.extend(report.warnings().into_iter().map(|warning| (warning, 12, BAD)));
    lines.extend(report.gate.iter().map(|gate| (gate.sentence(), 12, INK)));
    let notes = compared.iter().flat_map(|comparison| comparison.notes.clone()).chain(report.notes());
    lines.extend(notes.map(|note| (note, 11, INK)));
    lines.push((report.source_sentence(), 11, MUTED));

    let mut row = 1;
    for (text, size, color) in lines {
        let text = shown(&text, 1000);
        let format = Format::new().set_font_size(size).set_font_color(color).set_text_wrap();
        let format = if size > 11 { format.set_bold() } else { format }.set_align(FormatAlign::VerticalCenter);
        // Excel does not fit a row to merged cells.
        let wrapped = (text.chars().count() as u32 * size).div_ceil(1500).max(1);
        sheet.merge_range(row, 1, row, COLUMNS, &text, &format)?.set_row_height(row, wrapped * size * 4 / 3 + 5)?;
        row += 1;
    }

    let acceptance = report.acceptance.map(|rate| [rate.rate, rate.low, rate.high]);
    let counts =
        [("Records read", report.records.read), ("Responses", report.responses), ("Accepted", report.accepted)];
    let counts = counts.map(|(name, count)| (name, count as f64, sheet::COUNT));
    let rates = ["Acceptance", "95% low", "95% high"].into_iter().zip(acceptance.into_iter().flatten());
    let figures = counts.into_iter().chain(rates.map(|(name, rate)| (name, rate, sheet::percent([rate]))));
    let left = Format::new().set_align(FormatAlign::Left);
    for (column, (name, figure, style)) in (1..).zip(figures) {
        let large = left.clone().set_bold().set_font_size(16).set_font_color(INK).set_num_format(style);
        sheet.write_string_with_format(row + 1, column, name, &left.clone().set_font_color(MUTED))?;
        sheet.write_number_with_format(row + 2, column, figure, &large)?;
    }
    sheet.set_row_height(row + 2, 24)?;
    Ok((sheet, row + 3))
}
