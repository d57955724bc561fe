//! Pairs the keys that an object lacks with the undeclared ones that were meant for them.

use bumpalo::collections::{CollectIn, String, Vec};

use crate::json::Arena;

/// From the most convincing on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    CaseOrSeparators,
    Typo,
    Contains,
}

/// A declared key that the object lacks.
pub struct Absent<'k> {
    pub key: &'k str,
    pub is_required: bool,
    /// The position among the undeclared keys of the one that stands for it.
    pub renamed_to: Option<usize>,
}

/// Fills in `renamed_to`, the likest pairs first, and no undeclared key twice.
pub fn pair<'k>(absent: &mut [Absent<'_>], undeclared: impl Iterator<Item = &'k str>, arena: &Arena) {
    let undeclared: Vec<_> = undeclared.map(|key| Name::new(key, arena)).collect_in(arena);
    let mut pairs = Vec::new_in(arena);
    for (lacking, wanted) in absent.iter().enumerate() {
        let name = Name::new(wanted.key, arena);
        for (position, other) in undeclared.iter().enumerate() {
            // An optional key may simply be absent, so only a close likeness counts as a renaming of it.
            let likeness = name.likeness(other).filter(|&likeness| wanted.is_required || likeness < Likeness::Contains);
            let gap = name.letters.len().abs_diff(other.letters.len());
            pairs.extend(likeness.map(|likeness| (likeness, !wanted.is_required, gap, lacking, position)));
        }
    }
    pairs.sort_unstable();
    let mut taken = bumpalo::vec![in arena; false; undeclared.len()];
    for (.., lacking, position) in pairs {
        if absent[lacking].renamed_to.is_none() && !std::mem::replace(&mut taken[position], true) {
            absent[lacking].renamed_to = Some(position);
        }
    }
}

struct Name<'a> {
    key: &'a str,
    /// In lower case and without separators.
    letters: &'a str,
}

impl<'a> Name<'a> {
    fn new(key: &'a str, arena: &'a Arena) -> Self {
        let mut letters = String::with_capacity_in(key.len(), arena);
        letters.extend(key.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase));
        Name { key, letters: letters.into_bump_str() }
    }

    fn likeness(&self, other: &Name<'a>) -> Option<Likeness> {
        let (short, long) = if self.letters.len() <= other.letters.len() { (self, other) } else { (other, self) };
        let slips = match long.letters.len() {
            0..3 => 0,
            3..8 => 1,
            _ => 2,
        };
        if short.letters.is_empty() {
            None
        } else if short.letters == long.letters {
            Some(Likeness::CaseOrSeparators)
        } else if long.letters.len() - short.letters.len() <= slips
            && is_within(short.letters.as_bytes(), long.letters.as_bytes(), slips)
        {
            Some(Likeness::Typo)
        } else {
            // One or two letters turn up by chance, as `id` does in `width`.
            let contains =
                long.letters.contains(short.letters) && (short.letters.len() > 2 || long.has_word(short.letters));
            contains.then_some(Likeness::Contains)
        }
    }

    fn has_word(&self, word: &str) -> bool {
        let starts = |at: usize| {
            let (before, after) = (self.key[..at].chars().next_back(), self.key[at..].chars().next());
            before.zip(after).is_none_or(|(before, after)| {
                !before.is_alphabetic() || !after.is_alphabetic() || (before.is_lowercase() && after.is_uppercase())
            })
        };
        self.key.char_indices().any(|(at, _)| {
            let end = at + word.len();
            self.key.get(at..end).is_some_and(|piece| piece.eq_ignore_ascii_case(word)) && starts(at) && starts(end)
        })
    }
}

/// Whether at most `slips` letters added, dropped, changed or swapped turn `a` into `b`. Unlike
/// a full edit distance, this takes linear time and no allocation.
fn is_within(a: &[u8], b: &[u8], slips: usize) -> bool {
    let same = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    match (&a[same..], &b[same..]) {
        ([], rest) | (rest, []) => rest.len() <= slips,
        _ if slips == 0 => false,
        ([w, x, a @ ..], [y, z, b @ ..]) if (w, x) == (z, y) && is_within(a, b, slips - 1) => true,
        (a, b) => [(1, 1), (1, 0), (0, 1)].into_iter().any(|(i, j)| is_within(&a[i..], &b[j..], slips - 1)),
    }
}
