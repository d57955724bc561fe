//! Tells a schema that would be slow to compile or to apply. It counts and never times, so all machines agree.

use foldhash::HashMap;

use super::bundle::Bundle;
use crate::check::schema::walk::{children, reach};

/// Subschemas, each counted once for every level above it, as each level gets a validator of its own.
const MAX_SUBSCHEMAS: u64 = 50_000;

/// Subschemas that apply to one value, a `$ref`'s target counted at each use.
const MAX_APPLIED: u64 = 5_000;

/// Characters in all the patterns, with counted repetitions written out.
const MAX_PATTERN_SIZE: u64 = 100_000;

pub fn is_affordable(bundle: &Bundle) -> bool {
    let patterns = bundle.patterns.iter().map(|(pattern, _)| pattern_size(pattern)).fold(0, u64::saturating_add);
    let (mut pending, mut subschemas, mut known) = (vec![(&bundle.document, 1)], 0, HashMap::default());
    while let Some((schema, depth)) = pending.pop() {
        subschemas += depth;
        let applied = reach(schema, &bundle.document, usize::MAX, &mut known).map_or(u64::MAX, |reach| reach.count);
        if subschemas > MAX_SUBSCHEMAS || applied > MAX_APPLIED {
            return false;
        }
        pending.extend(children(schema).into_iter().map(|(.., child)| (child, depth + 1)));
    }
    patterns <= MAX_PATTERN_SIZE
}

fn pattern_size(pattern: &str) -> u64 {
    // The size so far of each open group and of this one, and the size of what a count would repeat.
    let (mut outer, mut size, mut last) = (Vec::new(), 0_u64, 0);
    let mut rest = pattern.chars();
    while let Some(character) = rest.next() {
        last = match character {
            '(' => {
                outer.push(std::mem::take(&mut size));
                0
            }
            ')' => std::mem::replace(&mut size, outer.pop().unwrap_or(0)),
            '{' => {
                let counts = rest.as_str().split('}').next().unwrap_or_default().split(',');
                last.saturating_mul(counts.filter_map(|count| count.parse().ok()).max().unwrap_or(1))
            }
            '[' => {
                let class = rest.as_str().split(']').next().unwrap_or_default();
                rest = rest.as_str()[class.len()..].chars();
                rest.next();
                if class.contains(r"\p") || class.contains(r"\P") { UNICODE_CLASS } else { 2 }
            }
            '\\' if matches!(rest.next(), Some('p' | 'P')) => {
                rest.find(|&character| character == '}');
                UNICODE_CLASS
            }
            _ => 1,
        };
        size = size.saturating_add(last);
    }
    outer.into_iter().fold(size, u64::saturating_add)
}

/// What a class such as `\p{L}` is worth in plain characters.
const UNICODE_CLASS: u64 = 300;
