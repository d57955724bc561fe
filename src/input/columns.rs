//! Shows a row of Arrow columns as a record on the tape, so that each layout is written once.
//! Strings are not copied.

use std::fmt::Write;
use std::ops::Range;

use arrow::array::{Array, ArrayAccessor, AsArray, BooleanArray, Decimal128Array, RecordBatch, StringViewArray};
use arrow::buffer::NullBuffer;
use arrow::datatypes::{self as types, ArrowNativeType, ArrowPrimitiveType, DataType, Field, Fields, TimeUnit};
use arrow::util::display::{ArrayFormatter, FormatOptions};
use jiff::{SignedDuration, Timestamp};

use super::records::NOT_UTF8;
use super::{InputOptions, variant};
use crate::json::{self, Arena, Builder, Node, Shape};

/// A column that holds no other.
pub(super) struct Leaf<'s> {
    /// Of the struct fields that lead to it. Lists add no name, and the names stop at a map or a VARIANT.
    names: Vec<&'s str>,
    /// The position of the outermost column.
    pub column: usize,
    /// It holds bytes, and is no part of a VARIANT.
    is_binary: bool,
}

/// The leaves of a schema, in Parquet's order.
pub(super) fn leaves(fields: &Fields) -> Vec<Leaf<'_>> {
    #[derive(Clone, Copy, PartialEq)]
    enum Inside {
        Structs,
        Map,
        Variant,
    }
    fn collect<'s>(kind: &'s DataType, names: &[&'s str], inside: Inside, add: &mut dyn FnMut(&[&'s str], bool)) {
        match kind {
            DataType::Struct(fields) => fields.iter().for_each(|field| match inside {
                _ if variant::is_variant(fields) => collect(field.data_type(), names, Inside::Variant, add),
                Inside::Structs => collect(field.data_type(), &[names, &[field.name().as_str()]].concat(), inside, add),
                _ => collect(field.data_type(), names, inside, add),
            }),
            DataType::List(element)
            | DataType::LargeList(element)
            | DataType::FixedSizeList(element, _)
            | DataType::ListView(element)
            | DataType::LargeListView(element) => collect(element.data_type(), names, inside, add),
            DataType::Map(entries, _) => collect(entries.data_type(), names, Inside::Map, add),
            _ => add(names, is_binary(kind) && inside != Inside::Variant),
        }
    }
    let mut leaves = Vec::new();
    for (column, field) in fields.iter().enumerate() {
        let mut add = |names: &[_], is_binary| leaves.push(Leaf { names: names.to_vec(), column, is_binary });
        collect(field.data_type(), &[field.name().as_str()], Inside::Structs, &mut add);
    }
    leaves
}

pub(super) fn is_binary(kind: &DataType) -> bool {
    matches!(kind, DataType::Binary | DataType::LargeBinary | DataType::BinaryView)
}

/// The positions of the leaves that are to be decoded.
pub(super) fn needed(leaves: &[Leaf<'_>], options: InputOptions<'_>) -> Vec<usize> {
    let all: Vec<_> = leaves.iter().map(|leaf| leaf.names.clone()).collect();
    let is_needed = |&leaf: &usize| {
        options.lines
            || (options.needs)(&all[leaf], &all)
            || (options.other_columns)(&all[leaf]) && !leaves[leaf].is_binary
    };
    (0..all.len()).filter(is_needed).collect()
}

/// The positions of the outermost columns that have a leaf to be decoded.
pub(super) fn outermost(fields: &Fields, options: InputOptions<'_>) -> Vec<usize> {
    let leaves = leaves(fields);
    let mut columns: Vec<_> = needed(&leaves, options).into_iter().map(|leaf| leaves[leaf].column).collect();
    columns.dedup();
    columns
}

/// The columns of a batch, with their types looked up once.
pub(super) struct Columns<'b>(pub Vec<(&'b str, ArrowColumn<'b>)>, Shape);

/// Something of each row, whatever the width of the offsets that lead to it.
type ByRow<'b, T> = Box<dyn Fn(usize) -> T + 'b>;

fn by_row<'b, A: ArrayAccessor + 'b>(array: A) -> ByRow<'b, A::Item> {
    Box::new(move |row| array.value(row))
}

fn integers<T: ArrowPrimitiveType<Native: Into<i64>>>(array: &dyn Array) -> Values<'_> {
    let values = array.as_primitive::<T>().values();
    Values::Integer(Box::new(|row| values[row].into()))
}

fn ranges<O: ArrowNativeType>(offsets: &[O]) -> ByRow<'_, Range<usize>> {
    Box::new(|row| offsets[row].as_usize()..offsets[row + 1].as_usize())
}

fn views<'b, O: ArrowNativeType>(offsets: &'b [O], sizes: &'b [O]) -> ByRow<'b, Range<usize>> {
    Box::new(|row| offsets[row].as_usize()..offsets[row].as_usize() + sizes[row].as_usize())
}

pub(super) struct ArrowColumn<'b> {
    nulls: Option<&'b NullBuffer>,
    pub values: Values<'b>,
}

pub(super) enum Values<'b> {
    Null,
    Boolean(&'b BooleanArray),
    Integer(ByRow<'b, i64>),
    Float32(&'b [f32]),
    Float64(&'b [f64]),
    /// In days from the epoch.
    Date(&'b [i32]),
    Decimal(&'b Decimal128Array),
    Text(&'b StringViewArray),
    OtherText(ByRow<'b, &'b str>),
    /// Text that the file declares to be JSON, as DuckDB does for a field of mixed types.
    Json(ByRow<'b, &'b str>),
    Bytes(ByRow<'b, &'b [u8]>),
    /// The position of each row's value.
    Dictionary(Vec<usize>, Box<ArrowColumn<'b>>),
    /// Counted from the epoch in units of so many nanoseconds.
    Time(&'b [i64], i128),
    Uuid(&'b [u8]),
    Struct(Columns<'b>),
    Variant(Columns<'b>),
    List(ByRow<'b, Range<usize>>, Box<ArrowColumn<'b>>),
    Map {
        entries: ByRow<'b, Range<usize>>,
        keys: Box<ArrowColumn<'b>>,
        values: Box<ArrowColumn<'b>>,
    },
    /// The rarer types, as Arrow prints them. That code is built without optimisation.
    Number(ArrayFormatter<'b>),
    Other(ArrayFormatter<'b>),
}

impl<'b> Columns<'b> {
    pub fn new(batch: &'b RecordBatch) -> anyhow::Result<Self> {
        Columns::of(batch.schema_ref().fields(), batch.columns())
    }

    fn of(fields: &'b Fields, arrays: &'b [arrow::array::ArrayRef]) -> anyhow::Result<Self> {
        let columns =
            fields.iter().zip(arrays).map(|(field, array)| Ok((field.name().as_str(), ArrowColumn::of(field, array)?)));
        Ok(Columns(
            columns.collect::<anyhow::Result<_>>()?,
            Shape::of(fields.iter().map(|field| field.name().as_str())),
        ))
    }

    /// The column of this name, if it has a value in `row`.
    pub fn filled(&self, name: &str, row: usize) -> Option<&ArrowColumn<'b>> {
        self.0.iter().find(|(own, column)| *own == name && !column.is_null(row)).map(|(_, column)| column)
    }

    #[inline]
    pub fn record<'a>(&'a self, row: usize, arena: &'a Arena) -> Result<Node<'a>, &'static str> {
        let mut tape = Builder::new(arena);
        self.push(row, &mut tape, arena)?;
        Ok(tape.finish())
    }

    fn push<'a>(&'a self, row: usize, tape: &mut Builder<'a>, arena: &'a Arena) -> Result<(), &'static str> {
        let object = tape.begin();
        for (name, column) in &self.0 {
            tape.string(name);
            match column.values {
                // Most columns are text, and need no call.
                Values::Text(array) if !column.is_null(row) => tape.string(array.value(row)),
                _ => column.push(row, tape, arena)?,
            }
        }
        tape.end_shaped(object, self.1);
        Ok(())
    }
}

impl<'b> ArrowColumn<'b> {
    fn of(field: &Field, array: &'b dyn Array) -> anyhow::Result<Self> {
        let ArrowColumn { nulls, values } = ArrowColumn::new(array)?;
        let values = match (field.extension_type_name(), values) {
            (Some("arrow.json"), Values::Text(array)) => Values::Json(by_row(array)),
            (Some("arrow.json"), Values::OtherText(text)) => Values::Json(text),
            (_, values) => values,
        };
        Ok(ArrowColumn { nulls, values })
    }

    fn new(array: &'b dyn Array) -> anyhow::Result<Self> {
        const PLAIN: FormatOptions<'_> = FormatOptions::new();
        let boxed = |field: &Field, array: &'b dyn Array| ArrowColumn::of(field, array).map(Box::new);
        let values = match array.data_type() {
            DataType::Null => Values::Null,
            DataType::Boolean => Values::Boolean(array.as_boolean()),
            DataType::Int8 => integers::<types::Int8Type>(array),
            DataType::Int16 => integers::<types::Int16Type>(array),
            DataType::Int32 => integers::<types::Int32Type>(array),
            DataType::Int64 => integers::<types::Int64Type>(array),
            DataType::UInt32 => integers::<types::UInt32Type>(array),
            DataType::Float32 => Values::Float32(array.as_primitive::<types::Float32Type>().values()),
            DataType::Float64 => Values::Float64(array.as_primitive::<types::Float64Type>().values()),
            DataType::Date32 => Values::Date(array.as_primitive::<types::Date32Type>().values()),
            DataType::Decimal128(..) => Values::Decimal(array.as_primitive()),
            DataType::Utf8View => Values::Text(array.as_string_view()),
            DataType::Utf8 => Values::OtherText(by_row(array.as_string::<i32>())),
            DataType::LargeUtf8 => Values::OtherText(by_row(array.as_string::<i64>())),
            DataType::BinaryView => Values::Bytes(by_row(array.as_binary_view())),
            DataType::Binary => Values::Bytes(by_row(array.as_binary::<i32>())),
            DataType::LargeBinary => Values::Bytes(by_row(array.as_binary::<i64>())),
            DataType::Dictionary(..) => match array.as_any_dictionary() {
                dictionary if dictionary.values().is_empty() => Values::Null,
                dictionary => {
                    Values::Dictionary(dictionary.normalized_keys(), Box::new(ArrowColumn::new(dictionary.values())?))
                }
            },
            DataType::FixedSizeBinary(16) => Values::Uuid(array.as_fixed_size_binary().value_data()),
            DataType::Timestamp(unit, _) => match unit {
                TimeUnit::Second => {
                    Values::Time(array.as_primitive::<types::TimestampSecondType>().values(), 1_000_000_000)
                }
                TimeUnit::Millisecond => {
                    Values::Time(array.as_primitive::<types::TimestampMillisecondType>().values(), 1_000_000)
                }
                TimeUnit::Microsecond => {
                    Values::Time(array.as_primitive::<types::TimestampMicrosecondType>().values(), 1_000)
                }
                TimeUnit::Nanosecond => {
                    Values::Time(array.as_primitive::<types::TimestampNanosecondType>().values(), 1)
                }
            },
            DataType::Struct(fields) if variant::is_variant(fields) => {
                Values::Variant(Columns::of(fields, array.as_struct().columns())?)
            }
            DataType::Struct(fields) => Values::Struct(Columns::of(fields, array.as_struct().columns())?),
            DataType::List(element) => {
                let list = array.as_list::<i32>();
                Values::List(ranges(list.value_offsets()), boxed(element, list.values())?)
            }
            DataType::LargeList(element) => {
                let list = array.as_list::<i64>();
                Values::List(ranges(list.value_offsets()), boxed(element, list.values())?)
            }
            DataType::ListView(element) => {
                let list = array.as_list_view::<i32>();
                Values::List(views(list.value_offsets(), list.value_sizes()), boxed(element, list.values())?)
            }
            DataType::LargeListView(element) => {
                let list = array.as_list_view::<i64>();
                Values::List(views(list.value_offsets(), list.value_sizes()), boxed(element, list.values())?)
            }
            DataType::FixedSizeList(element, size) => {
                let size = size.as_usize();
                Values::List(
                    Box::new(move |row| row * size..(row + 1) * size),
                    boxed(element, array.as_fixed_size_list().values())?,
                )
            }
            DataType::Map(..) => {
                let map = array.as_map();
                let (key, value) = map.entries_fields();
                Values::Map {
                    entries: ranges(map.value_offsets()),
                    keys: boxed(key, map.keys())?,
                    values: boxed(value, map.values())?,
                }
            }
            kind if kind.is_numeric() => Values::Number(ArrayFormatter::try_new(array, &PLAIN)?),
            _ => Values::Other(ArrayFormatter::try_new(array, &PLAIN)?),
        };
        Ok(ArrowColumn { nulls: array.nulls(), values })
    }

    #[inline]
    pub fn is_null(&self, row: usize) -> bool {
        self.nulls.is_some_and(|nulls| nulls.is_null(row))
    }

    #[inline]
    pub fn push<'a>(&'a self, row: usize, tape: &mut Builder<'a>, arena: &'a Arena) -> Result<(), &'static str> {
        if self.is_null(row) {
            tape.null();
            return Ok(());
        }
        match &self.values {
            Values::Null => tape.null(),
            Values::Boolean(array) => tape.boolean(array.value(row)),
            Values::Integer(value) => tape.integer(value(row)),
            Values::Float32(values) => tape.number(as_logged(arena.alloc_str(ryu::Buffer::new().format(values[row])))),
            Values::Float64(values) => tape.number(as_logged(arena.alloc_str(ryu::Buffer::new().format(values[row])))),
            Values::Decimal(array) => tape.number(arena.alloc_str(&array.value_as_string(row))),
            Values::Date(days) => {
                match jiff::civil::date(1970, 1, 1).checked_add(SignedDuration::from_hours(24 * i64::from(days[row]))) {
                    Ok(date) => tape.string(print(date, arena)),
                    Err(_) => tape.null(),
                }
            }
            Values::Text(array) => tape.string(array.value(row)),
            Values::OtherText(text) => tape.string(text(row)),
            // Nothing checks the declaration, so an application may have stored any answer under it.
            Values::Json(text) => match json::parse_lenient(text(row), arena) {
                Ok(value) => tape.copy(value),
                Err(_) => tape.string(text(row)),
            },
            Values::Dictionary(positions, values) => values.push(positions[row], tape, arena)?,
            Values::Bytes(bytes) => tape.string(simdutf8::basic::from_utf8(bytes(row)).map_err(|_| NOT_UTF8)?),
            Values::Time(values, unit) => match Timestamp::from_nanosecond(i128::from(values[row]) * unit) {
                Ok(time) => tape.string(print(time, arena)),
                Err(_) => tape.null(),
            },
            Values::Uuid(bytes) => {
                let hex = bytes[16 * row..][..16].iter().fold(0, |id, &byte| id << 8 | u128::from(byte));
                let hex = print(format_args!("{hex:032x}"), arena);
                let (a, b, c, d, e) = (&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]);
                tape.string(print(format_args!("{a}-{b}-{c}-{d}-{e}"), arena));
            }
            Values::Struct(columns) => columns.push(row, tape, arena)?,
            Values::Variant(parts) => {
                tape.copy(variant::read(parts, row, arena).ok_or("the row has a damaged VARIANT")?)
            }
            Values::List(range, elements) => {
                let array = tape.begin();
                range(row).try_for_each(|element| elements.push(element, tape, arena))?;
                tape.end_array(array, range(row).len());
            }
            Values::Map { entries, keys, values } => {
                let object = tape.begin();
                for entry in entries(row) {
                    tape.string(keys.key(entry, arena)?);
                    values.push(entry, tape, arena)?;
                }
                tape.end_object(object);
            }
            Values::Number(formatter) => tape.number(as_logged(print(formatter.value(row), arena))),
            Values::Other(formatter) => tape.string(print(formatter.value(row), arena)),
        }
        Ok(())
    }

    /// A map's key may be of any type, and JSON's only a string.
    fn key<'a>(&'a self, row: usize, arena: &'a Arena) -> Result<&'a str, &'static str> {
        if let Values::Text(array) = self.values {
            return Ok(array.value(row));
        }
        let mut tape = Builder::new(arena);
        self.push(row, &mut tape, arena)?;
        let key = tape.finish();
        Ok(key.plain_str().unwrap_or_else(|| print(key, arena)))
    }
}

/// Infinities as JSON's loggers spell them.
fn as_logged(number: &str) -> &str {
    match number {
        "inf" => "Infinity",
        "-inf" => "-Infinity",
        number => number,
    }
}

fn print(value: impl std::fmt::Display, arena: &Arena) -> &str {
    let mut text = bumpalo::collections::String::with_capacity_in(32, arena);
    // Writing to memory cannot fail, and Arrow prints a value's own error in its place.
    let _ = write!(text, "{value}");
    text.into_bump_str()
}
