//! Drives input, record, check and tally on a rayon pool. Nothing else starts threads.

mod advice;
mod audit;
mod field;
mod filter;
mod scan;
mod schedule;
#[cfg(test)]
mod tests;

pub use audit::audit;
pub use filter::Filter;
pub use scan::{Progress, Scan, Scanned, Visitor};
pub use schedule::InOrder;
