//! Any expression is refused with a message or compiles, and then it decides every answer.

#![no_main]

use tamis::{Answer, Contract, ErrorKind};

const ANSWERS: [&str; 3] = [
    r#"{"a": 1, "b": "2.50", "c": [1, 2.5, -3e40], "d": {"e": null, "f": "2026-10-21T09:00:00Z"}, "s": "é x"}"#,
    r#"{"a": 0, "b": "", "c": [], "d": {}}"#,
    "[9223372036854775807, true]",
];

libfuzzer_sys::fuzz_target!(|expression: &str| {
    // A JSON string is a TOML string too.
    let text = format!("[[rule]]\nname = 'r'\ncheck = {}", serde_json::Value::from(expression));
    let contract = match Contract::from_toml(&text) {
        Ok(contract) => contract,
        Err(error) => return assert!(error.kind() == ErrorKind::Contract && !error.to_string().is_empty()),
    };
    let record = serde_json::json!({"a": 7, "s": "text"});
    for answer in ANSWERS {
        let verdict = contract.judge(Answer::new(answer).record(&record));
        assert!(verdict.is_accepted() || verdict.findings()[0].error == "r");
    }
});
