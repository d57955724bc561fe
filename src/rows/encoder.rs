//! A worker's side: rows become bytes, a block at a time.

use std::sync::Arc;

use arrow::array::RecordBatch;

use super::batch::BatchBuilder;
use super::column::RowColumn;
use super::dialect::Csv;
use super::parquet::ParquetBlock;
use super::xlsx::{self, SheetCell};
use super::{Row, RowFormat, RowStyle, Selection, csv, jsonl};
use crate::check::Verdict;
use crate::input::Place;
use crate::record::Answer;
use crate::tally::Observation;

/// What the writer and every encoder agree on.
pub(super) struct Shared {
    /// The format is `None` where rows stay Arrow batches.
    pub destinations: Vec<(Selection, Option<RowFormat>)>,
    pub columns: Vec<RowColumn>,
    pub style: RowStyle,
}

/// A worker's rows since its last block.
pub struct RowEncoder {
    shared: Arc<Shared>,
    buffers: Vec<(Selection, Buffer)>,
}

enum Buffer {
    Jsonl(Vec<u8>),
    Csv(Box<Csv>),
    Parquet(BatchBuilder),
    Xlsx(Vec<SheetCell>),
    Batch(BatchBuilder),
}

/// The rows of one block, for each destination.
pub struct RowBlock(pub(super) Vec<Encoded>);

pub(super) enum Encoded {
    Text(Vec<u8>),
    Parquet(ParquetBlock),
    Xlsx(Vec<SheetCell>),
    Batch(RecordBatch),
}

/// A clone starts with no rows.
impl Clone for RowEncoder {
    fn clone(&self) -> Self {
        RowEncoder::new(&self.shared)
    }
}

impl RowEncoder {
    pub(super) fn new(shared: &Arc<Shared>) -> Self {
        let buffer = |format| match format {
            Some(RowFormat::Jsonl) => Buffer::Jsonl(Vec::new()),
            Some(RowFormat::Csv) => Buffer::Csv(Csv::new(shared.style.delimiter).into()),
            Some(RowFormat::Parquet) => Buffer::Parquet(BatchBuilder::new(&shared.columns)),
            Some(RowFormat::Xlsx) => Buffer::Xlsx(Vec::new()),
            None => Buffer::Batch(BatchBuilder::new(&shared.columns)),
        };
        let buffers = shared.destinations.iter().map(|&(selection, format)| (selection, buffer(format))).collect();
        RowEncoder { shared: shared.clone(), buffers }
    }

    /// Whether a rejected response needs its findings in words.
    pub fn wants_findings(&self) -> bool {
        self.wants(false)
    }

    fn wants(&self, accepted: bool) -> bool {
        self.buffers.iter().any(|(selection, _)| selection.takes(accepted))
    }

    pub fn unreadable(&mut self, place: Place<'_>, reason: &str) {
        let Place { file, line, .. } = place;
        self.push(&Row { file, line, outcome: "unreadable", reason: Some(reason), ..Row::default() }, false);
    }

    /// A record that has no response. One that is skipped has no row.
    pub fn unanswered(&mut self, seen: &Observation<'_>) {
        if let Some(row) = Row::unanswered(seen.call.outcome) {
            self.push(&row.of(seen), false);
        }
    }

    pub fn response(&mut self, seen: &Observation<'_>, answer: &Answer<'_>, verdict: &Verdict<'_>) {
        let accepted = verdict.layer.is_none();
        if self.wants(accepted) {
            let row = Row::judged(answer, verdict).of(seen);
            self.push(&if self.shared.style.no_text { row.without_text() } else { row }, accepted);
        }
    }

    fn push(&mut self, row: &Row<'_>, accepted: bool) {
        let columns = &self.shared.columns;
        for (_, buffer) in self.buffers.iter_mut().filter(|(selection, _)| selection.takes(accepted)) {
            match buffer {
                Buffer::Jsonl(text) => jsonl::push(text, row, columns),
                Buffer::Csv(text) => csv::push(text, row, columns),
                Buffer::Xlsx(cells) => xlsx::push(cells, row, columns),
                Buffer::Parquet(batch) | Buffer::Batch(batch) => batch.push(row, columns),
            }
        }
    }

    pub fn end_block(&mut self) -> anyhow::Result<RowBlock> {
        let columns = &self.shared.columns;
        let encoded = self.buffers.iter_mut().map(|(_, buffer)| match buffer {
            Buffer::Jsonl(text) => {
                // The next block will be much like this one.
                let next = Vec::with_capacity(text.len() * 9 / 8);
                Ok(Encoded::Text(std::mem::replace(text, next)))
            }
            Buffer::Csv(text) => Ok(Encoded::Text(text.take())),
            Buffer::Parquet(batch) => {
                let bytes = batch.bytes();
                ParquetBlock::new(batch.take(columns)?, bytes).map(Encoded::Parquet)
            }
            Buffer::Xlsx(cells) => Ok(Encoded::Xlsx(std::mem::take(cells))),
            Buffer::Batch(batch) => batch.take(columns).map(Encoded::Batch),
        });
        encoded.collect::<anyhow::Result<_>>().map(RowBlock)
    }
}
