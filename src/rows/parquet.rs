//! Rows as Parquet.
//!
//! A block is far too small for a row group, and a row group is too much work for the one writer.
//! So workers encode and compress their blocks as pages, and the writer only strings each column's
//! pages together. That rules out dictionaries and statistics, which span a whole column chunk.

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use bytes::Bytes;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::basic::Compression;
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::ParquetError;
use parquet::file::metadata::{ColumnChunkMetaData, KeyValue};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;

use super::writer::Output;

/// The key in a file's metadata that marks it as ours.
const METADATA_KEY: &str = "tamis";

/// The compressed size at which a row group is written out.
const GROUP_BYTES: usize = 8 << 20;
/// Fewer bytes than this are not worth pages of their own: the writer gathers them first.
const FEW_BYTES: usize = 32 << 10;
const GATHERED_BYTES: usize = 256 << 10;

fn options() -> ArrowWriterOptions {
    let properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_dictionary_enabled(false)
        .set_statistics_enabled(EnabledStatistics::None)
        .set_offset_index_disabled(true)
        .set_max_row_group_row_count(None);
    ArrowWriterOptions::new().with_properties(properties.build()).with_skip_arrow_metadata(true)
}

pub enum ParquetBlock {
    /// Rows that are still to be encoded, and the size of their text.
    Few(RecordBatch, usize),
    Pages(Pages),
}

impl ParquetBlock {
    /// `bytes` is the size of the text in `batch`.
    pub fn new(batch: RecordBatch, bytes: usize) -> anyhow::Result<Self> {
        Ok(if bytes < FEW_BYTES {
            ParquetBlock::Few(batch, bytes)
        } else {
            ParquetBlock::Pages(Pages::encode(&[batch])?)
        })
    }
}

/// Some rows as a row group of their own, in memory.
pub struct Pages {
    bytes: Vec<u8>,
    columns: Vec<ColumnChunkMetaData>,
    rows: u64,
}

impl Pages {
    fn encode(batches: &[RecordBatch]) -> anyhow::Result<Self> {
        let batch = arrow::compute::concat_batches(&batches[0].schema(), batches)?;
        let mut bytes = Vec::new();
        let mut writer = ArrowWriter::try_new_with_options(&mut bytes, batch.schema(), options())?;
        writer.write(&batch)?;
        let columns = writer.close()?.row_group(0).columns().to_vec();
        bytes.shrink_to_fit();
        Ok(Pages { bytes, columns, rows: batch.num_rows() as u64 })
    }

    fn column(&self, index: usize) -> &[u8] {
        let (start, length) = self.columns[index].byte_range();
        &self.bytes[start as usize..][..length as usize]
    }
}

pub struct ParquetWriter {
    file: SerializedFileWriter<Output>,
    few: Vec<RecordBatch>,
    few_bytes: usize,
    group: Vec<Pages>,
    group_bytes: usize,
}

impl ParquetWriter {
    pub fn new(file: Output, schema: SchemaRef) -> anyhow::Result<Self> {
        let (mut file, _) = ArrowWriter::try_new_with_options(file, schema, options())?.into_serialized_writer()?;
        file.append_key_value_metadata(KeyValue::new(METADATA_KEY.into(), "rows".to_owned()));
        Ok(ParquetWriter { file, few: Vec::new(), few_bytes: 0, group: Vec::new(), group_bytes: 0 })
    }

    pub fn append(&mut self, block: ParquetBlock) -> anyhow::Result<()> {
        match block {
            ParquetBlock::Few(batch, _) if batch.num_rows() == 0 => Ok(()),
            ParquetBlock::Few(batch, bytes) => {
                // Every batch holds buffers of its own, however few its rows.
                self.few_bytes += bytes.max(1 << 10);
                self.few.push(batch);
                if self.few_bytes < GATHERED_BYTES { Ok(()) } else { self.encode_few() }
            }
            ParquetBlock::Pages(pages) => self.encode_few().and_then(|()| self.push(pages)),
        }
    }

    pub fn finish(mut self) -> anyhow::Result<Output> {
        self.encode_few()?;
        self.write_group().and_then(|()| self.file.into_inner()).map_err(plainly)
    }

    fn encode_few(&mut self) -> anyhow::Result<()> {
        if self.few.is_empty() {
            return Ok(());
        }
        self.few_bytes = 0;
        let pages = Pages::encode(&std::mem::take(&mut self.few))?;
        self.push(pages)
    }

    fn push(&mut self, pages: Pages) -> anyhow::Result<()> {
        self.group_bytes += pages.bytes.len() + size_of_val(&pages.columns[..]);
        self.group.push(pages);
        if self.group_bytes < GROUP_BYTES { Ok(()) } else { self.write_group().map_err(plainly) }
    }

    fn write_group(&mut self) -> Result<(), ParquetError> {
        let parts = std::mem::take(&mut self.group);
        self.group_bytes = 0;
        let Some(first) = parts.first() else { return Ok(()) };
        let mut group = self.file.next_row_group()?;
        for (index, column) in first.columns.iter().enumerate() {
            let sum = |of: fn(&ColumnChunkMetaData) -> i64| parts.iter().map(|part| of(&part.columns[index])).sum();
            let bytes = Bytes::from(parts.iter().map(|part| part.column(index)).collect::<Vec<_>>().concat());
            let metadata = ColumnChunkMetaData::builder(column.column_descr_ptr())
                .set_compression(Compression::SNAPPY)
                .set_encodings_mask(*column.encodings_mask())
                .set_data_page_offset(0)
                .set_num_values(sum(ColumnChunkMetaData::num_values))
                .set_total_compressed_size(sum(ColumnChunkMetaData::compressed_size))
                .set_total_uncompressed_size(sum(ColumnChunkMetaData::uncompressed_size))
                .build()?;
            let chunk = ColumnCloseResult {
                bytes_written: bytes.len() as u64,
                rows_written: parts.iter().map(|part| part.rows).sum(),
                metadata,
                bloom_filter: None,
                column_index: None,
                offset_index: None,
            };
            group.append_column(&bytes, chunk)?;
        }
        group.close().map(drop)
    }
}

/// A failed write already names its file and its cause.
fn plainly(error: ParquetError) -> anyhow::Error {
    match error {
        ParquetError::External(error) => anyhow::Error::from_boxed(error),
        error => error.into(),
    }
}
