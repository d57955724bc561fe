//! Batch input files, which hold the requests that batch results lack.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use anyhow::{anyhow, ensure};

use super::spool::{Spool, Spooled};
use super::{ensure_whole, request};
use crate::input::Place;
use crate::json::Arena;
use crate::pipeline::{Scan, Visitor};
use crate::record::{self, Call, LoggedValue};
use crate::tally::Location;

/// The bodies of the requests that were sent, by their `custom_id`.
pub struct Sent {
    by_id: HashMap<String, Spooled>,
    bodies: Spool,
}

/// A request in a batch input file.
struct SentRequest {
    place: Location,
    custom_id: String,
    body: String,
}

impl Sent {
    pub fn load(scan: &Scan) -> anyhow::Result<Self> {
        let mut sent = Sent { by_id: HashMap::new(), bodies: Spool::new()? };
        let mut keep =
            |block: Vec<anyhow::Result<SentRequest>>| block.into_iter().try_for_each(|line| sent.insert(line?));
        ensure_whole(&scan.visit(SentReader::default, Some(&mut keep))?.inputs)?;
        ensure!(
            !sent.by_id.is_empty(),
            "--requests holds no batch request, which has a `custom_id` beside a `body` or `params`; \
             name the file that was sent to the provider"
        );
        Ok(sent)
    }

    fn insert(&mut self, SentRequest { place, custom_id, body }: SentRequest) -> anyhow::Result<()> {
        match self.by_id.entry(custom_id) {
            Entry::Vacant(slot) => drop(slot.insert(self.bodies.push(&body)?)),
            Entry::Occupied(held) => ensure!(
                self.bodies.get(*held.get())? == body,
                "{place}: the custom_id `{}` names another request too; retry each batch with its own input file",
                held.key()
            ),
        }
        Ok(())
    }

    /// A body, as JSON.
    pub fn get(&self, custom_id: &str) -> anyhow::Result<Option<String>> {
        self.by_id.get(custom_id).map(|&stored| self.bodies.get(stored)).transpose()
    }
}

#[derive(Default)]
struct SentReader(Vec<anyhow::Result<SentRequest>>);

impl Visitor for SentReader {
    type Block = Vec<anyhow::Result<SentRequest>>;

    fn calls<'a>(&mut self, calls: &[(Place<'a>, &'a Call<'a>)], arena: &'a Arena) -> anyhow::Result<()> {
        for (place, call) in calls {
            // Anthropic's endpoint takes all of its requests in one object.
            for line in call.record.at("requests").elements().chain([call.record]) {
                if let Some((id, body)) = line.at("custom_id").label(arena).zip(record::logged_request(line, arena)) {
                    let (place, body) = ((*place).into(), request::to_value(body).to_string());
                    self.0.push(Ok(SentRequest { place, custom_id: id.into(), body }));
                }
            }
        }
        Ok(())
    }

    /// A provider takes no file with a damaged line, so this is not the file that it was sent.
    fn unreadable(&mut self, Place { file, line }: Place<'_>, reason: &str) {
        self.0.push(Err(anyhow!("{file}:{line}: {reason}; name the file as it was sent to the provider")));
    }

    fn end_block(&mut self) -> anyhow::Result<Self::Block> {
        Ok(std::mem::take(&mut self.0))
    }
}
