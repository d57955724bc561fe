//! One contract for several tasks.
