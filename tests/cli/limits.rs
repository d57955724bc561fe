//! Input at and beyond the stated limits ends in a right count or a clear refusal.

use serde_json::{Value, json};

use crate::workdir::{GOOD, Workdir, jsonl};

fn log(answers: impl IntoIterator<Item = String>) -> String {
    jsonl(answers.into_iter().map(|answer| json!({"response": answer})))
}

fn nested(depth: usize) -> String {
    "[".repeat(depth) + &"]".repeat(depth)
}

/// The first error of each row, or else its outcome.
#[track_caller]
fn check(log: String, expected: &[&str]) {
    let dir = Workdir::new();
    dir.write("log", log);
    let told = |row: &Value| row.pointer("/findings/0/error").unwrap_or(&row["outcome"]).clone();
    assert_eq!(dir.verdicts(&["log"]).iter().map(told).collect::<Vec<_>>(), expected);
}

#[test]
fn an_answer_may_nest_128_deep_and_a_record_to_any_depth() {
    check(log([128, 129, 100_000].map(nested)), &["accepted", "too_deep", "too_deep"]);
    let deep = nested(100_000);
    let lines = [
        format!(r#"{{"x": {deep}, "response": "1"}}"#),
        r#"{"x":"#.repeat(100_000),
        format!(r#"{{"response": {deep}}}"#),
    ];
    check(lines.join("\n"), &["accepted", "unreadable", "too_deep"]);
}

#[test]
fn an_answer_may_have_16_mib() {
    let dir = Workdir::new();
    let line = |bytes: usize| format!("\"{}\"\n", "a".repeat(bytes - 2));
    dir.write("log", line(16 << 20) + &line((16 << 20) + 1));
    let report = dir.report(&["audit", "log", "--response", "$"]);
    assert_eq!([&report["responses"], &report["accepted"]], [2, 1]);
    assert_eq!(report["failures"][0]["error"], "too_large");
}

#[test]
fn there_may_be_10_000_groups() {
    let dir = Workdir::new();
    let users = |count| jsonl((0..count).map(|user| json!({"user": user, "response": "1"})));
    dir.write("log", users(10_000));
    assert_eq!(dir.report(&["audit", "log", "--by", "user"])["groups"].as_array().unwrap().len(), 10_000);
    dir.write("log", users(10_001));
    assert!(dir.trouble(&["audit", "log", "--by", "user"]).contains("--by user makes more than 10,000 groups"));
}

#[test]
fn invented_keys_fold_into_one_row() {
    let dir = Workdir::new();
    dir.write("log", log((0..2000).map(|n| GOOD.replace('}', &format!(r#", "a{n}": 0, "b{n}": 0}}"#)))));
    let report = dir.report(&["audit", "log", "-c", "label.json"]);
    let [row] = &report["failures"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!(json!([row["field"], row["responses"], row["occurrences"]]), json!(["$.*", 2000, 4000]));
}

#[test]
fn a_long_line_with_much_damage_keeps_every_sound_record() {
    let dir = Workdir::new();
    let line = r#"{"response": oops}{"response": "1"}"#.repeat(10_000);
    dir.write("log", format!("{line}\n{line}"));
    let report = dir.report(&["audit", "log"]);
    assert_eq!([&report["accepted"], &report["records"]["unreadable"]], [20_000, 20_000]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_trouble() {
    let dir = Workdir::new();
    dir.write("log", log([GOOD.into()]));
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    let output = dir.command(&["audit", "log"]).stdout(full).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8(output.stderr).unwrap().contains("cannot write to standard output"));
}
