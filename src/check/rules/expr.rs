//! A compiled expression: names resolved, keys prepared, macros turned into loops.

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::Arc;

use regex::Regex;

use super::functions::Function;
use super::number::Arithmetic;
use super::table::LookupTable;
use super::value::Value;
use crate::check::own_copy::OwnCopy;
use crate::json::Key;
use crate::path::FieldPath;

/// Bytes of the source, whose length is capped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourceSpan {
    pub start: u16,
    pub end: u16,
}

impl SourceSpan {
    pub fn range(self) -> Range<usize> {
        self.start.into()..self.end.into()
    }

    pub fn of(self, source: &str) -> &str {
        source.get(self.range()).unwrap_or_default()
    }
}

impl From<SourceSpan> for Range<usize> {
    fn from(span: SourceSpan) -> Self {
        span.range()
    }
}

/// What a filter can ask of a call, beside its record.
pub const CALL_NAMES: [&str; 3] = ["model", "tool", "finish"];

pub struct Expr {
    pub op: Op,
    pub span: SourceSpan,
}

#[repr(u8)]
pub enum Op {
    /// A scalar that borrows nothing.
    Constant(Value<'static>),
    Text(Box<str>),
    LongNumber(Box<str>),
    Table(Arc<LookupTable>),
    Path(Root, Vec<Key>),
    /// A value of the log record, found as `--by` finds it.
    Record(Box<FieldPath>),
    /// In a filter, one of [`CALL_NAMES`].
    CallName(usize),
    /// The list or map that a string of the record holds as JSON.
    Decoded(Box<FieldPath>),
    /// Marks a string as one that compares as an instant.
    DateTime(Box<Expr>),
    /// Marks a string as one that counts as a number, if it spells one.
    Decimal(Box<Expr>),
    Index(Box<[Expr; 2]>),
    Has(Box<Expr>),
    List(Vec<Expr>),
    Map(Vec<[Expr; 2]>),
    Not(Box<Expr>),
    Negate(Box<Expr>),
    /// `||` if the operand that settles it is true, `&&` if it is false.
    Logic {
        settled_by: bool,
        operands: Box<[Expr; 2]>,
    },
    Conditional(Box<[Expr; 3]>),
    Compare(Relation, Box<[Expr; 2]>),
    In(Box<[Expr; 2]>),
    Arithmetic(Arithmetic, Box<[Expr; 2]>),
    Call(&'static Function, Vec<Expr>),
    Matches(Box<Expr>, Box<(Regex, OwnCopy<Regex>)>),
    Loop(Box<Loop>),
    /// Inside a loop, but the same on every turn. The number is its place among those remembered.
    Once(usize, Box<Expr>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Root {
    Answer,
    /// A loop's variable, counted outwards from the innermost.
    Variable(usize),
}

/// A macro or an aggregate. `list.filter(..).map(..).sum()` is one loop, and makes no list.
pub struct Loop {
    pub over: Expr,
    /// Whether it has two variables: position and element, or key and value.
    pub paired: bool,
    pub filter: Option<Expr>,
    pub body: Expr,
    pub fold: Fold,
    /// The steps that one turn costs.
    pub weight: usize,
}

/// What a loop makes of the values of its body.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fold {
    All,
    Exists,
    ExistsOne,
    Collect,
    Count,
    Sum,
    /// The least or the greatest.
    Extreme(Ordering),
    Unique,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Relation {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Relation {
    #[inline(always)]
    pub fn holds(self, ordering: Ordering) -> bool {
        match self {
            Relation::Equal => ordering.is_eq(),
            Relation::NotEqual => ordering.is_ne(),
            Relation::Less => ordering.is_lt(),
            Relation::LessOrEqual => ordering.is_le(),
            Relation::Greater => ordering.is_gt(),
            Relation::GreaterOrEqual => ordering.is_ge(),
        }
    }

    pub fn is_equality(self) -> bool {
        matches!(self, Relation::Equal | Relation::NotEqual)
    }

    /// The operator that is true of the two sides when this one comes out as `outcome`.
    pub fn symbol(self, outcome: bool) -> &'static str {
        let [if_true, if_false] = match self {
            Relation::Equal => ["==", "!="],
            Relation::NotEqual => ["!=", "=="],
            Relation::Less => ["<", ">="],
            Relation::LessOrEqual => ["<=", ">"],
            Relation::Greater => [">", "<="],
            Relation::GreaterOrEqual => [">=", "<"],
        };
        if outcome { if_true } else { if_false }
    }
}
