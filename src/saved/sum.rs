//! Adds up saved reports.

use std::collections::BTreeSet;
use std::path::{Component, Path};

use anyhow::{Context, bail, ensure};
use foldhash::HashMap;

use super::Saved;
use super::shards::Unfinished;
use crate::analysis::{Counted, Dropped, TimeWindow};
use crate::input::{self, Identity};

impl Saved {
    /// Adds up reports, each given with its name. The result is the same in any order and nesting.
    pub fn sum(parts: impl IntoIterator<Item = anyhow::Result<(String, Saved)>>) -> anyhow::Result<Saved> {
        let (mut sum, mut unfinished) = (None::<(String, Saved)>, Unfinished::default());
        let mut read = Readings::default();
        for part in parts {
            let (name, part) = part?;
            let Some((name, part)) = unfinished.add(name, part)? else { continue };
            read.add(&name, &part.audit)?;
            match &mut sum {
                Some((first_name, sum)) => sum.add(first_name, &name, part)?,
                None => sum = Some((name, part)),
            }
        }
        if let Some((_, sum)) = &mut sum {
            read.repeated()?.into_iter().try_for_each(|input| sum.audit.uncount(input))?;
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

/// What the parts of a sum have read.
#[derive(Default)]
struct Readings {
    /// The name of each part, and its time windows.
    parts: Vec<(String, Vec<TimeWindow>)>,
    inputs: Vec<Identity>,
    /// For each input: its records, if it was cut by time, and the position of its part.
    sources: Vec<(Option<u64>, usize)>,
}

impl Readings {
    fn add(&mut self, name: &str, audit: &Counted) -> anyhow::Result<()> {
        let spans = audit.windows.as_ref().map(|windows| windows.spans.clone()).unwrap_or_default();
        if let Some((other, _)) = self.parts.iter().find(|(_, others)| *others != spans && overlap(others, &spans)) {
            bail!("the time windows of {name} and {other} overlap: let each --since be the --until of the one before");
        }
        self.inputs.extend(audit.inputs.iter().cloned());
        self.sources.extend(audit.inputs.iter().map(|input| (audit.records_of(input), self.parts.len())));
        self.parts.push((name.into(), spans));
        Ok(())
    }

    /// The inputs whose records another part has read too, in another window. It is an error if both judged them.
    fn repeated(&self) -> anyhow::Result<Vec<&Identity>> {
        let mut repeated = BTreeSet::new();
        for (a, b) in read_twice(&self.inputs) {
            let [(first, first_spans), (second, second_spans)] = [a, b].map(|input| &self.parts[self.sources[input].1]);
            // The inputs of one report were compared in full when it was made.
            if self.sources[a].1 == self.sources[b].1 {
                continue;
            }
            if first_spans.is_empty() || second_spans.is_empty() || overlap(first_spans, second_spans) {
                let [one, other] = [a, b].map(|input| &self.inputs[input].name);
                let log =
                    if one == other { one.clone() } else { format!("the records of {one}, also read as {other}") };
                bail!("{second} and {first} both count {log}: leave one of them out");
            }
            repeated.insert(std::cmp::min_by_key(a, b, |&input| (self.sources[input].0, &self.inputs[input])));
        }
        Ok(repeated.into_iter().map(|input| &self.inputs[input]).collect())
    }
}

fn overlap(a: &[TimeWindow], b: &[TimeWindow]) -> bool {
    a.iter().any(|a| b.iter().any(|&b| a.overlaps(b)))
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
