//! Tries options on the head of a log, so that a refusal advises only those that work.

use super::candidates::{self, AnswerPlace, Promise};
use super::fields::{field_names, join};
use super::{Survey, looks_like_json};
use crate::json::Node;
use crate::path::FieldPath;
use crate::record::{Call, Locations, LoggedValue, Outcome, Profile, ProviderFault, Reader, Reason};

const MOST_ADVISED: usize = 6;

/// Options that give responses.
pub struct Trial {
    /// Each option, with its path.
    pub options: Vec<(&'static str, String)>,
    /// Where the answers were found.
    pub field: String,
    pub responses: usize,
    pub sample: String,
}

impl<'a> Survey<'_, 'a> {
    /// The sound ways to read a log that begins with `records`, the likeliest first.
    pub(super) fn trials(self, records: &[Node<'a>]) -> Vec<Trial> {
        let profile = Profile::default();
        let calls = self.read(records, &profile);
        let mut found = candidates::find(calls.iter().map(|call| call.record), self.arena);
        // Fields that contest each other are candidates whatever they hold.
        let is_read = |call: &Call<'_>, key| call.field == key && call.outcome.text().is_some_and(looks_like_json);
        let is_contested = calls.iter().any(|call| call.outcome.lacks(Reason::Ambiguous));
        let claims = profile.claims(records);
        let best = claims.iter().map(|(_, claim)| *claim).max();
        let read = calls.iter().find(|call| call.field != "$" && call.outcome.text().is_some());
        let in_prose = read.map_or(Vec::new(), |call| self.prose_rivals(records, call.field));
        let claims = claims
            .into_iter()
            .filter(|&(key, claim)| is_contested && Some(claim) == best || calls.iter().any(|call| is_read(call, key)));
        for key in claims.map(|(key, _)| key).chain(in_prose) {
            let path = join("", key);
            if !found.iter().any(|candidate| candidate.records.is_none() && candidate.path.starts_with(&path)) {
                found.push(AnswerPlace { records: None, path, promise: Promise::Name, is_derived: false });
            }
        }
        let has_telling = found.iter().any(|candidate| !candidate.is_derived && candidate.promise < Promise::Object);
        let (mut trials, mut read_whole) = (Vec::new(), Vec::<&str>::new());
        for candidate in &found {
            let is_within = |list: &&str| candidate.records.as_ref().is_some_and(|records| records.starts_with(list));
            let is_weak = candidate.is_derived
                || (candidate.promise == Promise::Object && !self.is_like_answers(candidate, &calls));
            if read_whole.iter().any(is_within) || (is_weak && (has_telling || candidate.promise == Promise::Object)) {
                continue;
            }
            if let Some(trial) = self.try_out(candidate.records.as_deref(), &candidate.path) {
                read_whole.extend(candidate.records.as_deref().filter(|_| candidate.path.is_empty()));
                trials.push(trial);
            }
            if trials.len() == MOST_ADVISED {
                break;
            }
        }
        trials
    }

    /// Whether an object has the keys of the answers that are read, or is the value that they hold.
    fn is_like_answers(self, candidate: &AnswerPlace, calls: &[Call<'a>]) -> bool {
        let Ok(path) = candidate.path.parse::<FieldPath>() else { return false };
        calls.iter().any(|call| {
            if matches!(candidate.path.strip_prefix(call.field), Some(".data" | ".value" | ".result" | ".output")) {
                return true;
            }
            let other = path.find(call.record, self.arena).map(|value| value.to_string());
            call.outcome.text().zip(other).is_some_and(|(text, other)| self.share_keys(text, &other))
        })
    }

    /// Tries `--records` and `--response`, the second unless it is empty, and adds `--error` if that finds failed calls.
    pub(super) fn try_out(self, records: Option<&str>, response: &str) -> Option<Trial> {
        let (mut locations, mut options) = (self.reader.locations.clone(), Vec::new());
        if let Some(list) = records {
            let list = locations.records.map_or(list.into(), |outer| format!("{outer}.{list}"));
            locations.records = Some(FieldPath::pattern(&list).ok()?);
            options.push(("--records", list));
        }
        if !response.is_empty() {
            locations.response = Some(response.parse().ok()?);
            options.push(("--response", response.into()));
        }
        self.with_calls(&locations, |calls| {
            let answered = calls.iter().find(|call| {
                call.outcome.text().is_some_and(|text| !text.is_empty()) && (call.field != "$" || response.is_empty())
            })?;
            let mut responses = count_answers(calls);
            if let Some((path, with_error)) = self.error_path(&locations, calls) {
                options.push(("--error", path.to_string()));
                responses = with_error;
            }
            Some(Trial { options, field: answered.field.into(), responses, sample: answered.outcome.text()?.into() })
        })
    }

    /// A field that only the records without an answer have, and that tells of a provider's error.
    /// With it comes the number of responses under that `--error`.
    fn error_path(self, locations: &Locations, calls: &[Call<'_>]) -> Option<(FieldPath, usize)> {
        let is_silent = |call: &&Call<'_>| {
            call.outcome.text().is_none() && !matches!(call.outcome, Outcome::ProviderError(_) | Outcome::Skipped(_))
        };
        let silent = calls.iter().find(is_silent).filter(|_| locations.error.is_none())?;
        let has = |call: &Call<'_>, path: &FieldPath| {
            path.find(call.record, self.arena).is_some_and(|it| !it.word().is_empty())
        };
        let is_known =
            |call: &&Call<'_>| matches!(call.outcome, Outcome::ProviderError(it) if it.kind != ProviderFault::Unknown);
        let errors = |calls: &[Call<'_>]| calls.iter().filter(is_known).count();
        field_names(silent.record, self.arena).iter().find_map(|name| {
            let path = name.parse().ok().filter(|path| has(silent, path))?;
            let is_shared = calls.iter().any(|call| call.outcome.text().is_some() && has(call, &path));
            let locations = Locations { error: Some(path.clone()), ..locations.clone() };
            let finds_more = |tried: &[Call<'_>]| (errors(tried) > errors(calls)).then(|| (path, count_answers(tried)));
            if is_shared { None } else { self.with_calls(&locations, finds_more) }
        })
    }

    /// Shows the calls that the head gives under `locations`, unless the survey would refuse the log even then.
    fn with_calls<T>(self, locations: &Locations, then: impl FnOnce(&[Call<'_>]) -> Option<T>) -> Option<T> {
        let reader = Reader::new(locations.clone());
        let head = |reader: &Reader| (self.head)(reader);
        let survey =
            Survey { reader: &reader, head: &head, wants: &|_| true, no_text: self.no_text, arena: self.arena };
        let records = head(&reader);
        let profile = survey.decide(&records).ok()?;
        then(&survey.read(&records, &profile))
    }
}

fn count_answers(calls: &[Call<'_>]) -> usize {
    calls.iter().map(|call| call.outcome.answers().len()).sum()
}
