//! The fields of a record that could explain a failure, and conditions on them.

use std::collections::VecDeque;

use foldhash::HashMap;

use crate::json::{Arena, Node};
use crate::path::{self, FieldPath};
use crate::record::{Call, Words, is_credential};
use crate::time;

/// Shallow fields come first, so these limits drop what lies deep in a tracer's metadata.
const MOST_FIELDS: usize = 4000;
const MOST_ELEMENTS: usize = 20;
const DEEPEST: usize = 5;
/// A longer value is a text, not a label.
const LONGEST_VALUE: usize = 100;

/// Names for what comes of the response, so that they follow a failure and do not explain it.
const CONSEQUENCES: &str = "accepted attempt completion correct cost done duration elapsed error eval exception fail \
    failed failure finish invalid latency level ok outcome output parse parsed passed reason rejected retries retry score \
    seconds severity spend status succeeded success total truncated valid validated validation verdict";
/// Names for what is set before the call, even beside such a word: `max_output_tokens`.
const SETTINGS: &str = "budget effort format limit max prompt";
const TIMES: &str = "at created date day hour ms time timestamp ts";

/// Finds the fields of records. It remembers what it made of each name.
#[derive(Default)]
pub struct Walker {
    left_out: HashMap<Box<str>, bool>,
}

impl Walker {
    /// Shows the path and the value of each field. Each value of a list of labels is shown, under `tags[*]`.
    /// Says whether that was all.
    pub fn walk<'a>(&mut self, call: &Call<'a>, arena: &'a Arena, mut each: impl FnMut(&str, &str)) -> bool {
        call.model.into_iter().for_each(|model| each("model", model));
        let mut holders = VecDeque::from([("", call.record, 1)]);
        let (mut path, mut fields) = (String::new(), 0);
        while let Some((parent, holder, depth)) = holders.pop_front() {
            let attributes = path::attributes(holder).map(|(key, value)| (key, path::plain(value, arena)));
            for (key, value) in holder.members().chain(attributes) {
                path.clear();
                path.push_str(parent);
                path::push_key(&mut path, key);
                let name = path.trim_start_matches('.');
                let is_shown = name == "model" && call.model.is_some();
                if is_shown || name == call.field.trim_start_matches("$.") || self.leaves_out(key) {
                    continue;
                }
                fields += 1;
                if fields > MOST_FIELDS {
                    return false;
                }
                let value = value.decoded(arena);
                if let Some(label) = label(value, arena) {
                    let may_be_time = label.len() >= "20261021".len() && label.as_bytes()[0].is_ascii_digit();
                    if !(may_be_time && time::of(value, arena).is_some()) {
                        each(name, label);
                    }
                } else if value.is_object() || path::attributes(value).next().is_some() {
                    holders.extend((depth < DEEPEST).then(|| (&*arena.alloc_str(&path), value, depth + 1)));
                } else if value.is_array() && value.len() <= MOST_ELEMENTS {
                    let name = format!("{name}[*]");
                    value
                        .elements()
                        .filter(|element| element.is_string())
                        .filter_map(|element| label(element, arena))
                        .for_each(|label| each(&name, label));
                }
            }
        }
        true
    }

    pub fn leaves_out(&mut self, key: &str) -> bool {
        if let Some(&known) = self.left_out.get(key) {
            return known;
        }
        // Some logs use ids as keys.
        if key.bytes().filter(u8::is_ascii_digit).count() > 5 {
            return true;
        }
        let words = Words(key);
        let left_out = key.len() > LONGEST_VALUE
            || key.split('.').any(|name| Words(name).name_model_text())
            || (words.any_of(CONSEQUENCES) && !words.any_of(SETTINGS))
            || words.ends_in(TIMES)
            || is_credential(key, "")
            || words.any_of("header")
            // The schema of a request, which is large and says what its name does.
            || matches!(key, "schema" | "properties");
        if self.left_out.len() < 2 * MOST_FIELDS {
            self.left_out.insert(key.into(), left_out);
        }
        left_out
    }
}

fn label<'a>(value: Node<'a>, arena: &'a Arena) -> Option<&'a str> {
    let is_label = !(value.is_null() || value.is_object() || value.is_array()) && value.source().len() <= LONGEST_VALUE;
    is_label.then(|| value.str_in(arena).unwrap_or_else(|| value.source().strip_suffix(".0").unwrap_or(value.source())))
}

/// The number that a value is. A cell of a CSV file is text, whatever it holds.
pub fn number(label: &str) -> Option<f64> {
    label.parse().ok().filter(|number: &f64| number.is_finite())
}

#[derive(Clone, Debug, PartialEq)]
pub struct FieldTest {
    pub path: FieldPath,
    pub test: Test,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Test {
    Is(String),
    AtLeast(f64),
    Under(f64),
    Absent,
}

impl FieldTest {
    pub fn holds<'a>(&self, call: &Call<'a>, arena: &'a Arena) -> bool {
        if let (Some(model), "model") = (call.model, self.path.as_str()) {
            return self.test.passes([model]);
        }
        if !self.path.as_str().ends_with("[*]") {
            return self.test.passes(self.path.find(call.record, arena).and_then(|value| label(value, arena)));
        }
        let mut labels = bumpalo::collections::Vec::new_in(arena);
        self.path.find_all(call.record, arena, &mut |value| labels.extend(label(value, arena)));
        self.test.passes(labels)
    }
}

impl Test {
    /// `labels` are the values of the field: one, none if it is absent, or those of a list.
    pub fn passes<'l>(&self, labels: impl IntoIterator<Item = &'l str>) -> bool {
        let mut labels = labels.into_iter();
        match self {
            Test::Is(wanted) => labels.any(|label| label == wanted),
            Test::AtLeast(bound) => labels.filter_map(number).any(|number| number >= *bound),
            Test::Under(bound) => labels.filter_map(number).any(|number| number < *bound),
            Test::Absent => labels.next().is_none(),
        }
    }

    /// As the report writes it.
    pub fn to_json(&self) -> serde_json::Value {
        match self {
            Test::Is(label) => label.as_str().into(),
            Test::AtLeast(bound) => format!(">= {bound}").into(),
            Test::Under(bound) => format!("< {bound}").into(),
            Test::Absent => serde_json::Value::Null,
        }
    }
}
