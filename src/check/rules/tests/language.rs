use serde_json::json;

use super::{Condition, Detail, Setting, check};

const ORDER: &str = r#"{"lines": [{"sku": "A", "qty": 3, "price": 19.99}, {"sku": "B", "qty": 1, "price": 0.03}],
    "total": 60, "note": null, "unit price": 2, "stock": {"A": 5, "B": 0}}"#;

#[test]
fn arithmetic_is_exact() {
    check(
        r#"{"a": 0.1, "b": 0.2, "n": 7, "e": 1.5e3, "half": 2.345, "wide": 1099511627776, "f": 0.30000000000000004}"#,
        "a + b == 0.3 && 3 * 19.99 == 59.97 && n / 2 == 3.5 && e == 1500 && -a == -0.1 && .5 == 0.50
         n / 3 * 3 == n && n / 3 + n / 6 == 3.5 && n / -2 == -3.5 && n % 4 == 3 && -n % 4 == -3 && 5.5 % b == a
         n / 3 == 2.3333333333333333333333333333 => fails: 2.3333333333333333333333333333… != 2.3333333333333333333333333333
         a + b == f => fails: 0.3 != 0.30000000000000004
         f * f * f * f / f / f / f == f && f * f * f > 0.027 && f * f * f < 0.02700000000000002
         wide * wide > wide && 9223372036854775807 + n - n == 9223372036854775807 && 0x10 == 16u
         round(half, 2) == 2.35 && round(-half, 2) == -2.35 && round(half) == 2 && round(e, -3) == 2000
         round(n / 3, 2) == 2.33 && floor(-half) == -3 && ceil(half, 1) == 2.4 && int(-half) == -2 && abs(-a) == a
         number(' 1.50 ') == 1.5 && string(n / 2) == '3.5' && string(e) == '1500' && int('42') == 42
         n / (a - 0.1) > 0 => undecided: `n / (a - 0.1)` divides by zero
         wide * wide * wide > 0 => undecided: `wide * wide * wide` needs more than 28 digits before the point
         record.score > 0 => undecided: `record.score` meets text that is not a number",
    );
}

#[test]
fn numbers_of_any_size_compare() {
    let long = "7".repeat(5000);
    check(
        &format!(
            r#"{{"tiny": 3e-40, "huge": 6.02e33, "vast": 1e999999999999, "dust": -1e-999999999999, "long": {long},
                "longer": {long}.1, "one": 1.{}, "near": 1.00000000000000000000000000000000000000001}}"#,
            "0".repeat(60)
        ),
        "tiny > 0 && tiny < 1e-39 && huge > 1000000 && huge == 602e31 && vast > huge && -vast < -huge && abs(dust) > 0
         dust < 0 && dust > -tiny && dust > -1 / 3 && long < longer && long < vast && long > 1 && one == 1
         near > 1 && 1 + tiny > 1 && 1 + tiny - 1 == tiny && near - 1 == 1e-41 && round(near, 2) == 1
         [vast, long, longer, tiny, near, one].unique() && [huge, vast, dust].max() == vast
         huge - huge == 0 => undecided: `huge - huge` needs more than 28 digits before the point
         1 + dust < 1 => undecided: `1 + dust` needs too many digits after the point to be exact",
    );
}

#[test]
fn macros_and_aggregates() {
    check(
        ORDER,
        "total == lines.map(l, l.qty * l.price).sum() && sum(lines.map(l, l.qty > 1, l.qty)) == 3
         lines.filter(l, l.qty > 1).map(l, l.sku) == ['A'] && size(lines.filter(l, l.qty > 9)) == 0
         lines.filter(l, l.qty > 9).map(l, l.qty).sum() == 0 && lines.filter(l, l.qty > 0).filter(l, l.qty < 2)[0].sku == 'B'
         lines.exists_one(l, l.qty == 1) && !lines.exists_one(l, l.qty > 0) && lines.exists(l, l.sku == 'B')
         lines.map(l, l.price).min() == 0.03 && max(1, total, 3) == 60 && lines.map(l, l.sku).max() == 'B'
         lines.all(i, l, i == 0 || lines[i - 1].sku < l.sku) && stock.all(k, k in ['A', 'B']) && stock.exists(k, v, v == 0)
         lines.all(a, lines.exists(b, b.sku != a.sku)) && lines.all(l, l.qty <= lines.map(l, l.qty).sum())
         lines.unique() && ![1, 1.0].unique() && ![{'a': 1, 'b': 2}, {'b': 2, 'a': 1}].unique() && [1, '1', null].unique()
         self['unit price'] == 2 && stock == {'B': 0, 'A': 5} && {1: 'x'}[1.0] == 'x' && [1] + [2] == [1, 2] && !(1 in stock)
         has(self.note) && !has(self.end) && !has(note.x) && !has(self.a.b) && has(stock['A']) && 9 in record.input.ids
         type(total) == number && type(note) == null_type && type(lines) == list && (total > 1 ? 'a' : 'b') == 'a'
         lines.filter(l, l.qty > 9).map(l, l.qty).max() > 0 => undecided: `lines.filter(l, l.qty > 9).map(l, l.qty).max()` has no element to choose from
         lines[2].qty > 0 => undecided: `lines[2]` is absent",
    );
}

#[test]
fn only_what_settles_the_outcome_forgives_a_problem() {
    check(
        ORDER,
        "end > 1 || total == 60
         !(end > 1 && total == 0)
         [null, 2].exists(x, x > 1)
         end > 1 || total == 0 => undecided: `end` is absent
         !(note > 1) => undecided: `note` is null
         lines.all(l, l.size > 0) => undecided: at lines[0]: `l.size` is absent
         [null, 0].all(x, x > 1) => fails: at [null, 0][1]: 0 <= 1
         total < lines[0].sku => undecided: `total < lines[0].sku` cannot work with a number and a string
         note.all(x, x > 0) => undecided: `note` is null
         total => undecided: `total` cannot work with a number",
    );
}

#[test]
fn strings() {
    check(
        r#"{"word": "r\u00e8gle", "text": " one  two\nthree ", "code": "12a4"}"#,
        r"size(word) == 5 && word.upper() == 'RÈGLE' && 'È'.lower() == 'è' && word.upperAscii() == 'RèGLE'
          word.charAt(1) == 'è' && word.substring(2) == 'gle' && word.substring(1, 3) == 'èg' && word.indexOf('g') == 2
          word.startsWith('rè') && word.endsWith('le') && word.lastIndexOf('z') == -1 && word + '!' == 'règle!'
          words(text).join('-') == 'one-two-three' && text.trim().split(' ', 2)[1] == ' two\nthree'
          word.split('') == ['r', 'è', 'g', 'l', 'e'] && code.replace('a', '3').matches(r'^\d{4}$') && code.matches(code)
          normalize(record.input.text).contains(normalize('le  reglement')) && normalize('STRASSE') == normalize('Straße')
          normalize('कि') != normalize('का') && normalize(' É\u00a0a ') == 'e a'
          word.substring(6) == '' => undecided: `word.substring(6)` is out of range",
    );
}

#[test]
fn dates_and_times() {
    check(
        r#"{"a": "2026-12-25", "b": "2027-01-09", "at": "2026-10-01T01:00:00.5+05:00"}"#,
        "isDate(a) && !isDate('2026-02-30') && !isDate('20260210') && !isDate(at) && date('9999-12-31') > date(b)
         date(at) == date('2026-10-01') && date(timestamp(at)) == '2026-09-30' && date(a) + duration('15d') == date(b)
         timestamp(at).getHours() == 20 && timestamp(at).getHours('+05:00') == 1 && date(a).getDayOfWeek() == 5
         (date(b) - date(a)).getHours() == 360 && string(duration('1m1.5s')) == '61.5s' && timestamp(0) == '1970-01-01'
         [duration('1h'), duration('30m')].sum() == duration('PT90M')
         date(b) - date(a) <= duration('336h') => fails: 360h > 336h",
    );
}

#[test]
fn date_time_strings_compare_as_instants() {
    let time = json!({"anyOf": [{"type": "string", "format": "date-time"}, {"type": "null"}]});
    let schema = json!({"properties": {"a": time, "b": time, "same": time, "all": {"type": "array", "items": time}}});
    Setting::with_schema(schema).check(
        r#"{"a": "2026-10-01T10:00:00+05:00", "b": "2026-10-01T06:00:00Z", "same": "2026-10-01T05:00:00.000Z",
            "all": ["2026-10-01T10:00:00+05:00", "2026-10-01T06:00:00Z", "2026-10-01T05:00:00Z"]}"#,
        "a < b && a == same && b - a == duration('1h') && a >= '2026-10-01' && a.startsWith('2026') && a != ''
         all.max() == b && !all.unique() && same in all && all[0] < all[1] && all.all(t, t <= b)
         '2026-10-01T07:00:00+01:00' in all",
    );
}

#[test]
fn a_decimal_in_a_string_is_a_number() {
    let decimal = json!({"anyOf": [{"type": "number"}, {"type": "string"}, {"type": "null"}]});
    let serialized = json!({"type": "string", "pattern": r"^(?!^[-+.]*$)[+-]?0*\d*\.?\d*$"});
    let schema = json!({"properties": {"a": decimal, "b": decimal, "n": decimal, "word": decimal, "s": serialized,
        "all": {"type": "array", "items": decimal}, "pair": {"prefixItems": [decimal, {"type": "string"}]}}});
    Setting::with_schema(schema).check(
        r#"{"a": "100.00", "b": "20.0", "n": 20, "word": "none", "s": "+3.", "all": ["9.5", 20, "100", "20.00"], "pair": ["9", "9"]}"#,
        "b < a && b == n && n == b && a + b == 120 && a - n == 80 && -a < 0 && abs(a) == 100 && round(b) == 20 && s * 2 == 6
         a == 100 && a > '99' && a == '100.00' && a != '100' && a + ' EUR' == '100.00 EUR' && size(a) == 6 && a.endsWith('.00')
         all.sum() == 149.5 && all.max() == a && all.min() == 9.5 && !all.unique() && max(a, b) == 100 && all[0] < all[3]
         9.5 in all && a in all && b in [20] && all == [9.5, 20, 100, 20] && all != null && type(a) == string && word != 0
         pair[0] + pair[0] == 18 && pair[1] + pair[1] == '99'
         a <= b => fails: 100.00 > 20.0
         word < a => undecided: `word < a` meets text that is not a number",
    );
}

#[test]
fn an_absent_field_has_the_default_of_its_own_branch() {
    let line =
        |kind, tax| json!({"properties": {"kind": {"const": kind}, "tax": {"default": tax}}, "required": ["kind"]});
    let schema = json!({"properties": {
        "note": {"default": null}, "given": {"default": 1}, "bare": {}, "next": {"$ref": "#", "default": {}},
        "fee": {"$ref": "#/$defs/Fee"}, "lines": {"items": {"anyOf": [line("book", 5), line("toy", 20)]}},
    }, "$defs": {"Fee": {"type": ["number", "string"], "default": "1.50"}}});
    Setting::with_schema(schema).check(
        r#"{"given": 2, "lines": [{"kind": "toy"}, {"kind": "book"}, {"kind": "book", "tax": 0}]}"#,
        "note == null && !has(note) && given == 2 && has(given) && fee * 2 == 3 && next.next.given == 1 && !has(next.given)
         lines.map(l, l.tax) == [20, 5, 0] && lines[1].tax == 5 && lines.map(l, has(l.tax)) == [false, false, true]
         bare == 1 => undecided: `bare` is absent",
    );
}

#[test]
fn plain_strings_of_digits_are_never_ordered_wrongly() {
    check(
        r#"{"a": "100.00", "b": "20.00", "c": "30.00"}"#,
        "b < c && a != b && a < 'b' && '2026-01-10' > '2026-01-09' && number(b) < number(a)
         a <= b => undecided: `a <= b` orders two strings that come the other way round as numbers: write `number(x)`
         max(a, b) == b => undecided: `max(a, b)` orders two strings that come the other way round as numbers: write `number(x)`",
    );
}

#[test]
fn a_failure_shows_its_sides() {
    let cases = [
        (
            "total + 1 == lines.map(l, l.qty * l.price).sum()",
            "61 != 60",
            "`total + 1 == lines.map(l, l.qty * l.price).sum()` is false",
        ),
        (
            "total > 0 && lines.all(l, l.qty > 0 && l.price >= 1)",
            "at lines[1]: 0.03 < 1",
            "at lines[1]: `l.price >= 1` is false",
        ),
        ("stock.all(k, stock[k] > 0)", "at stock[\"B\"]: 0 <= 0", "at stock[*]: `stock[k] > 0` is false"),
        (
            "!has(self.note) || (total) < -1.5",
            "`self.note` is present, and 60 >= -1.5",
            "`self.note` is present, and `(total) < -1.5` is false",
        ),
        ("lines[0].sku in ['é)', 'C']", "\"A\" is not in `['é)', 'C']`", "`lines[0].sku in ['é)', 'C']` is false"),
        ("lines.map(l, l.qty > 0).unique()", "true repeats", "`lines.map(l, l.qty > 0).unique()` is false"),
        ("isDate(lines[0].sku)", "`isDate(lines[0].sku)` is false for \"A\"", "`isDate(lines[0].sku)` is false"),
    ];
    for (source, full, without_text) in cases {
        let worded = |detail| Setting::default().worded(source, ORDER, detail);
        assert_eq!(worded(Detail::Full), format!("fails: {full}"));
        assert_eq!(worded(Detail::NoText), format!("fails: {without_text}"));
        assert_eq!(worded(Detail::Count), "fails: ");
    }
}

/// Each would run out of steps if it took quadratic time.
#[test]
fn searches_of_long_collections_are_linear() {
    let ids: Vec<u32> = (0..8000).collect();
    let map: serde_json::Map<_, _> = ids.iter().map(|id| (id.to_string(), json!(id))).collect();
    check(
        &json!({"ids": ids, "map": map}).to_string(),
        "ids.unique() && !(ids + [7999.0]).unique() && ids.map(x, [x, {'k': x}]).unique()
         ids.all(x, x in ids && !(x + 0.5 in ids) && x * 2 in ids.map(y, y * 2) && x <= ids.max())
         ids.all(i, x, ids[i] == x) && map.all(k, k in map && map[k] in ids)",
    );
}

#[test]
fn cost_is_bounded() {
    let answer = json!({"ids": (0..4000).collect::<Vec<_>>(), "text": "a".repeat(1 << 20)}).to_string();
    for source in [
        "ids.all(x, !text.contains(string(x)))",
        "size(text.replace('a', text)) > 0",
        "ids.map(x, ids.map(y, x)) != []",
    ] {
        let outcome = Setting::default().worded(source, &answer, Detail::Full);
        assert!(outcome.starts_with("undecided") && outcome.ends_with("takes more than 20 million steps"), "{outcome}");
    }
}

#[test]
fn a_filter_says_what_it_reads() {
    let filter = Condition::compile_filter("record.a['b c'] == record.m[record.k].x && record.l.all(x, x.y)").unwrap();
    let columns: [&[&str]; 6] = [&["a", "b c"], &["m", "z"], &["k"], &["l", "y"], &["a", "d"], &["prompt"]];
    assert_eq!(columns.map(|column| filter.needs(column)), [true, true, true, true, false, false]);
    assert!(Condition::compile_filter("'a' in record").unwrap().needs(&["prompt"]));
    let error = Condition::compile_filter("team == 'x'").err().unwrap();
    assert_eq!(error.hint.unwrap(), "the names are record, model, tool and finish: did you mean `record.team`?");
}
