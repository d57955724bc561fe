//! What no output may replace: the inputs of its run, and any other log.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::ensure;

use super::Scan;
use crate::input::Ours;
use crate::staged::Replaced;

/// The endings that outputs share with logs.
const LOG_ENDINGS: [&str; 6] = ["csv", "json", "jsonl", "ndjson", "parquet", "xlsx"];

/// What a run reads.
#[derive(Default)]
pub struct Inputs<'a> {
    pub scans: Vec<&'a Scan>,
    /// Saved reports, and the files of the contract.
    pub files: &'a [PathBuf],
}

impl Inputs<'_> {
    /// Refuses an output that is an input, another output or a log. The last run's report may be replaced
    /// even if it lies among the logs, since it is not read.
    pub fn protect(&self, outputs: &[&Path]) -> anyhow::Result<()> {
        let replaced = Replaced::by(outputs)?;
        for source in self.scans.iter().flat_map(|scan| &scan.sources) {
            if let Some(Err(refusal)) = source.path().map(|path| replaced.spare(path))
                && !source.is_passed_over()
            {
                return Err(refusal);
            }
        }
        self.files.iter().try_for_each(|file| replaced.spare(file))?;
        // The shell turns `--rejected logs/*` into one output and the other logs.
        for output in outputs {
            ensure!(
                !may_be_a_log(output),
                "writing {} would overwrite a file that tamis did not write, and that may be a log: \
                 give the output a name of its own, or delete that file first",
                output.display()
            );
        }
        Ok(())
    }
}

fn may_be_a_log(path: &Path) -> bool {
    let has_ending = |path: &Path| {
        path.extension().is_some_and(|ending| LOG_ENDINGS.iter().any(|log| ending.eq_ignore_ascii_case(log)))
    };
    let is_named_so =
        has_ending(path) || path.canonicalize().is_ok_and(|target| target.extension() != path.extension());
    is_named_so && path.is_file() && Ours::of(path).is_none() && !is_placeholder(path)
}

/// A few plain words on one line hold no record, and `echo` may have put them there.
fn is_placeholder(path: &Path) -> bool {
    const LONGEST: u64 = 80;
    let mut text = String::new();
    let length = File::open(path).and_then(|file| file.take(LONGEST).read_to_string(&mut text));
    length.is_ok_and(|length| (length as u64) < LONGEST) && !text.trim().contains(['\n', '{', '[', '"'])
}
