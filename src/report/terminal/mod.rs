//! The terminal report: the answer first, in 80 columns and about one screen.

mod comparison;
mod examples;
mod screen;

use std::path::Path;

use screen::Column::{Name, Number, Place, Word};
use screen::{BAD, BOLD, DIM, DOUBTFUL, GOOD, PLAIN, Screen, bar, cell, fits, plain};

use crate::analysis::words::{count, counted, percent};
use crate::analysis::{Failure, Gate, Group, Report, Retries, Timeline};
use crate::tally::Location;

/// The height to aim for. Failure rows take what the rest leaves, but never fewer than [`FEWEST_ROWS`].
const HEIGHT: usize = 23;
const FEWEST_ROWS: usize = 5;
const MOST_GROUPS: usize = 6;

pub fn render(report: &Report, examples: bool) -> String {
    let mut screen = Screen::default();
    let rows =
        if report.comparisons.is_empty() { audit(&mut screen, report) } else { comparison::all(&mut screen, report) };
    if examples {
        examples::section(&mut screen, &rows);
    }
    screen.into_text()
}

/// Returns the failure rows that it showed.
fn audit<'a>(screen: &mut Screen, report: &'a Report) -> Vec<&'a Failure> {
    screen.ends(cell(report.headline(), BOLD), cell(report.caveat(), DIM));
    alerts(screen, report);
    layers(screen, report);

    let mut rest = Screen::default();
    groups(&mut rest, report);
    if let Some(retries) = &report.retries {
        cures(&mut rest, retries);
    }
    if let Some(time) = &report.time {
        sparkline(&mut rest, time);
    }
    footer(&mut rest, report, &report.notes());

    let room = HEIGHT.saturating_sub(screen.height() + rest.height() + 3).max(FEWEST_ROWS);
    let shown = if report.failures.len() <= room + 1 { &report.failures } else { &report.failures[..room] };
    failures(screen, report, shown);
    screen.append(rest);
    shown.iter().collect()
}

/// What must not be missed: an incomplete input, and the gate.
fn alerts(screen: &mut Screen, report: &Report) {
    report.warnings().iter().for_each(|warning| screen.paragraph(0, warning, BAD.bold()));
    if let Some(gate) = &report.gate {
        let style = match gate.outcome {
            Gate::Passed => GOOD,
            Gate::Inconclusive => DOUBTFUL,
            Gate::Failed => BAD,
        };
        screen.paragraph(0, &gate.sentence(), style);
    }
    screen.gap();
}

fn footer(screen: &mut Screen, report: &Report, notes: &[String]) {
    notes.iter().for_each(|note| screen.paragraph(0, note, PLAIN));
    screen.paragraph(0, &report.source_sentence(), DIM);
}

fn layers(screen: &mut Screen, report: &Report) {
    let rows = report.layers.iter().map(|row| {
        vec![
            plain(row.layer.name()),
            plain(count(row.checked)),
            plain(count(row.failed)),
            plain(rate(row.pass_rate)),
            cell(bar(row.pass_rate.unwrap_or_default(), 20), GOOD),
        ]
    });
    screen.table(
        &[("layer", Word), ("checked", Number), ("failed", Number), ("passed", Number), ("", Word)],
        rows.collect(),
    );
    screen.gap();
}

fn failures(screen: &mut Screen, report: &Report, shown: &[Failure]) {
    if shown.is_empty() {
        return;
    }
    let columns = [
        ("layer", Word),
        ("field", Name),
        ("error", Name),
        ("responses", Number),
        ("share", Number),
        ("first at", Place),
    ];
    let rows = |place: &dyn Fn(&Location) -> String| -> Vec<_> {
        let row = |row: &Failure| {
            vec![
                plain(row.layer.name()),
                plain(&row.field),
                cell(&row.error, BOLD),
                plain(count(row.responses)),
                plain(percent(row.share)),
                cell(row.first.as_ref().map(place).unwrap_or_default(), DIM),
            ]
        };
        shown.iter().map(row).collect()
    };
    // The last line names a lone input in full.
    let lone = report.inputs.len() == 1;
    let mut table = rows(&Location::to_string);
    if lone && !fits(&columns, &table) {
        table = rows(&|at| format!("{}:{}", Path::new(&at.file).file_name().unwrap_or_default().display(), at.line));
    }
    if lone && !fits(&columns, &table) {
        table = rows(&|at| format!("line {}", at.line));
    }
    screen.table(&columns, table);
    more(screen, report.failures.len() - shown.len(), "more row");
    for row in shown.iter().filter(|row| row.undecided > 0) {
        let undecided = counted(row.undecided, "response");
        screen.paragraph(
            0,
            &format!("{} was undecided on {undecided}: it could not be evaluated.", row.error),
            DOUBTFUL,
        );
    }
    screen.gap();
}

fn groups(screen: &mut Screen, report: &Report) {
    if report.groups.is_empty() {
        return;
    }
    let mut shown: Vec<&Group> = report.groups.iter().collect();
    if shown.len() > MOST_GROUPS {
        // By the top of the interval, so that one bad response does not make the worst group.
        let hope = |group: &Group| group.acceptance.map_or(f64::INFINITY, |rate| rate.high);
        shown.sort_by(|a, b| hope(a).total_cmp(&hope(b)));
        shown.truncate(MOST_GROUPS - 1);
    }
    let rows = shown.iter().map(|group| {
        vec![
            plain(group.name()),
            plain(count(group.responses)),
            cell(rate(group.acceptance.map(|acceptance| acceptance.rate)), BOLD),
            cell(group.acceptance.map(|acceptance| acceptance.interval()).unwrap_or_default(), DIM),
            plain(group.failures.first().map_or("", |failure| &failure.error)),
        ]
    });
    let by = report.by.join(", ");
    let columns =
        [(&*by, Name), ("responses", Number), ("accepted", Number), ("interval", Number), ("top error", Name)];
    screen.table(&columns, rows.collect());
    more(screen, report.groups.len() - shown.len(), "better or smaller group");
    screen.gap();
}

fn cures(screen: &mut Screen, retries: &Retries) {
    if retries.errors.is_empty() {
        return;
    }
    let rows = retries.errors.iter().take(3).map(|row| {
        let counts = [row.retried, row.cured, row.repeated].map(|number| plain(count(number)));
        [plain(&row.field), plain(&row.error)].into_iter().chain(counts).collect()
    });
    let columns = [("field", Name), ("error", Name), ("retried", Number), ("cured", Number), ("repeated", Number)];
    screen.table(&columns, rows.collect());
    screen.gap();
}

fn sparkline(screen: &mut Screen, time: &Timeline) {
    const LEVELS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let steps = time.condensed(24);
    let [(first, _), _, _, ..] = steps[..] else { return };
    let rates = || steps.iter().filter_map(|step| step.1);
    let (low, high) = rates().fold((1.0_f64, 0.0_f64), |(low, high), step| (low.min(step.rate), high.max(step.rate)));
    // The scale spans a few intervals at least, so that noise does not look like a storm.
    let noise = rates().map(|step| step.high - step.low).fold(1.0, f64::min);
    let scale = (high - low).max(4.0 * noise).clamp(1e-9, 1.0);
    let level = |rate: f64| LEVELS[(7.0 - 7.0 * (high - rate) / scale).round() as usize];
    let line: String = steps.iter().map(|(_, step)| step.map_or(' ', |step| level(step.rate))).collect();
    let hours = steps[1].0.duration_since(first).as_hours();
    let title = match hours {
        1 => "accepted by hour ".into(),
        ..48 => format!("accepted by {hours} h "),
        _ => format!("accepted by {} d ", hours / 24),
    };
    let legend = format!(" {} to {}, from {}", percent(low), percent(high), time.label(first));
    let legend = screen::start_of(&legend, screen::WIDTH - title.len() - steps.len());
    screen.line([plain(title), cell(line, GOOD), cell(legend, DIM)]);
}

fn more(screen: &mut Screen, hidden: usize, what: &str) {
    if hidden > 0 {
        screen.paragraph(0, &format!("and {}: see them all with -o report.html", counted(hidden as u64, what)), DIM);
    }
}

fn rate(rate: Option<f64>) -> String {
    rate.map_or_else(|| "-".into(), percent)
}
