//! Drafts a contract from the answers in a log.

mod contract;
mod infer;
mod requested;
mod sample;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, ensure};
use serde_json::{Value, json};

pub use self::infer::Rarity;
use self::infer::{Inference, is_common};
use self::sample::{Example, Sample};
use crate::check::schema::Schemas;
use crate::check::syntax::{self, Reading};
use crate::check::{Kind, Kinds};
use crate::input::Identity;
use crate::json::{Arena, Node};
use crate::pipeline::{Damage, Scan};
use crate::record::Answer;

pub struct Draft {
    /// One schema, or a list of tools.
    pub schema: Value,
    pub basis: Basis,
    /// How many answers were looked at.
    pub sampled: usize,
    pub damage: Damage,
    /// Why the schema in the requests was not taken, if they have one.
    pub unusable_request: Option<anyhow::Error>,
    wrappers: Kinds,
    example_rule: Vec<(&'static str, String)>,
}

/// Where a drafted schema comes from.
pub enum Basis {
    /// The requests of so many answers, some of which asked for `others`.
    Requests { answers: usize, others: usize },
    /// So many answers, of which a few did things that the schema leaves out, the most frequent first.
    Answers { answers: usize, rarities: Vec<Rarity> },
}

/// `None` if the logs hold no answer.
pub fn draft(scan: &Scan) -> anyhow::Result<Option<Draft>> {
    let scanned = scan.visit(Sample::default, None)?;
    scanned.inputs.iter().try_for_each(Identity::ensure_whole)?;
    let sample = scanned.visitors.into_iter().fold(Sample::default(), Sample::merge);
    let (damage, sample) = (sample.damage.clone(), sample.into_examples());
    if sample.is_empty() {
        return Ok(None);
    }
    let as_tools = sample.iter().filter(|example| example.tool.is_some()).count() * 2 > sample.len();
    let examples: Vec<&Example> = sample.iter().filter(|example| example.tool.is_some() == as_tools).collect();

    let (arena, mut wrappers) = (Arena::new(), Kinds::default());
    let mut by_tool = BTreeMap::<Option<&str>, Vec<Node<'_>>>::new();
    for example in &examples {
        let root = match syntax::read(&Answer { text: Some(&example.text), ..Answer::default() }, usize::MAX, &arena) {
            Reading::Sound(root) => root,
            Reading::Wrapped(root, around) => {
                around
                    .kinds()
                    .iter()
                    .filter(|&kind| kind != Kind::MultipleValues)
                    .for_each(|kind| wrappers.insert(kind));
                root
            }
            Reading::Broken(_) => continue,
        };
        by_tool.entry(example.tool.as_deref()).or_default().push(root);
    }

    let compile =
        |schema: &Value| Schemas::parse(&format!("{schema:#}"), "the schema", Path::new("."), Kinds::default());
    let mut unusable_request = None;
    let requested = requested::requested(&examples, as_tools)
        .filter(|requested| compile(&requested.schema).map_err(|error| unusable_request = Some(error)).is_ok());
    let (schema, basis) = match requested {
        Some(requested) => (requested.schema, Basis::Requests { answers: requested.answers, others: requested.others }),
        None => infer(&by_tool, examples.iter().any(|example| example.from_columns), &arena)?,
    };
    let example_rule = contract::example_rule(&compile(&schema).context("the drafted schema cannot be used")?);
    Ok(Some(Draft { schema, basis, sampled: sample.len(), damage, unusable_request, wrappers, example_rule }))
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
