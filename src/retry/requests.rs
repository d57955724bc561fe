//! Batch input files, which hold the requests that batch results lack.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use anyhow::{anyhow, bail, ensure};

use super::spool::{Spool, Stored};
use super::{ensure_whole, request};
use crate::input::Place;
use crate::json::Arena;
use crate::pipeline::{Scan, Visitor};
use crate::record::{self, Call, Value};

/// Request bodies by their `custom_id`.
pub struct Requests {
    /// With the hash of each body.
    by_id: HashMap<String, (Stored, u64)>,
    spool: Spool,
}

impl Requests {
    pub fn none() -> anyhow::Result<Self> {
        Ok(Requests { by_id: HashMap::new(), spool: Spool::new()? })
    }

    pub fn load(scan: &Scan) -> anyhow::Result<Self> {
        let mut requests = Requests::none()?;
        let mut keep =
            |block: anyhow::Result<Vec<Found>>| block?.into_iter().try_for_each(|found| requests.insert(found));
        ensure_whole(&scan.visit(Collector::default, Some(&mut keep))?.inputs)?;
        ensure!(
            !requests.by_id.is_empty(),
            "--requests holds no batch request, which has a `custom_id` beside a `body` or `params`; \
             name the file that was sent to the provider"
        );
        Ok(requests)
    }

    fn insert(&mut self, Found { place, custom_id, body }: Found) -> anyhow::Result<()> {
        let hash = xxhash_rust::xxh3::xxh3_64(body.as_bytes());
        match self.by_id.entry(custom_id) {
            Entry::Vacant(slot) => drop(slot.insert((self.spool.push(&body)?, hash))),
            Entry::Occupied(held) if held.get().1 == hash => {}
            Entry::Occupied(held) => bail!(
                "{place}: the custom_id `{}` names another request too; retry each batch with its own input file",
                held.key()
            ),
        }
        Ok(())
    }

    /// A body, as JSON.
    pub(super) fn get(&self, custom_id: &str) -> anyhow::Result<Option<String>> {
        self.by_id.get(custom_id).map(|&(stored, _)| self.spool.get(stored)).transpose()
    }
}

struct Found {
    place: String,
    custom_id: String,
    body: String,
}

#[derive(Default)]
struct Collector {
    found: Vec<Found>,
    damage: Option<anyhow::Error>,
}

impl Visitor for Collector {
    type Block = anyhow::Result<Vec<Found>>;

    fn call<'a>(&mut self, place: Place<'a>, call: &Call<'a>, arena: &'a Arena) -> anyhow::Result<()> {
        // Anthropic's endpoint takes all of its requests in one object.
        for line in call.record.at("requests").elements().chain([call.record]) {
            if let (Some(id), Some(body)) = (line.at("custom_id").label(arena), record::logged_request(line, arena)) {
                let (place, body) = (format!("{}:{}", place.file, place.line), request::to_value(body).to_string());
                self.found.push(Found { place, custom_id: id.into(), body });
            }
        }
        Ok(())
    }

    /// A provider takes no file with a damaged line, so this is not the file that it was sent.
    fn unreadable(&mut self, Place { file, line }: Place<'_>, reason: &str) {
        self.damage
            .get_or_insert_with(|| anyhow!("{file}:{line}: {reason}; name the file as it was sent to the provider"));
    }

    fn end_block(&mut self) -> anyhow::Result<Self::Block> {
        let Collector { found, damage } = std::mem::take(self);
        Ok(damage.map_or(Ok(found), Err))
    }
}
