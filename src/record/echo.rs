//! Fields that hold a call's answer again, under a name that does not say so.

use super::Call;
use crate::json::{Arena, Node};

/// A shorter text may be like an answer by chance.
const TELLING_BYTES: usize = 8;

impl<'a> Call<'a> {
    /// Whether `value` is one of the answers, its beginning, a text around it, or the object that it was parsed into.
    pub fn is_repeated_in(&self, value: Node<'a>, arena: &'a Arena) -> bool {
        let mut answers = self.outcome.answers().iter().filter_map(|answer| answer.text).map(str::trim_ascii);
        if value.is_object() {
            return value.len() > 1 && answers.any(|answer| value.members().all(|member| has_member(answer, member)));
        }
        let Some(text) = value.str_in(arena).map(|text| text.trim_ascii().trim_end_matches(['.', '…'])) else {
            return false;
        };
        text.len() >= TELLING_BYTES
            && answers.any(|answer| {
                answer.starts_with(text) || (TELLING_BYTES..text.len()).contains(&answer.len()) && text.contains(answer)
            })
    }
}

fn has_member(answer: &str, (key, value): (&str, Node<'_>)) -> bool {
    let is_quoted = |(at, _): (usize, &str)| answer[..at].ends_with('"') && answer[at + key.len()..].starts_with('"');
    answer.contains(key)
        && answer.match_indices(key).any(is_quoted)
        && value.plain_str().is_none_or(|text| answer.contains(text))
}
