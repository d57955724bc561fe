use serde_json::json;

use super::{Setting, check};

fn order() -> Setting {
    Setting::with_schema(json!({
        "type": "object",
        "properties": {
            "total": {"type": "integer"}, "name": {"type": ["string", "null"]}, "record": {"type": "integer"},
            "lines": {"type": "array", "items": {"$ref": "#/$defs/Line"}}, "at": {"type": "string", "format": "date-time"},
            "pay": {"oneOf": [{"properties": {"iban": {"type": "string"}}}, {"properties": {"last4": {"type": "string"}}}]},
            "stock": {"type": "object", "additionalProperties": {"type": "integer"}}, "parent": {"$ref": "#"}
        },
        "$defs": {"Line": {"type": "object", "properties": {"quantity": {"type": "integer"}, "kind": {"enum": ["a"]}}}}
    }))
}

#[test]
fn names_are_checked_against_the_schema() {
    order().check(
        r#"{"record": 1, "stock": {"x": 1}, "pay": {"iban": "F"}}"#,
        "self.record == 1 && .record.input.ids[0] == 4 && stock.x == 1 && (has(pay.last4) || has(pay.iban))
         totl > 0 => refused: the schema has no field `totl` [totl] did you mean `total`?
         'é' == name || parent.parent.totl > 0 => refused: the schema has no field `totl` [totl] did you mean `total`?
         lines.filter(l, true).all(l, l.quantiy > 0) => refused: the schema has no field `quantiy` [quantiy] did you mean `quantity`?
         has(pay.zip) => refused: the schema has no field `zip` [zip] it has iban, last4
         lines[0]['Kind'] == 'a' => refused: the schema has no field `Kind` ['Kind'] did you mean `kind`?
         record == 1 => refused: `record` is ambiguous: it is both a field and the log record [record] write `self.record` for the field, or `.record` for the log record
         len(lines) > 0 => refused: unknown function `len` [len] did you mean `size`?
         lines.all(l) => refused: wrong number of arguments for `all` [all] write `list.all(x, condition)`
         round() > 0 => refused: wrong number of arguments for `round` [round] it takes a number, then optionally a number",
    );
}

#[test]
fn types_are_checked_against_the_schema() {
    order().check(
        "{}",
        "total != '820' => refused: cannot compare a number and a string [total != '820'] nothing is converted unless you ask: see `number(x)` and `string(x)`
         total + 1 => refused: `total + 1` is a number, not a boolean [total + 1] compare it with something
         0 < total < 9 => refused: cannot order a boolean and a number [0 < total < 9] write a range as `a < b && b < c`
         lines.sum() > 0 => refused: cannot add up values that are each a map [lines.sum()] pick the numbers with `.map(x, ...)`
         lines.quantity > 0 => refused: `lines` is a list, not a map [lines] go through it with `.map(x, x.quantity)`
         'a' in name => refused: `name` is a string, not a list or a map [name] to search a string, write `text.contains(part)`
         total in ['1'] => refused: cannot look for a number among values that are each a string [total in ['1']] nothing is converted unless you ask: see `number(x)` and `string(x)`
         abs(name) > 0 => refused: `name` is a string, not a number [name] `number(x)` converts a string
         at > '1/2/2026' => refused: this is not a date or a time ['1/2/2026'] write it as '2026-10-21' or '2026-10-21T09:00:00Z'
         lines[-1].quantity > 0 => refused: a position cannot be negative [-1] the last is `x[size(x) - 1]`
         name.matches('(') => refused: this is not a regular expression that rules can run ['('] unclosed group
         at - at < duration('1 month') => refused: `duration('1 month')` meets text that is not a duration such as 1h30m [duration('1 month')]",
    );
}

#[test]
fn slips_of_syntax_are_named() {
    check(
        "{}",
        "total > => refused: the expression ends too soon [>]
         'é' == a and b => refused: unexpected `and` [and] write `&&`
         total = 1 => refused: unexpected `=` [=] equality is written `==`
         package == 1 => refused: unexpected `package` [package] CEL reserves this word: write `self['package']`
         quantité > 0 => refused: unexpected `é` [é] write a name that is not ASCII as `self['prénom']`
         a == True => refused: unknown name `True` [True] write `true`, `false` or `null`",
    );
}

#[test]
fn length_and_depth_are_capped() {
    let deep =
        ["(".repeat(9000) + "a" + &")".repeat(9000), "a + ".repeat(5000) + "a > 0", "[".repeat(70) + &"]".repeat(70)];
    for source in deep {
        assert!(
            Setting::default().outcome(&source, "{}").starts_with("refused: the expression nests more than 64 deep")
        );
    }
    assert!(Setting::default().outcome(&"a".repeat(40_000), "{}").starts_with("refused: the expression is longer"));
    assert_eq!(Setting::default().outcome(&("a + ".repeat(59) + "a == 60"), r#"{"a": 1}"#), "holds");
}
