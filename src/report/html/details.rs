//! What a row of a table opens onto.

use maud::{Markup, html};

use super::{name, prose, quoting};
use crate::analysis::{Failure, FailureName, Report, words};
use crate::check::Layer;
use crate::report::tables::{Topic, shown};
use crate::tally::Example;

/// `rows` is the length of the table, whose rows share the room.
pub fn of(topic: Topic<'_>, report: &Report, rows: usize) -> Markup {
    let most = (2_000 / rows).clamp(5, 20);
    match topic {
        Topic::Failure(failure) => explanation(failure, report),
        Topic::Input(input) => figure(&input.name, &input.example),
        Topic::Group(group) => failures(group.failures(), group.totals.responses, most),
        Topic::Route(route) => {
            let own = report.failures.iter().filter(|row| row.name.route.as_ref() == Some(&route.name));
            failures(
                own.map(|row| Failure { name: FailureName { route: None, ..row.name.clone() }, ..row.clone() }),
                route.totals.responses,
                most,
            )
        }
    }
}

/// The first `most` failures of a group or a route, which has so many `responses`.
fn failures(mut all: impl Iterator<Item = Failure>, responses: u64, most: usize) -> Markup {
    let first: Vec<_> = all.by_ref().take(most).collect();
    html! {
        @if first.is_empty() { p.muted { "No response failed a check." } }
        ol.failures { @for row in &first {
            li.(row.name.layer.name()) {
                b { (words::count(row.counts.responses)) } " " small { (words::percent(row.counts.responses as f64 / responses as f64)) } " "
                span.layer { (quoting(&row.name.to_string())) }
            }
        } }
        @if let more @ 1.. = all.count() { p.muted { "and " (words::counted(more as u64, "smaller failure")) } }
    }
}

fn explanation(failure: &Failure, report: &Report) -> Markup {
    let (who, details) = (report.who_is_hit(failure), &failure.details);
    let values = details.wrong_values(15);
    let terms =
        [("Meaning", &details.meaning), ("Wrong values", &values), ("Who is hit", &who), ("Usual cure", &details.cure)];
    html! {
        div.explanation {
            dl {
                @for (term, text) in terms { @if !text.is_empty() { dt { (term) } dd { (quoting(text)) } } }
                dt { "Extent" @if !report.comparisons.is_empty() { ", in all versions" } } dd { (quoting(&failure.extent())) }
            }
            div { @for example in &details.examples { (figure(&failure.name, example)) } }
        }
    }
}

fn figure(failure: &FailureName, example: &Example) -> Markup {
    // Line breaks are shown as they are, and other control characters spelt out.
    let lines = |text: &str| text.split('\n').map(|line| shown(line, 400)).collect::<Vec<_>>().join("\n");
    html! {
        figure {
            figcaption {
                // Only a check's message quotes in backticks. In others they may be the answer's own.
                span { @if failure.layer >= Layer::Rules { (quoting(&example.message)) } @else { (prose(&example.message)) } }
                small {
                    @if example.path != failure.field { (name(&example.path)) " · " }
                    @if let Some(id) = &example.id { (name(id)) " · " } (prose(&example.at.to_string()))
                }
            }
            @if let Some(excerpt) = &example.excerpt {
                pre { code { (lines(&excerpt.before)) mark { (lines(&excerpt.marked)) } (lines(excerpt.after.trim_end())) } }
            }
        }
    }
}
