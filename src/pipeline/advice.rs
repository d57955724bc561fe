//! What to tell a user whose audit found nothing to count, from a second look at the head of the logs.

use std::collections::BTreeSet;

use super::Scan;
use super::field::BUILT_IN;
use crate::input::Identity;
use crate::json::Arena;
use crate::tally::{Aside, Tally};
use crate::{record, text};

const MOST_LISTED: usize = 60;

pub(super) fn no_response(scan: &Scan, tally: Tally, inputs: &[Identity]) -> String {
    let broken: Vec<_> =
        inputs.iter().filter_map(|input| Some(format!("{}: {}", input.name, input.error.as_ref()?))).collect();
    if tally.records.read == 0 && !broken.is_empty() {
        return format!("cannot read {}", broken.join("\nnor "));
    }
    let logs = match (inputs, scan.sources.as_slice()) {
        ([only], _) => only.name.clone(),
        ([first, rest @ ..], _) => format!("{} and {} more", first.name, rest.len()),
        ([], [first, ..]) => {
            return format!("no log found: {} is a file that tamis wrote; name it outright to audit it", first.name);
        }
        ([], []) => return "no log found".into(),
    };
    let arena = Arena::new();
    let samples = scan.samples(&arena);
    let filtered = tally
        .reasons
        .clone()
        .into_rows()
        .any(|(_, reason, _)| record::Reason::from_text(&reason).is_some_and(record::Reason::is_filter));
    let cause = if tally.records.read == 0 {
        "it is empty".into()
    } else if tally.records.unreadable == tally.records.read {
        "no record can be read\ntamis reads JSON objects and Parquet rows; if each line is itself a response, use --response '$'".into()
    } else if filtered {
        "no response is left by the filters".into()
    } else {
        record::explain_no_response(&samples, &scan.reader, scan.no_text, &arena)
    };
    let mut lines = vec![format!("no response in {logs}: {cause}")];
    for (outcome, reason, counted) in tally.reasons.into_rows() {
        if let (Some(first), true) = (counted.first.first(), filtered || outcome == Aside::Unreadable) {
            lines.push(format!(
                "{} {}: {reason}; first at {}:{}",
                counted.records,
                outcome.name(),
                first.file,
                first.line
            ));
        }
    }
    lines.extend(broken);
    lines.join("\n").replace('\n', "\n  ")
}

pub(super) fn absent_field(scan: &Scan, name: &str) -> String {
    let arena = Arena::new();
    // Any key of a record may lie inside an answer.
    let shown = scan.samples(&arena).into_iter().filter(|_| !scan.no_text);
    let seen: BTreeSet<_> = shown.flat_map(|record| record::field_names(record, &arena)).collect();
    let others = || seen.iter().map(String::as_str).filter(|other| *other != name);
    let deeper = others().find(|path| path.rsplit('.').next() == Some(name));
    let deeper = deeper.or_else(|| others().find(|path| path.split('_').any(|word| word == name)));
    let mend = match deeper.or_else(|| text::closest(name, others().chain(BUILT_IN).filter(|other| *other != name))) {
        _ if matches!(name, "hour" | "day") => ", nor a time; say where the time is with --time".into(),
        Some(closest) => format!("; did you mean `{closest}`?"),
        None => String::new(),
    };
    let listed: Vec<_> = others().take(MOST_LISTED).chain((seen.len() > MOST_LISTED).then_some("...")).collect();
    format!(
        "no record has the field `{name}`{mend}\n  fields seen: {}\n  built in: {}",
        if scan.no_text { record::WITHHELD.into() } else { listed.join(", ") },
        BUILT_IN.join(", ")
    )
}
