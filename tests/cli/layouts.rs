//! Logs of providers and tracers, read with no option.

use serde_json::{Value, json};

use crate::workdir::{BAD, Workdir, jsonl, parse_jsonl, repository};

/// The name of each layout that has a log, and the rows expected of it, in tests/data/layouts.
fn layouts() -> Vec<(String, Vec<Value>)> {
    let paths = std::fs::read_dir(repository("tests/data/layouts")).unwrap().map(|entry| entry.unwrap().path());
    let layouts = paths.filter_map(|path| {
        let name = path.file_name()?.to_str()?.strip_suffix(".expected.jsonl")?;
        Some((name.to_owned(), parse_jsonl(&std::fs::read_to_string(&path).unwrap())))
    });
    layouts.collect()
}

fn log(name: &str) -> String {
    repository(&format!("tests/data/layouts/{name}"))
}

/// A row of `--verdicts` in the terms of the expected files.
fn essentials(row: &Value) -> Value {
    if !matches!(row["outcome"].as_str(), Some("accepted" | "rejected" | "response")) {
        return json!([row["outcome"]]);
    }
    let text = row.get("text").unwrap_or(&row["response"]).as_str().unwrap_or_default();
    let second = row["time"].as_str().map(|time| &time[..19]);
    json!([text, second, row["tool"], row["model"], row["finish"], row["output_tokens"]])
}

#[track_caller]
fn assert_rows(rows: &[Value], expected: &[Value], name: &str) {
    let all = |rows: &[Value]| rows.iter().map(essentials).collect::<Vec<_>>();
    assert_eq!(all(rows), all(expected), "{name}");
}

#[test]
fn every_layout_gives_its_expected_rows() {
    let (dir, layouts) = (Workdir::new(), layouts());
    assert_eq!(layouts.len(), 20);
    for (name, expected) in layouts {
        let rows = dir.verdicts(&[&log(&format!("{name}.jsonl"))]);
        assert_rows(&rows, &expected, &name);
        assert!(rows.iter().zip(&expected).all(|(row, expected)| row["line"] == expected["line"]), "{name}");
    }
}

#[test]
fn layouts_mix_in_one_file() {
    let (dir, layouts) = (Workdir::new(), layouts());
    let read = |name| std::fs::read_to_string(log(&format!("{name}.jsonl"))).unwrap();
    dir.write("mixed.jsonl", layouts.iter().map(|(name, _)| read(name)).collect::<String>());
    let expected: Vec<_> = layouts.iter().flat_map(|(_, rows)| rows.clone()).collect();
    assert_rows(&dir.verdicts(&["mixed.jsonl"]), &expected, "mixed");
}

#[test]
fn parquet_gives_the_rows_of_jsonl() {
    let dir = Workdir::new();
    let copies: Vec<_> = layouts().into_iter().map(|(name, rows)| (log(&format!("{name}.parquet")), rows)).collect();
    let copies: Vec<_> = copies.into_iter().filter(|(path, _)| std::path::Path::new(path).exists()).collect();
    assert_eq!(copies.len(), 4);
    for (path, expected) in copies {
        assert_rows(&dir.verdicts(&[&path]), &expected, &path);
    }
}

#[test]
fn a_loguru_log_saved_as_a_table_gives_the_same_counts() {
    let log = repository("tests/data/libraries/labels/loguru.jsonl");
    let mut sheet = csv::Writer::from_writer(Vec::new());
    sheet.write_record(["text", "record"]).unwrap();
    for line in std::fs::read_to_string(&log).unwrap().lines().map(|line| line.parse::<Value>().unwrap()) {
        sheet.write_record([line["text"].as_str().unwrap(), &line["record"].to_string()]).unwrap();
    }
    let dir = Workdir::new();
    dir.write("log.csv", sheet.into_inner().unwrap());
    let report = dir.report(&["audit", "log.csv"]);
    assert_eq!([&report["responses"], &report["records"]["provider_error"]], [6, 2]);
}

#[test]
fn options_say_where_things_are() {
    let dir = Workdir::new();
    let reply = json!({"said": BAD, "why": "MAX_TOKENS"}).to_string();
    dir.write("log.jsonl", jsonl([json!({"n": 7, "at": 1_767_607_260_000_u64, "llm": reply}), json!({"n": 8})]));
    let rows =
        dir.verdicts(&["log.jsonl", "--response", "llm.said", "--finish", "llm.why", "--id", "n", "--time", "at"]);
    assert_eq!(essentials(&rows[0]), json!([BAD, "2026-01-05T10:01:00", null, null, "length", null]));
    assert_eq!((&rows[0]["id"], &rows[1]["outcome"]), (&json!("7"), &json!("no_output")));
}

#[test]
fn groups_reach_into_encoded_metadata_and_span_attributes() {
    let dir = Workdir::new();
    for (name, field, value) in [
        ("langsmith.jsonl", "extra.metadata.prompt_version", "v3"),
        ("otel-genai.jsonl", "gen_ai.prompt.version", "3"),
        ("openinference.jsonl", "attributes.llm.prompt_template.version", "v3"),
        ("phoenix-dataframe.jsonl", "attributes.llm.prompt_template.version", "v3"),
    ] {
        let report = dir.report(&["audit", &log(name), "--by", field]);
        let group = &report["groups"][0];
        assert_eq!((&group["key"][field], &group["responses"]), (&json!(value), &report["responses"]), "{name}");
    }
}

#[test]
fn a_whole_parquet_row_can_be_the_response() {
    let rows = Workdir::new().verdicts(&[&log("openai-batch.parquet"), "--response", "$"]);
    let row: Value = rows[0]["response"].as_str().unwrap().parse().unwrap();
    assert_eq!(row["response"]["body"]["object"], "chat.completion");
}

/// The logs in tests/data/libraries were written by the libraries themselves against a mock server, and then cut down.
/// In each folder every log tells of the same calls, two of which failed with HTTP 429 and 500.
#[test]
fn real_libraries_logs_give_the_true_counts() {
    let dir = Workdir::new();
    for (folder, logs, responses, valid_json) in [("labels", 17, 6, 2..=3), ("orders", 8, 10, 6..=6)] {
        let paths: Vec<_> = std::fs::read_dir(repository(&format!("tests/data/libraries/{folder}"))).unwrap().collect();
        assert_eq!(paths.len(), logs);
        for path in paths.into_iter().map(|entry| entry.unwrap().path()) {
            let report = dir.report(&["audit", path.to_str().unwrap()]);
            let found = [&report["responses"], &report["records"]["provider_error"], &report["records"]["no_output"]];
            assert_eq!(found, [responses, 2, 0], "{path:?}");
            // An application that validates keeps no text of an answer that it refused.
            assert!(valid_json.contains(&report["accepted"].as_u64().unwrap()), "{path:?}: {}", report["accepted"]);
        }
    }
}

#[test]
fn options_say_where_the_error_is_and_that_a_message_is_the_answer() {
    let dir = Workdir::new();
    let said = json!({"role": "assistant", "content": "hello"});
    dir.write("log.jsonl", jsonl([json!({"llm": {"said": said}}), json!({"llm": {"said": null}, "woe": "HTTP 503"})]));
    let rows = dir.verdicts(&["log.jsonl", "--response", "llm.said", "--error", "woe", "--verbatim"]);
    assert_eq!([&rows[0]["response"], &rows[1]["outcome"]], [&json!(said.to_string()), &json!("provider_error")]);

    let records =
        [json!({"said": null, "error": "timeout"}), json!({"refusal": "no"}), json!({"said": "{", "finish": "length"})];
    dir.write("log.jsonl", jsonl(records.map(|llm| json!({"llm": llm}))));
    let rows = dir.verdicts(&["log.jsonl", "--response", "llm.said"]);
    assert_eq!([&rows[0]["outcome"], &rows[1]["finish"], &rows[2]["finish"]], ["provider_error", "refusal", "length"]);
}
