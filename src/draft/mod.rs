//! Drafts a contract from the answers in a log.

mod contract;
mod infer;
mod labels;
mod requested;
mod sample;
mod schemas;
mod split;
mod summary;

use std::collections::{BTreeSet, HashMap};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};

use self::infer::is_common;
use self::sample::{AnswerSample, SampledAnswer};
use self::schemas::Draft;
use self::split::{Shape, Split};
use crate::check::{Kinds, schema, syntax};
use crate::contract::Contract;
use crate::input::Identity;
use crate::json::{Arena, Node};
use crate::pipeline::{self, Scan};
use crate::record::Answer;
use crate::staged::{self, Staged};
use crate::tally::Tracking;

/// An answer of the sample, and the JSON in it.
struct ParsedAnswer<'a> {
    example: &'a SampledAnswer,
    root: Option<Node<'a>>,
    wrappers: Kinds,
    forces_call: bool,
    shape: Shape<'a>,
}

/// The draft for one of several tasks.
struct TaskDraft {
    name: String,
    when: Option<String>,
    draft: Draft,
}

/// Writes a contract to `output` and its schemas beside it, and says what it did. Replaces no file.
pub fn run(scan: &Scan, output: &Path) -> anyhow::Result<String> {
    ensure!(output.extension().is_some_and(|it| it == "toml"), "a contract is a TOML file: end its name in .toml");
    let stem = output.file_stem().and_then(|stem| stem.to_str()).context("the file's name must be UTF-8")?;
    refuse_to_replace(output)?;
    // Fail now if the folder cannot be written to.
    Staged::create(output)?;

    let (examples, arena) = (sample(scan)?, Arena::new());
    let answers = parse(&examples, &arena);
    let log_table = contract::log_table(scan.locations());
    let (files, lines) = match split::find(&answers) {
        Some(split) => {
            let routes = routes(&split, &answers, scan, &arena)?;
            (contract::routed_files(stem, &routes, &log_table), summary::routes(&split, &routes))
        }
        None => {
            let draft = schemas::draft(&answers.iter().collect::<Vec<_>>(), &*scan.monitor, &arena)?;
            let is_union = draft.schema.as_ref().is_some_and(|schema| schema.value["anyOf"].is_array());
            if !is_union && split::is_mixed(&answers) {
                scan.monitor.warn(summary::MIXED);
            }
            (draft.files(stem, &log_table), summary::task(&draft))
        }
    };
    let files: Vec<_> = files.into_iter().map(|(name, text)| (output.with_file_name(name), text)).collect();
    write(&files)?;
    Ok(summary::whole(&files.into_iter().map(|(path, _)| path).collect::<Vec<_>>(), lines))
}

fn sample(scan: &Scan) -> anyhow::Result<Vec<SampledAnswer>> {
    let scanned = scan.visit(AnswerSample::default, None)?;
    scanned.inputs.iter().try_for_each(Identity::ensure_whole)?;
    let sample = scanned.visitors.into_iter().fold(AnswerSample::default(), AnswerSample::merge);
    sample.damage.sentence().inspect(|sentence| scan.monitor.warn(sentence));
    let examples = sample.into_examples();
    if examples.is_empty() {
        // An audit of these logs fails with an error that says why no answer was found, and what to try.
        pipeline::audit(scan, &Contract::syntax_only(Kinds::default()), Tracking::default(), None, None)?;
        bail!("no response is small enough to draft from");
    }
    Ok(examples)
}

fn parse<'a>(examples: &'a [SampledAnswer], arena: &'a Arena) -> Vec<ParsedAnswer<'a>> {
    let mut formats = HashMap::new();
    let parse = |example: &'a SampledAnswer| {
        let answer = Answer { text: Some(&example.text), ..Answer::default() };
        let (root, wrappers) = match syntax::read(&answer, usize::MAX, arena) {
            syntax::Parsed::Sound(root) => (Some(root), Kinds::default()),
            syntax::Parsed::Wrapped(root, around) => (Some(root), around.kinds()),
            syntax::Parsed::Broken(_) => (None, Kinds::default()),
        };
        let request = (example.format.as_deref(), example.tools.as_deref());
        let (format, forces_call) = *formats.entry(request).or_insert_with(|| {
            let tools = serde_json::from_str(request.1.unwrap_or_default()).unwrap_or_default();
            (requested::hash(request.0, request.1), schema::forces_call(&tools))
        });
        let keys = if example.tool.is_some() { ["a tool call"].into() } else { root.map(keys).unwrap_or_default() };
        ParsedAnswer { example, root, wrappers, forces_call, shape: Shape { format, keys } }
    };
    examples.iter().map(parse).collect()
}

/// The keys that tell one kind of answer from another: a list's are its items', and a lone key may be a wrapper.
fn keys(value: Node<'_>) -> BTreeSet<&str> {
    let only = value.members().next().filter(|_| value.len() == 1).map(|(_, inner)| inner);
    match value.elements().next().or(only.filter(|inner| inner.is_object())) {
        Some(inner) => keys(inner),
        None if value.is_object() => value.members().map(|(key, _)| key).collect(),
        None => ["a scalar"].into(),
    }
}

fn routes<'a>(
    split: &Split<'a>,
    answers: &[ParsedAnswer<'a>],
    scan: &Scan,
    arena: &'a Arena,
) -> anyhow::Result<Vec<TaskDraft>> {
    let mut routes = Vec::<TaskDraft>::new();
    for values in &split.tasks {
        let own: Vec<_> = answers.iter().filter(|answer| values.contains(&answer.example.label(split.field))).collect();
        let when = contract::when(split.field, values);
        let name = contract::route_name(values[0], |name| routes.iter().any(|route| route.name == name));
        let draft = schemas::draft(&own, &*scan.monitor, arena).with_context(|| format!("in the task `{name}`"))?;
        routes.push(TaskDraft { name, when, draft });
    }
    routes.sort_by_key(|route| route.when.is_none());
    Ok(routes)
}

fn write(files: &[(PathBuf, String)]) -> anyhow::Result<()> {
    let mut staged = Vec::new();
    for (path, text) in files {
        refuse_to_replace(path)?;
        let mut file = Staged::create(path)?;
        file.write_all(text.as_bytes())?;
        staged.push(file);
    }
    // The contract comes last, so that it never names a file that is not there.
    staged::commit(staged.into_iter().rev())
}

fn refuse_to_replace(path: &Path) -> anyhow::Result<()> {
    let is_free = path.symlink_metadata().is_err();
    ensure!(is_free, "{} already exists: move it away, or name another contract with -o", path.display());
    Ok(())
}
