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
        let kept = text.trim_end_matches(['.', '…']).chars().count();
        let is_open =
            matches!(self.finish, Some(Finish::Stop | Finish::Tool)) && !text.ends_with(['}', ']', '`', '\n']);
        // A logger that kept a longer answer has no limit here, however round the length.
        let may_be_limit = is_open && length >= log.longest_answer && [length, kept].into_iter().any(is_usual_limit);
        let is_at_limit = log.cut_at == Some(length) || length == CELL || may_be_limit;
        is_at_limit && json::parse_lenient(text, arena).is_err()
    }
}

/// A model that says it has finished seldom stops in mid-value, at exactly 2,000 or 4,096 characters.
fn is_usual_limit(length: usize) -> bool {
    length >= 1000 && (length.is_multiple_of(1000) || length.is_power_of_two() || length == 65_535)
}
