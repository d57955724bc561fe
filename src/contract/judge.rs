//! Takes one answer through the layers, and stops at the first that objects.

use std::ops::Range;

use super::{Check, Contract};
use crate::check::rules::{Decision, Subject};
use crate::check::schema::{self, Schema};
use crate::check::syntax::{self, Diagnosis, Reading};
use crate::check::{Cause, Detail, Finding, Kind, Layer, Verdict};
use crate::json::{Arena, Node};
use crate::record::Answer;

/// An answer and all that it is judged with.
#[derive(Clone, Copy)]
struct Case<'c, 'a> {
    contract: &'a Contract,
    schema: Option<&'a Schema>,
    answer: &'c Answer<'a>,
    record: Node<'a>,
    detail: Detail,
    arena: &'a Arena,
}

impl Contract {
    pub fn judge<'a>(&'a self, answer: &Answer<'a>, record: Node<'a>, detail: Detail, arena: &'a Arena) -> Verdict<'a> {
        self.judge_read(answer, &self.read(answer, arena), record, detail, arena)
    }

    /// The rest of [`Contract::judge`], after [`Contract::read`].
    pub fn judge_read<'a>(
        &'a self,
        answer: &Answer<'a>,
        reading: &Reading<'a>,
        record: Node<'a>,
        detail: Detail,
        arena: &'a Arena,
    ) -> Verdict<'a> {
        let schema = match self.schemas.as_ref().map(|schemas| schemas.select(answer, detail, arena)).transpose() {
            Ok(schema) => Ok(schema),
            // A call so broken that the provider kept no name for it is still a call.
            Err(_) if answer.malformed && answer.tool.is_none() => Ok(None),
            Err(finding) if answer.tool.is_none() => return rejected(Layer::Schema, *finding),
            Err(unknown_tool) => Err(unknown_tool),
        };
        let case = Case { contract: self, schema: *schema.as_ref().unwrap_or(&None), answer, record, detail, arena };
        let judge_value = |case: &Case<'_, 'a>, root| match &schema {
            Ok(_) => case.judge_value(root),
            Err(unknown_tool) => rejected(Layer::Schema, Finding::clone(unknown_tool)),
        };
        match *reading {
            Reading::Sound(root) => judge_value(&case, root),
            Reading::Broken(ref diagnosis) => case.reject_syntax(diagnosis),
            Reading::Wrapped(root, ref wrappers) => {
                let (tolerated, refused) = wrappers.kinds().partition(self.tolerated);
                let mut verdict = match wrappers.diagnosis(self.tolerated) {
                    None => judge_value(&case, root),
                    Some(diagnosis) => {
                        let mut verdict = case.reject_syntax(&diagnosis);
                        let can_unwrap = !refused.contains(Kind::MultipleValues);
                        if can_unwrap && judge_value(&Case { detail: Detail::Count, ..case }, root).layer.is_none() {
                            verdict.accepted_without = refused;
                        }
                        verdict
                    }
                };
                verdict.tolerated = verdict.tolerated.union(tolerated);
                verdict
            }
        }
    }

    /// Where the JSON is in an answer that has intact JSON.
    pub fn json_span<'a>(&self, answer: &Answer<'a>, arena: &'a Arena) -> Option<Range<usize>> {
        match self.read(answer, arena) {
            Reading::Sound(root) | Reading::Wrapped(root, _) => span_of(root, answer.text?),
            Reading::Broken(_) => None,
        }
    }

    /// Parses an answer, and looks into it if that fails.
    #[inline]
    pub fn read<'a>(&self, answer: &Answer<'a>, arena: &'a Arena) -> Reading<'a> {
        let reading = syntax::read(answer, self.max_response_bytes, arena);
        if self.wants_object { reading.for_object(answer) } else { reading }
    }
}

impl<'a> Case<'_, 'a> {
    /// The layers after syntax.
    fn judge_value(&self, mut root: Node<'a>) -> Verdict<'a> {
        let mut verdict = Verdict::default();
        if let Some(schema) = self.schema {
            let checked = schema.check(root, self.answer, self.detail, self.arena);
            verdict.tolerated = checked.tolerated;
            if !checked.findings.is_empty() {
                return Verdict { layer: Some(Layer::Schema), findings: checked.findings, ..verdict };
            }
            root = checked.root;
        } else if self.answer.malformed && self.contract.schemas.is_some() {
            return self.reject_syntax(&Diagnosis::malformed());
        }
        for check in &self.contract.checks {
            if verdict.layer.is_some_and(|failed| failed != check.layer) {
                break;
            }
            if check.tool.as_deref().is_some_and(|tool| Some(tool) != self.answer.tool) {
                continue;
            }
            match check.condition.decide(Subject { answer: root, record: self.record }, self.detail, self.arena) {
                Decision::Holds => continue,
                Decision::Fails(reason) => verdict.findings.push(self.finding(check, root, reason, false)),
                Decision::Undecided(reason) => verdict.findings.push(self.finding(check, root, reason, true)),
            }
            verdict.layer = Some(check.layer);
        }
        // The layers go first because they say more than the provider does.
        if self.answer.malformed && verdict.layer.is_none() {
            return self.reject_syntax(&Diagnosis::malformed());
        }
        verdict
    }

    #[inline(never)]
    fn finding(&self, check: &'a Check, root: Node<'a>, reason: &str, undecided: bool) -> Finding<'a> {
        let field = check.field.name();
        let mut finding =
            Finding { error: Cause::Check(&check.name), field, path: field, undecided, ..Finding::default() };
        if self.detail != Detail::Count {
            finding.message = self.arena.alloc_str(&check.explain(reason, undecided));
            finding.span = check.field.find(root).and_then(|value| span_of(value, self.answer.text?));
        }
        finding
    }

    #[inline(never)]
    fn reject_syntax(&self, diagnosis: &Diagnosis<'a>) -> Verdict<'a> {
        let mut finding = match diagnosis.path.as_slice() {
            [] => Finding { field: "$", path: "$", ..Finding::default() },
            steps => schema::locate(self.schema, steps, self.detail, self.arena),
        };
        finding.error = Cause::Kind(diagnosis.kind);
        if self.detail != Detail::Count {
            finding.message =
                self.arena.alloc_str(&diagnosis.message(self.answer.text.unwrap_or_default(), self.detail));
            finding.span = diagnosis.span.clone();
        }
        rejected(Layer::Syntax, finding)
    }
}

impl Check {
    fn explain(&self, reason: &str, undecided: bool) -> String {
        let expression = || self.expression.lines().map(str::trim).collect::<Vec<_>>().join(" ").trim().to_owned();
        let claim = match &self.message {
            _ if undecided => format!("could not evaluate `{}`", expression()),
            Some(message) => message.clone(),
            None => format!("expected `{}`", expression()),
        };
        if reason.is_empty() { claim } else { format!("{claim} ({reason})") }
    }
}

fn rejected(layer: Layer, finding: Finding<'_>) -> Verdict<'_> {
    Verdict { layer: Some(layer), findings: vec![finding], ..Verdict::default() }
}

/// Where `value` stands in `text`, quotes included, if it was parsed from there.
fn span_of(value: Node<'_>, text: &str) -> Option<Range<usize>> {
    let quote = usize::from(value.is_string());
    let start = value.source().as_ptr().addr().checked_sub(text.as_ptr().addr() + quote)?;
    let end = start + value.source().len() + 2 * quote;
    (end <= text.len()).then_some(start..end)
}
