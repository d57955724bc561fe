//! The providers' batch files, and their limits.

use std::io::{self, Write};

use super::api::Api;

/// More than what a line adds around its body.
const LINE_OVERHEAD: usize = 150;

/// Requests that a provider takes together.
pub struct Batch {
    api: Api,
    /// OpenAI takes one endpoint and one model in a batch; Anthropic takes any models.
    model: Option<String>,
    pub requests: u64,
    bytes: usize,
}

/// Adds a request to a batch that has room for it, and gives that batch's position.
pub fn place(batches: &mut Vec<Batch>, api: Api, model: String, body_bytes: usize) -> usize {
    let (model, max_requests, max_bytes) = match api {
        Api::Chat | Api::Responses => (Some(model), 50_000, 200_000_000),
        Api::Anthropic => (None, 100_000, 256_000_000),
    };
    let bytes = body_bytes + LINE_OVERHEAD;
    let last = batches.iter().rposition(|batch| batch.api == api && batch.model == model);
    let open = last.filter(|&at| batches[at].requests < max_requests && batches[at].bytes + bytes <= max_bytes);
    let at = open.unwrap_or_else(|| {
        batches.push(Batch { api, model, requests: 0, bytes: 0 });
        batches.len() - 1
    });
    batches[at].requests += 1;
    batches[at].bytes += bytes;
    at
}

impl Batch {
    pub fn provider(&self) -> &'static str {
        if self.api == Api::Anthropic { "Anthropic" } else { "OpenAI" }
    }

    /// Such as `OpenAI /v1/chat/completions, gpt-4o`.
    pub fn describe(&self) -> String {
        let model = self.model.as_ref().map(|model| format!(", {model}")).unwrap_or_default();
        format!("{} {}{model}", self.provider(), self.api.endpoint())
    }

    /// A `custom_id` holds nothing that needs escaping.
    pub(super) fn write_line(&self, custom_id: &str, body: &str, out: &mut impl Write) -> io::Result<()> {
        let url = self.api.endpoint();
        match self.api {
            Api::Anthropic => writeln!(out, r#"{{"custom_id":"{custom_id}","params":{body}}}"#),
            _ => writeln!(out, r#"{{"custom_id":"{custom_id}","method":"POST","url":"{url}","body":{body}}}"#),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_batch_ends_at_its_providers_limits() {
        let mut batches = Vec::new();
        for _ in 0..50_001 {
            place(&mut batches, Api::Chat, "m".into(), 10);
        }
        for model in ["a", "b", "c"] {
            place(&mut batches, Api::Anthropic, model.into(), 100_000_000);
        }
        assert_eq!(batches.iter().map(|batch| batch.requests).collect::<Vec<_>>(), [50_000, 1, 2, 1]);
    }
}
