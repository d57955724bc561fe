//! Words for a log that cannot be counted: the cause, and the options that would mend it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;

use super::fields::{WITHHELD, field_names};
use super::kinds::RecordKinds;
use super::trial::Trial;
use super::{Doubt, Survey};
use crate::json::Node;
use crate::record::names::{self, Role};
use crate::record::{Locations, LoggedValue, Outcome, Profile, Reader, Reason};
use crate::text;

const FIELDS_SHOWN: usize = 30;
const SAMPLE_CHARACTERS: usize = 60;
const NAME_THE_FIELD: &str = "name the field that holds the answer with --response PATH";
const REMOVE_TWINS: &str = "remove the second record of each, or keep one with --where; \
    if they are separate samples, log a field that numbers them";
const VERBATIM: &str = "if the model did write all of it, add --verbatim";

/// What to do about a log whose records mostly have no response for this reason, if no option helps.
pub fn mend(reason: Reason) -> Option<&'static str> {
    Some(match reason {
        Reason::BatchRequest => "audit the file of results that the provider returns for them",
        Reason::Fragment => "log each response once its stream has ended, either joined or as a list of all its chunks",
        Reason::NotLogged | Reason::Redacted => "have the logger capture the model's output in full",
        Reason::Offloaded => "audit the bodies that the log's `outputBodyS3Path` points to",
        Reason::Printed => "log `response.model_dump()` or the answer's text, not `str(response)` or its repr",
        Reason::Ambiguous => NAME_THE_FIELD,
        Reason::Unexplained => {
            "if their answers are logged on other lines, or they are no model calls, leave them out with --where\n  \
             otherwise name the field that tells of them with --error PATH: a parser's or validator's error then counts \
             as a rejected answer, and any other as the provider's, outside the rate"
        }
        _ => return None,
    })
}

impl<'a> Survey<'_, 'a> {
    pub(super) fn refuse(self, name: &str, doubt: &Doubt) -> String {
        let options = || self.advise(&self.trials(&(self.head)(self.reader))).unwrap_or(NAME_THE_FIELD.into());
        match doubt {
            Doubt::Field => format!(
                "cannot tell which field of {name} holds the model's answer; an input or a reference answer would give \
                 a wrong rate\n{}",
                options()
            ),
            Doubt::Envelope(field) => format!(
                "`{}` in {name} seems to hold a library's result, with the model's answer somewhere inside\n{}\n{VERBATIM}",
                text::visible(field),
                options()
            ),
            Doubt::Garbled(field) => format!(
                "no answer in `{}` of {name} is JSON: the logger seems to have escaped, encoded or hidden them, printed \
                 them as Python does, or put words before them\nlog the model's text as it came, or a parsed value with \
                 json.dumps\n{VERBATIM}",
                text::visible(field)
            ),
            Doubt::Spread(field) => format!(
                "the answers in {name} are spread over columns that begin with `{field}.`, as json_normalize leaves \
                 them, and cannot be put together as the model wrote them\nsave the log with `{field}` as one column"
            ),
            Doubt::Fragments => format!(
                "{name} holds streaming fragments, one to a record, which would be judged as answers\n{}",
                mend(Reason::Fragment).unwrap_or_default()
            ),
            Doubt::Mixed(kinds) => format!(
                "{name} has records that seem to be requests or other steps, which would be judged as answers\n{}",
                self.filter(kinds, "leave them out").unwrap_or("keep only the answers with --where".into())
            ),
            Doubt::Twice(kinds) => format!(
                "{name} holds the same calls twice\n{}",
                self.filter(kinds, "keep the record of each that is nearer to the model")
                    .unwrap_or(REMOVE_TWINS.into())
            ),
        }
    }

    /// A log line's message may quote a model, and a span's name does not.
    fn filter(self, kinds: &Option<RecordKinds>, aim: &str) -> Option<String> {
        let filter = kinds.as_ref().filter(|kinds| !self.no_text || kinds.path == "name")?.filter()?;
        Some(format!("{aim}:\n  {filter}"))
    }

    /// Why a log gave no response, and the mend.
    pub fn explain_no_response(self) -> String {
        let records = (self.head)(self.reader);
        // The scan did not decode the column in which this look at whole rows may find a body.
        let mut profile = self.decide(&records).unwrap_or_default();
        profile.body_at = None;
        let calls = self.read(&records, &profile);
        if let Some(advice) = self.correct_records() {
            return advice;
        }
        let mut reasons = BTreeMap::<Option<Reason>, usize>::new();
        for call in &calls {
            match call.outcome {
                Outcome::Answered(_) => {}
                Outcome::ProviderError(_) => *reasons.entry(None).or_default() += 1,
                Outcome::NoOutput(reason) | Outcome::Skipped(reason) => *reasons.entry(Some(reason)).or_default() += 1,
            }
        }
        // Parent spans are most of a trace and fragments most of a stream, and failed calls have no answer to be found.
        let weight = |reason| match reason {
            Some(Reason::NotACall | Reason::Repeated) => 0,
            None => 1,
            Some(_) => 2,
        };
        let Some((reason, _)) = reasons.into_iter().max_by_key(|&(reason, count)| (weight(reason), count)) else {
            return if records.is_empty() { "it holds no record that can be read" } else { "no record was kept" }
                .into();
        };
        let Some(reason) = reason else { return "it holds provider errors".into() };
        let advice = match reason {
            Reason::NoField | Reason::NotAtPath | Reason::UnknownBody | Reason::NotACall => {
                self.point_to_response(&records)
            }
            Reason::LogEvent => {
                let tried = self.try_out(None, "gen_ai.output.messages").and_then(|trial| self.advise(&[trial]));
                tried.unwrap_or("audit the spans".into())
            }
            _ => mend(reason).unwrap_or_default().into(),
        };
        format!("it holds {reason}\n{advice}").trim_end().into()
    }

    /// What to say if `--records` leads nowhere.
    fn correct_records(self) -> Option<String> {
        let Locations { records: Some(typed), .. } = &self.reader.locations else { return None };
        let reader = Reader::new(Locations { records: None, ..self.reader.locations.clone() });
        let (head, arena) = (|reader: &Reader| (self.head)(reader), self.arena);
        let (values, mut leads_anywhere) = (head(&reader), false);
        values.iter().for_each(|value| typed.find_all(*value, arena, &mut |_| leads_anywhere = true));
        if leads_anywhere || values.is_empty() {
            return None;
        }
        let survey = Survey { reader: &reader, head: &head, wants: &|_| true, no_text: self.no_text, arena };
        Some(format!("nothing is at --records {}\n{}", shell_word(typed.as_str()), survey.point_to_response(&values)))
    }

    /// What to say if a field is named as a time, and holds one in a form that is not read.
    pub fn explain_no_time(self) -> Option<String> {
        let is_unread = |(key, value): &(&str, Node<'a>)| {
            (matches!(names::role(key), Some(Role::Time(_))) || key.eq_ignore_ascii_case("date"))
                && value.source().len() > 5
                && !value.is_object()
                && value.time(self.arena).is_none()
        };
        let (key, _) = (self.head)(self.reader).into_iter().flat_map(Node::members).find(is_unread)?;
        Some(format!(
            "the times in `{}` are in a form that is not read: write them year first, as in 2026-10-21 09:00",
            text::visible(key)
        ))
    }

    /// The paths of the fields in the head of the log; none under `--no-text`, as any may lie inside an answer.
    pub fn fields_seen(self) -> Vec<String> {
        let records = if self.no_text { Vec::new() } else { (self.head)(self.reader) };
        let calls = self.read(&records, &Profile::default());
        let (names, mut seen) = (calls.iter().flat_map(|call| field_names(call.record, self.arena)), BTreeSet::new());
        names.filter(|name| seen.insert(name.clone())).collect()
    }

    fn point_to_response(self, records: &[Node<'a>]) -> String {
        const WHOLE_LINES: &str = "if each line is itself a response, use --response '$'";
        let mut names = self.fields_seen();
        let typed = self.reader.locations.response.as_ref();
        let slip = typed.and_then(|typed| text::closest(typed.as_str(), names.iter().map(String::as_str)));
        let trials =
            slip.and_then(|slip| self.try_out(None, slip)).map_or_else(|| self.trials(records), |trial| vec![trial]);
        if names.len() > FIELDS_SHOWN {
            let more = format!("and {} more", names.len() - FIELDS_SHOWN);
            names.splice(FIELDS_SHOWN.., [more]);
        }
        let seen = if self.no_text { WITHHELD.into() } else { text::visible(&names.join(", ")).into_owned() };
        match self.advise(&trials) {
            Some(options) => format!("{options}\nfields seen: {seen}"),
            None if names.is_empty() && !self.no_text => WHOLE_LINES.into(),
            None => format!("fields seen: {seen}\n{NAME_THE_FIELD}; {WHOLE_LINES}"),
        }
    }

    /// A line for each trial that may be shown.
    fn advise(self, trials: &[Trial]) -> Option<String> {
        let may_show = |path: &str| {
            let mut keys =
                path.split(['.', '[', ']', '*', '-']).filter(|key| !key.bytes().all(|byte| byte.is_ascii_digit()));
            !self.no_text || keys.all(names::is_common)
        };
        // A choice among some of the fields might leave out the right one.
        if trials.is_empty() || !trials.iter().all(|trial| trial.options.iter().all(|(_, path)| may_show(path))) {
            return None;
        }
        let typed = |trial: &Trial| {
            let options = trial.options.iter().map(|(option, path)| format!("{option} {}", shell_word(path)));
            text::visible(&options.collect::<Vec<_>>().join(" ")).into_owned()
        };
        let width = trials.iter().map(|trial| typed(trial).chars().count()).max()?;
        let lines = trials.iter().map(|trial| {
            let is_named = trial.field == "$"
                || trial.options.iter().any(|(_, path)| *path == trial.field)
                || !may_show(&trial.field);
            let place = if is_named { String::new() } else { format!(" in `{}`", text::visible(&trial.field)) };
            let sample = self.sample(&trial.sample).map(|sample| format!(", such as {sample}")).unwrap_or_default();
            let plural = if trial.responses == 1 { "" } else { "s" };
            format!("\n  {:width$}   {} response{plural}{place}{sample}", typed(trial), trial.responses)
        });
        let lead = if trials.len() == 1 {
            "try this, which finds in the first records:"
        } else {
            "choose one; in the first records they find:"
        };
        Some(lead.to_owned() + &lines.collect::<String>())
    }

    /// The beginning of a value, unless it must not be quoted or may hold a credential.
    fn sample(self, value: &str) -> Option<String> {
        static SECRET: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?i-u)key|secret|token|auth|pass|pwd|credential|cookie|session|header|bearer|signature|\bsk-|://|\beyJ|[\w+/=-]{24}").expect("the pattern is a constant")
        });
        let shown = value.split_whitespace().take(SAMPLE_CHARACTERS).collect::<Vec<_>>().join(" ");
        let may_show = !self.no_text && !SECRET.is_match(&text::head(&shown, 2 * SAMPLE_CHARACTERS));
        may_show.then(|| text::visible(&text::head(&shown, SAMPLE_CHARACTERS)).into_owned())
    }
}

/// The path as one word of a shell command, whatever the log's keys hold.
fn shell_word(path: &str) -> String {
    let is_plain = path.chars().all(|c| c.is_alphanumeric() || "._-@".contains(c)) && !path.starts_with('-');
    if is_plain { path.into() } else { format!("'{}'", path.replace('\'', r"'\''")) }
}
