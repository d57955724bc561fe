//! The providers' batch files, and their limits.

use std::collections::HashMap;
use std::fmt;
use std::io::Write;

use super::endpoint::Endpoint;
use super::pending::NextRequest;
use super::spool::{Spool, Spooled};
use crate::record::Attempt;
use crate::staged::Staged;

/// More than what a line adds around its body.
const LINE_OVERHEAD: usize = 150;

/// Requests that a provider takes together.
pub struct BatchFile {
    endpoint: Endpoint,
    /// OpenAI takes one endpoint and one model in a batch; Anthropic takes any models.
    model: Option<String>,
    pub requests: u64,
    bytes: usize,
}

pub struct BatchFiles {
    pub list: Vec<BatchFile>,
    /// The batch, `custom_id` and body of every request, in input order.
    lines: Vec<(usize, String, Spooled)>,
    /// How often each `custom_id` has come up, since a provider refuses a batch that repeats one.
    uses: HashMap<String, u32>,
    bodies: Spool,
}

impl BatchFiles {
    pub fn new(bodies: Spool) -> Self {
        BatchFiles { list: Vec::new(), lines: Vec::new(), uses: HashMap::new(), bodies }
    }

    pub fn add(&mut self, request: &NextRequest, attempt: u32, body: Spooled) {
        let custom_id = Attempt { request: &request.name, number: attempt }.custom_id();
        let custom_id = match *self.uses.entry(custom_id.clone()).and_modify(|uses| *uses += 1).or_insert(1) {
            1 => custom_id,
            nth => format!("{custom_id}-{nth}"),
        };
        self.lines.push((place(&mut self.list, request.endpoint, &request.model, body.bytes), custom_id, body));
    }

    /// Writes the requests of one batch, or else all of them, as JSONL. A `custom_id` needs no escaping.
    pub fn write(&self, only: Option<usize>, mut out: Staged) -> anyhow::Result<Staged> {
        for (batch, id, body) in self.lines.iter().filter(|line| only.is_none_or(|only| only == line.0)) {
            let (endpoint, body) = (self.list[*batch].endpoint, self.bodies.get(*body)?);
            match endpoint {
                Endpoint::Anthropic => writeln!(out, r#"{{"custom_id":"{id}","params":{body}}}"#)?,
                _ => {
                    writeln!(out, r#"{{"custom_id":"{id}","method":"POST","url":"{}","body":{body}}}"#, endpoint.url())?
                }
            }
        }
        Ok(out)
    }
}

/// Adds a request to a batch that has room for it, and gives that batch's position.
fn place(batches: &mut Vec<BatchFile>, endpoint: Endpoint, model: &str, body_bytes: usize) -> usize {
    let (model, max_requests, max_bytes) = match endpoint {
        Endpoint::Chat | Endpoint::Responses => (Some(model), 50_000, 200_000_000),
        Endpoint::Anthropic => (None, 100_000, 256_000_000),
    };
    let bytes = body_bytes + LINE_OVERHEAD;
    let last = batches.iter().rposition(|batch| batch.endpoint == endpoint && batch.model.as_deref() == model);
    let open = last.filter(|&at| batches[at].requests < max_requests && batches[at].bytes + bytes <= max_bytes);
    let at = open.unwrap_or_else(|| {
        batches.push(BatchFile { endpoint, model: model.map(Into::into), requests: 0, bytes: 0 });
        batches.len() - 1
    });
    batches[at].requests += 1;
    batches[at].bytes += bytes;
    at
}

impl BatchFile {
    pub fn provider(&self) -> &'static str {
        if self.endpoint == Endpoint::Anthropic { "Anthropic" } else { "OpenAI" }
    }
}

/// Such as `OpenAI /v1/chat/completions, gpt-4o`.
impl fmt::Display for BatchFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.provider(), self.endpoint.url())?;
        self.model.iter().try_for_each(|model| write!(f, ", {model}"))
    }
}

#[test]
fn a_batch_ends_at_its_providers_limits() {
    let mut batches = Vec::new();
    for _ in 0..50_001 {
        place(&mut batches, Endpoint::Chat, "m", 10);
    }
    for model in ["a", "b", "c"] {
        place(&mut batches, Endpoint::Anthropic, model, 100_000_000);
    }
    assert_eq!(batches.iter().map(|batch| batch.requests).collect::<Vec<_>>(), [50_000, 1, 2, 1]);
}
