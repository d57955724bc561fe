//! Charts as inline SVG. Shapes stretch to any width, and labels are HTML, so they keep their size.

use std::fmt::Write;

use maud::{Markup, html};

use crate::analysis::{Rate, Report, Timeline, words};
use crate::report::scale::Scale;

fn percent(place: f64) -> String {
    format!("{place:.2}%")
}

/// The emblem: a sieve.
pub fn sieve() -> Markup {
    html! {
        svg viewBox="0 0 20 20" aria-hidden="true" {
            path d="M1 3h18a9 9 0 0 1-18 0z" {}
            @for (x, y) in [(6, 15), (10, 18), (14, 15)] { circle cx=(x) cy=(y) r="1.4" {} }
        }
    }
}

/// A bar for each layer, as long as the responses that reached it, with those that failed there at its end.
pub fn funnel(report: &Report) -> Markup {
    let share = |count: u64| percent(count as f64 / report.totals.responses.max(1) as f64 * 100.0);
    html! {
        div.funnel {
            @for row in &report.totals.layers {
                @let passed = row.checked - row.failed;
                div.(row.layer.name()) {
                    p { span.layer { (row.layer.name()) } small { (words::question(row.layer)) } }
                    svg aria-hidden="true" {
                        rect.passed width=(share(passed)) height="100%" {}
                        rect x=(share(passed)) width=(share(row.failed)) height="100%" {}
                    }
                    @match row.pass_rate {
                        Some(rate) => p {
                            b { (words::count(row.failed)) } " of " (words::count(row.checked)) " failed "
                            small { (words::percent(rate)) " passed" }
                        },
                        None => p.muted { "not reached" },
                    }
                }
            }
            div.accepted {
                p { span.layer { "accepted" } small { "passed every check" } }
                svg aria-hidden="true" { rect width=(share(report.totals.accepted)) height="100%" {} }
                p { b { (words::count(report.totals.accepted)) } " of " (words::count(report.totals.responses)) }
            }
        }
    }
}

pub fn bar(length: f64) -> Markup {
    html! { svg.bar aria-hidden="true" { rect width=(percent(length)) height="100%" rx="2" {} } }
}

/// An estimate between the ends of its interval, and a line of some class at each of `marks`.
pub fn whisker(scale: Scale, values: [f64; 3], marks: &[(&str, f64)]) -> Markup {
    let [low, estimate, high] = values.map(|value| percent(scale.place(value)));
    html! {
        svg.whisker aria-hidden="true" {
            @for &(class, value) in marks { @let x = percent(scale.place(value)); line.(class) x1=(x) x2=(x) y2="100%" {} }
            line x1=(low) x2=(high) y1="50%" y2="50%" {}
            circle cx=(estimate) cy="50%" r="4.5" {}
        }
    }
}

/// The labels of a scale's ticks, to be spread evenly.
pub fn axis(scale: Scale, unit: &str) -> Markup {
    // Adding zero turns a negative zero into the usual one.
    let label = |tick: f64| format!("{:.*}{unit}", scale.decimals(), (tick * 1e6).round() / 1e4 + 0.0);
    html! { span.axis aria-hidden="true" { @for tick in scale.ticks() { i { (label(tick)) } } } }
}

/// The line, and beneath it the figure of each step, which the script also shows for the step that is pointed at.
pub fn trend(time: &Timeline) -> Markup {
    let steps = time.condensed(168);
    let [(first, _), .., (last, _)] = steps[..] else { return html! {} };
    let step = words::step(steps[1].0.duration_since(first).as_hours());
    let scale = Scale::holding(steps.iter().filter_map(|step| step.1).flat_map(|rate| [rate.low, rate.high]));
    let span = (last.as_second() - first.as_second()).max(1) as f64;
    let x = |start: jiff::Timestamp| ((start.as_second() - first.as_second()) as f64 / span * 100.0).clamp(0.0, 100.0);
    let y = |rate: f64| 100.0 - scale.place(rate);

    // A step with no response breaks the line.
    let (mut line, mut band) = (String::new(), String::new());
    for run in steps.split(|step| step.1.is_none()).filter(|run| !run.is_empty()) {
        let points = |of: fn(Rate) -> f64| run.iter().filter_map(move |&(start, rate)| Some((x(start), y(of(rate?)))));
        trace(&mut line, points(|rate| rate.rate));
        trace(&mut band, points(|rate| rate.high).chain(points(|rate| rate.low).rev()));
    }
    let shift = time.shift.iter().flat_map(|shift| [Some(shift.at), shift.until]).flatten();
    let filled = || steps.iter().filter_map(|&(start, rate)| Some((start, rate?)));
    html! {
        section.card #time {
            h2 { "Acceptance over time " small { "by " (step) ", in UTC" } }
            div.chart {
                (axis(scale, "%"))
                svg role="img" aria-label="Acceptance over time" {
                    @for y in scale.ticks().map(|tick| percent(y(tick))) { line.grid x2="100%" y1=(y) y2=(y) {} }
                    svg viewBox="0 0 100 100" preserveAspectRatio="none" { path.band d=(band) {} path.line d=(line) {} }
                    @for x in shift.map(|at| percent(x(at))) { line.shift x1=(x) x2=(x) y2="100%" {} }
                    @for (start, rate) in filled() {
                        circle cx=(percent(x(start))) cy=(percent(y(rate.rate))) r=(if steps.len() > 48 { 1.5 } else { 3.0 }) {}
                    }
                }
                p { span { (time.label(first)) } span { (time.label(last)) } }
            }
            p.legend {
                "The band is the 95% interval."
                @if time.shift.is_some() { " A dashed line marks a clear change." }
                @if time.untimed > 0 { " It leaves out " (words::counted(time.untimed, "response")) " with no time." }
            }
            details { summary { "Every figure" } }
            ol.steps { @for (start, rate) in filled() {
                li { (time.label(start)) " " b { (words::percent(rate.rate)) } " " small { "(" (rate.interval()) ")" } }
            } }
        }
    }
}

fn trace(path: &mut String, points: impl Iterator<Item = (f64, f64)>) {
    for (index, (x, y)) in points.enumerate() {
        // Writing to memory cannot fail.
        let _ = write!(path, "{}{x:.2} {y:.2}", if index == 0 { 'M' } else { 'L' });
    }
}
