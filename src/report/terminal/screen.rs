//! Lines for a terminal. All text passes through here, and is made unable to steer it.

use std::borrow::Cow;
use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use crate::analysis::{Trend, words};
use crate::text;

pub const WIDTH: usize = 80;
/// Stands for a space at which no line breaks. `text::visible` has removed any NUL from the text itself.
const GLUE: &str = "\0";

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default();

pub fn tone(trend: Trend) -> Style {
    match trend {
        Trend::Better => GOOD,
        Trend::Worse => BAD,
        Trend::Unclear => PLAIN,
    }
}

/// Text in one style.
pub struct Styled {
    pub text: String,
    pub style: Style,
}

impl Styled {
    pub fn width(&self) -> usize {
        self.text.width()
    }
}

pub fn styled(text: impl AsRef<str>, style: Style) -> Styled {
    Styled { text: text::visible(text.as_ref()).into(), style }
}

pub fn plain(text: impl AsRef<str>) -> Styled {
    styled(text, PLAIN)
}

#[derive(Default)]
pub struct Screen(String);

impl Screen {
    pub fn into_text(self) -> String {
        self.0.trim_end().to_owned() + "\n"
    }

    /// Ends a section.
    pub fn gap(&mut self) {
        if !self.0.is_empty() && !self.0.ends_with("\n\n") {
            self.0.push('\n');
        }
    }

    /// The caller has made the parts fit.
    pub fn line(&mut self, parts: impl IntoIterator<Item = Styled>) {
        for Styled { text, style } in parts.into_iter().filter(|part| !part.text.is_empty()) {
            let _ = write!(self.0, "{style}{text}{style:#}");
        }
        self.0.truncate(self.0.trim_end_matches(' ').len());
        self.0.push('\n');
    }

    /// `left` with `right` at the far end of its line, or beneath it.
    pub fn ends(&mut self, left: Styled, right: Styled) {
        match WIDTH.checked_sub(left.width() + right.width()) {
            Some(space @ 2..) => self.line([left, plain(" ".repeat(space)), right]),
            _ => [left, right].iter().for_each(|part| self.paragraph(0, &part.text, part.style)),
        }
    }

    pub fn paragraph(&mut self, indent: usize, text: &str, style: Style) {
        // An option or a line for the contract is never broken or cut, so that it can be copied.
        let unbroken = |(part, is_quoted): (&str, bool)| match is_quoted {
            true if part.starts_with("--") || part.contains(" = ") => format!("`{}`", part.replace(' ', GLUE)),
            true => format!("`{part}`"),
            false => part.into(),
        };
        let text: String = words::parts(&text::visible(text)).map(unbroken).collect();
        for line in text::wrap(&text, WIDTH - indent) {
            let line = if line.contains(GLUE) { line.replace(GLUE, " ") } else { middle(&line, WIDTH - indent) };
            self.line([plain(" ".repeat(indent)), styled(line, style)]);
        }
    }

    pub fn paragraphs(&mut self, texts: &[String]) {
        texts.iter().for_each(|text| self.paragraph(0, text, PLAIN));
    }
}

/// As much of the start of `text` as fits in `width` columns.
pub fn head(text: &str, width: usize) -> String {
    fitted(width, |characters| text::head(text, characters))
}

pub fn tail(text: &str, width: usize) -> String {
    fitted(width, |characters| text::tail(text, characters))
}

/// `text` less as much of its middle as it must lose.
pub fn middle(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.into();
    }
    let start = head(text, width / 3 + 1);
    let end = tail(text, width + 1 - start.width());
    start + end.strip_prefix('…').unwrap_or(&end)
}

/// The longest clipping that fits. It is found by trial, since a character may take two columns, or none.
fn fitted<'a>(width: usize, clip: impl Fn(usize) -> Cow<'a, str>) -> String {
    (0..=2 * width).rev().map(clip).find(|clipped| clipped.width() <= width).unwrap_or_default().into()
}
