//! Notes where an expression meets a meaning that the language has gained since it was first released.
//!
//! A contract's fingerprint holds these notes. Reports made before and after such a change then merge
//! unless it could have changed a verdict.

use std::collections::BTreeSet;

use cel::common::ast::operators::{LOGICAL_AND, LOGICAL_NOT, LOGICAL_OR};

use super::inferred::{Inferred, Provenance};
use super::parse::{Ast, Form};
use super::{Compiler, Typed};
use crate::check::rules::expr::{Op, SourceSpan};
use crate::check::rules::operators::order_texts;
use crate::check::rules::types::Types;

#[derive(Default)]
pub struct Revisions {
    notes: BTreeSet<String>,
    /// The two sides of each ordering that may meet strings of digits.
    orders: Vec<[String; 2]>,
    /// What the expression cannot hold without being a date, which no string of digits is.
    dates: Vec<String>,
}

impl Revisions {
    /// The notes for checks that an answer must all pass.
    pub fn notes(checks: &[&Revisions]) -> BTreeSet<String> {
        let is_date = |side: &String| checks.iter().any(|check| check.dates.contains(side));
        let orders_digits = checks.iter().flat_map(|check| &check.orders).any(|sides| !sides.iter().any(is_date));
        checks.iter().flat_map(|check| check.notes.clone()).chain(orders_digits.then(|| "digits".into())).collect()
    }
}

impl<'s> Compiler<'s> {
    pub(super) fn note_dates(&mut self, whole: &Ast) {
        self.reads.revisions.dates = self.implied("isDate", whole, true);
    }

    /// Notes a decimal string that counts as a number.
    pub(super) fn note_decimal(&mut self, types: Types) {
        if types.meets(Types::DECIMAL) {
            self.reads.revisions.notes.insert("decimal".into());
        }
    }

    /// Notes a decimal string that may be equal to a number.
    pub(super) fn note_comparison(&mut self, a: Types, b: Types) {
        if a.meets(Types::NUMERIC) && b.meets(Types::NUMERIC) {
            self.note_decimal(a | b);
        }
    }

    /// Notes an ordering that may meet two strings of digits which come the other way round as numbers.
    pub(super) fn note_order(&mut self, a: &Typed<'s>, b: &Typed<'s>) {
        let paths = [a, b].map(|side| self.path_text(side.expr.span));
        let a = digit_strings(a);
        let b = if a.is_empty() { Vec::new() } else { digit_strings(b) };
        if a.iter().any(|a| b.iter().any(|b| order_texts(a, b).is_err())) {
            self.reads.revisions.orders.push(paths);
        }
    }

    /// Notes the default of the field `name` of `object`, which is read at `span`, unless `has` guards it.
    pub(super) fn note_default(&mut self, object: &Inferred<'s>, name: &str, span: SourceSpan) {
        let path = self.path_text(span);
        if let Provenance::Schema(schemas) = &object.source
            && !self.guards.iter().any(|guard| guard.starts_with(&path))
        {
            self.reads.revisions.notes.extend(schemas.defaults(name).map(|default| format!("{path} = {default}")));
        }
    }

    /// Calls `compile` for a part that matters only when `condition` comes out as `outcome`.
    pub(super) fn guarded<T>(&mut self, condition: &Ast, outcome: bool, compile: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.guards.len();
        self.guards.extend(self.implied("has", condition, outcome));
        let compiled = compile(self);
        self.guards.truncate(before);
        compiled
    }

    /// The paths of which `test` must be true for `condition` to come out as `outcome`.
    fn implied(&self, test: &str, condition: &Ast, outcome: bool) -> Vec<String> {
        let Form::Call(name, operands) = &condition.form else { return Vec::new() };
        let paths = |operand: &Ast| match (name.as_str(), outcome) {
            (name, true) if name == test => vec![self.path_text(operand.span)],
            (LOGICAL_NOT, _) => self.implied(test, operand, !outcome),
            (LOGICAL_AND, true) | (LOGICAL_OR, false) => self.implied(test, operand, outcome),
            _ => Vec::new(),
        };
        operands.iter().flat_map(paths).collect()
    }

    /// A path with a dot after its last step, so that it begins only the paths that lead through it.
    fn path_text(&self, span: SourceSpan) -> String {
        format!("{}.", self.text(span).trim_start_matches("self."))
    }
}

/// Samples of the numbers that a value may spell. Trying them takes formats, patterns and lengths into account.
fn digit_strings(typed: &Typed<'_>) -> Vec<String> {
    let wholes = (1..=20).flat_map(|length| ["0", "1", "5", "9"].map(|digit| digit.repeat(length)));
    let fractions = wholes.flat_map(|whole| ["", ".5", ".50", ".500"].map(|fraction| format!("{whole}{fraction}")));
    let samples = fractions.flat_map(|number| [format!("-{number}"), number]);
    match (&typed.expr.op, &typed.inferred.source) {
        (Op::Text(text), _) => vec![text.to_string()],
        _ if !typed.inferred.types.meets(Types::TEXT | Types::CELL) => Vec::new(),
        _ if typed.inferred.is_date() => Vec::new(),
        (_, Provenance::Schema(schemas)) => {
            let listed = schemas.listed().map(|json| json.trim_matches('"').to_owned());
            samples.chain(listed).filter(|text| schemas.accepts_text(text)).collect()
        }
        _ => samples.collect(),
    }
}
