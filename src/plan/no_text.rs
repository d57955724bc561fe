//! Outputs show the values of some fields, such as those of `--by`. Under `--no-text` those fields may not lead to
//! anything that a model wrote. A field is refused by its name, by where the answers proved to be, and by its values.

use super::error::About;
use super::{Error, ErrorKind};
use crate::analysis::{Adjusted, Paired, Report};
use crate::path::FieldPath;
use crate::pipeline::refuse_quoting;
use crate::record::{Layout, Locations, Words};
use crate::tally::Tracking;

/// The check before any log is read.
pub(super) fn check(tracking: &Tracking, locations: &Locations) -> Result<(), Error> {
    let Tracking { by, keep, pair, stratify, no_text, .. } = tracking;
    let fields = by.iter().chain(keep).chain(pair).chain(stratify).filter_map(|field| field.parse().ok());
    let mut shown = fields.chain(locations.id.clone()).filter(|_| *no_text);
    shown.find(|path| may_quote(path, locations.response.as_slice())).map_or(Ok(()), |path| refuse(path.as_str()))
}

/// The check before a report is written, when it is known where the answers are and which values the fields have.
/// A saved report may show fields that `tracking` does not name.
pub(super) fn check_report(report: &Report, tracking: &Tracking, id: Option<&FieldPath>) -> Result<(), Error> {
    if !tracking.no_text {
        return Ok(());
    }
    // Where the whole record is a provider's body, `$` would rule out its model and its other harmless fields too.
    let places = report.layouts.iter().filter(|used| used.field != "$" || used.layout == Layout::Bare.name());
    let answers: Vec<_> = places.filter_map(|used| used.field.parse().ok()).collect();
    let is_refused = |field: &str| field.parse().is_ok_and(|path| may_quote(&path, &answers));
    // A value that is a whole object could hold anything.
    let is_object = |value: &str| value.trim_start_matches(['[', ' ']).starts_with('{');
    let in_rows = tracking.keep.iter().map(String::as_str).chain(id.map(FieldPath::as_str));
    let mut shown = in_rows.map(|field| (field, Vec::new())).chain(shown_values(report));
    let found = shown.find(|(field, values)| is_refused(field) || values.iter().copied().any(is_object));
    found.map_or(Ok(()), |(field, _)| refuse(field))
}

/// Each field of the records that a report shows, with its values.
fn shown_values(report: &Report) -> Vec<(&str, Vec<&str>)> {
    let values = |field| report.groups.iter().filter_map(|group| group.key[field].as_str()).collect();
    let mut shown: Vec<_> = report.by.iter().map(|field| (field.as_str(), values(field))).collect();
    for comparison in &report.comparisons {
        if let Some(Paired { field, fixed_ids, broken_ids, .. }) = &comparison.paired {
            shown.push((field, fixed_ids.iter().chain(broken_ids).map(String::as_str).collect()));
        }
        if let Some(Adjusted { field, strata, .. }) = &comparison.adjusted {
            shown.push((field, strata.iter().filter_map(|stratum| stratum.value.as_deref()).collect()));
        }
    }
    shown
}

fn refuse(field: &str) -> Result<(), Error> {
    refuse_quoting(field).about(ErrorKind::Options)
}

/// Whether the value at `path` may be, hold or be part of what a model wrote.
fn may_quote(path: &FieldPath, answers: &[FieldPath]) -> bool {
    let overlaps = |answer| names(answer).zip(names(path)).all(|(theirs, ours)| theirs == ours);
    path.as_str() != "file"
        && (path.is_root() || answers.iter().any(overlaps) || names(path).any(|name| Words(name).name_model_text()))
}

/// A span's attributes are found without `attributes.` too.
fn names(path: &FieldPath) -> impl Iterator<Item = &str> {
    path.names().skip_while(|&name| name == "attributes")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_is_refused_by_the_words_of_its_name() {
        let quotes = |path: &str| may_quote(&path.parse().unwrap(), &["call.said".parse().unwrap()]);
        for path in [
            "$",
            "reasoning",
            "reasoning_content",
            "metadata.rawResponse",
            "['Model Output']",
            "request.messages[1]",
            "attributes.llm.output_messages",
            "response.type",
            "tool_name",
            "call",
            "call.said.label",
        ] {
            assert!(quotes(path), "{path}");
        }
        for path in [
            "file",
            "model",
            "finish_reason",
            "request.response_format.type",
            "reasoning_effort",
            "output_tokens",
            "context",
            "call.v",
        ] {
            assert!(!quotes(path), "{path}");
        }
    }
}
