//! `tamis.Report`.

use std::path::PathBuf;

use arrow::datatypes::{DataType, Field};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde_json::Value;
use tamis::{Format, Input, Merge, Style};

use crate::error;
use crate::options::Keywords;
use crate::table::Table;

/// The result of an audit, a comparison or a merge. `print` gives the terminal's report, and a notebook shows the page.
#[pyclass(module = "tamis", frozen)]
pub struct Report(pub tamis::Report);

#[pymethods]
impl Report {
    /// A report from the text of a saved one.
    #[staticmethod]
    fn from_json(py: Python<'_>, text: String) -> PyResult<Self> {
        py.detach(|| Merge::new([Input::report("the report", text)]).run()).map(Report).map_err(error)
    }

    /// How many answers were judged.
    #[getter]
    fn responses(&self) -> u64 {
        self.0.responses
    }

    /// How many passed every layer.
    #[getter]
    fn accepted(&self) -> u64 {
        self.0.accepted
    }

    /// The share of the responses that was accepted, from 0 to 1.
    #[getter]
    fn acceptance(&self) -> f64 {
        self.0.acceptance()
    }

    /// The 95% interval of `acceptance`.
    #[getter]
    fn interval(&self) -> (f64, f64) {
        self.0.interval
    }

    /// `passed`, `failed` or `inconclusive`; `None` if the run had no gate.
    #[getter]
    fn gate(&self) -> Option<&'static str> {
        self.0.gate.map(tamis::Gate::name)
    }

    /// One row for each error at each field, most responses first.
    #[getter]
    fn failures(&self) -> PyResult<Table> {
        self.table("failures", "route? layer field error responses# occurrences# undecided# sole_cause# checked# rate% share% meaning cure")
    }

    /// One row for each layer that ran.
    #[getter]
    fn layers(&self) -> PyResult<Table> {
        self.table("layers", "layer checked# failed# pass_rate%")
    }

    /// One row for each route of the contract.
    #[getter]
    fn routes(&self) -> PyResult<Table> {
        self.table("routes", "route responses# accepted# rate% low% high%")
    }

    /// One row for each group, with a column for each field of `by`.
    #[getter]
    fn groups(&self) -> PyResult<Table> {
        self.table("groups", "responses# accepted# rate% low% high%")
    }

    /// One row for each candidate. The difference is in the failure rate, so below 0 is better.
    #[getter]
    fn comparisons(&self) -> PyResult<Table> {
        let row = |one: &tamis::Comparison| {
            serde_json::json!({
                "baseline": one.baseline, "candidate": one.candidate, "verdict": one.verdict.name(),
                "difference": one.difference, "low": one.interval.0, "high": one.interval.1, "summary": one.summary,
            })
        };
        let rows: Vec<_> = self.0.comparisons.iter().map(row).collect();
        Table::of_json(&rows, columns("baseline candidate verdict difference% low% high% summary", &rows))
    }

    /// The whole report, as `--format json` prints it.
    fn to_dict<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        py.import("json")?.call_method1("loads", (self.to_json(py),))
    }

    /// The text that `save` writes to a `.json` file.
    fn to_json(&self, py: Python<'_>) -> &str {
        py.detach(|| self.0.json())
    }

    /// Writes the report in the format that `path` ends in: .html, .xlsx, .csv, .json, .md or .xml.
    ///
    /// It takes `delimiter`, `examples` and `top`. The file appears whole or not at all, and never replaces a log.
    #[pyo3(signature = (path, **options))]
    fn save(&self, py: Python<'_>, path: PathBuf, options: Option<Bound<'_, PyDict>>) -> PyResult<()> {
        let mut keywords = Keywords::new("save", options);
        let style = keywords.style()?;
        keywords.finish()?;
        py.detach(|| self.0.save(path, style)).map_err(error)
    }

    /// The page goes in a frame, so that its styles and the notebook's keep apart.
    fn _repr_html_(&self) -> PyResult<String> {
        let mut page = Vec::new();
        self.0.write(Format::Html, Style::default(), &mut page).map_err(error)?;
        let page = String::from_utf8_lossy(&page).replace('&', "&amp;").replace('"', "&quot;");
        let style = "width: 100%; height: 46rem; border: 0; resize: vertical";
        Ok(format!(r#"<iframe title="tamis report" sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>"#))
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<(Bound<'py, PyAny>, (String,))> {
        Ok((this.get_type().getattr("from_json")?, (this.get().to_json(this.py()).into(),)))
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }

    fn __repr__(&self) -> String {
        format!("<tamis.Report: {}>", self.0.headline())
    }
}

impl Report {
    /// A list of the JSON report, with each row's `key` and `acceptance` spread into columns.
    fn table(&self, list: &str, names: &str) -> PyResult<Table> {
        let mut report: Value = serde_json::from_str(self.0.json()).map_err(error)?;
        let mut rows = if let Value::Array(rows) = report[list].take() { rows } else { Vec::new() };
        let mut columns = columns(names, &rows);
        let by = report["by"].as_array().into_iter().flatten().filter_map(Value::as_str).filter(|_| list == "groups");
        for (position, field) in by.enumerate() {
            let name =
                if columns.iter().any(|column| column.name() == field) { format!("by_{field}") } else { field.into() };
            rows.iter_mut().for_each(|row| row[&name] = row["key"][field].take());
            columns.insert(position, Field::new(name, DataType::Utf8, true));
        }
        for row in &mut rows {
            if let Value::Object(acceptance) = row["acceptance"].take() {
                acceptance.into_iter().for_each(|(name, value)| row[name] = value);
            }
        }
        Table::of_json(&rows, columns)
    }
}

/// A name ends in `#` for a count, `%` for a share, and `?` for text that is left out if no row has it.
fn columns(names: &str, rows: &[Value]) -> Vec<Field> {
    let column = |name: &str| {
        let (name, kind) = match name.split_at(name.len() - 1) {
            (name, "#") => (name, DataType::Int64),
            (name, "%") => (name, DataType::Float64),
            (name, "?") => (rows.iter().any(|row| row[name].is_string()).then_some(name)?, DataType::Utf8),
            _ => (name, DataType::Utf8),
        };
        Some(Field::new(name, kind, true))
    };
    names.split(' ').filter_map(column).collect()
}
