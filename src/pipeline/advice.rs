//! What to tell a user whose audit found nothing or too little to count, from a second look at the head of the logs.

use std::collections::BTreeSet;

use super::Scan;
use super::field::BUILT_IN;
use super::scan::{LONG_HEAD, head};
use crate::input::{Identity, Ours, Source};
use crate::json::Arena;
use crate::record::{Reader, Reason};
use crate::survey::Survey;
use crate::tally::{NoResponse, Tally};
use crate::{survey, text};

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
    let reasons: Vec<_> =
        tally.reasons.clone().into_rows().filter_map(|(_, text, _)| Reason::from_text(&text)).collect();
    let filtered = reasons.iter().any(|reason| reason.is_filter());
    let unjudged = reasons.iter().any(|reason| reason.is_unjudged() || *reason == Reason::Prose);
    let cause = if tally.records.read == 0 {
        "it is empty".into()
    } else if tally.records.unreadable == tally.records.read {
        "no record can be read\ntamis reads JSON objects and Parquet rows; if each line is itself a response, use --response '$'".into()
    } else if first_logs(scan).all(|source| source.open().ours() == Some(Ours::SavedReport)) {
        "it is a report, not a log; show it with `tamis merge`".into()
    } else if unjudged {
        "the contract judges none of its answers".into()
    } else if filtered {
        "no response is left by the filters".into()
    } else {
        // An empty log has nothing to tell.
        let telling = first_logs(scan).find(|source| survey(scan, source, |it| !(it.head)(it.reader).is_empty()));
        telling.map_or("it holds no record that can be read".into(), |source| {
            survey(scan, source, |it| it.explain_no_response())
        })
    };
    let mut lines = vec![format!("no response in {logs}: {cause}")];
    for (outcome, reason, counted) in tally.reasons.into_rows() {
        if let (Some(first), true) = (counted.first.first(), filtered || unjudged || outcome == NoResponse::Unreadable)
        {
            let (records, outcome) = (counted.records, outcome.name());
            lines.push(format!("{records} {outcome}: {reason}; first at {}:{}", first.file, first.line));
        }
    }
    lines.extend(reasons.contains(&Reason::NoTime).then(|| no_time(scan)).flatten());
    if reasons.contains(&Reason::Undecided) {
        lines.push(format!("fields seen: {}", listed(scan, &fields_seen(scan))));
    }
    lines.extend(broken);
    lines.join("\n").replace('\n', "\n  ")
}

pub(super) fn absent_field(scan: &Scan, name: &str) -> String {
    let seen = fields_seen(scan);
    let others = || seen.iter().map(String::as_str).filter(|other| *other != name);
    let deeper = others().find(|path| path.rsplit('.').next() == Some(name));
    let deeper = deeper.or_else(|| others().find(|path| path.split('_').any(|word| word == name)));
    let mend = match deeper.or_else(|| text::closest(name, others().chain(BUILT_IN).filter(|other| *other != name))) {
        _ if matches!(name, "hour" | "day") => {
            format!(", nor a time; {}", no_time(scan).unwrap_or("say where the time is with --time".into()))
        }
        _ if name.contains(',') => "; give each field an option of its own".into(),
        Some(closest) => format!("; did you mean `{closest}`?"),
        None => String::new(),
    };
    format!(
        "no record has the field `{name}`{mend}\n  fields seen: {}\n  built in: {}",
        listed(scan, &seen),
        BUILT_IN.join(", ")
    )
}

fn fields_seen(scan: &Scan) -> BTreeSet<String> {
    let fields = |source: &Source| {
        let folders = source.partition.iter().map(|(key, _)| key.clone());
        [survey(scan, source, |it| it.fields_seen()), folders.collect()].concat()
    };
    first_logs(scan).flat_map(fields).collect()
}

fn listed(scan: &Scan, fields: &BTreeSet<String>) -> String {
    let more = (fields.len() > MOST_LISTED).then_some("...");
    let names: Vec<_> = fields.iter().map(String::as_str).take(MOST_LISTED).chain(more).collect();
    if scan.no_text { survey::WITHHELD.into() } else { text::visible(&names.join(", ")).into_owned() }
}

/// Why the responses that could be read are no fair sample of the log, if they are not.
pub(super) fn unfair_sample(tally: &Tally) -> Option<String> {
    let (reason, counted) = tally.reasons.biasing(tally.records.answered)?;
    let first =
        counted.first.first().map(|first| format!(", first at {}:{}", first.file, first.line)).unwrap_or_default();
    Some(format!(
        "too few answers can be read, and they are no fair sample\n  records with an answer: {}\n  {reason}: {}{first}\n  {}",
        tally.records.answered,
        counted.records,
        survey::mend(reason)?
    ))
}

fn no_time(scan: &Scan) -> Option<String> {
    first_logs(scan).find_map(|source| survey(scan, source, |it| it.explain_no_time()))
}

fn first_logs(scan: &Scan) -> impl Iterator<Item = &Source> {
    scan.sources.iter().filter(|source| !source.is_passed_over()).take(8)
}

fn survey<T>(scan: &Scan, source: &Source, then: impl FnOnce(Survey<'_, '_>) -> T) -> T {
    let (log, arena) = (source.open(), Arena::new());
    let head = |reader: &Reader| head(&log, reader, LONG_HEAD, &|_| true, &arena);
    then(Survey { reader: &scan.reader, head: &head, wants: &|_| true, no_text: scan.no_text, arena: &arena })
}
