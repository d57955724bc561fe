//! Writes a tape back as text.

use std::fmt::{self, Write};

use super::{Node, Type};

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
    if is_short_and_plain(value) {
        return ["\"", value, "\""].into_iter().try_for_each(|part| out.write_str(part));
    }
    let mut quoted = Vec::new();
    push_string(&mut quoted, value);
    out.write_str(simdutf8::basic::from_utf8(&quoted).map_err(|_| fmt::Error)?)
}

/// [`write_string`] for bytes, which need no second check that they are text.
#[inline]
pub fn push_string(out: &mut Vec<u8>, value: &str) {
    out.push(b'"');
    if is_short_and_plain(value) {
        out.extend_from_slice(value.as_bytes());
    } else {
        value.as_bytes().chunks(1024).for_each(|piece| push_escaped(out, piece));
    }
    out.push(b'"');
}

#[inline]
fn is_short_and_plain(value: &str) -> bool {
    value.len() < 64 && !value.bytes().fold(false, |any, byte| any | matches!(byte, b'"' | b'\\' | ..0x20))
}

fn push_escaped(out: &mut Vec<u8>, mut piece: &[u8]) {
    #[cfg(target_arch = "x86_64")]
    if let Some(vectors) = super::unchecked::Vectors::detect() {
        let start = out.len();
        out.resize(start + 2 * piece.len(), 0);
        let (read, written) = vectors.escape(piece, &mut out[start..]);
        out.truncate(start + written);
        piece = &piece[read..];
    }
    push_escaped_portable(out, piece);
}

/// An answer has a quote every few bytes, so each byte is looked up, with no branch on what it is.
pub(super) fn push_escaped_portable(out: &mut Vec<u8>, piece: &[u8]) {
    /// How each byte is written, and in the last place the length of that.
    const SPELLINGS: [[u8; 8]; 256] = {
        let (mut table, mut byte) = ([[0; 8]; 256], 0);
        while byte < 256 {
            table[byte] = match if byte < 128 { ESCAPES[byte] } else { 0 } {
                0 => [byte as u8, 0, 0, 0, 0, 0, 0, 1],
                b'u' => [b'\\', b'u', b'0', b'0', b'0' + byte as u8 / 16, b"0123456789abcdef"[byte % 16], 0, 6],
                letter => [b'\\', letter, 0, 0, 0, 0, 0, 2],
            };
            byte += 1;
        }
        table
    };
    let mut written = out.len();
    out.resize(written + 6 * piece.len() + 8, 0);
    for &byte in piece {
        let spelling = &SPELLINGS[usize::from(byte)];
        out[written..written + 8].copy_from_slice(spelling);
        written += usize::from(spelling[7]);
    }
    out.truncate(written);
}

/// For each ASCII character that needs a backslash, the letter after it.
pub(super) const ESCAPES: [u8; 128] = {
    let mut table = [0; 128];
    table.split_at_mut(32).0.copy_from_slice(b"uuuuuuuuutnuuruuuuuuuuuuuuuuuuuu");
    (table[b'"' as usize], table[b'\\' as usize]) = (b'"', b'\\');
    table
};
