//! The draft for one task: its schema or its tools, from the requests or else from the answers.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, ensure};
use serde_json::Value;

use super::infer::{Inference, Rarity, is_common};
use super::{ParsedAnswer, contract, requested};
use crate::check::Kinds;
use crate::check::schema::Schemas;
use crate::json::{Arena, Node};
use crate::pipeline::Monitor;

pub struct Draft {
    /// For answers in text, or for tool calls if every turn must make one.
    pub schema: Option<Drafted>,
    /// For the tool calls of an agent, which may also answer in text.
    pub tools: Option<Drafted>,
    /// How many answers were looked at.
    pub sampled: usize,
    pub wrappers: Kinds,
    pub example_rule: Vec<(&'static str, String)>,
}

/// One schema or a list of tools, and where it comes from.
pub struct Drafted {
    pub value: Value,
    pub basis: Basis,
}

pub enum Basis {
    /// The requests of so many answers, some of which asked for `others`.
    Requests { answers: usize, others: usize },
    /// So many answers, of which a few did things that the schema leaves out, the most frequent first.
    Answers { answers: usize, rarities: Vec<Rarity> },
}

pub fn draft<'a>(answers: &[&ParsedAnswer<'a>], monitor: &dyn Monitor, arena: &'a Arena) -> anyhow::Result<Draft> {
    let (calls, texts): (Vec<_>, Vec<_>) = answers.iter().copied().partition(|answer| answer.example.tool.is_some());
    let count = |among: &[&ParsedAnswer<'_>], is: fn(&ParsedAnswer<'_>) -> bool| {
        among.iter().filter(|answer| is(answer)).count()
    };
    let is_offered = count(answers, |answer| answer.example.tools.is_some()) * 2 > answers.len();
    let is_forced = count(answers, |answer| answer.forces_call) * 2 > answers.len();
    let has_calls = is_common(calls.len(), answers.len()) || is_offered && !calls.is_empty();
    // Among calls, a few turns in text are faults, unless the requests left the model the choice.
    let has_texts = !is_forced && (is_common(texts.len(), answers.len()) || is_offered && !texts.is_empty());
    let has_json = count(&texts, |text| text.root.is_some() || text.example.format.is_some()) * 2 > texts.len();

    let drafted = |own, as_tools| requested_by(answers, as_tools, monitor).map_or_else(|| infer(own, arena), Ok);
    let (schema, tools) = match (has_calls, has_texts) {
        (false, _) => (Some(drafted(&texts, false)?), None),
        (true, false) => (Some(drafted(&calls, true)?), None),
        (true, true) => (has_json.then(|| drafted(&texts, false)).transpose()?, Some(drafted(&calls, true)?)),
    };
    let compiled = tools.iter().chain(&schema).map(|drafted| compile(&drafted.value));
    let compiled = compiled.collect::<anyhow::Result<Vec<_>>>().context("the drafted schema cannot be used")?;
    let wrappers = answers.iter().map(|answer| answer.wrappers).fold(Kinds::default(), Kinds::union);
    let wrappers = wrappers.partition(Kinds::TOLERABLE).0;
    Ok(Draft { schema, tools, sampled: answers.len(), wrappers, example_rule: contract::example_rule(&compiled[0]) })
}

fn requested_by(answers: &[&ParsedAnswer<'_>], as_tools: bool, monitor: &dyn Monitor) -> Option<Drafted> {
    let requests =
        answers.iter().filter_map(|it| if as_tools { &it.example.tools } else { &it.example.format }.as_deref());
    let unusable =
        |error| monitor.warn(&format!("the schema in the requests cannot be used, so one was inferred: {error:#}"));
    requested::requested(requests, as_tools).filter(|it| compile(&it.value).map_err(unusable).is_ok())
}

fn compile(schema: &Value) -> anyhow::Result<Schemas> {
    Schemas::parse(&format!("{schema:#}"), "the schema", Path::new("."), Kinds::default())
}

fn infer<'a>(parsed: &[&ParsedAnswer<'a>], arena: &'a Arena) -> anyhow::Result<Drafted> {
    let mut by_tool = BTreeMap::<Option<&str>, Vec<Node<'a>>>::new();
    for answer in parsed {
        answer.root.inspect(|&root| by_tool.entry(answer.example.tool.as_deref()).or_default().push(root));
    }
    let answers = by_tool.values().map(Vec::len).sum();
    ensure!(
        answers > 0,
        "no answer holds intact JSON and no request holds a schema, so there is nothing to draft from: \
         `tamis audit` shows what the answers are instead"
    );
    let from_columns = parsed.iter().any(|answer| answer.example.from_columns);
    let mut inference = Inference { arena, from_columns, rarities: Vec::new() };
    let (mut schema, mut tools) = (None, Vec::new());
    for (tool, roots) in &by_tool {
        match tool {
            None => schema = Some(inference.schema(roots, "$", 0)),
            // Some tools are rightly called far less often than others.
            Some(tool) if is_common(roots.len(), answers / 10) => {
                tools.push(requested::tool(tool, None, inference.schema(roots, &format!("{tool}: $"), 0)));
            }
            Some(tool) => inference.rare(tool, "is called".into(), roots.len(), answers),
        }
    }
    let mut rarities = inference.rarities;
    rarities.sort_by(|a, b| (b.count * a.total).cmp(&(a.count * b.total)));
    Ok(Drafted { value: schema.unwrap_or(tools.into()), basis: Basis::Answers { answers, rarities } })
}
