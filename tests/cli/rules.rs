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
fn a_faulty_rule_or_table_stops_the_run() {
    let dir = tickets();
    dir.write("typo.toml", CONTRACT.replace("priority <", "priorty <"));
    let stderr = dir.trouble(&["audit", "log.jsonl", "-c", "typo.toml"]);
    assert!(stderr.contains("typo.toml:6") && stderr.contains("^^^^^^^ did you mean `priority`?"), "{stderr}");

    dir.write("teams.csv", "team,floor\nweb,1\nweb,2\n");
    let stderr = dir.trouble(&["audit", "log.jsonl"]);
    assert!(stderr.contains("teams.csv") && stderr.contains("on line 2 and again on line 3"), "{stderr}");
}
