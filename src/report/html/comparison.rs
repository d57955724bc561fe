//! Each candidate against the baseline: the verdict, then why.

use std::slice;

use maud::{Markup, html};

use super::{charts, name, notes, prose, table};
use crate::analysis::{Comparison, Paired, Report, words};
use crate::report::scale::Scale;
use crate::report::tables::{self, Cell, Room};

pub fn sections(report: &Report, room: Room) -> Markup {
    let all = &report.comparisons;
    let detailed = &all[..all.len().min(room.rows.div_ceil(50))];
    html! {
        @if let Some(overview) = tables::candidates(all, room).filter(|_| all.len() > 1) {
            (table::section("Candidates", &overview))
        }
        @if detailed.len() < all.len() { p.muted { "The first " (detailed.len()) " follow in detail." } }
        @for comparison in detailed { (section(report, comparison, Room { rows: room.rows.div_ceil(4), ..room })) }
    }
}

fn section(report: &Report, comparison: &Comparison, room: Room) -> Markup {
    let range = comparison.deciding();
    let scale = Scale::holding([range.low, range.high, -range.low, -range.high]);
    let interval = Cell::Difference(range).note().unwrap_or_default();
    let one = slice::from_ref(comparison);
    html! {
        section.card.comparison.(comparison.verdict.name()) {
            div.lead {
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
                                small { (words::count(side.accepted)) " of " (words::count(side.responses)) " accepted" }
                            }
                        }
                    }
                    div.difference {
                        p { "Change in failure rate: " b { (words::points(range.difference)) " points " } small { (interval) } }
                        (charts::whisker(scale, [range.low, range.difference, range.high], Some(0.0)))
                        (charts::axis(scale, ""))
                    }
                }
                (notes(&comparison.notes))
            }
            @for table in tables::of_comparisons(report, one, room) { div.list { h2 { (table.title) } (table::grid(&table)) } }
            @if let Some(paired) = &comparison.paired { (pairs(paired, room)) }
        }
    }
}

fn pairs(paired: &Paired, room: Room) -> Markup {
    let changed = [("broken", paired.broken, &paired.broken_ids), ("fixed", paired.fixed, &paired.fixed_ids)];
    html! {
        div.pairs {
            h2 { "The same inputs " small { (words::counted(paired.pairs, "pair")) " by " (name(&paired.field)) } }
            p.muted {
                (words::count(paired.both_accepted)) " accepted on both sides, "
                (words::count(paired.both_rejected)) " rejected on both, "
                (words::count(paired.unmatched)) " unmatched."
            }
            @for (outcome, count, ids) in changed.into_iter().filter(|&(_, count, _)| count > 0) {
                details {
                    summary { b { (words::count(count)) } " " (outcome) }
                    p {
                        @for id in ids.iter().take(room.rows) { code { (name(id)) } " " }
                        @if let more @ 1.. = count.saturating_sub(room.rows as u64) { "and " (words::count(more)) " more" }
                    }
                }
            }
        }
    }
}
