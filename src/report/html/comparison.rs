//! Each candidate against the baseline: the verdict, then why.

use std::slice;

use maud::{Markup, html};

use super::{charts, name, prose, sentences, table};
use crate::analysis::{Comparison, Report, words};
use crate::report::scale::Scale;
use crate::report::tables::{self, Cell, Room};

pub fn sections(report: &Report, room: Room) -> Markup {
    let all = &report.comparisons;
    let detailed = &all[..all.len().min(room.rows.div_ceil(50))];
    html! {
        @if let Some(overview) = tables::candidates(all, room).filter(|_| all.len() > 1) {
            (table::section(&overview, report))
        }
        @if detailed.len() < all.len() { p.muted { "The first " (detailed.len()) " follow in detail." } }
        @for comparison in detailed { (section(report, comparison, Room { rows: room.rows.div_ceil(4), ..room })) }
    }
}

fn section(report: &Report, comparison: &Comparison, room: Room) -> Markup {
    html! {
        section.card.comparison {
            div.lead.(comparison.verdict.name()) {
                div {
                    p.verdict { (comparison.verdict.name()) }
                    h1 { (prose(&comparison.summary)) }
                    p.caveat { (crate::report::caveat(report)) }
                }
                div {
                    div.sides {
                        @for (label, side) in [(&comparison.baseline, comparison.before), (&comparison.candidate, comparison.after)] {
                            p {
                                code { (name(label)) }
                                b { (words::percent(side.acceptance.rate)) }
                                small { (words::part_of(side.accepted, side.responses)) " accepted" }
                            }
                        }
                    }
                    (difference(comparison, report.margin()))
                }
                (sentences(&[comparison.opening(report), report.limits()].concat()))
            }
            @for table in tables::of_comparisons(report, slice::from_ref(comparison), room) { (table::list(&table, report)) }
        }
    }
}

/// The change and its interval, between the side on which the candidate is better and that on which it is worse.
fn difference(comparison: &Comparison, margin: Option<f64>) -> Markup {
    let range = comparison.deciding();
    let reach = [range.low, range.high].into_iter().chain(margin).flat_map(|value| [value, -value]);
    let scale = Scale::holding(reach);
    let marks: Vec<_> = [("zero", 0.0)].into_iter().chain(margin.map(|margin| ("margin", margin))).collect();
    let interval = Cell::Difference(range).note().unwrap_or_default();
    let candidate = name(&comparison.candidate);
    html! {
        div.difference {
            p { "Change in failure rate: " b { (words::points(range.difference)) " points " } small { (interval) } }
            (charts::whisker(scale, [range.low, range.difference, range.high], &marks))
            (charts::axis(scale, ""))
            p.ends { span.better { "← " (candidate) " is better" } span.worse { (candidate) " is worse →" } }
            @if let Some(margin) = margin {
                p.legend { "The dashed line is the margin, " (words::points(margin)) " points. The gate passes if the whole interval lies left of it." }
            }
        }
    }
}
