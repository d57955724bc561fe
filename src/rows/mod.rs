//! One row for each response, streamed in input order. Workers encode their blocks; one writer appends them.

mod csv;
pub mod dialect;
mod jsonl;
mod parquet;
mod row;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::bail;

use self::dialect::{BOM, Csv, Delimiter};
use self::row::GroupColumn;
pub use self::row::Row;
use crate::check::Verdict;
use crate::input::Place;
use crate::record::Answer;
use crate::staged::Staged;
use crate::tally::Observation;

/// The files that `--verdicts`, `--rejected` and `--accepted` name.
#[derive(Clone, Debug, Default)]
pub struct RowFiles {
    pub verdicts: Option<PathBuf>,
    pub rejected: Option<PathBuf>,
    pub accepted: Option<PathBuf>,
}

impl RowFiles {
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.selections().map(|(path, _)| path)
    }

    fn selections(&self) -> impl Iterator<Item = (&Path, Selection)> {
        [(&self.verdicts, Selection::All), (&self.rejected, Selection::Rejected), (&self.accepted, Selection::Accepted)]
            .into_iter()
            .filter_map(|(path, selection)| Some((path.as_deref()?, selection)))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Selection {
    All,
    /// Records with no response too, so that this and `Accepted` make up `All`.
    Rejected,
    Accepted,
}

impl Selection {
    fn takes(self, accepted: bool) -> bool {
        self != if accepted { Selection::Rejected } else { Selection::Accepted }
    }
}

#[derive(Clone, Copy)]
enum Format {
    Jsonl,
    Csv(Delimiter),
    Parquet,
}

impl Format {
    fn of(path: &Path, delimiter: Delimiter) -> anyhow::Result<Self> {
        Ok(match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("jsonl" | "ndjson") => Format::Jsonl,
            Some("csv") => Format::Csv(delimiter),
            Some("parquet") => Format::Parquet,
            _ => bail!("cannot tell the format of {}; end its name in .jsonl, .csv or .parquet", path.display()),
        })
    }
}

/// What the writer and every encoder agree on.
struct Plan {
    files: Vec<(Selection, Format)>,
    by: Vec<GroupColumn>,
    no_text: bool,
}

/// The open files. Dropping it leaves the destinations as they were.
pub struct RowWriter {
    plan: Arc<Plan>,
    sinks: Vec<Sink>,
}

enum Sink {
    Text(Staged),
    Parquet(Box<parquet::Writer>),
}

/// A worker's rows since its last block.
pub struct RowEncoder {
    plan: Arc<Plan>,
    buffers: Vec<(Selection, Buffer)>,
}

enum Buffer {
    Jsonl(String),
    Csv(Box<Csv>),
    Parquet(Box<parquet::Columns>),
}

/// The rows of one block.
pub struct RowBlock(Vec<Encoded>);

enum Encoded {
    Text(Vec<u8>),
    Parquet(parquet::Block),
}

impl RowWriter {
    pub fn create(files: &RowFiles, by: &[String], delimiter: Delimiter, no_text: bool) -> anyhow::Result<Self> {
        let mut plan = Plan { files: Vec::new(), by: GroupColumn::all(by), no_text };
        let mut sinks = Vec::new();
        for (path, selection) in files.selections() {
            let format = Format::of(path, delimiter)?;
            let mut file = Staged::create(path)?;
            plan.files.push((selection, format));
            sinks.push(match format {
                Format::Jsonl => Sink::Text(file),
                Format::Csv(delimiter) => {
                    let mut header = Csv::new(delimiter);
                    csv::header(&mut header, &plan.by);
                    file.write_all(&[BOM.as_bytes(), &header.take()].concat())?;
                    Sink::Text(file)
                }
                Format::Parquet => Sink::Parquet(parquet::Writer::new(file, parquet::schema(&plan.by))?.into()),
            });
        }
        Ok(RowWriter { plan: Arc::new(plan), sinks })
    }

    pub fn encoder(&self) -> RowEncoder {
        RowEncoder::new(&self.plan)
    }

    pub fn append(&mut self, block: RowBlock) -> anyhow::Result<()> {
        for pair in self.sinks.iter_mut().zip(block.0) {
            match pair {
                (Sink::Text(file), Encoded::Text(text)) => file.write_all(&text)?,
                (Sink::Parquet(file), Encoded::Parquet(block)) => file.append(block)?,
                _ => unreachable!("encoders follow the plan of their writer"),
            }
        }
        Ok(())
    }

    /// The files, ready to be put in place.
    pub fn finish(self) -> anyhow::Result<Vec<Staged>> {
        let finish = |sink| match sink {
            Sink::Text(file) => Ok(file),
            Sink::Parquet(file) => file.finish(),
        };
        self.sinks.into_iter().map(finish).collect()
    }
}

/// A clone starts with no rows.
impl Clone for RowEncoder {
    fn clone(&self) -> Self {
        RowEncoder::new(&self.plan)
    }
}

impl RowEncoder {
    fn new(plan: &Arc<Plan>) -> Self {
        let buffer = |format| match format {
            Format::Jsonl => Buffer::Jsonl(String::new()),
            Format::Csv(delimiter) => Buffer::Csv(Csv::new(delimiter).into()),
            Format::Parquet => Buffer::Parquet(parquet::Columns::new(parquet::schema(&plan.by)).into()),
        };
        let buffers = plan.files.iter().map(|&(selection, format)| (selection, buffer(format))).collect();
        RowEncoder { plan: plan.clone(), buffers }
    }

    /// Whether a rejected response needs its findings in words.
    pub fn wants_findings(&self) -> bool {
        self.wants(false)
    }

    fn wants(&self, accepted: bool) -> bool {
        self.buffers.iter().any(|(selection, _)| selection.takes(accepted))
    }

    pub fn unreadable(&mut self, place: Place<'_>, reason: &str) {
        let Place { file, line } = place;
        self.push(&Row { file, line, outcome: "unreadable", reason: Some(reason), ..Row::default() }, false);
    }

    /// A record that has no response. One that is skipped has no row.
    pub fn unanswered(&mut self, seen: &Observation<'_>) {
        if let Some(row) = Row::unanswered(seen.call.outcome) {
            self.push(&row.of(seen), false);
        }
    }

    pub fn response(&mut self, seen: &Observation<'_>, answer: &Answer<'_>, verdict: &Verdict<'_>) {
        let accepted = verdict.layer.is_none();
        if self.wants(accepted) {
            let row = Row::judged(answer, verdict).of(seen);
            self.push(&if self.plan.no_text { row.without_text() } else { row }, accepted);
        }
    }

    fn push(&mut self, row: &Row<'_>, accepted: bool) {
        for (_, buffer) in self.buffers.iter_mut().filter(|(selection, _)| selection.takes(accepted)) {
            match buffer {
                Buffer::Jsonl(text) => row.write_json(text, &self.plan.by),
                Buffer::Csv(text) => csv::row(text, row, &self.plan.by),
                Buffer::Parquet(columns) => columns.push(row, &self.plan.by),
            }
        }
    }

    pub fn end_block(&mut self) -> anyhow::Result<RowBlock> {
        // The next block will be much like this one.
        let take = |text: &mut String| {
            let next = String::with_capacity(text.len() * 9 / 8);
            Encoded::Text(std::mem::replace(text, next).into_bytes())
        };
        let encoded = self.buffers.iter_mut().map(|(_, buffer)| match buffer {
            Buffer::Jsonl(text) => Ok(take(text)),
            Buffer::Csv(text) => Ok(Encoded::Text(text.take())),
            Buffer::Parquet(columns) => columns.end_block().map(Encoded::Parquet),
        });
        encoded.collect::<anyhow::Result<_>>().map(RowBlock)
    }
}

/// A column name for each `--by` field. One that is taken, in any case, gets `by_` before it.
pub fn column_names(by: &[String], fixed: &[&str]) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for field in by {
        let mut name = field.clone();
        while fixed
            .iter()
            .copied()
            .chain(names.iter().map(String::as_str))
            .any(|taken| taken.eq_ignore_ascii_case(&name))
        {
            name.insert_str(0, "by_");
        }
        names.push(name);
    }
    names
}

/// Whether a text file that begins with `head` holds rows.
pub fn recognises(head: &str) -> bool {
    jsonl::recognises(head) || csv::recognises(head)
}
