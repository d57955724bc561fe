//! `tamis check` and `tamis explain`.

use std::io::Write;

use serde_json::Value;

use crate::workdir::{BAD, GOOD, Workdir};

#[test]
fn each_finding_has_a_caret_in_the_text() {
    let dir = Workdir::new();
    dir.write("answer.json", "{\n  \"label\": \"Bug\",\n  \"priority\": \"1\"\n}\n");
    let run = dir.run(&["check", "answer.json", "-c", "label.json"]);
    assert_eq!(run.status, 1);
    for shown in [
        "error[enum_case]: $.label: ",
        " --> answer.json:2:12\n  |\n2 |   \"label\": \"Bug\",\n  |            ^^^^^\n",
        "3 |   \"priority\": \"1\"\n  |               ^^^\n",
        "\nrejected at schema: 2 findings\n",
    ] {
        assert!(run.stdout.contains(shown), "{}", run.stdout);
    }
}

#[test]
fn the_last_line_says_what_was_and_was_not_checked() {
    let dir = Workdir::new();
    let last = |args: &[&str], answer: &str| {
        let run = dir.pipe(&[&["check"], args].concat(), answer.as_bytes());
        (run.status, run.stdout.lines().last().unwrap().to_owned())
    };
    let fenced = format!("```\n{GOOD}\n```");
    assert_eq!(last(&[], BAD), (0, "accepted: passed syntax; only syntax was checked".into()));
    assert_eq!(last(&["-c", "label.json"], ""), (1, "rejected at syntax: 1 finding; not reached: schema".into()));
    assert_eq!(
        last(&["-c", "label.json"], &fenced).1,
        "rejected at syntax: 1 finding; it would pass with --tolerate code_fence"
    );
    assert_eq!(
        last(&["-", "-c", "label.json", "--tolerate", "code_fence"], &fenced),
        (0, "accepted: passed syntax, schema; facts not checked; tolerated: code_fence".into())
    );
    assert!(dir.trouble(&["check", "lost.json"]).contains("cannot read lost.json"));
}

#[test]
fn feedback_lists_every_fault_and_asks_for_the_whole_json() {
    let dir = Workdir::new();
    let feedback = |schema, answer: &str| dir.pipe(&["check", "-c", schema, "--feedback"], answer.as_bytes()).stdout;
    assert_eq!(feedback("label.json", GOOD), "");
    let text = feedback("label.json", r#"{"priority": 9, "note": 1}"#);
    for part in ["- $.label: ", "- $.priority: ", "- $.note: ", "the whole corrected JSON"] {
        assert!(text.contains(part), "{text}");
    }
    dir.write("list.json", r#"{"items": {"type": "string"}}"#);
    let text = feedback("list.json", &format!("{:?}", [1; 100]));
    assert!(text.lines().count() == 8 && text.contains("95 more places at $[*]"), "{text}");
}

#[test]
fn a_fact_reads_the_record_that_is_given() {
    let dir = Workdir::new();
    dir.write("tamis.toml", "[[fact]]\nname = 'quoted'\ncheck = 'record.mail.contains(label)'");
    dir.write("record.json", r#"{"mail": "a bug"}"#);
    assert_eq!(dir.pipe(&["check", "--record", "record.json"], GOOD.as_bytes()).status, 0);
    let run = dir.pipe(&["check"], GOOD.as_bytes());
    assert!(run.status == 1 && run.stderr.contains("--record"), "{run:?}");
}

#[test]
fn an_answer_cannot_steer_the_terminal() {
    let dir = Workdir::new();
    let answer = "{\"a\u{9b}\u{202e}\\u001b]0;x\": \u{1b}]0;title\u{7}}";
    dir.write("answer.json", answer);
    for options in [&[][..], &["--feedback"]] {
        let output =
            dir.command(&[&["check", "answer.json"], options].concat()).env("CLICOLOR_FORCE", "1").output().unwrap();
        let shown = String::from_utf8(output.stdout).unwrap();
        assert!(
            shown.contains("title") && !shown.contains("\u{1b}]") && !shown.contains(['\u{9b}', '\u{202e}', '\u{7}']),
            "{shown:?}"
        );
    }
}

#[test]
fn explain_gives_the_meaning_and_the_cure() {
    let dir = Workdir::new();
    let list = dir.stdout(&["explain"]);
    assert!(list.contains("  trailing_comma ") && list.lines().all(|line| line.len() <= 80), "{list}");
    let page = dir.stdout(&["explain", "Code-Fence"]);
    assert!(page.starts_with("code_fence (syntax layer)") && page.contains("--tolerate code_fence"), "{page}");
    assert!(!dir.stdout(&["explain", "truncated"]).contains("--tolerate"));
    assert!(dir.stdout(&["explain", "undecided"]).contains("could not be evaluated"));
    assert!(dir.trouble(&["explain", "truncate"]).contains("did you mean `truncated`?"));
}

#[test]
fn an_answer_over_the_limit_is_not_read_to_its_end() {
    let dir = Workdir::new();
    dir.write("tamis.toml", "max_response_bytes = 6");
    assert_eq!(dir.pipe(&["check"], "\"éé\"".as_bytes()).status, 0);

    // The limit falls inside a character, and the pipe is never closed.
    let (reader, mut writer) = std::io::pipe().unwrap();
    writer.write_all("é".repeat(100).as_bytes()).unwrap();
    let output = dir.command(&["check", "--format", "json"]).stdin(reader).output().unwrap();
    let row: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((row["findings"][0]["error"].as_str(), &row["response"]), (Some("too_large"), &Value::Null));
}
