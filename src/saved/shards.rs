//! Joins the shards of an audit into the audit of the whole.

use std::collections::BTreeMap;

use anyhow::{Context, bail, ensure};

use super::Saved;
use crate::analysis::{Counted, Windows};
use crate::input::{self, Identity};
use crate::survey;
use crate::tally::Tracking;

/// A report, and what to call it.
type Named = (String, Saved);

/// The sum so far of each division that still lacks a shard, and the report that each shard came in.
#[derive(Default)]
pub(super) struct Unfinished(BTreeMap<String, (Named, BTreeMap<u32, String>)>);

impl Unfinished {
    /// Gives back a report that is no shard, or the whole once its last shard has come.
    pub fn add(&mut self, name: String, part: Saved) -> anyhow::Result<Option<Named>> {
        let Some(shards) = part.audit.shards.clone() else { return Ok(Some((name, part))) };
        let (earlier, mut origins) =
            self.0.remove(&shards.division).map_or_else(Default::default, |(sum, origins)| (Some(sum), origins));
        for &number in &shards.held {
            if let Some(other) = origins.insert(number, name.clone()) {
                bail!("{name} and {other} both hold shard {number}/{}: leave one of them out", shards.of);
            }
        }
        let (name, mut sum) = match earlier {
            Some((first, mut sum)) => {
                sum.add(&first, &name, part)?;
                join_inputs(&mut sum.audit.inputs).with_context(|| format!("cannot add {name} to {first}"))?;
                sum.audit.windows.iter_mut().for_each(Windows::join_inputs);
                (first, sum)
            }
            None => (name, part),
        };
        if origins.len() < shards.of as usize {
            sum.audit.shards.iter_mut().for_each(|sum| sum.held.extend(&shards.held));
            self.0.insert(shards.division, ((name, sum), origins));
            return Ok(None);
        }
        check_whole(&sum.audit)?;
        sum.audit.shards = None;
        Ok(Some((name, sum)))
    }

    /// `whole`, the sum of everything else, if no shard is left over; or the shards, if there is nothing else.
    pub fn finish(self, whole: Option<Saved>) -> anyhow::Result<Saved> {
        let mut left = self.0.into_values().map(|(named, _)| named);
        match (left.next(), left.next(), whole) {
            (None, _, whole) => whole.context("no report was given"),
            (Some((_, shards)), None, None) => Ok(shards),
            (Some((name, sum)), None, Some(_)) => {
                let missing = sum.audit.shards.and_then(|shards| shards.missing().next()).unwrap_or_default();
                bail!(
                    "{name} is a shard of an audit that lacks shard {missing}: give each of its shards once, then other reports"
                )
            }
            (Some((one, _)), Some((other, _)), _) => bail!(
                "{one} and {other} are shards of different audits, and neither has all its shards: \
                 give every shard the same logs, unchanged, the same N and the same version of tamis"
            ),
        }
    }
}

/// Makes the checks of a whole audit, which no single shard could make.
fn check_whole(Counted { tally, tracking, inputs, .. }: &Counted) -> anyhow::Result<()> {
    const MEND: &str = "audit a log without --shard to learn more";
    ensure!(tally.responses() > 0, "no shard has a response: {MEND}");
    if let Some((reason, _)) = tally.reasons.biasing(tally.records.answered) {
        bail!("the answers that can be read are no fair sample, as there are too many {reason}: {MEND}");
    }
    if let Some(field) = tally.absent_field(&Tracking::by(&tracking.by)) {
        bail!("no record of any shard has the field `{field}`: check --by");
    }
    if let Some(field) = tally.numberless_field(tracking) {
        bail!("no judged call of any shard has a number in `{field}`: check --sum");
    }
    if let Some(&(a, b)) = input::repeats(inputs).first() {
        bail!(
            "{} and {} hold the same records: audit the shards again without one of them",
            inputs[a].name,
            inputs[b].name
        );
    }
    survey::check_overlap(inputs)
}

/// Lists once each log that several shards read a part of.
fn join_inputs(inputs: &mut Vec<Identity>) -> anyhow::Result<()> {
    inputs.sort();
    // One with an error sorts last, and stands for the others.
    inputs.reverse();
    inputs.dedup_by(|a, b| a.name == b.name && (a.bytes, &a.hash) == (b.bytes, &b.hash));
    inputs.reverse();
    let differ = |pair: &&[Identity]| pair[0].name == pair[1].name && pair.iter().all(|input| input.error.is_none());
    if let Some(pair) = inputs.windows(2).find(differ) {
        bail!("{} changed between one shard and another: audit a copy, or a rotated log", pair[0].name);
    }
    Ok(())
}
