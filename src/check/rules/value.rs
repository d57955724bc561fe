//! What an expression evaluates to.

use std::fmt;

use jiff::SignedDuration;

use super::budget::{Budget, Undecidable};
use super::number::Number;
use super::table::{LookupTable, Notation, Storage};
use super::time::Instant;
use super::types::ValueType;
use crate::json::{self, Node, write_string};

#[derive(Clone, Copy)]
pub enum Value<'a> {
    Null,
    Bool(bool),
    Number(Number<'a>),
    Text(&'a str),
    /// A string that the schema marks `date-time`, which compares as an instant.
    DateTime(&'a str),
    /// A string that spells a number, where the schema allows either. It counts as that number.
    Decimal(&'a str),
    /// The cell of a sheet: a string that counts as a number or a boolean where it meets one.
    Cell(&'a str, Notation),
    Timestamp(Instant),
    Duration(SignedDuration),
    /// An array or an object, still on its tape.
    Json(Node<'a>),
    List(&'a [Value<'a>]),
    Map(&'a [(Value<'a>, Value<'a>)]),
    Table(&'a LookupTable),
    Row(&'a LookupTable, usize),
}

impl<'a> Value<'a> {
    #[inline(always)]
    pub fn integer(value: i64) -> Self {
        Value::Number(Number::Integer(value))
    }

    pub fn count(count: usize) -> Self {
        Value::integer(count as i64)
    }

    #[inline(always)]
    pub fn read(node: Node<'a>, budget: &mut Budget<'a>) -> Result<Self, Undecidable> {
        if let Some(value) = node.as_i64() {
            Ok(Value::integer(value))
        } else if let Some(text) = node.plain_str() {
            Ok(Value::Text(text))
        } else if node.is_array() || node.is_object() {
            Ok(Value::Json(node))
        } else {
            Value::decode(node, budget)
        }
    }

    fn decode(node: Node<'a>, budget: &mut Budget<'a>) -> Result<Self, Undecidable> {
        budget.store(node.source().len())?;
        match node.kind() {
            json::Type::Number => Number::parse(node.source()).map(Value::Number).ok_or(Undecidable::NotANumber),
            json::Type::String => Ok(Value::Text(node.str_in(budget.arena).unwrap_or_default())),
            _ => Ok(node.as_bool().map_or(Value::Null, Value::Bool)),
        }
    }

    /// [`Value::read`] for a value of a log record, which may be the cell of a sheet.
    #[inline(always)]
    pub fn logged(node: Node<'a>, budget: &mut Budget<'a>) -> Result<Self, Undecidable> {
        match node.cell() {
            Some(semicolons) => Ok(Value::Cell(node.source(), Notation::of_lone(node.source(), semicolons))),
            None => Value::read(node, budget),
        }
    }

    pub fn cell(
        table: &'a LookupTable,
        row: usize,
        column: usize,
        budget: &mut Budget<'a>,
    ) -> Result<Self, Undecidable> {
        let text = table.cell(row, column);
        match table.columns()[column].storage {
            Storage::Cell(notation) => Ok(Value::Cell(text, notation)),
            Storage::Text => Ok(Value::Text(text)),
            Storage::Typed if text.is_empty() => Ok(Value::Null),
            Storage::Typed if let Some(text) = text.strip_prefix('"') => Ok(Value::Text(text)),
            Storage::Typed if let Some(number) = Number::parse(text) => Ok(Value::Number(number)),
            Storage::Typed => {
                budget.spend(100 + text.len())?;
                Value::read(json::parse_lenient(text, budget.arena).map_err(|_| Undecidable::OutOfRange)?, budget)
            }
        }
    }

    pub fn type_of(self) -> ValueType {
        match self {
            Value::Null => ValueType::Null,
            Value::Bool(_) => ValueType::Bool,
            Value::Number(_) => ValueType::Number,
            Value::Text(_) => ValueType::Text,
            Value::DateTime(_) => ValueType::DateTime,
            Value::Decimal(_) => ValueType::Decimal,
            Value::Cell(..) => ValueType::Cell,
            Value::Timestamp(_) => ValueType::Timestamp,
            Value::Duration(_) => ValueType::Duration,
            Value::Json(node) if node.is_array() => ValueType::List,
            Value::List(_) => ValueType::List,
            Value::Json(_) | Value::Map(_) | Value::Table(_) | Value::Row(..) => ValueType::Map,
        }
    }

    pub fn wrong_type(self) -> Undecidable {
        Undecidable::WrongType(self.type_of())
    }

    #[inline]
    pub fn text(self) -> Result<&'a str, Undecidable> {
        match self {
            Value::Text(text) | Value::DateTime(text) | Value::Decimal(text) | Value::Cell(text, _) => Ok(text),
            _ => Err(self.wrong_type()),
        }
    }

    #[inline]
    pub fn number(self, budget: &mut Budget<'a>) -> Result<Number<'a>, Undecidable> {
        match self {
            Value::Number(number) => Ok(number),
            Value::Decimal(text) => {
                budget.read(text.len()).and(Number::parse(text.trim()).ok_or(Undecidable::NotANumber))
            }
            Value::Cell(text, notation) => notation.read(text, budget),
            _ => Err(self.wrong_type()),
        }
    }

    pub fn boolean(self) -> Result<bool, Undecidable> {
        match self {
            Value::Bool(value) => Ok(value),
            Value::Cell(text, _) if text.eq_ignore_ascii_case("true") => Ok(true),
            Value::Cell(text, _) if text.eq_ignore_ascii_case("false") => Ok(false),
            Value::Null => Err(Undecidable::Null),
            _ => Err(self.wrong_type()),
        }
    }

    /// A whole number, as positions and counts are.
    pub fn whole(self, budget: &mut Budget<'a>) -> Result<i64, Undecidable> {
        self.number(budget)?.as_i64().ok_or(Undecidable::OutOfRange)
    }

    pub fn instant(self) -> Result<Instant, Undecidable> {
        match self {
            Value::Timestamp(instant) => Ok(instant),
            _ => Instant::parse(self.text()?).ok_or(Undecidable::NotADate),
        }
    }

    /// The number of elements, members or characters.
    pub fn size(self) -> Result<usize, Undecidable> {
        Ok(match self {
            Value::Json(node) => node.len(),
            Value::List(items) => items.len(),
            Value::Map(entries) => entries.len(),
            Value::Table(table) => table.rows(),
            Value::Row(table, _) => table.columns().len(),
            _ => self.text()?.chars().count(),
        })
    }
}

/// As a message shows it.
impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Value::Null => f.write_str("null"),
            Value::Bool(value) => value.fmt(f),
            Value::Number(number) => number.fmt(f),
            Value::Text(text) | Value::DateTime(text) | Value::Decimal(text) | Value::Cell(text, _) => {
                write_string(f, text)
            }
            Value::Timestamp(instant) => match instant.civil(None) {
                Ok(civil) => write!(f, "{civil}Z"),
                Err(_) => f.write_str("a time out of range"),
            },
            Value::Duration(duration) => write!(f, "{duration:#}"),
            Value::Json(node) => node.fmt(f),
            Value::List(items) => {
                f.write_str("[")?;
                for (position, item) in items.iter().enumerate() {
                    write!(f, "{}{item}", if position == 0 { "" } else { "," })?;
                }
                f.write_str("]")
            }
            Value::Map(_) | Value::Table(_) | Value::Row(..) => f.write_str("{…}"),
        }
    }
}
