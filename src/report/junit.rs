//! JUnit XML, for the test tab of a CI system.
//!
//! A gate or a comparison, where there is one, decides alone: a run that passes `--min-acceptance`
//! must not turn red for the failures that it allows. Otherwise each failure row is a failed test.

use maud::{Markup, PreEscaped, html};

use super::tables::shown;
use crate::analysis::{Comparison, Failure, Gate, LayerRow, Report, RouteRow, Trend, words};
use crate::check::Layer;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Passed,
    Failure,
    Error,
    Skipped,
}

struct Case {
    name: String,
    status: Status,
    message: String,
    details: Vec<String>,
}

impl Case {
    fn new(name: impl Into<String>, status: Status, message: impl Into<String>) -> Self {
        Case { name: name.into(), status, message: message.into(), details: Vec::new() }
    }
}

fn failed_if(failed: bool) -> Status {
    if failed { Status::Failure } else { Status::Passed }
}

pub fn render(report: &Report) -> String {
    let mut suites = vec![("tamis.summary".to_owned(), summary(report))];
    suites.extend(report.totals.layers.iter().map(|row| (format!("tamis.{}", row.layer.name()), layer(report, row))));
    let count = |cases: &[Case], status| cases.iter().filter(|case| case.status == status).count();
    let total = |status| suites.iter().map(|(_, cases)| count(cases, status)).sum::<usize>();
    let tests: usize = suites.iter().map(|(_, cases)| cases.len()).sum();
    let xml = html! {
        (PreEscaped("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"))
        testsuites name="tamis" tests=(tests) failures=(total(Status::Failure)) errors=(total(Status::Error)) {
            @for (name, cases) in &suites {
                "\n  "
                testsuite name=(name) tests=(cases.len()) failures=(count(cases, Status::Failure))
                    errors=(count(cases, Status::Error)) skipped=(count(cases, Status::Skipped)) time="0" {
                    @for case in cases { "\n    " (testcase(name, case)) }
                    "\n  "
                }
            }
            "\n"
        }
        "\n"
    };
    xml.into_string()
}

fn testcase(suite: &str, case: &Case) -> Markup {
    const MOST: usize = 1000;
    let message = shown(&case.message, MOST);
    let body = html! { (message) @for line in &case.details { "\n" (shown(line, MOST)) } };
    html! {
        testcase classname=(suite) name=(shown(&case.name, MOST)) time="0" {
            @match case.status {
                Status::Passed => system-out { (body) },
                Status::Failure => failure message=(message) { (body) },
                Status::Error => error message=(message) { (body) },
                Status::Skipped => skipped message=(message) {},
            }
        }
    }
}

fn summary(report: &Report) -> Vec<Case> {
    let mut details = vec![super::caveat(report), report.source_sentence()];
    details.extend(report.warnings().into_iter().chain(report.notes()));
    let groups = report.groups.iter().take(100).map(|it| (it.name(), it.totals.accepted, it.totals.responses));
    let days = report.time.iter().flat_map(|time| &time.days);
    let parts = groups.chain(days.map(|day| (day.start.strftime("%F").to_string(), day.accepted, day.responses)));
    details.extend(parts.map(|(name, accepted, all)| format!("{name}: {} accepted", words::part_of(accepted, all))));
    let mut cases = vec![Case { details, ..Case::new("acceptance", Status::Passed, report.headline()) }];
    cases.extend(report.routes.iter().map(route));
    if !report.complete {
        cases.push(Case::new("every input is read to its end", Status::Error, report.warnings().join(" ")));
    }
    for gate in &report.gates {
        let name = in_route(format!("--{}", gate.option), &gate.route);
        cases.push(Case::new(name, failed_if(gate.outcome != Gate::Passed), gate.sentence()));
    }
    cases.extend(report.comparisons.iter().map(comparison));
    if report.totals.layer(Layer::Facts).is_none() {
        cases.push(Case::new("facts", Status::Skipped, super::caveat(report)));
    }
    cases
}

/// Cases are told apart by their names.
fn in_route(name: String, route: &Option<String>) -> String {
    route.iter().fold(name, |name, route| format!("{name} in {route}"))
}

fn route(route: &RouteRow) -> Case {
    let details = route
        .totals
        .layers
        .iter()
        .map(|row| format!("{}: {} failed", row.layer.name(), words::part_of(row.failed, row.checked)));
    let message = format!("{} accepted", words::part_of(route.totals.accepted, route.totals.responses));
    Case { details: details.collect(), ..Case::new(format!("acceptance in {}", route.name), Status::Passed, message) }
}

fn comparison(comparison: &Comparison) -> Case {
    let Comparison { baseline, candidate, summary, notes, .. } = comparison;
    let failed = comparison.gate.map_or(comparison.verdict == Trend::Worse, |gate| gate != Gate::Passed);
    let changes = comparison.changes.iter().filter(|change| change.significant);
    let changes = changes.map(|row| format!("{}: {} points", row.name, words::points(row.difference)));
    let details = notes.iter().cloned().chain(changes).collect();
    Case { details, ..Case::new(format!("{candidate} against {baseline}"), failed_if(failed), summary) }
}

fn layer(report: &Report, row: &LayerRow) -> Vec<Case> {
    let status = failed_if(report.gates.is_empty() && report.comparisons.is_empty());
    let failures = || report.failures.iter().filter(|failure| failure.name.layer == row.layer);
    let mut cases: Vec<_> = failures().map(|row| failure(report, row, status)).collect();

    let unfailed = |name: &str, route: &Option<String>| {
        let own = report.totals.of_route(&report.routes, route).layer(row.layer);
        let name = in_route(name.into(), route);
        match own.unwrap_or(row).checked {
            0 => Case::new(name, Status::Skipped, "No response reached this layer."),
            all => Case::new(name, Status::Passed, format!("No failure in {}.", words::counted(all, "response"))),
        }
    };
    let checks = report.settings.checks.iter().filter(|check| check.layer == row.layer);
    let passed = checks.filter(|check| {
        failures().all(|failure| (&failure.name.route, &failure.name.error) != (&check.route, &check.name))
    });
    cases.extend(passed.map(|check| unfailed(&check.name, &check.route)));
    if cases.is_empty() {
        cases.push(unfailed(row.layer.name(), &None));
    }
    cases
}

fn failure(report: &Report, failure: &Failure, status: Status) -> Case {
    let (responses, checked) = (words::count(failure.counts.responses), words::counted(failure.checked, "response"));
    let message = format!("{responses} of {checked} ({})", words::percent(failure.rate));
    let mut details = vec![failure.problem(), failure.details.cure.clone(), report.cost_of(failure)];
    details.retain(|line| !line.is_empty());
    details.extend(failure.details.examples.iter().map(|example| format!("{}: {}", example.at, example.message)));
    let name = in_route(format!("{} at {}", failure.name.error, failure.name.field), &failure.name.route);
    Case { name, status, message, details }
}
