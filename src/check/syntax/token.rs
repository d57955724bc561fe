//! Tests on how a piece of text begins.

use super::prose::is_invisible;

/// No key is taken to be longer.
const LONGEST_KEY: usize = 80;

const LITERALS: [&str; 3] = ["true", "false", "null"];
const PYTHON_LITERALS: [&str; 3] = ["True", "False", "None"];
const NON_FINITE: [&str; 4] = ["nan", "inf", "infinity", "∞"];

/// The letters, digits and underscores with which `text` begins.
pub fn word(text: &str) -> &str {
    let text = &text[..text.floor_char_boundary(LONGEST_KEY)];
    &text[..text.find(|c: char| !c.is_alphanumeric() && c != '_' && c != '∞').unwrap_or(text.len())]
}

pub fn begins_value(text: &str) -> bool {
    text.starts_with(['"', '{', '['])
        || text.strip_prefix('-').unwrap_or(text).starts_with(|c: char| c.is_ascii_digit())
        || text.starts_with(['t', 'f', 'n']) && LITERALS.contains(&word(text))
}

/// Whether `text` is the first letters of `true`, `false` or `null`.
pub fn is_cut_literal(text: &str) -> bool {
    LITERALS.iter().any(|literal| literal.starts_with(text))
}

/// A number as people write it: perhaps with a sign, a currency or a bare point in front.
pub fn begins_number(text: &str) -> bool {
    text.chars().take(4).find(|c| !"(+-.~≈$€£¥₹".contains(*c)).is_some_and(char::is_numeric)
}

pub fn begins_non_finite(text: &str) -> bool {
    let name = word(text.strip_prefix(['-', '+']).unwrap_or(text));
    NON_FINITE.iter().any(|known| known.eq_ignore_ascii_case(name))
}

/// A constant, a string, a tuple or a call such as `Decimal('1.5')`.
pub fn begins_python(text: &str) -> bool {
    let name = word(text);
    let after = &text[name.len()..];
    PYTHON_LITERALS.contains(&name)
        || matches!(name, "" | "u" | "b" | "r" | "f") && after.starts_with(['\'', '"'])
        || matches!(name, "" | "Decimal" | "UUID" | "set" | "float") && after.starts_with('(')
        || text.starts_with("datetime.")
}

/// A literal of Python or JavaScript that JSON lacks.
pub fn begins_foreign_literal(text: &str) -> bool {
    PYTHON_LITERALS.contains(&word(text)) || begins_non_finite(text)
}

/// The length of the `...`, `<value>`, `${value}` or name of a type with which `text` begins.
pub fn placeholder(text: &str) -> Option<usize> {
    let text = &text[..text.floor_char_boundary(LONGEST_KEY)];
    if let Some(mark) =
        ["...", "..", ". . .", "…", "___", "etc.", "???", "?"].into_iter().find(|mark| text.starts_with(mark))
    {
        return Some(mark.len());
    }
    if ["string", "str", "number", "integer", "int", "float", "boolean", "bool", "TODO"].contains(&word(text)) {
        return bare_key(text).is_none().then(|| word(text).len());
    }
    let (_, close) = [("<", '>'), ("${", '}')].into_iter().find(|(open, _)| text.starts_with(open))?;
    let length = text.find([close, '\n']).filter(|&at| text[at..].starts_with(close))? + 1;
    (!text.starts_with("</") && !text.starts_with("<|")).then_some(length)
}

/// `#fff` and `#12` are values.
pub fn begins_comment(text: &str) -> bool {
    ["//", "/*", "<!--", "# ", "##", "-- "].iter().any(|mark| text.starts_with(mark))
}

/// A sign that stands in for JSON's own punctuation or white space.
pub fn is_typographic(character: char) -> bool {
    !character.is_ascii()
        && (is_invisible(character) || "“”„‟‘’‚«»‹›「」『』″＂＇，、：；｛｝［］【】−–—－،".contains(character))
}

/// The key without quotes with which `text` begins, if a colon or an equals sign follows it.
pub fn bare_key(text: &str) -> Option<&str> {
    let text = &text[..text.floor_char_boundary(LONGEST_KEY)];
    let (key, after) = text.split_at(text.find(|c: char| !c.is_alphanumeric() && !"_-$@. ".contains(c))?);
    let after = after.strip_prefix('"').unwrap_or(after);
    (!key.trim().is_empty() && after.starts_with([':', '=', '：']) && !after.starts_with("://")).then(|| key.trim_end())
}

/// What follows `"key":` at the start of `text`. The opening quote may be missing.
pub fn after_key(text: &str) -> Option<&str> {
    let key = if let Some(key) = text.strip_prefix('"') { key } else { &text[word(text).len()..] };
    let length = key.bytes().take(LONGEST_KEY).position(|byte| matches!(byte, b'"' | b'\n'))?;
    let after = key[length..].strip_prefix('"').filter(|_| length == 0 || text.starts_with('"'))?;
    after.trim_ascii_start().strip_prefix(':').map(str::trim_ascii_start)
}

/// Where the string that opens at `start` ends, if one does on that line.
pub fn end_of_string(text: &str, start: usize) -> Option<usize> {
    let mut bytes = text[start..].strip_prefix('"')?.bytes().enumerate();
    loop {
        match bytes.next()? {
            (_, b'\\') => drop(bytes.next()),
            (_, b'\n') => return None,
            (at, b'"') => return Some(start + at + 2),
            _ => {}
        }
    }
}
