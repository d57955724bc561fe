//! Which fields the layouts read, so that a log stored by column need not decode the rest, such as its prompts.

use super::failure::{CAUSES, MESSAGES};
use super::layout::{self, Recognizer};
use super::names::{self, Claim, Hint, Role};
use super::otlp;

/// Whether recognising and reading a record can touch `column`, one of the log's leaves `all`.
pub fn is_read(column: &[&str], all: &[Vec<&str>]) -> bool {
    may_hold_response(column, all) || is_read_by(layout::all(), column, all)
}

/// Whether one of `layouts` that the log may be in, or the reading of a flat record's other fields, touches `column`.
pub fn is_read_by(layouts: impl Iterator<Item = &'static Recognizer>, column: &[&str], all: &[Vec<&str>]) -> bool {
    let dotted = column.join(".");
    let is_present =
        |layout: &Recognizer| all.iter().any(|leaf| leaf.first().is_some_and(|top| layout.marks.contains(top)));
    let wanted = layouts.filter(|layout| is_present(layout)).flat_map(|layout| layout.columns);
    is_context(column)
        || is_note(column, all)
        || wanted.chain(layout::OTHER_COLUMNS).any(|path| is_within(&dotted, path) || is_within(path, &dotted))
}

/// Whether `column` may give the cause of a failure that another column reports.
fn is_note(column: &[&str], all: &[Vec<&str>]) -> bool {
    let has = |wanted: &[Role]| {
        all.iter().any(|leaf| matches!(leaf[..], [top] if names::role(top).is_some_and(|it| wanted.contains(&it))))
    };
    match column {
        [name] if MESSAGES.contains(name) => has(&[Role::Speaker]),
        [name] => CAUSES.contains(name) && has(&[Role::Speaker, Role::Status, Role::Error]),
        [holder, "error" | "exception", ..] => names::hint(holder) == Hint::Container,
        _ => false,
    }
}

/// Beside a sure field, a lesser one is as likely the prompt, and matters only as a provider's body.
fn may_hold_response(column: &[&str], all: &[Vec<&str>]) -> bool {
    let claim = |column: &[&str]| match names::role(column.first()?.split('.').next()?) {
        Some(Role::Response(claim)) => Some(claim),
        _ => None,
    };
    match (claim(column), column.get(1)) {
        (None, _) | (Some(Claim::Body), Some(&"messages")) => false,
        (Some(Claim::Sure), _) | (_, Some(_)) => true,
        (_, None) => all.iter().all(|leaf| claim(leaf) != Some(Claim::Sure)),
    }
}

/// Whether `column` is read even when the user says where the response is.
pub fn is_context(column: &[&str]) -> bool {
    let Some(top) = column.first() else { return false };
    match names::role(top) {
        Some(Role::Response(_)) => false,
        Some(_) => true,
        None => otlp::is_batch_column(top),
    }
}

/// Whether `column` is a part of a provider's body, at any depth, that says nothing about the answers.
pub fn is_bulk(column: &[&str], all: &[Vec<&str>]) -> bool {
    (0..column.len()).any(|depth| {
        let (parent, inside) = (&column[..depth], column[depth..].join("."));
        let has =
            |path| all.iter().filter_map(|leaf| leaf.strip_prefix(parent)).any(|leaf| is_within(&leaf.join("."), path));
        layout::BULK.iter().any(|bulk| bulk.unread.iter().any(|path| is_within(&inside, path)) && has(bulk.beside))
    })
}

fn is_within(path: &str, parent: &str) -> bool {
    path.strip_prefix(parent).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}
