//! Sets of the types of JSON Schema.

use serde_json::Value;

use super::Literal;
use crate::check::schema::words::alternatives;
use crate::json::{Node, Type};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct JsonTypes(u8);

const OBJECT: u8 = 1;
const ARRAY: u8 = 1 << 1;
const STRING: u8 = 1 << 2;
const INTEGER: u8 = 1 << 3;
/// Any number that is not an integer.
const FRACTION: u8 = 1 << 4;
const BOOLEAN: u8 = 1 << 5;
const NULL: u8 = 1 << 6;

const NAMES: [(&str, u8, &str); 7] = [
    ("object", OBJECT, "an object"),
    ("array", ARRAY, "a list"),
    ("string", STRING, "a string"),
    ("number", INTEGER | FRACTION, "a number"),
    ("integer", INTEGER, "an integer"),
    ("boolean", BOOLEAN, "a boolean"),
    ("null", NULL, "null"),
];

/// Every type.
impl Default for JsonTypes {
    fn default() -> Self {
        JsonTypes(OBJECT | ARRAY | STRING | INTEGER | FRACTION | BOOLEAN | NULL)
    }
}

impl JsonTypes {
    pub const NONE: JsonTypes = JsonTypes(0);

    /// What the value of a `type` keyword allows; everything if there is none.
    pub fn of(keyword: &Value) -> Self {
        match keyword {
            Value::Array(names) => names.iter().map(JsonTypes::of).fold(JsonTypes::NONE, JsonTypes::or),
            name => {
                NAMES.iter().find(|known| name == known.0).map_or_else(JsonTypes::default, |known| JsonTypes(known.1))
            }
        }
    }

    pub fn or(self, other: JsonTypes) -> JsonTypes {
        JsonTypes(self.0 | other.0)
    }

    pub fn and(self, other: JsonTypes) -> JsonTypes {
        JsonTypes(self.0 & other.0)
    }

    pub fn only(kind: Type) -> JsonTypes {
        JsonTypes(match kind {
            Type::Object => OBJECT,
            Type::Array => ARRAY,
            Type::String => STRING,
            Type::Number => INTEGER | FRACTION,
            Type::Boolean => BOOLEAN,
            Type::Null => NULL,
        })
    }

    pub fn of_literals(literals: &[Literal]) -> JsonTypes {
        literals.iter().map(|literal| JsonTypes::only(literal.kind)).fold(JsonTypes::NONE, JsonTypes::or)
    }

    /// Whether some values of this type are allowed: `integer` admits numbers.
    pub fn admits(self, kind: Type) -> bool {
        self.and(JsonTypes::only(kind)) != JsonTypes::NONE
    }

    pub fn admits_fractions(self) -> bool {
        self.0 & FRACTION != 0
    }

    /// Whether `node` is a number with a fraction or an exponent where only integers are allowed.
    pub fn refuses_spelling(self, node: Node<'_>) -> bool {
        !self.admits_fractions() && node.is_number() && !node.is_written_as_integer()
    }

    /// Such as "an integer or null".
    pub fn describe(self) -> String {
        if self == JsonTypes::default() {
            return "another value".to_owned();
        }
        let mut left = self.0;
        let mut take = |bits: u8| (left & bits == bits).then(|| left &= !bits).is_some();
        alternatives(NAMES.iter().filter(|known| take(known.1)).map(|known| known.2))
    }
}
