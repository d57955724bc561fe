//! Patterns as people write them for JavaScript or Python, in the stricter syntax that JSON Schema has.

use std::sync::LazyLock;

use regex::{Captures, Regex};

/// Changes only what would otherwise be refused.
pub fn respell(pattern: &str) -> String {
    static PIECES: LazyLock<Regex> = LazyLock::new(|| {
        let pieces = r"(?s)\\[pPux]\{[^}]*\}|\\.|\[(?:\\.|[^\\\]])*\]|\{[0-9]+(?:,[0-9]*)?\}|\{,[0-9]+\}|[{}]";
        Regex::new(pieces).expect("a valid pattern")
    });
    if !pattern.contains(['{', '}', '-', 'Z']) {
        return pattern.to_owned();
    }
    let respelt = PIECES.replace_all(pattern, |piece: &Captures<'_>| match &piece[0] {
        r"\Z" => "$".to_owned(),
        brace @ ("{" | "}") => format!(r"\{brace}"),
        count if count.starts_with("{,") => count.replace(',', "0,"),
        class if class.starts_with('[') => literal_hyphens(class),
        other => other.to_owned(),
    });
    respelt.into_owned()
}

/// Beside a whole class, as in `[\w-.]`, a hyphen cannot make a range.
fn literal_hyphens(class: &str) -> String {
    let is_class = |piece: &str| matches!(piece, r"\w" | r"\W" | r"\d" | r"\D" | r"\s" | r"\S");
    let (mut respelt, mut previous, mut rest) = (String::new(), "", class);
    while !rest.is_empty() {
        let (piece, after) = rest.split_at(rest.ceil_char_boundary(if rest.starts_with('\\') { 2 } else { 1 }));
        let is_inner_hyphen = piece == "-" && !matches!(previous, "[" | "^") && after != "]";
        if is_inner_hyphen && (is_class(previous) || after.get(..2).is_some_and(is_class)) {
            respelt.push('\\');
        }
        respelt.push_str(piece);
        (previous, rest) = (piece, after);
    }
    respelt
}

#[test]
fn loose_patterns_are_made_strict_and_strict_ones_are_left_alone() {
    for (loose, strict) in
        [(r"^[\w-.é]+\Z", r"^[\w\-.é]+$"), (r"[+-\d]a{,3}", r"[+\-\d]a{0,3}"), (r"^{{a}}$", r"^\{\{a\}\}$")]
    {
        assert_eq!(respell(loose), strict);
    }
    for strict in [r"^\d{4}-\d{1,2}\\Z", r"[a-z{}\w-]\p{L}{2,}\{", r"[\\w-z]"] {
        assert_eq!(respell(strict), strict);
    }
}
