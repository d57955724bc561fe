//! Single records: those in tests/data/records.txt, and what holds for all in tests/data/layouts.

use proptest::prelude::*;
use serde_json::{Value as Json, json};

use super::*;
use crate::json::{self, Arena, Node};

/// Each call in the words of records.txt.
fn read_with(reader: &Reader, record: &str) -> Vec<String> {
    let (arena, mut calls) = (Arena::new(), Vec::new());
    reader.read(json::parse_lenient(record, &arena).unwrap(), &Profile::default(), &arena, &mut |call| {
        let answer = |answer: &Answer<'_>| {
            let finish = answer.finish.map(|finish| format!(" {}", finish.name())).unwrap_or_default();
            let mark = match (answer.app_error, answer.reasoning) {
                (Some(error), _) => format!(" {error:?}"),
                (_, Some(reasoning)) => format!(" after {reasoning}"),
                _ => if answer.malformed { " !" } else { "" }.into(),
            };
            format!("{}({}){finish}{mark}", answer.tool.unwrap_or_default(), answer.text.unwrap_or("null"))
        };
        calls.push(match call.outcome {
            Outcome::Answered(answers) => answers.iter().map(answer).collect::<Vec<_>>().join(", "),
            Outcome::ProviderError(ProviderError { kind, status: None }) => format!("provider error: {kind:?}"),
            Outcome::ProviderError(ProviderError { kind, status: Some(status) }) => {
                format!("provider error: {kind:?} {status}")
            }
            Outcome::NoOutput(reason) => format!("no output: {reason}"),
            Outcome::Skipped(reason) => format!("skipped: {reason}"),
        });
    });
    calls
}

#[test]
fn each_record_is_read_as_the_line_under_it_says() {
    let lines = include_str!("../../tests/data/records.txt").lines();
    let lines: Vec<_> = lines.filter(|line| !line.is_empty() && !line.starts_with('#')).collect();
    for case in lines.chunks(2) {
        assert_eq!(read_with(&Reader::default(), case[0]), [case[1].trim_start()], "{}", case[0]);
    }
}

#[test]
fn a_logger_s_limit_is_in_characters_and_is_not_the_model_s() {
    let text = format!("{{\"a\": \"{}", "é".repeat(1993));
    let read = |finish| read_with(&Reader::default(), &json!({"response": text, "finish": finish}).to_string());
    assert_eq!(read("stop"), [format!("no output: {}", Reason::Redacted)]);
    assert_eq!(read("length"), [format!("({text}) length")]);
}

#[test]
fn a_path_reads_the_log_events_that_are_otherwise_skipped() {
    let messages = r#"[{"role": "assistant", "parts": [{"type": "text", "content": "A"}]}]"#;
    let event = json!({"attributes": [{"key": "gen_ai.output.messages", "value": {"stringValue": messages}}]});
    let events = json!({"resourceLogs": [{"scopeLogs": [{"logRecords": [event]}]}]});
    let reader = Reader::new(Locations { response: "gen_ai.output.messages".parse().ok(), ..Locations::default() });
    assert_eq!(read_with(&reader, &events.to_string()), ["(A)"]);
}

#[test]
fn a_path_that_finds_nothing_is_named() {
    let path = |text: &str| text.parse().ok();
    let reader = Reader::new(Locations { id: path("n"), time: path("at"), finish: path("wy"), ..Locations::default() });
    read_with(&reader, r#"{"response": "A", "n": 1, "at": "10/21/2026", "why": "stop"}"#);
    let sentences: Vec<_> = reader.fruitless_paths().collect();
    assert!(matches!(&sentences[..], [time, finish] if time.ends_with("`at`") && finish.ends_with("`wy`")));
}

/// The records of every file in tests/data/layouts, by file.
fn files() -> Vec<Vec<Json>> {
    let paths = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/layouts")).unwrap();
    let mut paths: Vec<_> = paths.map(|entry| entry.unwrap().path().to_string_lossy().into_owned()).collect();
    paths.retain(|path| path.ends_with(".jsonl") && !path.ends_with(".expected.jsonl"));
    paths.sort();
    let records = |path| std::fs::read_to_string(path).unwrap().lines().map(|line| line.parse().unwrap()).collect();
    paths.into_iter().map(records).collect()
}

/// Everything that the calls of a record say.
fn described(record: &Json) -> Vec<String> {
    let (arena, text, mut calls) = (Arena::new(), record.to_string(), Vec::new());
    let reader = Reader::default();
    reader.read(json::parse(&text, &arena).unwrap(), &Profile::default(), &arena, &mut |call| {
        calls.push(format!("{:?}", Call { record: Node::NULL, ..*call }));
    });
    calls
}

/// Calls `keep` with the column of each scalar, and makes null those that it refuses.
fn project<'j>(value: &'j Json, column: &mut Vec<&'j str>, keep: &mut dyn FnMut(&[&'j str]) -> bool) -> Json {
    match value {
        Json::Object(members) => {
            let members = members.iter().map(|(key, value)| {
                column.push(key);
                let value = project(value, column, keep);
                column.pop();
                (key.clone(), value)
            });
            members.collect()
        }
        Json::Array(elements) => elements.iter().map(|element| project(element, column, keep)).collect(),
        scalar if keep(column) => scalar.clone(),
        _ => Json::Null,
    }
}

#[test]
fn the_columns_that_are_left_out_change_nothing_and_hold_the_prompts() {
    for records in files() {
        let mut all = Vec::new();
        for record in &records {
            project(record, &mut Vec::new(), &mut |column| {
                all.push(column.to_vec());
                true
            });
        }
        all.sort();
        all.dedup();
        for record in &records {
            let kept = project(record, &mut Vec::new(), &mut |column| Reader::default().needs(column, &all));
            assert_eq!(described(&kept), described(record));
            assert!(!kept.to_string().contains("Export crashes."), "{kept}");
        }
    }
}

#[test]
fn a_file_of_mixed_layouts_has_every_column_in_every_row() {
    let records = files().concat();
    let columns = records.iter().flat_map(|record| record.as_object().unwrap().keys());
    let nulls: serde_json::Map<_, _> = columns.map(|key| (key.clone(), Json::Null)).collect();
    for record in &records {
        let mut row = nulls.clone();
        row.extend(record.as_object().unwrap().clone());
        assert_eq!(described(&row.into()), described(record));
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded(64))]

    #[test]
    fn a_record_with_any_values_missing_is_still_accounted_for(missing in any::<[bool; 31]>()) {
        for record in files().concat() {
            let mut missing = missing.iter().cycle();
            let damaged = project(&record, &mut Vec::new(), &mut |_| missing.next() == Some(&false));
            let calls = read_with(&Reader::default(), &damaged.to_string());
            prop_assert!(!calls.is_empty() && !calls.contains(&String::new()), "{damaged}");
        }
    }
}
