//! Checks and compiles operators.

use cel::common::ast::operators as cel;

use super::parse::{Form, Syntax};
use super::shape::{Origin, Shape};
use super::{Compiled, Compiler, Typed};
use crate::check::rules::Refusal;
use crate::check::rules::expr::{Comparison, Op, Span};
use crate::check::rules::number::Arithmetic;
use crate::check::rules::operators::{are_instants, arithmetic_sort};
use crate::check::rules::sorts::Sorts;
use crate::check::rules::time::Instant;
use crate::check::rules::value::Sort;

const FINISHES: [&str; 5] = ["stop", "tool", "length", "refusal", "filter"];

impl<'s> Compiler<'s> {
    /// `None` if `name` is a function's.
    pub(super) fn operator(
        &mut self,
        name: &str,
        operands: &[Syntax],
        whole: &Syntax,
    ) -> Result<Option<Typed<'s>>, Refusal> {
        let span = whole.span;
        let typed = match (name, operands) {
            (cel::LOGICAL_NOT, [a]) => Typed::new(Op::Not(Box::new(self.condition(a)?)), span, Sorts::BOOL),
            (cel::LOGICAL_AND | cel::LOGICAL_OR, [a, b]) => {
                let operands = Box::new([self.condition(a)?, self.condition(b)?]);
                Typed::new(Op::Logic { settled_by: name == cel::LOGICAL_OR, operands }, span, Sorts::BOOL)
            }
            (cel::CONDITIONAL, [condition, a, b]) => {
                let (condition, a, b) = (self.condition(condition)?, self.expr(a)?, self.expr(b)?);
                Typed::new(
                    Op::Conditional(Box::new([condition, a.expr, b.expr])),
                    span,
                    Shape::union([a.shape, b.shape]),
                )
            }
            (cel::NEGATE, [a]) => {
                let a = self.expr(a)?;
                self.expect(&a, Sorts::NUMERIC | Sorts::DURATION)?;
                Typed::new(Op::Negate(Box::new(a.expr)), span, Sorts::NUMBER | a.shape.sorts & Sorts::DURATION)
            }
            (cel::INDEX, [a, b]) => self.index(a, b, span)?,
            (cel::IN, [a, b]) => self.membership(a, b, whole)?,
            (cel::EQUALS, [a, b]) => self.comparison(a, Comparison::Equal, b, whole)?,
            (cel::NOT_EQUALS, [a, b]) => self.comparison(a, Comparison::NotEqual, b, whole)?,
            (cel::LESS, [a, b]) => self.comparison(a, Comparison::Less, b, whole)?,
            (cel::LESS_EQUALS, [a, b]) => self.comparison(a, Comparison::LessOrEqual, b, whole)?,
            (cel::GREATER, [a, b]) => self.comparison(a, Comparison::Greater, b, whole)?,
            (cel::GREATER_EQUALS, [a, b]) => self.comparison(a, Comparison::GreaterOrEqual, b, whole)?,
            (cel::ADD, [a, b]) => self.arithmetic(a, Arithmetic::Add, b, whole)?,
            (cel::SUBSTRACT, [a, b]) => self.arithmetic(a, Arithmetic::Subtract, b, whole)?,
            (cel::MULTIPLY, [a, b]) => self.arithmetic(a, Arithmetic::Multiply, b, whole)?,
            (cel::DIVIDE, [a, b]) => self.arithmetic(a, Arithmetic::Divide, b, whole)?,
            (cel::MODULO, [a, b]) => self.arithmetic(a, Arithmetic::Remainder, b, whole)?,
            _ => return Ok(None),
        };
        Ok(Some(typed))
    }

    fn index(&mut self, collection: &Syntax, key: &Syntax, span: Span) -> Compiled<'s> {
        let collection = self.operand(collection)?;
        match (&key.form, &collection.expr.op) {
            (Form::Text(name), _) => return self.field(collection, name, true, key.span, span),
            (Form::Number(position), Op::Record(_)) if position.parse::<isize>().is_ok() => {
                return Ok(Typed::new(self.record_step(position), span, Sorts::JSON));
            }
            _ => {}
        }
        let collection = self.collection(collection)?;
        let key = self.expr(key)?;
        self.expect(&key, if collection.shape.sorts.is(Sorts::LIST) { Sorts::NUMERIC } else { Sorts::SCALAR })?;
        if key.shape.sorts.is(Sorts::NUMBER)
            && matches!(&key.expr.op, Op::Constant(at) if at.to_string().starts_with('-'))
            && collection.shape.sorts.is(Sorts::LIST)
        {
            return Err(
                Refusal::new("a position cannot be negative", key.expr.span).hint("the last is `x[size(x) - 1]`")
            );
        }
        let shape = collection.shape.contents();
        Ok(Typed::new(Op::Index(Box::new([collection.expr, key.expr])), span, shape).marked())
    }

    fn membership(&mut self, item: &Syntax, collection: &Syntax, whole: &Syntax) -> Compiled<'s> {
        let (mut item, collection) = (self.expr(item)?, self.operand(collection)?);
        let is_string = collection.shape.sorts.meets(Sorts::STRING);
        let collection = self.collection(collection).map_err(|refusal| match is_string {
            true => refusal.hint("to search a string, write `text.contains(part)`"),
            false => refusal,
        })?;
        let candidates = collection.shape.items();
        let found_by_text =
            matches!(collection.shape.origin, Origin::Table(_)) && item.shape.sorts.meets(Sorts::NUMBER_OR_STRING);
        if !found_by_text && !comparable(item.shape.sorts, true, candidates.sorts) {
            return Err(mismatch("look for", item.shape.sorts, "among values that are each", candidates.sorts, whole));
        }
        if candidates.sorts.meets(Sorts::DATE_TIME) {
            item.shape.sorts = item.shape.sorts | Sorts::DATE_TIME;
        }
        Ok(Typed::new(Op::In(Box::new([item.marked().expr, collection.expr])), whole.span, Sorts::BOOL))
    }

    fn comparison(&mut self, a: &Syntax, comparison: Comparison, b: &Syntax, whole: &Syntax) -> Compiled<'s> {
        let (a, b) = (self.side(a, b)?, self.side(b, a)?);
        if !comparable(a.shape.sorts, comparison.is_equality(), b.shape.sorts) {
            let verb = if comparison.is_equality() { "compare" } else { "order" };
            return Err(mismatch(verb, a.shape.sorts, "and", b.shape.sorts, whole));
        }
        for (side, other) in [(&a, &b), (&b, &a)] {
            if other.shape.sorts.meets(Sorts::NUMBER) {
                self.read_as_number(side)?;
            }
            if other.shape.is_date() {
                self.read_as_date(side)?;
            }
            if self.answer.is_none()
                && self.text(other.expr.span) == "finish"
                && matches!(&side.expr.op, Op::Text(text) if !FINISHES.contains(&&**text))
            {
                return Err(Refusal::new("`finish` never has this value", side.expr.span)
                    .hint(format!("every provider's reason is read as one of {}", FINISHES.join(", "))));
            }
            let needs_instant = other.shape.sorts.is(Sorts::TIMESTAMP)
                || other.shape.sorts.is(Sorts::DATE_TIME) && !comparison.is_equality();
            if needs_instant && matches!(&side.expr.op, Op::Text(text) if Instant::parse(text).is_none()) {
                return Err(Refusal::new("this is not a date or a time", side.expr.span)
                    .hint("write it as '2026-10-21' or '2026-10-21T09:00:00Z'"));
            }
        }
        Ok(Typed::new(Op::Compare(comparison, Box::new([a.expr, b.expr])), whole.span, Sorts::BOOL))
    }

    /// Opposite `type(x)`, the name of a type stands for itself.
    fn side(&mut self, side: &Syntax, other: &Syntax) -> Compiled<'s> {
        let is_type = matches!(&other.form, Form::Call(function, _) if function == "type");
        let (true, Form::Name(name) | Form::Text(name)) = (is_type, &side.form) else { return self.expr(side) };
        let name = if name == "null_type" { "null" } else { name };
        if Sort::ALL.iter().any(|sort| sort.name() == name) {
            return Ok(Typed::new(Op::Text(name.into()), side.span, Sorts::TEXT));
        }
        Err(Refusal::new(format!("there is no type `{name}`"), side.span)
            .hint("the types are null_type, bool, number, string, list, map, timestamp and duration"))
    }

    fn arithmetic(&mut self, a: &Syntax, operation: Arithmetic, b: &Syntax, whole: &Syntax) -> Compiled<'s> {
        let (a, b) = (self.expr(a)?, self.expr(b)?);
        let results = a.shape.sorts.pairs(b.shape.sorts).filter_map(|(a, b)| arithmetic_sort(a, operation, b));
        let sorts: Sorts = results.map(Sorts::from).collect();
        if sorts == Sorts::NONE {
            let verb = format!("apply `{}` to", self.text(whole.focus));
            return Err(mismatch(&verb, a.shape.sorts, "and", b.shape.sorts, whole));
        }
        if sorts == Sorts::NUMBER {
            self.read_as_number(&a).and(self.read_as_number(&b))?;
        }
        if sorts.is(Sorts::TIMESTAMP | Sorts::DURATION) {
            self.read_as_date(&a).and(self.read_as_date(&b))?;
        }
        let shape = Shape::holding(sorts, Shape::union([a.shape.contents(), b.shape.contents()]));
        Ok(Typed::new(Op::Arithmetic(operation, Box::new([a.expr, b.expr])), whole.span, shape))
    }
}

/// Whether some value of `a` can be equal to, or else ordered with, some value of `b`.
pub(super) fn comparable(a: Sorts, equality: bool, b: Sorts) -> bool {
    // Testing for null is harmless, but two nulls do not make a number comparable with a string.
    equality && (a == Sorts::NULL || b == Sorts::NULL)
        || a.pairs(b).any(|pair| match pair {
            (Sort::Null, _) | (_, Sort::Null) => false,
            (Sort::Cell, Sort::Number | Sort::Text) | (Sort::Number | Sort::Text, Sort::Cell) => true,
            (Sort::Cell, Sort::Cell) | (Sort::List, Sort::List) | (Sort::Map, Sort::Map) => equality,
            (a, b) => a == b || are_instants(a, b),
        })
}

pub(super) fn mismatch(verb: &str, a: Sorts, link: &str, b: Sorts, whole: &Syntax) -> Refusal {
    let refusal = Refusal::new(format!("cannot {verb} {a} {link} {b}"), whole.span);
    let are = |x, y| a.is(x) && b.is(y) || a.is(y) && b.is(x);
    refusal.hint(if are(Sorts::CELL, Sorts::CELL) {
        "say what the cells hold: `number(x)`, `date(x)` or `string(x)`"
    } else if are(Sorts::CELL, Sorts::BOOL) {
        "a cell is a string: write `lower(x) == 'true'`"
    } else if are(Sorts::TEXT, Sorts::NUMBER) {
        "nothing is converted unless you ask: see `number(x)` and `string(x)`"
    } else if are(Sorts::TEXT, Sorts::TEXT) {
        "convert the strings with `number(x)`, `date(x)` or `timestamp(x)`"
    } else if are(Sorts::TEMPORAL, Sorts::NUMBER) {
        "write a length of time as `duration('24h')`"
    } else if are(Sorts::BOOL, Sorts::NUMBER) {
        "write a range as `a < b && b < c`"
    } else {
        "the types do not fit"
    })
}
