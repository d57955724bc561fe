//! The tape as the crate's validators see it.

use std::borrow::Cow;

use jsonschema::JsonType;
use jsonschema::json::{self as traits, NodeIdentity};
use serde_json::Value;

use super::digest::all_differ;
use crate::json::{Elements, Key, Members, Node, Type};

pub struct Tape;

impl traits::Json for Tape {
    type Node<'a> = Node<'a>;
    type PreparedKey = Key;
    type StringBuffer = ();

    // A lookup is itself a pass over the members, so one pass always beats several lookups.
    const KEYS_PER_LOOKUP: usize = 1 << 16;
    const MEMBERS_PER_PROPERTY: usize = 1 << 16;
    const ACYCLIC: bool = true;

    fn prepare_key(key: &str) -> Key {
        Key::new(key)
    }

    fn with_string_node<T>((): &mut (), string: &str, with: impl FnOnce(Node<'_>) -> T) -> T {
        Node::with_string(string, with)
    }
}

impl<'a> traits::Node<'a, Tape> for Node<'a> {
    type Object = Self;
    type Array = Self;
    type Number = TapeNumber<'a>;

    #[inline]
    fn as_object(&self) -> Option<Self> {
        self.is_object().then_some(*self)
    }

    #[inline]
    fn as_array(&self) -> Option<Self> {
        self.is_array().then_some(*self)
    }

    #[inline]
    fn as_string(&self) -> Option<Cow<'a, str>> {
        self.as_str()
    }

    #[inline]
    fn as_number(&self) -> Option<TapeNumber<'a>> {
        Node::is_number(*self).then_some(TapeNumber(*self))
    }

    #[inline]
    fn as_boolean(&self) -> Option<bool> {
        self.as_bool()
    }

    #[inline]
    fn is_null(&self) -> bool {
        Node::is_null(*self)
    }

    #[inline]
    fn is_string(&self) -> bool {
        Node::is_string(*self)
    }

    #[inline]
    fn json_type(&self) -> JsonType {
        match self.kind() {
            Type::Null => JsonType::Null,
            Type::Boolean => JsonType::Boolean,
            Type::Number => JsonType::Number,
            Type::String => JsonType::String,
            Type::Array => JsonType::Array,
            Type::Object => JsonType::Object,
        }
    }

    #[inline]
    fn string_length_within(&self, min: u64, max: u64) -> Option<bool> {
        if !Node::is_string(*self) {
            return None;
        }
        // A character takes from one byte to four, or to twelve as an escaped surrogate pair.
        let most = self.source().len() as u64;
        let fewest = if self.plain_str().is_some() { most.div_ceil(4) } else { most.div_ceil(12) };
        if min <= fewest && most <= max {
            return Some(true);
        }
        self.string_length().map(|length| (min..=max).contains(&length))
    }

    fn equals_value(&self, expected: &Value) -> bool {
        match expected {
            Value::Null => Node::is_null(*self),
            Value::Bool(expected) => self.as_bool() == Some(*expected),
            Value::String(expected) => self.as_str().is_some_and(|text| text == *expected),
            _ => traits::cmp::equal(&self.to_value(), expected),
        }
    }

    fn to_value(&self) -> Cow<'a, Value> {
        Cow::Owned(serde_json::from_str(&self.to_string()).unwrap_or_default())
    }

    #[inline]
    fn identity(&self) -> Option<NodeIdentity> {
        Some(NodeIdentity::new(self.address()))
    }
}

impl<'a> traits::Object<'a, Tape> for Node<'a> {
    type Node = Self;
    type MemberName = &'a str;
    type MembersIter = Members<'a>;

    #[inline]
    fn len(&self) -> usize {
        Node::len(*self)
    }

    #[inline]
    fn get(&self, key: &Key) -> Option<Self> {
        self.get_key(key)
    }

    #[inline]
    fn members(&self) -> Members<'a> {
        Node::members(*self)
    }
}

impl<'a> traits::Array<'a, Tape> for Node<'a> {
    type Node = Self;
    type ElementsIter = Elements<'a>;

    #[inline]
    fn len(&self) -> usize {
        Node::len(*self)
    }

    #[inline]
    fn elements(&self) -> Elements<'a> {
        Node::elements(*self)
    }

    fn is_unique(&self) -> bool {
        all_differ(*self)
    }
}

/// The crate only asks a number for its type: whatever depends on its value is in `keywords`.
pub struct TapeNumber<'a>(Node<'a>);

impl traits::JsonNumber for TapeNumber<'_> {
    fn as_u64(&self) -> Option<u64> {
        self.0.source().parse().ok()
    }

    fn as_i64(&self) -> Option<i64> {
        self.0.as_i64()
    }

    fn as_f64(&self) -> Option<f64> {
        self.0.source().parse().ok()
    }

    fn as_str(&self) -> Cow<'_, str> {
        Cow::Borrowed(self.0.source())
    }

    fn to_number(&self) -> Cow<'_, serde_json::Number> {
        Cow::Owned(self.0.source().parse().unwrap_or_else(|_| 0.into()))
    }

    /// An integer must be written as one.
    #[inline]
    fn is_integer(&self) -> bool {
        self.0.is_written_as_integer()
    }
}

#[test]
fn the_tape_conforms() {
    let (text, arena) = (traits::conformance::document().to_string(), crate::json::Arena::new());
    traits::conformance::assert_conformance::<Tape>(&crate::json::parse(&text, &arena).unwrap());
}
