//! An application's own validator, which has the last word on an answer whose syntax is sound.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::schema::{self, Schema};
use super::{Cause, Detail, Finding, Layer, Verdict};
use crate::json::{Arena, Node, Step};
use crate::record::{Answer, Origin};

/// The name of the finding for a validator that failed to give a verdict.
const CRASHED: &str = "validator_crashed";

pub trait Validator: Send + Sync {
    /// What is wrong with an answer's JSON; nothing if it is accepted. An `Err` is the validator's own failure.
    fn validate(&self, json: &str) -> Result<Vec<Objection>, String>;

    /// Runs `work`, which validates a few answers, under whatever lock is costly to take for each.
    fn batch(&self, work: &mut dyn FnMut()) {
        work();
    }
}

/// One error of a [`Validator`].
pub struct Objection {
    pub name: String,
    /// Keys and positions. A step that the answer does not have, such as the name of a union's branch, is passed over.
    pub path: Vec<String>,
    pub message: String,
    /// It comes from the application's own code, and not from a type or a constraint that a schema could hold.
    pub is_rule: bool,
}

/// The verdict of `validator` on `root`, whose text is `json`. The schema only names the causes of a rejection.
pub fn judge<'a>(
    validator: &dyn Validator,
    schema: Option<&Schema>,
    (root, json): (Node<'a>, &str),
    answer: &Answer<'a>,
    detail: Detail,
    arena: &'a Arena,
) -> Verdict<'a> {
    let check = || schema.map(|schema| schema.check(root, answer, detail, arena));
    // Only the schema can tell which nulls of a Parquet struct stand for absent keys.
    let columns = if answer.origin == Origin::Columns { check() } else { None };
    let without_absent_keys = columns.as_ref().map(|checked| checked.root.to_string());
    let outcome = catch_unwind(AssertUnwindSafe(|| validator.validate(without_absent_keys.as_deref().unwrap_or(json))));
    let outcome = outcome.unwrap_or_else(|_| Err("the validator panicked".into()));
    let crashed = outcome.is_err();
    let objections = outcome
        .unwrap_or_else(|message| vec![Objection { name: CRASHED.into(), path: Vec::new(), message, is_rule: true }]);
    if objections.is_empty() {
        return Verdict { ambiguous_null: columns.is_some_and(|checked| checked.ambiguous_null), ..Verdict::default() };
    }

    let finding = |objection| Finding { undecided: crashed, ..finding(objection, schema, root, detail, arena) };
    let findings: Vec<_> = objections.iter().map(finding).collect();
    // The schema may also fault a field that the validator converts and accepts, which is then no cause.
    let mut refused: Vec<_> =
        findings.iter().zip(&objections).filter(|(_, it)| !it.is_rule).map(|(it, _)| it.field).collect();
    refused.sort_unstable();
    refused.dedup();
    let mut causes =
        if refused.is_empty() { None } else { columns.or_else(check) }.map_or(Vec::new(), |it| it.findings);
    causes.retain(|cause| refused.iter().any(|field| is_within(field, cause.field) || is_within(cause.field, field)));
    let (layer, findings) = if causes.is_empty() { (Layer::Rules, findings) } else { (Layer::Schema, causes) };
    Verdict { layer: Some(layer), findings, ..Verdict::default() }
}

fn finding<'a>(
    objection: &Objection,
    schema: Option<&Schema>,
    root: Node<'a>,
    detail: Detail,
    arena: &'a Arena,
) -> Finding<'a> {
    let (mut steps, mut value) = (Vec::new(), root);
    for (position, step) in objection.path.iter().enumerate() {
        let element = step.parse().ok().and_then(|index| Some((Step::Index(index), value.elements().nth(index)?)));
        match element.or_else(|| Some((Step::Key(step), value.get(step)?))) {
            Some((step, inner)) => {
                steps.push(step);
                value = inner;
            }
            None if position + 1 == objection.path.len() && value.is_object() => steps.push(Step::Key(step)),
            None => {}
        }
    }
    let message = match detail {
        Detail::Full => arena.alloc_str(&objection.message),
        // Its words may quote the answer.
        Detail::Count | Detail::NoText => "the application's validator refuses it",
    };
    let error = Cause::Check(arena.alloc_str(&objection.name));
    Finding { error, message, ..schema::locate(schema, &steps, detail, arena) }
}

fn is_within(field: &str, outer: &str) -> bool {
    field.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::Kinds;
    use crate::check::schema::Schemas;
    use crate::json;

    /// Takes any `n`, and objects to each word in the answer that it knows.
    struct Lax;

    impl Validator for Lax {
        fn validate(&self, json: &str) -> Result<Vec<Objection>, String> {
            assert!(!json.contains("panic"));
            let known = [
                ("odd", "value_error", "pay/Card/0/code", true),
                ("soon", "int_parsing", "days", false),
                ("ftp", "url", "url", false),
            ];
            let objections =
                known.into_iter().filter(|(word, ..)| json.contains(word)).map(|(word, name, path, is_rule)| {
                    Objection {
                        name: name.into(),
                        path: path.split('/').map(Into::into).collect(),
                        message: word.into(),
                        is_rule,
                    }
                });
            Ok(objections.collect())
        }
    }

    #[test]
    fn the_validator_decides_and_the_schema_names_what_it_can() {
        let schema = r#"{"properties": {"n": {"type": "integer"}, "days": {"type": "integer"}, "url": {},
            "pay": {"items": {"properties": {"code": {}}}}}}"#;
        let schemas = Schemas::parse(schema, "schema", ".".as_ref(), Kinds::default()).unwrap();
        let schema = schemas.iter().next().map(|(_, schema)| schema);
        for (text, expected) in [
            (r#"{"n": "1"}"#, ""),
            (r#"{"n": "1", "days": "soon"}"#, "schema wrong_type $.days;"),
            (r#"{"n": "1", "pay": [{"code": "odd"}]}"#, "rules value_error $.pay[*].code;"),
            (r#"{"n": "1", "url": "ftp"}"#, "rules url $.url;"),
            (r#""panic""#, "rules validator_crashed $;"),
        ] {
            let (arena, answer) = (Arena::new(), Answer { text: Some(text), ..Answer::default() });
            let root = json::parse(text, &arena).unwrap();
            let verdict = judge(&Lax, schema, (root, text), &answer, Detail::NoText, &arena);
            let line =
                |it: &Finding<'_>| format!("{} {} {};", verdict.layer.unwrap().name(), it.error.name(), it.field);
            assert_eq!(verdict.findings.iter().map(line).collect::<String>(), expected);
            assert!(verdict.findings.iter().all(|finding| !finding.message.contains("odd")));
        }
    }
}
