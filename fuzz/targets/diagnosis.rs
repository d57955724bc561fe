//! Every rejected answer has a cause and a place in its text, and what is accepted is JSON.

#![no_main]

use std::sync::LazyLock;

use tamis::{Answer, Contract, Finish};

const SCHEMA: &str = r##"{
  "type": "object", "required": ["a"], "additionalProperties": false,
  "properties": {
    "a": {"type": "integer", "minimum": 1},
    "b": {"enum": ["x", "y"]},
    "c": {"type": "array", "items": {"anyOf": [{"type": "null"}, {"$ref": "#"}]}},
    "d": {"type": "string", "format": "date"}
  }
}"##;

static CONTRACTS: LazyLock<[Contract; 3]> = LazyLock::new(|| {
    let tolerant = "tolerate = ['code_fence', 'surrounding_text']";
    [Contract::from_toml(""), Contract::from_toml(tolerant), Contract::from_schema(SCHEMA)].map(Result::unwrap)
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    for contract in &*CONTRACTS {
        for finish in [Finish::Stop, Finish::Length] {
            let verdict = contract.judge(Answer::new(text).finish(finish));
            assert_eq!(verdict.is_accepted(), verdict.findings().is_empty());
            for finding in verdict.findings() {
                assert!(!finding.message.is_empty() && finding.path.starts_with('$'), "{finding:?}");
                assert!(finding.span.clone().is_none_or(|span| text.get(span).is_some()), "{finding:?}");
            }
            if verdict.is_accepted() {
                let json = &text[verdict.json_span().unwrap()];
                assert!(tamis::json::parse(json, &tamis::json::Arena::new()).is_ok(), "{json}");
            }
        }
    }
});
