//! Which field of a flat record is the answer. A reference answer passes every check, so a guess must be doubted.

use super::candidates::{self, AnswerPlace, Promise};
use super::habits::is_parsed;
use super::{Doubt, Survey, is_same, looks_like_json};
use crate::json::{self, Arena, Node};
use crate::path::FieldPath;
use crate::record::names::{self, Claim, Role};
use crate::record::{self, Answer, Call, Layout, LoggedValue, Outcome, Profile, Reason, ResponsePath, Words};

/// How many records are searched for other fields that may hold the answer.
const SEARCHED: usize = 6;

/// Rules out each field that is outdone by a better one, so that it is not judged where that one is missing.
pub fn rule_out<'a>(profile: &mut Profile, records: &[Node<'a>], arena: &'a Arena) {
    let mut claims = profile.claims(records);
    // A web server's log has the status under `response`.
    let is_status = |value: Node<'a>| matches!(value.count(), Some(100..600));
    if claims.len() > 1 && values(records, "response").next().is_some() && values(records, "response").all(is_status) {
        profile.rule_out("response");
        claims.retain(|(key, _)| *key != "response");
    }
    claims.retain(|(_, claim)| *claim > Claim::Body);
    if claims.len() < 2 {
        return;
    }
    // `generated` may as well say whether, or when.
    let is_flag = |value: Node<'a>| value.as_bool().is_some() || value.is_number() || value.time(arena).is_some();
    let holds_flags = |key| values(records, key).next().is_some() && values(records, key).all(is_flag);
    claims.extract_if(.., |(key, _)| holds_flags(key)).for_each(|(key, _)| profile.rule_out(key));
    for &field in &claims {
        if claims.iter().any(|&other| other != field && yields(field, other, records, arena)) {
            profile.rule_out(field.0);
        }
    }
}

fn values<'a>(records: &[Node<'a>], key: &str) -> impl Iterator<Item = Node<'a>> {
    records.iter().map(move |record| record.at(key).unless_nan()).filter(|value| !value.is_null())
}

/// Whether the field `key` is no response in a log that has the field `other`.
fn yields<'a>(
    (key, claim): (&str, Claim),
    (other, other_claim): (&str, Claim),
    records: &[Node<'a>],
    arena: &'a Arena,
) -> bool {
    if other_claim < claim || values(records, key).any(|value| record::is_body(value, arena)) {
        return false;
    }
    let text = |value: Node<'a>| Answer::of(value, arena).text;
    let pairs: Vec<_> = records.iter().filter_map(|record| text(record.at(key)).zip(text(record.at(other)))).collect();
    if other_claim > claim {
        // Prompts may be logged in records of their own.
        let has_json = |key| values(records, key).filter_map(text).any(looks_like_json);
        return !pairs.is_empty() || (values(records, key).count() > 1 && !has_json(key) && has_json(other));
    }
    // A copy of the answer, or a reference that the model has matched so far.
    let is_copy = names::may_be_given(key) && pairs.iter().all(|(value, other)| value == other);
    let is_label = |(value, other): &&(&str, &str)| {
        !looks_like_json(value)
            && looks_like_json(other)
            && (other.contains(value) || json::parse(value, arena).is_ok())
    };
    !pairs.is_empty()
        && !names::may_be_given(other)
        && (is_copy || 2 * pairs.iter().filter(is_label).count() > pairs.len())
}

/// Where a log that has no known response field keeps a provider's body, if there is just one such place.
pub fn body_at<'a>(records: &[Node<'a>], calls: &[Call<'a>], arena: &'a Arena) -> Option<ResponsePath> {
    if calls.iter().any(|call| call.field != "$" && call.outcome.text().is_some()) {
        return None;
    }
    let unread = calls.iter().filter(|call| {
        call.layout == Layout::Flat && !matches!(call.outcome, Outcome::ProviderError(_) | Outcome::Skipped(_))
    });
    let unread: Vec<_> = unread.map(|call| call.record).take(SEARCHED).collect();
    let is_spread_body = |name: &&str| {
        records.iter().any(|it| record::gather(*it, name, arena).is_some_and(|body| record::is_body(body, arena)))
    };
    let path = match unread.iter().find_map(|record| spread_name(*record)).filter(is_spread_body) {
        Some(name) => FieldPath::of_keys([name]).as_str().trim_start_matches("$.").to_owned(),
        None => {
            let mut found = candidates::find(unread, arena);
            found.retain(|candidate| candidate.promise < Promise::Object && !candidate.is_derived);
            match found.as_slice() {
                [AnswerPlace { records: None, path, promise: Promise::Body, .. }] => path.clone(),
                _ => return None,
            }
        }
    };
    Some(ResponsePath::new(&path.parse().ok()?))
}

/// The name of a response that `record` has only as columns such as `response.label`.
fn spread_name(record: Node<'_>) -> Option<&str> {
    let dotted = record.members().filter(|(_, value)| !value.is_null()).filter_map(|(key, _)| key.split_once('.'));
    dotted
        .map(|(name, _)| name)
        .find(|name| matches!(names::role(name), Some(Role::Response(_))) && record.at(name).unless_nan().is_null())
}

/// Answers that were spread over columns leave a null behind, which is no empty answer.
pub fn check_spread(calls: &[Call<'_>], arena: &Arena) -> Result<(), Doubt> {
    let is_null =
        |call: &&Call<'_>| call.layout == Layout::Flat && matches!(call.outcome.answers(), [Answer { text: None, .. }]);
    let spread = calls.iter().filter(is_null).find(|call| spread_name(call.record) == Some(call.field));
    let Some(&Call { field: name, .. }) = spread else { return Ok(()) };
    let has_both =
        |call: &Call<'_>| call.outcome.text().is_some() && record::gather(call.record, name, arena).is_some();
    if calls.iter().any(has_both) { Ok(()) } else { Err(Doubt::Spread(name.into())) }
}

impl<'a> Survey<'_, 'a> {
    /// Whether some field other than the one that `calls` were read from may as well hold the answers.
    pub(super) fn has_rival(self, calls: &[Call<'a>]) -> bool {
        let has = |reason| calls.iter().any(|call| call.outcome.lacks(reason));
        if has(Reason::Ambiguous) {
            return true;
        }
        let Some(first) = calls.iter().find(|call| call.layout == Layout::Flat && call.logs_answer()) else {
            // The application's errors would be all that is counted.
            let mut answered = calls.iter().filter(|call| !call.outcome.answers().is_empty()).peekable();
            let only_errors = answered.peek().is_some() && answered.all(|call| call.layout == Layout::Flat);
            return only_errors && has(Reason::NoField) && !self.trials(&(self.head)(self.reader)).is_empty();
        };
        let field = first.field;
        // A `prediction` in plain words may be a label that was taken from the `answer` beside it.
        let is_json = |value: Node<'a>| Answer::of(value, self.arena).text.is_some_and(looks_like_json);
        let is_answer = |(key, value)| names::role(key) == Some(Role::Response(Claim::Likely)) && is_json(value);
        if field.eq_ignore_ascii_case("prediction")
            && first.record.members().any(is_answer)
            && !calls.iter().any(|call| is_json(call.record.at(field)))
        {
            return true;
        }
        // A value may have been parsed, and repaired, from the text beside it.
        let is_source = |call: &Call<'a>, key| {
            let texts = call.outcome.text().zip(call.record.at(key).str_in(self.arena));
            texts.is_some_and(|(value, text)| !is_same(value, text, self.arena) && self.share_keys(value, text))
        };
        let is_parsed = is_parsed(first);
        if is_parsed && calls.iter().any(|call| ["raw", "content", "text"].into_iter().any(|key| is_source(call, key)))
        {
            return true;
        }
        let has_finish = |call: &Call<'a>| call.outcome.answers().iter().any(|it| it.finish.is_some());
        let is_data_set = || calls.iter().all(|call| call.output_tokens.is_none() && !has_finish(call));
        let may_be_given = names::may_be_given(field);
        if !(may_be_given || (!names::is_prediction(Words(field)) && is_data_set())) {
            return false;
        }

        // A row of a table has only the columns that are read.
        let records: Vec<_> = match first.record.source() {
            "" => (self.head)(self.reader),
            _ => calls.iter().map(|call| call.record).collect(),
        };
        let records: Vec<_> = records.into_iter().filter(|record| !record.at(field).is_null()).collect();
        if is_data_set() && !self.prose_rivals(&records, field).is_empty() {
            return true;
        }
        let texts: Vec<_> =
            records.iter().map(|record| Answer::of(record.at(field), self.arena).text.unwrap_or_default()).collect();
        let is_json = texts.iter().any(|text| looks_like_json(text));
        candidates::find(records.iter().copied().take(SEARCHED), self.arena).iter().any(|candidate| {
            let AnswerPlace { path, promise, is_derived, records: list } = candidate;
            let place = list.as_ref().unwrap_or(path);
            let top = place.split(['.', '[']).next().unwrap_or_default();
            let is_lesser = top == path && names::role(top).is_some();
            if *is_derived || top == field || is_lesser {
                return false;
            } else if list.is_some() {
                return may_be_given && (!is_json || is_parsed);
            }
            let Ok(path) = path.parse::<FieldPath>() else { return false };
            let others = records
                .iter()
                .map(|record| path.find(*record, self.arena).and_then(|it| record::text_of(it, self.arena)));
            let pairs: Vec<_> = texts.iter().zip(others).filter_map(|(text, other)| Some((*text, other?))).collect();
            let is_alike = || pairs.iter().any(|(text, other)| self.share_keys(text, other));
            pairs.iter().any(|(text, other)| !is_same(text, other, self.arena))
                && match promise {
                    Promise::Object => may_be_given && is_alike(),
                    Promise::Text => (may_be_given && !is_json) || is_alike(),
                    _ => may_be_given || is_alike(),
                }
        })
    }

    /// Fields that are never JSON and yet may be the model's, beside a `field` that is as flawless as a reference is.
    pub(super) fn prose_rivals(self, records: &[Node<'a>], field: &str) -> Vec<&'a str> {
        let Some(first) = records.iter().find(|record| !record.at(field).is_null()) else { return Vec::new() };
        let keys = || first.members().map(|(key, _)| key);
        // An application that logs calls says when, or to which model.
        let is_stamp = |key| match names::role(key) {
            Some(Role::Time(_)) => true,
            role => role == Some(Role::Model) && !names::may_be_given(field),
        };
        if keys().any(is_stamp) {
            return Vec::new();
        }
        let is_text = |(key, value): &(&str, Node<'a>)| value.is_string() && *key != field;
        let mut others: Vec<_> = first.members().filter(is_text).map(|(key, _)| key).collect();
        others.retain(|key| {
            names::may_be_model(key) || (first.at(key).word().contains(' ') && names::may_be_output(key))
        });
        // Of two texts with no telling name, the input comes first and the prediction is added last.
        if !keys().any(|key| Words(key).any_of("prompt input instruction question query")) {
            others.retain(|other| {
                names::may_be_model(other) || keys().skip_while(|key| *key != field).any(|key| key == *other)
            });
        }
        // A prediction is a sentence, or has a reference's words in it. A name, a path or a setting is neither.
        let echoes = |key: &str, record: &Node<'a>| {
            let (text, reference) = (record.at(key).word(), record.at(field).decoded(self.arena));
            reference.members().any(|(_, it)| (3..text.len()).contains(&it.word().len()) && text.contains(it.word()))
        };
        others.retain(|key| {
            let is_telling = |value: Node<'a>| names::may_be_model(key) || value.word().split(' ').count() > 4;
            records.iter().any(|record| echoes(key, record))
                || values(records, key).any(|value| value.source() != first.at(key).source() && is_telling(value))
        });
        let is_sound =
            |value| Answer::of(value, self.arena).text.is_some_and(|text| json::parse(text, self.arena).is_ok());
        if others.is_empty() || values(records, field).all(is_sound) { others } else { Vec::new() }
    }

    /// Whether `other`, sound or not, has most of the keys of the object in `text`.
    pub(super) fn share_keys(self, text: &'a str, other: &str) -> bool {
        let Ok(object) = json::parse_lenient(text, self.arena) else { return false };
        2 * object.members().filter(|(key, _)| other.contains(&format!("\"{key}\""))).count() > object.len()
    }
}
