//! `tamis schema`.

use serde_json::{Value, json};

use crate::retry::transcript;
use crate::workdir::{Workdir, repository};

const PROVIDERS: [&str; 4] = ["openai", "deepseek", "anthropic", "gemini"];

/// The request fields and the standard error for a schema.
fn convert(schema: &Value, options: &[&str]) -> (Value, String) {
    let dir = Workdir::new();
    dir.write("s.json", schema.to_string());
    let run = dir.run(&[&["schema", "-c", "s.json", "--for"], options].concat());
    assert_eq!(run.status, 0, "{}", run.stderr);
    (serde_json::from_str(&run.stdout).unwrap(), run.stderr)
}

fn object(properties: Value, required: &[&str]) -> Value {
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

#[test]
fn every_output_is_a_contract_that_rejects_no_more_than_the_original() {
    let (dir, log) = (Workdir::new(), repository("sample-data/orders.jsonl"));
    let original = dir.verdicts(&[&log, "-c", &repository("sample-data/order.schema.json")]);
    for provider in PROVIDERS {
        let run = dir.run(&["schema", "-c", &repository("sample-data/order.toml"), "--for", provider]);
        assert!(
            run.stderr.contains("total_matches_lines") && run.stderr.contains("$.lines[*].item  minLength: 1"),
            "{}",
            run.stderr
        );
        let fields: Value = serde_json::from_str(&run.stdout).unwrap();
        dir.write("strict.json", fields.pointer("/tools/0").unwrap_or(&fields).to_string());
        for (before, after) in original.iter().zip(dir.verdicts(&[&log, "-c", "strict.json"])) {
            assert!(before["outcome"] != "accepted" || after["outcome"] == "accepted", "{provider}: {after}");
            assert!(before["findings"][0]["error"] != "missing_field" || after["outcome"] == "rejected");
        }
    }
}

#[test]
fn each_provider_keeps_what_it_enforces() {
    let schema = object(json!({"n": {"type": "integer", "exclusiveMinimum": 0}, "tag": {"const": "a"}}), &["tag"]);
    let tag = json!({"type": "string", "enum": ["a"]});

    let (fields, notes) = convert(&schema, &["openai"]);
    let n = json!({"anyOf": [{"type": "integer", "exclusiveMinimum": 0}, {"type": "null"}]});
    let format =
        json!({"name": "answer", "strict": true, "schema": object(json!({"n": n, "tag": tag}), &["n", "tag"])});
    assert_eq!(fields, json!({"response_format": {"type": "json_schema", "json_schema": format}}));
    assert!(notes.contains("can fail the contract:\n  $.n  is optional"), "{notes}");

    let (fields, notes) = convert(&schema, &["anthropic"]);
    let n = json!({"type": "integer", "description": "(exclusiveMinimum: 0)"});
    assert_eq!(fields["output_config"]["format"]["schema"], object(json!({"n": n, "tag": tag}), &["tag"]));
    assert!(notes.contains("$.n  exclusiveMinimum: 0") && !notes.contains("warning"), "{notes}");

    let (fields, _) = convert(&schema, &["gemini"]);
    assert_eq!(
        fields["generationConfig"]["responseJsonSchema"]["properties"]["n"],
        json!({"type": "integer", "minimum": 1})
    );
}

#[test]
fn a_tool_is_forced_where_the_models_allow_it() {
    let schema =
        json!({"properties": {"a": {"$ref": "#/$defs/A"}}, "required": ["a"], "$defs": {"A": {"type": "string"}}});
    let forced = |provider| convert(&schema, &[provider, "--tool", "save"]).0;
    assert_eq!(forced("openai")["tool_choice"], json!({"type": "function", "function": {"name": "save"}}));
    assert_eq!(forced("anthropic")["tool_choice"], json!({"type": "auto"}));
    assert_eq!(forced("deepseek")["tool_choice"], "auto");
    assert_eq!(
        forced("gemini")["toolConfig"]["functionCallingConfig"],
        json!({"mode": "ANY", "allowedFunctionNames": ["save"]})
    );
    let parameters = &forced("deepseek")["tools"][0]["function"]["parameters"];
    assert_eq!(
        (&parameters["properties"]["a"]["$ref"], &parameters["$def"]["A"]),
        (&json!("#/$def/A"), &json!({"type": "string"}))
    );

    let tools = json!([{"name": "a", "parameters": schema}, {"name": "b"}]);
    assert_eq!(convert(&tools, &["openai"]).0["tool_choice"], "required");
    assert_eq!(convert(&tools, &["openai", "--tool", "b"]).0["tools"].as_array().unwrap().len(), 1);
}

#[test]
fn an_agent_gets_its_tools_beside_its_format_and_is_not_made_to_call_one() {
    let (dir, town) = (Workdir::new(), object(json!({"town": {"type": "string"}}), &["town"]));
    dir.write("tools.json", json!([{"name": "book", "parameters": town}]).to_string());
    dir.write("tamis.toml", "schema = 'label.json'\ntools = 'tools.json'");
    let run = |options: &[&str]| dir.run(&[&["schema", "--for"], options].concat());
    let fields = |options: &[&str]| serde_json::from_str::<Value>(&run(options).stdout).unwrap();

    let both = fields(&["openai"]);
    assert!(both["response_format"]["json_schema"]["schema"]["properties"]["label"].is_object());
    assert_eq!((&both["tools"][0]["function"]["parameters"], &both["tool_choice"]), (&town, &json!("auto")));
    let one = fields(&["openai", "--tool", "book"]);
    assert_eq!((&one["tools"], one.get("response_format")), (&both["tools"], None));
    assert_eq!(fields(&["gemini"])["toolConfig"]["functionCallingConfig"]["mode"], "VALIDATED");
    assert!(run(&["deepseek"]).stderr.contains("the schema of the turns in text"));
    assert!(run(&["openai", "--tool", "pay"]).stderr.contains("no tool `pay`: it has book"));
}

#[test]
fn anthropic_gets_no_enum_beside_a_list_of_types() {
    let values = json!({"type": "string", "enum": ["a", "b"]});
    for (written, expected) in [
        (json!({"type": ["string", "null"], "enum": ["a", "b", null]}), json!([values, {"type": "null"}])),
        (json!({"type": ["string", "null"], "enum": ["a", "b"]}), json!([values])),
        (json!({"enum": ["a", 1, "b"]}), json!([values, {"type": "integer", "enum": [1]}])),
    ] {
        let (fields, notes) = convert(&object(json!({"tag": written}), &["tag"]), &["anthropic"]);
        assert_eq!(fields["output_config"]["format"]["schema"]["properties"]["tag"], json!({"anyOf": expected}));
        assert!(notes.contains("$.tag  the letter case"), "{notes}");
    }
}

#[test]
fn combinations_are_unfolded() {
    let schema = json!({
        "allOf": [{"$ref": "#/$defs/Base"}, {"properties": {"id": {"maximum": 9}, "pay": {"oneOf": [{"type": "string"}, {"type": "null"}]}}}],
        "$defs": {"Base": {"type": "object", "properties": {"id": {"type": "integer"}}, "required": ["id"]}},
    });
    let (fields, notes) = convert(&schema, &["openai"]);
    let properties =
        json!({"id": {"type": "integer", "maximum": 9}, "pay": {"anyOf": [{"type": "string"}, {"type": "null"}]}});
    assert_eq!(fields["response_format"]["json_schema"]["schema"], object(properties, &["id", "pay"]));
    assert!(notes.contains("oneOf") && !notes.contains("warning"), "{notes}");
}

#[test]
fn what_a_provider_cannot_take_is_said() {
    let (fields, notes) =
        convert(&json!({"type": "array", "items": {"additionalProperties": {"type": "string"}}}), &["openai"]);
    assert_eq!(fields["response_format"]["json_schema"]["schema"]["required"], json!(["value"]));
    assert!(notes.contains("under the key `value`") && notes.contains("$[*]  can hold no key"), "{notes}");

    let many: Value = (0..25).map(|number| (format!("k{number}"), json!({"type": "string"}))).collect();
    assert!(convert(&object(many, &[]), &["anthropic"]).1.contains("25 optional keys, where the limit is 24"));

    let tree =
        object(json!({"children": {"type": "array", "items": {"$ref": "#", "description": "A child"}}}), &["children"]);
    assert!(!convert(&tree, &["openai"]).1.contains("warning"));
    assert!(convert(&tree, &["gemini"]).1.contains("is recursive with no optional key"));
    let dir = Workdir::new();
    dir.write("tree.json", tree.to_string());
    assert!(dir.trouble(&["schema", "-c", "tree.json", "--for", "anthropic"]).contains("is recursive"));
    assert!(dir.trouble(&["schema", "--for", "openai"]).contains("-c"));
}

#[test]
fn what_schema_prints() {
    let dir = Workdir::new();
    dir.write("optional.json", object(json!({"tags": {"type": "object"}}), &[]).to_string());
    let route =
        |name: &str| format!("[[route]]\nname = '{name}'\nwhen = 'model == \"{name}\"'\ncontract = '{name}.json'\n");
    dir.write("routes.toml", route("label") + &route("optional"));
    insta::assert_snapshot!(transcript(
        &dir,
        &[
            "schema -c routes.toml --route label --for anthropic --tool file",
            "schema -c routes.toml --route optional --for deepseek",
            "schema -c routes.toml --for openai",
            "schema -c label.json --for openai --tool file/ticket",
            "schema -c label.json --for mistral",
            "schema --for gemini",
        ]
    ));
}
