//! Finds values in lists, maps and tables.

use std::collections::hash_map::Entry;

use bumpalo::collections::String as ArenaString;
use foldhash::{HashMap, HashSet};

use super::budget::{Budget, Undecidable};
use super::collections::{Items, elements};
use super::operators::{equal, write_canonical};
use super::types::ValueType;
use super::value::Value;
use crate::json::Node;

/// Up to this length, scanning a collection is quicker than indexing it.
const SHORT: usize = 16;

/// The steps that one use of a hash table is worth.
const HASHING: usize = 8;

/// `collection[key]`, by scanning.
pub fn get<'a>(
    collection: Value<'a>,
    key: Value<'a>,
    budget: &mut Budget<'a>,
) -> Result<Option<Value<'a>>, Undecidable> {
    let node = match collection {
        Value::List(items) => return Ok(items.get(position(key, budget)?).copied()),
        Value::Table(table) => {
            let row = match key {
                Value::Number(number) => table.find_number(number, budget)?,
                _ => budget.read(key.text()?.len()).and(key.text()).map(|key| table.find(key))?,
            };
            return Ok(row.map(|row| Value::Row(table, row)));
        }
        Value::Row(table, row) => {
            return table.column(key.text()?).map(|at| Value::cell(table, row, at, budget)).transpose();
        }
        Value::Map(entries) => {
            for &(candidate, value) in entries {
                if equal(candidate, key, budget)? {
                    return Ok(Some(value));
                }
            }
            return Ok(None);
        }
        Value::Json(node) if node.is_array() => {
            let position = position(key, budget)?;
            budget.spend(position.min(node.len()))?;
            node.elements().nth(position)
        }
        Value::Json(node) => {
            budget.spend(node.len())?;
            node.get(key.text()?)
        }
        _ => return Err(collection.wrong_type()),
    };
    node.map(|node| Value::read(node, budget)).transpose()
}

/// A negative position is past the end of every list.
fn position<'a>(key: Value<'a>, budget: &mut Budget<'a>) -> Result<usize, Undecidable> {
    Ok(usize::try_from(key.whole(budget)?).unwrap_or(usize::MAX))
}

/// `item in collection`, by scanning.
pub fn contains<'a>(collection: Value<'a>, item: Value<'a>, budget: &mut Budget<'a>) -> Result<bool, Undecidable> {
    if collection.type_of() != ValueType::List {
        return match get(collection, item, budget) {
            // No key is of that type.
            Err(Undecidable::WrongType(_)) if collection.type_of() == ValueType::Map => Ok(false),
            found => Ok(found?.is_some()),
        };
    }
    let mut items = Items::of(collection, budget)?;
    let mut outcome = Ok(false);
    while let Some(candidate) = items.next(budget)? {
        budget.spend(1)?;
        match equal(item, candidate, budget) {
            Ok(true) => return Ok(true),
            Ok(false) => {}
            Err(problem) => outcome = Err(problem),
        }
    }
    outcome
}

/// The first element that equals an earlier one.
pub fn first_repeat<'a>(items: &[Value<'a>], budget: &mut Budget<'a>) -> Result<Option<Value<'a>>, Undecidable> {
    let mut seen = HashSet::default();
    for (position, &item) in items.iter().enumerate() {
        if items.len() > SHORT {
            if !seen.insert(canonical(item, budget)?) {
                return Ok(Some(item));
            }
            continue;
        }
        for &earlier in &items[..position] {
            if equal(earlier, item, budget)? {
                return Ok(Some(item));
            }
        }
    }
    Ok(None)
}

fn canonical<'a>(value: Value<'a>, budget: &mut Budget<'a>) -> Result<&'a str, Undecidable> {
    budget.spend(HASHING)?;
    let mut text = ArenaString::new_in(budget.arena);
    write_canonical(&mut text, value, budget)?;
    Ok(text.into_bump_str())
}

/// Indexes of the long collections that a loop consults, by address. They make `a.all(x, x in b)`
/// and `a.all(i, x, x == b[i])` linear.
#[derive(Default)]
pub struct Indexes<'a> {
    elements: HashMap<usize, &'a [Value<'a>]>,
    members: HashMap<usize, HashMap<&'a str, Node<'a>>>,
    /// `None` for a list whose elements can equal values of another type.
    sets: HashMap<usize, Option<HashSet<&'a str>>>,
}

impl<'a> Indexes<'a> {
    pub fn would_help(collection: Value<'_>) -> bool {
        match collection {
            // Counting a huge object's members would itself be a scan.
            Value::Json(node) if node.is_object() => node.members().nth(SHORT).is_some(),
            Value::Json(node) => node.len() > SHORT,
            Value::List(items) => items.len() > SHORT,
            _ => false,
        }
    }

    /// [`get`], with an index.
    pub fn get(
        &mut self,
        collection: Value<'a>,
        key: Value<'a>,
        budget: &mut Budget<'a>,
    ) -> Result<Option<Value<'a>>, Undecidable> {
        let Value::Json(node) = collection else { return get(collection, key, budget) };
        if node.is_object() {
            return self.member(node, key.text()?, budget)?.map(|node| Value::read(node, budget)).transpose();
        }
        let items = match self.elements.get(&node.address()) {
            Some(&items) => items,
            None => elements(collection, budget)?,
        };
        self.elements.insert(node.address(), items);
        get(Value::List(items), key, budget)
    }

    /// [`contains`], with an index.
    pub fn contains(
        &mut self,
        collection: Value<'a>,
        item: Value<'a>,
        budget: &mut Budget<'a>,
    ) -> Result<bool, Undecidable> {
        let changes_type = |value: &Value<'_>| {
            matches!(value.type_of(), ValueType::Cell | ValueType::Decimal | ValueType::DateTime | ValueType::Timestamp)
        };
        let address = match (collection, item.text()) {
            (Value::Json(node), Ok(key)) if node.is_object() => return Ok(self.member(node, key, budget)?.is_some()),
            (Value::Json(node), _) if node.is_array() && !changes_type(&item) => node.address(),
            (Value::List(items), _) if !changes_type(&item) => items.as_ptr().addr(),
            _ => return contains(collection, item, budget),
        };
        if let Entry::Vacant(slot) = self.sets.entry(address) {
            let items = elements(collection, budget)?;
            let set =
                (!items.iter().any(changes_type)).then(|| items.iter().map(|&item| canonical(item, budget)).collect());
            slot.insert(Option::transpose(set)?);
        }
        match &self.sets[&address] {
            Some(set) => Ok(set.contains(canonical(item, budget)?)),
            None => contains(collection, item, budget),
        }
    }

    fn member(
        &mut self,
        object: Node<'a>,
        key: &str,
        budget: &mut Budget<'a>,
    ) -> Result<Option<Node<'a>>, Undecidable> {
        if let Entry::Vacant(slot) = self.members.entry(object.address()) {
            budget.spend(object.len() * HASHING)?;
            slot.insert(object.members().collect());
        }
        budget.read(key.len())?;
        Ok(self.members[&object.address()].get(key).copied())
    }
}
