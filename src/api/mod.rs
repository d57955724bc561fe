//! The public library. Its types own their data and hide the stages, so that those can change.

mod report;
mod verdict;

use std::cell::Cell;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use report::{Comparison, Failure, Group, Report};
pub use verdict::{Answer, Finding, Verdict};

pub use crate::analysis::{Gate, Trend};
pub use crate::check::Layer;
pub use crate::check::validator::{Objection, Validator};
pub use crate::input::Shard;
pub use crate::pipeline::Monitor;
pub use crate::plan::{
    Attempts, Audit, Compare, ContractOptions, CountOptions, Error, ErrorKind, Input, Merge, OutputOptions, ReadOptions,
};
pub use crate::record::Finish;
pub use crate::report::{Format, Style};
pub use crate::rows::dialect::Delimiter;
pub use crate::rows::{Destination, RowFormat, Selection};

use self::verdict::Record;
use crate::check::Detail;
use crate::contract::{self, ContractText};
use crate::json::{self, Arena, Node};
use crate::plan::About;
use crate::record::Reason;

/// A thread keeps this much scratch memory from one answer to the next.
const KEPT_BYTES: usize = 1 << 20;

/// What an answer must be to be accepted: strict JSON, a schema, rules and facts.
///
/// Load it once. It is `Send` and `Sync`, and judging does no I/O.
///
/// ```
/// let contract = tamis::Contract::load("sample-data/order.toml")?;
/// let verdict = contract.judge(r#"{"currency": "EUR",}"#);
/// assert_eq!(verdict.findings()[0].error, "trailing_comma");
/// # Ok::<(), tamis::Error>(())
/// ```
pub struct Contract(contract::Contract);

impl Contract {
    /// Reads a TOML contract or a bare schema file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        ContractOptions::default().load(path)
    }

    /// A contract from the text of a JSON Schema, a provider's wrapper around one, or a list of tools.
    ///
    /// ```
    /// let contract = tamis::Contract::from_schema(r#"{"type": "integer"}"#)?;
    /// assert!(contract.judge("2").is_accepted());
    /// assert_eq!(contract.judge(r#""2""#).findings()[0].error, "quoted_scalar");
    /// # Ok::<(), tamis::Error>(())
    /// ```
    pub fn from_schema(text: &str) -> Result<Self, Error> {
        ContractOptions::default().from_schema(text)
    }

    /// A contract from the text of a TOML contract. The files that it names are sought from the
    /// working directory. An empty text checks syntax alone.
    ///
    /// ```
    /// let error = tamis::Contract::from_toml("tolerate = ['code_fense']").unwrap_err();
    /// assert!(error.to_string().contains("did you mean `code_fence`?"));
    /// ```
    pub fn from_toml(text: &str) -> Result<Self, Error> {
        ContractOptions::default().from_toml(text, "")
    }

    /// Judges one answer: its text, or an [`Answer`] that says more about it.
    pub fn judge<'a>(&self, answer: impl Into<Answer<'a>>) -> Verdict {
        thread_local!(static SPARE: Cell<Option<Arena>> = const { Cell::new(None) });
        let mut arena = SPARE.take().unwrap_or_default();
        let verdict = self.judge_in(answer.into(), &arena).unwrap_or_else(Verdict::unjudged);
        arena.reset();
        SPARE.set(Some(arena).filter(|arena| arena.allocated_bytes() <= KEPT_BYTES));
        verdict
    }

    fn judge_in<'a>(
        &'a self,
        Answer { answer, record, route }: Answer<'a>,
        arena: &'a Arena,
    ) -> Result<Verdict, Reason> {
        let record = match record {
            Record::Value(value) => arena.alloc_str(&value.to_string()),
            Record::Json(text) => text,
        };
        let record =
            Some(record).filter(|text| !text.is_empty()).and_then(|text| json::parse_lenient(text, arena).ok());
        let record = record.unwrap_or(Node::NULL);
        let route = route.map(|name| self.0.named_route(Some(name)).map_err(|_| Reason::NoRoute)).transpose()?;
        let judge = self.0.route_answer(route, &answer, record, arena)?;
        let judged = judge.judge(&answer, record, Detail::Full, arena);
        let json = match judged.layer {
            Some(_) => None,
            None if judged.tolerated.is_empty() => answer.text.map(|text| 0..text.len()),
            None => judge.json_span(&answer, arena),
        };
        Ok(Verdict::new(&answer, judged, json))
    }

    /// Gives the application's own validator the last word on every answer whose syntax is sound. The schema then
    /// only names the causes of its refusals. `name` goes into the fingerprint.
    #[must_use]
    pub fn with_validator(self, name: &str, validator: Arc<dyn Validator>) -> Self {
        Contract(self.0.with_validator(name, validator))
    }

    /// The layers that run, in order.
    pub fn layers(&self) -> Vec<Layer> {
        self.0.layers()
    }

    /// The files that the contract was read from.
    pub fn files(&self) -> &[PathBuf] {
        self.0.files()
    }

    /// Differs between contracts whose verdicts may differ. Reports merge only under the same.
    pub fn fingerprint(&self) -> u64 {
        self.0.fingerprint()
    }

    /// Fails unless the contract has a route of this name.
    pub fn ensure_route(&self, name: &str) -> Result<(), Error> {
        self.0.named_route(Some(name)).map(drop).about(ErrorKind::Options)
    }

    /// Judges every answer in some logs, on all cores, as `tamis audit` does. An [`Audit`] has more options.
    ///
    /// A log is a file, a folder, a glob or `s3://bucket/prefix`. It is an error if the logs hold
    /// no response, or if one cannot be read to its end. The call blocks.
    ///
    /// ```
    /// let contract = tamis::Contract::load("sample-data/order.toml")?;
    /// let report = contract.audit(["sample-data/orders.jsonl"])?;
    /// assert_eq!((report.accepted, report.responses), (79, 270));
    /// # Ok::<(), tamis::Error>(())
    /// ```
    pub fn audit(&self, logs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Report, Error> {
        Audit::new(logs).run(self)
    }

    /// [`Contract::audit`], with a [`Group`] for each value of some fields, as with `--by`.
    ///
    /// ```
    /// let contract = tamis::Contract::load("sample-data/order.toml")?;
    /// let report = contract.audit_by(["sample-data/orders.jsonl"], &["prompt_version"])?;
    /// assert_eq!(report.groups[0].key, [Some("v1-prompt-only".to_owned())]);
    /// assert_eq!(report.groups[0].responses, 90);
    /// # Ok::<(), tamis::Error>(())
    /// ```
    pub fn audit_by(&self, logs: impl IntoIterator<Item = impl AsRef<Path>>, by: &[&str]) -> Result<Report, Error> {
        let count = CountOptions { by: by.iter().map(|&field| field.into()).collect(), ..CountOptions::default() };
        Audit { count, ..Audit::new(logs) }.run(self)
    }
}

impl ContractOptions {
    /// [`Contract::load`] with these options.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Contract, Error> {
        self.apply(|tolerate| contract::Contract::load(path.as_ref(), tolerate)).map(Contract)
    }

    /// [`Contract::from_schema`] with these options.
    pub fn from_schema(&self, text: &str) -> Result<Contract, Error> {
        let source = ContractText { name: "<schema>", text, folder: Path::new(""), is_toml: false };
        self.apply(|tolerate| contract::Contract::compile(source, tolerate)).map(Contract)
    }

    /// [`Contract::from_toml`] with these options. The files that the text names are sought from `folder`.
    pub fn from_toml(&self, text: &str, folder: impl AsRef<Path>) -> Result<Contract, Error> {
        let source = ContractText { name: "<contract>", text, folder: folder.as_ref(), is_toml: true };
        self.apply(|tolerate| contract::Contract::compile(source, tolerate)).map(Contract)
    }
}

impl Audit {
    /// Blocks until the audit is done. It is an error if the logs hold no response, or if one cannot be
    /// read to its end.
    pub fn run(self, contract: &Contract) -> Result<Report, Error> {
        Report::new(self.execute(&contract.0)?)
    }
}

impl Compare {
    /// Blocks until the comparison is done. Saved reports need no contract, so it may be `None`.
    pub fn run<'c>(self, contract: impl Into<Option<&'c Contract>>) -> Result<Report, Error> {
        Report::new(self.execute(contract.into().map(|contract| &contract.0))?)
    }
}

impl Merge {
    /// Reads the reports, one at a time, and adds them up.
    pub fn run(self) -> Result<Report, Error> {
        Report::new(self.execute()?)
    }
}

impl fmt::Debug for Contract {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Contract").field("layers", &self.0.layers()).finish_non_exhaustive()
    }
}

/// Has `cargo test` run the manual's examples.
#[cfg(doctest)]
#[doc = include_str!("../../docs/library.md")]
struct Manual;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_contract_serves_many_threads() {
        let contract = std::sync::Arc::new(Contract::from_schema(r#"{"maximum": 1}"#).unwrap());
        let judge = |text: &'static str| {
            let contract = contract.clone();
            std::thread::spawn(move || contract.judge(text))
        };
        let layers = ["1", "2", "{"].map(judge).map(|thread| thread.join().unwrap().layer());
        assert_eq!(layers, [None, Some(Layer::Schema), Some(Layer::Syntax)]);
    }

    #[test]
    fn a_log_that_is_cut_short_is_an_error_and_not_a_smaller_count() {
        let folder = tempfile::tempdir().unwrap();
        let line = "{\"response\": \"1\"}\n";
        let packed = zstd::encode_all(line.repeat(100).as_bytes(), 1).unwrap();
        std::fs::write(folder.path().join("a.jsonl"), line).unwrap();
        std::fs::write(folder.path().join("b.jsonl.zst"), &packed[..packed.len() - 4]).unwrap();
        let error = Contract::from_toml("").unwrap().audit([folder.path()]).unwrap_err();
        assert!(error.to_string().contains("b.jsonl.zst was not read to its end"), "{error}");
    }
}
