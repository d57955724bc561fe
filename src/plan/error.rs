//! Why a plan could not be carried out.

use std::{fmt, io};

use crate::pipeline::Cancelled;
use crate::staged::WriteError;

/// A contract, a log or an option could not be used. The message names the file, the place and the mend.
///
/// A bad answer is never an error: it gets a [`Verdict`](crate::Verdict).
pub struct Error {
    kind: ErrorKind,
    cause: anyhow::Error,
}

/// What an [`Error`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The contract, or a schema or table that it names.
    Contract,
    /// An option, or two that do not go together.
    Options,
    /// A log or a saved report: it cannot be read, or does not hold what was asked for.
    Input,
    /// A log was not read to its end. The output files are written all the same, and say so.
    Incomplete,
    /// A file cannot be written, or must not be replaced.
    Output,
    /// The [`Monitor`](crate::Monitor) asked for it. No file was written.
    Cancelled,
}

impl Error {
    /// What the error is about.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl ErrorKind {
    /// An error of this kind, unless its cause tells better: any stage can be cancelled, or fill the disk.
    pub(crate) fn error(self, cause: impl Into<anyhow::Error>) -> Error {
        let cause = cause.into();
        let inner = cause.downcast_ref::<io::Error>().and_then(io::Error::get_ref);
        let kind = match inner {
            _ if cause.is::<Cancelled>() => ErrorKind::Cancelled,
            Some(inner) if inner.is::<WriteError>() => ErrorKind::Output,
            _ => self,
        };
        Error { kind, cause }
    }
}

/// Gives the errors of a stage their kind.
pub(crate) trait About<T> {
    fn about(self, kind: ErrorKind) -> Result<T, Error>;
}

impl<T> About<T> for anyhow::Result<T> {
    fn about(self, kind: ErrorKind) -> Result<T, Error> {
        self.map_err(|cause| kind.error(cause))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#}", self.cause)
    }
}

/// The same as `Display`, since this is what `main` and `unwrap` print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
