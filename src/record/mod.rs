//! From a log record to the model calls in it.
//!
//! Knows nothing of files, Arrow or contracts: every record arrives as a tape, with the [`Profile`] of its log.

mod answers;
mod attempt;
mod body;
mod call;
mod clues;
mod columns;
mod cut;
mod dotted;
mod echo;
mod ending;
mod failure;
mod flat;
mod habits;
mod layout;
pub mod names;
mod otlp;
mod profile;
mod provider_error;
mod reader;
mod reason;
mod request;
#[cfg(test)]
mod tests;
mod value;
mod words;

pub use attempt::is_result as is_retry_result;
pub use attempt::*;
pub use body::{is_body, text_of};
pub use call::{Answer, AppError, Call, Finish, Origin, Outcome};
pub use dotted::gather;
pub use ending::Ending;
pub use habits::*;
pub use layout::{Layout, own_id, parent_id, read_choices};
pub use profile::{Profile, ResponseForm};
pub use provider_error::{ProviderError, ProviderFault};
pub use reader::{Locations, Reader, ResponsePath};
pub use reason::Reason;
pub use request::*;
pub use value::LoggedValue;
pub use words::Words;
