//! How a caller watches a run, and stops it.

/// Hears how a run goes, and may cancel it. Its methods are called from any thread.
#[expect(unused_variables)]
pub trait Monitor: Send + Sync {
    /// A pass over the logs begins. Their size, as stored, is unknown if one is a stream.
    fn begin(&self, total_bytes: Option<u64>) {}

    /// So many more bytes were read.
    fn advance(&self, bytes: u64) {}

    /// The pass has ended, well or not.
    fn end(&self) {}

    /// Something that a user may like to know, such as a file that was left out of a folder.
    fn note(&self, message: &str) {}

    /// Something that was probably not meant, such as a path that finds nothing.
    fn warn(&self, message: &str) {}

    /// Asked before each block of a log, which is a few hundred records.
    fn is_cancelled(&self) -> bool {
        false
    }
}

/// The monitor of a run that nobody watches.
impl Monitor for () {}

#[derive(Debug, thiserror::Error)]
#[error("cancelled")]
pub struct Cancelled;
