//! Parquet's VARIANT, shredded or not, as JSON text.
//!
//! It goes by way of text because, unlike a struct, it can tell a null from a key that is absent,
//! and only a value that was parsed is trusted to.

use std::fmt::{self, Write};

use arrow::datatypes::Fields;
use bumpalo::collections::String;
use parquet_variant::{Variant, VariantMetadata};

use super::columns::{ArrowColumn, Columns, Values, is_binary};
use crate::json::{self, Arena, Builder, Node, write_string};

pub(super) fn is_variant(fields: &Fields) -> bool {
    fields.len() > 1
        && fields.find("metadata").is_some_and(|(_, metadata)| is_binary(metadata.data_type()))
        && fields.iter().all(|field| matches!(field.name().as_str(), "metadata" | "value" | "typed_value"))
}

/// None if its bytes are damaged.
pub(super) fn read<'a>(parts: &'a Columns<'_>, row: usize, arena: &'a Arena) -> Option<Node<'a>> {
    let metadata = VariantMetadata::try_new(bytes(parts, "metadata", row)?).ok()?;
    let mut writer = VariantWriter { text: String::new_in(arena), metadata, arena };
    writer.shredded(parts, row).ok()?;
    json::parse_lenient(writer.text.into_bump_str(), arena).ok()
}

fn bytes<'b>(parts: &Columns<'b>, name: &str, row: usize) -> Option<&'b [u8]> {
    match &parts.filled(name, row)?.values {
        Values::Bytes(bytes) => Some(bytes(row)),
        _ => None,
    }
}

struct VariantWriter<'a> {
    text: String<'a>,
    metadata: VariantMetadata<'a>,
    arena: &'a Arena,
}

impl<'a> VariantWriter<'a> {
    /// A value that lies in a typed column, in bytes, or, if it is an object, partly in each.
    fn shredded(&mut self, parts: &'a Columns<'_>, row: usize) -> fmt::Result {
        let rest = bytes(parts, "value", row).map(|bytes| Variant::try_new_with_metadata(self.metadata.clone(), bytes));
        let rest = rest.transpose().map_err(|_| fmt::Error)?.unwrap_or(Variant::Null);
        let Some(typed) = parts.filled("typed_value", row) else { return self.value(&rest) };
        match &typed.values {
            Values::Struct(fields) => {
                self.text.push('{');
                for (name, field) in &fields.0 {
                    if let Some(parts) = Self::parts(field, row) {
                        self.key(name)?;
                        self.shredded(parts, row)?;
                    }
                }
                self.members(&rest)
            }
            Values::List(range, elements) => {
                self.text.push('[');
                for element in range(row) {
                    self.comma();
                    match Self::parts(elements, element) {
                        Some(parts) => self.shredded(parts, element)?,
                        None => self.text.push_str("null"),
                    }
                }
                self.text.write_char(']')
            }
            _ => {
                let mut tape = Builder::new(self.arena);
                typed.push(row, &mut tape, self.arena).map_err(|_| fmt::Error)?;
                json::write_compact(&mut self.text, tape.finish())
            }
        }
    }

    /// The columns of a field or an element, unless it is absent from this row.
    fn parts<'b>(column: &'a ArrowColumn<'b>, row: usize) -> Option<&'a Columns<'b>> {
        let Values::Struct(parts) = &column.values else { return None };
        let is_there = ["value", "typed_value"].iter().any(|name| parts.filled(name, row).is_some());
        (is_there && !column.is_null(row)).then_some(parts)
    }

    fn value(&mut self, value: &Variant<'_, '_>) -> fmt::Result {
        let text = &mut self.text;
        match value {
            Variant::Object(_) => {
                text.push('{');
                self.members(value)
            }
            Variant::List(list) => {
                text.push('[');
                for element in list.iter() {
                    self.comma();
                    self.value(&element)?;
                }
                self.text.write_char(']')
            }
            Variant::Null => text.write_str("null"),
            Variant::BooleanTrue => text.write_str("true"),
            Variant::BooleanFalse => text.write_str("false"),
            Variant::Int8(number) => write!(text, "{number}"),
            Variant::Int16(number) => write!(text, "{number}"),
            Variant::Int32(number) => write!(text, "{number}"),
            Variant::Int64(number) => write!(text, "{number}"),
            Variant::Decimal4(number) => write!(text, "{number}"),
            Variant::Decimal8(number) => write!(text, "{number}"),
            Variant::Decimal16(number) => write!(text, "{number}"),
            Variant::Float(number) => text.write_str(&format!("{number:?}").replace("inf", "Infinity")),
            Variant::Double(number) => text.write_str(&format!("{number:?}").replace("inf", "Infinity")),
            Variant::String(string) => write_string(text, string),
            Variant::ShortString(string) => write_string(text, string.as_str()),
            Variant::Binary(bytes) => write_string(text, &std::string::String::from_utf8_lossy(bytes)),
            Variant::Date(date) => write!(text, "\"{date}\""),
            Variant::Time(time) => write!(text, "\"{time}\""),
            Variant::Uuid(id) => write!(text, "\"{id}\""),
            Variant::TimestampMicros(time) | Variant::TimestampNanos(time) => write!(text, "\"{time:?}\""),
            Variant::TimestampNtzMicros(time) | Variant::TimestampNtzNanos(time) => write!(text, "\"{time:?}\""),
        }
    }

    /// Those of `value`, if it is an object, and then the closing brace.
    fn members(&mut self, value: &Variant<'_, '_>) -> fmt::Result {
        for (name, member) in value.as_object().into_iter().flat_map(|object| object.iter()) {
            self.key(name)?;
            self.value(&member)?;
        }
        self.text.write_char('}')
    }

    fn key(&mut self, name: &str) -> fmt::Result {
        self.comma();
        write_string(&mut self.text, name)?;
        self.text.write_char(':')
    }

    fn comma(&mut self) {
        if !self.text.ends_with(['{', '[']) {
            self.text.push(',');
        }
    }
}
