//! From a log record to the model calls in it.
//!
//! Knows nothing of files, Arrow or contracts: every record arrives as a tape, and is recognised on its own.

mod answers;
mod attempt;
mod body;
mod call;
mod clues;
mod columns;
mod ending;
mod explain;
mod failure;
mod flat;
mod layout;
mod otlp;
mod provider_error;
mod reason;
mod request;
#[cfg(test)]
mod tests;
mod value;
mod vocabulary;

pub use attempt::is_result as is_retry_result;
pub use attempt::*;
pub use call::{Answer, AppError, Call, Finish, Origin, Outcome};
pub use explain::{WITHHELD, explain_no_response, field_names};
pub use layout::{Layout, read_choices};
pub use provider_error::{ErrorKind, ProviderError};
pub use reason::Reason;
pub use request::*;
pub use value::Value;
pub use vocabulary::Words;

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use crate::json::{self, Arena, Node};
use crate::path::FieldPath;
pub use ending::Ending;
use flat::Flat;

/// Where things are in a record, when the user says so.
#[derive(Clone, Debug, Default)]
pub struct Locations {
    pub response: Option<FieldPath>,
    pub id: Option<FieldPath>,
    pub time: Option<FieldPath>,
    pub finish: Option<FieldPath>,
    pub error: Option<FieldPath>,
    /// Where the records are in each JSON value.
    pub records: Option<FieldPath>,
    /// The value at `response` is the answer, even if it looks like a provider's body.
    pub verbatim: bool,
}

/// Finds the calls in records.
#[derive(Debug, Default)]
pub struct Reader {
    pub locations: Locations,
    /// Whether any record has had a value at the path of the id, of the time and of the finish reason.
    found: [AtomicBool; 3],
}

impl Reader {
    pub fn new(locations: Locations) -> Self {
        Reader { locations, found: Default::default() }
    }

    /// Calls `each` at least once: for every call in `record`, or to say that it is none.
    pub fn read<'a>(&'a self, record: Node<'a>, arena: &'a Arena, each: &mut dyn FnMut(&Call<'a>)) {
        if otlp::is_batch(record) && !self.lines_are_answers() {
            return self.read_batch(record, arena, each);
        }
        let mut call = match &self.locations.response {
            Some(path) if path.is_root() => whole(Answer::of(record, arena), arena),
            // The results of a retry are in the provider's layout, whatever that of the first log.
            Some(path) if !attempt::is_result(record) => read_at(path, record, arena),
            _ => recognise(record, arena),
        };
        self.locate(&mut call, record, arena);
        each(&call);
    }

    fn read_batch<'a>(&'a self, batch: Node<'a>, arena: &'a Arena, each: &mut dyn FnMut(&Call<'a>)) {
        let mut items = otlp::items(batch, arena).peekable();
        if items.peek().is_none() {
            each(&Call { record: batch, ..Call::not_a_call() });
        }
        for (item, is_event) in items {
            let mut call = layout::read_span(item, arena).unwrap_or(Call::not_a_call());
            match &self.locations.response {
                Some(path) if path.find(item, arena).is_some() => {
                    let Call { outcome, field, .. } = read_at(path, item, arena);
                    call = Call { outcome, field, ..call };
                }
                Some(_) if !call.outcome.answers().is_empty() => call.outcome = Outcome::NoOutput(Reason::NotAtPath),
                None if is_event => call.outcome = Outcome::Skipped(Reason::LogEvent),
                _ => {}
            }
            self.locate(&mut call, item, arena);
            each(&call);
        }
    }

    /// Applies `--id`, `--time` and `--finish` to a record that has those fields.
    #[inline]
    fn locate<'a>(&self, call: &mut Call<'a>, record: Node<'a>, arena: &'a Arena) {
        let find = |path: &Option<FieldPath>| path.as_ref()?.find(record, arena).filter(|value| !value.is_null());
        // Reading first keeps the workers from writing to one cache line at every record.
        let note = |found: &AtomicBool| {
            if !found.load(Relaxed) {
                found.store(true, Relaxed);
            }
        };
        let [id_found, time_found, finish_found] = &self.found;
        call.record = record;
        if let Some(id) = find(&self.locations.id).and_then(|id| id.label(arena)) {
            call.id = Some(id);
            note(id_found);
        }
        if let Some(time) = find(&self.locations.time).and_then(|time| time.time(arena)) {
            call.time = Some(time);
            note(time_found);
        }
        if let Some(reason) = find(&self.locations.finish) {
            call.outcome = call.outcome.ended(Ending::of(reason), arena);
            note(finish_found);
        }
    }

    /// A sentence for each of `--id`, `--time` and `--finish` that found nothing in the records read so far.
    pub fn fruitless_paths(&self) -> impl Iterator<Item = String> {
        let Locations { id, time, finish, .. } = &self.locations;
        let sought =
            [(id, "an id"), (time, "a time (RFC 3339, or epoch seconds to nanoseconds)"), (finish, "a finish reason")];
        let unfound = sought.into_iter().zip(&self.found).filter(|(_, found)| !found.load(Relaxed));
        unfound.filter_map(|((path, what), _)| Some(format!("no record has {what} at `{}`", path.as_ref()?)))
    }

    /// Whether `--response '$'` is in force, so that a line is an answer and not a record.
    pub fn lines_are_answers(&self) -> bool {
        self.locations.response.as_ref().is_some_and(FieldPath::is_root)
    }

    /// The call that a line is, under `--response '$'`.
    pub fn read_line<'a>(&'a self, line: &'a str, arena: &'a Arena, each: &mut dyn FnMut(&Call<'a>)) {
        let mut call = whole(Answer { text: Some(line), ..Answer::default() }, arena);
        self.locate(&mut call, json::parse_lenient(line, arena).unwrap_or(Node::NULL), arena);
        each(&call);
    }

    /// Whether reading a record can touch the leaf that the keys in `column` lead to; lists add no key.
    /// `all` holds every leaf that the log's records have.
    pub fn needs(&self, column: &[&str], all: &[Vec<&str>]) -> bool {
        let Locations { response, id, time, finish, .. } = &self.locations;
        if [response, id, time, finish].into_iter().flatten().any(|path| path.needs(column)) {
            return true;
        }
        let may_recognise = response.is_none() || all.iter().any(|leaf| leaf == &["custom_id"]);
        let is_read = if may_recognise { columns::is_read(column, all) } else { columns::is_context(column) };
        is_read && !columns::is_bulk(column, all)
    }
}

#[inline(always)]
fn recognise<'a>(record: Node<'a>, arena: &'a Arena) -> Call<'a> {
    match layout::read_record(record, arena) {
        Some(call) if call.id.is_some() && call.model.is_some() && call.time.is_some() => call,
        Some(call) => Flat::scan(record, arena).complete(call),
        None => Flat::scan(record, arena).read(record, arena),
    }
}

fn read_at<'a>(path: &'a FieldPath, record: Node<'a>, arena: &'a Arena) -> Call<'a> {
    let flat = Flat::scan(record, arena);
    match path.find(record, arena) {
        Some(value) => flat.read_field(path.as_str(), value, arena),
        None => flat.without_response(Outcome::NoOutput(Reason::NotAtPath), arena),
    }
}

fn whole<'a>(answer: Answer<'a>, arena: &'a Arena) -> Call<'a> {
    Call { layout: Layout::Bare, ..Call::of(Outcome::one(answer, arena)) }
}
