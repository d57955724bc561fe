//! An object as a [`Blob`]. Every range is checked to be of the version that was listed.

use std::collections::VecDeque;
use std::io;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};

use bytes::Bytes;
use futures_util::TryStreamExt;
use object_store::aws::AmazonS3;
use object_store::path::Path;
use object_store::{GetOptions, ObjectMeta, ObjectStore};
use tokio::sync::{Semaphore, SemaphorePermit};

use super::errors::{CHANGED, describe};
use super::task::Task;
use crate::input::blob::{Blob, PIECE_BYTES};
use crate::input::identity::EDGE_BYTES;
use crate::input::lock;

/// The pieces that all stretches together may hold beyond the two that each is about to read.
/// At 50 ms a request, this many keep more than 1 GB/s flowing.
static FAR_AHEAD: Semaphore = Semaphore::const_new(16);

/// A listed object.
pub struct Remote {
    pub url: String,
    version: Arc<Version>,
    early: Mutex<Early>,
}

enum Early {
    NotAsked,
    Fetching(Object),
    Opened,
}

struct Version {
    store: Arc<AmazonS3>,
    key: Path,
    size: u64,
    /// From the listing or, if that gives none, from the first answer.
    tag: OnceLock<String>,
}

impl Remote {
    pub(super) fn new(store: Arc<AmazonS3>, bucket: &str, listed: &ObjectMeta) -> Self {
        let tag = listed.e_tag.clone().map_or_else(OnceLock::new, OnceLock::from);
        Remote {
            url: format!("s3://{bucket}/{}", listed.location),
            version: Arc::new(Version { store, key: listed.location.clone(), size: listed.size, tag }),
            early: Mutex::new(Early::NotAsked),
        }
    }

    pub fn size(&self) -> u64 {
        self.version.size
    }

    /// Starts to fetch what opening it will read.
    fn prefetch(&self) {
        let mut early = lock(&self.early);
        if matches!(*early, Early::NotAsked) {
            *early = Early::Fetching(Object::new(&self.version));
        }
    }

    pub(in crate::input) fn open(&self) -> Arc<dyn Blob> {
        Arc::new(match std::mem::replace(&mut *lock(&self.early), Early::Opened) {
            Early::Fetching(object) => object,
            Early::NotAsked | Early::Opened => Object::new(&self.version),
        })
    }
}

/// Starts to fetch as many of the objects that are to be opened next as may wait in memory.
pub fn prefetch<'r>(upcoming: impl Iterator<Item = &'r Remote>) {
    let mut bytes = 0;
    for object in upcoming.take(48) {
        bytes += object.size().min(PIECE_BYTES);
        if bytes > 6 * PIECE_BYTES {
            return;
        }
        object.prefetch();
    }
}

impl Version {
    async fn get(self: Arc<Self>, range: Range<u64>) -> Result<Vec<Bytes>, String> {
        if range.is_empty() {
            return Ok(Vec::new());
        }
        let options =
            GetOptions { range: Some(range.into()), if_match: self.tag.get().cloned(), ..GetOptions::default() };
        let answer = self.store.get_opts(&self.key, options).await.map_err(|error| describe(&error))?;
        // Not every store honours `If-Match`.
        let is_another = |tag: &String| self.tag.get_or_init(|| tag.clone()).trim_matches('"') != tag.trim_matches('"');
        if answer.meta.size != self.size || answer.meta.e_tag.as_ref().is_some_and(is_another) {
            return Err(CHANGED.into());
        }
        answer.into_stream().try_collect().await.map_err(|error| describe(&error))
    }
}

/// A range of an object, on its way or here.
struct Piece {
    range: Range<u64>,
    frames: Task<Vec<Bytes>>,
    _permit: Option<SemaphorePermit<'static>>,
}

impl Piece {
    fn fetch(version: &Arc<Version>, range: Range<u64>, permit: Option<SemaphorePermit<'static>>) -> Self {
        Piece { frames: Task::spawn(Arc::clone(version).get(range.clone())), range, _permit: permit }
    }

    /// Copies as much as it has from `offset`, which lies within it.
    fn copy(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let mut skip = (offset - self.range.start) as usize;
        for frame in self.frames.wait()? {
            if let Some(rest) = frame.get(skip..).filter(|rest| !rest.is_empty()) {
                let count = rest.len().min(buffer.len());
                buffer[..count].copy_from_slice(&rest[..count]);
                return Ok(count);
            }
            skip -= frame.len();
        }
        Err(io::Error::other("the store sent less than was asked for"))
    }
}

/// An open object. Its two ends, which every reader wants first, are asked for at once.
struct Object {
    version: Arc<Version>,
    head: Piece,
    tail: Piece,
}

impl Object {
    fn new(version: &Arc<Version>) -> Self {
        let (size, edge) = (version.size, EDGE_BYTES as u64);
        // Of Parquet, most columns may go unread.
        let wanted = if version.key.extension() == Some("parquet") { edge } else { PIECE_BYTES };
        let head_end = if size <= wanted + edge { size } else { wanted };
        Object {
            version: Arc::clone(version),
            head: Piece::fetch(version, 0..head_end, None),
            tail: Piece::fetch(version, size.saturating_sub(edge).max(head_end)..size, None),
        }
    }

    fn middle(&self) -> Range<u64> {
        self.head.range.end..self.tail.range.start
    }

    /// Reads some bytes, with a request of their own unless they lie at an end.
    fn copy(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        if let Some(end) = [&self.head, &self.tail].into_iter().find(|end| end.range.contains(&offset)) {
            return end.copy(buffer, offset);
        }
        let range = offset..(offset + PIECE_BYTES.min(buffer.len() as u64)).min(self.middle().end).max(offset);
        let (piece, count) = (Piece::fetch(&self.version, range.clone(), None), (range.end - offset).max(1) as usize);
        fill(&mut buffer[..count], offset, |buffer, offset| piece.copy(buffer, offset)).map(|()| count)
    }
}

impl Blob for Object {
    fn size(&self) -> u64 {
        self.version.size
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        fill(buffer, offset, |buffer, offset| self.copy(buffer, offset))
    }

    fn stretch(self: Arc<Self>, range: Range<u64>) -> Arc<dyn Blob> {
        let middle = self.middle();
        let streamed = range.start.max(middle.start)..range.end.min(middle.end);
        let window = Mutex::new(Window { pieces: VecDeque::new(), next: streamed.start });
        Arc::new(Stretch { end: range.end.min(self.size()), object: self, streamed, window })
    }
}

/// A part of an object that is read roughly in order, and so fetched ahead.
struct Stretch {
    object: Arc<Object>,
    end: u64,
    /// What the object's two ends do not cover.
    streamed: Range<u64>,
    window: Mutex<Window>,
}

struct Window {
    /// Consecutive.
    pieces: VecDeque<Arc<Piece>>,
    /// Where the piece after them begins.
    next: u64,
}

impl Stretch {
    /// Moves the window to `offset`, and gives the piece there unless the window has passed it.
    fn advance(&self, offset: u64, far: bool) -> Option<Arc<Piece>> {
        let mut window = lock(&self.window);
        // Workers read a text side by side, and Parquet's reader steps back after each page header.
        while window.pieces.pop_front_if(|piece| piece.range.end + PIECE_BYTES <= offset).is_some() {}
        while window.next < self.streamed.end {
            let permit = match window.next <= offset + PIECE_BYTES {
                true => None,
                false if far && let Ok(permit) = FAR_AHEAD.try_acquire() => Some(permit),
                false => break,
            };
            let range = window.next..self.streamed.end.min(window.next + PIECE_BYTES);
            window.next = range.end;
            window.pieces.push_back(Arc::new(Piece::fetch(&self.object.version, range, permit)));
        }
        window.pieces.iter().find(|piece| piece.range.contains(&offset)).cloned()
    }
}

impl Blob for Stretch {
    fn size(&self) -> u64 {
        self.end
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        fill(buffer, offset, |buffer, offset| match self.advance(offset, true) {
            Some(piece) => piece.copy(buffer, offset),
            None => self.object.copy(buffer, offset),
        })
    }

    fn stretch(self: Arc<Self>, range: Range<u64>) -> Arc<dyn Blob> {
        Arc::clone(&self.object).stretch(range)
    }

    fn prefetch(&self) {
        self.advance(self.streamed.start, false);
    }
}

fn fill(mut buffer: &mut [u8], mut offset: u64, copy: impl Fn(&mut [u8], u64) -> io::Result<usize>) -> io::Result<()> {
    while !buffer.is_empty() {
        let count = copy(buffer, offset)?;
        (buffer, offset) = (&mut buffer[count..], offset + count as u64);
    }
    Ok(())
}
