//! The exit status.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    /// A gate failed, or `check` rejected its answer.
    Failed = 1,
    Trouble = 2,
    Inconclusive = 3,
}
