//! A workbook: a summary with charts, then a sheet for each table.

mod charts;
mod sheet;
mod summary;

use rust_xlsxwriter::XlsxError;

use super::tables::{self, Medium, Room};
use crate::analysis::Report;
use crate::rows;

const INK: u32 = 0x1c2430;
const MUTED: u32 = 0x5d6878;
const RULE: u32 = 0xdfe3e8;
const GOOD: u32 = 0x14907a;
const BAD: u32 = 0xc5304f;

/// Enough for every group and period.
const ROOM: Room = Room { medium: Medium::Sheet, rows: 10_000 };

pub fn render(report: &Report) -> Result<Vec<u8>, XlsxError> {
    let mut workbook = rows::xlsx::workbook("tamis report")?;
    let (charts, chart_data) = charts::draw(report)?;
    workbook.push_worksheet(summary::of(report, &charts)?);
    let compared = tables::candidates(&report.comparisons, ROOM).into_iter();
    let compared = compared.chain(tables::of_comparisons(report, &report.comparisons, ROOM));
    for table in compared.chain(tables::of_audit(report, ROOM, true)) {
        workbook.push_worksheet(sheet::of(&table)?);
    }
    workbook.push_worksheet(summary::notes(report)?);
    workbook.push_worksheet(chart_data);
    workbook.save_to_buffer()
}
