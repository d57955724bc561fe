//! What a file is, by its first bytes.

use std::io::{BufReader, Read};

use anyhow::bail;

use super::ByteStream;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Encoding {
    Utf8,
    Utf16,
    Gzip,
    Zstd,
    Parquet,
    Workbook,
}

impl Encoding {
    /// Refuses what is plainly no log that tamis can read.
    pub fn of(head: &[u8]) -> anyhow::Result<Encoding> {
        Ok(match head {
            [b'P', b'A', b'R', b'1', ..] => Encoding::Parquet,
            [0x1f, 0x8b, ..] => Encoding::Gzip,
            // A frame, or the skippable frame with which pzstd begins.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Encoding::Zstd,
            [b'P', b'K', 3, 4, ..] => Encoding::Workbook,
            [0xd0, 0xcf, 0x11, 0xe0, ..] => {
                bail!("it is an old or an encrypted workbook; save it as XLSX, with no password")
            }
            [b'B', b'Z', b'h', b'1'..=b'9', ..] => {
                bail!("it is bzip2, which tamis does not read; pipe it through bzcat")
            }
            [0xfd, b'7', b'z', b'X', b'Z', ..] => bail!("it is xz, which tamis does not read; pipe it through xzcat"),
            _ if head.starts_with(b"ARROW1") => bail!("it is an Arrow or Feather file; save it as Parquet"),
            _ if head.get(257..262) == Some(b"ustar") && head[99] == 0 => bail!("it is a tar archive; unpack it first"),
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Encoding::Utf16,
            _ => Encoding::Utf8,
        })
    }
}

/// The UTF-8 text in `bytes`, which are of this `format`.
pub(super) fn text(format: Encoding, bytes: ByteStream) -> anyhow::Result<ByteStream> {
    let buffered = |bytes| BufReader::with_capacity(128 << 10, bytes);
    let mut inner: ByteStream = match format {
        Encoding::Utf8 => return Ok(bytes),
        Encoding::Utf16 => return Ok(Box::new(encoding_rs_io::DecodeReaderBytes::new(bytes))),
        Encoding::Parquet => {
            bail!("Parquet is read from its end, so it cannot be piped or compressed; name a plain file")
        }
        Encoding::Workbook => bail!("it is a compressed workbook; decompress it"),
        Encoding::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(buffered(bytes))),
        Encoding::Zstd => {
            let mut decoder = zstd::Decoder::with_buffer(buffered(bytes))?;
            // As far as `zstd --long` goes. The window is allocated only if a frame asks for it.
            decoder.window_log_max(31)?;
            Box::new(decoder)
        }
    };
    let mut head = Vec::new();
    inner.by_ref().take(512).read_to_end(&mut head).map_err(explain)?;
    match Encoding::of(&head)? {
        Encoding::Gzip | Encoding::Zstd => bail!("it is compressed twice; decompress it once"),
        format => text(format, Box::new(std::io::Cursor::new(head).chain(inner))),
    }
}

/// Words for an error met while reading text.
pub(super) fn explain(error: std::io::Error) -> anyhow::Error {
    use std::io::ErrorKind::{InvalidData, InvalidInput, UnexpectedEof};
    match error.kind() {
        UnexpectedEof => anyhow::anyhow!("its compressed data is cut short; copy it again, or wait for its writer"),
        InvalidData | InvalidInput => anyhow::anyhow!("its compressed data is damaged ({error}); copy it again"),
        _ => error.into(),
    }
}
