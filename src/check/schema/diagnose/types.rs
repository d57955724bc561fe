//! Sets of the types of JSON Schema.

use serde_json::Value;

use crate::json::{Node, Type};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Types(u8);

/// `number` has the bit of `integer` and one more, so that sets can be intersected.
const NAMES: [(&str, u8, &str); 7] = [
    ("object", 1, "an object"),
    ("array", 2, "a list"),
    ("string", 4, "a string"),
    ("number", INTEGER | 16, "a number"),
    ("integer", INTEGER, "an integer"),
    ("boolean", 32, "a boolean"),
    ("null", 64, "null"),
];
const INTEGER: u8 = 8;

impl Default for Types {
    fn default() -> Self {
        Types(127)
    }
}

impl Types {
    pub const NONE: Types = Types(0);

    /// What the value of a `type` keyword allows; everything if there is none.
    pub fn of(keyword: &Value) -> Self {
        match keyword {
            Value::Array(names) => names.iter().map(Types::of).fold(Types::NONE, Types::or),
            name => NAMES.iter().find(|known| name == known.0).map_or_else(Types::default, |known| Types(known.1)),
        }
    }

    pub fn or(self, other: Types) -> Types {
        Types(self.0 | other.0)
    }

    pub fn and(self, other: Types) -> Types {
        Types(self.0 & other.0)
    }

    /// Whether some values of this type are allowed: `integer` admits numbers.
    pub fn admits(self, kind: Type) -> bool {
        let bit = match kind {
            Type::Object => 1,
            Type::Array => 2,
            Type::String => 4,
            Type::Number => INTEGER,
            Type::Boolean => 32,
            Type::Null => 64,
        };
        self.0 & bit != 0
    }

    /// Whether `node` is a number with a fraction or an exponent where only integers are allowed.
    pub fn refuses_spelling(self, node: Node<'_>) -> bool {
        self.0 & 16 == 0 && node.is_number() && !node.is_written_as_integer()
    }

    /// Such as "an integer or null".
    pub fn describe(self) -> String {
        let mut left = self.0;
        let mut take = |bits: u8| (left & bits == bits).then(|| left &= !bits).is_some();
        super::alternatives(NAMES.iter().filter(|known| take(known.1)).map(|known| known.2))
    }
}
