//! Makes a tape from values that were never JSON text, such as a row of Parquet.

use bumpalo::collections::Vec;

use super::repeat::first_repeat;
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

/// What an object's token says of its keys.
#[derive(Clone, Copy)]
pub struct Shape {
    tag: Tag,
    keys: u64,
    members: usize,
}

impl Shape {
    pub fn of<'k>(names: impl Iterator<Item = &'k str> + Clone) -> Self {
        let (keys, members) = names.clone().fold((0_u64, 0), |(keys, members), key| (keys | key_bit(key), members + 1));
        let differ = keys.count_ones() as usize == members || first_repeat(names, members).is_none();
        Shape { tag: if differ { Tag::Object } else { Tag::LooseObject }, keys, members }
    }
}

impl<'a> Builder<'a> {
    #[inline]
    pub fn new(arena: &'a Arena) -> Self {
        Builder { tokens: Vec::with_capacity_in(64, arena), arena }
    }

    #[inline]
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

    /// See [`Node::cell`].
    #[inline]
    pub fn cell(&mut self, text: &'a str, semicolons: bool) {
        self.push(Token { payload: 1 + u64::from(semicolons), ..Token::scalar(Tag::Plain, text) });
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

    pub fn end_object(&mut self, object: Open) {
        let shape = Shape::of(Members(&self.tokens[object.0 + 1..]).map(|(key, _)| key));
        self.end_shaped(object, shape);
    }

    /// [`Builder::end_object`] for one of many objects with the same keys.
    #[inline]
    pub fn end_shaped(&mut self, Open(start): Open, Shape { tag, keys, members }: Shape) {
        self.tokens[start] = Token::container(tag, "", self.tokens.len() - start, keys, members);
    }

    /// [`Builder::end_object`] for the row of a sheet.
    pub fn end_row(&mut self, Open(start): Open) {
        // The other case of a key's first or last letter moves its bit by 32.
        let bits = |key: &str| if key.is_ascii() { key_bit(key) | key_bit(key).rotate_left(32) } else { u64::MAX };
        let members = Members(&self.tokens[start + 1..]);
        let (keys, members) = members.fold((0, 0), |(keys, members), (key, _)| (keys | bits(key), members + 1));
        self.tokens[start] = Token::container(Tag::Row, "", self.tokens.len() - start, keys, members);
    }

    #[inline(always)]
    fn push(&mut self, token: Token<'a>) {
        unchecked::push(&mut self.tokens, [token]);
    }

    #[inline]
    pub fn finish(self) -> Node<'a> {
        Node(self.tokens.into_bump_slice())
    }
}

impl<'a> Node<'a> {
    /// An object of strings.
    pub fn object(members: impl IntoIterator<Item = (&'a str, &'a str)>, arena: &'a Arena) -> Node<'a> {
        let mut tape = Builder::new(arena);
        let object = tape.begin();
        members.into_iter().flat_map(|(key, value)| [key, value]).for_each(|text| tape.string(text));
        tape.end_object(object);
        tape.finish()
    }

    /// This object, and after its members those of `others` that it lacks or has as null.
    pub fn extended(self, others: impl IntoIterator<Item = (&'a str, Node<'a>)>, arena: &'a Arena) -> Node<'a> {
        let mut tape = Builder::new(arena);
        let object = tape.begin();
        tape.tokens.extend_from_slice_copy(&self.0[1..]);
        for (key, value) in others.into_iter().filter(|(key, _)| self.get(key).is_none_or(Node::is_null)) {
            tape.string(key);
            tape.copy(value);
        }
        if self.0[0].tag == Tag::Row {
            tape.end_row(object)
        } else {
            tape.end_object(object)
        }
        // So that it is still known for an object that was parsed.
        tape.tokens[0].text = self.source();
        tape.finish()
    }
}
