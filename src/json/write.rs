//! Writes a tape back as text.

use std::fmt::{self, Write};

use super::{Node, Type, marks};

/// Writes `node` with no white space. Keys keep their order, numbers their spelling.
pub fn write_compact(out: &mut impl Write, node: Node<'_>) -> fmt::Result {
    match node.kind() {
        Type::Null | Type::Boolean | Type::Number => out.write_str(node.source()),
        Type::String => write_string(out, &node.as_str().unwrap_or_default()),
        Type::Array => {
            out.write_char('[')?;
            for (index, element) in node.elements().enumerate() {
                if index > 0 {
                    out.write_char(',')?;
                }
                write_compact(out, element)?;
            }
            out.write_char(']')
        }
        Type::Object => {
            out.write_char('{')?;
            for (index, (key, value)) in node.members().enumerate() {
                if index > 0 {
                    out.write_char(',')?;
                }
                write_string(out, key)?;
                out.write_char(':')?;
                write_compact(out, value)?;
            }
            out.write_char('}')
        }
    }
}

/// Writes `value` in quotes, with only the escapes that JSON requires.
pub fn write_string(out: &mut impl Write, value: &str) -> fmt::Result {
    out.write_char('"')?;
    if value.len() < 64 && !value.bytes().fold(false, |any, byte| any | matches!(byte, b'"' | b'\\' | ..0x20)) {
        out.write_str(value)?;
    } else {
        let (mut rest, mut escaped) = (value, [0; 6 * PIECE + 64]);
        while !rest.is_empty() {
            let piece;
            (piece, rest) = rest.split_at(rest.floor_char_boundary(PIECE));
            let length = escape(piece.as_bytes(), &mut escaped);
            out.write_str(simdutf8::basic::from_utf8(&escaped[..length]).map_err(|_| fmt::Error)?)?;
        }
    }
    out.write_char('"')
}

/// How much of a string is escaped at a time.
const PIECE: usize = 256;

/// An answer has a quote every few bytes, so what lies between two is moved as one block of fixed size.
fn escape(piece: &[u8], out: &mut [u8; 6 * PIECE + 64]) -> usize {
    let mut padded = [b' '; PIECE + 64];
    padded[..piece.len()].copy_from_slice(piece);
    let mut written = 0;
    for start in (0..piece.len()).step_by(32) {
        let window: &[u8; 64] = padded[start..].first_chunk().expect("the piece is padded");
        let (mut special, mut read) = (marks::needing_escape(&window.as_chunks().0[0]), 0);
        while special != 0 {
            let at = special.trailing_zeros() as usize;
            out[written..written + 32].copy_from_slice(&window[read..read + 32]);
            written += at - read;
            let letter = match window[at] {
                byte @ (b'"' | b'\\') => byte,
                b'\n' => b'n',
                b'\r' => b'r',
                b'\t' => b't',
                _ => b'u',
            };
            out[written..written + 2].copy_from_slice(&[b'\\', letter]);
            written += 2;
            if letter == b'u' {
                out[written..written + 4].copy_from_slice(format!("{:04x}", window[at]).as_bytes());
                written += 4;
            }
            (special, read) = (special & (special - 1), at + 1);
        }
        out[written..written + 32].copy_from_slice(&window[read..read + 32]);
        written += (piece.len() - start).min(32) - read;
    }
    written
}
