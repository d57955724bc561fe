//! A Pydantic model as a contract's validator.

use std::cell::Cell;
use std::sync::Arc;

use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;
use tamis::{ContractOptions, Objection, Validator};

use crate::{error, helper};

thread_local! {
    /// What the latest validation on this thread gave, so that `judge` runs the model's code only once.
    static LATEST: Cell<Option<PyResult<Py<PyAny>>>> = const { Cell::new(None) };
}

pub struct Model {
    validate_json: Py<PyAny>,
    /// From an exception to its errors; `None` for one that is no `ValidationError`.
    objections: Py<PyAny>,
}

impl Model {
    pub fn contract(model: &Bound<'_, PyAny>, options: &ContractOptions) -> PyResult<tamis::Contract> {
        let py = model.py();
        let (validate_json, schema, identity): (_, String, String) =
            helper(py, "_pydantic", "describe")?.call1((model,))?.extract()?;
        // The schema only names causes, so the model can judge without one.
        let contract = options.from_schema(&schema).or_else(|_| options.from_schema("{}")).map_err(error)?;
        let objections = helper(py, "_pydantic", "objections")?.unbind();
        Ok(contract.with_validator(&identity, Arc::new(Model { validate_json, objections })))
    }

    fn objections(&self, py: Python<'_>, raised: &PyErr) -> PyResult<Option<Vec<Objection>>> {
        let listed: Option<Vec<_>> = self.objections.call1(py, (raised.value(py),))?.extract(py)?;
        let objection = |(name, path, message, is_rule)| Objection { name, path, message, is_rule };
        Ok(listed.map(|listed| listed.into_iter().map(objection).collect()))
    }
}

impl Validator for Model {
    fn validate(&self, json: &str) -> Result<Vec<Objection>, String> {
        Python::attach(|py| match self.validate_json.call1(py, (json.as_bytes(),)) {
            Ok(instance) => {
                LATEST.set(Some(Ok(instance)));
                Ok(Vec::new())
            }
            Err(raised) => {
                let objections = self.objections(py, &raised);
                let (objections, raised) = match objections {
                    Ok(Some(objections)) => return Ok(objections),
                    Ok(None) => (Err(raised.to_string()), raised),
                    Err(other) => (Err(other.to_string()), other),
                };
                LATEST.set(raised.is_instance_of::<PyKeyboardInterrupt>(py).then_some(Err(raised)));
                objections
            }
        })
    }

    fn batch(&self, work: &mut dyn FnMut()) {
        Python::attach(|_| work());
    }
}

/// Calls `judge`, and gives the instance that the model made meanwhile. Ctrl-C in a validator is raised again.
pub fn keeping_instance<T>(judge: impl FnOnce() -> T) -> PyResult<(T, Option<Py<PyAny>>)> {
    let verdict = judge();
    Ok((verdict, LATEST.take().transpose()?))
}

pub fn name(model: &Bound<'_, PyAny>) -> String {
    if model.is_instance_of::<pyo3::types::PyType>()
        && let Ok(name) = model.getattr("__qualname__")
    {
        return name.to_string();
    }
    model.to_string()
}
