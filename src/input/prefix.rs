//! Lines on which a logger wrote its own prefix before the JSON, among lines of plain text.

use memchr::memchr_iter;

use crate::json::{self, Arena};

/// Whether most of the first lines that hold JSON have a prefix before it.
pub(super) fn is_usual(text: &str) -> bool {
    let (mut bare, mut prefixed) = (0, 0);
    let mut arena = Arena::new();
    for (line, open) in text.lines().filter_map(|line| Some((line, opening(line)?))).take(16) {
        arena.reset();
        match line[..open].trim_matches(super::records::is_gap) {
            "" => bare += 1,
            prefix if is_torn(prefix) => {}
            _ if line[open..].trim_ascii_end() == "{"
                || json::Sequence::new(line, &arena).value_at(open, &arena).is_ok() =>
            {
                prefixed += 1;
            }
            _ => {}
        }
    }
    prefixed > bare
}

/// Where the first object on `line` seems to begin. Braces in prose do not count, nor does JSON in a string of a Python dict.
pub(super) fn opening(line: &str) -> Option<usize> {
    let mut braces =
        memchr_iter(b'{', line.as_bytes()).map(|open| (open, line.as_bytes()[open + 1..].trim_ascii_start().first()));
    braces
        .find(|(_, next)| matches!(next, None | Some(b'"' | b'\'')))
        .filter(|(_, next)| *next != Some(&b'\''))
        .map(|(open, _)| open)
}

/// Whether `text` is the rest of a record that lost its beginning, and not the logger's own.
pub(super) fn is_torn(text: &str) -> bool {
    let text = text.split("{'").next().unwrap_or(text);
    text.contains("\":") || text.trim_ascii_end().ends_with("\"}")
}

/// The level that a logger gave to `line`, if it tells of trouble.
pub(super) fn level(line: &str) -> Option<&str> {
    let words = line.split([' ', '[', ']', ':', '|', '-']).filter(|word| word.starts_with(char::is_alphabetic));
    words.take(4).find(|word| matches!(*word, "ERROR" | "CRITICAL" | "FATAL" | "WARNING"))
}

/// The date and time with which `prefix` begins.
pub(super) fn time(prefix: &str) -> Option<&str> {
    let prefix = prefix.trim_start_matches(['[', ' ']);
    let [b'0'..=b'9', _, _, _, b'-', _, _, b'-', _, _, b'T' | b' ', _, _, b':', rest @ ..] = prefix.as_bytes() else {
        return None;
    };
    let rest =
        rest.iter().take_while(|byte| matches!(byte, b'0'..=b'9' | b':' | b'.' | b',' | b'+' | b'-' | b'Z')).count();
    Some(prefix.get(..14 + rest)?.trim_end_matches([':', ',', '-']))
}
