//! A table in 80 columns. What does not fit goes in this order: folders, intervals and counts, places,
//! the middle of names.

use std::path::Path;

use anstyle::Style;

use super::screen::{self, BOLD, DIM, GOOD, PLAIN, Screen, Styled, WIDTH, plain, styled};
use crate::analysis::Report;
use crate::report::tables::{Cell, Column, Table};
use crate::tally::Location;

const GAP: usize = 2;
const BAR: usize = 20;
/// In turn, the columns that are narrowed, and the width that they keep.
/// A number is never this wide, but its heading may be.
const CUTS: [(Holds, usize); 6] = [
    (Holds::Place, 12),
    (Holds::Number, 16),
    (Holds::Error, 24),
    (Holds::Name, 12),
    (Holds::Error, 12),
    (Holds::Name, 3),
];

/// A column as it is printed, with its heading first.
struct PrintedColumn {
    holds: Holds,
    parts: Vec<Styled>,
    width: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Holds {
    Number,
    /// Beside a number.
    Note,
    Name,
    Error,
    /// Our own words, which are never cut.
    Words,
    Place,
}

pub fn draw(screen: &mut Screen, table: &Table<'_>, report: &Report) {
    let in_file =
        |at: &Location| format!("{}:{}", Path::new(&at.file).file_name().unwrap_or_default().display(), at.line);
    let places: [&dyn Fn(&Location) -> String; 3] = [&Location::to_string, &in_file, &|at| format!("line {}", at.line)];
    let excess = |all: &[PrintedColumn]| {
        (all.iter().map(|column| column.width + GAP).sum::<usize>() - GAP).saturating_sub(WIDTH)
    };

    // Prose goes beneath its row.
    let (prose, cells): (Vec<_>, Vec<_>) = table.columns.iter().partition(|column| column.is_prose());

    // With one input, a place may drop the file's name, which the report's last line gives.
    let mut columns = Vec::new();
    for place in &places[..if report.inputs.len() == 1 { 3 } else { 1 }] {
        columns = cells.iter().flat_map(|column| printed(column, place)).collect();
        columns.extend(table.columns.last().and_then(bars).filter(|_| table.topics.is_empty()));
        if excess(&columns) == 0 {
            break;
        }
    }
    if excess(&columns) > 0 {
        columns.retain(|column| column.holds != Holds::Note);
    }
    let over = excess(&columns);
    columns.retain(|column| column.holds != Holds::Place || over <= column.width.saturating_sub(CUTS[0].1));
    for (holds, least) in CUTS {
        for _ in 0..excess(&columns) {
            let cuttable = columns.iter_mut().filter(|column| column.holds == holds && column.width > least);
            cuttable.max_by_key(|column| column.width).into_iter().for_each(|widest| widest.width -= 1);
        }
    }

    for row in 0..=table.rows {
        screen.line(columns.iter().flat_map(|PrintedColumn { holds, parts, width }| {
            let clip = if *holds == Holds::Place { screen::tail } else { screen::middle };
            let cell = styled(clip(&parts[row].text, *width), parts[row].style);
            let padding = width.saturating_sub(cell.width());
            let before = if matches!(holds, Holds::Number | Holds::Note) { padding } else { 0 };
            [plain(" ".repeat(before)), cell, plain(" ".repeat(padding - before + GAP))]
        }));
        for column in &prose {
            if let Some(Cell::Text(text)) = row.checked_sub(1).map(|row| &column.cells[row]) {
                screen.paragraph(2, &format!("{}: {text}", column.name), DIM);
            }
        }
    }
    table.cap.iter().for_each(|cap| screen.paragraph(0, cap, DIM));
    screen.gap();
}

impl PrintedColumn {
    fn new(holds: Holds, heading: &str, cells: impl Iterator<Item = Styled>) -> Self {
        let parts: Vec<_> = [styled(heading, DIM)].into_iter().chain(cells).collect();
        PrintedColumn { holds, width: parts.iter().map(Styled::width).max().unwrap_or(0).min(WIDTH), parts }
    }
}

/// The column, and then its notes if it has any.
fn printed(column: &Column<'_>, place: &dyn Fn(&Location) -> String) -> impl Iterator<Item = PrintedColumn> {
    let holds = match column.sample() {
        Cell::Place(_) => Holds::Place,
        Cell::Trend(..) => Holds::Words,
        _ if column.is_numeric() => Holds::Number,
        _ if column.name == "Error" => Holds::Error,
        _ => Holds::Name,
    };
    let cells = column.cells.iter().map(|cell| match cell {
        Cell::Empty if holds == Holds::Number => plain("-"),
        Cell::Place(at) => styled(place(at), DIM),
        _ => styled(cell.words(), style(holds, cell)),
    });
    let notes = column.sample().note().map(|_| {
        let heading = if matches!(column.sample(), Cell::Fraction(..)) { "" } else { "Interval" };
        PrintedColumn::new(
            Holds::Note,
            heading,
            column.cells.iter().map(|cell| styled(cell.note().unwrap_or_default(), DIM)),
        )
    });
    [PrintedColumn::new(holds, &column.name, cells)].into_iter().chain(notes)
}

fn style(holds: Holds, cell: &Cell<'_>) -> Style {
    match cell {
        Cell::Trend(trend, _) => screen::tone(*trend),
        Cell::Rate(_) => BOLD,
        _ if holds == Holds::Error => BOLD,
        _ => PLAIN,
    }
}

/// Bars, to the eighth of a character.
fn bars(column: &Column<'_>) -> Option<PrintedColumn> {
    let bar = |cell: &Cell<'_>| {
        let eighths = (cell.number().unwrap_or_default().clamp(0.0, 1.0) * (8 * BAR) as f64) as usize;
        styled("█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8], GOOD)
    };
    matches!(column.sample(), Cell::Bar(_)).then(|| PrintedColumn::new(Holds::Name, "", column.cells.iter().map(bar)))
}
