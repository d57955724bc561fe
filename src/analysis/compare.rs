//! Compares each version with a baseline.

use std::collections::BTreeMap;

use anyhow::{Context, bail, ensure};

use super::gate::Gating;
use super::sides::Sides;
use super::statistics::ALPHA;
use super::version::{self, Version};
use super::words::counted;
use super::worst_case::Blame;
use super::{Counted, GateResult, Report, Retries, order, pairs};
use crate::tally::KeyId;
use crate::text::did_you_mean;

const MOST_VERSIONS: usize = 100;

/// How to compare the groups of an audit as versions.
#[derive(Clone, Debug, Default)]
pub struct CompareSettings {
    /// The name of a group. The default is the first in natural order.
    pub baseline: Option<String>,
    pub margin: Option<f64>,
    pub no_regression: bool,
    pub allow_provider_errors: bool,
    /// Each group is a log of its own, so no request spans two.
    pub separate_logs: bool,
    /// The retry figures that saved reports hold, by the name of the group.
    pub saved_retries: BTreeMap<String, Retries>,
}

impl Report {
    pub fn comparing(mut audit: Counted, settings: &CompareSettings) -> anyhow::Result<Report> {
        let ledger = std::mem::take(&mut audit.ledger);
        let (mut versions, followed, ledger) = version::gather(&audit, ledger, settings.separate_logs);
        let Lineup { baseline, candidates, mut notes, all_answered } = line_up(&audit, &versions, settings)?;
        for version in &mut versions {
            if let Some([first, finally]) = settings.saved_retries.get(&version.name).map(Retries::shares) {
                (version.saved_first, version.finally) = (Some(first), Some(finally));
            }
        }
        if !settings.saved_retries.is_empty() {
            notes.push("Layers and failure rows cover all attempts, as saved reports do not keep them apart.".into());
        }
        if versions.iter().any(|version| version.finally.is_some()) {
            // Where nothing was retried, the final outcome is that of the first attempt.
            versions.iter_mut().for_each(|version| version.finally = version.finally.or(Some(version.outcomes())));
        }
        let allowed = settings.allow_provider_errors;
        let blame: Vec<_> =
            versions.iter().map(|after| Blame::new(&versions[baseline].logged, &after.logged, allowed)).collect();
        let matched = audit.tracking.pair.is_some().then(|| {
            versions.iter_mut().for_each(Version::forget_siblings);
            pairs::against(baseline as KeyId, &blame, ledger, |unit, outcomes| {
                versions[usize::from(unit[0].group)].add_siblings(unit, outcomes, &audit.tally.failures);
            })
        });

        let unnamed = without_version(&audit, &versions, baseline);
        let (mut comparisons, mut gates) = (Vec::new(), Vec::new());
        for &candidate in &candidates {
            let sides = Sides {
                audit: &audit,
                before: &versions[baseline],
                after: &versions[candidate],
                matched: matched.as_ref().map(|matched| (&matched[baseline], &matched[candidate])),
                alpha: ALPHA / candidates.len() as f64,
            };
            let mut comparison = sides.compare()?;
            comparison.notes.extend(notes.iter().cloned());
            if settings.margin.is_some() || settings.no_regression {
                let worst = sides.worst_case(&blame[candidate], &unnamed, allowed);
                let results =
                    Gating { sides: &sides, comparison: &comparison, settings, unnamed: &unnamed, worst, all_answered }
                        .gates();
                comparison.gate = results.iter().map(|result| result.outcome).max();
                gates.extend(results.into_iter().map(|result| (result, comparison.deciding().high)));
            }
            comparisons.push(comparison);
        }

        let mut report = Report { comparisons, gates: worst_of_each(gates), ..Report::assemble(audit, followed) };
        for group in report.groups.iter_mut().filter(|group| group.retries.is_none()) {
            group.retries = settings.saved_retries.get(&group.name()).cloned();
        }
        Ok(report)
    }
}

/// The records that name no version, damaged ones included, and those that a time window could not place.
fn without_version(audit: &Counted, versions: &[Version], baseline: usize) -> Version {
    let keyless = audit.tally.keys.all().iter().position(|key| key.iter().all(Option::is_none));
    let mut unnamed = keyless.filter(|&id| id != baseline).map(|id| versions[id].clone()).unwrap_or_default();
    let placed: u64 = versions.iter().map(|version| version.logged.records.unreadable).sum();
    unnamed.logged.records.unreadable += audit.tally.records.unreadable - placed;
    unnamed.logged.breakdown.unjudged += audit.tally.reasons.untimed();
    unnamed
}

/// Of each gate, the result of the candidate that did worst.
/// Each comes with the top of its interval, which breaks ties.
fn worst_of_each(mut results: Vec<(GateResult, f64)>) -> Vec<GateResult> {
    results.sort_by(|(a, a_high), (b, b_high)| {
        a.option.cmp(&b.option).then(b.outcome.cmp(&a.outcome)).then(b_high.total_cmp(a_high))
    });
    results.dedup_by(|next, kept| next.0.option == kept.0.option);
    results.into_iter().map(|(result, _)| result).collect()
}

/// Which groups are compared, and a word on those that are not.
struct Lineup {
    baseline: usize,
    candidates: Vec<usize>,
    notes: Vec<String>,
    all_answered: bool,
}

fn line_up(audit: &Counted, versions: &[Version], settings: &CompareSettings) -> anyhow::Result<Lineup> {
    let (keys, by) = (audit.tally.keys.all(), audit.tracking.by.join(", "));
    let (mut named, unnamed): (Vec<usize>, _) = (0..keys.len()).partition(|&id| keys[id].iter().any(Option::is_some));
    named.sort_by(|&a, &b| order::keys(&keys[a], &keys[b]));
    ensure!(
        named.len() <= MOST_VERSIONS,
        "`{by}` has {}, and compare takes {MOST_VERSIONS} at most: choose another field, or keep some with --where",
        counted(named.len() as u64, "value")
    );
    let names = || named.iter().map(|&id| versions[id].name.as_str());
    // The field may turn out to hold what the model wrote, so under --no-text no message lists its values.
    let quotes = !audit.tracking.no_text || settings.separate_logs;
    let listed = if quotes { names().collect::<Vec<_>>().join(", ") } else { "hidden by --no-text".into() };
    let (mut candidates, silent): (Vec<usize>, Vec<usize>) =
        named.iter().partition(|&&id| versions[id].outcomes().total > 0);

    let baseline = match &settings.baseline {
        Some(name) => {
            named.iter().chain(&unnamed).copied().find(|&id| versions[id].name == *name).with_context(|| {
                let hint = did_you_mean(name, names().filter(|_| quotes)).map(|hint| format!("; {hint}"));
                format!("no record has `{name}` as its `{by}`. The values are: {listed}{}", hint.unwrap_or_default())
            })?
        }
        None => *named.first().with_context(|| format!("no record has `{by}`"))?,
    };
    candidates.retain(|&id| id != baseline);
    let empty = silent.iter().chain(&unnamed).find(|&&id| id == baseline && versions[id].outcomes().total == 0);
    if let Some(&id) = empty.or(silent.first().filter(|_| candidates.is_empty())) {
        let version = if quotes { format!("`{}`", versions[id].name) } else { "a version".into() };
        bail!("{version} has no response to compare");
    }
    ensure!(
        !candidates.is_empty(),
        "`{by}` has one value only ({listed}): name a field that tells the versions apart, or two logs with no --by"
    );

    let without = unnamed.iter().filter(|&&id| id != baseline && versions[id].outcomes().total > 0);
    let notes = (without
        .map(|&id| format!("Left out: {} with no {by}.", counted(versions[id].outcomes().total, "response"))))
    .chain(silent.iter().map(|&id| format!("Left out: {}, which has no response to compare.", versions[id].name)));
    Ok(Lineup { baseline, candidates, notes: notes.collect(), all_answered: silent.is_empty() })
}
