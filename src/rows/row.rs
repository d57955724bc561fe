//! What a row holds.

use std::borrow::Cow;

use jiff::Timestamp;

use crate::check::{Finding, Layer, Verdict};
use crate::json::Node;
use crate::record::{Answer, Finish, Origin, Outcome};
use crate::tally::Observation;

/// One response, or one record that has none.
#[derive(Default)]
pub struct Row<'a> {
    pub file: &'a str,
    pub line: u64,
    pub id: Option<&'a str>,
    pub route: Option<&'a str>,
    /// One value for each `--by` field; none at all if the record is unreadable.
    pub group: &'a [Option<&'a str>],
    pub outcome: &'static str,
    pub layer: Option<Layer>,
    pub findings: &'a [Finding<'a>],
    /// Why there is no response.
    pub reason: Option<&'a str>,
    pub model: Option<&'a str>,
    pub tool: Option<&'a str>,
    pub finish: Option<&'static str>,
    pub time: Option<Timestamp>,
    pub output_tokens: Option<u64>,
    pub response: Option<Cow<'a, str>>,
    /// One value for each `--keep` field; none at all if the record is unreadable.
    pub kept: &'a [Option<Node<'a>>],
    /// Whether keys that the model chose are kept out of the findings' fields.
    pub anonymous: bool,
}

impl<'a> Row<'a> {
    /// The row of an answer, with nothing said of where it came from.
    pub fn judged(answer: &Answer<'a>, verdict: &'a Verdict<'a>) -> Self {
        Row {
            outcome: if verdict.layer.is_some() { "rejected" } else { "accepted" },
            layer: verdict.layer,
            findings: &verdict.findings,
            tool: answer.tool,
            finish: answer.finish.map(Finish::name),
            response: answer.text.map(|text| if answer.origin == Origin::Inline { compact(text) } else { text.into() }),
            ..Row::default()
        }
    }

    /// The row of a record with no response. One that is skipped has none.
    pub(super) fn unanswered(outcome: Outcome<'_>) -> Option<Self> {
        match outcome {
            Outcome::ProviderError(_) => Some(Row { outcome: "provider_error", ..Row::default() }),
            Outcome::NoOutput(reason) => {
                Some(Row { outcome: "no_output", reason: Some(reason.text()), ..Row::default() })
            }
            Outcome::Answered(_) | Outcome::Skipped(_) => None,
        }
    }

    pub(super) fn of(self, seen: &Observation<'a>) -> Self {
        Row {
            file: seen.place.file,
            line: seen.place.line,
            id: seen.call.id,
            route: seen.route,
            group: seen.group,
            kept: seen.kept,
            model: seen.call.model,
            time: seen.call.time,
            output_tokens: seen.call.output_tokens,
            ..self
        }
    }

    /// Drops whatever the model wrote, and so the name of the tool, which it may have made up.
    pub(super) fn without_text(self) -> Self {
        Row { response: None, tool: None, anonymous: true, ..self }
    }

    /// The field, path, error and message of each finding.
    pub(super) fn findings(&self) -> impl Iterator<Item = [&'a str; 4]> {
        self.findings.iter().map(|finding| {
            let field = finding.anonymous_field.filter(|_| self.anonymous).unwrap_or(finding.field);
            [field, finding.path, finding.error.name(), finding.message]
        })
    }

    /// The findings as four cells of a spreadsheet, with a line in each for each finding.
    pub(super) fn flat_findings(&self) -> [Cow<'a, str>; 4] {
        if self.findings.len() <= 1 {
            return self.findings().next().unwrap_or_default().map(Cow::Borrowed);
        }
        std::array::from_fn(|part| self.findings().map(|parts| parts[part]).collect::<Vec<_>>().join("\n").into())
    }
}

/// JSON source less its white space. It is not parsed again, so that its faults stay as they are.
fn compact(source: &str) -> Cow<'_, str> {
    let mut compact = String::new();
    let (mut kept, mut quoted, mut escaped) = (0, false, false);
    for (at, byte) in source.bytes().enumerate() {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = true,
            b'"' => quoted = !quoted,
            b' ' | b'\t' | b'\n' | b'\r' if !quoted => {
                compact.reserve(source.len() - kept);
                compact.push_str(&source[kept..at]);
                kept = at + 1;
            }
            _ => {}
        }
    }
    if kept == 0 { source.into() } else { (compact + &source[kept..]).into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn compacting_keeps_strings_and_faults() {
        let source = "{ \"a b\": \"\\\" \\\\\" ,\n \"a b\": [1.0, NaN] }";
        assert_eq!(compact(source), r#"{"a b":"\" \\","a b":[1.0,NaN]}"#);
    }
}
