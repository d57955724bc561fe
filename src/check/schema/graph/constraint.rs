//! The keywords about a value itself. Each is compiled as a schema of its own, to learn which one a value fails.

use std::sync::OnceLock;

use serde_json::{Map, Value};

use crate::check::Kind;
use crate::check::schema::pydantic::{IN_STRING, MAX_DIGITS, MAX_PLACES, MAX_WHOLE_DIGITS};
use crate::check::schema::validate::{self, Leniency, SchemaValidator};
use crate::check::schema::walk::{EXACT, exact_text};
use crate::json::Node;

/// A keyword, the kind of its failure, and what it expects, with `#` for its value.
const KEYWORDS: &[(&str, Kind, &str)] = &[
    ("minimum", Kind::OutOfRange, "at least #"),
    ("exclusiveMinimum", Kind::OutOfRange, "more than #"),
    ("maximum", Kind::OutOfRange, "at most #"),
    ("exclusiveMaximum", Kind::OutOfRange, "less than #"),
    ("multipleOf", Kind::NotMultiple, "a multiple of #"),
    (MAX_DIGITS, Kind::OutOfRange, "at most # digit(s)"),
    (MAX_WHOLE_DIGITS, Kind::OutOfRange, "at most # digit(s) before the point"),
    (MAX_PLACES, Kind::NotMultiple, "at most # decimal place(s)"),
    ("minLength", Kind::WrongLength, "at least # character(s)"),
    ("maxLength", Kind::WrongLength, "at most # character(s)"),
    ("minItems", Kind::WrongLength, "at least # item(s)"),
    ("maxItems", Kind::WrongLength, "at most # item(s)"),
    ("minProperties", Kind::WrongLength, "at least # key(s)"),
    ("maxProperties", Kind::WrongLength, "at most # key(s)"),
    ("format", Kind::BadFormat, "the format #"),
    ("pattern", Kind::PatternMismatch, "a match of the pattern #"),
    ("uniqueItems", Kind::DuplicateItems, "items that all differ"),
];

pub struct Constraint {
    pub kind: Kind,
    pub expected: String,
    probe: Probe,
}

impl Constraint {
    /// Those of one schema object, in order of precedence.
    pub fn all(schema: &Map<String, Value>, leniency: Leniency) -> Vec<Constraint> {
        let constraint = |&(keyword, kind, wording): &(&str, Kind, &str)| {
            let (value, text) = (schema.get(keyword)?, exact_text(schema, keyword)?);
            let wording = wording.replace("(s)", if text == "1" { "" } else { "s" });
            let mut expected = wording.replace('#', &crate::text::head(value.as_str().unwrap_or(&text), 120));
            if let Some(example) = value.as_str().filter(|_| keyword == "format").and_then(example) {
                expected += &format!(" (such as \"{example}\")");
            }
            let probe =
                serde_json::json!({keyword: value, EXACT: {keyword: text}, IN_STRING: schema.contains_key(IN_STRING)});
            Some(Constraint { kind, expected, probe: Probe::new(probe, leniency) })
        };
        KEYWORDS.iter().filter_map(constraint).collect()
    }

    /// The kind of fault that `node` has, if it fails this keyword.
    pub fn fault(&self, node: Node<'_>) -> Option<Kind> {
        if self.probe.accepts(node) {
            return None;
        }
        let format = self.probe.schema["format"].as_str();
        let formatted = format.zip(node.as_str());
        Some(if formatted.is_some_and(|(format, text)| validate::lacks_only_timezone(format, &text)) {
            Kind::MissingTimezone
        } else {
            self.kind
        })
    }
}

fn example(format: &str) -> Option<&'static str> {
    match format {
        "date" => Some("2025-03-09"),
        "date-time" => Some("2025-03-09T14:30:00Z"),
        "time" => Some("14:30:00Z"),
        "duration" => Some("PT1H30M"),
        _ => None,
    }
}

/// A schema of one keyword, compiled when it is first needed.
pub struct Probe {
    schema: Value,
    leniency: Leniency,
    validator: OnceLock<Option<SchemaValidator>>,
}

impl Probe {
    pub fn new(schema: Value, leniency: Leniency) -> Self {
        Probe { schema, leniency, validator: OnceLock::new() }
    }

    pub fn accepts(&self, node: Node<'_>) -> bool {
        let validator = self.validator.get_or_init(|| validate::compile(&self.schema, self.leniency).ok());
        validator.as_ref().is_none_or(|validator| validator.is_valid(node))
    }
}
