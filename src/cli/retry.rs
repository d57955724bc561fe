//! `tamis retry`.

use std::path::{Path, PathBuf};

use anyhow::{bail, ensure};

use super::Exit;
use super::options::{ContractOptions, LogOptions};
use crate::analysis::words::{count, counted};
use crate::pipeline::{Inputs, Scan};
use crate::record::Locations;
use crate::retry::{self, Obstacle, Plan, Requests, Unasked};
use crate::staged::{self, Staged};
use crate::{input, text};

/// Write batch requests that ask again for the rejected responses
///
/// Each is the original request, then the rejected answer, then what is wrong with it. They are
/// written for OpenAI's Batch API or Anthropic's Message Batches; tamis itself calls no model.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  tamis retry day.jsonl -c order.toml -o retry-1.jsonl
  tamis retry results-1.jsonl --requests retry-1.jsonl -c order.toml -o retry-2.jsonl
  tamis audit day.jsonl results-1.jsonl results-2.jsonl -c order.toml")]
pub struct Args {
    /// JSONL or Parquet: a file, a folder, a glob, s3://bucket/prefix, or - for standard input
    #[arg(required = true, value_name = "LOG")]
    logs: Vec<PathBuf>,

    #[command(flatten)]
    contract: ContractOptions,

    /// The JSONL file of requests to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,

    /// The batch input file that the logs are the results of, joined by custom_id; repeatable
    #[arg(long, value_name = "FILE")]
    requests: Vec<PathBuf>,

    /// Give up on a request after this many attempts, the first included
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..=99))]
    max_attempts: u32,

    /// Also copy this parameter, which OpenAI's or Anthropic's API lacks and your server takes; repeatable
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    allow_parameter: Vec<String>,

    /// Write one file for each batch that the provider takes: FILE.1.jsonl, FILE.2.jsonl and so on
    #[arg(long)]
    split: bool,

    #[command(flatten)]
    reading: LogOptions,
}

pub fn run(args: Args) -> anyhow::Result<Exit> {
    let contract = args.contract.load()?;
    let scan = args.reading.resolve().scan(&args.logs, Some(&contract))?;
    let sent = (!args.requests.is_empty()).then(|| input::discover(&args.requests, &[])).transpose()?;
    let sent = sent.map(|found| Scan::new(found.sources, Locations::default()));
    let inputs = Inputs { scans: [&scan].into_iter().chain(&sent).collect(), files: contract.files() };
    inputs.protect(&[&args.output])?;
    let mut whole = Staged::create(&args.output)?;

    let requests = sent.as_ref().map_or_else(Requests::none, Requests::load)?;
    let plan = retry::plan(&scan, &contract, &requests, args.max_attempts, &args.allow_parameter)?;
    ensure_useful(&plan)?;
    let written = if args.split {
        write_parts(&plan, &args.output, &inputs)?
    } else {
        ensure!(
            plan.batches.iter().all(|batch| batch.provider() == plan.batches[0].provider()),
            "the logs hold calls to both OpenAI and Anthropic; add --split to write a file for each"
        );
        plan.write(None, &mut whole)?;
        staged::commit([whole])?;
        vec![wrote(plan.requests(), &args.output, plan.batches.first().filter(|_| plan.batches.len() == 1))]
    };

    super::print(summary(&plan, &written, args.max_attempts).as_bytes())?;
    plan.damage.sentence().into_iter().for_each(super::warn);
    if !plan.dropped.is_empty() {
        let names: Vec<_> = plan.dropped.iter().map(|path| text::head(path, 60)).collect();
        super::warn(format_args!(
            "left out of the requests, as credentials or as no part of the batch API: {}\n\
             --allow-parameter NAME copies a parameter that your server needs",
            text::visible(&names.join(", "))
        ));
    }
    if !args.split && plan.batches.len() > 1 {
        super::warn(format_args!(
            "{} takes these requests as {} batches, for their models, endpoints or size; \
             --split writes a file for each",
            plan.batches[0].provider(),
            plan.batches.len()
        ));
    }
    if plan.unasked.iter().any(|unasked| unasked.obstacle == Obstacle::NoRequest) {
        super::warn(
            "some answers have no request: log its body, with the model, in a `request` field, \
             or name a batch's input file with --requests",
        );
    }
    Ok(Exit::Done)
}

fn ensure_useful(plan: &Plan) -> anyhow::Result<()> {
    if plan.requests() > 0 {
        return Ok(());
    }
    ensure!(
        plan.counts.responses > 0 || !plan.unasked.is_empty(),
        "no response found in the logs; `tamis audit` on them says why"
    );
    for Unasked { obstacle, source } in &plan.unasked {
        if let Obstacle::Layout(layout) = obstacle {
            bail!(
                "{}:{} is in the {layout} layout, and retry writes requests only for OpenAI's and Anthropic's\n\
                 `tamis audit --rejected FILE` lists the answers to ask for again, and `tamis check --feedback` words \
                 what to say",
                source.file,
                source.line
            );
        }
    }
    Ok(())
}

fn write_parts(plan: &Plan, output: &Path, inputs: &Inputs<'_>) -> anyhow::Result<Vec<String>> {
    let paths: Vec<_> =
        (1..=plan.batches.len()).map(|number| output.with_extension(format!("{number}.jsonl"))).collect();
    inputs.protect(&paths.iter().map(PathBuf::as_path).collect::<Vec<_>>())?;
    let mut files = Vec::new();
    for (batch, path) in paths.iter().enumerate() {
        let mut file = Staged::create(path)?;
        plan.write(Some(batch), &mut file)?;
        files.push(file);
    }
    staged::commit(files)?;
    Ok(plan.batches.iter().zip(&paths).map(|(batch, path)| wrote(batch.requests, path, Some(batch))).collect())
}

fn wrote(requests: u64, path: &Path, batch: Option<&retry::Batch>) -> String {
    let destination = batch.map(|batch| format!(" ({})", batch.describe())).unwrap_or_default();
    format!("{} written to {}{destination}", counted(requests, "request"), path.display())
}

/// The list comes first, so that the counts stay on the screen however long it is.
fn summary(plan: &Plan, written: &[String], max_attempts: u32) -> String {
    let mut lines: Vec<String> = plan.unasked.iter().map(listed).collect();
    lines.extend((!lines.is_empty()).then(String::new));
    let counts = &plan.counts;
    lines.push(format!("{} of {} rejected", count(counts.rejected), counted(counts.responses, "response")));
    lines.extend_from_slice(written);
    let unasked = |is: fn(Obstacle) -> bool| plan.unasked.iter().filter(|it| is(it.obstacle)).count() as u64;
    let given_up = format!("given up after {}", counted(max_attempts.into(), "attempt"));
    for (number, what) in [
        (counts.lengthened, "of them with a higher token limit"),
        (counts.resent, "of them sent again after a provider error"),
        (counts.superseded, "already retried in these logs"),
        (unasked(|it| it == Obstacle::GivenUp), &given_up),
        (unasked(|it| it == Obstacle::NoRequest), "with no request to repeat"),
        (unasked(|it| matches!(it, Obstacle::Layout(_))), "in a layout that retry does not write"),
        (counts.unjudged, "with no answer to judge: unreadable, provider errors or no output"),
    ] {
        lines.extend((number > 0).then(|| format!("{} {what}", count(number))));
    }
    lines.iter().fold(String::new(), |text, line| text + &text::visible(line) + "\n")
}

fn listed(Unasked { obstacle, source }: &Unasked) -> String {
    let why = match obstacle {
        Obstacle::GivenUp => "given up".into(),
        Obstacle::NoRequest => "no request".into(),
        Obstacle::Layout(layout) => format!("{layout} layout"),
    };
    let id = source.id.as_ref().map(|id| format!("  {id}")).unwrap_or_default();
    format!("{why}: {}:{}{id}  {}", source.file, source.line, source.error)
}
