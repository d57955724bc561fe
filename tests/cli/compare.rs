//! `tamis compare`, gates, retries, and the terminal report.

use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use crate::workdir::{BAD, GOOD, Workdir, jsonl, repository};

const BY_VERSION: [&str; 6] = ["compare", "log.jsonl", "-c", "label.json", "--by", "v"];
const TORN: &str = "{\"v\": \"v1\", \"resp\n";

/// Inputs numbered from 0, of which the first fail.
fn side(version: &str, failures: usize, responses: usize) -> String {
    stratum(version, "all", failures, responses)
}

fn stratum(version: &str, source: &str, failures: usize, responses: usize) -> String {
    let answer = |input| if input < failures { BAD } else { GOOD };
    jsonl(
        (0..responses).map(|input| json!({"v": version, "source": source, "input": input, "response": answer(input)})),
    )
}

fn with_log(log: impl AsRef<[u8]>) -> Workdir {
    let dir = Workdir::new();
    dir.write("log.jsonl", log);
    dir
}

fn comparison(dir: &Workdir, options: &[&str]) -> Value {
    dir.report(&[&BY_VERSION, options].concat())["comparisons"][0].take()
}

fn status(log: String, options: &[&str]) -> i32 {
    with_log(log).run(&[&BY_VERSION, options].concat()).status
}

#[test]
fn the_summary_can_be_quoted() {
    let got = comparison(&with_log(side("v10", 80, 1000) + &side("v2", 120, 1000)), &[]);
    assert_eq!(
        got["summary"],
        "v10 is better than v2: it fails 4.0 points less often (95% interval 1.4 to 6.6), \
         with 920 of 1,000 responses accepted against 880 of 1,000."
    );
    assert_eq!(
        [&got["changes"][0]["error"], &got["changes"][0]["significant"]],
        [&json!("out_of_range"), &json!(true)]
    );
}

#[test]
fn an_unclear_verdict_says_how_much_data_would_tell() {
    let got = comparison(&with_log(side("v1", 12, 200) + &side("v2", 18, 200)), &[]);
    assert_eq!(got["verdict"], "unclear");
    assert_eq!(got["notes"][0], "It would take about 1,400 responses a side to show a difference of 3.0 points.");
}

#[test]
fn several_candidates_raise_the_level() {
    let two = side("v1", 120, 1000) + &side("v2", 92, 1000);
    assert_eq!(comparison(&with_log(&two), &[])["verdict"], "better");
    let got = comparison(&with_log(two + &side("v3", 120, 1000)), &[]);
    assert_eq!([&got["verdict"], &got["level"]], [&json!("unclear"), &json!(0.975)]);
}

#[test]
fn curing_syntax_does_not_make_the_schema_look_worse() {
    let broken = jsonl((0..500).map(|_| json!({"v": "v1", "response": "no"})));
    let got = comparison(&with_log(broken + &side("v1", 100, 500) + &side("v2", 200, 1000)), &[]);
    let changes = got["changes"].as_array().unwrap().iter();
    let changes: Vec<_> = changes.map(|row| json!([row["error"], row["difference"], row["significant"]])).collect();
    assert_eq!(changes, [json!(["no_json", -0.5, true]), json!(["out_of_range", 0.0, false])]);
}

#[test]
fn an_input_is_one_unit_however_often_it_occurs() {
    let log = side("v1", 12, 40) + &side("v2", 2, 43);
    let once = comparison(&with_log(&log), &["--pair", "input"]);
    assert_eq!(once["paired"]["fixed_ids"], json!(["2", "3", "4", "5", "6", "7", "8", "9", "10", "11"]));
    assert_eq!([&once["paired"]["pairs"], &once["paired"]["unmatched"]], [40, 3]);
    let thrice = comparison(&with_log(log.repeat(3)), &["--pair", "input"]);
    assert_eq!(
        [&thrice["summary"], &thrice["low"], &thrice["paired"]["p"]],
        [&once["summary"], &once["low"], &once["paired"]["p"]]
    );
}

#[test]
fn a_broken_input_shows_how_it_failed() {
    let dir = with_log(side("v1", 1, 5) + &side("v2", 3, 5));
    let broken = comparison(&dir, &["--pair", "input"])["paired"]["broken_examples"].take();
    let shown = [0, 1].map(|n| json!([broken[n]["id"], broken[n]["error"], broken[n]["example"]["at"]["line"]]));
    assert_eq!(shown, [json!(["1", "out_of_range", 7]), json!(["2", "out_of_range", 8])]);
    assert_eq!(broken[0]["example"]["excerpt"]["marked"], "9");
    assert!(!comparison(&dir, &["--pair", "input", "--no-text"]).to_string().contains("bug"));
}

#[test]
fn many_runs_of_an_input_are_compared_by_their_share_of_failures() {
    let runs = |version, failing: usize| (0..10).map(move |run| side(version, if run < failing { 40 } else { 0 }, 40));
    let got = comparison(&with_log(runs("v1", 2).chain(runs("v2", 4)).collect::<String>()), &["--pair", "input"]);
    assert_eq!([&got["verdict"], &got["paired"]["broken"]], [&json!("worse"), &json!(40)]);
    assert!((got["difference"].as_f64().unwrap() - 0.2).abs() < 1e-12);
}

/// Calls with `choices` choices each, which all fare alike.
fn calls(version: &str, failures: usize, calls: usize, choices: usize) -> String {
    jsonl((0..calls).map(|input| {
        let choice = json!({"message": {"content": if input < failures { BAD } else { GOOD }}});
        json!({"v": version, "source": "all", "input": input, "timestamp": 1_800_000_000, "response": {"choices": vec![choice; choices]}})
    }))
}

#[test]
fn eight_choices_that_fare_alike_say_as_much_as_one() {
    let figures = |choices, options: &[&str]| {
        let dir = with_log(calls("v1", 10, 100, choices) + &calls("v2", 16, 100, choices));
        let report = dir.report(&[&BY_VERSION, options].concat());
        let got = &report["comparisons"][0];
        let places = ["/acceptance/low", "/groups/0/acceptance/low", "/time/periods/0/acceptance/low"];
        let lows = places.map(|place| report.pointer(place).unwrap()).into_iter();
        let figures = lows.chain([&got["low"], &got["adjusted"]["high"], &got["changes"][0]["p"]]);
        figures.map(|figure| figure.as_f64().map(|figure| (figure * 1e9).round())).collect::<Vec<_>>()
    };
    for options in
        [&[][..], &["--pair", "input"], &["--stratify", "source"], &["--request-id", "input", "--attempt", "timestamp"]]
    {
        assert_eq!(figures(8, options), figures(1, options), "{options:?}");
    }
}

#[test]
fn a_saved_report_keeps_calls_as_units_and_an_older_one_is_taken_cautiously() {
    let dir = with_log(calls("v1", 10, 100, 8) + &calls("v2", 16, 100, 8));
    let mut saved = dir.report(&["audit", "log.jsonl", "-c", "label.json", "--by", "v"]);
    let compared = |saved: &Value| {
        dir.write("saved.json", saved.to_string());
        dir.report(&["compare", "saved.json", "--by", "v"])["comparisons"][0].take()
    };
    assert_eq!(compared(&saved), comparison(&dir, &[]));

    fn forget_pairs(value: &mut Value) {
        value.as_array_mut().into_iter().flatten().for_each(forget_pairs);
        if let Some(members) = value.as_object_mut() {
            members.retain(|key, _| key != "siblings" && !key.ends_with("_pairs"));
            members.values_mut().for_each(forget_pairs);
        }
    }
    forget_pairs(&mut saved);
    assert_eq!(compared(&saved), comparison(&dir, &[]));
}

#[test]
fn no_text_keeps_values_out_of_refusals() {
    let dir = with_log(jsonl([1, 2].map(|n| json!({"v": format!("canary{n}"), "n": n, "response": GOOD}))));
    for options in [
        &["--baseline", "canary"][..],
        &["--pair", "n"],
        &["--stratify", "n"],
        &["--where", "record.n == 1"],
        &["--request-id", "n", "--attempt", "v"],
    ] {
        let refusal = dir.trouble(&[&BY_VERSION, options, &["--no-text"]].concat());
        assert!(!refusal.contains("canary1") && !refusal.contains("canary2"), "{refusal}");
    }
}

#[test]
fn harder_traffic_does_not_hide_a_better_version() {
    let old = stratum("v1", "easy", 64, 1600) + &stratum("v1", "hard", 100, 400);
    let new = stratum("v2", "easy", 2, 400) + &stratum("v2", "hard", 300, 1600);
    let dir = with_log(old + &new);
    assert_eq!(comparison(&dir, &[])["verdict"], "worse");
    let got = comparison(&dir, &["--stratify", "source"]);
    assert_eq!(got["verdict"], "better");
    assert!(got["notes"][0].as_str().unwrap().contains("flips the sign"), "{got}");

    dir.stdout(&["audit", "log.jsonl", "-c", "label.json", "--by", "source", "--by", "v", "-o", "saved.json"]);
    assert_eq!(dir.report(&["compare", "saved.json", "--by", "v", "--stratify", "source"])["comparisons"][0], got);
}

#[test]
fn two_logs_and_their_reports_give_the_same_figures() {
    let dir = Workdir::new();
    dir.write("old.jsonl", side("v1", 30, 100));
    dir.write("new.jsonl", side("v2", 10, 100));
    for name in ["old", "new"] {
        dir.stdout(&[
            "audit",
            &format!("{name}.jsonl"),
            "-c",
            "label.json",
            "--by",
            "v",
            "-o",
            &format!("{name}.json"),
        ]);
    }
    let from_logs = dir.report(&["compare", "old.jsonl", "new.jsonl", "-c", "label.json"])["comparisons"].to_string();
    let from_reports = dir.report(&["compare", "old.json", "new.json"])["comparisons"].to_string();
    assert_eq!(from_logs.replace(".jsonl", ".json"), from_reports);
    assert!(from_reports.contains("new.json is better than old.json"));
    let paired = dir.report(&["compare", "old.jsonl", "new.jsonl", "-c", "label.json", "--pair", "input"]);
    assert_eq!(paired["comparisons"][0]["paired"]["fixed"], 20);

    dir.stdout(&["audit", "new.jsonl", "-o", "other.json"]);
    assert!(dir.trouble(&["compare", "old.json", "other.json"]).contains("different contracts"));
    assert!(dir.trouble(&["compare", "old.json", "new.json", "--since", "2026-01-01"]).contains("give the logs"));
    assert!(dir.trouble(&["compare", "old.json", "new.json", "--tolerate", "code_fence"]).contains("another contract"));
    assert!(dir.stdout(&["compare", "old.json", "new.jsonl", "-c", "label.json"]).starts_with("new.jsonl is better"));
    assert!(dir.trouble(&["compare", "old.json", "new.json", "--pair", "input"]).contains("give the logs"));
}

#[test]
fn what_cannot_be_compared_is_refused_with_the_mend() {
    let dir = with_log(side("v1", 1, 3) + &stratum("v2", "other", 1, 3));
    let refusal = |options: &[&str]| dir.trouble(&[&BY_VERSION, options].concat());
    assert!(refusal(&["--baseline", "V1"]).contains("did you mean `v1`?"));
    assert!(refusal(&["--pair", "source"]).contains("share no value of `source`"));
    assert!(refusal(&["--stratify", "source"]).contains("share no value of `source`"));
    assert!(refusal(&["--where", "record.v == 'v1'"]).contains("one value only"));
    assert!(refusal(&["--margin", "1"]).contains("one point is 0.01"));
    assert!(dir.trouble(&["compare", "log.jsonl"]).contains("--by"));
}

#[test]
fn the_margin_has_three_outcomes() {
    let gate =
        |after, responses| status(side("v1", 10, responses) + &side("v2", after, responses), &["--margin", "1%"]);
    assert_eq!([gate(10, 2000), gate(80, 2000), gate(10, 200)], [0, 1, 3]);
}

#[test]
fn lost_records_count_against_the_margin() {
    let log = side("v1", 10, 2000) + &side("v2", 10, 2000);
    for options in [&[][..], &["--pair", "input"], &["--stratify", "source"]] {
        let options = [options, &["--margin", "0.01"]].concat();
        assert_eq!([1, 30].map(|torn| status(log.clone() + &TORN.repeat(torn), &options)), [0, 3], "{options:?}");
    }

    let dir = with_log(side("v1", 10, 2000));
    dir.write("torn.jsonl", side("v1", 10, 2000) + &TORN.repeat(30));
    let gate = |old, new| dir.run(&["compare", old, new, "-c", "label.json", "--margin", "0.01"]).status;
    assert_eq!([gate("torn.jsonl", "log.jsonl"), gate("log.jsonl", "torn.jsonl")], [0, 3]);
}

#[test]
fn the_minimum_has_three_outcomes() {
    let gate = |torn, rate| {
        let dir = with_log(side("v1", 7, 100) + &TORN.repeat(torn));
        dir.run(&["audit", "log.jsonl", "-c", "label.json", "--min-acceptance", rate]).status
    };
    assert_eq!([gate(0, "0.93"), gate(0, "93%"), gate(0, "0.9301"), gate(1, "0.93"), gate(0, "93")], [0, 0, 1, 3, 2]);
}

fn attempts(version: &str, requests: &[&[&str]]) -> Vec<Value> {
    let record = |request: usize, attempt: usize, response: &str| {
        let body = json!({"choices": [{"message": {"content": response}}], "usage": {"completion_tokens": 10}});
        json!({"v": version, "request": request, "try": attempt + 1, "response": body})
    };
    let all = requests.iter().enumerate().flat_map(|(request, responses)| {
        responses.iter().enumerate().map(move |(attempt, response)| record(request, attempt, response))
    });
    all.rev().collect()
}

const RETRIED: [&str; 4] = ["--request-id", "request", "--attempt", "try"];

#[test]
fn retries_are_followed_in_any_order() {
    let dir = with_log(jsonl(attempts("v1", &[&[GOOD], &[BAD, GOOD], &[BAD, BAD, BAD], &[BAD, "", GOOD]])));
    let retries = dir.report(&[&["audit", "log.jsonl", "-c", "label.json"], &RETRIED[..]].concat())["retries"].take();
    let figures = ["requests", "accepted_first", "accepted_finally", "attempts", "rejected_output_tokens"];
    assert_eq!(figures.map(|figure| retries[figure].as_u64().unwrap()), [4, 1, 3, 9, 60]);
    assert_eq!(
        retries["errors"][0],
        json!({"layer": "schema", "field": "$.priority", "error": "out_of_range", "retried": 4, "cured": 1, "repeated": 2, "changed": 1})
    );
}

#[test]
fn a_retry_on_another_model_stays_with_its_request() {
    let mut records = attempts("small", &[&[BAD, GOOD]]);
    records[0]["v"] = "large".into();
    let report = with_log(jsonl(records))
        .report(&[&["audit", "log.jsonl", "-c", "label.json", "--by", "v"], &RETRIED[..]].concat());
    assert_eq!([&report["retries"]["requests"], &report["groups"][1]["retries"]["accepted_finally"]], [1, 1]);
}

#[test]
fn versions_are_compared_on_first_attempts() {
    let log =
        [attempts("v1", &[&[BAD, GOOD], &[BAD, BAD, GOOD], &[GOOD]]), attempts("v2", &[&[GOOD], &[GOOD], &[BAD, BAD]])];
    let got = comparison(&with_log(jsonl(log.concat())), &[&RETRIED[..], &["--pair", "request"]].concat());
    assert_eq!([&got["before"]["responses"], &got["before"]["accepted"], &got["after"]["accepted"]], [3, 1, 2]);
    assert_eq!(
        [&got["paired"]["fixed"], &got["paired"]["broken"], &got["changes"][0]["baseline_responses"]],
        [2, 1, 2]
    );
    assert_eq!(got["before"]["finally"]["rate"], 1.0);
}

#[test]
fn each_tool_call_of_a_record_counts_in_its_own_group() {
    let call = |name, arguments| json!({"type": "function", "function": {"name": name, "arguments": arguments}});
    let message = json!({"tool_calls": [call("first", GOOD), call("second", BAD), call("first", GOOD)]});
    let dir = with_log(jsonl([json!({"choices": [{"message": message}]})]));
    dir.stdout(&["audit", "log.jsonl", "-c", "label.json", "--by", "tool", "-o", "saved.json"]);
    let groups = dir.report(&["merge", "saved.json"])["groups"].take();
    let counts = [0, 1].map(|n| json!([groups[n]["key"]["tool"], groups[n]["responses"], groups[n]["accepted"]]));
    assert_eq!(counts, [json!(["first", 2, 2]), json!(["second", 1, 0])]);
}

#[test]
fn too_many_groups_are_refused_by_name() {
    assert!(with_log(side("v1", 0, 10_001)).trouble(&["audit", "log.jsonl", "--by", "input"]).contains("--by input"));
}

#[test]
fn the_terminal_report_fits_a_screen() {
    let dir = Workdir::new();
    let (log, contract) = (repository("sample-data/orders.jsonl"), repository("sample-data/order.toml"));
    let plain = dir.stdout(&["audit", &log, "-c", &contract]);
    assert!(
        plain.starts_with("79 of 270 responses accepted: 29.3% (24.2 to 34.9)  ") && plain.lines().count() <= 24,
        "{plain}"
    );
    let moved = dir.stdout(&["compare", &log, "-c", &contract, "--by", "prompt_version", "--baseline", "v2-example"]);
    assert!(
        moved.contains("down, may be chance") && !moved.contains("…y be") && !moved.contains("total_…t"),
        "{moved}"
    );

    let long = "語".repeat(70);
    let answer = json!({"label": long, "priority": 1, &long: "\u{1b}[2J"}).to_string();
    dir.write(
        &format!("{}.jsonl", &long[..150]),
        jsonl([1, 2].map(|n| json!({"v": format!("{long}{n}"), "response": answer}))),
    );
    for command in ["audit", "compare"] {
        let shown = dir.stdout(&[command, "*.jsonl", "-c", "label.json", "--by", "v", "--examples"]);
        assert!(shown.lines().all(|line| line.width() <= 80) && !shown.contains('\u{1b}'), "{shown}");
    }
}

#[test]
fn saved_reports_take_threads_but_no_other_option_for_reading() {
    let dir = Workdir::new();
    dir.write("log.jsonl", jsonl([json!({"response": GOOD})]));
    dir.stdout(&["audit", "log.jsonl", "-c", "label.json", "-o", "old.json", "-o", "new.json"]);
    let compare = |options: &[&'static str]| [&["compare", "old.json", "new.json"], options].concat();
    assert_eq!(dir.stdout(&compare(&["-j", "2"])), dir.stdout(&compare(&[])));
    for options in [["--since", "2026-10-21"], ["--where", "true"], ["--id", "key"]] {
        assert!(dir.trouble(&compare(&options)).contains("cannot apply to saved reports"));
    }
    assert!(dir.trouble(&compare(&["--tolerate", "code_fence"])).contains("another contract"));
}
