//! `audit`, `verdicts`, `compare` and `merge`.

use std::sync::{Arc, mpsc};

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use tamis::{Audit, Compare, Destination, Input, Merge, Selection};

use crate::contract::{self, Contract};
use crate::options::Keywords;
use crate::report::Report;
use crate::run::Run;
use crate::table::Table;
use crate::{error, logs};

/// Judges every answer in some logs, and reports what failed and where.
///
/// `logs` is a path, a glob or an s3:// prefix; a data frame, or anything else with `__arrow_c_stream__`; an iterable
/// of dicts; or a list of any of those. `contract` is a Contract or the path of one; without it only syntax is checked.
/// The keywords are the options of `tamis audit`, such as `by="model"`, `where="record.env == 'prod'"` or `why=True`.
#[pyfunction]
#[pyo3(signature = (logs, contract = None, **options))]
pub fn audit<'py>(
    logs: &Bound<'py, PyAny>,
    contract: Option<&Bound<'py, PyAny>>,
    options: Option<Bound<'py, PyDict>>,
) -> PyResult<Report> {
    run_audit(logs, contract, Keywords::new("audit", options), None).map(Report)
}

/// A table with one row for each response, in input order. It takes what `audit` takes.
///
/// `line` counts from 1. A record with several answers has several rows, and one that a filter left out has none.
#[pyfunction]
#[pyo3(signature = (logs, contract = None, **options))]
pub fn verdicts<'py>(
    logs: &Bound<'py, PyAny>,
    contract: Option<&Bound<'py, PyAny>>,
    options: Option<Bound<'py, PyDict>>,
) -> PyResult<Table> {
    let (sender, batches) = mpsc::channel();
    let rows = Destination::Batches(Box::new(move |batch| drop(sender.send(batch))));
    run_audit(logs, contract, Keywords::new("verdicts", options), Some(rows))?;
    Table::of_batches(batches.try_iter().collect())
}

fn run_audit<'py>(
    logs: &Bound<'py, PyAny>,
    contract: Option<&Bound<'py, PyAny>>,
    mut keywords: Keywords<'py>,
    rows: Option<Destination>,
) -> PyResult<tamis::Report> {
    let run = Run::new();
    let mut audit = Audit::default();
    (audit.read, audit.count, audit.output) = (keywords.read(&run)?, keywords.count()?, keywords.output()?);
    (audit.why, audit.shard, audit.keep) = (keywords.flag("why")?, keywords.parsed("shard")?, keywords.list("keep")?);
    audit.min_acceptance = keywords.rate("min_acceptance")?;
    audit.allow_provider_errors = keywords.flag("allow_provider_errors")?;
    audit.rows.extend(rows.map(|rows| (Selection::All, rows)));
    for (name, selection) in
        [("verdicts", Selection::All), ("rejected", Selection::Rejected), ("accepted", Selection::Accepted)]
    {
        audit.rows.extend(keywords.value(name)?.map(|path| (selection, Destination::File(path))));
    }
    let contract = match contract_of(logs.py(), contract, &mut keywords)? {
        Some(contract) => contract,
        None => Arc::new(tamis::Contract::from_toml("").map_err(error)?),
    };
    let progress = keywords.value("progress")?;
    keywords.finish()?;
    audit.logs = logs::inputs(logs, "records", &run.caller())?;
    run.finish(logs.py(), progress, || audit.run(&contract))
}

/// Tells whether one version is better than another, and why.
///
/// Give the old and the new, as logs or reports; or any number that hold all versions, and `by` for the field that
/// names them. The keywords are the options of `tamis compare`, such as `pair="input_id"` or `margin=0.01`.
#[pyfunction]
#[pyo3(signature = (*logs, contract = None, **options))]
pub fn compare<'py>(
    logs: &Bound<'py, PyTuple>,
    contract: Option<&Bound<'py, PyAny>>,
    options: Option<Bound<'py, PyDict>>,
) -> PyResult<Report> {
    let (run, mut keywords) = (Run::new(), Keywords::new("compare", options));
    let mut compare = Compare::default();
    (compare.read, compare.count, compare.output) = (keywords.read(&run)?, keywords.count()?, keywords.output()?);
    (compare.pair, compare.stratify) = (keywords.value("pair")?, keywords.value("stratify")?);
    (compare.baseline, compare.margin) = (keywords.parsed("baseline")?, keywords.rate("margin")?);
    (compare.why, compare.no_regression) = (keywords.flag("why")?, keywords.flag("no_regression")?);
    compare.allow_provider_errors = keywords.flag("allow_provider_errors")?;
    let (contract, progress) = (contract_of(logs.py(), contract, &mut keywords)?, keywords.value("progress")?);
    keywords.finish()?;
    compare.logs = match Vec::from_iter(logs).as_slice() {
        [old, new] => [logs::inputs(old, "old", &run.caller())?, logs::inputs(new, "new", &run.caller())?]
            .into_iter()
            .flatten()
            .collect(),
        _ => inputs(logs, "records", &run)?,
    };
    run.finish(logs.py(), progress, || compare.run(contract.as_deref())).map(Report)
}

/// Adds up reports, or the paths of saved ones. The keywords are the options of `tamis merge`.
#[pyfunction]
#[pyo3(signature = (*reports, **options))]
pub fn merge<'py>(reports: &Bound<'py, PyTuple>, options: Option<Bound<'py, PyDict>>) -> PyResult<Report> {
    let (run, mut keywords) = (Run::new(), Keywords::new("merge", options));
    let mut merge = Merge::new(inputs(reports, "report", &run)?);
    (merge.output, merge.min_acceptance) = (keywords.output()?, keywords.rate("min_acceptance")?);
    merge.allow_provider_errors = keywords.flag("allow_provider_errors")?;
    keywords.finish()?;
    run.finish(reports.py(), Some(false), || merge.run()).map(Report)
}

fn inputs(arguments: &Bound<'_, PyTuple>, name: &str, run: &Run) -> PyResult<Vec<Input>> {
    logs::inputs(arguments.as_any(), name, &run.caller())
}

/// `tolerate` and `schema_at` change a contract, so with them it is compiled anew.
fn contract_of<'py>(
    py: Python<'py>,
    given: Option<&Bound<'py, PyAny>>,
    keywords: &mut Keywords<'py>,
) -> PyResult<Option<Arc<tamis::Contract>>> {
    let options = contract::options(keywords)?;
    let is_changed = options != tamis::ContractOptions::default();
    let contract = match given {
        None if !is_changed => return Ok(None),
        None => Contract::syntax_only(py, options)?,
        Some(given) => match given.cast::<Contract>() {
            Ok(contract) if !is_changed => return Ok(Some(contract.get().compiled.clone())),
            Ok(contract) => contract.get().changed(py, options)?,
            Err(_) => Contract::at(py, given.extract()?, options)?,
        },
    };
    Ok(Some(contract.compiled))
}
