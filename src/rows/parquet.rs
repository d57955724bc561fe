//! Rows as Parquet.
//!
//! A block is far too small for a row group, and a row group is too much work for the one writer.
//! So workers encode and compress their blocks as pages, and the writer only strings each column's
//! pages together. That rules out dictionaries and statistics, which span a whole column chunk.

use std::sync::Arc;

use arrow::array::{
    ArrayBuilder, ArrayRef, Int64Builder, ListArray, RecordBatch, StringBuilder, StructArray,
    TimestampMicrosecondBuilder,
};
use arrow::buffer::OffsetBuffer;
use arrow::datatypes::{DataType, Field, Fields, Schema, SchemaRef, TimeUnit};
use bytes::Bytes;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::basic::Compression;
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::ParquetError;
use parquet::file::metadata::{ColumnChunkMetaData, KeyValue};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;

use super::row::{FINDING, GroupColumn, LEADING, Row, TRAILING};
use crate::check::Layer;
use crate::staged::Staged;

/// The key in a file's metadata that marks it as ours.
const METADATA_KEY: &str = "tamis";

/// The compressed size at which a row group is written out.
const GROUP_BYTES: usize = 8 << 20;
/// Fewer bytes than this are not worth pages of their own: the writer gathers them first.
const FEW_BYTES: usize = 32 << 10;
const GATHERED_BYTES: usize = 256 << 10;

pub fn schema(by: &[GroupColumn]) -> SchemaRef {
    let fixed = |name| match name {
        "line" | "output_tokens" => Field::new(name, DataType::Int64, true),
        "time" => Field::new(name, DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())), true),
        "findings" => Field::new_list(name, finding_field(), false),
        _ => Field::new(name, DataType::Utf8, true),
    };
    let by = by.iter().map(|column| Field::new(&column.name, DataType::Utf8, true));
    Arc::new(Schema::new(LEADING.map(fixed).into_iter().chain(by).chain(TRAILING.map(fixed)).collect::<Fields>()))
}

fn finding_fields() -> Fields {
    FINDING.into_iter().map(|name| Field::new(name, DataType::Utf8, false)).collect()
}

fn finding_field() -> Field {
    Field::new_struct("element", finding_fields(), false)
}

fn options() -> ArrowWriterOptions {
    let properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_dictionary_enabled(false)
        .set_statistics_enabled(EnabledStatistics::None)
        .set_offset_index_disabled(true)
        .set_max_row_group_row_count(None);
    ArrowWriterOptions::new().with_properties(properties.build()).with_skip_arrow_metadata(true)
}

/// A worker's rows since its last block.
pub struct Columns {
    schema: SchemaRef,
    /// The columns of text, in the order of the schema.
    texts: Vec<StringBuilder>,
    line: Int64Builder,
    time: TimestampMicrosecondBuilder,
    output_tokens: Int64Builder,
    findings: [StringBuilder; 4],
    findings_per_row: Vec<usize>,
}

impl Columns {
    pub fn new(schema: SchemaRef) -> Self {
        let texts = schema.fields().iter().filter(|field| field.data_type() == &DataType::Utf8);
        Columns {
            texts: texts.map(|_| StringBuilder::new()).collect(),
            schema,
            line: Int64Builder::new(),
            time: TimestampMicrosecondBuilder::new().with_timezone("UTC"),
            output_tokens: Int64Builder::new(),
            findings: Default::default(),
            findings_per_row: Vec::new(),
        }
    }

    pub fn push(&mut self, row: &Row<'_>, by: &[GroupColumn]) {
        let (layer, response) = (row.layer.map(Layer::name), row.response.as_deref());
        let trailing = [Some(row.outcome), layer, row.reason, row.model, row.tool, row.finish, response];
        let texts = [Some(row.file), row.id].into_iter().chain(by.iter().map(|by| row.value(by))).chain(trailing);
        for (column, text) in self.texts.iter_mut().zip(texts) {
            column.append_option(text);
        }
        self.line.append_option(row.line.try_into().ok());
        self.time.append_option(row.time.map(|time| time.as_microsecond()));
        self.output_tokens.append_option(row.output_tokens.and_then(|tokens| tokens.try_into().ok()));
        for finding in row.findings {
            for (column, text) in self.findings.iter_mut().zip(row.finding(finding)) {
                column.append_value(text);
            }
        }
        self.findings_per_row.push(row.findings.len());
    }

    pub fn end_block(&mut self) -> anyhow::Result<Block> {
        let texts = self.texts.iter().chain(&self.findings);
        let bytes = texts.map(|column| column.values_slice().len()).sum();
        let batch = self.finish()?;
        Ok(if bytes < FEW_BYTES { Block::Few(batch, bytes) } else { Block::Pages(Pages::encode(&[batch])?) })
    }

    fn finish(&mut self) -> anyhow::Result<RecordBatch> {
        // The next block will be much like this one.
        let take = |column: &mut StringBuilder| -> ArrayRef {
            let next = StringBuilder::with_capacity(column.len() * 9 / 8, column.values_slice().len() * 9 / 8);
            Arc::new(std::mem::replace(column, next).finish())
        };
        let findings = StructArray::try_new(finding_fields(), self.findings.iter_mut().map(take).collect(), None)?;
        let offsets = OffsetBuffer::from_lengths(self.findings_per_row.drain(..));
        let findings: ArrayRef =
            Arc::new(ListArray::try_new(finding_field().into(), offsets, Arc::new(findings), None)?);
        let mut texts = self.texts.iter_mut().map(take);
        let columns = self.schema.fields().iter().filter_map(|field| match field.name().as_str() {
            "line" => Some(Arc::new(self.line.finish()) as ArrayRef),
            "time" => Some(Arc::new(self.time.finish())),
            "output_tokens" => Some(Arc::new(self.output_tokens.finish())),
            "findings" => Some(findings.clone()),
            _ => texts.next(),
        });
        Ok(RecordBatch::try_new(self.schema.clone(), columns.collect())?)
    }
}

pub enum Block {
    /// Rows that are still to be encoded, and the size of their text.
    Few(RecordBatch, usize),
    Pages(Pages),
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

pub struct Writer {
    file: SerializedFileWriter<Staged>,
    few: Vec<RecordBatch>,
    few_bytes: usize,
    group: Vec<Pages>,
    group_bytes: usize,
}

impl Writer {
    pub fn new(file: Staged, schema: SchemaRef) -> anyhow::Result<Self> {
        let (mut file, _) = ArrowWriter::try_new_with_options(file, schema, options())?.into_serialized_writer()?;
        file.append_key_value_metadata(KeyValue::new(METADATA_KEY.into(), "rows".to_owned()));
        Ok(Writer { file, few: Vec::new(), few_bytes: 0, group: Vec::new(), group_bytes: 0 })
    }

    pub fn append(&mut self, block: Block) -> anyhow::Result<()> {
        match block {
            Block::Few(batch, _) if batch.num_rows() == 0 => Ok(()),
            Block::Few(batch, bytes) => {
                // Every batch holds buffers of its own, however few its rows.
                self.few_bytes += bytes.max(1 << 10);
                self.few.push(batch);
                if self.few_bytes < GATHERED_BYTES { Ok(()) } else { self.encode_few() }
            }
            Block::Pages(pages) => self.encode_few().and_then(|()| self.push(pages)),
        }
    }

    pub fn finish(mut self) -> anyhow::Result<Staged> {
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
