//! The exit status.

use crate::analysis::{Gate, Report};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    /// A gate failed, or `check` rejected its answer.
    Failed = 1,
    Trouble = 2,
    Inconclusive = 3,
}

impl Exit {
    /// An input that was not read to its end is trouble, whatever the gate says. Lacking some shards
    /// is not: it is how shards are audited, and merged as a tree.
    pub fn after(report: &Report, gate: Option<Gate>) -> Exit {
        match gate {
            _ if report.inputs.iter().any(|input| input.error.is_some()) => Exit::Trouble,
            None | Some(Gate::Passed) => Exit::Done,
            Some(Gate::Failed) => Exit::Failed,
            Some(Gate::Inconclusive) => Exit::Inconclusive,
        }
    }
}
