//! `tamis compare` on a terminal: the verdicts first, then why.

use anstyle::Style;

use super::screen::Column::{Name, Number, Word};
use super::screen::{BAD, BOLD, DIM, GOOD, PLAIN, Screen, WIDTH, cell, plain, without_middle};
use super::{alerts, footer, more, rate};
use crate::analysis::words::{count, counted, points};
use crate::analysis::{Adjusted, Change, Comparison, Failure, Report, Trend};
use crate::text::visible;

/// With more candidates, the rest get their verdict and no more.
const MOST_IN_DETAIL: usize = 3;

/// Returns the failure rows that it showed.
pub fn all<'a>(screen: &mut Screen, report: &'a Report) -> Vec<&'a Failure> {
    let several = report.comparisons.len() > 1;
    for comparison in &report.comparisons {
        let style = match comparison.verdict {
            Trend::Better => GOOD.bold(),
            Trend::Worse => BAD.bold(),
            Trend::Unclear => BOLD,
        };
        screen.paragraph(0, &comparison.summary, style);
        if several {
            screen.gap();
        } else {
            notes(screen, comparison);
        }
    }
    alerts(screen, report);

    let mut shown = Vec::new();
    for comparison in report.comparisons.iter().take(MOST_IN_DETAIL) {
        if several {
            screen.paragraph(0, &format!("{} against {}", comparison.candidate, comparison.baseline), BOLD.underline());
            notes(screen, comparison);
        }
        layers(screen, comparison);
        if let Some(adjusted) = &comparison.adjusted {
            strata(screen, comparison, adjusted);
        }
        shown.extend(changes(screen, comparison, if several { 4 } else { 7 }));
        if let Some(paired) = &comparison.paired {
            ids(screen, "Fixed", &paired.fixed_ids, paired.fixed);
            ids(screen, "Broken", &paired.broken_ids, paired.broken);
        }
        screen.gap();
    }
    more(screen, report.comparisons.len().saturating_sub(MOST_IN_DETAIL), "more comparison");
    footer(screen, report, &report.accounting_notes());
    screen.paragraph(0, &format!("* is more than chance. {}", crate::report::caveat(report)), DIM);

    let moved = |row: &&Failure| shown.iter().any(|change| change.field == row.field && change.error == row.error);
    report.failures.iter().filter(moved).collect()
}

fn notes(screen: &mut Screen, comparison: &Comparison) {
    comparison.notes.iter().for_each(|note| screen.paragraph(0, note, PLAIN));
}

fn layers(screen: &mut Screen, comparison: &Comparison) {
    let side = |failed: u64, checked: u64, share: Option<f64>| {
        [plain(format!("{} of {}", count(failed), count(checked))), plain(rate(share))]
    };
    let rows = comparison.layers.iter().map(|row| {
        let before = side(row.baseline_failed, row.baseline_checked, row.baseline_rate);
        let after = side(row.candidate_failed, row.candidate_checked, row.candidate_rate);
        let moved = plain(row.difference.map_or_else(|| "-".into(), points));
        [plain(row.layer.name())].into_iter().chain(before).chain(after).chain([moved]).collect()
    });
    let [before, after] = [comparison.before, comparison.after].map(|whole| {
        let (failed, share) = whole.failed();
        side(failed, whole.responses, Some(share))
    });
    let overall = [plain("overall")].into_iter().chain(before).chain(after).chain([plain(points(comparison.raw()))]);
    let rows = rows.chain([overall.collect()]);
    let [before, after] = titles(comparison, 18);
    let columns =
        [("failed", Word), (&*before, Number), ("", Number), (&*after, Number), ("", Number), ("points", Number)];
    screen.table(&columns, rows.collect());
    screen.gap();
}

fn strata(screen: &mut Screen, comparison: &Comparison, adjusted: &Adjusted) {
    const SHOWN: usize = 5;
    let mut largest: Vec<_> = adjusted.strata.iter().collect();
    if largest.len() > SHOWN {
        largest.sort_by_key(|stratum| std::cmp::Reverse(stratum.baseline_responses + stratum.candidate_responses));
    }
    let side = |failed: u64, responses: u64| plain(format!("{} of {}", count(failed), count(responses)));
    let rows = largest.iter().take(SHOWN).map(|stratum| {
        vec![
            plain(stratum.value.as_deref().unwrap_or("(none)")),
            side(stratum.baseline_failed, stratum.baseline_responses),
            side(stratum.candidate_failed, stratum.candidate_responses),
            plain(stratum.difference.map_or_else(|| "-".into(), points)),
        ]
    });
    let ([before, after], title) = (titles(comparison, 18), format!("failed, by {}", adjusted.field));
    screen.table(&[(&*title, Name), (&*before, Number), (&*after, Number), ("points", Number)], rows.collect());
    more(screen, largest.len().saturating_sub(SHOWN), "smaller value");
    screen.gap();
}

fn changes<'a>(screen: &mut Screen, comparison: &'a Comparison, most: usize) -> Vec<&'a Change> {
    let mut moved: Vec<_> = comparison.changes.iter().filter(|change| change.movement() != "same").collect();
    let hidden = moved.len().saturating_sub(most);
    moved.truncate(most);
    if moved.is_empty() {
        return moved;
    }
    let rows = moved.iter().map(|change| {
        let style: Style = match (change.significant, change.difference < 0.0) {
            (false, _) => PLAIN,
            (true, true) => GOOD,
            (true, false) => BAD,
        };
        let word = Some(change.movement()).filter(|&word| word == "new" || word == "gone").unwrap_or_default();
        let layer = comparison.layers.iter().find(|row| row.layer == change.layer);
        let (before, after) = layer.map_or((None, None), |row| (row.baseline_rate, row.candidate_rate));
        vec![
            plain(&change.field),
            cell(&change.error, BOLD),
            plain(rate(before.map(|_| change.baseline_rate))),
            plain(rate(after.map(|_| change.candidate_rate))),
            cell(points(change.difference), style),
            cell(format!("{} {word}", if change.significant { "*" } else { " " }).trim_end(), style),
        ]
    });
    let columns =
        [("field", Name), ("error", Name), ("before", Number), ("after", Number), ("points", Number), ("", Word)];
    screen.table(&columns, rows.collect());
    more(screen, hidden, "smaller change");
    screen.gap();
    moved
}

/// As many ids as fit on one line.
fn ids(screen: &mut Screen, title: &str, ids: &[String], all: u64) {
    let line = |shown: usize| match all.saturating_sub(shown as u64) {
        0 => format!("{title}: {}", ids[..shown].join(", ")),
        rest => format!("{title}: {} and {}", ids[..shown].join(", "), counted(rest, "other")),
    };
    if !ids.is_empty() {
        let fitting = (2..=ids.len().min(20)).take_while(|&shown| line(shown).len() <= WIDTH).last();
        screen.paragraph(0, &line(fitting.unwrap_or(1)), PLAIN);
    }
}

fn titles(comparison: &Comparison, width: usize) -> [String; 2] {
    [&comparison.baseline, &comparison.candidate].map(|name| without_middle(&visible(name), width))
}
