//! `tamis.Contract`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use tamis::{Answer, ContractOptions, Finish};

use crate::model::{self, Model};
use crate::options::Keywords;
use crate::verdict::Verdict;
use crate::{error, helper};

/// A shorter answer is judged sooner than another thread could take the GIL and give it back.
const LONG_ANSWER_BYTES: usize = 32 << 10;

/// What an answer must be to be accepted: strict JSON, a schema, rules and facts.
///
/// Load it once. Threads can share it, and `pickle` can send it to workers.
#[pyclass(module = "tamis", frozen)]
pub struct Contract {
    pub compiled: Arc<tamis::Contract>,
    source: Source,
    options: ContractOptions,
}

/// What a contract was made from, so that it can be made again.
#[derive(Clone)]
enum Source {
    File(PathBuf),
    Schema(String),
    /// With the folder from which its files are sought.
    Toml(String, PathBuf),
    Model(Arc<Py<PyAny>>),
}

pub fn options(keywords: &mut Keywords<'_>) -> PyResult<ContractOptions> {
    Ok(ContractOptions { tolerate: keywords.list("tolerate")?, schema_at: keywords.value("schema_at")? })
}

fn only_options(function: &'static str, keywords: Option<Bound<'_, PyDict>>) -> PyResult<ContractOptions> {
    let mut keywords = Keywords::new(function, keywords);
    let options = options(&mut keywords)?;
    keywords.finish().map(|()| options)
}

impl Contract {
    fn new(py: Python<'_>, source: Source, options: ContractOptions) -> PyResult<Self> {
        let compiled = match &source {
            Source::File(path) => py.detach(|| options.load(path)).map_err(error)?,
            Source::Schema(text) => options.from_schema(text).map_err(error)?,
            Source::Toml(text, folder) => py.detach(|| options.from_toml(text, folder)).map_err(error)?,
            Source::Model(model) => Model::contract(model.bind(py), &options)?,
        };
        let source = match source {
            Source::File(path) => Source::File(std::path::absolute(path)?),
            other => other,
        };
        Ok(Contract { compiled: Arc::new(compiled), source, options })
    }

    pub fn at(py: Python<'_>, path: PathBuf, options: ContractOptions) -> PyResult<Self> {
        Contract::new(py, Source::File(path), options)
    }

    pub fn syntax_only(py: Python<'_>, options: ContractOptions) -> PyResult<Self> {
        Contract::new(py, Source::Toml(String::new(), PathBuf::new()), options)
    }

    pub fn changed(&self, py: Python<'_>, mut options: ContractOptions) -> PyResult<Self> {
        options.tolerate.extend_from_slice(&self.options.tolerate);
        options.schema_at = options.schema_at.or_else(|| self.options.schema_at.clone());
        Contract::new(py, self.source.clone(), options)
    }
}

#[pymethods]
impl Contract {
    /// Reads a TOML contract or a bare schema file. It takes `tolerate` and `schema_at`, as do the other three.
    #[staticmethod]
    #[pyo3(signature = (path, **options))]
    fn load(py: Python<'_>, path: PathBuf, options: Option<Bound<'_, PyDict>>) -> PyResult<Self> {
        Contract::at(py, path, only_options("load", options)?)
    }

    /// A contract from a JSON Schema, a provider's wrapper around one, or a list of tools: as Python values or as text.
    #[staticmethod]
    #[pyo3(signature = (schema, **options))]
    fn from_schema(schema: &Bound<'_, PyAny>, options: Option<Bound<'_, PyDict>>) -> PyResult<Self> {
        let text = if schema.is_instance_of::<PyString>() { schema.extract()? } else { to_json(schema, "the schema")? };
        Contract::new(schema.py(), Source::Schema(text), only_options("from_schema", options)?)
    }

    /// A contract from the text of a TOML contract. The files that it names are sought from `folder`.
    #[staticmethod]
    #[pyo3(signature = (text, folder = None, **options))]
    fn from_toml(
        py: Python<'_>,
        text: String,
        folder: Option<PathBuf>,
        options: Option<Bound<'_, PyDict>>,
    ) -> PyResult<Self> {
        let folder = std::path::absolute(folder.unwrap_or_else(|| ".".into()))?;
        Contract::new(py, Source::Toml(text, folder), only_options("from_toml", options)?)
    }

    /// Makes a Pydantic model the judge, validators included. Any type that a `TypeAdapter` takes will do.
    ///
    /// An answer must be strict JSON. After that, what the model accepts is accepted, and what it refuses gets a
    /// root cause from the model's schema, or else the error of its validator.
    #[staticmethod]
    #[pyo3(signature = (model, **options))]
    fn from_pydantic(py: Python<'_>, model: Py<PyAny>, options: Option<Bound<'_, PyDict>>) -> PyResult<Self> {
        Contract::new(py, Source::Model(Arc::new(model)), only_options("from_pydantic", options)?)
    }

    /// Judges one answer, as the model wrote it. `None` is an empty answer.
    ///
    /// `tool` names the tool whose arguments the text is. `finish` is why the model stopped, in any provider's words.
    /// `record` is what rules, facts and routes read as `record`, and `route` names a route outright.
    #[pyo3(signature = (text, *, tool = None, finish = None, record = None, route = None))]
    fn judge(
        &self,
        py: Python<'_>,
        text: Option<Bound<'_, PyString>>,
        tool: Option<&str>,
        finish: Option<&str>,
        record: Option<&Bound<'_, PyAny>>,
        route: Option<&str>,
    ) -> PyResult<Verdict> {
        let text = text.unwrap_or_else(|| PyString::new(py, ""));
        let source =
            text.to_str().map_err(|cause| error(format!("the answer is not Unicode text: {}", cause.value(py))))?;
        let record =
            record.map(|record| helper(py, "_logs", "line")?.call1((1, record))?.extract::<String>()).transpose()?;
        let mut answer = Answer::new(source);
        answer = tool.map_or(answer, |tool| answer.tool(tool));
        answer = record.as_deref().map_or(answer, |record| answer.record_json(record));
        if let Some(reason) = finish {
            answer = answer.finish(reason.parse::<Finish>().map_err(error)?);
        }
        if let Some(name) = route {
            self.compiled.ensure_route(name).map_err(error)?;
            answer = answer.route(name);
        }
        let judge = || self.compiled.judge(answer);
        let (verdict, value) = match self.source {
            Source::Model(_) => model::keeping_instance(judge)?,
            _ => (if source.len() < LONG_ANSWER_BYTES { judge() } else { py.detach(judge) }, None),
        };
        Ok(Verdict::new(verdict, text.unbind(), value))
    }

    /// The files that the contract was read from.
    #[getter]
    fn files(&self) -> Vec<&Path> {
        self.compiled.files().iter().map(PathBuf::as_path).collect()
    }

    /// Differs between contracts whose verdicts may differ. Reports merge only under the same.
    #[getter]
    fn fingerprint(&self) -> String {
        format!("{:016x}", self.compiled.fingerprint())
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let options = PyDict::new(py);
        options.set_item("tolerate", &self.options.tolerate)?;
        options.set_item("schema_at", &self.options.schema_at)?;
        let (maker, arguments) = match &self.source {
            Source::File(path) => ("load", (path,).into_pyobject(py)?),
            Source::Schema(text) => ("from_schema", (text,).into_pyobject(py)?),
            Source::Toml(text, folder) => ("from_toml", (text, folder).into_pyobject(py)?),
            Source::Model(model) => ("from_pydantic", (&**model,).into_pyobject(py)?),
        };
        helper(py, "_pickle", "reduce")?.call1((maker, arguments, options, self.files(), self.fingerprint()))
    }

    fn __repr__(&self, py: Python<'_>) -> String {
        let source = match &self.source {
            Source::File(path) => path.file_name().unwrap_or_default().display().to_string(),
            Source::Schema(_) => "a schema".into(),
            Source::Toml(..) => "TOML".into(),
            Source::Model(model) => model::name(model.bind(py)),
        };
        let layers: Vec<_> = self.compiled.layers().iter().map(|layer| layer.name()).collect();
        format!("<tamis.Contract from {source}: {}>", layers.join(", "))
    }
}

fn to_json(value: &Bound<'_, PyAny>, name: &str) -> PyResult<String> {
    helper(value.py(), "_logs", "to_json")?.call1((value, name))?.extract()
}
