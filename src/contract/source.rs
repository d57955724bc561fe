//! Points at the place in a contract file that a message is about.

use std::fmt::Display;
use std::ops::Range;
use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use anyhow::anyhow;
use toml::Spanned;

use super::file::{ContractFile, SpannedText};
use crate::check::rules::CompileError;
use crate::text::did_you_mean;

/// Keys that belong at the top of the file. Below a [header], TOML takes them for keys of that table.
const TOP_LEVEL_KEYS: [&str; 5] = ["schema", "schema_at", "tools", "max_response_bytes", "tolerate"];

/// The TOML reader's messages name Rust's types, which users do not know.
const PLAINER_WORDS: [(&str, &str); 6] = [
    ("unknown field", "unknown key"),
    ("missing field", "missing key"),
    ("expected usize", "expected a number of bytes"),
    ("expected f64", "expected a share such as 0.95"),
    ("expected a sequence", "expected a list in [brackets]"),
    ("sequence, expected a map", "list, expected one table, such as [log] or [table.catalog]"),
];

/// A contract or a bare schema, as it was written.
#[derive(Clone, Copy)]
pub struct ContractText<'a> {
    /// For messages.
    pub name: &'a str,
    pub text: &'a str,
    /// Where the files that it names are sought.
    pub folder: &'a Path,
    pub is_toml: bool,
}

impl ContractText<'_> {
    /// A bare schema is a contract that sets no key.
    pub fn parse(self) -> anyhow::Result<ContractFile> {
        toml::from_str(if self.is_toml { self.text } else { "" }).map_err(|error| {
            let span = error.span().unwrap_or_default();
            let message =
                PLAINER_WORDS.iter().fold(error.message().to_owned(), |text, (from, to)| text.replace(from, to));
            let hint = self.hint(&message, self.text.floor_char_boundary(span.start));
            self.refuse(message, span, hint)
        })
    }

    /// The mend for the commonest slips that the TOML reader complains of.
    fn hint(self, message: &str, at: usize) -> Option<String> {
        if message.starts_with("unknown key") {
            let mut quoted = message.split('`').skip(1).step_by(2);
            let key = quoted.next()?;
            if TOP_LEVEL_KEYS.contains(&key) {
                return Some(match message.contains("`when`") {
                    true => "move it to the file that the route names as its `contract`".into(),
                    false => "move it to the top of the file, above the first [header]".into(),
                });
            }
            return did_you_mean(key, quoted);
        }
        let line = self.text[self.text[..at].rfind('\n').map_or(0, |end| end + 1)..].lines().next().unwrap_or_default();
        if line.contains(['\u{a0}', '\u{202f}']) {
            return Some("this line has a no-break space: replace it with a plain one".into());
        }
        if line.contains(['“', '”', '‘', '’']) {
            return Some("this line has curly quotes: TOML takes only straight ones".into());
        }
        let header =
            ["rule", "fact", "route"].into_iter().find(|name| self.text[at..].starts_with(&format!("[{name}]")));
        match header {
            Some(name) => Some(format!("write [[{name}]], with double brackets")),
            None => message.contains("escape").then(|| "in 'single quotes', a backslash is only a backslash".into()),
        }
    }

    /// The path of a file that the contract names.
    pub fn existing(self, name: &SpannedText) -> anyhow::Result<PathBuf> {
        let path = self.folder.join(name.get_ref());
        match path.metadata() {
            Ok(_) => Ok(path),
            Err(error) => {
                let hint = Some("a path is relative to the contract file".into());
                Err(self.refuse(format!("cannot read {}: {error}", path.display()), name.span(), hint))
            }
        }
    }

    /// An error that shows the line, with a caret under `span` and `hint` beside it.
    pub fn refuse(self, message: impl Display, span: Range<usize>, hint: Option<String>) -> anyhow::Error {
        let span = self.text.floor_char_boundary(span.start)..self.text.ceil_char_boundary(span.end);
        let snippet =
            Snippet::source(self.text).path(self.name).annotation(AnnotationKind::Primary.span(span).label(hint));
        let report = Level::ERROR.no_name().primary_title(message.to_string()).element(snippet);
        anyhow!(Renderer::plain().render(&[report]))
    }

    /// [`ContractText::refuse`] for a fault in the whole of a value.
    pub fn refuse_at<T>(self, value: &Spanned<T>, message: impl Display, hint: &str) -> anyhow::Error {
        self.refuse(message, value.span(), Some(hint.into()))
    }

    /// [`ContractText::refuse`] for a fault in a part of `string`'s value.
    pub fn refuse_within(self, string: &SpannedText, error: CompileError) -> anyhow::Error {
        let place =
            |offset| string.span().start + offset_in_literal(&self.text[string.span()], string.get_ref(), offset);
        self.refuse(error.message, place(error.span.start)..place(error.span.end), error.hint)
    }
}

/// Where byte `offset` of `value` is spelt in `literal`, which is any of TOML's four forms of string.
fn offset_in_literal(literal: &str, value: &str, offset: usize) -> usize {
    let has_escapes = literal.starts_with('"');
    let mut rest = match literal.strip_prefix("\"\"\"").or_else(|| literal.strip_prefix("'''")) {
        Some(lines) => lines.strip_prefix("\r\n").or_else(|| lines.strip_prefix('\n')).unwrap_or(lines),
        None => &literal[1..],
    };
    for (at, character) in value.char_indices() {
        // A backslash at the end of a line stands for nothing, and takes the white space after it along.
        while has_escapes && matches!(rest.as_bytes(), [b'\\', b' ' | b'\t' | b'\r' | b'\n', ..]) {
            rest = rest[1..].trim_ascii_start();
        }
        if at >= offset {
            break;
        }
        let width = match rest.as_bytes() {
            [b'\\', letter, ..] if has_escapes => match letter {
                b'x' => 4,
                b'u' => 6,
                b'U' => 10,
                _ => 2,
            },
            [b'\r', b'\n', ..] if character == '\n' => 2,
            _ => character.len_utf8(),
        };
        rest = rest.get(width..).unwrap_or_default();
    }
    literal.len() - rest.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_place_in_a_value_is_found_in_every_form_of_string() {
        for literal in [
            r#""a == here""#,
            r#"'\d é == here'"#,
            r#""\"\\\t\u00e9\U0001F600\x41é == here""#,
            "'''\na \\\n  && here'''",
            "'''\r\na\r\n  && here'''",
            "\"\"\"\na \\\n\n   && \\  \r\n  here\"\"\"",
            "\"\"\"\"quoted\" == here\"\"\"",
        ] {
            let table: toml::Table = toml::from_str(&format!("check = {literal}")).unwrap();
            let value = table["check"].as_str().unwrap();
            assert_eq!(
                Some(offset_in_literal(literal, value, value.find("here").unwrap())),
                literal.find("here"),
                "{literal}"
            );
        }
    }
}
