//! Who is hit, by which values, and at what cost.

use serde_json::Value;

use super::{amount, count, counted, list, part_of, percent};
use crate::analysis::{Failure, FailureDetails, Report, Slice};
use crate::tally::{Amount, MOST_VALUES, Sum};
use crate::text;

impl Report {
    /// A sentence for each slice in which one failure concentrates; empty if there is none.
    pub fn who_is_hit(&self, failure: &Failure) -> String {
        let slices = self.why.iter().flatten().filter(|slice| slice.name == failure.name);
        let sentence = |slice: &Slice| match &slice.candidate {
            Some(candidate) => format!("Under `{candidate}`, where {}.", slice.finding()),
            None => format!("Where {}.", slice.finding()),
        };
        slices.map(sentence).collect::<Vec<_>>().join(" ")
    }

    /// A sentence for each slice, which names its failure.
    pub(super) fn why_sentences(&self) -> Vec<String> {
        match self.why.as_deref() {
            Some([]) => vec!["No field of the records explains a failure.".into()],
            slices => slices.into_iter().flatten().map(Slice::sentence).collect(),
        }
    }

    /// What the calls with one failure took of each field that was added up: ``3.50 (2.1% of all `cost_usd`)``.
    pub fn cost_of(&self, failure: &Failure) -> String {
        let cost = |(field, sum): (&String, &Amount)| {
            let share = self.totals.sums.get(field).and_then(|whole| share(*sum, whole.all));
            format!("{} ({}`{field}`)", amount(sum.to_f64()), share.map(|it| it + " of all ").unwrap_or_default())
        };
        list(failure.details.sums.iter().map(cost), usize::MAX)
    }

    /// A sentence for each field that was added up, if its sum is `wanted`.
    pub fn sum_sentences(&self, wanted: fn(&Sum) -> bool) -> impl Iterator<Item = String> {
        self.totals.sums.iter().filter(move |(_, sum)| wanted(sum)).map(|(field, sum)| {
            let share = share(sum.rejected, sum.all).map(|share| format!(" ({share})")).unwrap_or_default();
            let missing = match sum.missing {
                0 => String::new(),
                calls => format!(" That leaves out {} with no number there.", counted(calls, "call")),
            };
            let (rejected, all) = (amount(sum.rejected.to_f64()), amount(sum.all.to_f64()));
            format!("Of a total `{field}` of {all}, calls with a rejected response took {rejected}{share}.{missing}")
        })
    }
}

/// `None` where refunds or the like make a share meaningless.
fn share(part: Amount, whole: Amount) -> Option<String> {
    let share = part.to_f64() / whole.to_f64();
    (0.0..=1.0).contains(&share).then(|| percent(share))
}

impl FailureDetails {
    /// The `most` commonest wrong values with their counts; empty if it has none.
    pub fn wrong_values(&self, most: usize) -> String {
        if self.many_values {
            return format!("more than {} different values", count(MOST_VALUES as u64));
        }
        let value = |value: &str| if value.is_empty() { "\"\"".into() } else { text::head(value, 40).into_owned() };
        list(self.values.iter().map(|it| format!("`{}` ({})", value(&it.value), count(it.responses))), most)
    }
}

impl Slice {
    /// `` `language` is `de` and `tokens` is 7000 or more ``.
    pub fn who(&self) -> String {
        let condition = |(field, value): (&String, &Value)| {
            let value = value.as_str();
            let bound = |sign| value?.strip_prefix(sign).filter(|bound: &&str| bound.parse::<f64>().is_ok());
            match (value, field.strip_suffix("[*]"), bound(">= "), bound("< ")) {
                (None, ..) => format!("`{field}` is absent"),
                (Some(""), ..) => format!("`{field}` is empty"),
                (_, _, Some(least), _) => format!("`{field}` is {least} or more"),
                (_, _, _, Some(limit)) => format!("`{field}` is under {limit}"),
                (Some(value), Some(list), ..) => format!("`{list}` holds `{}`", text::head(value, 60)),
                (Some(value), None, ..) => format!("`{field}` is `{}`", text::head(value, 60)),
            }
        };
        list(self.r#where.iter().map(condition), usize::MAX)
    }

    /// Who, how often against everyone else, and since when.
    fn finding(&self) -> String {
        let (rate, elsewhere) = (percent(self.rate), percent(self.rate_elsewhere));
        let about = if self.estimated { "about " } else { "" };
        let counts = format!("{about}{}", part_of(self.failed, self.responses));
        let since = self.since.map(|since| since.strftime("; it began on %Y-%m-%d at %H:%M UTC").to_string());
        format!("{}, it hits {rate} ({counts}), against {elsewhere} elsewhere{}", self.who(), since.unwrap_or_default())
    }

    pub(super) fn sentence(&self) -> String {
        let under = self.candidate.as_ref().map(|candidate| format!(" under `{candidate}`")).unwrap_or_default();
        format!("{}{under}: where {}.", self.name, self.finding())
    }
}
