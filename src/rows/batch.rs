//! Rows as Arrow batches.

use std::sync::Arc;

use arrow::array::{
    ArrayBuilder, ArrayRef, Int64Builder, ListArray, RecordBatch, StringBuilder, StructArray,
    TimestampMicrosecondBuilder,
};
use arrow::buffer::OffsetBuffer;
use arrow::datatypes::{DataType, Field, Fields};

use super::Row;
use super::column::{FINDING, RowColumn, RowValue, as_text};

/// A builder for each column.
pub struct BatchBuilder(Vec<Builder>);

enum Builder {
    Text(StringBuilder),
    Count(Int64Builder),
    Time(TimestampMicrosecondBuilder),
    Findings { parts: Box<[StringBuilder; 4]>, per_row: Vec<usize> },
}

impl BatchBuilder {
    pub fn new(columns: &[RowColumn]) -> Self {
        let builder = |column: &RowColumn| match column.value(&Row::default()) {
            RowValue::Text(_) | RowValue::Json(_) => Builder::Text(StringBuilder::new()),
            RowValue::Count(_) => Builder::Count(Int64Builder::new()),
            RowValue::Time(_) => Builder::Time(TimestampMicrosecondBuilder::new().with_timezone("UTC")),
            RowValue::Findings => Builder::Findings { parts: Box::default(), per_row: Vec::new() },
        };
        BatchBuilder(columns.iter().map(builder).collect())
    }

    pub fn push(&mut self, row: &Row<'_>, columns: &[RowColumn]) {
        for (builder, column) in self.0.iter_mut().zip(columns) {
            match (builder, column.value(row)) {
                (Builder::Text(texts), RowValue::Text(text)) => texts.append_option(text),
                (Builder::Text(texts), RowValue::Json(value)) => texts.append_option(value.map(as_text)),
                (Builder::Count(counts), RowValue::Count(count)) => {
                    counts.append_option(count.and_then(|count| count.try_into().ok()));
                }
                (Builder::Time(times), RowValue::Time(time)) => {
                    times.append_option(time.map(|time| time.as_microsecond()))
                }
                (Builder::Findings { parts, per_row }, RowValue::Findings) => {
                    for finding in row.findings() {
                        parts.iter_mut().zip(finding).for_each(|(texts, text)| texts.append_value(text));
                    }
                    per_row.push(row.findings.len());
                }
                _ => unreachable!("a column gives the same variant for every row"),
            }
        }
    }

    /// The size of the text so far.
    pub fn bytes(&self) -> usize {
        let texts = self.0.iter().flat_map(|builder| match builder {
            Builder::Text(texts) => std::slice::from_ref(texts),
            Builder::Findings { parts, .. } => &parts[..],
            Builder::Count(_) | Builder::Time(_) => &[],
        });
        texts.map(|texts| texts.values_slice().len()).sum()
    }

    /// The rows so far, which leaves none.
    pub fn take(&mut self, columns: &[RowColumn]) -> anyhow::Result<RecordBatch> {
        let mut arrays = Vec::new();
        for (builder, column) in self.0.iter_mut().zip(columns) {
            let array: ArrayRef = match builder {
                Builder::Text(texts) => take(texts),
                Builder::Count(counts) => Arc::new(counts.finish()),
                Builder::Time(times) => Arc::new(times.finish()),
                Builder::Findings { parts, per_row } => {
                    let fields: Fields = FINDING.iter().map(|name| Field::new(*name, DataType::Utf8, false)).collect();
                    let findings = StructArray::try_new(fields.clone(), parts.iter_mut().map(take).collect(), None)?;
                    let element = Field::new_struct("element", fields, false).into();
                    let offsets = OffsetBuffer::from_lengths(per_row.drain(..));
                    Arc::new(ListArray::try_new(element, offsets, Arc::new(findings), None)?)
                }
            };
            arrays.push((&column.name, array, !matches!(builder, Builder::Findings { .. })));
        }
        Ok(RecordBatch::try_from_iter_with_nullable(arrays)?)
    }
}

/// Leaves room for as much again, since the next block will be much like this one.
fn take(texts: &mut StringBuilder) -> ArrayRef {
    let next = StringBuilder::with_capacity(texts.len() * 9 / 8, texts.values_slice().len() * 9 / 8);
    Arc::new(std::mem::replace(texts, next).finish())
}
