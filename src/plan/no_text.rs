//! Outputs show the values of some fields, such as those of `--by`. Under `--no-text` those fields may not lead to
//! anything that a model wrote. A field is refused by its name, by where the answers proved to be, and by its values.

use anyhow::bail;

use crate::analysis::Counted;
use crate::path::FieldPath;
use crate::record::{Layout, Locations, Words};
use crate::tally::Tracking;

/// The check before any log is read.
pub(super) fn check(tracking: &Tracking, locations: &Locations) -> anyhow::Result<()> {
    check_names(tracking, locations, locations.response.as_slice())
}

/// [`check`] once the logs are counted, when it is known where the answers are and which values the fields have.
pub(super) fn check_counted(audit: &Counted, locations: &Locations) -> anyhow::Result<()> {
    let Counted { tracking, tally, .. } = audit;
    // Where the whole record is a provider's body, `$` would rule out its model and its other harmless fields too.
    let places =
        tally.layouts.clone().into_rows().filter(|(layout, field, _)| field != "$" || layout == Layout::Bare.name());
    check_names(tracking, locations, &places.filter_map(|(_, field, _)| field.parse().ok()).collect::<Vec<_>>())?;

    // A value that is a whole object could hold anything.
    let groups = tally.keys.all().iter().flat_map(|key| tracking.by.iter().zip(key));
    let strata = tally.strata.all().iter().flat_map(|key| tracking.stratify.iter().zip(key));
    let is_object = |value: &str| value.trim_start_matches(['[', ' ']).starts_with('{');
    let objects = groups.chain(strata).filter(|(_, value)| tracking.no_text && value.as_deref().is_some_and(is_object));
    objects.map(|(field, _)| field).min().map_or(Ok(()), |field| refuse(field))
}

/// Refuses any shown field whose name says that it holds a model's words, or that leads to one of `answers`.
fn check_names(tracking: &Tracking, locations: &Locations, answers: &[FieldPath]) -> anyhow::Result<()> {
    let Tracking { by, keep, pair, stratify, no_text, .. } = tracking;
    let fields = by.iter().chain(keep).chain(pair).chain(stratify).filter_map(|field| field.parse().ok());
    let mut shown = fields.chain(locations.id.clone()).filter(|_| *no_text);
    shown.find(|path| may_quote(path, answers)).map_or(Ok(()), |path| refuse(path.as_str()))
}

fn refuse(field: &str) -> anyhow::Result<()> {
    bail!(
        "`{field}` may hold what the model wrote, which --no-text keeps out of every output: \
         choose another field, or drop --no-text"
    )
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
