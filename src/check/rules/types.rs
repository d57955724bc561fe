//! The types of values, and sets of them.

use std::fmt;
use std::ops::{BitAnd, BitOr};

use crate::json;

/// The type of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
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

impl Type {
    pub const ALL: [Type; 11] = {
        use Type::*;
        [Null, Bool, Number, Text, DateTime, Decimal, Cell, Timestamp, Duration, List, Map]
    };

    pub fn described(self) -> &'static str {
        match self {
            Type::Null => "null",
            Type::Bool => "a boolean",
            Type::Number => "a number",
            Type::Text => "a string",
            Type::DateTime => "a date-time string",
            Type::Decimal => "a number in a string",
            Type::Cell => "a CSV cell",
            Type::Timestamp => "a timestamp",
            Type::Duration => "a duration",
            Type::List => "a list",
            Type::Map => "a map",
        }
    }

    /// What `type(x)` gives.
    pub fn name(self) -> &'static str {
        match self {
            Type::Null => "null",
            Type::Bool => "bool",
            Type::Number => "number",
            Type::Text | Type::DateTime | Type::Decimal | Type::Cell => "string",
            Type::Timestamp => "timestamp",
            Type::Duration => "duration",
            Type::List => "list",
            Type::Map => "map",
        }
    }
}

impl From<json::Type> for Type {
    fn from(kind: json::Type) -> Self {
        match kind {
            json::Type::Null => Type::Null,
            json::Type::Boolean => Type::Bool,
            json::Type::Number => Type::Number,
            json::Type::String => Type::Text,
            json::Type::Array => Type::List,
            json::Type::Object => Type::Map,
        }
    }
}

/// What the compiler knows that a value may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Types(u16);

impl Types {
    pub const NONE: Types = Types(0);
    pub const NULL: Types = Types::of(&[Type::Null]);
    pub const BOOL: Types = Types::of(&[Type::Bool]);
    pub const NUMBER: Types = Types::of(&[Type::Number]);
    pub const TEXT: Types = Types::of(&[Type::Text]);
    pub const DATE_TIME: Types = Types::of(&[Type::DateTime]);
    pub const DECIMAL: Types = Types::of(&[Type::Decimal]);
    pub const CELL: Types = Types::of(&[Type::Cell]);
    pub const TIMESTAMP: Types = Types::of(&[Type::Timestamp]);
    pub const DURATION: Types = Types::of(&[Type::Duration]);
    pub const LIST: Types = Types::of(&[Type::List]);
    pub const MAP: Types = Types::of(&[Type::Map]);

    pub const ANY: Types = Types::of(&Type::ALL);
    pub const JSON: Types = Types::of(&[Type::Null, Type::Bool, Type::Number, Type::Text, Type::List, Type::Map]);
    pub const STRING: Types = Types::of(&[Type::Text, Type::DateTime, Type::Decimal, Type::Cell]);
    pub const NUMERIC: Types = Types::of(&[Type::Number, Type::Decimal, Type::Cell]);
    pub const NUMBER_OR_STRING: Types = Types::of(&[Type::Number, Type::Text, Type::Decimal, Type::Cell]);
    pub const COLLECTION: Types = Types::of(&[Type::List, Type::Map]);
    pub const SIZED: Types = Types(Types::STRING.0 | Types::COLLECTION.0);
    pub const INSTANT: Types = Types(Types::STRING.0 | Types::TIMESTAMP.0);
    pub const TEMPORAL: Types = Types(Types::INSTANT.0 | Types::DURATION.0);
    pub const SCALAR: Types = Types(Types::TEMPORAL.0 | Types::NUMBER.0 | Types::BOOL.0);

    pub const fn of(mut types: &[Type]) -> Self {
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

    pub fn iter(self) -> impl Iterator<Item = Type> + Clone {
        Type::ALL.into_iter().filter(move |&ty| self.meets(ty.into()))
    }

    /// Every way to take one type from each.
    pub fn pairs(self, other: Types) -> impl Iterator<Item = (Type, Type)> {
        self.iter().flat_map(move |a| other.iter().map(move |b| (a, b)))
    }
}

impl From<Type> for Types {
    fn from(ty: Type) -> Self {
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
        f.write_str(&self.without(implied).iter().map(Type::described).collect::<Vec<_>>().join(" or "))
    }
}
