//! `tamis merge`.

use serde_json::{Value, json};

use crate::workdir::{BAD, GOOD, Workdir, jsonl, repository};

/// A folder with the logs `a`, `b` and `c`, each beside its report.
fn parts() -> Workdir {
    let dir = Workdir::new();
    for (index, name) in ["a", "b", "c"].into_iter().enumerate() {
        let invented = format!(r#"{{"label": "bug", "priority": 1, "canary_{name}": 0}}"#);
        let responses = [GOOD, BAD, &format!("```json\n{GOOD}\n```"), &invented];
        let time = format!("2026-10-21T0{index}:30:00Z");
        let records =
            (0..9).map(|n| json!({"id": n, "v": n % 2, "timestamp": time, "response": responses[(n + index) % 4]}));
        dir.write(&format!("{name}.jsonl"), jsonl(records) + "{\"torn\n");
        save(&dir, &format!("{name}.jsonl"), &format!("{name}.json"), &[]);
    }
    dir
}

fn save(dir: &Workdir, log: &str, report: &str, options: &[&str]) {
    dir.stdout(&[&["audit", log, "-c", "label.json", "--by", "v", "-o", report], options].concat());
}

#[test]
fn parts_add_up_to_the_bytes_of_the_whole() {
    let dir = parts();
    save(&dir, "*.jsonl", "whole.json", &[]);
    dir.stdout(&["merge", "c.json", "a.json", "-o", "ca.json"]);
    dir.stdout(&["merge", "b.json", "ca.json", "-o", "merged.json"]);
    assert_eq!(dir.read("merged.json"), dir.read("whole.json"));
}

#[test]
fn routes_and_calls_that_span_groups_add_up_too() {
    let dir = Workdir::new();
    let route =
        |name| format!("[[route]]\nname = '{name}'\nwhen = \"record.task == '{name}'\"\ncontract = 'label.json'\n");
    dir.write("routes.toml", ["x", "unused", "y"].map(route).concat());
    let record = |n: usize| {
        let answers = [GOOD, BAD, BAD, r#"{"label": "Bug", "priority": 1, "why": 0}"#, "{"];
        let call =
            |k: usize| json!({"function": {"name": format!("t{}", k % 2), "arguments": answers[(n + k * k) % 5]}});
        let response = json!({"choices": [{"message": {"tool_calls": (0..=n % 4).map(call).collect::<Vec<_>>()}}]});
        let (task, time) = (["y", "x", "z"][n % 3], 1_800_000_000 + 500 * n);
        match n % 11 {
            0 => json!({"id": n, "task": task, "timestamp": time, "error": "busy", "status": 429}),
            _ => json!({"id": n, "task": task, "timestamp": time, "response": response}),
        }
    };
    let audit =
        |log: &str, report: &str| dir.stdout(&["audit", log, "-c", "routes.toml", "--by", "tool", "-o", report]);
    for (name, records) in [("a", 0..1), ("b", 1..50), ("c", 50..120)] {
        dir.write(&format!("{name}.jsonl"), jsonl(records.map(|n| record(n + 1))));
        audit(&format!("{name}.jsonl"), &format!("{name}.json"));
    }
    audit("*.jsonl", "whole.json");
    dir.stdout(&["merge", "c.json", "a.json", "b.json", "-o", "merged.json"]);
    assert_eq!(dir.read("merged.json"), dir.read("whole.json"));
    assert_eq!(dir.report(&["merge", "whole.json"])["format"], 2);
}

#[test]
fn parts_that_do_not_belong_together_are_refused_by_name() {
    let dir = parts();
    dir.stdout(&["audit", "b.jsonl", "--by", "v", "-o", "contract.json"]);
    dir.stdout(&["compare", "b.jsonl", "-c", "label.json", "--by", "v", "-o", "comparison.json"]);
    save(&dir, "b.jsonl", "tolerant.json", &["--tolerate", "code_fence"]);
    save(&dir, "b.jsonl", "grouped.json", &["--by", "id"]);
    save(&dir, "b.jsonl", "filtered.json", &["--since", "2026-01-01"]);
    save(&dir, dir.path("a.jsonl").to_str().unwrap(), "again.json", &[]);
    dir.write("newer.json", dir.read("b.json").replace("\"format\": 1", "\"format\": 99"));
    dir.write("edited.json", dir.read("b.json").replacen("\"accepted\": 2", "\"accepted\": 9", 1));
    dir.write("cut.json", &dir.read("b.json")[..500]);
    for (report, reason) in [
        ("a.json", "both count a.jsonl"),
        ("again.json", "both count"),
        ("contract.json", "different contracts"),
        ("tolerant.json", "--tolerate"),
        ("grouped.json", "grouped by v, id"),
        ("filtered.json", "--since"),
        ("comparison.json", "is a comparison"),
        ("newer.json", "upgrade tamis"),
        ("edited.json", "damaged or was edited"),
        ("cut.json", "not one whole JSON report"),
        ("label.json", "not a tamis report"),
    ] {
        let refusal = dir.trouble(&["merge", "a.json", report]);
        assert!(refusal.contains(report) && refusal.contains(reason), "{refusal}");
    }
}

#[test]
fn a_log_that_was_rotated_or_has_grown_is_not_counted_twice() {
    let dir = Workdir::new();
    let log = |records| {
        jsonl(
            (0..records)
                .map(|n| json!({"id": format!("call-{n}"), "v": 1, "timestamp": 1_800_000_000 + n, "response": GOOD})),
        )
    };
    dir.write("app.jsonl", log(900));
    save(&dir, "app.jsonl", "first.json", &[]);
    for (name, records) in [("app.jsonl.1", 900), ("app.jsonl", 1000), ("app.jsonl.1", 1000)] {
        dir.write(name, log(records));
        save(&dir, name, "second.json", &[]);
        assert!(dir.trouble(&["merge", "first.json", "second.json"]).contains("both count"));
    }
}

const DAY: u64 = 86_400;
const MONDAY: u64 = 1_800_230_400;

/// Ten calls a day from Monday on, and each day a damaged line and a call with no time.
fn days(days: u64) -> String {
    let day = |day: u64| {
        let call = |n| json!({"id": format!("{day}-{n}"), "v": n % 2, "timestamp": MONDAY + day * DAY + n, "response": if n < day { BAD } else { GOOD }});
        jsonl((0..10).map(call).chain([json!({"id": day, "v": 0, "response": GOOD})])) + "{\"torn\n"
    };
    (0..days).map(day).collect()
}

fn save_days(dir: &Workdir, log: &str, report: &str, days: std::ops::Range<u64>, options: &[&str]) {
    let [since, until] = [days.start, days.end].map(|day| (MONDAY + day * DAY).to_string());
    save(dir, log, report, &[&["--since", &since, "--until", &until], options].concat());
}

#[test]
fn days_cut_from_a_growing_log_add_up_to_the_week() {
    let dir = Workdir::new();
    for day in 0..3 {
        dir.write("app.jsonl", days(day + 2));
        save_days(&dir, "app.jsonl", &format!("{day}.json"), day..day + 1, &[]);
    }
    save_days(&dir, "app.jsonl", "week.json", 0..3, &[]);
    let week = dir.report(&["merge", "week.json"]);
    let sum = dir.report(&["merge", "0.json", "1.json", "2.json"]);
    for part in ["records", "accepted", "failures", "groups", "time", "inputs", "windows"] {
        assert_eq!(sum[part], week[part], "{part}");
    }
    let rows = sum["set_aside"].as_array().unwrap();
    assert_eq!(rows.iter().map(|row| &row["records"]).collect::<Vec<_>>(), [4, 10, 4]);
    assert_eq!(
        sum["time"]["days"].as_array().unwrap().iter().map(|day| &day["accepted"]).collect::<Vec<_>>(),
        [10, 9, 8]
    );

    dir.stdout(&["merge", "2.json", "0.json", "-o", "ends.json"]);
    assert_eq!(dir.report(&["merge", "1.json", "ends.json"]), sum);
    assert!(dir.trouble(&["merge", "1.json", "week.json"]).contains("overlap"));
    assert!(dir.trouble(&["merge", "1.json", "1.json"]).contains("both count app.jsonl"));
}

#[test]
fn shards_and_separate_logs_can_be_cut_by_time_too() {
    let dir = Workdir::new();
    dir.write("app.jsonl", days(3));
    dir.write("other.jsonl", days(2).replace("\"id\":", "\"other_id\":"));
    save_days(&dir, "app.jsonl", "first.json", 0..1, &[]);
    save_days(&dir, "other.jsonl", "other.json", 0..1, &[]);
    save_days(&dir, "app.jsonl", "rest.json", 1..3, &[]);
    save_days(&dir, "app.jsonl", "1.json", 1..3, &["--shard", "1/2"]);
    save_days(&dir, "app.jsonl", "2.json", 1..3, &["--shard", "2/2"]);
    let sum = dir.report(&["merge", "2.json", "first.json", "other.json", "1.json"]);
    assert_eq!(sum, dir.report(&["merge", "other.json", "rest.json", "first.json"]));
    assert_eq!([&sum["responses"], &sum["records"]["read"], &sum["records"]["unreadable"]], [40, 60, 5]);
}

#[test]
fn a_sum_drops_retry_figures_and_says_so() {
    let dir = parts();
    save(&dir, "b.jsonl", "retries.json", &["--request-id", "id", "--attempt", "v"]);
    dir.stdout(&["merge", "retries.json", "a.json", "-o", "sum.json"]);
    let mut sum = dir.report(&["merge", "sum.json", "c.json"]);
    assert_eq!(sum.as_object_mut().unwrap().remove("dropped"), Some(json!(["retries"])));
    assert_eq!(sum, dir.report(&["merge", "a.json", "b.json", "c.json"]));
    assert_eq!(sum["tamis"], env!("CARGO_PKG_VERSION"));
}

#[test]
fn a_report_opens_with_its_keys_in_any_order() {
    let dir = parts();
    let mut report = dir.report(&["merge", "a.json"]);
    report.sort_all_objects();
    dir.write("sorted.json", report.to_string());
    assert_eq!(dir.report(&["merge", "sorted.json"]), report);
}

#[test]
fn one_name_with_other_content_is_another_input() {
    let dir = parts();
    dir.write("a.jsonl", dir.read("b.jsonl"));
    save(&dir, "a.jsonl", "next.json", &[]);
    assert_eq!(dir.report(&["merge", "a.json", "next.json"])["responses"], 18);
}

#[test]
fn a_lone_report_renders_again_with_what_cannot_be_added() {
    let dir = parts();
    let options = ["--by", "v", "--request-id", "id", "--attempt", "v", "-o", "saved.json"];
    let shown = dir.stdout(&[&["compare", "a.jsonl", "-c", "label.json"], &options[..]].concat());
    assert_eq!(dir.stdout(&["merge", "saved.json", "-o", "again.json"]), shown);
    assert_eq!(dir.read("again.json"), dir.read("saved.json"));
}

#[test]
fn no_text_strips_saved_reports() {
    let dir = parts();
    save(&dir, "b.jsonl", "quiet.json", &["--no-text"]);
    dir.stdout(&["compare", "a.json", "b.json", "-o", "comparison.json"]);
    assert!(dir.read("a.json").contains("canary") && dir.read("comparison.json").contains("canary"));
    for args in [&["a.json", "--no-text"][..], &["comparison.json", "--no-text"], &["a.json", "quiet.json"]] {
        let merged = dir.report(&[&["merge"], args].concat()).to_string();
        assert!(!merged.contains("canary") && !merged.contains("bug") && merged.contains("$.*"), "{merged}");
    }
}

#[test]
fn the_sum_can_be_gated() {
    let dir = parts();
    let gate = |rate| dir.run(&["merge", "a.json", "b.json", "--min-acceptance", rate]).status;
    assert_eq!([gate("0.25"), gate("0.27"), gate("0.3")], [0, 3, 1]);
}

#[test]
fn a_call_counts_once_in_each_sum_and_a_response_once_for_each_wrong_value() {
    let dir = Workdir::new();
    dir.write("tags.json", r#"{"items": {"enum": ["a"]}}"#);
    let call = |id: u32, cost: Value, answers: &[&str]| {
        let choices: Vec<_> = answers.iter().map(|text| json!({"message": {"content": text}})).collect();
        json!({"id": id, "v": id % 2, "cost": cost, "response": {"choices": choices}})
    };
    let first = [call(1, json!(0.1), &["[]", r#"["x", "x", "y"]"#, r#"["x"]"#]), call(2, json!("0.2"), &["[]"])];
    let second = [
        call(3, json!(1e-25), &[r#"["y"]"#]),
        call(4, json!("n/a"), &[r#"["x"]"#]),
        json!({"cost": 9, "error": "busy"}),
    ];
    for (name, log) in [("a", jsonl(first)), ("b", jsonl(second))] {
        dir.write(&format!("{name}.jsonl"), log);
        let (log, report) = (format!("{name}.jsonl"), format!("{name}.json"));
        dir.stdout(&["audit", &log, "-c", "tags.json", "--by", "v", "--sum", "cost", "-o", &report]);
    }
    let text: String = dir.stdout(&["merge", "a.json", "b.json", "--format", "json"]).split_whitespace().collect();
    let rejected = "0.1000000000000000000000001";
    assert!(
        text.contains(&format!(r#"{{"all":0.3000000000000000000000001,"rejected":{rejected},"missing":1}}"#)),
        "{text}"
    );
    assert!(text.contains(&format!(
        r#"[{{"value":"x","responses":3}},{{"value":"y","responses":2}}],"sums":{{"cost":{rejected}}}"#
    )));
    assert_eq!(
        dir.report(&["merge", "a.json"])["groups"][0]["sums"]["cost"],
        json!({"all": 0.2, "rejected": 0, "missing": 0})
    );
    let warnings = |report| dir.run(&["merge", report, "--format", "csv"]).stderr;
    assert!(warnings("b.json").contains("leaves out 1 call with no number") && warnings("a.json").is_empty());
    assert!(dir.report(&["merge", "a.json", "--no-text"])["failures"][0].get("values").is_none());

    dir.stdout(&["audit", "b.jsonl", "-c", "tags.json", "--by", "v", "-o", "plain.json"]);
    let sum = dir.report(&["merge", "a.json", "plain.json"]);
    assert_eq!(
        [&sum["sums"], &sum["failures"][0]["sums"], &sum["dropped"]],
        [&Value::Null, &Value::Null, &json!(["sums"])]
    );
    assert!(dir.trouble(&["audit", "a.jsonl", "--sum", "cots"]).contains("did you mean `cost`?"));
    assert!(dir.trouble(&["audit", "a.jsonl", "--sum", "response"]).contains("no judged call has a number"));
}

#[test]
fn a_row_with_too_many_values_lists_none_in_any_split() {
    let dir = Workdir::new();
    for (name, labels) in [("a", 0..600), ("b", 400..1001)] {
        let record =
            |n| json!({"id": format!("{name}{n}"), "v": 1, "response": GOOD.replace("bug", &format!("label {n}"))});
        dir.write(&format!("{name}.jsonl"), jsonl(labels.map(record)));
        save(&dir, &format!("{name}.jsonl"), &format!("{name}.json"), &[]);
    }
    save(&dir, "*.jsonl", "whole.json", &[]);
    assert_eq!(dir.report(&["merge", "b.json"])["failures"][0]["values"].as_array().unwrap().len(), 601);
    let sum = dir.report(&["merge", "a.json", "b.json"]);
    assert_eq!([&sum["failures"][0]["many_values"], &sum["failures"][0]["values"]], [&json!(true), &Value::Null]);
    assert_eq!(sum, dir.report(&["merge", "whole.json"]));
}

/// The files are never made again: they stand for the reports that users have saved.
#[test]
fn reports_of_format_1_open() {
    let dir = Workdir::new();
    for name in ["audit", "comparison"] {
        let path = repository(&format!("tests/data/format-1/{name}.json"));
        let saved: Value = serde_json::from_str(&std::fs::read_to_string(&path).unwrap()).unwrap();
        let opened =
            dir.report(&["merge", &path, "-o", "r.html", "-o", "r.xlsx", "-o", "r.csv", "-o", "r.md", "-o", "r.xml"]);
        for part in [
            "/records",
            "/accepted",
            "/groups/0/layers",
            "/failures/0/examples",
            "/time/periods",
            "/retries",
            "/comparisons",
        ] {
            let [opened, saved] = [&opened, &saved].map(|report| report.pointer(part).unwrap_or(&Value::Null));
            assert!(holds(opened, saved), "{name}{part}: {opened} lacks some of {saved}");
        }
    }
}

/// Nor are these. Between them they have the fields that format 1 lacked, so none can be renamed unseen.
#[test]
fn reports_of_format_2_open_whole() {
    for name in ["audit", "comparison"] {
        let path = repository(&format!("tests/data/format-2/{name}.json"));
        let saved: Value = serde_json::from_str(&std::fs::read_to_string(&path).unwrap()).unwrap();
        let run = Workdir::new().run(&["merge", &path, "--format", "json"]);
        let opened: Value = serde_json::from_str(&run.stdout).unwrap();
        for (part, saved) in saved.as_object().unwrap().iter().filter(|(part, _)| *part != "tamis") {
            assert!(holds(&opened[part], saved), "{name}: {part}: {} lacks some of {saved}", opened[part]);
        }
    }
}

/// Whether `new` is `old`, but for added fields and for words that are written anew.
fn holds(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Object(_), Value::Object(old)) => {
            old.iter().all(|(key, old)| ["meaning", "cure"].contains(&key.as_str()) || holds(&new[key], old))
        }
        (Value::Array(new), Value::Array(old)) => {
            new.len() == old.len() && new.iter().zip(old).all(|(new, old)| holds(new, old))
        }
        _ => new == old,
    }
}
