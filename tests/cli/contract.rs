//! The contract file: what it means, and how a slip in it is shown.

use serde_json::{Value, json};

use crate::workdir::{BAD, GOOD, LABEL_SCHEMA, Workdir, jsonl, repository};

const SCHEMA: &str = "schema = 'label.json'\n";

fn with_tools() -> Workdir {
    let dir = Workdir::new();
    let close = r#"{"type": "object", "properties": {"reason": {"type": "string"}}}"#;
    dir.write(
        "tools.json",
        format!(
            r#"[{{"name": "label", "input_schema": {LABEL_SCHEMA}}}, {{"name": "close", "input_schema": {close}}}]"#
        ),
    );
    dir
}

/// The layer and the errors of an answer under `tamis.toml`.
#[track_caller]
fn judged(dir: &Workdir, options: &[&str], answer: &str) -> String {
    let run = dir.pipe(&[&["check", "--format", "json"], options].concat(), answer.as_bytes());
    let row: Value = serde_json::from_str(&run.stdout).expect(&run.stderr);
    let findings = row["findings"].as_array().unwrap().iter();
    let words = findings.flat_map(|finding| [&finding["error"], &finding["field"]]);
    std::iter::once(&row["layer"])
        .chain(words)
        .map(|word| word.as_str().unwrap_or("accepted"))
        .collect::<Vec<_>>()
        .join(" ")
}

/// What the carets of an error are under.
#[track_caller]
pub fn marked(message: &str) -> &str {
    let lines: Vec<_> = message.lines().collect();
    let carets = lines.iter().position(|line| line.contains('^')).expect(message);
    &lines[carets - 1][lines[carets].find('^').unwrap()..=lines[carets].rfind('^').unwrap()]
}

#[test]
fn a_slip_is_shown_with_a_caret_and_its_mend() {
    let dir = with_tools();
    let rule = |rest: &str| format!("{SCHEMA}[[rule]]\nname = 'r'\n{rest}\n");
    for (contract, marked, said) in [
        ("shema = 'label.json'".into(), "shema", "did you mean `schema`?"),
        ("schema = 'lost.json'".into(), "'lost.json'", "cannot read lost.json"),
        ("[[rules]]".into(), "rules", "did you mean `rule`?"),
        ("[rule]\nname = 'r'".into(), "[rule]", "write [[rule]]"),
        ("[log]\nresponce = 'a'".into(), "responce", "did you mean `response`?"),
        ("tolerate = ['code_fense']".into(), "'code_fense'", "did you mean `code_fence`?"),
        ("tolerate = ['truncated']".into(), "'truncated'", "cannot be tolerated"),
        ("max_response_bytes = 0".into(), "0", "would reject every answer"),
        ("[table.record]\npath = 'a.csv'\nkey = 'a'".into(), "record", "could not name the table"),
        (rule(""), "[[rule]]", "missing key `check`"),
        (rule("check = 'true'\ntolerate = []"), "tolerate", "move it to the top"),
        (rule("check = 'true'\n[[fact]]\nname = \"r\"\ncheck = 'true'"), "\"r\"", "two checks are named `r`"),
        (rule("check = 'priority > 0'\nfield = '$.priorty'"), "priorty", "did you mean `priority`?"),
        (rule("check = 'priority > 0'\nfield = 'label[x'"), "[x", "is not a field"),
        (
            format!(
                "schema = '{}'\n[[rule]]\nname = 'r'\ncheck = 'true'\nfield = 'lines.item'",
                repository("sample-data/order.schema.json")
            ),
            "item",
            "`[*]`",
        ),
        (rule("check = 'priorty > 1'"), "priorty", "did you mean `priority`?"),
        (rule(r#"check = "label != \"\u0041\" && priorty > 1""#), "priorty", "rule `r`"),
        (rule("check = '''\r\n  label == 'bug'\r\n  && priorty > 1'''"), "priorty", "rule `r`"),
        (rule("check = \"\"\"label == 'bug' \\\n  && priorty > 1\"\"\""), "priorty", "rule `r`"),
        (
            "schema = 'tools.json'\n[[rule]]\nname = 'r'\ncheck = 'true'\ntool = 'clos'".into(),
            "'clos'",
            "did you mean `close`?",
        ),
        (
            "schema = 'tools.json'\n[[rule]]\nname = 'r'\ncheck = 'priority > 1'\ntool = 'close'".into(),
            "priority",
            "rule `r`",
        ),
    ] {
        dir.write("tamis.toml", &contract);
        let message = dir.trouble(&["check"]);
        assert_eq!(self::marked(&message), marked, "{message}");
        assert!(message.contains("tamis.toml:") && message.contains(said), "{message}");
    }
}

#[test]
fn every_check_of_the_first_failing_layer_is_reported() {
    let dir = Workdir::new();
    dir.write("owners.csv", "label,owner\nbug,ada\n");
    dir.write(
        "tamis.toml",
        "schema = 'label.json'
         max_response_bytes = 60
         table.owners = { path = 'owners.csv', key = 'label' }
         fact = [{ name = 'owned', check = 'label in owners', field = 'label' }]
         rule = [{ name = 'urgent', check = 'priority < 2', field = '$.priority' }, { name = 'low', check = 'priority < 3' }]",
    );
    let question = GOOD.replace("bug", "question");
    assert_eq!(judged(&dir, &[], GOOD), "accepted");
    assert_eq!(judged(&dir, &[], &question), "facts owned $.label");
    assert_eq!(judged(&dir, &[], &question.replace('1', "3")), "rules urgent $.priority low $");
    assert_eq!(judged(&dir, &[], BAD), "schema out_of_range $.priority");
    assert_eq!(judged(&dir, &[], &format!("{GOOD:60}")), "accepted");
    assert_eq!(judged(&dir, &[], &format!("{GOOD:61}")), "syntax too_large $");
}

#[test]
fn calling_no_tool_outranks_syntax_and_a_rule_keeps_to_its_tool() {
    let dir = with_tools();
    dir.write(
        "tamis.toml",
        "schema = 'tools.json'\n[[rule]]\nname = 'said'\ncheck = 'size(reason) > 0'\ntool = 'close'",
    );
    assert_eq!(judged(&dir, &[], "It is a bug."), "schema no_tool_call $");
    assert_eq!(judged(&dir, &["--tool", "open"], "{,"), "syntax no_json $");
    assert_eq!(judged(&dir, &["--tool", "open"], "{}"), "schema unknown_tool $");
    assert_eq!(judged(&dir, &["--tool", "label"], GOOD), "accepted");
    assert_eq!(judged(&dir, &["--tool", "close"], r#"{"reason": ""}"#), "rules said $");
}

#[test]
fn the_log_table_says_where_things_are() {
    let dir = Workdir::new();
    dir.write(
        "tamis.toml",
        format!("\u{feff}{SCHEMA}tolerate = ['code_fence']\r\n[log]\r\nresponse = 'x.said'\r\nid = 'n'\r\n"),
    );
    dir.write("log.jsonl", jsonl([json!({"n": "first", "x": {"said": format!("```\n{GOOD}\n```")}})]));
    let rows = dir.verdicts(&["log.jsonl"]);
    assert_eq!((&rows[0]["id"], &rows[0]["outcome"]), (&json!("first"), &json!("accepted")));
}

#[test]
fn the_fingerprint_follows_the_meaning_and_not_the_place_or_the_comments() {
    let dir = Workdir::new();
    dir.write("log.jsonl", jsonl([json!({"response": GOOD})]));
    dir.write("far/away.json", LABEL_SCHEMA);
    dir.write("other.json", LABEL_SCHEMA.replace('3', "4"));
    let fingerprint = |name: &str, contract: &str| {
        dir.write(name, contract);
        dir.report(&["audit", "log.jsonl", "-c", name])["settings"]["contract"].as_str().unwrap().to_owned()
    };
    let contract = format!("{SCHEMA}[[rule]]\nname = 'r'\ncheck = 'priority < 3'\n");
    let original = fingerprint("a.toml", &contract);
    let moved =
        "# Ours.\nschema = \"away.json\"\nrule = [{ check = \"priority < 3\", name = \"r\", message = \"Too low.\" }]";
    assert_eq!(fingerprint("far/b.toml", moved), original);
    for (from, to) in [
        ("label.json", "other.json"),
        ("< 3", "< 2"),
        ("'r'", "'s'"),
        ("[[rule]]", "[[fact]]"),
        ("[[rule]]", "tolerate = ['code_fence']\n[[rule]]"),
        ("[[rule]]", "max_response_bytes = 99\n[[rule]]"),
    ] {
        assert_ne!(fingerprint("a.toml", &contract.replace(from, to)), original, "{to}");
    }
    assert_eq!(fingerprint("a.toml", SCHEMA), fingerprint("bare", LABEL_SCHEMA));
}

/// Each fingerprint is the one that version 0.1.0 gave.
#[test]
fn a_released_fingerprint_stands_unless_verdicts_have_changed() {
    let dir = Workdir::new();
    dir.write("log.jsonl", jsonl([json!({"response": "{}"})]));
    let schema = json!({"properties": {
        "paid": {"type": ["number", "string"]}, "code": {"type": "string"}, "day": {"type": "string", "format": "date"},
        "zip": {"type": "string", "pattern": "^[0-9]{5}$"}, "tax": {"type": "integer", "default": 0},
    }});
    dir.write("s.json", schema.to_string());
    for (check, released, stands) in [
        ("paid > 1", "9b704b999059e5a0", false),
        ("paid == 1", "a3b7ab6b6df9f59f", false),
        ("number(paid) > 1 && paid != '' && paid != null", "5509234ab721cebb", true),
        ("code < '20'", "80990fff9389623b", false),
        ("code < 'b' && code != zip", "5540562f23220528", true),
        ("day >= day && zip < '75000'", "b549561e8fa15000", true),
        ("tax > 0", "39c45504f755d45d", false),
        ("!has(self.tax) || tax > 0", "1be2c08c7eb2ccc3", true),
        ("has(tax) ? tax > 0 : true", "2d967eb82c2fa304", true),
    ] {
        dir.write("tamis.toml", format!("schema = 's.json'\n[[rule]]\nname = 'r'\ncheck = \"{check}\""));
        assert_eq!(dir.report(&["audit", "log.jsonl"])["settings"]["contract"] == released, stands, "{check}");
    }
    for (contract, released) in
        [("order.toml", "5f82e9f4b3b858f1"), ("reference/commande-with-catalog.toml", "e8d9fbe49f372e1c")]
    {
        let contract = repository(&format!("sample-data/{contract}"));
        assert_eq!(dir.report(&["audit", "log.jsonl", "-c", &contract])["settings"]["contract"], released);
    }
}

#[test]
fn a_file_spoilt_on_its_way_is_refused_with_the_cause() {
    let dir = Workdir::new();
    for (name, text, said) in [
        ("empty.toml", "\n", "empty.toml is empty"),
        ("empty.json", "", "empty.json is empty"),
        ("model.py", "class Order(BaseModel):", "export its JSON Schema"),
        ("spaced.toml", "schema\u{a0}= 'label.json'", "no-break space"),
        ("curly.toml", "# Orders\nschema = “label.json”", "curly quotes"),
    ] {
        dir.write(name, text);
        let message = dir.trouble(&["check", "-c", name]);
        assert!(message.contains(said), "{message}");
    }
}
