//! Drives input, record, check and tally on a rayon pool.

use crate::input::{Identity, Place};
use crate::json::Arena;
use crate::record::Call;

/// What one worker does with the records that come its way.
pub trait Visitor: Send {
    /// What a block leaves to be taken up in input order.
    type Block: Send;

    fn call<'a>(&mut self, place: Place<'a>, call: &Call<'a>, arena: &'a Arena) -> anyhow::Result<()>;

    fn unreadable(&mut self, place: Place<'_>, reason: &str);

    fn end_block(&mut self) -> anyhow::Result<Self::Block>;
}

/// Takes what each block leaves, in input order.
pub type InOrder<'a, B> = &'a mut (dyn FnMut(B) -> anyhow::Result<()> + Send);

/// The logs to read, and how to find and filter the calls in them.
pub struct Scan {}

/// A finished scan.
pub struct Scanned<V> {
    /// One for each worker.
    pub visitors: Vec<V>,
    pub inputs: Vec<Identity>,
}

impl Scan {
    /// Shows every record to one visitor. Parquet files are decoded whole, prompts included.
    pub fn visit<V: Visitor>(
        &self,
        visitor: impl Fn() -> V + Sync,
        in_order: Option<InOrder<'_, V::Block>>,
    ) -> anyhow::Result<Scanned<V>> {
        todo!()
    }

    /// The local files among the logs, which no output may overwrite.
    pub fn files(&self) -> Vec<std::path::PathBuf> {
        todo!()
    }
}
