//! One self-contained page. All of it reads without the script, which only sorts, filters and folds.
//!
//! Text from a log reaches the page through `maud` alone, which escapes it, and never a script or a style.

mod charts;
mod comparison;
mod details;
mod heat_map;
mod table;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::tables::{self, Medium, Room, shown};
use crate::analysis::{Report, words};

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
                header { b.brand { (charts::sieve()) "tamis" } span { (prose(&report.subject())) } }
                main { (sections(report, room)) }
                script { (PreEscaped(include_str!("page.js"))) }
            }
        }
    }
}

fn sections(report: &Report, room: Room) -> Markup {
    let is_audit = report.comparisons.is_empty();
    html! {
        @for warning in report.warnings() { p.banner.failed role="alert" { b { (quoting(&warning)) } } }
        @for gate in &report.gates {
            p.banner.(gate.outcome.name()) { b { (prose(&gate.sentence())) } small { (gate.meaning()) } }
        }
        @if is_audit { (overview(report)) } @else { (comparison::sections(report, room)) }
        @for table in tables::of_audit(report, room, false) { (table::section(&table, report)) }
        @if let Some(time) = &report.time { (charts::trend(time)) }
        @if is_audit { (heat_map::section(report)) }
        @if let Some(table) = tables::left_out(report, room) { (table::section(&table, report)) }
        section.card #notes { h2 { "For whoever runs the audit" } (sentences(&report.technical_notes())) }
    }
}

fn overview(report: &Report) -> Markup {
    let (accepted, responses) =
        (words::count(report.totals.accepted), words::counted(report.totals.responses, "response"));
    html! {
        section.card.lead #overview {
            div {
                @if let Some(acceptance) = report.totals.acceptance.filter(|_| !report.totals.counts.nothing_checked()) {
                    h1 { span.figure { (words::percent(acceptance.rate)) } " " (accepted) " of " (responses) " accepted" }
                    p.muted { "95% interval: " (acceptance.interval()) }
                } @else {
                    h1 { (report.headline()) }
                }
                p.caveat { (super::caveat(report)) }
            }
            (charts::funnel(report))
            (sentences(&report.opening()))
        }
    }
}

fn sentences(all: &[String]) -> Markup {
    html! { ul.sentences { @for sentence in all { li { (quoting(sentence)) } } } }
}

/// A sentence, with what it puts in backticks set as code.
fn quoting(sentence: &str) -> Markup {
    html! { @for (part, is_quoted) in words::parts(&prose(sentence)) { @if is_quoted { code { (part) } } @else { (part) } } }
}

fn prose(text: &str) -> String {
    shown(text, 1000)
}

fn name(text: &str) -> String {
    shown(text, 120)
}
