//! Notes where an expression meets a meaning that the language has gained since it was first released.
//!
//! A contract's fingerprint holds these notes. Reports made before and after such a change then merge
//! unless it could have changed a verdict.

use super::inferred::Source;
use super::{Compiler, Typed};
use crate::check::rules::expr::Op;
use crate::check::rules::operators::order_texts;
use crate::check::rules::types::Types;

impl<'s> Compiler<'s> {
    /// Notes a decimal string that counts as a number.
    pub(super) fn note_decimal(&mut self, types: Types) {
        if types.meets(Types::DECIMAL) {
            self.reads.revisions.insert("decimal".into());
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
        let (a, b) = (digit_strings(a), digit_strings(b));
        if a.iter().any(|a| b.iter().any(|b| order_texts(a, b).is_err())) {
            self.reads.revisions.insert("digits".into());
        }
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
        (_, Source::Schema(schemas)) => {
            let listed = schemas.listed().map(|json| json.trim_matches('"').to_owned());
            samples.chain(listed).filter(|text| schemas.accepts_text(text)).collect()
        }
        _ => samples.collect(),
    }
}
