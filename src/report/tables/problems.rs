//! The main problems in plain words, for the head of a page or a workbook.

use super::{Cell, Room, Rows, Table};
use crate::analysis::Report;

pub fn problems(report: &Report, room: Room) -> Option<Table<'_>> {
    Rows::first("Main problems", report.main_problems(), room)
        .column("What goes wrong", |row| Cell::text(row.problem()))
        .column("How many", |row| Cell::text(report.size_of(row)))
        .column("What to do", |row| Cell::text(&row.cure))
        .finish()
}
