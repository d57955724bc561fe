use std::num::NonZero;

use serde_json::{Value, json};
use twox_hash::XxHash3_64;

use crate::{Audit, Compare, Contract, Input};

const START: u64 = 1_792_368_000;

/// A number under `below`, fixed by the seed, the record and what it is for.
fn draw(seed: u64, record: u64, purpose: &str, below: u64) -> u64 {
    XxHash3_64::oneshot_with_seed(seed << 32 | record, purpose.as_bytes()) % below
}

/// A log in which each record fails as many times in a hundred as `percent` says.
fn log(seed: u64, records: u64, percent: impl Fn(u64, &Value) -> u64) -> String {
    let line = |number| {
        let draw = |purpose, below| draw(seed, number, purpose, below);
        let language = ["de", "en", "fr", "ja"][draw("language", 4) as usize];
        let mut record = json!({
            "id": number, "n": number, "timestamp": START + number * 48 * 3600 / records,
            "model": format!("m{}", draw("model", 3)), "tokens": draw("tokens", 8000), "tags": [format!("t{}", draw("tag", 5))],
            "user": {"id": draw("user", 300), "language": language, "locale": {"language": language}},
            "coupon": (draw("coupon", 4) > 0).then_some("yes"),
        });
        let fails = draw("fails", 100) < percent(number, &record);
        // All of these follow from the failure.
        let results = json!({"response": if fails { "{" } else { "{}" }, "output_tokens": 9 - u64::from(fails), "is_valid": !fails});
        record.as_object_mut().unwrap().extend(results.as_object().unwrap().clone());
        format!("{record}\n")
    };
    (0..records).map(line).collect()
}

fn slices(log: Input, threads: usize) -> Vec<Value> {
    let mut audit = Audit::new([log]);
    (audit.why, audit.read.threads) = (true, NonZero::new(threads));
    why(&audit.run(&Contract::from_toml("").unwrap()).unwrap())
}

fn why(report: &crate::Report) -> Vec<Value> {
    serde_json::from_str::<Value>(report.json()).unwrap()["why"].as_array().unwrap().clone()
}

#[track_caller]
fn check(percent: impl Fn(u64, &Value) -> u64, expected: Value) {
    let found = slices(Input::bytes("log", log(1, 3000, percent)), 1);
    assert_eq!(Value::from_iter(found.iter().map(|slice| slice["where"].clone())), expected);
}

fn hit(is_hit: bool) -> u64 {
    if is_hit { 50 } else { 2 }
}

#[test]
fn a_slice_is_named_by_its_shortest_path() {
    check(|_, record| hit(record["user"]["language"] == "de"), json!([{"user.language": "de"}]));
    check(|_, record| hit(record["tags"][0] == "t1"), json!([{"tags[*]": "t1"}]));
    check(|_, record| hit(record["coupon"].is_null()), json!([{"coupon": null}]));
    check(|_, record| hit(record["tokens"].as_u64() >= Some(7000)), json!([{"tokens": ">= 7000"}]));
    check(|_, record| hit(record["tokens"].as_u64() < Some(1500)), json!([{"tokens": "< 1500"}]));
}

#[test]
fn a_second_field_or_slice_is_added_where_it_explains_more() {
    check(
        |_, record| hit(record["model"] == "m1" && record["user"]["language"] == "fr"),
        json!([{"model": "m1", "user.language": "fr"}]),
    );
    let percent = |_, record: &Value| {
        [("de", 60), ("ja", 30)].iter().find(|it| record["user"]["language"] == it.0).map_or(1, |it| it.1)
    };
    check(percent, json!([{"user.language": "de"}, {"user.language": "ja"}]));
}

#[test]
fn a_credential_is_never_a_slice() {
    let log = log(1, 3000, |_, record| hit(record["model"] == "m1"));
    for field in [r#""apiKey":"m"#, r#""tenant":"sk-0123456789abc"#] {
        assert_eq!(slices(Input::bytes("log", log.replace(r#""model":"m"#, field)), 1), [] as [Value; 0]);
    }
}

#[test]
fn time_is_no_slice_but_says_when_one_began() {
    check(|number, _| hit(number >= 1500), json!([]));
    let found =
        slices(Input::bytes("log", log(1, 3000, |number, record| hit(number >= 1500 && record["model"] == "m0"))), 1);
    assert_eq!((&found[0]["where"], &found[0]["since"]), (&json!({"model": "m0"}), &json!("2026-10-20T00:00:00Z")));
}

#[test]
fn an_even_spread_gets_a_slice_in_under_one_log_of_twenty() {
    let named =
        (0..100).filter(|&seed| !slices(Input::bytes("log", log(seed, 400, |_, _| 2 + seed % 40)), 1).is_empty());
    assert!(named.count() < 5);
}

#[test]
fn a_log_larger_than_the_sample_is_counted_exactly_on_any_threads_if_it_is_quick_to_read() {
    let text = log(2, 20_000, |_, record| hit(record["user"]["id"] == 7 || record["user"]["language"] == "de"));
    let estimate = &slices(Input::bytes("log", text.as_str()), 2)[0];
    // With longer answers, reading the log is the lesser part of an audit.
    let text = text.replace(r#""response":"{"#, &format!(r#""response":"{{{:100}"#, ""));
    let german: Vec<_> = text.lines().filter(|line| line.contains(r#""language":"de""#)).collect();
    let failed = german.iter().filter(|line| line.contains(r#""is_valid":false"#)).count();
    let found = slices(Input::bytes("log", text.as_str()), 1);
    assert_eq!([&found[0]["responses"], &found[0]["failed"]], [german.len(), failed]);
    assert_eq!((&found, &found[0]["estimated"]), (&slices(Input::bytes("log", text.as_str()), 3), &Value::Null));

    let piped = &slices(Input::reader("log", std::io::Cursor::new(text.clone())), 2)[0];
    for slice in [estimate, piped] {
        let error = slice["responses"].as_u64().unwrap().abs_diff(german.len() as u64);
        assert!(slice["estimated"] == true && error < 150, "{slice}");
    }
}

#[test]
fn a_comparison_names_where_the_failure_grew() {
    let is_german = |record: &Value| record["user"]["language"] == "de";
    let old = log(3, 3000, |_, record| hit(is_german(record)));
    let new = log(4, 3000, |_, record| hit(is_german(record) || record["tags"][0] == "t2"));
    let mut compare = Compare::new([Input::bytes("old", old), Input::bytes("new", new)]);
    compare.why = true;
    let found = why(&compare.run(None).unwrap());
    assert_eq!(
        Vec::from_iter(found.iter().map(|slice| json!([slice["candidate"], slice["where"]]))),
        [json!(["new", {"tags[*]": "t2"}])]
    );
}
