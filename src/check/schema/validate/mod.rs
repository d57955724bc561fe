//! Hands a document to the `jsonschema` crate, set up to read the tape and to keep numbers exact.

mod digest;
mod format;
mod instance;
mod keywords;
mod streamline;

use jsonschema::{Draft, ValidationError, ValidationOptions, ValidatorMap};
use serde_json::Value;

pub use self::digest::digest;
pub use self::format::lacks_only_timezone;
use self::instance::Tape;
use super::walk;
use crate::check::{Kind, Kinds};

pub type SchemaValidator = jsonschema::Validator<Tape>;

/// A validator for every subschema, by its pointer.
pub type Validators = ValidatorMap<Tape>;

/// Which of the two faults that can be tolerated a validator lets through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Leniency(u8);

impl Leniency {
    pub const STRICT: Leniency = Leniency(0);
    pub const FLOATS: Leniency = Leniency(1);
    pub const LOCAL_TIMES: Leniency = Leniency(2);
    /// From the strictest on.
    pub const ALL: [Leniency; 4] = [Leniency(0), Leniency(1), Leniency(2), Leniency(3)];

    const KINDS: [(Leniency, Kind); 2] =
        [(Leniency::FLOATS, Kind::FloatForInteger), (Leniency::LOCAL_TIMES, Kind::MissingTimezone)];

    pub fn tolerating(kinds: Kinds) -> Self {
        Self::KINDS.iter().filter(|(_, kind)| kinds.contains(*kind)).fold(Self::STRICT, |all, (one, _)| all.with(*one))
    }

    pub fn with(self, other: Self) -> Self {
        Leniency(self.0 | other.0)
    }

    pub fn includes(self, other: Self) -> bool {
        self.with(other) == self
    }

    /// The faults that this lets through and `other` does not.
    pub fn beyond(self, other: Self) -> Kinds {
        let mut kinds = Kinds::default();
        for (leniency, kind) in Self::KINDS {
            if self.includes(leniency) && !other.includes(leniency) {
                kinds.insert(kind);
            }
        }
        kinds
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0.into()
    }
}

pub fn compile(document: &Value, leniency: Leniency) -> Result<SchemaValidator, ValidationError<'static>> {
    options(leniency).build(&lower(streamline::streamline(document), leniency))
}

pub fn compile_each(document: &Value, leniency: Leniency) -> Result<Validators, ValidationError<'static>> {
    options(leniency).build_map(&lower(document.clone(), leniency))
}

/// Leaves only what asserts, with numbers in our exact keywords. No subschema moves.
pub fn lower(mut schema: Value, leniency: Leniency) -> Value {
    if let Value::Object(object) = &mut schema {
        keywords::take_numbers(object, leniency);
        object.retain(|keyword, _| !is_inert(keyword) && keyword != walk::EXACT);
        for child in walk::children_mut(object) {
            *child = lower(child.take(), leniency);
        }
    }
    schema
}

fn is_inert(keyword: &str) -> bool {
    keyword == "discriminator" || walk::ANNOTATIONS.contains(&keyword)
}

fn options(leniency: Leniency) -> ValidationOptions<'static, std::sync::Arc<dyn jsonschema::Retrieve>, Tape> {
    let options = jsonschema::options_for::<Tape>()
        .with_draft(Draft::Draft202012)
        .offline()
        .should_validate_formats(true)
        .with_keyword(keywords::NUMBER, |_, value, _| Ok(Box::new(keywords::NumberKeyword::new(value))))
        .with_keyword(keywords::AMONG, |_, value, _| Ok(Box::new(keywords::Among::new(value))));
    format::own_checks(leniency).into_iter().fold(options, |options, (name, check)| options.with_format(name, check))
}
