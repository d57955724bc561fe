//! Checks and compiles functions and macros.

use std::cmp::Ordering;

use super::CompileError;
use super::inferred::Inferred;
use super::operators::{comparable, mismatch};
use super::parse::{Ast, Form};
use super::{Compiled, Compiler, Typed};
use crate::check::rules::expr::{Expr, Fold, Loop, Op, Root};
use crate::check::rules::functions::{FUNCTIONS, Function, pattern};
use crate::check::rules::time::Instant;
use crate::check::rules::types::Types;

/// What is not in the table of functions, and how it is written.
const MACROS: [(&str, &str); 11] = [
    ("has", "has(x.field)"),
    ("dyn", "dyn(x)"),
    ("all", "list.all(x, condition)"),
    ("exists", "list.exists(x, condition)"),
    ("exists_one", "list.exists_one(x, condition)"),
    ("filter", "list.filter(x, condition)"),
    ("map", "list.map(x, value)"),
    ("sum", "list.sum()"),
    ("min", "list.min()"),
    ("max", "list.max()"),
    ("unique", "list.unique()"),
];

/// What people who come from Python or JavaScript write, and our word for it.
const FOREIGN: [(&str, &str); 9] = [
    ("len", "size"),
    ("length", "size"),
    ("any", "exists"),
    ("some", "exists"),
    ("every", "all"),
    ("includes", "contains"),
    ("strip", "trim"),
    ("str", "string"),
    ("float", "number"),
];

impl<'s> Compiler<'s> {
    pub(super) fn call(&mut self, name: &str, arguments: &[Ast], whole: &Ast) -> Compiled<'s> {
        let quantifier = match name {
            "all" => Some(Fold::All),
            "exists" => Some(Fold::Exists),
            "exists_one" | "existsOne" => Some(Fold::ExistsOne),
            _ => None,
        };
        let extreme = Fold::Extreme(if name == "min" { Ordering::Less } else { Ordering::Greater });
        match (name, arguments) {
            ("has", [field]) => self.has(field, whole),
            ("dyn", [value]) => self.expr(value).map(|typed| Typed { inferred: Types::JSON.into(), ..typed }),
            (_, [over, names @ .., body]) if let (Some(fold), 1..=2) = (quantifier, names.len()) => {
                let over = self.operand(over)?;
                self.each(over, names, None, Some(body), fold, whole)
            }
            ("filter", [over, _, filter]) => self.collect(over, &arguments[1..2], Some(filter), None, whole),
            ("map", [over, _, body]) => self.collect(over, &arguments[1..2], None, Some(body), whole),
            ("map", [over, _, filter, body]) => self.collect(over, &arguments[1..2], Some(filter), Some(body), whole),
            ("sum", [list]) => self.operand(list).and_then(|list| self.aggregate(list, Fold::Sum, whole)),
            ("unique", [list]) => self.operand(list).and_then(|list| self.aggregate(list, Fold::Unique, whole)),
            ("min" | "max", [list]) => self.operand(list).and_then(|list| self.aggregate(list, extreme, whole)),
            ("min" | "max", [_, _, ..]) => {
                self.list(arguments, whole.span).and_then(|list| self.aggregate(list, extreme, whole))
            }
            _ => match FUNCTIONS.iter().find(|function| function.name == name) {
                Some(function) => self.function(function, arguments, whole),
                None => Err(unknown(name, whole)),
            },
        }
    }

    fn has(&mut self, field: &Ast, whole: &Ast) -> Compiled<'s> {
        let names_field = match &field.form {
            Form::Name(_) | Form::Field(..) => true,
            Form::Call(name, _) => name == cel::common::ast::operators::INDEX,
            _ => false,
        };
        if !names_field {
            return Err(CompileError::new("`has` takes a field", field.span).hint("write `has(x.field)`"));
        }
        let field = self.guarded(whole, true, |this| this.expr(field))?;
        Ok(Typed::new(Op::Has(Box::new(field.expr)), whole.span, Types::BOOL))
    }

    fn function(&mut self, function: &'static Function, arguments: &[Ast], whole: &Ast) -> Compiled<'s> {
        let Function { name, parameters, required, result, .. } = *function;
        if !(required..=parameters.len()).contains(&arguments.len()) {
            let optional = |at| if at < required { "" } else { "optionally " };
            let wanted = parameters.iter().enumerate().map(|(at, types)| format!("{}{types}", optional(at)));
            return Err(CompileError::new(format!("wrong number of arguments for `{name}`"), whole.focus)
                .hint(format!("it takes {}", wanted.collect::<Vec<_>>().join(", then "))));
        }
        let mut compiled = Vec::new();
        for (argument, &wanted) in arguments.iter().zip(parameters) {
            let typed = self.expr(argument)?;
            self.expect(&typed, wanted).map_err(|error| match name {
                "contains" if typed.inferred.types.meets(Types::COLLECTION) => error.hint("write `x in list`"),
                _ => error,
            })?;
            if wanted == Types::NUMBER_OR_STRING {
                self.read_as_number(&typed)?;
            }
            if wanted.meets(Types::TIMESTAMP) && !matches!(name, "string" | "int") {
                self.read_as_date(&typed)?;
            }
            compiled.push(typed.expr);
        }
        let op = match (name, &mut compiled[..]) {
            ("matches", [_, Expr { op: Op::Text(source), span }]) => {
                let regex = pattern(source).map_err(|error| {
                    let error = error.to_string();
                    let reason = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
                    CompileError::new("this is not a regular expression that rules can run", *span).hint(reason)
                })?;
                Op::Matches(Box::new(compiled.swap_remove(0)), Box::new((regex, Default::default())))
            }
            ("size", [Expr { op: Op::Loop(each), .. }]) if each.fold == Fold::Collect => {
                each.fold = Fold::Count;
                compiled.swap_remove(0).op
            }
            (_, [_, Expr { op: Op::Text(zone), span }]) if name.starts_with("get") => {
                let known = Instant(jiff::SignedDuration::ZERO).civil(Some(zone));
                known.map_err(|_| {
                    CompileError::new("unknown time zone", *span).hint("write 'Europe/Paris' or '+02:00'")
                })?;
                Op::Call(function, compiled)
            }
            _ => Op::Call(function, compiled),
        };
        Ok(Typed::new(op, whole.span, Inferred::holding(result, Types::TEXT.into())))
    }

    fn collect(
        &mut self,
        over: &Ast,
        names: &[Ast],
        filter: Option<&Ast>,
        body: Option<&Ast>,
        whole: &Ast,
    ) -> Compiled<'s> {
        let over = self.operand(over)?;
        let mut typed = self.each(over, names, filter, body, Fold::Collect, whole)?;
        // `list.filter(..).map(..)`: both loops have one variable, in the same place, for the same element.
        if let Op::Loop(outer) = &mut typed.expr.op
            && outer.filter.is_none()
            && matches!(&outer.over.op, Op::Loop(inner) if inner.fold == Fold::Collect && is_own_variable(&inner.body))
            && let Op::Loop(inner) = std::mem::replace(&mut outer.over.op, Op::List(Vec::new()))
        {
            (outer.over, outer.filter, outer.weight) = (inner.over, inner.filter, outer.weight + inner.weight);
        }
        Ok(typed)
    }

    /// A loop whose body, if it has none, is its variable.
    pub(super) fn each(
        &mut self,
        over: Typed<'s>,
        names: &[Ast],
        filter: Option<&Ast>,
        body: Option<&Ast>,
        fold: Fold,
        whole: &Ast,
    ) -> Compiled<'s> {
        let over = self.collection(over)?;
        let (depth, nodes, paired) = (self.variables.len(), self.nodes, names.len() == 2);
        let inferred = match paired {
            true if over.inferred.types.is(Types::LIST) => vec![Types::NUMBER.into(), over.inferred.contents()],
            true if over.inferred.types.is(Types::MAP) => vec![over.inferred.keys(), over.inferred.contents()],
            true => vec![Types::JSON.into(), over.inferred.contents()],
            false => vec![over.inferred.items()],
        };
        for (at, inferred) in inferred.into_iter().enumerate() {
            let name = match names.get(at) {
                Some(Ast { form: Form::Name(name), .. }) => name.clone(),
                Some(other) => {
                    return Err(CompileError::new("expected a name for each element, such as `x`", other.span));
                }
                None => String::new(),
            };
            self.variables.push((name, inferred));
        }
        let filter = filter.map(|filter| self.condition(filter)).transpose()?;
        let (body, inferred) = match body {
            Some(body) if fold != Fold::Collect => (self.condition(body)?, Types::BOOL.into()),
            _ => {
                let body = if let Some(body) = body { self.expr(body)? } else { self.variable(depth, over.expr.span) };
                (body.expr, Inferred::holding(Types::LIST, body.inferred))
            }
        };
        self.variables.truncate(depth);
        let each = Loop { over: over.expr, paired, filter, body, fold, weight: 1 + self.nodes - nodes };
        Ok(Typed::new(Op::Loop(Box::new(each)), whole.span, inferred))
    }

    /// Takes over the loop that makes `list`, or else makes one.
    fn aggregate(&mut self, mut list: Typed<'s>, fold: Fold, whole: &Ast) -> Compiled<'s> {
        self.expect(&list, Types::LIST)?;
        let item = list.inferred.contents();
        let inferred = match fold {
            Fold::Sum if item.types.meets(Types::NUMERIC | Types::DURATION) => {
                (Types::NUMBER | item.types & Types::DURATION).into()
            }
            Fold::Sum => {
                return Err(CompileError::new(
                    format!("cannot add up values that are each {}", item.types),
                    whole.span,
                )
                .hint("pick the numbers with `.map(x, ...)`"));
            }
            Fold::Extreme(_) if comparable(item.types, false, item.types) => item.clone(),
            Fold::Extreme(_) => return Err(mismatch("order", item.types, "and", item.types, whole)),
            _ => Types::BOOL.into(),
        };
        self.note_decimal(item.types);
        let item = Typed::new(Op::List(Vec::new()), list.expr.span, item);
        match fold {
            Fold::Sum => self.read_as_number(&item)?,
            Fold::Extreme(_) => self.note_order(&item, &item),
            _ => {}
        }
        if !matches!(&list.expr.op, Op::Loop(each) if each.fold == Fold::Collect) {
            list = self.each(list, &[], None, None, Fold::Collect, whole)?;
        }
        if let Op::Loop(each) = &mut list.expr.op {
            each.fold = fold;
        }
        Ok(Typed::new(list.expr.op, whole.span, inferred))
    }
}

fn is_own_variable(expr: &Expr) -> bool {
    matches!(&expr.op, Op::Path(Root::Variable(0), keys) if keys.is_empty())
}

fn unknown(name: &str, whole: &Ast) -> CompileError {
    if let Some((_, usage)) = MACROS.iter().find(|(known, _)| *known == name) {
        return CompileError::new(format!("wrong number of arguments for `{name}`"), whole.focus)
            .hint(format!("write `{usage}`"));
    }
    let meant = FOREIGN.iter().find(|(foreign, _)| *foreign == name).map_or(name, |(_, ours)| ours);
    let known = FUNCTIONS.iter().map(|function| function.name).chain(MACROS.map(|(name, _)| name));
    CompileError::new(format!("unknown function `{name}`"), whole.focus).suggest(meant, known)
}
