//! `tamis retry`, and the loop that it is part of.

use serde_json::{Value, json};

use crate::workdir::{BAD, GOOD, Workdir, jsonl, parse_jsonl, repository};

fn request(prompt: &str) -> Value {
    json!({"model": "m", "max_tokens": 100, "messages": [{"role": "user", "content": prompt}]})
}

fn chat(message: Value, finish: &str) -> Value {
    json!({"object": "chat.completion", "model": "m", "choices": [{"message": message, "finish_reason": finish}]})
}

fn says(text: &str) -> Value {
    chat(json!({"role": "assistant", "content": text}), "stop")
}

fn claude(content: Value, stop_reason: &str) -> Value {
    json!({"type": "message", "role": "assistant", "model": "m", "content": content, "stop_reason": stop_reason})
}

/// Runs `retry` with the label schema, and gives what it printed and the requests in `output`.
#[track_caller]
fn retry(dir: &Workdir, args: &[&str], output: &str) -> (String, Vec<Value>) {
    let printed = dir.stdout(&[&["retry", "-c", "label.json", "-o", output], args].concat());
    (printed, parse_jsonl(&dir.read(output)))
}

/// The requests for a log of these records.
#[track_caller]
fn requests_for(records: impl IntoIterator<Item = Value>) -> Vec<Value> {
    let dir = Workdir::new();
    dir.write("log.jsonl", jsonl(records));
    retry(&dir, &["log.jsonl"], "out.jsonl").1
}

#[track_caller]
fn assert_feedback(text: &Value) {
    assert!(text.as_str().is_some_and(|text| text.contains("$.priority")), "{text}");
}

/// `good` is right at once, `slow` at its second attempt, `slower` at its third, and `never` never.
fn run_loop(body_key: &str, body: impl Fn(&str) -> Value, result: impl Fn(&Value, Value) -> Value) {
    let dir = Workdir::new();
    let answer = |prompt: &str, attempt: usize| match (prompt, attempt) {
        ("good", _) | ("slow", 2) | ("slower", 3) => GOOD,
        _ => BAD,
    };
    let first = ["good", "slow", "slower", "never"].map(|prompt| {
        let id = format!("tickets/é/{}/{prompt}", "x".repeat(70));
        json!({"id": id, "request": request(prompt), "response": body(answer(prompt, 1))})
    });
    dir.write("day.jsonl", jsonl(first));
    assert!(dir.report(&["audit", "day.jsonl", "-c", "label.json"])["retries"].is_null());

    let script = |requests: &[Value], attempt, name| {
        let results = requests.iter().rev().map(|request| {
            let id = request["custom_id"].as_str().unwrap();
            assert!(id.len() <= 64 && id.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)), "{id}");
            let messages = request[body_key]["messages"].as_array().unwrap();
            assert_eq!(messages.len(), 2 * attempt - 1);
            assert_eq!(messages[messages.len() - 2], json!({"role": "assistant", "content": BAD}));
            assert_feedback(&messages[messages.len() - 1]["content"]);
            result(&request["custom_id"], body(answer(messages[0]["content"].as_str().unwrap(), attempt)))
        });
        dir.write(name, jsonl(results));
    };
    let (_, second) = retry(&dir, &["day.jsonl"], "retry-1.jsonl");
    script(&second, 2, "results-1.jsonl");
    let (_, third) = retry(&dir, &["results-1.jsonl", "--requests", "retry-1.jsonl"], "retry-2.jsonl");
    assert_eq!((second.len(), third.len()), (3, 2));

    // With the first log named again, nothing is asked twice.
    let (printed, again) = retry(&dir, &["day.jsonl", "results-1.jsonl", "--requests", "retry-1.jsonl"], "again.jsonl");
    assert_eq!(again, third);
    assert!(printed.contains("3 already retried"), "{printed}");

    script(&third, 3, "results-2.jsonl");
    let (printed, fourth) = retry(&dir, &["results-2.jsonl", "--requests", "retry-2.jsonl"], "retry-3.jsonl");
    assert!(fourth.is_empty());
    assert!(
        printed.contains("given up: results-2.jsonl:") && printed.contains("1 given up after 3 attempts"),
        "{printed}"
    );

    let report = dir.report(&["audit", "results-2.jsonl", "day.jsonl", "results-1.jsonl", "-c", "label.json"]);
    assert_eq!(["requests", "accepted_first", "accepted_finally"].map(|key| report["retries"][key].clone()), [4, 1, 3]);
}

#[test]
fn the_loop_runs_to_the_attempt_limit_with_openai() {
    run_loop("body", says, |id, body| json!({"custom_id": id, "response": {"status_code": 200, "body": body}}));
}

#[test]
fn the_loop_runs_to_the_attempt_limit_with_anthropic() {
    let body = |text: &str| claude(json!([{"type": "text", "text": text}]), "end_turn");
    run_loop("params", body, |id, body| json!({"custom_id": id, "result": {"type": "succeeded", "message": body}}));
}

#[test]
fn every_call_of_a_chat_turn_gets_its_result() {
    let call = |id, text| json!({"id": id, "type": "function", "function": {"name": "f", "arguments": text}});
    let message = json!({"role": "assistant", "content": null, "tool_calls": [call("a", GOOD), call("b", BAD)]});
    let lines = requests_for([json!({"request": request("p"), "response": chat(message.clone(), "tool_calls")})]);
    let messages = &lines[0]["body"]["messages"];
    assert_eq!((lines.len(), &lines[0]["url"], &messages[1]), (1, &json!("/v1/chat/completions"), &message));
    assert_eq!([&messages[2]["tool_call_id"], &messages[3]["tool_call_id"]], ["a", "b"]);
    assert!(messages[2]["content"].as_str().unwrap().contains("accepted"));
    assert_feedback(&messages[3]["content"]);
}

#[test]
fn anthropic_gets_its_thinking_back_and_an_error_result() {
    let content = json!([
        {"type": "thinking", "thinking": "hm", "signature": "s"},
        {"type": "tool_use", "id": "t", "name": "f", "input": {"label": "bug", "priority": 9}},
    ]);
    let lines = requests_for([
        json!({"request": request("p"), "response": claude(content.clone(), "tool_use")}),
        json!({"request": request("p"), "response": claude(json!([]), "end_turn")}),
    ]);
    let messages = &lines[0]["params"]["messages"];
    assert_eq!(messages[1], json!({"role": "assistant", "content": content}));
    let result = &messages[2]["content"][0];
    assert_eq!((&result["tool_use_id"], &result["is_error"]), (&json!("t"), &json!(true)));
    assert_feedback(&result["content"]);
    assert_eq!(lines[1]["params"]["messages"][1]["role"], "user", "a blank turn is refused");
}

#[test]
fn the_responses_api_is_answered_in_its_own_items() {
    let call = json!({"type": "function_call", "call_id": "c", "name": "f", "arguments": BAD});
    let response = json!({"object": "response", "status": "completed", "output": [call]});
    let lines = requests_for([json!({"request": {"model": "m", "input": "p"}, "response": response})]);
    let input = &lines[0]["body"]["input"];
    assert_eq!((&lines[0]["url"], &input[0]["content"], &input[1]), (&json!("/v1/responses"), &json!("p"), &call));
    assert_eq!([&input[2]["type"], &input[2]["call_id"]], ["function_call_output", "c"]);
    assert_feedback(&input[2]["output"]);
}

#[test]
fn only_a_cut_off_answer_gets_a_higher_limit() {
    let mut cut = chat(json!({"content": &GOOD[..20]}), "length");
    cut["usage"] = json!({"completion_tokens": 4096});
    let lines = requests_for([
        json!({"request": request("p"), "response": cut}),
        json!({"request": request("p"), "response": &GOOD[..20]}),
        json!({"request": request("p"), "response": says(BAD)}),
        json!({"request": {"model": "m", "messages": []}, "response": cut}),
        json!({"request": request("p"), "response": chat(json!({"content": format!("[{}", "1, ".repeat(40))}), "length")}),
    ]);
    assert_eq!([0, 1, 2, 4].map(|line| lines[line]["body"]["max_tokens"].clone()), [200, 200, 100, 100]);
    assert_eq!(lines[3]["body"]["max_completion_tokens"], 8192);
}

#[test]
fn a_request_keeps_its_parameters_and_loses_what_a_batch_must_not_hold() {
    let logged = json!({
        "model": "m", "messages": [{"role": "user", "content": "p"}, {"role": "assistant", "content": BAD}],
        "temperature": 0.7, "stream": true, "api_key": "secret", "extra_body": {"seed": 5},
    });
    let flat =
        json!({"model": "m", "messages": logged["messages"], "temperature": 0.7, "user_email": "e", "response": BAD});
    let lines = requests_for([json!({"request": logged.to_string(), "response": BAD}), flat]);
    let keys = |line: &Value| line["body"].as_object().unwrap().keys().cloned().collect::<Vec<_>>();
    assert_eq!(keys(&lines[0]), ["model", "messages", "temperature", "seed"]);
    assert_eq!(keys(&lines[1]), ["model", "messages", "temperature"]);
    assert_eq!(lines[0]["body"]["messages"].as_array().unwrap().len(), 3, "the answer is not said twice");
}

#[test]
fn credentials_stay_out_of_the_requests_wherever_they_were_logged() {
    let mcp = json!({"type": "mcp", "server_label": "desk", "server_url": "https://desk.example/mcp",
        "authorization": "canary", "headers": {"X-Id": "canary"}});
    let shell = json!({"type": "shell", "environment": {"type": "container_auto",
        "network_policy": {"type": "allowlist", "domain_secrets": [{"value": "canary"}]}}});
    let requests = [
        json!({"model": "m", "messages": [{"role": "user", "content": "p", "client": {"key": "canary"}}],
            "temperature": "0.25", "max_tokens": 100.0, "azure_ad_token": "canary", "user": {"token": "canary"},
            "extra_body": {"gateway": "canary", "top_k": 5},
            "metadata": {"team": "a", "user_api_key": "canary", "via": "Bearer canary-1234", "headers": {"a": "canary"}}}),
        json!({"model": "m", "input": [{"type": "additional_tools", "tools": [mcp]}],
            "tools": [mcp, shell, {"type": "mcp", "server_url": "https://desk.example/?api_key=canary"}]}),
        json!({"model": "claude", "system": "s", "max_tokens": 9, "messages": [{"role": "user", "content": "p"}],
            "mcp_servers": [{"authorization_token": "canary"}], "metadata": {"user_id": "u", "aws": "canary"}}),
    ];
    let dir = Workdir::new();
    dir.write("log.jsonl", jsonl(requests.map(|request| json!({"request": request, "response": BAD}))));
    let run =
        dir.run(&["retry", "log.jsonl", "-c", "label.json", "-o", "o.jsonl", "--split", "--allow-parameter", "top_k"]);
    let written = [1, 2, 3].map(|part| dir.read(&format!("o.{part}.jsonl"))).concat();
    assert!(!format!("{written}{run:?}").contains("canary"), "{written}");
    let lines = parse_jsonl(&written);
    let chat = ["temperature", "max_tokens", "top_k", "metadata"].map(|key| lines[0]["body"][key].clone());
    assert_eq!(chat, [json!(0.25), json!(100), json!(5), json!({"team": "a"})]);
    assert_eq!(lines[1]["body"]["tools"][0]["server_url"], mcp["server_url"]);
    assert_eq!(lines[2]["params"]["metadata"], json!({"user_id": "u"}));
    insta::assert_snapshot!("dropped", run.stderr);
}

#[test]
fn each_rejected_choice_and_each_twin_has_an_id_of_its_own() {
    let choices = [BAD, GOOD, "no"].map(|text| json!({"message": {"content": text}, "finish_reason": "stop"}));
    let twin = json!({"id": "a", "request": request("p"), "response": BAD});
    let lines = requests_for([json!({"request": request("p"), "response": {"choices": choices}}), twin.clone(), twin]);
    assert_eq!([&lines[0], &lines[1]].map(|line| line["body"]["messages"][1]["content"].clone()), [BAD, "no"]);
    let ids: std::collections::HashSet<_> = lines.iter().map(|line| line["custom_id"].as_str()).collect();
    assert_eq!((lines.len(), ids.len()), (4, 4));
}

#[test]
fn results_are_read_whatever_the_first_log_needed() {
    let dir = Workdir::new();
    dir.write("day.jsonl", jsonl([json!({"request": request("p"), "said": BAD})]));
    let (_, sent) = retry(&dir, &["day.jsonl", "--response", "said"], "sent.jsonl");
    let result = json!({"custom_id": sent[0]["custom_id"], "response": {"status_code": 200, "body": says(GOOD)}});
    dir.write("results.jsonl", jsonl([result]));
    let report = dir.report(&["audit", "day.jsonl", "results.jsonl", "-c", "label.json", "--response", "said"]);
    assert_eq!([&report["retries"]["requests"], &report["retries"]["accepted_finally"]], [1, 1]);
}

/// A batch result that answers each request with `text`.
fn results(sent: &[Value], text: impl Fn(&Value) -> String) -> String {
    let result = |line: &Value| json!({"custom_id": line["custom_id"], "response": {"status_code": 200, "body": says(&text(line))}});
    jsonl(sent.iter().map(result))
}

#[test]
fn an_applications_own_attempts_are_asked_again_only_while_unresolved() {
    let failed = json!({"error": {"message": "busy", "type": "server_error"}});
    let (bad, good) = (says(BAD), says(GOOD));
    let requests = [
        ("cured", vec![&bad, &good]),
        ("stuck", vec![&bad, &bad]),
        ("stuck.0", vec![&good, &bad]),
        ("cut", vec![&bad, &failed]),
        ("spent", vec![&bad, &bad, &bad]),
    ];
    for first in [0, 1] {
        let mut records = Vec::new();
        for (id, responses) in &requests {
            records.extend(responses.iter().zip(first..).map(|(response, attempt)| {
                json!({"job": id, "try": attempt, "request": request(&format!("{id} {}", attempt - first)), "response": response})
            }));
        }
        records.push(records[3].clone());
        let dir = Workdir::new();
        dir.write("day.jsonl", jsonl(records.into_iter().rev()));
        let numbering = ["--request-id", "job", "--attempt", "try"];
        let (printed, sent) = retry(&dir, &[&["day.jsonl"], &numbering[..]].concat(), "sent.jsonl");
        let prompts: Vec<_> = sent.iter().map(|line| &line["body"]["messages"][0]["content"]).collect();
        assert_eq!(prompts, ["stuck 1", "cut 0"]);
        assert!(sent.iter().all(|line| line["custom_id"].as_str().unwrap().ends_with("-try3")));
        assert!(printed.contains("1 given up"), "{printed}");

        dir.write("results.jsonl", results(&sent, |_| GOOD.into()));
        let both = [&["day.jsonl", "results.jsonl"], &numbering[..]].concat();
        assert_eq!(retry(&dir, &both, "again.jsonl").1, [] as [Value; 0]);
        let report = dir.report(&[&["audit", "-c", "label.json"], &both[..]].concat());
        assert_eq!([&report["retries"]["requests"], &report["retries"]["accepted_finally"]], [5, 4]);
        let misspelt = ["retry", "day.jsonl", "-o", "o.jsonl", "--request-id", "jobs", "--attempt", "try"];
        assert!(dir.trouble(&misspelt).contains("no record has the field `jobs`"));
    }
}

/// The three calls differ only in fields that a result lacks.
#[test]
fn a_result_takes_the_fields_of_the_record_that_it_retries() {
    let dir = Workdir::new();
    let call = |team: &str, gold: &str| json!({"id": "a", "timestamp": "2026-10-21T09:00:00Z", "team": team, "gold": gold, "request": request(gold), "response": "no"});
    dir.write("day.jsonl", jsonl([call("x", "bug"), call("y", "question"), call("z", "bug")]));
    dir.write("gold.toml", "schema = 'label.json'\n[[fact]]\nname = 'gold'\ncheck = 'label == record.gold'\n");
    dir.write("tamis.toml", "[[route]]\nname = 'teams'\nwhen = 'has(record.team)'\ncontract = 'gold.toml'\n");
    let filter = ["--where", "record.team != 'z'", "--until", "2026-10-22"];
    let ask = |logs: &[&str]| {
        dir.stdout(&[&["retry", "-o", "sent.jsonl"], logs, &filter].concat());
        parse_jsonl(&dir.read("sent.jsonl"))
    };
    dir.write("results.jsonl", results(&ask(&["day.jsonl"]), |_| GOOD.into()));

    // The log may have moved since.
    std::fs::rename(dir.path("day.jsonl"), dir.path("moved.jsonl")).unwrap();
    let report = dir.report(&[&["audit", "results.jsonl", "moved.jsonl", "--by", "team"], &filter[..]].concat());
    let accepted = |team| {
        report["groups"].as_array().unwrap().iter().find(|it| it["key"]["team"] == team).unwrap()["accepted"].clone()
    };
    assert_eq!([&report["responses"], &report["retries"]["requests"], &accepted("x"), &accepted("y")], [4, 2, 1, 0]);

    let third = ask(&["moved.jsonl", "results.jsonl"]);
    assert_eq!((third.len(), &third[0]["body"]["messages"][0]["content"]), (1, &json!("question")));
    for command in [
        &["audit", "results.jsonl", "-c", "gold.toml"][..],
        &["retry", "results.jsonl", "-o", "lone.jsonl"],
        &["retry", "results.jsonl", "-c", "label.json", "-o", "lone.jsonl", filter[0], filter[1]],
    ] {
        assert!(dir.trouble(command).contains("name the first log"));
    }
}

#[test]
fn results_at_the_end_of_the_first_log_get_rows_with_the_fields_of_their_calls() {
    let dir = Workdir::new();
    let call =
        |id| json!({"id": id, "team": "x", "request": request("a"), "response": if id == 7 { BAD } else { GOOD }});
    let day = jsonl((0..1000).map(call));
    dir.write("day.jsonl", &day);
    dir.write("day.jsonl", day + &results(&retry(&dir, &["day.jsonl"], "sent.jsonl").1, |_| GOOD.into()));
    let args = ["audit", "day.jsonl", "-c", "label.json", "--by", "team", "--where", "record.team == 'x'"];
    let rows = dir.verdicts(&args[1..]);
    assert_eq!((rows.len(), &rows[1000]["team"]), (1001, &json!("x")));
    assert!(dir.trouble(&[&args[..], &["--verdicts", "-"]].concat()).contains("a file of their own"));
}

#[test]
fn a_turn_goes_back_as_its_provider_gave_it() {
    let thinking = |text| json!({"type": "thinking", "thinking": text, "signature": "s"});
    let call = |id| json!({"type": "tool_use", "id": id, "name": "f", "input": {"label": "oops"}});
    let content = json!([thinking("one"), call("a"), thinking("two"), call("b")]);
    let lines = requests_for([json!({"request": request("p"), "response": claude(content.clone(), "tool_use")})]);
    assert_eq!(lines[0]["params"]["messages"][1]["content"], content);

    let call = json!({"type": "function_call", "call_id": "c", "name": "f", "arguments": BAD, "namespace": "desk"});
    let text = json!({"type": "message", "phase": "final_answer", "content": [{"type": "output_text", "text": BAD}]});
    let record = |item: &Value, conversation: Option<&str>| {
        let response = json!({"object": "response", "status": "completed", "output": [item]});
        json!({"request": {"model": "m", "input": "p", "conversation": conversation}, "response": response})
    };
    let lines =
        requests_for([record(&call, None), record(&text, None), record(&call, Some("c")), record(&text, Some("c"))]);
    let input = |line: usize| lines[line]["body"]["input"].as_array().unwrap();
    assert_eq!((&input(0)[1], &input(1)[1]["phase"]), (&call, &text["phase"]));
    assert_eq!((&input(2)[..], &input(3)[..]), (&input(0)[2..], &input(1)[2..]), "a conversation has the rest");
}

#[test]
fn a_turn_is_found_however_the_response_was_logged() {
    let call = json!({"id": "c", "type": "function", "function": {"name": "f", "arguments": BAD}});
    let message = json!({"role": "assistant", "content": null, "tool_calls": [call]});
    let choice = json!({"message": message, "finish_reason": "tool_calls"});
    for response in [message.clone(), choice.clone(), json!([choice]), json!({"choices": [choice]}).to_string().into()]
    {
        let lines = requests_for([json!({"request": request("p"), "response": response})]);
        assert_eq!(lines[0]["body"]["messages"][1], message, "{response}");
    }
    let texts = [GOOD, BAD].map(|text| json!({"text": text, "finish_reason": "stop"}));
    for response in [json!({"choices": texts}), json!({"text": BAD, "finish_reason": "stop"})] {
        let lines = requests_for([json!({"request": request("p"), "response": response})]);
        assert_eq!((lines.len(), &lines[0]["body"]["messages"][1]["content"]), (1, &json!(BAD)), "{response}");
    }
    let content = json!([{"type": "tool_use", "id": "t", "name": "f", "input": {}}]);
    let result = json!({"type": "succeeded", "message": claude(content.clone(), "tool_use")});
    let lines = requests_for([json!({"custom_id": "a", "request": request("p"), "result": result})]);
    assert_eq!(lines[0]["params"]["messages"][1]["content"], content);
}

#[test]
fn anthropic_gets_a_flat_records_settings_in_its_own_words() {
    let format = json!({"type": "json_schema", "schema": {}});
    let lines = requests_for([json!({
        "model": "claude-x", "max_tokens": 9, "messages": request("p")["messages"], "thinking": {"type": "adaptive"},
        "output_config": {"format": format}, "reasoning_effort": "low", "stop": "END", "response": BAD,
    })]);
    assert_eq!(
        ["thinking", "output_config", "stop_sequences", "stop"].map(|key| lines[0]["params"][key].clone()),
        [json!({"type": "adaptive"}), json!({"format": format, "effort": "low"}), json!(["END"]), Value::Null]
    );
}

#[test]
fn a_call_to_another_cloud_is_not_written_for_openai() {
    let dir = Workdir::new();
    for (version, cloud) in [("bedrock-2023-05-31", "Bedrock"), ("vertex-2023-10-16", "Vertex AI")] {
        let request = json!({"anthropic_version": version, "max_tokens": 9, "messages": []});
        dir.write("log.jsonl", jsonl([json!({"model": "m", "request": request, "response": "no"})]));
        assert!(dir.trouble(&["retry", "log.jsonl", "-o", "out.jsonl"]).contains(cloud));
    }
}

#[test]
fn a_retry_that_expired_is_sent_again_as_it_was() {
    let dir = Workdir::new();
    dir.write("day.jsonl", jsonl([json!({"request": request("p"), "response": BAD})]));
    let (_, sent) = retry(&dir, &["day.jsonl"], "sent.jsonl");
    let expired = json!({"custom_id": sent[0]["custom_id"], "response": null, "error": {"code": "batch_expired"}});
    dir.write("errors.jsonl", jsonl([expired]));
    let (_, again) = retry(&dir, &["errors.jsonl", "--requests", "sent.jsonl"], "again.jsonl");
    assert_eq!(again[0]["body"], sent[0]["body"]);
    assert!(again[0]["custom_id"].as_str().unwrap().ends_with("-try3"));
}

#[test]
fn answers_without_a_request_are_counted_and_listed() {
    let dir = Workdir::new();
    dir.write(
        "log.jsonl",
        jsonl([json!({"request": request("p"), "response": BAD}), json!({"id": "b", "response": BAD})]),
    );
    let (printed, lines) = retry(&dir, &["log.jsonl"], "out.jsonl");
    assert_eq!(lines.len(), 1);
    assert!(
        printed.contains("no request: log.jsonl:2  b  out_of_range") && printed.contains("1 with no request"),
        "{printed}"
    );
}

#[test]
fn split_parts_the_requests_as_providers_take_them() {
    let dir = Workdir::new();
    let mut other_model = request("p");
    other_model["model"] = "n".into();
    dir.write(
        "log.jsonl",
        jsonl([
            json!({"request": request("p"), "response": says(BAD)}),
            json!({"request": other_model, "response": says(BAD)}),
            json!({"request": request("p"), "response": claude(json!([{"type": "text", "text": BAD}]), "end_turn")}),
            json!({"request": request("q"), "response": says(BAD)}),
        ]),
    );
    let args = ["retry", "log.jsonl", "-c", "label.json", "-o", "out.jsonl"];
    assert!(dir.trouble(&args).contains("--split"));
    dir.stdout(&[&args[..], &["--split"]].concat());
    assert_eq!([1, 2, 3].map(|part| dir.read(&format!("out.{part}.jsonl")).lines().count()), [2, 1, 1]);
    assert!(!dir.path("out.jsonl").exists());
    let fewer = dir.run(&[&args[..], &["--split", "--where", "record.request.model == 'n'"]].concat());
    assert!(fewer.stderr.contains("out.2.jsonl is left from an earlier run"), "{fewer:?}");
}

#[test]
fn trouble_leaves_every_file_as_it_was() {
    let dir = Workdir::new();
    let sent = ["p", "q"].map(|prompt| json!({"custom_id": "a", "body": request(prompt)}));
    dir.write("sent.jsonl", jsonl(sent));
    dir.write("log.jsonl", jsonl([json!({"custom_id": "a", "response": BAD})]));
    dir.write("torn.jsonl", r#"{"custom_id": "a", "bo"#);
    dir.write("old.jsonl", "yesterday");
    let gemini = repository("tests/data/layouts/vertex-batch.jsonl");
    for (args, expected) in [
        (&[&gemini, "-o", "old.jsonl"][..], "vertex-batch layout"),
        (&["sent.jsonl", "-o", "old.jsonl"], "no response"),
        (&["log.jsonl", "--requests", "log.jsonl", "-o", "old.jsonl"], "no batch request"),
        (&["log.jsonl", "--requests", "sent.jsonl", "-o", "old.jsonl"], "sent.jsonl:2"),
        (&["log.jsonl", "--requests", "torn.jsonl", "-o", "old.jsonl"], "torn.jsonl:1"),
        (&["log.jsonl", "--requests", "old.jsonl", "-o", "old.jsonl"], "overwrite"),
    ] {
        let message = dir.trouble(&[&["retry", "-c", "label.json"], args].concat());
        assert!(message.contains(expected), "{message}");
        assert_eq!(dir.read("old.jsonl"), "yesterday");
    }
}

#[test]
fn what_retry_prints() {
    let dir = Workdir::with_sample_data();
    let gemini = json!({"id": "c", "request": {"contents": []}, "response": BAD});
    let records =
        [json!({"request": request("p"), "response": BAD}), json!({"id": "b", "response": "no"}), gemini.clone()];
    dir.write("log.jsonl", jsonl(records) + "{\"torn\n");
    dir.write("gemini.jsonl", jsonl([gemini]));
    insta::assert_snapshot!(transcript(
        &dir,
        &[
            "retry sample-data/orders.jsonl -c sample-data/order.schema.json -o retry-1.jsonl",
            "retry log.jsonl -c label.json -o out.jsonl",
            "retry log.jsonl -c label.json -o out.jsonl --max-attempts 1",
            "retry gemini.jsonl -c label.json -o out.jsonl",
            "retry log.jsonl -c label.json -o out.jsonl --requests gemini.jsonl",
            "retry log.jsonl -c label.json -o log.jsonl",
        ]
    ));
}

/// Each command, with its exit status and all that it prints.
pub fn transcript(dir: &Workdir, commands: &[&str]) -> String {
    let shown = commands.iter().map(|command| {
        let run = dir.run(&command.split(' ').collect::<Vec<_>>());
        format!("$ tamis {command}\n{}{}[exit {}]\n\n", run.stderr, run.stdout, run.status)
    });
    shown.collect()
}
