//! What an evaluation may spend, and the reasons for which it stops.

use std::fmt;

use super::types::ValueType;
use crate::json::Arena;

/// The steps that one expression may take on one answer. A step is a few nanoseconds or a few bytes.
const STEPS: usize = 20_000_000;

/// Counts steps rather than time, so that a verdict is the same on every machine.
pub struct Budget<'a> {
    pub arena: &'a Arena,
    left: usize,
}

impl<'a> Budget<'a> {
    #[inline]
    pub fn new(arena: &'a Arena) -> Self {
        Budget { arena, left: STEPS }
    }

    #[inline]
    pub fn spend(&mut self, steps: usize) -> Result<(), Undecidable> {
        self.left = self.left.saturating_sub(steps);
        if self.left == 0 { Err(Undecidable::TooCostly) } else { Ok(()) }
    }

    /// Pays for reading `bytes` of text.
    #[inline]
    pub fn read(&mut self, bytes: usize) -> Result<(), Undecidable> {
        self.spend(bytes / 16)
    }

    /// Pays for `bytes` of the arena.
    #[inline]
    pub fn store(&mut self, bytes: usize) -> Result<(), Undecidable> {
        self.spend(bytes / 4)
    }

    /// Copies `text` to the arena.
    pub fn keep(&mut self, text: &str) -> Result<&'a str, Undecidable> {
        self.store(text.len())?;
        Ok(self.arena.alloc_str(text))
    }
}

/// Why an expression has no value. Holds no text, so it costs nothing to make and is safe to show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Undecidable {
    Absent,
    Null,
    WrongType(ValueType),
    Mismatch(ValueType, ValueType),
    DivisionByZero,
    TooLarge,
    TooPrecise,
    OutOfRange,
    EmptyList,
    NotANumber,
    AmbiguousNumber,
    AmbiguousOrder,
    NotADate,
    NotADuration,
    NotAZone,
    NotAPattern,
    TooCostly,
}

/// Completes a sentence whose subject is the expression.
impl fmt::Display for Undecidable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Undecidable::Absent => "is absent",
            Undecidable::Null => "is null",
            Undecidable::WrongType(ty) => return write!(f, "cannot work with {}", ty.described()),
            Undecidable::Mismatch(a, b) => {
                return write!(f, "cannot work with {} and {}", a.described(), b.described());
            }
            Undecidable::DivisionByZero => "divides by zero",
            Undecidable::TooLarge => "needs more than 28 digits before the point",
            Undecidable::TooPrecise => "needs too many digits after the point to be exact",
            Undecidable::OutOfRange => "is out of range",
            Undecidable::EmptyList => "has no element to choose from",
            Undecidable::NotANumber => "meets text that is not a number",
            Undecidable::AmbiguousNumber => "meets a cell whose separator may mark either decimals or thousands",
            Undecidable::AmbiguousOrder => {
                "orders two strings that come the other way round as numbers: write `number(x)`"
            }
            Undecidable::NotADate => "meets text that is not a date or time such as 2026-10-21T09:00:00Z",
            Undecidable::NotADuration => "meets text that is not a duration such as 1h30m",
            Undecidable::NotAZone => "meets text that is not a time zone such as Europe/Paris or +02:00",
            Undecidable::NotAPattern => "meets text that is not a regular expression",
            Undecidable::TooCostly => return write!(f, "takes more than {} million steps", STEPS / 1_000_000),
        })
    }
}
