//! A schema for what the large majority of answers do, which the faulty minority then fails.

use std::collections::BTreeMap;

use jsonschema::formats;
use serde_json::{Map, Value, json};

use crate::check::schema::JsonTypes;
use crate::json::{self, Arena, Node, Type};
use crate::path::push_key;

/// A closed list of values is drafted only from this many, and holds at most [`MAX_ENUM`].
const MIN_FOR_ENUM: usize = 50;
const MAX_ENUM: usize = 12;
/// With fewer distinct keys than this, an object is never taken for a map.
const MIN_MAP_KEYS: usize = 12;
/// Deeper values may be anything, which keeps the schema itself within the depth that can be read.
const MAX_DEPTH: usize = 20;

type FormatCheck = fn(&str) -> bool;

const FORMATS: [(&str, FormatCheck); 6] = [
    ("date", formats::is_valid_date),
    ("date-time", formats::is_valid_datetime),
    ("time", formats::is_valid_time),
    ("uuid", formats::is_valid_uuid),
    ("email", formats::is_valid_email),
    ("uri", |text| text.starts_with("http") && formats::is_valid_uri(text)),
];

/// Whether something seen `count` times in `total` is part of the design rather than a slip.
pub fn is_common(count: usize, total: usize) -> bool {
    count * 10 >= total && count > usize::from(total >= 5)
}

/// Something that a few answers do and the schema does not allow.
pub struct Rarity {
    pub field: String,
    pub what: String,
    pub count: usize,
    pub total: usize,
}

pub struct Inference<'a> {
    pub arena: &'a Arena,
    /// The values come from Parquet columns, where a null stands for an absent key.
    pub from_columns: bool,
    pub rarities: Vec<Rarity>,
}

/// The values of one key in many objects.
#[derive(Default)]
struct KeyValues<'a> {
    values: Vec<Node<'a>>,
    position_sum: usize,
    /// How often the key is there in another case or with other separators.
    misspelt: usize,
}

impl<'a> Inference<'a> {
    pub fn schema(&mut self, values: &[Node<'a>], field: &str, depth: usize) -> Value {
        let of = |kind| values.iter().copied().filter(|value| value.kind() == kind).collect::<Vec<_>>();
        let groups = [Type::Object, Type::Array, Type::String, Type::Number, Type::Boolean, Type::Null]
            .map(|kind| (kind, of(kind)));
        // The usual type is the most frequent other than null, even if most values are null.
        let present = groups.iter().filter(|(_, group)| !group.is_empty() && depth < MAX_DEPTH);
        let Some((usual, _)) = present.max_by_key(|(kind, group)| (*kind != Type::Null, group.len())) else {
            return json!({});
        };
        let mut branches = Vec::new();
        for (kind, group) in groups.iter().filter(|(_, group)| !group.is_empty()) {
            // A string that holds the JSON of the usual type is a slip, however often it is made.
            let is_quoted = |value: &&Node<'a>| {
                let inner = value.str_in(self.arena).and_then(|text| json::parse(text, self.arena).ok());
                inner.is_some_and(|inner| inner.kind() == *usual)
            };
            let genuine = || group.len() - group.iter().filter(is_quoted).count();
            if kind != usual && !is_common(genuine(), values.len()) {
                self.rare(field, format!("is {}", JsonTypes::only(*kind).describe()), group.len(), values.len());
                continue;
            }
            branches.push(match kind {
                Type::Object => self.objects(group, field, depth),
                Type::Array => {
                    let elements: Vec<_> = group.iter().flat_map(|list| list.elements()).collect();
                    json!({"type": "array", "items": self.schema(&elements, &format!("{field}[*]"), depth + 1)})
                }
                Type::String => self.strings(group, field),
                Type::Number => self.numbers(group, field),
                Type::Boolean => json!({"type": "boolean"}),
                Type::Null => json!({"type": "null"}),
            });
        }
        if branches.len() == 1 { branches.remove(0) } else { json!({"anyOf": branches}) }
    }

    fn numbers(&mut self, numbers: &[Node<'a>], field: &str) -> Value {
        let floats = numbers.iter().filter(|number| !number.is_written_as_integer()).count();
        if is_common(floats, numbers.len()) {
            return json!({"type": "number"});
        }
        self.rare(field, "is not written as an integer".into(), floats, numbers.len());
        json!({"type": "integer"})
    }

    fn strings(&mut self, strings: &[Node<'a>], field: &str) -> Value {
        let texts: Vec<_> = strings.iter().filter_map(|string| string.str_in(self.arena)).collect();
        for (format, check) in FORMATS {
            let others = texts.iter().filter(|text| !check(text)).count();
            if !is_common(others, texts.len()) {
                self.rare(field, format!("is not in the format {format}"), others, texts.len());
                return json!({"type": "string", "format": format});
            }
        }
        let Some(labels) = labels(&texts) else { return json!({"type": "string"}) };
        let others = texts.iter().filter(|text| !labels.contains(text)).count();
        self.rare(field, "has another value".into(), others, texts.len());
        json!({"type": "string", "enum": labels})
    }

    fn objects(&mut self, objects: &[Node<'a>], field: &str, depth: usize) -> Value {
        let columns = self.columns(objects);
        let Some((tag, variants)) = self.variants(objects, &columns) else {
            return self.record_or_map(objects.len(), columns, field, depth);
        };
        let variant = |(label, objects): (&str, Vec<Node<'a>>)| {
            let mut schema = self.record_or_map(objects.len(), self.columns(&objects), field, depth);
            schema["properties"][tag] = json!({"type": "string", "const": label});
            schema
        };
        json!({"anyOf": variants.into_iter().map(variant).collect::<Value>()})
    }

    fn record_or_map(
        &mut self,
        total: usize,
        columns: Vec<(&'a str, KeyValues<'a>)>,
        field: &str,
        depth: usize,
    ) -> Value {
        let members = |common: bool| -> usize {
            columns
                .iter()
                .map(|(_, column)| column.values.len())
                .filter(|&count| is_common(count, total) == common)
                .sum()
        };
        if columns.len() >= MIN_MAP_KEYS && members(false) > members(true) {
            let values: Vec<_> = columns.into_iter().flat_map(|(_, column)| column.values).collect();
            return json!({"type": "object", "additionalProperties": self.schema(&values, &format!("{field}.*"), depth + 1)});
        }
        let (mut properties, mut required) = (Map::new(), Vec::new());
        for (key, column) in columns {
            let mut field = field.to_owned();
            push_key(&mut field, key);
            let present = column.values.len();
            if !is_common(present, total) {
                self.rare(&field, "is present".into(), present, total);
                continue;
            }
            if !is_common(total.saturating_sub(present + column.misspelt), total) {
                self.rare(&field, "is absent".into(), total.saturating_sub(present), total);
                required.push(key);
            }
            properties.insert(key.to_owned(), self.schema(&column.values, &field, depth + 1));
        }
        json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
    }

    /// Each key in its most frequent spelling, in the order in which the answers tend to have them.
    fn columns(&self, objects: &[Node<'a>]) -> Vec<(&'a str, KeyValues<'a>)> {
        let mut spellings = BTreeMap::<&str, KeyValues<'a>>::new();
        for (position, (key, value)) in objects.iter().flat_map(|object| object.members().enumerate()) {
            if !(self.from_columns && value.is_null()) {
                let column = spellings.entry(key).or_default();
                column.values.push(value);
                column.position_sum += position;
            }
        }
        let mut spellings: Vec<_> = spellings.into_iter().collect();
        spellings.sort_by_key(|(_, column)| std::cmp::Reverse(column.values.len()));
        let (mut columns, mut usual) = (Vec::<(&str, KeyValues<'a>)>::new(), BTreeMap::new());
        for (key, column) in spellings {
            let letters = key.to_lowercase().replace(['_', '-', ' '], "");
            let position = *usual.entry(letters).or_insert(columns.len());
            match columns.get_mut(position) {
                // If two spellings together outnumber the objects, some objects have both, so they are different keys.
                Some((_, first)) if first.values.len() + first.misspelt + column.values.len() <= objects.len() => {
                    first.misspelt += column.values.len();
                }
                _ => columns.push((key, column)),
            }
        }
        columns.sort_by_key(|(_, column)| column.position_sum * 100 / column.values.len());
        columns
    }

    /// The objects by the value of a key, if that value decides which other keys they have.
    fn variants(&self, objects: &[Node<'a>], columns: &[(&'a str, KeyValues<'a>)]) -> Option<(&'a str, Variants<'a>)> {
        let is_usual = |count: usize, total: usize| !is_common(total.saturating_sub(count), total);
        let (usual, varying): (Vec<_>, Vec<_>) = (columns.iter())
            .filter(|(_, column)| column.values.len() * 50 >= objects.len())
            .partition(|(_, column)| is_usual(column.values.len(), objects.len()));
        usual.into_iter().filter(|_| !varying.is_empty()).find_map(|(tag, column)| {
            let labels =
                labels(&column.values.iter().filter_map(|value| value.str_in(self.arena)).collect::<Vec<_>>())?;
            let mut variants: Variants<'a> = labels.into_iter().map(|label| (label, Vec::new())).collect();
            for &object in objects {
                let label = object.get(tag).and_then(|value| value.str_in(self.arena));
                label.and_then(|label| variants.get_mut(label)).into_iter().for_each(|variant| variant.push(object));
            }
            let decides = |key: &str| {
                let has =
                    |object: &&Node<'a>| object.get(key).is_some_and(|value| !(self.from_columns && value.is_null()));
                let counts: Vec<_> =
                    variants.values().map(|variant| (variant.iter().filter(has).count(), variant.len())).collect();
                counts.iter().any(|&(count, total)| is_usual(count, total))
                    && counts.iter().any(|&(count, total)| !is_common(count, total))
            };
            varying.iter().any(|(key, _)| decides(key)).then_some((*tag, variants))
        })
    }

    pub fn rare(&mut self, field: &str, what: String, count: usize, total: usize) {
        if count > 0 {
            self.rarities.push(Rarity { field: field.to_owned(), what, count, total });
        }
    }
}

type Variants<'a> = BTreeMap<&'a str, Vec<Node<'a>>>;

/// The few short words that nearly all of `texts` are, if there are such.
fn labels<'a>(texts: &[&'a str]) -> Option<Vec<&'a str>> {
    let mut counts = BTreeMap::<&str, usize>::new();
    texts.iter().for_each(|text| *counts.entry(text).or_default() += 1);
    counts.retain(|_, count| *count * 50 >= texts.len() && *count >= 3);
    let covered: usize = counts.values().sum();
    let is_word =
        |text: &&str| text.len() <= 32 && text.starts_with(char::is_alphabetic) && !text.contains(char::is_whitespace);
    let is_closed = texts.len() >= MIN_FOR_ENUM && counts.len() <= MAX_ENUM && covered * 20 >= texts.len() * 19;
    let is_miscased =
        |text: &str| counts.iter().any(|(other, &count)| other.eq_ignore_ascii_case(text) && count > counts[text]);
    (is_closed && counts.keys().all(is_word))
        .then(|| counts.keys().copied().filter(|text| !is_miscased(text)).collect())
}
