//! Makes a tape from values that were never JSON text, such as a row of Parquet.

use bumpalo::collections::Vec;

use super::tape::{Members, Tag, Token, key_bit};
use super::{Arena, Node, unchecked};

/// Takes values in document order. Inside an object, each value follows its key.
pub struct Builder<'a> {
    tokens: Vec<'a, Token<'a>>,
    arena: &'a Arena,
}

/// A container that has been begun and not yet ended.
#[must_use]
pub struct Open(usize);

impl<'a> Builder<'a> {
    pub fn new(arena: &'a Arena) -> Self {
        Builder { tokens: Vec::with_capacity_in(64, arena), arena }
    }

    pub fn null(&mut self) {
        self.push(Token::scalar(Tag::Null, "null"));
    }

    pub fn boolean(&mut self, value: bool) {
        self.push(if value { Token::scalar(Tag::True, "true") } else { Token::scalar(Tag::False, "false") });
    }

    pub fn integer(&mut self, value: i64) {
        let text = self.arena.alloc_str(itoa::Buffer::new().format(value));
        self.push(Token { payload: value.cast_unsigned(), ..Token::scalar(Tag::SmallInteger, text) });
    }

    /// A number in JSON's spelling, or `NaN`, `Infinity` or `-Infinity`.
    pub fn number(&mut self, text: &'a str) {
        let whole = text.bytes().all(|byte| byte == b'-' || byte.is_ascii_digit());
        self.push(Token::scalar(if whole { Tag::LongInteger } else { Tag::Decimal }, text));
    }

    /// A string or a key.
    #[inline]
    pub fn string(&mut self, value: &'a str) {
        self.push(Token::scalar(Tag::Plain, value));
    }

    /// A copy of a value from another tape.
    pub fn copy(&mut self, value: Node<'a>) {
        self.tokens.extend_from_slice_copy(value.0);
    }

    #[inline]
    pub fn begin(&mut self) -> Open {
        self.null();
        Open(self.tokens.len() - 1)
    }

    pub fn end_array(&mut self, Open(start): Open, length: usize) {
        self.tokens[start] = Token::container(Tag::Array, "", self.tokens.len() - start, length as u64, 0);
    }

    pub fn end_object(&mut self, Open(start): Open) {
        let (mut keys, mut shared, mut members) = (0, 0, 0);
        for (key, _) in Members(&self.tokens[start + 1..]) {
            shared |= keys & key_bit(key);
            keys |= key_bit(key);
            members += 1;
        }
        let tag = if shared == 0 { Tag::Object } else { Tag::LooseObject };
        self.tokens[start] = Token::container(tag, "", self.tokens.len() - start, keys, members);
    }

    #[inline(always)]
    fn push(&mut self, token: Token<'a>) {
        unchecked::push(&mut self.tokens, [token]);
    }

    pub fn finish(self) -> Node<'a> {
        Node(self.tokens.into_bump_slice())
    }
}
