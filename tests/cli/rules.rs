//! Rules, facts and filters, from the contract file to the report.

use serde_json::json;

use crate::workdir::{Workdir, jsonl};

const CONTRACT: &str = r#"
schema = "label.json"

[[rule]]
name = "bugs_are_urgent"
check = "label != 'bug' || priority < 3"

[table.teams]
path = "teams.csv"
key = "team"

[[fact]]
name = "team_takes_it"
check = "priority >= teams[record.team].floor"
"#;

fn tickets() -> Workdir {
    let dir = Workdir::new();
    dir.write("tamis.toml", CONTRACT);
    dir.write("teams.csv", "\u{feff}team;floor\r\nweb;1,5\r\n");
    let ticket =
        |(team, priority)| json!({"team": team, "response": json!({"label": "bug", "priority": priority}).to_string()});
    dir.write("log.jsonl", jsonl([("web", 2), ("web", 3), ("web", 1), ("app", 2)].map(ticket)));
    dir
}

#[test]
fn rules_and_facts_say_why_they_reject() {
    let dir = tickets();
    let rows = dir.verdicts(&["log.jsonl"]);
    assert_eq!(rows[0]["outcome"], "accepted");
    for (row, words) in rows[1..].iter().zip(["3 >= 3", "1 < 1,5", "`teams[record.team]` is absent"]) {
        assert!(row["findings"][0]["message"].as_str().unwrap().contains(words), "{row}");
    }
    let report = dir.report(&["audit", "log.jsonl"]);
    let fact = &report["failures"][0];
    assert_eq!(
        (&fact["error"], &fact["responses"], &fact["undecided"]),
        (&json!("team_takes_it"), &json!(2), &json!(1))
    );
}

#[test]
fn a_filter_keeps_the_records_for_which_it_holds() {
    assert_eq!(tickets().report(&["audit", "log.jsonl", "--where", "record.team.startsWith('w')"])["responses"], 3);
}

#[test]
fn a_filter_finds_what_by_finds() {
    let dir = Workdir::new();
    let rows = [
        json!({"meta": {"env": "prod", "tags": ["a"], "at": "2026-01-05 10:01:00 UTC"}}),
        json!({"meta": r#"{"env": "prod", "tags": "[\"a\"]", "at": 1767607260000}"#}),
        json!({"meta.env": "prod", "meta.tags": ["a"], "meta.at": "2026-01-05T10:01:00Z"}),
        json!({"meta": {"env": "test", "tags": ["b"], "at": 0}}),
    ];
    dir.write(
        "log.jsonl",
        jsonl(rows.map(|mut row| {
            row["response"] = "1".into();
            row
        })),
    );
    for filter in [
        "record.meta.env == 'prod'",
        "record.meta.tags[-1] == 'a'",
        "'a' in record.meta.tags && ['a'].all(t, record.meta.tags.exists(u, u == t))",
        "timestamp(record.meta.at) == timestamp('2026-01-05 11:01+01:00')",
    ] {
        assert_eq!(dir.report(&["audit", "log.jsonl", "--where", filter])["responses"], 3, "{filter}");
    }
}

#[test]
fn a_filter_on_the_tool_keeps_those_calls_alone() {
    let dir = Workdir::new();
    let calls = ["find", "refund"].map(|name| json!({"function": {"name": name, "arguments": "{}"}}));
    let body = json!({"model": "m", "choices": [{"message": {"tool_calls": calls}, "finish_reason": "tool_calls"}]});
    dir.write("log.jsonl", jsonl([json!({"response": body})]));
    let rows = dir.verdicts(&["log.jsonl", "--where", "tool == 'refund' && model == 'm' && finish == 'tool'"]);
    assert_eq!(rows.iter().map(|row| &row["tool"]).collect::<Vec<_>>(), ["refund"]);
}

#[test]
fn a_cell_of_a_log_is_text_until_it_meets_a_number() {
    let dir = Workdir::new();
    dir.write("commas.csv", "response,Code,cost,paid\n1,007,1.250,TRUE\n1,7,12.5,FALSE\n");
    dir.write("semicolons.csv", "response;Code;cost;paid\n1;007;1,250;true\n1;7;12,5;false\n");
    for log in ["commas.csv", "semicolons.csv"] {
        for (filter, kept) in [
            ("record.code == '007'", 1),
            ("record.code == 7", 2),
            ("record.cost < 2", 1),
            ("record.paid", 1),
            ("record.paid != true", 1),
        ] {
            assert_eq!(dir.report(&["audit", log, "--where", filter])["responses"], kept, "{filter} in {log}");
        }
    }
}

#[test]
fn a_table_may_be_a_sheet_of_a_workbook() {
    let dir = tickets();
    let mut workbook = rust_xlsxwriter::Workbook::new();
    workbook.add_worksheet().write(0, 0, "Notes").unwrap();
    let sheet = workbook.add_worksheet().set_name("Teams").unwrap();
    sheet.write_row(1, 0, ["Team", "Floor"]).unwrap().write(2, 0, "web").unwrap().write(2, 1, 1.5).unwrap();
    workbook.save(dir.path("teams.xlsx")).unwrap();
    let failures = dir.report(&["audit", "log.jsonl"])["failures"][0]["responses"].clone();
    dir.write("tamis.toml", CONTRACT.replace("teams.csv", "teams.xlsx#Teams"));
    let report = dir.report(&["audit", "log.jsonl"]);
    assert_eq!((&report["accepted"], &report["failures"][0]["responses"]), (&json!(1), &failures));
}

#[test]
fn a_faulty_rule_or_table_stops_the_run() {
    let dir = tickets();
    dir.write("typo.toml", CONTRACT.replace("priority <", "priorty <"));
    let stderr = dir.trouble(&["audit", "log.jsonl", "-c", "typo.toml"]);
    assert!(stderr.contains("typo.toml:6") && stderr.contains("^^^^^^^ did you mean `priority`?"), "{stderr}");

    dir.write("teams.csv", "team,floor\nweb,1\nweb,2\n");
    let stderr = dir.trouble(&["audit", "log.jsonl"]);
    assert!(stderr.contains("teams.csv") && stderr.contains("on line 2 and again on line 3"), "{stderr}");
}
