//! Macros and aggregates: a loop's turns, and what is made of them.

use bumpalo::collections::Vec as ArenaVec;

use super::{Evaluated, Evaluator, Integer, Locate, Variable, Variables};
use crate::check::rules::budget::Undecidable;
use crate::check::rules::collections::Items;
use crate::check::rules::expr::{Expr, Fold, Loop};
use crate::check::rules::number::Arithmetic;
use crate::check::rules::operators::order;
use crate::check::rules::search::first_repeat;
use crate::check::rules::value::Value;

/// How far a loop has come.
#[derive(Clone, Copy)]
pub struct Iteration {
    pub position: usize,
    /// How many earlier turns passed the filter.
    taken: usize,
    /// Whether the loop is over a map.
    pub keyed: bool,
}

impl<'a> Evaluator<'a> {
    #[inline(never)]
    pub(super) fn sum(&mut self, expr: &'a Expr, each: &'a Loop, variables: Variables<'_, 'a>) -> Integer {
        // The sum so far is `whole`, or else `other`.
        let (mut whole, mut other) = (Some(0), Ok(Value::Null));
        let added = self.turns(each, variables, |this, turn, inner| {
            let term = this.integer(&each.body, inner);
            if let Some(sum) = whole.zip(term).and_then(|(sum, term)| Arithmetic::Add.on_integers(sum, term)) {
                whole = Some(sum);
                return Ok(None::<()>);
            }
            whole = match this.outcome(term) {
                Ok(Value::Duration(_)) if turn.taken == 0 => None,
                term => {
                    let sum = whole.map_or(other, |sum| Ok(Value::integer(sum)));
                    this.combine(&sum, Arithmetic::Add, &term, expr, std::slice::from_ref(&each.body))
                }
            };
            other = this.outcome(whole);
            other.map(|_| None)
        });
        match added {
            Ok(_) => whole.or_else(|| self.split(other)),
            Err(error) => self.split(Err(error)),
        }
    }

    #[inline(never)]
    pub(super) fn fold(
        &mut self,
        expr: &'a Expr,
        each: &'a Loop,
        variables: Variables<'_, 'a>,
    ) -> Evaluated<Value<'a>> {
        let (body, blamed) = (&each.body, std::slice::from_ref(&each.body));
        match each.fold {
            Fold::Sum => {
                let sum = self.sum(expr, each, variables);
                self.outcome(sum)
            }
            Fold::All | Fold::Exists => {
                let settled_by = each.fold == Fold::Exists;
                let mut unsettled = Ok(!settled_by);
                let settled = self.turns(each, variables, |this, _, inner| {
                    let outcome = this.test(body, inner);
                    unsettled = unsettled.and(outcome);
                    Ok(outcome.ok().filter(|&outcome| outcome == settled_by))
                })?;
                settled.map_or(unsettled, Ok).map(Value::Bool)
            }
            Fold::ExistsOne | Fold::Count => {
                let mut count = 0;
                self.turns(each, variables, |this, _, inner| {
                    let counts = if each.fold == Fold::Count {
                        this.compound(body, inner).map(|_| true)
                    } else {
                        this.test(body, inner)
                    };
                    count += usize::from(counts?);
                    Ok(None::<()>)
                })?;
                Ok(if each.fold == Fold::Count { Value::count(count) } else { Value::Bool(count == 1) })
            }
            Fold::Extreme(wanted) => {
                let mut best = None;
                self.turns(each, variables, |this, _, inner| {
                    let item = this.value(body, inner)?;
                    // The first is compared with itself, so that a lone null is no minimum.
                    let ordering = order(item, best.unwrap_or(item), &mut this.budget).among(expr, blamed, &[item])?;
                    if best.is_none() || ordering == wanted {
                        best = Some(item);
                    }
                    Ok(None::<()>)
                })?;
                best.ok_or(Undecidable::EmptyList).at(expr)
            }
            Fold::Collect => self.collect(each, variables).map(Value::List),
            Fold::Unique => {
                let items = self.collect(each, variables)?;
                Ok(Value::Bool(first_repeat(items, &mut self.budget).at(expr)?.is_none()))
            }
        }
    }

    pub fn collect(&mut self, each: &'a Loop, variables: Variables<'_, 'a>) -> Evaluated<&'a [Value<'a>]> {
        let mut items = ArenaVec::new_in(self.budget.arena);
        self.turns(each, variables, |this, _, inner| {
            this.budget.store(size_of::<Value<'_>>()).at(&each.over)?;
            items.push(this.value(&each.body, inner)?);
            Ok(None::<()>)
        })?;
        Ok(items.into_bump_slice())
    }

    /// Calls `visit` with the variables of each turn that passes the filter, until it gives something.
    #[inline(always)]
    pub fn turns<T>(
        &mut self,
        each: &'a Loop,
        outer: Variables<'_, 'a>,
        mut visit: impl FnMut(&mut Self, Iteration, Variables<'_, 'a>) -> Evaluated<Option<T>>,
    ) -> Evaluated<Option<T>> {
        let mut items = match self.value(&each.over, outer) {
            Ok(Value::Json(list)) if list.is_array() => Items::Tape(list.elements()),
            over => Items::of(over?, &mut self.budget).among(&each.over, std::slice::from_ref(&each.over), &[over?])?,
        };
        let entries = if let Items::Keys(entries) = items { Some(entries) } else { None };
        let mut turn = Iteration { position: 0, taken: 0, keyed: entries.is_some() };
        let mut innermost = Variable { value: Value::Null, outer };
        while items.next_into(&mut innermost.value, &mut self.budget).at(&each.over)? {
            self.budget.spend(each.weight).at(&each.body)?;
            let (first, second);
            let mut variable = &innermost;
            if each.paired {
                let numbered = (Value::count(turn.position), innermost.value);
                let (key, value) = entries.map_or(numbered, |entries| entries[turn.position]);
                first = Variable { value: key, outer };
                second = Variable { value, outer: Some(&first) };
                variable = &second;
            }
            if each.filter.as_ref().map_or(Ok(true), |filter| self.test(filter, Some(variable)))? {
                if let Some(found) = visit(self, turn, Some(variable))? {
                    return Ok(Some(found));
                }
                turn.taken += 1;
            }
            turn.position += 1;
        }
        Ok(None)
    }
}
