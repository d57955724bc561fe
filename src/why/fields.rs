//! The fields of a record that could explain a failure, and conditions on them.

use std::collections::VecDeque;
use std::sync::Arc;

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

/// The path of a field. Each worker makes it once.
pub type Path = Arc<str>;

/// What a field holds.
pub enum Held<'a> {
    Label(&'a str),
    /// The call's answer again, under whatever name.
    Answer,
}

/// Finds the fields of records. It remembers the paths that it has met, as a tree whose root is the first.
#[derive(Default)]
pub struct Walker(Vec<Place>);

#[derive(Default)]
struct Place {
    path: Path,
    /// The place of each key beneath it, unless that is left out.
    keys: HashMap<Box<str>, Option<usize>>,
    /// `path[*]`
    elements: Option<Path>,
}

impl Walker {
    /// Shows each field. Each value of a list of labels is shown, under `tags[*]`. Says whether that was all.
    pub fn walk<'a>(&mut self, call: &Call<'a>, arena: &'a Arena, mut each: impl FnMut(&Path, Held<'_>)) -> bool {
        // Some logs have new keys in every record.
        if self.0.is_empty() || self.0.len() > 4 * MOST_FIELDS {
            self.0 = vec![Place::default()];
        }
        let model = call.model.zip(self.child(0, "model"));
        model.inspect(|&(model, place)| each(&self.0[place].path, Held::Label(model)));
        let answer = call.field.trim_start_matches("$.");
        let (mut holders, mut fields) = (VecDeque::from([(0, call.record, 1)]), 0);
        while let Some((parent, holder, depth)) = holders.pop_front() {
            let attributes = path::attributes(holder).map(|(key, value)| (key, path::plain(value, arena)));
            for (key, value) in holder.members().chain(attributes) {
                let Some(place) = self.child(parent, key) else { continue };
                let Place { path, elements, .. } = &mut self.0[place];
                if model.is_some_and(|(_, shown)| shown == place) || **path == *answer {
                    continue;
                }
                fields += 1;
                if fields > MOST_FIELDS {
                    return false;
                }
                if call.is_repeated_in(value, arena) {
                    each(path, Held::Answer);
                    continue;
                }
                let value = value.decoded(arena);
                if let Some(label) = label(value, arena) {
                    let may_be_time = label.len() >= "20261021".len() && label.as_bytes()[0].is_ascii_digit();
                    if !(may_be_time && time::of(value, arena).is_some()) {
                        each(path, Held::Label(label));
                    }
                } else if value.is_object() || path::attributes(value).next().is_some() {
                    holders.extend((depth < DEEPEST).then_some((place, value, depth + 1)));
                } else if value.is_array() && value.len() <= MOST_ELEMENTS {
                    let path = elements.get_or_insert_with(|| format!("{path}[*]").into());
                    for element in value.elements().filter(|element| element.is_string()) {
                        let held = if call.is_repeated_in(element, arena) {
                            Some(Held::Answer)
                        } else {
                            label(element, arena).map(Held::Label)
                        };
                        held.into_iter().for_each(|held| each(path, held));
                    }
                }
            }
        }
        true
    }

    fn child(&mut self, parent: usize, key: &str) -> Option<usize> {
        if let Some(&known) = self.0[parent].keys.get(key) {
            return known;
        } else if is_id(key) {
            return None;
        }
        let mut path = self.0[parent].path.to_string();
        path::push_key(&mut path, key);
        self.0.push(Place { path: path.trim_start_matches('.').into(), ..Place::default() });
        let place = (!is_left_out(key)).then_some(self.0.len() - 1);
        self.0[parent].keys.insert(key.into(), place);
        place
    }
}

/// Some logs use ids as keys.
fn is_id(key: &str) -> bool {
    key.len() > LONGEST_VALUE || key.bytes().filter(u8::is_ascii_digit).count() > 5
}

pub fn is_left_out(key: &str) -> bool {
    let words = Words(key);
    is_id(key)
        || key.split('.').any(|name| Words(name).name_model_text())
        || (words.any_of(CONSEQUENCES) && !words.any_of(SETTINGS))
        || words.ends_in(TIMES)
        || is_credential(key, "")
        || words.any_of("header")
        // The schema of a request, which is large and says what its name does.
        || matches!(key, "schema" | "properties")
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
