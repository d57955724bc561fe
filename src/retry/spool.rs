//! Keeps request bodies on disk, so that memory does not grow with the prompts.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::sync::{Mutex, PoisonError};

use anyhow::Context;

const TROUBLE: &str = "cannot use a temporary file; set TMPDIR to a folder with room";

/// A nameless temporary file.
pub struct Spool {
    file: Mutex<File>,
    end: u64,
}

#[derive(Clone, Copy)]
pub struct Spooled {
    start: u64,
    pub bytes: usize,
}

impl Spool {
    pub fn new() -> anyhow::Result<Self> {
        Ok(Spool { file: Mutex::new(tempfile::tempfile().context(TROUBLE)?), end: 0 })
    }

    pub fn push(&mut self, text: &str) -> anyhow::Result<Spooled> {
        let file = self.file.get_mut().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.end)).and_then(|_| file.write_all(text.as_bytes())).context(TROUBLE)?;
        let stored = Spooled { start: self.end, bytes: text.len() };
        self.end += text.len() as u64;
        Ok(stored)
    }

    pub fn get(&self, stored: Spooled) -> anyhow::Result<String> {
        let mut bytes = vec![0; stored.bytes];
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(stored.start)).and_then(|_| file.read_exact(&mut bytes)).context(TROUBLE)?;
        Ok(String::from_utf8(bytes)?)
    }
}
