//! Lets a stream be looked at before it is read.

use std::io::{self, Read};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use super::{ByteStream, lock};

/// A stream that keeps what is read from it until it is released, so that each reader begins at its first byte.
#[derive(Clone)]
pub(super) struct Replay(Arc<Mutex<State>>);

struct State {
    kept: Vec<u8>,
    rest: ByteStream,
    /// Every reader that gets as far must meet it.
    error: Option<(io::ErrorKind, String)>,
    is_released: bool,
}

impl Replay {
    pub fn new(stream: impl Read + Send + 'static) -> Self {
        let state = State { kept: Vec::new(), rest: Box::new(stream), error: None, is_released: false };
        Replay(Arc::new(Mutex::new(state)))
    }

    /// A reader that is made after the release ends where the kept bytes do.
    pub fn reader(&self) -> impl Read + Send + use<> {
        Replayed { replay: self.clone(), at: 0, is_late: lock(&self.0).is_released }
    }

    /// A reader that goes on to the end, and keeps nothing.
    pub fn last_reader(&self) -> ByteStream {
        let reader = Box::new(self.reader());
        self.release();
        reader
    }

    /// Keeps no more. Only one of the readers may go on.
    pub fn release(&self) {
        lock(&self.0).is_released = true;
    }
}

struct Replayed {
    replay: Replay,
    at: usize,
    is_late: bool,
}

impl Read for Replayed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let state = &mut *lock(&self.replay.0);
        if self.at < state.kept.len() || self.is_late {
            return (&state.kept[self.at..]).read(buffer).inspect(|count| self.at += count);
        }
        if let Some((kind, message)) = &state.error {
            return Err(io::Error::new(*kind, message.clone()));
        }
        let count = state.rest.read(buffer).inspect_err(|error| {
            state.error = (error.kind() != io::ErrorKind::Interrupted).then(|| (error.kind(), error.to_string()));
        })?;
        if !state.is_released {
            state.kept.extend_from_slice(&buffer[..count]);
            self.at += count;
        }
        Ok(count)
    }
}

/// `reader`, and a count of the bytes that pass through it.
pub(super) fn counted(reader: impl Read + Send + 'static) -> (ByteStream, Arc<AtomicU64>) {
    let total = Arc::new(AtomicU64::new(0));
    let count = Arc::clone(&total);
    (Box::new(Watched(reader, move |bytes: &[u8]| _ = count.fetch_add(bytes.len() as u64, Ordering::Relaxed))), total)
}

/// A reader that shows what passes through it to a function.
pub(super) struct Watched<R, F>(pub R, pub F);

impl<R: Read, F: FnMut(&[u8])> Read for Watched<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        self.1(&buffer[..count]);
        Ok(count)
    }
}
