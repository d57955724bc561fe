//! Keyword arguments, which are the command's options.

use std::fmt::Display;
use std::path::PathBuf;
use std::str::FromStr;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use tamis::{Attempts, CountOptions, OutputOptions, ReadOptions, Style};

use crate::error;
use crate::run::Run;

/// The keywords that have not been taken yet.
pub struct Keywords<'py> {
    function: &'static str,
    left: Option<Bound<'py, PyDict>>,
    known: Vec<&'static str>,
}

impl<'py> Keywords<'py> {
    pub fn new(function: &'static str, keywords: Option<Bound<'py, PyDict>>) -> Self {
        Keywords { function, left: keywords, known: Vec::new() }
    }

    /// `None` stands for a keyword that was not given.
    fn take(&mut self, name: &'static str) -> PyResult<Option<Bound<'py, PyAny>>> {
        self.known.push(name);
        let value = self.left.as_ref().map(|left| left.call_method1("pop", (name, None::<bool>))).transpose()?;
        Ok(value.filter(|value| !value.is_none()))
    }

    fn extract<T: FromPyObjectOwned<'py>>(&self, name: &str, value: &Bound<'py, PyAny>) -> PyResult<T> {
        value.extract::<T>().map_err(|cause| {
            let cause: PyErr = cause.into();
            PyTypeError::new_err(format!("{}() argument '{name}': {}", self.function, cause.value(value.py())))
        })
    }

    pub fn value<T: FromPyObjectOwned<'py>>(&mut self, name: &'static str) -> PyResult<Option<T>> {
        self.take(name)?.map(|value| self.extract(name, &value)).transpose()
    }

    pub fn flag(&mut self, name: &'static str) -> PyResult<bool> {
        Ok(self.value(name)?.unwrap_or(false))
    }

    /// An option that the command lets one repeat: one value, or a sequence.
    pub fn list<T: FromPyObjectOwned<'py>>(&mut self, name: &'static str) -> PyResult<Vec<T>> {
        let Some(value) = self.take(name)? else { return Ok(Vec::new()) };
        self.extract(name, &value).map(|one| vec![one]).or_else(|_| self.extract(name, &value))
    }

    /// The value as `str` writes it, read as the command reads it. So a `datetime` serves as a time.
    pub fn parsed<T: FromStr<Err: Display>>(&mut self, name: &'static str) -> PyResult<Option<T>> {
        let parse =
            |value: Bound<'py, PyAny>| value.to_string().parse().map_err(|cause| error(format!("{name}: {cause}")));
        self.take(name)?.map(parse).transpose()
    }

    pub fn rate(&mut self, name: &'static str) -> PyResult<Option<f64>> {
        let parse = |text: String| tamis::cli::rate(&text).map_err(|cause| error(format!("{name}: {cause}")));
        self.parsed(name)?.map(parse).transpose()
    }

    pub fn read(&mut self, run: &Run) -> PyResult<ReadOptions> {
        Ok(ReadOptions {
            response: self.value("response")?,
            id: self.value("id")?,
            time: self.value("time")?,
            finish: self.value("finish")?,
            error: self.value("error")?,
            records: self.value("records")?,
            verbatim: self.flag("verbatim")?,
            filter: self.value("where")?,
            since: self.parsed("since")?,
            until: self.parsed("until")?,
            threads: self.parsed("threads")?,
            monitor: Some(run.caller()),
        })
    }

    pub fn count(&mut self) -> PyResult<CountOptions> {
        let attempts = match (self.value("request_id")?, self.value("attempt")?) {
            (Some(request_id), Some(attempt)) => Some(Attempts { request_id, attempt }),
            (None, None) => None,
            _ => return Err(error("request_id and attempt go together: give both")),
        };
        Ok(CountOptions { by: self.list("by")?, sum: self.list("sum")?, attempts })
    }

    pub fn output(&mut self) -> PyResult<OutputOptions> {
        Ok(OutputOptions {
            files: self.list::<PathBuf>("output")?,
            style: self.style()?,
            no_text: self.flag("no_text")?,
        })
    }

    pub fn style(&mut self) -> PyResult<Style> {
        let top = |text: String| tamis::cli::top(&text).map_err(|cause| error(format!("top: {cause}")));
        Ok(Style {
            delimiter: self.parsed("delimiter")?.unwrap_or_default(),
            examples: self.flag("examples")?,
            top: self.parsed("top")?.map(top).transpose()?,
        })
    }

    /// Refuses any keyword that is left.
    pub fn finish(mut self) -> PyResult<()> {
        let Some((name, _)) = self.left.iter().flatten().next() else { return Ok(()) };
        self.known.sort_unstable();
        let (function, known) = (self.function, self.known.join(", "));
        Err(PyTypeError::new_err(format!("{function}() got an unexpected keyword argument '{name}'; it takes {known}")))
    }
}
