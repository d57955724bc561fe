//! `tamis init`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};

use super::options::LogOptions;
use super::{Exit, print, warn};
use crate::analysis::words::{count, counted};
use crate::contract::Contract;
use crate::draft::{self, Basis, Draft};
use crate::staged::{self, Staged};
use crate::tally::Tracking;
use crate::text::visible;

const MAX_RARITIES: usize = 12;

/// Draft a contract and a schema from a log
///
/// The schema is the one in the logged requests, if they have one. Otherwise it is inferred from what
/// the large majority of the answers do. No file is ever overwritten.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  tamis init day.jsonl\n  tamis audit day.jsonl")]
pub struct Args {
    /// JSONL or Parquet: a file, a folder, a glob, s3://bucket/prefix, or - for standard input
    #[arg(required = true, value_name = "LOG")]
    logs: Vec<PathBuf>,

    /// Where to write the contract; the schema goes beside it
    #[arg(short, long, value_name = "FILE", default_value = "tamis.toml")]
    output: PathBuf,

    #[command(flatten)]
    log: LogOptions,
}

pub fn run(args: Args) -> anyhow::Result<Exit> {
    let (contract_path, schema_path) = (&args.output, args.output.with_extension("schema.json"));
    ensure!(
        contract_path.extension().is_some_and(|extension| extension == "toml"),
        "a contract is a TOML file: end its name in .toml"
    );
    let refuse_to_overwrite =
        || match [contract_path, &schema_path].into_iter().find(|path| path.symlink_metadata().is_ok()) {
            Some(path) => bail!("{} already exists: move it away, or name another contract with -o", path.display()),
            None => Ok(()),
        };
    refuse_to_overwrite()?;
    let (mut contract_file, mut schema_file) = (Staged::create(contract_path)?, Staged::create(&schema_path)?);

    let mut scan = args.log.resolve().scan(&args.logs, None)?;
    let Some(draft) = draft::draft(&scan)? else {
        // An audit knows how to say why, and what to try.
        crate::plan::count(&mut scan, &Contract::syntax_only(&[])?, Tracking::default(), None)?;
        bail!("no response is small enough to draft from");
    };
    let schema_name =
        schema_path.file_name().and_then(|name| name.to_str()).context("the file's name must be UTF-8")?;
    writeln!(schema_file, "{:#}", draft.schema)?;
    contract_file.write_all(draft.contract(schema_name, scan.locations()).as_bytes())?;
    refuse_to_overwrite()?;
    staged::commit([schema_file, contract_file])?;

    draft.damage.sentence().into_iter().for_each(warn);
    if let Some(error) = &draft.unusable_request {
        warn(format_args!("the schema in the requests cannot be used, so one was inferred: {error:#}"));
    }
    let lines = summary(&draft, contract_path, &schema_path);
    print(lines.iter().map(|line| visible(line) + "\n").collect::<String>().as_bytes())?;
    Ok(Exit::Done)
}

fn summary(draft: &Draft, contract: &Path, schema: &Path) -> Vec<String> {
    let mut lines = vec![format!("Wrote {} and {}.", contract.display(), schema.display())];
    let sampled = counted(draft.sampled as u64, "answer");
    match &draft.basis {
        Basis::Requests { answers, others } => {
            lines.push(format!(
                "The schema is from the requests: {} of the {sampled} sampled had one.",
                count(*answers as u64)
            ));
            if *others > 0 {
                let others = counted(*others as u64, "less frequent schema");
                lines.push(format!("Left out: {others}. Use --where to draft from one kind of request."));
            }
        }
        Basis::Answers { answers, rarities } => {
            lines.push(format!(
                "The schema is inferred from the JSON in {} of the {sampled} sampled.",
                count(*answers as u64)
            ));
            if !rarities.is_empty() {
                lines.push("It takes these rare cases for faults, so allow any that are meant:".into());
            }
            for rare in rarities.iter().take(MAX_RARITIES) {
                lines.push(format!(
                    "  {} {} ({} of {})",
                    rare.field,
                    rare.what,
                    count(rare.count as u64),
                    count(rare.total as u64)
                ));
            }
            if rarities.len() > MAX_RARITIES {
                lines.push(format!("  and {} more", count((rarities.len() - MAX_RARITIES) as u64)));
            }
        }
    }
    let option =
        if contract == Path::new("tamis.toml") { String::new() } else { format!(" -c {}", contract.display()) };
    lines.push(format!("This is a draft: read both files, then run `tamis audit LOG{option}`."));
    lines
}
