//! Options that several commands share, and the ready objects that they resolve to.

use std::path::PathBuf;

use crate::analysis::Audit;
use crate::contract::Contract;
use crate::pipeline::Scan;
use crate::rows::RowWriter;
use crate::tally::Tracking;

/// `-c` and `--tolerate`.
#[derive(clap::Args)]
pub struct ContractOptions {}

impl ContractOptions {
    /// The named contract, else ./tamis.toml, else syntax alone.
    pub fn load(&self) -> anyhow::Result<Contract> {
        todo!()
    }
}

/// `--response`, `--id`, `--time`, `--finish`, `--where`, `--since`, `--until` and `-j`.
#[derive(clap::Args)]
pub struct LogOptions {}

impl LogOptions {
    /// Finds the logs. Options win over the contract's `[log]` table. The scan shows its own progress bar.
    pub fn resolve(&self, logs: &[PathBuf], contract: Option<&Contract>) -> anyhow::Result<Scan> {
        todo!()
    }
}

/// `--by`, `--request-id` and `--attempt`.
#[derive(clap::Args)]
pub struct TrackingOptions {}

impl TrackingOptions {
    pub fn resolve(&self, no_text: bool) -> Tracking {
        todo!()
    }
}

/// Audits the logs of `scan`, and tells stderr of each that was not read to its end.
/// It is an error if they hold no response, or if no record has one of the tracked fields.
pub fn audit(
    scan: &Scan,
    contract: &Contract,
    tracking: Tracking,
    rows: Option<&mut RowWriter>,
) -> anyhow::Result<Audit> {
    todo!()
}
