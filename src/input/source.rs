//! One log, before it is opened.

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use arrow::array::{RecordBatch, RecordBatchReader};
use arrow::datatypes::SchemaRef;
use bytes::Bytes;

use super::blob::{Blob, LocalFile};
use super::frames::Frames;
use super::replay::Replay;
#[cfg(feature = "s3")]
use super::s3::Remote;
use super::shard::Portion;

/// A file, an object, a stream, or records in memory.
pub struct Source {
    /// As reports show it.
    pub name: String,
    /// When it was found, and only of a shard's portion; unknown for a stream.
    pub size: Option<u64>,
    /// What its Hive `key=value` folders say of every record in it.
    pub partition: Vec<(String, Option<String>)>,
    /// Named outright, and not met in a folder or by a glob.
    pub named: bool,
    pub(super) portion: Portion,
    /// The sheet of a workbook that was chosen, as in `book.xlsx#Monday`.
    pub(super) sheet: Option<String>,
    /// Set if it is read as a table: the column that its header must have.
    pub(super) key: Option<String>,
    location: Storage,
}

enum Storage {
    File(PathBuf),
    /// A named pipe or a device, which can be opened only once.
    Fifo(PathBuf, OnceLock<Replay>),
    #[cfg(feature = "s3")]
    Object(Box<Remote>),
    Open(Raw),
}

/// What a source holds, before it is decoded.
#[derive(Clone)]
pub(super) enum Raw {
    Blob(Arc<dyn Blob>),
    Pipe(Replay),
    Frames(Frames),
}

impl Source {
    /// Bytes in any format that a file may have.
    pub fn memory(name: impl Into<String>, bytes: impl Into<Bytes>) -> Self {
        let bytes = bytes.into();
        Source::new(name.into(), Some(bytes.size()), Storage::Open(Raw::Blob(Arc::new(bytes))))
    }

    /// A stream in any format that a pipe may have. It can be read once.
    pub fn reader(name: impl Into<String>, reader: impl Read + Send + 'static) -> Self {
        Source::new(name.into(), None, Storage::Open(Raw::Pipe(Replay::new(reader))))
    }

    /// Arrow batches, whose rows are records as those of Parquet are. They can be read once.
    pub fn batches(name: impl Into<String>, batches: impl RecordBatchReader + Send + 'static) -> Self {
        Source::new(name.into(), None, Storage::Open(Raw::Frames(Frames::new(Box::new(batches)))))
    }

    /// [`Source::batches`] for those that are all in memory, and so can be read again.
    pub fn table(name: impl Into<String>, schema: SchemaRef, batches: Vec<RecordBatch>) -> Self {
        Source::new(name.into(), None, Storage::Open(Raw::Frames(Frames::whole(schema, batches))))
    }

    fn new(name: String, size: Option<u64>, location: Storage) -> Self {
        Source {
            name,
            size,
            partition: Vec::new(),
            named: true,
            portion: Portion::WHOLE,
            sheet: None,
            key: None,
            location,
        }
    }

    /// One file that is named outright, or one sheet of it.
    pub(super) fn named(path: &Path) -> io::Result<Self> {
        let Some((file, sheet)) = split_sheet(path) else { return Ok(Source::local(path, &path.metadata()?, true)) };
        let source = Source::local(file, &file.metadata()?, true);
        Ok(Source { name: format!("{}#{sheet}", source.name), sheet: Some(sheet.into()), ..source })
    }

    pub(super) fn local(path: &Path, metadata: &std::fs::Metadata, named: bool) -> Self {
        let size = metadata.is_file().then_some(metadata.len());
        let location = match size {
            Some(_) => Storage::File(path.to_owned()),
            None => Storage::Fifo(path.to_owned(), OnceLock::new()),
        };
        let name = path.strip_prefix(".").unwrap_or(path).display().to_string();
        Source { partition: partition(&name), named, ..Source::new(name, size, location) }
    }

    #[cfg(feature = "s3")]
    pub(super) fn object(object: Remote, named: bool) -> Self {
        let (name, size) = (object.url.clone(), Some(object.size()));
        Source { partition: partition(&name), named, ..Source::new(name, size, Storage::Object(object.into())) }
    }

    pub fn path(&self) -> Option<&Path> {
        match &self.location {
            Storage::File(path) | Storage::Fifo(path, _) => Some(path),
            _ => None,
        }
    }

    /// Whether opening it again gives all of it, and not only its head.
    pub fn is_rereadable(&self) -> bool {
        self.size.is_some() || matches!(&self.location, Storage::Open(Raw::Frames(frames)) if frames.is_whole)
    }

    pub fn is_remote(&self) -> bool {
        !matches!(self.location, Storage::File(_) | Storage::Fifo(..) | Storage::Open(_))
    }

    pub(super) fn stored(&self) -> io::Result<Raw> {
        Ok(match &self.location {
            Storage::File(path) => Raw::Blob(Arc::new(LocalFile::open(path)?)),
            Storage::Fifo(_, opened) if let Some(pipe) = opened.get() => Raw::Pipe(pipe.clone()),
            Storage::Fifo(path, opened) => {
                let pipe = Replay::new(File::open(path)?);
                Raw::Pipe(opened.get_or_init(|| pipe).clone())
            }
            #[cfg(feature = "s3")]
            Storage::Object(object) => Raw::Blob(object.open()),
            Storage::Open(stored) => stored.clone(),
        })
    }

    /// From now on, what is read of a pipe is not kept.
    pub(super) fn release(&self) {
        match &self.location {
            Storage::Fifo(_, opened) => opened.get().into_iter().for_each(Replay::release),
            Storage::Open(Raw::Pipe(pipe)) => pipe.release(),
            _ => {}
        }
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Source").field(&self.name).finish()
    }
}

/// Starts to fetch the first few of the sources that are to be opened next, if they are remote.
/// A folder of small objects would otherwise be read at the pace of one round trip for each.
pub fn prefetch(upcoming: &[Source]) {
    #[cfg(feature = "s3")]
    super::s3::prefetch(upcoming.iter().map_while(|source| match &source.location {
        Storage::Object(object) => Some(&**object),
        _ => None,
    }));
    #[cfg(not(feature = "s3"))]
    let _ = upcoming;
}

/// The workbook and the sheet in `book.xlsx#Monday`, unless a file has that very name.
pub(super) fn split_sheet(path: &Path) -> Option<(&Path, &str)> {
    let name = path.to_str()?;
    let (at, _) = name.match_indices('#').find(|&(at, _)| super::sheet::is_named_so(&name[..at]))?;
    (!path.exists()).then(|| (Path::new(&name[..at]), &name[at + 1..]))
}

/// The keys and values of the `key=value` folders in a file's name, which Hive and Spark percent-encode.
pub(super) fn partition(name: &str) -> Vec<(String, Option<String>)> {
    let decode = |text| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
    let folders = name.rsplit_once(std::path::is_separator).unwrap_or_default().0;
    folders
        .split(std::path::is_separator)
        .filter_map(|folder| folder.split_once('='))
        .map(|(key, value)| (decode(key), (value != "__HIVE_DEFAULT_PARTITION__").then(|| decode(value))))
        .collect()
}
