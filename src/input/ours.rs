//! The one test for a file that tamis wrote.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::Source;
use super::head::Head;
use crate::json::Arena;

/// What tamis wrote.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ours {
    /// A report in JSON, which can be merged and compared.
    SavedReport,
    /// A report in any other format.
    Report,
    Rows,
    /// What `tamis retry` wrote for a provider.
    Requests,
    /// No bytes at all, as `--rejected` leaves when all is well.
    Empty,
}

/// How the reports in HTML, JUnit and Markdown begin.
const OPENINGS: [&str; 3] = [
    r#"<!DOCTYPE html><html lang="en" data-generator="tamis">"#,
    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"tamis\"",
    "<!-- tamis report -->",
];

/// The key of a Parquet file's metadata.
pub(super) const PARQUET_KEY: &str = "tamis";

static RETRY_ID: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("-[0-9a-f]{12}([0-9a-f]{5})?-try[0-9]").expect("a valid pattern"));

impl Ours {
    /// `None` for anyone else's file, and for what is no plain file or cannot be read.
    pub fn of(path: &Path) -> Option<Ours> {
        let metadata = path.metadata().ok().filter(|metadata| metadata.is_file())?;
        Source::local(path, &metadata, false).open().ours()
    }

    pub(super) fn of_text(head: &Head) -> Option<Ours> {
        let text = head.text.trim_start_matches('\u{feff}');
        let header = text.lines().next().filter(|_| head.keys.is_empty()).unwrap_or_default();
        let has_columns = |names: &[&str]| {
            let columns: Vec<_> = header.split([',', ';', '|', '\t']).map(|name| name.trim_matches('"')).collect();
            columns.windows(names.len()).any(|run| run == names)
        };
        if head.is_whole && text.is_empty() {
            Some(Ours::Empty)
        } else if head.has_keys(&["accepted_if_unwrapped"]) || head.has_keys(&["complete", "facts_checked", "accepted"])
        {
            Some(Ours::SavedReport)
        } else if head.has_keys(&["file", "line", "outcome", "layer", "findings"])
            || has_columns(&["file", "line", "id"]) && has_columns(&["outcome", "layer", "field", "path", "error"])
        {
            Some(Ours::Rows)
        } else if OPENINGS.iter().any(|opening| text.starts_with(opening))
            || has_columns(&["layer", "field", "error", "responses", "occurrences", "checked", "rate"])
        {
            Some(Ours::Report)
        } else {
            is_retry_request(head).then_some(Ours::Requests)
        }
    }

    pub(super) fn of_workbook(title: &str) -> Option<Ours> {
        match title {
            "tamis report" => Some(Ours::Report),
            "tamis rows" => Some(Ours::Rows),
            _ => None,
        }
    }
}

/// A request with its answer beside it has more keys, and is a log.
fn is_retry_request(head: &Head) -> bool {
    let is_all = |keys: &[&str]| head.keys.len() == keys.len() && head.has_keys(keys);
    if !is_all(&["custom_id", "params"]) && !is_all(&["custom_id", "method", "url", "body"]) {
        return false;
    }
    let arena = Arena::new();
    // Of a request that is too long for the head, the id is the first string.
    let id = head.first_value(&arena).map_or(head.text.split('"').nth(3), |first| first.get("custom_id")?.plain_str());
    id.is_some_and(|id| RETRY_ID.is_match(id))
}
