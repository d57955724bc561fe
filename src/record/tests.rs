//! Records that the files in tests/data/layouts do not show.

use proptest::prelude::*;
use serde_json::{Value as Json, json};

use super::*;
use crate::json::{self, Arena, Node};

/// Each call as `outcome`, or as its answers: `tool(text) finish !` with `!` for a malformed one.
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
            Outcome::ProviderError(_) => "provider error".into(),
            Outcome::NoOutput(reason) => format!("no output: {reason}"),
            Outcome::Skipped(reason) => format!("skipped: {reason}"),
        });
    });
    calls
}

#[track_caller]
fn check(record: Json, expected: &str) {
    assert_eq!(read_with(&Reader::default(), &record.to_string()), [expected], "{record}");
}

fn no_output(reason: Reason) -> String {
    format!("no output: {reason}")
}

fn skipped(reason: Reason) -> String {
    format!("skipped: {reason}")
}

fn chat(message: Json, finish: &str) -> Json {
    json!({"id": "c", "object": "chat.completion", "choices": [{"message": message, "finish_reason": finish}]})
}

fn says(text: &str) -> Json {
    chat(json!({"role": "assistant", "content": text}), "stop")
}

#[test]
fn the_surest_field_is_the_response() {
    check(json!({"text": "the input", "response": "A", "answer": "expected"}), "(A)");
    check(json!({"text": "the input", "response": null}), "(null)");
    check(json!({"response": null, "output": "A"}), "(A)");
    check(json!({"response": "A", "output": "A"}), "(A)");
    check(json!({"output": "parsed", "response": says("A")}), "(A) stop");
    check(json!({"text": "the input", "result": says("A")}), "(A) stop");
    check(json!({"message": {"role": "assistant", "content": "A"}}), "(A)");
    check(json!({"response": "A", "output": "B"}), &no_output(Reason::Ambiguous));
    check(json!({"text": "the input", "result": "A"}), &no_output(Reason::Ambiguous));
    check(json!({"level": "info", "message": "started"}), &skipped(Reason::NotACall));
    check(json!({"model": "m", "message": "called"}), &no_output(Reason::NoField));
    check(json!({"role": "user", "content": "the prompt"}), &skipped(Reason::NotACall));
}

#[test]
fn a_flat_record_is_not_taken_for_a_layout_that_shares_a_key() {
    for beside in [
        json!({"run_type": "nightly", "outputs": 2}),
        json!({"type": "message", "usage": {}}),
        json!({"done": true, "model": "m"}),
        json!({"choices": ["a", "b"]}),
        json!({"choices": [{"text": "a"}]}),
        json!({"candidates": [{"content": "a"}]}),
        json!({"call_type": "inbound"}),
        json!({"processed_time": "2026-01-05T10:00:00Z", "status": "ok"}),
        json!({"attributes": {"gen_ai.operation.name": "chat"}}),
        json!({"project_id": "p", "trace_id": "t", "type": "extraction"}),
        json!({"custom_id": "a", "key": "b", "error": {"code": "invalid"}}),
        json!({"role": "assistant", "content": null, "stop_reason": "?"}),
    ] {
        let mut record = beside;
        record["response"] = "A".into();
        check(record, "(A)");
    }
}

#[test]
fn an_answer_is_not_taken_for_a_body() {
    for answer in [
        json!({"id": 7, "choices": [{"message": "a"}]}),
        json!({"error": "cannot read the order"}),
        json!({"error": {"message": "no order", "code": 7}}),
        json!({"status_code": 404, "body": "not found"}),
        json!({"role": "admin", "content": "a"}),
        json!({"id": 1, "object": "response", "output": "a"}),
        json!({"done": true, "response": "a"}),
        json!({"results": [{"text": "a"}], "candidates": [{"name": "a"}], "generations": [["X"]]}),
        json!([{"type": "text", "text": "a"}, {"type": "image", "url": "b"}]),
        json!([]),
    ] {
        check(json!({"response": answer}), &format!("({answer})"));
        check(json!({"response": answer.to_string()}), &format!("({answer})"));
    }
}

#[test]
fn a_body_may_be_a_string_or_sit_beside_its_status() {
    check(json!({"response": says("A").to_string()}), "(A) stop");
    check(json!({"response": format!("\n{:#}", says("A"))}), "(A) stop");
    check(json!({"response": {"status_code": 200, "body": says("A")}}), "(A) stop");
    check(json!({"response": [{"type": "text", "text": "A"}], "stop_reason": "max_tokens"}), "(A) length");
    check(json!({"response": {"error": {"message": "busy", "type": "server_error"}}}), "provider error");
    check(json!({"object": "text_completion", "choices": [{"text": "A", "finish_reason": "length"}]}), "(A) length");
}

#[test]
fn what_the_model_said_wins_over_an_error() {
    check(json!({"response": "A", "error": "ValidationError"}), "(A)");
    check(json!({"response": {}, "error": "ValidationError"}), "({})");
    check(json!({"response": "", "error": "JSONDecodeError: Expecting value"}), "()");
    check(json!({"response": "", "error": "timeout"}), "provider error");
    check(json!({"response": null, "error": "timeout"}), "provider error");
    check(json!({"response": null, "status_code": 503}), "provider error");
    for blank in [json!(null), json!(""), json!({}), json!([]), json!(false)] {
        check(json!({"response": null, "error": blank}), "(null)");
    }
}

#[test]
fn a_provider_error_keeps_its_status_and_kind() {
    use ProviderFault::{Request, Server, Throttling, Unknown};
    let said = |message: &str| json!({"error": message});
    let event = json!({"name": "exception", "attributes": {"exception.type": "APITimeoutError"}});
    let span = json!({"gen_ai.operation.name": "chat"});
    for (record, kind, status) in [
        (json!({"error": "the call failed", "status": 400}), Request, Some(400)),
        (json!({"response": null, "status_code": "503"}), Server, Some(503)),
        (said("Error code: 429 - {'error': {'code': 500}}"), Throttling, Some(429)),
        (said("AnthropicAPIError('529 Overloaded')Traceback: line 404"), Server, Some(529)),
        (said("The server had an error (status code: 500)"), Server, Some(500)),
        (said("HTTP 408"), Server, Some(408)),
        (said("An error occurred (ThrottlingException) when calling Converse"), Throttling, None),
        (
            said("Traceback (most recent call last):\n  File \"connection.py\"\nopenai.BadRequestError: no"),
            Request,
            None,
        ),
        (said("max_tokens: 500 is too large"), Request, None),
        (said("it broke after 500 ms"), Unknown, None),
        (json!({"error": "it broke", "error_type": "RateLimitError"}), Throttling, None),
        (json!({"type": "error", "error": {"type": "overloaded_error", "message": "m"}}), Server, None),
        (json!({"response": {"error": {"code": 403, "message": "m"}}}), Request, Some(403)),
        (json!({"custom_id": "a", "response": {"status_code": 429, "body": {}}}), Throttling, Some(429)),
        (json!({"custom_id": "a", "response": null, "error": {"code": "batch_expired"}}), Server, None),
        (
            json!({"custom_id": "a", "result": {"type": "errored", "error": {"error": {"type": "invalid_request_error"}}}}),
            Request,
            None,
        ),
        (json!({"key": "a", "error": {"code": 8}}), Throttling, None),
        (json!({"recordId": "a", "error": {"errorCode": 400, "errorMessage": "m"}}), Request, Some(400)),
        (json!({"schemaType": "ModelInvocationLog", "errorCode": "ValidationException"}), Request, None),
        (
            json!({"call_type": "completion", "startTime": 1e9, "status": "failure", "error_information": {"error_code": "401"}}),
            Request,
            Some(401),
        ),
        (json!({"attributes": span, "status": {"code": 2}, "events": [event]}), Server, None),
        (chat(json!({"content": "{"}), "error"), Server, None),
    ] {
        let expected = format!("ProviderError({:?})", ProviderError { kind, status });
        assert!(described(&record)[0].contains(&expected), "{record}: {:?}", described(&record));
    }
}

#[test]
fn failures_that_are_filed_as_errors_count_against_the_model() {
    let groq = json!({"error": {"message": "m", "type": "t", "code": "tool_use_failed", "failed_generation": "A"}});
    let litellm = |error| json!({"call_type": "completion", "startTime": 1e9, "status": "failure", "error_str": error});
    check(groq.clone(), "(A) !");
    check(json!({"response": groq}), "(A) !");
    check(json!({"custom_id": "a", "response": {"status_code": 400, "body": groq}}), "(A) !");
    check(litellm(format!("GroqException - {groq}")), "(A) !");
    check(litellm("Error code: 400 - {'error': {'failed_generation': 'A'}}".into()), "(null) !");
    check(litellm("Could not parse response content as the length limit was reached".into()), "(null) length");
    check(json!({"type": "message", "content": [], "stop_reason": "schema_enforcement_failed"}), "(null) !");
    let mut proxied = says("");
    proxied["choices"][0]["provider_specific_fields"] = json!({"native_finish_reason": "MALFORMED_FUNCTION_CALL"});
    check(proxied, "() !");
}

#[test]
fn an_application_s_own_error_is_a_rejected_answer() {
    let pydantic = |input| {
        format!("1 validation error for Order\n  Invalid JSON [type=json_invalid, input_value={input}, input_type=str]")
    };
    for (error, expected) in [
        ("JSONDecodeError: Expecting value: line 1 column 500 (char 499)", "(null) Parsing"),
        ("SyntaxError: Unexpected token '`'", "(null) Parsing"),
        ("invalid character 'I' looking for beginning of value", "(null) Parsing"),
        (&pydantic("'I will ... it.'"), "(null) Parsing"),
        (&pydantic("'I will record it.'"), "(I will record it.)"),
        ("1 validation error for Order\nstatus\n  Field required [input_value={'code': 404}]", "(null) Validation"),
        (r#"[{"code": "invalid_type", "path": ["label"]}]"#, "(null) Validation"),
        ("litellm.JSONSchemaValidationError: model=, returned an invalid response=A, for schema={}", "(A)"),
        ("OpenAIRefusalError: I cannot", "(null) refusal"),
        ("Error code: 400 - 1 validation error for Body", "provider error"),
        ("1 validation error for ChatCompletionRequest", "provider error"),
        ("litellm.APIConnectionError: Expecting value: line 1", "provider error"),
        ("ValidationException: the model is not known", "provider error"),
    ] {
        check(json!({"response": null, "error": error}), expected);
    }
    check(json!({"response": null, "parse_error": true, "status": 500}), "(null) Parsing");
    check(json!({"event": "parse:error", "error": "JSONDecodeError"}), &skipped(Reason::Repeated));
}

#[test]
fn an_answer_that_looks_like_an_error_or_a_message_is_one_if_the_model_finished() {
    for answer in
        [json!({"error": {"type": "not_found", "message": "m"}}), json!({"role": "assistant", "content": "a"})]
    {
        check(json!({"response": answer.to_string(), "finish_reason": "stop"}), &format!("({answer}) stop"));
    }
    check(json!({"response": "<html>Bad gateway</html>", "status_code": 502}), "provider error");
    check(json!({"response": "ERROR: Request timed out."}), "provider error");
    check(json!({"response": "ERROR: no order here"}), "(ERROR: no order here)");
}

#[test]
fn what_is_not_the_model_s_fault_is_not_judged() {
    let claude =
        |content, stop| json!({"type": "message", "role": "assistant", "content": content, "stop_reason": stop});
    let call = json!({"type": "tool_use", "name": "f", "input": {}});
    check(claude(json!([{"type": "text", "text": "{"}]), "pause_turn"), &skipped(Reason::Unfinished));
    check(claude(json!([call, call]), "max_tokens"), "f({}) tool, f({}) length");
    let mut cut = claude(json!([call]), "max_tokens");
    cut["incomplete_content"] = json!([{"type": "incomplete_tool_use", "name": "g", "partial_json": "{"}]);
    check(cut, "f({}) tool, g({) length");
    let shell = json!({"object": "response", "status": "completed", "output": [{"type": "shell_call"}]});
    check(shell.clone(), &skipped(Reason::BuiltInTool));
    check(json!({"call_type": "aget_responses", "startTime": 1e9, "response": shell}), &skipped(Reason::NotACall));
    for text in [format!("{{\"a\": \"{}", "é".repeat(1993)), "{\"a\": ... [truncated]".into()] {
        check(says(&text), &no_output(Reason::Redacted));
        check(chat(json!({"content": text}), "length"), &format!("({text}) length"));
    }
    check(json!({"response": says("A").to_string().split("stop").next()}), &no_output(Reason::Redacted));
    check(json!({"response": "{'choices': [{'finish_reason': 'stop'}]}"}), &no_output(Reason::Printed));
    check(json!({"response": "Order(total=3)"}), "(Order(total=3))");
}

#[test]
fn reasoning_is_kept_only_beside_a_blank_answer() {
    check(chat(json!({"content": "", "reasoning_content": "A"}), "stop"), "() stop after A");
    check(chat(json!({"content": "B", "reasoning": "A"}), "stop"), "(B) stop");
    let thought = json!({"content": {"parts": [{"text": "A", "thought": true}]}, "finishReason": "STOP"});
    check(json!({"candidates": [thought]}), "(null) stop after A");
    check(json!({"response": null, "reasoning": "A"}), "(null) after A");
}

#[test]
fn an_envelope_is_not_the_answer() {
    let message = json!({"role": "assistant", "content": "A"});
    for envelope in [
        json!({"message": message, "finish_reason": "stop"}),
        json!([{"message": message, "finish_reason": "stop"}]),
        json!({"content": {"parts": [{"text": "A"}]}, "finishReason": "STOP"}),
        json!({"output": "A", "finishReason": "stop"}),
        json!({"lc": 1, "kwargs": {"content": "A", "invalid_tool_calls": [], "response_metadata": {"finish_reason": "stop"}}}),
        json!({"type": "ai", "data": {"type": "ai", "content": "A", "response_metadata": {"finish_reason": "stop"}}}),
        json!({"status": "completed", "model": "m", "steps": [{"type": "model_output", "content": [{"type": "text", "text": "A"}]}]}),
    ] {
        check(json!({"response": envelope}), "(A) stop");
        check(json!({"response": envelope.to_string()}), "(A) stop");
    }
    for outputs in [
        json!({"messages": [message]}),
        json!({"message": message}),
        json!({"output": ["assistant", "A"]}),
        json!({"choices": [{"text": "A"}]}),
    ] {
        check(json!({"run_type": "llm", "outputs": outputs}), "(A)");
    }
}

#[test]
fn a_stream_in_one_record_is_joined() {
    let delta = |delta, finish: Option<&str>| json!({"choices": [{"delta": delta, "finish_reason": finish}]});
    let piece = |index: u8, name, arguments| {
        delta(json!({"tool_calls": [{"index": index, "function": {"name": name, "arguments": arguments}}]}), None)
    };
    let gemini = |text, finish: Option<&str>| json!({"candidates": [{"content": {"parts": [{"text": text}]}, "finishReason": finish}]});
    let ollama =
        |text, done| json!({"model": "m", "created_at": "", "response": text, "done": done, "done_reason": "stop"});
    let item = json!({"type": "message", "content": [{"type": "output_text", "text": "AB"}]});
    let whole = json!({"object": "response", "status": "completed", "output": [item]});
    for (events, expected) in [
        (vec![delta(json!({"content": "A"}), None), delta(json!({"content": "B"}), Some("stop"))], "(AB) stop"),
        (
            vec![piece(0, "f", "A"), piece(1, "g", "C"), piece(0, "", "B"), delta(json!({}), Some("length"))],
            "f(AB) tool, g(C) length",
        ),
        (vec![gemini("A", None), gemini("B", Some("STOP"))], "(AB) stop"),
        (vec![ollama("A", false), ollama("B", true)], "(AB) stop"),
        (
            vec![json!({"type": "response.created"}), json!({"type": "response.completed", "response": whole})],
            "(AB) stop",
        ),
        (vec![delta(json!({"content": "A"}), None)], &no_output(Reason::Unfinished)),
        (vec![delta(json!({"content": "A"}), None), json!({"error": {"code": 502}})], "provider error"),
    ] {
        let lines: Vec<_> = events.iter().map(|event| format!("data: {event}\r\n\r\n")).collect();
        for response in [json!(events), json!(lines), json!(lines.concat())] {
            check(json!({"response": response}), expected);
        }
    }
}

#[test]
fn each_call_of_a_message_counts_once() {
    let openai = json!([{"type": "function", "function": {"name": "f", "arguments": "A"}}]);
    let message = json!({
        "type": "ai", "response_metadata": {}, "content": [{"type": "tool_use", "name": "f", "input": {}}],
        "tool_calls": [{"name": "f", "args": {}}], "invalid_tool_calls": [{"name": "g", "args": "B"}],
        "additional_kwargs": {"tool_calls": openai},
    });
    check(json!({"output": message}), "f({}) tool, g(B) tool !");
    check(json!({"response": null, "tool_calls": openai}), "f(A) tool");
    let custom = json!([{"type": "custom", "custom": {"name": "f", "input": "A"}}, {"function": {"name": "g"}}]);
    check(chat(json!({"tool_calls": custom}), "stop"), "f(A) tool, g(null) tool");
}

#[test]
fn a_withheld_output_is_no_response() {
    let litellm = |response| json!({"call_type": "completion", "startTime": 1e9, "response": response});
    let span = |attributes| json!({"attributes": attributes});
    for record in [
        litellm(says("redacted-by-litellm")),
        litellm(json!("{'id': 'c', 'choi...truncated by litellm, this logger does not support large content")),
        span(json!({"openinference.span.kind": "LLM", "output.value": "__REDACTED__"})),
        span(json!({"gen_ai.operation.name": "chat", "gen_ai.output.messages": "[{\"role\": \"assi"})),
    ] {
        check(record, &no_output(Reason::Redacted));
    }
    for record in [
        span(json!({"gen_ai.operation.name": "chat"})),
        json!({"type": "GENERATION", "provided_model_name": "m", "output": ""}),
        json!({"run_type": "llm", "outputs": "{}"}),
        json!({"schemaType": "ModelInvocationLog", "output": {"outputTokenCount": 9}}),
    ] {
        check(record, &no_output(Reason::NotLogged));
    }
    let offloaded = json!({"schemaType": "ModelInvocationLog", "output": {"outputBodyS3Path": "s3://b/k"}});
    check(offloaded, &no_output(Reason::Offloaded));
}

#[test]
fn requests_and_fragments_say_what_they_are() {
    let body = json!({"model": "m", "messages": [{"role": "assistant", "content": "an example"}]});
    for request in [
        json!({"custom_id": "a", "body": body}),
        json!({"custom_id": "a", "params": body}),
        json!({"key": "a", "request": body}),
        json!({"recordId": "a", "modelInput": body}),
    ] {
        check(request, &skipped(Reason::BatchRequest));
    }
    for fragment in [
        json!({"object": "chat.completion.chunk", "choices": []}),
        json!({"response": {"choices": [{"delta": {"content": "{"}}]}}),
        json!({"type": "message_start", "message": {"role": "assistant", "content": []}}),
        json!({"type": "response.output_text.done", "sequence_number": 9, "text": "A"}),
        json!({"model": "m", "message": {"role": "assistant", "content": "{"}, "done": false}),
    ] {
        check(fragment, &skipped(Reason::Fragment));
    }
    let last = json!({"model": "m", "message": {"role": "assistant", "content": ""}, "done": true, "eval_count": 40});
    check(last, &no_output(Reason::Fragment));
    check(json!({"object": "response", "status": "queued", "output": []}), &skipped(Reason::Unfinished));
    check(json!({"project_id": "p", "bookmarked": false, "output": "A"}), &skipped(Reason::NotACall));
}

#[test]
fn bedrock_logs_the_bodies_of_other_models() {
    let logged = |body| json!({"schemaType": "ModelInvocationLog", "output": {"outputBodyJson": body}});
    check(logged(json!({"generation": "A", "stop_reason": "length"})), "(A) length");
    check(logged(json!({"outputs": [{"text": "A", "stop_reason": "stop"}]})), "(A) stop");
    check(logged(json!({"generations": [{"text": "A", "finish_reason": "MAX_TOKENS"}]})), "(A) length");
    check(logged(json!({"embedding": [0.5]})), &skipped(Reason::NotACall));
    let delta = |text| json!({"contentBlockDelta": {"contentBlockIndex": 0, "delta": {"text": text}}});
    let (start, stop) =
        (json!({"messageStart": {"role": "assistant"}}), json!({"messageStop": {"stopReason": "end_turn"}}));
    check(logged(json!([start, delta("A"), delta("B"), stop])), "(AB) stop");
    check(logged(json!([start, delta("A")])), &no_output(Reason::Unfinished));
}

#[test]
fn attributes_may_be_nested_listed_or_in_a_string() {
    let nested = json!({
        "openinference": {"span": {"kind": "LLM"}},
        "llm": {"finish_reason": "stop", "output_messages": [{"message": {"role": "assistant", "content": "A"}}]},
    });
    check(json!({"attributes": nested}), "(A) stop");
    check(json!({"attributes": nested.to_string()}), "(A) stop");
    let listed = |pairs: &[(&str, &str)]| -> Json {
        pairs.iter().map(|(key, value)| json!({"key": key, "value": {"stringValue": value}})).collect()
    };
    let batch = |attributes| json!({"resourceSpans": [{"scopeSpans": [{"spans": [{"attributes": attributes}]}]}]});
    let part = |n| format!("llm.output_messages.0.message.contents.{n}.message_content.text");
    check(batch(listed(&[("openinference.span.kind", "LLM"), (&part(10), "B"), (&part(2), "A")])), "(AB)");
    let early = [("gen_ai.completion.0.content", "A"), ("gen_ai.completion.0.finish_reason", "length")];
    check(batch(listed(&early)), "(A) length");
    check(json!({"resourceSpans": []}), &skipped(Reason::NotACall));

    let messages = r#"[{"role": "assistant", "parts": [{"type": "text", "content": "A"}]}]"#;
    let event = json!({"attributes": listed(&[("gen_ai.output.messages", messages)])});
    let events = json!({"resourceLogs": [{"scopeLogs": [{"logRecords": [event]}]}]});
    check(events.clone(), &skipped(Reason::LogEvent));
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
