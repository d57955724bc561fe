//! What has been compiled from a text, for all threads, in bounded memory.

use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use foldhash::HashMap;
use twox_hash::XxHash3_128;

/// How many bytes of text the entries may stand for. A compiled schema is about a hundred times its text.
const CAPACITY: usize = 1 << 20;

/// What each entry costs beyond its text, counted as bytes of text.
const ENTRY_BYTES: usize = 200;

pub struct Cache<T>(RwLock<Entries<T>>);

struct Entries<T> {
    by_hash: HashMap<u128, Arc<OnceLock<T>>>,
    bytes: usize,
}

impl<T: Clone> Cache<T> {
    pub fn new() -> Self {
        Cache(RwLock::new(Entries { by_hash: HashMap::default(), bytes: 0 }))
    }

    /// `compile` must depend on `text` alone. Then forgetting an entry costs time, and changes no result.
    #[inline]
    pub fn get(&self, text: &str, compile: impl FnOnce() -> T) -> T {
        let hash = XxHash3_128::oneshot(text.as_bytes());
        let known = self
            .0
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .by_hash
            .get(&hash)
            .and_then(|slot| slot.get().cloned());
        known.unwrap_or_else(|| self.slot(hash, text.len() + ENTRY_BYTES).get_or_init(compile).clone())
    }

    fn slot(&self, hash: u128, bytes: usize) -> Arc<OnceLock<T>> {
        let mut entries = self.0.write().unwrap_or_else(PoisonError::into_inner);
        if !entries.by_hash.contains_key(&hash) {
            if entries.bytes > CAPACITY {
                entries.by_hash.clear();
                entries.bytes = 0;
            }
            entries.bytes += bytes;
        }
        entries.by_hash.entry(hash).or_default().clone()
    }
}

#[test]
fn a_text_is_compiled_once_while_there_is_room() {
    let cache = Cache::new();
    assert_eq!([cache.get("a", || 1), cache.get("b", || 2), cache.get("a", || 3)], [1, 2, 1]);
    (0..CAPACITY / 100).for_each(|number| assert_eq!(cache.get(&number.to_string(), || number), number));
    assert!(cache.0.read().unwrap().by_hash.len() <= CAPACITY / ENTRY_BYTES + 1);
}
