//! Words for a log in which no response was found.

use std::collections::BTreeMap;

use super::flat::{Claim, Role, role};
use super::value::Value;
use super::{Outcome, Reader, Reason, body, otlp};
use crate::json::{Arena, Node};
use crate::path;
use crate::text;

/// In place of a list of fields.
pub const WITHHELD: &str = "not shown under --no-text, since a model may have written them";

const LEVELS: usize = 4;
const FIELDS_SHOWN: usize = 30;

/// The dotted paths of a record's fields, a few levels deep, for messages that list the fields seen.
pub fn field_names(record: Node<'_>, arena: &Arena) -> Vec<String> {
    let mut fields = fields(record, arena);
    fields.retain(|field| field.is_leaf);
    fields.into_iter().map(|field| field.path).collect()
}

/// Why a log gave no response, and the mend, from a few of its records.
pub fn explain_no_response(samples: &[Node<'_>], reader: &Reader, no_text: bool, arena: &Arena) -> String {
    let mut reasons = BTreeMap::<Option<Reason>, (usize, Node<'_>)>::new();
    for &sample in samples {
        reader.read(sample, arena, &mut |call| {
            let reason = match call.outcome {
                Outcome::Answered(_) => return,
                Outcome::ProviderError(_) => None,
                Outcome::NoOutput(reason) | Outcome::Skipped(reason) => Some(reason),
            };
            reasons.entry(reason).or_insert((0, call.record)).0 += 1;
        });
    }
    // Parent spans and the like are most of a trace, and never what went wrong with its calls.
    let commonest = reasons.into_iter().max_by_key(|&(reason, (count, _))| (reason != Some(Reason::NotACall), count));
    let Some((reason, (_, record))) = commonest else {
        return if samples.is_empty() { "it holds no record that can be read" } else { "no record was kept" }.into();
    };
    let Some(reason) = reason else { return "it holds provider errors".into() };
    let mend = match reason {
        Reason::BatchRequest => "audit the file of results that the provider returns for them".into(),
        Reason::Fragment => "log each response once its stream has ended, with the fragments joined".into(),
        Reason::LogEvent => "audit the spans, or read the events with --response gen_ai.output.messages".into(),
        Reason::NotLogged | Reason::Redacted => "have the logger capture the model's output in full".into(),
        Reason::Offloaded => "audit the bodies that the log's `outputBodyS3Path` points to".into(),
        Reason::Ambiguous => format!("choose one: {}", choices(record).join(" or ")),
        Reason::NoField | Reason::NotAtPath | Reason::UnknownBody | Reason::NotACall if no_text => {
            format!("fields seen: {WITHHELD}\nname the field that holds the answer with --response PATH")
        }
        Reason::NoField | Reason::NotAtPath | Reason::UnknownBody | Reason::NotACall => {
            return format!("it holds {reason}\n{}", point_to_response(record, reader, arena));
        }
        _ => return format!("it holds {reason}"),
    };
    format!("it holds {reason}\n{mend}")
}

fn choices(record: Node<'_>) -> Vec<String> {
    let claims = record.members().filter(|(_, value)| !value.is_null()).filter_map(|(key, _)| match role(key) {
        Some(Role::Response(claim)) if claim > Claim::Body => Some(key),
        _ => None,
    });
    claims.map(|key| format!("--response {key}")).collect()
}

/// Whether `key` holds several objects that each have a response field, as a page of an export does.
fn is_list_of_records(record: Node<'_>, key: &str) -> bool {
    let has_response =
        |element: Node<'_>| element.members().any(|(key, _)| role(key) == Some(Role::Response(Claim::Sure)));
    let is_plain = key.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_');
    is_plain && record.get(key).is_some_and(|list| list.len() > 1 && list.elements().all(has_response))
}

fn point_to_response(record: Node<'_>, reader: &Reader, arena: &Arena) -> String {
    const WHOLE_LINES: &str = "if each line is itself a response, use --response '$'";
    let (fields, mut names) = (fields(record, arena), field_names(record, arena));
    if names.is_empty() {
        return WHOLE_LINES.into();
    }
    let typed = reader.locations.response.as_ref();
    let slip = typed.and_then(|typed| text::closest(typed.as_str(), fields.iter().map(|field| field.path.as_str())));
    let likeliest = fields.iter().rev().filter(|field| field.promise > 0).max_by_key(|field| field.promise);
    let mend = match slip.or(likeliest.map(|field| field.path.as_str())) {
        // A path into one of many records would audit that one alone.
        Some(path)
            if let Some((list, _)) = path.split_once('[').filter(|(list, _)| is_list_of_records(record, list)) =>
        {
            format!("the records seem to be inside `{list}`: try jq -c '.{list}[]' LOG | tamis audit -")
        }
        Some(path) => format!("try --response {}", shell_word(path)),
        None => "name the field that holds the answer with --response PATH".into(),
    };
    if names.len() > FIELDS_SHOWN {
        let more = format!("and {} more", names.len() - FIELDS_SHOWN);
        names.splice(FIELDS_SHOWN.., [more]);
    }
    format!("fields seen: {}\n{mend}; {WHOLE_LINES}", names.join(", "))
}

/// The path as one word of a shell command, whatever the log's keys hold.
fn shell_word(path: &str) -> String {
    let is_plain = path.chars().all(|c| c.is_alphanumeric() || "._-@".contains(c));
    if is_plain { path.into() } else { format!("'{}'", path.replace('\'', r"'\''")) }
}

struct Field {
    path: String,
    is_leaf: bool,
    /// How much it looks like a response; 0 if not at all.
    promise: u8,
}

fn fields(record: Node<'_>, arena: &Arena) -> Vec<Field> {
    let mut fields = Vec::new();
    let record = otlp::items(record, arena).next().map_or(record, |(span, _)| span);
    descend("", record, LEVELS, arena, &mut fields);
    fields
}

fn descend<'a>(parent: &str, node: Node<'a>, levels: usize, arena: &'a Arena, fields: &mut Vec<Field>) {
    let attributes = path::attributes(node).map(|(key, value)| (key, path::plain(value, arena)));
    let mut children: Vec<_> =
        node.members().chain(attributes).map(|(key, value)| (join(parent, key), key, value)).collect();
    if children.is_empty() && node.head().is_object() {
        // The answer in a conversation is its last turn.
        let index = if node.len() == 1 { 0 } else { -1 };
        children.extend(node.elements().last().map(|last| (format!("{parent}[{index}]"), "", last)));
    }
    for (path, key, value) in children {
        // JSON in other strings may be a response, whose keys are the model's text.
        let inside = if matches!(key, "metadata" | "extra" | "attributes") { value.decoded(arena) } else { value };
        let at = fields.len();
        fields.push(Field { path: path.clone(), is_leaf: true, promise: promise(&path, key, value, arena) });
        if levels > 1 {
            descend(&path, inside, levels - 1, arena, fields);
        }
        fields[at].is_leaf = fields.len() == at + 1;
    }
}

fn join(parent: &str, key: &str) -> String {
    let needs_quotes = key.contains(['[', '\'', '"']) || key.starts_with('$') || key.split('.').any(str::is_empty);
    match parent {
        _ if needs_quotes => format!("{parent}['{}']", key.replace('\\', r"\\").replace('\'', r"\'")),
        "" => key.into(),
        _ => format!("{parent}.{key}"),
    }
}

fn promise<'a>(path: &str, key: &str, value: Node<'a>, arena: &'a Arena) -> u8 {
    let (path, key) = (path.to_lowercase(), key.to_lowercase());
    let holds_json = value.word().trim_start().starts_with(['{', '[', '`']);
    if ["prompt", "input", "request", "expected", "metadata"].iter().any(|word| path.contains(word)) {
        0
    } else if body::or_answer(value, arena).is_ok() {
        4
    } else {
        let is_named = ["respon", "output", "complet", "answer", "result", "generat"].iter().any(|it| key.contains(it));
        2 * u8::from(holds_json) + u8::from(is_named && (value.is_string() || value.is_object()))
    }
}
