//! A second look at the calls that an audit judges, beside its own counting.

use crate::check::Verdict;
use crate::input::Place;
use crate::json::Arena;
use crate::record::Call;

/// Shared by all the workers.
pub trait Watcher: Sync {
    /// Whether it reads the Parquet column with these names.
    fn needs(&self, column: &[&str]) -> bool;

    /// A call that is not wanted is neither judged nor counted.
    fn wants<'a>(&self, call: &Call<'a>, arena: &'a Arena) -> bool;

    fn watch<'a>(&self, judged: &JudgedCall<'_, 'a>, arena: &'a Arena);
}

/// A call with at least one answer.
pub struct JudgedCall<'j, 'a> {
    pub place: Place<'a>,
    pub call: &'j Call<'a>,
    /// One value for each field that the audit groups by.
    pub group: &'j [Option<&'a str>],
    pub route: Option<&'a str>,
    /// One for each answer.
    pub verdicts: &'j [Verdict<'a>],
}
