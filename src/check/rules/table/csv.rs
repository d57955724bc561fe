//! Tables in CSV, as spreadsheets save it.

use anyhow::{bail, ensure};
use csv::{Reader, ReaderBuilder, StringRecord};

use super::survey::Survey;
use super::{Cells, Column, Sheet, no_key_column, tidy};
use crate::text::visible;

/// The first is preferred where they do equally well.
const DELIMITERS: [u8; 4] = *b",;\t|";

/// How far down the header may be, beneath a title or notes.
const MOST_ROWS_ABOVE_HEADER: usize = 20;

pub fn read(mut text: String, key: &str) -> anyhow::Result<Sheet> {
    // The csv crate counts no line that ends in a lone carriage return, as old Macs end them.
    for ending in ["\r\n", "\r"] {
        if text.contains(ending) {
            text = text.replace(ending, "\n");
        }
    }
    let text = text.as_str();
    let (delimiter, header, mut reader) = find_header(text, key)?;
    let names: Vec<_> = header.iter().map(|name| tidy(unpadded(name))).collect();
    let names: Vec<&str> = names.iter().map(AsRef::as_ref).collect();
    let named: Vec<usize> = (0..names.len()).filter(|&at| !names[at].is_empty()).collect();
    if let Some(&at) = named.iter().find(|&&at| names[..at].contains(&names[at])) {
        bail!("two columns are named `{}`: rename one", visible(names[at]));
    }

    let (mut cells, mut lines, mut record) = (Cells::default(), Vec::new(), StringRecord::new());
    cells.text.reserve(text.len());
    while reader.read_record(&mut record)? {
        let Some(last_filled) = (0..record.len()).rfind(|&at| !unpadded(&record[at]).is_empty()) else { continue };
        let line = line_of(&record, text);
        ensure!(
            last_filled < names.len(),
            "line {line} has more cells than the header: put quotes around a cell that holds {:?}",
            char::from(delimiter)
        );
        let runs_to_end = reader.position().byte() == text.len() as u64 && record[record.len() - 1].contains('\n');
        ensure!(!runs_to_end || text.trim_end().ends_with('"'), "a quote that opens on line {line} is never closed");
        for &at in &named {
            cells.text.push_str(&tidy(record.get(at).map_or("", unpadded)));
            cells.close()?;
        }
        lines.push(u32::try_from(line)?);
    }

    let survey =
        |at| Survey::new(lines.iter().enumerate().map(|(row, &line)| (line, cells.get(row * named.len() + at))));
    let surveys: Vec<Survey<'_>> = (0..named.len()).map(survey).collect();
    let columns: Vec<Column> =
        named.iter().zip(&surveys).map(|(&at, survey)| survey.column(names[at], &surveys, delimiter)).collect();
    let key = columns.iter().position(|column| column.name == key).ok_or_else(|| no_key_column(key, &names))?;
    Ok(Sheet { columns, key, cells, lines })
}

/// The header is the first row that names the key, and the delimiter whichever makes it widest.
fn find_header<'t>(text: &'t str, key: &str) -> anyhow::Result<(u8, StringRecord, Reader<&'t [u8]>)> {
    let declared = match text.trim_start_matches('"').as_bytes() {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', delimiter, ..] if delimiter.is_ascii() => Some(*delimiter),
        _ => None,
    };
    let mut headers = Vec::new();
    let mut widest = StringRecord::new();
    for delimiter in declared.map_or(DELIMITERS.to_vec(), |delimiter| vec![delimiter]).into_iter().rev() {
        let mut reader =
            ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes());
        let header = reader.records().take(MOST_ROWS_ABOVE_HEADER).flatten().find(|row| {
            if row.len() > widest.len() {
                widest = row.clone();
            }
            row.iter().any(|name| tidy(unpadded(name)) == key)
        });
        headers.extend(header.map(|header| (delimiter, header, reader)));
    }
    let header = headers.into_iter().max_by_key(|(_, header, _)| header.len());
    header.ok_or_else(|| no_key_column(key, &widest.iter().map(unpadded).collect::<Vec<_>>()))
}

/// A record's position is that of the blank lines before it.
fn line_of(record: &StringRecord, text: &str) -> u64 {
    record.position().map_or(0, |position| {
        let blank = text.bytes().skip(position.byte() as usize).take_while(|&byte| byte == b'\n');
        position.line() + blank.count() as u64
    })
}

fn unpadded(cell: &str) -> &str {
    cell.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}'))
}
