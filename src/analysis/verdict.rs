//! A comparison in plain words.

use super::words::{count, counted, hundredths, percent, points};
use super::{Adjusted, Comparison, Difference, Paired, Trend};
use crate::tally::{Gap, Share};

/// The one sentence to quote: the verdict, the difference, its interval, the counts.
pub fn summary(comparison: &Comparison) -> String {
    let Comparison { baseline, candidate, before, after, .. } = comparison;
    let Difference { difference, low, high } = comparison.deciding();
    let level = format!("{}% interval", hundredths(comparison.level).trim_end_matches(".0"));
    let manner = comparison.adjusted.as_ref().map(|adjusted| format!(", like for like by {}", adjusted.field));
    let manner = manner.unwrap_or_default();
    let clear = |verdict: &str, way: &str, (from, to): (f64, f64)| {
        let (size, from, to) = (hundredths(difference.abs()), hundredths(from), hundredths(to));
        format!(
            "{candidate} is {verdict} than {baseline}{manner}: it fails {size} points {way} often ({level} {from} to {to})"
        )
    };
    let verdict = match comparison.verdict {
        Trend::Better => clear("better", "less", (-high, -low)),
        Trend::Worse => clear("worse", "more", (low, high)),
        Trend::Unclear => format!(
            "The data cannot tell {candidate} from {baseline}{manner}: the failure rate moves by {} points ({level} {} to {})",
            points(difference),
            points(low),
            points(high)
        ),
    };
    match &comparison.paired {
        Some(Paired { pairs, fixed, broken, p, .. }) => {
            let (inputs, fixed, broken) = (counted(*pairs, "shared input"), count(*fixed), count(*broken));
            let p = if *p < 0.001 { "p<0.001".into() } else { format!("p={p:.3}") };
            format!("{verdict}, with {fixed} fixed and {broken} broken among {inputs} ({p}).")
        }
        None => format!(
            "{verdict}{} {} of {} accepted against {} of {}.",
            if comparison.adjusted.is_some() { "; raw counts are" } else { ", with" },
            count(after.accepted),
            counted(after.responses, if comparison.finally.is_some() { "first attempt" } else { "response" }),
            count(before.accepted),
            count(before.responses)
        ),
    }
}

/// The second sentence, when one side lost clearly more of its calls.
pub fn losses(comparison: &Comparison, before: Share, after: Share) -> String {
    let mut sides = [(&comparison.baseline, before), (&comparison.candidate, after)]
        .map(|(name, lost)| (name, lost.failed as f64 / lost.total as f64));
    sides.sort_by(|a, b| a.1.total_cmp(&b.1));
    let [(other, fewer), (name, more)] = sides;
    format!(
        " But {name} has no answer to judge for {} of its calls, against {} for {other}, and those are in no rate.",
        percent(more),
        percent(fewer)
    )
}

pub fn notes(comparison: &Comparison) -> Vec<String> {
    let mut notes = Vec::new();
    if let Some(needed) = comparison.responses_needed {
        let unit = if comparison.paired.is_some() { "shared inputs" } else { "responses a side" };
        let size = hundredths(comparison.deciding().worth_telling());
        notes.push(format!("It would take about {} {unit} to show a difference of {size} points.", count(needed)));
    }
    if let Some(prose) = comparison.unanswered.iter().find(|row| row.kind == Gap::Prose.name() && row.significant) {
        let (before, after) = (percent(prose.baseline_rate), percent(prose.candidate_rate));
        notes.push(format!("Turns in prose, which are in no rate, went from {before} to {after} of the calls."));
    }
    if let Some(adjusted) = &comparison.adjusted {
        notes.extend(mix(comparison, adjusted));
    }
    if let Some(paired) = &comparison.paired {
        notes.extend(unpaired(comparison, paired));
    }
    if let (Some(finally), Some(before), Some(after)) =
        (comparison.finally, comparison.before.finally, comparison.after.finally)
    {
        notes.push(format!(
            "That is for first attempts. After retries, {} of requests are accepted against {}; \
             {}failures move by {} points ({} to {}).",
            percent(after.rate),
            percent(before.rate),
            if comparison.adjusted.is_some() { "like for like, " } else { "" },
            points(finally.difference),
            points(finally.low),
            points(finally.high)
        ));
    }
    notes
}

fn mix(comparison: &Comparison, adjusted: &Adjusted) -> Vec<String> {
    let (field, candidate) = (&adjusted.field, &comparison.candidate);
    let looks = if comparison.range.difference < 0.0 { "better" } else { "worse" };
    let crude = format!("{candidate} looks {} points {looks}", hundredths(comparison.range.difference.abs()));
    let mut notes = vec![match (adjusted.mix_differs, adjusted.sign_flips) {
        (true, true) => format!("The traffic mix by {field} differs, and that flips the sign: on raw counts {crude}."),
        (true, false) => format!("The traffic mix by {field} differs: on raw counts {crude}."),
        (false, true) => {
            format!("The traffic mix by {field} is much the same, but the sign flips: on raw counts {crude}.")
        }
        (false, false) => format!("The traffic mix by {field} is much the same: on raw counts {crude}."),
    }];
    if adjusted.mix_differs {
        notes[0] += " Layers and failure rows are raw too.";
    }
    let one_sided = adjusted.strata.iter().filter(|stratum| stratum.difference.is_none());
    let responses: u64 = one_sided.map(|stratum| stratum.baseline_responses + stratum.candidate_responses).sum();
    if responses > 0 {
        notes.push(format!("Left out: {} whose {field} only one version has.", counted(responses, "response")));
    }
    notes
}

fn unpaired(comparison: &Comparison, paired: &Paired) -> Vec<String> {
    let mut notes = Vec::new();
    let left_out = [
        (paired.only_baseline, "input", format!("only in {}", comparison.baseline)),
        (paired.only_candidate, "input", format!("only in {}", comparison.candidate)),
        (paired.without_id, "response", format!("with no {}", paired.field)),
    ];
    let left_out = left_out.iter().filter(|part| part.0 > 0);
    let left_out: Vec<_> = left_out.map(|(number, noun, why)| format!("{} {why}", counted(*number, noun))).collect();
    if !left_out.is_empty() {
        notes.push(format!("Unmatched: {}.", left_out.join(", ")));
    }
    if paired.repeated > 0 {
        let inputs = counted(paired.repeated, "input");
        notes.push(format!(
            "{inputs} had several responses. Each counts once, by the share of its responses that failed."
        ));
    }
    notes
}
