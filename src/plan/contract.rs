//! What a caller may add to a contract file.

use anyhow::{Context, bail, ensure};

use super::error::About;
use super::{Error, ErrorKind};
use crate::check::{Kind, Kinds};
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
    pub(crate) fn apply(&self, compile: impl FnOnce(Kinds) -> anyhow::Result<Contract>) -> Result<Contract, Error> {
        let tolerate = self.tolerate.iter().map(|name| tolerable(name)).collect::<anyhow::Result<_>>();
        let schema_at = self.schema_at.as_deref().map(str::parse::<FieldPath>).transpose().context("--schema-at");
        let contract = compile(tolerate.about(ErrorKind::Options)?).about(ErrorKind::Contract)?;
        Ok(schema_at.about(ErrorKind::Options)?.iter().fold(contract, Contract::with_schema_at))
    }
}

fn tolerable(name: &str) -> anyhow::Result<Kind> {
    let Some(kind) = Kind::from_name(name) else {
        let hint = text::did_you_mean(name, Kind::ALL.iter().map(|kind| kind.name()));
        bail!("--tolerate {name}: {}", hint.unwrap_or("no error has that name; `tamis explain` lists them".into()));
    };
    ensure!(Kinds::TOLERABLE.contains(kind), "`{name}` cannot be tolerated; these can: {}", Kinds::TOLERABLE);
    Ok(kind)
}
