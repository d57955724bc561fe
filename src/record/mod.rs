//! From a log record to the model calls in it.
//!
//! Knows nothing of files, Arrow or contracts: every record arrives as a tape.

mod call;

pub use call::{Answer, Call, Finish, Origin, Outcome};

use crate::json::{Arena, Node};

/// A path into a record as a user types it, such as `metadata.prompt` or `choices[0].text`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldPath(String);

impl std::str::FromStr for FieldPath {
    type Err = anyhow::Error;
    fn from_str(text: &str) -> anyhow::Result<Self> {
        Ok(FieldPath(text.into()))
    }
}

impl std::fmt::Display for FieldPath {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl FieldPath {
    /// Whether this is `$`, the record itself.
    pub fn is_root(&self) -> bool {
        self.0 == "$"
    }

    pub fn find<'a>(&self, record: Node<'a>, _arena: &'a Arena) -> Option<Node<'a>> {
        record.get(&self.0)
    }

    /// Whether following this path can touch the Parquet column with these names (see [`Reader::needs`]).
    pub fn needs(&self, column: &[&str]) -> bool {
        column.first() == Some(&self.0.as_str())
    }
}

/// Where things are in a record, when the user says so.
#[derive(Clone, Debug, Default)]
pub struct Locations {
    pub response: Option<FieldPath>,
    pub id: Option<FieldPath>,
    pub time: Option<FieldPath>,
    pub finish: Option<FieldPath>,
}

/// Finds the calls in records.
#[derive(Clone, Debug, Default)]
pub struct Reader {
    locations: Locations,
}

impl Reader {
    pub fn new(locations: Locations) -> Self {
        Reader { locations }
    }

    /// Calls `each` at least once: for every call in `record`, or to say that it is none.
    pub fn read<'a>(&'a self, record: Node<'a>, arena: &'a Arena, each: &mut dyn FnMut(&Call<'a>)) {
        todo!()
    }

    /// Whether `--response '$'` is in force, so that a line is an answer and not a record.
    pub fn lines_are_answers(&self) -> bool {
        self.locations.response.as_ref().is_some_and(FieldPath::is_root)
    }

    /// The call that a line is, under `--response '$'`.
    pub fn read_line<'a>(&'a self, line: &'a str, arena: &'a Arena, each: &mut dyn FnMut(&Call<'a>)) {
        todo!()
    }

    /// Whether a Parquet leaf column must be decoded. `column` holds the names of the struct fields
    /// that lead to it; lists add no name, and the names stop at a map. `all` holds every leaf of the file.
    pub fn needs(&self, column: &[&str], all: &[Vec<&str>]) -> bool {
        true
    }
}

/// A time as RFC 3339, with a space, as a date, or as epoch seconds to nanoseconds. No zone means UTC.
pub fn parse_time(text: &str) -> Option<jiff::Timestamp> {
    text.parse().ok()
}

/// The dotted paths of a record's fields, a few levels deep, for messages that list the fields seen.
pub fn field_names(record: Node<'_>, arena: &Arena) -> Vec<String> {
    record.members().map(|(key, _)| key.to_owned()).collect()
}

/// Why a log gave no response, and the mend, from a few of its records.
pub fn explain_no_response(samples: &[Node<'_>], reader: &Reader, arena: &Arena) -> String {
    String::new()
}
