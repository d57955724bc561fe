//! Takes one answer through the layers, and stops at the first that objects.

use std::ops::Range;
use std::sync::Arc;

use super::Route;
use super::route::CompiledCheck;
use crate::check::rules::{Bindings, Decision};
use crate::check::schema::{self, CallSchemas, Schema, Schemas};
use crate::check::syntax::{self, Diagnosis, Parsed};
use crate::check::{Cause, Detail, Finding, Kind, Layer, Verdict, span_in, validator};
use crate::json::{self, Arena, Node};
use crate::record::{Answer, Finish};

/// Judges the answers of one call.
#[derive(Clone)]
pub struct Judge<'a> {
    pub(super) route: &'a Route,
    /// The schemas that the call's record brought.
    pub(super) logged: Option<Arc<CallSchemas>>,
}

/// The value of an answer that is strict JSON, or else its diagnosis, which is large.
type Reading<'a> = Result<Node<'a>, Box<Parsed<'a>>>;

/// An answer and all that it is judged with.
#[derive(Clone, Copy)]
struct Case<'c, 'a> {
    route: &'a Route,
    expected: &'c CallSchemas,
    schema: Option<&'c Schema>,
    answer: &'c Answer<'a>,
    record: Node<'a>,
    detail: Detail,
    arena: &'a Arena,
}

impl<'a> Judge<'a> {
    #[inline]
    pub(super) fn new(route: &'a Route) -> Self {
        Judge { route, logged: None }
    }

    pub fn route(&self) -> &'a Route {
        self.route
    }

    #[inline]
    fn expected(&self) -> &CallSchemas {
        self.logged.as_deref().unwrap_or(&self.route.expected)
    }

    /// Whether `answer` is an agent's turn in text, which no schema speaks of.
    pub(super) fn is_prose(&self, answer: &Answer<'a>, arena: &'a Arena) -> bool {
        let CallSchemas { schema: None, tools: Some(tools), .. } = self.expected() else { return false };
        answer.tool.is_none() && !is_failed_turn(answer) && leaked_call(tools, answer, arena).is_none()
    }

    pub fn judge(&self, answer: &Answer<'a>, record: Node<'a>, detail: Detail, arena: &'a Arena) -> Verdict<'a> {
        let mut verdict = Verdict::default();
        self.judge_read(answer, &self.read(answer, arena), record, detail, arena, &mut verdict);
        verdict
    }

    /// The rest of [`Judge::judge`], after [`Judge::read`]. `verdict` comes as an acceptance, and mostly stays one.
    #[inline(always)]
    pub fn judge_read(
        &self,
        answer: &Answer<'a>,
        reading: &Reading<'a>,
        record: Node<'a>,
        detail: Detail,
        arena: &'a Arena,
        verdict: &mut Verdict<'a>,
    ) {
        let (route, expected) = (self.route, self.expected());
        let schema = match expected.of(answer).map(|schemas| schemas.select(answer, detail, arena)).transpose() {
            Ok(schema) => Ok(schema.flatten()),
            // A call so broken that the provider kept no name for it is still a call.
            Err(_) if answer.malformed && answer.tool.is_none() => Ok(None),
            Err(wrong_tool) => Err(wrong_tool),
        };
        let case = Case { route, expected, schema: *schema.as_ref().unwrap_or(&None), answer, record, detail, arena };
        match (reading, schema.err()) {
            (&Ok(root), None) if answer.tool.is_some() || expected.tools.is_none() => case.judge_value(root, verdict),
            (&Ok(root), wrong_tool) => *verdict = case.judge_parsed(&Parsed::Sound(root), wrong_tool.as_deref()),
            (Err(parsed), wrong_tool) => *verdict = case.judge_parsed(parsed, wrong_tool.as_deref()),
        }
    }

    /// Where the JSON is in an answer that has intact JSON.
    pub fn json_span(&self, answer: &Answer<'a>, arena: &'a Arena) -> Option<Range<usize>> {
        match self.read(answer, arena).map_err(|parsed| *parsed) {
            Ok(root) | Err(Parsed::Sound(root) | Parsed::Wrapped(root, _)) => span_of(root, answer.text?),
            Err(Parsed::Broken(_)) => None,
        }
    }

    /// Parses an answer, and looks into it if that fails.
    #[inline(always)]
    pub fn read(&self, answer: &Answer<'a>, arena: &'a Arena) -> Reading<'a> {
        match syntax::read(answer, self.route.max_response_bytes, arena) {
            Parsed::Sound(root) => Ok(root),
            other => Err(Box::new(self.reread(other, answer, arena))),
        }
    }

    /// What the schema changes in the reading of a text that is not strict JSON.
    #[inline(never)]
    fn reread(&self, parsed: Parsed<'a>, answer: &Answer<'a>, arena: &'a Arena) -> Parsed<'a> {
        let Some(schemas) = self.expected().of(answer) else { return parsed };
        if matches!(&parsed, Parsed::Broken(diagnosis) if diagnosis.kind == Kind::Empty)
            && schemas
                .iter()
                .any(|(tool, schema)| tool.is_some() && tool == answer.tool && schema.is_for_no_arguments())
            && let Ok(no_arguments) = json::parse("{}", arena)
        {
            return Parsed::Sound(no_arguments);
        }
        if schemas.wants_object() { parsed.for_object(answer) } else { parsed }
    }
}

/// Whether a turn with no tool call went wrong, whatever it was meant to be.
fn is_failed_turn(answer: &Answer<'_>) -> bool {
    answer.malformed
        || answer.app_error.is_some()
        || matches!(answer.finish, Some(Finish::Length | Finish::Refusal | Finish::Filter))
        || answer.text.is_none_or(|text| text.trim().is_empty())
}

fn leaked_call(tools: &Schemas, answer: &Answer<'_>, arena: &Arena) -> Option<Diagnosis<'static>> {
    syntax::leaked_call(answer.text?, &|name| tools.iter().any(|(tool, _)| tool == Some(name)), arena)
}

impl<'a> Case<'_, 'a> {
    /// All the layers. There is a `wrong_tool` if the answer has no schema among those that are expected.
    #[inline(never)]
    fn judge_parsed(&self, parsed: &Parsed<'a>, wrong_tool: Option<&Finding<'a>>) -> Verdict<'a> {
        let judge_value = |case: &Self, root| match wrong_tool {
            None => case.verdict_on(root),
            Some(wrong_tool) => rejected(Layer::Schema, wrong_tool.clone()),
        };
        if self.answer.tool.is_none()
            && (self.expected.tools.is_some() || wrong_tool.is_some())
            && let Some(verdict) = self.reject_turn(parsed, wrong_tool)
        {
            return verdict;
        }
        match *parsed {
            Parsed::Sound(root) => judge_value(self, root),
            Parsed::Broken(ref diagnosis) => self.reject_syntax(diagnosis),
            Parsed::Wrapped(root, ref wrappers) => {
                let (tolerated, refused) = wrappers.kinds().partition(self.route.tolerated);
                let mut verdict = match wrappers.diagnosis(self.route.tolerated) {
                    None => judge_value(self, root),
                    Some(diagnosis) => {
                        let mut verdict = self.reject_syntax(&diagnosis);
                        let can_unwrap = !refused.contains(Kind::MultipleValues);
                        if can_unwrap && judge_value(&Case { detail: Detail::Count, ..*self }, root).layer.is_none() {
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

    /// The verdict on a turn in text where tools are expected, if it is the lack of a call that matters.
    #[inline(never)]
    fn reject_turn(&self, parsed: &Parsed<'a>, no_call: Option<&Finding<'a>>) -> Option<Verdict<'a>> {
        let (answer, CallSchemas { schema, tools, .. }) = (self.answer, self.expected);
        let is_final_answer = match *parsed {
            Parsed::Sound(root) => self.schema.is_some() && self.verdict_on(root).layer != Some(Layer::Schema),
            _ => false,
        };
        if !is_final_answer
            && answer.finish != Some(Finish::Length)
            && let Some(diagnosis) = leaked_call(tools.as_ref().or(schema.as_ref())?, answer, self.arena)
        {
            return Some(self.reject_syntax(&diagnosis));
        }
        // A list of tools under `schema` demands a call, whatever the text is.
        let is_demanded = tools.is_none() && answer.app_error.is_none() && answer.reasoning.is_none();
        no_call.filter(|_| is_demanded).map(|finding| rejected(Layer::Schema, finding.clone()))
    }

    fn verdict_on(&self, root: Node<'a>) -> Verdict<'a> {
        let mut verdict = Verdict::default();
        self.judge_value(root, &mut verdict);
        verdict
    }

    /// The layers after syntax.
    fn judge_value(&self, mut root: Node<'a>, verdict: &mut Verdict<'a>) {
        if let Some((_, validator)) = &self.route.validator {
            let text = self.answer.text.unwrap_or_default();
            let json = span_of(root, text).map_or(root.source(), |span| &text[span]);
            *verdict = validator::judge(&**validator, self.schema, (root, json), self.answer, self.detail, self.arena);
            if verdict.layer.is_some() {
                return;
            }
        } else if let Some(schema) = self.schema {
            let checked = schema.check(root, self.answer, self.detail, self.arena);
            (verdict.tolerated, verdict.ambiguous_null) = (checked.tolerated, checked.ambiguous_null);
            if !checked.findings.is_empty() {
                (verdict.layer, verdict.findings) = (Some(Layer::Schema), checked.findings);
                return;
            }
            root = checked.root;
        } else if self.answer.malformed && self.expected.of(self.answer).is_some() {
            *verdict = self.reject_syntax(&Diagnosis::malformed());
            return;
        }
        let (mut bindings, mut has_defaults) = (Bindings::new(root, self.record), false);
        for check in &self.route.checks {
            if verdict.layer.is_some_and(|failed| failed != check.layer) {
                break;
            }
            if !self.is_subject_to(check) {
                continue;
            }
            let mut decision = check.condition.decide(&bindings, self.detail, self.arena);
            // A default can only settle what was undecided, so defaults are not sought until then.
            if let (Decision::Undecided(_), Some(schema), false) = (&decision, self.schema, has_defaults) {
                (bindings.defaults, has_defaults) = (schema.defaults(root, self.arena), true);
                decision = check.condition.decide(&bindings, self.detail, self.arena);
            }
            match decision {
                Decision::Holds => continue,
                Decision::Fails(reason) => verdict.findings.push(self.finding(check, root, reason, false)),
                Decision::Undecided(reason) => verdict.findings.push(self.finding(check, root, reason, true)),
            }
            verdict.layer = Some(check.layer);
        }
        // The layers go first because they say more than the provider does.
        if self.answer.malformed && verdict.layer.is_none() {
            *verdict = self.reject_syntax(&Diagnosis::malformed());
        }
    }

    #[inline]
    fn is_subject_to(&self, check: &CompiledCheck) -> bool {
        match (&check.tool, &self.route.expected) {
            (Some(tool), _) => Some(tool.as_str()) == self.answer.tool,
            (None, CallSchemas { schema: Some(_), tools: Some(_), .. }) => self.answer.tool.is_none(),
            (None, _) => true,
        }
    }

    #[inline(never)]
    fn finding(&self, check: &'a CompiledCheck, root: Node<'a>, reason: &str, undecided: bool) -> Finding<'a> {
        let field = check.field.as_str();
        let mut finding =
            Finding { error: Cause::Check(&check.name), field, path: field, undecided, ..Finding::default() };
        if self.detail != Detail::Count {
            finding.message = self.arena.alloc_str(&check.explain(reason, undecided));
            finding.span = check.marked.find(root, self.arena).and_then(|value| span_of(value, self.answer.text?));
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
        rejected(diagnosis.layer, finding)
    }
}

impl CompiledCheck {
    fn explain(&self, reason: &str, undecided: bool) -> String {
        let expression =
            || self.condition.source().lines().map(str::trim).collect::<Vec<_>>().join(" ").trim().to_owned();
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

fn span_of(value: Node<'_>, text: &str) -> Option<Range<usize>> {
    span_in(text, value.source(), value.is_string())
}
