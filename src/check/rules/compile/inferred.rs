//! What the compiler knows of a value: its possible types, and what it holds.

use super::CompileError;
use crate::check::rules::table::{LookupColumn, LookupTable};
use crate::check::rules::types::{Types, ValueType};
use crate::check::schema::Candidates;
use crate::json;

#[derive(Clone)]
pub struct Inferred<'s> {
    pub types: Types,
    pub source: Provenance<'s>,
}

/// Where a value comes from, which tells what it holds.
#[derive(Clone)]
pub enum Provenance<'s> {
    Unknown,
    Schema(Candidates<'s>),
    /// A list or map that the expression made, and what is known of its elements or values.
    Made(Box<Inferred<'s>>),
    Table(&'s LookupTable),
    Row(&'s LookupTable),
    Column(&'s LookupColumn),
}

impl From<Types> for Inferred<'_> {
    fn from(types: Types) -> Self {
        Inferred { types, source: Provenance::Unknown }
    }
}

impl<'s> From<Candidates<'s>> for Inferred<'s> {
    fn from(schemas: Candidates<'s>) -> Self {
        use json::Type::{Array, Boolean, Null, Number, Object, String};
        let allowed = schemas.types();
        let kinds = [Null, Boolean, Number, String, Array, Object].into_iter().filter(|&kind| allowed.admits(kind));
        let mut types: Types = kinds.map(|kind| ValueType::from(kind).into()).collect();
        if types.meets(Types::TEXT) && schemas.has_format("date-time") {
            types = types.without(Types::TEXT) | Types::DATE_TIME;
        } else if types.meets(Types::TEXT) && schemas.is_decimal() {
            types = types | Types::DECIMAL;
        }
        Inferred { types, source: Provenance::Schema(schemas) }
    }
}

impl<'s> From<&'s LookupColumn> for Inferred<'s> {
    fn from(column: &'s LookupColumn) -> Self {
        Inferred { types: column.types, source: Provenance::Column(column) }
    }
}

impl<'s> Inferred<'s> {
    pub fn holding(types: Types, contents: Inferred<'s>) -> Self {
        Inferred { types, source: Provenance::Made(Box::new(contents)) }
    }

    /// What is known of a value that may be any of these.
    pub fn union(inferred: impl IntoIterator<Item = Self>) -> Self {
        let either = |a: Self, b: Self| {
            let source = match (a.source, b.source) {
                (Provenance::Schema(a), Provenance::Schema(b)) => Provenance::Schema([a, b].into_iter().collect()),
                (Provenance::Made(a), Provenance::Made(b)) => Provenance::Made(Box::new(Inferred::union([*a, *b]))),
                (source, _) if b.types == Types::NULL => source,
                (_, source) if a.types == Types::NULL => source,
                _ => Provenance::Unknown,
            };
            Inferred { types: a.types | b.types, source }
        };
        inferred.into_iter().reduce(either).unwrap_or(Types::JSON.into())
    }

    pub fn is_date(&self) -> bool {
        self.types.is(Types::DATE_TIME | Types::TIMESTAMP)
            || matches!(&self.source, Provenance::Schema(schemas) if schemas.has_format("date"))
    }

    /// The names of the fields, where they are all known.
    pub fn names(&self) -> Option<Vec<&'s str>> {
        match &self.source {
            Provenance::Schema(schemas) => schemas.names(),
            Provenance::Row(table) => Some(table.columns().iter().map(|column| column.name.as_str()).collect()),
            _ => None,
        }
    }

    /// Adds to `error` the field that `name` may be a slip for, or else those that there are.
    pub fn suggest(&self, error: CompileError, name: &str) -> CompileError {
        let names = self.names().unwrap_or_default();
        let listed = names[..names.len().min(12)].join(", ");
        error.hint(format!("it has {listed}{}", if names.len() > 12 { ", …" } else { "" })).suggest(name, names)
    }

    /// What is known of a field, unless there can be none of that name. `quoted` is for `x['name']`, which
    /// may also reach the additional properties that a schema allows in so many words.
    pub fn field(&self, name: &str, quoted: bool) -> Option<Self> {
        match &self.source {
            Provenance::Schema(schemas) => {
                let (own, additional) = (schemas.property(name), schemas.additional());
                if !own.is_empty() {
                    return Some(own.into());
                }
                let listed = schemas.names().is_none_or(|names| names.contains(&name));
                (listed || quoted && !additional.is_empty()).then(|| additional.into())
            }
            Provenance::Row(table) => table.column(name).map(|at| (&table.columns()[at]).into()),
            _ => Some(self.contents()),
        }
    }

    /// What is known of a list's elements or a map's values.
    pub fn contents(&self) -> Self {
        match &self.source {
            Provenance::Schema(schemas) => schemas.contents().into(),
            Provenance::Made(contents) => (**contents).clone(),
            Provenance::Table(table) => Inferred { types: Types::MAP, source: Provenance::Row(table) },
            Provenance::Row(table) => Inferred::union(table.columns().iter().map(Inferred::from)),
            Provenance::Unknown | Provenance::Column(_) => Types::JSON.into(),
        }
    }

    /// What is known of a map's keys.
    pub fn keys(&self) -> Self {
        match &self.source {
            Provenance::Table(table) => table.key_column().into(),
            Provenance::Schema(_) | Provenance::Row(_) => Types::TEXT.into(),
            _ => Types::JSON.into(),
        }
    }

    /// What is known of what a loop or `in` goes through: a list's elements or a map's keys.
    pub fn items(&self) -> Self {
        match (self.types.meets(Types::LIST), self.types.meets(Types::MAP)) {
            (true, false) => self.contents(),
            (false, _) => self.keys(),
            // A schema with `items` and no `type`.
            (true, true) => {
                let contents = self.contents();
                Inferred { types: contents.types | Types::TEXT, ..contents }
            }
        }
    }
}
