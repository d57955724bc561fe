//! One self-contained page. All of it reads without the script, which only sorts, filters and folds.
//!
//! Text from a log reaches the page through `maud` alone, which escapes it, and never a script or a style.

mod charts;
mod comparison;
mod failures;
mod table;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::tables::{self, Medium, Room, shown};
use crate::analysis::{Report, words};

pub const OPENING: &str = r#"<!DOCTYPE html><html lang="en" data-generator="tamis">"#;

const MAX_BYTES: usize = 1_000_000;
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

pub fn render(report: &Report) -> String {
    super::fitted(400, MAX_BYTES, |rows| page(report, Room { medium: Medium::Page, rows }).into_string())
}

fn page(report: &Report, room: Room) -> Markup {
    let title = report.comparisons.first().map_or_else(|| report.headline(), |first| first.summary.clone());
    html! {
        (DOCTYPE)
        html lang="en" data-generator="tamis" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                title { "tamis: " (prose(&title)) }
                link rel="icon" href="data:,";
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                header { b.brand { (charts::sieve()) "tamis" } span { (quoting(&report.source_sentence())) } }
                main { (sections(report, room)) }
                footer {
                    "A response fails at the first layer that objects, and later layers do not count it. "
                    "Intervals of acceptance are Wilson's, at 95%. Nothing was repaired."
                }
                script { (PreEscaped(include_str!("page.js"))) }
            }
        }
    }
}

fn sections(report: &Report, room: Room) -> Markup {
    html! {
        @for warning in report.warnings() { p.banner.failed role="alert" { (prose(&warning)) } }
        @if let Some(gate) = &report.gate { p.banner.(gate.outcome.name()) { (prose(&gate.sentence())) } }
        (comparison::sections(report, room))
        (overview(report))
        @for table in tables::of_audit(report, room, false) {
            @if table.subjects.is_empty() { (table::section(table.title, &table)) } @else { (failures::list(&table, report)) }
        }
        (failures::heat_map(report))
        @if let Some(time) = report.time.as_ref().filter(|time| time.periods.len() > 1) {
            section.card #time { h2 { "Acceptance over time " small { "UTC, with its interval" } } (charts::trend(time)) }
        }
    }
}

fn overview(report: &Report) -> Markup {
    let (accepted, responses) = (words::count(report.accepted), words::counted(report.responses, "response"));
    let compared = !report.comparisons.is_empty();
    html! {
        section.card.lead #overview {
            div {
                @if let Some(acceptance) = report.acceptance {
                    h1 {
                        span.figure { (words::percent(acceptance.rate)) } " "
                        (accepted) " of " (responses) " accepted" @if compared { " in all" }
                    }
                    p.muted { "95% interval: " (acceptance.interval()) }
                } @else {
                    h1 { (report.headline()) }
                }
                p.caveat { (super::caveat(report)) }
            }
            (charts::funnel(report))
            (notes(&report.notes()))
        }
    }
}

fn notes(notes: &[String]) -> Markup {
    html! { @if !notes.is_empty() { ul.notes { @for note in notes { li { (quoting(note)) } } } } }
}

/// A sentence, with what it puts in backticks set as code.
fn quoting(sentence: &str) -> Markup {
    let sentence = prose(sentence);
    let paired = sentence.matches('`').count().is_multiple_of(2);
    html! {
        @for (index, part) in sentence.split(|c| paired && c == '`').enumerate() {
            @if index % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}

fn prose(text: &str) -> String {
    shown(text, 600)
}

fn name(text: &str) -> String {
    shown(text, 120)
}
