//! A parsed document: one slice of tokens in source order, read through [`Node`].

use std::borrow::Cow;
use std::fmt;
use std::num::NonZeroU32;

use unicode_normalization::UnicodeNormalization;

use super::{Arena, string};

/// The six types of JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Null,
    Boolean,
    Number,
    String,
    Array,
    Object,
}

/// One step of a path into a document.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u16)]
pub(super) enum Tag {
    Null,
    False,
    True,
    /// An integer of at most 18 digits, whose value is in the token.
    SmallInteger,
    LongInteger,
    /// Any number with a fraction or an exponent, and the non-finite ones of a lenient parse.
    Decimal,
    /// A string whose text is its value.
    Plain,
    /// A string whose text still has its escapes.
    Escaped,
    Array,
    /// An object whose keys are known to differ.
    Object,
    /// An object of a log record that may repeat a key, in which case the last one counts.
    LooseObject,
    /// The row of a sheet, whose keys are found by [`same_name`].
    Row,
}

/// A container is followed by its content; an object's content is key, value, key, value.
#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    /// The source of the value; for a string, what lies between the quotes. A key is always decoded.
    pub text: &'a str,
    /// The value of a small integer, the union of an object's [`key_bit`]s, or an array's length.
    /// For a plain string, 1 if it is a cell and 2 if that is between semicolons.
    pub payload: u64,
    /// How many tokens the value spans, itself included, so that skipping it is one jump.
    pub span: NonZeroU32,
    /// An object's length, when it is under `u16::MAX`.
    pub members: u16,
    pub tag: Tag,
}

impl<'a> Token<'a> {
    #[inline]
    pub const fn scalar(tag: Tag, text: &'a str) -> Self {
        Token { text, payload: 0, span: NonZeroU32::MIN, members: 0, tag }
    }

    /// A container of `span` tokens, itself included.
    #[inline(always)]
    pub fn container(tag: Tag, text: &'a str, span: usize, payload: u64, members: usize) -> Self {
        let span = NonZeroU32::new(span as u32).unwrap_or(NonZeroU32::MIN);
        Token { text, payload, span, members: members.try_into().unwrap_or(u16::MAX), tag }
    }
}

/// One of 64 bits, picked by a key. An object holds the union of its keys' bits, which rules out
/// most absent keys, and most repeated ones, without comparing any text.
#[inline(always)]
pub(super) const fn key_bit(key: &str) -> u64 {
    let bytes = key.as_bytes();
    let (Some(&first), Some(&last)) = (bytes.first(), bytes.last()) else {
        return 1;
    };
    1 << ((bytes.len() * 5 + first as usize * 3 + last as usize) % 64)
}

/// A key prepared for many lookups.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Key {
    name: Box<str>,
    bit: u64,
}

impl Key {
    pub fn new(name: &str) -> Self {
        Key { name: name.into(), bit: key_bit(name) }
    }

    pub fn as_str(&self) -> &str {
        &self.name
    }
}

/// A value in a document: its own token, then those of its content. Two words, so it travels in registers.
#[derive(Clone, Copy)]
pub struct Node<'a>(pub(super) &'a [Token<'a>]);

impl<'a> Node<'a> {
    pub const NULL: Node<'static> = Node(&[Token::scalar(Tag::Null, "null")]);

    pub const EMPTY_OBJECT: Node<'static> = Node(&[Token::scalar(Tag::Object, "{}")]);

    /// A string on its own, outside any document.
    pub fn string(value: &'a str, arena: &'a Arena) -> Self {
        Node(arena.alloc([Token::scalar(Tag::Plain, value)]))
    }

    /// Calls `with` on a string that needs no arena.
    pub fn with_string<T>(value: &str, with: impl FnOnce(Node<'_>) -> T) -> T {
        with(Node(&[Token::scalar(Tag::Plain, value)]))
    }

    #[inline(always)]
    fn token(self) -> &'a Token<'a> {
        &self.0[0]
    }

    #[inline]
    pub fn kind(self) -> Type {
        match self.token().tag {
            Tag::Null => Type::Null,
            Tag::False | Tag::True => Type::Boolean,
            Tag::SmallInteger | Tag::LongInteger | Tag::Decimal => Type::Number,
            Tag::Plain | Tag::Escaped => Type::String,
            Tag::Array => Type::Array,
            Tag::Object | Tag::LooseObject | Tag::Row => Type::Object,
        }
    }

    #[inline]
    pub fn is_null(self) -> bool {
        self.token().tag == Tag::Null
    }

    #[inline]
    pub fn is_number(self) -> bool {
        matches!(self.token().tag, Tag::SmallInteger | Tag::LongInteger | Tag::Decimal)
    }

    #[inline]
    pub fn is_string(self) -> bool {
        matches!(self.token().tag, Tag::Plain | Tag::Escaped)
    }

    #[inline]
    pub fn is_array(self) -> bool {
        self.token().tag == Tag::Array
    }

    #[inline]
    pub fn is_object(self) -> bool {
        matches!(self.token().tag, Tag::Object | Tag::LooseObject | Tag::Row)
    }

    #[inline]
    pub fn as_bool(self) -> Option<bool> {
        match self.token().tag {
            Tag::False => Some(false),
            Tag::True => Some(true),
            _ => None,
        }
    }

    /// How many values it is made of, keys included, which bounds the cost of a pass over it.
    #[inline]
    pub fn extent(self) -> usize {
        self.0.len()
    }

    /// Whether this is a number written with neither fraction nor exponent.
    #[inline]
    pub fn is_written_as_integer(self) -> bool {
        matches!(self.token().tag, Tag::SmallInteger | Tag::LongInteger)
    }

    /// The value of an integer that the tape holds ready, as it does those of up to 18 digits.
    #[inline(always)]
    pub fn small_integer(self) -> Option<i64> {
        self.0.first().filter(|token| token.tag == Tag::SmallInteger).map(|token| token.payload.cast_signed())
    }

    /// The value of a number that is written as an integer and fits.
    #[inline(always)]
    pub fn as_i64(self) -> Option<i64> {
        #[cold]
        fn long(text: &str) -> Option<i64> {
            text.parse().ok()
        }
        if self.token().tag == Tag::LongInteger { long(self.token().text) } else { self.small_integer() }
    }

    /// A number as it is written, which is its exact value.
    #[inline]
    pub fn number_text(self) -> Option<&'a str> {
        self.is_number().then_some(self.token().text)
    }

    /// The value of a string. Allocates only if it has escapes.
    #[inline]
    pub fn as_str(self) -> Option<Cow<'a, str>> {
        match self.token().tag {
            Tag::Plain => Some(Cow::Borrowed(self.token().text)),
            Tag::Escaped => Some(Cow::Owned(string::unescape(self.token().text))),
            _ => None,
        }
    }

    /// The value of a string, decoded into `arena` (at each call) if it has escapes.
    ///
    /// A lone surrogate, which only a lenient parse lets through, stays as its six characters.
    #[inline(always)]
    pub fn str_in(self, arena: &'a Arena) -> Option<&'a str> {
        match self.token().tag {
            Tag::Plain => Some(self.token().text),
            Tag::Escaped => Some(string::unescape_in(self.token().text, arena)),
            _ => None,
        }
    }

    /// The value of a string that needs no decoding.
    #[inline]
    pub fn plain_str(self) -> Option<&'a str> {
        (self.token().tag == Tag::Plain).then_some(self.token().text)
    }

    /// For the cell of a sheet, which is text that may stand for a number: whether the sheet's cells
    /// are parted by semicolons, as they are where a comma marks decimals.
    #[inline]
    pub fn cell(self) -> Option<bool> {
        (self.token().tag == Tag::Plain && self.token().payload > 0).then_some(self.token().payload == 2)
    }

    /// The value as it stands in the source; for a string, what lies between the quotes.
    /// Empty for a container that was built rather than parsed.
    #[inline]
    pub fn source(self) -> &'a str {
        self.token().text
    }

    /// How many elements or members a container has; 0 for a scalar.
    #[inline]
    pub fn len(self) -> usize {
        match self.token().tag {
            Tag::Array => self.token().payload as usize,
            _ if self.token().members == u16::MAX => self.members().count(),
            _ => usize::from(self.token().members),
        }
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0.len() == 1
    }

    /// An object's members in source order; none for any other value.
    #[inline]
    pub fn members(self) -> Members<'a> {
        Members(if self.is_object() { self.content() } else { &[] })
    }

    /// An array's elements; none for any other value.
    #[inline]
    pub fn elements(self) -> Elements<'a> {
        Elements(if self.is_array() { self.content() } else { &[] })
    }

    /// An object's value for `key`. With a literal key, a miss usually costs one test.
    #[inline(always)]
    pub fn get(self, key: &str) -> Option<Node<'a>> {
        if self.token().payload & key_bit(key) == 0 {
            return None;
        }
        if self.token().tag != Tag::Object {
            return self.get_loosely(key);
        }
        self.search(key)
    }

    #[inline]
    fn search(self, key: &str) -> Option<Node<'a>> {
        Members(self.content()).seek(key)
    }

    #[inline(never)]
    fn get_loosely(self, key: &str) -> Option<Node<'a>> {
        let mut members = self.members();
        let exact = std::iter::from_fn(|| members.seek(key)).last();
        let alike = || self.members().find(|(name, _)| same_name(name, key)).map(|(_, value)| value);
        exact.or_else(|| (self.token().tag == Tag::Row).then(alike)?)
    }

    /// [`Node::get`] for a key that is not known until run time, and is mostly there.
    #[inline(always)]
    pub fn get_key(self, key: &Key) -> Option<Node<'a>> {
        match self.0.split_first()? {
            (Token { tag: Tag::Object, payload, .. }, content) => {
                if payload & key.bit == 0 {
                    None
                } else {
                    Members(content).seek(&key.name)
                }
            }
            _ => {
                std::hint::cold_path();
                self.get_loosely(&key.name)
            }
        }
    }

    /// About how many bytes of text it holds.
    pub fn text_bytes(self) -> usize {
        match self.source().len() {
            0 => self.0.iter().filter(|token| token.span == NonZeroU32::MIN).map(|token| token.text.len()).sum(),
            length => length,
        }
    }

    /// A copy that borrows nothing but `arena`.
    pub fn copied(self, arena: &Arena) -> Node<'_> {
        // Most tokens point into the source of a container before them, which is copied once.
        let (mut source, mut copy) = ("", "");
        Node(arena.alloc_slice_fill_iter(self.0.iter().map(|token| {
            let start = token.text.as_ptr().addr().wrapping_sub(source.as_ptr().addr());
            let within = copy.get(start..).and_then(|rest| rest.get(..token.text.len()));
            let text = within.unwrap_or_else(|| arena.alloc_str(token.text));
            if within.is_none() && token.span > NonZeroU32::MIN {
                (source, copy) = (token.text, text);
            }
            Token { text, ..*token }
        })))
    }

    /// A number that no other value alive at the same time has.
    #[inline]
    pub fn address(self) -> usize {
        self.0.as_ptr().addr()
    }

    #[inline]
    fn content(self) -> &'a [Token<'a>] {
        &self.0[1..]
    }
}

/// Equality that compares the short texts that keys are without a call to `memcmp`.
#[inline(always)]
pub fn same_text(a: &str, b: &str) -> bool {
    let (a, b) = (a.as_bytes(), b.as_bytes());
    #[inline(always)]
    fn ends<const WIDTH: usize>(a: &[u8], b: &[u8]) -> bool {
        a.first_chunk::<WIDTH>() == b.first_chunk() && a.last_chunk::<WIDTH>() == b.last_chunk()
    }
    let length = b.len();
    a.len() == length
        && if length >= 8 {
            ends::<8>(a, b) && (length <= 16 || a == b)
        } else if length >= 4 {
            ends::<4>(a, b)
        } else {
            length == 0 || a[0] == b[0] && a[length / 2] == b[length / 2] && a[length - 1] == b[length - 1]
        }
}

/// Whether two names of columns differ only in letter case, or in having a space for `_`.
pub fn same_name(a: &str, b: &str) -> bool {
    if a.is_ascii() && b.is_ascii() {
        let fold = |byte: u8| if byte == b' ' { b'_' } else { byte.to_ascii_lowercase() };
        return a.len() == b.len() && a.bytes().zip(b.bytes()).all(|(a, b)| fold(a) == fold(b));
    }
    let fold = |name: &str| name.nfkc().collect::<String>().to_lowercase().replace(' ', "_");
    fold(a) == fold(b)
}

/// Compact JSON, in source key order.
impl fmt::Display for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        super::write_compact(f, *self)
    }
}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[derive(Clone)]
pub struct Members<'a>(pub(super) &'a [Token<'a>]);

impl<'a> Members<'a> {
    /// Moves past the next member with this key, and gives its value.
    #[inline(always)]
    fn seek(&mut self, key: &str) -> Option<Node<'a>> {
        while let [name, value, rest @ ..] = self.0 {
            if same_text(name.text, key) {
                let value;
                (value, self.0) = self.0[1..].split_at_checked(self.0[1].span.get() as usize)?;
                return Some(Node(value));
            }
            // After a scalar, the next step need not wait for this one's span to be loaded.
            self.0 = if value.span == NonZeroU32::MIN {
                rest
            } else {
                std::hint::cold_path();
                rest.get(value.span.get() as usize - 1..)?
            };
        }
        None
    }
}

impl<'a> Iterator for Members<'a> {
    type Item = (&'a str, Node<'a>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let (key, rest) = self.0.split_first()?;
        let value;
        (value, self.0) = rest.split_at_checked(rest.first()?.span.get() as usize)?;
        Some((key.text, Node(value)))
    }
}

#[derive(Clone)]
pub struct Elements<'a>(&'a [Token<'a>]);

impl<'a> Iterator for Elements<'a> {
    type Item = Node<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let value;
        (value, self.0) = self.0.split_at_checked(self.0.first()?.span.get() as usize)?;
        Some(Node(value))
    }
}
