//! The failure rows, each of which opens onto its cure and its examples, and their heat map.

use maud::{Markup, html};

use super::{name, prose, table};
use crate::analysis::{Failure, Report, words};
use crate::check::Layer;
use crate::report::tables::{Table, shown};
use crate::tally::Example;

pub fn list(failures: &Table<'_>, report: &Report) -> Markup {
    let columns: Vec<_> = failures.columns.iter().map(|column| (column, table::scale(column))).collect();
    html! {
        section.card.list #failures {
            h2 { "Failures " small { "open a row for its cure and examples" } }
            div.head { @for &(column, scale) in &columns { span.number[column.is_numeric()] { (table::heading(column, scale)) } } }
            div.rows {
                @for (row, failure) in report.failures.iter().take(failures.rows).enumerate() {
                    details.(failure.layer.name()) {
                        summary {
                            @for &(column, scale) in &columns {
                                @let cell = &column.cells[row];
                                span.number[column.is_numeric()] data-value=[cell.number()] { (table::cell(cell, scale)) }
                            }
                        }
                        (explanation(failure))
                    }
                }
            }
            (table::cap(failures.cap.as_deref()))
        }
    }
}

fn explanation(failure: &Failure) -> Markup {
    html! {
        div.explanation {
            dl {
                @if !failure.meaning.is_empty() { dt { "Meaning" } dd { (super::quoting(&failure.meaning)) } }
                @if !failure.cure.is_empty() { dt { "Usual cure" } dd { (super::quoting(&failure.cure)) } }
                dt { "Extent" }
                dd {
                    (words::percent(failure.rate)) " of the " (words::counted(failure.checked, "response"))
                    " that reached " (failure.layer.name())
                    @if failure.occurrences > failure.responses { ", " (words::count(failure.occurrences)) " times in all" }
                    @if failure.undecided > 0 { "; undecided in " (words::count(failure.undecided)) }
                    "."
                }
            }
            div { @for example in &failure.examples { (figure(failure, example)) } }
        }
    }
}

fn figure(failure: &Failure, example: &Example) -> Markup {
    let (layer, field) = (failure.layer, failure.field.as_str());
    // Line breaks are shown as they are, and other control characters spelt out.
    let lines = |text: &str| text.split('\n').map(|line| shown(line, 400)).collect::<Vec<_>>().join("\n");
    html! {
        figure {
            figcaption {
                // Only a check's message quotes in backticks. In others they may be the answer's own.
                span { @if layer >= Layer::Rules { (super::quoting(&example.message)) } @else { (prose(&example.message)) } }
                small {
                    @if example.path != field { (name(&example.path)) " · " }
                    @if let Some(id) = &example.id { (name(id)) " · " } (prose(&example.at.to_string()))
                }
            }
            @if let Some(excerpt) = &example.excerpt {
                pre { code { (lines(&excerpt.before)) mark { (lines(&excerpt.marked)) } (lines(excerpt.after.trim_end())) } }
            }
        }
    }
}

/// Fields against errors, for the rows with the most responses.
pub fn heat_map(report: &Report) -> Markup {
    const MOST: usize = 12;
    let (mut fields, mut errors, mut drawn) = (Vec::new(), Vec::new(), Vec::new());
    for failure in &report.failures {
        let (field, error) = (&failure.field, (failure.layer, &failure.error));
        let (new_field, new_error) = (!fields.contains(&field), !errors.contains(&error));
        if !(new_field && fields.len() == MOST || new_error && errors.len() == MOST) {
            fields.extend(new_field.then_some(field));
            errors.extend(new_error.then_some(error));
            drawn.push(failure);
        }
    }
    let [top, _, ..] = drawn[..] else { return html! {} };
    errors.sort_by_key(|&(layer, _)| layer);
    // By the square root, or one large count would leave the rest blank.
    let heat = |failure: &Failure| {
        format!("--heat:{:.0}%", 12.0 + 46.0 * (failure.responses as f64 / top.responses as f64).sqrt())
    };
    html! {
        section.card #heat {
            h2 { "Fields by error " small { "in responses" } }
            div.scroll { table.heat {
                thead { tr { td {} @for (layer, error) in &errors {
                    th.(layer.name()) scope="col" { @for word in name(error).split_inclusive('_') { (word) wbr; } }
                } } }
                tbody { @for &field in &fields { tr {
                    th scope="row" { code { (name(field)) } @if field == "$" { " " small { "the whole answer" } } }
                    @for &error in &errors {
                        @match drawn.iter().find(|row| &row.field == field && (row.layer, &row.error) == error) {
                            Some(row) => td.(row.layer.name()) style=(heat(row)) { (words::count(row.responses)) },
                            None => td {},
                        }
                    }
                } } }
            } }
            @if drawn.len() < report.failures.len() {
                p.muted.cap { "The map holds " (drawn.len()) " of the " (words::count(report.failures.len() as u64)) " failure rows." }
            }
        }
    }
}
