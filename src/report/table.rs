//! A table of typed cells, which Markdown, HTML and XLSX each draw in their own way.

use std::borrow::Cow;

use jiff::Timestamp;

use crate::analysis::{Difference, Rate, words};
use crate::check::Layer;
use crate::tally::Excerpt;
use crate::text;

/// How much of a table a format can show.
#[derive(Clone, Copy)]
pub struct Room {
    pub rows: usize,
    /// Whether there is room for the columns that few readers need.
    pub wide: bool,
}

pub struct Table<'a> {
    pub title: &'static str,
    pub columns: Vec<Column<'a>>,
    pub rows: usize,
    /// Says so if rows were left out.
    pub cap: Option<String>,
}

pub struct Column<'a> {
    pub name: Cow<'a, str>,
    pub cells: Vec<Cell<'a>>,
}

#[derive(Clone, Debug)]
pub enum Cell<'a> {
    Empty,
    Text(Cow<'a, str>),
    /// A field, an error, an id or a value from the log.
    Name(Cow<'a, str>),
    Excerpt(&'a Excerpt),
    Layer(Layer),
    Time(Timestamp),
    Count(u64),
    Probability(f64),
    Percent(f64),
    /// A percentage that is also drawn.
    Bar(f64),
    /// A difference of failure rates.
    Points(f64),
    Rate(Rate),
    Difference(Difference),
}

/// Rows that are being given their columns.
pub struct Rows<'a, T> {
    items: Vec<T>,
    wide: bool,
    table: Table<'a>,
}

impl<'a, T: Copy> Rows<'a, T> {
    /// The first of `items` that there is room for.
    pub fn first(title: &'static str, items: impl IntoIterator<Item = T>, room: Room) -> Self {
        let mut all = items.into_iter();
        let items: Vec<T> = all.by_ref().take(room.rows).collect();
        let cap = cap("first", items.len(), items.len() + all.count());
        Rows { wide: room.wide, table: Table { title, columns: Vec::new(), rows: items.len(), cap }, items }
    }

    /// The largest of `items` that there is room for, in their own order.
    pub fn largest(title: &'static str, items: Vec<T>, size: impl Fn(T) -> u64, room: Room) -> Self {
        let mut kept: Vec<usize> = (0..items.len()).collect();
        kept.sort_by_key(|&index| std::cmp::Reverse(size(items[index])));
        kept.truncate(room.rows);
        kept.sort_unstable();
        let mut rows = Rows::first(title, kept.into_iter().map(|index| items[index]), room);
        rows.table.cap = cap("largest", rows.items.len(), items.len());
        rows
    }

    pub fn column<C: Into<Cell<'a>>>(mut self, name: impl Into<Cow<'a, str>>, cell: impl Fn(T) -> C) -> Self {
        let cells = self.items.iter().map(|&item| cell(item).into()).collect();
        self.table.columns.push(Column { name: name.into(), cells });
        self
    }

    /// A column for wide formats only.
    pub fn detail<C: Into<Cell<'a>>>(self, name: impl Into<Cow<'a, str>>, cell: impl Fn(T) -> C) -> Self {
        if self.wide { self.column(name, cell) } else { self }
    }

    /// The table less its empty columns, if it has a row.
    pub fn finish(mut self) -> Option<Table<'a>> {
        self.table.columns.retain(|column| column.sample().is_some());
        (self.table.rows > 0).then_some(self.table)
    }
}

/// The sentence for a list that shows only its `which` rows, if any are left out.
pub fn cap(which: &str, shown: usize, all: usize) -> Option<String> {
    let [kept, of] = [shown, all].map(|rows| words::count(rows as u64));
    (shown < all).then(|| format!("Only the {which} {kept} of {of} are shown. The JSON report holds them all."))
}

impl<'a> Column<'a> {
    /// A cell that tells what the column holds.
    pub fn sample(&self) -> Option<&Cell<'a>> {
        self.cells.iter().find(|cell| !matches!(cell, Cell::Empty))
    }

    pub fn is_numeric(&self) -> bool {
        self.sample().is_some_and(|cell| cell.number().is_some())
    }
}

impl<'a> Cell<'a> {
    pub fn text(text: impl Into<Cow<'a, str>>) -> Self {
        let text = text.into();
        if text.is_empty() { Cell::Empty } else { Cell::Text(text) }
    }

    pub fn name(name: impl Into<Cow<'a, str>>) -> Self {
        Cell::Name(name.into())
    }

    /// What the cell sorts by, if it is a number.
    pub fn number(&self) -> Option<f64> {
        match *self {
            Cell::Empty | Cell::Text(_) | Cell::Name(_) | Cell::Excerpt(_) | Cell::Layer(_) | Cell::Time(_) => None,
            Cell::Count(count) => Some(count as f64),
            Cell::Probability(number) | Cell::Percent(number) | Cell::Bar(number) | Cell::Points(number) => {
                Some(number)
            }
            Cell::Rate(Rate { rate: number, .. }) | Cell::Difference(Difference { difference: number, .. }) => {
                Some(number)
            }
        }
    }

    /// The cell in words, less its interval. Text from the log is as it came.
    pub fn words(&self) -> Cow<'_, str> {
        match self {
            Cell::Empty => "".into(),
            Cell::Text(text) | Cell::Name(text) => Cow::Borrowed(text),
            Cell::Excerpt(Excerpt { before, marked, after }) => format!("{before}{marked}{after}").into(),
            Cell::Layer(layer) => layer.name().into(),
            Cell::Time(time) => time.strftime("%Y-%m-%d %H:%M").to_string().into(),
            Cell::Count(count) => words::count(*count).into(),
            Cell::Probability(p) if *p < 0.001 => "< 0.001".into(),
            Cell::Probability(p) => format!("{p:.3}").into(),
            Cell::Percent(rate) | Cell::Bar(rate) | Cell::Rate(Rate { rate, .. }) => words::percent(*rate).into(),
            Cell::Points(difference) | Cell::Difference(Difference { difference, .. }) => {
                words::points(*difference).into()
            }
        }
    }

    pub fn interval(&self) -> Option<String> {
        match self {
            Cell::Rate(rate) => Some(rate.interval()),
            Cell::Difference(range) => Some(format!("{} to {}", words::points(range.low), words::points(range.high))),
            _ => None,
        }
    }
}

impl<'a, T: Into<Cell<'a>>> From<Option<T>> for Cell<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Cell::Empty, T::into)
    }
}

impl From<u64> for Cell<'_> {
    fn from(count: u64) -> Self {
        Cell::Count(count)
    }
}

/// Text from a log with its control characters spelt out, and cut visibly after `most` characters.
pub fn shown(text: &str, most: usize) -> Cow<'_, str> {
    let text = text::visible(text);
    let Some((end, _)) = text.char_indices().nth(most) else { return text };
    format!("{}… ({})", &text[..end], words::counted(text[end..].chars().count() as u64, "more character")).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_capped_table_keeps_its_order_and_says_so() {
        let rows = Rows::largest("", vec![5, 1, 9, 2], |size| size, Room { rows: 2, wide: false });
        let table = rows.column("size", Cell::Count).detail("again", Cell::Count).finish().unwrap();
        let cells: Vec<_> = table.columns.iter().flat_map(|column| &column.cells).map(Cell::words).collect();
        assert_eq!(cells, ["5", "9"]);
        assert!(table.cap.unwrap().starts_with("Only the largest 2 of 4 are shown."));
    }

    #[test]
    fn long_text_is_cut_visibly() {
        assert_eq!(shown("é\0", 9), "é\\u{0}");
        assert_eq!(shown("ééééé", 2), "éé… (3 more characters)");
    }
}
