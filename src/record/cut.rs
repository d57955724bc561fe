//! Answers that the logger cut short, which are not the model's failures.

use super::{Answer, Finish, Habits, Origin};
use crate::json::{self, Arena};

/// What loggers leave at the end of a text that they cut, in lower case.
const MARKS: [&str; 6] = ["truncated]", "truncated>", "truncated)", "...truncated", "more characters", "more chars"];

/// The most characters that a cell of a spreadsheet holds.
const CELL: usize = 32_767;

impl Answer<'_> {
    #[inline]
    pub(super) fn is_cut_by_logger(&self, log: &Habits, arena: &Arena) -> bool {
        self.text.is_some_and(|text| (log.cut_at.is_some() || !text.ends_with('}')) && self.was_cut(text, log, arena))
    }

    #[cold]
    fn was_cut(&self, text: &str, log: &Habits, arena: &Arena) -> bool {
        if self.origin != Origin::Text || self.finish == Some(Finish::Length) {
            return false;
        }
        let end = text[text.floor_char_boundary(text.len().saturating_sub(32))..].to_ascii_lowercase();
        if MARKS.iter().any(|mark| end.ends_with(mark)) {
            return true;
        }
        let length = text.chars().count();
        let may_be_limit = length >= log.least_cut && self.has_round_length();
        let is_at_limit = log.cut_at == Some(length) || length == CELL;
        (is_at_limit && json::parse_lenient(text, arena).is_err()) || (may_be_limit && self.breaks_off(arena))
    }

    /// Whether the model says that it finished, and the text is sound JSON up to its end in mid-value.
    pub fn breaks_off(&self, arena: &Arena) -> bool {
        let text = self.text.unwrap_or_default().trim_end_matches(['.', '…']);
        let is_open =
            |json: &str| json::parse_prefix(json, arena).is_err_and(|fault| fault.at + "false".len() > json.len());
        matches!(self.finish, Some(Finish::Stop | Finish::Tool))
            && !text.ends_with(['}', ']', '`', '\n'])
            && text.find(['{', '[']).is_some_and(|start| is_open(&text[start..]))
    }

    /// Whether the text has as many characters as a logger might keep, such as 2,000 or 4,096, with or without `...`.
    pub fn has_round_length(&self) -> bool {
        let is_round = |length: usize| length.is_multiple_of(1000) || length.is_power_of_two() || length == 65_535;
        let texts = self.text.into_iter().flat_map(|text| [text, text.trim_end_matches(['.', '…'])]);
        let mut lengths = texts.filter(|text| text.len() >= 1000).map(|text| text.chars().count());
        lengths.any(|length| length >= 1000 && is_round(length))
    }
}
