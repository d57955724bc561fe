//! Finds the calls in a record: by the user's word, by the survey's, or by the record's own shape.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::ending::Ending;
use super::failure::is_error;
use super::flat::Flat;
use super::names::{self, Role};
use super::profile::Profile;
use super::value::LoggedValue;
use super::{Answer, Call, Layout, Outcome, ProviderFault, Reason, attempt, body, columns, dotted, layout, otlp};
use crate::json::{self, Arena, Node};
use crate::path::FieldPath;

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

/// A path to a response, and the paths to the objects around it, where its error and finish reason may be.
#[derive(Clone, Debug)]
pub struct ResponsePath {
    path: FieldPath,
    holders: Vec<FieldPath>,
}

impl ResponsePath {
    pub fn new(path: &FieldPath) -> Self {
        let ends: Vec<_> = path.segments().map(|(_, span)| span.end).collect();
        let holders = ends.iter().rev().skip(1).filter_map(|&end| path.as_str()[..end].parse().ok()).collect();
        ResponsePath { path: path.clone(), holders }
    }

    /// From the innermost outwards.
    fn holders<'a>(&self, record: Node<'a>, arena: &'a Arena) -> impl Iterator<Item = Node<'a>> {
        self.holders.iter().filter_map(move |holder| match holder.find(record, arena).filter(|it| !it.is_null()) {
            Some(object) => Some(object.decoded(arena)),
            None => dotted::gather(record, holder.as_str(), arena),
        })
    }

    fn needs(&self, column: &[&str]) -> bool {
        let names: Vec<_> = column.iter().flat_map(|name| name.split('.')).collect();
        let is_beside = |holder: &FieldPath| {
            let holder: Vec<_> = holder.names().filter(|name| name.parse::<isize>().is_err()).collect();
            names.strip_prefix(&holder[..]).is_some_and(columns::is_context)
        };
        self.holders.iter().any(is_beside)
    }
}

type Each<'e, 'a> = &'e mut dyn FnMut(&'a mut Call<'a>);

#[derive(Debug, Default)]
pub struct Reader {
    pub locations: Locations,
    response: Option<ResponsePath>,
    /// Whether the user has said where the id, the time, the finish reason or the error is.
    has_paths: bool,
    /// For each of those, whether any record has had it.
    found: [AtomicBool; 4],
}

impl Reader {
    pub fn new(locations: Locations) -> Self {
        let Locations { response, id, time, finish, error, .. } = &locations;
        let has_paths = [id, time, finish, error].iter().any(|path| path.is_some());
        Reader { response: response.as_ref().map(ResponsePath::new), has_paths, locations, found: Default::default() }
    }

    /// Calls `each` at least once: for every call in `record`, or to say that it is none.
    pub fn read<'a>(&'a self, record: Node<'a>, profile: &Profile, arena: &'a Arena, each: Each<'_, 'a>) {
        // A call is large, so it is written where it will stay.
        let (mut flat, call) = (self.flat(record, arena), arena.alloc(Call::not_a_call()));
        if profile.is_flat {
            flat.scan(record, profile, arena);
        }
        let scan = |flat: &mut Flat<'a>| {
            if !profile.is_flat {
                flat.scan(record, profile, arena);
            }
        };
        match &self.response {
            Some(response) if response.path.is_root() => *call = whole(Answer::of(record, arena), arena),
            _ if !flat.is_unmarked && otlp::is_batch(record) => return self.read_batch(record, profile, arena, each),
            // The results of a retry are in the provider's layout, whatever that of the first log.
            Some(response) if !attempt::is_result(record) => {
                scan(&mut flat);
                *call = read_at(response, response.path.as_str(), &mut flat, record, profile, arena);
            }
            _ if flat.is_unmarked => read_flat(call, &mut flat, record, profile, arena),
            _ => match layout::read_record(record, arena) {
                Some(known) if known.id.is_some() && known.model.is_some() && known.time.is_some() => *call = known,
                Some(known) => {
                    scan(&mut flat);
                    *call = flat.complete(known);
                }
                None => match layout::read_trace(record, arena) {
                    Some(calls) if calls.is_empty() => {}
                    Some(calls) => {
                        return calls.into_iter().for_each(|call| self.finish(call, record, profile, arena, each));
                    }
                    None => {
                        scan(&mut flat);
                        read_flat(call, &mut flat, record, profile, arena);
                    }
                },
            },
        }
        self.settle(call, record, profile, arena);
        each(call);
    }

    /// What is known of a flat record before any of it is scanned.
    #[inline(always)]
    fn flat<'a>(&self, record: Node<'a>, arena: &'a Arena) -> Flat<'a> {
        let reason = self.locations.finish.as_ref().and_then(|path| path.find(record, arena));
        Flat::new(self.locations.verbatim, reason.map_or(Ending::Unknown, Ending::of))
    }

    #[inline(never)]
    fn finish<'a>(&self, call: Call<'a>, record: Node<'a>, profile: &Profile, arena: &'a Arena, each: Each<'_, 'a>) {
        let call = arena.alloc(call);
        self.settle(call, record, profile, arena);
        each(call);
    }

    fn read_batch<'a>(&'a self, batch: Node<'a>, profile: &Profile, arena: &'a Arena, each: Each<'_, 'a>) {
        let mut items = otlp::items(batch, arena).peekable();
        if items.peek().is_none() {
            each(arena.alloc(Call { record: batch, ..Call::not_a_call() }));
        }
        for (item, is_event) in items {
            let mut call = layout::read_span(item, arena).unwrap_or(Call::not_a_call());
            match &self.response {
                Some(response) if response.path.find(item, arena).is_some() => {
                    let mut flat = self.flat(item, arena);
                    let Call { outcome, field, .. } =
                        read_at(response, response.path.as_str(), &mut flat, item, profile, arena);
                    call = Call { outcome, field, ..call };
                }
                Some(_) if call.outcome.text().is_some() => call.outcome = Outcome::NoOutput(Reason::NotAtPath),
                None if is_event && call.layout != Layout::OtelEvents => {
                    call.outcome = Outcome::Skipped(Reason::LogEvent)
                }
                _ => {}
            }
            self.finish(call, item, profile, arena, each);
        }
    }

    /// Applies what the user and the survey say of every call, whatever its layout.
    #[inline(always)]
    fn settle<'a>(&self, call: &mut Call<'a>, record: Node<'a>, profile: &Profile, arena: &'a Arena) {
        call.record = record;
        profile.habits.unwrap(call, arena);
        if self.has_paths {
            self.locate(call, record, arena);
        }
        profile.habits.apply(call, arena);
    }

    /// Applies `--id`, `--time`, `--finish` and `--error` to a record that has those fields.
    #[inline(never)]
    fn locate<'a>(&self, call: &mut Call<'a>, record: Node<'a>, arena: &'a Arena) {
        let find = |path: &Option<FieldPath>| path.as_ref()?.find(record, arena).filter(|value| !value.is_null());
        // Reading first keeps the workers from writing to one cache line at every record.
        let note = |found: &AtomicBool| {
            if !found.load(Relaxed) {
                found.store(true, Relaxed);
            }
        };
        let [id_found, time_found, finish_found, error_found] = &self.found;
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
        let error =
            self.locations.error.as_ref().and_then(|path| path.find(record, arena)).inspect(|_| note(error_found));
        if let Some(error) = error.filter(|error| is_error(*error)) {
            call.outcome = match (call.outcome, call.outcome.despite(&[error], arena)) {
                (Outcome::ProviderError(_), Outcome::ProviderError(said)) if said.kind == ProviderFault::Unknown => {
                    call.outcome
                }
                (_, outcome) => outcome,
            };
        }
    }

    /// A sentence for each of `--id`, `--time`, `--finish` and `--error` that found nothing in the records read so far.
    pub fn fruitless_paths(&self) -> impl Iterator<Item = String> {
        let Locations { id, time, finish, error, .. } = &self.locations;
        let sought = [
            (id, "an id"),
            (time, "a time (RFC 3339, or epoch seconds to nanoseconds)"),
            (finish, "a finish reason"),
            (error, "an error field"),
        ];
        let unfound = sought.into_iter().zip(&self.found).filter(|(_, found)| !found.load(Relaxed));
        unfound.filter_map(|((path, what), _)| Some(format!("no record has {what} at `{}`", path.as_ref()?)))
    }

    /// Whether `--response '$'` is in force, so that a line is an answer and not a record.
    pub fn lines_are_answers(&self) -> bool {
        self.locations.response.as_ref().is_some_and(FieldPath::is_root)
    }

    /// The call that a line is, under `--response '$'`.
    pub fn read_line<'a>(&'a self, line: &'a str, arena: &'a Arena, each: Each<'_, 'a>) {
        let call = arena.alloc(whole(Answer { text: Some(line), ..Answer::default() }, arena));
        call.record = json::parse_lenient(line, arena).unwrap_or(Node::NULL);
        let record = call.record;
        self.locate(call, record, arena);
        each(call);
    }

    /// Whether a record that lacks a field of this name may take it from the document around it.
    /// A document's `text` or `status` is not that of each call in it.
    pub fn inherits(&self) -> fn(&str) -> bool {
        match self.response {
            Some(_) => |_| true,
            None => |name| {
                matches!(
                    names::role(name),
                    None | Some(Role::Id(_) | Role::Time(_) | Role::Model | Role::Error | Role::Speaker)
                )
            },
        }
    }

    /// Whether reading a record can touch the leaf that the keys in `column` lead to; lists add no key.
    /// `all` holds every leaf that the log's records have.
    pub fn needs(&self, column: &[&str], all: &[Vec<&str>]) -> bool {
        let Locations { response, id, time, finish, error, .. } = &self.locations;
        if [response, id, time, finish, error].into_iter().flatten().any(|path| path.needs(column)) {
            return true;
        }
        let is_read = match &self.response {
            Some(response) if !all.iter().any(|leaf| leaf == &["custom_id"]) => {
                response.needs(column) || columns::is_read_by(layout::wrappers(), column, all)
            }
            response => response.as_ref().is_some_and(|it| it.needs(column)) || columns::is_read(column, all),
        };
        is_read && !columns::is_bulk(column, all)
    }
}

/// Reads a record that is in no known layout, and that `flat` has scanned.
#[inline(never)]
fn read_flat<'a>(call: &mut Call<'a>, flat: &mut Flat<'a>, record: Node<'a>, profile: &Profile, arena: &'a Arena) {
    *call = match &profile.body_at {
        Some(response) if flat.is_empty() => {
            read_at(response, arena.alloc_str(response.path.as_str()), flat, record, profile, arena)
        }
        _ => flat.read(record, profile, arena),
    };
}

/// Reads the response at a path. `flat` has scanned the record.
#[inline(never)]
fn read_at<'a>(
    response: &ResponsePath,
    field: &'a str,
    flat: &mut Flat<'a>,
    record: Node<'a>,
    profile: &Profile,
    arena: &'a Arena,
) -> Call<'a> {
    response.holders(record, arena).for_each(|holder| flat.scan(holder, profile, arena));
    let found = response.path.find(record, arena).map(LoggedValue::unless_nan);
    let spread = || dotted::gather(record, field, arena).filter(|body| body::or_answer(*body, arena).is_ok());
    if let Some(value) = found.filter(|value| !value.is_null()).or_else(spread) {
        return flat.read_field(field, value, profile, arena);
    }
    // A tracer has its own way of saying that a step failed, or was no model call.
    match (layout::read_record(record, arena), found) {
        (Some(call @ Call { outcome: Outcome::ProviderError(_) | Outcome::Skipped(_), .. }), _) => flat.complete(call),
        (_, Some(null)) if !flat.is_other_line(record) => flat.read_field(field, null, profile, arena),
        _ => Call { field, ..flat.without_response(flat.silence(Reason::NotAtPath, arena), arena) },
    }
}

fn whole<'a>(answer: Answer<'a>, arena: &'a Arena) -> Call<'a> {
    Call { layout: Layout::Bare, ..Call::of(Outcome::one(answer, arena)) }
}
