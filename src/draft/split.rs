//! Finds the tasks that share a log, and the field of the record that tells them apart.
//!
//! Each field in turn parts the answers by its values. Parts that asked for the same format, or whose answers have
//! the same keys, are one task. The field wins whose tasks describe their answers best.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::ParsedAnswer;
use crate::record::Words;

/// A field with more values names users or inputs, not tasks.
const MOST_VALUES: usize = 64;
/// Fewer answers say nothing of a task's shape.
const FEWEST_ANSWERS: usize = 5;

/// What an answer shows of its task.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shape<'a> {
    /// A hash of the schema, or of the names of the tools, that its request has.
    pub format: Option<u64>,
    /// Empty if the answer holds no JSON.
    pub keys: BTreeSet<&'a str>,
}

pub struct Split<'a> {
    /// Such as `record.feature`.
    pub field: &'a str,
    /// The values of each task, the most frequent first, as literals. `None` stands for records that lack the field.
    pub tasks: Vec<Vec<Option<&'a str>>>,
    /// Values with too little JSON to draft from.
    pub left_out: Vec<Option<&'a str>>,
    /// How far the answers are from the shapes of their tasks, in answers.
    distance: f64,
}

/// How many answers have each shape.
#[derive(Default)]
struct Shapes<'s, 'a>(BTreeMap<&'s Shape<'a>, usize>);

pub fn find<'a>(answers: &[ParsedAnswer<'a>]) -> Option<Split<'a>> {
    let mut values = BTreeMap::<&str, BTreeSet<&str>>::new();
    for (field, value) in answers.iter().flat_map(|answer| answer.example.labels()) {
        let seen = values.entry(field).or_default();
        seen.extend((seen.len() <= MOST_VALUES).then_some(value));
    }
    let fields = values.into_iter().filter(|(_, values)| values.len() <= MOST_VALUES);
    let splits: Vec<_> = fields.filter_map(|(field, _)| split_by(field, answers)).collect();
    // Among fields that split the answers about as well, the plainest is the likeliest to suit later logs too.
    let enough = splits.iter().map(|split| split.distance).reduce(f64::min)? + answers.len() as f64 / 1000.0;
    let plainness = |split: &Split<'_>| {
        let is_named_so = Words(split.field).any_of("feature route task");
        let is_numbered = split.tasks.iter().flatten().flatten().all(|value| !value.contains(char::is_alphabetic));
        let is_makeshift = split.field.ends_with("model") || split.field.ends_with("required");
        (!is_named_so, is_numbered, split.tasks.iter().flatten().count(), is_makeshift, split.field.len())
    };
    splits.into_iter().filter(|split| split.distance <= enough).min_by_key(plainness)
}

/// Whether a tenth of the answers in text have one shape, and another tenth a different one.
pub fn is_mixed(answers: &[ParsedAnswer<'_>]) -> bool {
    let shapes = Shapes::of(answers.iter().filter(|answer| answer.example.tool.is_none() && answer.root.is_some()));
    let total = shapes.total();
    let common = || shapes.0.iter().filter(|(_, count)| super::is_common(**count, total)).map(|(&shape, _)| shape);
    // A shape whose keys are all among another's is the same task, less some optional keys.
    let is_part = |one: &Shape<'_>, other: &Shape<'_>| one.format == other.format && one.keys.is_subset(&other.keys);
    common().any(|a| common().any(|b| a.likeness(b) <= 0.5 && !is_part(a, b) && !is_part(b, a)))
}

fn split_by<'a>(field: &'a str, answers: &[ParsedAnswer<'a>]) -> Option<Split<'a>> {
    let mut parts = BTreeMap::<Option<&str>, Vec<&ParsedAnswer<'a>>>::new();
    answers.iter().for_each(|answer| parts.entry(answer.example.label(field)).or_default().push(answer));
    let mut parts: Vec<_> = parts.into_iter().map(|(value, part)| (value, Shapes::of(part.into_iter()))).collect();
    parts.sort_by_key(|(_, shapes)| Reverse(shapes.total()));

    let mut split = Split { field, tasks: Vec::new(), left_out: Vec::new(), distance: 0.0 };
    let (mut usual, mut members, mut distinct) = (Vec::<Shape<'a>>::new(), Vec::new(), 0);
    for (value, shapes) in &parts {
        let shape = shapes.usual();
        let task = match usual.iter().position(|task| task.likeness(&shape) > 0.5) {
            Some(task) => task,
            None if shape.format.is_some() || shapes.total() >= FEWEST_ANSWERS => {
                // If the answers differ widely among themselves, they are failures of some task and not
                // a task of their own.
                distinct += usize::from(shapes.distance(&shape) < 0.3 * shapes.total() as f64);
                usual.push(shape);
                split.tasks.push(Vec::new());
                usual.len() - 1
            }
            None => {
                split.distance += shapes.total() as f64;
                split.left_out.push(*value);
                continue;
            }
        };
        split.distance += shapes.distance(&usual[task]);
        split.tasks[task].push(*value);
        members.extend(shapes.0.iter().map(|(&shape, &count)| (task, shape, count)));
    }
    // A field that only leans towards a task, as a customer may, would send its other answers to the wrong schema.
    let is_astray = |task: usize, shape: &Shape<'_>| {
        shape.likeness(&usual[task]) <= 0.5 && usual.iter().any(|other| shape.likeness(other) > 0.5)
    };
    let astray: usize = members.iter().filter(|&&(task, shape, _)| is_astray(task, shape)).map(|member| member.2).sum();
    (distinct > 1 && astray * 20 <= members.iter().map(|member| member.2).sum()).then_some(split)
}

impl Shape<'_> {
    /// From 0 to 1. The requested formats decide if both have one, and otherwise the keys of the answers.
    fn likeness(&self, other: &Shape<'_>) -> f64 {
        if let (Some(one), Some(other)) = (self.format, other.format) {
            return f64::from(one == other);
        }
        let shared = self.keys.intersection(&other.keys).count();
        shared as f64 / (self.keys.len() + other.keys.len() - shared).max(1) as f64
    }
}

impl<'s, 'a> Shapes<'s, 'a> {
    fn of(answers: impl Iterator<Item = &'s ParsedAnswer<'a>>) -> Self {
        let mut shapes = Shapes::default();
        for shape in answers.map(|answer| &answer.shape).filter(|&shape| *shape != Shape::default()) {
            *shapes.0.entry(shape).or_default() += 1;
        }
        shapes
    }

    fn total(&self) -> usize {
        self.0.values().sum()
    }

    /// The format of nearly all the requests that have one, and the keys of most of the answers that have any.
    fn usual(&self) -> Shape<'a> {
        let (mut formats, mut keys, mut with_keys) = (BTreeMap::<u64, usize>::new(), BTreeMap::<&str, usize>::new(), 0);
        for (shape, count) in &self.0 {
            shape.format.iter().for_each(|&format| *formats.entry(format).or_default() += count);
            shape.keys.iter().for_each(|key| *keys.entry(key).or_default() += count);
            with_keys += if shape.keys.is_empty() { 0 } else { *count };
        }
        let with_format: usize = formats.values().sum();
        Shape {
            format: formats.into_iter().find(|(_, count)| count * 10 >= with_format * 9).map(|(format, _)| format),
            keys: keys.into_iter().filter(|(_, count)| count * 2 > with_keys).map(|(key, _)| key).collect(),
        }
    }

    fn distance(&self, from: &Shape<'_>) -> f64 {
        self.0.iter().map(|(shape, &count)| (1.0 - shape.likeness(from)) * count as f64).sum()
    }
}
