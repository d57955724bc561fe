//! Checks and compiles operators.

use cel::common::ast::operators as cel;

use super::CompileError;
use super::inferred::{Inferred, Provenance};
use super::parse::{Ast, Form};
use super::{Compiled, Compiler, Typed};
use crate::check::rules::expr::{Fold, Op, Relation, SourceSpan};
use crate::check::rules::number::Arithmetic;
use crate::check::rules::operators::{are_instants, arithmetic_type};
use crate::check::rules::time::Instant;
use crate::check::rules::types::{Types, ValueType};
use crate::record::Finish;

impl<'s> Compiler<'s> {
    /// `None` if `name` is a function's.
    pub(super) fn operator(
        &mut self,
        name: &str,
        operands: &[Ast],
        whole: &Ast,
    ) -> Result<Option<Typed<'s>>, CompileError> {
        let span = whole.span;
        let typed = match (name, operands) {
            (cel::LOGICAL_NOT, [a]) => Typed::new(Op::Not(Box::new(self.condition(a)?)), span, Types::BOOL),
            (cel::LOGICAL_AND | cel::LOGICAL_OR, [a, b]) => {
                let mut beside =
                    |other, side| self.guarded(other, name == cel::LOGICAL_AND, |this| this.condition(side));
                let operands = Box::new([beside(b, a)?, beside(a, b)?]);
                Typed::new(Op::Logic { settled_by: name == cel::LOGICAL_OR, operands }, span, Types::BOOL)
            }
            (cel::CONDITIONAL, [condition, a, b]) => {
                let test = self.condition(condition)?;
                let mut branch = |outcome, branch| self.guarded(condition, outcome, |this| this.expr(branch));
                let (condition, a, b) = (test, branch(true, a)?, branch(false, b)?);
                Typed::new(
                    Op::Conditional(Box::new([condition, a.expr, b.expr])),
                    span,
                    Inferred::union([a.inferred, b.inferred]),
                )
            }
            (cel::NEGATE, [a]) => {
                let a = self.expr(a)?;
                self.expect(&a, Types::NUMERIC | Types::DURATION)?;
                Typed::new(Op::Negate(Box::new(a.expr)), span, Types::NUMBER | a.inferred.types & Types::DURATION)
            }
            (cel::INDEX, [a, b]) => self.index(a, b, span)?,
            (cel::IN, [a, b]) => self.membership(a, b, whole)?,
            (cel::EQUALS, [a, b]) => self.comparison(a, Relation::Equal, b, whole)?,
            (cel::NOT_EQUALS, [a, b]) => self.comparison(a, Relation::NotEqual, b, whole)?,
            (cel::LESS, [a, b]) => self.comparison(a, Relation::Less, b, whole)?,
            (cel::LESS_EQUALS, [a, b]) => self.comparison(a, Relation::LessOrEqual, b, whole)?,
            (cel::GREATER, [a, b]) => self.comparison(a, Relation::Greater, b, whole)?,
            (cel::GREATER_EQUALS, [a, b]) => self.comparison(a, Relation::GreaterOrEqual, b, whole)?,
            (cel::ADD, [a, b]) => self.arithmetic(a, Arithmetic::Add, b, whole)?,
            (cel::SUBSTRACT, [a, b]) => self.arithmetic(a, Arithmetic::Subtract, b, whole)?,
            (cel::MULTIPLY, [a, b]) => self.arithmetic(a, Arithmetic::Multiply, b, whole)?,
            (cel::DIVIDE, [a, b]) => self.arithmetic(a, Arithmetic::Divide, b, whole)?,
            (cel::MODULO, [a, b]) => self.arithmetic(a, Arithmetic::Remainder, b, whole)?,
            _ => return Ok(None),
        };
        Ok(Some(typed))
    }

    fn index(&mut self, collection: &Ast, key: &Ast, span: SourceSpan) -> Compiled<'s> {
        let collection = self.operand(collection)?;
        match (&key.form, &collection.expr.op) {
            (Form::Text(name), _) => return self.field(collection, name, true, key.span, span),
            (Form::Number(position), Op::Record(_)) if position.parse::<isize>().is_ok() => {
                return Ok(Typed::new(self.record_step(position), span, Types::JSON));
            }
            _ => {}
        }
        let collection = self.collection(collection)?;
        let key = self.expr(key)?;
        self.expect(&key, if collection.inferred.types.is(Types::LIST) { Types::NUMERIC } else { Types::SCALAR })?;
        if key.inferred.types.is(Types::NUMBER)
            && matches!(&key.expr.op, Op::Constant(at) if at.to_string().starts_with('-'))
            && collection.inferred.types.is(Types::LIST)
        {
            return Err(
                CompileError::new("a position cannot be negative", key.expr.span).hint("the last is `x[size(x) - 1]`")
            );
        }
        let inferred = match (&collection.inferred.source, &key.expr.op) {
            (Provenance::Schema(schemas), Op::Constant(at)) if let Ok(at) = at.to_string().parse() => {
                schemas.element(at).into()
            }
            _ => collection.inferred.contents(),
        };
        Ok(Typed::new(Op::Index(Box::new([collection.expr, key.expr])), span, inferred).marked())
    }

    fn membership(&mut self, item: &Ast, collection: &Ast, whole: &Ast) -> Compiled<'s> {
        let (mut item, collection) = (self.expr(item)?, self.operand(collection)?);
        let is_string = collection.inferred.types.meets(Types::STRING);
        let collection = self.collection(collection).map_err(|error| match is_string {
            true => error.hint("to search a string, write `text.contains(part)`"),
            false => error,
        })?;
        let collection = self.with_decimals_marked(collection, whole)?;
        let candidates = collection.inferred.items();
        self.note_comparison(item.inferred.types, candidates.types);
        let found_by_text = matches!(collection.inferred.source, Provenance::Table(_))
            && item.inferred.types.meets(Types::NUMBER_OR_STRING);
        if !found_by_text && !comparable(item.inferred.types, true, candidates.types) {
            return Err(mismatch(
                "look for",
                item.inferred.types,
                "among values that are each",
                candidates.types,
                whole,
            ));
        }
        if candidates.types.meets(Types::DATE_TIME) {
            item.inferred.types = item.inferred.types | Types::DATE_TIME;
            item = item.marked();
        }
        Ok(Typed::new(Op::In(Box::new([item.expr, collection.expr])), whole.span, Types::BOOL))
    }

    fn comparison(&mut self, a: &Ast, comparison: Relation, b: &Ast, whole: &Ast) -> Compiled<'s> {
        let (a, b) = (self.side(a, b)?, self.side(b, a)?);
        if !comparable(a.inferred.types, comparison.is_equality(), b.inferred.types) {
            let verb = if comparison.is_equality() { "compare" } else { "order" };
            return Err(mismatch(verb, a.inferred.types, "and", b.inferred.types, whole));
        }
        if comparison.is_equality() {
            self.note_comparison(a.inferred.types, b.inferred.types);
        } else {
            self.note_decimal(a.inferred.types | b.inferred.types);
            self.note_order(&a, &b);
        }
        let (a, b) = match (a.inferred.types & b.inferred.types).meets(Types::LIST) {
            true => (self.with_decimals_marked(a, whole)?, self.with_decimals_marked(b, whole)?),
            false => (a, b),
        };
        for (side, other) in [(&a, &b), (&b, &a)] {
            if other.inferred.types.meets(Types::NUMBER) {
                self.read_as_number(side)?;
            }
            if other.inferred.is_date() {
                self.read_as_date(side)?;
            }
            let finishes =
                [Finish::Stop, Finish::Tool, Finish::Length, Finish::Refusal, Finish::Filter].map(Finish::name);
            if self.answer.is_none()
                && self.text(other.expr.span) == "finish"
                && matches!(&side.expr.op, Op::Text(text) if !finishes.contains(&&**text))
            {
                return Err(CompileError::new("`finish` never has this value", side.expr.span)
                    .hint(format!("every provider's reason is read as one of {}", finishes.join(", "))));
            }
            let needs_instant = other.inferred.types.is(Types::TIMESTAMP)
                || other.inferred.types.is(Types::DATE_TIME) && !comparison.is_equality();
            if needs_instant && matches!(&side.expr.op, Op::Text(text) if Instant::parse(text).is_none()) {
                return Err(CompileError::new("this is not a date or a time", side.expr.span)
                    .hint("write it as '2026-10-21' or '2026-10-21T09:00:00Z'"));
            }
        }
        Ok(Typed::new(Op::Compare(comparison, Box::new([a.expr, b.expr])), whole.span, Types::BOOL))
    }

    /// A list that is compared or searched as a whole is not read element by element, so it gets a loop that does.
    fn with_decimals_marked(&mut self, list: Typed<'s>, whole: &Ast) -> Compiled<'s> {
        let Inferred { types, source } = &list.inferred;
        if !types.is(Types::LIST)
            || !matches!(source, Provenance::Schema(_))
            || !list.inferred.contents().types.meets(Types::DECIMAL)
        {
            return Ok(list);
        }
        self.note_decimal(Types::DECIMAL);
        let span = list.expr.span;
        let each = self.each(list, &[], None, None, Fold::Collect, whole)?;
        Ok(Typed::new(each.expr.op, span, each.inferred))
    }

    /// Opposite `type(x)`, the name of a type stands for itself.
    fn side(&mut self, side: &Ast, other: &Ast) -> Compiled<'s> {
        let is_type = matches!(&other.form, Form::Call(function, _) if function == "type");
        let (true, Form::Name(name) | Form::Text(name)) = (is_type, &side.form) else { return self.expr(side) };
        let name = if name == "null_type" { "null" } else { name };
        if ValueType::ALL.iter().any(|ty| ty.name() == name) {
            return Ok(Typed::new(Op::Text(name.into()), side.span, Types::TEXT));
        }
        Err(CompileError::new(format!("there is no type `{name}`"), side.span)
            .hint("the types are null_type, bool, number, string, list, map, timestamp and duration"))
    }

    fn arithmetic(&mut self, a: &Ast, operation: Arithmetic, b: &Ast, whole: &Ast) -> Compiled<'s> {
        let (a, b) = (self.expr(a)?, self.expr(b)?);
        let results = a.inferred.types.pairs(b.inferred.types).filter_map(|(a, b)| arithmetic_type(a, operation, b));
        let types: Types = results.map(Types::from).collect();
        if types == Types::NONE {
            let verb = format!("apply `{}` to", self.text(whole.focus));
            return Err(mismatch(&verb, a.inferred.types, "and", b.inferred.types, whole));
        }
        if types.meets(Types::NUMBER) {
            self.note_decimal(a.inferred.types | b.inferred.types);
        }
        if types == Types::NUMBER {
            self.read_as_number(&a).and(self.read_as_number(&b))?;
        }
        if types.is(Types::TIMESTAMP | Types::DURATION) {
            self.read_as_date(&a).and(self.read_as_date(&b))?;
        }
        let inferred = Inferred::holding(types, Inferred::union([a.inferred.contents(), b.inferred.contents()]));
        Ok(Typed::new(Op::Arithmetic(operation, Box::new([a.expr, b.expr])), whole.span, inferred))
    }
}

/// Whether some value of `a` can be equal to, or else ordered with, some value of `b`.
pub(super) fn comparable(a: Types, equality: bool, b: Types) -> bool {
    // Testing for null is harmless, but two nulls do not make a number comparable with a string.
    equality && (a == Types::NULL || b == Types::NULL)
        || a.pairs(b).any(|pair| match pair {
            (ValueType::Null, _) | (_, ValueType::Null) => false,
            (ValueType::Cell, ValueType::Number | ValueType::Text)
            | (ValueType::Number | ValueType::Text, ValueType::Cell) => true,
            (ValueType::Decimal, ValueType::Number | ValueType::Cell)
            | (ValueType::Number | ValueType::Cell, ValueType::Decimal) => true,
            (ValueType::Cell, ValueType::Cell)
            | (ValueType::List, ValueType::List)
            | (ValueType::Map, ValueType::Map) => equality,
            (a, b) => a == b || are_instants(a, b),
        })
}

pub(super) fn mismatch(verb: &str, a: Types, link: &str, b: Types, whole: &Ast) -> CompileError {
    let error = CompileError::new(format!("cannot {verb} {a} {link} {b}"), whole.span);
    let are = |x, y| a.is(x) && b.is(y) || a.is(y) && b.is(x);
    error.hint(if are(Types::CELL, Types::CELL) {
        "say what the cells hold: `number(x)`, `date(x)` or `string(x)`"
    } else if are(Types::CELL, Types::BOOL) {
        "a cell is a string: write `lower(x) == 'true'`"
    } else if are(Types::TEXT, Types::NUMBER) {
        "nothing is converted unless you ask: see `number(x)` and `string(x)`"
    } else if are(Types::TEXT, Types::TEXT) {
        "convert the strings with `number(x)`, `date(x)` or `timestamp(x)`"
    } else if are(Types::TEMPORAL, Types::NUMBER) {
        "write a length of time as `duration('24h')`"
    } else if are(Types::BOOL, Types::NUMBER) {
        "write a range as `a < b && b < c`"
    } else {
        "the types do not fit"
    })
}
