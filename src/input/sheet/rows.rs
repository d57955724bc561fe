//! Shows the rows of a sheet as records.

use std::iter::repeat_n;

use memchr::{memchr, memchr_iter};

use super::dialect::{CellSpan, RowEnd, RowSpan};
use super::{Header, workbook};
use crate::input::Item;
use crate::input::framing::Trouble;
use crate::input::records::{BAD_BYTE, CUT_SHORT, NOT_UTF8};
use crate::json::{Arena, Builder, Node};

const MISQUOTED: &str = "the row is not valid CSV";

const TOTALS: [&str; 6] = ["total", "totals", "grand total", "sum", "summe", "gesamt"];

pub(in crate::input) struct SheetItems<'t> {
    text: &'t str,
    header: &'t Header,
    trouble: &'t Trouble,
    at: usize,
    line: u64,
    cells: Vec<CellSpan>,
    has_bad_bytes: bool,
}

impl<'t> SheetItems<'t> {
    pub fn new(text: &'t str, line: u64, header: &'t Header, trouble: &'t Trouble) -> Self {
        let has_bad_bytes = memchr(BAD_BYTE, text.as_bytes()).is_some();
        SheetItems { text, header, trouble, at: 0, line, cells: Vec::new(), has_bad_bytes }
    }

    /// The next row beneath the header, and the line on which it begins.
    pub fn next<'a>(&mut self, arena: &'a Arena) -> Option<(u64, Item<'a>)>
    where
        't: 'a,
    {
        let (bytes, dialect) = (self.text.as_bytes(), self.header.dialect);
        while self.at < bytes.len() {
            self.cells.clear();
            let row = dialect.row(bytes, self.at, |cell| self.cells.push(cell));
            let (line, source) = (self.line, &bytes[self.at..row.end]);
            (self.at, self.line) = (row.end, line + memchr_iter(dialect.newline, source).count() as u64);
            // DOS ended a file with this very byte.
            if source == [BAD_BYTE] {
                continue;
            }
            if let Some((reason, trouble)) = self.fault(&row, source, line) {
                self.trouble.note(line, trouble);
                return Some((line, Item::Unreadable(reason)));
            }
            if let Some(item) = (line >= self.header.next_line).then(|| self.item(line, arena)).flatten() {
                return Some((line, item));
            }
        }
        None
    }

    /// A fault in one row is seldom alone, and the rows that escape it are no fair sample. So each spoils the sheet.
    fn fault(&self, row: &RowSpan, source: &[u8], line: u64) -> Option<(&'static str, String)> {
        if self.has_bad_bytes && source.contains(&BAD_BYTE) {
            Some((NOT_UTF8, format!("line {line} is not UTF-8: save it as \"CSV UTF-8\"")))
        } else if row.ending == RowEnd::InQuotes {
            Some((CUT_SHORT, format!("a quote that opens on line {line} is never closed")))
        } else if row.has_stray_quote && line >= self.header.next_line {
            let mend = match source.windows(2).any(|pair| pair == br#"\""#) {
                true => {
                    "write each quote in a cell twice, not after a backslash (in Spark: `.option(\"escape\", '\"')`)"
                }
                false => "put quotes around a cell that holds any, and write each of those twice",
            };
            Some((MISQUOTED, format!("a cell on line {line} goes on after its closing quote: {mend}")))
        } else {
            None
        }
    }

    /// None for a row that is empty, or repeats the header as joined files do.
    fn item<'a>(&self, line: u64, arena: &'a Arena) -> Option<Item<'a>>
    where
        't: 'a,
    {
        let Header { names, dialect, .. } = self.header;
        // A workbook leaves out empty cells. A short row of CSV may be torn, so it lacks them.
        let is_workbook = dialect.delimiter == workbook::DIALECT.delimiter;
        let left_out = if is_workbook { names.len().saturating_sub(self.cells.len()) } else { 0 };
        let mut values = self.cells.iter().map(|cell| cell.value(self.text, arena)).chain(repeat_n("", left_out));
        let mut tape = Builder::new(arena);
        let (row, mut is_empty, mut is_header) = (tape.begin(), names.len() > 1, names.len() > 1);
        for (name, value) in names.iter().zip(&mut values) {
            (is_empty, is_header) = (is_empty && value.trim_ascii().is_empty(), is_header && value == name);
            if !name.is_empty() {
                tape.string(name);
                if value.is_empty() { tape.null() } else { tape.cell(value, dialect.delimiter == b';') }
            }
        }
        tape.end_row(row);
        // In a workbook, what lies to the right of the header is a note, and has shifted no cell.
        if values.any(|value| !value.trim_ascii().is_empty()) && !is_workbook {
            let delimiter = char::from(dialect.delimiter);
            let trouble = format!(
                "line {line} has more cells than the header: put quotes around a cell that holds {delimiter:?}"
            );
            self.trouble.note(line, trouble);
            return Some(Item::Unreadable(MISQUOTED));
        }
        let row = tape.finish();
        (!is_empty && !is_header && !self.is_remark(row, line)).then_some(Item::Record(row))
    }

    /// Whether `row` is a line of units beneath the header, or of totals, which would pass for an empty answer.
    fn is_remark(&self, row: Node<'_>, line: u64) -> bool {
        let mut filled = row.members().filter_map(|(_, cell)| cell.plain_str());
        let is_unit =
            |cell: &str| cell.starts_with('(') || !cell.contains(|c: char| c.is_alphanumeric() || "{[\"".contains(c));
        let is_total = |cell: &str| TOTALS.iter().any(|total| cell.trim_end_matches(':').eq_ignore_ascii_case(total));
        (self.header.is_of_a_log && self.header.names.len() > 2)
            && filled.next().is_some_and(|first| match is_total(first) {
                true => filled.all(|cell| !cell.contains(char::is_alphabetic)),
                false => line == self.header.next_line && is_unit(first) && filled.all(is_unit),
            })
    }
}
