//! Finds logs and cuts them into blocks of whole records.
//!
//! Knows nothing of layouts or contracts.

mod identity;

pub use identity::{Identity, Place};
