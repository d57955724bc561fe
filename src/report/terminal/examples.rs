//! `--examples`: a few responses for each failure row, with the fault marked.

use unicode_width::UnicodeWidthStr;

use super::screen::{BAD, BOLD, DIM, PLAIN, Screen, WIDTH, cell, end_of, plain, start_of, without_middle};
use crate::analysis::Failure;
use crate::analysis::words::{count, counted};
use crate::tally::Excerpt;
use crate::text::visible;

const INDENT: usize = 4;

pub fn section(screen: &mut Screen, rows: &[&Failure]) {
    for row in rows {
        screen.gap();
        let (responses, sole) = (counted(row.responses, "response"), count(row.sole_cause));
        screen.paragraph(0, &format!("{} at {}: {responses}, the sole cause in {sole}", row.error, row.field), BOLD);
        screen.paragraph(0, format!("{} {}", row.meaning, row.cure).trim(), DIM);
        for example in &row.examples {
            let id = example.id.as_ref().map(|id| format!(" ({id})")).unwrap_or_default();
            screen.paragraph(2, &format!("{}{id}", example.at), DIM);
            match example.path.as_str() {
                _ if example.message.is_empty() => {}
                "" | "$" => screen.paragraph(INDENT, &example.message, PLAIN),
                path => screen.paragraph(INDENT, &format!("{path}: {}", example.message), PLAIN),
            }
            if let Some(text) = &example.excerpt {
                excerpt(screen, text);
            }
        }
    }
}

/// The carets show the fault where there is no colour.
fn excerpt(screen: &mut Screen, excerpt: &Excerpt) {
    let room = WIDTH - INDENT - 1;
    let [before, marked, after] = [&excerpt.before, &excerpt.marked, &excerpt.after].map(|part| visible(part));
    let marked = without_middle(&marked, if before.is_empty() && after.is_empty() { room } else { room - 24 });
    let context = room - marked.width().min(room);
    let before = end_of(&before, context - after.width().min(context / 2));
    let after = start_of(&after, context.saturating_sub(before.width()));
    let indent = " ".repeat(INDENT);
    screen.line([plain(&indent), plain(&before), cell(&marked, BAD), plain(after)]);
    if !(before.is_empty() && marked.is_empty()) {
        screen.line([plain(indent + &" ".repeat(before.width())), cell("^".repeat(marked.width().max(1)), BAD)]);
    }
}
