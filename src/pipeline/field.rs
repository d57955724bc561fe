//! Looks up, in each call, what the names given to `--by`, `--pair` and their like stand for.

use anyhow::Context;
use jiff::Timestamp;

use crate::check::Layer;
use crate::contract::{Contract, Route};
use crate::input::Place;
use crate::json::{Arena, Builder, Node, Type};
use crate::path::FieldPath;
use crate::record::{Answer, Attempt, Call};
use crate::tally::{Observation, RouteId, Tracking};

/// The names that need no field of the record.
pub(super) const BUILT_IN: [&str; 7] = ["route", "model", "tool", "finish", "file", "hour", "day"];

/// The fields of a [`Tracking`], ready to be looked up.
pub(super) struct Fields {
    by: Vec<Field>,
    pair: Option<Field>,
    stratum: Option<Field>,
    request: Option<Field>,
    attempt: Option<Field>,
    sums: Vec<Field>,
    keep: Vec<Field>,
    follows_retries: bool,
    /// Whether there is any field but those of `by`.
    has_others: bool,
    /// For each route, whether it has no schema and no rule.
    syntax_only: Vec<bool>,
}

/// A call, and the route that takes it.
#[derive(Clone, Copy)]
pub(super) struct Routed<'a> {
    pub place: Place<'a>,
    /// As the scan gave it.
    pub logged: &'a Call<'a>,
    /// Less any answer that the route does not judge.
    pub call: &'a Call<'a>,
    pub route: Option<&'a Route>,
}

impl Fields {
    pub fn new(tracking: &Tracking, contract: &Contract) -> anyhow::Result<Self> {
        let field = |name: &String| Field::new(name, contract.is_routed());
        let optional = |name: &Option<String>| name.as_ref().map(field).transpose();
        let each = |names: &[String]| names.iter().map(field).collect::<anyhow::Result<_>>();
        let mut fields = Fields {
            has_others: false,
            by: each(&tracking.by)?,
            pair: optional(&tracking.pair)?,
            stratum: optional(&tracking.stratify)?,
            request: optional(&tracking.request_id)?,
            attempt: optional(&tracking.attempt)?,
            sums: each(&tracking.sums)?,
            keep: each(&tracking.keep)?,
            follows_retries: tracking.follows_retries,
            syntax_only: contract.routes().iter().map(|route| route.layers() == [Layer::Syntax]).collect(),
        };
        fields.has_others = fields.iter().count() > fields.by.len();
        Ok(fields)
    }

    fn iter(&self) -> impl Iterator<Item = &Field> {
        self.by
            .iter()
            .chain(&self.sums)
            .chain(&self.keep)
            .chain([&self.pair, &self.stratum, &self.request, &self.attempt].into_iter().flatten())
    }

    /// Whether a lookup can touch the Parquet column with these names.
    pub fn needs(&self, column: &[&str]) -> bool {
        self.iter().any(|field| field.path.needs(column))
    }

    /// Whether the answers of one call may differ in what is observed.
    pub fn vary_by_answer(&self) -> bool {
        self.iter().any(Field::varies_by_answer)
    }

    /// Refuses a field that outputs show, if this call's value for it may be what the model wrote. Rows are written
    /// as they come, so this cannot wait until the logs are counted.
    #[inline(never)]
    pub fn check_unquoted<'a>(&self, call: &Call<'a>, arena: &'a Arena) -> anyhow::Result<()> {
        let quotes = |value: Node<'a>| {
            let value = value.decoded(arena);
            value.elements().chain([value]).any(|it| it.is_object() || call.is_repeated_in(it, arena))
        };
        let shown = self.by.iter().chain(&self.pair).chain(&self.stratum).filter(|field| field.built_in.is_none());
        let mut paths = shown.chain(&self.keep).map(|field| &field.path);
        paths
            .find(|path| path.find(call.record, arena).is_some_and(quotes))
            .map_or(Ok(()), |path| refuse_quoting(path.as_str()))
    }

    /// A call with no field looked up yet.
    #[inline(always)]
    pub fn begin<'a>(&self, routed: &Routed<'a>) -> Observation<'a> {
        let Routed { place, call, route, .. } = *routed;
        let named = route.and_then(|route| Some((route.name()?, route.index() as RouteId)));
        Observation {
            place,
            call,
            route: named.map(|route| route.0),
            route_id: named.map(|route| route.1),
            group: &[],
            pair: None,
            stratum: None,
            request: None,
            attempt: None,
            amounts: &[],
            kept: &[],
            syntax_only: route.is_some_and(|route| self.syntax_only[route.index()]),
        }
    }

    #[inline(always)]
    pub fn observe<'a>(
        &self,
        seen: &mut Observation<'a>,
        routed: &Routed<'a>,
        answer: Option<&Answer<'a>>,
        arena: &'a Arena,
    ) {
        seen.group = each(&self.by, |field| field.value(routed, answer, arena), arena);
        if self.has_others {
            self.observe_others(seen, routed, answer, arena);
        }
    }

    #[inline(never)]
    fn observe_others<'a>(
        &self,
        seen: &mut Observation<'a>,
        routed: &Routed<'a>,
        answer: Option<&Answer<'a>>,
        arena: &'a Arena,
    ) {
        let value = |field: &Option<Field>| field.as_ref()?.value(routed, answer, arena);
        let number = |attempt: Attempt<'_>| &*arena.alloc_str(itoa::Buffer::new().format(attempt.number));
        (seen.pair, seen.stratum) = (value(&self.pair), value(&self.stratum));
        if self.follows_retries {
            let attempt = Attempt::of(routed.logged, routed.place, arena);
            (seen.request, seen.attempt) = (Some(attempt.request), Some(number(attempt)));
        } else if self.request.is_some() {
            // A retry's result has the fields of the record that it retries, but is a later attempt.
            let later = routed.call.retry.map(|retry| number(retry.attempt));
            (seen.request, seen.attempt) = (value(&self.request), later.or_else(|| value(&self.attempt)));
        }
        // What a retry cost is in its own record, and not in the one that it retries.
        seen.amounts = each(&self.sums, |field| field.text_in(routed.call.own_record(), arena), arena);
        seen.kept = each(&self.keep, |field| field.node(routed, answer, arena), arena);
    }
}

pub fn refuse_quoting(field: &str) -> anyhow::Result<()> {
    anyhow::bail!(
        "`{field}` may hold what the model wrote, which --no-text keeps out of every output: \
         choose another field, or drop --no-text"
    )
}

#[inline(always)]
fn each<'a, T>(fields: &[Field], value: impl Fn(&Field) -> T, arena: &'a Arena) -> &'a [T] {
    if fields.is_empty() { &[] } else { arena.alloc_slice_fill_iter(fields.iter().map(value)) }
}

struct Field {
    path: FieldPath,
    built_in: Option<BuiltIn>,
}

#[derive(Clone, Copy)]
enum BuiltIn {
    Id,
    Route,
    Model,
    Tool,
    Finish,
    File,
    Hour,
    Day,
}

impl Field {
    fn new(name: &str, is_routed: bool) -> anyhow::Result<Self> {
        let built_in = match name {
            "id" => Some(BuiltIn::Id),
            "route" if is_routed => Some(BuiltIn::Route),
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
    fn varies_by_answer(&self) -> bool {
        matches!(self.built_in, Some(BuiltIn::Tool | BuiltIn::Finish))
    }

    #[inline]
    fn value<'a>(&self, routed: &Routed<'a>, answer: Option<&Answer<'a>>, arena: &'a Arena) -> Option<&'a str> {
        match self.built_in {
            None => self.text_in(routed.call.record, arena),
            Some(built_in) => self.built_in(built_in, routed, answer, arena),
        }
    }

    /// The value with its type, for a row.
    fn node<'a>(&self, routed: &Routed<'a>, answer: Option<&Answer<'a>>, arena: &'a Arena) -> Option<Node<'a>> {
        self.path.find(routed.call.record, arena).filter(|value| !value.is_null()).or_else(|| {
            let mut tape = Builder::new(arena);
            tape.string(self.built_in(self.built_in?, routed, answer, arena)?);
            Some(tape.finish())
        })
    }

    /// What a record itself has at the path.
    #[inline]
    fn text_in<'a>(&self, record: Node<'a>, arena: &'a Arena) -> Option<&'a str> {
        let value = self.path.find(record, arena)?;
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
        &Routed { place, call, route, .. }: &Routed<'a>,
        answer: Option<&Answer<'a>>,
        arena: &'a Arena,
    ) -> Option<&'a str> {
        let own = || self.text_in(call.record, arena);
        match built_in {
            BuiltIn::Route => route?.name(),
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
