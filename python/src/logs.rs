//! Turns what a caller gives as logs into the library's inputs.

use std::io::{self, Cursor, Read};
use std::path::PathBuf;
use std::sync::Arc;

use arrow::array::RecordBatchReader;
use arrow::ffi_stream::RecordBatchStreamReader;
use arrow::pyarrow::FromPyArrow;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use tamis::Input;

use crate::report::Report;
use crate::run::Caller;
use crate::{error, helper};

/// `name` is what reports call a log that has no path.
pub fn inputs(logs: &Bound<'_, PyAny>, name: &str, caller: &Arc<Caller>) -> PyResult<Vec<Input>> {
    let sorted: Vec<(String, Bound<'_, PyAny>)> = helper(logs.py(), "_logs", "sort")?.call1((logs,))?.extract()?;
    let is_alone = sorted.len() == 1;
    let input = |(number, (kind, log)): (usize, (String, Bound<'_, PyAny>))| {
        let name = if is_alone { name.to_owned() } else { format!("{name} {number}") };
        let stream = || {
            let stream = RecordBatchStreamReader::from_pyarrow_bound(&log);
            stream.map_err(|cause| error(format!("cannot read {name} as an Arrow stream of records: {cause}")))
        };
        Ok(match kind.as_str() {
            "path" => Input::from(log.extract::<PathBuf>()?),
            "report" => Input::report(name, log.cast::<Report>()?.get().0.json()),
            "bytes" => Input::bytes(name, log.extract::<Vec<u8>>()?),
            "stream" => Input::batches(&name, stream()?),
            "frame" => {
                let stream = stream()?;
                Input::table(&name, stream.schema(), stream.collect::<Result<_, _>>().map_err(error)?)
            }
            _ => Input::reader(name, Chunks { iterator: Arc::new(log.unbind()), caller: caller.clone(), chunk: None }),
        })
    };
    (1..).zip(sorted).map(input).collect()
}

/// Reads a Python iterator of `bytes`.
struct Chunks {
    iterator: Arc<Py<PyAny>>,
    caller: Arc<Caller>,
    chunk: Option<Cursor<PyBackedBytes>>,
}

impl Read for Chunks {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            if let Some(count @ 1..) = self.chunk.as_mut().map(|chunk| chunk.read(buffer)).transpose()? {
                return Ok(count);
            }
            let iterator = self.iterator.clone();
            let next = move |py: Python<'_>| {
                iterator.bind(py).try_iter()?.next().map(|chunk| Ok(chunk?.extract()?)).transpose()
            };
            self.chunk = self.caller.call(next)?.map(Cursor::new);
            if self.chunk.is_none() {
                return Ok(0);
            }
        }
    }
}
