//! Reads a saved report back into the audit that it came from.
//!
//! Only its counts are trusted, and only once they add up; rates and rankings are worked out again.

use std::collections::BTreeSet;
use std::io::{BufReader, Read};

use anyhow::{Context, anyhow, bail, ensure};
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::Value;

use super::Saved;
use super::format::{FORMAT, ReportFile, SavedRoute, SavedTotals};
use super::groups::{Groups, restore_groups};
use crate::analysis::{Comparison, Counted, RouteSettings, Timeline};
use crate::check::{Kind, Kinds, Layer};
use crate::tally::{Hours, PeriodCounts, ReasonCount, STEP_HOURS, Share, Tally, Tracking};

/// Above any real count, and low enough that the sums of a million reports cannot overflow.
pub(super) const LARGEST_COUNT: u64 = 1 << 43;
const DAMAGED: &str = "it is damaged or was edited, so audit its logs again";
const UPGRADE: &str = "upgrade tamis";

impl Saved {
    /// Reads UTF-8, without holding the text.
    pub fn read(source: impl Read) -> anyhow::Result<Saved> {
        let file = serde_json::from_reader(BufReader::with_capacity(1 << 16, source)).map_err(explain)?;
        restore(file).context(DAMAGED)
    }
}

fn explain(error: serde_json::Error) -> anyhow::Error {
    match error.to_string() {
        _ if error.is_io() => error.into(),
        _ if !error.is_data() => anyhow!(error).context("it is not one whole JSON report"),
        message if message.contains(UPGRADE) => {
            anyhow!("{}{UPGRADE}", message.split(UPGRADE).next().unwrap_or_default())
        }
        message if message.starts_with("missing field `format`") || message.contains("expected struct ReportFile") => {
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

fn restore(mut file: ReportFile<Groups>) -> anyhow::Result<Saved> {
    check_sizes(&file)?;
    file.windows.iter().try_for_each(|windows| check_sizes(&windows.inputs))?;
    let settings = &file.settings;
    let (no_text, follows_retries) = (settings.no_text, settings.follows_retries);
    let tracking = Tracking {
        by: file.by.clone(),
        no_text,
        follows_retries,
        sums: file.sums.keys().cloned().collect(),
        ..Tracking::default()
    };
    ensure!(file.by.iter().collect::<BTreeSet<_>>().len() == file.by.len(), "`by` repeats a field");
    if let Some(shards) = &file.shards {
        let in_range = shards.held.iter().all(|number| (1..=shards.of).contains(number));
        ensure!(in_range && (1..shards.of as usize).contains(&shards.held.len()), "`shards` do not add up");
    }
    let layers = |totals: &SavedTotals| totals.layers.iter().map(|row| row.layer).collect::<Vec<Layer>>();
    let route = |route: &SavedRoute| RouteSettings {
        name: route.name.clone(),
        min_acceptance: route.min_acceptance,
        layers: layers(&route.totals),
    };

    let mut tally = Tally::new(&tracking);
    let group_retries = restore_groups(&mut tally, &mut file)?;
    let tolerate = restore_totals(&mut tally, &file, &tracking)?;
    for retries in file.retries.iter().chain(group_retries.iter().map(|(_, retries)| retries)) {
        check_sizes(retries)?;
        let in_order =
            [retries.accepted_first, retries.accepted_finally, retries.requests, retries.attempts].is_sorted();
        ensure!(in_order && retries.requests > 0, "`retries` do not add up");
    }
    // In older reports, a change does not say how many responses were checked. Its layer does.
    for Comparison { changes, layers, .. } in file.comparisons.iter_mut().filter(|_| file.tamis.is_none()) {
        for change in changes {
            let layer = layers.iter().find(|row| row.layer == change.name.layer).context("a change has no layer")?;
            (change.baseline_checked, change.candidate_checked) = (layer.baseline_checked, layer.candidate_checked);
        }
    }

    let fingerprint = |text: &str| u64::from_str_radix(text, 16).context("a fingerprint is not in hexadecimal");
    let audit = Counted {
        tally,
        tracking,
        inputs: file.inputs,
        shards: file.shards,
        layers: layers(&file.totals),
        routes: file.routes.iter().map(route).collect(),
        tolerate,
        contract_fingerprint: fingerprint(&file.settings.contract)?,
        selection_fingerprint: fingerprint(&file.settings.selection)?,
        checks: file.settings.checks,
        dropped: file.dropped,
        windows: file.windows,
        ..Counted::default()
    };
    ensure!(file.complete == audit.is_complete(), "`complete` contradicts `inputs`");
    let gates = if file.gates.is_empty() { Vec::from_iter(file.gate) } else { file.gates };
    Ok(Saved { audit, retries: file.retries, group_retries, comparisons: file.comparisons, gates, why: file.why })
}

/// Restores what is not counted by group. Returns the errors that are tolerated.
fn restore_totals(tally: &mut Tally, file: &ReportFile<Groups>, tracking: &Tracking) -> anyhow::Result<Kinds> {
    let SavedTotals { records, responses, siblings, .. } = file.totals;
    (tally.records, tally.siblings, tally.null_or_absent) = (records, siblings, file.null_or_absent);
    tally.hours = file.time.as_ref().map(|time| hours(time, responses)).transpose()?.unwrap_or_default();
    if siblings.pairs[0] == 0 && responses > records.answered {
        tally.guess_siblings(tracking);
    }
    for row in &file.set_aside {
        let counted = ReasonCount { records: row.records, first: row.first.clone() };
        tally.reasons.add(row.outcome, row.reason.clone(), counted);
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
pub(super) fn check_sizes(part: &impl Serialize) -> anyhow::Result<()> {
    fn check(value: &Value) -> anyhow::Result<()> {
        match value {
            Value::Array(values) => values.iter().try_for_each(check),
            Value::Object(members) => members
                .iter()
                .filter(|(key, _)| !["inputs", "sums"].contains(&key.as_str()))
                .try_for_each(|(_, value)| check(value)),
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
