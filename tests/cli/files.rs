//! The same records, saved in the ways that people and programs save them.

use std::collections::HashMap;
use std::io::Write;
use std::sync::Arc;

use arrow::array::{ArrayRef, BinaryArray, DictionaryArray, Int64Array, LargeStringArray, MapBuilder, RecordBatch};
use arrow::array::{StringArray, StringBuilder, StructArray, TimestampMillisecondArray, TimestampNanosecondArray};
use arrow::datatypes::{DataType, Field, Int32Type, Schema};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use serde_json::{Value, json};

use crate::workdir::{BAD, GOOD, Workdir, jsonl, repository};

fn records() -> Vec<Value> {
    ["a", "b", "c"]
        .iter()
        .zip([GOOD, BAD, GOOD])
        .map(|(id, text)| json!({"id": id, "v": "é", "response": text}))
        .collect()
}

fn lines() -> Vec<String> {
    records().into_iter().map(|record| jsonl([record])).collect()
}

fn pretty(value: &Value) -> String {
    format!("{value:#}\n")
}

fn gzip(text: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn parquet(columns: Vec<(&str, ArrayRef)>, compression: Compression) -> Vec<u8> {
    let batch = RecordBatch::try_from_iter(columns).unwrap();
    let properties = WriterProperties::builder().set_compression(compression).set_max_row_group_row_count(Some(2));
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties.build())).unwrap();
    writer.write(&batch).unwrap();
    writer.into_inner().unwrap()
}

fn strings(values: [&str; 3]) -> ArrayRef {
    Arc::new(StringArray::from(values.to_vec()))
}

fn with_responses(responses: ArrayRef, compression: Compression) -> Vec<u8> {
    parquet(vec![("v", strings(["é"; 3])), ("response", responses)], compression)
}

/// The three records are all found, beside so many unreadable ones.
#[track_caller]
fn check(content: impl AsRef<[u8]>, unreadable: u64) {
    let dir = Workdir::new();
    dir.write("log", content);
    let report = dir.report(&["audit", "log", "-c", "label.json", "--by", "v"]);
    let counts =
        [&report["responses"], &report["accepted"], &report["records"]["unreadable"], &report["records"]["read"]];
    assert_eq!(counts, [3, 2, unreadable, 3 + unreadable]);
    assert_eq!(report["groups"][0]["responses"], 3);
    assert_eq!(report["groups"][0]["key"], json!({"v": "é"}));
}

#[test]
fn a_json_column_holds_values_or_else_text() {
    let as_json = |name: &str| {
        let mark = ("ARROW:extension:name".to_owned(), "arrow.json".to_owned());
        let no_settings = ("ARROW:extension:metadata".to_owned(), String::new());
        Field::new(name, DataType::Utf8, true).with_metadata(HashMap::from([mark, no_settings]))
    };
    let schema = Arc::new(Schema::new(vec![as_json("v"), as_json("response")]));
    let answers = strings([GOOD, &json!(GOOD).to_string(), r#"{"label": "#]);
    let batch = RecordBatch::try_new(schema, vec![strings([r#""é""#; 3]), answers]).unwrap();
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), None).unwrap();
    writer.write(&batch).unwrap();
    check(writer.into_inner().unwrap(), 0);
}

#[test]
fn text_as_it_is_saved() {
    let text = lines().concat();
    let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    check(format!("\u{feff}{}", lines().join("\u{feff}")), 0);
    check(text.replace('\n', "\r\n \r\n"), 0);
    check(text.replace('\n', "\r"), 0);
    check(text.replace('\n', ""), 0);
    check(text.replace('\n', "\n\0\0\0\0"), 0);
    check(pretty(&records().into()), 0);
    check(Value::from(records()).to_string(), 0);
    check(records().iter().map(pretty).collect::<String>(), 0);
    check(
        text.replace(r#""id""#, &format!(r#""cost":NaN,"title":"\ud83d","image":"{}","id""#, "A".repeat(700_000))),
        0,
    );
    check(&utf16, 0);
    check(gzip(&utf16), 0);
    check(lines().iter().flat_map(gzip).collect::<Vec<_>>(), 0);
    check(lines().iter().flat_map(|line| zstd::encode_all(line.as_bytes(), 1).unwrap()).collect::<Vec<_>>(), 0);
}

#[test]
fn damage_loses_no_record_beside_it() {
    let [a, b, c] = &lines()[..] else { unreachable!() };
    for cut in 1..a.len() - 1 {
        let Some((head, tail)) = a.split_at_checked(cut) else { continue };
        if cut % 3 == 0 || head.ends_with(':') {
            check([a, head, b, c].concat(), 1);
            check([tail, a, head, "\n", b, head, "\0\0\0\0", c, head].concat(), 4);
        }
    }
    check([a.as_bytes(), b"{\"response\": \"\xc3\"}\n", b.as_bytes(), c.as_bytes()].concat(), 1);
    check([a, "Traceback (most recent call last):\n  File \"app.py\"\n", b, c].concat(), 2);
    check([a, &" torn tail\"}\n".repeat(1000), " ", b, c].concat(), 1000);
    check([a, &"{\"id\": 1, \"response\":\n".repeat(300), b, "}\n", c].concat(), 301);
    check([a, "{\"id\": 1, \"response\": \n", b, "}\n", c].concat(), 2);
    for tears in [40, 1000] {
        check([a, &r#"{"id": 1, "usage": {}, "response":"#.repeat(tears), b.trim(), c].concat(), 1);
    }

    let torn = r#"{"id": "x", "v": oops, "response": {"id": 1, "v": 2}}"#;
    check(format!("[{},{torn},{},{}]", a.trim(), b.trim(), c.trim()), 1);
    let array =
        pretty(&[json!({"id": "x", "usage": {"id": 1}, "n": [{"a": 1}]})].into_iter().chain(records()).collect());
    check(array.replace(r#""x","#, r#""x"#), 1);
}

#[test]
fn damage_in_an_array_loses_no_record_beside_it() {
    let array = pretty(&records().into());
    let second = "  {\n    \"id\": \"b\"";
    check(array.replace(second, &format!("WARNING: slow call\n{second}")), 1);
    check(array.replace(second, &format!("  {{\n    \"id\": \"x\ny\",\n    \"v\": 1\n  }},\n{second}")), 2);
    check(array.replace("}\n]", "},\n  {\n    \"id\": \n]"), 1);
    check(Value::from(records()).to_string().replace(r#"{"id":"b""#, r#"{"id":"x","ti,{"id":"b""#), 1);
}

#[test]
fn an_array_that_may_have_lost_records_is_incomplete() {
    let (dir, array) = (Workdir::new(), pretty(&records().into()));
    let [a, b, _] = &lines()[..] else { unreachable!() };
    for (content, cause) in [
        (array.replace("\n]", ""), "never closed"),
        (format!(r#"[{a},{b},{{"tags": [1]"#), "never closed"),
        (format!(r#"[{a},oops,{{"new": 1, "response": "1"}},{b}]"#).replace('\n', ""), "no telling"),
    ] {
        dir.write("log.json", content);
        assert!(dir.trouble(&["audit", "log.json"]).contains(cause), "{cause}");
    }
}

#[test]
fn the_same_records_are_never_counted_twice() {
    let day = |day: u32, count| jsonl((0..count).map(|n| json!({"id": format!("{day}-{n}"), "response": GOOD})));
    let table = parquet(vec![("id", strings(["a", "b", "c"])), ("response", strings([GOOD; 3]))], Compression::SNAPPY);
    let same: [(Vec<u8>, Vec<u8>); 6] = [
        (day(1, 3).into(), day(1, 3).into()),
        (day(1, 3000).into(), gzip(day(1, 3000))),
        (day(1, 1).into(), day(1, 2).into()),
        (gzip(day(1, 900)), day(1, 3000).replace('\n', "\r\n").into()),
        ((day(1, 20) + r#"{"id":"1-"#).into(), day(1, 21).into()),
        (table.clone(), table),
    ];
    let dir = Workdir::new();
    for (a, b) in same {
        dir.write("logs/a", a);
        dir.write("logs/b", b);
        assert!(dir.trouble(&["audit", "logs"]).contains("logs/a and logs/b hold the same records"));
    }

    let call = |id| pretty(&json!({"user_id": 1, "prompt": "p".repeat(100_000), "id": id, "response": GOOD}));
    let plain = jsonl([json!({"response": GOOD}), json!({"response": BAD})]);
    for (a, b, responses) in [
        (day(1, 3), day(2, 3), 6),
        (plain.clone(), plain, 4),
        (call("a"), call("b"), 2),
        (day(1, 3000) + &day(2, 1), day(1, 3000) + &day(3, 2), 6003),
    ] {
        dir.write("logs/a", a);
        dir.write("logs/b", b);
        assert_eq!(dir.report(&["audit", "logs"])["responses"], responses);
        if responses < 10 {
            dir.stdout(&["audit", "logs/a", "-o", "a.json"]);
            dir.stdout(&["audit", "logs/b", "-o", "b.json"]);
            assert_eq!(dir.report(&["merge", "a.json", "b.json"])["responses"], responses);
        }
    }
}

#[test]
#[cfg(unix)]
fn a_hard_link_is_read_once() {
    let dir = Workdir::new();
    dir.write("logs/day.jsonl", lines().concat());
    std::fs::hard_link(dir.path("logs/day.jsonl"), dir.path("logs/current.jsonl")).unwrap();
    assert_eq!(dir.report(&["audit", "logs"])["responses"], 3);
}

#[test]
fn a_parquet_page_that_fails_its_checksum_is_not_the_model_s_fault() {
    let dir = Workdir::new();
    let mut bytes = std::fs::read(repository("tests/data/files/checksums.parquet")).unwrap();
    dir.write("log", &bytes);
    assert_eq!(dir.report(&["audit", "log", "-c", "label.json"])["accepted"], 3);
    let at = memchr::memmem::find(&bytes, b"bug").unwrap();
    bytes[at + 1] = b'a';
    dir.write("log", bytes);
    assert!(dir.trouble(&["audit", "log", "-c", "label.json"]).contains("checksum"));
}

#[test]
fn a_part_of_a_torn_record_is_no_record() {
    let body = json!({"id": "c1", "choices": [{"message": {"content": GOOD}}]});
    let line = json!({"id": "x", "response": body}).to_string();
    check(format!("{}\n{}", &line[..line.len() - 1], lines().concat()), 1);
    check(format!("{}\n{}", &line[5..], lines().concat()), 1);
}

#[test]
fn a_record_over_the_limit_is_unreadable() {
    let dir = Workdir::new();
    let long = format!("{{\"response\": \"{}\"}}\n", "a".repeat(66 << 20));
    dir.write("log", [&lines()[0], long.as_str(), &lines()[1]].concat());
    let rows = dir.verdicts(&["log", "-c", "label.json"]);
    let outcomes: Vec<_> = rows.iter().map(|row| json!([row["line"], row["outcome"]])).collect();
    assert_eq!(json!(outcomes), json!([[1, "accepted"], [2, "unreadable"], [3, "rejected"]]));
}

#[test]
fn a_record_of_too_many_values_is_unreadable() {
    let dir = Workdir::new();
    dir.write("log", format!("{{\"response\": \"1\", \"zeros\": [{}0]}}\n{}", "0,".repeat(9_000_000), lines()[0]));
    let report = dir.report(&["audit", "log"]);
    assert_eq!([&report["responses"], &report["records"]["unreadable"]], [1, 1]);
    assert_eq!(report["set_aside"][0]["reason"], "the record has over 9 million keys and values");
}

#[test]
fn parquet_of_every_codec_and_type() {
    let texts = [GOOD, BAD, GOOD];
    for codec in [
        Compression::UNCOMPRESSED,
        Compression::SNAPPY,
        Compression::LZ4_RAW,
        Compression::GZIP(Default::default()),
        Compression::BROTLI(Default::default()),
        Compression::ZSTD(Default::default()),
    ] {
        check(with_responses(strings(texts), codec), 0);
    }
    let priorities = Arc::new(Int64Array::from(vec![1, 9, 1])) as ArrayRef;
    let inline = StructArray::try_from(vec![("label", strings(["bug"; 3])), ("priority", priorities)]).unwrap();
    let columns: [ArrayRef; 4] = [
        Arc::new(LargeStringArray::from(texts.to_vec())),
        Arc::new(BinaryArray::from_iter_values(texts)),
        Arc::new(DictionaryArray::<Int32Type>::from_iter(texts)),
        Arc::new(inline),
    ];
    for responses in columns {
        check(with_responses(responses, Compression::SNAPPY), 0);
    }
}

#[test]
fn parquet_times_maps_and_row_numbers() {
    let mut tags = MapBuilder::new(None, StringBuilder::new(), StringBuilder::new());
    for team in ["x", "y", "x"] {
        tags.keys().append_value("team");
        tags.values().append_value(team);
        tags.append(true).unwrap();
    }
    let tags = Arc::new(tags.finish()) as ArrayRef;
    let times: [ArrayRef; 2] = [
        Arc::new(TimestampMillisecondArray::from(vec![1_792_573_200_000; 3])),
        Arc::new(TimestampNanosecondArray::from(vec![1_792_573_200_000_000_000; 3]).with_timezone("+02:00")),
    ];
    for times in times {
        let dir = Workdir::new();
        let columns = vec![("tags", tags.clone()), ("timestamp", times), ("response", strings([GOOD; 3]))];
        dir.write("log", parquet(columns, Compression::SNAPPY));
        let last = dir.verdicts(&["log", "--by", "tags.team", "--by", "hour"]).remove(2);
        assert_eq!(json!([last["line"], last["time"]]), json!([3, "2026-10-21T09:00:00Z"]));
        let report = dir.report(&["audit", "log", "--by", "tags.team", "--by", "hour"]);
        assert_eq!(report["groups"][1]["key"], json!({"tags.team": "y", "hour": "2026-10-21T09:00Z"}));
    }
}

#[test]
fn a_column_of_images_is_in_no_command_s_way() {
    let dir = Workdir::new();
    let images = Arc::new(BinaryArray::from_iter_values([b"\xff\xd8"; 3])) as ArrayRef;
    dir.write("log", parquet(vec![("image", images), ("response", strings([GOOD; 3]))], Compression::SNAPPY));
    dir.stdout(&["init", "log"]);
    assert_eq!(dir.report(&["audit", "log"])["accepted"], 3);
}

#[test]
fn a_table_that_keeps_deleted_rows_is_refused() {
    for (marker, name) in [
        ("_delta_log/0.json", "Delta Lake"),
        ("metadata/v1.metadata.json", "Iceberg"),
        ("_spark_metadata/0", "Spark stream"),
    ] {
        let dir = Workdir::new();
        for file in ["lake/t/data/a.parquet", "lake/t/data/b.parquet"] {
            dir.write(file, with_responses(strings([GOOD; 3]), Compression::SNAPPY));
        }
        dir.write(&format!("lake/t/{marker}"), "{}");
        for logs in [&["lake"][..], &["lake/t/data"], &["lake/t/data/a.parquet", "lake/t/data/b.parquet"]] {
            assert!(dir.trouble(&[&["audit"], logs].concat()).contains(name));
        }
        assert_eq!(dir.report(&["audit", "lake/t/data/a.parquet"])["responses"], 3);
    }
}

/// DuckDB wrote the file, and shredded the keys that most rows have.
#[test]
fn a_variant_reads_as_the_json_that_it_was_made_from() {
    let dir = Workdir::new();
    let rows = dir.verdicts(&[&repository("tests/data/files/variant.parquet")]);
    let answers: Vec<Value> =
        rows.iter().map(|row| serde_json::from_str(row["response"].as_str().unwrap()).unwrap()).collect();
    let expected = [
        json!({"a": 1, "b": [{"c": "x"}, {"c": null}, 2.5]}),
        json!({"a": 2, "b": [{"c": "y", "d": true}]}),
        json!({"a": "é\"", "e": {"f": [-1]}}),
        json!([1]),
    ];
    assert_eq!(answers, expected);
}

#[test]
fn a_frame_saved_by_column_is_refused() {
    let dir = Workdir::new();
    for frame in [
        json!({"response": {"0": GOOD}}),
        json!({"model": {"a": "m", "b": "m"}, "response": {"a": GOOD, "b": BAD}}),
        json!({"model": ["m", "m"], "response": [GOOD, BAD]}),
        json!({"columns": ["response"], "data": [[GOOD]]}),
        json!({"response": {"0": "x".repeat(2 << 20)}}),
    ] {
        dir.write("frame.json", frame.to_string());
        assert!(dir.trouble(&["audit", "frame.json"]).contains("orient=\"records\""));
    }
}

#[test]
fn folders_globs_and_pipes() {
    let dir = Workdir::new();
    dir.write("logs/env=a%2Fb/part-0.parquet", with_responses(strings([GOOD; 3]), Compression::SNAPPY));
    dir.write("logs/env=__HIVE_DEFAULT_PARTITION__/part-0.gz", gzip(lines().concat()));
    for other in ["logs/_SUCCESS", "logs/.part-0.crc", "logs/_temporary/part-1", "logs/notes.md"] {
        dir.write(other, "no log");
    }
    let report = dir.report(&["audit", "logs", "./logs/*/part-*", "--by", "env"]);
    assert_eq!([&report["responses"], &report["records"]["read"]], [6, 6]);
    let keys: Vec<_> = report["groups"].as_array().unwrap().iter().map(|group| &group["key"]["env"]).collect();
    assert_eq!(keys, [&json!("a/b"), &Value::Null]);
    assert!(dir.pipe(&["audit", "-"], &gzip(lines().concat())).stdout.starts_with("3 of 3 "));
}

#[test]
fn our_own_output_in_the_log_folder_is_not_a_log() {
    let dir = Workdir::new();
    dir.write("logs/day.jsonl", lines().concat());
    let args =
        ["audit", "logs", "-o", "logs/report.json", "--verdicts", "logs/all.parquet", "--accepted", "logs/ok.jsonl"];
    assert_eq!(dir.report(&args), dir.report(&args));
    assert!(dir.trouble(&["audit", "logs", "--rejected", "logs/day.jsonl"]).contains("would overwrite"));
    assert_eq!(dir.report(&["audit", "logs/ok.jsonl"])["responses"], 3);

    // What is named outright is an input, whoever wrote it.
    assert_eq!(dir.report(&["audit", "logs", "logs/ok.jsonl"])["responses"], 6);
    assert!(
        dir.trouble(&["audit", "logs", "logs/ok.jsonl", "--accepted", "logs/ok.jsonl"]).contains("would overwrite")
    );
    assert!(
        dir.trouble(&["compare", "logs/report.json", "logs", "-o", "logs/report.json"]).contains("would overwrite")
    );

    let args = ["audit", "logs", "--rejected", "logs/none.jsonl"];
    assert_eq!(dir.report(&args), dir.report(&args));
}

#[test]
fn a_broken_file_spoils_only_itself() {
    let whole = gzip(lines()[2].repeat(1500));
    let table = with_responses(strings([GOOD; 3]), Compression::SNAPPY);
    for (name, content, cause) in [
        ("cut.gz", &whole[..whole.len() - 20], "cut short"),
        ("cut.parquet", &table[..table.len() - 20], "footer"),
        ("log.csv", b"id,response\n1,\"a", "never closed"),
        ("book.xlsx", b"PK\x03\x04", "workbook"),
        ("log.feather", b"ARROW1\0\0", "save it as Parquet"),
    ] {
        let dir = Workdir::new();
        dir.write(name, content);
        dir.write("sound.jsonl", lines().concat());
        let run = dir.run(&["audit", name, "sound.jsonl", "--by", "file", "--format", "json"]);
        assert!(run.status == 2 && run.stderr.contains(name) && run.stderr.contains(cause), "{run:?}");
        let report: Value = serde_json::from_str(&run.stdout).unwrap();
        assert_eq!(report["complete"], false);
        assert_eq!(report["groups"].as_array().unwrap().last().unwrap()["responses"], 3);
    }
}
