//! The terminal report: the answer first, in 80 columns.

mod examples;
mod screen;
mod table;

use std::slice;

use screen::{BAD, BOLD, DIM, DOUBTFUL, GOOD, Screen, WIDTH, plain, styled};

use super::Style;
use super::tables::{self, Medium, Room, Table};
use crate::analysis::words::{self, percent};
use crate::analysis::{Gate, Report, Timeline};

const ROWS: usize = 10;

pub fn render(report: &Report, style: Style) -> String {
    let mut screen = Screen::default();
    let room = Room { medium: Medium::Terminal, rows: style.top.unwrap_or(ROWS) };
    let tables = if report.comparisons.is_empty() {
        audit(&mut screen, report, room)
    } else {
        compare(&mut screen, report, room)
    };
    screen.paragraph(0, &report.source_sentence(), DIM);
    if style.examples {
        examples::section(&mut screen, &tables);
    }
    screen.into_text()
}

/// Returns the tables that it drew.
fn audit<'a>(screen: &mut Screen, report: &'a Report, room: Room) -> Vec<Table<'a>> {
    screen.ends(styled(report.headline(), BOLD), styled(report.caveat(), DIM));
    alerts(screen, report);
    let tables = tables::of_audit(report, room, false);
    tables.iter().for_each(|table| table::draw(screen, table, report));
    report.time.iter().filter(|time| time.days.is_empty()).for_each(|time| sparkline(screen, time));
    screen.paragraphs(&report.notes());
    tables
}

fn compare<'a>(screen: &mut Screen, report: &'a Report, room: Room) -> Vec<Table<'a>> {
    let all = &report.comparisons;
    for comparison in all {
        screen.gap();
        screen.paragraph(0, &comparison.summary, screen::tone(comparison.verdict).bold());
        screen.paragraphs(&comparison.notes);
    }
    alerts(screen, report);

    let mut drawn = Vec::new();
    // Only the first few candidates get tables.
    let candidates = room.rows.div_ceil(4);
    for comparison in all.iter().take(candidates) {
        if all.len() > 1 {
            screen.paragraph(0, &format!("{} against {}", comparison.candidate, comparison.baseline), BOLD.underline());
        }
        let tables = tables::of_comparisons(report, slice::from_ref(comparison), room);
        tables.iter().for_each(|table| table::draw(screen, table, report));
        drawn.extend(tables);
    }
    room.cap("first", candidates, all.len()).iter().for_each(|cap| screen.paragraph(0, cap, DIM));
    screen.gap();
    tables::of_audit(report, room, false).iter().for_each(|table| table::draw(screen, table, report));
    screen.paragraphs(&report.notes());
    screen.paragraph(0, &super::caveat(report), DIM);
    drawn
}

/// What must not be missed: an incomplete input, and the gates.
fn alerts(screen: &mut Screen, report: &Report) {
    report.warnings().iter().for_each(|warning| screen.paragraph(0, warning, BAD.bold()));
    for gate in &report.gates {
        let style = match gate.outcome {
            Gate::Passed => GOOD,
            Gate::Inconclusive => DOUBTFUL,
            Gate::Failed => BAD,
        };
        screen.paragraph(0, &gate.sentence(), style);
    }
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
    let title = format!("Accepted by {} ", words::step(steps[1].0.duration_since(first).as_hours()));
    let legend = format!(" {} to {}, from {}", percent(low), percent(high), time.label(first));
    let legend = screen::head(&legend, WIDTH - title.len() - steps.len());
    screen.line([plain(title), styled(line, GOOD), styled(legend, DIM)]);
}
