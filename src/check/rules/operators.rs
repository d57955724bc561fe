//! Equality, order and arithmetic between values of any type.

use std::cmp::Ordering;
use std::fmt::Write;

use bumpalo::collections::String as ArenaString;

use super::budget::{Budget, Undecidable};
use super::collections::{Items, elements, entries, gather};
use super::number::Arithmetic;
use super::table::tidy;
use super::time::Instant;
use super::types::{Types, ValueType};
use super::value::Value;
use crate::check::decimal::Decimal;

/// Values of different types are unequal, unless one counts as the other's type.
pub fn equal<'a>(a: Value<'a>, b: Value<'a>, budget: &mut Budget<'a>) -> Result<bool, Undecidable> {
    budget.spend(1)?;
    match (a.type_of(), b.type_of()) {
        (ValueType::Null, ValueType::Null) => Ok(true),
        (ValueType::Text | ValueType::Cell, ValueType::Text | ValueType::Cell)
        | (ValueType::Text, ValueType::Decimal)
        | (ValueType::Decimal, ValueType::Text) => {
            let has_cell = a.type_of() == ValueType::Cell || b.type_of() == ValueType::Cell;
            let (a, b) = (a.text()?, b.text()?);
            budget.read(if has_cell { 4 * (a.len() + b.len()) } else { a.len().min(b.len()) })?;
            Ok(a == b || has_cell && tidy(a) == tidy(b))
        }
        (ValueType::List, ValueType::List) if a.size()? == b.size()? => {
            let (mut mine, mut theirs) = (Items::of(a, budget)?, Items::of(b, budget)?);
            while let (Some(a), Some(b)) = (mine.next(budget)?, theirs.next(budget)?) {
                if !equal(a, b, budget)? {
                    return Ok(false);
                }
            }
            Ok(true)
        }
        (ValueType::Map, ValueType::Map) => {
            let (mine, theirs) = (sorted_entries(a, budget)?, sorted_entries(b, budget)?);
            for (&(my_key, a), &(their_key, b)) in mine.iter().zip(theirs) {
                if my_key != their_key || !equal(a, b, budget)? {
                    return Ok(false);
                }
            }
            Ok(mine.len() == theirs.len())
        }
        _ => match order(a, b, budget) {
            Ok(ordering) => Ok(ordering.is_eq()),
            Err(Undecidable::Mismatch(..)) => Ok(false),
            Err(Undecidable::NotADate) if a.text().is_ok() && b.text().is_ok() => {
                equal(Value::Text(a.text()?), Value::Text(b.text()?), budget)
            }
            Err(problem) => Err(problem),
        },
    }
}

pub fn order<'a>(a: Value<'a>, b: Value<'a>, budget: &mut Budget<'a>) -> Result<Ordering, Undecidable> {
    match (a, b) {
        (Value::Number(_) | Value::Decimal(_), Value::Number(_) | Value::Decimal(_) | Value::Cell(..))
        | (Value::Cell(..), Value::Number(_) | Value::Decimal(_)) => {
            a.number(budget)?.compare(b.number(budget)?, budget)
        }
        (Value::Decimal(_), Value::Text(b)) => order(a, Value::Decimal(b), budget),
        (Value::Text(a), Value::Decimal(_)) => order(Value::Decimal(a), b, budget),
        (Value::Text(a), Value::Text(b) | Value::Cell(b, _)) | (Value::Cell(a, _), Value::Text(b)) => {
            budget.read(a.len().min(b.len())).and(order_texts(a, b))
        }
        (Value::Cell(mine, _), Value::Cell(theirs, _)) => match (a.number(budget), b.number(budget)) {
            (Ok(a), Ok(b)) if a.compare(b, budget)? != mine.cmp(theirs) => Err(Undecidable::AmbiguousOrder),
            _ => Ok(mine.cmp(theirs)),
        },
        (Value::Bool(_), Value::Bool(_) | Value::Cell(..)) | (Value::Cell(..), Value::Bool(_)) => {
            Ok(a.boolean()?.cmp(&b.boolean()?))
        }
        (Value::Duration(a), Value::Duration(b)) => Ok(a.cmp(&b)),
        _ if are_instants(a.type_of(), b.type_of()) => Ok(instant(a, budget)?.cmp(&instant(b, budget)?)),
        _ => Err(Undecidable::Mismatch(a.type_of(), b.type_of())),
    }
}

/// Strings are ordered by code point, unless they spell numbers whose order is another.
#[inline]
pub fn order_texts(a: &str, b: &str) -> Result<Ordering, Undecidable> {
    let as_text = a.cmp(b);
    // Most strings that are ordered are dates, which no number resembles.
    if matches!(a.as_bytes(), [_, _, _, _, b'-', _, _, b'-', ..]) {
        return Ok(as_text);
    }
    match Decimal::parse(a).and_then(|a| Some(a.compare(&Decimal::parse(b)?))) {
        Some(as_numbers) if as_numbers != as_text => Err(Undecidable::AmbiguousOrder),
        _ => Ok(as_text),
    }
}

/// Whether one is an instant and the other can be read as one.
pub fn are_instants(a: ValueType, b: ValueType) -> bool {
    may_be_instant(a)
        && may_be_instant(b)
        && [a, b].iter().any(|ty| matches!(ty, ValueType::DateTime | ValueType::Timestamp))
}

pub fn may_be_instant(ty: ValueType) -> bool {
    matches!(ty, ValueType::Text | ValueType::DateTime | ValueType::Cell | ValueType::Timestamp)
}

fn instant<'a>(value: Value<'a>, budget: &mut Budget<'a>) -> Result<Instant, Undecidable> {
    budget.store(value.text().map_or(0, str::len))?;
    value.instant()
}

/// The type that `a OP b` has, if it has one. The compiler checks rules with it.
pub fn arithmetic_type(a: ValueType, operation: Arithmetic, b: ValueType) -> Option<ValueType> {
    use Arithmetic::{Add, Subtract};
    Some(match (a, operation, b) {
        // Either a sum or a concatenation.
        (ValueType::Cell, Add, ValueType::Cell) => return None,
        (
            ValueType::Number | ValueType::Decimal | ValueType::Cell,
            _,
            ValueType::Number | ValueType::Decimal | ValueType::Cell,
        ) => ValueType::Number,
        (_, Add, _) if Types::STRING.meets(a.into()) && Types::STRING.meets(b.into()) => ValueType::Text,
        (ValueType::List, Add, ValueType::List) => ValueType::List,
        (ValueType::Duration, Add | Subtract, ValueType::Duration) => ValueType::Duration,
        (_, Add | Subtract, ValueType::Duration) if may_be_instant(a) => ValueType::Timestamp,
        (ValueType::Duration, Add, _) if may_be_instant(b) => ValueType::Timestamp,
        (_, Subtract, _) if are_instants(a, b) => ValueType::Duration,
        _ => return None,
    })
}

pub fn arithmetic<'a>(
    a: Value<'a>,
    operation: Arithmetic,
    b: Value<'a>,
    budget: &mut Budget<'a>,
) -> Result<Value<'a>, Undecidable> {
    match arithmetic_type(a.type_of(), operation, b.type_of()).ok_or(Undecidable::Mismatch(a.type_of(), b.type_of()))? {
        ValueType::Number => a.number(budget)?.apply(operation, b.number(budget)?, budget).map(Value::Number),
        ValueType::Text => {
            let (a, b) = (a.text()?, b.text()?);
            budget.store(a.len() + b.len())?;
            let mut joined = ArenaString::with_capacity_in(a.len() + b.len(), budget.arena);
            joined.extend([a, b]);
            Ok(Value::Text(joined.into_bump_str()))
        }
        ValueType::List => {
            let mut items = elements(a, budget)?.iter().chain(elements(b, budget)?).copied();
            gather(budget, |_| Ok(items.next())).map(Value::List)
        }
        ty => {
            let mut length = |value| match value {
                Value::Duration(duration) => Ok(duration),
                _ => instant(value, budget).map(|instant| instant.0),
            };
            let (a, b) = (length(a)?, length(b)?);
            let result = if operation == Arithmetic::Add { a.checked_add(b) } else { a.checked_sub(b) };
            let result = result.ok_or(Undecidable::OutOfRange)?;
            Ok(if ty == ValueType::Timestamp { Value::Timestamp(Instant(result)) } else { Value::Duration(result) })
        }
    }
}

/// Writes a text that equal values of one type, and only they, share.
pub fn write_canonical<'a>(
    out: &mut ArenaString<'a>,
    value: Value<'a>,
    budget: &mut Budget<'a>,
) -> Result<(), Undecidable> {
    budget.spend(8)?;
    let written = match (value, value.type_of()) {
        (_, ValueType::Number | ValueType::Decimal) => {
            value.number(budget)?.write_canonical(out, budget).map(|()| out.write_char(';'))?
        }
        (_, ValueType::DateTime | ValueType::Timestamp) if let Ok(Instant(time)) = instant(value, budget) => {
            write!(out, "@{};", time.as_nanos())
        }
        (Value::Text(text) | Value::DateTime(text) | Value::Cell(text, _), _) => {
            budget.store(text.len())?;
            write!(out, "'{}:{text}", text.len())
        }
        (_, ValueType::List) => {
            out.push('[');
            let mut items = Items::of(value, budget)?;
            while let Some(item) = items.next(budget)? {
                write_canonical(out, item, budget)?;
            }
            out.write_char(']')
        }
        (_, ValueType::Map) => {
            out.push('{');
            for &(key, member) in sorted_entries(value, budget)? {
                out.push_str(key);
                write_canonical(out, member, budget)?;
            }
            out.write_char('}')
        }
        _ => write!(out, "{value};"),
    };
    written.map_err(|_| Undecidable::TooCostly)
}

/// A map's entries in the order of their keys' canonical texts.
fn sorted_entries<'a>(map: Value<'a>, budget: &mut Budget<'a>) -> Result<&'a [(&'a str, Value<'a>)], Undecidable> {
    let entries = entries(map, budget)?;
    budget.store(size_of_val(entries))?;
    let sorted = budget.arena.alloc_slice_fill_copy(entries.len(), ("", Value::Null));
    for (slot, &(key, value)) in sorted.iter_mut().zip(entries) {
        let mut text = ArenaString::new_in(budget.arena);
        write_canonical(&mut text, key, budget)?;
        *slot = (text.into_bump_str(), value);
    }
    sorted.sort_by_key(|entry| entry.0);
    Ok(sorted)
}
