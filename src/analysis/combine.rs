//! Puts audits together: added up as parts of one whole, or side by side as versions.

use std::path::{Component, Path};

use anyhow::{Context, bail, ensure};
use foldhash::HashMap;

use super::shards::Unfinished;
use super::{Audit, Saved};
use crate::input::Identity;
use crate::tally::{Key, Tally, Tracking};

impl Saved {
    /// Adds up reports, each given with its name. The result is the same in any order and nesting.
    pub fn sum(parts: impl IntoIterator<Item = anyhow::Result<(String, Saved)>>) -> anyhow::Result<Saved> {
        let (mut sum, mut counted, mut unfinished) =
            (None::<(String, Saved)>, Counted::default(), Unfinished::default());
        for part in parts {
            let (name, part) = part?;
            let Some((name, part)) = unfinished.add(name, part)? else { continue };
            let inputs = part.audit.inputs.clone();
            match &mut sum {
                Some((first_name, sum)) => sum.add(first_name, &name, part)?,
                None => sum = Some((name.clone(), part)),
            }
            counted.check(&name, &inputs)?;
            counted.add(&name, &inputs);
        }
        unfinished.finish(sum.map(|(_, sum)| sum))
    }

    pub(super) fn add(&mut self, own_name: &str, name: &str, part: Saved) -> anyhow::Result<()> {
        self.check_addable(own_name)?;
        part.check_addable(name)?;
        self.audit.check_alike(&part.audit).with_context(|| format!("cannot add {name} to {own_name}"))?;
        self.gates.clear();
        self.audit.add(part.audit).with_context(|| format!("cannot add {name}"))
    }

    fn check_addable(&self, name: &str) -> anyhow::Result<()> {
        if self.comparisons.iter().any(|comparison| comparison.paired.is_some()) {
            bail!(
                "{name} holds pairs, which cannot be added, as a pair may be split across parts: compare the logs in one run"
            );
        }
        ensure!(
            self.retries.is_none(),
            "{name} holds retries, which cannot be added, as a request may be split across parts: audit the logs in one run"
        );
        ensure!(
            self.comparisons.is_empty(),
            "{name} is a comparison, which cannot be added: save each part with `tamis audit --by FIELD`, \
             then give those reports to `tamis compare --by FIELD`"
        );
        Ok(())
    }
}

impl Audit {
    /// One audit whose groups, under the field `log`, are two whole audits.
    pub fn side_by_side(old: (String, Audit), new: (String, Audit)) -> anyhow::Result<Audit> {
        old.1.check_contract(&new.1).with_context(|| format!("cannot compare {} with {}", new.0, old.0))?;
        let no_text = old.1.tracking.no_text || new.1.tracking.no_text;
        let request_id = old.1.tracking.request_id.clone().or_else(|| new.1.tracking.request_id.clone());
        let tracking = Tracking { by: vec!["log".into()], no_text, request_id, ..old.1.tracking.clone() };
        let (layers, checks) = (old.1.layers.clone(), old.1.checks.clone());
        let shards = old.1.shards.clone().or_else(|| new.1.shards.clone());
        let mut both =
            Audit { tally: Tally::new(&tracking), tracking, inputs: Vec::new(), shards, layers, checks, ..old.1 };
        for (name, mut side) in [old, new] {
            if no_text {
                side.forget_text();
            }
            let (key, records) = (vec![Some(name)], side.tally.records);
            let group = both.tally.group(&key)?;
            both.tally.merge(side.tally.regrouped(&both.tracking, |_| key.clone())?)?;
            both.tally.counts(group).records = records;
            both.inputs.extend(side.inputs);
        }
        Ok(both)
    }

    /// Regroups a saved audit by some of its fields, with strata from another.
    pub fn regroup(&mut self, by: &[String], stratify: Option<&str>) -> anyhow::Result<()> {
        let saved = &self.tracking.by;
        let position = |field: &str| {
            saved
                .iter()
                .position(|saved| saved == field)
                .with_context(|| format!("the report is {}: audit its logs again with --by {field}", grouping(saved)))
        };
        let positions = by.iter().map(|field| position(field)).collect::<Result<Vec<_>, _>>()?;
        if let Some(field) = stratify {
            self.tally.stratify_by(position(field)?)?;
        }
        (self.tracking.by, self.tracking.stratify) = (by.to_vec(), stratify.map(str::to_owned));
        let coarser = |key: &Key| positions.iter().map(|&position| key[position].clone()).collect();
        self.tally = std::mem::take(&mut self.tally).regrouped(&self.tracking, coarser)?;
        Ok(())
    }

    /// Makes the audit as if it had run with `--no-text`, less the messages of its examples.
    pub(super) fn forget_text(&mut self) {
        if !std::mem::replace(&mut self.tracking.no_text, true) {
            self.tally.forget_text();
        }
    }

    fn add(&mut self, mut other: Audit) -> anyhow::Result<()> {
        if self.tracking.no_text || other.tracking.no_text {
            self.forget_text();
            other.forget_text();
        }
        // The wording of a rule changes no verdict, so parts may differ in it.
        if other.checks < self.checks {
            self.checks = other.checks;
        }
        self.inputs.extend(other.inputs);
        self.tally.merge(other.tally)
    }

    fn check_contract(&self, other: &Audit) -> anyhow::Result<()> {
        ensure!(self.tolerate == other.tolerate, "they tolerate different errors: audit both with the same --tolerate");
        ensure!(
            self.contract_fingerprint == other.contract_fingerprint && self.layers == other.layers,
            "they were made under different contracts: audit both with the same schema, rules and tables"
        );
        Ok(())
    }

    fn check_alike(&self, other: &Audit) -> anyhow::Result<()> {
        self.check_contract(other)?;
        let (ours, theirs) = (&self.tracking.by, &other.tracking.by);
        ensure!(
            ours == theirs,
            "one is {} and the other is {}: audit both with the same --by",
            grouping(theirs),
            grouping(ours)
        );
        ensure!(
            self.selection_fingerprint == other.selection_fingerprint,
            "they read their logs differently: audit both with the same --where, --since, --until, --response, --id, \
             --time and --finish"
        );
        Ok(())
    }
}

fn grouping(by: &[String]) -> String {
    if by.is_empty() { "not grouped".into() } else { format!("grouped by {}", by.join(", ")) }
}

/// The inputs added so far, by size and hash, each with the name of its report.
#[derive(Default)]
struct Counted(HashMap<(u64, String), Vec<(Identity, String)>>);

impl Counted {
    fn add(&mut self, report: &str, inputs: &[Identity]) {
        for input in inputs {
            self.0.entry((input.bytes, input.hash.clone())).or_default().push((input.clone(), report.into()));
        }
    }

    fn check(&self, report: &str, inputs: &[Identity]) -> anyhow::Result<()> {
        for input in inputs {
            let mut alike = self.0.get(&(input.bytes, input.hash.clone())).into_iter().flatten();
            if let Some((_, earlier)) = alike.find(|(known, _)| same_path(&known.name, &input.name)) {
                bail!("{report} and {earlier} both count {}: leave one of them out", input.name);
            }
        }
        Ok(())
    }
}

/// Whether two names could be one file, seen from different folders.
fn same_path(a: &str, b: &str) -> bool {
    let steps = |name| Path::new(name).components().rev().take_while(|step| matches!(step, Component::Normal(_)));
    steps(a).zip(steps(b)).all(|(a, b)| a == b)
}
