//! `--shard`, and merging the shards again.

use serde_json::{Value, json};

use crate::workdir::{BAD, GOOD, Workdir, jsonl, parse_jsonl};

fn day(records: usize) -> String {
    jsonl((0..records).map(|id| json!({"id": id, "v": id % 2, "response": if id % 97 == 96 { BAD } else { GOOD }})))
}

/// Saves each shard of `log` as `LOG.I.json`.
fn audit_shards(dir: &Workdir, log: &str, of: usize, options: &[&str]) -> Vec<String> {
    let audit = |number| {
        let (shard, report) = (format!("{number}/{of}"), format!("{log}.{number}.json"));
        dir.stdout(&[&["audit", log, "-c", "label.json", "--shard", &shard, "-o", &report], options].concat());
        report
    };
    (1..=of).map(audit).collect()
}

fn merge(dir: &Workdir, reports: &[String]) -> Value {
    dir.report(&["merge"].into_iter().chain(reports.iter().map(String::as_str)).collect::<Vec<_>>())
}

#[test]
fn shards_are_balanced_and_their_rows_have_the_true_lines() {
    let dir = Workdir::new();
    dir.write("day", day(6000));
    let mut rows = Vec::new();
    for shard in ["1/3", "2/3", "3/3"] {
        dir.stdout(&["audit", "day", "-c", "label.json", "--shard", shard, "--verdicts", "part.jsonl"]);
        let part = parse_jsonl(&dir.read("part.jsonl"));
        assert!((1900..2100).contains(&part.len()), "{}", part.len());
        rows.extend(part);
    }
    assert_eq!(rows, dir.verdicts(&["day", "-c", "label.json"]));
}

#[test]
fn the_shards_of_several_audits_merge_even_when_some_are_empty() {
    let dir = Workdir::new();
    dir.write("monday", day(500));
    dir.write("tuesday", jsonl([json!({"id": 500, "v": 0, "response": GOOD})]));
    let mut reports =
        [audit_shards(&dir, "monday", 3, &["--by", "v"]), audit_shards(&dir, "tuesday", 3, &["--by", "v"])].concat();
    reports.swap(1, 4);
    assert_eq!(merge(&dir, &reports), dir.report(&["audit", "monday", "tuesday", "-c", "label.json", "--by", "v"]));
    for format in ["csv", "xlsx", "html", "md", "xml"] {
        dir.stdout(&["merge", "tuesday.3.json", "-o", &format!("empty.{format}")]);
    }
}

#[test]
fn a_missing_shard_is_named_and_passes_no_gate() {
    let dir = Workdir::new();
    dir.write("day", day(500));
    let reports = audit_shards(&dir, "day", 3, &[]);
    let run = dir.run(&["merge", &reports[0], &reports[2], "--min-acceptance", "0.5", "-o", "some.json"]);
    assert_eq!(run.status, 3);
    assert!(run.stderr.contains("this is only shards 1, 3 of 3; merge it with shard 2"), "{run:?}");
    assert_eq!(merge(&dir, &["some.json".into()])["complete"], false);
    assert!(dir.run(&["merge", "some.json", "--min-acceptance", "1%"]).stdout.contains("a shard is missing"));
    assert!(dir.trouble(&["merge", "."]).contains("name the reports in it"));
    assert!(dir.trouble(&["merge", "*.json"]).contains("leave out the quotes"));
    assert_eq!(
        merge(&dir, &[reports[1].clone(), "some.json".into()]),
        dir.report(&["audit", "day", "-c", "label.json"])
    );
}

#[test]
fn shards_that_do_not_fit_are_refused() {
    let dir = Workdir::new();
    dir.write("day", day(500));
    audit_shards(&dir, "day", 2, &[]);
    dir.stdout(&["audit", "day", "-c", "label.json", "-o", "whole.json"]);
    let second_shard = |content: String, report| {
        dir.write("day", content);
        dir.stdout(&["audit", "day", "-c", "label.json", "--shard", "2/2", "-o", report]);
    };
    second_shard(day(501), "grown.json");
    second_shard(day(500).replace("bug", "bag"), "edited.json");
    for (others, words) in [
        (&["day.1.json"][..], "both hold shard 1/2"),
        (&["day.2.json", "day.2.json"], "lacks shard 1"),
        (&["day.2.json", "whole.json"], "both count day"),
        (&["grown.json"], "are shards of different audits"),
        (&["edited.json"], "day changed between one shard and another"),
    ] {
        let stderr = dir.trouble(&[&["merge", "day.1.json"], others].concat());
        assert!(stderr.contains(words), "{stderr}");
    }
}

#[test]
fn what_the_whole_would_refuse_is_refused_at_the_merge() {
    let dir = Workdir::new();
    dir.write("day", day(50));
    dir.write("none", "{\"note\": 1}\n");
    audit_shards(&dir, "day", 2, &["--by", "w"]);
    audit_shards(&dir, "none", 2, &[]);
    assert!(dir.trouble(&["merge", "day.1.json", "day.2.json"]).contains("no record of any shard has the field `w`"));
    assert!(dir.trouble(&["merge", "none.1.json", "none.2.json"]).contains("no shard has a response"));
    assert!(dir.trouble(&["audit", "day", "--shard", "0/2"]).contains("I goes from 1 to N"));
    assert!(dir.trouble(&["audit", "-", "--shard", "1/2"]).contains("is a pipe"));
}
