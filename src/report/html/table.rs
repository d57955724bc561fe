//! Tables. Each row is a `tbody`, so that what it opens onto moves with it.

use maud::{Markup, html};
use unicode_width::UnicodeWidthStr;

use super::{charts, details, name, prose, quoting};
use crate::analysis::Report;
use crate::report::scale::Scale;
use crate::report::tables::{Cell, Column, Table};

/// A table under its title, which also names it in the page's address.
pub fn section(table: &Table<'_>, report: &Report) -> Markup {
    html! { section.card id=(table.title.to_lowercase().replace(' ', "-")) { (list(table, report)) } }
}

pub fn list(table: &Table<'_>, report: &Report) -> Markup {
    let columns: Vec<_> = table.columns.iter().map(|column| (column, scale(column))).collect();
    let grid = html! {
        table {
            thead { tr { @for &(column, scale) in &columns {
                th class=(class(column)) scope="col" style={ "min-width:" (least_width(column)) "px" } { (heading(column, scale)) }
            } } }
            @for row in 0..table.rows {
                @let topic = table.topics.get(row).copied().flatten();
                @let layer = table.columns.iter().find_map(|column| column.cells[row].layer());
                tbody class=[layer.map(|layer| layer.name())] {
                    tr { @for (index, &(column, scale)) in columns.iter().enumerate() {
                        @let value = &column.cells[row];
                        td class=(class(column)) data-label=(name(&column.name)) data-value=[value.number()] {
                            @if index == 0 && topic.is_some() {
                                details { summary { (cell(value, scale)) } }
                            } @else {
                                (cell(value, scale))
                            }
                        }
                    } }
                    @if let Some(topic) = topic {
                        tr.detail { td colspan=(columns.len()) { (details::of(topic, report, table.rows)) } }
                    }
                }
            }
        }
    };
    html! {
        div.list {
            h2 { (table.title) " " small { (table.about) } }
            (stacking(table.columns.iter().map(least_width).sum(), grid))
            @if let Some(cap) = &table.cap { p.legend { (cap) } }
            @if let Some(legend) = table.legend() { p.legend { (quoting(&legend)) } }
        }
    }
}

/// Where `table` has less than `width` pixels, each of its rows becomes a block of labelled values.
///
/// A container query cannot read a variable, but it can read `em`. So the width goes in as a font size.
pub fn stacking(width: usize, table: Markup) -> Markup {
    html! { div.stacking style={ "font-size:" (width.max(200).div_ceil(10) + 2) "px" } { (table) } }
}

/// About the pixels that a column takes when its heading and its text are wrapped.
fn least_width(column: &Column<'_>) -> usize {
    const CHARACTER: usize = 8;
    const PADDING: usize = 22;
    let heading = column.name.split(' ').map(str::width).max().unwrap_or(0);
    let length = |cell: &Cell<'_>| cell.words().width() + cell.note().map_or(0, |note| note.len() + 2);
    let longest = column.cells.iter().map(length).max().unwrap_or(0);
    let characters = match column.sample() {
        Cell::Rate(_) | Cell::Difference(_) => longest.max(19) + 14,
        Cell::Bar(_) | Cell::Layer(_) => longest + 3,
        _ if column.is_numeric() => longest + 1,
        _ if column.is_prose() => longest.min(16),
        // A name may have the arrow of a row that opens before it.
        _ => longest.min(20) + 2,
    };
    characters.max(heading.min(24)) * CHARACTER + PADDING
}

fn class(column: &Column<'_>) -> &'static str {
    match column.sample() {
        Cell::Rate(_) | Cell::Difference(_) => "number plot",
        Cell::Bar(_) => "number bars",
        _ if column.is_prose() => "prose",
        _ if column.is_numeric() => "number",
        _ => "word",
    }
}

/// What the column's bars or intervals are drawn against.
fn scale(column: &Column<'_>) -> Scale {
    Scale::holding(column.cells.iter().flat_map(|cell| match *cell {
        Cell::Rate(rate) => vec![rate.low, rate.high],
        Cell::Difference(range) => vec![range.low, range.high, 0.0],
        Cell::Bar(share) => vec![0.0, share],
        _ => Vec::new(),
    }))
}

fn heading(column: &Column<'_>, scale: Scale) -> Markup {
    let label = html! { span.label { (name(&column.name)) } };
    match column.sample() {
        Cell::Rate(_) => html! { div.estimate { (label) (charts::axis(scale, "%")) } },
        Cell::Difference(_) => html! { div.estimate { (label) (charts::axis(scale, "")) } },
        _ => label,
    }
}

fn cell(cell: &Cell<'_>, scale: Scale) -> Markup {
    let (words, note) = (cell.words(), cell.note().unwrap_or_default());
    let estimate = |plot| html! { div.estimate { b { (words) } " " small { (note) } (plot) } };
    match *cell {
        Cell::Name(_) | Cell::Place(_) => html! { code.root[words == "$"] { (name(&words)) } },
        Cell::Text(_) => quoting(&words),
        Cell::Trend(trend, _) => html! { span.trend.(trend.name()) { (words) } },
        Cell::Layer(_) => html! { span.layer { (words) } },
        Cell::Count(0) => html! { span.muted { "0" } },
        Cell::Bar(share) => html! { span.share { (charts::bar(scale.place(share))) span { (words) } } },
        Cell::Fraction(..) => html! { (words) " " small { "(" (note) ")" } },
        Cell::Rate(rate) => estimate(charts::whisker(scale, [rate.low, rate.rate, rate.high], &[])),
        Cell::Difference(range) => {
            estimate(charts::whisker(scale, [range.low, range.difference, range.high], &[("zero", 0.0)]))
        }
        _ => html! { (prose(&words)) },
    }
}
