//! How a parse fails.

use super::Step;

/// Where and why a text stopped being JSON.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault<'a> {
    pub problem: Problem,
    /// The byte at fault. It is the length of the text when the text ends too soon.
    pub at: usize,
    /// Where the string, number, word or key that holds the fault begins; `at` between values.
    pub token: usize,
    /// From the root to the value that was being read, or to the repeated key. For a fault in a
    /// key, or before a colon, comma or closing bracket, it leads to the container.
    pub path: Vec<Step<'a>>,
}

/// What the grammar wanted. Saying why a model wrote something else is `check::syntax`'s job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Problem {
    /// No value begins here, or a word is not `true`, `false` or `null`.
    ExpectedValue,
    ExpectedKey,
    ExpectedColon,
    ExpectedCommaOrBrace,
    ExpectedCommaOrBracket,
    /// Something follows the value.
    ExpectedEnd,
    /// A digit is missing, or follows a leading zero.
    BadNumber,
    /// The text ends inside a string, perhaps within an escape or between two surrogates.
    UnclosedString,
    ControlCharacter,
    /// `at` is the backslash of an unknown escape, or of `\u` without four hex digits.
    BadEscape,
    LoneSurrogate,
    DuplicateKey,
    TooDeep,
    /// A record has more values than its tape may hold. An answer is bounded by its length instead.
    TooMany,
}
