//! What a caller may add to a contract file.

use anyhow::{Context, anyhow};

use super::error::About;
use super::{Error, ErrorKind};
use crate::check::Kind;
use crate::contract::Contract;
use crate::path::FieldPath;
use crate::text;

/// What is added to a contract as it is loaded. Each field is the command's option of that name.
///
/// ```
/// let options = tamis::ContractOptions { tolerate: vec!["code_fence".into()], ..Default::default() };
/// assert!(options.from_schema("{}")?.judge("```json\n{}\n```").is_accepted());
/// # Ok::<(), tamis::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ContractOptions {
    /// The errors that the application copes with, beyond those that the contract lists.
    pub tolerate: Vec<String>,
    /// The path at which each record holds its own schema, such as `request`.
    pub schema_at: Option<String>,
}

impl ContractOptions {
    /// `compile` is given the errors to tolerate.
    pub(crate) fn apply(&self, compile: impl FnOnce(&[Kind]) -> anyhow::Result<Contract>) -> Result<Contract, Error> {
        let tolerate = self.tolerate.iter().map(|name| kind(name)).collect::<anyhow::Result<Vec<_>>>();
        let schema_at = self.schema_at.as_deref().map(str::parse::<FieldPath>).transpose().context("--schema-at");
        let contract = compile(&tolerate.about(ErrorKind::Options)?).about(ErrorKind::Contract)?;
        Ok(schema_at.about(ErrorKind::Options)?.iter().fold(contract, Contract::with_schema_at))
    }
}

fn kind(name: &str) -> anyhow::Result<Kind> {
    Kind::from_name(name).ok_or_else(|| match text::closest(name, Kind::ALL.iter().map(|kind| kind.name())) {
        Some(closest) => anyhow!("--tolerate {name}: did you mean `{closest}`?"),
        None => anyhow!("--tolerate {name}: no error has that name; `tamis explain` lists them"),
    })
}
