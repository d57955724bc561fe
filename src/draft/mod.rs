//! Drafts a contract from the answers in a log.

mod contract;
mod infer;
mod requested;
mod sample;
mod summary;

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, bail, ensure};
use serde_json::{Value, json};

use self::infer::{Inference, Rarity, is_common};
use self::sample::{Example, Sample};
use crate::check::schema::Schemas;
use crate::check::syntax::{self, Parsed};
use crate::check::{Kind, Kinds};
use crate::contract::Contract;
use crate::input::Identity;
use crate::json::{Arena, Node};
use crate::pipeline::{self, Scan};
use crate::record::Answer;
use crate::staged::{self, Staged};
use crate::tally::Tracking;

struct Draft {
    /// One schema, or a list of tools.
    schema: Value,
    basis: Basis,
    /// How many answers were looked at.
    sampled: usize,
    wrappers: Kinds,
    example_rule: Vec<(&'static str, String)>,
}

/// Where a drafted schema comes from.
enum Basis {
    /// The requests of so many answers, some of which asked for `others`.
    Requests { answers: usize, others: usize },
    /// So many answers, of which a few did things that the schema leaves out, the most frequent first.
    Answers { answers: usize, rarities: Vec<Rarity> },
}

/// Writes a contract to `output` and its schema beside it, and says what it did. Replaces no file.
pub fn run(scan: &Scan, output: &Path) -> anyhow::Result<String> {
    ensure!(output.extension().is_some_and(|it| it == "toml"), "a contract is a TOML file: end its name in .toml");
    let schema_path = output.with_extension("schema.json");
    let schema_name =
        schema_path.file_name().and_then(|name| name.to_str()).context("the file's name must be UTF-8")?;
    refuse_to_replace(&[output, &schema_path])?;
    let (mut contract_file, mut schema_file) = (Staged::create(output)?, Staged::create(&schema_path)?);

    let draft = draft(scan)?;
    writeln!(schema_file, "{:#}", draft.schema)?;
    contract_file.write_all(draft.contract(schema_name, scan.locations()).as_bytes())?;
    refuse_to_replace(&[output, &schema_path])?;
    staged::commit([schema_file, contract_file])?;
    Ok(summary::summary(&draft, output, &schema_path))
}

fn refuse_to_replace(paths: &[&Path]) -> anyhow::Result<()> {
    match paths.iter().find(|path| path.symlink_metadata().is_ok()) {
        Some(path) => bail!("{} already exists: move it away, or name another contract with -o", path.display()),
        None => Ok(()),
    }
}

fn draft(scan: &Scan) -> anyhow::Result<Draft> {
    let scanned = scan.visit(Sample::default, None)?;
    scanned.inputs.iter().try_for_each(Identity::ensure_whole)?;
    let sample = scanned.visitors.into_iter().fold(Sample::default(), Sample::merge);
    sample.damage.sentence().inspect(|sentence| scan.monitor.warn(sentence));
    let sample = sample.into_examples();
    if sample.is_empty() {
        // An audit knows how to say why, and what to try.
        pipeline::audit(scan, &Contract::syntax_only(&[])?, Tracking::default(), None)?;
        bail!("no response is small enough to draft from");
    }
    let as_tools = sample.iter().filter(|example| example.tool.is_some()).count() * 2 > sample.len();
    let examples: Vec<&Example> = sample.iter().filter(|example| example.tool.is_some() == as_tools).collect();

    let (arena, mut wrappers) = (Arena::new(), Kinds::default());
    let mut by_tool = BTreeMap::<Option<&str>, Vec<Node<'_>>>::new();
    for example in &examples {
        let root = match syntax::read(&Answer { text: Some(&example.text), ..Answer::default() }, usize::MAX, &arena) {
            Parsed::Sound(root) => root,
            Parsed::Wrapped(root, around) => {
                around
                    .kinds()
                    .iter()
                    .filter(|&kind| kind != Kind::MultipleValues)
                    .for_each(|kind| wrappers.insert(kind));
                root
            }
            Parsed::Broken(_) => continue,
        };
        by_tool.entry(example.tool.as_deref()).or_default().push(root);
    }

    let compile =
        |schema: &Value| Schemas::parse(&format!("{schema:#}"), "the schema", Path::new("."), Kinds::default());
    let unusable = |error| {
        scan.monitor.warn(&format!("the schema in the requests cannot be used, so one was inferred: {error:#}"));
    };
    let requested =
        requested::requested(&examples, as_tools).filter(|it| compile(&it.schema).map_err(unusable).is_ok());
    let (schema, basis) = match requested {
        Some(requested) => (requested.schema, Basis::Requests { answers: requested.answers, others: requested.others }),
        None => infer(&by_tool, examples.iter().any(|example| example.from_columns), &arena)?,
    };
    let example_rule = contract::example_rule(&compile(&schema).context("the drafted schema cannot be used")?);
    Ok(Draft { schema, basis, sampled: sample.len(), wrappers, example_rule })
}

fn infer<'a>(
    by_tool: &BTreeMap<Option<&str>, Vec<Node<'a>>>,
    from_columns: bool,
    arena: &'a Arena,
) -> anyhow::Result<(Value, Basis)> {
    let answers = by_tool.values().map(Vec::len).sum();
    ensure!(
        answers > 0,
        "no answer holds intact JSON and no request holds a schema, so there is nothing to draft from: \
         `tamis audit` shows what the answers are instead"
    );
    let mut inference = Inference { arena, from_columns, rarities: Vec::new() };
    let mut schema = json!([]);
    for (tool, roots) in by_tool {
        match (tool, &mut schema) {
            // Some tools are rightly called far less often than others.
            (Some(tool), Value::Array(tools)) if is_common(roots.len(), answers / 10) => {
                tools.push(requested::tool(tool, None, inference.schema(roots, &format!("{tool}: $"), 0)));
            }
            (Some(tool), _) => {
                let (field, what) = ((*tool).to_owned(), "is called".to_owned());
                inference.rarities.push(Rarity { field, what, count: roots.len(), total: answers });
            }
            (None, schema) => *schema = inference.schema(roots, "$", 0),
        }
    }
    let mut rarities = inference.rarities;
    rarities.sort_by(|a, b| (b.count * a.total).cmp(&(a.count * b.total)));
    Ok((schema, Basis::Answers { answers, rarities }))
}
