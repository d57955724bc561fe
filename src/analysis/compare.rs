//! Compares each version with a baseline.

use std::collections::BTreeMap;

use anyhow::{Context, bail, ensure};

use super::sides::Sides;
use super::statistics::ALPHA;
use super::version::{self, Version};
use super::words::counted;
use super::{Audit, Report, Retries, gate, order, pairs};
use crate::tally::KeyId;

const MOST_VERSIONS: usize = 100;

/// What to ask of an audit whose groups are versions.
#[derive(Clone, Debug, Default)]
pub struct Question {
    /// The name of a group. The default is the first in natural order.
    pub baseline: Option<String>,
    pub margin: Option<f64>,
    /// Each group is a log of its own, so no request spans two.
    pub separate_logs: bool,
    /// The retry figures that saved reports hold, by the name of the group.
    pub saved_retries: BTreeMap<String, Retries>,
}

impl Report {
    pub fn comparing(mut audit: Audit, question: &Question) -> anyhow::Result<Report> {
        let (mut versions, followed) = version::gather(&mut audit, question.separate_logs);
        let Lineup { baseline, candidates, mut notes, all_answered } = line_up(&audit, &versions, question)?;
        for version in &mut versions {
            if let Some([first, finally]) = question.saved_retries.get(&version.name).map(Retries::shares) {
                (version.outcomes, version.finally) = (first, Some(finally));
            }
        }
        if !question.saved_retries.is_empty() {
            notes.push("Layers and failure rows cover all attempts, as saved reports do not keep them apart.".into());
        }
        if versions.iter().any(|version| version.finally.is_some()) {
            // A log with no retry ends as it began.
            versions.iter_mut().for_each(|version| version.finally = version.finally.or(Some(version.outcomes)));
        }
        let matched = audit.tracking.pair.is_some().then(|| {
            let ledger = &mut audit.tally.ledger;
            let entries = std::mem::take(&mut ledger.entries);
            pairs::against(baseline as KeyId, versions.len(), entries, &ledger.outcomes, &ledger.names)
        });

        // A damaged record that names no version could be any candidate's.
        let named = audit.tally.keys.all().iter().zip(&versions).filter(|(key, _)| key.iter().any(Option::is_some));
        let unplaced =
            audit.tally.records.lost() - named.map(|(_, version)| version.counts.records.lost()).sum::<u64>();
        let alpha = ALPHA / candidates.len() as f64;
        let mut comparisons = Vec::new();
        for &candidate in &candidates {
            let sides = Sides {
                audit: &audit,
                before: &versions[baseline],
                after: &versions[candidate],
                matched: matched.as_ref().map(|matched| (&matched[baseline], &matched[candidate])),
                alpha,
            };
            let mut comparison = sides.compare()?;
            comparison.notes.extend(notes.iter().cloned());
            let worst = sides.worst_high(&comparison, unplaced);
            comparisons.push((comparison, worst));
        }

        let mut report = Report::assemble(audit, followed);
        if let Some(margin) = question.margin {
            report.gate = gate::margin(margin, &mut comparisons, report.complete, all_answered);
        }
        report.comparisons = comparisons.into_iter().map(|(comparison, _)| comparison).collect();
        for group in report.groups.iter_mut().filter(|group| group.retries.is_none()) {
            group.retries = question.saved_retries.get(&group.name()).cloned();
        }
        Ok(report)
    }
}

/// Which groups are compared, and a word on those that are not.
struct Lineup {
    baseline: usize,
    candidates: Vec<usize>,
    notes: Vec<String>,
    all_answered: bool,
}

fn line_up(audit: &Audit, versions: &[Version], question: &Question) -> anyhow::Result<Lineup> {
    let (keys, by) = (audit.tally.keys.all(), audit.tracking.by.join(", "));
    let (mut named, unnamed): (Vec<usize>, _) = (0..keys.len()).partition(|&id| keys[id].iter().any(Option::is_some));
    named.sort_by(|&a, &b| order::keys(&keys[a], &keys[b]));
    ensure!(
        named.len() <= MOST_VERSIONS,
        "`{by}` has {}, and compare takes {MOST_VERSIONS} at most: choose another field, or keep some with --where",
        counted(named.len() as u64, "value")
    );
    let names = || named.iter().map(|&id| versions[id].name.as_str());
    let listed = names().collect::<Vec<_>>().join(", ");
    let (mut candidates, silent): (Vec<usize>, Vec<usize>) =
        named.iter().partition(|&&id| versions[id].outcomes.total > 0);

    let baseline = match &question.baseline {
        Some(name) => {
            named.iter().chain(&unnamed).copied().find(|&id| versions[id].name == *name).with_context(|| {
                let hint = crate::text::closest(name, names()).map(|near| format!("; did you mean `{near}`?"));
                format!("no record has `{name}` as its `{by}`. The values are: {listed}{}", hint.unwrap_or_default())
            })?
        }
        None => *named.first().with_context(|| format!("no record has `{by}`"))?,
    };
    candidates.retain(|&id| id != baseline);
    let empty = silent.iter().chain(&unnamed).find(|&&id| id == baseline && versions[id].outcomes.total == 0);
    if let Some(&id) = empty.or(silent.first().filter(|_| candidates.is_empty())) {
        bail!("`{}` has no response to compare", versions[id].name);
    }
    ensure!(
        !candidates.is_empty(),
        "`{by}` has one value only, `{listed}`: name a field that tells the versions apart, or two logs with no --by"
    );

    let without = unnamed.iter().filter(|&&id| id != baseline && versions[id].outcomes.total > 0);
    let notes = (without
        .map(|&id| format!("Left out: {} with no {by}.", counted(versions[id].outcomes.total, "response"))))
    .chain(silent.iter().map(|&id| format!("Left out: {}, which has no response to compare.", versions[id].name)));
    Ok(Lineup { baseline, candidates, notes: notes.collect(), all_answered: silent.is_empty() })
}
