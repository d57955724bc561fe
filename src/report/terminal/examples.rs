//! `--examples`: a few responses for each failure row, with the fault marked.

use unicode_width::UnicodeWidthStr;

use super::screen::{BAD, BOLD, DIM, PLAIN, Screen, WIDTH, head, middle, plain, styled, tail};
use crate::analysis::Failure;
use crate::analysis::words::{count, counted};
use crate::report::tables::{Table, Topic};
use crate::tally::Excerpt;
use crate::text::visible;

const INDENT: usize = 4;

pub fn section(screen: &mut Screen, tables: &[Table<'_>]) {
    let mut shown = Vec::new();
    for topic in tables.iter().flat_map(|table| &table.topics) {
        let Some(Topic::Failure(row)) = *topic else { continue };
        // Several candidates may have the same row.
        if shown.contains(&row) {
            continue;
        }
        shown.push(row);
        screen.gap();
        let Failure { name, counts, details, .. } = row;
        let (responses, sole) = (counted(counts.responses, "response"), count(counts.sole_cause));
        screen.paragraph(0, &format!("{name}: {responses}, the sole cause in {sole}"), BOLD);
        screen.paragraph(0, format!("{} {}", details.meaning, details.cure).trim(), DIM);
        for example in &details.examples {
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
    let marked = middle(&marked, if before.is_empty() && after.is_empty() { room } else { room - 24 });
    let context = room - marked.width().min(room);
    let before = tail(&before, context - after.width().min(context / 2));
    let after = head(&after, context.saturating_sub(before.width()));
    let indent = " ".repeat(INDENT);
    screen.line([plain(&indent), plain(&before), styled(&marked, BAD), plain(after)]);
    if !(before.is_empty() && marked.is_empty()) {
        screen.line([plain(indent + &" ".repeat(before.width())), styled("^".repeat(marked.width().max(1)), BAD)]);
    }
}
