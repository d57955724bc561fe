//! One log, before it is opened.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::blob::{Blob, LocalFile};
use super::identity::{EDGE_BYTES, Edges};
use super::s3::{PIECE_BYTES, Remote};
use super::shard::Portion;

/// A file, an object, or standard input.
#[derive(Debug)]
pub struct Source {
    /// As reports show it.
    pub name: String,
    /// When it was found, and only of a shard's portion; unknown for a pipe.
    pub size: Option<u64>,
    /// What its Hive `key=value` folders say of every record in it.
    pub partition: Vec<(String, Option<String>)>,
    /// Named outright, and not met in a folder or by a glob.
    pub named: bool,
    pub(super) portion: Portion,
    location: Location,
}

#[derive(Debug)]
enum Location {
    File(PathBuf),
    Object(Remote),
    /// A named pipe or a device, or standard input if there is no path. It can be read only once,
    /// so its head is kept for a second look.
    Pipe(Option<PathBuf>, OnceLock<Vec<u8>>),
}

/// The bytes of a source.
pub(super) enum Content {
    Random(Arc<dyn Blob>),
    Serial { head: Vec<u8>, rest: Box<dyn Read + Send> },
}

impl Source {
    pub(super) fn local(path: &Path, metadata: &std::fs::Metadata, named: bool) -> Self {
        let size = metadata.is_file().then_some(metadata.len());
        let location = match size {
            Some(_) => Location::File(path.to_owned()),
            None => Location::Pipe(Some(path.to_owned()), OnceLock::new()),
        };
        let name = path.strip_prefix(".").unwrap_or(path).display().to_string();
        let folders = path.parent().into_iter().flatten().filter_map(|folder| folder.to_str());
        Source { name, size, partition: partition(folders), named, portion: Portion::WHOLE, location }
    }

    pub(super) fn object(object: Remote, named: bool) -> Self {
        let (name, size) = (object.url.clone(), Some(object.size()));
        let partition = partition(name.rsplit_once('/').unwrap_or_default().0.split('/'));
        Source { name, size, partition, named, portion: Portion::WHOLE, location: Location::Object(object) }
    }

    pub(super) fn stdin() -> Self {
        let location = Location::Pipe(None, OnceLock::new());
        Source {
            name: "<stdin>".into(),
            size: None,
            partition: Vec::new(),
            named: true,
            portion: Portion::WHOLE,
            location,
        }
    }

    pub fn path(&self) -> Option<&Path> {
        match &self.location {
            Location::File(path) => Some(path),
            Location::Object(_) => None,
            Location::Pipe(path, _) => path.as_deref(),
        }
    }

    /// Whether opening it again gives all of it, and not only its head.
    pub fn is_rereadable(&self) -> bool {
        !matches!(self.location, Location::Pipe(..))
    }

    pub(super) fn open(&self) -> io::Result<Content> {
        match &self.location {
            Location::File(path) => Ok(Content::Random(Arc::new(LocalFile::open(path)?))),
            Location::Object(object) => Ok(Content::Random(object.open())),
            Location::Pipe(path, kept) => {
                if let Some(head) = kept.get() {
                    return Ok(Content::Serial { head: head.clone(), rest: Box::new(io::empty()) });
                }
                let mut rest: Box<dyn Read + Send> = match path {
                    Some(path) => Box::new(File::open(path)?),
                    None => Box::new(io::stdin()),
                };
                let mut head = Vec::new();
                rest.by_ref().take(EDGE_BYTES as u64).read_to_end(&mut head)?;
                Ok(Content::Serial { head: kept.get_or_init(|| head).clone(), rest })
            }
        }
    }
}

/// Starts to fetch the first few of the sources that are to be opened next, if they are remote.
/// A folder of small objects would otherwise be read at the pace of one round trip for each.
pub fn prefetch(upcoming: &[Source]) {
    let mut bytes = 0;
    for source in upcoming.iter().take(48) {
        let Location::Object(object) = &source.location else { return };
        bytes += object.size().min(PIECE_BYTES);
        if bytes > 6 * PIECE_BYTES {
            return;
        }
        object.prefetch();
    }
}

impl Content {
    /// For a pipe, the head alone: the rest is added as it is read.
    pub fn edges(&self) -> io::Result<Edges> {
        match self {
            Content::Random(blob) => Edges::of(&**blob),
            Content::Serial { head, .. } => Ok(Edges::begin(head.clone())),
        }
    }
}

/// The keys and values of the `key=value` folders among `folders`, which Hive and Spark percent-encode.
fn partition<'a>(folders: impl Iterator<Item = &'a str>) -> Vec<(String, Option<String>)> {
    let decode = |text| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
    folders
        .filter_map(|folder| folder.split_once('='))
        .map(|(key, value)| (decode(key), (value != "__HIVE_DEFAULT_PARTITION__").then(|| decode(value))))
        .collect()
}
