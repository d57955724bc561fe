//! The one writer, which appends blocks in input order.

use std::io::{self, Write};
use std::sync::Arc;

use arrow::array::RecordBatch;

use super::batch::BatchBuilder;
use super::column::RowColumn;
use super::dialect::{BOM, Csv};
use super::encoder::{Encoded, Shared};
use super::parquet::ParquetWriter;
use super::xlsx::{self, XlsxWriter};
use super::{Destination, RowBlock, RowEncoder, RowFormat, RowStyle, Selection, csv};
use crate::staged::Staged;

/// The open destinations. Dropping it leaves every file as it was.
pub struct RowWriter {
    shared: Arc<Shared>,
    sinks: Vec<Sink>,
}

enum Sink {
    Text(Output),
    Parquet(Box<ParquetWriter>),
    Xlsx(Box<XlsxWriter>),
    Batches(Box<dyn FnMut(RecordBatch) + Send>),
}

pub(super) enum Output {
    File(Staged),
    Stream(Box<dyn Write + Send>),
}

impl RowWriter {
    pub fn new(all: impl IntoIterator<Item = (Selection, Destination)>, style: &RowStyle) -> anyhow::Result<Self> {
        let columns = RowColumn::all(style);
        let no_rows = BatchBuilder::new(&columns).take(&columns)?;
        let (mut destinations, mut sinks) = (Vec::new(), Vec::new());
        for (selection, destination) in all {
            let (format, mut output) = match destination {
                Destination::File(path) => (RowFormat::of(&path)?, Output::File(Staged::create(&path)?)),
                Destination::Stream(stream, format) => (format, Output::Stream(stream)),
                Destination::Batches(mut receive) => {
                    receive(no_rows.clone());
                    destinations.push((selection, None));
                    sinks.push(Sink::Batches(receive));
                    continue;
                }
            };
            destinations.push((selection, Some(format)));
            sinks.push(match format {
                RowFormat::Jsonl => Sink::Text(output),
                RowFormat::Csv => {
                    let mut header = Csv::new(style.delimiter);
                    csv::header(&mut header, &columns);
                    output.write_all(&[BOM.as_bytes(), &header.take()].concat())?;
                    Sink::Text(output)
                }
                RowFormat::Xlsx => Sink::Xlsx(XlsxWriter::new(output, &columns).map_err(xlsx::failed)?.into()),
                RowFormat::Parquet => Sink::Parquet(ParquetWriter::new(output, no_rows.schema())?.into()),
            });
        }
        Ok(RowWriter { shared: Arc::new(Shared { destinations, columns, style: style.clone() }), sinks })
    }

    pub fn encoder(&self) -> RowEncoder {
        RowEncoder::new(&self.shared)
    }

    pub fn append(&mut self, block: RowBlock) -> anyhow::Result<()> {
        for pair in self.sinks.iter_mut().zip(block.0) {
            match pair {
                (Sink::Text(output), Encoded::Text(text)) => output.write_all(&text)?,
                (Sink::Parquet(writer), Encoded::Parquet(block)) => writer.append(block)?,
                (Sink::Xlsx(writer), Encoded::Xlsx(cells)) => writer.append(&cells).map_err(xlsx::failed)?,
                (Sink::Batches(_), Encoded::Batch(batch)) if batch.num_rows() == 0 => {}
                (Sink::Batches(receive), Encoded::Batch(batch)) => receive(batch),
                _ => unreachable!("encoders share the formats of their writer"),
            }
        }
        Ok(())
    }

    /// Ends every stream, and returns the files, ready to be put in place.
    pub fn finish(self) -> anyhow::Result<Vec<Staged>> {
        let mut files = Vec::new();
        for sink in self.sinks {
            let output = match sink {
                Sink::Text(output) => output,
                Sink::Parquet(writer) => writer.finish()?,
                Sink::Xlsx(writer) => writer.finish().map_err(xlsx::failed)?,
                Sink::Batches(_) => continue,
            };
            match output {
                Output::File(file) => files.push(file),
                Output::Stream(mut stream) => stream.flush()?,
            }
        }
        Ok(files)
    }
}

impl Output {
    fn inner(&mut self) -> &mut dyn Write {
        match self {
            Output::File(file) => file,
            Output::Stream(stream) => stream,
        }
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.inner().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner().flush()
    }
}
