//! Bytes that several threads can read at any offset.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;

/// The most that one request to a store asks for: few enough requests, each well within the client's timeout.
pub(super) const PIECE_BYTES: u64 = 4 << 20;

pub(super) trait Blob: Send + Sync {
    /// Fixed when it is opened: what a writer appends later is left for the next audit.
    fn size(&self) -> u64;

    /// Fills `buffer` from `offset`, or fails.
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()>;

    /// The same bytes, for a reader that will go through `range` roughly in order, and no further.
    fn stretch(self: Arc<Self>, range: Range<u64>) -> Arc<dyn Blob>;

    /// Says that a stretch will soon be read.
    fn prefetch(&self) {}
}

/// Read rather than mapped, so that a file that shrinks is an error and not a crash.
pub(super) struct LocalFile {
    file: File,
    size: u64,
}

impl LocalFile {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        Ok(LocalFile { size: file.metadata()?.len(), file })
    }
}

impl Blob for LocalFile {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, mut buffer: &mut [u8], mut offset: u64) -> io::Result<()> {
        while !buffer.is_empty() {
            #[cfg(unix)]
            let read = std::os::unix::fs::FileExt::read_at(&self.file, buffer, offset);
            #[cfg(windows)]
            let read = std::os::windows::fs::FileExt::seek_read(&self.file, buffer, offset);
            match read {
                Ok(0) => return Err(io::Error::other("it shrank while it was read; audit a copy, or a rotated log")),
                Ok(count) => (buffer, offset) = (&mut buffer[count..], offset + count as u64),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// The kernel reads ahead by itself.
    fn stretch(self: Arc<Self>, _: Range<u64>) -> Arc<dyn Blob> {
        self
    }
}

impl Blob for Bytes {
    fn size(&self) -> u64 {
        self.len() as u64
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        self.get(offset as usize..).unwrap_or_default().read_exact(buffer)
    }

    fn stretch(self: Arc<Self>, _: Range<u64>) -> Arc<dyn Blob> {
        self
    }
}

/// Reads a blob from some offset to its end.
pub(super) struct BlobReader {
    pub blob: Arc<dyn Blob>,
    pub offset: u64,
}

impl Read for BlobReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.blob.size().saturating_sub(self.offset).min(buffer.len() as u64) as usize;
        self.blob.read_at(&mut buffer[..count], self.offset)?;
        self.offset += count as u64;
        Ok(count)
    }
}
