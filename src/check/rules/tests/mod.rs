mod language;
mod properties;
mod refusals;
mod tables;

use std::sync::Arc;

use super::{Bindings, Condition, Decision, Environment, LookupTable};
use crate::check::schema::Schemas;
use crate::check::{Detail, Kinds};
use crate::json::{self, Arena};

const RECORD: &str = r#"{"input": {"text": "Le  Règlement entre en vigueur lundi.", "ids": [4, 9]}, "score": NaN}"#;

/// What an expression is compiled against.
#[derive(Default)]
struct Setting {
    schema: serde_json::Value,
    tables: Vec<(String, Arc<LookupTable>)>,
}

impl Setting {
    fn with_schema(schema: serde_json::Value) -> Self {
        Setting { schema, tables: Vec::new() }
    }

    fn outcome(&self, source: &str, answer: &str) -> String {
        let outcome = self.worded(source, answer, Detail::Full);
        let verdict = |outcome: &str| outcome.split(':').next().map(str::to_owned);
        assert_eq!(verdict(&outcome), verdict(&self.worded(source, answer, Detail::Count)), "{source}");
        outcome
    }

    /// `holds`, `fails: REASON`, `undecided: REASON` or `refused: MESSAGE [MARKED] HINT`.
    fn worded(&self, source: &str, answer: &str, detail: Detail) -> String {
        let schema = if self.schema.is_null() { "true".into() } else { self.schema.to_string() };
        let schemas = Schemas::parse(&schema, "schema", ".".as_ref(), Kinds::default()).unwrap();
        let (_, schema) = schemas.iter().next().unwrap();
        let condition = match Condition::compile(source, &Environment { answer: schema.root(), tables: &self.tables }) {
            Ok(condition) => condition,
            Err(error) => {
                let hint = error.hint.map(|hint| format!(" {hint}")).unwrap_or_default();
                return format!("refused: {} [{}]{hint}", error.message, &source[error.span]);
            }
        };
        let arena = Arena::new();
        let answer = json::parse(answer, &arena).unwrap();
        let record = json::parse_lenient(RECORD, &arena).unwrap();
        let bindings = Bindings { answer, record, defaults: schema.defaults(answer, &arena), call: &[] };
        match condition.decide(&bindings, detail, &arena) {
            Decision::Holds => "holds".into(),
            Decision::Fails(reason) => format!("fails: {reason}"),
            Decision::Undecided(reason) => format!("undecided: {reason}"),
        }
    }

    /// Each line of `cases` is `EXPRESSION => OUTCOME`, or an expression alone that holds.
    #[track_caller]
    fn check(&self, answer: &str, cases: &str) {
        let wrong = cases.lines().map(str::trim).filter(|case| !case.is_empty()).filter_map(|case| {
            let (source, expected) = case.split_once(" => ").unwrap_or((case, "holds"));
            let outcome = self.outcome(source, answer);
            (outcome != expected).then(|| format!("{source} => {outcome}\n"))
        });
        let wrong: String = wrong.collect();
        assert!(wrong.is_empty(), "\n{wrong}");
    }
}

#[track_caller]
fn check(answer: &str, cases: &str) {
    Setting::default().check(answer, cases);
}
