//! Turns source into an [`Expr`], and refuses what could never work on an answer that the schema accepts.

mod calls;
mod operators;
mod parse;
mod schema;
mod shape;

use std::ops::Range;

use self::parse::{Form, Syntax};
use self::schema::{Place, Places};
use self::shape::{Origin, Shape};
use super::evaluate::Evaluator;
use super::expr::{Expr, Op, Root, Span};
use super::filter::CALL_NAMES;
use super::number::Number;
use super::sorts::Sorts;
use super::table::{Doubts, Table};
use super::value::Value;
use super::{Condition, Refusal, Scope, Subject};
use crate::json::{Arena, Key, Node};
use crate::path::FieldPath;
use crate::text::closest;

/// With no scope, the expression is a filter.
pub fn compile(source: &str, scope: Option<&Scope<'_>>) -> Result<Condition, Refusal> {
    let syntax = parse::parse(source)?;
    let answer =
        scope.map(|scope| Places(scope.schemas.iter().map(|&root| Place { root, schema: root }).collect()).into());
    let mut compiler = Compiler {
        source,
        answer,
        tables: scope.map_or(&[], |scope| scope.tables),
        variables: Vec::new(),
        outermost_used: usize::MAX,
        nodes: 0,
        remembered: 0,
        record_paths: Vec::new(),
        reads_call: false,
    };
    let root = compiler.condition(&syntax)?;
    Ok(Condition { source: source.into(), root, record_paths: compiler.record_paths, reads_call: compiler.reads_call })
}

struct Compiler<'s> {
    source: &'s str,
    answer: Option<Shape<'s>>,
    tables: &'s [(String, std::sync::Arc<Table>)],
    /// Those of the enclosing loops, outermost first.
    variables: Vec<(String, Shape<'s>)>,
    /// The first of `variables` that the expression being compiled has read.
    outermost_used: usize,
    /// How many nodes have been compiled, from which loops take their weight.
    nodes: usize,
    /// How many [`Op::Once`] have been made.
    remembered: usize,
    record_paths: Vec<Vec<String>>,
    reads_call: bool,
}

struct Typed<'s> {
    expr: Expr,
    shape: Shape<'s>,
}

type Compiled<'s> = Result<Typed<'s>, Refusal>;

impl<'s> Typed<'s> {
    fn new(op: Op, span: Span, shape: impl Into<Shape<'s>>) -> Self {
        Typed { expr: Expr { op, span }, shape: shape.into() }
    }

    fn refuse_doubt(&self, pick: fn(&Doubts) -> &Option<String>, mend: &str) -> Result<(), Refusal> {
        match self.shape.origin {
            Origin::Column(column) if let Some(doubt) = pick(&column.doubts) => {
                Err(Refusal::new(doubt, self.expr.span).hint(mend))
            }
            _ => Ok(()),
        }
    }

    /// Marks a string that was read from where the schema has a `date-time`.
    fn marked(self) -> Self {
        if !self.shape.sorts.meets(Sorts::DATE_TIME) {
            return self;
        }
        let span = self.expr.span;
        Typed::new(Op::DateTime(Box::new(self.expr)), span, self.shape)
    }
}

impl<'s> Compiler<'s> {
    fn condition(&mut self, syntax: &Syntax) -> Result<Expr, Refusal> {
        let typed = self.expr(syntax)?;
        self.expect(&typed, Sorts::BOOL).map_err(|refusal| refusal.hint("compare it with something"))?;
        Ok(typed.expr)
    }

    fn expr(&mut self, syntax: &Syntax) -> Compiled<'s> {
        let mut typed = self.operand(syntax)?;
        // The lookup may parse a string of JSON, which a loop should not repeat.
        if matches!(typed.expr.op, Op::Record(_)) {
            typed.expr = self.once(typed.expr);
        }
        Ok(typed)
    }

    /// [`Compiler::expr`], but a path is left open to further steps.
    fn operand(&mut self, syntax: &Syntax) -> Compiled<'s> {
        let used_before = std::mem::replace(&mut self.outermost_used, usize::MAX);
        self.nodes += 1;
        let typed = self.form(syntax)?;
        let mut typed = self.precomputed(typed)?;
        let is_leaf = matches!(
            typed.expr.op,
            Op::Constant(_) | Op::Text(_) | Op::Table(_) | Op::Path(Root::Answer, _) | Op::Record(_)
        );
        if !is_leaf && self.outermost_used >= self.variables.len() {
            typed.expr = self.once(typed.expr);
        }
        self.outermost_used = self.outermost_used.min(used_before);
        Ok(typed)
    }

    fn form(&mut self, syntax: &Syntax) -> Compiled<'s> {
        let span = syntax.span;
        Ok(match &syntax.form {
            Form::Null => Typed::new(Op::Constant(Value::Null), span, Sorts::NULL),
            Form::Bool(value) => Typed::new(Op::Constant(Value::Bool(*value)), span, Sorts::BOOL),
            Form::Text(text) => Typed::new(Op::Text(text.as_str().into()), span, Sorts::TEXT),
            Form::Number(text) => {
                let op = Number::parse(text).map(Value::Number).and_then(constant);
                Typed::new(op.ok_or_else(|| Refusal::new("this number is out of range", span))?, span, Sorts::NUMBER)
            }
            Form::Name(name) => self.name(name, span)?,
            Form::Field(operand, name) => {
                let operand = self.operand(operand)?;
                self.field(operand, name, false, syntax.focus, span)?
            }
            Form::List(items) => self.list(items, span)?,
            Form::Map(entries) => {
                let (mut compiled, mut shapes) = (Vec::new(), Vec::new());
                for [key, value] in entries {
                    let (key, value) = (self.expr(key)?, self.expr(value)?);
                    self.expect(&key, Sorts::SCALAR)?;
                    let repeats = |[earlier, _]: &[Expr; 2]| match (&earlier.op, &key.expr.op) {
                        (Op::Text(a), Op::Text(b)) => a == b,
                        _ => self.text(earlier.span) == self.text(key.expr.span),
                    };
                    if compiled.iter().any(repeats) {
                        return Err(Refusal::new("the map has this key twice", key.expr.span));
                    }
                    compiled.push([key.expr, value.expr]);
                    shapes.push(value.shape);
                }
                Typed::new(Op::Map(compiled), span, Shape::holding(Sorts::MAP, Shape::union(shapes)))
            }
            Form::Call(name, arguments) => match self.operator(name, arguments, syntax)? {
                Some(typed) => typed,
                None => self.call(name, arguments, syntax)?,
            },
        })
    }

    fn list(&mut self, items: &[Syntax], span: Span) -> Compiled<'s> {
        let items = items.iter().map(|item| self.expr(item).map(|typed| (typed.expr, typed.shape)));
        let (items, shapes): (Vec<_>, Vec<_>) = items.collect::<Result<_, _>>()?;
        Ok(Typed::new(Op::List(items), span, Shape::holding(Sorts::LIST, Shape::union(shapes))))
    }

    fn name(&mut self, name: &str, span: Span) -> Compiled<'s> {
        if let Some(at) = self.variables.iter().rposition(|(variable, _)| variable == name) {
            return Ok(self.variable(at, span));
        }
        // As in CEL, a leading dot asks for the global of that name.
        let (global, name) = name.strip_prefix('.').map_or((false, name), |name| (true, name));
        let whole = self.answer.clone().map(|shape| Typed::new(Op::Path(Root::Answer, Vec::new()), span, shape));
        let table = self.tables.iter().find(|(table, _)| table == name).map(|(_, table)| table);
        if name == "record" || table.is_some() {
            if !global && self.is_field(name) {
                let other = if table.is_some() { "table" } else { "log record" };
                return Err(Refusal::new(format!("`{name}` is ambiguous: it is both a field and the {other}"), span)
                    .hint(format!("write `self.{name}` for the field, or `.{name}` for the {other}")));
            }
            if let Some(table) = table {
                let shape = Shape { sorts: Sorts::MAP, origin: Origin::Table(table) };
                return Ok(Typed::new(Op::Table(table.clone()), span, shape));
            }
            self.record_paths.push(Vec::new());
            return Ok(Typed::new(Op::Record(Box::default()), span, Sorts::JSON));
        }
        let unknown = || Refusal::new(format!("unknown name `{name}`"), span);
        match whole {
            None if CALL_NAMES.contains(&name) => {
                self.reads_call = true;
                self.record_paths.push(vec![name.into()]);
                Ok(Typed::new(Op::Path(Root::Answer, vec![Key::new(name)]), span, Sorts::TEXT | Sorts::NULL))
            }
            None => Err(unknown()
                .hint(format!("the names are record, model, tool and finish: did you mean `record.{name}`?"))
                .suggest(name, CALL_NAMES)),
            Some(whole) if name == "self" => Ok(whole.marked()),
            Some(whole) if !whole.shape.sorts.meets(Sorts::MAP) => {
                Err(unknown().hint(format!("the response is {}: call it `self`", whole.shape.sorts)))
            }
            Some(_) if matches!(name, "True" | "False" | "None") && !self.is_field(name) => {
                Err(unknown().hint("write `true`, `false` or `null`"))
            }
            Some(whole) => self.field(whole, name, false, span, span).map_err(|refusal| {
                let variables = self.variables.iter().map(|(name, _)| name.as_str());
                let others =
                    variables.chain(self.tables.iter().map(|(name, _)| name.as_str())).chain(["self", "record"]);
                let fields = self.answer.as_ref().and_then(Shape::names).unwrap_or_default();
                refusal.suggest(name, fields.into_iter().chain(others))
            }),
        }
    }

    fn is_field(&self, name: &str) -> bool {
        self.answer.as_ref().and_then(Shape::names).is_some_and(|fields| fields.contains(&name))
    }

    fn variable(&mut self, at: usize, span: Span) -> Typed<'s> {
        self.outermost_used = self.outermost_used.min(at);
        let root = Root::Variable(self.variables.len() - 1 - at);
        Typed::new(Op::Path(root, Vec::new()), span, self.variables[at].1.clone()).marked()
    }

    fn field(&mut self, operand: Typed<'s>, name: &str, quoted: bool, focus: Span, span: Span) -> Compiled<'s> {
        self.expect(&operand, Sorts::MAP).map_err(|refusal| match name {
            "length" | "len" | "size" | "count" => refusal.hint("write `size(x)`"),
            _ if operand.shape.sorts.meets(Sorts::LIST) => {
                refusal.hint(format!("go through it with `.map(x, x.{name})`"))
            }
            _ => refusal,
        })?;
        let Some(shape) = operand.shape.field(name, quoted) else {
            let names = operand.shape.names().unwrap_or_default();
            let message = match operand.shape.origin {
                Origin::Row(_) => format!("the table has no column `{name}`"),
                _ => format!("the schema has no field `{name}`"),
            };
            let listed = names.iter().take(12).copied().collect::<Vec<_>>().join(", ");
            let refusal = Refusal::new(message, focus)
                .hint(format!("it has {listed}{}", if names.len() > 12 { ", …" } else { "" }));
            return Err(refusal.suggest(name, names));
        };
        let op = match operand.expr.op {
            Op::Path(root, mut keys) => {
                keys.push(Key::new(name));
                Op::Path(root, keys)
            }
            Op::Record(_) => self.record_step(name),
            _ => Op::Index(Box::new([operand.expr, Expr { op: Op::Text(name.into()), span: focus }])),
        };
        Ok(Typed::new(op, span, shape).marked())
    }

    /// Extends the path into the record that was begun last.
    fn record_step(&mut self, key: &str) -> Op {
        let keys = self.record_paths.last_mut().expect("the path began at `record`");
        keys.push(key.into());
        Op::Record(Box::new(FieldPath::of_keys(keys.iter().map(String::as_str))))
    }

    /// Checks that a value can be a list or a map.
    fn collection(&mut self, mut typed: Typed<'s>) -> Compiled<'s> {
        self.expect(&typed, Sorts::COLLECTION)?;
        if let Op::Record(path) = typed.expr.op {
            typed.expr.op = Op::Decoded(path);
            typed.expr = self.once(typed.expr);
        }
        Ok(typed)
    }

    /// Has a loop evaluate `expr` on its first turn only.
    fn once(&mut self, expr: Expr) -> Expr {
        if self.variables.is_empty() {
            return expr;
        }
        self.remembered += 1;
        Expr { span: expr.span, op: Op::Once(self.remembered - 1, Box::new(expr)) }
    }

    /// Works out now what has only constants in it, so that `duration('2 months')` is refused.
    fn precomputed(&self, typed: Typed<'s>) -> Compiled<'s> {
        let operands = match &typed.expr.op {
            Op::Call(_, arguments) => arguments,
            Op::Arithmetic(_, operands) => &operands[..],
            _ => return Ok(typed),
        };
        if !operands.iter().all(|operand| matches!(operand.op, Op::Constant(_) | Op::Text(_) | Op::LongNumber(_))) {
            return Ok(typed);
        }
        let arena = Arena::new();
        let value = Evaluator::new(Subject { answer: Node::NULL, record: Node::NULL }, &arena)
            .value(&typed.expr, None)
            .map_err(|stop| Refusal::new(format!("`{}` {}", self.text(stop.span), stop.problem), stop.span))?;
        Ok(match constant(value) {
            Some(op) => Typed::new(op, typed.expr.span, typed.shape),
            None => typed,
        })
    }

    fn expect(&self, typed: &Typed<'s>, wanted: Sorts) -> Result<(), Refusal> {
        let Typed { expr: Expr { span, .. }, shape } = typed;
        if shape.sorts.meets(wanted) {
            return if wanted.meets(Sorts::TEXT) { Ok(()) } else { self.read_as_number(typed) };
        }
        let refusal = Refusal::new(format!("`{}` is {}, not {wanted}", self.text(*span), shape.sorts), *span);
        let converts = shape.sorts.meets(Sorts::TEXT) && wanted.meets(Sorts::NUMBER);
        Err(if converts { refusal.hint("`number(x)` converts a string") } else { refusal })
    }

    /// Refuses a column whose numbers could be misread, which would otherwise count against the model.
    fn read_as_number(&self, typed: &Typed<'s>) -> Result<(), Refusal> {
        let mend =
            "save the table without thousands separators, and with the decimal mark that goes with its delimiter";
        typed.refuse_doubt(|doubts| &doubts.number, mend)
    }

    fn read_as_date(&self, typed: &Typed<'s>) -> Result<(), Refusal> {
        typed.refuse_doubt(|doubts| &doubts.date, "format the column as YYYY-MM-DD, and save the table again")
    }

    fn text(&self, span: Span) -> &'s str {
        span.of(self.source)
    }
}

/// A scalar, as an expression that owns it.
fn constant(value: Value<'_>) -> Option<Op> {
    Some(Op::Constant(match value {
        Value::Text(text) => return Some(Op::Text(text.into())),
        Value::Number(Number::Long(text)) => return Some(Op::LongNumber(text.into())),
        Value::Number(Number::Integer(value)) => Value::integer(value),
        Value::Number(Number::Fraction(value)) => Value::Number(Number::Fraction(value)),
        Value::Bool(value) => Value::Bool(value),
        Value::Timestamp(value) => Value::Timestamp(value),
        Value::Duration(value) => Value::Duration(value),
        _ => return None,
    }))
}

impl From<Span> for Range<usize> {
    fn from(span: Span) -> Self {
        span.range()
    }
}

impl Refusal {
    fn new(message: impl Into<String>, span: impl Into<Range<usize>>) -> Self {
        Refusal { message: message.into(), span: span.into(), hint: None }
    }

    fn hint<T: Into<String>>(self, hint: T) -> Self {
        Refusal { hint: Some(hint.into()), ..self }
    }

    fn suggest<'c>(self, name: &str, candidates: impl IntoIterator<Item = &'c str>) -> Self {
        match closest(name, candidates) {
            Some(candidate) => self.hint(format!("did you mean `{candidate}`?")),
            None => self,
        }
    }
}
