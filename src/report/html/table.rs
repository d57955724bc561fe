//! Tables. The script finds a `.list`, its `.head` and its `.rows`, whether or not they are a `table`.

use maud::{Markup, html};

use super::{charts, name, prose};
use crate::report::scale::Scale;
use crate::report::tables::{Cell, Column, Table};

pub fn section(title: &str, table: &Table<'_>) -> Markup {
    html! { section.card.list { h2 { (title) } (grid(table)) } }
}

pub fn grid(table: &Table<'_>) -> Markup {
    let scales: Vec<_> = table.columns.iter().map(scale).collect();
    html! {
        div.scroll { table {
            thead { tr.head {
                @for (column, &scale) in table.columns.iter().zip(&scales) {
                    th.number[column.is_numeric()] scope="col" { (heading(column, scale)) }
                }
            } }
            tbody.rows {
                @for row in 0..table.rows { tr {
                    @for (column, &scale) in table.columns.iter().zip(&scales) {
                        @let value = &column.cells[row];
                        td.number[column.is_numeric()] data-value=[value.number()] { (cell(value, scale)) }
                    }
                } }
            }
        } }
        (cap(table.cap.as_deref()))
    }
}

pub fn cap(cap: Option<&str>) -> Markup {
    html! { @if let Some(cap) = cap { p.muted.cap { (cap) } } }
}

/// What the column's bars or intervals are drawn against.
pub fn scale(column: &Column<'_>) -> Scale {
    Scale::holding(column.cells.iter().flat_map(|cell| match *cell {
        Cell::Rate(rate) => vec![rate.low, rate.high],
        Cell::Difference(range) => vec![range.low, range.high, 0.0],
        Cell::Bar(share) => vec![0.0, share],
        _ => Vec::new(),
    }))
}

pub fn heading(column: &Column<'_>, scale: Scale) -> Markup {
    let label = html! { span.label { (name(&column.name)) } };
    match column.sample() {
        Cell::Rate(_) => html! { div.estimate { (label) (charts::axis(scale, "%")) } },
        Cell::Difference(_) => html! { div.estimate { (label) (charts::axis(scale, "")) } },
        _ => label,
    }
}

pub fn cell(cell: &Cell<'_>, scale: Scale) -> Markup {
    let words = cell.words();
    let estimate = |plot| html! { div.estimate { b { (words) } small { (cell.note().unwrap_or_default()) } (plot) } };
    match *cell {
        Cell::Name(_) | Cell::Place(_) => html! { code { (name(&words)) } },
        Cell::Layer(layer) => html! { span.layer.(layer.name()) { (words) } },
        Cell::Fraction(..) => html! { (words) " " small { (cell.note().unwrap_or_default()) } },
        Cell::Count(0) => html! { span.muted { "0" } },
        Cell::Bar(share) => html! { span.share { (charts::bar(scale.place(share))) span { (words) } } },
        Cell::Rate(rate) => estimate(charts::whisker(scale, [rate.low, rate.rate, rate.high], None)),
        Cell::Difference(range) => {
            estimate(charts::whisker(scale, [range.low, range.difference, range.high], Some(0.0)))
        }
        _ => html! { (prose(&words)) },
    }
}
