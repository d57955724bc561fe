//! Says why a condition did not hold, by evaluating its parts again.

use std::fmt::{self, Write};

use super::evaluate::{EvalError, Evaluated, Evaluator, Variables};
use super::expr::{Expr, Fold, Loop, Op, SourceSpan};
use super::search::first_repeat;
use super::types::ValueType;
use super::value::Value;

/// The most characters shown of one value or one piece of source.
const WIDTH: usize = 60;

pub struct Explainer<'e, 'a> {
    pub evaluator: &'e mut Evaluator<'a>,
    pub source: &'a str,
    /// Whether values may be shown.
    pub values: bool,
}

impl<'a> Explainer<'_, 'a> {
    /// Why `expr` is false.
    pub fn failure(&mut self, expr: &'a Expr) -> String {
        self.reason(expr, false, None).unwrap_or_else(|_| self.plainly(expr, false))
    }

    /// Why `expr` has no value.
    pub fn undecided(&mut self, expr: &'a Expr, error: EvalError) -> String {
        let place = match &expr.op {
            Op::Loop(each) if each.fold == Fold::All => self.first_turn(each, None, |this, inner| {
                Ok(this.evaluator.test(&each.body, inner).err().map(|_| "".into()))
            }),
            _ => Ok(None),
        };
        format!("{}{} {}", place.ok().flatten().unwrap_or_default(), self.quote(error.span), error.problem)
    }

    /// Why `expr` comes out as `outcome`.
    fn reason(&mut self, expr: &'a Expr, outcome: bool, variables: Variables<'_, 'a>) -> Evaluated<String> {
        let detailed = match &expr.op {
            Op::Once(_, inner) => Some(self.reason(inner, outcome, variables)?),
            Op::Not(inner) => Some(self.reason(inner, !outcome, variables)?),
            Op::Logic { settled_by, operands } if *settled_by == outcome => {
                let by_left = self.evaluator.test(&operands[0], variables).is_ok_and(|left| left == outcome);
                Some(self.reason(&operands[usize::from(!by_left)], outcome, variables)?)
            }
            Op::Logic { operands, .. } => {
                let left = self.reason(&operands[0], outcome, variables)?;
                Some(format!("{left}, and {}", self.reason(&operands[1], outcome, variables)?))
            }
            Op::Conditional(operands) => {
                let branch = if self.evaluator.test(&operands[0], variables)? { 1 } else { 2 };
                Some(self.reason(&operands[branch], outcome, variables)?)
            }
            Op::Has(inner) => {
                Some(format!("{} is {}", self.quote(inner.span), if outcome { "present" } else { "absent" }))
            }
            Op::Loop(each) if each.fold == if outcome { Fold::Exists } else { Fold::All } => {
                self.first_turn(each, variables, |this, inner| {
                    let settles = this.evaluator.test(&each.body, inner).is_ok_and(|found| found == outcome);
                    settles.then(|| this.reason(&each.body, outcome, inner)).transpose()
                })?
            }
            _ if self.values => self.with_values(expr, outcome, variables)?,
            _ => None,
        };
        Ok(detailed.unwrap_or_else(|| self.plainly(expr, outcome)))
    }

    fn with_values(
        &mut self,
        expr: &'a Expr,
        outcome: bool,
        variables: Variables<'_, 'a>,
    ) -> Evaluated<Option<String>> {
        let mut value = |expr| self.evaluator.value(expr, variables);
        Ok(match &expr.op {
            Op::Compare(comparison, operands) => {
                let (a, b) = (value(&operands[0])?, value(&operands[1])?);
                Some(format!("{} {} {}", beside(a, b), comparison.symbol(outcome), beside(b, a)))
            }
            Op::In(operands) => {
                let item = clip(value(&operands[0])?);
                Some(format!("{item} is {}in {}", if outcome { "" } else { "not " }, self.quote(operands[1].span)))
            }
            Op::Matches(operand, _) => {
                let text = clip(value(operand)?);
                Some(format!("{} for {text}", self.plainly(expr, outcome)))
            }
            Op::Call(_, arguments) => {
                let varying = arguments.iter().filter(|argument| !matches!(argument.op, Op::Text(_) | Op::Constant(_)));
                let shown = varying.map(|argument| value(argument).map(clip)).collect::<Evaluated<Vec<_>>>()?;
                (!shown.is_empty()).then(|| format!("{} for {}", self.plainly(expr, outcome), shown.join(" and ")))
            }
            Op::Loop(each) if each.fold == Fold::Unique => {
                let items = self.evaluator.collect(each, variables)?;
                first_repeat(items, &mut self.evaluator.budget)
                    .ok()
                    .flatten()
                    .map(|item| format!("{} repeats", clip(item)))
            }
            _ => None,
        })
    }

    /// What `explain` says of the first turn that it has something to say of, after that turn's place.
    fn first_turn(
        &mut self,
        each: &'a Loop,
        variables: Variables<'_, 'a>,
        mut explain: impl FnMut(&mut Explainer<'_, 'a>, Variables<'_, 'a>) -> Evaluated<Option<String>>,
    ) -> Evaluated<Option<String>> {
        let (source, values) = (self.source, self.values);
        self.evaluator.turns(each, variables, |evaluator, turn, inner| {
            let mut this = Explainer { evaluator, source, values };
            let Some(reason) = explain(&mut this, inner)? else { return Ok(None) };
            let key = if each.paired { inner.and_then(|value| value.outer) } else { inner };
            let place = match key.filter(|_| turn.keyed) {
                Some(key) if values => clip(key.value),
                Some(_) => "*".into(),
                None => turn.position.to_string(),
            };
            Ok(Some(format!("at {}[{place}]: {reason}", excerpt(source, each.over.span))))
        })
    }

    fn plainly(&self, expr: &Expr, outcome: bool) -> String {
        format!("{} is {outcome}", self.quote(expr.span))
    }

    fn quote(&self, span: SourceSpan) -> String {
        format!("`{}`", excerpt(self.source, span))
    }
}

/// A piece of source on one line.
fn excerpt(source: &str, span: SourceSpan) -> String {
    clip_to(2 * WIDTH, span.of(source).lines().map(str::trim).collect::<Vec<_>>().join(" "))
}

/// A string that is compared as a number is shown as one.
fn beside(value: Value<'_>, other: Value<'_>) -> String {
    match value {
        Value::Cell(text, _) | Value::Decimal(text)
            if matches!(other.type_of(), ValueType::Number | ValueType::Decimal) =>
        {
            clip(text)
        }
        _ => clip(value),
    }
}

fn clip(shown: impl fmt::Display) -> String {
    clip_to(WIDTH, shown)
}

/// Stops writing after `room` characters, however large the value is.
fn clip_to(room: usize, shown: impl fmt::Display) -> String {
    struct Clipped(String, usize);

    impl Write for Clipped {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            for c in text.chars() {
                self.1 = self.1.checked_sub(1).ok_or(fmt::Error)?;
                self.0.push(c);
            }
            Ok(())
        }
    }

    let mut clipped = Clipped(String::new(), room);
    if write!(clipped, "{shown}").is_err() {
        clipped.0.push('…');
    }
    clipped.0
}
