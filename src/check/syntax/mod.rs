//! The syntax layer: the root cause of an answer that is not strict JSON.
