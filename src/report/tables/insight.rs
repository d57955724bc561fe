//! Who is hit, by which values and at what cost.

use super::{Cell, FIELD, Room, Table, Tabulator};
use crate::analysis::Report;

/// In plain words, for the head of a page or a workbook.
pub fn problems(report: &Report, room: Room) -> Option<Table<'_>> {
    Tabulator::first("Main problems", report.main_problems(), room)
        .column("What goes wrong", |row| Cell::text(row.problem()))
        .column("How many", |row| Cell::text(report.size_of(row)))
        .column("Who is hit", |row| match report.who_is_hit(row) {
            who if who.is_empty() && report.why.is_some() => Cell::text("No one in particular was found."),
            who => Cell::text(who),
        })
        .column("Cost", |row| Cell::text(report.cost_of(row)))
        .column("What to do", |row| Cell::text(&row.details.cure))
        .finish()
}

pub fn slices(report: &Report, room: Room) -> Option<Table<'_>> {
    Tabulator::first("Who is hit", report.why.iter().flatten(), room)
        .about("the records in which a failure concentrates, which shows where to look and proves no cause")
        .column("Error", |row| Cell::name(&row.name.error))
        .detail("Field", |row| Cell::name(&row.name.field))
        .column("Route", |row| row.name.route.as_ref().map(Cell::name))
        .column("Candidate", |row| row.candidate.as_ref().map(Cell::name))
        .column("Where", |row| Cell::text(row.who()))
        .column("Hit", |row| Cell::Fraction(row.rate, [row.failed, row.responses]))
        .column("Elsewhere", |row| Cell::Percent(row.rate_elsewhere))
        .column("Since (UTC)", |row| row.since.map(Cell::Time))
        .column("Counts", |row| row.estimated.then(|| Cell::text("estimated")))
        .explain("Field", FIELD)
        .finish()
}

pub fn values(report: &Report, room: Room) -> Option<Table<'_>> {
    let all =
        report.failures.iter().flat_map(|failure| failure.details.values.iter().map(move |value| (failure, value)));
    Tabulator::first("Wrong values", all, room)
        .failure_name(|(failure, _)| &failure.name)
        .column("Value", |(_, wrong)| Cell::value(Some(&wrong.value)))
        .column("Responses", |(_, wrong)| wrong.responses)
        .explain("Field", FIELD)
        .finish()
}
