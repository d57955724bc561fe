//! What the cells of a CSV column show of how it writes numbers and dates.

use super::notation::{Notation, NotationClue, evidence};
use super::{Doubts, LookupColumn, Storage};
use crate::check::rules::time::{Instant, leading_date};
use crate::check::rules::types::Types;
use crate::text::visible;

/// A cell, after its line.
type Sample<'c> = Option<(u32, &'c str)>;

#[derive(Default)]
pub struct ColumnSurvey<'c> {
    decimal_point: bool,
    decimal_comma: bool,
    /// The first like `1.234`.
    ambiguous_point: Sample<'c>,
    /// The first like `1,234`.
    ambiguous_comma: Sample<'c>,
    /// The first that has digits, and is no RFC 3339 date or time.
    no_date: Sample<'c>,
}

impl<'c> ColumnSurvey<'c> {
    pub fn new(cells: impl Iterator<Item = (u32, &'c str)>) -> Self {
        let mut survey = ColumnSurvey::default();
        for sample @ (_, cell) in cells {
            match evidence(cell) {
                NotationClue::For(Notation::DecimalComma) => survey.decimal_comma = true,
                NotationClue::For(_) => survey.decimal_point = true,
                NotationClue::Ambiguous('.') => survey.ambiguous_point = survey.ambiguous_point.or(Some(sample)),
                NotationClue::Ambiguous(_) => survey.ambiguous_comma = survey.ambiguous_comma.or(Some(sample)),
                NotationClue::None => {}
            }
            if survey.no_date.is_none()
                && cell.contains(char::is_numeric)
                && leading_date(cell).and(Instant::parse(cell)).is_none()
            {
                survey.no_date = Some(sample);
            }
        }
        survey
    }

    /// The notation is what the column shows. Failing that, the rest of `table` and the delimiter each
    /// have a say: one is enough to take a mark for decimals, and both are needed to take it for thousands.
    pub fn column(&self, name: &str, table: &[ColumnSurvey<'_>], semicolons: bool) -> LookupColumn {
        let others = (table.iter().any(|it| it.decimal_point), table.iter().any(|it| it.decimal_comma));
        let marks = (self.ambiguous_point.is_some(), self.ambiguous_comma.is_some());
        let notation = match ((self.decimal_point, self.decimal_comma), others, marks, semicolons) {
            ((true, false), ..) => Notation::DecimalPoint,
            ((false, true), ..) => Notation::DecimalComma,
            ((true, true), ..) => Notation::Unknown,
            (_, (true, false), _, false) | (_, (true, false), (_, false), _) => Notation::DecimalPoint,
            (_, (false, true), _, true) | (_, (false, true), (false, _), _) => Notation::DecimalComma,
            (_, _, (true, false), false) if others != (false, true) => Notation::DecimalPoint,
            (_, _, (false, true), true) if others != (true, false) => Notation::DecimalComma,
            _ => Notation::Unknown,
        };
        let doubtful = self.ambiguous_point.or(self.ambiguous_comma).filter(|_| notation == Notation::Unknown);
        let shown = |(line, cell)| format!("`{}`, on line {line} of the table,", visible(cell));
        let doubts = Doubts {
            number: doubtful
                .map(|cell| format!("the separator in {} may mark either decimals or thousands", shown(cell))),
            date: self.no_date.map(|cell| format!("{} is not a date such as 2026-10-21", shown(cell))),
        };
        LookupColumn { name: name.into(), types: Types::CELL, doubts, storage: Storage::Cell(notation) }
    }
}
