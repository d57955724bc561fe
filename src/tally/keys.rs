//! Numbers for the keys of groups and strata.

use std::borrow::Cow;
use std::hash::{BuildHasher, Hasher};

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use twox_hash::XxHash3_64;

use crate::json::same_text;

/// How many groups, or strata, there may be.
const MOST_KEYS: usize = 10_000;
/// A longer value is shortened, so that grouping by the wrong field cannot fill the memory.
const LONGEST_VALUE: usize = 1000;

/// The position of a key in its [`Keys`].
pub type KeyId = u16;

/// One value for each field.
pub type GroupKey = Vec<Option<String>>;

#[derive(Clone, Debug, Default)]
pub struct Keys {
    /// The option and the fields that the keys come from, for the refusal.
    source: String,
    keys: Vec<GroupKey>,
    index: HashTable<KeyId>,
    hasher: RandomState,
}

impl Keys {
    pub(super) fn new(option: &str, fields: &[String]) -> Self {
        let source: Vec<_> = fields.iter().map(|field| format!("{option} {field}")).collect();
        Keys { source: source.join(" "), ..Keys::default() }
    }

    pub fn all(&self) -> &[GroupKey] {
        &self.keys
    }

    /// The number of a key as a record has it.
    #[inline(always)]
    pub(super) fn observe(&mut self, values: &[Option<&str>]) -> anyhow::Result<KeyId> {
        // Most audits have one group or two, which are found sooner than hashed.
        if self.keys.len() <= 4 {
            for (key, id) in self.keys.iter().zip(0..) {
                if is_same(key, values) {
                    return Ok(id);
                }
            }
        }
        self.shortened_id(values)
    }

    #[inline(never)]
    fn shortened_id(&mut self, values: &[Option<&str>]) -> anyhow::Result<KeyId> {
        if values.iter().flatten().all(|value| value.len() <= LONGEST_VALUE) {
            return self.id(values);
        }
        self.id(&values.iter().map(|value| value.map(|value| shorten(value, LONGEST_VALUE))).collect::<Vec<_>>())
    }

    #[inline]
    pub(super) fn id(&mut self, values: &[Option<impl AsRef<str>>]) -> anyhow::Result<KeyId> {
        let hashed = hash(&self.hasher, values);
        let is_it = |&id: &KeyId| is_same(&self.keys[usize::from(id)], values);
        self.index.find(hashed, is_it).copied().map_or_else(|| self.insert(hashed, values), Ok)
    }

    #[cold]
    fn insert(&mut self, hashed: u64, values: &[Option<impl AsRef<str>>]) -> anyhow::Result<KeyId> {
        let Keys { source, keys, index, hasher } = self;
        anyhow::ensure!(
            keys.len() < MOST_KEYS,
            "{source} makes more than 10,000 groups: choose a field with fewer values, or keep fewer records with --where"
        );
        let id = keys.len() as KeyId;
        keys.push(texts(values).map(|value| value.map(str::to_owned)).collect());
        index.insert_unique(hashed, id, |&id| hash(hasher, &keys[usize::from(id)]));
        Ok(id)
    }
}

#[inline(always)]
fn is_same(key: &GroupKey, values: &[Option<impl AsRef<str>>]) -> bool {
    for (known, value) in key.iter().zip(values) {
        match (known, value) {
            (Some(known), Some(value)) if same_text(known, value.as_ref()) => {}
            (None, None) => {}
            _ => return false,
        }
    }
    true
}

fn texts(values: &[Option<impl AsRef<str>>]) -> impl Iterator<Item = Option<&str>> {
    values.iter().map(|value| value.as_ref().map(AsRef::as_ref))
}

#[inline]
fn hash(state: &RandomState, values: &[Option<impl AsRef<str>>]) -> u64 {
    let mut hasher = state.build_hasher();
    texts(values).for_each(|value| hasher.write(value.unwrap_or("\0").as_bytes()));
    hasher.finish()
}

/// The values of a key as one label, such as `v2, (none)`.
pub fn label<'a>(values: impl Iterator<Item = Option<&'a str>>) -> String {
    values.map(|value| value.unwrap_or("(none)")).collect::<Vec<_>>().join(", ")
}

/// `text` in at most `longest` bytes. A text that is cut ends in a hash of the whole, so it stays distinct.
pub(super) fn shorten(text: &str, longest: usize) -> Cow<'_, str> {
    if text.len() <= longest {
        return Cow::Borrowed(text);
    }
    let ending = format!("…{:012x}", XxHash3_64::oneshot(text.as_bytes()) >> 16);
    Cow::Owned(text[..text.floor_char_boundary(longest - ending.len())].to_owned() + &ending)
}
