//! `tamis schema`.

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::Context;

use super::{Exit, note, options, print, warn};
use crate::contract::Contract;
use crate::strict::{self, Difference, Effect, Provider};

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

    /// Write a tool of this name and the choice that forces it, instead of a response format
    #[arg(long, value_name = "NAME")]
    tool: Option<String>,
}

pub fn run(args: Args) -> anyhow::Result<Exit> {
    const NO_SCHEMA: &str = "there is no schema to convert: name a contract or a schema file with -c";
    let contract = Contract::load(options::contract_path(args.contract.as_deref()).context(NO_SCHEMA)?, &[])?;
    let schemas = contract.schemas().context(NO_SCHEMA)?;
    let request = strict::request(schemas, args.provider, args.tool.as_deref())?;
    print(format!("{:#}\n", request.fields).as_bytes())?;

    let provider = args.provider.name();
    let lines = |effect| {
        let chosen = request.differences.iter().filter(|difference| difference.effect == effect);
        chosen.fold(String::new(), |mut lines, Difference { field, what, .. }| {
            let _ = write!(lines, "\n  {field}  {what}");
            lines
        })
    };
    for (effect, heading) in [
        (Effect::Refused, format!("{provider} is likely to refuse this schema:")),
        (Effect::Breaks, "answers that follow this schema can fail the contract:".to_owned()),
        (Effect::Narrows, "this schema allows less than the contract does:".to_owned()),
    ] {
        let lines = lines(effect);
        if !lines.is_empty() {
            warn(heading + &lines);
        }
    }
    if args.provider == Provider::DeepSeek {
        note("DeepSeek's strict mode is in beta and covers tools only, so this is a tool");
    }
    let checks: String = contract.checks().map(|(layer, name, _)| format!("\n  {}  {name}", layer.name())).collect();
    note(format_args!(
        "{provider} will not enforce these, so keep checking its answers:{}{checks}\n  \
         that an answer is complete, and is not a refusal",
        lines(Effect::Unenforced)
    ));
    Ok(Exit::Done)
}
