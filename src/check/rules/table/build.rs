//! Makes a table of rows that have been read from a file.

use anyhow::{anyhow, bail, ensure};

use super::survey::ColumnSurvey;
use super::{Cells, Doubts, LookupColumn, LookupTable, Storage, tidy};
use crate::check::rules::types::{Types, ValueType};
use crate::json::{Node, same_name, write_compact};
use crate::text::{closest, visible};

#[derive(Default)]
pub struct TableBuilder {
    key: String,
    columns: Vec<LookupColumn>,
    /// Their names as the file spells them.
    headers: Vec<String>,
    cells: Cells,
    /// The line of each row, and how many columns were known by then.
    rows: Vec<(u32, usize)>,
    /// For a sheet, whose values are all text: whether semicolons part them.
    sheet: Option<bool>,
}

impl TableBuilder {
    pub fn new(key: &str) -> Self {
        TableBuilder { key: key.into(), ..TableBuilder::default() }
    }

    pub fn push(&mut self, line: u64, row: Node<'_>) -> anyhow::Result<()> {
        let is_blank =
            |value: Node<'_>| value.is_null() || value.cell().is_some() && unpadded(value.source()).is_empty();
        if row.members().all(|(_, value)| is_blank(value)) {
            return Ok(());
        }
        self.sheet = self.sheet.or_else(|| row.members().find_map(|(_, value)| value.cell()));
        let mut values = vec![Node::NULL; self.columns.len()];
        for (position, (header, value)) in row.members().enumerate() {
            let usual = self.headers.get(position).filter(|known| *known == header).map(|_| position);
            match usual.or_else(|| self.headers.iter().position(|known| known == header)) {
                Some(at) => values[at] = value,
                None => {
                    self.add_column(header, value);
                    values.push(value);
                }
            }
        }
        for (column, value) in self.columns.iter_mut().zip(values) {
            let text = &mut self.cells.text;
            match (value.as_str(), column.storage) {
                (Some(cell), Storage::Cell(_)) if cell.contains('\r') => {
                    text.push_str(&tidy(unpadded(&cell)).replace("\r\n", "\n").replace('\r', "\n"));
                }
                (Some(cell), Storage::Cell(_)) => text.push_str(&tidy(unpadded(&cell))),
                (Some(string), Storage::Text) => text.push_str(&string),
                (Some(string), Storage::Typed) => text.extend(["\"", &string]),
                (None, _) if value.is_null() && (self.sheet.is_some() || same_name(&column.name, &self.key)) => {}
                (None, _) => write_compact(text, value)?,
            }
            column.types = column.types | ValueType::from(value.kind()).into();
            self.cells.close()?;
        }
        self.rows.push((u32::try_from(line)?, self.columns.len()));
        Ok(())
    }

    fn add_column(&mut self, header: &str, first: Node<'_>) {
        let (name, storage) = match self.sheet {
            Some(_) => (tidy(unpadded(header)), Storage::Cell(super::Notation::Unknown)),
            None if same_name(header, &self.key) && first.is_string() => (header.into(), Storage::Text),
            None => (header.into(), Storage::Typed),
        };
        self.columns.push(LookupColumn { name: name.into(), types: Types::NULL, doubts: Doubts::default(), storage });
        self.headers.push(header.into());
    }

    pub fn finish(self) -> anyhow::Result<LookupTable> {
        let TableBuilder { key, mut columns, mut cells, rows, sheet, .. } = self;
        ensure!(!rows.is_empty(), "it has no rows");
        let key = super::position(&columns, &key).ok_or_else(|| no_key_column(&key, &columns))?;

        // Rows that came before some column was known get an empty cell in it.
        let (width, mut ends) = (columns.len(), cells.ends.into_iter());
        cells.ends = Vec::with_capacity(rows.len() * width);
        for &(_, known) in &rows {
            cells.ends.extend(ends.by_ref().take(known));
            cells.ends.extend(std::iter::repeat_n(cells.ends[cells.ends.len() - 1], width - known));
        }
        cells.text.shrink_to_fit();

        if let Some(semicolons) = sheet {
            let survey = |at| {
                ColumnSurvey::new(rows.iter().enumerate().map(|(row, &(line, _))| (line, cells.get(row * width + at))))
            };
            let surveys: Vec<_> = (0..width).map(survey).collect();
            for (column, survey) in columns.iter_mut().zip(&surveys) {
                *column = survey.column(&column.name, &surveys, semicolons);
            }
        }

        let mut table = LookupTable::new(columns, key, cells);
        let place = |row: usize| format!("{} {}", if sheet.is_some() { "line" } else { "row" }, rows[row].0);
        for row in 0..rows.len() {
            let name = &table.key_column().name;
            ensure!(!table.cell(row, key).is_empty(), "{} has no `{name}`: fill it in or remove the row", place(row));
            if let Some(first) = table.index(row) {
                let text = visible(table.cell(row, key));
                bail!("the key `{text}` is on {} and again on {}: keep one", place(first), place(row));
            }
        }
        Ok(table)
    }
}

fn unpadded(cell: &str) -> &str {
    cell.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}'))
}

fn no_key_column(key: &str, columns: &[LookupColumn]) -> anyhow::Error {
    let names: Vec<_> = columns.iter().map(|column| column.name.as_str()).collect();
    let mend = match closest(key, names.iter().copied()) {
        Some(name) => format!("did you mean `{name}`?"),
        None => format!("it begins with {}", names[..names.len().min(12)].join(", ")),
    };
    anyhow!("it has no column `{key}` to use as the key: {}", visible(&mend))
}
