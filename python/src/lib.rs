//! The Python package: the library's plans, and no judging, counting or wording of its own.

#![forbid(unsafe_code)]

mod contract;
mod logs;
mod model;
mod options;
mod plans;
mod report;
mod run;
mod table;
mod verdict;

use pyo3::exceptions::PyException;
use pyo3::prelude::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

pyo3::create_exception!(
    tamis,
    Error,
    PyException,
    "A contract, a log or an option could not be used. A bad answer is never an error: it gets a verdict."
);

/// `tamis.Error`, with the message that the command prints.
fn error(message: impl ToString) -> PyErr {
    Error::new_err(message.to_string())
}

/// A name from one of the package's own Python modules, which are imported only when they are needed.
fn helper<'py>(py: Python<'py>, module: &str, name: &str) -> PyResult<Bound<'py, PyAny>> {
    py.import(format!("tamis.{module}"))?.getattr(name)
}

#[pymodule]
mod _tamis {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        Error,
        contract::Contract,
        plans::{audit, compare, merge, verdicts},
        report::Report,
        table::Table,
        verdict::{Finding, Verdict},
    };

    #[pymodule_export]
    #[expect(non_upper_case_globals)]
    const __version__: &str = env!("CARGO_PKG_VERSION");

    /// Runs the `tamis` command, and returns its exit status.
    #[pyfunction]
    fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| tamis::cli::main(arguments))
    }
}
