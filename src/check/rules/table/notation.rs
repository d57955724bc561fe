//! Numbers as spreadsheets write them: `1234.5`, `1 234,50`, `$1,234.50`, `(12)`, `12-`.

use bumpalo::collections::String as ArenaString;
use unicode_normalization::UnicodeNormalization;

use crate::check::rules::budget::{Budget, Undecidable};
use crate::check::rules::number::Number;

/// How a column writes its numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notation {
    DecimalPoint,
    DecimalComma,
    /// Nothing tells: a cell must read the same either way, or in one way only.
    Unknown,
}

/// What one cell tells of its column's notation.
pub enum NotationClue {
    None,
    For(Notation),
    /// Such as `1,234`: it is a number in both, and not the same one. The mark that it holds.
    Ambiguous(char),
}

impl Notation {
    /// For a cell of a log, whose column cannot be surveyed: its mark must be the one that goes with the delimiter.
    pub fn of_lone(cell: &str, semicolons: bool) -> Self {
        match (semicolons, cell.contains(if semicolons { '.' } else { ',' })) {
            (_, true) => Notation::Unknown,
            (true, _) => Notation::DecimalComma,
            (false, _) => Notation::DecimalPoint,
        }
    }

    pub fn read<'a>(self, cell: &'a str, budget: &mut Budget<'a>) -> Result<Number<'a>, Undecidable> {
        budget.store(cell.len())?;
        let is_full_width = |c: char| ('，'..='９').contains(&c);
        if cell.contains(is_full_width) {
            let narrow = budget.keep(&cell.nfkc().collect::<String>())?;
            return self.read(narrow, budget);
        }
        if (self == Notation::DecimalPoint || !cell.contains('.'))
            && let Some(number) = Number::parse(cell)
        {
            return Ok(number);
        }
        let notation = match (self, evidence(cell)) {
            (_, NotationClue::For(only)) => only,
            (Notation::Unknown, NotationClue::Ambiguous(_)) => return Err(Undecidable::AmbiguousNumber),
            _ => self,
        };
        let mut plain = ArenaString::new_in(budget.arena);
        notation.spell(cell, |piece| plain.push_str(piece)).ok_or(Undecidable::NotANumber)?;
        Number::parse(plain.into_bump_str()).ok_or(Undecidable::NotANumber)
    }

    /// Passes on the pieces of the plain number that `cell` is in this notation, if it is one.
    fn spell(self, cell: &str, mut write: impl FnMut(&str)) -> Option<()> {
        let (decimal, thousands) = if self == Notation::DecimalComma { (',', '.') } else { ('.', ',') };
        let cell = without_currency(cell);
        let in_brackets = cell.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
        let negative = in_brackets.or_else(|| cell.strip_prefix(['-', '−'])).or_else(|| cell.strip_suffix('-'));
        let magnitude = without_currency(negative.unwrap_or(cell.strip_prefix('+').unwrap_or(cell)));
        let (mantissa, exponent) = magnitude.split_at(magnitude.find(['e', 'E']).unwrap_or(magnitude.len()));
        let (whole, fraction) = mantissa.split_once(decimal).unwrap_or((mantissa, ""));
        let is_separator = |c: char| c == thousands || c.is_whitespace() || matches!(c, '\'' | '’');
        if whole.contains(is_separator) {
            // Groups of two are India's lakhs and crores.
            let mut groups = whole.split(is_separator);
            let (first, last) = (groups.next()?, groups.next_back()?);
            let regular = (1..=3).contains(&first.len()) && !first.starts_with('0') && last.len() == 3;
            (regular && groups.all(|group| (2..=3).contains(&group.len()))).then_some(())?;
        }
        let power = exponent.get(1..).unwrap_or_default().trim_start_matches(['+', '-']);
        (whole.split(is_separator).chain([fraction, power]).all(are_digits)).then_some(())?;
        write(if negative.is_some() { "-" } else { "" });
        whole.split(is_separator).chain([".", fraction, exponent]).for_each(write);
        Some(())
    }
}

pub fn evidence(cell: &str) -> NotationClue {
    let Some(at) = cell.bytes().position(|byte| matches!(byte, b'.' | b',')) else { return NotationClue::None };
    let (whole, mark, rest) = (&cell[..at], cell.as_bytes()[at], &cell[at + 1..]);
    // Most prices, without reading them twice: thousands come in threes.
    if matches!(rest.len(), 1 | 2) && are_digits(whole) && are_digits(rest) {
        return NotationClue::For(if mark == b',' { Notation::DecimalComma } else { Notation::DecimalPoint });
    }
    let reads = |notation: Notation| cell.len() > 1 && notation.spell(cell, |_| ()).is_some();
    match (reads(Notation::DecimalPoint), reads(Notation::DecimalComma)) {
        (true, true) => NotationClue::Ambiguous(mark.into()),
        (true, false) => NotationClue::For(Notation::DecimalPoint),
        (false, true) => NotationClue::For(Notation::DecimalComma),
        (false, false) => NotationClue::None,
    }
}

fn are_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

fn without_currency(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '$' | '€' | '£' | '¥' | '₹'))
}
