//! No output replaces a log, and nothing that a model wrote gets past `--no-text`.

use serde_json::json;

use crate::workdir::{BAD, GOOD, Workdir, jsonl, parse_jsonl};

fn day(name: &str) -> String {
    jsonl([GOOD, BAD].map(|response| json!({"id": format!("{name}{}", response.len()), "response": response})))
}

#[test]
fn a_glob_after_an_output_option_replaces_no_log() {
    for (option, monday, log) in [
        ("--rejected", "mon.jsonl", day("a")),
        ("--verdicts", "mon.JSONL", format!("2026-10-21 INFO {}", day("a"))),
        ("--accepted", "mon.csv", "response\n1\n".into()),
        ("-o", "mon.json", r#"{"format": 2, "complete": true, "response": "1"}"#.into()),
        ("-o", "mon.xlsx", "PK\u{3}\u{4}\n\0\0".into()),
    ] {
        let dir = Workdir::new();
        dir.write(monday, &log);
        dir.write("tue.jsonl", day("b"));
        assert!(dir.trouble(&["audit", option, monday, "tue.jsonl"]).contains("may be a log"), "{monday}");
        assert_eq!(dir.read(monday), log);
    }
}

#[test]
fn earlier_outputs_are_replaced() {
    let dir = Workdir::new();
    dir.write("log.jsonl", day("a"));
    let reports = "-o r.json -o r.csv -o r.xlsx -o r.html -o r.md -o r.xml";
    let command = format!("audit log.jsonl {reports} --verdicts all.csv --accepted good.parquet --rejected bad.jsonl");
    dir.stdout(&Vec::from_iter(command.split(' ')));
    assert_eq!(dir.read("bad.jsonl"), "");
    for _ in 0..2 {
        dir.stdout(&Vec::from_iter(command.split(' ').chain(["-c", "label.json"])));
        assert_eq!(parse_jsonl(&dir.read("bad.jsonl")).len(), 1);
    }
}

#[test]
fn rows_on_stdout_send_the_report_to_stderr() {
    let dir = Workdir::new();
    dir.write("log.jsonl", day("a"));
    let run = dir.run(&["audit", "log.jsonl", "-c", "label.json", "--rejected", "-"]);
    assert_eq!(parse_jsonl(&run.stdout)[0]["response"], BAD);
    assert!(run.status == 0 && run.stderr.starts_with("1 of 2 "), "{run:?}");
    for other in [["--accepted", "-"], ["--format", "json"]] {
        assert!(dir.trouble(&[&["audit", "log.jsonl", "--rejected", "-"], &other[..]].concat()).contains("stdout"));
    }
}

#[test]
fn no_text_refuses_a_field_that_may_hold_the_models_words() {
    let dir = Workdir::new();
    let record =
        json!({"response": GOOD, "reasoning": "canary", "meta": {"note": "canary"}, "reasoning_effort": "low"});
    dir.write("log.jsonl", jsonl([record]));
    for field in ["reasoning", "meta"] {
        let message = dir.trouble(&["audit", "log.jsonl", "--no-text", "--by", field]);
        assert!(message.contains("drop --no-text") && !message.contains("canary"), "{message}");
    }
    assert!(dir.stdout(&["audit", "log.jsonl", "--no-text", "--by", "reasoning_effort"]).contains("low"));
}

#[test]
fn no_text_shows_no_copy_of_the_answer_under_another_name() {
    let record = |n| {
        let text = if n % 5 == 0 { r#"{"secret": "Jean 0612", "n": 1"# } else { r#"{"secret": "none", "n": 1}"# };
        let parsed = json!({"secret": if n % 5 == 0 { "Jean 0612" } else { "none" }, "n": 1});
        json!({"id": n, "response": text, "tidy": text, "start": &text[..22], "seen": [text], "found": parsed, "meta": {"echo": text}})
    };
    let dir = Workdir::new();
    dir.write("log.jsonl", jsonl((0..400).map(record)));
    let audit = ["audit", "log.jsonl", "--response", "response", "--no-text"];
    assert_eq!(dir.report(&[&audit[..], &["--why"]].concat())["why"], json!([]));
    for field in ["tidy", "start", "seen", "found", "meta"] {
        for option in ["--keep", "--by"] {
            let run = dir.run(&[&audit[..], &[option, field, "--verdicts", "-"]].concat());
            assert_eq!((run.status, run.stdout.as_str()), (2, ""), "{option} {field}");
        }
    }
}

#[test]
fn no_text_refuses_the_pairs_and_strata_of_such_a_field_even_in_a_saved_comparison() {
    let dir = Workdir::new();
    let record = |v, response| json!({"v": v, "response": response, "reasoning": "canary", "meta": {"note": "canary"}});
    dir.write("log.jsonl", jsonl([record(1, GOOD), record(2, "{")]));
    for options in [["--pair", "reasoning"], ["--pair", "meta"], ["--stratify", "reasoning"], ["--stratify", "meta"]] {
        let compare = [&["compare", "log.jsonl", "--by", "v", "-o", "saved.json"][..], &options].concat();
        dir.stdout(&compare);
        for command in [&compare[..], &["merge", "saved.json"]] {
            let message = dir.trouble(&[command, &["--no-text"]].concat());
            assert!(message.contains("drop --no-text") && !message.contains("canary"), "{message}");
        }
    }
}
