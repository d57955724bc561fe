//! Looks at the head of a log before it is counted, and decides what no one record can tell: which field holds
//! the answer, whether calls repeat, whether the logger cuts. A log with two sound readings, or none, is refused.
//!
//! Knows nothing of files, threads or contracts.

mod candidates;
mod field;
mod fields;
mod habits;
mod kinds;
mod refusal;
mod repeats;
mod trial;
mod twins;
mod wrapping;

pub use fields::WITHHELD;
pub use refusal::mend;
pub use twins::check_overlap;

use crate::json::{self, Arena, Node};
use crate::record::{Call, Habits, Locations, Profile, Reader, ResponseForm};

/// The survey of one log.
#[derive(Clone, Copy)]
pub struct Survey<'s, 'a> {
    pub reader: &'a Reader,
    /// The log's first records with all their fields, as they are for a reader that may seek them elsewhere.
    pub head: &'s dyn Fn(&Reader) -> Vec<Node<'a>>,
    /// Whether `--where` keeps a call.
    pub wants: &'s dyn Fn(&Call<'a>) -> bool,
    /// No message may quote what a model wrote.
    pub no_text: bool,
    pub arena: &'a Arena,
}

/// Why counting a log would give wrong figures.
enum Doubt {
    /// More than one field may hold the answer.
    Field,
    /// What this field holds is no answer but something around one, in a shape that is not known.
    Envelope(String),
    /// The answers under this name are spread over columns.
    Spread(String),
    Fragments,
    /// The logger has changed the answers in this field, in a way that cannot be undone.
    Garbled(String),
    /// Not every record with a response field holds an answer, and the others may be told by their kinds.
    Mixed(Option<kinds::RecordKinds>),
    /// Calls have two records each, and the second may be told by its kind.
    Twice(Option<kinds::RecordKinds>),
}

impl<'a> Survey<'_, 'a> {
    /// How to read the log that begins with `records`, which need only the fields that the reader touches.
    pub fn profile(self, name: &str, records: &[Node<'a>]) -> anyhow::Result<Profile> {
        self.decide(records).map_err(|doubt| anyhow::anyhow!(self.refuse(name, &doubt).replace('\n', "\n  ")))
    }

    fn decide(self, records: &[Node<'a>]) -> Result<Profile, Doubt> {
        let mut profile = records.first().copied().map(Profile::of_keys).unwrap_or_default();
        let guesses = self.reader.locations.response.is_none();
        if guesses {
            field::rule_out(&mut profile, records, self.arena);
        }
        // Parsing every string, in case it is a body, would be most of the survey's work.
        let (first, rest) = records.split_at(records.len().min(1));
        let mut calls = self.read(first, &profile);
        if habits::form(&calls, self.arena) == ResponseForm::Answers {
            profile.form = ResponseForm::Answers;
        }
        calls.extend(self.read(rest, &profile));
        if guesses {
            profile.body_at = field::body_at(records, &calls, self.arena);
        }
        if !self.reader.locations.verbatim {
            profile.habits.wrapper = wrapping::wrapper(&calls, self.arena);
        }
        if profile.body_at.is_some() || profile.habits.wrapper.is_some() {
            calls = self.read(records, &profile);
        }
        // A place that holds a body in some records and other things in the rest is no place of bodies.
        if profile.body_at.is_some() && habits::form(&calls, self.arena) != ResponseForm::Bodies {
            profile.body_at = None;
            calls = self.read(records, &profile);
        }

        // With --error, the user has said what the failures are.
        let doubts_errors = self.reader.locations.error.is_none();
        profile.habits = Habits { wrapper: profile.habits.wrapper, ..habits::of(&calls, doubts_errors, self.arena) };
        let form = habits::form(&calls, self.arena);
        profile.saw_few_answers = calls.iter().filter(|call| call.logs_answer()).nth(2).is_none();

        // What --where leaves out cannot spoil a count. If that is the whole head, the rest of the log is like it.
        if calls.iter().any(self.wants) {
            calls.retain(self.wants);
            self.check_answers(&calls)?;
            self.check_twins(&calls, &profile)?;
            self.check_kinds(&calls, &profile)?;
            profile.first_calls = twins::first_calls(&calls);
        } else {
            self.check_answers(&calls)?;
        }
        profile.form = form;
        Ok(profile)
    }

    /// Doubts that what `calls` hold are a model's whole answers.
    fn check_answers(self, calls: &[Call<'a>]) -> Result<(), Doubt> {
        let Locations { response, verbatim, .. } = &self.reader.locations;
        field::check_spread(calls, self.arena)?;
        if response.is_none() && self.has_rival(calls) {
            Err(Doubt::Field)
        } else if !verbatim && let Some(field) = wrapping::envelope(calls, self.arena) {
            Err(Doubt::Envelope(field.into()))
        } else if repeats::are_fragments(calls, self.arena) {
            Err(Doubt::Fragments)
        } else if !verbatim && let Some(field) = wrapping::garbled(calls, self.arena) {
            Err(Doubt::Garbled(field.into()))
        } else {
            Ok(())
        }
    }

    /// The wanted `calls` with all their fields: a row of a table has only the columns that are read.
    fn in_full(self, calls: &[Call<'a>], profile: &Profile) -> Vec<Call<'a>> {
        if calls.first().is_none_or(|call| !call.record.source().is_empty()) {
            return calls.into();
        }
        // A path to the whole row needs every column.
        let whole = Reader::new(Locations { id: "$".parse().ok(), ..self.reader.locations.clone() });
        self.read(&(self.head)(&whole), profile).into_iter().filter(|call| (self.wants)(call)).collect()
    }

    fn read(self, records: &[Node<'a>], profile: &Profile) -> Vec<Call<'a>> {
        let mut calls = Vec::with_capacity(records.len());
        records.iter().for_each(|record| self.reader.read(*record, profile, self.arena, &mut |call| calls.push(*call)));
        calls
    }
}

/// Whether a text sets out to be a JSON object or a list of them, however it goes on.
fn looks_like_json(text: &str) -> bool {
    let opened = text.trim_ascii_start().trim_start_matches(['[', ' ', '\n']);
    opened.starts_with('{') || text.contains("```json") || text.contains("{\"") || text.contains("{\n")
}

/// Whether two texts are equal, but for the spaces that a parser would drop.
fn is_same(a: &str, b: &str, arena: &Arena) -> bool {
    let compact = |text| json::parse_lenient(text, arena).ok().map(|value| value.to_string());
    a == b || compact(a).is_some_and(|a| Some(a) == compact(b))
}
