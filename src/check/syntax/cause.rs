//! Names the first fault inside JSON as a person would, from what the parser expected and what is there instead.

use std::ops::Range;

use super::Diagnosis;
use super::candidate::interrupts;
use super::token::{self, is_typographic};
use super::trail::Trail;
use crate::check::Kind;
use crate::json::{Arena, Fault, Problem};

/// Whether the JSON has no fault but that it stops.
pub fn is_only_unfinished(text: &str, fault: &Fault<'_>) -> bool {
    let is_over = |at: usize| {
        let rest = text[at..].trim_ascii_start();
        rest.is_empty() || interrupts(rest)
    };
    let word = token::word(&text[fault.token..]);
    match fault.problem {
        Problem::DuplicateKey | Problem::TooDeep | Problem::ExpectedEnd => false,
        Problem::ExpectedValue => token::is_cut_literal(word) && is_over(fault.token + word.len()),
        _ => is_over(fault.at),
    }
}

/// The cause of `fault` in the JSON that begins at `start`. `closed` says whether its brackets come to an end.
pub fn name<'a>(text: &'a str, start: usize, fault: &Fault<'a>, closed: bool, arena: &'a Arena) -> Diagnosis<'a> {
    let at = if fault.problem == Problem::ExpectedValue { fault.token } else { fault.at };
    let site = Site { text, start, fault, at, rest: &text[at..], closed, arena };
    match fault.problem {
        Problem::TooMany => site.here(Kind::TooLarge, "the answer has too many values"),
        Problem::TooDeep => site.here(Kind::TooDeep, "expected at most 128 levels of nesting, found more"),
        Problem::DuplicateKey => {
            let key = fault.token..token::end_of_string(text, fault.token).unwrap_or(fault.token);
            Diagnosis::new(Kind::DuplicateKey, "expected each key once, found one repeated", key)
                .in_field(fault.path.clone())
        }
        Problem::ControlCharacter => site.control_character(),
        Problem::UnclosedString => site.here(Kind::MissingDelimiter, "expected a closing quote"),
        Problem::BadEscape => {
            site.escape(2, r"expected one of JSON's escapes after a backslash (a backslash itself is `\\`)")
        }
        Problem::LoneSurrogate => site.escape(6, "expected a pair of surrogates, found half of one"),
        Problem::BadNumber if site.rest.starts_with("..") => site.here(Kind::Placeholder, PLACEHOLDER),
        Problem::BadNumber => site.number(fault.token).in_field(fault.path.clone()),
        Problem::ExpectedValue => site.foreign().unwrap_or_else(|| site.instead_of_value()),
        Problem::ExpectedKey => site.foreign().unwrap_or_else(|| site.instead_of_key()),
        Problem::ExpectedColon => site.foreign().unwrap_or_else(|| site.instead_of_colon()),
        Problem::ExpectedCommaOrBrace | Problem::ExpectedCommaOrBracket | Problem::ExpectedEnd => site.after_value(),
    }
}

const UNESCAPED_QUOTE: &str = r#"expected `\"` for a quote inside a string, found a bare one"#;
const BARE_TEXT: &str = "expected a JSON value, found bare text";
const PLACEHOLDER: &str = "expected the data in full, found a placeholder";
pub const ESCAPED_QUOTE: &str = "expected a bare quote to close the string, found an escaped one";
pub const MISSING_QUOTE: &str = "expected a quote to close the string";
const MISSING_COMMA: &str = "expected a comma before this";
const TYPOGRAPHIC: &str = "expected ASCII punctuation, found a typographic or invisible character";

/// The place of a fault.
struct Site<'s, 'a> {
    text: &'a str,
    start: usize,
    fault: &'s Fault<'a>,
    at: usize,
    /// The text from `at` on.
    rest: &'a str,
    closed: bool,
    arena: &'a Arena,
}

impl<'a> Site<'_, 'a> {
    /// Something that is wrong between any two tokens, such as a comment.
    fn foreign(&self) -> Option<Diagnosis<'a>> {
        let first = self.rest.chars().next()?;
        let is_value = self.fault.problem == Problem::ExpectedValue;
        Some(if token::begins_comment(self.rest) || first == '#' && !is_value {
            Diagnosis::new(Kind::Comment, "expected JSON, found a comment", self.until(self.at, &['\n', '\r']))
        } else if is_typographic(first) {
            let opens_scalar = is_value && !super::prose::is_invisible(first) && !"｛｝［］【】，、".contains(first);
            let path = if opens_scalar { self.fault.path.clone() } else { Vec::new() };
            self.here(Kind::UnicodePunctuation, TYPOGRAPHIC).in_field(path)
        } else if first == '\\' {
            self.here(Kind::InvalidEscape, "expected JSON, found an escape outside any string")
        } else if first.is_ascii_control() {
            self.here(Kind::ControlCharacter, "expected JSON, found a control character")
        } else if let Some(length) = token::placeholder(self.rest) {
            let is_member = self.previous().is_some_and(|(_, byte)| byte == b':');
            let path = if is_value && (is_member || first == '<') { self.fault.path.clone() } else { Vec::new() };
            Diagnosis::new(Kind::Placeholder, PLACEHOLDER, self.at..self.at + length).in_field(path)
        } else {
            return None;
        })
    }

    fn instead_of_value(&self) -> Diagnosis<'a> {
        let scalar = |kind, note| Diagnosis::new(kind, note, self.scalar(self.at)).in_field(self.fault.path.clone());
        match (self.previous(), self.rest.bytes().next()) {
            (Some((comma, b',')), Some(b']')) => self.trailing_comma(comma),
            (Some((_, b':')), Some(b',' | b'}' | b']')) | (_, Some(b',' | b':')) => {
                self.here(Kind::InvalidJson, "expected a value, found none")
            }
            (_, Some(b'}' | b']')) => self.wrong_bracket(),
            (_, Some(b'(')) if !self.text[self.scalar(self.at)].contains(')') => {
                scalar(Kind::PythonLiteral, "expected a list, found a tuple")
            }
            _ if token::begins_non_finite(self.rest) || token::begins_number(self.rest) => {
                self.number(self.at).in_field(self.fault.path.clone())
            }
            _ if token::begins_python(self.rest) => {
                scalar(Kind::PythonLiteral, "expected JSON (double quotes, `true`, `false`, `null`), found Python")
            }
            (Some((_, b'[' | b',')), _) if token::bare_key(self.rest).is_some() => {
                self.here(Kind::UnbalancedBrackets, "expected `{` or `]` before a key in a list")
            }
            _ => self.quote_before_comma().unwrap_or_else(|| scalar(Kind::InvalidJson, BARE_TEXT)),
        }
    }

    fn instead_of_key(&self) -> Diagnosis<'a> {
        let name = self.rest.trim_start_matches('{');
        let is_template = name.starts_with(char::is_alphabetic) && name[token::word(name).len()..].starts_with('}');
        match (self.previous(), self.rest.bytes().next()) {
            (Some((brace, b'{')), _) if is_template && brace > self.start => {
                return Diagnosis::new(Kind::Placeholder, PLACEHOLDER, self.scalar(brace))
                    .in_field(self.fault.path.clone());
            }
            (Some((comma, b',')), Some(b'}')) => return self.trailing_comma(comma),
            (_, Some(b']')) => return self.wrong_bracket(),
            (_, Some(b'{' | b'[')) => {
                return self.here(Kind::UnbalancedBrackets, "expected a key or `}`, found an opening bracket");
            }
            (_, Some(b',')) => return self.here(Kind::InvalidJson, "expected a key, found another comma"),
            (_, Some(b'\'' | b'u' | b'b')) if token::begins_python(self.rest) => {
                let key = self.until(self.at, &[':', '\n']);
                return Diagnosis::new(Kind::PythonLiteral, "expected double quotes, found single ones", key);
            }
            _ => {}
        }
        let key = token::bare_key(self.rest);
        if key.is_none() && self.text[..self.at].ends_with(',') && self.rest.starts_with(|c: char| c.is_ascii_digit()) {
            let trail = self.trail(self.at - 1);
            if let Some(number) = trail.last.clone().filter(|last| token::begins_number(&self.text[last.start..])) {
                return self.in_last_value(&trail, self.number_until(number.start, self.scalar(self.at).end));
            }
        }
        match key {
            Some(key) => Diagnosis::new(
                Kind::UnquotedKey,
                "expected a key in double quotes, found a bare one",
                self.at..self.at + key.len(),
            ),
            None => self.quote_before_comma().unwrap_or_else(|| self.otherwise("expected a key in double quotes")),
        }
    }

    fn instead_of_colon(&self) -> Diagnosis<'a> {
        let key = &self.text[self.trail(self.at).last.unwrap_or_default()];
        let inside = key.trim_end_matches('"').trim_end();
        if inside.ends_with(['：', '”']) || inside.contains("”:") {
            self.here(Kind::UnicodePunctuation, TYPOGRAPHIC)
        } else if inside.contains(':') {
            self.here(Kind::MissingDelimiter, "expected a quote to close the key before its colon")
        } else if self.text[..self.at].ends_with('"')
            && self.rest.starts_with(char::is_alphabetic)
            && !token::begins_value(self.rest)
        {
            Diagnosis::at(Kind::UnescapedQuote, UNESCAPED_QUOTE, self.text, self.at - 1)
        } else {
            self.here(Kind::MissingDelimiter, "expected a colon after the key")
        }
    }

    /// Where a comma, a closing bracket or the end was due.
    fn after_value(&self) -> Diagnosis<'a> {
        let trail = self.trail(self.at);
        let last = trail.last.clone().unwrap_or(self.at..self.at);
        let (value, gap) = (&self.text[last.clone()], &self.text[last.end..self.at]);
        let is_string = value.starts_with('"');
        if is_string && let Some(diagnosis) = self.inside_string(&trail, last.clone()) {
            return self.in_last_value(&trail, diagnosis);
        }
        if let Some(diagnosis) =
            self.foreign().filter(|_| !(token::begins_number(value) && self.rest.starts_with(['–', '−'])))
        {
            return diagnosis;
        }
        let is_key = token::after_key(self.rest).is_some() || !gap.is_empty() && token::bare_key(self.rest).is_some();
        let is_root = self.fault.problem == Problem::ExpectedEnd;
        match self.rest.bytes().next() {
            Some(b'}' | b']' | b')') => self.wrong_bracket(),
            Some(b',') if self.text.ends_with(']') => {
                self.here(Kind::UnbalancedBrackets, "expected `[` before the first item")
            }
            Some(b':') if trail.in_array() && is_string => {
                Diagnosis::new(Kind::UnbalancedBrackets, "expected `{` or `]` before a key in a list", last)
            }
            Some(b';') => self.here(Kind::MissingDelimiter, "expected a comma, found a semicolon"),
            _ if is_key => self.here(Kind::MissingDelimiter, MISSING_COMMA),
            _ if token::begins_number(value) && self.continues_number(&trail, gap) => {
                self.in_last_value(&trail, self.number_until(last.start, self.scalar(self.at).end))
            }
            _ if !value.is_empty() && !is_string && gap.is_empty() && self.rest.starts_with(char::is_alphabetic) => {
                self.in_last_value(&trail, Diagnosis::new(Kind::InvalidJson, BARE_TEXT, self.scalar(last.start)))
            }
            _ if is_root && token::begins_value(self.rest) => {
                self.here(Kind::MultipleValues, "expected one JSON value, found another")
            }
            Some(b'{') if !trail.in_array() => {
                self.here(Kind::UnbalancedBrackets, "expected `}` before the next object")
            }
            _ if token::begins_value(self.rest) => self.here(Kind::MissingDelimiter, MISSING_COMMA),
            _ => self.otherwise("expected a comma or a closing bracket"),
        }
    }

    /// Whether what follows a number is a unit, an operator or more digits, rather than the next item.
    fn continues_number(&self, trail: &Trail, gap: &str) -> bool {
        let is_next_item =
            token::begins_value(self.rest) && (!token::begins_number(self.rest) || trail.in_array() && !gap.is_empty());
        !gap.contains('\n') && !is_next_item
    }

    /// The fault, if the quote that ended the string at `string` was not meant to end it.
    fn inside_string(&self, trail: &Trail, string: Range<usize>) -> Option<Diagnosis<'a>> {
        let (quote, gap) = (string.end - 1, &self.text[string.end..self.at]);
        let content = self.text.get(string.start + 1..quote)?;
        let at_quote = |kind, note| Some(Diagnosis::at(kind, note, self.text, quote));
        if content.is_empty() && gap.is_empty() && self.rest.starts_with('"') {
            return at_quote(Kind::PythonLiteral, "expected a JSON string, found Python's triple quotes");
        }
        // In `"a": "b, "c": 1` the quote opens the next key.
        if let Some(own) = content.trim_end().strip_suffix([',', '，'])
            && (token::after_key(&self.text[quote..]).is_some() || trail.in_array() && own.ends_with('”'))
        {
            return if own.ends_with(['”', '“', '＂']) {
                at_quote(Kind::UnicodePunctuation, TYPOGRAPHIC)
            } else if own.ends_with("\\\"") {
                Some(Diagnosis::at(Kind::InvalidEscape, ESCAPED_QUOTE, self.text, string.start + own.len() - 1))
            } else {
                at_quote(Kind::MissingDelimiter, MISSING_QUOTE)
            };
        }
        let after_mark = self.rest.trim_start_matches(|c| c == ';' || c == '+' || is_typographic(c)).trim_ascii_start();
        let is_next_string = token::end_of_string(self.text, self.text.len() - after_mark.len()).is_some_and(|end| {
            self.text[end..]
                .trim_start_matches(' ')
                .starts_with([':', '：', ',', '，', ']', '}', '\n', '\r', '+', ';', '"'])
                || end == self.text.len()
        });
        let is_structure = is_next_string && !after_mark.starts_with("\",") && !after_mark.starts_with("\"}")
            || gap.contains('\n')
            || token::begins_comment(self.rest) && !gap.is_empty();
        let is_glued = gap.is_empty() && self.rest.starts_with(char::is_alphanumeric);
        if is_glued || !is_structure && self.string_goes_on() {
            at_quote(Kind::UnescapedQuote, UNESCAPED_QUOTE)
        } else {
            None
        }
    }

    /// Whether a quote that could end a value comes on this line, before any that opens a key or an item.
    fn string_goes_on(&self) -> bool {
        let line = &self.text[self.until(self.at, &['\n'])];
        let verdict = line.match_indices('"').find_map(|(at, _)| {
            let (before, after) = (line[..at].trim_ascii_end(), line[at + 1..].trim_ascii_start());
            if after.is_empty() || after.starts_with([',', '}', ']']) {
                Some(true)
            } else {
                (before.ends_with([',', '{', '[', '，']) || after.starts_with(':')).then_some(false)
            }
        });
        verdict.unwrap_or(false)
    }

    /// In `"a 5", wide one"`, the parser takes the comma for the JSON's own.
    fn quote_before_comma(&self) -> Option<Diagnosis<'a>> {
        let (comma, _) = self.previous().filter(|&(at, byte)| byte == b',' && self.text[..at].ends_with('"'))?;
        let diagnosis = self
            .string_goes_on()
            .then(|| Diagnosis::at(Kind::UnescapedQuote, UNESCAPED_QUOTE, self.text, comma - 1))?;
        let trail = self.trail(comma);
        let container = self.fault.path.len() - usize::from(trail.in_array()).min(self.fault.path.len());
        Some(
            diagnosis.in_field(
                self.fault.path[..container].iter().copied().chain(trail.step(self.text, self.arena)).collect(),
            ),
        )
    }

    fn control_character(&self) -> Diagnosis<'a> {
        let (line, next) = (self.text[self.fault.token + 1..self.at].trim_end(), self.rest.trim_ascii_start());
        let is_last_member = next.starts_with(['}', ']']) && line.ends_with('”');
        let is_next_member = line.ends_with(',') && next.starts_with('"') && token::after_key(next).is_some();
        self.in_string(if is_last_member || is_next_member && line.ends_with("”,") {
            self.here(Kind::UnicodePunctuation, TYPOGRAPHIC)
        } else if is_next_member {
            self.here(Kind::MissingDelimiter, MISSING_QUOTE)
        } else {
            self.here(
                Kind::ControlCharacter,
                r"expected an escape such as `\n`, found a raw line break or control character in a string",
            )
        })
    }

    fn escape(&self, length: usize, note: &'static str) -> Diagnosis<'a> {
        self.in_string(Diagnosis::new(
            Kind::InvalidEscape,
            note,
            self.at..self.text.ceil_char_boundary(self.at + length),
        ))
    }

    fn number(&self, start: usize) -> Diagnosis<'a> {
        if token::begins_non_finite(&self.text[start..]) {
            return Diagnosis::new(Kind::NonFiniteNumber, "expected a finite number or `null`", self.scalar(start));
        }
        self.number_until(start, self.scalar(start).end)
    }

    fn number_until(&self, start: usize, end: usize) -> Diagnosis<'a> {
        let note = "expected a plain number, with no leading zero, separator, unit or arithmetic";
        Diagnosis::new(Kind::InvalidNumber, note, start..end)
    }

    fn trailing_comma(&self, comma: usize) -> Diagnosis<'a> {
        Diagnosis::at(Kind::TrailingComma, "expected no comma before a closing bracket, found one", self.text, comma)
    }

    fn wrong_bracket(&self) -> Diagnosis<'a> {
        self.here(Kind::UnbalancedBrackets, "found a closing bracket that does not match the open one")
    }

    /// The last resort. JSON that gives way to prose on a new line lacks only its closing brackets.
    fn otherwise(&self, note: &'static str) -> Diagnosis<'a> {
        let is_new_line = self.text[..self.at].trim_end_matches([' ', '\t']).ends_with('\n');
        if is_new_line && !self.closed {
            return self.here(Kind::UnbalancedBrackets, "expected a closing bracket before this text");
        }
        Diagnosis::new(Kind::InvalidJson, note, self.scalar(self.at))
    }

    fn here(&self, kind: Kind, note: &'static str) -> Diagnosis<'a> {
        Diagnosis::at(kind, note, self.text, self.at)
    }

    /// Puts a fault of a string at its field, unless the string is a key.
    fn in_string(&self, diagnosis: Diagnosis<'a>) -> Diagnosis<'a> {
        if self.trail(self.fault.token).at_key() { diagnosis } else { diagnosis.in_field(self.fault.path.clone()) }
    }

    /// Puts a fault at the value that the parser took for complete. The fault's own path ends at its container.
    fn in_last_value(&self, trail: &Trail, diagnosis: Diagnosis<'a>) -> Diagnosis<'a> {
        diagnosis.in_field(self.fault.path.iter().copied().chain(trail.step(self.text, self.arena)).collect())
    }

    fn trail(&self, end: usize) -> Trail {
        Trail::retrace(self.text, self.start..end)
    }

    /// The last byte before the fault that is not white space, and its place.
    fn previous(&self) -> Option<(usize, u8)> {
        let before = self.text.as_bytes()[self.start..self.at].trim_ascii_end();
        before.last().map(|&byte| (self.start + before.len() - 1, byte))
    }

    /// What would be the scalar that begins at `start`.
    fn scalar(&self, start: usize) -> Range<usize> {
        self.until(start, &[',', '}', ']', '\n'])
    }

    fn until(&self, start: usize, stops: &[char]) -> Range<usize> {
        start..start + self.text[start..].split(stops).next().unwrap_or_default().trim_end().len()
    }
}
