//! A stream of Arrow batches as a log: a data frame, or the result of a query.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use arrow::array::{ArrayRef, AsArray, RecordBatch, RecordBatchIterator, RecordBatchReader};
use arrow::datatypes::{DataType, SchemaRef};

use super::block::{Block, Buffer, Payload};
use super::columns;
use super::part::Part;
use super::{InputOptions, lock};

/// Few enough that one large batch is shared among the workers.
const BLOCK_ROWS: usize = 1024;

#[derive(Clone)]
pub(super) struct Frames {
    batches: Arc<Mutex<Batches>>,
    /// Every batch is kept.
    pub is_whole: bool,
}

struct Batches {
    /// What was looked at, which every reader begins with.
    kept: Vec<RecordBatch>,
    rest: Box<dyn RecordBatchReader + Send>,
    error: Option<String>,
}

impl Frames {
    pub fn new(batches: Box<dyn RecordBatchReader + Send>) -> Self {
        Frames {
            batches: Arc::new(Mutex::new(Batches { kept: Vec::new(), rest: batches, error: None })),
            is_whole: false,
        }
    }

    pub fn whole(schema: SchemaRef, kept: Vec<RecordBatch>) -> Self {
        let rest = Box::new(RecordBatchIterator::new([], schema));
        Frames { batches: Arc::new(Mutex::new(Batches { kept, rest, error: None })), is_whole: true }
    }

    pub fn schema(&self) -> SchemaRef {
        lock(&self.batches).rest.schema()
    }

    /// With `keeps`, the rows that the part gives can be read again.
    pub fn part(&self, options: InputOptions<'_>, keeps: bool) -> Arc<dyn Part> {
        let columns = columns::outermost(self.schema().fields(), options);
        let state = Mutex::new((lock(&self.batches).kept.iter().cloned().collect(), 1));
        Arc::new(FrameRows { frames: self.clone(), columns, keeps, state })
    }
}

struct FrameRows {
    frames: Frames,
    columns: Vec<usize>,
    keeps: bool,
    /// The rows in hand, and the number of the first.
    state: Mutex<(VecDeque<RecordBatch>, u64)>,
}

impl FrameRows {
    fn next_batch(&self) -> anyhow::Result<Option<RecordBatch>> {
        let batches = &mut *lock(&self.frames.batches);
        if batches.error.is_none() {
            match batches.rest.next().transpose() {
                Ok(batch) => return Ok(batch.inspect(|batch| batches.kept.extend(self.keeps.then(|| batch.clone())))),
                Err(error) => batches.error = Some(error.to_string()),
            }
        }
        anyhow::bail!("its rows cannot be read ({})", batches.error.as_deref().unwrap_or_default())
    }

    fn next_block(&self) -> anyhow::Result<Option<Payload>> {
        let (waiting, next_row) = &mut *lock(&self.state);
        let Some(batch) = waiting.pop_front().map_or_else(|| self.next_batch(), |batch| Ok(Some(batch)))? else {
            return Ok(None);
        };
        let rows = batch.num_rows().min(BLOCK_ROWS);
        if rows < batch.num_rows() {
            waiting.push_front(batch.slice(rows, batch.num_rows() - rows));
        }
        let first_row = std::mem::replace(next_row, *next_row + rows as u64);
        let batch = batch.project(&self.columns)?.slice(0, rows);
        batch.columns().iter().for_each(warm);
        Ok(Some(Payload::Rows { batch, first_row }))
    }
}

/// A file's text is in the cache from being read, but a frame's is not. In one tight loop the misses overlap.
fn warm(column: &ArrayRef) {
    let touch = |text: Option<&str>| {
        std::hint::black_box(text.unwrap_or_default().as_bytes().iter().rev().step_by(64).fold(0, |a, b| a ^ b));
    };
    match column.data_type() {
        DataType::Utf8View => column.as_string_view().iter().for_each(touch),
        DataType::Utf8 => column.as_string::<i32>().iter().for_each(touch),
        DataType::LargeUtf8 => column.as_string::<i64>().iter().for_each(touch),
        _ => {}
    }
}

impl Part for FrameRows {
    fn fetch(&self, _: u64, _: &mut Buffer) -> (Block, bool) {
        match self.next_block() {
            Ok(Some(body)) => (Block::new(body, 0, None), false),
            end => (Block::new(Payload::Empty, 0, end.err()), true),
        }
    }
}
