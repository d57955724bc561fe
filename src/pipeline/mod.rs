//! Drives input, record, check and tally on a rayon pool.

mod advice;
mod audit;
mod damage;
mod field;
mod filter;
mod monitor;
mod protect;
mod scan;
mod schedule;
#[cfg(test)]
mod tests;
mod watch;

pub use audit::audit;
pub use damage::Damage;
pub use field::refuse_quoting;
pub use filter::Filter;
pub use monitor::{Cancelled, Monitor};
pub use protect::Inputs;
pub use scan::{Scan, Scanned, Visitor};
pub use schedule::InOrder;
pub use watch::{JudgedCall, Watcher};
