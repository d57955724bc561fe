use std::io::Cursor;
use std::sync::Arc;

use arrow::array::{
    ArrayRef, DictionaryArray, Int8Array, LargeListArray, LargeStringArray, RecordBatch, RecordBatchIterator,
    StringArray, UInt64Array,
};
use arrow::datatypes::{Int16Type, UInt8Type};

use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::json::Arena;
use crate::path::FieldPath;
use crate::testing::seeded;

/// Each item as `LINE TEXT`, and the identity.
fn read(source: &Source, options: InputOptions<'_>) -> (Vec<String>, Identity) {
    let (mut items, Opened { parts, identity }) = (Vec::new(), source.open().into_parts(options));
    let read = part::read_in_order::<anyhow::Error>(&parts, usize::MAX, |line, item| {
        items.push(match item {
            Item::Record(record) => format!("{line} {record}"),
            Item::Line(text) => format!("{line} {text}"),
            Item::Unreadable(reason) => format!("{line} ! {reason}"),
        });
        Ok(())
    });
    let error = read.err().map(|error| error.to_string());
    let identity = identity();
    (items, Identity { error: identity.error.or(error), ..identity })
}

fn zstd(text: &str) -> Vec<u8> {
    zstd::encode_all(text.as_bytes(), 1).unwrap()
}

#[test]
fn a_look_at_the_head_of_a_pipe_uses_up_nothing() {
    let text: String = (0..3000).map(|n| format!("{{\"n\":{n},\"a\\n\":\"{}\"}}\n", "x".repeat(n % 100))).collect();
    for bytes in [text.clone().into_bytes(), zstd(&text)] {
        let (pipe, arena) = (Source::reader("log", Cursor::new(bytes.clone())), Arena::new());
        let head = || pipe.head(InputOptions::default(), &arena).iter().map(ToString::to_string).collect::<Vec<_>>();
        assert_eq!(head(), text.lines().take(32).collect::<Vec<_>>());
        let piped = read(&pipe, InputOptions::default());
        assert_eq!(piped.0.len(), 3000);
        assert_eq!(piped, read(&Source::memory("log", bytes), InputOptions::default()));
        assert_eq!(head().len(), 32);
    }
}

#[test]
fn frames_of_every_width_are_records() {
    let lists = LargeListArray::from_iter_primitive::<Int16Type, _, _>([Some([Some(1), None]), None]);
    let columns: [(&str, ArrayRef); 7] = [
        ("a", Arc::new(StringArray::from(vec![Some("x"), None]))),
        ("b", Arc::new(LargeStringArray::from(vec!["y", "z"]))),
        ("c", Arc::new(DictionaryArray::<UInt8Type>::from_iter([None, Some("d")]))),
        ("d", Arc::new(lists)),
        ("e", Arc::new(Int8Array::from(vec![-1, 2]))),
        ("f", Arc::new(UInt64Array::from(vec![u64::MAX, 0]))),
        ("prompt", Arc::new(StringArray::from(vec!["p", "q"]))),
    ];
    let batch = RecordBatch::try_from_iter(columns).unwrap();
    let batches = [batch.clone(), batch.slice(0, 0), batch.slice(1, 1)].map(Ok);
    let frame = Source::batches("frame", RecordBatchIterator::new(batches, batch.schema()));
    let options = InputOptions { needs: &|column, _| column != ["prompt"], ..Default::default() };
    assert_eq!(frame.head(options, &Arena::new()).len(), 3);
    let second = r#"{"a":null,"b":"z","c":"d","d":null,"e":2,"f":0}"#;
    let first = r#"1 {"a":"x","b":"y","c":null,"d":[1,null],"e":-1,"f":18446744073709551615}"#;
    assert_eq!(read(&frame, options).0, [first.into(), format!("2 {second}"), format!("3 {second}")]);
    let table = Source::table("frame", batch.schema(), vec![batch]);
    assert!(table.is_rereadable() && !frame.is_rereadable());
    for _ in 0..2 {
        assert_eq!(read(&table, options).0, [first.into(), format!("2 {second}")]);
    }
}

#[test]
fn numbers_and_dates_are_spelt_as_arrow_prints_them() {
    use arrow::array::{Date32Array, Decimal128Array, Float32Array, Float64Array};
    let columns: [ArrayRef; 4] = [
        Arc::new(Float64Array::from(vec![1.0, 0.1, -1e21, 2.5e-7, f64::NAN])),
        Arc::new(Float32Array::from(vec![1.0, 0.1, -1e21, 2.5e-7, f32::NAN])),
        Arc::new(Date32Array::from(vec![0, -1, 20_747, 2_932_896, -719_162])),
        Arc::new(Decimal128Array::from(vec![0, 1990, -5, 7, 1 << 90]).with_precision_and_scale(38, 2).unwrap()),
    ];
    for column in columns {
        let batch = RecordBatch::try_from_iter([("a", column.clone())]).unwrap();
        let (source, arena) = (Source::table("frame", batch.schema(), vec![batch]), Arena::new());
        for (row, record) in source.head(InputOptions::default(), &arena).into_iter().enumerate() {
            assert_eq!(
                record.get("a").unwrap().source(),
                arrow::util::display::array_value_to_string(&column, row).unwrap()
            );
        }
    }
}

#[test]
fn our_own_files_are_known_packed_or_reordered_and_no_log_is() {
    let request = |id| format!(r#"{{"custom_id":"{id}","method":"POST","url":"/v1/responses","body":{{}}}}"#);
    for (text, ours) in [
        (r#"{"format": 1, "complete": true, "facts_checked": false, "accepted": 3}"#, Some(Ours::SavedReport)),
        (r#"{"acceptance": null, "accepted": 0, "accepted_if_unwrapped": 0, "by": ["#, Some(Ours::SavedReport)),
        (r#"{"file":"a","findings":[],"id":null,"layer":null,"line":1,"outcome":"accepted"}"#, Some(Ours::Rows)),
        ("\u{feff}file;line;id;v;outcome;layer;field;path;error;message\n", Some(Ours::Rows)),
        ("v,layer,field,error,responses,occurrences,checked,rate\n", Some(Ours::Report)),
        (&request("a-0123456789ab-try2"), Some(Ours::Requests)),
        ("", Some(Ours::Empty)),
        (&request("a"), None),
        (r#"{"format":2,"complete":true,"response":"1"}"#, None),
        (r#"{"file":"a","line":1,"outcome":"accepted","response":"1"}"#, None),
        ("file,line,id,response\n", None),
    ] {
        for bytes in [text.into(), zstd(text)] {
            assert_eq!(Source::memory("file", bytes).open().ours(), ours, "{text}");
        }
    }
}

/// The items of `text` are these at any block size, and through a pipe.
#[track_caller]
fn check(text: &str, records: Option<&str>, expected: &[&str]) {
    let path = records.map(|path| FieldPath::pattern(path).unwrap());
    let options = InputOptions {
        records: path.as_ref(),
        inherits: |key| !["log", "text", "record", "message"].contains(&key),
        ..Default::default()
    };
    for block_bytes in [1, 7, 100, 1 << 20] {
        let pipe = Source::reader("log", Cursor::new(text.to_owned()));
        let (items, identity) = read(&pipe, InputOptions { block_bytes, ..options });
        assert_eq!(
            (items, identity.error),
            (expected.iter().map(ToString::to_string).collect(), None),
            "{block_bytes}"
        );
    }
}

#[test]
fn a_container_s_pieces_are_joined_stream_by_stream() {
    let pieces = [
        ("stdout", "{\"a\":\"\\n"),
        ("stderr", "started\n"),
        ("stdout", "\"}\n"),
        ("stdout", "INFO {\"b\":1}\n"),
        ("stderr", "{\"c"),
    ];
    let expected = [
        r#"2 {"message":"started"}"#,
        r#"1 {"a":"\n","stream":"stdout","time":"2026-10-21T09:00:00Z"}"#,
        r#"4 {"b":1,"stream":"stdout","time":"2026-10-21T09:00:00Z"}"#,
        "5 ! the record is cut short",
    ];
    let time = "2026-10-21T09:00:00Z";
    let docker = pieces.map(|(stream, log)| format!("{}\n", json!({"log": log, "stream": stream, "time": time})));
    let cri = pieces.map(|(stream, log)| match log.strip_suffix('\n') {
        Some(log) => format!("{time} {stream} F {log}\n"),
        None => format!("{time} {stream} P {log}\n"),
    });
    for records in [None, Some("log")] {
        check(&docker.concat(), records, &expected);
        check(&cri.concat(), records, &expected);
    }
}

#[test]
fn an_envelope_that_holds_the_answer_itself_stays_closed() {
    let (line, response) = (json!({"log": "{\"a\": \n", "stream": "stdout"}), FieldPath::of_keys(["log"]));
    let options = InputOptions { response: Some(&response), ..Default::default() };
    assert_eq!(read(&Source::memory("log", line.to_string()), options).0, [format!("1 {line}")]);
}

#[test]
fn a_logger_s_prefix_is_no_damage() {
    let text = "[INFO] retry {attempt}\n2026-10-21 09:00:00,181 INFO app: {\"a\":1} []\nDEBUG {\n \"b\": 1\n}\n\
                INFO {\"c\":\"torn\ntail\":1}\n{\"d\":1}\nDEBUG {'a': '{\"e\": 1}'}";
    let expected = [
        r#"1 {"message":"INFO] retry {attempt}"}"#,
        r#"2 {"a":1,"timestamp":"2026-10-21 09:00:00,181"}"#,
        r#"3 {"b":1}"#,
        "6 ! the record is cut short",
        "7 ! the line is not a JSON object",
        r#"8 {"d":1}"#,
        r#"9 {"message":"DEBUG {'a': '{\"e\": 1}'}"}"#,
    ];
    check(text, None, &expected);
}

#[test]
fn cloudwatch_and_loguru_are_opened() {
    let events = json!({"events": [{"timestamp": 5, "message": "{\"a\":1}", "ingestionTime": 6}], "nextToken": "x"});
    check(&format!("{events:#}"), None, &[r#"5 {"a":1,"nextToken":"x","timestamp":5,"ingestionTime":6}"#]);
    let loguru = |message: &str| {
        let record = json!({"elapsed": {}, "extra": {"a": 1}, "message": message, "time": {"timestamp": 5}});
        format!("{}\n", json!({"text": message, "record": record}))
    };
    check(
        &(loguru("call") + &loguru("{\"b\":2}")),
        None,
        &[r#"1 {"a":1,"timestamp":5}"#, r#"2 {"b":2,"a":1,"timestamp":5}"#],
    );
}

#[test]
fn a_record_takes_what_it_lacks_from_the_nearest_value_around_it() {
    let text = r#"{"v":1,"w":1,"runs":[{"v":2,"calls":"[{\"a\":1},{\"w\":null}]"},{"calls":[]},{"v":3}],"z":1}"#;
    let expected =
        [r#"1 {"a":1,"v":1,"w":1,"z":1,"v":2}"#, r#"1 {"w":null,"v":1,"z":1,"v":2}"#, r#"1 {"v":1,"w":1,"z":1}"#];
    check(text, Some("runs[*].calls[*]"), &expected);
    check(r#"{"a.b":{"c":1}} {"error":"busy"}"#, Some("a.b"), &[r#"1 {"c":1,"a.b":{"c":1}}"#, r#"1 {"error":"busy"}"#]);
    check(r#"[{"a":1}]"#, Some("[*]"), &[r#"1 {"a":1}"#]);
}

#[test]
fn a_large_document_reads_as_a_small_one_does() {
    let path = FieldPath::pattern("run.calls[*]").unwrap();
    let options = InputOptions { records: Some(&path), block_bytes: 50_000, ..Default::default() };
    for count in [3, 4000] {
        let calls: Vec<_> =
            (0..count).map(|n| json!({"n": n, "note": format!("]}}\\\"{}", "x".repeat(300))})).collect();
        let long: Vec<_> = (0..20_000).collect();
        let document = json!({"a": 1, "run": {"b": {"c": 2}, "calls": calls, "long": long}, "z": 3});
        let text = format!("{document:#}\n").repeat(2);
        let lines = (1..).zip(text.lines()).filter(|(_, line)| *line == "      {").map(|(number, _)| number);
        let record = |call: &Value| json!({"n": call["n"], "note": call["note"], "a": 1, "z": 3, "b": {"c": 2}});
        let expected: Vec<_> =
            lines.zip(calls.iter().cycle()).map(|(line, call)| format!("{line} {}", record(call))).collect();
        assert_eq!(expected.len(), 2 * count);
        let pipe = Source::reader("log", Cursor::new(text.clone()));
        for source in [Source::memory("log", text.clone()), Source::memory("log", zstd(&text)), pipe] {
            assert_eq!(source.head(options, &Arena::new()).len(), 32.min(2 * count));
            let (items, identity) = read(&source, options);
            assert!(items == expected && identity.error.is_none(), "{:?} {identity:?}", items.first());
        }
        for broken in [&text[..text.len() - 9], &text.replacen("\"n\": 2,", "\"n\": 2", 1)] {
            assert!(read(&Source::memory("log", broken.to_owned()), options).1.error.is_some());
        }
    }
}

/// Records of several shapes, with objects and lists of objects in them.
fn record(id: usize, shape: u8) -> Value {
    match shape {
        0 => json!({"id": id, "response": "{\"a\": [{\"b\": 1}]}"}),
        1 => json!({"id": id, "messages": [{"role": "user"}, {"role": "é"}], "tags": [], "response": {"a": {"b": 1}}}),
        2 => json!({"error": {"message": "busy"}, "id": id}),
        _ => json!({"id": id, format!("key{id}"): [{"a": [1, 2]}]}),
    }
}

/// What befalls a record, or the gap after it.
#[derive(Clone, Debug)]
enum Harm {
    LosesEnd,
    LosesStart,
    Gains(&'static str),
    IsFollowedBy(&'static str),
}

fn harm() -> impl Strategy<Value = Option<(Harm, prop::sample::Index)>> {
    let stray =
        prop::sample::select(vec!["\nWARNING: slow\n", "\n", "\n  at main\n", "\"", "oops", "\0\0", "\n[INFO] {\n"]);
    let harm = prop_oneof![
        Just(Harm::LosesEnd),
        Just(Harm::LosesStart),
        stray.clone().prop_map(Harm::Gains),
        stray.prop_map(Harm::IsFollowedBy)
    ];
    prop::option::weighted(0.2, (harm, any::<prop::sample::Index>()))
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn a_sheet_gives_back_the_cells_that_were_written(
        rows in prop::collection::vec(["[a\",;é\n]{1,70}x", "x[a\",;\r\n\t ]{0,5}x"], 1..5),
        delimiter in prop::sample::select(b",;\t".to_vec()),
        block_bytes in 1..200_usize,
    ) {
        let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
        writer.write_record(["id", "response"]).unwrap();
        rows.iter().for_each(|row| writer.write_record(row).unwrap());
        let source = Source::memory("log.csv", writer.into_inner().unwrap());
        let (items, identity) = read(&source, InputOptions { block_bytes, ..Default::default() });
        let mut line = 2;
        let expected = rows.iter().map(|[id, response]| {
            let next = line + 1 + id.matches('\n').count() + response.matches('\n').count();
            format!("{} {}", std::mem::replace(&mut line, next), json!({"id": id, "response": response}))
        });
        prop_assert_eq!((items, identity.error), (expected.collect(), None));
    }

    #[test]
    fn no_damage_loses_a_sound_record_in_silence(
        records in prop::collection::vec((0..4_u8, harm()), 1..10),
        (open, between, close, indent) in prop::sample::select(vec![
            ("", "\n", "\n", None),
            (" ", "\r\n ", "", None),
            ("", "\n", "\n", Some("\n")),
            ("[", ",", "]", None),
            ("[\n", ",\n", "\n]\n", None),
            ("[\n  ", ",\n  ", "\n]\n", Some("\n  ")),
            ("[ ", ", ", " ]", Some("\n")),
        ]),
        block_bytes in 1..200_usize,
    ) {
        let (mut pieces, mut sound) = (Vec::new(), Vec::new());
        for (id, (shape, harm)) in [(0, None)].into_iter().chain(records).enumerate() {
            let record = record(id, shape);
            let text = indent.map_or(record.to_string(), |indent| format!("{record:#}").replace('\n', indent));
            let split = |at: prop::sample::Index| text.split_at(text.floor_char_boundary(at.index(text.len())));
            sound.extend(matches!(harm, None | Some((Harm::IsFollowedBy(_), _))).then(|| format!(" {record}")));
            pieces.push(match harm {
                None => text,
                Some((Harm::LosesEnd, at)) => split(at).0.into(),
                Some((Harm::LosesStart, at)) => split(at).1.into(),
                Some((Harm::Gains(stray), at)) => [split(at).0, stray, split(at).1].concat(),
                Some((Harm::IsFollowedBy(stray), _)) => text + stray,
            });
        }
        let text = [open, &pieces.join(between), close].concat();
        let source = Source::memory("log", text.clone());
        let (items, identity) = read(&source, InputOptions::default());
        let in_blocks = read(&source, InputOptions { block_bytes, ..Default::default() });
        prop_assert_eq!((&items, &identity), (&in_blocks.0, &in_blocks.1), "{}", text);
        let lost = sound.iter().find(|&record| !items.iter().any(|item| item.ends_with(record)));
        prop_assert!(lost.is_none() || identity.error.is_some(), "{lost:?} is lost from\n{text}\n{items:#?}");
        let is_jsonl = indent.is_none() && close.trim().is_empty();
        prop_assert!(!is_jsonl || identity.error.is_none(), "{identity:?} in\n{text}");
    }
}
