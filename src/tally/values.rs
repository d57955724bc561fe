//! The wrong values of a failure row, such as the labels that are in no enum.

use std::cmp::Reverse;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::keys::shorten;

/// Past this many different values a row keeps none, since which came first depends on the order of the records.
pub const MOST_VALUES: usize = 1000;
const LONGEST_VALUE: usize = 120;

#[derive(Clone, Debug)]
pub enum WrongValues {
    /// The responses that have each value, and the serial number of the last.
    Counted(HashMap<String, (u64, u64)>),
    Many,
    /// Some of the responses are from a report that has no values.
    Unknown,
}

/// Part of the saved report.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WrongValue {
    pub value: String,
    pub responses: u64,
}

impl Default for WrongValues {
    fn default() -> Self {
        WrongValues::Counted(HashMap::default())
    }
}

impl FromIterator<WrongValue> for WrongValues {
    fn from_iter<I: IntoIterator<Item = WrongValue>>(values: I) -> Self {
        WrongValues::Counted(values.into_iter().map(|counted| (counted.value, (counted.responses, 0))).collect())
    }
}

impl WrongValues {
    /// Counts `value` once for the response numbered `serial`, however often it has it.
    pub(super) fn count(&mut self, value: &str, serial: u64) {
        let WrongValues::Counted(values) = self else { return };
        let (value, is_full) = (shorten(value, LONGEST_VALUE), values.len() >= MOST_VALUES);
        match values.get_mut(&*value) {
            Some((responses, last)) => *responses += u64::from(std::mem::replace(last, serial) != serial),
            None if is_full => *self = WrongValues::Many,
            None => _ = values.insert(value.into(), (1, serial)),
        }
    }

    pub fn merge(&mut self, other: WrongValues) {
        *self = match (std::mem::take(self), other) {
            (WrongValues::Unknown, _) | (_, WrongValues::Unknown) => WrongValues::Unknown,
            (WrongValues::Counted(mut ours), WrongValues::Counted(theirs)) => {
                theirs.into_iter().for_each(|(value, (responses, _))| ours.entry(value).or_default().0 += responses);
                if ours.len() > MOST_VALUES { WrongValues::Many } else { WrongValues::Counted(ours) }
            }
            _ => WrongValues::Many,
        }
    }

    /// Most responses first.
    pub fn ranked(&self) -> Vec<WrongValue> {
        let WrongValues::Counted(values) = self else { return Vec::new() };
        let mut ranked: Vec<_> = values.iter().map(|(value, &(responses, _))| (Reverse(responses), value)).collect();
        ranked.sort_unstable();
        ranked.into_iter().map(|(Reverse(responses), value)| WrongValue { value: value.clone(), responses }).collect()
    }
}
