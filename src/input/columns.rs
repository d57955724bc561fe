//! Shows a row of Arrow columns as a record on the tape, so that each layout is written once.
//! Strings are not copied.

use std::fmt::Write;

use arrow::array::{Array, AsArray, BinaryViewArray, BooleanArray, RecordBatch, StringViewArray};
use arrow::buffer::NullBuffer;
use arrow::datatypes::{self as types, DataType, Fields, TimeUnit};
use arrow::util::display::{ArrayFormatter, FormatOptions};
use jiff::Timestamp;

use super::records::NOT_UTF8;
use crate::json::{Arena, Builder, Node};

/// The columns of a batch, with their types looked up once.
pub(super) struct Table<'b>(Vec<(&'b str, Column<'b>)>);

struct Column<'b> {
    nulls: Option<&'b NullBuffer>,
    values: Values<'b>,
}

enum Values<'b> {
    Null,
    Boolean(&'b BooleanArray),
    Int32(&'b [i32]),
    Int64(&'b [i64]),
    Text(&'b StringViewArray),
    Bytes(&'b BinaryViewArray),
    /// Counted from the epoch in units of so many nanoseconds.
    Time(&'b [i64], i128),
    Uuid(&'b [u8]),
    Struct(Table<'b>),
    List(&'b [i32], Box<Column<'b>>),
    Map {
        offsets: &'b [i32],
        keys: Box<Column<'b>>,
        values: Box<Column<'b>>,
    },
    /// The rarer types, as Arrow prints them.
    Number(ArrayFormatter<'b>),
    Other(ArrayFormatter<'b>),
}

/// Why a row is unreadable.
type Reason = &'static str;

impl<'b> Table<'b> {
    pub fn new(batch: &'b RecordBatch) -> anyhow::Result<Self> {
        Table::of(batch.schema_ref().fields(), batch.columns())
    }

    fn of(fields: &'b Fields, arrays: &'b [arrow::array::ArrayRef]) -> anyhow::Result<Self> {
        let columns = fields.iter().zip(arrays).map(|(field, array)| Ok((field.name().as_str(), Column::new(array)?)));
        columns.collect::<anyhow::Result<_>>().map(Table)
    }

    #[inline]
    pub fn record<'a>(&'a self, row: usize, arena: &'a Arena) -> Result<Node<'a>, Reason> {
        let mut tape = Builder::new(arena);
        self.push(row, &mut tape, arena)?;
        Ok(tape.finish())
    }

    fn push<'a>(&'a self, row: usize, tape: &mut Builder<'a>, arena: &'a Arena) -> Result<(), Reason> {
        let object = tape.begin();
        for (name, column) in &self.0 {
            tape.string(name);
            column.push(row, tape, arena)?;
        }
        tape.end_object(object);
        Ok(())
    }
}

impl<'b> Column<'b> {
    fn new(array: &'b dyn Array) -> anyhow::Result<Self> {
        const PLAIN: FormatOptions<'_> = FormatOptions::new();
        let boxed = |array: &'b dyn Array| Column::new(array).map(Box::new);
        let values = match array.data_type() {
            DataType::Null => Values::Null,
            DataType::Boolean => Values::Boolean(array.as_boolean()),
            DataType::Int32 => Values::Int32(array.as_primitive::<types::Int32Type>().values()),
            DataType::Int64 => Values::Int64(array.as_primitive::<types::Int64Type>().values()),
            DataType::Utf8View => Values::Text(array.as_string_view()),
            DataType::BinaryView => Values::Bytes(array.as_binary_view()),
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
            DataType::Struct(fields) => Values::Struct(Table::of(fields, array.as_struct().columns())?),
            DataType::List(_) => {
                Values::List(array.as_list::<i32>().value_offsets(), boxed(array.as_list::<i32>().values())?)
            }
            DataType::Map(..) => {
                let map = array.as_map();
                Values::Map { offsets: map.value_offsets(), keys: boxed(map.keys())?, values: boxed(map.values())? }
            }
            kind if kind.is_numeric() => Values::Number(ArrayFormatter::try_new(array, &PLAIN)?),
            _ => Values::Other(ArrayFormatter::try_new(array, &PLAIN)?),
        };
        Ok(Column { nulls: array.nulls(), values })
    }

    #[inline]
    fn push<'a>(&'a self, row: usize, tape: &mut Builder<'a>, arena: &'a Arena) -> Result<(), Reason> {
        if self.nulls.is_some_and(|nulls| nulls.is_null(row)) {
            tape.null();
            return Ok(());
        }
        let within = |offsets: &[i32]| offsets[row] as usize..offsets[row + 1] as usize;
        match &self.values {
            Values::Null => tape.null(),
            Values::Boolean(array) => tape.boolean(array.value(row)),
            Values::Int32(values) => tape.integer(values[row].into()),
            Values::Int64(values) => tape.integer(values[row]),
            Values::Text(array) => tape.string(array.value(row)),
            Values::Bytes(array) => tape.string(simdutf8::basic::from_utf8(array.value(row)).map_err(|_| NOT_UTF8)?),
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
            Values::Struct(table) => table.push(row, tape, arena)?,
            Values::List(offsets, elements) => {
                let array = tape.begin();
                within(offsets).try_for_each(|element| elements.push(element, tape, arena))?;
                tape.end_array(array, within(offsets).len());
            }
            Values::Map { offsets, keys, values } => {
                let object = tape.begin();
                for entry in within(offsets) {
                    tape.string(keys.key(entry, arena)?);
                    values.push(entry, tape, arena)?;
                }
                tape.end_object(object);
            }
            Values::Number(formatter) => tape.number(match print(formatter.value(row), arena) {
                "inf" => "Infinity",
                "-inf" => "-Infinity",
                number => number,
            }),
            Values::Other(formatter) => tape.string(print(formatter.value(row), arena)),
        }
        Ok(())
    }

    /// A map's key may be of any type, and JSON's only a string.
    fn key<'a>(&'a self, row: usize, arena: &'a Arena) -> Result<&'a str, Reason> {
        if let Values::Text(array) = self.values {
            return Ok(array.value(row));
        }
        let mut tape = Builder::new(arena);
        self.push(row, &mut tape, arena)?;
        let key = tape.finish();
        Ok(key.plain_str().unwrap_or_else(|| print(key, arena)))
    }
}

fn print(value: impl std::fmt::Display, arena: &Arena) -> &str {
    let mut text = bumpalo::collections::String::with_capacity_in(32, arena);
    // Writing to memory cannot fail, and Arrow prints a value's own error in its place.
    let _ = write!(text, "{value}");
    text.into_bump_str()
}
