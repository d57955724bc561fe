//! Schemas in several files, and as Pydantic and Zod export them.

use serde_json::{Value, json};

use crate::workdir::{Workdir, jsonl, parse_jsonl, repository};

/// The first error of each answer, with its field.
fn errors(dir: &Workdir, schema: &str, answers: impl IntoIterator<Item = Value>) -> Vec<String> {
    dir.write("log.jsonl", jsonl(answers.into_iter().map(|answer| json!({"response": answer.to_string()}))));
    let describe =
        |finding: &Value| format!("{} {}", finding["error"].as_str().unwrap(), finding["field"].as_str().unwrap());
    let all = |row: &Value| row["findings"].as_array().unwrap().iter().map(describe).collect::<Vec<_>>().join(", ");
    dir.verdicts(&["log.jsonl", "-c", schema]).iter().map(all).collect()
}

#[test]
fn references_lead_to_local_files() {
    let dir = Workdir::new();
    let root = json!({"$id": "https://example.invalid/v1/order.json", "properties": {"line": {"$ref": "parts/line%20item.json"}}});
    dir.write("my schemas/order.json", root.to_string());
    let line = json!({"properties": {"n": {"$ref": "../api.json#/components/schemas/Count"}, "order": {"$ref": "../order.json"}}});
    dir.write("my schemas/parts/line item.json", line.to_string());
    let api = json!({"components": {"schemas": {"Count": {"type": "integer", "nullable": true}}}});
    dir.write("my schemas/api.json", format!("\u{feff}{api:#}"));
    let answers = [json!({"line": {"n": null}}), json!({"line": {"order": {"line": {"n": "1"}}}})];
    assert_eq!(errors(&dir, "my schemas/order.json", answers), ["", "quoted_scalar $.line.order.line.n"]);

    let audit = ["audit", "log.jsonl", "-c", "my schemas/order.json"];
    assert!(dir.trouble(&[&audit[..], &["-o", "my schemas/api.json"]].concat()).contains("api.json"));
    dir.write("my schemas/api.json", format!("{api:#}").replace("integer", "int"));
    assert!(dir.trouble(&audit).contains("api.json:5:17: \"int\" is not a type"));
    std::fs::remove_file(dir.path("my schemas/api.json")).unwrap();
    let message = dir.trouble(&audit);
    assert!(message.contains("line item.json:1:28") && message.contains("api.json"), "{message}");
}

/// Each case changes one field of an answer that the exporting library accepts.
#[test]
fn exports_of_pydantic_and_zod_give_the_expected_causes() {
    for library in ["pydantic", "zod"] {
        let cases =
            parse_jsonl(&std::fs::read_to_string(repository(&format!("tests/data/schemas/{library}.jsonl"))).unwrap());
        let answers = cases.iter().map(|case| {
            let mut answer = cases[0]["set"].clone();
            answer.as_object_mut().unwrap().extend(case["set"].as_object().unwrap().clone());
            answer
        });
        let found = errors(&Workdir::new(), &repository(&format!("tests/data/schemas/{library}.schema.json")), answers);
        for (case, found) in cases.iter().zip(found) {
            assert_eq!(case["findings"], found, "{library}: {case}");
        }
    }
}
