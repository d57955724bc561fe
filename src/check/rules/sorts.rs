//! Sets of types: what the compiler knows that a value may be.

use std::fmt;
use std::ops::{BitAnd, BitOr};

use super::value::Sort;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sorts(u16);

impl Sorts {
    pub const NONE: Sorts = Sorts(0);
    pub const NULL: Sorts = Sorts::of(&[Sort::Null]);
    pub const BOOL: Sorts = Sorts::of(&[Sort::Bool]);
    pub const NUMBER: Sorts = Sorts::of(&[Sort::Number]);
    pub const TEXT: Sorts = Sorts::of(&[Sort::Text]);
    pub const DATE_TIME: Sorts = Sorts::of(&[Sort::DateTime]);
    pub const CELL: Sorts = Sorts::of(&[Sort::Cell]);
    pub const TIMESTAMP: Sorts = Sorts::of(&[Sort::Timestamp]);
    pub const DURATION: Sorts = Sorts::of(&[Sort::Duration]);
    pub const LIST: Sorts = Sorts::of(&[Sort::List]);
    pub const MAP: Sorts = Sorts::of(&[Sort::Map]);

    pub const ANY: Sorts = Sorts::of(&Sort::ALL);
    pub const JSON: Sorts = Sorts::of(&[Sort::Null, Sort::Bool, Sort::Number, Sort::Text, Sort::List, Sort::Map]);
    pub const STRING: Sorts = Sorts::of(&[Sort::Text, Sort::DateTime, Sort::Cell]);
    pub const NUMERIC: Sorts = Sorts::of(&[Sort::Number, Sort::Cell]);
    pub const NUMBER_OR_STRING: Sorts = Sorts::of(&[Sort::Number, Sort::Text, Sort::Cell]);
    pub const COLLECTION: Sorts = Sorts::of(&[Sort::List, Sort::Map]);
    pub const SIZED: Sorts = Sorts(Sorts::STRING.0 | Sorts::COLLECTION.0);
    pub const INSTANT: Sorts = Sorts(Sorts::STRING.0 | Sorts::TIMESTAMP.0);
    pub const TEMPORAL: Sorts = Sorts(Sorts::INSTANT.0 | Sorts::DURATION.0);
    pub const SCALAR: Sorts = Sorts(Sorts::TEMPORAL.0 | Sorts::NUMBER.0 | Sorts::BOOL.0);

    pub const fn of(mut sorts: &[Sort]) -> Self {
        let mut bits = 0;
        while let [first, rest @ ..] = sorts {
            bits |= 1 << *first as u16;
            sorts = rest;
        }
        Sorts(bits)
    }

    pub fn meets(self, other: Sorts) -> bool {
        self & other != Sorts::NONE
    }

    pub fn without(self, other: Sorts) -> Sorts {
        Sorts(self.0 & !other.0)
    }

    /// Whether a value that is not null can only be one of `other`.
    pub fn is(self, other: Sorts) -> bool {
        self.meets(other) && self.without(other | Sorts::NULL) == Sorts::NONE
    }

    pub fn iter(self) -> impl Iterator<Item = Sort> + Clone {
        Sort::ALL.into_iter().filter(move |&sort| self.meets(sort.into()))
    }

    /// Every way to take one type from each.
    pub fn pairs(self, other: Sorts) -> impl Iterator<Item = (Sort, Sort)> {
        self.iter().flat_map(move |a| other.iter().map(move |b| (a, b)))
    }
}

impl From<Sort> for Sorts {
    fn from(sort: Sort) -> Self {
        Sorts::of(&[sort])
    }
}

impl FromIterator<Sorts> for Sorts {
    fn from_iter<I: IntoIterator<Item = Sorts>>(sets: I) -> Self {
        sets.into_iter().fold(Sorts::NONE, Sorts::bitor)
    }
}

impl BitOr for Sorts {
    type Output = Sorts;

    fn bitor(self, other: Sorts) -> Sorts {
        Sorts(self.0 | other.0)
    }
}

impl BitAnd for Sorts {
    type Output = Sorts;

    fn bitand(self, other: Sorts) -> Sorts {
        Sorts(self.0 & other.0)
    }
}

/// Such as "a number or a string".
impl fmt::Display for Sorts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if *self & Sorts::JSON == Sorts::JSON {
            return f.write_str("any JSON value");
        }
        // These go without saying beside the others.
        let implied = match (self.meets(Sorts::TEXT), self.meets(Sorts::NUMBER)) {
            (true, _) => Sorts::NULL | Sorts::DATE_TIME | Sorts::CELL,
            (_, true) => Sorts::NULL | Sorts::CELL,
            _ => Sorts::NONE,
        };
        f.write_str(&self.without(implied).iter().map(Sort::described).collect::<Vec<_>>().join(" or "))
    }
}
