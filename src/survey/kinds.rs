//! Logs with records of several kinds, of which only some hold a model's answers.

use std::collections::{BTreeMap, BTreeSet};

use super::fields::field_names;
use super::habits::is_parsed;
use super::twins::Pair;
use super::{Doubt, Survey, looks_like_json};
use crate::json::Arena;
use crate::path::FieldPath;
use crate::record::{self, Call, Layout, Profile, Words};

/// Fields that say which step of a program wrote a record, or who spoke.
const STEPS: &str = "event direction role sender speaker author source step stage phase msg message logger action";
/// These may as well name a task, or a model's verdict.
const NAMES: &str = "name type kind";
/// Verdicts and places, whose records are answers too, however bad.
const NO_STEPS: &str = "fail failed error invalid bad rejected refused prod production canary staging dev test";

/// The records that have one of some values in a field.
pub struct RecordKinds {
    pub path: String,
    values: BTreeSet<String>,
    /// Some records lack the field.
    is_optional: bool,
}

impl RecordKinds {
    fn new<'a>(path: &FieldPath, values: BTreeSet<&str>, calls: &[Call<'a>], arena: &'a Arena) -> Self {
        RecordKinds {
            path: path.to_string(),
            values: values.into_iter().map(Into::into).collect(),
            is_optional: calls.iter().any(|call| path.find(call.record, arena).is_none()),
        }
    }

    /// The option that leaves these records out, if their values need no escapes.
    pub fn filter(&self) -> Option<String> {
        let is_plain = |text: &str, signs: &str| text.chars().all(|c| c.is_alphanumeric() || signs.contains(c));
        let RecordKinds { path, values, is_optional } = self;
        let list = values.iter().map(|value| format!("\"{value}\"")).collect::<Vec<_>>().join(", ");
        let lacks = if *is_optional { format!("!has(record.{path}) || ") } else { String::new() };
        (is_plain(path, "._") && values.iter().all(|value| is_plain(value, " ._-/:")))
            .then(|| format!("--where '{lacks}!(record.{path} in [{list}])'"))
    }
}

/// The fields of a call's record that may tell its kind, the shallowest first.
fn paths<'a>(call: &Call<'a>, arena: &'a Arena) -> Vec<FieldPath> {
    let mut names = field_names(call.record, arena);
    let is_answer =
        |name: &str| name.strip_prefix(call.field).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']));
    names.retain(|name| (Words(name).ends_in(STEPS) || Words(name).ends_in(NAMES)) && !is_answer(name));
    names.sort_by_key(|name| name.matches('.').count());
    names.iter().filter_map(|name| name.parse().ok()).collect()
}

fn kind<'a>(call: &Call<'a>, path: &FieldPath, arena: &'a Arena) -> Option<&'a str> {
    path.find(call.record, arena)?.str_in(arena)
}

/// The kinds of the second records of `pairs`, if some field tells them from the first.
pub fn of_twins<'a>(pairs: &[Pair<'_, 'a>], calls: &[Call<'a>], arena: &'a Arena) -> Option<RecordKinds> {
    paths(pairs.first()?[0], arena).iter().find_map(|path| {
        let side = |nth: usize| pairs.iter().map(|pair| kind(pair[nth], path, arena)).collect::<Option<BTreeSet<_>>>();
        let (inner, outer) = (side(0)?, side(1)?);
        (inner.is_disjoint(&outer) && outer.len() < pairs.len().max(2))
            .then(|| RecordKinds::new(path, outer, calls, arena))
    })
}

impl<'a> Survey<'_, 'a> {
    /// Doubts a log in which requests, or other steps of a program, share the answers' field.
    /// They are at least as many as the answers, and none of them looks like one.
    pub(super) fn check_kinds(self, calls: &[Call<'a>], profile: &Profile) -> Result<(), Doubt> {
        let is_json = |call: &Call<'a>| call.layout != Layout::Flat || call.outcome.text().is_some_and(looks_like_json);
        let is_judged = |call: &&Call<'a>| call.field != "$" && !call.outcome.answers().is_empty();
        let has_texts = calls.iter().filter(is_judged).any(|call| is_json(call) && !is_parsed(call));
        let is_answer = |call: &&Call<'a>| is_json(call) && !(has_texts && is_parsed(call));
        let answers = calls.iter().filter(is_judged).filter(is_answer).count();
        if answers < 2 || calls.iter().filter(is_judged).count() + 1 < 2 * answers {
            return Ok(());
        }
        let calls = self.in_full(calls, profile);
        let judged: Vec<_> = calls.iter().filter(is_judged).collect();
        let Some(other) = judged.iter().find(|call| !is_answer(call)) else { return Ok(()) };
        for path in paths(other, self.arena) {
            let mut by_kind = BTreeMap::<_, Vec<_>>::new();
            judged.iter().for_each(|&call| by_kind.entry(kind(call, &path, self.arena)).or_default().push(call));
            let is_step = |kind: &str| {
                let is_other = record::is_failing_word(kind) || Words(kind).any_of(NO_STEPS);
                !is_other && (Words(path.as_str()).ends_in(STEPS) || Words(kind).any_of("request prompt input user"))
            };
            by_kind.retain(|kind, calls| kind.is_some_and(is_step) && calls.len() > 2 && !calls.iter().any(is_answer));
            if !by_kind.is_empty() && 2 * by_kind.values().map(Vec::len).sum::<usize>() + 1 >= judged.len() {
                let values = by_kind.into_keys().flatten().collect();
                return Err(Doubt::Mixed(Some(RecordKinds::new(&path, values, &calls, self.arena))));
            }
        }
        // Values with none of the answers' keys, such as scores or embeddings.
        let texts = || judged.iter().filter(|call| is_answer(call)).filter_map(|call| call.outcome.text());
        let is_foreign = |call: &&&Call<'a>| {
            is_parsed(call)
                && call.outcome.text().is_some_and(|value| !texts().any(|text| self.share_keys(value, text)))
        };
        let are_many = has_texts && 2 * judged.iter().filter(is_foreign).count() >= judged.len();
        if are_many { Err(Doubt::Mixed(None)) } else { Ok(()) }
    }
}
