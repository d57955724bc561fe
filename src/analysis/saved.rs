//! Reads a saved report back into the audit that it came from.
//!
//! Only its counts are trusted, and only once they add up; rates and rankings are worked out again.

use std::collections::BTreeSet;

use anyhow::{Context, bail, ensure};
use serde::Deserialize;
use serde_json::Value;

use super::{Audit, Comparison, FORMAT, Failure, GateResult, Group, Report, Retries, Timeline};
use crate::check::{Kind, Kinds, Layer};
use crate::tally::{
    Counts, Gap, KeyId, PeriodCounts, Reason, Records, RowCounts, RowId, STEP_HOURS, Share, Siblings, Tally, Tracking,
};

/// Above any real count, and low enough that the sums of a million reports cannot overflow.
const LARGEST_COUNT: u64 = 1 << 43;

/// A saved report: the counts, which can be added, and the figures that cannot.
pub struct Saved {
    pub audit: Audit,
    pub retries: Option<Retries>,
    /// With the name of each group.
    pub group_retries: Vec<(String, Retries)>,
    pub comparisons: Vec<Comparison>,
    pub(super) gates: Vec<GateResult>,
}

impl Saved {
    /// Whether a file that opens with `head` is a report, as written or with its keys sorted.
    pub fn begins(head: &[u8]) -> bool {
        let head: Vec<u8> = head
            .iter()
            .copied()
            .filter(|byte| !byte.is_ascii_whitespace() && !byte.is_ascii_digit())
            .take(32)
            .collect();
        head.starts_with(br#"{"format":,"complete":"#) || head.starts_with(br#"{"acceptance":{"high":"#)
    }

    pub fn parse(text: &str) -> anyhow::Result<Saved> {
        let value: Value = serde_json::from_str(text).context("it is not one whole JSON report")?;
        match value.get("format").and_then(Value::as_u64) {
            Some(FORMAT) => {}
            Some(newer) if newer > FORMAT => {
                bail!("it has format {newer}, and this tamis reads up to {FORMAT}: upgrade tamis")
            }
            _ => bail!("it is not a tamis report: save one with `tamis audit LOG -o REPORT.json`"),
        }
        let report = check_sizes(&value).and_then(|()| Ok(Report::deserialize(&value)?));
        report.and_then(restore).context("it is damaged or was edited, so audit its logs again")
    }

    /// Drops whatever came from the text of a response, as `--no-text` would have.
    pub fn forget_text(&mut self) {
        let mut quoted = BTreeSet::new();
        for (_, row) in self.audit.tally.failures.shown().filter(|(_, row)| row.cover.is_some()) {
            quoted.insert(row.field.clone());
        }
        if !self.audit.tracking.no_text {
            self.retries.iter_mut().for_each(|retries| retries.errors.retain(|row| !quoted.contains(&row.field)));
            self.comparisons.iter_mut().for_each(|one| one.changes.retain(|row| !quoted.contains(&row.field)));
        }
        self.audit.forget_text();
    }

    /// The report as it was saved.
    pub fn into_report(self) -> anyhow::Result<Report> {
        let mut report = Report { retries: self.retries, comparisons: self.comparisons, ..Report::new(self.audit)? };
        report.set_gates(self.gates);
        let mut group_retries: foldhash::HashMap<_, _> = self.group_retries.into_iter().collect();
        report.groups.iter_mut().for_each(|group| group.retries = group_retries.remove(&group.name()));
        Ok(report)
    }
}

fn check_sizes(value: &Value) -> anyhow::Result<()> {
    match value {
        Value::Array(values) => values.iter().try_for_each(check_sizes),
        Value::Object(members) => {
            members.iter().filter(|(key, _)| *key != "bytes").try_for_each(|(_, value)| check_sizes(value))
        }
        Value::Number(number) if number.as_u64() > Some(LARGEST_COUNT) => bail!("{number} is too large for a count"),
        _ => Ok(()),
    }
}

fn restore(mut report: Report) -> anyhow::Result<Saved> {
    let tracking = Tracking { by: report.by.clone(), no_text: report.settings.no_text, ..Tracking::default() };
    ensure!(report.by.iter().collect::<BTreeSet<_>>().len() == report.by.len(), "`by` repeats a field");
    ensure!(
        report.complete == (report.shards.is_none() && report.inputs.iter().all(|input| input.error.is_none())),
        "`complete` contradicts `inputs`"
    );
    if let Some(shards) = &report.shards {
        let in_range = shards.held.iter().all(|number| (1..=shards.of).contains(number));
        ensure!(in_range && (1..shards.of as usize).contains(&shards.held.len()), "`shards` do not add up");
    }
    let layers: Vec<Layer> = report.layers.iter().map(|row| row.layer).collect();
    ensure!(layers.first() == Some(&Layer::Syntax) && layers.is_sorted_by(|a, b| a < b), "`layers` are out of order");

    let mut tally = Tally::new(&tracking);
    restore_groups(&mut tally, &report, &layers)?;
    if let Some(time) = &report.time {
        restore_time(&mut tally, time, report.responses)?;
    }
    (tally.records, tally.null_or_absent) = (report.records, report.null_or_absent);
    if tally.siblings.pairs[0] == 0 && report.responses > report.records.answered {
        tally.guess_siblings();
    }
    for row in report.set_aside {
        tally.reasons.add(row.outcome, row.reason, Reason { records: row.records, first: row.first });
    }
    report.layouts.iter().for_each(|used| tally.layouts.add(&used.layout, &used.field, used.records));
    for wrapped in &report.wrappers {
        tally
            .wrapped
            .insert(wrapped.tolerate.iter().map(|name| kind(name)).collect::<Result<_, _>>()?, wrapped.responses);
    }
    ensure!(tally.wrapped.values().sum::<u64>() == report.accepted_if_unwrapped, "`wrappers` do not add up");
    let mut tolerate = Kinds::default();
    for row in &report.tolerated {
        tolerate.insert(kind(&row.error)?);
        tally.tolerated.insert(kind(&row.error)?, share(row.accepted, row.responses)?);
    }

    let group_retries: Vec<_> =
        report.groups.into_iter().filter_map(|group| Some((group.name(), group.retries?))).collect();
    for retries in report.retries.iter().chain(group_retries.iter().map(|(_, retries)| retries)) {
        let in_order =
            [retries.accepted_first, retries.accepted_finally, retries.requests, retries.attempts].is_sorted();
        ensure!(in_order && retries.requests > 0, "`retries` do not add up");
    }
    let fingerprint = |text: &str| u64::from_str_radix(text, 16).context("a fingerprint is not in hexadecimal");
    let audit = Audit {
        tally,
        tracking,
        inputs: report.inputs,
        met_retry: false,
        shards: report.shards,
        layers,
        tolerate,
        contract_fingerprint: fingerprint(&report.settings.contract)?,
        selection_fingerprint: fingerprint(&report.settings.selection)?,
        checks: report.settings.checks.into_iter().map(|check| (check.layer, check.name, check.message)).collect(),
    };
    // Older reports give the bases of a failure row's rates only with its layer.
    for Comparison { changes, layers, .. } in &mut report.comparisons {
        for change in changes.iter_mut().filter(|change| change.baseline_checked + change.candidate_checked == 0) {
            let layer = layers.iter().find(|row| row.layer == change.layer).context("a change has no layer")?;
            (change.baseline_checked, change.candidate_checked) = (layer.baseline_checked, layer.candidate_checked);
        }
    }
    let gates = if report.gates.is_empty() { Vec::from_iter(report.gate) } else { report.gates };
    Ok(Saved { audit, retries: report.retries, group_retries, comparisons: report.comparisons, gates })
}

fn restore_groups(tally: &mut Tally, report: &Report, layers: &[Layer]) -> anyhow::Result<()> {
    let groups = report.groups_or_whole();
    let mut sum = Counts::default();
    for (index, group) in groups.iter().enumerate() {
        let key = report.by.iter().map(|field| Option::<String>::deserialize(group.key.get(field)?).ok());
        let id = tally.group(&key.collect::<Option<_>>().context("the key of a group does not match `by`")?)?;
        ensure!(usize::from(id) == index, "a group is there twice");
        let counts = funnel(group, layers)?;
        *tally.counts(id) = counts;
        sum += counts;
        restore_rows(tally, id, group)?;
    }

    let whole = Report { by: Vec::new(), groups: Vec::new(), ..report.clone() };
    let counts = funnel(&whole.groups_or_whole()[0], layers)?;
    ensure!(
        (sum.responses, sum.failed) == (counts.responses, counts.failed)
            && sum.records.answered == counts.records.answered
            && (sum.breakdown, sum.unchecked) == (counts.breakdown, counts.unchecked)
            && Gap::ALL.iter().all(|&gap| sum.gap(gap) <= counts.gap(gap)),
        "the groups do not add up to the whole"
    );
    tally.siblings = counts.siblings;
    for failure in report.folds.iter().chain(&report.failures) {
        let id = row_id(tally, failure, &report.folds)?;
        let row = tally.failures.row_mut(id);
        row.pairs = failure.failed_pairs;
        ensure!(row.total() == row_counts(failure), "{} differs from the sum of its groups", name(failure));
        row.first = failure.first.clone();
        row.examples.add(failure.examples.iter().cloned());
    }
    let rows = tally.failures.shown().count() + tally.failures.covers().count();
    ensure!(rows == report.failures.len() + report.folds.len(), "`failures` and those of the groups differ");
    Ok(())
}

fn funnel(group: &Group, layers: &[Layer]) -> anyhow::Result<Counts> {
    let Records { read, answered, unreadable, provider_error, no_output, skipped } = group.records;
    let parts = answered + unreadable + provider_error + no_output + skipped;
    ensure!(read == parts && answered <= group.responses, "`records` do not add up");
    ensure!(group.layers.iter().map(|row| &row.layer).eq(layers), "a group has other layers than the whole");
    let Group { records, breakdown, responses, unchecked, .. } = *group;
    let errors = breakdown.throttling + breakdown.server + breakdown.request;
    ensure!(errors <= provider_error && breakdown.unjudged + breakdown.prose <= skipped, "`breakdown` does not add up");
    let siblings = Siblings { failed: group.failed_pairs, ..Siblings::default() };
    let mut counts = Counts { records, breakdown, responses, unchecked, siblings, failed: [0; 4] };
    let mut left = group.responses;
    for row in &group.layers {
        let in_rows =
            group.failures.iter().filter(|failure| failure.layer == row.layer).map(|failure| failure.responses);
        let adds_up = row.checked == left && row.failed <= left.min(in_rows.sum());
        ensure!(adds_up, "the counts of the {} layer do not add up", row.layer.name());
        counts.failed[row.layer as usize] = row.failed;
        counts.siblings.pairs[row.layer as usize] = row.sibling_pairs;
        left -= row.failed;
    }
    ensure!(left == group.accepted, "`accepted` is {}, but {left} passed every layer", group.accepted);
    Ok(counts)
}

fn restore_rows(tally: &mut Tally, id: KeyId, group: &Group) -> anyhow::Result<()> {
    for failure in group.folds.iter().chain(&group.failures) {
        let counts = row_counts(failure);
        let most = tally.counts(id).failed[failure.layer as usize].min(counts.occurrences);
        let in_order = [counts.undecided.max(counts.sole_cause), counts.responses, most].is_sorted();
        let row = row_id(tally, failure, &group.folds)?;
        let is_new = tally.failures.row_mut(row).groups.insert(id, counts).is_none();
        ensure!(in_order && is_new, "the counts of {} do not add up", name(failure));
    }
    Ok(())
}

fn row_id(tally: &mut Tally, failure: &Failure, folds: &[Failure]) -> anyhow::Result<RowId> {
    let Failure { layer, field, error, .. } = failure;
    let covers =
        |field: &str| folds.iter().any(|fold| (fold.layer, &*fold.field, &fold.error) == (*layer, field, error));
    Ok(match &failure.folds_into {
        Some(cover) => {
            ensure!(covers(cover), "`folds` lacks the row that covers {}", name(failure));
            let cover = tally.failures.covering(*layer, cover, error);
            tally.failures.named(cover, field).with_context(|| format!("{} is one row too many", name(failure)))?
        }
        None if covers(field) => tally.failures.covering(*layer, field, error),
        None => tally.failures.ordinary(*layer, field, error),
    })
}

fn restore_time(tally: &mut Tally, time: &Timeline, responses: u64) -> anyhow::Result<()> {
    ensure!(STEP_HOURS.contains(&time.step_hours), "`step_hours` cannot be {}", time.step_hours);
    let timed: u64 = time.periods.iter().map(|period| period.responses).sum();
    ensure!(timed + time.untimed == responses, "`time` does not add up to `responses`");
    for period in &time.periods {
        share(period.accepted, period.responses)?;
        let errors = period.errors.iter().map(|row| (row.layer, row.error.clone(), row.responses)).collect();
        let counts = PeriodCounts { share: period.share(), errors };
        tally.hours.add(time.step_hours, [(period.start, counts)]);
    }
    Ok(())
}

fn row_counts(failure: &Failure) -> RowCounts {
    let Failure { responses, occurrences, undecided, sole_cause, failed_pairs, .. } = *failure;
    RowCounts { responses, occurrences, undecided, sole_cause, pairs: failed_pairs }
}

fn name(failure: &Failure) -> String {
    format!("a row of `{}`", failure.error)
}

fn share(accepted: u64, total: u64) -> anyhow::Result<Share> {
    Ok(Share::new(total.checked_sub(accepted).context("more responses are accepted than there are")?, total))
}

fn kind(name: &str) -> anyhow::Result<Kind> {
    Kind::from_name(name).with_context(|| format!("`{name}` is not an error that can be tolerated"))
}
