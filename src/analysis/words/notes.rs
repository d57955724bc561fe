//! The headline of a report, and the notes that go beneath its tables.

use super::{count, counted, list, percent};
use crate::analysis::{FailureName, LeftOut, Report, Retries, Timeline};
use crate::check::{Kind, Layer};
use crate::record::{Layout, Reason};
use crate::tally::NoResponse;

impl Report {
    /// `79 of 270 responses accepted: 29.3% (24.2 to 34.9)`.
    pub fn headline(&self) -> String {
        let Some(acceptance) = self.totals.acceptance else { return "No response was found".into() };
        let (accepted, responses) = (count(self.totals.accepted), counted(self.totals.responses, "response"));
        if self.totals.counts.nothing_checked() {
            return format!("{accepted} of {responses} accepted, but no check could have failed");
        }
        format!("{accepted} of {responses} accepted: {} ({})", percent(acceptance.rate), acceptance.interval())
    }

    /// What "accepted" leaves open, in a few words. Every format shows it beside the headline.
    pub fn caveat(&self) -> &'static str {
        match (self.totals.layer(Layer::Facts).is_some(), self.totals.layers.len() > 1) {
            (true, _) if self.routes_with(Layer::Facts).is_some() => "facts checked in some routes only",
            (true, _) => "only the listed facts checked",
            (false, true) => "facts not checked",
            (false, false) => "syntax only, facts not checked",
        }
    }

    /// What makes the figures partial or doubtful. Every format shows these prominently.
    pub fn warnings(&self) -> Vec<String> {
        const NAMED: usize = 3;
        let mut cut = self.inputs.iter().filter_map(|input| Some((&input.name, input.error.as_ref()?)));
        let mut warnings: Vec<_> = (cut.by_ref().take(NAMED))
            .map(|(name, error)| format!("Incomplete: {name} was not read to its end: {error}"))
            .collect();
        match cut.count() {
            0 => {}
            more => warnings.push(format!("Incomplete: {} not read to the end.", counted(more as u64, "more input"))),
        }
        warnings.extend(self.shards_sentence());
        warnings.extend(self.misreading_question());
        warnings
    }

    /// Asks whether the field or the contract is wrong, if all responses fail as they then would.
    pub fn misreading_question(&self) -> Option<String> {
        use Kind::*;
        use Layout::*;
        const SIGNS: [Kind; 8] =
            [NoJson, Empty, PythonLiteral, WrongType, WrapperKey, DoubleEncoded, MissingField, NoToolCall];
        let is_sign = |row: &FailureName| {
            let kind = Kind::from_name(&row.error).filter(|_| row.layer < Layer::Rules);
            kind.is_some_and(|kind| SIGNS.contains(&kind) && (row.field == "$" || kind == MissingField))
        };
        let mut common = self.failures.iter().take_while(|row| row.counts.responses * 10 >= self.totals.responses * 9);
        if self.totals.accepted > 0 || self.totals.responses < 3 || !common.any(|row| is_sign(&row.name)) {
            return None;
        }
        // A provider's own body leaves no doubt about where the answer is.
        const UNSURE: [Layout; 7] = [Flat, Bare, Envelope, Langfuse, Langsmith, Mlflow, Openinference];
        let question = match self.layouts.first().filter(|used| UNSURE.iter().any(|it| it.name() == used.layout)) {
            Some(used) => {
                let field = if used.field.is_empty() { "$" } else { &used.field };
                format!(
                    "Does `{field}` hold the model's answer, and is this its contract? `--response` names another field."
                )
            }
            None => "Is this the contract for these answers?".into(),
        };
        Some(format!("No response was accepted, and nearly all fail in the same way. {question}"))
    }

    pub fn shards_sentence(&self) -> Option<String> {
        let shards = self.shards.as_ref()?;
        let (held, missing) = (shard_list(shards.held.iter().copied()), shard_list(shards.missing()));
        Some(format!("Incomplete: this is only {held} of {}; merge it with {missing}.", shards.of))
    }

    /// All that a short format says beneath its tables: what was found, what to try, and what the rate leaves out.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = self.why_sentences();
        if self.comparisons.is_empty() {
            notes.extend([self.findings(), self.advice()].concat());
        }
        [notes, self.qualifications()].concat()
    }

    /// The notes that name options and layouts, which a page or a workbook keeps out of its summary.
    pub fn technical_notes(&self) -> Vec<String> {
        self.advice().into_iter().chain([self.source_sentence()]).collect()
    }

    pub(super) fn findings(&self) -> Vec<String> {
        let shift = self.time.as_ref().and_then(Timeline::shift_sentence);
        let followed = if self.settings.follows_retries {
            "The logs hold retries, which were traced to their requests. "
        } else {
            ""
        };
        let retries = self.retries.as_ref().map(|retries| format!("{followed}{}", retries.sentence()));
        shift.into_iter().chain(self.sum_sentences(|_| true)).chain(retries).collect()
    }

    fn advice(&self) -> Vec<String> {
        let has_shifted = self.time.as_ref().is_some_and(|time| time.shift.is_some());
        let why = (has_shifted && self.why.is_none()).then(|| "To see who is hit, audit with `--why`.".into());
        let hints = self.hints();
        let undecided = self.failures.iter().filter(|row| row.counts.undecided > 0 && hints.is_empty());
        let undecided = list(
            undecided.map(|row| format!("`{}` on {}", row.name.error, counted(row.counts.undecided, "response"))),
            3,
        );
        let undecided = (!undecided.is_empty()).then(|| format!("Could not be evaluated, and so failed: {undecided}."));
        why.into_iter().chain(hints).chain(undecided).chain(self.unwrapping_sentence()).collect()
    }

    /// The responses that count as accepted without a full check, and what a merge dropped.
    pub(super) fn caveats(&self) -> Vec<String> {
        let unchecked = (self.totals.counts.unchecked > 0).then(|| {
            format!(
                "No check could have failed on {}: the log holds them already parsed, and there is no schema or rule.",
                counted(self.totals.counts.unchecked, "response")
            )
        });
        let null_or_absent = (self.null_or_absent > 0).then(|| {
            format!(
                "Not fully checked: {} with a null that Parquet cannot tell from an absent key, so `missing_field` or \
                 `null_not_allowed` may be hidden. Log the answers as text to check that.",
                counted(self.null_or_absent, "response")
            )
        });
        let dropped = self.dropped.iter().map(|dropped| {
            let (what, reason) = dropped.describe();
            format!("This report adds up several others, and drops {what}: {reason}.")
        });
        [unchecked, null_or_absent, self.tolerated_sentence()].into_iter().flatten().chain(dropped).collect()
    }

    /// The caveats and the records left out, as sentences.
    pub fn qualifications(&self) -> Vec<String> {
        self.caveats().into_iter().chain(self.left_out_sentence(&NoResponse::ALL)).collect()
    }

    /// ``Read 270 records of orders.jsonl: openai-chat answers in `response`.``
    pub fn source_sentence(&self) -> String {
        let layouts = self.layouts.iter().map(|used| match (used.layout.as_str(), used.field.as_str()) {
            ("bare", _) | ("flat" | "envelope", "$" | "") => "each record as an answer".into(),
            ("flat" | "envelope", field) => format!("answers in `{field}`"),
            ("list", field) => format!("each string of the list in `{field}` as an answer"),
            ("pieces", field) => format!("answers joined from the pieces in `{field}`"),
            ("quoted", field) => format!("answers in `{field}`, decoded from a second JSON encoding"),
            ("base64", field) => format!("answers in `{field}`, decoded from Base64"),
            (layout, "$" | "") => format!("{layout} answers"),
            (layout, field) => format!("{layout} answers in `{field}`"),
        });
        let colon = if self.layouts.is_empty() { "" } else { ": " };
        let spans = self.windows.iter().flat_map(|windows| &windows.spans).filter_map(|span| {
            let ends = [("from", span.since), ("until", span.until)];
            let ends =
                ends.into_iter().filter_map(|(word, time)| Some(format!("{word} {}", time?.strftime("%F %H:%M"))));
            ends.reduce(|since, until| format!("{since} {until}"))
        });
        let spans = Some(list(spans, 3)).filter(|spans| !spans.is_empty());
        let spans = spans.map(|spans| format!(" Counted those {spans} UTC.")).unwrap_or_default();
        format!(
            "Read {} of {}{colon}{}.{spans}",
            counted(self.totals.counts.records.read, "record"),
            self.source(),
            list(layouts, 3)
        )
    }

    pub(super) fn source(&self) -> String {
        match &self.inputs[..] {
            [input] => input.name.clone(),
            inputs => counted(inputs.len() as u64, "log"),
        }
    }

    fn unwrapping_sentence(&self) -> Option<String> {
        let mut errors = Vec::new();
        for error in self.wrappers.iter().flat_map(|wrapped| &wrapped.tolerate) {
            if !errors.contains(&error.as_str()) {
                errors.push(error);
            }
        }
        let more = counted(self.accepted_if_unwrapped(), "more response");
        (!errors.is_empty()).then(|| format!("{more} would be accepted with `--tolerate {}`.", errors.join(",")))
    }

    fn tolerated_sentence(&self) -> Option<String> {
        let rows = self.tolerated.iter().filter(|row| row.responses > 0);
        let rows =
            list(rows.map(|row| format!("`{}` in {}", row.error, counted(row.responses, "response"))), usize::MAX);
        (!rows.is_empty()).then(|| format!("Tolerated, so not counted as failures: {rows}."))
    }

    pub fn left_out_sentence(&self, outcomes: &[NoResponse]) -> Option<String> {
        let parts: Vec<_> = outcomes.iter().filter_map(|&outcome| self.left_out(outcome)).collect();
        (!parts.is_empty()).then(|| format!("Left out of the rate: {}.", parts.join("; ")))
    }

    /// `2 records unreadable (invalid JSON, first at day.jsonl:5)`.
    fn left_out(&self, outcome: NoResponse) -> Option<String> {
        let rows: Vec<&LeftOut> = self.set_aside.iter().filter(|row| row.outcome == outcome).collect();
        let records = rows.iter().map(|row| row.records).sum();
        let what = match outcome {
            NoResponse::Unreadable => counted(records, "record") + " unreadable",
            NoResponse::ProviderError => counted(records, "provider error"),
            NoResponse::NoOutput => counted(records, "record") + " with no output",
            NoResponse::Skipped => counted(records, "record") + " skipped",
        };
        let mut details: Vec<_> = match rows[..] {
            [] => return None,
            [only] => vec![only.reason.clone()],
            _ => rows.iter().take(3).map(|row| format!("{}: {}", row.reason, count(row.records))).collect(),
        };
        if rows.len() > 3 {
            details.push(format!("other: {}", count(rows[3..].iter().map(|row| row.records).sum())));
        }
        // The place is given only for records that someone may want to mend.
        let needs_mending = |row: &&&LeftOut| match outcome {
            NoResponse::Unreadable | NoResponse::NoOutput => true,
            NoResponse::ProviderError => false,
            NoResponse::Skipped => Reason::from_text(&row.reason).is_some_and(Reason::is_unjudged),
        };
        let first = rows.iter().filter(needs_mending).filter_map(|row| row.first.first()).min();
        details.extend(first.map(|first| format!("first at {first}")));
        Some(format!("{what} ({})", details.join("; ")))
    }
}

/// `shard 2`, `shards 2, 5, 6 and 9 more`.
fn shard_list(mut shards: impl Iterator<Item = u32>) -> String {
    let first: Vec<_> = shards.by_ref().take(8).map(|number| number.to_string()).collect();
    let named = format!("shard{} {}", if first.len() == 1 { "" } else { "s" }, first.join(", "));
    match shards.count() {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}

impl Timeline {
    fn shift_sentence(&self) -> Option<String> {
        let shift = self.shift.as_ref()?;
        let (moved, led) = if shift.after < shift.before { ("fell", "more") } else { ("rose", "less") };
        let when = match shift.until {
            Some(until) => format!("between {} and {}", self.label(shift.at), self.label(until)),
            None => format!("at {}", self.label(shift.at)),
        };
        let (before, after) = (percent(shift.before), percent(shift.after));
        Some(format!("Acceptance {moved} from {before} to {after} {when} UTC, led by {led} `{}`.", shift.error))
    }
}

impl Retries {
    fn sentence(&self) -> String {
        let mut sentence = format!(
            "Of {}, {} were accepted at the first try and {} in the end",
            counted(self.requests, "request"),
            percent(self.first.rate),
            percent(self.finally.rate),
        );
        if let Some(attempts) = self.attempts_per_success {
            sentence += &format!(", at {attempts:.2} attempts per success");
        }
        if self.output_tokens > 0 {
            let (rejected, all) = (count(self.rejected_output_tokens), count(self.output_tokens));
            sentence += &format!(". Rejected answers took {rejected} of {all} output tokens");
        }
        sentence + ". The other figures count every attempt."
    }
}
