//! One row for each response, streamed in input order. Workers encode their blocks; one writer appends them.

use std::path::PathBuf;

use crate::check::Verdict;
use crate::input::Place;
use crate::record::Answer;
use crate::tally::Observation;

/// The files that `--verdicts`, `--rejected` and `--accepted` name.
#[derive(Clone, Debug, Default)]
pub struct RowFiles {
    pub verdicts: Option<PathBuf>,
    pub rejected: Option<PathBuf>,
    pub accepted: Option<PathBuf>,
}

/// The open files. Dropping it leaves the destinations as they were.
pub struct RowWriter {}

/// A worker's rows since its last block.
#[derive(Clone)]
pub struct RowEncoder {}

/// The rows of one block.
pub struct RowBlock {}

impl RowWriter {
    pub fn encoder(&self) -> RowEncoder {
        RowEncoder {}
    }

    pub fn append(&mut self, block: RowBlock) -> anyhow::Result<()> {
        Ok(())
    }
}

impl RowEncoder {
    /// Whether a rejected response needs its findings in words.
    pub fn wants_findings(&self) -> bool {
        true
    }

    pub fn unreadable(&mut self, place: Place<'_>, reason: &str) {}

    /// A record that has no response. One that is skipped has no row.
    pub fn unanswered(&mut self, seen: &Observation<'_>) {}

    pub fn response(&mut self, seen: &Observation<'_>, answer: &Answer<'_>, verdict: &Verdict<'_>) {}

    pub fn end_block(&mut self) -> anyhow::Result<RowBlock> {
        Ok(RowBlock {})
    }
}
