//! Why an expression is refused.

use std::ops::Range;

use crate::text::closest;

#[derive(Debug)]
pub struct CompileError {
    pub message: String,
    /// The bytes of the expression to put a caret under.
    pub span: Range<usize>,
    /// What to write beside the caret, such as "did you mean `total`?".
    pub hint: Option<String>,
}

impl CompileError {
    pub fn new(message: impl Into<String>, span: impl Into<Range<usize>>) -> Self {
        CompileError { message: message.into(), span: span.into(), hint: None }
    }

    pub fn hint<T: Into<String>>(self, hint: T) -> Self {
        CompileError { hint: Some(hint.into()), ..self }
    }

    pub(super) fn suggest<'c>(self, name: &str, candidates: impl IntoIterator<Item = &'c str>) -> Self {
        match closest(name, candidates) {
            Some(candidate) => self.hint(format!("did you mean `{candidate}`?")),
            None => self,
        }
    }
}
