//! Finds a sheet's delimiter, and its header beneath any title or notes.

use std::cmp::Reverse;

use anyhow::{Context, bail};

use super::dialect::{Dialect, RowEnd, is_blank};
use crate::json::{Arena, same_name};
use crate::text::visible;

/// The first is preferred where they do equally well.
const DELIMITERS: [u8; 4] = *b",;\t|";

const NO_HEADER: &str = "it has no header: name its columns in the first row";

/// How far down the header may be.
const MOST_ROWS_ABOVE: usize = 20;

/// A column with one of these words in its name marks the header of a log.
const ANSWER_WORDS: [&str; 9] =
    ["response", "output", "completion", "generation", "prediction", "answer", "reply", "content", "text"];

pub(in crate::input) struct Header {
    pub dialect: Dialect,
    /// Empty for a column that has none.
    pub names: Vec<String>,
    /// The byte and the line on which the rows beneath it begin.
    pub end: usize,
    pub(super) next_line: u64,
    /// It names the key that was asked for or, in a log, something like an answer.
    pub(super) is_expected: bool,
    /// It is that of a log, and not of a table.
    pub(super) is_of_a_log: bool,
    /// The row beneath it has as many cells.
    fits_next_row: bool,
}

impl Header {
    /// The header at the top of `text`, which is known to be a sheet. In a table it names the `key`.
    pub fn find(text: &str, key: Option<&str>) -> anyhow::Result<Header> {
        let newline = if text.contains('\r') && ends_lines_with_cr(text) { b'\r' } else { b'\n' };
        let delimiters = match text.trim_start_matches(['\u{feff}', '"']).as_bytes() {
            [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', delimiter, ..] if delimiter.is_ascii() => &[*delimiter][..],
            _ => &DELIMITERS,
        };
        let headers =
            delimiters.iter().filter_map(|&delimiter| Header::best(text, Dialect { delimiter, newline }, key));
        let mut header = headers.min_by_key(Header::rank).context(NO_HEADER)?;
        if header.names.len() == 1 && key.is_none() {
            anyhow::ensure!(!header.names[0].contains('{'), NO_HEADER);
            header.dialect.delimiter = newline;
        }
        header.checked()
    }

    /// The header of `text`, if nothing but a sheet of answers would begin so.
    pub fn guess(text: &str) -> Option<Header> {
        let is_plain =
            |name: &String| !name.starts_with(|c: char| c.is_ascii_digit()) && !name.contains([':', '"', '[']);
        let is_sure = |header: &Header| header.is_expected && header.fits_next_row && header.names.len() > 1;
        Header::find(text, None).ok().filter(|header| is_sure(header) && header.names.iter().all(is_plain))
    }

    pub(super) fn best(text: &str, dialect: Dialect, key: Option<&str>) -> Option<Header> {
        let (arena, bytes) = (Arena::new(), text.as_bytes());
        let (mut at, mut line, mut rows) = (0, 1, Vec::new());
        while at < text.len() && rows.len() <= MOST_ROWS_ABOVE {
            let mut cells = Vec::new();
            let row = dialect.row(bytes, at, |cell| cells.push(cell.value(text, &arena).trim_matches(is_blank)));
            line += memchr::memchr_iter(dialect.newline, &bytes[at..row.end]).count() as u64;
            at = row.end;
            if row.ending != RowEnd::InQuotes && cells.iter().any(|cell| !cell.is_empty()) {
                rows.push((cells, row.end, line + u64::from(row.ending == RowEnd::EndOfText)));
            }
        }
        // JSON is data, and no header lies beneath it.
        let above_data = rows.iter().take_while(|(cells, ..)| !cells.iter().any(|cell| cell.starts_with('{')));
        let headers = above_data.enumerate().filter_map(|(index, (cells, end, next_line))| {
            let is_alone = cells.iter().filter(|name| !name.is_empty()).count() == 1;
            let is_expected = cells
                .iter()
                .any(|name| key.map_or_else(|| names_an_answer(name, is_alone), |key| same_name(name, key)));
            let width = cells.iter().rposition(|name| !name.is_empty())? + 1;
            let may_be_names = cells.iter().all(|name| name.len() <= 200);
            may_be_names.then(|| Header {
                dialect,
                names: cells[..width].iter().map(|&name| name.into()).collect(),
                end: *end,
                next_line: *next_line,
                is_expected,
                is_of_a_log: key.is_none(),
                fits_next_row: rows.get(index + 1).is_some_and(|(next, ..)| next.len() == cells.len()),
            })
        });
        headers.min_by_key(Header::rank)
    }

    /// A title or a note is narrower than the header. Of rows that rank alike, the first is the header.
    fn rank(&self) -> Reverse<(bool, usize)> {
        Reverse((self.is_expected, self.names.len()))
    }

    pub(super) fn checked(self) -> anyhow::Result<Header> {
        for (at, name) in self.names.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
            if self.names[..at].contains(name) {
                bail!("two columns are named `{}`: rename one", visible(name));
            }
        }
        Ok(self)
    }
}

/// A title such as "Answers of Monday" is alone in its row, and names no column.
fn names_an_answer(name: &str, is_alone: bool) -> bool {
    let name = name.to_lowercase();
    let mut words =
        name.split([' ', '_', '.', '-']).map(|word| if is_alone { word } else { word.trim_end_matches('s') });
    name.matches(' ').count() < if is_alone { 2 } else { 4 } && words.any(|word| ANSWER_WORDS.contains(&word))
}

/// As old Macs do, and as Excel for the Mac long did. Quoted cells may hold line breaks of any kind.
fn ends_lines_with_cr(text: &str) -> bool {
    let first = text.split('"').step_by(2).find_map(|unquoted| Some(&unquoted[unquoted.find(['\r', '\n'])?..]));
    first.is_some_and(|ending| !ending.trim_start_matches('\r').starts_with('\n'))
}
