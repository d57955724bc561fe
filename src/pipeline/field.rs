//! What a name given to `--by`, `--pair` and their like stands for.

use anyhow::Context;
use jiff::Timestamp;

use crate::input::Place;
use crate::json::{Arena, Type};
use crate::path::FieldPath;
use crate::record::{Answer, Call};

/// The names that need no field of the record.
pub(super) const BUILT_IN: [&str; 6] = ["model", "tool", "finish", "file", "hour", "day"];

#[derive(Clone)]
pub(super) struct Field {
    pub path: FieldPath,
    built_in: Option<BuiltIn>,
}

#[derive(Clone, Copy)]
enum BuiltIn {
    Id,
    Model,
    Tool,
    Finish,
    File,
    Hour,
    Day,
}

impl Field {
    pub fn new(name: &str) -> anyhow::Result<Self> {
        let built_in = match name {
            "id" => Some(BuiltIn::Id),
            "model" => Some(BuiltIn::Model),
            "tool" => Some(BuiltIn::Tool),
            "finish" => Some(BuiltIn::Finish),
            "file" => Some(BuiltIn::File),
            "hour" => Some(BuiltIn::Hour),
            "day" => Some(BuiltIn::Day),
            _ => None,
        };
        Ok(Field { path: name.parse().with_context(|| format!("`{name}` is not a field"))?, built_in })
    }

    /// Whether the answers of one call may differ in it.
    pub fn varies_by_answer(&self) -> bool {
        matches!(self.built_in, Some(BuiltIn::Tool | BuiltIn::Finish))
    }

    #[inline]
    pub fn value<'a>(
        &self,
        place: Place<'a>,
        call: &Call<'a>,
        answer: Option<&Answer<'a>>,
        arena: &'a Arena,
    ) -> Option<&'a str> {
        match self.built_in {
            None => self.own(call, arena),
            Some(built_in) => self.built_in(built_in, place, call, answer, arena),
        }
    }

    /// What the record itself has at the path.
    #[inline]
    fn own<'a>(&self, call: &Call<'a>, arena: &'a Arena) -> Option<&'a str> {
        let value = self.path.find(call.record, arena)?;
        value.plain_str().or_else(|| {
            match value.kind() {
                Type::String => value.str_in(arena),
                Type::Null => None,
                // A column of integers with a gap in it leaves pandas as floats.
                Type::Number => Some(value.source().strip_suffix(".0").unwrap_or(value.source())),
                Type::Boolean => Some(value.source()),
                Type::Array | Type::Object => Some(bumpalo::format!(in arena, "{}", value).into_bump_str()),
            }
        })
    }

    fn built_in<'a>(
        &self,
        built_in: BuiltIn,
        place: Place<'a>,
        call: &Call<'a>,
        answer: Option<&Answer<'a>>,
        arena: &'a Arena,
    ) -> Option<&'a str> {
        let own = || self.own(call, arena);
        match built_in {
            BuiltIn::Model => call.model.or_else(own),
            BuiltIn::Tool => answer.and_then(|answer| answer.tool).or_else(own),
            BuiltIn::Finish => answer.and_then(|answer| answer.finish).map(|finish| finish.name()).or_else(own),
            BuiltIn::File => Some(place.file),
            BuiltIn::Id => own().or(call.id),
            BuiltIn::Hour => own().or_else(|| call.time.map(|time| hour(time, arena))),
            BuiltIn::Day => own().or_else(|| call.time.map(|time| &hour(time, arena)[.."2026-10-21".len()])),
        }
    }
}

/// Such as `2026-10-21T09:00Z`. Written digit by digit, for it is done once a record.
fn hour(time: Timestamp, arena: &Arena) -> &str {
    let time = jiff::tz::Offset::UTC.to_datetime(time);
    let mut text = *b"0000-00-00T00:00Z";
    let year = time.year().unsigned_abs();
    for (at, value) in
        [(0, year / 100), (2, year % 100), (5, time.month() as u16), (8, time.day() as u16), (11, time.hour() as u16)]
    {
        (text[at], text[at + 1]) = (b'0' + (value / 10) as u8, b'0' + (value % 10) as u8);
    }
    arena.alloc_str(str::from_utf8(&text).unwrap_or_default())
}
