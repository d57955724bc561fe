//! What to tell a model about its rejected answer.

use super::{Cause, Finding, Kind, Verdict};
use crate::record::Answer;

/// How many places of one fault are spelt out. The rest are counted, so that a long list gives a short message.
const PLACES_PER_FAULT: usize = 5;

/// Lists every fault of a verdict that was made with [`Detail::Full`](super::Detail::Full), and asks
/// for the whole corrected JSON.
/// Empty for an accepted answer.
pub fn feedback(answer: &Answer<'_>, verdict: &Verdict<'_>) -> String {
    if verdict.layer.is_none() {
        return String::new();
    }
    let mut lines = vec![match answer.tool {
        Some(_) => "Your tool call was rejected:".to_owned(),
        None => "Your answer was rejected:".to_owned(),
    }];
    for places in faults(&verdict.findings) {
        lines.extend(places.iter().take(PLACES_PER_FAULT).map(|finding| match finding.path {
            "$" | "" => format!("- {}", finding.message),
            path => format!("- {path}: {}", finding.message),
        }));
        if let more @ 1.. = places.len().saturating_sub(PLACES_PER_FAULT) {
            lines.push(format!("- the same fault in {more} more places at {}", places[0].field));
        }
    }
    lines.push(request(verdict.findings.first().map(|first| first.error), answer).to_owned());
    lines.join("\n")
}

/// The findings, gathered by field and error, in order of first appearance.
fn faults<'v, 'a>(findings: &'v [Finding<'a>]) -> Vec<Vec<&'v Finding<'a>>> {
    let mut positions = std::collections::HashMap::new();
    let mut faults = Vec::new();
    for finding in findings {
        let position = *positions.entry((finding.field, finding.error)).or_insert_with(|| {
            faults.push(Vec::new());
            faults.len() - 1
        });
        faults[position].push(finding);
    }
    faults
}

fn request(cause: Option<Cause<'_>>, answer: &Answer<'_>) -> &'static str {
    match cause {
        Some(Cause::Kind(Kind::NoToolCall | Kind::UnknownTool)) => {
            "Call one of the tools that you were given, with all of its arguments as JSON."
        }
        _ if answer.tool.is_some() => "Call the tool again with the whole corrected JSON as its arguments.",
        Some(Cause::Kind(Kind::Truncated | Kind::Repetition | Kind::TooLarge)) => {
            "Reply with the whole corrected JSON from its start, as briefly as you can, and nothing else."
        }
        _ => "Reply with the whole corrected JSON and nothing else: no code fence, no explanation.",
    }
}
