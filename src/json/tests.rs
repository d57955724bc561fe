use proptest::prelude::*;
use serde_json::Value;

use super::*;
use crate::testing::seeded;

#[track_caller]
fn check(text: &str, problem: Problem, at: usize, path: &[Step<'_>]) {
    let arena = Arena::new();
    let fault = parse(text, &arena).unwrap_err();
    assert_eq!((fault.problem, fault.at, fault.path.as_slice()), (problem, at, path));
}

#[test]
fn faults_have_a_place_and_a_path() {
    use {Problem::*, Step::*};
    check("", ExpectedValue, 0, &[]);
    check(r#"{"a": [1, NaN]}"#, ExpectedValue, 10, &[Key("a"), Index(1)]);
    check(r#"{"a": 1,}"#, ExpectedKey, 8, &[]);
    check(r#"{"a" 1}"#, ExpectedColon, 5, &[]);
    check(r#"{"a": [1 2]}"#, ExpectedCommaOrBracket, 9, &[Key("a")]);
    check("{} x", ExpectedEnd, 3, &[]);
    check("[007]", BadNumber, 2, &[Index(0)]);
    check("1.", BadNumber, 2, &[]);
    check("\"a\nb\"", ControlCharacter, 2, &[]);
    check(r#""\\\q""#, BadEscape, 3, &[]);
    check(r#""\underline""#, BadEscape, 1, &[]);
    check(r#""\ud83d""#, LoneSurrogate, 1, &[]);
    check(r#""\ude42"#, LoneSurrogate, 1, &[]);
    for cut in [r#""a\"#, r#""\u00"#, r#""\ud83d"#, r#""\ud83d\ude"#] {
        check(cut, UnclosedString, cut.len(), &[]);
    }
    check(&"[".repeat(200), TooDeep, 128, &[Index(0); 128]);
}

#[test]
fn every_character_is_decoded_wherever_its_escape_falls_in_a_chunk() {
    let characters =
        Vec::from_iter(('\0'..='\u{ffff}').chain(('\u{10000}'..).step_by(61).take(17_000)).chain([char::MAX]));
    for (index, some) in characters.chunks(23).enumerate() {
        let (indent, text) = ("x".repeat(index % 67), String::from_iter(some));
        let escapes: String = text.encode_utf16().map(|unit| format!("\\u{unit:04x}")).collect();
        assert_eq!(string::unescape(&format!("{indent}{escapes}")), indent + &text);
    }
}

#[test]
fn the_first_repeated_key_outranks_later_faults() {
    let at_a = |text, at| check(text, Problem::DuplicateKey, at, &[Step::Key("a")]);
    at_a(r#"{"a": 1, "a": 1}"#, 9);
    at_a(r#"{"a":"","\u0061":1}"#, 8);
    at_a(r#"{"a": 1, "a": {"b": 1, "b": 2}}"#, 9);
    at_a(r#"{"a": 1, "a": [1, oops"#, 9);
    at_a(r#"{"a": 1, "a""#, 9);
    for count in [50, 70_000] {
        let members: String = (0..count).map(|n| format!(r#""k{n}": 0, "#)).collect();
        check(&format!(r#"{{{members}"k7": 0}}"#), Problem::DuplicateKey, members.len() + 1, &[Step::Key("k7")]);
        assert_eq!(parse(&format!(r#"{{{members}"k": 0}}"#), &Arena::new()).unwrap().len(), count + 1);
    }
}

#[test]
fn a_record_is_read_leniently() {
    let arena = Arena::new();
    let deep = format!("{}{}", "[".repeat(100_000), "]".repeat(100_000));
    let text = format!("{{\"a\": 1, \"a\": 2,\n\"n\": -Infinity, \"s\": \"\t\\ud83d\", \"deep\": {deep}}} rest");
    let Prefix { value, end, newlines } = Sequence::new(&text, &arena).value_at(0, &arena).unwrap();
    assert_eq!((&text[end..], newlines), (" rest", 1));
    assert_eq!(value.get("a").unwrap().as_i64(), Some(2));
    assert_eq!(value.get("s").unwrap().as_str().unwrap(), "\t\\ud83d");
    assert_eq!(value.get("deep").unwrap().source(), deep);
}

/// Pieces of the inside of a string, with and without faults.
fn string_source(faulty: bool) -> impl Strategy<Value = String> {
    let sound = r#"[a-z ]{1,70}|[é签🙂ud/]|\\["\\/bfnrt]|(\\\\){1,40}|\\u(00[0-9a-fA-F]{2}|7b7e|d55c|d83d\\uDE42)"#;
    let faults = r#"|["\n\t\\]|\\[qé]|\\u[0-9dz]{0,3}|\\ud83d|\\udc00"#;
    let piece = proptest::string::string_regex(&[sound, if faulty { faults } else { "" }].concat()).unwrap();
    prop::collection::vec(piece, 0..24).prop_map(|pieces| pieces.concat())
}

fn document() -> impl Strategy<Value = String> {
    let leaf = prop_oneof![
        "null|true|false|-?(0|[1-9][0-9]{0,21})(\\.[0-9]{1,20})?([eE][+-]?[0-9]{1,2})?|[1-9][0-9]{0,8}|-?[0-9]\\.[0-9]{1,32}",
        string_source(false).prop_map(|source| format!("\"{source}\"")),
    ];
    let gap = || "| |\n {0,11}|\t|\r\n";
    leaf.prop_recursive(4, 24, 6, move |inner| {
        let items = prop::collection::vec((gap(), inner, gap()).prop_map(|(a, b, c)| a + &b + &c), 0..6);
        (items, any::<bool>()).prop_map(|(items, list)| {
            if list {
                return format!("[{}]", items.join(","));
            }
            let members: Vec<_> = items.iter().zip(["a", "", "é\\n", "a longer key than most", "aba", "aca"]).collect();
            format!(
                "{{{}}}",
                members.iter().map(|(value, key)| format!("\"{key}\":{value}")).collect::<Vec<_>>().join(",")
            )
        })
    })
}

fn same(node: Node<'_>, value: &Value) -> bool {
    match value {
        Value::Null => node.is_null(),
        Value::Bool(value) => node.as_bool() == Some(*value),
        Value::Number(number) => {
            node.source().parse().ok().as_ref() == Some(number) && node.as_i64() == node.source().parse().ok()
        }
        Value::String(text) => node.as_str().is_some_and(|ours| ours == *text),
        Value::Array(items) => node.len() == items.len() && node.elements().zip(items).all(|(a, b)| same(a, b)),
        Value::Object(members) => {
            node.len() == members.len()
                && members.iter().all(|(key, value)| node.get(key).is_some_and(|ours| same(ours, value)))
        }
    }
}

/// We differ from serde_json in refusing repeated keys, and in taking numbers beyond `f64`.
fn agrees_with_serde(text: &str) -> bool {
    let arena = Arena::new();
    match (parse(text, &arena), serde_json::from_str::<Value>(text)) {
        (Ok(node), Ok(value)) => {
            same(node, &value)
                && same(parse_lenient(text, &arena).unwrap(), &value)
                && serde_json::from_str::<Value>(&node.to_string()).unwrap() == value
        }
        (Ok(_), Err(error)) => error.to_string().starts_with("number out of range"),
        (Err(fault), Ok(_)) => fault.problem == Problem::DuplicateKey,
        (Err(fault), Err(_)) => text.is_char_boundary(fault.at) && fault.token <= fault.at,
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn documents_agree_with_serde(text in document(), at: prop::sample::Index, slip in r#"[\[\]{}",:\\0.eE+ \x00é-]?"#, cut in 0..3_usize) {
        prop_assert!(parse(&text, &Arena::new()).is_ok());
        prop_assert!(agrees_with_serde(&text));
        let at = text.floor_char_boundary(at.index(text.len()));
        let damaged = [&text[..at], &slip, &text[text.ceil_char_boundary(at + cut)..]].concat();
        prop_assert!(agrees_with_serde(&damaged), "{}", damaged);
        prop_assert!(agrees_with_serde(&text[..at]));

        let padded = format!("{}{text} and more", " ".repeat(1024_usize.saturating_sub(at)));
        let end = parse_prefix(&padded, &Arena::new()).unwrap().1;
        prop_assert_eq!(&padded[end..], " and more");
    }

    #[test]
    fn a_string_is_skipped_to_its_closing_quote_or_to_a_whole_escape(source in string_source(false)) {
        prop_assert_eq!(within_string(format!("{source}\"{:64}", "\"").as_bytes()), source.len());
        let skipped = &source.as_bytes()[..within_string(source.as_bytes())];
        prop_assert!(skipped.len() + 64 >= source.len());
        prop_assert!(skipped.iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 0);
    }

    #[test]
    fn strings_agree_with_serde(source in string_source(true)) {
        let text = format!("\"{source}\"");
        prop_assert!(agrees_with_serde(&text));
    }

    #[test]
    #[cfg(target_arch = "x86_64")]
    fn vector_code_agrees_with_the_portable_code(sound in string_source(false), faulty in string_source(true)) {
        for (vectors, source) in unchecked::Vectors::all().flat_map(|vectors| [(vectors, sound.clone()), (vectors, faulty.clone())]) {
            // A box ends where its text does, so that a memory checker sees any read beyond it.
            let source = source.into_boxed_str();
            let words = || [(); 2].map(|()| vec![[0; 8]; source.len() / 64 + 1]);
            let ([mut strict, mut lenient], mut portable) = (words(), words());
            vectors.mark::<true>(source.as_bytes(), &mut strict);
            vectors.mark::<false>(source.as_bytes(), &mut lenient);
            marks::mark_portable::<true>(source.as_bytes(), &mut portable[0]);
            marks::mark_portable::<false>(source.as_bytes(), &mut portable[1]);
            prop_assert_eq!([strict, lenient], portable);

            let (value, mut portable) = (string::unescape(&sound), Vec::new());
            let mut escaped = vec![0; 2 * value.len()];
            let (read, written) = vectors.escape(value.as_bytes(), &mut escaped);
            write::push_escaped_portable(&mut portable, &value.as_bytes()[..read]);
            prop_assert_eq!(&escaped[..written], portable);

            if parse_lenient(&format!("\"{source}\""), &Arena::new()).is_ok() {
                let [mut ours, mut theirs] = [(); 2].map(|()| vec![0; source.len() + string::SLACK]);
                prop_assert_eq!(vectors.decode(&source, &mut ours), string::decode_portable(&source, &mut theirs));
            }
            prop_assert!(str::from_utf8(vectors.decode(&source, &mut vec![0; source.len() + string::SLACK]).as_bytes()).is_ok());
        }
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn the_unchecked_helpers_agree_with_their_safe_forms(text in "[\"aé🙂]{0,12}", open in 0..6_usize, close in 0..10_usize) {
        let safe = text.get(open..=close).filter(|piece| piece.len() > 1 && piece.starts_with('"') && piece.ends_with('"'));
        prop_assert_eq!(unchecked::enclosed(&text, open, close, [b'"'; 2]), safe);
        if let (Some(window), Some(length @ 0..5)) = (unchecked::Window::<6>::at(&text, open), close.checked_sub(open + 1)) {
            prop_assert_eq!(window.quoted(length), safe.map(|piece| &piece[1..=length]));
            let ends_are_ascii = [open, close].iter().all(|&at| text.as_bytes()[at].is_ascii());
            prop_assert_eq!(window.head(length + 1), text.get(open..close).filter(|_| ends_are_ascii));
        }

        let arena = Arena::new();
        let mut pushed = bumpalo::collections::Vec::with_capacity_in(open, &arena);
        text.chars().for_each(|c| unchecked::push(&mut pushed, [c, c]));
        prop_assert!(pushed.into_iter().eq(text.chars().flat_map(|c| [c, c])));
    }
}
