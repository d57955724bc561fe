//! Lists and maps, whether they lie on a tape, in the arena or in a table.

use bumpalo::collections::Vec as ArenaVec;

use super::budget::{Budget, Undecidable};
use super::value::Value;
use crate::json::Elements;

pub type Entries<'a> = &'a [(Value<'a>, Value<'a>)];

/// The elements of a list, or the keys of a map.
pub enum Items<'a> {
    Tape(Elements<'a>),
    Made(&'a [Value<'a>]),
    Keys(Entries<'a>),
}

impl<'a> Items<'a> {
    #[inline(always)]
    pub fn of(collection: Value<'a>, budget: &mut Budget<'a>) -> Result<Self, Undecidable> {
        match collection {
            Value::Json(node) if node.is_array() => Ok(Items::Tape(node.elements())),
            Value::List(items) => Ok(Items::Made(items)),
            _ => entries(collection, budget).map(Items::Keys),
        }
    }

    #[inline(always)]
    pub fn next(&mut self, budget: &mut Budget<'a>) -> Result<Option<Value<'a>>, Undecidable> {
        match self {
            Items::Tape(elements) => elements.next().map(|node| Value::read(node, budget)).transpose(),
            Items::Made(items) => Ok(items.split_off_first().copied()),
            Items::Keys(entries) => Ok(entries.split_off_first().map(|entry| entry.0)),
        }
    }

    /// [`Items::next`] for a loop's variable, which spares each object a copy. False at the end.
    #[inline(always)]
    pub fn next_into(&mut self, item: &mut Value<'a>, budget: &mut Budget<'a>) -> Result<bool, Undecidable> {
        if let Items::Tape(elements) = self {
            match elements.next() {
                Some(node) if node.is_object() => *item = Value::Json(node),
                Some(node) => *item = Value::read(node, budget)?,
                None => return Ok(false),
            }
            return Ok(true);
        }
        Ok(self.next(budget)?.map(|next| *item = next).is_some())
    }
}

/// Gathers values in the arena, and pays for them.
pub fn gather<'a, T>(
    budget: &mut Budget<'a>,
    mut next: impl FnMut(&mut Budget<'a>) -> Result<Option<T>, Undecidable>,
) -> Result<&'a [T], Undecidable> {
    let mut gathered = ArenaVec::new_in(budget.arena);
    while let Some(item) = next(budget)? {
        budget.store(size_of::<T>())?;
        gathered.push(item);
    }
    Ok(gathered.into_bump_slice())
}

pub fn elements<'a>(list: Value<'a>, budget: &mut Budget<'a>) -> Result<&'a [Value<'a>], Undecidable> {
    match Items::of(list, budget)? {
        Items::Made(items) => Ok(items),
        Items::Keys(_) => Err(list.wrong_type()),
        mut items @ Items::Tape(_) => gather(budget, |budget| items.next(budget)),
    }
}

pub fn entries<'a>(map: Value<'a>, budget: &mut Budget<'a>) -> Result<Entries<'a>, Undecidable> {
    match map {
        Value::Map(entries) => Ok(entries),
        Value::Json(node) if node.is_object() => {
            let mut members = node.members();
            gather(budget, |budget| {
                members.next().map(|(key, node)| Ok((Value::Text(key), Value::read(node, budget)?))).transpose()
            })
        }
        Value::Table(table) => {
            let mut rows = 0..table.rows();
            gather(budget, |budget| {
                rows.next()
                    .map(|row| Ok((Value::cell(table, row, table.key(), budget)?, Value::Row(table, row))))
                    .transpose()
            })
        }
        Value::Row(table, row) => {
            let mut columns = table.columns().iter().enumerate();
            gather(budget, |budget| {
                let entry = |(at, name)| Ok((Value::Text(name), Value::cell(table, row, at, budget)?));
                columns.next().map(|(at, column)| (at, column.name.as_str())).map(entry).transpose()
            })
        }
        _ => Err(map.wrong_type()),
    }
}
