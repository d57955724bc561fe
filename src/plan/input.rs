//! Where a log or a saved report comes from.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// A log or a saved report. Anything that names a path converts into one.
pub struct Input(pub(super) Origin);

pub(super) enum Origin {
    Path(PathBuf),
}

/// A file, a folder, a glob, `s3://bucket/prefix`, or `-` for standard input.
impl<P: AsRef<Path>> From<P> for Input {
    fn from(path: P) -> Self {
        Input(Origin::Path(path.as_ref().to_owned()))
    }
}

impl Input {
    pub(super) fn name(&self) -> String {
        match &self.0 {
            Origin::Path(path) => path.display().to_string(),
        }
    }

    pub(super) fn path(&self) -> Option<&Path> {
        match &self.0 {
            Origin::Path(path) => Some(path),
        }
    }

    /// Only a plain file is looked into, as a pipe would lose what is read.
    pub(super) fn is_saved_report(&self) -> bool {
        let mut head = Vec::new();
        let read = |file| crate::text::decoded(file).take(256).read_to_end(&mut head);
        self.path().is_some_and(|path| path.is_file() && File::open(path).and_then(read).is_ok())
            && crate::analysis::Saved::begins(&head)
    }

    /// The text of a saved report.
    pub(super) fn open(self) -> io::Result<Box<dyn Read>> {
        Ok(match self.0 {
            Origin::Path(path) if path == Path::new("-") => Box::new(io::stdin()),
            Origin::Path(path) => Box::new(File::open(path)?),
        })
    }
}
