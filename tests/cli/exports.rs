//! Report files, row files, and what becomes of them when a run goes wrong.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Read;

use arrow::array::{AsArray, RecordBatch};
use arrow::datatypes::Int64Type;
use calamine::{Data, Reader, Xlsx};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use serde_json::json;

use crate::workdir::{BAD, GOOD, Run, Workdir, jsonl, parse_jsonl};

const REPORTS: [&str; 6] = ["r.json", "r.csv", "r.md", "r.xml", "r.html", "r.xlsx"];
const AUDIT: [&str; 4] = ["audit", "log.jsonl", "-c", "label.json"];

/// A folder whose `log.jsonl` has these versions and responses.
fn logged<'a>(responses: impl IntoIterator<Item = (&'a str, &'a str)>) -> Workdir {
    let dir = Workdir::new();
    let records = responses.into_iter().enumerate();
    dir.write(
        "log.jsonl",
        jsonl(records.map(|(id, (v, text))| json!({"id": id.to_string(), "v": v, "response": text}))),
    );
    dir
}

/// `v1` is right once in four times, and `v2` always.
fn two_versions() -> Workdir {
    logged([("v1", GOOD), ("v1", BAD), ("v1", BAD), ("v1", "{"), ("v2", GOOD)].repeat(20))
}

#[track_caller]
fn audit(dir: &Workdir, options: &[&str]) -> String {
    dir.stdout(&[&AUDIT, options].concat())
}

#[track_caller]
fn refusal(dir: &Workdir, options: &[&str]) -> String {
    dir.trouble(&[&AUDIT, options].concat())
}

fn every_report() -> Vec<&'static str> {
    REPORTS.into_iter().flat_map(|name| ["-o", name]).collect()
}

fn listing(dir: &Workdir) -> BTreeSet<String> {
    fs::read_dir(dir.path("")).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

fn parquet(dir: &Workdir, name: &str) -> RecordBatch {
    let reader = ParquetRecordBatchReaderBuilder::try_new(File::open(dir.path(name)).unwrap()).unwrap();
    let schema = reader.schema().clone();
    let batches: Vec<_> = reader.build().unwrap().map(Result::unwrap).collect();
    arrow::compute::concat_batches(&schema, &batches).unwrap()
}

fn texts<'a>(rows: &'a RecordBatch, column: &str) -> Vec<&'a str> {
    rows[column].as_string::<i32>().iter().flatten().collect()
}

/// The XML of a workbook's parts, end to end.
fn workbook(dir: &Workdir, name: &str) -> String {
    let zip = fs::read(dir.path(name)).unwrap();
    let mut parts = String::new();
    for entry in memchr::memmem::find_iter(&zip, b"PK\x03\x04").map(|at| &zip[at..]) {
        let length = |at: usize| usize::from(u16::from_le_bytes([entry[at], entry[at + 1]]));
        flate2::read::DeflateDecoder::new(&entry[30 + length(26) + length(28)..]).read_to_string(&mut parts).unwrap();
    }
    parts
}

/// The cells of one sheet, row by row.
fn sheet(dir: &Workdir, name: &str, sheet: &str) -> Vec<Vec<Data>> {
    let mut workbook: Xlsx<_> = calamine::open_workbook(dir.path(name)).unwrap();
    workbook.worksheet_range(sheet).unwrap().rows().map(Into::into).collect()
}

#[test]
fn csv_is_one_tidy_table() {
    let dir = two_versions();
    let printed = audit(&dir, &["--by", "v", "--format", "csv", "-o", "r.csv"]);
    assert_eq!(
        printed,
        "v,layer,field,error,responses,occurrences,checked,rate\n\
         v1,accepted,,,20,,80,0.25\n\
         v1,schema,$.priority,out_of_range,40,40,60,0.6666666666666666\n\
         v1,syntax,$,truncated,20,20,80,0.25\n\
         v2,accepted,,,20,,20,1\n"
    );
    assert!(audit(&dir, &["--format", "csv", "--examples"]).contains(",80,0.5,`9` (40)\n"));
    assert_eq!(dir.read("r.csv"), format!("\u{feff}{printed}"));
    assert!(audit(&dir, &["--format", "csv", "--delimiter", ";"]).contains("\naccepted;;;40;;100;0,4\n"));
}

#[test]
fn a_comparison_is_in_every_format() {
    let dir = two_versions();
    dir.stdout(&[&["compare", "log.jsonl", "-c", "label.json", "--by", "v"], &every_report()[..]].concat());
    let report: serde_json::Value = serde_json::from_str(&dir.read("r.json")).unwrap();
    let summary = report["comparisons"][0]["summary"].as_str().unwrap();
    for text in [dir.read("r.md"), dir.read("r.xml"), dir.read("r.html"), workbook(&dir, "r.xlsx")] {
        assert!(text.contains(summary) && text.contains("facts not checked"), "{text}");
    }
    let csv = dir.read("r.csv");
    assert!(csv.contains("\nv2,accepted,,,20,,20,1,v1,-0.75,"), "{csv}");
    assert!(csv.contains("\nv2,syntax,$,truncated,0,0,20,0,v1,-0.25,,,better\n"), "{csv}");
}

/// The versions of [`two_versions`] as routes: `old` has the schema, and `new` a rule too.
fn routed() -> Workdir {
    let dir = two_versions();
    dir.write("new.toml", "schema = 'label.json'\n[[rule]]\nname = 'urgent'\ncheck = 'priority == 1'\n");
    let old = "[[route]]\nname = 'old'\nwhen = \"record.v == 'v1'\"\ncontract = 'label.json'\n";
    dir.write("tamis.toml", format!("{old}[[route]]\nname = 'new'\ncontract = 'new.toml'\n"));
    dir
}

#[test]
fn routes_are_in_every_format_and_in_rows() {
    let dir = routed();
    let table = dir.stdout(&[&["audit", "log.jsonl", "--rejected", "bad.csv"], &every_report()[..]].concat());
    let table = table.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(table.contains("old 80 25.0% 16.8 to 35.5 20 40 - new 20 100.0% 83.9 to 100.0 0 0 0"), "{table}");
    assert!(table.contains("out_of_range $.priority old schema 40"), "{table}");
    assert!(dir.read("r.md").contains("| `old` | 80 | 25.0% (16.8 to 35.5) | 20 | 40 |  | `out_of_range` |"));
    for name in ["acceptance in old", "out_of_range at $.priority in old", "urgent in new"] {
        assert!(dir.read("r.xml").contains(&format!("name=\"{name}\"")), "{name}");
    }
    assert_eq!(
        sheet(&dir, "r.xlsx", "Routes")[1][..3],
        [Data::String("old".into()), Data::Float(80.0), Data::Float(20.0)]
    );
    assert!(dir.read("r.csv").starts_with(
        "\u{feff}route,layer,field,error,responses,occurrences,checked,rate,values\n\
         old,accepted,,,20,,80,0.25,\nnew,accepted,,,20,,20,1,\nold,schema,$.priority,out_of_range,40,"
    ));
    assert!(
        dir.read("bad.csv").contains("id,route,outcome") && dir.read("bad.csv").contains("\nlog.jsonl,2,1,old,rej")
    );

    let compared = dir.stdout(&["compare", "log.jsonl", "--by", "v", "--format", "csv"]);
    assert!(
        compared.contains("\nv2,,overall,,,20,,20,1,v1,-0.75,") && compared.contains("\nv2,new,accepted,"),
        "{compared}"
    );
}

/// Three days at half a cent a call. From the second, every German call gets one of two wrong labels.
fn three_days() -> Workdir {
    let dir = Workdir::new();
    let record = |n: u64| {
        let language = ["en", "de", "fr", "es"][n as usize % 4];
        let wrong = if n % 16 == 1 { "Konto" } else { "Fehler" };
        let answer = json!({"label": if language == "de" && n >= 480 { wrong } else { "bug" }, "priority": 1});
        json!({"timestamp": 1_792_368_000 + 180 * n, "language": language, "cost": 0.005, "response": answer.to_string()})
    };
    dir.write("log.jsonl", jsonl((0..1440).map(record)));
    dir
}

#[test]
fn values_sums_slices_and_days_are_in_every_format() {
    let dir = three_days();
    let table = audit(&dir, &[&every_report()[..], &["--sum", "cost", "--why"]].concat());
    let markup = regex::Regex::new("<[^>]*>|[`“”]").unwrap();
    let prose = [table, dir.read("r.md"), dir.read("r.html"), dir.read("r.xml"), workbook(&dir, "r.xlsx")];
    for text in prose.map(|text| markup.replace_all(&text, "").split_whitespace().collect::<Vec<_>>().join(" ")) {
        for words in [
            "Fehler (180) and Konto (60)",
            "Of a total cost of 7.20, calls with a rejected response took 1.20 (16.7%).",
            "language is de, it hits 66.7% (240 of 360), against 0.0% elsewhere; it began on 2026-10-20 at 00:00 UTC",
        ] {
            assert!(text.contains(words), "{words}: {text}");
        }
    }
    assert!(dir.read("r.md").contains("| 2026-10-21 | 480 | 75.0% (70.9 to 78.7) | `not_in_enum` |"));
    assert!(dir.read("r.xml").contains("2026-10-21: 360 of 480 accepted"));
    assert_eq!((sheet(&dir, "r.xlsx", "Days").len(), sheet(&dir, "r.xlsx", "Wrong values").len()), (4, 3));

    let csv = dir.read("r.csv");
    let lines: Vec<_> = csv.lines().collect();
    assert!(lines[0].ends_with(",checked,rate,sum_cost,sum_cost_rejected,values,why"), "{csv}");
    assert!(
        lines[1].ends_with(",7.2,1.2,,") && lines[2].contains(",1.2,,`Fehler` (180) and `Konto` (60),\"Where"),
        "{csv}"
    );
}

#[test]
fn a_comparison_gives_the_sums_of_each_version() {
    let table = three_days().stdout(&["compare", "log.jsonl", "-c", "label.json", "--by", "language", "--sum", "cost"]);
    let row = table.lines().find(|line| line.starts_with("de ") && line.ends_with("not_in_enum"));
    assert!(row.is_some_and(|row| row.contains(" 1.80 ") && row.contains(" 1.20 ")), "{table}");
}

#[test]
fn a_shift_suggests_why_but_not_in_the_summary() {
    let dir = three_days();
    assert!(audit(&dir, &["-o", "r.xlsx"]).contains("`--why`") && !audit(&dir, &["--why"]).contains("--why"));
    let text = |name| sheet(&dir, "r.xlsx", name).concat().iter().map(Data::to_string).collect::<String>();
    let summary = text("Summary");
    assert!(
        summary.contains("1,200 were usable") && !summary.contains("--") && text("Notes").contains("--why"),
        "{summary}"
    );
}

#[test]
fn kept_fields_come_last_under_their_own_names() {
    let dir = Workdir::new();
    let record =
        r#"{"who": {"id": 12345678901234567890}, "cost": 0.50, "time": "=x", "tags": [1, NaN], "response": "1"}"#;
    dir.write("log.jsonl", format!("{record}\n{{\"response\": \"1\"}}\n"));
    let keep = ["who.id", "cost", "time", "tags", "cost"].map(|field| ["--keep", field]).concat();
    for name in ["all.jsonl", "all.csv", "all.xlsx", "all.parquet"] {
        audit(&dir, &[&keep[..], &["--verdicts", name, "--delimiter", ";"]].concat());
    }
    let jsonl = dir.read("all.jsonl");
    assert!(
        jsonl.contains(r#""who.id":12345678901234567890,"cost":0.50,"record_time":"=x","tags":"[1,NaN]"}"#),
        "{jsonl}"
    );
    assert!(jsonl.ends_with("\"who.id\":null,\"cost\":null,\"record_time\":null,\"tags\":null}\n"), "{jsonl}");
    assert!(dir.read("all.csv").contains(";1;12345678901234567890;0,50;'=x;[1,NaN]\n"));
    let cells = &sheet(&dir, "all.xlsx", "Rows")[1];
    assert_eq!(cells[cells.len() - 4..][..2], [Data::String("12345678901234567890".into()), Data::Float(0.5)]);
    assert_eq!(texts(&parquet(&dir, "all.parquet"), "cost"), ["0.50"]);
}

#[test]
fn junit_fails_on_failures_unless_a_gate_allows_them() {
    let dir = two_versions();
    let failures = |options: &[&str]| {
        let Run { status, .. } = dir.run(&[&AUDIT[..], &["-o", "r.xml"], options].concat());
        (status, dir.read("r.xml").matches("<failure ").count())
    };
    assert_eq!(failures(&[]), (0, 2));
    assert_eq!(failures(&["--min-acceptance", "0.3"]), (0, 0));
    assert_eq!(failures(&["--min-acceptance", "0.9"]), (1, 1));
}

#[test]
fn log_text_stays_text() {
    let dir = logged([("=1+1", "=SUM(1,2)"), ("<b id=stray>\u{b}\u{ffff}|", "</script><b id=stray>\u{1b}")]);
    audit(&dir, &[&every_report()[..], &["--by", "v", "--examples", "--rejected", "bad.csv"]].concat());
    let workbook = workbook(&dir, "r.xlsx");
    for text in [&dir.read("r.md"), &dir.read("r.xml"), &dir.read("r.html"), &workbook] {
        assert!(text.contains("&lt;b id=stray") && !text.contains("<b id=stray"), "{text}");
        assert!(!text.contains(['\u{b}', '\u{1b}', '\u{ffff}']), "{text}");
    }
    assert!(workbook.contains("<t>=1+1</t>") && !workbook.contains("<f>"));
    assert!(dir.read("r.csv").contains("\n'=1+1,accepted,"));
    assert!(dir.read("bad.csv").contains(",\"'=SUM(1,2)\"\n"));
}

#[test]
fn no_text_leaves_none_in_any_file() {
    let dir = logged([("v", "canary"), ("v", r#"{"label": "canary", "priority": 1, "canary_key": 0}"#)]);
    let rows = ["--verdicts", "all.jsonl", "--rejected", "bad.csv", "--examples"];
    let everything = |options: &[&str]| {
        let printed = audit(&dir, &[&every_report(), &rows[..], options].concat());
        let files = ["r.json", "r.csv", "r.md", "r.xml", "r.html", "all.jsonl", "bad.csv"].map(|name| dir.read(name));
        files
            .into_iter()
            .chain([printed, workbook(&dir, "r.xlsx")])
            .map(|text| text.contains("canary"))
            .collect::<Vec<_>>()
    };
    assert_eq!(everything(&[]), [true; 9]);
    assert_eq!(everything(&["--no-text"]), [false; 9]);
}

#[test]
fn no_text_shows_no_field_that_the_model_wrote() {
    let dir = Workdir::new();
    let call = json!({"function": {"name": "canary", "arguments": r#"{"label": "canary""#}});
    dir.write("log.jsonl", jsonl([json!({"v": "1", "choices": [{"message": {"tool_calls": [call]}}]})]));
    audit(&dir, &["--no-text", "--by", "v", "--verdicts", "all.jsonl"]);
    assert!(!dir.read("all.jsonl").contains("canary"));

    audit(&dir, &["--by", "tool", "-o", "tools.json"]);
    dir.write("own.jsonl", jsonl([json!({"v": "1", "call": {"said": r#"{"label": "canary"}"#}})]));
    dir.write("bare.jsonl", jsonl([json!({"label": "canary"})]));
    let before = listing(&dir);
    for args in [
        "audit log.jsonl --by tool",
        "audit log.jsonl --by $.choices[0].message",
        "audit log.jsonl --by $",
        "audit own.jsonl --response call.said --by call.said.label --verdicts own.csv",
        "audit own.jsonl --response call.said --by call -o own.json",
        "audit own.jsonl --response call.said --keep call.said --verdicts -",
        "audit own.jsonl --response call.said --id call.said --verdicts -",
        "audit log.jsonl --id choices[0].message.tool_calls[0].function.name",
        "audit bare.jsonl --response $ --by label",
        "compare log.jsonl log.jsonl --stratify tool",
        "compare own.jsonl own.jsonl --response call.said --pair call.said",
        "merge tools.json",
    ] {
        let run = dir.run(&args.split(' ').chain(["--no-text"]).collect::<Vec<_>>());
        assert!(run.status == 2 && run.stdout.is_empty() && run.stderr.contains("drop --no-text"), "{args}: {run:?}");
    }
    assert_eq!(listing(&dir), before);
}

#[test]
fn the_page_and_the_comment_stay_small() {
    let names: Vec<_> = (0..2000).map(|n| format!("{n}{}", "\"<".repeat(60))).collect();
    let answers: Vec<_> = names.iter().map(|name| json!({"label": name, "priority": 1, name: 0}).to_string()).collect();
    let dir = logged(names.iter().zip(&answers).map(|(name, answer)| (&**name, &**answer)));
    audit(&dir, &["--by", "v", "--examples", "-o", "r.html", "-o", "r.md"]);
    for (name, most) in [("r.html", 1_000_000), ("r.md", 65_536)] {
        let text = dir.read(name);
        assert!(text.len() < most && text.contains(" of 2,000 are shown"), "{name}: {} bytes", text.len());
    }
}

#[test]
fn every_record_has_its_row() {
    let dir = Workdir::new();
    let inline = r#"{"response": {"label": "bug",  "priority": 1}, "model": "m", "timestamp": "2026-10-21T09:00:00Z"}"#;
    dir.write("log.jsonl", format!("{inline}\n{{\"resp\n{}\n", json!({"id": "b", "response": BAD})));
    audit(&dir, &["--verdicts", "all.jsonl", "--rejected", "bad.jsonl", "--accepted", "good.jsonl"]);
    assert_eq!(dir.read("all.jsonl"), dir.read("good.jsonl") + &dir.read("bad.jsonl"));
    let rows = parse_jsonl(&dir.read("all.jsonl"));
    assert_eq!(
        rows[0],
        json!({"file": "log.jsonl", "line": 1, "id": null, "outcome": "accepted", "layer": null, "findings": [],
               "reason": null, "model": "m", "tool": null, "finish": null, "time": "2026-10-21T09:00:00Z",
               "output_tokens": null, "response": r#"{"label":"bug","priority":1}"#})
    );
    assert_eq!((&rows[1]["outcome"], rows[1]["reason"].is_string()), (&json!("unreadable"), true));
    assert_eq!((&rows[2]["line"], &rows[2]["findings"][0]["path"]), (&json!(3), &json!("$.priority")));
}

#[test]
fn parquet_rows_are_lossless_and_in_order() {
    // Long stretches of each outcome give blocks with many rejected rows, with few, and with none.
    let answer =
        |n: usize| if n < 4000 || n.is_multiple_of(50) && n < 20_000 { format!("é\0{n}") } else { GOOD.into() };
    let answers: Vec<_> = (0..30_000).map(answer).collect();
    let dir = logged(answers.iter().map(|answer| ("v1", &**answer)));
    audit(&dir, &["--by", "v", "-j", "4", "--verdicts", "all.parquet", "--rejected", "bad.parquet"]);

    let (all, bad) = (parquet(&dir, "all.parquet"), parquet(&dir, "bad.parquet"));
    assert!(texts(&all, "response") == answers && texts(&all, "v") == ["v1"; 30_000]);
    assert!(all["line"].as_primitive::<Int64Type>().values().iter().copied().eq(1..=30_000));
    assert!(texts(&bad, "response").into_iter().eq(answers.iter().filter(|answer| *answer != GOOD)));
    let findings = all["findings"].as_list::<i32>().offsets().lengths();
    assert!(findings.eq(answers.iter().map(|answer| usize::from(answer != GOOD))));
}

#[test]
fn rows_in_a_workbook_keep_their_types_and_stay_text() {
    let dir = Workdir::new();
    let call = json!({"id": "1234567890123456789", "timestamp": "2026-10-21T12:00:00Z", "response": "=1+1\n\u{1b}"});
    dir.write("log.jsonl", jsonl([call, json!({"response": "😀".repeat(20_000)}), json!({"response": GOOD})]));
    audit(&dir, &["--rejected", "bad.xlsx"]);
    let rows = sheet(&dir, "bad.xlsx", "Rows");
    let cell = |row: usize, name: &str| &rows[row][rows[0].iter().position(|heading| heading == name).unwrap()];
    assert_eq!((rows.len(), cell(1, "line")), (3, &Data::Float(1.0)));
    assert!(cell(1, "id") == "1234567890123456789" && cell(1, "response") == "=1+1\n\\u{1b}", "{rows:?}");
    assert!(matches!(cell(1, "time"), Data::DateTime(time) if time.as_f64() == 46_316.5), "{rows:?}");
    assert!(cell(2, "response").to_string().ends_with("😀…") && !workbook(&dir, "bad.xlsx").contains("<f>"));
}

#[test]
fn rows_can_go_to_stdout_in_place_of_the_report() {
    let rows = parse_jsonl(&audit(&two_versions(), &["--rejected", "-"]));
    assert!(rows.len() == 60 && rows.iter().all(|row| row["outcome"] == "rejected"));
}

#[test]
fn accepted_rows_can_be_audited_again() {
    let dir = two_versions();
    for name in ["good.jsonl", "good.parquet"] {
        audit(&dir, &["--by", "v", "--accepted", name]);
        let report = dir.report(&["audit", name, "-c", "label.json", "--by", "v", "--rejected", "none.parquet"]);
        assert_eq!((&report["responses"], &report["accepted"]), (&json!(40), &json!(40)));
        assert_eq!(parquet(&dir, "none.parquet").num_rows(), 0);
    }
}

#[test]
fn a_group_named_like_a_column_is_neither_lost_nor_doubled() {
    let dir = Workdir::new();
    dir.write("log.jsonl", jsonl([json!({"layer": "top", "model": "m", "response": BAD})]));
    let report = audit(&dir, &["--by", "layer", "--by", "model", "--format", "csv", "--verdicts", "all.jsonl"]);
    assert!(report.starts_with("by_layer,model,layer,field,"), "{report}");
    let row = dir.read("all.jsonl");
    assert!(row.contains(r#""by_layer":"top","outcome":"rejected","layer":"schema""#), "{row}");
    assert_eq!(row.matches("model\":").count(), 1);
}

#[test]
fn every_output_is_known_as_ours() {
    let dir = two_versions();
    dir.write("logs/day.jsonl", dir.read("log.jsonl"));
    let rows = ["all.jsonl", "all.csv", "all.xlsx", "all.parquet"];
    let write = |command: &str, option: &str, name: &str| {
        let name = format!("logs/{command}-{name}");
        let args = [command, "logs/*", "-c", "label.json", "--by", "v", "--delimiter", ";", option, &name];
        // It is not read as a log, so the second run writes the same; nor spared as one, so it may be replaced.
        let run = || (dir.report(&args)["records"]["read"].clone(), fs::read(dir.path(&name)).unwrap());
        let first = run();
        assert!(first.0 == 100 && first == run(), "{name}");
    };
    REPORTS.iter().for_each(|name| ["audit", "compare"].iter().for_each(|command| write(command, "-o", name)));
    rows.iter().for_each(|name| write("audit", "--verdicts", name));
}

#[test]
fn bad_destinations_are_refused_before_the_run() {
    let dir = two_versions();
    fs::hard_link(dir.path("log.jsonl"), dir.path("alias.jsonl")).unwrap();
    fs::create_dir(dir.path("folder.csv")).unwrap();
    let before = listing(&dir);
    for (options, words) in [
        (&["--rejected", "./log.jsonl"][..], "would overwrite the input log.jsonl"),
        (&["--rejected", "alias.jsonl"], "would overwrite the input log.jsonl"),
        (&["-o", "label.json"], "would overwrite the input label.json"),
        (&["-o", "r.csv", "--rejected", "folder.csv/../r.csv"], "two outputs"),
        (&["-o", "r.html", "-o", "absent/r.html"], "there is no folder absent"),
        (&["-o", "folder.csv"], "it is a folder"),
        (&["-o", "r.html", "-o", "r.pdf"], ".xlsx"),
        (&["-o", "r.jsonl"], "--verdicts"),
        (&["--verdicts", "r.html"], ".parquet"),
    ] {
        let message = refusal(&dir, options);
        assert!(message.contains(words), "{options:?}: {message}");
    }
    let stdin = File::open(dir.path("log.jsonl")).unwrap();
    let output = dir.command(&["audit", "-", "--accepted", "log.jsonl"]).stdin(stdin).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("standard input"), "{output:?}");
    assert_eq!(listing(&dir), before);
}

#[cfg(unix)]
mod unix {
    use std::io::Write;
    use std::os::unix::fs::{PermissionsExt, symlink};
    use std::process::{Command, Stdio};

    use super::*;

    #[test]
    fn links_and_permissions_are_kept() {
        let dir = two_versions();
        let mode = |name: &str| fs::metadata(dir.path(name)).unwrap().permissions().mode() & 0o777;
        dir.write("private.md", "yesterday");
        fs::set_permissions(dir.path("private.md"), fs::Permissions::from_mode(0o640)).unwrap();
        symlink("private.md", dir.path("latest.md")).unwrap();
        audit(&dir, &["-o", "latest.md", "-o", "new.md"]);
        assert!(dir.path("latest.md").is_symlink() && dir.read("private.md") == dir.read("new.md"));
        assert_eq!((mode("private.md"), mode("new.md")), (0o640, mode("log.jsonl")));
    }

    #[test]
    fn a_write_that_fails_leaves_every_file_as_it_was() {
        let dir = two_versions();
        dir.write("old.csv", "yesterday");
        let before = listing(&dir);
        for (option, name) in
            [("-o", "big.html"), ("-o", "big.xlsx"), ("--verdicts", "big.jsonl"), ("--verdicts", "big.parquet")]
        {
            // A limit on the size of files stands in for a full disk.
            let mut shell = Command::new("sh");
            shell.args(["-c", "trap '' XFSZ; ulimit -f 2; exec \"$@\"", "sh", env!("CARGO_BIN_EXE_tamis")]);
            let output =
                shell.args(AUDIT).args(["-o", "old.csv", option, name]).current_dir(dir.path("")).output().unwrap();
            let message = String::from_utf8_lossy(&output.stderr);
            assert!(
                output.status.code() == Some(2) && message.starts_with(&format!("error: cannot write {name}")),
                "{message}"
            );
            assert_eq!((listing(&dir), dir.read("old.csv")), (before.clone(), "yesterday".into()));
        }
    }

    #[test]
    fn an_interrupted_run_leaves_every_file_as_it_was() {
        let dir = two_versions();
        dir.write("old.jsonl", "yesterday");
        let before = listing(&dir);
        let mut command = dir.command(&["audit", "-", "-o", "r.html", "--verdicts", "old.jsonl"]);
        let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
        // More than a pipe holds, so the run is under way when this returns.
        let mut stdin = child.stdin.take().unwrap();
        stdin.write_all(dir.read("log.jsonl").repeat(400).as_bytes()).unwrap();
        assert!(Command::new("sh").args(["-c", &format!("kill {}", child.id())]).status().unwrap().success());
        assert!(!child.wait().unwrap().success());
        assert_eq!((listing(&dir), dir.read("old.jsonl")), (before, "yesterday".into()));
    }
}
