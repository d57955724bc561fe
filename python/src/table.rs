//! Rows in Arrow's format.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, RecordBatch, RecordBatchIterator};
use arrow::datatypes::{Field, Schema, SchemaRef, TimestampMicrosecondType};
use arrow::error::ArrowError;
use arrow::ffi_stream::FFI_ArrowArrayStream;
use arrow::json::writer::JsonArray;
use arrow::json::{ReaderBuilder, WriterBuilder};
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyIterator};
use serde_json::Value;

use crate::{error, helper};

/// Rows that pandas, Polars, pyarrow and DuckDB take with no copy. Iterating gives a dict for each.
#[pyclass(module = "tamis", frozen)]
pub struct Table {
    schema: SchemaRef,
    batches: Vec<RecordBatch>,
}

impl Table {
    pub fn of_batches(batches: Vec<RecordBatch>) -> PyResult<Self> {
        let schema = batches.first().ok_or_else(|| error("the audit gave no rows"))?.schema();
        Ok(Table { schema, batches })
    }

    /// The members of each row that `columns` name.
    pub fn of_json(rows: &[Value], columns: Vec<Field>) -> PyResult<Self> {
        let schema = Arc::new(Schema::new(columns));
        let mut decoder = ReaderBuilder::new(schema.clone()).build_decoder().map_err(error)?;
        decoder.serialize(rows).map_err(error)?;
        Ok(Table { schema, batches: Vec::from_iter(decoder.flush().map_err(error)?) })
    }
}

#[pymethods]
impl Table {
    /// The names of the columns.
    #[getter]
    fn columns(&self) -> Vec<&str> {
        self.schema.fields().iter().map(|field| field.name().as_str()).collect()
    }

    /// The rows as a list of dicts. Times are text.
    fn to_dicts<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let mut writer = WriterBuilder::new().with_explicit_nulls(true).build::<_, JsonArray>(Vec::new());
        self.batches
            .iter()
            .try_for_each(|batch| writer.write(&with_offsets(batch)?))
            .and_then(|()| writer.finish())
            .map_err(error)?;
        py.import("json")?.call_method1("loads", (writer.into_inner(),))
    }

    /// The rows as a pandas DataFrame.
    fn to_pandas<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        helper(this.py(), "_frames", "to_pandas")?.call1((this,))
    }

    /// The rows as a Polars DataFrame.
    fn to_polars<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        this.py().import("polars")?.call_method1("DataFrame", (this,))
    }

    /// The protocol lets a producer keep its own schema.
    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Py<PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        drop(requested_schema);
        let batches = RecordBatchIterator::new(self.batches.clone().into_iter().map(Ok), self.schema.clone());
        PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(batches)), c"arrow_array_stream")
    }

    fn __len__(&self) -> usize {
        self.batches.iter().map(RecordBatch::num_rows).sum()
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyIterator>> {
        self.to_dicts(py)?.try_iter()
    }

    fn __repr__(&self) -> String {
        let rows = self.__len__();
        format!("<tamis.Table: {rows} row{} of {}>", if rows == 1 { "" } else { "s" }, self.columns().join(", "))
    }
}

/// Arrow prints a time in the zone `+00:00` by itself, and needs a database of zones for `UTC`.
fn with_offsets(batch: &RecordBatch) -> Result<RecordBatch, ArrowError> {
    let column = |column: &ArrayRef| match column.as_primitive_opt::<TimestampMicrosecondType>() {
        Some(times) => Arc::new(times.clone().with_timezone_utc()),
        None => column.clone(),
    };
    RecordBatch::try_from_iter(
        batch.schema_ref().fields().iter().map(|field| field.name()).zip(batch.columns().iter().map(column)),
    )
}
