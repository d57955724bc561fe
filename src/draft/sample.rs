//! A bounded sample of a log's answers, the same on any number of threads.

use std::collections::BinaryHeap;

use twox_hash::XxHash3_64;

use super::{labels, requested};
use crate::input::Place;
use crate::json::Arena;
use crate::pipeline::{Damage, Visitor};
use crate::record::{Call, Origin};

const MAX_ANSWERS: usize = 20_000;
const MAX_BYTES: usize = 32 << 20;

#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct SampledAnswer {
    pub text: String,
    pub tool: Option<String>,
    /// The members of its request that can hold a response format, as JSON.
    pub format: Option<String>,
    /// Those that can hold tools.
    pub tools: Option<String>,
    pub from_columns: bool,
    labels: String,
}

impl SampledAnswer {
    /// The fields of its record that could name its task, each with its value.
    pub fn labels(&self) -> impl Iterator<Item = (&str, &str)> {
        self.labels.lines().filter_map(|line| line.split_once('\t'))
    }

    pub fn label(&self, field: &str) -> Option<&str> {
        self.labels().find_map(|(name, value)| (name == field).then_some(value))
    }

    fn bytes(&self) -> usize {
        self.text.len() + self.labels.len() + self.format.iter().chain(&self.tools).map(String::len).sum::<usize>()
    }
}

/// As many of the answers with the lowest hashes as fit.
#[derive(Default)]
pub struct AnswerSample {
    kept: BinaryHeap<(u64, SampledAnswer)>,
    /// The lowest hash that did not fit.
    cut: Option<u64>,
    bytes: usize,
    pub damage: Damage,
}

impl AnswerSample {
    pub fn merge(mut self, other: AnswerSample) -> AnswerSample {
        self.cut = self.cut.into_iter().chain(other.cut).min();
        self.damage.add(other.damage);
        self.bytes += other.bytes;
        self.kept.extend(other.kept);
        self.trim();
        self
    }

    pub fn into_examples(self) -> Vec<SampledAnswer> {
        let mut examples: Vec<_> = self.kept.into_iter().map(|(_, example)| example).collect();
        examples.sort_unstable();
        examples
    }

    fn wants(&self, hash: u64) -> bool {
        self.cut.is_none_or(|cut| hash < cut)
    }

    fn add(&mut self, hash: u64, example: SampledAnswer) {
        self.bytes += example.bytes();
        self.kept.push((hash, example));
        self.trim();
    }

    fn trim(&mut self) {
        while let Some(&(hash, ref example)) = self.kept.peek()
            && (self.kept.len() > MAX_ANSWERS || self.bytes > MAX_BYTES || !self.wants(hash))
        {
            self.bytes -= example.bytes();
            self.cut = Some(self.cut.map_or(hash, |cut| cut.min(hash)));
            self.kept.pop();
        }
    }
}

impl Visitor for AnswerSample {
    type Block = ();

    fn calls<'a>(&mut self, calls: &[(Place<'a>, &'a Call<'a>)], arena: &'a Arena) -> anyhow::Result<()> {
        let answers =
            calls.iter().flat_map(|(place, call)| call.outcome.answers().iter().map(move |it| (place, call, it)));
        for (place, call, answer) in answers {
            let text = answer.text.unwrap_or_default();
            let hash = XxHash3_64::oneshot_with_seed(
                XxHash3_64::oneshot_with_seed(place.line, place.file.as_bytes()),
                text.as_bytes(),
            );
            if self.wants(hash) && text.len() <= MAX_BYTES / 2 {
                let example = SampledAnswer {
                    text: text.to_owned(),
                    tool: answer.tool.map(str::to_owned),
                    format: requested::schema_fields(call.record, false, arena),
                    tools: requested::schema_fields(call.record, true, arena),
                    from_columns: answer.origin == Origin::Columns,
                    labels: labels::labels(call, arena),
                };
                self.add(hash, example);
            }
        }
        Ok(())
    }

    fn unreadable(&mut self, place: Place<'_>, reason: &str) {
        self.damage.count(place, reason);
    }

    fn end_block(&mut self) -> anyhow::Result<()> {
        Ok(())
    }
}

#[test]
fn a_sample_does_not_depend_on_how_the_answers_were_shared_out() {
    let sampled = |workers: u64| {
        let share = |worker: u64| {
            let mut sample = AnswerSample::default();
            for number in (0..3 * MAX_ANSWERS as u64).filter(|number| number % workers == worker) {
                let example = SampledAnswer { text: number.to_string(), ..SampledAnswer::default() };
                sample.add(XxHash3_64::oneshot_with_seed(number, b"") % 40_000, example);
            }
            sample
        };
        (0..workers).map(share).fold(AnswerSample::default(), AnswerSample::merge).into_examples()
    };
    let alone = sampled(1);
    assert!((MAX_ANSWERS - 20..=MAX_ANSWERS).contains(&alone.len()));
    assert!(alone == sampled(2) && alone == sampled(5));
}
