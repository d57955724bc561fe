//! The types of values, and sets of them.

use std::fmt;
use std::ops::{BitAnd, BitOr};

use crate::json;

/// The type of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueType {
    Null,
    Bool,
    Number,
    Text,
    DateTime,
    Decimal,
    Cell,
    Timestamp,
    Duration,
    List,
    Map,
}

impl ValueType {
    pub const ALL: [ValueType; 11] = {
        use ValueType::*;
        [Null, Bool, Number, Text, DateTime, Decimal, Cell, Timestamp, Duration, List, Map]
    };

    pub fn described(self) -> &'static str {
        match self {
            ValueType::Null => "null",
            ValueType::Bool => "a boolean",
            ValueType::Number => "a number",
            ValueType::Text => "a string",
            ValueType::DateTime => "a date-time string",
            ValueType::Decimal => "a number in a string",
            ValueType::Cell => "a CSV cell",
            ValueType::Timestamp => "a timestamp",
            ValueType::Duration => "a duration",
            ValueType::List => "a list",
            ValueType::Map => "a map",
        }
    }

    /// What `type(x)` gives.
    pub fn name(self) -> &'static str {
        match self {
            ValueType::Null => "null",
            ValueType::Bool => "bool",
            ValueType::Number => "number",
            ValueType::Text | ValueType::DateTime | ValueType::Decimal | ValueType::Cell => "string",
            ValueType::Timestamp => "timestamp",
            ValueType::Duration => "duration",
            ValueType::List => "list",
            ValueType::Map => "map",
        }
    }
}

impl From<json::Type> for ValueType {
    fn from(kind: json::Type) -> Self {
        match kind {
            json::Type::Null => ValueType::Null,
            json::Type::Boolean => ValueType::Bool,
            json::Type::Number => ValueType::Number,
            json::Type::String => ValueType::Text,
            json::Type::Array => ValueType::List,
            json::Type::Object => ValueType::Map,
        }
    }
}

/// What the compiler knows that a value may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Types(u16);

impl Types {
    pub const NONE: Types = Types(0);
    pub const NULL: Types = Types::of(&[ValueType::Null]);
    pub const BOOL: Types = Types::of(&[ValueType::Bool]);
    pub const NUMBER: Types = Types::of(&[ValueType::Number]);
    pub const TEXT: Types = Types::of(&[ValueType::Text]);
    pub const DATE_TIME: Types = Types::of(&[ValueType::DateTime]);
    pub const DECIMAL: Types = Types::of(&[ValueType::Decimal]);
    pub const CELL: Types = Types::of(&[ValueType::Cell]);
    pub const TIMESTAMP: Types = Types::of(&[ValueType::Timestamp]);
    pub const DURATION: Types = Types::of(&[ValueType::Duration]);
    pub const LIST: Types = Types::of(&[ValueType::List]);
    pub const MAP: Types = Types::of(&[ValueType::Map]);

    pub const ANY: Types = Types::of(&ValueType::ALL);
    pub const JSON: Types = Types::of(&[
        ValueType::Null,
        ValueType::Bool,
        ValueType::Number,
        ValueType::Text,
        ValueType::List,
        ValueType::Map,
    ]);
    pub const STRING: Types = Types::of(&[ValueType::Text, ValueType::DateTime, ValueType::Decimal, ValueType::Cell]);
    pub const NUMERIC: Types = Types::of(&[ValueType::Number, ValueType::Decimal, ValueType::Cell]);
    pub const NUMBER_OR_STRING: Types =
        Types::of(&[ValueType::Number, ValueType::Text, ValueType::Decimal, ValueType::Cell]);
    pub const COLLECTION: Types = Types::of(&[ValueType::List, ValueType::Map]);
    pub const SIZED: Types = Types(Types::STRING.0 | Types::COLLECTION.0);
    pub const INSTANT: Types = Types(Types::STRING.0 | Types::TIMESTAMP.0);
    pub const TEMPORAL: Types = Types(Types::INSTANT.0 | Types::DURATION.0);
    pub const SCALAR: Types = Types(Types::TEMPORAL.0 | Types::NUMBER.0 | Types::BOOL.0);

    pub const fn of(mut types: &[ValueType]) -> Self {
        let mut bits = 0;
        while let [first, rest @ ..] = types {
            bits |= 1 << *first as u16;
            types = rest;
        }
        Types(bits)
    }

    pub fn meets(self, other: Types) -> bool {
        self & other != Types::NONE
    }

    pub fn without(self, other: Types) -> Types {
        Types(self.0 & !other.0)
    }

    /// Whether a value that is not null can only be one of `other`.
    pub fn is(self, other: Types) -> bool {
        self.meets(other) && self.without(other | Types::NULL) == Types::NONE
    }

    pub fn iter(self) -> impl Iterator<Item = ValueType> + Clone {
        ValueType::ALL.into_iter().filter(move |&ty| self.meets(ty.into()))
    }

    /// Every way to take one type from each.
    pub fn pairs(self, other: Types) -> impl Iterator<Item = (ValueType, ValueType)> {
        self.iter().flat_map(move |a| other.iter().map(move |b| (a, b)))
    }
}

impl From<ValueType> for Types {
    fn from(ty: ValueType) -> Self {
        Types::of(&[ty])
    }
}

impl FromIterator<Types> for Types {
    fn from_iter<I: IntoIterator<Item = Types>>(sets: I) -> Self {
        sets.into_iter().fold(Types::NONE, Types::bitor)
    }
}

impl BitOr for Types {
    type Output = Types;

    fn bitor(self, other: Types) -> Types {
        Types(self.0 | other.0)
    }
}

impl BitAnd for Types {
    type Output = Types;

    fn bitand(self, other: Types) -> Types {
        Types(self.0 & other.0)
    }
}

/// Such as "a number or a string".
impl fmt::Display for Types {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if *self & Types::JSON == Types::JSON {
            return f.write_str("any JSON value");
        }
        // These go without saying beside the others.
        let implied = match (self.meets(Types::TEXT), self.meets(Types::NUMBER)) {
            (true, _) => Types::NULL | Types::DATE_TIME | Types::DECIMAL | Types::CELL,
            (_, true) => Types::NULL | Types::DECIMAL | Types::CELL,
            _ => Types::NONE,
        };
        f.write_str(&self.without(implied).iter().map(ValueType::described).collect::<Vec<_>>().join(" or "))
    }
}
