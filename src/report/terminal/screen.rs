//! Lines of at most 80 columns. All text passes through here, and is made unable to steer the terminal.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use crate::text::visible;

pub const WIDTH: usize = 80;
const GAP: usize = 2;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default();

#[derive(Default)]
pub struct Screen(String);

/// How a column sits, and which part of a cell goes when the table is too wide.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Column {
    Word,
    Number,
    /// Loses its middle.
    Name,
    /// Loses its start, and before any name is cut.
    Place,
}

pub struct Cell {
    text: String,
    style: Style,
}

pub fn cell(text: impl AsRef<str>, style: Style) -> Cell {
    Cell { text: visible(text.as_ref()).into(), style }
}

pub fn plain(text: impl AsRef<str>) -> Cell {
    cell(text, PLAIN)
}

impl Screen {
    pub fn into_text(self) -> String {
        self.0.trim_end().to_owned() + "\n"
    }

    pub fn height(&self) -> usize {
        self.0.lines().count()
    }

    pub fn append(&mut self, other: Screen) {
        self.0 += &other.0;
    }

    /// Ends a section.
    pub fn gap(&mut self) {
        if !self.0.is_empty() && !self.0.ends_with("\n\n") {
            self.0.push('\n');
        }
    }

    /// Cells with nothing between them. The caller has made them fit.
    pub fn line(&mut self, cells: impl IntoIterator<Item = Cell>) {
        for Cell { text, style } in cells.into_iter().filter(|cell| !cell.text.is_empty()) {
            let _ = write!(self.0, "{style}{text}{style:#}");
        }
        self.0.truncate(self.0.trim_end_matches(' ').len());
        self.0.push('\n');
    }

    /// `left` with `right` at the far end of its line, or beneath it.
    pub fn ends(&mut self, left: Cell, right: Cell) {
        match WIDTH.checked_sub(left.text.width() + right.text.width()).filter(|&space| space >= GAP) {
            Some(space) => self.line([left, plain(" ".repeat(space)), right]),
            None => [left, right].iter().for_each(|cell| self.paragraph(0, &cell.text, cell.style)),
        }
    }

    pub fn paragraph(&mut self, indent: usize, text: &str, style: Style) {
        let room = WIDTH - indent;
        // An option stays with its value, ready to copy.
        let text = visible(text).replace("--tolerate ", "--tolerate\0");
        let mut lines: Vec<String> = Vec::new();
        for word in text.split(' ').map(|word| without_middle(&word.replace('\0', " "), room)) {
            match lines.last_mut() {
                Some(line) if line.width() + 1 + word.width() <= room => *line += &format!(" {word}"),
                _ => lines.push(word),
            }
        }
        for text in lines {
            self.line([plain(" ".repeat(indent)), Cell { text, style }]);
        }
    }

    pub fn table(&mut self, columns: &[(&str, Column)], rows: Vec<Vec<Cell>>) {
        const SHORTEST_PLACE: usize = 12;
        let mut widths = widths(columns, &rows);
        while span(&widths) > WIDTH {
            let widest = |kind, least| {
                let cuttable = (0..columns.len()).filter(|&index| columns[index].1 == kind && widths[index] > least);
                cuttable.max_by_key(|&index| widths[index])
            };
            let Some(index) = widest(Column::Place, SHORTEST_PLACE).or_else(|| widest(Column::Name, 3)) else { break };
            widths[index] -= 1;
        }
        let header = columns.iter().map(|(title, _)| cell(title, DIM)).collect();
        for row in [header].into_iter().chain(rows) {
            let cells = row.into_iter().zip(columns).zip(&widths).flat_map(|((cell, (_, column)), &width)| {
                let text = if *column == Column::Place {
                    end_of(&cell.text, width)
                } else {
                    without_middle(&cell.text, width)
                };
                let padding = width.saturating_sub(text.width());
                let before = if *column == Column::Number { padding } else { 0 };
                [plain(" ".repeat(before)), Cell { text, ..cell }, plain(" ".repeat(padding - before + GAP))]
            });
            self.line(cells);
        }
    }
}

/// Whether a table needs no cutting.
pub fn fits(columns: &[(&str, Column)], rows: &[Vec<Cell>]) -> bool {
    span(&widths(columns, rows)) <= WIDTH
}

fn widths(columns: &[(&str, Column)], rows: &[Vec<Cell>]) -> Vec<usize> {
    let width = |(index, (title, _)): (usize, &(&str, Column))| {
        rows.iter().map(|row| row[index].text.width()).fold(visible(title).width(), usize::max).min(WIDTH)
    };
    columns.iter().enumerate().map(width).collect()
}

fn span(widths: &[usize]) -> usize {
    widths.iter().sum::<usize>() + GAP * (widths.len() - 1)
}

/// As much of the start of `text` as fits in `width`, with `…` if that is not all.
pub fn start_of(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.into();
    }
    let starts = text.char_indices().map(|(at, _)| &text[..at]);
    format!("{}…", starts.take_while(|start| start.width() < width).last().unwrap_or_default())
}

pub fn end_of(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.into();
    }
    let ends = text.char_indices().rev().map(|(at, _)| &text[at..]);
    format!("…{}", ends.take_while(|end| end.width() < width).last().unwrap_or_default())
}

pub fn without_middle(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.into();
    }
    let start = start_of(text, width / 3 + 1);
    let end = end_of(text, width + 1 - start.width());
    start + end.strip_prefix('…').unwrap_or(&end)
}

/// A bar of `rate` times `width` columns, to the eighth.
pub fn bar(rate: f64, width: usize) -> String {
    let eighths = (rate.clamp(0.0, 1.0) * (8 * width) as f64) as usize;
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_characters_and_control_codes_stay_within_the_screen() {
        let mut screen = Screen::default();
        let long = format!("\x1b[2J{}", "語é👍".repeat(40));
        let columns = [("name", Column::Name), ("n", Column::Number), ("at", Column::Place)];
        screen.table(
            &columns,
            vec![vec![plain(&long), plain("1"), plain(&long)], vec![plain("a"), plain("2"), plain("b")]],
        );
        screen.paragraph(4, &format!("{long} and {long}"), PLAIN);
        let text = anstream::adapter::strip_str(&screen.into_text()).to_string();
        assert!(text.lines().all(|line| line.width() <= WIDTH), "{text}");
        assert!(text.contains(r"\u{1b}[2J"));
        let column = |digit: &str| text.lines().find_map(|line| Some(line.split_once(digit)?.0.width()));
        assert_eq!(column(" 1 "), column(" 2 "));
    }
}
