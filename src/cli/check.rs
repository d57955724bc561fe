//! `tamis check`.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use anyhow::{Context, anyhow};

use super::Exit;
use super::options::ContractFlags;
use crate::analysis::words;
use crate::check::{self, Detail, Finding, Kind, Layer, Verdict};
use crate::contract::Route;
use crate::json::{self, Arena, Node};
use crate::record::{Answer, Finish, Reason};
use crate::rows::Row;
use crate::text;

/// Findings beyond these get a line each, and no excerpt.
const MOST_EXCERPTS: usize = 20;

/// Judge one answer, and show each fault in its text
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  tamis check answer.json -c order.toml
  echo '{"total": 1,}' | tamis check -c order.toml --feedback

Exit status: 0 accepted, 1 rejected, 2 trouble, or an audit would skip the answer."#)]
pub struct Args {
    /// The answer as the model wrote it [default: standard input]
    file: Option<PathBuf>,

    #[command(flatten)]
    contract: ContractFlags,

    /// Judge by this route of the contract [default: the one that --record matches]
    #[arg(long, value_name = "NAME")]
    route: Option<String>,

    /// Print a message for the model that lists every fault; nothing if the answer is accepted
    #[arg(long, conflicts_with = "format")]
    feedback: bool,

    /// What to print; json is a row as --verdicts writes it
    #[arg(long, value_enum, default_value_t)]
    format: VerdictFormat,

    /// The answer is the arguments of a call of this tool
    #[arg(long, value_name = "NAME")]
    tool: Option<String>,

    /// Why the model stopped; `length` tells a cut-off answer from a malformed one
    #[arg(long, value_name = "REASON", value_parser = FINISHES.map(Finish::name))]
    finish_reason: Option<String>,

    /// The answer's log record, as JSON, for routes, checks and --schema-at
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
}

const FINISHES: [Finish; 5] = [Finish::Stop, Finish::Tool, Finish::Length, Finish::Refusal, Finish::Filter];

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum VerdictFormat {
    #[default]
    #[value(alias = "table")]
    Text,
    Json,
}

pub fn run(args: Args) -> anyhow::Result<Exit> {
    let contract = args.contract.load()?;
    let route = match (args.route.as_deref(), &args.record) {
        (None, Some(_)) => None,
        (None, None) => {
            Some(contract.named_route(None).map_err(|it| anyhow!("{it} (with --route, or by a --record)"))?)
        }
        (name, _) => Some(contract.named_route(name)?),
    };
    let limit = contract.routes().iter().map(|route| route.max_response_bytes).max().unwrap_or_default();
    let (name, text) = match args.file.as_deref().filter(|&path| path != Path::new("-")) {
        Some(path) => {
            let text = File::open(path).and_then(|file| text::read_past(file, limit));
            (path.display().to_string(), text.with_context(|| format!("cannot read {}", path.display()))?)
        }
        None => ("-".into(), text::read_past(io::stdin().lock(), limit).context("cannot read standard input")?),
    };
    let arena = Arena::new();
    let record = args.record.as_deref().map_or(Ok(Node::NULL), |path| read_record(path, &arena))?;
    let finish = FINISHES.into_iter().find(|finish| Some(finish.name()) == args.finish_reason.as_deref());
    let answer = Answer { text: Some(&text), tool: args.tool.as_deref(), finish, ..Answer::default() };
    let judge = contract.route_answer(route, &answer, record, &arena).map_err(not_judged)?;
    let verdict = judge.judge(&answer, record, Detail::Full, &arena);

    match args.format {
        _ if args.feedback => {
            let feedback = check::feedback(&answer, &verdict);
            super::print(feedback.lines().map(|line| text::visible(line) + "\n").collect::<String>().as_bytes())?;
        }
        VerdictFormat::Json => {
            let mut row = Row { file: &name, line: 1, ..Row::judged(&answer, &verdict) };
            // Only the beginning of a longer answer was read.
            row.response = row.response.filter(|_| text.len() <= limit);
            let mut line = String::new();
            row.write_json(&mut line, &[]);
            super::print(line.as_bytes())?;
        }
        VerdictFormat::Text => {
            let findings = show(&verdict, if name == "-" { "<stdin>" } else { &name }, &text);
            super::print_styled((findings + &conclusion(&verdict, judge.route())).as_bytes())?;
        }
    }

    if verdict.layer == Some(Layer::Schema) && verdict.findings.iter().any(|finding| finding.error == Kind::NoToolCall)
    {
        super::note("the contract is a list of tools; if this is a call's arguments, name the tool with --tool");
    }
    let lacks_record = args.record.is_none() && judge.route().reads_record();
    if lacks_record && verdict.findings.iter().any(|finding| finding.undecided) {
        super::note("the contract reads `record`; give one with --record");
    }
    Ok(if verdict.layer.is_some() { Exit::Failed } else { Exit::Done })
}

fn not_judged(reason: Reason) -> anyhow::Error {
    match reason {
        Reason::NoRoute => anyhow!("the record matches no route; name one with --route"),
        Reason::Prose => anyhow!("the contract judges only tool calls; name this one's tool with --tool"),
        Reason::NoSchema => anyhow!("no schema was found; give a --record that holds one"),
        _ => anyhow!("the answer was not judged: an audit skips {reason}"),
    }
}

fn read_record<'a>(path: &Path, arena: &'a Arena) -> anyhow::Result<Node<'a>> {
    let text = arena.alloc_str(&text::read_file(path)?);
    json::parse_lenient(text, arena).map_err(|fault| {
        let (line, _) = text::position(text, fault.at);
        anyhow!("{}:{line}: --record takes a file with one JSON value in it", path.display())
    })
}

/// Each finding, with a caret under its place.
fn show(verdict: &Verdict<'_>, name: &str, text: &str) -> String {
    let (name, text) = (text::visible(name), harmless(text));
    let mut shown = String::new();
    for (index, finding) in verdict.findings.iter().enumerate() {
        let mut group =
            Group::with_title(Level::ERROR.primary_title(title(finding)).id(text::visible(finding.error.name())));
        if let Some(span) = finding.span.clone().filter(|_| index < MOST_EXCERPTS) {
            group = group.element(Snippet::source(&text).path(&*name).annotation(AnnotationKind::Primary.span(span)));
        }
        shown += &Renderer::styled().term_width(100).render(&[group]);
        shown += if index < MOST_EXCERPTS || index + 1 == verdict.findings.len() { "\n\n" } else { "\n" };
    }
    shown
}

fn title(finding: &Finding<'_>) -> String {
    let message = text::visible(finding.message);
    if finding.path == "$" { message.into() } else { format!("{}: {message}", text::visible(finding.path)) }
}

/// `text` with a stand-in of the same length for each character that could steer a terminal.
/// The renderer shows the ASCII ones itself.
fn harmless(text: &str) -> String {
    let steers = |c: char| !c.is_ascii() && text::visible(c.encode_utf8(&mut [0; 4])).len() != c.len_utf8();
    let stand_in = |c: char| if c.len_utf8() == 2 { '¤' } else { '\u{fffd}' };
    text.chars().map(|c| if steers(c) { stand_in(c) } else { c }).collect()
}

fn conclusion(verdict: &Verdict<'_>, route: &Route) -> String {
    let layers = &route.layers()[..];
    let names = |layers: &[Layer]| layers.iter().map(|layer| layer.name()).collect::<Vec<_>>().join(", ");
    let mut parts = Vec::new();
    match verdict.layer {
        None => {
            parts.push(format!("accepted: passed {}", names(layers)));
            if layers == [Layer::Syntax] {
                parts.push("only syntax was checked".into());
            } else if !layers.contains(&Layer::Facts) {
                parts.push("facts not checked".into());
            }
        }
        Some(layer) => {
            let findings = words::counted(verdict.findings.len() as u64, "finding");
            parts.push(format!("rejected at {}: {findings}", layer.name()));
            let later = &layers[layers.partition_point(|&other| other <= layer)..];
            if !verdict.accepted_without.is_empty() {
                let wrappers = verdict.accepted_without.to_string().replace(' ', "");
                parts.push(format!("it would pass with --tolerate {wrappers}"));
            } else if !later.is_empty() {
                parts.push(format!("not reached: {}", names(later)));
            }
        }
    }
    if !verdict.tolerated.is_empty() {
        parts.push(format!("tolerated: {}", verdict.tolerated));
    }
    parts.extend(route.name().map(|name| format!("route: {}", text::visible(name))));
    parts.join("; ") + "\n"
}
