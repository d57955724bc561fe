use std::path::Path;

use super::*;
use crate::json;

const NOTE: &str = r#"{"type": "object", "required": ["title", "score"],
    "properties": {"title": {"type": "string"}, "score": {"type": "integer"}}}"#;

const PAYMENT: &str = r##"{"oneOf": [{"$ref": "#/$defs/Card"}, {"$ref": "#/$defs/Cash"}], "$defs": {
    "Card": {"type": "object", "required": ["kind", "last4"], "additionalProperties": false,
        "properties": {"kind": {"const": "card"}, "last4": {"type": "string", "pattern": "^\\d{4}$"}}},
    "Cash": {"type": "object", "required": ["kind", "change"], "additionalProperties": false,
        "properties": {"kind": {"const": "cash"}, "change": {"type": ["integer", "null"]}}}}}"##;

fn load(text: &str, tolerate: &[Kind]) -> anyhow::Result<Schemas> {
    Schemas::parse(text, "s.json", Path::new("."), tolerate.iter().copied().collect())
}

fn with_checked<T>(
    schemas: &Schemas,
    text: &str,
    origin: Origin,
    detail: Detail,
    with: impl FnOnce(Checked<'_>) -> T,
) -> T {
    let (arena, answer) = (Arena::new(), Answer { text: Some(text), origin, ..Answer::default() });
    let schema = schemas.select(&answer, detail, &arena).unwrap().unwrap();
    with(schema.check(json::parse(text, &arena).unwrap(), &answer, detail, &arena))
}

fn summary(checked: Checked<'_>) -> String {
    let findings = checked.findings.iter().map(|finding| format!("{} {}", finding.error.name(), finding.field));
    findings.chain(checked.tolerated.iter().map(|kind| format!("({})", kind.name()))).collect::<Vec<_>>().join(", ")
}

#[track_caller]
fn check_with(schema: &str, tolerate: &[Kind], origin: Origin, cases: &[(&str, &str)]) {
    let schemas = load(schema, tolerate).unwrap();
    for detail in [Detail::Count, Detail::Full] {
        for (answer, expected) in cases {
            assert_eq!(with_checked(&schemas, answer, origin, detail, summary), *expected, "{answer}");
        }
    }
}

#[track_caller]
fn check(schema: &str, cases: &[(&str, &str)]) {
    check_with(schema, &[], Origin::Text, cases);
}

#[test]
fn a_pattern_holds_once_the_thread_has_its_own_validator() {
    check(r#"{"pattern": "^a+(-b)*$"}"#, &[(r#""aa-b""#, ""), (r#""a-c""#, "pattern_mismatch $")].repeat(600));
}

#[test]
fn whole_answer_causes_replace_their_symptoms() {
    check(
        NOTE,
        &[
            (NOTE, "schema_echo $"),
            (r#"{"title": {"type": "string"}, "score": {"type": "integer", "value": 4}}"#, "schema_echo $"),
            (&format!(r#"{{"name": "note", "schema": {NOTE}}}"#), "schema_echo $"),
            (r#"{"type": "object", "properties": {"title": "a", "score": 4}}"#, "schema_echo $"),
            (r#"{"properties": {"title": "a", "score": 4}}"#, "wrapper_key $"),
            (r#"{"note": {"title": "a", "score": "4"}}"#, "wrapper_key $"),
            (r#"{"title": "Note", "data": {"title": "a", "score": 4}}"#, "wrapper_key $"),
            (r#"{"name": "rate", "arguments": "{\"title\": \"a\", \"score\": 4}"}"#, "wrapper_key $"),
            (r#"{"title": "a", "details": {"score": 4}}"#, "missing_field $.score"),
            (r#"{"error": {"code": 4}}"#, "missing_field $.title, missing_field $.score"),
            (r#"{"title": {"text": "a"}, "score": 4}"#, "wrong_type $.title"),
            (r#"[{"title": "a", "score": 4}]"#, "wrong_type $"),
            (r#""\"{\\\"title\\\": \\\"a\\\"}\"""#, "double_encoded $"),
        ],
    );
    check(
        r#"{"type": "array", "items": {"type": "integer"}}"#,
        &[
            (r#"{"items": [1, 2]}"#, "wrapper_key $"),
            (r#"{"count": 2, "values": [1, 2]}"#, "wrapper_key $"),
            (r#"{"type": "array", "items": {"type": "integer"}}"#, "schema_echo $"),
            (r#"{"a": 1}"#, "wrong_type $"),
        ],
    );
    check(
        r#"{"required": ["items"], "properties": {"items": {"type": "array"}}}"#,
        &[(r#"{"items": {"items": []}}"#, "wrapper_key $"), (r#"{"items": {"a": 1}}"#, "wrong_type $.items")],
    );
    check(PAYMENT, &[(r#"{"payment": {"kind": "cash", "change": 2}}"#, "wrapper_key $")]);
}

#[test]
fn keys() {
    let schema = r#"{"required": ["id", "unit price"], "additionalProperties": false,
        "properties": {"id": {}, "unit price": {"type": "number"}, "note": {}}}"#;
    check(
        schema,
        &[
            (r#"{"ID": 1, "unit-Price": "x"}"#, "renamed_field $.id, renamed_field $['unit price']"),
            (r#"{"orderId": 1, "price": 2}"#, "renamed_field $.id, renamed_field $['unit price']"),
            (r#"{"id": 1, "unit_pirce": 2, "price": 2}"#, "renamed_field $['unit price'], extra_field $.price"),
            (r#"{"width": 1, "unit price": 2}"#, "missing_field $.id, extra_field $.width"),
            (r#"{"id": 1, "unit price": 2, "Note": ""}"#, "renamed_field $.note"),
            (r#"{"id": 1, "unit price": 2, "footnote": ""}"#, "extra_field $.footnote"),
        ],
    );
    check(NOTE, &[(r#"{"titel": "a", "score": 1, "why": 0}"#, "renamed_field $.title")]);
    check(r#"{"dependentRequired": {"card": ["expiry"]}}"#, &[(r#"{"card": 1}"#, "missing_field $.expiry")]);
    check(
        r#"{"allOf": [{"properties": {"a": {"type": "string"}}}], "unevaluatedProperties": false}"#,
        &[(r#"{"a": 1, "b": 2}"#, "wrong_type $.a, extra_field $.b")],
    );
    check(
        r#"{"propertyNames": {"enum": ["a"]}, "additionalProperties": {"type": "integer"}}"#,
        &[(r#"{"a": "1", "b": "2"}"#, "quoted_scalar $.*, extra_field $.*")],
    );
}

#[test]
fn types_and_values() {
    check(
        r#"{"anyOf": [{"type": "integer", "minimum": 1, "multipleOf": 2}, {"type": "null"}]}"#,
        &[
            (r#""-2""#, "quoted_scalar $"),
            (r#""null""#, "quoted_scalar $"),
            (r#""true""#, "wrong_type $"),
            (r#""2 kg""#, "wrong_type $"),
            ("-1.0", "float_for_integer $"),
            ("2e0", "float_for_integer $"),
            ("2.5", "wrong_type $"),
            ("-1", "out_of_range $"),
            ("3", "not_multiple $"),
            ("null", ""),
        ],
    );
    check(
        r#"{"anyOf": [{"const": "Été"}, {"const": "b"}, {"const": 3}, {"type": "null"}]}"#,
        &[
            (r#""ÉTÉ""#, "enum_case $"),
            (r#""c""#, "not_in_enum $"),
            (r#""3""#, "quoted_scalar $"),
            (r#""null""#, "quoted_scalar $"),
        ],
    );
    check(
        r#"{"type": "string", "minLength": 2, "maxLength": 2, "pattern": "^[^x]*$"}"#,
        &[
            (r#""\ud83d\ude00é""#, ""),
            (r#""\ud83d\ude00""#, "wrong_length $"),
            (r#""xxx""#, "wrong_length $"),
            (r#""xx""#, "pattern_mismatch $"),
            ("null", "null_not_allowed $"),
        ],
    );
    check(r#"{"prefixItems": [{"type": "string"}], "items": false}"#, &[("[1, 2]", "wrong_length $, wrong_type $[*]")]);
    check(
        r#"{"anyOf": [{"const": "all"}, {"type": "integer"}]}"#,
        &[("true", "wrong_type $"), (r#""ALL""#, "enum_case $")],
    );
    check(r#"{"type": "array"}"#, &[(r#""[ {\"a\": 1 ]""#, "double_encoded $"), (r#""[see above]""#, "wrong_type $")]);
    check(r#"{"pattern": "^x"}"#, &[(r#""null""#, "pattern_mismatch $")]);
    check(
        r#"{"contains": {"const": 1}, "items": {"type": "integer"}}"#,
        &[("[true]", "other_constraint $, wrong_type $[*]")],
    );
    check(r#"{"not": {"const": 1}}"#, &[("1", "other_constraint $")]);
    check(r#"{"if": {"required": ["a"]}, "then": {"required": ["b"]}}"#, &[(r#"{"a": 1}"#, "missing_field $.b")]);
    check(r#"{"pattern": "^[\\w-.]{,3}\\Z"}"#, &[(r#""a-.""#, ""), (r#""a-.b""#, "pattern_mismatch $")]);
    check(r#"{"format": "duration"}"#, &[(r#""-P1Y35DT1.5S""#, ""), (r#""PT""#, "bad_format $")]);
    check(
        r#"{"anyOf": [{"type": "string", "format": "date"}, {"type": "string", "format": "date-time"}]}"#,
        &[(r#""2025-03-09T14:30:00""#, "missing_timezone $"), (r#""2025-03-09 14:30""#, "bad_format $")],
    );
}

#[test]
fn unions_report_inside_the_selected_branch() {
    check(
        PAYMENT,
        &[
            (r#"{"kind": "cash", "change": "2"}"#, "quoted_scalar $.change"),
            (r#"{"kind": "cash", "last4": "1234"}"#, "missing_field $.change, extra_field $.last4"),
            (r#"{"kind": "Card", "last4": "1"}"#, "unknown_variant $.kind"),
            (r#"{"last4": "1234"}"#, "unknown_variant $.kind"),
            ("4", "wrong_type $"),
        ],
    );
    let untagged = r#"{"anyOf": [
        {"type": "object", "required": ["radius"], "properties": {"radius": {"type": "number"}}},
        {"type": "object", "required": ["width", "height"], "properties": {"width": {"type": "number"}, "height": {}}},
        {"type": "array", "items": {"type": "string"}}, {"type": "array", "items": {"type": "boolean"}}]}"#;
    check(
        untagged,
        &[
            (r#"{"width": "2"}"#, "quoted_scalar $.width, missing_field $.height"),
            (r#"[true, false, "true"]"#, "quoted_scalar $[*]"),
        ],
    );
    check(r#"{"oneOf": [{"type": "integer"}, {"minimum": 0}]}"#, &[("1", "other_constraint $")]);
}

#[test]
fn numbers_keep_their_exact_value() {
    check(
        r#"{"exclusiveMinimum": 0, "maximum": 1e400}"#,
        &[("1e-400", ""), ("10e399", ""), ("1.00000000000000000001e400", "out_of_range $"), ("-0.0", "out_of_range $")],
    );
    check(
        r#"{"minimum": 0.30000000000000000001, "exclusiveMaximum": 9223372036854775807}"#,
        &[
            ("0.3", "out_of_range $"),
            ("0", "out_of_range $"),
            ("9223372036854775806", ""),
            ("9223372036854775807", "out_of_range $"),
        ],
    );
    check(
        r#"{"enum": [18446744073709551617, {"a": [0.1]}]}"#,
        &[
            ("18446744073709551617", ""),
            ("18446744073709551616", "not_in_enum $"),
            (r#"{"a": [1e-1]}"#, ""),
            (r#"{"a": [0.10000000000000000001]}"#, "not_in_enum $"),
        ],
    );
    check(
        r#"{"uniqueItems": true}"#,
        &[
            ("[9007199254740992.0, 9007199254740993.0, -1, 1, [], {}, null, false, 0, \"\"]", ""),
            (r#"[{"a": 1, "b": "\u0061"}, {"b": "a", "a": 1.0}]"#, "duplicate_items $"),
        ],
    );
}

/// As Pydantic 2.13 exports `Decimal` with `gt=0, max_digits=5, decimal_places=2`, and with `max_digits=3`.
#[test]
fn the_limits_of_a_decimal_hold_however_it_is_spelt() {
    let money = r#"{"anyOf": [{"exclusiveMinimum": 0.0, "type": "number"}, {"type": "string",
        "pattern": "^(?!^[-+.]*$)[+-]?0*(?:\\d{0,3}|(?=[\\d.]{1,6}0*$)\\d{0,3}\\.\\d{0,2}0*$)"}, {"type": "null"}]}"#;
    for (number, expected) in
        [("999.990", ""), ("0", "out_of_range $"), ("1000", "out_of_range $"), ("1.005", "not_multiple $")]
    {
        check(money, &[(number, expected), (&format!("\"{number}\""), expected)]);
    }
    check(money, &[(r#""12 EUR""#, "pattern_mismatch $"), ("null", "")]);
    let short = r#"{"anyOf": [{"type": "number"},
        {"type": "string", "pattern": "^(?!^[-+.]*$)[+-]?0*(?:\\d{0,3}|(?=[\\d.]{1,4}0*$)\\d*\\.\\d*0*$)"}]}"#;
    check(short, &[("0.001", ""), ("12.30", ""), ("0.0001", "out_of_range $"), (r#""1000""#, "out_of_range $")]);
}

#[test]
fn tolerated_faults_are_counted_and_hide_no_other() {
    let schema = r#"{"properties": {"n": {"type": "integer", "maximum": 5}, "at": {"format": "date-time"}}}"#;
    check_with(
        schema,
        &[Kind::FloatForInteger, Kind::MissingTimezone],
        Origin::Text,
        &[
            (r#"{"n": 2}"#, ""),
            (r#"{"n": 2.0}"#, "(float_for_integer)"),
            (r#"{"n": 2.5}"#, "wrong_type $.n"),
            (r#"{"n": 6.0}"#, "out_of_range $.n, (float_for_integer)"),
            (r#"{"n": 2.0, "at": "2025-03-09T14:30:00"}"#, "(float_for_integer), (missing_timezone)"),
            (r#"{"at": "2025-02-30T14:30:00"}"#, "bad_format $.at"),
        ],
    );
    check_with(
        schema,
        &[Kind::FloatForInteger],
        Origin::Inline,
        &[(r#"{"n": 2.0}"#, ""), (r#"{"n": 2.5}"#, "wrong_type $.n")],
    );
}

#[test]
fn the_rest_of_the_schema_sees_the_value_that_was_meant() {
    let all = [Kind::QuotedScalar, Kind::EnumCase, Kind::ExtraField];
    let schema = r#"{"additionalProperties": false, "properties": {"n": {"type": ["integer", "null"], "maximum": 9},
        "x": {"type": "number"}, "ok": {"type": "boolean"}, "tags": {"uniqueItems": true, "items": {"enum": ["Été", "b"]}}}}"#;
    check_with(
        schema,
        &all,
        Origin::Text,
        &[
            (r#"{"n": " +07 ", "x": "1_0.", "ok": "True"}"#, "(quoted_scalar)"),
            (r#"{"n": "10"}"#, "out_of_range $.n, (quoted_scalar)"),
            (r#"{"n": "2.0"}"#, "float_for_integer $.n, (quoted_scalar)"),
            (r#"{"n": "null", "x": "1,5", "ok": "1"}"#, "wrong_type $.n, wrong_type $.x, wrong_type $.ok"),
            (r#"{"n": "1e0"}"#, "wrong_type $.n"),
            (r#"{"tags": ["ÉTÉ"], "Ok": 1}"#, "(extra_field), (enum_case)"),
            (r#"{"tags": ["b", "B"]}"#, "duplicate_items $.tags, (enum_case)"),
        ],
    );
    check_with(schema, &all[1..], Origin::Text, &[(r#"{"n": "1", "why": 0}"#, "quoted_scalar $.n, (extra_field)")]);
    let answer = r#"{"kind": "CASH", "last4": "1", "change": "2"}"#;
    let read = with_checked(&load(PAYMENT, &all).unwrap(), answer, Origin::Text, Detail::Full, |checked| {
        (checked.root.to_string(), checked.findings.len())
    });
    assert_eq!(read, (r#"{"kind":"cash","change":2}"#.to_owned(), 0));
    let alike = r#"{"anyOf": [{"properties": {"a": {"type": "integer"}, "b": {"required": ["x"]}}},
        {"properties": {"a": {"type": "boolean"}, "b": {"required": ["y"], "properties": {"y": {"type": "integer"}}}}}]}"#;
    check_with(
        alike,
        &all,
        Origin::Text,
        &[(r#"{"a": "true"}"#, "(quoted_scalar)"), (r#"{"b": {"y": "1"}}"#, "(quoted_scalar)")],
    );
    check_with(PAYMENT, &all, Origin::Text, &[(r#"{"kind": "cash", "chnage": 2}"#, "renamed_field $.change")]);
}

#[test]
fn a_null_in_a_column_may_be_an_absent_key() {
    check_with(
        PAYMENT,
        &[],
        Origin::Columns,
        &[
            (r#"{"kind": "cash", "last4":null,"change":null}"#, ""),
            (r#"{"kind": "card", "last4": "1234", "change":null}"#, ""),
            (r#"{"kind": "card", "last4":null,"change":null}"#, "missing_field $.last4"),
        ],
    );
    let schemas = load(r#"{"items": {"properties": {"a": {"type": "string"}, "b": {"type": "null"}}}}"#, &[]).unwrap();
    let read = with_checked(&schemas, r#"[{"a":null,"b":null}]"#, Origin::Columns, Detail::Count, |checked| {
        checked.root.to_string()
    });
    assert_eq!(read, r#"[{"b":null}]"#);
}

#[test]
fn a_verdict_that_rests_on_the_reading_of_a_null_says_so() {
    let schema = r#"{"required": ["note"], "additionalProperties": false, "properties": {"note": {"type": ["string", "null"]},
        "tag": {"type": "string"}, "either": {"type": ["string", "null"]}, "parts": {"items": {"required": ["n"]}}}}"#;
    let schemas = load(schema, &[]).unwrap();
    for (answer, findings, is_ambiguous) in [
        (r#"{"note":null}"#, "", true),
        (r#"{"note":"a","tag":null}"#, "", true),
        (r#"{"note":"a","parts":[{"n":1},{"n":null}]}"#, "", true),
        (r#"{"note":"a","either":null,"invented":null}"#, "", false),
        (r#"{"either":null}"#, "missing_field $.note", false),
    ] {
        let seen = with_checked(&schemas, answer, Origin::Columns, Detail::Count, |checked| {
            (checked.ambiguous_null, summary(checked))
        });
        assert_eq!(seen, (is_ambiguous, findings.to_owned()), "{answer}");
        assert!(!with_checked(&schemas, answer, Origin::Inline, Detail::Count, |checked| checked.ambiguous_null));
    }
}

#[test]
fn findings_say_what_and_where() {
    let schema = r#"{"additionalProperties": false, "properties": {
        "stock": {"additionalProperties": {"items": {"type": ["integer", "null"]}}}, "mood": {"enum": ["up", "down"]}}}"#;
    let text = r#"{"stock": {"secret": [1, "2"]}, "mood": "secret", "a secret": 1}"#;
    let described = |detail| {
        with_checked(&load(schema, &[]).unwrap(), text, Origin::Text, detail, |checked| {
            let line = |f: &Finding<'_>| {
                format!(
                    "{} {:?} {} <{}> {}",
                    f.field,
                    f.anonymous_field,
                    f.path,
                    &text[f.span.clone().unwrap()],
                    f.message
                )
            };
            checked.findings.iter().map(line).collect::<Vec<_>>()
        })
    };
    assert_eq!(
        described(Detail::Full),
        [
            r#"$.stock.*[*] None $.stock.secret[1] <"2"> expected an integer or null, found the string "2""#,
            r#"$.mood None $.mood <"secret"> expected "up" or "down", found "secret""#,
            r#"$['a secret'] Some("$.*") $['a secret'] <"a secret"> expected only the keys that the schema allows, found "a secret""#,
        ]
    );
    assert_eq!(
        described(Detail::NoText),
        [
            r#"$.stock.*[*] None $.stock.*[1] <"2"> expected an integer or null, found a string"#,
            r#"$.mood None $.mood <"secret"> expected "up" or "down", found another string"#,
            r#"$.* None $.* <"a secret"> expected only the keys that the schema allows, found another key"#,
        ]
    );
}

#[test]
fn a_finding_about_a_value_names_it() {
    let long = "é".repeat(70);
    for (schema, answer, value) in [
        (r#"{"enum": ["a"]}"#, r#""Fehl\u0065r""#, Some("Fehler")),
        (r#"{"enum": ["a"]}"#, &format!("\"{long}\""), Some(&format!("{}…", &long[..120]))),
        (r#"{"enum": ["a"]}"#, "[1]", None),
        (r#"{"maximum": 1}"#, "1.50", Some("1.50")),
        (PAYMENT, r#"{"kind": "cheque"}"#, Some("cheque")),
        (NOTE, r#"{"Title": "a", "score": 1}"#, Some("Title")),
        (NOTE, r#"{"score": 1}"#, None),
    ] {
        for (detail, value) in [(Detail::Count, value), (Detail::NoText, None)] {
            with_checked(&load(schema, &[]).unwrap(), answer, Origin::Text, detail, |checked| {
                assert_eq!(checked.findings[0].value, value, "{answer}");
            });
        }
    }
}

#[test]
fn every_wrapper_and_dialect_gives_the_same_verdicts() {
    let gemini = r#"{"type": "OBJECT", "required": ["title", "score"], "any_of": null, "property_ordering": ["title"],
        "min_properties": "1", "properties": {"title": {"type": "STRING"}, "score": {"type_": "INTEGER"}}}"#;
    let as_string = Value::from(NOTE).to_string();
    for (wrapper, schema) in [
        (r#"{"type": "function", "function": {"name": "f", "parameters": @}}"#, NOTE),
        (r#"{"name": "f", "description": "d", "parameters": @}"#, gemini),
        (r#"{"name": "f", "parameters_json_schema": @, "parameters": null}"#, NOTE),
        (r#"{"type": "json_schema", "json_schema": {"name": "f", "strict": true, "schema": @}}"#, NOTE),
        (r#"{"model": "m", "text": {"format": {"type": "json_schema", "name": "f", "schema": @}}}"#, NOTE),
        (r#"{"name": "f", "input_schema": @}"#, NOTE),
        (r#"{"output_config": {"format": {"type": "json_schema", "schema": @}}}"#, NOTE),
        (r#"{"generation_config": {"response_schema": @}}"#, gemini),
        (r#"{"generationConfig": {"responseFormat": [{"text": {"jsonSchema": @}}]}}"#, NOTE),
        (r#"{"toolSpec": {"name": "f", "inputSchema": {"json": @}}}"#, NOTE),
        (r#"{"outputConfig": {"textFormat": {"structure": {"jsonSchema": {"name": "f", "schema": @}}}}}"#, &as_string),
        (r#"{"model": "m", "format": @}"#, NOTE),
    ] {
        let cases = [
            (r#"{"title": "a", "score": 1}"#, ""),
            (r#"{"score": "1"}"#, "quoted_scalar $.score, missing_field $.title"),
        ];
        check(&wrapper.replace('@', schema), &cases);
    }
    check(
        r#"{"required": ["a"], "properties": {"a": [], "b": {"required": true, "properties": []}, "c": {"required": false}}}"#,
        &[("{}", "missing_field $.a, missing_field $.b"), (r#"{"a": 1, "b": {}}"#, "")],
    );
    check(r#"{"type": "string", "enum": ["a"], "nullable": true}"#, &[("null", ""), (r#""b""#, "not_in_enum $")]);
    check(r#"{"type": "number", "minimum": 0, "exclusiveMinimum": true}"#, &[("0", "out_of_range $")]);
    check(r#"{"items": [{"type": "string"}], "additionalItems": false}"#, &[(r#"["a", 1]"#, "wrong_length $")]);
}

#[test]
fn a_list_of_tools_is_matched_by_name() {
    for list in [
        r#"[{"type": "function", "function": {"name": "a", "parameters": @}}, {"type": "web_search"}, {"name": "b"}]"#,
        r#"{"tools": [{"function_declarations": [{"name": "a", "parameters": @}, {"name": "b"}]}]}"#,
        r#"{"id": 1, "result": {"tools": [{"name": "a", "inputSchema": @}, {"name": "b", "inputSchema": []}]}}"#,
        r#"{"toolConfig": {"tools": [{"toolSpec": {"name": "a", "inputSchema": {"json": @}}}, {"name": "b"}]}}"#,
    ] {
        let (schemas, arena) = (load(&list.replace('@', NOTE), &[]).unwrap(), Arena::new());
        let select = |tool| {
            let selected = schemas.select(&Answer { tool, ..Answer::default() }, Detail::Full, &arena);
            selected.map(|schema| schema?.name.as_deref()).map_err(|finding| (finding.error.name(), finding.message))
        };
        assert_eq!(select(Some("b")), Ok(Some("b")));
        assert_eq!(select(Some("c")), Err(("unknown_tool", "expected a call of a or b, found a call of \"c\"")));
        assert_eq!(select(None), Err(("no_tool_call", "expected a call of a or b, found no tool call")));
    }
}

#[test]
fn a_bad_schema_is_refused_with_its_place_and_mend() {
    for (schema, expected) in [
        ("{\n\"type\": \"object\",\n}", "s.json:3:1: JSON allows no comma"),
        ("{'type': 'object'}", "s.json:1:2: this is Python's notation"),
        (
            "{\"properties\": {\"a\": {\n\"type\": \"int\"}}}",
            "s.json:2:9: \"int\" is not a type of JSON Schema: did you mean \"integer\"?",
        ),
        ("{\"properties\": {\"a\": {\n\"pattern\": \"(\"}}}", "s.json:2:12: `(` is not a regular expression"),
        ("{\"properties\": {\"a\": {\"required\": \"yes\"}}}", "`required` must be a list"),
        ("{\"type\": \"object\", \"requried\": []}", "did you mean `required`?"),
        (r#"{"type": "object", "total": {"type": "number"}}"#, "put it inside `properties`"),
        (
            "{\"items\":\n{\"$ref\": \"#/$defs/A\"}}",
            "s.json:2:10: `$ref` points to `#/$defs/A`, where there is nothing",
        ),
        ("{\"$ref\": \"https://example.invalid/a.json\"}", "tamis does not fetch https://example.invalid/a.json"),
        ("{\"$ref\": \"#/$defs/A\", \"$defs\": {\"A\": {\"allOf\": [{\"$ref\": \"#\"}]}}}", "leads in a circle"),
        ("{\"title\": \"Kettle\", \"score\": 4}", "this is not a JSON Schema"),
        ("[{\"name\": \"Ada\", \"age\": 36}]", "neither a JSON Schema nor a list of named tools"),
        ("{\"type\": \"json_object\"}", "holds no schema"),
        ("[{\"name\": \"a\"}, {\"name\": \"a\"}]", "two tools are named `a`"),
    ] {
        let error = load(schema, &[]).err().unwrap_or_else(|| panic!("{schema} was loaded")).to_string();
        assert!(error.contains(expected), "{schema}: {error}");
    }
}

#[test]
fn the_fingerprint_follows_meaning_and_not_wording() {
    let fingerprint = |schema| load(schema, &[]).unwrap().fingerprint();
    let plain = fingerprint(r#"{"type": "integer", "maximum": 18446744073709551616}"#);
    assert_eq!(plain, fingerprint(r#"{"maximum": 18446744073709551616, "title": "N", "type": "integer"}"#));
    assert_ne!(plain, fingerprint(r#"{"type": "integer", "maximum": 18446744073709551617}"#));
}

#[test]
fn large_and_deep_answers_are_diagnosed() {
    let keys: Vec<_> = (0..100_000).map(|index| format!("\"k{index}\": 0")).collect();
    let closed = load(r#"{"required": ["name"], "additionalProperties": false}"#, &[]).unwrap();
    let count = with_checked(&closed, &format!("{{{}}}", keys.join(",")), Origin::Text, Detail::Count, |checked| {
        checked.findings.len()
    });
    assert_eq!(count, 100_001);
    let strings = load(r#"{"items": {"type": "string"}}"#, &[]).unwrap();
    let zeros = format!("[{}0]", "0,".repeat(300_000));
    assert_eq!(with_checked(&strings, &zeros, Origin::Text, Detail::Count, |checked| checked.findings.len()), 200_000);

    let numbers: Vec<_> = (0..100_000).map(|index| index.to_string()).collect();
    check(r#"{"uniqueItems": true}"#, &[(&format!("[{}, 5.0]", numbers.join(",")), "duplicate_items $")]);

    let recursive = r##"{"anyOf": [{"type": "array", "items": {"$ref": "#"}}, {"type": "array", "items": {"$ref": "#"}, "minItems": 1}]}"##;
    check(
        recursive,
        &[(&format!("{}1{}", "[".repeat(120), "]".repeat(120)), &format!("wrong_type ${}", "[*]".repeat(120)))],
    );

    check(r#"{"pattern": "^(?=a)(a+)+\\1$"}"#, &[(&format!("\"{}!\"", "a".repeat(60)), "pattern_mismatch $")]);
}

/// Our keywords and rewrites against the crate on its own, for every pair of fragments in every frame.
#[test]
fn rewriting_a_schema_changes_no_verdict() {
    let fragments = [
        r#""type": "integer""#,
        r#""type": ["integer", "string"]"#,
        r#""type": "string""#,
        r#""enum": ["a", "b"]"#,
        r#""enum": [1, "a", null]"#,
        r#""const": "a""#,
        r#""exclusiveMinimum": 1.5"#,
        r#""multipleOf": 0.5"#,
        r#""not": {"type": "null"}"#,
    ];
    let frames = [
        r#"{"anyOf": [@, {"type": "null"}]}"#,
        r##"{"items": {"anyOf": [{"type": "null"}, {"$ref": "#/$defs/A"}]}, "$defs": {"A": @}}"##,
    ];
    let scalars = ["null", "1", "1.0", "2", "2.25", "-3", "true", "\"a\"", "\"c\""];
    let answers: Vec<_> = scalars.iter().flat_map(|scalar| [scalar.to_string(), format!("[{scalar}]")]).collect();
    for (index, first) in fragments.iter().enumerate() {
        for second in fragments[..index].iter().filter(|second| second[..6] != first[..6]) {
            for text in frames.map(|frame| frame.replace('@', &format!("{{{first}, {second}}}"))) {
                let plain = jsonschema::validator_for(&serde_json::from_str(&text).unwrap()).unwrap();
                let ours = load(&text, &[]).unwrap();
                for answer in &answers {
                    let accepted = with_checked(&ours, answer, Origin::Inline, Detail::Count, |checked| {
                        checked.findings.is_empty()
                    });
                    assert_eq!(accepted, plain.is_valid(&serde_json::from_str(answer).unwrap()), "{text} on {answer}");
                }
            }
        }
    }
}
