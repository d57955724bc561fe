//! `tamis schema`.

use std::path::PathBuf;

use anyhow::Context;

use super::{Exit, note, options, print, warn};
use crate::check::Kinds;
use crate::contract::Contract;
use crate::strict::{self, Provider};

/// Print the contract's schema in the form that a provider's strict mode takes
///
/// Standard output gets the fields to add to a request. Standard error lists what the provider will
/// not enforce, and any change that would make its answers fail the contract.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  tamis schema -c order.toml --for openai > format.json\n  \
                        tamis schema -c order.toml --for anthropic --tool save_order")]
pub struct Args {
    /// A TOML contract or a bare schema file [default: ./tamis.toml]
    #[arg(short, long, value_name = "FILE")]
    contract: Option<PathBuf>,

    /// Whose strict mode
    #[arg(long = "for", value_name = "PROVIDER", ignore_case = true)]
    provider: Provider,

    /// The route whose schema to convert, if the contract has several
    #[arg(long, value_name = "NAME")]
    route: Option<String>,

    /// Write a tool of this name instead of a response format
    #[arg(long, value_name = "NAME")]
    tool: Option<String>,
}

pub fn run(args: Args) -> anyhow::Result<Exit> {
    let path = options::contract_path(args.contract.as_deref());
    let contract = Contract::load(
        path.context("there is no schema to convert: name a contract or a schema with -c")?,
        Kinds::default(),
    )?;
    let conversion =
        strict::convert(contract.named_route(args.route.as_deref())?, args.provider, args.tool.as_deref())?;
    print(format!("{:#}\n", conversion.fields).as_bytes())?;
    conversion.warnings.iter().for_each(warn);
    conversion.notes.iter().for_each(note);
    Ok(Exit::Done)
}

impl clap::ValueEnum for Provider {
    fn value_variants<'a>() -> &'a [Self] {
        &[Provider::OpenAi, Provider::DeepSeek, Provider::Anthropic, Provider::Gemini]
    }

    fn to_possible_value(&self) -> Option<clap::builder::PossibleValue> {
        Some(["openai", "deepseek", "anthropic", "gemini"][*self as usize].into())
    }
}
