//! A copy for each thread of a value that holds regular expressions.
//!
//! Threads that share one contend for its scratch space, which costs as much as the matching.

use std::cell::{Cell, OnceCell};

use thread_local::ThreadLocal;

/// A thread uses the shared value this often before a copy is worth making.
const SHARED_USES: u32 = 2_000;

pub struct OwnCopy<T: Send>(ThreadLocal<(Cell<u32>, OnceCell<T>)>);

impl<T: Send> Default for OwnCopy<T> {
    fn default() -> Self {
        OwnCopy(ThreadLocal::new())
    }
}

impl<T: Send> OwnCopy<T> {
    /// This thread's copy, once it has asked often enough.
    pub fn get(&self, copy: impl FnOnce() -> T) -> Option<&T> {
        let (uses, own) = self.0.get_or_default();
        if uses.get() < SHARED_USES {
            uses.set(uses.get() + 1);
            return None;
        }
        Some(own.get_or_init(copy))
    }
}
