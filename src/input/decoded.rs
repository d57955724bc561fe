//! From the stored bytes of a source to what can be read as records.

use std::io::{Cursor, Read};
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};

use arrow::datatypes::SchemaRef;

use super::blob::{Blob, BlobReader};
use super::encoding::{self, Encoding};
use super::frames::Frames;
use super::head::Head;
use super::identity::{EDGE_BYTES, Edges};
use super::replay::{Replay, Watched, counted};
use super::sheet::workbook::Workbook;
use super::sheet::{self, Header};
use super::source::Raw;
use super::{ByteStream, Ours, Source, lock, parquet};

pub(super) enum Decoded {
    Text(DecodedText),
    Parquet(parquet::ParquetFile),
    Frames(Frames),
    /// A workbook of ours that is not to be read.
    Ours(Ours),
}

pub(super) struct DecodedText {
    /// As UTF-8, whatever it is stored as.
    pub stream: Replay,
    pub head: Arc<Head>,
    /// Set if the name or the format says that it is a sheet.
    pub header: Option<anyhow::Result<Arc<Header>>>,
    /// Set if the text is stored as it is, so that workers can read it side by side.
    pub plain: Option<Arc<dyn Blob>>,
    pub is_packed: bool,
    /// How many stored bytes have been read, and not yet shown as progress.
    pub progress: Arc<AtomicU64>,
}

impl Decoded {
    /// Its schema, if it is stored in columns.
    pub fn schema(&self) -> Option<SchemaRef> {
        match self {
            Decoded::Parquet(file) => Some(file.schema()),
            Decoded::Frames(frames) => Some(frames.schema()),
            Decoded::Text(_) | Decoded::Ours(_) => None,
        }
    }

    /// The outermost columns, if it is a table.
    pub fn column_names(&self) -> Vec<String> {
        match self {
            Decoded::Text(DecodedText { header: Some(Ok(header)), .. }) => header.names.clone(),
            _ => self.schema().iter().flat_map(|schema| schema.fields()).map(|field| field.name().clone()).collect(),
        }
    }

    /// Leaves the ends of the source in `edges`, even if it is then refused.
    pub fn of(source: &Source, edges: &Arc<Mutex<Edges>>) -> anyhow::Result<Decoded> {
        let after_head = |blob| Box::new(BlobReader { blob, offset: EDGE_BYTES as u64 });
        let (rest, blob): (ByteStream, _) = match source.stored()? {
            Raw::Frames(frames) => return Ok(Decoded::Frames(frames)),
            Raw::Blob(blob) => {
                *lock(edges) = Edges::of(&*blob)?;
                (after_head(Arc::clone(&blob)), Some(blob))
            }
            Raw::Pipe(pipe) => {
                let (mut head, mut rest, seen) = (Vec::new(), pipe.reader(), Arc::clone(edges));
                rest.by_ref().take(EDGE_BYTES as u64).read_to_end(&mut head)?;
                *lock(edges) = Edges::begin(head);
                (Box::new(Watched(rest, move |bytes: &[u8]| lock(&seen).extend(bytes))), None)
            }
        };
        let head = lock(edges).head.clone();
        let format = Encoding::of(&head)?;
        let rest = match (format, &blob) {
            (Encoding::Parquet, Some(blob)) => {
                return parquet::ParquetFile::open(Arc::clone(blob)).map(Decoded::Parquet);
            }
            (Encoding::Utf8, _) => rest,
            // It will be read to its end, so it may be fetched ahead.
            (_, Some(blob)) if source.portion.has_middle_of(0..blob.size()) => {
                after_head(Arc::clone(blob).stretch(0..u64::MAX))
            }
            _ => rest,
        };
        let (mut bytes, progress) = counted(Cursor::new(head.clone()).chain(rest));

        let (stream, header) = if format == Encoding::Workbook {
            let mut whole = Vec::new();
            bytes.read_to_end(&mut whole)?;
            let mut workbook = Workbook::open(&whole)?;
            if let Some(ours) = workbook.title().and_then(|title| Ours::of_workbook(&title)).filter(|_| !source.named) {
                return Ok(Decoded::Ours(ours));
            }
            let (text, header) = workbook.sheet(source.sheet.as_deref(), source.key.as_deref())?;
            (Replay::new(Cursor::new(text)), Some(Ok(header)))
        } else {
            (Replay::new(encoding::text(format, bytes)?), None)
        };
        let head = Head::of(&stream, (format == Encoding::Utf8).then_some(&head[..]));
        let is_sheet =
            (source.key.is_some() || sheet::is_named_so(&source.name)) && head.keys.is_empty() && !head.text.is_empty();
        let header = header.or_else(|| is_sheet.then(|| Header::find(&head.text, source.key.as_deref())));
        let (header, is_packed) = (header.map(|header| header.map(Arc::new)), format != Encoding::Utf8);
        let plain = blob.filter(|_| !is_packed);
        Ok(Decoded::Text(DecodedText { stream, head: head.into(), header, plain, is_packed, progress }))
    }
}
