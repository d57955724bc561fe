//! The table of functions. `f(x, y)` and `x.f(y)` are the same call.

use bumpalo::collections::String as ArenaString;
use jiff::SignedDuration;
use jiff::civil::DateTime;
use regex::{Regex, RegexBuilder};
use unicode_normalization::UnicodeNormalization;

use super::budget::{Budget, Undecidable};
use super::collections::{elements, gather};
use super::number::{Number, Rounding};
use super::time::{Instant, leading_date};
use super::types::Types;
use super::value::Value;

pub const MOST_ARGUMENTS: usize = 3;

type Returned<'a> = Result<Value<'a>, Undecidable>;
type Run = for<'a> fn(&[Value<'a>], &mut Budget<'a>) -> Returned<'a>;

pub struct Function {
    pub name: &'static str,
    pub parameters: &'static [Types],
    /// How many of the parameters must be given.
    pub required: usize,
    /// A list is always one of strings.
    pub result: Types,
    pub run: Run,
}

macro_rules! functions {
    ($($name:literal ($($required:ident),* $(; $optional:ident)?) -> $result:ident = $run:expr;)*) => {
        pub static FUNCTIONS: &[Function] = &[$(Function {
            name: $name,
            parameters: &[$(Types::$required,)* $(Types::$optional)?],
            required: [$(Types::$required),*].len(),
            result: Types::$result,
            run: $run,
        }),*];
    };
}

functions! {
    "size"(SIZED) -> NUMBER = size;
    "type"(ANY) -> TEXT = |args, _| Ok(Value::Text(args[0].type_of().name()));
    "string"(SCALAR) -> TEXT = string;

    "number"(NUMBER_OR_STRING) -> NUMBER = |args, budget| number(args[0], budget).map(Value::Number);
    "double"(NUMBER_OR_STRING) -> NUMBER = |args, budget| number(args[0], budget).map(Value::Number);
    "int"(SCALAR) -> NUMBER = int;
    "abs"(NUMERIC) -> NUMBER = |args, budget| args[0].number(budget)?.abs(budget).map(Value::Number);
    "round"(NUMERIC; NUMERIC) -> NUMBER = |args, budget| round(args, Rounding::HalfAwayFromZero, budget);
    "floor"(NUMERIC; NUMERIC) -> NUMBER = |args, budget| round(args, Rounding::Down, budget);
    "ceil"(NUMERIC; NUMERIC) -> NUMBER = |args, budget| round(args, Rounding::Up, budget);

    "contains"(STRING, STRING) -> BOOL = |args, _| Ok(Value::Bool(args[0].text()?.contains(args[1].text()?)));
    "startsWith"(STRING, STRING) -> BOOL = |args, _| Ok(Value::Bool(args[0].text()?.starts_with(args[1].text()?)));
    "endsWith"(STRING, STRING) -> BOOL = |args, _| Ok(Value::Bool(args[0].text()?.ends_with(args[1].text()?)));
    "matches"(STRING, STRING) -> BOOL = matches;
    "indexOf"(STRING, STRING; NUMERIC) -> NUMBER = index_of;
    "lastIndexOf"(STRING, STRING) -> NUMBER = |args, _| position(args[0].text()?, args[0].text()?.rfind(args[1].text()?));
    "charAt"(STRING, NUMERIC) -> TEXT = char_at;
    "substring"(STRING, NUMERIC; NUMERIC) -> TEXT = substring;
    "trim"(STRING) -> TEXT = |args, _| Ok(Value::Text(args[0].text()?.trim()));
    "lower"(STRING) -> TEXT = |args, budget| recase(args[0], str::make_ascii_lowercase, Some(str::to_lowercase), budget);
    "upper"(STRING) -> TEXT = |args, budget| recase(args[0], str::make_ascii_uppercase, Some(str::to_uppercase), budget);
    "lowerAscii"(STRING) -> TEXT = |args, budget| recase(args[0], str::make_ascii_lowercase, None, budget);
    "upperAscii"(STRING) -> TEXT = |args, budget| recase(args[0], str::make_ascii_uppercase, None, budget);
    "normalize"(STRING) -> TEXT = normalize;
    "replace"(STRING, STRING, STRING) -> TEXT = replace;
    "split"(STRING, STRING; NUMERIC) -> LIST = split;
    "words"(STRING) -> LIST = |args, budget| strings(args[0].text()?.split_whitespace(), budget);
    "join"(LIST; STRING) -> TEXT = join;

    "isDate"(STRING) -> BOOL = is_date;
    "date"(INSTANT) -> TIMESTAMP = date;
    "timestamp"(SCALAR) -> TIMESTAMP = timestamp;
    "duration"(STRING) -> DURATION = |args, _| crate::time::parse_duration(args[0].text()?).map(Value::Duration).ok_or(Undecidable::NotADuration);
    "getFullYear"(INSTANT; STRING) -> NUMBER = |args, _| part(args, |time| time.year());
    "getMonth"(INSTANT; STRING) -> NUMBER = |args, _| part(args, |time| time.month() - 1);
    "getDate"(INSTANT; STRING) -> NUMBER = |args, _| part(args, |time| time.day());
    "getDayOfMonth"(INSTANT; STRING) -> NUMBER = |args, _| part(args, |time| time.day() - 1);
    "getDayOfWeek"(INSTANT; STRING) -> NUMBER = |args, _| part(args, |time| time.weekday().to_sunday_zero_offset());
    "getDayOfYear"(INSTANT; STRING) -> NUMBER = |args, _| part(args, |time| time.day_of_year() - 1);
    "getHours"(TEMPORAL; STRING) -> NUMBER = |args, _| clock(args, SignedDuration::as_hours, |time| time.hour());
    "getMinutes"(TEMPORAL; STRING) -> NUMBER = |args, _| clock(args, SignedDuration::as_mins, |time| time.minute());
    "getSeconds"(TEMPORAL; STRING) -> NUMBER = |args, _| clock(args, SignedDuration::as_secs, |time| time.second());
    "getMilliseconds"(TEMPORAL; STRING) -> NUMBER = |args, _| clock(args, |span| span.subsec_millis().into(), |time| time.millisecond());
}

/// Compiles a pattern, whose size is capped so that matching stays quick.
pub fn pattern(source: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(source).size_limit(1 << 22).build()
}

fn size<'a>(args: &[Value<'a>], budget: &mut Budget<'a>) -> Returned<'a> {
    let size = args[0].size()?;
    // The members of a huge object are counted one by one.
    if matches!(args[0], Value::Json(node) if node.is_object()) {
        budget.spend(size / 4)?;
    }
    Ok(Value::count(size))
}

fn string<'a>(args: &[Value<'a>], budget: &mut Budget<'a>) -> Returned<'a> {
    let text = match args[0] {
        Value::Text(text) | Value::DateTime(text) | Value::Decimal(text) | Value::Cell(text, _) => {
            return Ok(Value::Text(text));
        }
        Value::Duration(duration) => {
            let nanoseconds = format!("{}e-9", duration.as_nanos());
            format!("{}s", Number::parse(&nanoseconds).ok_or(Undecidable::OutOfRange)?)
        }
        value @ (Value::Bool(_) | Value::Number(_) | Value::Timestamp(_)) => value.to_string(),
        other => return Err(other.wrong_type()),
    };
    budget.spend(50)?;
    if text.ends_with('…') { Err(Undecidable::TooPrecise) } else { budget.keep(&text).map(Value::Text) }
}

fn number<'a>(value: Value<'a>, budget: &mut Budget<'a>) -> Result<Number<'a>, Undecidable> {
    match value {
        Value::Text(text) => Number::parse(text.trim()).ok_or(Undecidable::NotANumber),
        _ => value.number(budget),
    }
}

fn int<'a>(args: &[Value<'a>], budget: &mut Budget<'a>) -> Returned<'a> {
    match args[0] {
        Value::Timestamp(_) | Value::DateTime(_) => Ok(Value::integer(args[0].instant()?.0.as_secs())),
        value => number(value, budget)?.round(0, Rounding::TowardsZero, budget).map(Value::Number),
    }
}

fn round<'a>(args: &[Value<'a>], rounding: Rounding, budget: &mut Budget<'a>) -> Returned<'a> {
    let places = args.get(1).map_or(Ok(0), |places| places.whole(budget))?;
    args[0].number(budget)?.round(places, rounding, budget).map(Value::Number)
}

/// With a pattern that is not known until the answer is; the compiler prepares the others.
fn matches<'a>(args: &[Value<'a>], budget: &mut Budget<'a>) -> Returned<'a> {
    let (text, source) = (args[0].text()?, args[1].text()?);
    budget.spend(100_000 + source.len() * 100 + text.len())?;
    Ok(Value::Bool(pattern(source).map_err(|_| Undecidable::NotAPattern)?.is_match(text)))
}

/// The byte at which the character at `position` begins, or the end of `text` just past the last.
fn offset<'a>(text: &str, position: Value<'a>, budget: &mut Budget<'a>) -> Result<usize, Undecidable> {
    let position = usize::try_from(position.whole(budget)?).map_err(|_| Undecidable::OutOfRange)?;
    budget.store(position.min(text.len()))?;
    text.char_indices().map(|(at, _)| at).chain([text.len()]).nth(position).ok_or(Undecidable::OutOfRange)
}

fn position<'a>(text: &str, offset: Option<usize>) -> Returned<'a> {
    Ok(offset.map_or(Value::integer(-1), |offset| Value::count(text[..offset].chars().count())))
}

fn index_of<'a>(args: &[Value<'a>], budget: &mut Budget<'a>) -> Returned<'a> {
    let text = args[0].text()?;
    let start = args.get(2).map_or(Ok(0), |&start| offset(text, start, budget))?;
    position(text, text[start..].find(args[1].text()?).map(|found| start + found))
}

fn char_at<'a>(args: &[Value<'a>], budget: &mut Budget<'a>) -> Returned<'a> {
    let text = args[0].text()?;
    let rest = &text[offset(text, args[1], budget)?..];
    Ok(Value::Text(&rest[..rest.chars().next().map_or(0, char::len_utf8)]))
}

fn substring<'a>(args: &[Value<'a>], budget: &mut Budget<'a>) -> Returned<'a> {
    let text = args[0].text()?;
    let end = args.get(2).map_or(Ok(text.len()), |&end| offset(text, end, budget))?;
    text.get(offset(text, args[1], budget)?..end).map(Value::Text).ok_or(Undecidable::OutOfRange)
}

fn recase<'a>(
    value: Value<'a>,
    ascii: fn(&mut str),
    unicode: Option<fn(&str) -> String>,
    budget: &mut Budget<'a>,
) -> Returned<'a> {
    let text = value.text()?;
    budget.store(text.len())?;
    if let Some(unicode) = unicode.filter(|_| !text.is_ascii()) {
        return budget.keep(&unicode(text)).map(Value::Text);
    }
    let copy = budget.arena.alloc_str(text);
    ascii(copy);
    Ok(Value::Text(copy))
}

fn normalize<'a>(args: &[Value<'a>], budget: &mut Budget<'a>) -> Returned<'a> {
    let text = args[0].text()?;
    budget.spend(text.len())?;
    let mut folded = ArenaString::with_capacity_in(text.len(), budget.arena);
    for word in text.split_whitespace() {
        if !folded.is_empty() {
            folded.push(' ');
        }
        if word.is_ascii() {
            folded.push_str(word);
        } else {
            // Only accents go: the marks of other scripts, such as Devanagari's vowels, tell words apart.
            // Going through upper case folds ß into ss and ς into σ.
            let bare = word.nfd().filter(|c| !('\u{300}'..='\u{36f}').contains(c)).nfc();
            folded.extend(bare.flat_map(char::to_uppercase).flat_map(char::to_lowercase));
        }
    }
    folded.make_ascii_lowercase();
    Ok(Value::Text(folded.into_bump_str()))
}

fn replace<'a>(args: &[Value<'a>], budget: &mut Budget<'a>) -> Returned<'a> {
    joined(args[0].text()?.split(args[1].text()?).map(Ok), args[2].text()?, budget)
}

fn join<'a>(args: &[Value<'a>], budget: &mut Budget<'a>) -> Returned<'a> {
    let separator = args.get(1).map_or(Ok(""), |separator| separator.text())?;
    joined(elements(args[0], budget)?.iter().map(|item| item.text()), separator, budget)
}

fn joined<'a>(
    pieces: impl Iterator<Item = Result<&'a str, Undecidable>>,
    separator: &str,
    budget: &mut Budget<'a>,
) -> Returned<'a> {
    let mut text = ArenaString::new_in(budget.arena);
    for (position, piece) in pieces.enumerate() {
        let piece = piece?;
        budget.store(4 + separator.len() + piece.len())?;
        text.extend([if position == 0 { "" } else { separator }, piece]);
    }
    Ok(Value::Text(text.into_bump_str()))
}

fn split<'a>(args: &[Value<'a>], budget: &mut Budget<'a>) -> Returned<'a> {
    let (text, separator) = (args[0].text()?, args[1].text()?);
    let most = usize::try_from(args.get(2).map_or(Ok(-1), |most| most.whole(budget))?).unwrap_or(usize::MAX);
    // An empty separator also matches at both ends, where CEL has no piece.
    let pieces = text.splitn(most.saturating_add(separator.is_empty().into()), separator);
    strings(pieces.filter(|piece| !(separator.is_empty() && piece.is_empty())).take(most), budget)
}

fn strings<'a>(mut pieces: impl Iterator<Item = &'a str>, budget: &mut Budget<'a>) -> Returned<'a> {
    gather(budget, |_| Ok(pieces.next().map(Value::Text))).map(Value::List)
}

fn is_date<'a>(args: &[Value<'a>], _: &mut Budget<'a>) -> Returned<'a> {
    args[0].text().map(|text| Value::Bool(text.len() == 10 && leading_date(text).is_some()))
}

/// The day as it is written, whatever time and offset follow it.
fn date<'a>(args: &[Value<'a>], _: &mut Budget<'a>) -> Returned<'a> {
    let instant = args[0].instant()?;
    let day = match args[0].text().ok().and_then(|text| leading_date(text.trim())) {
        Some(day) => day,
        None => instant.civil(None)?.date(),
    };
    Ok(Value::Timestamp(Instant::midnight(day)))
}

fn timestamp<'a>(args: &[Value<'a>], budget: &mut Budget<'a>) -> Returned<'a> {
    Ok(Value::Timestamp(match args[0] {
        Value::Number(number) => match number.as_i64() {
            // Seconds, up to the year 9999. As in a log, the size of any other number tells its unit.
            Some(seconds @ ..=253_402_300_799) => Instant(SignedDuration::from_secs(seconds)),
            _ => budget.spend(50).and(Instant::parse(&number.to_string()).ok_or(Undecidable::OutOfRange))?,
        },
        value => value.instant()?,
    }))
}

fn part<'a, T: Into<i64>>(args: &[Value<'a>], pick: fn(DateTime) -> T) -> Returned<'a> {
    let zone = args.get(1).map(|zone| zone.text()).transpose()?;
    Ok(Value::integer(pick(args[0].instant()?.civil(zone)?).into()))
}

fn clock<'a, T: Into<i64>>(
    args: &[Value<'a>],
    total: fn(&SignedDuration) -> i64,
    pick: fn(DateTime) -> T,
) -> Returned<'a> {
    match args[0] {
        Value::Duration(duration) => Ok(Value::integer(total(&duration))),
        _ => part(args, pick),
    }
}
