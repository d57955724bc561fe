//! `--where`, `--since` and `--until`.

use jiff::Timestamp;

use crate::check::rules::Condition;
use crate::json::Arena;
use crate::record::{Call, Outcome, Reason};

/// Which calls to keep.
#[derive(Default)]
pub struct Filter {
    pub condition: Option<Condition>,
    /// Included.
    pub since: Option<Timestamp>,
    /// Not included, so that consecutive periods share no record.
    pub until: Option<Timestamp>,
}

impl Filter {
    /// Marks `call` as skipped if it is left out.
    #[inline]
    pub(super) fn apply<'a>(&'a self, call: &mut Call<'a>, arena: &'a Arena) {
        match self.untimely(call.time) {
            Some(reason) => call.outcome = Outcome::Skipped(reason),
            None => self.condition.iter().for_each(|condition| condition.filter(call, arena)),
        }
    }

    /// Whether the condition alone keeps `call`, whatever its time.
    pub(super) fn wants<'a>(&'a self, call: &Call<'a>, arena: &'a Arena) -> bool {
        let holds =
            |condition: &'a Condition| condition.holds_for(call.record, call.model, call.outcome.answers(), arena);
        self.condition.as_ref().is_none_or(holds)
    }

    #[inline]
    fn untimely(&self, time: Option<Timestamp>) -> Option<Reason> {
        self.since.or(self.until)?;
        match time {
            None => Some(Reason::NoTime),
            Some(time) if self.since.is_some_and(|since| time < since) => Some(Reason::TooEarly),
            Some(time) => self.until.filter(|&until| time >= until).map(|_| Reason::TooLate),
        }
    }

    /// Whether filtering can touch the Parquet column with these names.
    pub(super) fn needs(&self, column: &[&str]) -> bool {
        self.condition.as_ref().is_some_and(|condition| condition.needs(column))
    }

    /// Differs between filters that may keep different calls.
    pub(super) fn describe(&self) -> [Option<String>; 3] {
        let condition = self.condition.as_ref().map(|condition| condition.source().into());
        [condition, self.since.map(|time| time.to_string()), self.until.map(|time| time.to_string())]
    }
}
