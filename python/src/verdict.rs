//! `tamis.Verdict` and `tamis.Finding`.

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyString;

/// Whether an answer is accepted and, if not, why. It is true if the answer is accepted, which does not mean true.
#[pyclass(module = "tamis", frozen)]
pub struct Verdict {
    verdict: tamis::Verdict,
    text: Py<PyString>,
    value: PyOnceLock<Py<PyAny>>,
}

/// One fault of an answer.
#[pyclass(module = "tamis", frozen, eq, get_all)]
#[derive(PartialEq)]
pub struct Finding {
    /// The name of an error, such as `quoted_scalar`, or of a rule or a fact.
    error: String,
    /// The field under which reports count it, such as `$.lines[*].quantity`.
    field: String,
    /// The exact place, such as `$.lines[2].quantity`.
    path: String,
    /// What was expected and what was found.
    message: String,
    /// The start and the end of the fault in the answer, as indices of the `str`.
    span: Option<(usize, usize)>,
    /// The rule or fact could not be evaluated.
    undecided: bool,
}

impl Verdict {
    pub fn new(verdict: tamis::Verdict, text: Py<PyString>, instance: Option<Py<PyAny>>) -> Self {
        let value = PyOnceLock::new();
        if let Some(instance) = instance.filter(|_| verdict.is_accepted()) {
            Python::attach(|py| drop(value.set(py, instance)));
        }
        Verdict { verdict, text, value }
    }
}

#[pymethods]
impl Verdict {
    /// Whether the answer passed every layer.
    #[getter]
    fn accepted(&self) -> bool {
        self.verdict.is_accepted()
    }

    /// The first layer that objected: `syntax`, `schema`, `rules` or `facts`.
    #[getter]
    fn layer(&self) -> Option<&'static str> {
        self.verdict.layer().map(tamis::Layer::name)
    }

    /// Why the answer is neither accepted nor rejected: it matches no route, or is prose where tools may be called.
    #[getter]
    fn skipped(&self) -> Option<&'static str> {
        self.verdict.skipped()
    }

    /// For a rejected answer, a message for the model that lists the faults and asks for the whole corrected JSON.
    #[getter]
    fn feedback(&self) -> Option<&str> {
        self.verdict.feedback()
    }

    /// All the findings of the layer that objected.
    #[getter]
    fn findings(&self, py: Python<'_>) -> PyResult<Vec<Finding>> {
        let text = self.text.to_str(py)?;
        let index = |offset| text.get(..offset).map(|before| before.chars().count());
        let finding = |finding: &tamis::Finding| Finding {
            error: finding.error.clone(),
            field: finding.field.clone(),
            path: finding.path.clone(),
            message: finding.message.clone(),
            span: finding.span.as_ref().and_then(|span| index(span.start).zip(index(span.end))),
            undecided: finding.undecided,
        };
        Ok(self.verdict.findings().iter().map(finding).collect())
    }

    /// The accepted answer, parsed: under `from_pydantic`, the model's instance. `None` if it is not accepted.
    #[getter]
    fn value(&self, py: Python<'_>) -> PyResult<Option<&Py<PyAny>>> {
        let Some(span) = self.verdict.json_span() else { return Ok(None) };
        let parse = || Ok(py.import("json")?.call_method1("loads", (&self.text.to_str(py)?[span],))?.unbind());
        self.value.get_or_try_init(py, parse).map(Some)
    }

    fn __bool__(&self) -> bool {
        self.accepted()
    }

    fn __repr__(&self) -> String {
        let findings: Vec<_> =
            self.verdict.findings().iter().map(|it| format!("{} at {}", it.error, it.path)).collect();
        match (self.layer(), self.skipped()) {
            (Some(layer), _) if findings.len() > 3 => {
                format!(
                    "<tamis.Verdict: rejected at {layer}: {} and {} more>",
                    findings[..3].join(", "),
                    findings.len() - 3
                )
            }
            (Some(layer), _) => format!("<tamis.Verdict: rejected at {layer}: {}>", findings.join(", ")),
            (_, Some(reason)) => format!("<tamis.Verdict: skipped, as are {reason}>"),
            _ => "<tamis.Verdict: accepted>".into(),
        }
    }
}

#[pymethods]
impl Finding {
    fn __repr__(&self) -> String {
        format!("<tamis.Finding: {} at {}: {}>", self.error, self.path, self.message)
    }
}
