//! When one cause explains most rejections and may be harmless, suggests the line of the contract that would allow it.

use std::cmp::Reverse;

use super::{count, counted};
use crate::analysis::{Failure, Report};
use crate::check::{Kinds, Layer};

impl Report {
    /// At most one for each route, and for those with the most rejections first.
    pub(super) fn hints(&self) -> Vec<String> {
        let mut scopes: Vec<_> = self.routes.iter().map(|it| (Some(&it.name), it.totals.rejected())).collect();
        if scopes.is_empty() {
            scopes.push((None, self.totals.rejected()));
        }
        scopes.sort_by_key(|&(_, rejected)| Reverse(rejected));
        scopes.into_iter().filter_map(|(route, rejected)| self.hint(route, rejected)).take(3).collect()
    }

    fn hint(&self, route: Option<&String>, rejected: u64) -> Option<String> {
        let rows = || self.failures.iter().filter(|row| row.name.route.as_ref() == route);
        let of_all = |responses: u64| {
            let place = route.map(|name| format!(" in `{name}`")).unwrap_or_default();
            format!("{} of {}{place}", count(responses), counted(rejected, "rejected response"))
        };
        if let Some(row) = rows().find(|row| row.counts.undecided * 2 > rejected) {
            return Some(format!(
                "`{}` could not be evaluated on {}{}",
                row.name.error,
                of_all(row.counts.undecided),
                guard(row)
            ));
        }
        Kinds::TOLERABLE.iter().find_map(|kind| {
            let rows: Vec<_> =
                rows().filter(|row| row.name.layer < Layer::Rules && row.name.error == kind.name()).collect();
            // One response may have the error at several fields, so only these two counts are sure.
            let responses = rows.first()?.counts.responses.max(rows.iter().map(|row| row.counts.sole_cause).sum());
            let some = if rows.len() > 1 && responses < rejected { "At least " } else { "" };
            let (error, line) = (kind.name(), self.tolerate_line(kind.name()));
            (responses * 2 > rejected).then(|| {
                format!("{some}{} have `{error}`. If your application copes with that, {line}.", of_all(responses))
            })
        })
    }

    fn tolerate_line(&self, error: &str) -> String {
        let all: Vec<_> =
            self.tolerated.iter().map(|row| &*row.error).filter(|&it| it != error).chain([error]).collect();
        match (self.routes.is_empty(), all.len()) {
            (true, _) => format!("put `tolerate = [\"{}\"]` in the contract", all.join("\", \"")),
            (false, 1) => format!("put `tolerate = [\"{error}\"]` in its contract"),
            // The report does not tell which route tolerates what.
            (false, _) => format!("add `\"{error}\"` to `tolerate` in its contract"),
        }
    }
}

/// The end of the sentence on an undecided check: why, and the check with a guard for an optional field.
fn guard(row: &Failure) -> String {
    let mut messages =
        row.details.examples.iter().filter_map(|example| example.message.strip_prefix("could not evaluate `"));
    let Some((check, reason)) = messages.find_map(|message| message.strip_suffix(')')?.split_once("` (")) else {
        return ". If a field may be absent or null, begin the check with `!has(FIELD) || FIELD == null ||`.".into();
    };
    let field = ["` is absent", "` is null"].iter().find_map(|end| reason.strip_prefix('`')?.strip_suffix(end));
    match field.filter(|field| field.chars().all(|c| c.is_alphanumeric() || "_.".contains(c))) {
        Some(field) => {
            let guarded = serde_json::Value::from(format!("!has({field}) || {field} == null || ({check})"));
            format!(", as where {reason}. If that is allowed, write `check = {guarded}`.")
        }
        None => format!(", as where {reason}. If that is allowed, begin the check with a test for it and `||`."),
    }
}
