//! Where a failure concentrates.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::FailureName;

/// Some responses that have a failure far more often than the rest of their route.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Slice {
    /// In a comparison, the version whose responses these are.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub candidate: Option<String>,
    #[serde(flatten)]
    pub name: FailureName,
    /// One path of the record or two, each with its value, a range such as `>= 7000`, or null if it is absent.
    /// A path that ends in `[*]` is that of a list which holds the value.
    pub r#where: Map<String, Value>,
    pub responses: u64,
    pub failed: u64,
    pub rate: f64,
    pub rate_elsewhere: f64,
    /// When the failure began in this slice, if that is clear.
    pub since: Option<Timestamp>,
    /// The counts are scaled up from a sample, as the log was large and could not be read twice.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub estimated: bool,
}
