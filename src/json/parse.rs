//! Text to tape.

use bumpalo::collections::Vec;
use hashbrown::HashSet;

use super::string;
use super::tape::{Members, Tag, Token, key_bit, same_text};
use super::{Arena, Fault, Node, Problem, Step};

/// The deepest nesting that an answer may have.
pub const MAX_DEPTH: usize = 128;

/// Parses exactly one RFC 8259 value, with no repeated key and no lone surrogate.
#[inline]
pub fn parse<'a>(text: &'a str, arena: &'a Arena) -> Result<Node<'a>, Fault<'a>> {
    Parser::<true>::run(text, arena, Extent::Whole).map(|prefix| prefix.value)
}

/// [`parse`] for a text that may go on after its first value. Also gives where that value ends.
pub fn parse_prefix<'a>(text: &'a str, arena: &'a Arena) -> Result<(Node<'a>, usize), Fault<'a>> {
    Parser::<true>::run(text, arena, Extent::Prefix).map(|prefix| (prefix.value, prefix.end))
}

/// Parses one value as loggers write them: `NaN`, `Infinity`, repeated keys, lone surrogates, raw
/// tabs and any nesting pass.
pub fn parse_lenient<'a>(text: &'a str, arena: &'a Arena) -> Result<Node<'a>, Fault<'a>> {
    Parser::<false>::run(text, arena, Extent::Whole).map(|prefix| prefix.value)
}

/// [`parse_lenient`] for a text that may go on after its first value.
#[inline]
pub fn parse_lenient_prefix<'a>(text: &'a str, arena: &'a Arena) -> Result<Prefix<'a>, Fault<'a>> {
    Parser::<false>::run(text, arena, Extent::Prefix)
}

/// The keys that a damaged record shows at its top level before its first fault.
pub fn keys_before_fault<'a>(text: &'a str, arena: &'a Arena) -> impl Iterator<Item = &'a str> {
    let mut parser = Parser::<false>::new(text, arena);
    let torn = text.starts_with('{') && parser.value(0, 0).is_err();
    Members(if torn { &parser.tokens.into_bump_slice()[1..] } else { &[] }).map(|(key, _)| key)
}

/// The first value of a text.
pub struct Prefix<'a> {
    pub value: Node<'a>,
    pub end: usize,
    /// How many line feeds lie before `end`.
    pub newlines: u64,
}

#[derive(PartialEq)]
enum Extent {
    Whole,
    Prefix,
}

/// Each step takes the position of its first byte and returns the position after its last.
struct Parser<'a, const STRICT: bool> {
    text: &'a str,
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
    fn new(text: &'a str, arena: &'a Arena) -> Self {
        let tokens = Vec::with_capacity_in((text.len() / 4 + 2).min(256), arena);
        let fault = Fault { problem: Problem::ExpectedValue, at: 0, token: 0, path: std::vec::Vec::new() };
        Self { text, arena, tokens, newlines: 0, fault }
    }

    #[inline(always)]
    fn run(text: &'a str, arena: &'a Arena, extent: Extent) -> Result<Prefix<'a>, Fault<'a>> {
        let mut parser = Self::new(text, arena);
        match parser.document(extent) {
            Ok(end) => {
                Ok(Prefix { value: Node::first(parser.tokens.into_bump_slice()), end, newlines: parser.newlines })
            }
            Err(Stopped) => {
                parser.fault.path.reverse();
                Err(parser.fault)
            }
        }
    }

    fn document(&mut self, extent: Extent) -> Parsed {
        let end = self.value(0, 0)?;
        if extent == Extent::Whole {
            let (after, _) = self.next(end);
            if after < self.text.len() {
                return self.stop(Problem::ExpectedEnd, after, after);
            }
        }
        Ok(end)
    }

    #[inline(always)]
    fn value(&mut self, at: usize, depth: usize) -> Parsed {
        match self.next(at) {
            (at, b'"') => {
                let (close, tag) = self.string::<32>(at)?;
                self.tokens.push(Token::scalar(tag, &self.text[at + 1..close]));
                Ok(close + 1)
            }
            (at, b'0'..=b'9') => self.number(at),
            (at, b'{') => self.object(at, depth + 1),
            (at, b'[') => self.array(at, depth + 1),
            (at, _) => self.word(at),
        }
    }

    fn object(&mut self, open: usize, depth: usize) -> Parsed {
        if depth > Self::DEEPEST {
            return self.too_deep(open);
        }
        let index = self.begin();
        let (mut keys, mut shared, mut members) = (0, 0, 0_usize);
        let (mut at, mut byte) = self.next(open + 1);
        if byte != b'}' {
            loop {
                let member = self.tokens.len();
                let Ok(key) = self.key(at, byte) else {
                    return self.leave_object(index, member);
                };
                let bit = key_bit(key.0);
                (keys, shared, members) = (keys | bit, shared | keys & bit, members + 1);
                let Ok(end) = self.value(key.1, depth) else {
                    self.fault.path.push(Step::Key(key.0));
                    return self.leave_object(index, member);
                };
                (at, byte) = self.next(end);
                match byte {
                    b',' => (at, byte) = self.next(at + 1),
                    b'}' => break,
                    _ => {
                        let _: Parsed = self.stop(Problem::ExpectedCommaOrBrace, at, at);
                        return self.leave_object(index, self.tokens.len());
                    }
                }
            }
        }
        if STRICT && shared != 0 {
            self.distinct_keys(index, members)?;
        }
        let tag = if STRICT || shared == 0 { Tag::Object } else { Tag::LooseObject };
        let (text, span) = (&self.text[open..=at], (self.tokens.len() - index) as u32);
        self.tokens[index] = Token { text, payload: keys, span, members: members.try_into().unwrap_or(u16::MAX), tag };
        Ok(at + 1)
    }

    /// A key and its colon: the decoded key, and where its value may begin.
    #[inline(always)]
    fn key(&mut self, open: usize, byte: u8) -> Result<(&'a str, usize), Stopped> {
        if byte != b'"' {
            return self.stop(Problem::ExpectedKey, open, open);
        }
        let (close, tag) = self.string::<16>(open)?;
        let mut key = &self.text[open + 1..close];
        if tag == Tag::Escaped {
            key = string::unescape_in(key, self.arena);
        }
        self.tokens.push(Token::scalar(Tag::Plain, key));
        match self.next(close + 1) {
            (colon, b':') => Ok((key, colon + 1)),
            (at, _) => self.stop(Problem::ExpectedColon, at, at),
        }
    }

    /// Leaves the members so far readable, with a null for the unfinished value of the key at `member`.
    /// Repeated keys are sought when an object ends, so the fault must give way to one that came before it.
    #[cold]
    fn leave_object(&mut self, index: usize, member: usize) -> Parsed {
        self.tokens.truncate(member + 1);
        self.tokens.push(Token::scalar(Tag::Null, ""));
        if STRICT && self.fault.problem != Problem::TooDeep {
            self.distinct_keys(index, Members(&self.tokens[index + 1..]).count())?;
        }
        Err(Stopped)
    }

    #[inline(never)]
    fn distinct_keys(&mut self, index: usize, count: usize) -> Result<(), Stopped> {
        let members = Members(&self.tokens[index + 1..]);
        let Some(repeat) = first_repeat(members.map(|(key, _)| key), count) else {
            return Ok(());
        };
        let (mut key, mut before) = (index + 1, index);
        for _ in 0..repeat {
            (key, before) = (key + 1 + self.tokens[key + 1].span as usize, key + 1);
        }
        // A decoded key no longer points into the text, but the value before it does.
        let source = self.tokens[before].text;
        let after = source.as_ptr().addr() - self.text.as_ptr().addr() + source.len() + 1;
        let at = after + self.text[after..].find('"').unwrap_or(0);
        self.fault.path = vec![Step::Key(self.tokens[key].text)];
        self.stop(Problem::DuplicateKey, at, at)
    }

    fn array(&mut self, open: usize, depth: usize) -> Parsed {
        if depth > Self::DEEPEST {
            return self.too_deep(open);
        }
        let index = self.begin();
        let mut length = 0;
        let (mut at, mut byte) = self.next(open + 1);
        if byte != b']' {
            loop {
                let Ok(end) = self.value(at, depth) else {
                    self.fault.path.push(Step::Index(length));
                    return Err(Stopped);
                };
                length += 1;
                (at, byte) = self.next(end);
                match byte {
                    b',' => at += 1,
                    b']' => break,
                    _ => return self.stop(Problem::ExpectedCommaOrBracket, at, at),
                }
            }
        }
        let (text, span) = (&self.text[open..=at], (self.tokens.len() - index) as u32);
        self.tokens[index] = Token { text, payload: length as u64, span, members: 0, tag: Tag::Array };
        Ok(at + 1)
    }

    /// A record has room for its own levels around an inline answer.
    const DEEPEST: usize = if STRICT { MAX_DEPTH } else { 2 * MAX_DEPTH };

    /// A record keeps what lies deeper as text alone, for it may be an answer that fails as too deep.
    #[cold]
    fn too_deep(&mut self, open: usize) -> Parsed {
        let (mut at, mut depth) = (open, 0_usize);
        loop {
            match self.byte(at) {
                _ if STRICT => return self.stop(Problem::TooDeep, open, open),
                0 | b'\n' => return self.stop(Problem::TooDeep, at, open),
                b'"' => at = self.string::<16>(at)?.0,
                b'[' | b'{' => depth += 1,
                b']' | b'}' if depth == 1 => break,
                b']' | b'}' => depth -= 1,
                _ => {}
            }
            at += 1;
        }
        self.tokens.push(Token::scalar(Tag::Array, &self.text[open..=at]));
        Ok(at + 1)
    }

    /// Holds a container's place until its end is known.
    #[inline(always)]
    fn begin(&mut self) -> usize {
        self.tokens.push(Token::scalar(Tag::Null, ""));
        self.tokens.len() - 1
    }

    /// The position of the closing quote, and whether there are escapes before it.
    #[inline(always)]
    fn string<const WIDTH: usize>(&mut self, open: usize) -> Result<(usize, Tag), Stopped> {
        let at = string::plain_prefix::<WIDTH>(self.text.as_bytes(), open + 1);
        if self.byte(at) == b'"' { Ok((at, Tag::Plain)) } else { self.long_string(open, at) }
    }

    #[inline(never)]
    fn long_string(&mut self, open: usize, mut at: usize) -> Result<(usize, Tag), Stopped> {
        let bytes = self.text.as_bytes();
        let mut tag = Tag::Plain;
        loop {
            let stop = string::scan::<STRICT>(bytes, at);
            if stop.escapes {
                tag = Tag::Escaped;
            }
            if stop.doubtful {
                self.unicode_escapes(open, stop.at)?;
            }
            at = stop.at;
            let escaped = || bytes[..at].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1;
            match bytes.get(at) {
                Some(b'"') => return Ok((at, tag)),
                None => return self.stop(Problem::UnclosedString, at, open),
                Some(_) if escaped() => return self.stop(Problem::BadEscape, at - 1, open),
                Some(b'\t') if !STRICT => at += 1,
                Some(_) => return self.stop(Problem::ControlCharacter, at, open),
            }
        }
    }

    /// Checks each `\u` between `open` and `end`.
    fn unicode_escapes(&mut self, open: usize, end: usize) -> Result<(), Stopped> {
        let bytes = self.text.as_bytes();
        let mut at = open;
        while let Some(skipped) = bytes.get(at..end).and_then(|rest| rest.iter().position(|&byte| byte == b'\\')) {
            at += skipped;
            let rest = &bytes[at..];
            if !rest.starts_with(b"\\u") {
                at += 2;
            } else if let Some((_, length)) = string::unicode_escape(rest) {
                at += length;
            } else {
                let cut = |rest: &[u8]| {
                    let fits = |(index, byte): (usize, &u8)| {
                        b"\\u".get(index).map_or(byte.is_ascii_hexdigit(), |lead| lead == byte)
                    };
                    rest.len() < 6 && rest.iter().enumerate().all(fits)
                };
                return match string::code_unit(rest) {
                    None if cut(rest) => self.stop(Problem::UnclosedString, bytes.len(), open),
                    None => self.stop(Problem::BadEscape, at, open),
                    Some(..0xDC00) if cut(&rest[6..]) => self.stop(Problem::UnclosedString, bytes.len(), open),
                    Some(_) => self.stop(Problem::LoneSurrogate, at, open),
                };
            }
        }
        Ok(())
    }

    /// Reads the commonest number, a whole one of under eight digits, without a branch on its length.
    #[inline(always)]
    fn number(&mut self, start: usize) -> Parsed {
        let (count, digits) = leading_digits(self.eight(start));
        let end = start + count;
        if count == 8 || matches!(self.byte(end), b'.' | b'e' | b'E') || (count > 1) & (digits as u8 == 0) {
            return self.any_number(start);
        }
        let token = Token::scalar(Tag::SmallInteger, &self.text[start..end]);
        self.tokens.push(Token { payload: digits_value(digits, count), ..token });
        Ok(end)
    }

    #[inline(never)]
    fn any_number(&mut self, start: usize) -> Parsed {
        let first = start + usize::from(self.byte(start) == b'-');
        let whole = self.digits(start, first)?;
        if self.byte(first) == b'0' && whole > first + 1 {
            return self.stop(Problem::BadNumber, first + 1, start);
        }
        let mut end = whole;
        if self.byte(end) == b'.' {
            end = self.digits(start, end + 1)?;
        }
        if matches!(self.byte(end), b'e' | b'E') {
            end = self.digits(start, end + 1 + usize::from(matches!(self.byte(end + 1), b'+' | b'-')))?;
        }
        let mut token =
            Token::scalar(if end > whole { Tag::Decimal } else { Tag::LongInteger }, &self.text[start..end]);
        if end == whole && whole - first <= 18 {
            let digits = self.text.as_bytes()[first..whole].iter();
            let value = digits.fold(0, |value, digit| value * 10 + u64::from(digit - b'0'));
            (token.tag, token.payload) = (Tag::SmallInteger, if first > start { value.wrapping_neg() } else { value });
        }
        self.tokens.push(token);
        Ok(end)
    }

    /// One digit or more from `first`, in the number that begins at `start`.
    #[inline(always)]
    fn digits(&mut self, start: usize, first: usize) -> Parsed {
        let mut end = first;
        loop {
            let (count, _) = leading_digits(self.eight(end));
            end += count;
            if count < 8 {
                return if end > first { Ok(end) } else { self.stop(Problem::BadNumber, first, start) };
            }
        }
    }

    fn word(&mut self, at: usize) -> Parsed {
        let (tag, length) = match &self.text.as_bytes()[at..] {
            [b'n', b'u', b'l', b'l', ..] => (Tag::Null, 4),
            [b't', b'r', b'u', b'e', ..] => (Tag::True, 4),
            [b'f', b'a', b'l', b's', b'e', ..] => (Tag::False, 5),
            rest if !STRICT && rest.starts_with(b"NaN") => (Tag::Decimal, 3),
            rest if !STRICT && rest.starts_with(b"Infinity") => (Tag::Decimal, 8),
            rest if !STRICT && rest.starts_with(b"-Infinity") => (Tag::Decimal, 9),
            [b'-', ..] => return self.any_number(at),
            _ => return self.stop(Problem::ExpectedValue, at, at),
        };
        self.tokens.push(Token::scalar(tag, &self.text[at..at + length]));
        Ok(at + length)
    }

    /// The first byte from `at` that is not white space, and its position.
    #[inline(always)]
    fn next(&mut self, mut at: usize) -> (usize, u8) {
        loop {
            match self.byte(at) {
                byte @ 0x21.. => return (at, byte),
                b' ' => at += 1,
                b'\n' => {
                    if !STRICT {
                        self.newlines += 1;
                    }
                    let indent = (self.eight(at + 1) ^ u64::from_le_bytes([b' '; 8])).trailing_zeros() / 8;
                    at += 1 + indent as usize;
                }
                b'\t' | b'\r' => at += 1,
                byte => return (at, byte),
            }
        }
    }

    /// NUL past the end of the text, where it is as out of place as anywhere.
    #[inline(always)]
    fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }

    /// The eight [`Self::byte`]s from `at`, the first lowest.
    #[inline(always)]
    fn eight(&self, at: usize) -> u64 {
        let rest = &self.text.as_bytes()[at..];
        match rest.first_chunk() {
            Some(eight) => u64::from_le_bytes(*eight),
            None => rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
        }
    }

    #[cold]
    fn stop<T>(&mut self, problem: Problem, at: usize, token: usize) -> Result<T, Stopped> {
        (self.fault.problem, self.fault.at, self.fault.token) = (problem, at, token);
        Err(Stopped)
    }
}

/// How many of eight bytes are digits before the first that is not, and their values, a byte each.
#[inline(always)]
fn leading_digits(eight: u64) -> (usize, u64) {
    let values = eight ^ u64::from_le_bytes([b'0'; 8]);
    let above_nine = (values.wrapping_add(u64::from_le_bytes([0x76; 8])) | values) & u64::from_le_bytes([0x80; 8]);
    (above_nine.trailing_zeros() as usize / 8, values)
}

/// The number that the first `count` (1 to 8) of [`leading_digits`] spell: pairs, then fours, then all.
#[inline(always)]
fn digits_value(values: u64, count: usize) -> u64 {
    let ones = values << (64 - 8 * count);
    let pairs = (ones.wrapping_mul(10) + (ones >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(10_000) + (fours >> 32)) & 0xffff_ffff
}

/// The position of the first of `count` keys that repeats an earlier one.
fn first_repeat<'a>(keys: impl Iterator<Item = &'a str> + Clone, count: usize) -> Option<usize> {
    if count > 96 {
        let mut seen = HashSet::with_capacity(count);
        return keys.clone().position(|key| !seen.insert(key));
    }
    // A filter far wider than the object's own leaves next to nothing to compare.
    let mut filter = [0_u64; 64];
    keys.clone().enumerate().position(|(index, key)| {
        let bytes = key.as_bytes();
        let ends = match (bytes.first_chunk(), bytes.last_chunk()) {
            (Some(&first), Some(&last)) => {
                u64::from(u32::from_le_bytes(first)) << 32 | u64::from(u32::from_le_bytes(last))
            }
            _ => bytes.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)),
        };
        let middle = u64::from(bytes.get(bytes.len() / 2).copied().unwrap_or(0));
        let hash =
            (ends ^ (middle << 8 | bytes.len() as u64).rotate_left(23)).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 52;
        let (word, bit) = (&mut filter[hash as usize / 64], 1 << (hash % 64));
        let suspect = *word & bit != 0;
        *word |= bit;
        suspect && keys.clone().take(index).any(|earlier| same_text(earlier, key))
    })
}
