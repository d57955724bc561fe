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
    out.write_char('"')?;
    let mut written = 0;
    for (at, byte) in value.bytes().enumerate().filter(|&(_, byte)| matches!(byte, b'"' | b'\\' | ..0x20)) {
        out.write_str(&value[written..at])?;
        written = at + 1;
        match byte {
            b'"' => out.write_str("\\\""),
            b'\\' => out.write_str("\\\\"),
            b'\n' => out.write_str("\\n"),
            b'\r' => out.write_str("\\r"),
            b'\t' => out.write_str("\\t"),
            _ => write!(out, "\\u{byte:04x}"),
        }?;
    }
    out.write_str(&value[written..])?;
    out.write_char('"')
}
