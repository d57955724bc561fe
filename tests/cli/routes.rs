//! Routes, tools, and the schema of each request.

use serde_json::json;

use crate::workdir::{GOOD, LABEL_SCHEMA, Workdir};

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
        (top("record.feature == 'triage'", "finish == 'end_turn'"), "'end_turn'", "stop, tool, length"),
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
