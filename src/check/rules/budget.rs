//! What an evaluation may spend, and the reasons for which it stops.

use std::fmt;

use super::types::Type;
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
    pub fn spend(&mut self, steps: usize) -> Result<(), Problem> {
        self.left = self.left.saturating_sub(steps);
        if self.left == 0 { Err(Problem::TooCostly) } else { Ok(()) }
    }

    /// Pays for reading `bytes` of text.
    #[inline]
    pub fn read(&mut self, bytes: usize) -> Result<(), Problem> {
        self.spend(bytes / 16)
    }

    /// Pays for `bytes` of the arena.
    #[inline]
    pub fn store(&mut self, bytes: usize) -> Result<(), Problem> {
        self.spend(bytes / 4)
    }

    /// Copies `text` to the arena.
    pub fn keep(&mut self, text: &str) -> Result<&'a str, Problem> {
        self.store(text.len())?;
        Ok(self.arena.alloc_str(text))
    }
}

/// Why an expression has no value. Holds no text, so it costs nothing to make and is safe to show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Problem {
    Absent,
    Null,
    WrongType(Type),
    Mismatch(Type, Type),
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
impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Problem::Absent => "is absent",
            Problem::Null => "is null",
            Problem::WrongType(ty) => return write!(f, "cannot work with {}", ty.described()),
            Problem::Mismatch(a, b) => return write!(f, "cannot work with {} and {}", a.described(), b.described()),
            Problem::DivisionByZero => "divides by zero",
            Problem::TooLarge => "needs more than 28 digits before the point",
            Problem::TooPrecise => "needs too many digits after the point to be exact",
            Problem::OutOfRange => "is out of range",
            Problem::EmptyList => "has no element to choose from",
            Problem::NotANumber => "meets text that is not a number",
            Problem::AmbiguousNumber => "meets a cell whose separator may mark either decimals or thousands",
            Problem::AmbiguousOrder => "orders two strings that come the other way round as numbers: write `number(x)`",
            Problem::NotADate => "meets text that is not a date or time such as 2026-10-21T09:00:00Z",
            Problem::NotADuration => "meets text that is not a duration such as 1h30m",
            Problem::NotAZone => "meets text that is not a time zone such as Europe/Paris or +02:00",
            Problem::NotAPattern => "meets text that is not a regular expression",
            Problem::TooCostly => return write!(f, "takes more than {} million steps", STEPS / 1_000_000),
        })
    }
}
