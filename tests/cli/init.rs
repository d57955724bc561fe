//! `tamis init`.

use serde_json::{Value, json};

use crate::retry::transcript;
use crate::workdir::{Workdir, jsonl, parse_jsonl, repository};

fn order(number: usize) -> Value {
    let line = |item: usize| json!({"item": format!("item {}", number * item), "quantity": 1 + item, "price": item as f64 + 0.5});
    let mut order = json!({
        "status": (["open", "paid", "sent"][number % 3]),
        "ordered": format!("2026-10-{:02}", 1 + number % 14),
        "due": format!("2026-10-{:02}", 15 + number % 14),
        "lines": (0..=number % 3).map(line).collect::<Value>(),
        "note": number.is_multiple_of(4).then(|| format!("note {number}")),
        "stock": {format!("sku{number}"): number},
    });
    if number.is_multiple_of(5) {
        order["gift"] = true.into();
    }
    order
}

fn flat_log(answers: impl IntoIterator<Item = String>) -> String {
    jsonl(answers.into_iter().map(|answer| json!({"response": answer})))
}

fn schema(dir: &Workdir) -> Value {
    serde_json::from_str(&dir.read("tamis.schema.json")).unwrap()
}

#[test]
fn an_inferred_contract_accepts_the_clean_answers_and_rejects_the_planted_faults() {
    type Plant = fn(&mut Value);
    let faults: [(&str, Plant); 7] = [
        ("quoted_scalar", |order| order["lines"][0]["quantity"] = "2".into()),
        ("wrong_type", |order| order["note"] = 7.into()),
        ("extra_field", |order| order["confidence"] = 0.9.into()),
        ("missing_field", |order| drop(order.as_object_mut().unwrap().shift_remove("note"))),
        ("null_not_allowed", |order| order["lines"] = Value::Null),
        ("bad_format", |order| order["due"] = "soon".into()),
        ("enum_case", |order| order["status"] = "Open".into()),
    ];
    let fault = |number: usize| faults.get(number % 37);
    let answers = (0..1000).map(|number| {
        let mut order = order(number);
        fault(number).inspect(|(_, plant)| plant(&mut order));
        format!("```json\n{order}\n```")
    });
    let dir = Workdir::new();
    dir.write("log.jsonl", flat_log(answers));
    let said = dir.stdout(&["init", "log.jsonl"]);
    assert!(said.contains("draft") && said.contains("$.confidence is present (27 of 1,000)"), "{said}");

    // What is commented out works once it is switched on.
    let contract = dir.read("tamis.toml");
    assert!(contract.contains("# check = \"due >= ordered\""), "{contract}");
    let switched_on = ["tolerate", "[[rule]]", "name", "check", "field"]
        .iter()
        .fold(contract, |text, start| text.replace(&format!("# {start}"), start));
    dir.write("tamis.toml", switched_on);
    for (number, row) in dir.verdicts(&["log.jsonl"]).iter().enumerate() {
        assert_eq!(row["findings"][0]["error"].as_str(), fault(number).map(|fault| fault.0), "{row}");
    }
}

#[test]
fn the_sample_log_gives_back_the_schema_that_was_requested() {
    let (dir, log) = (Workdir::new(), repository("sample-data/orders.jsonl"));
    dir.stdout(&["init", &log]);
    let records = parse_jsonl(&std::fs::read_to_string(log).unwrap());
    let requested = records.iter().find_map(|record| record.pointer("/request/response_format/json_schema/schema"));
    assert_eq!(Some(&schema(&dir)), requested);
}

#[test]
fn tools_come_from_the_requests_or_from_the_calls() {
    let tools = json!([{"name": "rate", "input_schema": {"type": "object", "properties": {"stars": {"maximum": 5}}}}]);
    let response = json!({"type": "message", "role": "assistant", "stop_reason": "tool_use",
        "content": [{"type": "tool_use", "id": "t", "name": "rate", "input": {"stars": 4}}]});
    for (request, stars) in
        [(json!({"messages": [], "tools": tools}), json!({"maximum": 5})), (Value::Null, json!({"type": "integer"}))]
    {
        let dir = Workdir::new();
        dir.write("log.jsonl", jsonl([json!({"request": request, "response": response})]));
        dir.stdout(&["init", "log.jsonl"]);
        let drafted = schema(&dir);
        assert_eq!((&drafted[0]["name"], &drafted[0]["parameters"]["properties"]["stars"]), (&json!("rate"), &stars));
        assert_eq!(dir.report(&["audit", "log.jsonl"])["accepted"], 1);
    }
}

#[test]
fn a_clients_settings_are_not_taken_for_a_schema() {
    let dir = Workdir::new();
    let request = json!({"messages": [], "config": {"parameters": {"api_key": "canary"}}});
    dir.write("log.jsonl", jsonl([json!({"request": request, "response": "{\"a\": 1}"})]));
    dir.stdout(&["init", "log.jsonl"]);
    assert_eq!(schema(&dir)["required"], json!(["a"]));
}

#[test]
fn a_tag_that_decides_the_keys_gives_a_union() {
    let payment = |number: usize| match number {
        0 => json!({"kind": "cash", "last4": "1234"}),
        _ if number.is_multiple_of(3) => json!({"kind": "cash", "change": number}),
        _ => json!({"kind": "card", "last4": format!("{number:04}")}),
    };
    let dir = Workdir::new();
    dir.write("log.jsonl", flat_log((0..120).map(|number| payment(number).to_string())));
    dir.stdout(&["init", "log.jsonl"]);
    assert_eq!(dir.report(&["audit", "log.jsonl"])["accepted"], 119);
}

/// Two tasks in text and an agent, with one wrong answer in ten, and fields that only seem to tell them apart.
fn shared_log(decorate: impl Fn(usize, &mut Value)) -> String {
    jsonl((0..300_usize).map(|number| {
        let (task, is_wrong) = (number % 3, number % 30 < 3);
        let value = if is_wrong && task != 2 { json!("7") } else { json!(7) };
        let message = match task {
            0 => json!({"content": json!({"total": value, "lines": []}).to_string()}),
            1 => json!({"content": json!({"urgency": value}).to_string()}),
            _ if number % 2 == 0 => json!({"content": "Which order?"}),
            _ => json!({"tool_calls": [{"function": {"name": "refund", "arguments": json!({"cents": value}).to_string()}}]}),
        };
        let mut record = json!({
            "api_key": format!("canary-{task}"), "parsed_as": task, "customer": if number % 5 == 0 { 0 } else { task },
            "response": {"choices": [{"message": message, "finish_reason": "stop"}]},
        });
        decorate(task, &mut record);
        record
    }))
}

/// What `init` prints and writes, once its contract has accepted all but the wrong answers.
#[track_caller]
fn drafted_routes(log: &str) -> String {
    let dir = Workdir::new();
    dir.write("log.jsonl", log);
    let drafted = transcript(&dir, &["init log.jsonl"]) + &dir.read("tamis.toml");
    let report = dir.report(&["audit", "log.jsonl"]);
    assert_eq!([&report["responses"], &report["accepted"]], [250, 230], "{drafted}");
    drafted
}

#[test]
fn each_task_gets_a_route_by_the_field_that_separates_them() {
    let names = ["invoice", "Ticket's triage", "agent"];
    insta::assert_snapshot!(drafted_routes(&shared_log(
        |task, record| record["meta"] = json!({"use-case": names[task]})
    )));

    let dir = Workdir::new();
    dir.write("log.jsonl", shared_log(|_, _| ()));
    assert!(dir.run(&["init", "log.jsonl"]).stderr.contains("no field of its records tells them apart"));
}

#[test]
fn each_task_gets_a_route_by_the_format_that_it_requests() {
    let schema = |key: &str| json!({"type": "object", "properties": {key: {"type": "integer"}}, "required": [key]});
    let drafted = drafted_routes(&shared_log(|task, record| {
        record["request"] = match ["total", "urgency"].get(task) {
            Some(key) => {
                json!({"messages": [], "output_config": {"format": {"type": "json_schema", "schema": schema(key)}}})
            }
            None => json!({"messages": [], "tools": [{"name": "refund", "input_schema": schema("cents")}]}),
        };
    }));
    assert!(drafted.contains("record.request.output_config.format.schema.required == ['total']"), "{drafted}");
}

#[test]
fn shapes_that_nothing_tells_apart_earn_a_warning_unless_one_schema_suits_them() {
    for (shapes, warns) in [
        ([json!({"why": 1, "label": 1}), json!({"why": 1, "score": 1})], true),
        ([json!({"why": 1}), json!({"why": 1, "label": 1, "score": 1})], false),
        ([json!({"kind": "a", "label": 1}), json!({"kind": "b", "score": 1})], false),
    ] {
        let dir = Workdir::new();
        dir.write("log.jsonl", flat_log((0..100).map(|number| shapes[number % 2].to_string())));
        assert_eq!(dir.run(&["init", "log.jsonl"]).stderr.contains("several tasks"), warns, "{shapes:?}");
    }
}

#[test]
fn prose_is_a_fault_only_where_the_request_forces_a_call() {
    let call = json!({"tool_calls": [{"function": {"name": "f", "arguments": "{}"}}]});
    for (choice, responses) in [("auto", 1), ("required", 2)] {
        let tools = json!([{"type": "function", "function": {"name": "f", "parameters": {}}}]);
        let request = json!({"messages": [], "tools": tools, "tool_choice": choice});
        let record = |message| json!({"request": request, "response": {"choices": [{"message": message}]}});
        let dir = Workdir::new();
        dir.write("log.jsonl", jsonl([record(call.clone()), record(json!({"content": "Hello."}))]));
        dir.stdout(&["init", "log.jsonl"]);
        assert_eq!(dir.report(&["audit", "log.jsonl"])["responses"], responses, "{choice}");
    }
}

#[test]
fn a_version_that_fails_is_no_task_of_its_own() {
    let answer = |number: usize| match number % 3 {
        0 => json!({"label": "bug"}),
        1 => json!({"result": {"label": "bug"}}),
        _ => json!({format!("key{}", number % 7): 1}),
    };
    let dir = Workdir::new();
    dir.write("log.jsonl", jsonl((0..90).map(|n| json!({"version": n % 3, "response": answer(n).to_string()}))));
    dir.stdout(&["init", "log.jsonl"]);
    assert!(!dir.read("tamis.toml").contains("[[route]]"));
}

#[test]
fn the_draft_is_the_same_on_any_number_of_threads() {
    let log = flat_log((0..25_000).map(|number| json!({"n": number, format!("k{}", number % 997): 1}).to_string()));
    let drafted = |threads| {
        let dir = Workdir::new();
        dir.write("log.jsonl", &log);
        (dir.stdout(&["init", "log.jsonl", "-j", threads]), schema(&dir))
    };
    assert_eq!(drafted("1"), drafted("4"));
}

#[test]
fn where_the_answers_are_is_remembered() {
    let dir = Workdir::new();
    dir.write("log.jsonl", jsonl([json!({"llm": {"said": "{\"a\": 1}"}})]));
    assert!(dir.trouble(&["init", "log.jsonl"]).contains("--response"));
    dir.stdout(&["init", "log.jsonl", "--response", "llm.said", "-o", "mine.toml"]);
    assert_eq!(dir.report(&["audit", "log.jsonl", "-c", "mine.toml"])["accepted"], 1);
}

#[test]
fn nothing_is_overwritten_and_nothing_is_left_after_a_refusal() {
    let dir = Workdir::new();
    dir.write("prose.jsonl", flat_log(["Sure!".to_owned()]));
    assert!(dir.trouble(&["init", "prose.jsonl"]).contains("nothing to draft from"));
    dir.write("log.jsonl", flat_log(["{}".to_owned()]));
    dir.write("tamis.schema.json", "mine");
    assert!(dir.trouble(&["init", "log.jsonl"]).contains("tamis.schema.json already exists"));
    assert_eq!(dir.read("tamis.schema.json"), "mine");
    assert!(!dir.path("tamis.toml").exists());
}

#[test]
fn what_init_prints_and_writes() {
    let dir = Workdir::with_sample_data();
    let fenced =
        |number: usize| format!("```json\n{}\n```", json!({"count": if number == 7 { json!("7") } else { json!(1) }}));
    dir.write("log.jsonl", flat_log((0..20).map(fenced)));
    dir.write("prose.jsonl", flat_log(["Sure!".to_owned()]));
    let printed = transcript(
        &dir,
        &[
            "init sample-data/orders.jsonl",
            "init log.jsonl",
            "init log.jsonl -o counts.toml",
            "init log.jsonl -o counts.json",
            "init prose.jsonl -o prose.toml",
        ],
    );
    insta::assert_snapshot!(printed + &dir.read("counts.toml") + &dir.read("counts.schema.json"));
}
