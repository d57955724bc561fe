use proptest::prelude::*;

use super::*;
use crate::check::{Detail, Kinds};
use crate::json::Step;

/// The cause, its path unless that is the root, and every further wrapper; `sound` if there is none.
fn describe(answer: &Answer<'_>) -> String {
    let arena = Arena::new();
    match read(answer, 1 << 24, &arena) {
        Parsed::Sound(_) => "sound".into(),
        Parsed::Wrapped(_, wrappers) => wrappers.kinds().to_string(),
        Parsed::Broken(diagnosis) => {
            diagnosis.path.iter().fold(diagnosis.kind.name().into(), |told, step| match step {
                Step::Key(key) => format!("{told} .{key}"),
                Step::Index(index) => format!("{told} .{index}"),
            })
        }
    }
}

fn finished(text: &str, finish: Finish) -> Answer<'_> {
    Answer { text: Some(text), finish: Some(finish), ..Answer::default() }
}

/// The cases of `tests/data/syntax.txt`: the expected description, the finish reason and the answer.
fn cases() -> Vec<(&'static str, Finish, String)> {
    let mut heading = ("", Finish::Stop);
    let mut cases = Vec::new();
    for line in include_str!("../../../tests/data/syntax.txt").lines().skip_while(|line| !line.starts_with("== ")) {
        match line.strip_prefix("== ") {
            Some(title) => {
                heading = title.strip_suffix(" (length)").map_or((title, Finish::Stop), |title| (title, Finish::Length))
            }
            None if line.is_empty() => {}
            None => cases.push((
                heading.0,
                heading.1,
                line.replace('⏎', "\n").replace('⇥', "\t").replace('◆', r#"{"a": 1}"#),
            )),
        }
    }
    cases
}

#[test]
fn every_case_gets_its_cause() {
    let wrong: Vec<_> = (cases().into_iter())
        .map(|(expected, finish, text)| (describe(&finished(&text, finish)), expected, text))
        .filter(|(told, expected, _)| told != expected)
        .map(|(told, expected, text)| format!("{text:?}: {told}, not {expected}"))
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_fault_inside_the_json_is_the_same_in_any_wrapper() {
    let inside = |expected: &str| {
        Kind::from_name(expected.split(' ').next().unwrap())
            .is_some_and(|kind| (Kind::DuplicateKey..=Kind::InvalidJson).contains(&kind))
    };
    // What follows JSON that never ends becomes part of it.
    let ends = |text: &str| json::parse(text, &Arena::new()).is_err_and(|fault| fault.at < text.len());
    for (expected, finish, text) in cases() {
        if !inside(expected) || !text.starts_with('{') || text == "{...}" || finish == Finish::Length || !ends(&text) {
            continue;
        }
        for wrapper in ["```json\n@\n```", "See [1]. Here it is:\n@\nEnjoy!", "<think>{\"a\": 0}</think>@<|im_end|>"] {
            let wrapped = wrapper.replace('@', &text);
            assert_eq!(describe(&finished(&wrapped, finish)), expected, "{wrapped}");
        }
    }
}

#[test]
fn the_answer_is_unwrapped_and_not_a_draft_or_a_citation() {
    for text in [
        r#"<think>{"a": 0}</think>{"a": 1}"#,
        r#"{"a": 0}, no.</think>{"a": 1}"#,
        "<think>{\"a\": 0}\nNo.\n{\"a\": 1}",
        r#"As [1, 2] say: {"a": 1}"#,
        "The shape is {\"a\": <number>}:\n{\"a\": 1}",
    ] {
        let arena = Arena::new();
        let Parsed::Wrapped(root, _) = read(&finished(text, Finish::Stop), 1000, &arena) else { panic!("{text}") };
        assert_eq!(root.to_string(), r#"{"a":1}"#, "{text}");
    }
}

#[test]
fn the_log_says_what_the_text_cannot() {
    let none = Answer::default();
    assert_eq!(describe(&none), "empty");
    assert_eq!(describe(&Answer { finish: Some(Finish::Length), ..none }), "truncated");
    assert_eq!(describe(&Answer { finish: Some(Finish::Refusal), ..none }), "refusal");
    assert_eq!(describe(&Answer { malformed: true, ..none }), "invalid_json");
    assert_eq!(describe(&finished("Blocked.", Finish::Filter)), "refusal");
    assert_eq!(describe(&finished(r#"{"a": "b"#, Finish::Filter)), "truncated");
    let call = Answer { tool: Some("save"), ..finished("{}", Finish::Length) };
    assert_eq!(describe(&call), "sound");
    assert_eq!(describe(&Answer { origin: Origin::Inline, ..call }), "truncated");
}

#[test]
fn a_blank_answer_is_named_by_what_stands_in_its_place() {
    let reasoned = |reasoning, finish| describe(&Answer { reasoning: Some(reasoning), ..finished("", finish) });
    assert_eq!(reasoned(r#"{"a": 1}"#, Finish::Stop), "answer_in_reasoning");
    assert_eq!(reasoned("So:\n```json\n{\"a\": 1}\n```", Finish::Stop), "answer_in_reasoning");
    assert_eq!(reasoned(r#"Perhaps {"a": 1}, or not."#, Finish::Stop), "empty");
    assert_eq!(reasoned(r#"{"a": 1}"#, Finish::Length), "truncated");
    for (error, layer) in [(AppError::Parsing, Layer::Syntax), (AppError::Validation, Layer::Schema)] {
        let (answer, arena) = (Answer { app_error: Some(error), ..Answer::default() }, Arena::new());
        let Parsed::Broken(diagnosis) = read(&answer, 1, &arena) else { panic!("{error:?}") };
        assert_eq!((diagnosis.kind, diagnosis.layer), (Kind::RejectedByApp, layer));
    }
}

#[test]
fn where_tools_are_expected_a_call_in_any_form_has_leaked() {
    let has_leaked = |text: &str| leaked_call(text, &|name| name == "book", &Arena::new()).is_some();
    for text in [
        "<tool_call>\n{\"name\": \"book\", \"arguments\": {}}\n</tool_call>",
        r#"[TOOL_CALLS]book[ARGS]{"a": 1}"#,
        r#"{"name": "book", "parameters": {"a": 1}}"#,
        "On it.\n```json\n{\"name\": \"other\", \"arguments\": {\"a\": 1}\n```",
        "<book>\n<town>Brest</town>\n</book>",
        "One moment.\nbook(town='Brest')",
        "functions.book\n{\"a\": 1}",
    ] {
        assert!(has_leaked(text), "{text}");
    }
    for text in [
        "Shall I book (or hold) the room?",
        "Like so:\n>>> sorted(key=len)",
        "Document it with <param name=\"town\">.",
        "Try this:\nprint(total)",
        "<think>book(town='Brest') or <tool_call>?</think>Which town?",
        r#"{"name": "Ann", "input": "book"}"#,
        r#"{"reply": "Put <tool_call> first."}"#,
    ] {
        assert!(!has_leaked(text), "{text}");
    }
}

#[test]
fn depth_and_loops_are_named() {
    assert_eq!(describe(&finished(&"[".repeat(129), Finish::Length)), "too_deep");
    assert_eq!(describe(&finished(&format!("```\n{}", r#"{"a":"#.repeat(129)), Finish::Stop)), "too_deep");
    for piece in ["\n", " \t", "ha", "签字笔", "and then it said so, ", r#"x", "x"#] {
        let text = format!(r#"["{}"#, piece.repeat(70));
        assert_eq!(
            describe(&finished(&text[..text.floor_char_boundary(text.len() - 1)], Finish::Length)),
            "repetition",
            "{piece:?}"
        );
    }
}

#[test]
fn loops_of_any_length_are_named() {
    let sentence = |words: usize| (0..words).map(|word| format!("w{word} ")).collect::<String>();
    let level = |depth: usize, value: usize| format!("{{\n{0:depth$}\"n\": {value},\n{0:depth$}\"next\": ", "");
    for (text, expected) in [
        (format!(r#"{{"a": "{}w0"#, sentence(30).repeat(3)), "repetition"),
        (format!(r#"{{"a": "{}w0"#, sentence(5000).repeat(2)), "repetition"),
        (format!(r#"{{"a": "{}w0"#, sentence(30).repeat(2)), "truncated"),
        ((1..9).map(|depth| level(depth, 1)).collect(), "repetition"),
        ((1..20).map(|depth| level(depth, depth)).collect(), "repetition"),
        ((1..9).map(|depth| level(depth, depth)).collect(), "truncated"),
    ] {
        assert_eq!(describe(&finished(&text, Finish::Length)), expected, "{text:.200}");
    }
}

#[test]
fn sound_json_is_truncated_wherever_the_limit_cuts_it() {
    let whole = r#"{"a": [-1.5e+3, true, null, {"a": {}}], "b": "é\u00e9\ud83d\ude00\" {\"a\": ... <x>}", "c": [[]]}"#;
    for (end, _) in whole.char_indices() {
        for opening in ["", "```json\n", "Here it is: "] {
            let text = opening.to_owned() + &whole[..end];
            assert_eq!(describe(&finished(&text, Finish::Length)), "truncated", "{text}");
        }
    }
}

/// At this size, any of these would take minutes if a step were quadratic.
#[test]
fn texts_made_of_brackets_and_markup_are_got_through() {
    for piece in [
        "[",
        "]",
        "{",
        "{ ",
        "a [",
        "[1] ",
        "[1, ",
        "a [1, ",
        "{} ",
        "{\"a\" ",
        "{a} ",
        "{a:",
        "[[1], ",
        "`",
        "```\n",
        "~",
        "'",
        "\"",
        "\" ",
        "<",
        "<think>",
        "</think>",
        "<think></think>",
        "<|a|>",
        "<|a|>\"",
        "<|a|>1 ",
        "1\n",
        " ",
        "◁",
        "a [\"",
        "\n{?",
        "{}{?",
        ": [1 ",
    ] {
        for opening in ["", "x ", "{x: ", "{\"a\": \"b\" ", "<think>"] {
            let text = opening.to_owned() + &piece.repeat((1 << 16) / piece.len()) + "x";
            assert_ne!(describe(&finished(&text, Finish::Stop)), "sound");
        }
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded(20_000))]

    #[test]
    fn a_mutated_answer_gets_a_cause_within_its_text(
        original in any::<prop::sample::Index>(),
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..4_usize, any::<prop::sample::Index>(), 0..9_usize), 1..5),
        hit_limit in any::<bool>(),
    ) {
        static CASES: std::sync::LazyLock<Vec<(&str, Finish, String)>> = std::sync::LazyLock::new(cases);
        let mut text = original.get(&CASES).2.clone();
        for (place, removed, donor, length) in edits {
            let start = text.floor_char_boundary(place.index(text.len() + 1));
            let donor = &donor.get(&CASES).2;
            let graft: String = donor[donor.floor_char_boundary(place.index(donor.len()))..].chars().take(length).collect();
            text.replace_range(start..text.ceil_char_boundary(start + removed), &graft);
        }
        let arena = Arena::new();
        let diagnosis = match read(&finished(&text, if hit_limit { Finish::Length } else { Finish::Stop }), 1 << 20, &arena) {
            Parsed::Sound(_) => None,
            Parsed::Wrapped(_, wrappers) => wrappers.diagnosis(Kinds::default()),
            Parsed::Broken(diagnosis) => Some(diagnosis),
        };
        prop_assert_eq!(diagnosis.is_none(), json::parse(&text, &arena).is_ok(), "{:?}", text);
        if let Some(diagnosis) = diagnosis {
            prop_assert!(diagnosis.span.clone().is_none_or(|span| text.get(span).is_some()), "{:?}", text);
            prop_assert!(diagnosis.message(&text, Detail::Full).starts_with(diagnosis.message(&text, Detail::NoText).trim_end_matches(')')));
        }
    }
}
