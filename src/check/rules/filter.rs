//! Conditions on a call rather than on its answer's content: `--where`, and a route's `when`.

use super::{Bindings, Condition, Decision};
use crate::check::Detail;
use crate::json::{Arena, Node};
use crate::record::{Answer, Call, Outcome, Reason};

impl Condition {
    /// Skips `call` unless the filter holds. Of several answers, it keeps those for which it does.
    pub fn filter<'a>(&'a self, call: &mut Call<'a>, arena: &'a Arena) {
        let decide = |answer| self.decide_on(call.record, call.model, answer, arena);
        let answers = call.outcome.answers();
        let first = decide(answers.first());
        if self.program.reads.call && answers.len() > 1 {
            let kept = answers.iter().filter(|&answer| decide(Some(answer)) == Decision::Holds).copied();
            let kept = bumpalo::collections::Vec::from_iter_in(kept, arena).into_bump_slice();
            if !kept.is_empty() {
                call.outcome = Outcome::Answered(kept);
                return;
            }
        }
        match first {
            Decision::Holds => {}
            Decision::Fails(_) => call.outcome = Outcome::Skipped(Reason::Unwanted),
            Decision::Undecided(_) => call.outcome = Outcome::Skipped(Reason::Undecided),
        }
    }

    /// Whether the filter holds for a call, and so for every one of its answers.
    #[inline]
    pub fn holds_for<'a>(
        &'a self,
        record: Node<'a>,
        model: Option<&'a str>,
        answers: &[Answer<'a>],
        arena: &'a Arena,
    ) -> bool {
        let holds = |answer| self.decide_on(record, model, answer, arena) == Decision::Holds;
        holds(answers.first()) && (!self.program.reads.call || answers.iter().skip(1).map(Some).all(holds))
    }

    #[inline]
    fn decide_on<'a>(
        &'a self,
        record: Node<'a>,
        model: Option<&'a str>,
        answer: Option<&Answer<'a>>,
        arena: &'a Arena,
    ) -> Decision<'a> {
        let mut bindings = Bindings::new(Node::NULL, record);
        if self.program.reads.call {
            let finish = answer.and_then(|answer| Some(answer.finish?.name()));
            bindings.call = arena.alloc([model, answer.and_then(|answer| answer.tool), finish]);
        }
        self.decide(&bindings, Detail::Count, arena)
    }
}
