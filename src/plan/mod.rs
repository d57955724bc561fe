//! What to do, with no flags in it. The command, the library and Python all run these plans.

mod audit;
mod compare;
mod contract;
mod count;
mod error;
mod input;
mod merge;
mod no_text;
mod output;
mod read;

pub use audit::Audit;
pub use compare::Compare;
pub use contract::ContractOptions;
pub use count::{Attempts, CountOptions};
pub(crate) use error::About;
pub use error::{Error, ErrorKind};
pub use input::Input;
pub use merge::Merge;
pub use output::{Finished, OutputOptions};
pub use read::ReadOptions;
