//! Looks at the head of each log, before anything is counted.
