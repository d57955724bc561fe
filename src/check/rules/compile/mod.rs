//! Turns source into an [`Expr`], and refuses what could never work on an answer that the schema accepts.

mod calls;
mod error;
mod inferred;
mod operators;
mod parse;
mod revisions;

use std::sync::Arc;

pub use self::error::CompileError;
use self::inferred::{Inferred, Provenance};
use self::parse::{Ast, Form};
pub use self::revisions::Revisions;
use super::evaluate::{Bindings, Evaluator};
use super::expr::{CALL_NAMES, Expr, Op, Root, SourceSpan};
use super::number::Number;
use super::table::{Doubts, LookupTable};
use super::types::Types;
use super::value::Value;
use crate::check::schema::Candidates;
use crate::json::{Arena, Key, Node};
use crate::path::{FieldPath, Segment};

/// The names that a rule may use.
pub struct Environment<'s> {
    /// The schemas of the answers that it will meet; none if any value may come.
    pub answer: Candidates<'s>,
    pub tables: &'s [(String, Arc<LookupTable>)],
}

pub struct Program {
    pub root: Expr,
    pub reads: Reads,
}

/// What an expression reads beside the answer's own values.
#[derive(Default)]
pub struct Reads {
    /// The keys of each path beneath `record`.
    pub record_paths: Vec<Vec<String>>,
    /// Any of the [`CALL_NAMES`].
    pub call: bool,
    pub revisions: Revisions,
}

/// With no environment, the expression is a filter.
pub fn compile(source: &str, environment: Option<&Environment<'_>>) -> Result<Program, CompileError> {
    let mut compiler = Compiler {
        source,
        answer: environment.map(|environment| environment.answer.clone().into()),
        tables: environment.map_or(&[], |environment| environment.tables),
        variables: Vec::new(),
        outermost_used: usize::MAX,
        nodes: 0,
        remembered: 0,
        reads: Reads::default(),
        guards: Vec::new(),
    };
    let syntax = parse::parse(source)?;
    compiler.note_dates(&syntax);
    Ok(Program { root: compiler.condition(&syntax)?, reads: compiler.reads })
}

/// Refuses a path at which no answer can have a value.
pub fn check_field(path: &FieldPath, environment: &Environment<'_>) -> Result<(), CompileError> {
    let mut value = Inferred::from(environment.answer.clone());
    for (segment, span) in path.segments() {
        let quoted = path.as_str()[span.clone()].starts_with('[');
        let error = CompileError::new(format!("the schema has no field `{path}`"), span);
        value = match segment {
            Segment::Key(_) if value.types.is(Types::LIST) => {
                return Err(error.hint("the items of a list are written `[*]`"));
            }
            _ if !value.types.meets(Types::COLLECTION) => return Err(error.hint(format!("it is in {}", value.types))),
            Segment::Key(name) => value.field(name, quoted).ok_or_else(|| value.suggest(error, name))?,
            _ => value.contents(),
        };
    }
    Ok(())
}

struct Compiler<'s> {
    source: &'s str,
    answer: Option<Inferred<'s>>,
    tables: &'s [(String, Arc<LookupTable>)],
    /// Those of the enclosing loops, outermost first.
    variables: Vec<(String, Inferred<'s>)>,
    /// The first of `variables` that the expression being compiled has read.
    outermost_used: usize,
    /// How many nodes have been compiled, from which loops take their weight.
    nodes: usize,
    /// How many [`Op::Once`] have been made.
    remembered: usize,
    reads: Reads,
    /// The paths that must be present for the expression being compiled to matter.
    guards: Vec<String>,
}

struct Typed<'s> {
    expr: Expr,
    inferred: Inferred<'s>,
}

type Compiled<'s> = Result<Typed<'s>, CompileError>;

impl<'s> Typed<'s> {
    fn new(op: Op, span: SourceSpan, inferred: impl Into<Inferred<'s>>) -> Self {
        Typed { expr: Expr { op, span }, inferred: inferred.into() }
    }

    fn refuse_doubt(&self, pick: fn(&Doubts) -> &Option<String>, mend: &str) -> Result<(), CompileError> {
        match self.inferred.source {
            Provenance::Column(column) if let Some(doubt) = pick(&column.doubts) => {
                Err(CompileError::new(doubt, self.expr.span).hint(mend))
            }
            _ => Ok(()),
        }
    }

    /// Marks a string that was read from where the schema has a `date-time` or a decimal.
    fn marked(self) -> Self {
        let mark = match self.inferred.types {
            types if types.meets(Types::DATE_TIME) => Op::DateTime,
            types if types.meets(Types::DECIMAL) => Op::Decimal,
            _ => return self,
        };
        let span = self.expr.span;
        Typed::new(mark(Box::new(self.expr)), span, self.inferred)
    }
}

impl<'s> Compiler<'s> {
    fn condition(&mut self, syntax: &Ast) -> Result<Expr, CompileError> {
        let typed = self.expr(syntax)?;
        self.expect(&typed, Types::BOOL).map_err(|error| error.hint("compare it with something"))?;
        Ok(typed.expr)
    }

    fn expr(&mut self, syntax: &Ast) -> Compiled<'s> {
        let mut typed = self.operand(syntax)?;
        // The lookup may parse a string of JSON, which a loop should not repeat.
        if matches!(typed.expr.op, Op::Record(_)) {
            typed.expr = self.once(typed.expr);
        }
        Ok(typed)
    }

    /// [`Compiler::expr`], but a path is left open to further steps.
    fn operand(&mut self, syntax: &Ast) -> Compiled<'s> {
        let used_before = std::mem::replace(&mut self.outermost_used, usize::MAX);
        self.nodes += 1;
        let typed = self.form(syntax)?;
        let mut typed = self.precomputed(typed)?;
        let is_leaf = matches!(
            typed.expr.op,
            Op::Constant(_) | Op::Text(_) | Op::Table(_) | Op::Path(Root::Answer, _) | Op::Record(_) | Op::CallName(_)
        );
        if !is_leaf && self.outermost_used >= self.variables.len() {
            typed.expr = self.once(typed.expr);
        }
        self.outermost_used = self.outermost_used.min(used_before);
        Ok(typed)
    }

    fn form(&mut self, syntax: &Ast) -> Compiled<'s> {
        let span = syntax.span;
        Ok(match &syntax.form {
            Form::Null => Typed::new(Op::Constant(Value::Null), span, Types::NULL),
            Form::Bool(value) => Typed::new(Op::Constant(Value::Bool(*value)), span, Types::BOOL),
            Form::Text(text) => Typed::new(Op::Text(text.as_str().into()), span, Types::TEXT),
            Form::Number(text) => {
                let op = Number::parse(text).map(Value::Number).and_then(constant);
                Typed::new(
                    op.ok_or_else(|| CompileError::new("this number is out of range", span))?,
                    span,
                    Types::NUMBER,
                )
            }
            Form::Name(name) => self.name(name, span)?,
            Form::Field(operand, name) => {
                let operand = self.operand(operand)?;
                self.field(operand, name, false, syntax.focus, span)?
            }
            Form::List(items) => self.list(items, span)?,
            Form::Map(entries) => {
                let (mut compiled, mut inferred) = (Vec::new(), Vec::new());
                for [key, value] in entries {
                    let (key, value) = (self.expr(key)?, self.expr(value)?);
                    self.expect(&key, Types::SCALAR)?;
                    let repeats = |[earlier, _]: &[Expr; 2]| match (&earlier.op, &key.expr.op) {
                        (Op::Text(a), Op::Text(b)) => a == b,
                        _ => self.text(earlier.span) == self.text(key.expr.span),
                    };
                    if compiled.iter().any(repeats) {
                        return Err(CompileError::new("the map has this key twice", key.expr.span));
                    }
                    compiled.push([key.expr, value.expr]);
                    inferred.push(value.inferred);
                }
                Typed::new(Op::Map(compiled), span, Inferred::holding(Types::MAP, Inferred::union(inferred)))
            }
            Form::Call(name, arguments) => match self.operator(name, arguments, syntax)? {
                Some(typed) => typed,
                None => self.call(name, arguments, syntax)?,
            },
        })
    }

    fn list(&mut self, items: &[Ast], span: SourceSpan) -> Compiled<'s> {
        let items = items.iter().map(|item| self.expr(item).map(|typed| (typed.expr, typed.inferred)));
        let (items, inferred): (Vec<_>, Vec<_>) = items.collect::<Result<_, _>>()?;
        Ok(Typed::new(Op::List(items), span, Inferred::holding(Types::LIST, Inferred::union(inferred))))
    }

    fn name(&mut self, name: &str, span: SourceSpan) -> Compiled<'s> {
        if let Some(at) = self.variables.iter().rposition(|(variable, _)| variable == name) {
            return Ok(self.variable(at, span));
        }
        // As in CEL, a leading dot asks for the global of that name.
        let (global, name) = name.strip_prefix('.').map_or((false, name), |name| (true, name));
        let whole = self.answer.clone().map(|inferred| Typed::new(Op::Path(Root::Answer, Vec::new()), span, inferred));
        let table = self.tables.iter().find(|(table, _)| table == name).map(|(_, table)| table);
        if name == "record" || table.is_some() {
            if !global && self.is_field(name) {
                let other = if table.is_some() { "table" } else { "log record" };
                return Err(CompileError::new(
                    format!("`{name}` is ambiguous: it is both a field and the {other}"),
                    span,
                )
                .hint(format!("write `self.{name}` for the field, or `.{name}` for the {other}")));
            }
            if let Some(table) = table {
                let inferred = Inferred { types: Types::MAP, source: Provenance::Table(table) };
                return Ok(Typed::new(Op::Table(table.clone()), span, inferred));
            }
            self.reads.record_paths.push(Vec::new());
            return Ok(Typed::new(Op::Record(Box::default()), span, Types::JSON));
        }
        let unknown = || CompileError::new(format!("unknown name `{name}`"), span);
        match whole {
            None if let Some(position) = CALL_NAMES.iter().position(|&known| known == name) => {
                self.reads.call = true;
                self.reads.record_paths.push(vec![name.into()]);
                Ok(Typed::new(Op::CallName(position), span, Types::TEXT | Types::NULL))
            }
            None => Err(unknown()
                .hint(format!("the names are record, model, tool and finish: did you mean `record.{name}`?"))
                .suggest(name, CALL_NAMES)),
            Some(whole) if name == "self" => Ok(whole.marked()),
            Some(whole) if !whole.inferred.types.meets(Types::MAP) => {
                Err(unknown().hint(format!("the response is {}: call it `self`", whole.inferred.types)))
            }
            Some(_) if matches!(name, "True" | "False" | "None") && !self.is_field(name) => {
                Err(unknown().hint("write `true`, `false` or `null`"))
            }
            Some(whole) => self.field(whole, name, false, span, span).map_err(|error| {
                let variables = self.variables.iter().map(|(name, _)| name.as_str());
                let others =
                    variables.chain(self.tables.iter().map(|(name, _)| name.as_str())).chain(["self", "record"]);
                let fields = self.answer.as_ref().and_then(Inferred::names).unwrap_or_default();
                error.suggest(name, fields.into_iter().chain(others))
            }),
        }
    }

    fn is_field(&self, name: &str) -> bool {
        self.answer.as_ref().and_then(Inferred::names).is_some_and(|fields| fields.contains(&name))
    }

    fn variable(&mut self, at: usize, span: SourceSpan) -> Typed<'s> {
        self.outermost_used = self.outermost_used.min(at);
        let root = Root::Variable(self.variables.len() - 1 - at);
        Typed::new(Op::Path(root, Vec::new()), span, self.variables[at].1.clone()).marked()
    }

    fn field(
        &mut self,
        operand: Typed<'s>,
        name: &str,
        quoted: bool,
        focus: SourceSpan,
        span: SourceSpan,
    ) -> Compiled<'s> {
        self.expect(&operand, Types::MAP).map_err(|error| match name {
            "length" | "len" | "size" | "count" => error.hint("write `size(x)`"),
            _ if operand.inferred.types.meets(Types::LIST) => {
                error.hint(format!("go through it with `.map(x, x.{name})`"))
            }
            _ => error,
        })?;
        let Some(inferred) = operand.inferred.field(name, quoted) else {
            let message = match operand.inferred.source {
                Provenance::Row(_) => format!("the table has no column `{name}`"),
                _ => format!("the schema has no field `{name}`"),
            };
            return Err(operand.inferred.suggest(CompileError::new(message, focus), name));
        };
        self.note_default(&operand.inferred, name, span);
        let op = match operand.expr.op {
            Op::Path(root, mut keys) => {
                keys.push(Key::new(name));
                Op::Path(root, keys)
            }
            Op::Record(_) => self.record_step(name),
            _ => Op::Index(Box::new([operand.expr, Expr { op: Op::Text(name.into()), span: focus }])),
        };
        Ok(Typed::new(op, span, inferred).marked())
    }

    /// Extends the path into the record that was begun last.
    fn record_step(&mut self, key: &str) -> Op {
        let keys = self.reads.record_paths.last_mut().expect("the path began at `record`");
        keys.push(key.into());
        Op::Record(Box::new(FieldPath::of_keys(keys.iter().map(String::as_str))))
    }

    /// Checks that a value can be a list or a map.
    fn collection(&mut self, mut typed: Typed<'s>) -> Compiled<'s> {
        self.expect(&typed, Types::COLLECTION)?;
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
        let value = Evaluator::new(&Bindings::new(Node::NULL, Node::NULL), &arena)
            .value(&typed.expr, None)
            .map_err(|error| CompileError::new(format!("`{}` {}", self.text(error.span), error.problem), error.span))?;
        Ok(match constant(value) {
            Some(op) => Typed::new(op, typed.expr.span, typed.inferred),
            None => typed,
        })
    }

    fn expect(&mut self, typed: &Typed<'s>, wanted: Types) -> Result<(), CompileError> {
        let Typed { expr: Expr { span, .. }, inferred } = typed;
        if inferred.types.meets(wanted) {
            if wanted.meets(Types::TEXT) {
                return Ok(());
            }
            self.note_decimal(inferred.types & wanted);
            return self.read_as_number(typed);
        }
        let error = CompileError::new(format!("`{}` is {}, not {wanted}", self.text(*span), inferred.types), *span);
        let converts = inferred.types.meets(Types::TEXT) && wanted.meets(Types::NUMBER);
        Err(if converts { error.hint("`number(x)` converts a string") } else { error })
    }

    /// Refuses a column whose numbers could be misread, which would otherwise count against the model.
    fn read_as_number(&self, typed: &Typed<'s>) -> Result<(), CompileError> {
        let mend =
            "save the table without thousands separators, and with the decimal mark that goes with its delimiter";
        typed.refuse_doubt(|doubts| &doubts.number, mend)
    }

    fn read_as_date(&self, typed: &Typed<'s>) -> Result<(), CompileError> {
        typed.refuse_doubt(|doubts| &doubts.date, "format the column as YYYY-MM-DD, and save the table again")
    }

    fn text(&self, span: SourceSpan) -> &'s str {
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
