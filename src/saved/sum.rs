//! Adds up saved reports.

use std::path::{Component, Path};

use anyhow::{Context, bail, ensure};
use foldhash::HashMap;

use super::Saved;
use super::shards::Unfinished;
use crate::analysis::Dropped;
use crate::input::{self, Identity};

impl Saved {
    /// Adds up reports, each given with its name. The result is the same in any order and nesting.
    pub fn sum(parts: impl IntoIterator<Item = anyhow::Result<(String, Saved)>>) -> anyhow::Result<Saved> {
        let (mut sum, mut unfinished) = (None::<(String, Saved)>, Unfinished::default());
        // The inputs so far, and for each the number and the name of its report.
        let (mut inputs, mut reports) = (Vec::new(), Vec::new());
        for (number, part) in parts.into_iter().enumerate() {
            let (name, part) = part?;
            let Some((name, part)) = unfinished.add(name, part)? else { continue };
            inputs.extend(part.audit.inputs.iter().cloned());
            reports.resize(inputs.len(), (number, name.clone()));
            match &mut sum {
                Some((first_name, sum)) => sum.add(first_name, &name, part)?,
                None => sum = Some((name, part)),
            }
        }
        // The inputs of one report were compared in full when it was made.
        if let Some((a, b)) = read_twice(&inputs).into_iter().find(|&(a, b)| reports[a].0 != reports[b].0) {
            let (first, second) = (&inputs[a].name, &inputs[b].name);
            let log =
                if first == second { first.clone() } else { format!("the records of {first}, also read as {second}") };
            bail!("{} and {} both count {log}: leave one of them out", reports[b].1, reports[a].1);
        }
        unfinished.finish(sum.map(|(_, sum)| sum))
    }

    pub(super) fn add(&mut self, own_name: &str, name: &str, part: Saved) -> anyhow::Result<()> {
        self.check_addable(own_name)?;
        part.check_addable(name)?;
        if self.retries.take().or(part.retries).is_some() {
            self.audit.dropped.insert(Dropped::Retries);
        }
        self.group_retries.clear();
        if self.why.take().or(part.why).is_some() {
            self.audit.dropped.insert(Dropped::Why);
        }
        self.gates.clear();
        self.audit.add(part.audit).with_context(|| format!("cannot add {name} to {own_name}"))
    }

    fn check_addable(&self, name: &str) -> anyhow::Result<()> {
        ensure!(
            self.comparisons.iter().all(|comparison| comparison.paired.is_none()),
            "{name} holds pairs, which cannot be added, as a pair may be split across parts: compare the logs in one run"
        );
        ensure!(
            self.comparisons.is_empty(),
            "{name} is a comparison, which cannot be added: save each part with `tamis audit --by FIELD`, \
             then give those reports to `tamis compare --by FIELD`"
        );
        Ok(())
    }
}

/// The positions of the pairs of inputs that hold the same records, in order.
fn read_twice(inputs: &[Identity]) -> Vec<(usize, usize)> {
    let mut pairs = input::repeats(inputs);
    // Older reports, and logs with no ids or times, can be told only by their names and bytes.
    let mut alike: HashMap<_, Vec<usize>> = HashMap::default();
    for (position, input) in inputs.iter().enumerate() {
        let earlier = alike.entry((input.bytes, &input.hash)).or_default();
        pairs.extend(
            earlier
                .iter()
                .filter(|&&other| same_path(&inputs[other].name, &input.name))
                .map(|&other| (other, position)),
        );
        earlier.push(position);
    }
    pairs.sort_unstable();
    pairs.dedup();
    pairs
}

/// Whether two names could be one file, seen from different folders.
fn same_path(a: &str, b: &str) -> bool {
    let steps = |name| Path::new(name).components().rev().take_while(|step| matches!(step, Component::Normal(_)));
    steps(a).zip(steps(b)).all(|(a, b)| a == b)
}
