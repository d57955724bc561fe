//! The files that a plan writes.

use std::io::Write;
use std::path::PathBuf;
use std::thread;

use super::{About, Error, ErrorKind};
use crate::analysis::{Gate, Report};
use crate::pipeline::Inputs;
use crate::report::{Format, Style};
use crate::rows::dialect::BOM;
use crate::rows::{Destination, RowStyle, RowWriter, Selection};
use crate::staged::{self, Staged};

/// The reports that a plan writes. They appear together once all are whole, and never replace a log.
#[derive(Clone, Debug, Default)]
pub struct OutputOptions {
    /// Each ends in `.html`, `.xlsx`, `.csv`, `.json`, `.md` or `.xml` (JUnit).
    pub files: Vec<PathBuf>,
    /// How they look.
    pub style: Style,
    /// Keeps everything that a model wrote out of every output and message.
    pub no_text: bool,
}

/// A plan that has run.
pub struct Finished {
    pub report: Report,
    /// `None` unless this run had a gate: a saved report may hold the result of an earlier one.
    pub gate: Option<Gate>,
}

impl Finished {
    /// An error for each input that was not read to its end. Missing shards are no error, since every report of one
    /// shard, and every partial merge, lacks the others.
    pub fn incomplete(&self) -> impl Iterator<Item = Error> {
        let causes = self.report.inputs.iter().filter_map(|input| input.ensure_whole().err());
        causes.map(|cause| ErrorKind::Incomplete.error(cause))
    }
}

/// Destinations that are known to be writable. Dropping them leaves every file as it was.
pub(crate) struct Outputs {
    style: Style,
    reports: Vec<(Format, Staged)>,
    pub rows: Option<RowWriter>,
    /// What `rows` writes to, if that is files alone.
    row_files: Option<Vec<(Selection, PathBuf)>>,
    row_style: RowStyle,
}

impl OutputOptions {
    /// Tries every destination before the long run.
    pub(crate) fn prepare(&self, inputs: &Inputs<'_>) -> Result<Outputs, Error> {
        self.prepare_with_rows(Vec::new(), RowStyle::default(), inputs)
    }

    pub(super) fn prepare_with_rows(
        &self,
        rows: Vec<(Selection, Destination)>,
        row_style: RowStyle,
        inputs: &Inputs<'_>,
    ) -> Result<Outputs, Error> {
        let file = |(selection, to): &(Selection, Destination)| match to {
            Destination::File(path) => Some((*selection, path.clone())),
            Destination::Stream(..) | Destination::Batches(_) => None,
        };
        let row_files: Vec<_> = rows.iter().filter_map(file).collect();
        let files: Vec<_> = self.files.iter().chain(row_files.iter().map(|it| &it.1)).map(PathBuf::as_path).collect();
        inputs.protect(&files).about(ErrorKind::Output)?;
        let reports = self.files.iter().map(|path| Ok((Format::of(path)?, Staged::create(path)?)));
        Ok(Outputs {
            style: self.style,
            reports: reports.collect::<anyhow::Result<_>>().about(ErrorKind::Output)?,
            row_files: (row_files.len() == rows.len()).then_some(row_files),
            rows: writer(rows, &row_style).about(ErrorKind::Output)?,
            row_style,
        })
    }
}

impl Outputs {
    /// Throws away the rows that were written, so that another pass can write them. A stream cannot take them back.
    pub(super) fn restart_rows(&mut self) -> anyhow::Result<()> {
        let files =
            self.row_files.iter().flatten().map(|(selection, path)| (*selection, Destination::File(path.clone())));
        anyhow::ensure!(
            self.row_files.is_some(),
            "results of `tamis retry` follow other records in one log, and their rows went out without the fields of \
             the calls that they retry: keep the results in a file of their own, or write the rows to a file"
        );
        self.rows = writer(files.collect(), &self.row_style)?;
        Ok(())
    }

    pub(super) fn finish(self, report: Report, gate: Option<Gate>) -> Result<Finished, Error> {
        self.commit(&report).about(ErrorKind::Output)?;
        Ok(Finished { report, gate })
    }

    /// Puts every file in place.
    pub fn commit(self, report: &Report) -> anyhow::Result<()> {
        let mut files = self.rows.map(RowWriter::finish).transpose()?.unwrap_or_default();
        // With thousands of groups, JSON, CSV and XLSX each take long enough to be worth a thread.
        thread::scope(|scope| {
            let spawn = |(format, file)| scope.spawn(move || write(report, format, self.style, file));
            for writer in self.reports.into_iter().map(spawn).collect::<Vec<_>>() {
                files.push(writer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
            }
            staged::commit(files)
        })
    }
}

fn writer(rows: Vec<(Selection, Destination)>, style: &RowStyle) -> anyhow::Result<Option<RowWriter>> {
    (!rows.is_empty()).then(|| RowWriter::new(rows, style)).transpose()
}

fn write(report: &Report, format: Format, style: Style, mut file: Staged) -> anyhow::Result<Staged> {
    if format == Format::Csv {
        file.write_all(BOM.as_bytes())?;
    }
    format.write(report, style, &mut file)?;
    Ok(file)
}
