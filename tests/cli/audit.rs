//! `tamis audit`: its report on a terminal, its groups and filters, and its manners.

use std::process::Stdio;

use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use crate::workdir::{BAD, GOOD, Run, Workdir, jsonl, repository};

const AUDIT: [&str; 4] = ["audit", "log.jsonl", "-c", "label.json"];

/// Four responses, an hour apart. The second is rejected, and the last has no `team`.
fn morning() -> Workdir {
    let dir = Workdir::new();
    let records = [
        json!({"team": "a", "timestamp": "2026-10-21T09:00:00Z", "response": GOOD}),
        json!({"team": "a", "timestamp": "2026-10-21T10:00:00Z", "response": BAD}),
        json!({"team": "b", "timestamp": "2026-10-21T11:00:00Z", "response": GOOD}),
        json!({"timestamp": "2026-10-21T12:00:00Z", "response": GOOD}),
    ];
    dir.write("log.jsonl", jsonl(records));
    dir
}

fn audit<'a>(options: &[&'a str]) -> Vec<&'a str> {
    [&AUDIT[..], options].concat()
}

#[test]
fn the_sample_log_fits_one_screen() {
    let dir = Workdir::with_sample_data();
    let run = dir.run(&["audit", "sample-data/orders.jsonl", "-c", "sample-data/order.toml"]);
    assert_eq!((run.status, &*run.stderr), (0, ""));
    assert!(run.stdout.lines().count() <= 24 && run.stdout.lines().all(|line| line.chars().count() <= 80));
    insta::assert_snapshot!("sample", run.stdout);
}

#[test]
fn top_sets_the_rows_of_every_table() {
    let dir = Workdir::new();
    dir.write(
        "log.jsonl",
        jsonl((0..30).map(|n| json!({"team": n, "response": json!({format!("key{n}"): 1}).to_string()}))),
    );
    for format in ["table", "markdown"] {
        let rows = |top: &str| {
            let text = dir.stdout(&audit(&["--by", "team", "--format", format, "--top", top]));
            (text.matches("$.key").count(), text.matches("0.0 to 79.3").count(), text.matches("Only the").count())
        };
        assert_eq!([rows("3"), rows("all")], [(1, 3, 2), (30, 30, 0)], "{format}");
    }
}

#[test]
fn wide_characters_and_control_codes_stay_within_the_screen() {
    let dir = Workdir::new();
    let long = format!("\x1b[2J{}", "語é👍".repeat(40));
    dir.write("log.jsonl", jsonl([&*long, "a"].map(|team| json!({"team": team, "response": BAD}))));
    let table = dir.stdout(&audit(&["--by", "team"]));
    assert!(table.lines().all(|line| line.width() <= 80) && table.contains(r"\u{1b}[2J"), "{table}");
    let starts: Vec<_> = table.lines().filter_map(|line| Some(line.strip_suffix(" out_of_range")?.width())).collect();
    assert!(starts.len() == 2 && starts[0] == starts[1], "{table}");
}

#[test]
fn the_terminal_and_markdown_say_the_same_of_a_row() {
    let dir = Workdir::new();
    dir.write("log.jsonl", jsonl([("v1", BAD), ("v2", "{")].map(|(v, text)| json!({"v": v, "response": text}))));
    for format in ["table", "markdown"] {
        let text = dir.stdout(&["compare", "log.jsonl", "-c", "label.json", "--by", "v", "--format", format]);
        let row = |error: &str| text.lines().rfind(|line| line.contains(error)).unwrap();
        assert!(row("out_of_range").contains("no longer reached") && !row("out_of_range").contains("-100"), "{text}");
        assert!(row("truncated").contains("new, may be chance"), "{text}");
    }
}

#[test]
fn nine_of_the_eleven_reference_orders_are_rejected() {
    let [log, contract] =
        ["orders.jsonl", "commande.toml"].map(|name| repository(&format!("sample-data/reference/{name}")));
    let line = |row: &Value| {
        let findings = row["findings"].as_array().unwrap().iter();
        let findings = findings.map(|finding| format!(" {} at {}", finding["error"], finding["field"]));
        format!("{} {} {}{}\n", row["id"], row["outcome"], row["layer"], findings.collect::<String>()).replace('"', "")
    };
    let rows = Workdir::new().verdicts(&[&log, "-c", &contract]);
    assert_eq!((rows.len(), rows.iter().filter(|row| row["outcome"] == "rejected").count()), (11, 9));
    insta::assert_snapshot!("reference", rows.iter().map(line).collect::<String>());
}

#[test]
fn records_without_the_field_are_a_group_of_their_own() {
    let dir = morning();
    let report = dir.report(&audit(&["--by", "team", "--by", "team"]));
    let groups = report["groups"].as_array().unwrap().iter();
    let groups: Value = groups.map(|group| json!([group["key"], group["accepted"], group["responses"]])).collect();
    assert_eq!(groups, json!([[{"team": "a"}, 1, 2], [{"team": "b"}, 1, 1], [{"team": null}, 1, 1]]));
    assert!(dir.stdout(&audit(&["--by", "team"])).contains("\n(none) "));
}

#[test]
fn a_field_that_no_record_has_is_refused_with_those_seen() {
    let message = morning().trouble(&audit(&["--by", "teem"]));
    assert!(message.starts_with("error: no record has the field `teem`; did you mean `team`?\n"), "{message}");
    assert!(message.contains("fields seen: response, team, timestamp\n"), "{message}");
}

#[test]
fn ten_thousand_groups_are_the_most() {
    let dir = Workdir::new();
    dir.write("log.jsonl", jsonl((0..=10_000).map(|user| json!({"user": user, "response": "1"}))));
    assert!(dir.trouble(&["audit", "log.jsonl", "--by", "user"]).contains("--by user makes more than 10,000 groups"));
    let table = dir.stdout(&["audit", "log.jsonl", "--by", "user", "--where", "record.user > 0", "--format", "csv"]);
    assert_eq!(table.lines().count(), 1 + 10_000);
}

#[test]
fn filters_skip_records_and_count_them() {
    let dir = morning();
    for (options, accepted, responses) in [
        (&["--where", "record.team == 'a'"][..], 1, 2),
        (&["--where", "!has(record.team)"], 1, 1),
        (&["--since", "2026-10-21T10:00:00Z"], 2, 3),
        (&["--until", "2026-10-21T10:00:00Z"], 1, 1),
        (&["--since", "2026-10-21T12:00:00+02:00", "--until", "2026-10-21T11:00:00Z"], 0, 1),
        (&["--since", "2026-10-21", "--where", "record.team == 'b'"], 1, 1),
    ] {
        let report = dir.report(&audit(options));
        let counts = json!([report["accepted"], report["responses"], report["records"]["skipped"]]);
        assert_eq!(counts, json!([accepted, responses, 4 - responses]), "{options:?}");
    }
}

#[test]
fn trouble_names_its_place_and_its_mend() {
    let dir = morning();
    dir.write("other.jsonl", jsonl([json!({"said": GOOD})]));
    dir.write("empty.jsonl", "");
    for (args, words) in [
        (vec!["audit", "log.jsnol"], &["log.jsnol: no such file", "did you mean log.jsonl?"][..]),
        (vec!["audit", "log.jsonl", "-c", "lost.toml"], &["lost.toml"]),
        (vec!["audit", "other.jsonl"], &["no response in other.jsonl", "--response said"]),
        (vec!["audit", "empty.jsonl"], &["no response in empty.jsonl: it is empty"]),
        (audit(&["--since", "2027-01-01"]), &["no response is left by the filters", "before --since"]),
        (audit(&["--since", "2026-10-22", "--until", "2026-10-21"]), &["is not before --until"]),
        (audit(&["--since", "last week"]), &["write a time such as"]),
        (audit(&["--where", "team == 'a'"]), &["--where", "^^^^", "record.team"]),
    ] {
        let message = dir.trouble(&args);
        assert!(words.iter().all(|word| message.contains(word)), "{args:?}: {message}");
    }
}

#[test]
fn a_closed_pipe_ends_quietly_and_the_gate_still_counts() {
    let dir = morning();
    for (options, status) in [(&[][..], 0), (&["--format", "json"], 0), (&["--min-acceptance", "90%"], 1)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = dir.command(&audit(options)).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(status), &b""[..]), "{options:?}");
    }
}

#[test]
fn colour_is_for_terminals_and_yields_to_no_color() {
    let dir = morning();
    let is_coloured = |variables: &[&str]| {
        let mut command = dir.command(&AUDIT);
        command.envs(variables.iter().map(|name| (name, "1"))).output().unwrap().stdout.contains(&0x1b)
    };
    assert_eq!([&[][..], &["CLICOLOR_FORCE"], &["CLICOLOR_FORCE", "NO_COLOR"]].map(is_coloured), [false, true, false]);
}

#[test]
fn a_program_gets_every_byte_of_its_format() {
    let dir = Workdir::new();
    let odd = "a\u{7f}\u{1b}[1m";
    dir.write("log.jsonl", jsonl([json!({"team": odd, "response": GOOD})]));
    assert_eq!(dir.report(&audit(&["--by", "team"]))["groups"][0]["key"]["team"], odd);
    let row: Value = serde_json::from_str(&dir.pipe(&["check", "--format", "json"], odd.as_bytes()).stdout).unwrap();
    assert_eq!(row["response"], odd);
    dir.write("odd.json", json!({"type": "object", "properties": {odd: {"type": "string"}}}).to_string());
    let request = dir.stdout(&["schema", "-c", "odd.json", "--for", "openai"]);
    assert!(request.contains(&json!(odd).to_string()), "{request}");
}

#[test]
fn unreadable_records_are_told_of_where_stdout_does_not() {
    let dir = morning();
    dir.write("log.jsonl", dir.read("log.jsonl") + "{\"resp\n");
    for args in [
        audit(&["--format", "json"]),
        audit(&["--format", "csv"]),
        vec!["compare", "log.jsonl", "--by", "team", "--format", "csv"],
        vec!["retry", "log.jsonl", "-o", "retry.jsonl"],
        vec!["init", "log.jsonl"],
    ] {
        let Run { status, stderr, .. } = dir.run(&args);
        assert!(status == 0 && stderr.contains("1 record unreadable") && stderr.contains("log.jsonl:5"), "{stderr}");
    }
    let run = dir.run(&AUDIT);
    assert!(run.stdout.contains("1 record unreadable") && run.stderr.is_empty(), "{run:?}");
}

#[test]
fn a_provider_error_is_in_no_layout() {
    let dir = Workdir::new();
    let records = [
        json!({"type": "message", "role": "assistant", "content": [{"type": "text", "text": GOOD}], "stop_reason": "end_turn"}),
        json!({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}),
    ];
    dir.write("log.jsonl", jsonl(records));
    let table = dir.stdout(&AUDIT);
    assert!(table.contains("Read 2 records of log.jsonl: anthropic-messages answers.\n"), "{table}");
}

#[test]
fn provider_errors_are_told_by_status_and_never_by_their_text() {
    let dir = morning();
    let failed = [429, 429, 500].map(|status| json!({"status": status, "error": "canary"}));
    dir.write("log.jsonl", dir.read("log.jsonl") + &jsonl(failed));
    let table = dir.stdout(&AUDIT).replace('\n', " ");
    assert!(table.contains("3 provider errors (HTTP 429, throttling: 2; HTTP 500, server error: 1)."), "{table}");
    assert!(!table.contains("canary"), "{table}");
}

#[test]
fn the_headline_says_when_no_check_could_have_failed() {
    let dir = Workdir::new();
    dir.write("log.jsonl", jsonl([json!({"response": {"label": "bug"}})]));
    let table = dir.stdout(&["audit", "log.jsonl", "-o", "r.html", "-o", "r.md", "-o", "r.xml"]);
    for text in [table, dir.read("r.html"), dir.read("r.md"), dir.read("r.xml")] {
        assert!(text.contains("1 of 1 response accepted, but no check could have failed"), "{text}");
    }
    assert!(!dir.read("r.html").contains("usable"));
}

/// The report on `answers` under `contract`, on one line.
fn told(dir: &Workdir, contract: &str, answers: &[&str]) -> String {
    dir.write("tamis.toml", contract);
    dir.write("log.jsonl", jsonl(answers.iter().map(|answer| json!({"response": answer}))));
    dir.stdout(&["audit", "log.jsonl"]).replace('\n', " ")
}

#[test]
fn the_line_that_a_hint_gives_cures_most_rejections() {
    let dir = Workdir::new();
    let line = |table: &str, key: &str| table.split('`').find(|part| part.starts_with(key)).unwrap().to_owned();

    let (schema, float) = ("schema = 'label.json'\n", r#"{"label": "bug", "priority": 2.0}"#);
    let table = told(&dir, &format!("{schema}tolerate = ['code_fence']"), &[float, float, BAD]);
    assert!(table.contains("2 of 3 rejected responses have `float_for_integer`"), "{table}");
    assert_eq!(line(&table, "tolerate ="), r#"tolerate = ["code_fence", "float_for_integer"]"#);
    let table = told(&dir, &(schema.to_owned() + &line(&table, "tolerate =")), &[float, float, BAD]);
    assert!(table.starts_with("2 of 3 responses accepted"), "{table}");
    assert!(!told(&dir, schema, &[float, BAD]).contains("tolerate"));

    let (rule, answers) = ("[[rule]]\nname = 'ordered'\n", ["{}", r#"{"end": null}"#, r#"{"end": "a"}"#]);
    let table = told(&dir, &format!("{rule}check = 'end > \"b\"'"), &answers);
    assert!(table.contains("`ordered` could not be evaluated on 2 of 3 rejected responses"), "{table}");
    let table = told(&dir, &(rule.to_owned() + &line(&table, "check =")), &answers);
    assert!(table.starts_with("2 of 3 responses accepted"), "{table}");
}

#[test]
fn the_headline_asks_about_the_field_when_all_fail_alike() {
    let (dir, schema) = (Workdir::new(), "schema = 'label.json'");
    let asks = |answers: &[&str]| told(&dir, schema, answers).contains("Does `response` hold the model's answer");
    assert!(asks(&["Label this ticket."; 3]) && asks(&[r#"{"ticket": 1}"#; 3]));
    assert!(!asks(&[BAD; 3]) && !asks(&["Label this.", "Label this.", "Label this.", GOOD]));
}
