//! The grammar: text to tape, in one pass.

use std::ops::ControlFlow;

use bumpalo::collections::Vec;

use super::repeat::first_repeat;
use super::tape::{Members, Tag, Token, key_bit};
use super::text::{Cursor, MarkedText};
use super::{Arena, Fault, MAX_DEPTH, Node, Prefix, Problem, Step, string, unchecked};

/// Keys included. Only a record of little but one-digit numbers gets there, and its tape would take gigabytes.
const MAX_RECORD_VALUES: usize = 9_000_000;

#[derive(PartialEq)]
pub(super) enum Extent {
    Whole,
    Prefix,
}

/// Each step takes the position of its first byte and returns the position after its last.
pub(super) struct Parser<'a, const STRICT: bool> {
    text: MarkedText<'a>,
    arena: &'a Arena,
    tokens: Vec<'a, Token<'a>>,
    newlines: u64,
    /// Meaningful once a step has returned [`Stopped`]. Each container then adds its step to the path.
    fault: Fault<'a>,
}

struct Stopped;

type Parsed = Result<usize, Stopped>;

impl<'a, const STRICT: bool> Parser<'a, STRICT> {
    #[inline(always)]
    pub fn new(text: MarkedText<'a>, arena: &'a Arena) -> Self {
        let tokens = Vec::with_capacity_in((text.source.len() / 4 + 2).min(150), arena);
        let fault = Fault { problem: Problem::ExpectedValue, at: 0, token: 0, path: std::vec::Vec::new() };
        Self { text, arena, tokens, newlines: 0, fault }
    }

    #[inline(always)]
    pub fn run(mut self, start: usize, extent: Extent) -> Result<Prefix<'a>, Fault<'a>> {
        match self.document(start, extent) {
            Ok(end) => Ok(Prefix { value: Node(self.tokens.into_bump_slice()), end, newlines: self.newlines }),
            Err(Stopped) => {
                self.fault.path.reverse();
                Err(self.fault)
            }
        }
    }

    /// The members that the damaged object at `start` shows; none if it is no object, or is sound.
    pub fn members_before_fault(mut self, start: usize) -> Members<'a> {
        let torn = self.text.byte(start) == b'{' && self.object(start, 1).is_err();
        Members(if torn { &self.tokens.into_bump_slice()[1..] } else { &[] })
    }

    #[inline(always)]
    fn document(&mut self, start: usize, extent: Extent) -> Parsed {
        let end = self.value(start, 0)?;
        if extent == Extent::Whole {
            let (after, _) = self.next(end);
            if after < self.text.source.len() {
                return Err(self.stop(Problem::ExpectedEnd, after, after));
            }
        }
        Ok(end)
    }

    /// Any value, and so one that is not [`MarkedText::short_value`].
    #[inline(always)]
    fn value(&mut self, at: usize, depth: usize) -> Parsed {
        if self.text.byte(at) == b'{' { self.object(at, depth + 1) } else { self.other_value(at, depth) }
    }

    #[inline(never)]
    fn other_value(&mut self, at: usize, depth: usize) -> Parsed {
        let (at, byte) = self.next(at);
        match byte {
            b'"' => {
                let (string, tag) = self.string(at)?;
                self.push(Token::scalar(tag, string));
                Ok(at + string.len() + 2)
            }
            b'0'..=b'9' if let Some(token) = self.text.last_integer(at) => {
                self.push(token);
                Ok(at + token.text.len())
            }
            b'0'..=b'9' | b'-' if STRICT || self.text.byte(at + 1) != b'I' => self.number(at),
            b'[' => self.array(at, depth + 1),
            b'{' => self.object(at, depth + 1),
            _ => self.word(at),
        }
    }

    fn object(&mut self, open: usize, depth: usize) -> Parsed {
        if depth > Self::DEEPEST {
            return self.too_deep(open);
        }
        let (text, index) = (self.text, self.begin());
        let (mut keys, mut shared, mut members) = (0, 0, 0);
        let (mut at, first) = self.first_inside(open);
        let mut more = first != b'}';
        while more {
            let (key, after) = match text.short_key(at) {
                Some(short) => short,
                None => {
                    let (key, end) = self.other_key(at).map_err(|Stopped| self.leave_object(index, members, false))?;
                    (key, text.cursor(end))
                }
            };
            let bit = key_bit(key);
            (shared, keys) = (shared | keys & bit, keys | bit);
            let key = Token::scalar(Tag::Plain, key);
            let end = match self.separator(after, b':') {
                ControlFlow::Continue(start) if let Some((value, end)) = text.short_value(start) => {
                    unchecked::push(&mut self.tokens, [key, value]);
                    end
                }
                ControlFlow::Continue(start) => {
                    self.push(key);
                    text.cursor(self.value(start, depth).map_err(|Stopped| self.leave_object(index, members, true))?)
                }
                ControlFlow::Break(at) => {
                    self.push(key);
                    self.stop(Problem::ExpectedColon, at, at);
                    return Err(self.leave_object(index, members, false));
                }
            };
            members += 1;
            self.has_room(end).map_err(|Stopped| self.leave_object(index, members, false))?;
            (at, more) = match self.separator(end, b',') {
                ControlFlow::Continue(next) => (next, true),
                ControlFlow::Break(close) => (close, false),
            };
        }
        let Some(source) = unchecked::enclosed(text.source, open, at, *b"{}") else {
            self.stop(Problem::ExpectedCommaOrBrace, at, at);
            return Err(self.leave_object(index, members, false));
        };
        if STRICT && shared != 0 {
            self.distinct_keys(index, members)?;
        }
        let tag = if STRICT || shared == 0 { Tag::Object } else { Tag::LooseObject };
        self.tokens[index] = Token::container(tag, source, self.tokens.len() - index, keys, members);
        Ok(at + 1)
    }

    /// Crosses `separator` and the usual white space after it. If something else comes, says where.
    #[inline(always)]
    fn separator(&mut self, Cursor { at, ahead }: Cursor, separator: u8) -> ControlFlow<usize, usize> {
        if ahead == u16::from_le_bytes([separator, b' ']) {
            return ControlFlow::Continue(at + 2);
        }
        let [first, second] = ahead.to_le_bytes();
        if first == separator {
            ControlFlow::Continue(if separator == b',' && second == b'\n' { self.line_break(at + 1) } else { at + 1 })
        } else if first > b' ' {
            ControlFlow::Break(at)
        } else {
            let at = if first == b'\n' { self.line_break(at) } else { at };
            let (at, byte) = self.next(at);
            if byte == separator { ControlFlow::Continue(at + 1) } else { ControlFlow::Break(at) }
        }
    }

    /// A key that is long, escaped, indented or near the end of the text: its value, and the position after it.
    #[inline(never)]
    fn other_key(&mut self, at: usize) -> Result<(&'a str, usize), Stopped> {
        let (open, byte) = self.next(at);
        if byte != b'"' {
            return Err(self.stop(Problem::ExpectedKey, open, open));
        }
        let (source, tag) = self.string(open)?;
        Ok((if tag == Tag::Plain { source } else { string::unescape_in(source, self.arena) }, open + source.len() + 2))
    }

    /// Leaves the `whole` members of the object at `index` readable, and then any key whose value
    /// is unfinished, with a null. Repeated keys are sought when an object ends, so the fault must
    /// give way to one that came before it.
    #[cold]
    fn leave_object(&mut self, index: usize, whole: usize, in_value: bool) -> Stopped {
        let key = self.member(index, whole);
        if in_value {
            self.fault.path.push(Step::Key(self.tokens[key].text));
        }
        let count = whole + usize::from(key < self.tokens.len());
        self.tokens.truncate(key + 1);
        self.push(Token::scalar(Tag::Null, ""));
        if STRICT && self.fault.problem != Problem::TooDeep {
            let _: Result<(), Stopped> = self.distinct_keys(index, count);
        }
        Stopped
    }

    /// The index of the key of the `nth` member of the object at `index`.
    fn member(&self, index: usize, nth: usize) -> usize {
        (0..nth).fold(index + 1, |key, _| key + 1 + self.tokens[key + 1].span.get() as usize)
    }

    #[inline(never)]
    fn distinct_keys(&mut self, index: usize, count: usize) -> Result<(), Stopped> {
        let members = Members(&self.tokens[index + 1..]);
        let Some(repeat) = first_repeat(members.map(|(key, _)| key), count) else {
            return Ok(());
        };
        let (key, before) = (self.member(index, repeat), self.member(index, repeat - 1) + 1);
        // A decoded key no longer points into the text, but the value before it does.
        let source = self.tokens[before].text;
        let after = source.as_ptr().addr() - self.text.source.as_ptr().addr() + source.len() + 1;
        let at = after + self.text.source[after..].find('"').unwrap_or(0);
        self.fault.path = vec![Step::Key(self.tokens[key].text)];
        Err(self.stop(Problem::DuplicateKey, at, at))
    }

    fn array(&mut self, open: usize, depth: usize) -> Parsed {
        if depth > Self::DEEPEST {
            return self.too_deep(open);
        }
        let (text, index) = (self.text, self.begin());
        let mut length = 0;
        let (mut at, first) = self.first_inside(open);
        let mut more = first != b']';
        while more {
            let end = if let Some((value, end)) = text.short_value(at) {
                self.push(value);
                end
            } else {
                text.cursor(self.value(at, depth).inspect_err(|Stopped| self.fault.path.push(Step::Index(length)))?)
            };
            length += 1;
            self.has_room(end)?;
            (at, more) = match self.separator(end, b',') {
                ControlFlow::Continue(next) => (next, true),
                ControlFlow::Break(close) => (close, false),
            };
        }
        let Some(source) = unchecked::enclosed(text.source, open, at, *b"[]") else {
            return Err(self.stop(Problem::ExpectedCommaOrBracket, at, at));
        };
        self.tokens[index] = Token::container(Tag::Array, source, self.tokens.len() - index, length as u64, 0);
        Ok(at + 1)
    }

    #[inline(always)]
    fn has_room(&mut self, Cursor { at, .. }: Cursor) -> Result<(), Stopped> {
        if !STRICT && self.tokens.len() > MAX_RECORD_VALUES { Err(self.stop(Problem::TooMany, at, at)) } else { Ok(()) }
    }

    /// A record has room for its own levels around an inline answer.
    const DEEPEST: usize = if STRICT { MAX_DEPTH } else { 2 * MAX_DEPTH };

    /// A record keeps what lies deeper as text alone, for it may be an answer that fails as too deep.
    #[cold]
    fn too_deep(&mut self, open: usize) -> Parsed {
        let (mut at, mut depth) = (open, 0_usize);
        loop {
            match self.text.byte(at) {
                _ if STRICT => return Err(self.stop(Problem::TooDeep, open, open)),
                0 | b'\n' => return Err(self.stop(Problem::TooDeep, at, open)),
                b'"' => at += self.string(at)?.0.len() + 1,
                b'{' if self.text.byte(at - 1) == b'}' => return Err(self.stop(Problem::TooDeep, at, open)),
                b'[' | b'{' => depth += 1,
                b']' | b'}' if depth == 1 => break,
                b']' | b'}' => depth -= 1,
                _ => {}
            }
            at += 1;
        }
        self.push(Token::scalar(Tag::Array, &self.text.source[open..=at]));
        Ok(at + 1)
    }

    /// Holds a container's place until its end is known.
    #[inline(always)]
    fn begin(&mut self) -> usize {
        self.push(Token::scalar(Tag::Null, ""));
        self.tokens.len() - 1
    }

    #[inline(always)]
    fn push(&mut self, token: Token<'a>) {
        unchecked::push(&mut self.tokens, [token]);
    }

    /// What lies between the quotes, and whether it has escapes.
    #[inline(always)]
    fn string(&mut self, open: usize) -> Result<(&'a str, Tag), Stopped> {
        let bytes = self.text.source.as_bytes();
        let (mut at, mut tag) = (self.text.marks.next(open + 1), Tag::Plain);
        loop {
            let is_escaped = || bytes[..at].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1;
            let after = match bytes.get(at) {
                Some(b'"') => return Ok((&self.text.source[open + 1..at], tag)),
                Some(b'\\') => {
                    tag = Tag::Escaped;
                    at + 1
                }
                None => return Err(self.stop(Problem::UnclosedString, at, open)),
                Some(b'u') => self.unicode_escape(open, at - 1)?,
                Some(_) if is_escaped() => return Err(self.stop(Problem::BadEscape, at - 1, open)),
                Some(b'\t') if !STRICT => at + 1,
                Some(_) => return Err(self.stop(Problem::ControlCharacter, at, open)),
            };
            at = self.text.marks.next(after);
        }
    }

    /// The `\u` escape or surrogate pair at `at`, in the string that begins at `open`.
    fn unicode_escape(&mut self, open: usize, at: usize) -> Parsed {
        let rest = &self.text.source.as_bytes()[at..];
        if let Some((_, length)) = string::unicode_escape(rest) {
            return Ok(at + length);
        }
        let is_cut = |rest: &[u8]| {
            let fits =
                |(index, byte): (usize, &u8)| b"\\u".get(index).map_or(byte.is_ascii_hexdigit(), |lead| lead == byte);
            rest.len() < 6 && rest.iter().enumerate().all(fits)
        };
        Err(match string::code_unit(rest) {
            None if is_cut(rest) => self.stop(Problem::UnclosedString, self.text.source.len(), open),
            None => self.stop(Problem::BadEscape, at, open),
            Some(..0xDC00) if is_cut(&rest[6..]) => self.stop(Problem::UnclosedString, self.text.source.len(), open),
            Some(_) => self.stop(Problem::LoneSurrogate, at, open),
        })
    }

    #[inline(always)]
    fn number(&mut self, start: usize) -> Parsed {
        let first = start + usize::from(self.text.byte(start) == b'-');
        let whole = self.digits(start, first)?;
        if self.text.byte(first) == b'0' && whole > first + 1 {
            return Err(self.stop(Problem::BadNumber, first + 1, start));
        }
        let mut end = whole;
        if self.text.byte(end) == b'.' {
            end = self.digits(start, end + 1)?;
        }
        if matches!(self.text.byte(end), b'e' | b'E') {
            end = self.digits(start, end + 1 + usize::from(matches!(self.text.byte(end + 1), b'+' | b'-')))?;
        }
        let mut token =
            Token::scalar(if end > whole { Tag::Decimal } else { Tag::LongInteger }, &self.text.source[start..end]);
        if end == whole && whole - first <= 18 {
            let digits = self.text.source.as_bytes()[first..whole].iter();
            let value = digits.fold(0, |value, digit| value * 10 + u64::from(digit - b'0'));
            (token.tag, token.payload) = (Tag::SmallInteger, if first > start { value.wrapping_neg() } else { value });
        }
        self.push(token);
        Ok(end)
    }

    /// One digit or more from `first`, in the number that begins at `start`.
    #[inline(always)]
    fn digits(&mut self, start: usize, first: usize) -> Parsed {
        let end = self.text.after_digits(first);
        if end > first { Ok(end) } else { Err(self.stop(Problem::BadNumber, first, start)) }
    }

    #[inline(always)]
    fn word(&mut self, at: usize) -> Parsed {
        let (tag, length) = match &self.text.source.as_bytes()[at..] {
            [b'n', b'u', b'l', b'l', ..] => (Tag::Null, 4),
            [b't', b'r', b'u', b'e', ..] => (Tag::True, 4),
            [b'f', b'a', b'l', b's', b'e', ..] => (Tag::False, 5),
            rest if !STRICT && rest.starts_with(b"NaN") => (Tag::Decimal, 3),
            rest if !STRICT && rest.starts_with(b"Infinity") => (Tag::Decimal, 8),
            rest if !STRICT && rest.starts_with(b"-Infinity") => (Tag::Decimal, 9),
            _ => return Err(self.stop(Problem::ExpectedValue, at, at)),
        };
        self.push(Token::scalar(tag, &self.text.source[at..at + length]));
        Ok(at + length)
    }

    /// [`Self::next`] after the bracket at `open`.
    #[inline(always)]
    fn first_inside(&mut self, open: usize) -> (usize, u8) {
        let at = if self.text.byte(open + 1) == b'\n' { self.line_break(open + 1) } else { open + 1 };
        self.next(at)
    }

    /// The first byte from `at` that is not white space, and its position.
    #[inline(always)]
    fn next(&mut self, at: usize) -> (usize, u8) {
        match self.text.byte(at) {
            byte @ 0x21.. => (at, byte),
            _ => self.skip_space(at),
        }
    }

    #[inline(never)]
    fn skip_space(&mut self, mut at: usize) -> (usize, u8) {
        loop {
            let byte = self.text.byte(at);
            if byte == b'\n' {
                at = self.line_break(at);
            } else if matches!(byte, b' ' | b'\t' | b'\r') {
                at += 1;
            } else {
                return (at, byte);
            }
        }
    }

    /// Crosses the line feed at `at`, and up to eight spaces.
    #[inline(always)]
    fn line_break(&mut self, at: usize) -> usize {
        self.newlines += u64::from(!STRICT);
        at + 1 + (self.text.eight(at + 1) ^ u64::from_le_bytes([b' '; 8])).trailing_zeros() as usize / 8
    }

    #[cold]
    fn stop(&mut self, problem: Problem, at: usize, token: usize) -> Stopped {
        (self.fault.problem, self.fault.at, self.fault.token) = (problem, at, token);
        Stopped
    }
}
