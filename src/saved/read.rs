//! Reads a saved report back into the audit that it came from.
//!
//! Only its counts are trusted, and only once they add up; rates and rankings are worked out again.

use std::collections::BTreeSet;
use std::fmt;
use std::io::{BufReader, Read};

use anyhow::{Context, anyhow, bail, ensure};
use serde::de::{self, SeqAccess};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

use super::Saved;
use super::format::{FORMAT, Failure, File, Group, Totals};
use crate::analysis::{Audit, Comparison, Retries, Timeline};
use crate::check::{Kind, Kinds, Layer};
use crate::tally::{
    Counts, Failures, Gap, Hours, Key, KeyId, PeriodCounts, Reason, Records, RowCounts, RowId, STEP_HOURS, Share,
    Tally, Tracking, label,
};

/// Above any real count, and low enough that the sums of a million reports cannot overflow.
const LARGEST_COUNT: u64 = 1 << 43;
const DAMAGED: &str = "it is damaged or was edited, so audit its logs again";
const UPGRADE: &str = "upgrade tamis";

impl Saved {
    /// Reads UTF-8, without holding the text.
    pub fn read(source: impl Read) -> anyhow::Result<Saved> {
        let file = serde_json::from_reader(BufReader::with_capacity(1 << 16, source)).map_err(explain)?;
        restore(file).context(DAMAGED)
    }

    pub fn parse(text: &str) -> anyhow::Result<Saved> {
        Saved::read(text.as_bytes())
    }
}

fn explain(error: serde_json::Error) -> anyhow::Error {
    match error.to_string() {
        _ if error.is_io() => error.into(),
        _ if !error.is_data() => anyhow!(error).context("it is not one whole JSON report"),
        message if message.contains(UPGRADE) => {
            anyhow!("{}{UPGRADE}", message.split(UPGRADE).next().unwrap_or_default())
        }
        message if message.starts_with("missing field `format`") || message.contains("expected struct File") => {
            anyhow!("it is not a tamis report: save one with `tamis audit LOG -o REPORT.json`")
        }
        _ => anyhow!(error).context(DAMAGED),
    }
}

pub(super) fn known_format<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
    match Value::deserialize(deserializer)?.as_u64() {
        Some(format @ 1..=FORMAT) => Ok(format),
        Some(newer @ 1..) => {
            Err(de::Error::custom(format!("it has format {newer}, and this tamis reads up to {FORMAT}: {UPGRADE}")))
        }
        _ => Err(de::Error::missing_field("format")),
    }
}

/// The groups that have been read. Their failure rows are counted at once, since as text they are many times as large.
#[derive(Default, Serialize)]
struct Groups {
    #[serde(skip)]
    failures: Failures,
    #[serde(skip)]
    groups: Vec<(Map<String, Value>, Counts, Option<Retries>)>,
}

impl<'de> Deserialize<'de> for Groups {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Groups::default())
    }
}

impl<'de> de::Visitor<'de> for Groups {
    type Value = Groups;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of groups")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<Groups, A::Error> {
        while let Some(Group { key, totals, failures, retries, folds }) = list.next_element()? {
            let counts = self.add(&totals, &failures, &folds).map_err(de::Error::custom)?;
            self.groups.push((key, counts, retries));
        }
        Ok(self)
    }
}

impl Groups {
    /// Counts the rows of the next group.
    fn add(&mut self, totals: &Totals, failures: &[Failure], folds: &[Failure]) -> anyhow::Result<Counts> {
        let (group, counts) = (KeyId::try_from(self.groups.len()).context("the groups are too many")?, counts(totals)?);
        let mut in_rows = [0; 4];
        for failure in folds.iter().chain(failures) {
            let row = row_counts(failure);
            let largest = row.occurrences.max(row.pairs.first).max(row.pairs.both);
            let most = counts.failed[failure.layer as usize].min(row.occurrences);
            let in_order = [row.undecided.max(row.sole_cause), row.responses, most, largest, LARGEST_COUNT].is_sorted();
            let id = row_id(&mut self.failures, failure, folds)?;
            let is_new = self.failures.row_mut(id).groups.insert(group, row).is_none();
            ensure!(in_order && is_new, "the counts of a row of `{}` do not add up", failure.error);
            in_rows[failure.layer as usize] += row.responses;
        }
        ensure!(counts.failed.iter().zip(in_rows).all(|(&failed, rows)| failed <= rows), "a failure has no row");
        Ok(counts)
    }
}

fn restore(mut file: File<Groups>) -> anyhow::Result<Saved> {
    check_sizes(&file)?;
    let settings = &file.settings;
    let (no_text, follows_retries) = (settings.no_text, settings.follows_retries);
    let tracking = Tracking { by: file.by.clone(), no_text, follows_retries, ..Tracking::default() };
    ensure!(file.by.iter().collect::<BTreeSet<_>>().len() == file.by.len(), "`by` repeats a field");
    if let Some(shards) = &file.shards {
        let in_range = shards.held.iter().all(|number| (1..=shards.of).contains(number));
        ensure!(in_range && (1..shards.of as usize).contains(&shards.held.len()), "`shards` do not add up");
    }
    let layers: Vec<Layer> = file.totals.layers.iter().map(|row| row.layer).collect();

    let mut tally = Tally::new(&tracking);
    let group_retries = restore_groups(&mut tally, &mut file)?;
    let tolerate = restore_totals(&mut tally, &file)?;
    for retries in file.retries.iter().chain(group_retries.iter().map(|(_, retries)| retries)) {
        check_sizes(retries)?;
        let in_order =
            [retries.accepted_first, retries.accepted_finally, retries.requests, retries.attempts].is_sorted();
        ensure!(in_order && retries.requests > 0, "`retries` do not add up");
    }
    // Older reports give the bases of a failure row's rates only with its layer.
    for Comparison { changes, layers, .. } in file.comparisons.iter_mut().filter(|_| file.tamis.is_none()) {
        for change in changes {
            let layer = layers.iter().find(|row| row.layer == change.layer).context("a change has no layer")?;
            (change.baseline_checked, change.candidate_checked) = (layer.baseline_checked, layer.candidate_checked);
        }
    }

    let fingerprint = |text: &str| u64::from_str_radix(text, 16).context("a fingerprint is not in hexadecimal");
    let audit = Audit {
        tally,
        tracking,
        inputs: file.inputs,
        shards: file.shards,
        layers,
        tolerate,
        contract_fingerprint: fingerprint(&file.settings.contract)?,
        selection_fingerprint: fingerprint(&file.settings.selection)?,
        checks: file.settings.checks,
        dropped: file.dropped,
        ..Audit::default()
    };
    ensure!(file.complete == audit.is_complete(), "`complete` contradicts `inputs`");
    let gates = if file.gates.is_empty() { Vec::from_iter(file.gate) } else { file.gates };
    Ok(Saved { audit, retries: file.retries, group_retries, comparisons: file.comparisons, gates })
}

/// Restores the groups and the failure rows. Returns the retry figures of each group, with its name.
fn restore_groups(tally: &mut Tally, file: &mut File<Groups>) -> anyhow::Result<Vec<(String, Retries)>> {
    let mut groups = std::mem::take(&mut file.groups);
    if file.by.is_empty() {
        let counts = groups.add(&file.totals, &file.failures, &file.folds)?;
        groups.groups.push((Map::new(), counts, None));
    }
    tally.failures = groups.failures;
    let (mut sum, mut group_retries) = (Counts::default(), Vec::new());
    for (index, (values, counts, retries)) in groups.groups.into_iter().enumerate() {
        let key = file.by.iter().map(|field| Option::<String>::deserialize(values.get(field)?).ok());
        let key: Key = key.collect::<Option<_>>().context("the key of a group does not match `by`")?;
        let id = tally.group(&key)?;
        ensure!(usize::from(id) == index, "a group is there twice");
        *tally.counts(id) = counts;
        sum += counts;
        group_retries.extend(retries.map(|retries| (label(key.iter().map(Option::as_deref)), retries)));
    }
    let whole = counts(&file.totals)?;
    let exact =
        |counts: Counts| (counts.records.answered, counts.responses, counts.failed, counts.breakdown, counts.unchecked);
    let gaps_fit = Gap::ALL.iter().all(|&gap| sum.gap(gap) <= whole.gap(gap));
    ensure!(exact(sum) == exact(whole) && gaps_fit, "the groups do not add up to the whole");

    for failure in file.folds.iter().chain(&file.failures) {
        let id = row_id(&mut tally.failures, failure, &file.folds)?;
        let row = tally.failures.row_mut(id);
        (row.pairs, row.first) = (failure.failed_pairs, failure.first.clone());
        row.examples.add(failure.examples.iter().cloned());
        ensure!(row.total() == row_counts(failure), "a row of `{}` differs from the sum of its groups", failure.error);
    }
    let rows = tally.failures.shown().count() + tally.failures.covers().count();
    ensure!(rows == file.failures.len() + file.folds.len(), "`failures` and those of the groups differ");
    Ok(group_retries)
}

/// Restores what is not counted by group. Returns the errors that are tolerated.
fn restore_totals(tally: &mut Tally, file: &File<Groups>) -> anyhow::Result<Kinds> {
    let Totals { records, responses, siblings, .. } = file.totals;
    (tally.records, tally.siblings, tally.null_or_absent) = (records, siblings, file.null_or_absent);
    tally.hours = file.time.as_ref().map(|time| hours(time, responses)).transpose()?.unwrap_or_default();
    if siblings.pairs[0] == 0 && responses > records.answered {
        tally.guess_siblings();
    }
    for row in &file.set_aside {
        tally.reasons.add(row.outcome, row.reason.clone(), Reason { records: row.records, first: row.first.clone() });
    }
    file.layouts.iter().for_each(|used| tally.layouts.add(&used.layout, &used.field, used.records));
    for wrapped in &file.wrappers {
        let kinds = wrapped.tolerate.iter().map(|name| kind(name)).collect::<Result<_, _>>()?;
        tally.wrapped.insert(kinds, wrapped.responses);
    }
    ensure!(tally.wrapped.values().sum::<u64>() == file.accepted_if_unwrapped, "`wrappers` do not add up");
    let mut tolerate = Kinds::default();
    for row in &file.tolerated {
        tolerate.insert(kind(&row.error)?);
        tally.tolerated.insert(kind(&row.error)?, share(row.accepted, row.responses)?);
    }
    Ok(tolerate)
}

fn counts(totals: &Totals) -> anyhow::Result<Counts> {
    check_sizes(totals)?;
    let Totals { records, breakdown, responses, accepted, unchecked, siblings, .. } = *totals;
    let Records { read, answered, unreadable, provider_error, no_output, skipped } = records;
    let parts = answered + unreadable + provider_error + no_output + skipped;
    ensure!(read == parts && answered <= responses, "`records` do not add up");
    let errors = breakdown.throttling + breakdown.server + breakdown.request;
    ensure!(errors <= provider_error && breakdown.unjudged + breakdown.prose <= skipped, "`breakdown` does not add up");
    let in_order = totals.layers.is_sorted_by(|a, b| a.layer < b.layer);
    ensure!(
        in_order && totals.layers.first().is_some_and(|row| row.layer == Layer::Syntax),
        "`layers` are out of order"
    );

    let mut counts = Counts { records, breakdown, responses, unchecked, siblings, failed: [0; 4] };
    let mut left = responses;
    for row in &totals.layers {
        ensure!(
            row.checked == left && row.failed <= left,
            "the counts of the {} layer do not add up",
            row.layer.name()
        );
        counts.failed[row.layer as usize] = row.failed;
        left -= row.failed;
    }
    ensure!(left == accepted, "`accepted` is {accepted}, but {left} passed every layer");
    Ok(counts)
}

fn row_id(failures: &mut Failures, failure: &Failure, folds: &[Failure]) -> anyhow::Result<RowId> {
    let Failure { layer, field, error, .. } = failure;
    let covers =
        |field: &str| folds.iter().any(|fold| (fold.layer, &*fold.field, &fold.error) == (*layer, field, error));
    Ok(match &failure.folds_into {
        Some(cover) => {
            ensure!(covers(cover), "`folds` lacks the row that covers one of `{error}`");
            let cover = failures.covering(*layer, cover, error);
            failures.named(cover, field).with_context(|| format!("the rows of `{error}` are too many"))?
        }
        None if covers(field) => failures.covering(*layer, field, error),
        None => failures.ordinary(*layer, field, error),
    })
}

fn row_counts(failure: &Failure) -> RowCounts {
    let Failure { responses, occurrences, undecided, sole_cause, failed_pairs, .. } = *failure;
    RowCounts { responses, occurrences, undecided, sole_cause, pairs: failed_pairs }
}

fn hours(time: &Timeline, responses: u64) -> anyhow::Result<Hours> {
    ensure!(STEP_HOURS.contains(&time.step_hours), "`step_hours` cannot be {}", time.step_hours);
    let timed: u64 = time.periods.iter().map(|period| period.responses).sum();
    ensure!(timed + time.untimed == responses, "`time` does not add up to `responses`");
    let mut hours = Hours::default();
    for period in &time.periods {
        share(period.accepted, period.responses)?;
        let errors = period.errors.iter().map(|row| (row.layer, row.error.clone(), row.responses)).collect();
        hours.add(time.step_hours, [(period.start, PeriodCounts { share: period.share(), errors })]);
    }
    Ok(hours)
}

/// Refuses a number in `part` that could make a sum overflow.
fn check_sizes(part: &impl Serialize) -> anyhow::Result<()> {
    fn check(value: &Value) -> anyhow::Result<()> {
        match value {
            Value::Array(values) => values.iter().try_for_each(check),
            Value::Object(members) => {
                members.iter().filter(|(key, _)| *key != "inputs").try_for_each(|(_, value)| check(value))
            }
            Value::Number(number) if number.as_u64() > Some(LARGEST_COUNT) => {
                bail!("{number} is too large for a count")
            }
            _ => Ok(()),
        }
    }
    check(&serde_json::to_value(part)?)
}

fn share(accepted: u64, total: u64) -> anyhow::Result<Share> {
    Ok(Share::new(total.checked_sub(accepted).context("more responses are accepted than there are")?, total))
}

fn kind(name: &str) -> anyhow::Result<Kind> {
    Kind::from_name(name).with_context(|| format!("`{name}` is not an error that can be tolerated"))
}
