//! Each answer gets its verdict, its root cause and its fields, from `audit` and from `check` alike.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::retry::transcript;
use crate::workdir::{BAD, GOOD, Workdir, jsonl, parse_jsonl, repository};

fn named(row: &Value) -> BTreeSet<(&str, &str)> {
    let findings = row["findings"].as_array().unwrap().iter();
    findings.map(|finding| (finding["error"].as_str().unwrap(), finding["field"].as_str().unwrap())).collect()
}

/// Asserts that `check` says of a row's response what `audit` said.
#[track_caller]
fn assert_check_agrees(dir: &Workdir, contract: &str, row: &Value) {
    let args =
        ["check", "-c", contract, "--format", "json", "--finish-reason", row["finish"].as_str().unwrap_or("stop")];
    let run = dir.pipe(&args, row["response"].as_str().unwrap().as_bytes());
    let checked: Value = serde_json::from_str(&run.stdout).unwrap();
    for key in ["outcome", "layer", "findings", "response"] {
        assert_eq!(checked[key], row[key], "{row}");
    }
    assert_eq!(run.status, i32::from(row["outcome"] == "rejected"));
}

#[test]
fn every_case_gets_its_cause_from_audit_and_from_check() {
    let mut by_schema = BTreeMap::<_, Vec<_>>::new();
    for line in include_str!("../data/causes.jsonl").lines() {
        // As text, or a bound beyond 64 bits would be rounded.
        let members: BTreeMap<&str, &RawValue> = serde_json::from_str(line).unwrap();
        by_schema.entry(members["schema"].get()).or_default().push(serde_json::from_str::<Value>(line).unwrap());
    }
    let dir = Workdir::new();
    for (schema, cases) in by_schema {
        dir.write("schema.json", schema);
        let record = |case: &Value| json!({"response": case["response"], "finish_reason": case["finish_reason"]});
        dir.write("log.jsonl", jsonl(cases.iter().map(record)));
        let rows = dir.verdicts(&["log.jsonl", "-c", "schema.json"]);
        assert_eq!(rows.len(), cases.len());
        for (case, row) in cases.iter().zip(&rows) {
            let fields = case["fields"].as_array().unwrap().iter();
            let expected = fields.map(|field| (case["error"].as_str().unwrap(), field.as_str().unwrap())).collect();
            assert_eq!((&row["layer"], named(row)), (&case["layer"], expected), "{}", case["name"]);
            assert_check_agrees(&dir, "schema.json", row);
        }
    }
}

#[test]
fn the_reference_orders_fail_at_their_layers() {
    let (dir, log) = (Workdir::new(), repository("sample-data/reference/orders.jsonl"));
    let cases = parse_jsonl(&std::fs::read_to_string(&log).unwrap());
    for (name, invented) in [("commande", Value::Null), ("commande-with-catalog", json!("facts"))] {
        let contract = repository(&format!("sample-data/reference/{name}.toml"));
        let rows = dir.verdicts(&[&log, "-c", &contract]);
        assert_eq!(rows.len(), 11);
        for (case, row) in cases.iter().zip(&rows) {
            let layer = if case["id"] == "invented-article" { &invented } else { &case["expected"]["layer"] };
            assert_eq!(&row["layer"], layer, "{}", case["id"]);
            assert_check_agrees(&dir, &contract, row);
        }
    }
}

#[test]
fn the_syntax_failures_of_a_real_model_all_have_a_cause() {
    let report = Workdir::new().report(&["audit", &repository("sample-data/orders.jsonl")]);
    let mut counts = BTreeMap::new();
    for failure in report["failures"].as_array().unwrap() {
        *counts.entry(failure["error"].as_str().unwrap()).or_insert(0) += failure["responses"].as_u64().unwrap();
    }
    let expected = json!({
        "code_fence": 3, "duplicate_key": 11, "multiple_values": 12, "no_json": 2, "python_literal": 1, "repetition": 2,
        "surrounding_text": 4, "trailing_comma": 4, "truncated": 58, "unbalanced_brackets": 16,
    });
    assert_eq!(json!(counts), expected);
}

#[test]
fn wrapped_json_is_rejected_counted_as_recoverable_and_accepted_on_request() {
    let dir = Workdir::new();
    let answers = [
        GOOD.to_owned(),
        format!("```json\n{GOOD}\n```"),
        format!("```json\n{BAD}\n```"),
        format!("Here:\n```\n{GOOD}\n```"),
        format!("<think>{BAD}</think>{GOOD}<|im_end|>"),
        format!("{GOOD}\n{GOOD}"),
        format!("<think>{GOOD}</think>"),
        GOOD.replace('1', "1.0"),
    ];
    dir.write("log.jsonl", jsonl(answers.map(|answer| json!({"response": answer}))));
    for (tolerate, accepted, recoverable) in [
        ("missing_timezone", 1, 3),
        ("code_fence", 2, 2),
        ("surrounding_text", 1, 3),
        ("code_fence,surrounding_text", 3, 1),
        ("reasoning_leak", 1, 3),
        ("code_fence,surrounding_text,reasoning_leak,special_token,float_for_integer", 5, 0),
    ] {
        let report = dir.report(&["audit", "log.jsonl", "-c", "label.json", "--tolerate", tolerate]);
        assert_eq!(
            (&report["accepted"], &report["accepted_if_unwrapped"]),
            (&json!(accepted), &json!(recoverable)),
            "{tolerate}"
        );
    }
    let rows = dir.verdicts(&["log.jsonl", "-c", "label.json", "--tolerate", "code_fence"]);
    assert_eq!(named(&rows[2]), [("out_of_range", "$.priority")].into());
    assert_eq!(named(&rows[3]), [("surrounding_text", "$")].into());
}

#[test]
fn a_list_in_passing_is_prose_when_an_object_is_wanted() {
    let dir = Workdir::new();
    let answers = ["A bug, of priority 1 on the scale [1, 3].", "label: bug\ntags: [\"a\", \"b\"]", "Answer: [1, 3]"];
    dir.write("log.jsonl", jsonl(answers.map(|answer| json!({"response": answer}))));
    let errors =
        |args: &[&str]| dir.verdicts(args).iter().map(|row| row["findings"][0]["error"].clone()).collect::<Vec<_>>();
    assert_eq!(errors(&["log.jsonl", "-c", "label.json"]), ["no_json", "no_json", "surrounding_text"]);
    assert_eq!(errors(&["log.jsonl"]), ["surrounding_text"; 3]);
}

#[test]
fn a_call_that_the_provider_found_malformed_is_never_accepted() {
    let dir = Workdir::new();
    let failed = |text: &str| json!({"error": {"message": "no", "code": "tool_use_failed", "failed_generation": text}});
    dir.write("log.jsonl", jsonl([GOOD, BAD, "{'label': 1}"].map(failed)));
    let rows = dir.verdicts(&["log.jsonl", "-c", "label.json"]);
    let errors: Vec<_> = rows.iter().map(|row| &row["findings"][0]["error"]).collect();
    assert_eq!(errors, ["invalid_json", "out_of_range", "python_literal"]);
}

#[test]
fn a_syntax_finding_has_no_text_of_the_answer_on_request() {
    let dir = Workdir::new();
    let answers = [r#"{"canary": 1, "canary": 2}"#, r#"{"canary": canary}"#, "canary {}", r#"{"label": "a "canary""}"#];
    dir.write("log.jsonl", jsonl(answers.map(|answer| json!({"response": answer}))));
    let leaks = |options: &[&str]| {
        let rows = dir.verdicts(&[&["log.jsonl", "-c", "label.json"], options].concat());
        rows.iter().filter(|row| row["findings"].to_string().contains("canary")).count()
    };
    assert_eq!((leaks(&[]), leaks(&["--no-text"])), (4, 0));
}

#[test]
fn what_explain_prints() {
    let commands = [
        "explain",
        "explain code_fence",
        "explain Tool-Markup",
        "explain undecided",
        "explain truncate",
        "explain sum",
    ];
    insta::assert_snapshot!(transcript(&Workdir::new(), &commands));
}
