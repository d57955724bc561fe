//! Reads the needed columns of a Parquet file, one part for each row group.

use std::io::BufReader;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, Weak};

use anyhow::anyhow;
use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use bytes::Bytes;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
};
use parquet::arrow::{ArrowBinaryType, ArrowStringType, ProjectionMask};
use parquet::errors::ParquetError;
use parquet::file::metadata::RowGroupMetaData;
use parquet::file::reader::{ChunkReader, Length};

use super::blob::{Blob, BlobReader, PIECE_BYTES};
use super::block::{Block, Buffer, Payload};
use super::opening::is_stamp;
use super::part::Part;
use super::shard::Portion;
use super::{InputOptions, columns, lock};

const MAX_BATCH_ROWS: u64 = 8192;

#[derive(Clone)]
pub(super) struct ParquetFile {
    bytes: Pages,
    metadata: ArrowReaderMetadata,
}

impl ParquetFile {
    pub fn open(blob: Arc<dyn Blob>) -> anyhow::Result<Self> {
        // Without the writer's Arrow schema there is one type for each kind of column, and views
        // point into the decoded pages rather than copy them.
        let options = ArrowReaderOptions::new()
            .with_skip_arrow_metadata(true)
            .with_arrow_string_type(Some(ArrowStringType::Utf8View))
            .with_arrow_binary_type(Some(ArrowBinaryType::BinaryView));
        let bytes = Pages { blob, stretches: Arc::default() };
        let metadata = guarded(|| Ok(ArrowReaderMetadata::load(&bytes, options)?)).map_err(|error| {
            anyhow!("its Parquet footer cannot be read ({error}); copy it again, or wait for its writer")
        })?;
        Ok(ParquetFile { bytes, metadata })
    }

    pub fn schema(&self) -> SchemaRef {
        Arc::clone(self.metadata.schema())
    }

    pub fn has_metadata(&self, key: &str) -> bool {
        let entries = self.metadata.metadata().file_metadata().key_value_metadata();
        entries.is_some_and(|entries| entries.iter().any(|entry| entry.key == key))
    }

    /// Whether another file with the same bytes must be a copy.
    pub fn is_distinctive(&self) -> bool {
        let columns = self.metadata.parquet_schema().columns();
        self.bytes.len() > 16 << 10 || columns.iter().any(|column| is_stamp(column.name()))
    }

    /// The row groups that fall to `portion`.
    pub fn row_groups(&self, options: InputOptions<'_>, portion: &Portion) -> Vec<Arc<dyn Part>> {
        let own = |group: &RowGroup| portion.has_middle_of(group.stored.clone());
        let mut groups: Vec<_> = self.all_row_groups(options).filter(own).collect();
        for at in 0..groups.len() {
            groups[at].following = worth_prefetching(&groups[at + 1..]);
        }
        groups.into_iter().map(|group| Arc::new(group) as Arc<dyn Part>).collect()
    }

    /// The row groups that hold the first `rows`, which are decoded no further ahead than that.
    pub fn first_row_groups(&self, options: InputOptions<'_>, rows: u64) -> Vec<Arc<dyn Part>> {
        let groups = self.all_row_groups(options).take_while(|group| group.rows.start <= rows);
        groups.map(|group| Arc::new(RowGroup { batch_rows: group.batch_rows.min(rows), ..group }) as _).collect()
    }

    fn all_row_groups(&self, options: InputOptions<'_>) -> impl Iterator<Item = RowGroup> {
        let needed = columns::needed(&columns::leaves(self.metadata.schema().fields()), options);
        let columns = Arc::new(ProjectionMask::leaves(self.metadata.parquet_schema(), needed.iter().copied()));

        let (mut next_row, mut next_byte) = (1_u64, 0_u64);
        let groups = self.metadata.metadata().row_groups().iter().enumerate();
        groups.map(move |(index, group)| {
            let rows = u64::try_from(group.num_rows()).unwrap_or(0);
            let sizes =
                needed.iter().filter_map(|&leaf| group.columns().get(leaf)).map(|column| column.uncompressed_size());
            let bytes = sizes.fold(1, |sum: u64, size| sum.saturating_add(size.unsigned_abs()));
            let batch_rows = (2 * options.block_bytes as u64 / bytes.div_ceil(rows.max(1))).clamp(1, MAX_BATCH_ROWS);
            let first_row = next_row;
            next_row = first_row.saturating_add(rows);
            let (first_byte, stored_bytes) = (next_byte, group.compressed_size().unsigned_abs());
            next_byte = first_byte.saturating_add(stored_bytes).min(self.bytes.len() - 1);
            RowGroup {
                file: ParquetFile { bytes: self.bytes.narrowed(group, &needed), metadata: self.metadata.clone() },
                following: Vec::new(),
                index,
                columns: Arc::clone(&columns),
                rows: first_row..next_row,
                batch_rows,
                stored: first_byte..next_byte,
                state: Mutex::new((None, first_row)),
            }
        })
    }
}

/// The first stretches of `upcoming`, as many as may wait in memory.
fn worth_prefetching(upcoming: &[RowGroup]) -> Vec<Weak<dyn Blob>> {
    let mut bytes = 0;
    let stretches = upcoming.iter().take(32).flat_map(|group| group.file.bytes.stretches.iter()).take(32);
    let within = stretches.take_while(|(range, _)| {
        bytes += (range.end - range.start).min(2 * PIECE_BYTES);
        bytes <= 12 * PIECE_BYTES
    });
    within.map(|(_, stretch)| Arc::downgrade(stretch)).collect()
}

struct RowGroup {
    file: ParquetFile,
    /// The columns of the next row groups, to be fetched while this one is read.
    following: Vec<Weak<dyn Blob>>,
    index: usize,
    columns: Arc<ProjectionMask>,
    /// Row numbers, from 1.
    rows: Range<u64>,
    batch_rows: u64,
    /// Its share of the bytes of the file.
    stored: Range<u64>,
    /// The reader, while there is one, and the next row.
    state: Mutex<(Option<ParquetRecordBatchReader>, u64)>,
}

impl RowGroup {
    fn next_batch(&self, reader: &mut Option<ParquetRecordBatchReader>) -> anyhow::Result<RecordBatch> {
        if reader.is_none() {
            self.file.bytes.stretches.iter().for_each(|(_, stretch)| stretch.prefetch());
            self.following.iter().filter_map(Weak::upgrade).for_each(|stretch| stretch.prefetch());
        }
        let reader = match reader {
            Some(reader) => reader,
            None => reader.insert(
                ParquetRecordBatchReaderBuilder::new_with_metadata(self.file.bytes.clone(), self.file.metadata.clone())
                    .with_row_groups(vec![self.index])
                    .with_projection(ProjectionMask::clone(&self.columns))
                    .with_batch_size(self.batch_rows as usize)
                    .build()?,
            ),
        };
        Ok(reader.next().ok_or_else(|| anyhow!("it has fewer rows than the footer says"))??)
    }
}

impl Part for RowGroup {
    fn fetch(&self, _: u64, _: &mut Buffer) -> (Block, bool) {
        let (reader, next_row) = &mut *lock(&self.state);
        let (first_row, stored_bytes) = (*next_row, self.stored.end - self.stored.start);
        if self.rows.is_empty() {
            return (Block::new(Payload::Empty, stored_bytes, None), true);
        }
        match guarded(|| self.next_batch(reader)) {
            Ok(batch) => {
                *next_row += batch.num_rows() as u64;
                let progress = stored_bytes.saturating_mul(batch.num_rows() as u64) / (self.rows.end - self.rows.start);
                (Block::new(Payload::Rows { batch, first_row }, progress, None), *next_row >= self.rows.end)
            }
            Err(error) => {
                let error =
                    anyhow!("rows {first_row} to {} cannot be read ({error}); copy it again", self.rows.end - 1);
                (Block::new(Payload::Empty, 0, Some(error)), true)
            }
        }
    }
}

/// The Parquet decoder can panic on a damaged page, and one bad file must not end the audit of the others.
fn guarded<T>(decode: impl FnOnce() -> anyhow::Result<T>) -> anyhow::Result<T> {
    catch_unwind(AssertUnwindSafe(decode)).unwrap_or_else(|_| Err(anyhow!("its data is damaged")))
}

/// The `parquet` crate's reader for a `File` shares one cursor between threads; this one has none.
#[derive(Clone)]
struct Pages {
    blob: Arc<dyn Blob>,
    /// The needed columns of one row group, in the order of the file.
    stretches: Arc<[Stretch]>,
}

type Stretch = (Range<u64>, Arc<dyn Blob>);

impl Pages {
    /// For reading some leaves of a row group. Small neighbours share a stretch, and so a request.
    fn narrowed(&self, group: &RowGroupMetaData, leaves: &[usize]) -> Pages {
        let columns = leaves.iter().filter_map(|&leaf| group.columns().get(leaf));
        let ranges = columns.map(|column| {
            let start = column.dictionary_page_offset().unwrap_or(column.data_page_offset()).unsigned_abs();
            start..start.saturating_add(column.compressed_size().unsigned_abs())
        });
        let mut ranges: Vec<_> = ranges.collect();
        ranges.sort_by_key(|range| range.start);
        ranges.dedup_by(|next, kept| {
            let joins = next.start.saturating_sub(kept.end) <= 16 << 10 && next.end - kept.start <= PIECE_BYTES;
            kept.end = kept.end.max(if joins { next.end } else { 0 });
            joins
        });
        let stretches = ranges.into_iter().map(|range| (range.clone(), Arc::clone(&self.blob).stretch(range)));
        Pages { blob: Arc::clone(&self.blob), stretches: stretches.collect() }
    }

    fn holding(&self, offset: u64) -> &Arc<dyn Blob> {
        self.stretches.iter().find(|(range, _)| range.contains(&offset)).map_or(&self.blob, |(_, stretch)| stretch)
    }
}

impl Length for Pages {
    fn len(&self) -> u64 {
        self.blob.size()
    }
}

impl ChunkReader for Pages {
    type T = BufReader<BlobReader>;

    fn get_read(&self, offset: u64) -> Result<Self::T, ParquetError> {
        Ok(BufReader::new(BlobReader { blob: Arc::clone(self.holding(offset)), offset }))
    }

    fn get_bytes(&self, offset: u64, length: usize) -> Result<Bytes, ParquetError> {
        if length as u64 > self.len().saturating_sub(offset) {
            return Err(ParquetError::EOF("a page runs past the end of the file".into()));
        }
        let mut bytes = vec![0; length];
        self.holding(offset).read_at(&mut bytes, offset)?;
        Ok(bytes.into())
    }
}
