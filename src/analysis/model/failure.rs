//! A failure row: one error at one field.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::Totals;
use crate::analysis::statistics::ratio;
use crate::check::Layer;
use crate::tally::{Amount, Example, Location, RowCounts, WrongValue};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FailureName {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub route: Option<String>,
    pub layer: Layer,
    pub field: String,
    pub error: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub name: FailureName,
    /// The field, such as `$.*`, of the row that replaces this one and its like if they grow too many.
    pub folds_into: Option<String>,
    pub counts: RowCounts,
    /// The responses of its route that reached the layer.
    pub checked: u64,
    /// Its responses over `checked`.
    pub rate: f64,
    /// Its responses over all responses.
    pub share: f64,
    pub details: FailureDetails,
}

/// Empty in the rows of a group.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FailureDetails {
    /// For a rule or a fact, its `message` if it has one.
    pub meaning: String,
    pub cure: String,
    /// For an error about a value, those that the model wrote, most responses first.
    pub values: Vec<WrongValue>,
    /// `values` is empty because there are more than [`MOST_VALUES`](crate::tally::MOST_VALUES).
    pub many_values: bool,
    /// It is empty because a report that was added in had none.
    pub values_unknown: bool,
    /// Over the calls that have this row, by the name of the field.
    pub sums: BTreeMap<String, Amount>,
    pub first: Option<Location>,
    pub examples: Vec<Example>,
}

impl Failure {
    /// A row of the responses that `all` counts, and `route` those of its route.
    pub fn new(name: FailureName, folds_into: Option<String>, counts: RowCounts, all: &Totals, route: &Totals) -> Self {
        let checked = route.counts.reached(name.layer);
        let [rate, share] = [checked, all.responses].map(|total| ratio(counts.responses, total).unwrap_or_default());
        Failure { name, folds_into, counts, checked, rate, share, details: FailureDetails::default() }
    }
}

impl FailureName {
    /// The order of rows that are otherwise tied.
    pub fn order(&self) -> impl Ord + use<> {
        (self.layer, self.field.clone(), self.error.clone(), self.route.clone())
    }
}

/// `` `truncated` ``, or `` `missing_field` at `$.total` in `invoice` ``.
impl fmt::Display for FailureName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.error)?;
        if self.field != "$" {
            write!(f, " at `{}`", self.field)?;
        }
        self.route.iter().try_for_each(|route| write!(f, " in `{route}`"))
    }
}
