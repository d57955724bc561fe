//! Conditions on a call rather than on its answer's content: `--where`, and a route's `when`.

use super::compile::CALL_NAMES;
use super::expr::{Op, Relation, Root};
use super::{Bindings, Condition, Decision};
use crate::check::Detail;
use crate::json::{Arena, Builder, Node, same_text};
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
        let plain_text = |op: &'a Op| match op {
            Op::Record(path) => path.find(record, arena).filter(|found| found.cell().is_none())?.plain_str(),
            Op::Path(Root::Answer, keys) if keys.len() == 1 => {
                known_values(model, answer)[CALL_NAMES.iter().position(|&name| name == keys[0].as_str())?]
            }
            _ => None,
        };
        // Nearly every `when` is like `record.field == 'name'` or `model == 'name'`, and a record meets several of them.
        if let Op::Compare(Relation::Equal, operands) = &self.program.root.op
            && let [field, Op::Text(wanted)] = operands.each_ref().map(|operand| &operand.op)
            && let Some(found) = plain_text(field)
        {
            return if same_text(found, wanted) { Decision::Holds } else { Decision::Fails("") };
        }
        let answer = if self.program.reads.call { call_names(record, model, answer, arena) } else { Node::NULL };
        self.decide(Bindings::new(answer, record), Detail::Count, arena)
    }
}

/// What the layout found for each of the [`CALL_NAMES`].
fn known_values<'a>(model: Option<&'a str>, answer: Option<&Answer<'a>>) -> [Option<&'a str>; 3] {
    [model, answer.and_then(|answer| answer.tool), answer.and_then(|answer| Some(answer.finish?.name()))]
}

/// An object of the [`CALL_NAMES`]. As under `--by`, the record's own field stands in for one that is unknown.
fn call_names<'a>(record: Node<'a>, model: Option<&'a str>, answer: Option<&Answer<'a>>, arena: &'a Arena) -> Node<'a> {
    let mut builder = Builder::new(arena);
    let object = builder.begin();
    for (name, known) in CALL_NAMES.into_iter().zip(known_values(model, answer)) {
        builder.string(name);
        match known {
            Some(value) => builder.string(value),
            None => builder.copy(record.get(name).unwrap_or(Node::NULL)),
        }
    }
    builder.end_object(object);
    builder.finish()
}
