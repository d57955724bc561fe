//! Reads a record's values as loggers write them, where a null, a blank and an absent key all say the same.

use jiff::Timestamp;

use crate::json::{Arena, Node, Type};
use crate::time;

pub trait LoggedValue<'a>: Copy {
    /// An object's value for `key`, or null.
    fn at(self, key: &str) -> Node<'a>;

    /// An array's first element, or null.
    fn head(self) -> Node<'a>;

    /// This value, unless it is null.
    fn or_else(self, other: impl FnOnce() -> Node<'a>) -> Node<'a>;

    /// Null in place of the `NaN` with which pandas fills a gap.
    fn unless_nan(self) -> Node<'a>;

    /// An error object's message; any other value itself.
    fn or_message(self) -> Node<'a>;

    /// The value for either spelling of a key.
    fn either(self, key: &str, other: &str) -> Node<'a>;

    /// Whether this is null, `""`, `[]` or `{}`.
    fn is_blank(self) -> bool;

    /// A string as it is spelt, to be compared with a keyword; empty for any other value.
    fn word(self) -> &'a str;

    /// A name or an id: a string that is not empty, or a number.
    fn label(self, arena: &'a Arena) -> Option<&'a str>;

    /// A count, which dataframes turn into a float and protobuf into a string.
    fn count(self) -> Option<u64>;

    fn time(self, arena: &'a Arena) -> Option<Timestamp>;
}

impl<'a> LoggedValue<'a> for Node<'a> {
    #[inline(always)]
    fn at(self, key: &str) -> Node<'a> {
        self.get(key).unwrap_or(Node::NULL)
    }

    #[inline]
    fn head(self) -> Node<'a> {
        self.elements().next().unwrap_or(Node::NULL)
    }

    #[inline(always)]
    fn or_else(self, other: impl FnOnce() -> Node<'a>) -> Node<'a> {
        if self.is_null() { other() } else { self }
    }

    #[inline(always)]
    fn unless_nan(self) -> Node<'a> {
        if self.number_text() == Some("NaN") { Node::NULL } else { self }
    }

    fn or_message(self) -> Node<'a> {
        self.either("message", "error_message").or_else(|| self)
    }

    #[inline(always)]
    fn either(self, key: &str, other: &str) -> Node<'a> {
        let value = self.at(key);
        if value.is_null() { self.at(other) } else { value }
    }

    #[inline]
    fn is_blank(self) -> bool {
        match self.kind() {
            Type::Null => true,
            Type::Boolean | Type::Number => false,
            Type::String => self.source().is_empty(),
            Type::Array => self.is_empty(),
            Type::Object => self.is_empty() || (self.source().is_empty() && is_struct_of_nulls(self)),
        }
    }

    #[inline]
    fn word(self) -> &'a str {
        if self.is_string() { self.source() } else { "" }
    }

    #[inline]
    fn label(self, arena: &'a Arena) -> Option<&'a str> {
        self.str_in(arena).or_else(|| self.number_text()).filter(|label| !label.is_empty())
    }

    #[inline]
    fn count(self) -> Option<u64> {
        match self.as_i64() {
            Some(count) => count.try_into().ok(),
            None => self.number_text().or_else(|| self.plain_str())?.trim_end_matches(".0").parse().ok(),
        }
    }

    #[inline]
    fn time(self, arena: &'a Arena) -> Option<Timestamp> {
        time::of(self, arena)
    }
}

/// Parquet stores `{}` as a struct whose every column is null.
fn is_struct_of_nulls(object: Node<'_>) -> bool {
    object.members().all(|(_, value)| value.is_null())
}
