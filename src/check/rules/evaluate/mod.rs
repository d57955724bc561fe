//! Walks a compiled expression over an answer.

mod loops;

use bumpalo::collections::Vec as ArenaVec;

use super::budget::{Budget, Undecidable};
use super::expr::{CALL_NAMES, Expr, Fold, Op, Relation, Root, SourceSpan};
use super::functions::{Function, MOST_ARGUMENTS};
use super::number::{Arithmetic, Number};
use super::operators::{arithmetic, equal, order, order_texts};
use super::search::{self, Indexes};
use super::types::ValueType;
use super::value::Value;
use crate::check::schema::Defaults;
use crate::json::{Arena, Key, Node, same_text};
use crate::path::FieldPath;

/// What an expression is evaluated on. Hive folder values are already members of `record`.
#[derive(Clone, Copy)]
pub struct Bindings<'a> {
    pub answer: Node<'a>,
    pub record: Node<'a>,
    /// Read in place of the answer's absent keys.
    pub defaults: Defaults<'a>,
    /// In a filter, what the layout found for each of [`CALL_NAMES`].
    pub call: &'a [Option<&'a str>],
}

impl<'a> Bindings<'a> {
    #[inline]
    pub fn new(answer: Node<'a>, record: Node<'a>) -> Self {
        Bindings { answer, record, defaults: Defaults::default(), call: &[] }
    }
}

/// A problem, and the part of the expression that has it.
#[derive(Clone, Copy, Debug)]
pub struct EvalError {
    pub problem: Undecidable,
    pub span: SourceSpan,
}

pub type Evaluated<T> = Result<T, EvalError>;

/// A result that is an integer. Any other is `None`, and is left in [`Evaluator::other`].
/// This fits in registers, whereas an [`Evaluated`] goes through memory at every step.
type Integer = Option<i64>;

/// A lookup in an object no larger than this is covered by the cost of a loop's turn.
const FREE_EXTENT: usize = 64;

trait Locate<T> {
    fn at(self, expr: &Expr) -> Evaluated<T>;

    /// As `at`, but a null operand takes the blame.
    fn among(self, expr: &Expr, operands: &[Expr], values: &[Value<'_>]) -> Evaluated<T>;
}

impl<T> Locate<T> for Result<T, Undecidable> {
    #[inline(always)]
    fn at(self, expr: &Expr) -> Evaluated<T> {
        self.map_err(|problem| EvalError { problem, span: expr.span })
    }

    #[inline(always)]
    fn among(self, expr: &Expr, operands: &[Expr], values: &[Value<'_>]) -> Evaluated<T> {
        self.map_err(|problem| match operands.iter().zip(values).find(|(_, value)| matches!(value, Value::Null)) {
            Some((operand, _)) if problem != Undecidable::TooCostly => {
                EvalError { problem: Undecidable::Null, span: operand.span }
            }
            _ => EvalError { problem, span: expr.span },
        })
    }
}

/// A loop's variable, on the stack.
pub struct Variable<'v, 'a> {
    pub value: Value<'a>,
    pub outer: Variables<'v, 'a>,
}

pub type Variables<'v, 'a> = Option<&'v Variable<'v, 'a>>;

pub struct Evaluator<'a> {
    bindings: Bindings<'a>,
    pub budget: Budget<'a>,
    /// The last result that was not an [`Integer`].
    other: Evaluated<Value<'a>>,
    /// Made on first need, which most evaluations never have.
    remembered: Option<ArenaVec<'a, Option<Evaluated<Value<'a>>>>>,
    indexes: Option<Box<Indexes<'a>>>,
}

impl<'a> Evaluator<'a> {
    #[inline]
    pub fn new(&bindings: &Bindings<'a>, arena: &'a Arena) -> Self {
        Evaluator { bindings, budget: Budget::new(arena), other: Ok(Value::Null), remembered: None, indexes: None }
    }

    /// Evaluates a condition.
    pub fn test(&mut self, expr: &'a Expr, variables: Variables<'_, 'a>) -> Evaluated<bool> {
        match &expr.op {
            Op::Compare(comparison, operands) => self.compare(expr, *comparison, operands, variables),
            Op::Not(operand) => self.test(operand, variables).map(|outcome| !outcome),
            // As in CEL, an operand that settles the matter does so whatever became of the other.
            Op::Logic { settled_by, operands } => match self.test(&operands[0], variables) {
                Ok(left) if left == *settled_by => Ok(left),
                left => match self.test(&operands[1], variables) {
                    Ok(right) if right == *settled_by => Ok(right),
                    right => left.and(right),
                },
            },
            _ => self.compound(expr, variables)?.boolean().at(expr),
        }
    }

    /// Evaluates anything. The commonest leaves cost no call.
    #[inline(always)]
    pub fn value(&mut self, expr: &'a Expr, variables: Variables<'_, 'a>) -> Evaluated<Value<'a>> {
        match &expr.op {
            Op::Path(root, keys) => self.path(*root, keys, variables).at(expr),
            _ => self.compound(expr, variables),
        }
    }

    /// [`Evaluator::value`] where an integer is likely.
    #[inline(always)]
    fn integer(&mut self, expr: &'a Expr, variables: Variables<'_, 'a>) -> Integer {
        if let Op::Path(root, keys) = &expr.op
            && let [key] = keys.as_slice()
            && let Some(object) = self.tape(*root, variables)
            && (object.extent() <= FREE_EXTENT || variables.is_none())
            && let Some(node) = object.get_key(key)
        {
            return match (node.small_integer(), node.plain_str()) {
                (Some(integer), _) => Some(integer),
                (_, Some(text)) => self.split(Ok(Value::Text(text))),
                _ => self.read_other(node, expr),
            };
        }
        match &expr.op {
            Op::Arithmetic(operation, operands) => self.calculate(expr, *operation, operands, variables),
            _ => self.compound_integer(expr, variables),
        }
    }

    #[inline(never)]
    fn compound_integer(&mut self, expr: &'a Expr, variables: Variables<'_, 'a>) -> Integer {
        match &expr.op {
            Op::Constant(Value::Number(Number::Integer(value))) => Some(*value),
            Op::Text(text) => self.split(Ok(Value::Text(text))),
            Op::Record(path) => {
                let value = self.record(path).and_then(|node| Value::logged(node, &mut self.budget));
                self.split(value.at(expr))
            }
            Op::CallName(position) => match self.bindings.call.get(*position) {
                Some(&Some(known)) => self.split(Ok(Value::Text(known))),
                // As under `--by`, the record's own field stands in.
                _ => self.read_other(self.bindings.record.get(CALL_NAMES[*position]).unwrap_or(Node::NULL), expr),
            },
            Op::Loop(each) if each.fold == Fold::Sum => self.sum(expr, each, variables),
            _ => self.evaluate_other(expr, variables),
        }
    }

    #[inline(never)]
    fn read_other(&mut self, node: Node<'a>, expr: &Expr) -> Integer {
        let value = Value::read(node, &mut self.budget);
        self.split(value.at(expr))
    }

    #[inline(never)]
    fn evaluate_other(&mut self, expr: &'a Expr, variables: Variables<'_, 'a>) -> Integer {
        let outcome = match &expr.op {
            Op::Loop(each) => self.fold(expr, each, variables),
            _ => self.value(expr, variables),
        };
        self.split(outcome)
    }

    /// Gives an integer, and leaves any other result in `other`.
    #[inline(always)]
    fn split(&mut self, outcome: Evaluated<Value<'a>>) -> Integer {
        if let Ok(Value::Number(Number::Integer(value))) = outcome {
            return Some(value);
        }
        self.other = outcome;
        None
    }

    /// Undoes [`Evaluator::split`].
    #[inline(always)]
    fn outcome(&self, integer: Integer) -> Evaluated<Value<'a>> {
        match (integer, &self.other) {
            (Some(value), _) => Ok(Value::integer(value)),
            // Copied by its parts: reading it whole just after it was written stalls the processor.
            (None, Ok(Value::Text(text))) => Ok(Value::Text(text)),
            (None, other) => *other,
        }
    }

    /// Calls `on_integers` if both operands are integers, and `otherwise` if not, or if that gives nothing.
    #[inline(always)]
    fn binary<T>(
        &mut self,
        [a, b]: &'a [Expr; 2],
        variables: Variables<'_, 'a>,
        on_integers: impl FnOnce(i64, i64) -> Option<T>,
        otherwise: impl FnOnce(&mut Self, &Evaluated<Value<'a>>, &Evaluated<Value<'a>>) -> T,
    ) -> T {
        let Some(left) = self.integer(a, variables) else {
            let left = self.outcome(None);
            let right = if left.is_ok() { self.integer(b, variables) } else { None };
            let right = self.outcome(right);
            return otherwise(self, &left, &right);
        };
        let right = self.integer(b, variables);
        match right.and_then(|right| on_integers(left, right)) {
            Some(result) => result,
            None => otherwise(self, &Ok(Value::integer(left)), &self.outcome(right)),
        }
    }

    fn compound(&mut self, expr: &'a Expr, variables: Variables<'_, 'a>) -> Evaluated<Value<'a>> {
        match &expr.op {
            Op::Constant(value) => Ok(*value),
            Op::Text(text) => Ok(Value::Text(text)),
            Op::Record(_) | Op::CallName(_) | Op::Arithmetic(..) | Op::Loop(_) => {
                let integer = self.integer(expr, variables);
                self.outcome(integer)
            }
            Op::Call(function, arguments) => self.call(expr, function, arguments, variables),
            Op::Compare(..) | Op::Not(_) | Op::Logic { .. } => self.test(expr, variables).map(Value::Bool),
            _ => self.uncommon(expr, variables),
        }
    }

    /// Kept apart so that the common operations need not pay for its stack frame.
    #[inline(never)]
    fn uncommon(&mut self, expr: &'a Expr, variables: Variables<'_, 'a>) -> Evaluated<Value<'a>> {
        Ok(match &expr.op {
            Op::Path(..) => self.value(expr, variables)?,
            Op::Decoded(path) => {
                let node = self.record(path).at(expr)?.decoded(self.budget.arena);
                Value::read(node, &mut self.budget).at(expr)?
            }
            Op::LongNumber(text) => Value::Number(Number::Long(text)),
            Op::Table(table) => Value::Table(table),
            Op::DateTime(operand) => match self.value(operand, variables)? {
                Value::Text(text) => Value::DateTime(text),
                other => other,
            },
            Op::Decimal(operand) => match self.value(operand, variables)? {
                Value::Text(text) if Number::parse(text.trim()).is_some() => Value::Decimal(text),
                other => other,
            },
            Op::Index(operands) => {
                let values @ [collection, key] = self.both(operands, variables)?;
                let found = match variables.is_some() && Indexes::would_help(collection) {
                    true => self.indexes.get_or_insert_default().get(collection, key, &mut self.budget),
                    false => search::get(collection, key, &mut self.budget),
                };
                match (found.among(expr, &**operands, &values)?, collection, key) {
                    (Some(value), ..) => value,
                    (None, Value::Json(object), Value::Text(key))
                        if let Some(node) = self.bindings.defaults.get(object, key) =>
                    {
                        Value::read(node, &mut self.budget).at(expr)?
                    }
                    (None, ..) => return Err(Undecidable::Absent).at(expr),
                }
            }
            Op::In(operands) => {
                let [item, collection] = self.both(operands, variables)?;
                let found = match variables.is_some() && Indexes::would_help(collection) {
                    true => self.indexes.get_or_insert_default().contains(collection, item, &mut self.budget),
                    false => search::contains(collection, item, &mut self.budget),
                };
                Value::Bool(found.among(expr, &operands[1..], &[collection])?)
            }
            Op::Has(operand) => {
                let defaults = std::mem::take(&mut self.bindings.defaults);
                let written = self.compound(operand, variables);
                self.bindings.defaults = defaults;
                match written {
                    Ok(_) => Value::Bool(true),
                    Err(EvalError { problem: Undecidable::Absent | Undecidable::Null, .. }) => Value::Bool(false),
                    Err(error) => return Err(error),
                }
            }
            Op::List(items) => {
                self.budget.store(items.len() * size_of::<Value<'_>>()).at(expr)?;
                let arena = self.budget.arena;
                Value::List(arena.alloc_slice_try_fill_iter(items.iter().map(|item| self.compound(item, variables)))?)
            }
            Op::Map(entries) => {
                self.budget.store(entries.len() * size_of::<[Value<'_>; 2]>()).at(expr)?;
                let arena = self.budget.arena;
                let entries = entries.iter().map(|entry| self.both(entry, variables).map(<(_, _)>::from));
                Value::Map(arena.alloc_slice_try_fill_iter(entries)?)
            }
            Op::Negate(operand) => {
                let value = self.compound(operand, variables)?;
                let negated = match value {
                    Value::Duration(duration) => {
                        duration.checked_neg().map(Value::Duration).ok_or(Undecidable::OutOfRange)
                    }
                    _ => value.number(&mut self.budget).and_then(|n| n.negate(&mut self.budget)).map(Value::Number),
                };
                negated.among(expr, std::slice::from_ref(operand), &[value])?
            }
            Op::Conditional(operands) => {
                let [condition, if_true, if_false] = &**operands;
                let branch = if self.test(condition, variables)? { if_true } else { if_false };
                self.compound(branch, variables)?
            }
            Op::Matches(operand, pattern) => {
                let value = self.value(operand, variables)?;
                let text = value.text().among(expr, std::slice::from_ref(operand), &[value])?;
                self.budget.store(text.len()).at(expr)?;
                let (shared, copies) = &**pattern;
                Value::Bool(copies.get(|| shared.clone()).unwrap_or(shared).is_match(text))
            }
            Op::Once(slot, operand) => self.once(*slot, operand, variables)?,
            _ => self.compound(expr, variables)?,
        })
    }

    fn both(&mut self, [a, b]: &'a [Expr; 2], variables: Variables<'_, 'a>) -> Evaluated<[Value<'a>; 2]> {
        Ok([self.value(a, variables)?, self.value(b, variables)?])
    }

    #[inline(always)]
    fn path(&mut self, root: Root, keys: &'a [Key], variables: Variables<'_, 'a>) -> Result<Value<'a>, Undecidable> {
        match (self.tape(root, variables), root) {
            (Some(start), _) => Value::read(self.follow(start, keys, variables)?, &mut self.budget),
            (None, Root::Variable(depth)) => self.fields(*variable(variables, depth).ok_or(Undecidable::Absent)?, keys),
            (None, _) => Err(Undecidable::Absent),
        }
    }

    fn record(&self, path: &FieldPath) -> Result<Node<'a>, Undecidable> {
        path.find(self.bindings.record, self.budget.arena).ok_or(Undecidable::Absent)
    }

    /// What `root` stands for, if that is on a tape.
    #[inline(always)]
    fn tape(&self, root: Root, variables: Variables<'_, 'a>) -> Option<Node<'a>> {
        match root {
            Root::Answer => Some(self.bindings.answer),
            Root::Variable(depth) => match variable(variables, depth) {
                Some(&Value::Json(node)) => Some(node),
                _ => None,
            },
        }
    }

    #[inline(always)]
    fn follow(
        &mut self,
        mut node: Node<'a>,
        keys: &'a [Key],
        variables: Variables<'_, 'a>,
    ) -> Result<Node<'a>, Undecidable> {
        for key in keys {
            // A lookup scans the object, which matters only when a loop repeats it.
            if variables.is_some() && node.extent() > FREE_EXTENT && node.is_object() {
                self.budget.spend(node.len() / 4)?;
            }
            node = match node.get_key(key) {
                Some(value) => value,
                None => self.bindings.defaults.get(node, key.as_str()).ok_or(Undecidable::Absent)?,
            };
        }
        Ok(node)
    }

    /// Follows `keys` from a value that is not on a tape.
    fn fields(&mut self, start: Value<'a>, keys: &'a [Key]) -> Result<Value<'a>, Undecidable> {
        keys.iter().try_fold(start, |value, key| match value.type_of() {
            ValueType::Map => {
                search::get(value, Value::Text(key.as_str()), &mut self.budget)?.ok_or(Undecidable::Absent)
            }
            _ => Err(Undecidable::Absent),
        })
    }

    #[inline(always)]
    fn compare(
        &mut self,
        expr: &'a Expr,
        comparison: Relation,
        operands: &'a [Expr; 2],
        variables: Variables<'_, 'a>,
    ) -> Evaluated<bool> {
        let on_integers = |a: i64, b| Some(Ok(comparison.holds(a.cmp(&b))));
        let on_texts = |budget: &mut Budget<'a>, a: &str, b: &str| {
            budget.read(a.len().min(b.len()))?;
            Ok(match comparison.is_equality() {
                true => same_text(a, b) == (comparison == Relation::Equal),
                false => comparison.holds(order_texts(a, b)?),
            })
        };
        self.binary(
            operands,
            variables,
            on_integers,
            #[inline(always)]
            |this, a, b| match (a, b) {
                (Ok(Value::Text(a)), Ok(Value::Text(b))) => on_texts(&mut this.budget, a, b).at(expr),
                _ => this.compare_others(a, comparison, b, expr, operands),
            },
        )
    }

    #[inline(never)]
    fn compare_others(
        &mut self,
        a: &Evaluated<Value<'a>>,
        comparison: Relation,
        b: &Evaluated<Value<'a>>,
        expr: &Expr,
        operands: &[Expr],
    ) -> Evaluated<bool> {
        let (a, b) = ((*a)?, (*b)?);
        Ok(match comparison.is_equality() {
            true => equal(a, b, &mut self.budget).at(expr)? == (comparison == Relation::Equal),
            false => comparison.holds(order(a, b, &mut self.budget).among(expr, operands, &[a, b])?),
        })
    }

    #[inline(never)]
    fn calculate(
        &mut self,
        expr: &'a Expr,
        operation: Arithmetic,
        operands: &'a [Expr; 2],
        variables: Variables<'_, 'a>,
    ) -> Integer {
        let on_integers = |a, b| operation.on_integers(a, b).map(Some);
        self.binary(operands, variables, on_integers, |this, a, b| this.combine(a, operation, b, expr, operands))
    }

    #[inline(never)]
    fn combine(
        &mut self,
        a: &Evaluated<Value<'a>>,
        operation: Arithmetic,
        b: &Evaluated<Value<'a>>,
        expr: &Expr,
        operands: &[Expr],
    ) -> Integer {
        let outcome = match (*a, *b) {
            (Ok(a), Ok(b)) => {
                arithmetic(a, operation, b, &mut self.budget).among(expr, operands, &[a, b][2 - operands.len()..])
            }
            (Err(error), _) | (_, Err(error)) => Err(error),
        };
        self.split(outcome)
    }

    #[inline(never)]
    fn call(
        &mut self,
        expr: &'a Expr,
        function: &Function,
        arguments: &'a [Expr],
        variables: Variables<'_, 'a>,
    ) -> Evaluated<Value<'a>> {
        let mut values = [Value::Null; MOST_ARGUMENTS];
        for (value, argument) in values.iter_mut().zip(arguments) {
            *value = self.value(argument, variables)?;
            self.budget.read(value.text().map_or(0, str::len)).at(expr)?;
        }
        let values = &values[..arguments.len()];
        (function.run)(values, &mut self.budget).among(expr, arguments, values)
    }

    fn once(&mut self, slot: usize, expr: &'a Expr, variables: Variables<'_, 'a>) -> Evaluated<Value<'a>> {
        if let Some(&Some(outcome)) = self.remembered.as_ref().and_then(|remembered| remembered.get(slot)) {
            return outcome;
        }
        let outcome = self.compound(expr, variables);
        let remembered = self.remembered.get_or_insert_with(|| ArenaVec::new_in(self.budget.arena));
        remembered.resize(remembered.len().max(slot + 1), None);
        remembered[slot] = Some(outcome);
        outcome
    }
}

/// The variable `depth` loops out from the innermost.
#[inline(always)]
fn variable<'v, 'a>(variables: Variables<'v, 'a>, depth: usize) -> Option<&'v Value<'a>> {
    if depth == 0 {
        return Some(&variables?.value);
    }
    (0..depth).try_fold(variables?, |variable, _| variable.outer).map(|variable| &variable.value)
}
