//! Logs in which one call takes several records: the fragments of a stream, or an error after its answer.

use crate::json::{self, Arena};
use crate::record::{self, Answer, AppError, AppErrors, Call, Finish, Layout, Outcome, Reason};

/// So many texts in a row are not the beginning of one JSON value by chance.
const SURE_RUN: usize = 16;

/// Whether the calls are the pieces of streams, of which some would be judged as whole answers.
pub fn are_fragments(calls: &[Call<'_>], arena: &Arena) -> bool {
    let ollama = calls.iter().filter(|call| call.layout == Layout::Ollama);
    let is_piece = |call: &&Call<'_>| matches!(call.outcome, Outcome::Skipped(Reason::Fragment));
    let goes_on = |pair: &[Call<'_>]| {
        let is_open = matches!(
            pair[0].outcome.answers(),
            [Answer { finish: None | Some(Finish::Tool), malformed: false, .. }, ..]
        );
        pair[0].layout == Layout::Gemini
            && is_open
            && pair[0].id.is_some()
            && pair[0].id == pair[1].id
            && pair[0].outcome.text() != pair[1].outcome.text()
    };
    // Each record may have the whole text so far.
    let grows = |a: &Call<'_>, b: &Call<'_>| {
        let texts = a.outcome.text().zip(b.outcome.text());
        texts.is_some_and(|(a, b)| !a.is_empty() && !a.ends_with('}') && a.len() < b.len() && b.starts_with(a))
            && a.id.is_some()
            && a.id == b.id
    };
    2 * ollama.clone().filter(is_piece).count() > ollama.count()
        || calls.windows(2).any(goes_on)
        || calls.windows(3).any(|three| grows(&three[0], &three[1]) && grows(&three[1], &three[2]))
        || (0..calls.len()).any(|start| begins_stream(&calls[start..], arena))
}

/// Whether the first call's text breaks off, and those after it go on with it.
fn begins_stream(calls: &[Call<'_>], arena: &Arena) -> bool {
    let [first, rest @ ..] = calls else { return false };
    let [Answer { text: Some(text), finish: None | Some(Finish::Stop), .. }] = first.outcome.answers() else {
        return false;
    };
    let Some(start) = (!text.ends_with('}')).then(|| text.find('{')).flatten() else { return false };
    // Streams may be interleaved, but an id may also be the line's own.
    let shares_id = rest.iter().any(|call| call.id == first.id);
    let pieces = rest.iter().filter(|call| !shares_id || call.id == first.id).filter_map(|call| call.outcome.text());
    let mut joined = text[start..].to_owned();
    for (nth, piece) in std::iter::once("").chain(pieces.filter(|piece| !piece.is_empty())).enumerate() {
        joined.push_str(piece);
        match json::parse_prefix(&joined, arena) {
            Ok(_) => return nth > 0,
            Err(fault) if fault.at < joined.len() => return false,
            Err(_) if nth == SURE_RUN => return true,
            Err(_) => {}
        }
    }
    false
}

/// Whether an error that the application raised on an answer comes after a record of that answer, or in its place.
pub fn app_errors(calls: &[Call<'_>], arena: &Arena) -> AppErrors {
    let is_answer = |call: &&Call<'_>| !call.outcome.answers().is_empty() && !call.is_app_error();
    let is_broken = |call: &Call<'_>| call.outcome.text().is_none_or(|text| json::parse(text, arena).is_err());
    let repeats = |(at, error): (usize, &Call<'_>)| {
        let previous = calls[..at].last().filter(is_answer);
        match error.outcome.answers()[0] {
            _ if error.id.is_some() => Some(calls[..at].iter().filter(is_answer).any(|call| call.id == error.id)),
            // Without ids, only an answer that does not parse can be matched with its error.
            Answer { finish: Some(_), .. } | Answer { app_error: Some(AppError::Validation), .. }
                if previous.is_some() =>
            {
                None
            }
            _ => Some(previous.is_some_and(is_broken)),
        }
    };
    // The answers to a rotated log's first errors may be in the file before it.
    let start = usize::from(calls.iter().any(Call::logs_answer));
    let verdicts = calls.iter().enumerate().skip(start).filter(|(_, it)| it.is_app_error()).filter_map(repeats);
    let (repeated, alone) = verdicts.fold((0, 0), |(yes, no), it| if it { (yes + 1, no) } else { (yes, no + 1) });
    // Parsing every answer would double the survey's work.
    let is_braced = |call: &&Call<'_>| call.outcome.text().is_some_and(|it| it.starts_with('{') && it.ends_with('}'));
    let keeps_broken = || calls.iter().filter(is_answer).filter(|call| !is_braced(call)).any(is_broken);
    match repeated {
        _ if alone >= repeated.max(1) => AppErrors::Answers,
        // One error may follow another call's broken answer by chance.
        2.. => AppErrors::Repeats,
        _ if calls.first().is_none_or(|call| record::level(call.record).is_null()) => AppErrors::Answers,
        // A logger that has a broken answer was given it before it was parsed.
        0 if !keeps_broken() => AppErrors::Unknown,
        _ => AppErrors::Repeats,
    }
}
