//! The tables of a report. Each is written once, here, and every format draws its typed cells in its own way.

mod audit;
mod cell;
mod compared;
mod insight;

use std::borrow::Cow;

pub use audit::{left_out, of_audit};
pub use cell::{Cell, shown};
pub use compared::{candidates, of_comparisons};
pub use insight::problems;

use crate::analysis::{BrokenInput, Failure, FailureName, Group, RouteRow, words};

const FIELD: &str = "Field: the place in the response; `$` is the whole of it, and `[*]` any item of a list.";
const LAYER: &str = "Layer: the kind of check. Syntax asks for well-formed JSON, schema for the agreed fields and types, \
                     rules for values that agree with each other, and facts for values that agree with reference data.";
const ROUTE: &str = "Route: a kind of task, which has checks of its own.";
const ACCEPTANCE: &str = "Acceptance: the share of responses that passed every check, with its 95% interval.";
const POINTS: &str = "Change: in points, of which one is a response in a hundred. Below zero is better.";

/// Where a table is shown, from the least room to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Medium {
    Terminal,
    Comment,
    Page,
    Sheet,
}

/// How much of a table a format can show.
#[derive(Clone, Copy)]
pub struct Room {
    pub medium: Medium,
    pub rows: usize,
}

impl Room {
    /// Caps the rows, except on a terminal, where `--top` alone decides.
    fn at_most(self, rows: usize) -> Room {
        if self.medium == Medium::Terminal { self } else { Room { rows: self.rows.min(rows), ..self } }
    }

    /// The sentence for a list that shows only its `which` rows, if any are left out.
    pub fn cap(self, which: &str, shown: usize, all: usize) -> Option<String> {
        let [kept, of] = [shown, all].map(|rows| words::count(rows as u64));
        let rest =
            if self.medium == Medium::Terminal { "--top all lists every one" } else { "the JSON report has all" };
        (shown < all).then(|| format!("Only the {which} {kept} of {of} are shown; {rest}."))
    }
}

/// It has at least one row, and no column that is empty throughout.
pub struct Table<'a> {
    pub title: &'static str,
    /// A few words that follow the title on a page.
    pub about: &'static str,
    pub columns: Vec<Column<'a>>,
    pub rows: usize,
    /// What each row is about, in a table whose rows lead to more.
    pub topics: Vec<Option<Topic<'a>>>,
    /// Says so if rows were left out.
    pub cap: Option<String>,
}

#[derive(Clone, Copy)]
pub enum Topic<'a> {
    Failure(&'a Failure),
    Group(&'a Group),
    Route(&'a RouteRow),
    Input(&'a BrokenInput),
}

pub struct Column<'a> {
    pub name: Cow<'a, str>,
    pub cells: Vec<Cell<'a>>,
    /// What the name means, in a sentence, if it is not plain.
    pub meaning: Option<&'static str>,
}

impl Table<'_> {
    /// What the names of its columns mean.
    pub fn legend(&self) -> Option<String> {
        let meanings: Vec<_> = self.columns.iter().filter_map(|column| column.meaning).collect();
        (!meanings.is_empty()).then(|| meanings.join(" "))
    }
}

impl<'a> Column<'a> {
    /// The first cell that is not empty, whose kind is that of the column.
    pub fn sample(&self) -> &Cell<'a> {
        self.cells.iter().find(|cell| !matches!(cell, Cell::Empty)).unwrap_or(&Cell::Empty)
    }

    /// Whether it holds more than a few words.
    pub fn is_prose(&self) -> bool {
        self.cells.iter().any(|cell| matches!(cell, Cell::Text(text) if text.len() > 24 || text.contains('`')))
    }

    pub fn is_numeric(&self) -> bool {
        self.sample().number().is_some()
    }
}

/// Rows that are being given their columns.
struct Tabulator<'a, T> {
    items: Vec<T>,
    medium: Medium,
    table: Table<'a>,
}

impl<'a, T> Tabulator<'a, T> {
    /// The first of `items` that there is room for.
    fn first(title: &'static str, items: impl IntoIterator<Item = T>, room: Room) -> Self {
        let mut all = items.into_iter();
        let items: Vec<T> = all.by_ref().take(room.rows).collect();
        let cap = room.cap("first", items.len(), items.len() + all.count());
        let table = Table { title, about: "", columns: Vec::new(), rows: items.len(), topics: Vec::new(), cap };
        Tabulator { items, medium: room.medium, table }
    }

    /// Those of `items` with the lowest `rank` that there is room for, in their own order. `which` describes them.
    fn top(
        title: &'static str,
        items: impl IntoIterator<Item = T>,
        (which, rank): (&str, impl Fn(&T) -> f64),
        room: Room,
    ) -> Self {
        let trim = |kept: &mut Vec<(usize, T)>| {
            kept.sort_by(|a, b| rank(&a.1).total_cmp(&rank(&b.1)));
            kept.truncate(room.rows);
        };
        // There may be millions, so they are never all held.
        let (mut kept, mut all) = (Vec::new(), 0);
        for item in items {
            kept.push((all, item));
            all += 1;
            if kept.len() / 2 > room.rows {
                trim(&mut kept);
            }
        }
        trim(&mut kept);
        kept.sort_by_key(|&(index, _)| index);
        let mut rows = Tabulator::first(title, kept.into_iter().map(|(_, item)| item), room);
        rows.table.cap = room.cap(which, rows.items.len(), all);
        rows
    }

    fn column<C: Into<Cell<'a>>>(self, name: impl Into<Cow<'a, str>>, cell: impl Fn(&T) -> C) -> Self {
        self.column_if(true, name, cell)
    }

    /// A column that a terminal has no room for.
    fn extra<C: Into<Cell<'a>>>(self, name: impl Into<Cow<'a, str>>, cell: impl Fn(&T) -> C) -> Self {
        let has_room = self.medium > Medium::Terminal;
        self.column_if(has_room, name, cell)
    }

    /// A column that few readers need, for a sheet alone.
    fn detail<C: Into<Cell<'a>>>(self, name: impl Into<Cow<'a, str>>, cell: impl Fn(&T) -> C) -> Self {
        let has_room = self.medium == Medium::Sheet;
        self.column_if(has_room, name, cell)
    }

    fn column_if<C: Into<Cell<'a>>>(mut self, is: bool, name: impl Into<Cow<'a, str>>, cell: impl Fn(&T) -> C) -> Self {
        let cells: Vec<_> = self.items.iter().filter(|_| is).map(|item| cell(item).into()).collect();
        if cells.iter().any(|cell| !matches!(cell, Cell::Empty)) {
            self.table.columns.push(Column { name: name.into(), cells, meaning: None });
        }
        self
    }

    /// The columns that name a failure row.
    fn failure_name(self, of: impl Fn(&T) -> &FailureName) -> Self {
        self.column("Error", |row| Cell::name(of(row).error.clone()))
            .column("Field", |row| Cell::name(of(row).field.clone()))
            .column("Route", |row| of(row).route.clone().map(Cell::name))
    }

    /// Explains the column of this name, if it is there.
    fn explain(mut self, name: &str, meaning: &'static str) -> Self {
        if let Some(column) = self.table.columns.iter_mut().rfind(|column| column.name == name) {
            column.meaning = Some(meaning);
        }
        self
    }

    fn about(mut self, about: &'static str) -> Self {
        self.table.about = about;
        self
    }

    fn topic(mut self, topic: impl Fn(&T) -> Option<Topic<'a>>) -> Self {
        self.table.topics = self.items.iter().map(topic).collect();
        self
    }

    fn finish(self) -> Option<Table<'a>> {
        (self.table.rows > 0).then_some(self.table)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_capped_table_keeps_its_order_and_says_so() {
        let (sizes, room) = ([5, 1, 2, 3, 0, 4, 9, 5], Room { medium: Medium::Page, rows: 2 });
        let rows = Tabulator::top("", sizes, ("largest", |size: &u64| -(*size as f64)), room);
        let table = rows.column("size", |size| *size).detail("again", |size| *size).finish().unwrap();
        let cells: Vec<_> = table.columns.iter().flat_map(|column| &column.cells).map(Cell::words).collect();
        assert_eq!(cells, ["5", "9"]);
        assert!(table.cap.unwrap().starts_with("Only the largest 2 of 8 are shown"));
    }
}
