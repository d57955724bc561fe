//! What a run reads, which none of its outputs may overwrite.

use std::path::{Path, PathBuf};

use super::Scan;
use crate::staged::Replaced;

#[derive(Default)]
pub struct Inputs<'a> {
    pub scans: Vec<&'a Scan>,
    /// Saved reports, and the files of the contract.
    pub files: &'a [PathBuf],
}

impl Inputs<'_> {
    /// Refuses an output that is an input or another output. The last run's report may be replaced
    /// even if it lies among the logs, since it is not read.
    pub fn protect(&self, outputs: &[&Path]) -> anyhow::Result<()> {
        let replaced = Replaced::by(outputs)?;
        for scan in &self.scans {
            for source in &scan.sources {
                if let Some(Err(refusal)) = source.path().map(|path| replaced.spare(path))
                    && !scan.passes_over(source)
                {
                    return Err(refusal);
                }
            }
        }
        self.files.iter().try_for_each(|file| replaced.spare(file))
    }
}
