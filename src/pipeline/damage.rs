//! A count of unreadable records, for the scans that keep no tally.

use crate::analysis::words::counted;
use crate::input::Place;

#[derive(Clone, Debug, Default)]
pub struct Damage {
    records: u64,
    /// The file, the line and the reason.
    first: Option<(String, u64, String)>,
}

impl Damage {
    pub fn count(&mut self, place: Place<'_>, reason: &str) {
        self.add(Damage { records: 1, first: Some((place.file.into(), place.line, reason.into())) });
    }

    pub fn add(&mut self, other: Damage) {
        self.records += other.records;
        self.first = self.first.take().into_iter().chain(other.first).min();
    }

    pub fn sentence(&self) -> Option<String> {
        let (file, line, reason) = self.first.as_ref()?;
        Some(format!("Left out: {} unreadable, first at {file}:{line} ({reason}).", counted(self.records, "record")))
    }
}
