//! Routes, tools, and the schema of each request.

use serde_json::{Value, json};

use crate::workdir::{GOOD, LABEL_SCHEMA, Workdir, jsonl, parse_jsonl};

const ROUTES: &str = r#"
[[route]]
name = "triage"
when = "record.feature == 'triage'"
contract = "label.json"

[[route]]
name = "agent"
when = "record.feature == 'agent'"
contract = "agent/tools.toml"
"#;

fn product() -> Workdir {
    let dir = Workdir::new();
    dir.write("tamis.toml", ROUTES);
    dir.write("agent/tools.toml", "tools = 'tools.json'");
    dir.write(
        "agent/tools.json",
        format!(r#"[{{"name": "label", "input_schema": {LABEL_SCHEMA}}}, {{"name": "ping"}}]"#),
    );
    dir
}

fn turn(message: Value, finish: &str) -> Value {
    json!({"choices": [{"message": message, "finish_reason": finish}]})
}

fn said(text: &str) -> Value {
    turn(json!({"content": text}), "stop")
}

fn called(tool: &str, arguments: &str) -> Value {
    turn(json!({"tool_calls": [{"function": {"name": tool, "arguments": arguments}}]}), "tool_calls")
}

/// Audits the records, and compares what became of each: `accepted`, its first error, or why it was skipped.
#[track_caller]
fn expect(dir: &Workdir, options: &[&str], cases: &[(Value, &str)]) {
    dir.write("log.jsonl", jsonl(cases.iter().map(|(record, _)| record.clone())));
    let report = dir.report(&[&["audit", "log.jsonl", "--verdicts", "rows.jsonl"], options].concat());
    let rows = parse_jsonl(&dir.read("rows.jsonl"));
    for (position, (_, expected)) in cases.iter().enumerate() {
        match rows.iter().find(|row| row["line"] == position + 1) {
            Some(row) => assert_eq!(row["findings"][0]["error"].as_str().unwrap_or("accepted"), *expected, "{row}"),
            None => {
                let reasons = report["set_aside"].as_array().unwrap();
                let reason = reasons.iter().find(|reason| reason["reason"].as_str().unwrap().contains(expected));
                let count = cases.iter().filter(|(_, other)| other == expected).count();
                assert_eq!(reason.map(|reason| &reason["records"]), Some(&json!(count)), "{expected}: {reasons:?}");
            }
        }
    }
}

#[test]
fn an_agents_prose_is_left_out_but_not_its_failed_turns() {
    let agent = |response| json!({"feature": "agent", "response": response});
    let leaked = format!(r#"{{"name": "label", "arguments": {GOOD}}}"#);
    let cases = [
        (agent(called("label", GOOD)), "accepted"),
        (agent(called("lable", GOOD)), "unknown_tool"),
        (agent(called("ping", "")), "accepted"),
        (agent(called("label", "")), "empty"),
        (agent(said("Sorry, I cannot find that order.")), "prose"),
        (agent(said(&format!("<tool_call>{leaked}</tool_call>"))), "tool_markup"),
        (agent(said(&leaked)), "tool_markup"),
        (agent(said(" ")), "empty"),
        (agent(turn(json!({"content": "Let me"}), "length")), "truncated"),
        (agent(turn(json!({"refusal": "No."}), "stop")), "refusal"),
        (json!({"feature": "triage", "response": said("A bug.")}), "no_json"),
        (json!({"response": said(GOOD)}), "no route"),
    ];
    expect(&product(), &[], &cases);
}

#[test]
fn beside_tools_the_schema_and_its_rules_are_for_the_final_answer() {
    let dir = product();
    dir.write("reply.json", r#"{"required": ["reply"]}"#);
    dir.write(
        "tamis.toml",
        "schema = 'reply.json'\ntools = 'agent/tools.json'\nrule = [{name = 'polite', check = 'size(reply) > 2'}]",
    );
    let cases = [
        (called("label", GOOD), "accepted"),
        (said(r#"{"reply": "Done."}"#), "accepted"),
        (said(r#"{"reply": "No"}"#), "polite"),
        (said("Done."), "no_json"),
        (said(r#"{"name": "ping", "arguments": {}}"#), "tool_markup"),
    ];
    expect(&dir, &[], &cases);
}

#[test]
fn each_request_brings_its_own_schema_or_tools() {
    let schema: Value = serde_json::from_str(LABEL_SCHEMA).unwrap();
    let format = json!({"type": "json_schema", "json_schema": {"name": "label", "schema": schema}});
    let tools = json!([{"name": "label", "input_schema": schema}, {"name": "broken", "input_schema": {"type": "text"}}, {"type": "bash_20250124", "name": "bash"}]);
    let asked = |request: Value, response| json!({"request": request, "response": response});
    let gemini = |mode| json!({"config": {"tools": [{"function_declarations": [{"name": "ping"}]}], "tool_config": {"function_calling_config": {"mode": mode}}}});
    let cases = [
        (asked(json!({"messages": [], "response_format": format}), said(GOOD)), "accepted"),
        (asked(json!({"response_format": format}).to_string().into(), said("{}")), "missing_field"),
        (asked(json!({"required": ["other"]}), said(GOOD)), "missing_field"),
        (asked(json!({"tools": tools}), called("label", GOOD)), "accepted"),
        (asked(json!({"extra_body": {"structured_outputs": {"json": schema}}}), said("{}")), "missing_field"),
        (asked(json!({"tools": tools}), called("bash", r#"{"command": "ls"}"#)), "accepted"),
        (asked(json!({"tools": tools}), called("broken", "{}")), "cannot be used"),
        (asked(json!({"tools": tools, "tool_choice": {"type": "auto"}}), said("Hello.")), "prose"),
        (asked(json!({"tools": tools, "tool_choice": "required"}), said("Hello.")), "no_tool_call"),
        (
            asked(json!({"tools": tools, "tool_choice": {"type": "tool", "name": "label"}}), said("Hello.")),
            "no_tool_call",
        ),
        (asked(json!({"tools": tools, "response_format": format}), said("Hello.")), "no_json"),
        (asked(gemini("AUTO"), said("Hello.")), "prose"),
        (asked(gemini("ANY"), said("Hello.")), "no_tool_call"),
        (asked(json!({"response_format": {"type": "json_object"}}), said(GOOD)), "no schema"),
        (asked(json!({}), said(GOOD)), "no schema"),
    ];
    expect(&Workdir::new(), &["--schema-at", "request"], &cases);
}

#[test]
fn a_logged_schema_reads_no_file_and_cannot_stall_the_run() {
    let dir = Workdir::new();
    dir.write("tamis.toml", "schema_at = 'schema'");
    let twice = |level: usize| {
        let next = json!({"$ref": format!("#/$defs/{}", level + 1)});
        (level.to_string(), if level < 30 { json!({"allOf": [next, next]}) } else { json!({}) })
    };
    let wide: Value = (0..30_000).map(|number| (number.to_string(), json!(true))).collect();
    let cases = [
        (json!({"type": "object"}), "accepted"),
        (json!({"$ref": "label.json"}), "cannot be used"),
        (json!({"$ref": format!("file://{}", dir.path("label.json").display())}), "cannot be used"),
        (json!({"type": "object", "description": "x".repeat(2 << 20)}), "too large"),
        (json!({"type": "string", "pattern": r"(\p{L}{100}){100}"}), "too large"),
        (json!({"$ref": "#/$defs/0", "$defs": (0..=30).map(twice).collect::<Value>()}), "too large"),
        (json!({"properties": wide}), "too large"),
    ];
    expect(&dir, &[], &cases.map(|(schema, expected)| (json!({"schema": schema, "response": GOOD}), expected)));
}

#[test]
fn one_answer_is_checked_by_the_route_that_is_named_or_matched() {
    let dir = product();
    let check = |options: &[&str], answer: &str| dir.pipe(&[&["check"], options].concat(), answer.as_bytes());
    assert!(check(&["--route", "triage"], GOOD).stdout.ends_with("route: triage\n"));
    assert_eq!(check(&["--route", "agent", "--tool", "label"], "{}").status, 1);
    dir.write("record.json", json!({"feature": "agent"}).to_string());
    assert!(check(&["--record", "record.json", "--tool", "label"], GOOD).stdout.ends_with("route: agent\n"));
    dir.write("other.json", "{}");
    for (options, said) in [
        (&[][..], "name one: triage, agent"),
        (&["--route", "triag"], "did you mean `triage`?"),
        (&["--route", "agent"], "--tool"),
        (&["--record", "other.json"], "matches no route"),
    ] {
        let run = check(options, GOOD);
        assert!(run.status == 2 && run.stderr.contains(said), "{run:?}");
    }
}

#[test]
fn a_slip_in_a_route_has_a_caret_in_its_own_file() {
    let agent = |text: &str| ("agent/tools.toml", text.to_owned());
    let top = |from, to| ("tamis.toml", ROUTES.replacen(from, to, 1));
    for ((file, text), marked, said) in [
        (top("record.feature", "feature"), "feature", "route `triage`: unknown name"),
        (
            top("record.feature == 'triage'", "finish == 'end_turn'"),
            "'end_turn'",
            "stop, tool, length, refusal, filter",
        ),
        (top("\"agent\"", "'triage'"), "'triage'", "two routes are named"),
        (top("== 'agent'", "== 'triage'"), "\"record.feature == 'triage'\"", "would get no record"),
        (top("when", "# when"), "\"triage\"", "make it the last"),
        (top("label.json", "lost.json"), "\"lost.json\"", "cannot read"),
        (top("agent/tools.toml", "tamis.toml"), "\"tamis.toml\"", "routes of its own"),
        (top("contract", "min_acceptance = 95\ncontract"), "95", "write 0.95"),
        (top("contract", "schema"), "schema", "the file that the route names"),
        (top("\n", "schema = 'label.json'\n"), "'label.json'", "would apply to no record"),
        (agent("tools = '../label.json'"), "'../label.json'", "no named tool"),
        (agent("log.response = 'x'"), "'x'", "put this in tamis.toml"),
        (agent("tools = 'tools.json'\nrule = [{name = 'r', check = 'lable == 1'}]"), "lable", "did you mean `label`?"),
    ] {
        let dir = product();
        dir.write(file, text);
        let message = dir.trouble(&["audit", "no-such-log.jsonl"]);
        assert_eq!(crate::contract::marked(&message), marked, "{message}");
        assert!(message.contains(&format!("--> {file}:")) && message.contains(said), "{message}");
    }
}

#[test]
fn the_sample_product_is_judged_alike_by_its_routes_and_by_its_requests() {
    let dir = Workdir::with_sample_data();
    let audit = |options: &[&str]| {
        dir.report(&[&["audit", "sample-data/product/calls.jsonl", "--by", "feature"], options].concat())
    };
    let counts = |report: &Value, key: &str| -> Vec<_> {
        report["groups"].as_array().unwrap().iter().map(|group| group[key].clone()).collect()
    };
    let (routed, logged) = (audit(&["-c", "sample-data/product/tamis.toml"]), audit(&["--schema-at", "request"]));
    assert_eq!(counts(&routed, "responses"), counts(&logged, "responses"));
    assert_eq!((&routed["responses"], &routed["accepted"]), (&json!(137), &json!(107)));
}
