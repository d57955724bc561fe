//! Agreement with the application.

use serde_json::json;

use crate::workdir::{Workdir, jsonl, parse_jsonl, repository};

/// `generate.py`, beside the answers, holds the models and asked Pydantic for each verdict.
#[test]
fn the_manuals_recipe_gives_the_verdicts_of_lax_pydantic_models() {
    let (log, contract) = (repository("tests/data/parity/answers.jsonl"), repository("tests/data/parity/tamis.toml"));
    let answers = parse_jsonl(&std::fs::read_to_string(&log).unwrap());
    let rows = Workdir::new().verdicts(&[&log, "-c", &contract]);
    assert_eq!(rows.len(), answers.len());
    for (answer, row) in answers.iter().zip(rows) {
        assert_eq!(answer["valid"], row["outcome"] == "accepted", "{row}");
    }
}

#[test]
fn rules_see_the_value_that_was_meant_and_rows_keep_the_text() {
    let dir = Workdir::new();
    dir.write(
        "tamis.toml",
        "schema = 'label.json'
         tolerate = ['quoted_scalar', 'enum_case', 'extra_field']
         rule = [{ name = 'meant', check = \"self == {'label': 'bug', 'priority': 2}\" }]",
    );
    let answer = r#"{"label": "BUG", "priority": "2", "why": "it crashed"}"#;
    dir.write("log.jsonl", jsonl([json!({"response": answer})]));
    let rows = dir.verdicts(&["log.jsonl"]);
    assert_eq!((&rows[0]["outcome"], &rows[0]["response"]), (&json!("accepted"), &json!(answer)));
    let said = dir.pipe(&["check"], answer.as_bytes()).stdout;
    assert!(said.contains("tolerated: extra_field, quoted_scalar, enum_case"), "{said}");
}
