//! What a rate leaves out can never help a gate.

use serde_json::{Value, json};

use crate::workdir::{BAD, GOOD, Workdir, jsonl};

/// Answers to the inputs from 0 on, of which the first fail.
fn side(version: &str, failures: usize, responses: usize) -> Vec<Value> {
    let answer = |input| if input < failures { BAD } else { GOOD };
    (0..responses).map(|input| json!({"v": version, "s": "a", "input": input, "response": answer(input)})).collect()
}

fn errors(version: &str, inputs: std::ops::Range<usize>, status: u16) -> Vec<Value> {
    inputs.map(|input| json!({"v": version, "s": "a", "input": input, "error": "canary", "status": status})).collect()
}

fn with(field: &str, value: Value, mut records: Vec<Value>) -> Vec<Value> {
    records.iter_mut().for_each(|record| record[field] = value.clone());
    records
}

fn choices(answers: &[&str]) -> Value {
    json!({"choices": answers.iter().map(|text| json!({"message": {"content": text}})).collect::<Vec<_>>()})
}

fn log(parts: &[Vec<Value>]) -> Workdir {
    let dir = Workdir::new();
    dir.write("log.jsonl", jsonl(parts.concat()));
    dir
}

/// The exit status, and the reason of the worst gate.
fn gate(dir: &Workdir, args: &[&[&str]]) -> (i32, String) {
    let run = dir.run(&[&args.concat()[..], &["--format", "json"]].concat());
    let report: Value = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{run:?}"));
    (run.status, report["gate"]["reason"].as_str().unwrap().into())
}

const COMPARE: &[&str] = &["compare", "log.jsonl", "-c", "label.json", "--by", "v"];
const AUDIT: &[&str] = &["audit", "log.jsonl", "-c", "label.json"];
const MARGIN: &[&str] = &["--margin", "1%"];
const ALLOW: &[&str] = &["--allow-provider-errors"];
const PAIR: &[&str] = &["--pair", "input"];
const STRATIFY: &[&str] = &["--stratify", "s"];
const DESIGNS: [&[&str]; 3] = [&[], PAIR, STRATIFY];

#[track_caller]
fn assert_inconclusive((status, reason): (i32, String), why: &str) {
    assert!(status == 3 && reason.contains(why), "{status}: {reason}");
}

#[test]
fn the_provider_errors_of_a_candidate_are_its_failures() {
    let dir = log(&[side("v1", 100, 1000), side("v2", 0, 200), errors("v2", 200..1000, 400)]);
    for design in DESIGNS {
        assert_inconclusive(gate(&dir, &[COMPARE, MARGIN, design]), "800 provider errors");
    }
    assert_eq!(gate(&dir, &[COMPARE, MARGIN, ALLOW]).0, 0);
    let report = dir.report(COMPARE);
    let summary = report["comparisons"][0]["summary"].as_str().unwrap();
    assert!(summary.contains("But v2 has no answer to judge for 80.0% of its calls, against 0.0% for v1"), "{summary}");
    assert_eq!(report["set_aside"][0]["reason"], "HTTP 400, request error");
    assert!(!report.to_string().contains("canary"));
}

#[test]
fn errors_of_the_baseline_offset_only_their_own_kind_and_share() {
    let old = [side("v1", 100, 1000), errors("v1", 1000..1300, 429)].concat();
    for design in DESIGNS {
        let status = |new: &[Vec<Value>]| gate(&log(&[old.clone(), new.concat()]), &[COMPARE, MARGIN, design]).0;
        assert_eq!(status(&[side("v2", 20, 1300)[..1000].to_vec(), errors("v2", 1000..1300, 429)]), 0, "{design:?}");
        assert_eq!(status(&[side("v2", 20, 1000), errors("v2", 1000..1300, 400)]), 3, "{design:?}");
        assert_eq!(status(&[side("v2", 0, 300), errors("v2", 300..600, 429)]), 3, "{design:?}");
    }
}

#[test]
fn paired_sides_may_be_throttled_on_different_inputs() {
    let old = [side("v1", 30, 900), errors("v1", 900..1000, 429)].concat();
    let new = [side("v2", 0, 1000)[100..].to_vec(), errors("v2", 0..100, 429), side("v2", 0, 30)].concat();
    assert_eq!(gate(&log(&[old, new]), &[COMPARE, MARGIN, PAIR]).0, 0);
}

#[test]
fn what_a_design_cannot_match_counts_against_the_candidate() {
    let (old, new, failing) = (side("v1", 100, 1000), side("v2", 0, 1000), side("v2", 900, 900));
    let elsewhere = |records| with("s", "b".into(), records);
    let cases = [
        (PAIR, vec![old.clone(), side("v2", 0, 100)], "900 inputs that it never answered"),
        (PAIR, vec![old[..300].to_vec(), side("v2", 0, 300), failing[300..].to_vec()], "600 rejected responses"),
        (PAIR, vec![old.clone(), new.clone(), with("input", Value::Null, failing.clone())], "900 rejected responses"),
        (STRATIFY, vec![old.clone(), new.clone(), elsewhere(failing.clone())], "900 rejected responses"),
        (STRATIFY, vec![old.clone(), new.clone(), elsewhere(old.clone())], "1,000 responses in strata"),
    ];
    for (design, parts, why) in cases {
        assert_inconclusive(gate(&log(&parts), &[COMPARE, MARGIN, design]), why);
    }
    let unnamed = log(&[old.clone(), new, with("v", Value::Null, failing)]);
    for design in DESIGNS {
        assert_inconclusive(gate(&unnamed, &[COMPARE, MARGIN, design]), "900 rejected responses");
    }
    assert_eq!(gate(&log(&[old, side("v2", 0, 998)]), &[COMPARE, MARGIN, PAIR]).0, 0);
}

#[test]
fn errors_count_in_the_stratum_where_they_fall() {
    let rare = |records| with("s", "b".into(), records);
    let old = [side("v1", 0, 10), rare(side("v1", 100, 1000))].concat();
    let new = [side("v2", 0, 5000), rare(side("v2", 0, 100)), rare(errors("v2", 0..40, 500))].concat();
    assert_inconclusive(gate(&log(&[old, new]), &[COMPARE, MARGIN, STRATIFY]), "40 provider errors");
}

#[test]
fn a_time_window_cannot_hide_calls_that_have_no_time() {
    let timed = with("timestamp", 1_800_000_000.into(), [side("v1", 10, 1000), side("v2", 0, 1000)].concat());
    let (dir, since) = (log(&[timed, errors("v2", 0..900, 400)]), &["--since", "2027-01-01"]);
    assert_inconclusive(gate(&dir, &[AUDIT, since, &["--min-acceptance", "99%"]]), "900 records with no time");
    assert_inconclusive(gate(&dir, &[COMPARE, since, MARGIN]), "900 records that could not be judged");
    assert_eq!(gate(&dir, &[COMPARE, since, NO_REGRESSION]).0, 3);
}

#[test]
fn a_few_flawless_units_never_pass() {
    let dir = log(&vec![[side("v1", 0, 3), side("v2", 0, 3)].concat(); 200]);
    assert_eq!(gate(&dir, &[COMPARE, MARGIN, PAIR]).0, 3);
    let calls = ["v1", "v2"].map(|version| with("response", choices(&[GOOD; 200]), side(version, 0, 3)));
    for design in DESIGNS {
        assert_eq!(gate(&log(&calls), &[COMPARE, MARGIN, design]).0, 3);
    }
    assert_eq!(gate(&log(&[side("v1", 100, 5000), side("v2", 0, 4)]), &[COMPARE, MARGIN, STRATIFY]).0, 3);
}

#[test]
fn a_failed_call_counts_as_all_the_responses_that_it_would_have_held() {
    let dir = log(&[with("response", choices(&[GOOD; 8]), side("v1", 0, 95)), errors("v1", 0..5, 503)]);
    assert_inconclusive(
        gate(&dir, &[AUDIT, &["--min-acceptance", "99%"]]),
        "5 provider errors as rejected gives 95.0%",
    );
    assert_eq!(gate(&dir, &[AUDIT, &["--min-acceptance", "95%"]]).0, 0);
    assert_eq!(gate(&dir, &[AUDIT, ALLOW, &["--min-acceptance", "99%"]]).0, 0);

    dir.stdout(&[AUDIT, &["-o", "saved.json"]].concat());
    assert_eq!(gate(&dir, &[&["merge", "saved.json", "--min-acceptance", "99%"]]).0, 3);
}

#[test]
fn no_gate_passes_where_no_check_could_fail() {
    let parsed = with("response", json!({"label": "bug", "priority": 1}), side("v2", 0, 1000));
    let dir = log(std::slice::from_ref(&parsed));
    assert_inconclusive(
        gate(&dir, &[&["audit", "log.jsonl", "--min-acceptance", "0.5"]]),
        "no check could have failed",
    );
    assert_eq!(gate(&dir, &[AUDIT, &["--min-acceptance", "0.5"]]).0, 0);
    let dir = log(&[side("v1", 0, 1000), parsed]);
    assert_inconclusive(gate(&dir, &[&["compare", "log.jsonl", "--by", "v"], MARGIN]), "no check could have failed");
}

/// A contract with a route for each of these values of `field`, all under one schema, and the first with a gate.
fn write_routes(dir: &Workdir, field: &str, values: &[&str]) {
    let route = |(index, value)| {
        let gate = if index == 0 { "min_acceptance = 0.9" } else { "" };
        format!(
            "[[route]]\nname = '{value}'\nwhen = \"record.{field} == '{value}'\"\ncontract = 'label.json'\n{gate}\n"
        )
    };
    dir.write("routes.toml", values.iter().enumerate().map(route).collect::<String>());
}

#[test]
fn a_route_is_gated_alone_and_again_in_a_sum() {
    let status = |parts: &[Vec<Value>]| {
        let dir = log(parts);
        write_routes(&dir, "v", &["a", "b"]);
        let audited = gate(&dir, &[&["audit", "log.jsonl", "-c", "routes.toml", "-o", "saved.json"]]);
        assert_eq!(gate(&dir, &[&["merge", "saved.json"]]), audited);
        audited
    };
    assert_eq!(status(&[side("a", 5, 100), side("b", 90, 100), errors("b", 0..50, 500)]).0, 0);
    assert_eq!(status(&[side("a", 11, 100), side("b", 0, 900)]), (1, "in a, 89.0% accepted is under 90%.".into()));
    assert_inconclusive(status(&[side("a", 5, 100), errors("a", 0..50, 500)]), "50 provider errors");
    assert_inconclusive(status(&[side("a", 5, 100), side("A", 0, 50)]), "50 records with no route");
    assert_inconclusive(status(&[side("b", 0, 100)]), "in a, there is no response");
}

#[test]
fn a_row_is_a_rate_of_its_own_route() {
    let other = |records| with("s", "b".into(), records);
    let dir = log(&[side("v1", 10, 100), other(side("v1", 0, 900)), side("v2", 90, 900), other(side("v2", 0, 100))]);
    write_routes(&dir, "s", &["a", "b"]);
    let report = dir.report(&["compare", "log.jsonl", "-c", "routes.toml", "--by", "v"]);
    let (row, change) = (&report["groups"][0]["failures"][0], &report["comparisons"][0]["changes"][0]);
    assert_eq!(json!([row["route"], row["checked"], row["rate"], row["share"]]), json!(["a", 100, 0.1, 0.01]));
    assert_eq!(json!([change["route"], change["difference"], change["significant"]]), json!(["a", 0.0, false]));
}

#[test]
fn versions_with_routes_of_their_own_are_compared_row_by_row() {
    let dir = log(&[side("v1", 10, 1000), side("v2", 60, 1000)]);
    write_routes(&dir, "v", &["v1", "v2"]);
    let compare = ["compare", "log.jsonl", "-c", "routes.toml", "--by", "v"];
    assert_eq!(
        gate(&dir, &[&compare, &["--no-regression"]]),
        (1, "v2 has more of out_of_range in v2 (1.0% to 6.0%).".into())
    );
}

#[test]
fn an_agent_that_stops_calling_tools_cannot_pass() {
    let call = json!({"tool_calls": [{"type": "function", "function": {"name": "label", "arguments": GOOD}}]});
    let turns = |version, message: &Value, turns| {
        with("response", json!({"choices": [{"message": message}]}), side(version, 0, turns))
    };
    let prose = json!({"content": "Please call us."});
    for (more_prose, status) in [(100, 0), (400, 3)] {
        let dir = log(&[
            turns("v1", &call, 1000),
            turns("v1", &prose, 100),
            turns("v2", &call, 1000),
            turns("v2", &prose, more_prose),
        ]);
        dir.write("tools.json", json!([{"name": "label", "input_schema": {"type": "object"}}]).to_string());
        dir.write("agent.toml", "tools = 'tools.json'");
        assert_eq!(gate(&dir, &[&["compare", "log.jsonl", "-c", "agent.toml", "--by", "v"], MARGIN]).0, status);
    }
}

const NO_REGRESSION: &[&str] = &["--no-regression"];

#[test]
fn a_new_failure_is_a_regression_under_a_better_total() {
    let fenced = |count| with("response", format!("```\n{GOOD}\n```").into(), side("v2", 0, count));
    let dir = log(&[side("v1", 200, 2000), side("v2", 20, 1960), fenced(40)]);
    assert_eq!(gate(&dir, &[COMPARE, MARGIN]).0, 0);
    assert_eq!(gate(&dir, &[COMPARE, MARGIN, NO_REGRESSION]), (1, "v2 has more of code_fence (0.0% to 2.0%).".into()));
    assert_eq!(gate(&log(&[side("v1", 200, 2000), side("v2", 20, 1998), fenced(2)]), &[COMPARE, NO_REGRESSION]).0, 0);
}

#[test]
fn calls_without_an_answer_are_rows_too() {
    let dir = log(&[side("v1", 0, 1000), errors("v1", 0..300, 429), side("v2", 0, 1000), errors("v2", 0..300, 400)]);
    assert_eq!(gate(&dir, &[COMPARE, NO_REGRESSION]), (1, "v2 has more of request_error (0.0% to 23.1%).".into()));
    assert_eq!(gate(&dir, &[COMPARE, NO_REGRESSION, ALLOW]).0, 0);
}

#[test]
fn no_regression_needs_evidence() {
    let old = side("v1", 10, 1000);
    let outcome =
        |new: &[Vec<Value>], design| gate(&log(&[old.clone(), new.concat()]), &[COMPARE, NO_REGRESSION, design]);
    assert_inconclusive(outcome(&[side("v2", 0, 20)], &[]), "too few responses");
    assert_inconclusive(outcome(&[side("v2", 0, 500)], PAIR), "never answered");
    assert_inconclusive(outcome(&[side("v2", 0, 1000), with("v", Value::Null, side("v2", 90, 90))], &[]), "no version");
    assert_eq!(outcome(&[side("v2", 0, 500)], &[]).0, 0);
}
