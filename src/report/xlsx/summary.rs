//! The sheets of prose: the summary, and the notes for whoever runs the audit.

use rust_xlsxwriter::{Chart, Format, FormatAlign, FormatBorder, Worksheet, XlsxError};
use unicode_width::UnicodeWidthStr;

use super::{BAD, INK, MUTED, ROOM, RULE, charts, sheet};
use crate::analysis::{Gate, Report, words};
use crate::report::tables::{self, Table, shown};

/// A grid as wide as two charts, whose cells are merged as needed.
const COLUMNS: u16 = 24;
const GUTTER: u32 = 12;
const COLUMN_PIXELS: u32 = (charts::WIDTH * 2 + GUTTER).div_ceil(COLUMNS as u32);
const COMPARISONS: usize = 10;

pub fn of(report: &Report, charts: &[Chart]) -> Result<Worksheet, XlsxError> {
    let mut page = Page::new("Summary")?;
    page.line(&report.subject(), 11, MUTED)?;
    if report.comparisons.is_empty() {
        page.line(&report.headline(), 18, INK)?;
    }
    for comparison in report.comparisons.iter().take(COMPARISONS) {
        page.line(&comparison.summary, 14, INK)?;
        comparison.opening(report).iter().try_for_each(|sentence| page.line(sentence, 11, INK))?;
    }
    if let Some(cap) = ROOM.cap("first", COMPARISONS, report.comparisons.len()) {
        page.line(&cap, 11, MUTED)?;
    }
    page.line(&crate::report::caveat(report), 11, MUTED)?;
    report.warnings().iter().try_for_each(|warning| page.line(warning, 12, BAD))?;
    for gate in &report.gates {
        page.line(&gate.sentence(), 12, if gate.outcome == Gate::Passed { INK } else { BAD })?;
        page.line(&gate.meaning(), 11, MUTED)?;
    }
    let sentences = if report.comparisons.is_empty() { report.opening() } else { report.limits() };
    sentences.iter().try_for_each(|sentence| page.line(sentence, 11, INK))?;

    page.figures(report)?;
    if let Some(problems) = tables::problems(report, ROOM).filter(|_| report.comparisons.is_empty()) {
        page.table(&problems)?;
    }
    let layers =
        report.totals.layers.iter().map(|row| format!("{} ({})", row.layer.name(), words::question(row.layer)));
    let layers = layers.collect::<Vec<_>>().join(", ");
    let order = format!("A response meets the checks in this order, and stops at the first that it fails: {layers}.");
    page.line(&order, 11, MUTED)?;
    for (index, chart) in (0..).zip(charts) {
        let (x, y) = (index % 2 * (charts::WIDTH + GUTTER), index / 2 * (charts::HEIGHT + GUTTER));
        page.sheet.insert_chart_with_offset(page.row, 1, chart, x, y + GUTTER)?;
    }
    Ok(page.sheet)
}

pub fn notes(report: &Report) -> Result<Worksheet, XlsxError> {
    let mut page = Page::new("Notes")?;
    page.line("For whoever runs the audit", 14, INK)?;
    report.technical_notes().iter().try_for_each(|note| page.line(note, 11, INK))?;
    Ok(page.sheet)
}

struct Page {
    sheet: Worksheet,
    /// The next that is free.
    row: u32,
}

impl Page {
    fn new(name: &str) -> Result<Self, XlsxError> {
        let mut sheet = Worksheet::new();
        sheet.set_name(name)?.set_screen_gridlines(false).set_print_fit_to_pages(1, 1);
        sheet.set_column_width_pixels(0, 16)?.set_column_range_width_pixels(1, COLUMNS, COLUMN_PIXELS)?;
        Ok(Page { sheet, row: 1 })
    }

    fn line(&mut self, text: &str, size: u32, color: u32) -> Result<(), XlsxError> {
        let format = Format::new().set_font_color(color);
        self.cells([(text, COLUMNS)], size, if size > 11 { format.set_bold() } else { format })
    }

    /// A row of texts, each across so many columns.
    fn cells<'a>(
        &mut self,
        cells: impl IntoIterator<Item = (&'a str, u16)>,
        size: u32,
        format: Format,
    ) -> Result<(), XlsxError> {
        let format = format
            .set_font_size(size)
            .set_text_wrap()
            .set_align(FormatAlign::Left)
            .set_align(FormatAlign::VerticalCenter);
        let (mut column, mut lines) = (1, 1);
        for (text, span) in cells {
            let text = sheet::with_quotation_marks(&shown(text, 1000));
            self.sheet.merge_range(self.row, column, self.row, column + span - 1, &text, &format)?;
            // Excel does not fit a row to merged cells. A character is about 0.6 of the font's size wide, in pixels.
            let characters = (u32::from(span) * COLUMN_PIXELS - 16) * 10 / (size * 6);
            lines = lines.max(crate::text::wrap(&text, characters as usize).len() as u32);
            column += span;
        }
        self.sheet.set_row_height(self.row, lines * size * 4 / 3 + 6)?;
        self.row += 1;
        Ok(())
    }

    /// The main figures as numbers. Those of a comparison belong to one version each.
    fn figures(&mut self, report: &Report) -> Result<(), XlsxError> {
        const SPAN: u16 = 4;
        let rate = |name: String, rate: f64| (name, rate, sheet::percent([rate]));
        let figures: Vec<_> = match (&report.comparisons[..], report.totals.acceptance) {
            ([], acceptance) => {
                let counts = [report.totals.responses, report.totals.accepted, report.totals.rejected()];
                let counts = ["Responses", "Accepted", "Rejected"].into_iter().zip(counts);
                let rates = acceptance.into_iter().flat_map(|all| [all.rate, all.low, all.high]);
                let rates = ["Acceptance", "95% interval, from", "to"].into_iter().zip(rates);
                let counts = counts.map(|(name, count)| (name.into(), count as f64, sheet::COUNT));
                counts.chain(rates.map(|(name, figure)| rate(name.into(), figure))).collect()
            }
            (all @ [first, ..], _) => {
                let sides =
                    [(&first.baseline, first.before)].into_iter().chain(all.iter().map(|it| (&it.candidate, it.after)));
                sides.map(|(name, side)| rate(format!("Accepted: {}", shown(name, 18)), side.acceptance.rate)).collect()
            }
        };
        let (row, left) = (self.row + 1, Format::new().set_align(FormatAlign::Left));
        for (first, (name, figure, style)) in (1..=COLUMNS).step_by(SPAN.into()).zip(figures) {
            let large = left.clone().set_bold().set_font_size(16).set_font_color(INK).set_num_format(style);
            self.sheet.merge_range(row, first, row, first + SPAN - 1, &name, &left.clone().set_font_color(MUTED))?;
            self.sheet.merge_range(row + 1, first, row + 1, first + SPAN - 1, "", &large)?;
            self.sheet.write_number_with_format(row + 1, first, figure, &large)?;
        }
        self.sheet.set_row_height(row + 1, 24)?;
        self.row = row + 3;
        Ok(())
    }

    /// A table of text. Each column gets three of the grid's, and the wordy ones share the rest.
    fn table(&mut self, table: &Table<'_>) -> Result<(), XlsxError> {
        let longest =
            |column: &tables::Column<'_>| column.cells.iter().map(|cell| cell.words().width()).max().unwrap_or(0);
        let mut columns: Vec<(usize, u16)> = table.columns.iter().map(|column| (longest(column), 3)).collect();
        for _ in 3 * columns.len() as u16..COLUMNS {
            let tallest = columns.iter_mut().max_by_key(|(length, span)| *length / usize::from(*span));
            tallest.into_iter().for_each(|(_, span)| *span += 1);
        }
        let spans = || columns.iter().map(|&(_, span)| span);

        self.line(table.title, 14, INK)?;
        let heading = Format::new().set_bold().set_font_color(0xffffff).set_background_color(INK).set_indent(1);
        self.cells(table.columns.iter().map(|column| &*column.name).zip(spans()), 11, heading)?;
        for row in 0..table.rows {
            let texts: Vec<_> = table.columns.iter().map(|column| column.cells[row].words()).collect();
            let ruled =
                Format::new().set_font_color(INK).set_border(FormatBorder::Thin).set_border_color(RULE).set_indent(1);
            self.cells(texts.iter().map(|text| &**text).zip(spans()), 11, ruled)?;
        }
        self.row += 1;
        Ok(())
    }
}
