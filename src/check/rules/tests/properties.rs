use num_bigint::BigInt;
use proptest::prelude::*;
use proptest::sample::select;

use super::super::functions::FUNCTIONS;
use super::{Detail, Setting};

const ANSWER: &str = r#"{"i": -9223372036854775808, "n": 3, "z": 0, "f": -0.1, "h": 1e400, "t": 1e-50, "s": "é ,x", "e": "",
    "d": "9999-12-31T23:59:60-23:59", "u": "-2562047788015215h", "b": true, "o": null, "m": {"s": {"s": []}},
    "l": [1, "a", null, [2.5], {"s": 1}], "k": [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 1e-99, 18]}"#;

fn words(list: &'static str) -> impl Strategy<Value = &'static str> {
    select(list.split(' ').collect::<Vec<_>>())
}

fn expression() -> impl Strategy<Value = String> {
    let leaf =
        words("i n z f h t s e d u b o m l k x self record 1 -0.5 'é' null timestamp(d) timestamp(i) duration(u)");
    leaf.prop_map(String::from).prop_recursive(3, 12, 3, |inner| {
        let pair = || (inner.clone(), inner.clone());
        let call = (0..FUNCTIONS.len(), pair(), inner.clone(), any::<bool>()).prop_map(|(at, (a, b), c, all)| {
            let function = &FUNCTIONS[at];
            let count = if all { function.parameters.len() } else { function.required };
            format!("{}({})", function.name, [a, b, c][..count].join(", "))
        });
        prop_oneof![
            3 => call,
            3 => (pair(), words("+ - * / % == != < >= in && ||")).prop_map(|((a, b), op)| format!("({a} {op} {b})")),
            1 => (pair(), words("all exists exists_one map filter")).prop_map(|((a, b), name)| format!("{a}.{name}(x, {b})")),
            1 => (inner.clone(), words("sum min max unique has - !")).prop_map(|(a, name)| format!("{name}({a})")),
            1 => (pair(), words("A[B] [A,B] {A:B} (b?A:B) A.s")).prop_map(|((a, b), form)| {
                form.chars().map(|c| match c { 'A' => a.clone(), 'B' => b.clone(), _ => c.to_string() }).collect()
            }),
        ]
    })
}

proptest! {
    #![proptest_config(crate::testing::seeded(300))]

    #[test]
    fn no_expression_panics_and_wording_changes_no_verdict(a in expression(), b in expression()) {
        Setting::default().outcome(&format!("{a} == {b}"), ANSWER);
    }

    /// `worded` slices the source with each error's span.
    #[test]
    fn no_source_panics(tokens in prop::collection::vec(words("( ) [ ] { } . , : ? - ! ' \" é 😀 \n // \\ s 1 .5e 0x b'a' in == f( r"), 0..9)) {
        Setting::default().worded(&tokens.concat(), ANSWER, Detail::Full);
    }

    #[test]
    fn arithmetic_agrees_with_big_integers(a: i128, b: i128, shifts: (u8, u8), places in (26..60_u32, 26..60_u32)) {
        let (a, b, (p, q)) = (a >> (shifts.0 % 128), b >> (shifts.1 % 128), places);
        let (left, right) = (a * BigInt::from(10).pow(q), b * BigInt::from(10).pow(p));
        let (sum, product, both) = (&left + &right, BigInt::from(a) * b, p + q);
        let answer = format!(
            r#"{{"a": {a}e-{p}, "b": {b}e-{q}, "sum": {sum}e-{both}, "product": {product}e-{both}, "less": {}}}"#,
            left < right
        );
        let source = "a + b == sum && sum - b == a && a * b == product && (b == 0 || product / b == a) && (a < b) == less";
        prop_assert_eq!(Setting::default().worded(source, &answer, Detail::Full), "holds");
    }
}
