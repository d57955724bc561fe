//! Our parser takes what serde_json takes, and reads the same value.

#![no_main]

use serde_json::Value;
use tamis::json::{self, Arena, MAX_DEPTH, Problem};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let arena = Arena::new();
    let (ours, lenient) = (json::parse(text, &arena), json::parse_lenient(text, &arena));
    match (ours, serde_json::from_str::<Value>(text)) {
        (Ok(ours), Ok(theirs)) => {
            assert_eq!(serde_json::from_str::<Value>(&ours.to_string()).unwrap(), theirs);
            assert_eq!(lenient.unwrap().to_string(), ours.to_string());
        }
        // We keep a number of any size as its text, and allow one more level.
        (Ok(_), Err(theirs)) => {
            let is_deep = text.matches(['[', '{']).count() >= MAX_DEPTH && theirs.to_string().starts_with("recursion");
            assert!(is_deep || theirs.to_string().starts_with("number out of range"), "{theirs}");
        }
        (Err(ours), Ok(_)) => assert_eq!(ours.problem, Problem::DuplicateKey),
        (Err(ours), Err(_)) => assert!(text.is_char_boundary(ours.at)),
    }
});
