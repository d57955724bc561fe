//! Puts audits together: added up as parts of one whole, or side by side as versions.

use anyhow::{Context, ensure};

use super::{Counted, Dropped, RouteSettings};
use crate::check::Layer;
use crate::tally::{GroupKey, Tally, Tracking};

impl Counted {
    /// One audit whose groups, under the field `log`, are two whole audits.
    pub fn side_by_side(mut old: (String, Counted), mut new: (String, Counted)) -> anyhow::Result<Counted> {
        old.1.check_contract(&new.1).with_context(|| format!("cannot compare {} with {}", new.0, old.0))?;
        old.1.keep_shared_sums(&mut new.1);
        let no_text = old.1.tracking.no_text || new.1.tracking.no_text;
        let request_id = old.1.tracking.request_id.clone().or_else(|| new.1.tracking.request_id.clone());
        let follows_retries = old.1.tracking.follows_retries || new.1.tracking.follows_retries;
        let tracking =
            Tracking { by: vec!["log".into()], no_text, request_id, follows_retries, ..old.1.tracking.clone() };
        let mut both = Counted {
            tally: Tally::new(&tracking),
            tracking,
            shards: old.1.shards.clone().or_else(|| new.1.shards.clone()),
            layers: old.1.layers.clone(),
            routes: old.1.routes.clone(),
            checks: old.1.checks.clone(),
            tolerate: old.1.tolerate,
            contract_fingerprint: old.1.contract_fingerprint,
            selection_fingerprint: old.1.selection_fingerprint,
            ..Counted::default()
        };
        for (name, mut side) in [old, new] {
            if no_text {
                side.forget_text();
            }
            let (key, records) = (vec![Some(name)], side.tally.records);
            let group = both.tally.group(&key)?;
            let (tally, numbers) = side.tally.regrouped(&both.tracking, |_| key.clone())?;
            both.ledger.merge(side.ledger, &numbers.then(&both.tally.merge(tally)?));
            both.dropped.extend(side.dropped);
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
        let coarser = |key: &GroupKey| positions.iter().map(|&position| key[position].clone()).collect();
        self.tally = std::mem::take(&mut self.tally).regrouped(&self.tracking, coarser)?.0;
        Ok(())
    }

    /// Drops the text of responses, as `--no-text` would have. Examples also lose their messages, which may quote it.
    pub fn forget_text(&mut self) {
        if !std::mem::replace(&mut self.tracking.no_text, true) {
            self.tally.forget_text();
        }
    }

    /// Adds the counts of other records, unless they would mean something else.
    pub fn add(&mut self, mut other: Counted) -> anyhow::Result<()> {
        self.check_alike(&other)?;
        self.keep_shared_sums(&mut other);
        if self.tracking.no_text || other.tracking.no_text {
            self.forget_text();
            other.forget_text();
        }
        // Parts may word a rule's message differently. Keeping the lesser makes the sum the same in any order.
        if other.checks < self.checks {
            self.checks = other.checks;
        }
        // They may also differ in a route's `min_acceptance`, and the stricter holds.
        for (ours, theirs) in self.routes.iter_mut().zip(other.routes) {
            ours.min_acceptance = ours.min_acceptance.into_iter().chain(theirs.min_acceptance).reduce(f64::max);
        }
        self.inputs.extend(other.inputs);
        self.dropped.extend(other.dropped);
        self.tracking.follows_retries |= other.tracking.follows_retries;
        self.tally.merge(other.tally)?;
        self.add_windows(other.windows, other.selection_fingerprint);
        Ok(())
    }

    /// If the two add up different fields, a total would cover only some of the records, so both drop their sums.
    fn keep_shared_sums(&mut self, other: &mut Counted) {
        if self.tracking.sums != other.tracking.sums {
            for audit in [self, other] {
                audit.tracking.sums.clear();
                audit.tally.forget_sums();
                audit.dropped.insert(Dropped::Sums);
            }
        }
    }

    fn check_contract(&self, other: &Counted) -> anyhow::Result<()> {
        ensure!(self.tolerate == other.tolerate, "they tolerate different errors: audit both with the same --tolerate");
        let same_routes = self.routes.iter().map(route).eq(other.routes.iter().map(route));
        ensure!(
            self.contract_fingerprint == other.contract_fingerprint && self.layers == other.layers && same_routes,
            "they were made under different contracts: audit both with the same schema, rules and tables"
        );
        Ok(())
    }

    fn check_alike(&self, other: &Counted) -> anyhow::Result<()> {
        self.check_contract(other)?;
        let (ours, theirs) = (&self.tracking.by, &other.tracking.by);
        ensure!(
            ours == theirs,
            "one is {} and the other is {}: audit both with the same --by",
            grouping(theirs),
            grouping(ours)
        );
        let windows = self.windows.as_ref().zip(other.windows.as_ref());
        ensure!(
            self.selection_fingerprint == other.selection_fingerprint
                || windows.is_some_and(|(ours, theirs)| ours.selection == theirs.selection),
            "they read their logs differently: audit both with the same --where, --response and other options for \
             reading, and cut both by --since or --until, or neither"
        );
        Ok(())
    }
}

fn grouping(by: &[String]) -> String {
    if by.is_empty() { "not grouped".into() } else { format!("grouped by {}", by.join(", ")) }
}

fn route(settings: &RouteSettings) -> (&str, &[Layer]) {
    (&settings.name, &settings.layers)
}
