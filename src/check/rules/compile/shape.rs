//! What the compiler knows of a value: its possible types, and what it holds.

use super::schema::Places;
use crate::check::rules::sorts::Sorts;
use crate::check::rules::table::{Column, Table};

#[derive(Clone)]
pub struct Shape<'s> {
    pub sorts: Sorts,
    pub origin: Origin<'s>,
}

#[derive(Clone)]
pub enum Origin<'s> {
    Unknown,
    Schema(Places<'s>),
    /// A list or map that the expression made, and the shape of its elements or values.
    Made(Box<Shape<'s>>),
    Table(&'s Table),
    Row(&'s Table),
    Column(&'s Column),
}

impl From<Sorts> for Shape<'_> {
    fn from(sorts: Sorts) -> Self {
        Shape { sorts, origin: Origin::Unknown }
    }
}

impl<'s> From<Places<'s>> for Shape<'s> {
    fn from(places: Places<'s>) -> Self {
        Shape { sorts: places.sorts(), origin: Origin::Schema(places) }
    }
}

impl<'s> From<&'s Column> for Shape<'s> {
    fn from(column: &'s Column) -> Self {
        Shape { sorts: column.sorts, origin: Origin::Column(column) }
    }
}

impl<'s> Shape<'s> {
    pub fn holding(sorts: Sorts, contents: Shape<'s>) -> Self {
        Shape { sorts, origin: Origin::Made(Box::new(contents)) }
    }

    /// The shape of a value that may be any of these.
    pub fn union(shapes: impl IntoIterator<Item = Self>) -> Self {
        let either = |a: Self, b: Self| {
            let origin = match (a.origin, b.origin) {
                (Origin::Schema(a), Origin::Schema(b)) => Origin::Schema(Places([a.0, b.0].concat())),
                (Origin::Made(a), Origin::Made(b)) => Origin::Made(Box::new(Shape::union([*a, *b]))),
                (origin, _) if b.sorts == Sorts::NULL => origin,
                (_, origin) if a.sorts == Sorts::NULL => origin,
                _ => Origin::Unknown,
            };
            Shape { sorts: a.sorts | b.sorts, origin }
        };
        shapes.into_iter().reduce(either).unwrap_or(Sorts::JSON.into())
    }

    pub fn is_date(&self) -> bool {
        self.sorts.is(Sorts::DATE_TIME | Sorts::TIMESTAMP)
            || matches!(&self.origin, Origin::Schema(places) if places.has_format("date"))
    }

    /// The names of the fields, where they are all known.
    pub fn names(&self) -> Option<Vec<&'s str>> {
        match &self.origin {
            Origin::Schema(places) => places.names(),
            Origin::Row(table) => Some(table.columns().iter().map(|column| column.name.as_str()).collect()),
            _ => None,
        }
    }

    /// The shape of a field, unless there can be none of that name. `quoted` is for `x['name']`, which
    /// may also reach the additional properties that a schema allows in so many words.
    pub fn field(&self, name: &str, quoted: bool) -> Option<Self> {
        match &self.origin {
            Origin::Schema(places) => {
                let (own, additional) = (places.property(name), places.additional());
                if !own.0.is_empty() {
                    return Some(own.into());
                }
                let listed = places.names().is_none_or(|names| names.contains(&name));
                (listed || quoted && !additional.0.is_empty()).then(|| additional.into())
            }
            Origin::Row(table) => table.column(name).map(|at| (&table.columns()[at]).into()),
            _ => Some(self.contents()),
        }
    }

    /// The shape of a list's elements or a map's values.
    pub fn contents(&self) -> Self {
        match &self.origin {
            Origin::Schema(places) => places.contents().into(),
            Origin::Made(contents) => (**contents).clone(),
            Origin::Table(table) => Shape { sorts: Sorts::MAP, origin: Origin::Row(table) },
            Origin::Row(table) => Shape::union(table.columns().iter().map(Shape::from)),
            Origin::Unknown | Origin::Column(_) => Sorts::JSON.into(),
        }
    }

    /// The shape of a map's keys.
    pub fn keys(&self) -> Self {
        match &self.origin {
            Origin::Table(table) => table.key_column().into(),
            Origin::Schema(_) | Origin::Row(_) => Sorts::TEXT.into(),
            _ => Sorts::JSON.into(),
        }
    }

    /// The shape of what a loop or `in` goes through: a list's elements or a map's keys.
    pub fn items(&self) -> Self {
        match (self.sorts.meets(Sorts::LIST), self.sorts.meets(Sorts::MAP)) {
            (true, false) => self.contents(),
            (false, _) => self.keys(),
            // A schema with `items` and no `type`.
            (true, true) => {
                let contents = self.contents();
                Shape { sorts: contents.sorts | Sorts::TEXT, ..contents }
            }
        }
    }
}
