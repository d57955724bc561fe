//! Logs that can be read in more than one way, or in none.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::workdir::{BAD, GOOD, Workdir, jsonl};

/// What the model answered in every log here: one of the three is accepted.
const ANSWERS: [&str; 3] = [GOOD, BAD, "```json\n{\"label\": \"bug\", \"priority\": 2}\n```"];
const TRUTH: [u64; 2] = [3, 1];

fn log(record: impl Fn(&str) -> Value) -> Vec<Value> {
    ANSWERS.map(record).into()
}

/// The records that each of the calls leaves, given its number and its answer.
fn lines<const N: usize>(records: impl Fn(usize, &str) -> [Value; N]) -> Vec<Value> {
    ANSWERS.into_iter().enumerate().flat_map(|(n, text)| records(n, text)).collect()
}

fn gold() -> Value {
    GOOD.parse().unwrap()
}

fn chat(text: &str) -> Value {
    json!({"object": "chat.completion", "choices": [{"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}]})
}

fn workdir(records: &[Value]) -> Workdir {
    let dir = Workdir::new();
    dir.write("log.jsonl", jsonl(records.to_vec()));
    dir
}

#[track_caller]
fn report(dir: &Workdir, options: &[&str]) -> Value {
    dir.report(&[&["audit", "log.jsonl", "-c", "label.json"], options].concat())
}

fn counts(report: &Value) -> [u64; 2] {
    ["responses", "accepted"].map(|key| report[key].as_u64().unwrap())
}

#[track_caller]
fn refusal(records: &[Value], options: &[&str]) -> String {
    workdir(records).trouble(&[&["audit", "log.jsonl", "-c", "label.json"], options].concat())
}

/// The options on each line of advice, as a shell would pass them.
fn advised(message: &str) -> Vec<Vec<String>> {
    let lines = message.lines().filter_map(|line| line.trim().split("   ").next().filter(|it| it.starts_with("--")));
    let words = |line| {
        let script = format!("printf '%s\\n' {line}");
        let output = std::process::Command::new("sh").args(["-c", &script]).output().unwrap();
        String::from_utf8(output.stdout).unwrap().lines().map(String::from).collect()
    };
    lines.map(words).collect()
}

/// The report that each piece of advice leads to.
#[track_caller]
fn follow(records: &[Value]) -> Vec<(String, Value)> {
    let (dir, message) = (workdir(records), refusal(records, &[]));
    let followed = |options: Vec<String>| {
        (options.join(" "), report(&dir, &options.iter().map(String::as_str).collect::<Vec<_>>()))
    };
    let reports: Vec<_> = advised(&message).into_iter().map(followed).collect();
    assert!(!reports.is_empty(), "{message}");
    reports
}

#[test]
fn a_log_with_one_sound_reading_needs_no_option() {
    for records in [
        log(|text| json!({"text": "a ticket", "llm_completion": text})),
        log(|text| json!({"Question": "q", "Answer": GOOD, "Model Answer": text})),
        log(|text| json!({"expected_output": GOOD, "actual_output": text})),
        log(|text| json!({"response": text, "parsed": gold(), "label": GOOD, "prediction": "bug"})),
        log(|text| json!({"output": text, "copy": text, "metadata": "{\"env\": \"prod\"}"})),
        log(
            |text| json!({"request": {"messages": [{"role": "assistant", "content": GOOD}]}, "api": {"got": chat(text)}}),
        ),
        log(|text| json!({"response": {"output": text, "latency": 3}})),
        log(|text| json!({"response": json!({"text": text, "finishReason": "stop"}).to_string()})),
        log(|text| json!({"type": "GENERATION", "provided_model_name": "m", "output": {"completion": text}})),
        log(|text| json!({"response": null, "response.choices": chat(text)["choices"], "response.usage.total": 9})),
        log(|text| json!({"content": text, "generated": true})),
        [log(|_| json!({"msg": "start", "text": "label this"})), log(|text| json!({"response": text}))].concat(),
        [log(|_| json!({"type": "request", "content": GOOD})), log(|text| json!({"content": text}))].concat(),
        log(|text| json!({"response": [&text[..11], &text[11..]]})),
        vec![json!({"completion": ANSWERS})],
        log(|text| json!({"response": STANDARD.encode(text)})),
        log(|text| json!({"response": STANDARD.encode(chat(text).to_string())})),
        log(|text| json!({"response": json!(text).to_string(), "finish_reason": "stop"})),
    ] {
        assert_eq!(counts(&report(&workdir(&records), &[])), TRUTH, "{}", records[0]);
    }
}

#[test]
fn each_candidate_is_shown_and_can_be_chosen() {
    for (given, predicted) in [
        ("output", "generated_output"),
        ("completion", "prediction"),
        ("response", "predict"),
        ("output", "mistral_7b"),
        ("answer", "ours"),
        ("response", "finetuned"),
        ("output", "baseline_output"),
    ] {
        let records = log(|text| json!({"instruction": "q", given: GOOD, predicted: text}));
        let mut found: Vec<_> = follow(&records).iter().map(|(options, it)| (options.clone(), counts(it))).collect();
        found.sort_by_key(|(_, counts)| *counts);
        assert_eq!(found, [(format!("--response {predicted}"), TRUTH), (format!("--response {given}"), [3, 3])]);
        assert!(refusal(&records, &[]).contains(&format!("3 responses, such as {GOOD}")));
    }
}

#[test]
fn every_piece_of_advice_gives_the_true_counts() {
    let asked = json!({"role": "user", "content": GOOD});
    for records in [
        log(|text| json!({"prompt": GOOD, "llm": {"said": text}})),
        log(|text| json!({"text": "a ticket", "extraction": text})),
        log(|text| json!({"it's; $(x)": text})),
        log(|text| json!({"response": {"S": text}})),
        log(|text| json!({"response": {"choices": [{"messages": text}], "model": "m", "usage": {}}})),
        log(
            |text| json!({"output": {"messages": [{"type": "human", "content": "q"}, {"type": "ai", "content": text, "response_metadata": {}}]}}),
        ),
        log(
            |text| json!({"messages": [{"kind": "request", "parts": []}, {"kind": "response", "parts": [{"part_kind": "text", "content": text}]}]}),
        ),
        log(|text| json!({"response": 200, "body": text})),
        log(|text| json!({"response": json!({"predictions": [text]}).to_string()})),
        log(|text| match text.parse::<Value>() {
            Ok(value) => json!({"result": {"success": true, "data": value}}),
            Err(_) => json!({"result": {"success": false, "error": "JSONDecodeError"}}),
        }),
        log(|text| json!({"response": [{"generated_text": text}]})),
        log(|text| json!({"result": {"llm": {"replies": [text]}}})),
        log(|text| json!({"_id": "a", "_source": {"response": text}})),
        log(|text| json!({"messages": [asked, {"role": "assistant", "content": text}]})),
        log(|text| json!({"conversations": [{"from": "human", "value": "q"}, {"from": "gpt", "value": text}]})),
        log(|text| json!({"doc": {"answer": GOOD}, "target": GOOD, "resps": [[text]], "filtered_resps": [text]})),
        vec![json!({"gold": GOOD, "sampled": ANSWERS})],
        vec![json!({"text": "a page", "sentences": log(|text| json!({"llm_completion": text}))})],
        vec![json!({"data": log(|text| json!({"response": text})), "next": 2})],
        vec![json!({"runs": [{"cases": log(|text| json!({"target": GOOD, "got": text}))}]})],
        vec![json!({"a": {"response": ANSWERS[0]}, "b": {"response": ANSWERS[1]}, "c": {"response": ANSWERS[2]}})],
        log(|text| json!({"response": {"turn": {"said": text, "meta": {"finish_reason": "stop"}}}})),
        lines(|n, text| {
            [json!({"stage": "ask", "text": format!("label {n}")}), json!({"stage": "done", "text": text})]
        }),
        lines(|_, text| [json!({"phase": "start", "response": null}), json!({"phase": "end", "response": text})]),
        lines(|_, text| [json!({"response": text}), json!({"msg": "served", "response": {"statusCode": 200}})]),
        lines(|_, text| {
            [
                json!({"logger": "client", "id": text, "response": text}),
                json!({"logger": "app", "id": text, "response": text}),
            ]
        }),
        lines(|n, text| {
            [json!({"msg": "app", "id": n, "response": text}), json!({"msg": "http", "id": n, "response": chat(text)})]
        }),
        lines(|n, text| {
            let span =
                |kind, output| json!({"id": format!("{kind}{n}"), "span_attributes": {"type": kind}, "output": output});
            [span("function", json!(text)), span("llm", chat(text)["choices"].clone())]
        }),
        log(|text| json!({"result": {"messages": [asked, {"role": "assistant", "content": text}]}})),
    ] {
        for (options, report) in follow(&records) {
            assert_eq!(counts(&report), TRUTH, "{options} on {}", records[0]);
        }
    }
}

#[test]
fn advice_names_the_error_too() {
    let mut records = log(|text| json!({"llm": {"said": text, "trouble": null}}));
    records.push(json!({"llm": {"said": null, "trouble": "HTTP 503"}}));
    let [(options, report)] = &follow(&records)[..] else { panic!() };
    assert_eq!(options, "--response llm.said --error llm.trouble");
    assert_eq!((counts(report), &report["records"]["provider_error"]), (TRUTH, &json!(1)));
}

#[test]
fn a_wrapper_with_nothing_in_it_leaves_the_error_beside_it() {
    let mut records = log(|text| json!({"response": {"output": text}}));
    records.push(json!({"response": {"output": null}, "error": "HTTP 500"}));
    let report = report(&workdir(&records), &[]);
    assert_eq!((counts(&report), &report["records"]["provider_error"]), (TRUTH, &json!(1)));
}

#[test]
fn the_application_s_errors_are_not_all_that_is_counted() {
    let mut records = log(|text| json!({"said": text}));
    records.push(json!({"error": "JSONDecodeError: Expecting value"}));
    assert_eq!(counts(&follow(&records)[0].1), [4, 1]);
}

#[test]
fn a_reference_is_not_judged_in_place_of_a_missing_answer() {
    let mut records = log(|text| json!({"answer": gold(), "response": text}));
    records.extend([json!({"answer": gold(), "error": "it broke"}), json!({"answer": gold()})]);
    assert_eq!(counts(&report(&workdir(&records), &[])), TRUTH);

    // The model matches the reference all through the head.
    let mut records = vec![json!({"output": GOOD, "prediction": GOOD}); 100];
    records.extend(log(|text| json!({"output": GOOD, "prediction": text})));
    assert_eq!(counts(&report(&workdir(&records), &[])), [103, 101]);
}

#[test]
fn calls_traced_twice_are_refused_with_a_filter_that_counts_them_once() {
    let span = |name: &str, id: String, parent: String, text: &str| {
        let messages = json!([{"role": "assistant", "parts": [{"type": "text", "content": text}]}]);
        let attributes = json!({"gen_ai.operation.name": "chat", "gen_ai.output.messages": messages});
        json!({"name": name, "context": {"span_id": id}, "parent_id": parent, "attributes": attributes})
    };
    let pair = |(n, text)| {
        [
            span("openai.chat", format!("i{n}"), format!("o{n}"), text),
            span("chat m", format!("o{n}"), "root".into(), text),
        ]
    };
    let records: Vec<_> = ANSWERS.into_iter().enumerate().flat_map(pair).collect();
    assert_eq!(counts(&follow(&records)[0].1), TRUTH);
}

#[test]
fn a_log_with_no_sound_reading_says_why() {
    let pieces =
        |record: &dyn Fn(&str) -> Value| ["{\"label\"", ": \"bug\", \"pri", "ority\": 1}"].map(record).to_vec();
    let gemini = |text: &str| json!({"candidates": [{"content": {"parts": [{"text": text}]}}]});
    let ollama = |text: &str| json!({"model": "m", "message": {"role": "assistant", "content": text}, "done": false});
    for (records, expected) in [
        (pieces(&gemini), "streaming fragments"),
        (pieces(&ollama), "streaming fragments"),
        (pieces(&|text| json!({"id": "a", "content": text})), "streaming fragments"),
        (pieces(&|text| json!({"choices": [{"delta": {"content": text}}]})), "streaming fragments"),
        (vec![json!({"response": "ChatCompletion(id='c', choices=[Choice(index=0)])"})], "Python"),
        (vec![json!({"response": null, "response.label": "bug"}), json!({"response": "oops"})], "json_normalize"),
        (vec![json!({"custom_id": "a", "body": {"messages": []}})], "batch requests"),
        (log(|text| json!({"response": format!("b'{text}'")})), "Python"),
        (log(|text| json!({"response": text.replace('"', "'")})), "as Python does"),
        (log(|text| json!({"response": text.replace('"', "&quot;")})), "escaped"),
        (log(|text| json!({"response": format!("assistant: {text}")})), "words before"),
        (
            log(|text| json!({"prompt": "Label this: ", "generated_text": format!("Label this: {text}")})),
            "words before",
        ),
        (lines(|n, text| [(); 2].map(|()| json!({"id": n, "response": text}))), "same calls twice"),
        (
            lines(|n, text| [(); 2].map(|()| json!({"ts": 1_790_000_000.5 + n as f64, "response": text}))),
            "same calls twice",
        ),
        (log(|_| json!({"response": "[REDACTED]"})), "hidden"),
        (lines(|n, text| [3, 6, 9].map(|end| json!({"id": n, "response": text[..end]}))), "streaming fragments"),
        (lines(|_, text| [json!({"response": text}), json!({"result": {"score": 1}})]), "other steps"),
        (vec![gold()], "--response '$'"),
    ] {
        let message = refusal(&records, &[]);
        assert!(message.contains(expected) && advised(&message).is_empty(), "{message}");
    }
    let message = refusal(&[json!({"reply": GOOD})], &["--response", "replly"]);
    assert_eq!(advised(&message), [["--response", "reply"]]);
    let message = refusal(&[json!({"data": [{"response": GOOD}]})], &["--records", "dta[*]"]);
    assert!(message.contains("nothing is at --records 'dta[*]'"), "{message}");
    assert_eq!(advised(&message), [["--records", "data[*]"]]);
}

#[test]
fn a_logger_that_cuts_at_one_length_is_not_the_model() {
    let cut =
        |n| json!({"response": format!("{{\"note\": \"{n}{}", "é".repeat(200)).chars().take(120).collect::<String>()});
    let mut records = [log(|text| json!({"response": text})), (0..3).map(cut).collect()].concat();
    let report = report(&workdir(&records), &[]);
    assert_eq!((counts(&report), &report["records"]["no_output"]), (TRUTH, &json!(3)));
    records.push(cut(4));
    assert!(refusal(&records, &[]).contains("no fair sample"));
}

#[test]
fn a_round_length_is_no_limit_of_a_logger_that_kept_a_longer_answer() {
    let says = |text: String| json!({"response": text, "finish_reason": "stop"});
    let broken = says(format!("{{\"note\": \"{}", "a".repeat(1014)));
    for (length, left_out) in [(500, 1), (1500, 0)] {
        let whole = says(json!({"note": "a".repeat(length)}).to_string());
        let report = report(&workdir(&[whole.clone(), whole, broken.clone()]), &[]);
        assert_eq!((counts(&report)[0], &report["records"]["no_output"]), (3 - left_out, &json!(left_out)));
    }
}

#[test]
fn an_answer_of_a_round_length_is_the_model_s_if_it_is_whole_or_the_model_breaks_off_elsewhere() {
    let says = |text: String| json!({"response": text, "finish_reason": "stop"});
    let broken = |length: usize| says(format!("{{\"note\": \"{}", "a".repeat(length - 10)));
    let chatty = says(format!("{GOOD} {}", "a".repeat(1023 - GOOD.len())));
    for records in [[says(GOOD.into()), chatty], [broken(700), broken(1024)]] {
        assert_eq!(counts(&report(&workdir(&records), &[]))[0], 2);
    }
}

#[test]
fn a_prediction_that_is_never_json_is_a_rival_to_a_flawless_field() {
    for (given, predicted, said) in
        [("output", "mistral_7b", "bug"), ("output", "gen", "It is a bug."), ("response", "x", "A bug")]
    {
        let records = lines(|n, _| [json!({"instruction": "q", given: GOOD, predicted: format!("{said}{n}")})]);
        let followed = follow(&records);
        let chosen = followed.iter().find(|(options, _)| *options == format!("--response {predicted}"));
        assert_eq!(counts(&chosen.unwrap().1), [3, 0]);
    }
    for records in [
        lines(|n, _| [json!({"problem": format!("It crashes {n} times"), "output": GOOD})]),
        lines(|n, _| [json!({"prompt": "q", "output": GOOD, "note": format!("run {n}"), "team": "first line"})]),
        lines(|n, _| {
            [json!({"prompt": "q", "response": GOOD, "product": format!("Blue widget {n}"), "baseline": "no"})]
        }),
    ] {
        assert_eq!(counts(&report(&workdir(&records), &[])), [3, 3]);
    }
}

#[test]
fn a_parsed_value_does_not_stand_for_the_text_beside_it() {
    let followed = follow(&log(|text| json!({"raw": text, "output": gold(), "finish_reason": "stop"})));
    assert!(followed.iter().any(|(options, report)| options == "--response raw" && counts(report) == TRUTH));
}

#[test]
fn retries_samples_and_rival_models_share_an_id_and_all_count() {
    for records in [
        lines(|n, text| [0, 1].map(|sample| json!({"id": n, "sample": sample, "response": text}))),
        lines(|_, text| [(); 2].map(|()| json!({"ts": 1_790_000_000.5, "response": text}))),
        lines(|n, text| ["a", "b"].map(|model| json!({"id": n, "model": model, "response": text}))),
        lines(|n, text| [text, if n == 2 { BAD } else { text }].map(|text| json!({"id": n, "response": text}))),
    ] {
        assert_eq!(counts(&report(&workdir(&records), &[])), [6, 2]);
    }
    // The prompt is a column that counting does not read.
    let dir = Workdir::new();
    dir.write("log.csv", "id,prompt,response\n1,a,{}\n1,b,{}\n2,a,[]\n2,b,[]\n");
    assert_eq!(counts(&dir.report(&["audit", "log.csv"])), [4, 4]);
}

#[test]
fn two_logs_of_the_same_calls_are_refused_in_shards_too() {
    let body = |n, text: &str| {
        let mut body = chat(text);
        body["id"] = format!("chatcmpl-B9MHDbslfkBeAs8l4bebGdFOJ6Pe{n}").into();
        body
    };
    let dir = workdir(&lines(|n, text| [body(n, text)]));
    dir.write("app.jsonl", jsonl(lines(|n, text| [json!({"user": "a", "response": body(n, text)})])));
    dir.write("rerun.jsonl", jsonl(lines(|n, text| [body(n + 3, text)])));
    assert_eq!(counts(&report(&dir, &["rerun.jsonl"])), [6, 2]);
    assert!(dir.trouble(&["audit", "log.jsonl", "app.jsonl"]).contains("app.jsonl and log.jsonl hold the same calls"));

    // Of equal sizes, so that each shard has one of them.
    let padding = dir.read("app.jsonl").len() - dir.read("log.jsonl").len();
    dir.write("log.jsonl", dir.read("log.jsonl") + &"\n".repeat(padding));
    for (shard, saved) in [("1/2", "1.json"), ("2/2", "2.json")] {
        dir.write(saved, report(&dir, &["app.jsonl", "--shard", shard]).to_string());
    }
    assert!(dir.trouble(&["merge", "1.json", "2.json"]).contains("hold the same calls"));
}

#[test]
fn a_failure_counts_however_the_application_tells_of_it() {
    let invalid = "1 validation error for Label\nlabel\n  Field required";
    let trace =
        format!("Traceback (most recent call last):\n  File \"a.py\"\n    f()\npydantic.ValidationError: {invalid}");
    let (rejected, failed) = ([2, 0], [1, 1]);
    for (failure, expected) in [
        (json!({"level": "ERROR", "message": format!("cannot label: {invalid}")}), rejected),
        (json!({"level": 50, "msg": "Unexpected token 'I' in JSON at position 0"}), rejected),
        (json!({"level": "error", "message": "failed", "stack": "ZodError: [...]"}), rejected),
        (json!({"exc_info": trace}), rejected),
        (json!({"exception": [{"exc_type": "ValidationError"}]}), rejected),
        (json!({"output": null, "errors": [{"loc": ["label"], "msg": "?"}]}), rejected),
        (json!({"ok": false, "reason": invalid}), rejected),
        (json!({"status": "parse_error"}), rejected),
        (json!({"outcome": "parse_failure", "meta": {"error": null}, "detail": invalid}), rejected),
        (json!({"meta": {"error": invalid}}), rejected),
        (json!({"output": null, "status": "failed", "output_tokens": 9}), rejected),
        (json!({"error": "GenkitError: INVALID_ARGUMENT: Schema validation failed."}), rejected),
        (json!({"output": "None", "error": "APITimeoutError"}), failed),
        (json!({"output": null, "status": "pending"}), [1, 0]),
        (json!({"output": gold(), "error": "JSONDecodeError"}), rejected),
        (json!({"level": "error", "event": "cannot label: Error code: 429"}), failed),
        (json!({"status": "ERROR", "output": "Rate limit reached"}), failed),
        (json!({"output": {"error": "Request timed out."}}), failed),
        (json!({"output": "Error: Connection error."}), failed),
        (json!({"level": "warning", "message": "the connection pool is full"}), [1, 0]),
    ] {
        let report = report(&workdir(&[json!({"level": "info", "output": gold()}), failure.clone()]), &[]);
        assert_eq!([&report["responses"], &report["records"]["provider_error"]], expected, "{failure}");
    }
    for failure in [json!({"response": null, "status": "failed"}), json!({"response": "", "success": false})] {
        let report = report(&workdir(&[log(|text| json!({"response": text})), vec![failure]].concat()), &[]);
        assert_eq!((counts(&report), &report["records"]["provider_error"]), (TRUTH, &json!(1)));
    }
}

#[test]
fn failures_of_no_known_cause_are_not_left_out_of_a_log_of_parsed_values() {
    let beside = |failure| [json!({"output": gold()}), failure];
    for failure in [
        json!({"error": "KeyError: 'label'"}),
        json!({"output": null, "status": "failed"}),
        json!({"level": "error", "message": "cannot label", "error": {}}),
        json!({"unparsed": ANSWERS[2]}),
    ] {
        assert!(refusal(&beside(failure), &[]).contains("may or may not be rejected answers"));
    }
    let texts = [vec![json!({"output": GOOD})], vec![json!({"error": "bad output"}); 3]].concat();
    assert!(refusal(&texts, &[]).contains("may or may not be rejected answers"));
    let report = report(&workdir(&beside(json!({"error": "it broke"}))), &["--error", "error"]);
    assert_eq!(report["records"]["provider_error"], 1);
}

#[test]
fn an_error_line_repeats_an_answer_only_if_answers_are_logged_before_they_are_parsed() {
    let said = |text: &str| json!({"level": "info", "response": text});
    let error = json!({"level": "error", "message": "1 validation error for Label"});
    let records = [said(GOOD), said(BAD), error.clone(), said(ANSWERS[2]), error.clone()];
    assert_eq!(counts(&report(&workdir(&records), &[])), TRUTH);
    assert_eq!(counts(&report(&workdir(&[said(GOOD), error.clone(), error.clone()]), &[])), [3, 1]);

    let records = [said(GOOD), said(GOOD), error];
    assert!(refusal(&records, &[]).contains("may or may not be rejected answers"));
    assert_eq!(counts(&report(&workdir(&records), &["--error", "message"])), [3, 2]);
    assert_eq!(counts(&report(&workdir(&records), &["--where", "record.level != 'error'"])), [2, 2]);
    assert_eq!(counts(&report(&workdir(&records[2..]), &[])), [1, 0]);
}

#[test]
fn a_plain_error_line_among_prefixed_records_is_a_failure() {
    let dir = Workdir::new();
    let write = |said| {
        let at = "2026-10-21 09:00:00,120";
        dir.write("log.jsonl", format!("{at} INFO {{\"result\": {GOOD}}}\n{at} ERROR {said}\n"));
    };
    write("cannot label: 1 validation error for Label\nlabel\n  Field required");
    assert_eq!(counts(&report(&dir, &[])), [2, 1]);
    write("cannot label\nTraceback (most recent call last):");
    assert!(dir.trouble(&["audit", "log.jsonl"]).contains("may or may not be rejected answers"));
}

#[test]
fn a_time_that_is_not_read_is_named() {
    for options in [["--by", "day"], ["--since", "2026-10-01"]] {
        let message = refusal(&[json!({"Timestamp": "10/11/2026 09:00", "response": GOOD})], &options);
        assert!(message.contains("the times in `Timestamp` are in a form that is not read"), "{message}");
    }
}

#[test]
fn an_error_that_follows_its_answer_is_not_a_second_response() {
    let error = |id| json!({"id": id, "error": "ValidationError"});
    let answer = |id: usize| json!({"id": id, "response": ANSWERS[id]});
    assert_eq!(counts(&report(&workdir(&[answer(0), answer(1), error(1), answer(2), error(2)]), &[])), TRUTH);
    assert_eq!(counts(&report(&workdir(&[answer(0), answer(1), error(7), answer(2), error(8)]), &[])), [5, 1]);
}

#[test]
fn the_decision_is_the_same_for_any_threads_shard_or_pipe() {
    let mut records = log(|text| json!({"answer": GOOD, "response": text}));
    records.extend((0..30_000).map(|id| json!({"id": id, "answer": GOOD})));
    let dir = workdir(&records);
    for threads in ["1", "4"] {
        assert_eq!(counts(&report(&dir, &["-j", threads])), TRUTH);
    }
    let shards = ["1/2", "2/2"].map(|shard| counts(&report(&dir, &["--shard", shard])));
    assert_eq!(shards, [TRUTH, [0, 0]]);
    let piped = dir.pipe(&["audit", "-", "-c", "label.json", "--format", "json"], dir.read("log.jsonl").as_bytes());
    assert_eq!(counts(&piped.stdout.parse().unwrap()), TRUTH);
}

#[test]
fn no_refusal_shows_a_credential_nor_under_no_text_what_a_model_wrote() {
    let secret = json!({"api_key": "canary", "label": "bug", "priority": 1}).to_string();
    let records = log(|text| json!({"request": secret, "sent": secret, "output": GOOD, "prediction": text}));
    let message = refusal(&records, &[]);
    assert!(message.contains("--response prediction") && !message.contains("canary"), "{message}");

    let said = "{\"canary\": \"canary\"}";
    for (record, options) in [
        (json!({"output": GOOD, "prediction": said}), &["--no-text"][..]),
        (json!({"canary": said}), &["--no-text"]),
        (json!({"canary": {"canary": 1}}), &["--no-text", "--response", "canari"]),
        (json!({"response": {"canary": 1}}), &["--no-text", "--by", "canari"]),
    ] {
        let message = refusal(&[record], options);
        assert!(!message.contains("canary"), "{message}");
    }
    assert_eq!(advised(&refusal(&[json!({"output": GOOD, "prediction": said})], &["--no-text"])).len(), 2);
}

#[test]
fn equal_answers_at_one_moment_or_on_another_day_are_separate_calls() {
    let at = |millisecond: u64| json!({"ts": 1_790_000_000_001 + millisecond, "response": GOOD});
    let on = |day: u64, id: u64| json!({"id": id, "ts": 1_790_000_000 + 86_400 * day + id, "response": GOOD});
    for records in [[0, 1, 1, 2, 3, 4, 4, 5].map(at), std::array::from_fn(|n| on(n as u64 / 4, n as u64 % 4))] {
        assert_eq!(counts(&report(&workdir(&records), &[])), [8, 8]);
    }
}

#[test]
fn a_token_limit_s_error_does_not_repeat_the_broken_answer_before_it() {
    let records = lines(|_, _| [json!({"response": ANSWERS[2]}), json!({"error": "MaxTokensReachedException"})]);
    assert_eq!(counts(&report(&workdir(&records), &[])), [6, 0]);
}

#[test]
fn a_logger_s_other_lines_are_no_empty_answers_once_saved_as_a_table() {
    let dir = Workdir::new();
    let rows = ["info,started,,", "info,answered,1,{}", "warning,slow,2,", "info,answered,2,", "info,stopped,,"];
    dir.write("log.csv", format!("level,msg,id,response\n{}\n", rows.join("\n")));
    for options in [&[][..], &["--response", "response"]] {
        assert_eq!(counts(&dir.report(&[&["audit", "log.csv"], options].concat())), [2, 1]);
    }
}

#[test]
fn a_table_s_cells_and_gaps_do_not_hide_a_layout() {
    let dir = Workdir::new();
    let cell = |value: Value| format!("\"{}\"", value.to_string().replace('"', "\"\""));
    let events = format!("response.output_text.delta,1.0,\nresponse.completed,2.0,{}", cell(chat(GOOD)));
    let cut = cell(json!([{"type": "incomplete_tool_use", "name": "label", "partial_json": "{"}]));
    let whole = cell(json!([{"type": "tool_use", "name": "label", "input": gold()}]));
    let outputs = cell(json!({"choices": null, "output": ["assistant", GOOD]}));
    for (table, expected) in [
        (format!("type,sequence_number,response\n{events}\n"), [1, 1]),
        (format!("type,stop_reason,content,incomplete_content\nmessage,max_tokens,{whole},{cut}\n"), [2, 1]),
        (format!("run_type,outputs\nllm,{outputs}\n"), [1, 1]),
    ] {
        dir.write("log.csv", &table);
        assert_eq!(counts(&dir.report(&["audit", "log.csv", "-c", "label.json"])), expected, "{table}");
    }
}

#[test]
fn a_log_that_begins_with_an_outage_is_surveyed_further() {
    let outage = || vec![json!({"error": "Error code: 503"}); 100];
    for answers in [
        log(|text| json!({"response": {"text": text, "delta": null}})),
        log(|text| json!({"replies": [{"role": "assistant", "content": text}]})),
    ] {
        let dir = workdir(&[outage(), answers].concat());
        let piped = dir.pipe(&["audit", "-", "-c", "label.json", "--format", "json"], dir.read("log.jsonl").as_bytes());
        assert_eq!([counts(&report(&dir, &[])), counts(&piped.stdout.parse().unwrap())], [TRUTH; 2]);
    }
    let followed = follow(&[outage(), log(|text| json!({"said": text}))].concat());
    assert_eq!(counts(&followed[0].1), TRUTH);
    let message = refusal(&[outage(), log(|text| json!({"output": GOOD, "ours": text}))].concat(), &[]);
    assert!(message.contains("--response ours"), "{message}");
}

#[test]
fn a_log_rotated_between_an_answer_and_its_error_counts_the_call_once() {
    let error = |id| json!({"level": 50, "id": id, "err": {"type": "ZodError"}});
    let said = |id, text| json!({"level": 30, "id": id, "response": text});
    let dir = workdir(&[said(0, GOOD), said(1, BAD), error(1), said(2, BAD), said(3, BAD)]);
    dir.write("next.jsonl", jsonl([error(2), error(3), said(4, BAD), error(4), said(5, BAD), error(5)]));
    assert_eq!(counts(&report(&dir, &["next.jsonl"])), [6, 1]);
}

#[test]
fn a_failure_in_a_table_counts_as_it_does_in_json() {
    let dir = Workdir::new();
    for (table, expected) in [
        ("response,meta\n{},\n,\"{\"\"error\"\": \"\"HTTP 503\"\"}\"\n", [1, 1]),
        ("response,finish_reason,success\n{},stop,True\n,stop,False\n", [2, 0]),
        ("level,msg,response\n30,answered,{}\n50,Error code: 429,\n", [1, 1]),
    ] {
        dir.write("log.csv", table);
        let report = dir.report(&["audit", "log.csv"]);
        assert_eq!([&report["responses"], &report["records"]["provider_error"]], expected, "{table}");
    }
}

#[test]
fn the_report_says_what_was_undone_or_left_out() {
    let cut = json!({"response": "{\"label\": \"b... [truncated]"});
    let error = |id| json!({"id": id, "error": "ValidationError"});
    for (records, expected) in [
        (vec![json!({"response": STANDARD.encode(GOOD)})], "answers in `response`, decoded from Base64"),
        (log(|text| json!({"response": json!(text).to_string()})), "decoded from a second JSON encoding"),
        (log(|text| json!({"response": [&text[..11], &text[11..]]})), "joined from the pieces in `response`"),
        (vec![json!({"completion": ANSWERS})], "each string of the list in `completion` as an answer"),
        (log(|text| json!({"response": {"output": text}})), "answers in `response.output`"),
        (vec![json!({"response": GOOD}), cut], "cut by the logger"),
        (lines(|id, _| [json!({"id": id, "response": BAD}), error(id)]), "second records of a call"),
    ] {
        let shown = workdir(&records).pipe(&["audit", "log.jsonl"], b"").stdout.replace('\n', " ");
        assert!(shown.contains(expected), "{shown}");
    }
}

#[test]
fn verbatim_judges_what_a_refusal_took_for_the_logger_s_doing() {
    for records in [
        log(|text| json!({"response": text.replace('"', "'")})),
        log(|text| json!({"response": {"turn": {"said": text, "meta": {"finish_reason": "stop"}}}})),
    ] {
        assert!(refusal(&records, &[]).contains("add --verbatim"));
        assert_eq!(counts(&report(&workdir(&records), &["--verbatim"])), [3, 0]);
    }
}
